//! A function lifted from its final MIR, from its assembly and from its object file gives the same
//! instructions. `WAVEDIFF_LIFT_INPUTS` names another folder of IR to try.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{assert_none, target};
use crate::code::banks::BankChanges;
use crate::code::{Flags, Instruction, Target};
use crate::gpu::Generation;
use crate::isa::{Class, Operation};
use crate::llvm::Disassembler;
use crate::syntax::asm::{self, Body, Statement};
use crate::syntax::ir;
use crate::syntax::mir::{self, parse_module};

const GPUS: [&str; 8] = [
    "gfx700", "gfx803", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250",
];

/// Each instruction with its text.
type Listing = Vec<(Instruction, String)>;

/// `None` if this input is not for this GPU.
fn compile(input: &Path, cpu: &str, stop: &str) -> Option<Vec<u8>> {
    let text = std::fs::read_to_string(input).expect("the input");
    let mut copy = tempfile::NamedTempFile::new().expect("a file");
    std::io::Write::write_all(&mut copy, ir::text::retarget(&text, cpu).as_bytes()).expect("space");
    let mut llc = Command::new(Path::new(env!("WAVEDIFF_LLVM_BINDIR")).join("llc"));
    if !text.contains("target triple") {
        llc.arg("-mtriple=amdgcn--");
    }
    let output = llc
        .args([&format!("-mcpu={cpu}"), stop, "-o=-"])
        .arg(copy.path())
        .output()
        .expect("llc");
    output.status.success().then_some(output.stdout)
}

fn of_statements(statements: &[Statement], target: Target) -> Result<Listing, String> {
    let (mut listing, mut banks) = (Listing::new(), BankChanges::default());
    for (index, statement) in statements.iter().enumerate() {
        if !matches!(statement.body, Body::Instruction(_)) {
            continue;
        }
        let mut instruction = Instruction::from_assembly(statement, target)
            .map_err(|error| format!("`{}` {error}", statement.text))?;
        banks.follow(index, &mut instruction)?;
        listing.push((instruction, statement.text.to_string()));
    }
    Ok(listing)
}

fn of_mir(function: &mir::Function, target: Target) -> Result<Listing, String> {
    let mut listing = Listing::new();
    for instr in function.instrs() {
        let instruction =
            Instruction::from_mir(instr, target).map_err(|error| format!("`{instr}` {error}"))?;
        let emits_no_code = match instruction.class {
            Class::Silent | Class::Epilog | Class::Fence => true,
            Class::Hint => instruction.opcode.layout.is_open,
            _ => false,
        };
        if !emits_no_code {
            listing.push((instruction, instr.to_string()));
        }
    }
    Ok(listing)
}

/// Also takes out the modifiers that MIR does not show.
fn comparable(instruction: &Instruction, other: &Instruction) -> Instruction {
    let mut instruction = instruction.comparable_with(other);
    if instruction.modifiers.has(Flags::INCOMPLETE) || other.modifiers.has(Flags::INCOMPLETE) {
        let cache = std::mem::take(&mut instruction.modifiers).cache;
        instruction.modifiers.cache = cache;
        for operand in &mut instruction.operands {
            (operand.neg, operand.abs) = (false, false);
        }
    }
    instruction
}

fn first_difference(first: &Listing, second: &Listing) -> Option<String> {
    // The assembler pads with these.
    let real = |listing: &'_ Listing| -> Vec<_> {
        let is_padding = |instruction: &Instruction| {
            matches!(
                instruction.opcode.operation,
                Operation::Nop | Operation::CodeEnd
            )
        };
        listing
            .iter()
            .filter(|(instruction, _)| !is_padding(instruction))
            .cloned()
            .collect()
    };
    let (first, second) = (real(first), real(second));
    for ((one, one_text), (other, other_text)) in first.iter().zip(&second) {
        // A return or a call is a pseudo instruction in MIR.
        let is_same = one.opcode.layout.is_open || comparable(one, other) == comparable(other, one);
        if !is_same {
            return Some(format!(
                "`{one_text}` and `{other_text}`\n\t{one:?}\n\t{other:?}"
            ));
        }
    }
    (first.len() != second.len())
        .then(|| format!("{} and {} instructions", first.len(), second.len()))
}

/// Returns how many instructions were compared.
fn compare_forms(input: &Path, cpu: &str, problems: &mut Vec<String>) -> Option<usize> {
    let text = |stop| String::from_utf8(compile(input, cpu, stop)?).ok();
    let (assembly, mir) = (
        text("-filetype=asm")?,
        text("-stop-after=amdgpu-preload-kern-arg-prolog")?,
    );
    let object = compile(input, cpu, "-filetype=obj")?;
    let (assembly, mir) = (asm::parse(&assembly), parse_module(&mir).ok()?);
    let object = asm::code_object(&object).expect("a code object");
    let mut count = 0;
    for function in &assembly.functions {
        let code = object.pieces.iter().find(|code| code.name == function.name);
        let Some((code, mir)) =
            code.zip(mir.functions.iter().find(|mir| mir.name == function.name))
        else {
            continue;
        };
        let has_wave64 = function.statements.iter().any(|each| {
            each.text.contains("exec,") || each.text.ends_with("exec") || each.text.contains("vcc,")
        });
        let mut target = target(cpu);
        target.is_wave32 &= !code.is_wave64.unwrap_or(has_wave64);
        let compare = || -> Result<usize, String> {
            let printed = of_statements(&function.statements, target)?;
            // A compile that stops early knows less about callees, and so allocates other registers.
            let lifted = of_mir(mir, target)?;
            let is_other =
                |class| matches!(class, Class::InlineAssembly | Class::Call | Class::TailCall);
            if !lifted
                .iter()
                .any(|(instruction, _)| is_other(instruction.class))
            {
                first_difference(&lifted, &printed).map_or(Ok(()), Err)?;
            }
            // What a GPU lacks is decoded as something else.
            let is_valid = printed
                .iter()
                .all(|(instruction, _)| !instruction.is_foreign);
            if target.generation() >= Generation::Gfx8 && is_valid {
                let listing = Disassembler::new(target.gpu, !target.is_wave32)?
                    .listing(&code.bytes, code.address);
                first_difference(
                    &printed,
                    &of_statements(&asm::parse_fragment(&listing), target)?,
                )
                .map_or(Ok(()), Err)?;
            }
            Ok(printed.len())
        };
        match compare() {
            Ok(instructions) => count += instructions,
            Err(problem) => problems.push(format!("{} for {cpu}: {problem}", input.display())),
        }
    }
    Some(count)
}

#[test]
fn mir_assembly_and_object_lift_alike() {
    let folder = std::env::var_os("WAVEDIFF_LIFT_INPUTS")
        .map_or(PathBuf::from("llvm-tests/kernels"), PathBuf::from);
    let (mut problems, mut count) = (Vec::new(), 0);
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let input = entry.expect("the folder").into_path();
        if input.extension().is_some_and(|extension| extension == "ll") {
            for cpu in GPUS {
                count += compare_forms(&input, cpu, &mut problems).unwrap_or(0);
            }
        }
    }
    println!("{count} instructions lift alike");
    assert_none(&problems);
    assert!(count > 5000, "only {count} instructions");
}
