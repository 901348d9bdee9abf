//! For every opcode of every family, our reads and writes agree with LLVM's operand tables.

use std::path::Path;
use std::process::Command;

use super::{assert_none, lift, target};
use crate::code::{Instruction, Role};
use crate::gpu::{Generation, Span};
use crate::isa::{Action, Class, Effects, Operation, Pipe, Place, Unit};
use crate::llvm::samples::{pseudo_samples, real_samples};
use crate::syntax::mir::{Instr, parse_function};

/// One GPU of each instruction set that the linked LLVM knows.
#[rustfmt::skip]
const FAMILIES: [&str; 19] = [
    "gfx600", "gfx700", "gfx803", "gfx900", "gfx904", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950",
    "gfx1010", "gfx1011", "gfx1013", "gfx1030", "gfx1100", "gfx1150", "gfx1201", "gfx1250", "gfx1251",
];

/// A register that only one side lists.
#[derive(Clone, Copy, Debug)]
struct Difference {
    span: Span,
    is_write: bool,
    is_ours: bool,
}

fn parse_instr(line: &str) -> Instr {
    let text = format!("name: f\nbody: |\n  bb.0:\n    {line}\n");
    let mut function = parse_function(&text).unwrap_or_else(|error| panic!("{line}: {error}"));
    function.blocks.remove(0).instrs.remove(0)
}

fn differences(ours: &Instruction, llvm: &Instr) -> Vec<Difference> {
    let mut listed = Vec::new();
    for operand in ours.halves().flat_map(|half| &half.operands) {
        for (is_write, applies) in [(false, operand.is_read()), (true, operand.is_written())] {
            if let (Some(span), true) = (operand.span(), applies) {
                listed.push(Difference {
                    span,
                    is_write,
                    is_ours: true,
                });
            }
        }
    }
    for operand in llvm.regs() {
        if let Some(span) = operand.physical().and_then(Span::new) {
            listed.push(Difference {
                span,
                is_write: operand.is_def(),
                is_ours: false,
            });
        }
    }
    // LLVM names whole registers where we name halves, and all of VCC and EXEC in either wave size.
    let is_same = |a: Span, b: Span| {
        a.widened() == b.widened()
            || [Span::VCC, Span::EXEC]
                .iter()
                .any(|mask| mask.overlaps(a) && mask.overlaps(b))
    };
    let is_matched = |one: &Difference| {
        listed.iter().any(|other| {
            other.is_ours != one.is_ours
                && other.is_write == one.is_write
                && is_same(one.span, other.span)
        })
    };
    listed
        .iter()
        .copied()
        .filter(|one| !is_matched(one))
        .collect()
}

/// Why a difference is right, with its source, if it is one that we know.
fn exception(ours: &Instruction, difference: Difference) -> Option<&'static str> {
    let Difference {
        span,
        is_write,
        is_ours,
    } = difference;
    let operation = ours.opcode.operation;
    let results = ours
        .halves()
        .flat_map(|half| &half.operands)
        .filter(|operand| matches!(operand.role, Role::Result | Role::SecondResult));
    let is_result = results
        .filter_map(|result| result.span())
        .any(|result| result.widened().overlaps(span));
    let is_memory = matches!(ours.class, Class::Memory(..));
    let (only_we_read, only_llvm_reads) = (is_ours && !is_write, !is_ours && !is_write);
    let keeps_half = is_memory && ours.opcode.has(Effects::LOW_HALF | Effects::HIGH_HALF);
    let keeps_result = ours
        .halves()
        .any(|half| half.opcode.layout.has(Place::Updated))
        || ours.modifiers.dpp.is_some();
    let is_old_value = ours.opcode.layout.has(Place::Updated)
        && (ours.modifiers.dpp.is_some()
            || matches!(
                operation,
                Operation::SetBit | Operation::ClearBit | Operation::ConvertScaledStochastic
            ))
        || ours.modifiers.dpp.is_some()
            && matches!(operation, Operation::FmaMixed | Operation::MultiplyAddMixed);
    let partner_accumulates = ours
        .partner
        .as_ref()
        .is_some_and(|partner| partner.opcode.layout.has(Place::Updated));
    #[rustfmt::skip]
    let known = [
        (only_llvm_reads && is_result && keeps_half, "keeping the other half is no read (ROCm/rocm-systems#8628)"),
        (only_llvm_reads && span == Span::M0 && matches!(ours.class, Class::Memory(Unit::Lds, _)), "M0 bounds LDS only before gfx9 (AMDGPUUsage, \"M0\")"),
        (only_llvm_reads && span == Span::FLAT_SCRATCH, "FLAT_SCRATCH is the hardware's own from gfx942 and gfx11 on (AMDGPUUsage)"),
        (only_llvm_reads && span == Span::EXEC && matches!(ours.class, Class::Cache(_) | Class::Message | Class::Hint), "LLVM lists EXEC to keep these in place, though they have no lanes (ISA manuals)"),
        (only_llvm_reads && span == Span::M0 && operation == Operation::LdsNop, "it has no address to bound"),
        (only_llvm_reads && ours.class == Class::Export, "a channel that is `off` is not sent (ISA manuals, EXP)"),
        (only_llvm_reads && span == Span::SCC && operation == Operation::SignalBarrier, "LLVM lists it because a wave that is in no work-group leaves SCC alone"),
        (!is_ours && is_write && matches!(ours.class, Class::Memory(_, Action::Atomic)) && !ours.modifiers.cache.returns(), "an atomic returns only if its cache policy says so (ISA manuals, GLC)"),
        (!is_ours && is_write && span == Span::VCC && ours.modifiers.sdwa.is_some(), "an SDWA compare writes only the result that it names (Vega ISA, SDWAB)"),
        (!is_ours && is_write && operation == Operation::SetSkip, "it writes MODE, and not SCC (GCN3 ISA, S_SETVSKIP)"),
        (only_we_read && is_result && keeps_result, "the old value is added to, or kept in part (ISA manuals)"),
        (only_llvm_reads && is_result && partner_accumulates, "LLVM's decoder gives the second half the first one's result to add to, but each has its own (RDNA3 ISA, VOPD)"),
        (only_llvm_reads && is_old_value, "LLVM lists the old value without tying it to the result, but it has no place in the encoding"),
        (only_llvm_reads && span == Span::EXEC && matches!(operation, Operation::CopyTensor | Operation::CopyTensorFromLds), "only MIR lists EXEC for a tensor, whose real opcode has no lanes"),
        (is_ours && span == Span::EXEC_LO && ours.opcode.has(Effects::INDEXED), "every VALU instruction obeys EXEC (ISA manuals)"),
        (is_ours && ours.class == Class::Fork, "a fork or a join splits EXEC (GCN3 ISA, S_CBRANCH_FORK)"),
        (is_ours && is_result && operation == Operation::SubvectorLoop, "it saves half of EXEC in its operand (RDNA ISA)"),
        (is_result && matches!(operation, Operation::MoveToIndexed | Operation::MoveIndexed | Operation::MoveIndexedTwice), "LLVM lists the base of an indexed result as a source"),
        (only_we_read && span == Span::M0 && ours.opcode.has(Effects::READS_M0), "M0 holds the index, or the place of the parameters (ISA manuals)"),
        (only_we_read && span == Span::FLAT_SCRATCH, "every access to scratch adds FLAT_SCRATCH (ISA manuals)"),
    ];
    known
        .into_iter()
        .find(|(applies, _)| *applies)
        .map(|(_, reason)| reason)
}

fn disagreement(ours: &Instruction, llvm: &Instr) -> Option<String> {
    let mut unexplained = differences(ours, llvm);
    unexplained.retain(|difference| exception(ours, *difference).is_none());
    let first = unexplained.first()?;
    let (side, verb) = (
        if first.is_ours { "we" } else { "LLVM" },
        if first.is_write { "write" } else { "read" },
    );
    Some(format!("only {side} {verb} {}", first.span))
}

/// The numbers of the lines that LLVM's assembler does not accept.
fn refused_lines<'a>(cpu: &str, lines: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let file = tempfile::NamedTempFile::new().expect("a file");
    std::fs::write(&file, Vec::from_iter(lines).join("\n")).expect("space");
    let mut assembler = Command::new(Path::new(env!("WAVEDIFF_LLVM_BINDIR")).join("llvm-mc"));
    assembler
        .args(["-triple=amdgcn", &format!("-mcpu={cpu}")])
        .arg(file.path());
    let errors = String::from_utf8(assembler.output().expect("llvm-mc").stderr).expect("text");
    let errors = errors.lines().filter(|line| line.contains(": error: "));
    errors
        .filter_map(|line| line.split(':').nth(1)?.parse().ok())
        .collect()
}

#[test]
fn assembly_reads_and_writes_what_llvms_tables_say() {
    let (mut problems, mut count) = (Vec::new(), 0);
    for cpu in FAMILIES {
        let target = target(cpu);
        let halves: &[&str] = if target.generation() >= Generation::Gfx11 {
            &["+real-true16", "-real-true16"]
        } else {
            &[""]
        };
        let samples: String = halves
            .iter()
            .map(|features| real_samples(cpu, features))
            .collect();
        let mut doubtful = Vec::new();
        for (tables, assembly) in samples.lines().filter_map(|line| line.split_once('\t')) {
            count += 1;
            let problem = match lift(assembly, target) {
                // LLVM 22 lets gfx1250 have gfx12's matrix instructions, and LLVM 24 does not.
                Ok(ours)
                    if ours.is_foreign
                        && !(ours.class == Class::Valu(Pipe::Matrix)
                            && target.generation() == Generation::Gfx1250) =>
                {
                    Some("is foreign".to_owned())
                }
                Ok(ours) => disagreement(&ours, &parse_instr(tables)),
                Err(error) => Some(error.to_string()),
            };
            if let Some(problem) = problem {
                doubtful.push((assembly, problem));
            }
        }
        // Some samples are no valid assembly, since all their modifiers are 0.
        let refused = refused_lines(cpu, doubtful.iter().map(|(assembly, _)| *assembly));
        for ((assembly, problem), line) in doubtful.iter().zip(1..) {
            if !refused.contains(&line) {
                problems.push(format!("{cpu}: {assembly}: {problem}"));
            }
        }
    }
    assert!(count > 50_000, "only {count} samples");
    assert_none(&problems);
}

#[test]
fn mir_reads_and_writes_what_llvms_tables_say() {
    let (mut problems, mut count) = (Vec::new(), 0);
    let (target, samples) = (target("gfx1250"), pseudo_samples("gfx950"));
    // The result of a generic instruction has no class of registers to pick a sample from.
    for line in samples.lines().filter(|line| !line.contains("def 0")) {
        let instr = parse_instr(line);
        if is_gone_before_waits(instr.opcode) {
            continue;
        }
        let problem = match Instruction::from_mir(&instr, target) {
            Ok(ours) if ours.opcode.layout.is_open => continue,
            Ok(ours) => disagreement(&ours, &instr),
            Err(error) => Some(error.to_string()),
        };
        count += 1;
        problems.extend(problem.map(|problem| format!("{line}: {problem}")));
    }
    assert!(count > 20_000, "only {count} samples");
    assert_none(&problems);
}

/// The pseudo instructions that LLVM expands before it inserts waits, or never makes.
fn is_gone_before_waits(opcode: &str) -> bool {
    let families = [
        "S_", "V_", "DS_", "BUFFER_", "TBUFFER_", "FLAT_", "GLOBAL_", "SCRATCH_", "IMAGE_",
        "TENSOR_", "CLUSTER_", "LDS_", "EXP",
    ];
    !families.iter().any(|family| opcode.starts_with(family))
        || opcode.contains("_PSEUDO")
        || ["S_INVERSE_BALLOT", "V_SET_INACTIVE", "S_SUBVECTOR"].iter().any(|start| opcode.starts_with(start))
        // The assembler makes these, to work around a fault of gfx10.1.
        || opcode.ends_with("_pad_s_nop")
}
