//! Two tests keep the table and both ways of lifting honest. The others pin single spellings.

mod llvm_tables;
mod spellings;
mod three_forms;

use super::{Instruction, Target, Unreadable};
use crate::gpu::{Gpu, Subtarget};
use crate::syntax::asm::{Body, parse_fragment};

/// With the GPU's usual wave size.
fn target(cpu: &str) -> Target {
    let gpu = Gpu::named(cpu).expect("a GPU");
    Target::of(&Subtarget::with_defaults(gpu, "amdhsa", crate::llvm::MAJOR))
}

fn lift(text: &str, target: Target) -> Result<Instruction, Unreadable> {
    let statements = parse_fragment(text);
    let statement = statements.last().expect("a statement");
    assert!(
        matches!(statement.body, Body::Instruction(_)),
        "{text}: {:?}",
        statement.body
    );
    Instruction::from_assembly(statement, target)
}

/// Fails with a sample of the problems, if there are any.
fn assert_none(problems: &[String]) {
    let step = problems.len().div_ceil(40).max(1);
    let sample: Vec<_> = problems.iter().step_by(step).cloned().collect();
    assert!(
        problems.is_empty(),
        "{} problems:\n{}",
        problems.len(),
        sample.join("\n")
    );
}
