//! Our passes alone, on a MIR file.

use std::time::Instant;

use crate::driver::{Job, Outcome, Settings};
use crate::finding::Quirks;
use crate::llvm::{Error, Language, NAMES_WAITS, Source, snapshots_of_mir};
use crate::passes::Pass;
use crate::syntax::mir::{Function, Module, Snapshot};

pub(super) fn run(job: &Job, settings: &Settings, source: &Source) -> Result<Outcome, Error> {
    if source.language != Language::Mir {
        let advice = "`opt` takes MIR: make it with, say, `llc -stop-before=si-insert-waitcnts`";
        return Err(Error::Rejected(advice.to_owned()));
    }
    let (ir, snapshots) = snapshots_of_mir(source, &job.flags)?;
    let mut outcome = Outcome::default();
    let mut functions = Vec::new();
    for Snapshot {
        mut function,
        facts,
    } in snapshots
    {
        if settings.includes_function(&function.name) {
            outcome.count_function(&function.name);
            for pass in &settings.passes {
                let input = Snapshot {
                    function,
                    facts: facts.clone(),
                };
                function = run_pass(*pass, &input, settings, &mut outcome)?;
            }
        }
        if facts.options.llvm_major >= NAMES_WAITS {
            function.name_waits(facts.subtarget.generation());
        }
        functions.push(function);
    }
    outcome.output = Module { ir, functions }.to_string();
    Ok(outcome)
}

/// Adds its time to the outcome's.
pub(super) fn run_pass(
    pass: Pass,
    input: &Snapshot,
    settings: &Settings,
    outcome: &mut Outcome,
) -> Result<Function, Error> {
    let explain = |reason| {
        format!(
            "{} cannot handle `{}`: {reason}",
            pass.name(),
            input.function.name
        )
    };
    let quirks = if settings.fix {
        Quirks::NONE
    } else {
        Quirks::of_version(input.facts.options.llvm_major)
    };
    let start = Instant::now();
    let result = pass.run(input, quirks);
    *outcome.pass_times.entry(pass).or_default() += start.elapsed();
    result.map_err(|reason| Error::Rejected(explain(reason)))
}
