//! From paths to results: finds the inputs, reads their RUN lines, and runs the jobs in workers.

mod assembly;
mod clang;
mod commands;
mod content;
mod disassembly;
mod fallback;
pub mod file;
mod forms;
mod input;
mod job;
mod library;
mod lit;
mod outcome;
mod parts;
mod plan;
mod pool;
pub mod profile;
mod prove;
mod run_line;
mod shard;
mod sharding;
mod subtargets;
mod task;
mod worker;

use sha2::{Digest, Sha256};

pub use assembly::parse_symbol;
pub use clang::gpus_in;
pub use content::kind_of_file;
pub use input::{Input, InputKind};
pub use job::{Build, Job, ObjectChoice, Settings, SourceOptions, Step, Task, shell_word};
pub use outcome::{CheckerCounts, Failure, FailureKind, Outcome, PassCounts};
pub use plan::{Plan, Repeat, Skipped, TargetChoice, Unreadable, plan};
pub use pool::{Limits, Runner, run_each, run_jobs};
pub use shard::Shard;
pub use task::{STAND_INS, run};
pub use worker::{WORKER_ARGUMENT, serve};

use crate::checks;
use crate::finding::{DIFFERS, LLVM_CRASH, Rule, UNCHECKED, UNKNOWN_INTRINSIC};
use crate::passes;
use crate::syntax::asm;

/// SHA-256 in hexadecimal, which is the same on every machine and in every build.
pub fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Equal for functions of assembly with the same instructions, whatever their comments and labels.
fn code_digest(function: &asm::Function) -> String {
    let statements = function.statements.iter();
    let instructions =
        statements.filter(|statement| matches!(statement.body, asm::Body::Instruction(_)));
    digest(
        Vec::from_iter(instructions.map(|statement| &*statement.text))
            .join("\n")
            .as_bytes(),
    )
}

/// Every kind of finding that a job can make.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    const GENERAL: &[Rule] = &[DIFFERS, UNCHECKED, UNKNOWN_INTRINSIC, LLVM_CRASH];
    let lists = [&[GENERAL][..], checks::RULES, passes::RULES];
    lists.concat().into_iter().flatten()
}
