//! Watches one compile, and has each function compared and proved as it goes by.

use std::collections::hash_map::Entry;

use inkwell::module::Module;
use inkwell::values::FunctionValue;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checks::{Check, CheckVerdict};
use crate::driver::prove::sharing::File;
use crate::driver::prove::{Prover, caches, second_opinion, values};
use crate::driver::{Job, Outcome, Settings, Task};
use crate::finding::{Finding, Severity, UNKNOWN_INTRINSIC, Verdict, WRONG_VALUE};
use crate::llvm::{
    Compilation, Compiled, Error, Observer, Source, Stage, Stages, Trace, Unreadable,
};
use crate::passes::Pass;
use crate::passes::compare::{Comparison, Judgement, Proviso, newer_version_note};
use crate::syntax::mir::definition_lines;

pub(super) fn run(
    job: &Job,
    settings: &Settings,
    source: &Source,
    publish: &mut dyn FnMut(Outcome),
) -> Result<(), Error> {
    let compilation = Compilation {
        compiler: &settings.compiler,
        source,
        flags: &job.flags,
    };
    let predicts = matches!(settings.task, Task::Check | Task::Hunt | Task::Recheck);
    let passes = if predicts { &settings.passes[..] } else { &[] };
    let mut watcher = Watcher {
        job,
        settings,
        source,
        comparisons: passes
            .iter()
            .map(|pass| (*pass, pass.comparison(compilation, second_opinion)))
            .collect(),
        prover: Prover::new(job, settings, source),
        cpus: FxHashMap::default(),
        names: Vec::new(),
        miscompiled: FxHashSet::default(),
        pending: Vec::new(),
        definition_lines: None,
        unknown_calls: FxHashSet::default(),
        outcome: Outcome::default(),
        publish,
    };
    let compiled = compilation.run(&mut watcher);
    let values = compiled.as_ref().map(|compiled| watcher.run_code(compiled));
    let values = values.unwrap_or_default();
    watcher.settle(&values);
    let text = source.text();
    let file = compiled
        .as_ref()
        .ok()
        .map(|it| File::compiled(it, source, &text, &job.flags));
    watcher.prover.finish(
        compiled.as_ref().ok().zip(file.as_ref()),
        values,
        &mut watcher.outcome,
    );
    watcher.publish();
    compiled.map(drop)
}

struct Watcher<'a> {
    job: &'a Job,
    settings: &'a Settings,
    source: &'a Source,
    comparisons: Vec<(Pass, Box<dyn Comparison + 'a>)>,
    prover: Prover<'a>,
    /// The GPU of each function seen so far, if it could be read.
    cpus: FxHashMap<String, Option<&'static str>>,
    /// Those functions, in their order.
    names: Vec<String>,
    /// Those in which a comparison has named a wrong computation, which a run would only repeat.
    miscompiled: FxHashSet<String>,
    pending: Vec<Pending>,
    /// Read when the first finding needs it.
    definition_lines: Option<FxHashMap<String, u32>>,
    unknown_calls: FxHashSet<(String, String)>,
    outcome: Outcome,
    publish: &'a mut dyn FnMut(Outcome),
}

/// A comparison's verdict on a function that waits for the run of its code.
struct Pending {
    function: String,
    pass: Pass,
    verdict: Verdict,
    proviso: Proviso,
}

impl Watcher<'_> {
    fn runs_code(&self) -> bool {
        // Before its second look, triage has run the code already.
        !matches!(self.settings.task, Task::Explain | Task::Recheck)
            && values::applies(self.settings, self.source)
    }

    /// Adds the findings of the `values` check, and gives its verdict on each function.
    fn run_code(&mut self, compiled: &Compiled) -> FxHashMap<String, CheckVerdict> {
        let mut verdicts = FxHashMap::default();
        if self.runs_code() {
            let names = self.names.iter().map(String::as_str);
            let rulings =
                values::judge(names, self.source, compiled, &self.job.flags, self.settings);
            for (name, ruling) in self.names.iter().zip(rulings) {
                verdicts.insert(name.clone(), ruling.verdict());
                self.outcome.runs.add(&ruling.totals);
                if !self.miscompiled.contains(name) {
                    let named = |mut finding: Finding| {
                        if finding.rule == WRONG_VALUE.id {
                            let mut own = self
                                .pending
                                .iter()
                                .filter(|pending| pending.function == *name);
                            finding.known_bug = own
                                .find_map(|pending| pending.proviso.known_bug)
                                .map(str::to_owned);
                        }
                        finding
                    };
                    self.outcome.findings.extend(ruling.finding.map(named));
                }
            }
        }
        verdicts
    }

    /// Counts the verdicts that waited for the run. The `values` row tells why there was none.
    fn settle(&mut self, values: &FxHashMap<String, CheckVerdict>) {
        for Pending {
            function,
            pass,
            verdict,
            proviso,
        } in self.pending.drain(..)
        {
            let by_run = match values.get(&function) {
                _ if !proviso.needs_run => Verdict::Match,
                Some(CheckVerdict::Passed | CheckVerdict::Unproved) => Verdict::Match,
                Some(CheckVerdict::Failed) => Verdict::Differs,
                Some(CheckVerdict::Unchecked) | None => Verdict::Unchecked,
            };
            self.outcome
                .passes
                .entry(pass)
                .or_default()
                .count(verdict.max(by_run));
            if by_run == Verdict::Match {
                let placed = |note| Finding {
                    pass: Some(pass.name().to_owned()),
                    function: Some(function.clone()),
                    ..note
                };
                self.outcome
                    .findings
                    .extend(proviso.notes.into_iter().map(placed));
            }
        }
    }

    fn publish(&mut self) {
        let mut outcome = std::mem::take(&mut self.outcome);
        self.label(&mut outcome);
        if let Some(interim) = &mut outcome.interim {
            self.label(interim);
        }
        (self.publish)(outcome);
    }

    fn label(&mut self, outcome: &mut Outcome) {
        for finding in &mut outcome.findings {
            let Some(function) = &finding.function else {
                continue;
            };
            let lines = self
                .definition_lines
                .get_or_insert_with(|| definition_lines(&self.source.text()));
            finding.line = finding.line.or(lines.get(function).copied());
            if let (None, Some(Some(cpu))) = (&finding.cpu, self.cpus.get(function)) {
                finding.cpu = Some((*cpu).to_owned());
            }
        }
        outcome.label_findings(self.job, self.settings);
    }
}

impl Observer for Watcher<'_> {
    fn stages(&self, function: Option<FunctionValue>) -> Stages {
        let name = function
            .as_ref()
            .map(|function| function.get_name().to_string_lossy());
        if name.is_some_and(|name| !name.is_empty() && !self.settings.includes_function(&name)) {
            return Stages::NONE;
        }
        self.comparisons
            .iter()
            .fold(self.prover.stages(), |stages, (_, pass)| {
                stages | pass.stages(function)
            })
    }

    /// Only comments show async marks, and without HSA how a kernel starts.
    fn wants_comments(&self) -> bool {
        self.runs_code() || self.settings.wants(Check::Sharing)
    }

    fn wants_ir_text(&self) -> bool {
        self.runs_code() || caches::is_wanted(self.settings) || self.settings.wants(Check::Sharing)
    }

    fn prepare(&mut self, module: &Module) {
        for (_, pass) in &mut self.comparisons {
            pass.prepare(module);
        }
    }

    fn observe(&mut self, trace: Trace) {
        let Some(snapshot) = trace.any() else {
            return;
        };
        if !self.settings.includes_function(&trace.name) {
            return;
        }
        if self.cpus.is_empty() {
            let note = newer_version_note(snapshot.facts.options.llvm_major);
            self.outcome.findings.extend(note);
        }
        let cpu = snapshot.facts.subtarget.gpu.name;
        if self.cpus.insert(trace.name.clone(), Some(cpu)).is_none() {
            self.outcome.count_function(&trace.name);
            self.names.push(trace.name.clone());
        }
        // Late MIR alone has no fences left.
        if trace.at(Stage::AfterWaitcnt).is_some() && trace.at(Stage::BeforeMemoryModel).is_none() {
            self.outcome.without_ir += 1;
        }
        let known = self.outcome.findings.len();
        for (pass, comparison) in &mut self.comparisons {
            let Some(Judgement {
                verdict,
                findings,
                proviso,
            }) = comparison.compare(&trace)
            else {
                continue;
            };
            if proviso.needs_run || proviso.known_bug.is_some() {
                self.pending.push(Pending {
                    function: trace.name.clone(),
                    pass: *pass,
                    verdict,
                    proviso,
                });
            } else {
                self.outcome.passes.entry(*pass).or_default().count(verdict);
            }
            let has_error = findings
                .iter()
                .any(|finding| finding.severity == Severity::Error);
            if has_error && matches!(pass, Pass::Buffer | Pass::ThreeOp | Pass::WaveReduce) {
                self.miscompiled.insert(trace.name.clone());
            }
            let with_pass = |finding| Finding {
                pass: Some(pass.name().to_owned()),
                ..finding
            };
            self.outcome
                .findings
                .extend(findings.into_iter().map(with_pass));
        }
        if self.settings.wants_a_proof() {
            self.prover
                .function(&trace, self.outcome.interim.get_or_insert_default());
        }
        for finding in &mut self.outcome.findings[known..] {
            finding.function.get_or_insert_with(|| trace.name.clone());
        }
        // A crash or a timeout on a later function must not lose this one's verdicts.
        self.publish();
    }

    fn unreadable(&mut self, function: Unreadable) -> Result<(), Error> {
        if self.settings.includes_function(&function.name) {
            if let Entry::Vacant(entry) = self.cpus.entry(function.name.clone()) {
                entry.insert(None);
                self.outcome.count_function(&function.name);
                self.names.push(function.name.clone());
            }
            if self.settings.wants_a_proof() {
                self.prover
                    .unreadable(function, self.outcome.interim.get_or_insert_default());
            }
            self.publish();
        }
        Ok(())
    }

    fn unknown_intrinsic(&mut self, caller: &str, callee: &str) {
        if self.settings.includes_function(caller)
            && self
                .unknown_calls
                .insert((caller.to_owned(), callee.to_owned()))
        {
            let message = format!(
                "LLVM does not know `{callee}`, and compiles it to a call of an external function"
            );
            self.outcome.findings.push(Finding {
                function: Some(caller.to_owned()),
                ..UNKNOWN_INTRINSIC.finding(message)
            });
        }
    }
}
