//! The matrix instructions of gfx908 to gfx950. From gfx90a on, VGPRs and AGPRs are alike here.

use crate::checks::spacing::actor::Registers::*;
use crate::checks::spacing::actor::{File, Is};
use crate::checks::spacing::matrix;
use crate::checks::spacing::rule::{Distance, Pair, Rewrite, Rule, on};
use crate::gpu::Span;

fn passes(pair: Pair) -> u8 {
    matrix::passes(pair.producer, pair.gpu)
}

/// The consumer's C is just the producer's result, which the pipeline then forwards.
fn is_chained(pair: Pair) -> bool {
    pair.consumer
        .registers(Accumulator)
        .any(|span| span == pair.span)
}

/// The distance to a consumer's C: `overlapping`, unless C is just the result.
fn to_accumulator(pair: Pair, overlapping: u8) -> u8 {
    match (is_chained(pair), passes(pair)) {
        (false, _) => overlapping,
        (true, 2) => 2,
        (true, _) => 0,
    }
}

#[rustfmt::skip]
pub fn gfx908_rows() -> Vec<Rule> {
    let row = |subject| on("908", subject, "LLVM");
    let result = |subject| row(subject).from(Is::MFMA, Written, File::Agpr).rewrite(Rewrite::Ends(Is::MFMA));
    vec![
        row("a VALU writes an input of an MFMA or of an AGPR's write")
            .from(Is::VALU, Written, File::Vgpr).to(Is::MFMA | Is::AGPR_WRITE, Read).states(2),
        row("a VALU writes EXEC before an MFMA or an AGPR's write")
            .from(Is::VALU, Written, File::Just(Span::EXEC)).to(Is::MFMA | Is::AGPR_WRITE, Any).states(4),
        result("an MFMA's result is read").to(Is::AGPR_READ, Read).states(18).exactly(|pair| passes(pair) + 2),
        result("an MFMA's result is overwritten").to(Is::AGPR_WRITE, Written).states(15).exactly(|pair| passes(pair) - 1),
        result("an MFMA's result is another's A or B").to(Is::MFMA, Factors).states(4),
        result("an MFMA's result overlaps another's C")
            .to(Is::MFMA, Accumulator).states(2).exactly(|pair| if is_chained(pair) { 0 } else { 2 }),
        row("an MFMA's C is overwritten")
            .from(Is::MFMA, Accumulator, File::Agpr).to(Is::AGPR_WRITE, Written).states(13)
            .exactly(|pair| passes(pair).saturating_sub(3)),
        row("an AGPR is written, and an MFMA has it as C")
            .from(Is::AGPR_WRITE, Written, File::Agpr).to(Is::MFMA, Accumulator).states(1),
        row("an AGPR is written, and then read other than as C")
            .from(Is::AGPR_WRITE, Written, File::Agpr).to(Is::MFMA | Is::AGPR_READ, Factors).states(3),
        row("an access reads what was copied from an AGPR")
            .from(Is::AGPR_READ, Written, File::Vgpr).to(Is::VMEM | Is::LDS, Read).states(2),
    ]
}

#[rustfmt::skip]
pub fn rows() -> Vec<Rule> {
    const USED: &str = "an MFMA's result is read or overwritten";
    const FACTOR: &str = "an MFMA's result is another's A, B or index";
    const ACCUMULATOR: &str = "an MFMA's result is, or overlaps, another's C";
    let row = |gpus, subject| on(gpus, subject, "ISA, LLVM");
    // A later MFMA on the same registers has waited for the earlier one, and takes its place.
    let result = |gpus, kinds, subject| row(gpus, subject).from(kinds, Written, File::Vector).rewrite(Rewrite::Ends(Is::MFMA));
    let accesses = Is::VMEM | Is::LDS | Is::EXPORT;
    let doubles = Is::F64_MFMA_4X4 | Is::F64_MFMA_16X16;
    let mut rows = vec![
        row("90a-950", "a VALU writes an input of an MFMA")
            .from(Is::VALU_BUT_MATRIX, Written, File::Vector).to(Is::MFMA, Read).states(2),
        row("90a-950", "a VALU writes EXEC before an MFMA")
            .from(Is::VALU, Written, File::Just(Span::EXEC)).to(Is::MFMA, Any).states(4),
        row("90a-950", "an MFMA's C is overwritten")
            .from(Is::XDL, Accumulator, File::Vector).to(Is::VALU_BUT_MATRIX | accesses, Written).states(15)
            .exactly(|pair| passes(pair) - 1),

        result("90a", Is::XDL, ACCUMULATOR).to(Is::MFMA, Accumulator).states(17)
            .exactly(|pair| if is_chained(pair) { 0 } else { passes(pair) + u8::from(!pair.consumer.is.contains(Is::XDL)) }),
        result("942", Is::XDL, ACCUMULATOR).to(Is::MFMA, Accumulator).states(17)
            .exactly(|pair| to_accumulator(pair, passes(pair) + 1)),
        result("950", Is::XDL, ACCUMULATOR).to(Is::MFMA, Accumulator).states(18)
            .exactly(|pair| to_accumulator(pair, passes(pair) + 1 + u8::from(passes(pair) > 2 || pair.consumer.is.contains(Is::XDL)))),
        result("942-950", Is::F32_MFMA, ACCUMULATOR).to(Is::MFMA, Accumulator).states(16)
            .exactly(|pair| to_accumulator(pair, if pair.consumer.is.contains(Is::XDL) { 0 } else { passes(pair) })),
        on("942-950", ACCUMULATOR, "ISA").from(Is::F32_MFMA, Written, File::Vector).rewrite(Rewrite::Ends(Is::MFMA))
            .to(Is::XDL, Accumulator).states(16).exactly(|pair| to_accumulator(pair, passes(pair)))
            .disputed("LLVM does not wait between an MFMA on f32 and one on narrower inputs"),

        result("90a-950", Is::F64_MFMA_4X4, USED).to(Is::VALU_BUT_MATRIX | accesses, Used).states(6),
        result("90a-950", Is::F64_MFMA_4X4, USED).to(accesses, Read).states(9),
        result("90a-950", Is::F64_MFMA_4X4, FACTOR).to(Is::MFMA, Factors).states(6),
        result("90a-950", Is::F64_MFMA_4X4, ACCUMULATOR).to(doubles | Is::F32_MFMA, Accumulator).states(4)
            .exactly(|pair| if is_chained(pair) && !pair.consumer.is.contains(Is::F64_MFMA_4X4) { 0 } else { 4 }),
        result("90a-950", Is::F64_MFMA_16X16, USED).to(Is::VALU_BUT_MATRIX | accesses, Used).states(11),
        result("90a-950", Is::F64_MFMA_16X16, USED).to(accesses, Read).states(18),
        result("950", Is::F64_MFMA_16X16, USED).to(Is::VALU_BUT_MATRIX, Read).states(19),
        result("90a-942", Is::F64_MFMA_16X16, FACTOR).to(Is::MFMA, Factors).states(11),
        result("950", Is::F64_MFMA_16X16, FACTOR).to(Is::MFMA, Factors).states(19),
        result("90a-942", Is::F64_MFMA_16X16, ACCUMULATOR).to(doubles | Is::F32_MFMA, Accumulator).states(9)
            .exactly(|pair| if is_chained(pair) { 0 } else { 9 }),
        result("950", Is::F64_MFMA_16X16, ACCUMULATOR).to(doubles | Is::F32_MFMA, Accumulator).states(17)
            .exactly(|pair| if is_chained(pair) { 0 } else { 17 }),
        on("90a-950", "an f64 FMA follows an f64 MFMA", "LLVM")
            .between(doubles, Is::FMA_F64).states(2).disputed("the ISA does not list this"),
        on("90a", "a VALU writes what a vector access reads, with an f64 MFMA between", "LLVM")
            .from(Is::VALU, Written, File::Vector).to(accesses, Read).states(2).across(doubles, 1..=2)
            .disputed("the ISA does not list this"),
    ];
    // These say when the result of an MFMA other than f64 can be used.
    let latencies: [(_, _, Distance); 3] = [
        ("90a-942", Is::XDL, |pair| passes(pair) + 3),
        ("950", Is::XDL, |pair| if passes(pair) == 2 { 5 } else { passes(pair) + 4 }),
        ("942-950", Is::F32_MFMA, |pair| passes(pair) + 2),
    ];
    for (gpus, kinds, latency) in latencies {
        rows.push(result(gpus, kinds, USED).to(Is::VALU_BUT_MATRIX | accesses, Used).states(20).exactly(latency));
        rows.push(result(gpus, kinds, FACTOR).to(Is::MFMA, Factors).states(20).exactly(latency));
    }
    rows
}
