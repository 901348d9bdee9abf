//! What tells one wrong value from another: the pass at fault, and what is left of the reduced IR.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::Case;
use crate::driver::{self, Limits, Settings};
use crate::llvm::Compiler;
use crate::triage::pass_at_fault;

/// These only bring values to the fault and take them away, and many others would do in their place.
const CARRIERS: [&str; 13] = [
    "load",
    "store",
    "getelementptr",
    "bitcast",
    "trunc",
    "zext",
    "sext",
    "extractelement",
    "insertelement",
    "shufflevector",
    "amdgcn.workitem.id",
    "phi",
    "alloca",
];

/// `None` if the code is not right at any point from which it can be run.
pub fn blamed_pass(case: &Case, settings: &Settings, timeout: Duration) -> Option<String> {
    // Only a program can be told to skip passes, and this one is the linked LLVM's twin.
    let llc = match &settings.compiler {
        Compiler::External(llc) => llc.clone(),
        Compiler::Linked => Path::new(env!("WAVEDIFF_LLVM_BINDIR")).join("llc"),
    };
    let mut pass = None;
    driver::run_each(
        std::iter::once(case.job()),
        Limits {
            workers: 1,
            timeout,
        },
        |job, runner| pass_at_fault(llc.clone(), job, &case.finding, settings, runner),
        |found| pass = found,
    );
    pass
}

/// The operations that some IR has, without their types and in the order of the alphabet.
pub fn form(ir: &str) -> String {
    static INTRINSIC: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"@llvm\.([a-z_.]+?)(\.[a-z]+\d|\.x\(|\d|\()").expect("valid pattern")
    });
    let mut operations = BTreeSet::new();
    for line in ir.lines().filter(|line| line.starts_with(' ')) {
        let Some((_, instruction)) = line.split_once(" = ") else {
            continue;
        };
        let intrinsic = INTRINSIC
            .captures(instruction)
            .and_then(|found| found.get(1));
        let first_word = instruction.split(' ').next().unwrap_or_default();
        operations.insert(intrinsic.map_or(first_word, |name| name.as_str()));
    }
    operations.retain(|operation| !CARRIERS.contains(operation));
    Vec::from_iter(operations).join(" ")
}

#[cfg(test)]
mod tests {
    use super::form;

    #[test]
    fn a_form_has_the_operations_and_not_their_types_or_carriers() {
        let ir = "define i32 @f(ptr %p) {\n  %id = call i32 @llvm.amdgcn.workitem.id.x()\n  \
                  %a = load i64, ptr %p\n  %b = call i64 @llvm.sadd.sat.i64(i64 %a, i64 1)\n  \
                  %c = trunc i64 %b to i32\n  %d = or i32 %c, 1\n  %e = or i32 %d, %id\n  ret i32 %e\n}\n";
        assert_eq!(form(ir), "or sadd.sat");
    }
}
