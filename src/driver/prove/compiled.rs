//! Follows one compile: checks each function's MIR after wait insertion, and then its assembly.
//!
//! The assembly is checked with what the MIR knew, and speaks for a hazard that both have.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::caches::{self, CacheProof};
use super::late::with_late_program;
use super::sharing::File;
use super::standing::add_callees;
use super::verdicts::{FINAL_PROOFS, Verdict, analyze_waits, record_notes};
use super::vouch::{self, Evidence};
use crate::checks::caches::may_synchronize;
use crate::checks::site::{Maker, Place, unchecked};
use crate::checks::spacing::Callees;
use crate::checks::waits::findings::describe::Subject;
use crate::checks::waits::{Depth, Identity, Intent, Program};
use crate::checks::{Check, CheckVerdict};
use crate::code::{Entry, Function, Gap};
use crate::driver::{Job, Outcome, Settings, Task, code_digest};
use crate::finding::{Finding, is_unread_function};
use crate::gpu::Subtarget;
use crate::isa::Class;
use crate::llvm::{Compiled, Language, Source, Stage, Stages, Trace, Unreadable};
use crate::syntax::mir::Facts;
use crate::syntax::{asm, ir};

pub struct Prover<'a> {
    settings: &'a Settings,
    /// No assembly will follow, so the MIR is what gets explained.
    ends_with_mir: bool,
    /// Those of the job's flags.
    features: &'a [String],
    source: &'a Source,
    seen: Vec<Seen>,
}

/// What is kept of a function until its assembly is there.
struct Seen {
    name: String,
    verdict: Verdict,
    caches: CacheProof,
    /// `None` if the MIR could not be checked, and once the assembly has been.
    from_mir: Option<FromMir>,
}

/// What the check of the assembly takes over from that of the MIR.
struct FromMir {
    maker: Maker,
    subtarget: Subtarget,
    entry: Entry,
    has_epilog: bool,
    is_expert: bool,
    intent: Intent,
    evidence: Evidence,
    /// For each of the verdict's findings.
    identities: Vec<Identity>,
}

impl<'a> Prover<'a> {
    pub fn new(job: &'a Job, settings: &'a Settings, source: &'a Source) -> Self {
        Prover {
            settings,
            ends_with_mir: !job.flags.only_passes.is_empty(),
            features: &job.flags.features,
            source,
            seen: Vec::new(),
        }
    }

    pub fn stages(&self) -> Stages {
        Stages::of(&vouch::STAGES)
    }

    /// Called for each of a function's traces. The MIR's verdict becomes an interim result, which
    /// stands if the compile never comes to its end.
    pub fn function(&mut self, trace: &Trace, interim: &mut Outcome) {
        let Some(snapshot) = trace.at(Stage::AfterWaitcnt) else {
            return;
        };
        let check = |program: Program| self.check_mir(trace, program, &snapshot.facts);
        let seen = with_late_program(trace, &snapshot.function, &snapshot.facts, check)
            .unwrap_or_else(|gap| self.unchecked(&trace.name, &gap));
        self.keep(seen, interim);
    }

    /// Called in place of `function` for one whose MIR cannot be read.
    pub fn unreadable(&mut self, function: Unreadable, interim: &mut Outcome) {
        let gap = Gap {
            reason: function.reason,
            line: function.line,
        };
        self.keep(self.unchecked(&function.name, &gap), interim);
    }

    fn unchecked(&self, name: &str, gap: &Gap) -> Seen {
        let proofs = if self.ends_with_mir {
            &[Check::Waits]
        } else {
            FINAL_PROOFS
        };
        Seen {
            name: name.to_owned(),
            verdict: Verdict::of_gap(name, gap, false, self.settings.wanted(proofs)),
            caches: CacheProof::default(),
            from_mir: None,
        }
    }

    fn keep(&mut self, seen: Seen, interim: &mut Outcome) {
        let mut so_far = Verdict::default();
        so_far.proofs.clone_from(&seen.verdict.proofs);
        so_far.findings.clone_from(&seen.verdict.findings);
        seen.caches.add_to(&mut so_far);
        so_far.record(interim);
        self.seen.push(seen);
    }

    fn check_mir(&self, trace: &Trace, program: Program, facts: &Facts) -> Seen {
        let (name, maker) = (&trace.name, Maker::Llvm(Some(facts.options.llvm_major)));
        let depth = if self.ends_with_mir {
            Depth::Reasons
        } else {
            Depth::Hazards
        };
        let analysis = analyze_waits(&program, depth, self.settings);
        let subject = Subject {
            program: &program,
            place: Place {
                name,
                maker,
                is_in_file: false,
                files: &[],
                facts: Some(facts),
            },
        };
        let mut verdict = Verdict::new(&subject, &analysis, self.settings);
        let evidence = Evidence::gather(trace, &program, &analysis.hazards);
        evidence.review(&program, &analysis.hazards, &mut verdict.findings);
        let mut caches = CacheProof::default();
        if caches::is_wanted(self.settings) {
            caches = CacheProof::of_mir(&program, subject.place, facts);
        }
        let mut subtarget = Subtarget::clone(&facts.subtarget);
        let own_features = facts
            .attributes
            .value("target-features")
            .unwrap_or_default();
        subtarget.adopt_xnack(
            own_features
                .split(',')
                .chain(self.features.iter().map(String::as_str)),
        );
        let from_mir = FromMir {
            maker,
            subtarget,
            entry: program.code.entry,
            has_epilog: program.ops.iter().any(|op| op.class == Class::Epilog),
            is_expert: program.hardware.is_expert,
            evidence,
            identities: program.identities(&analysis.hazards),
            intent: program.into_intent(),
        };
        Seen {
            name: name.clone(),
            verdict,
            caches,
            from_mir: Some(from_mir),
        }
    }

    /// Called once the compile has ended; without `compiled` if it failed. `values` has that check's
    /// verdict on each function that it applies to.
    pub fn finish(
        &mut self,
        compiled: Option<(&Compiled, &File)>,
        mut values: FxHashMap<String, CheckVerdict>,
        outcome: &mut Outcome,
    ) {
        if let Some((compiled, file)) = compiled
            && let Some(text) = &compiled.assembly
            && !self.seen.is_empty()
        {
            let ir = self.synchronizing_ir(compiled);
            self.check_assembly(text, &ir::Module::new(&ir), file, outcome);
        }
        let mut notes = Vec::new();
        for mut seen in self.seen.drain(..) {
            seen.caches.add_to(&mut seen.verdict);
            if self.settings.task == Task::Recheck {
                if seen.caches.applies() {
                    outcome.with_cache_proof.insert(seen.name.clone());
                }
                if let Some((verdict, _)) = seen.verdict.sharing {
                    outcome.sharing.insert(seen.name.clone(), verdict);
                }
            }
            notes.extend(seen.verdict.record_with(values.remove(&seen.name), outcome));
        }
        for verdict in values.into_values() {
            outcome.count_verdicts(&[(Check::Values, verdict)]);
        }
        record_notes(notes, outcome);
        outcome.ends_interim = true;
    }

    /// The user's IR as text, or nothing if the `caches` check would find nothing in it.
    fn synchronizing_ir<'c>(&self, compiled: &'c Compiled) -> Cow<'c, str>
    where
        'a: 'c,
    {
        if !caches::is_wanted(self.settings) || self.source.language == Language::Mir {
            return Cow::default();
        }
        let text = match &compiled.disassembled {
            Some(text) => Cow::from(text),
            None => self.source.text(),
        };
        if may_synchronize(&text) {
            text
        } else {
            Cow::default()
        }
    }

    fn check_assembly(&mut self, text: &str, ir: &ir::Module, file: &File, outcome: &mut Outcome) {
        let by_name: FxHashMap<_, _> = self
            .seen
            .iter()
            .map(|seen| seen.name.clone())
            .zip(0..)
            .collect();
        let named = |name: &str| {
            let unprefixed = || by_name.get(name.strip_prefix(".L")?);
            by_name.get(name).or_else(unprefixed).copied()
        };
        // Symbols differ from IR names where those are unnamed or escaped, so the order must serve.
        let is_whole_module = text.matches("\n.Lfunc_end").count() == self.seen.len();
        let any_subtarget = self
            .seen
            .iter()
            .find_map(|seen| Some(seen.from_mir.as_ref()?.subtarget.clone()));
        // LLVM prints a callee before its callers.
        let mut callees = Callees::default();
        let mut position = 0;
        asm::parse_by_function(text, |module| {
            let compiled = module
                .functions
                .iter()
                .rfind(|function| function.is_compiled);
            if let Some(function) = compiled
                && let Some(index) = named(function.name).or(is_whole_module.then_some(position))
                && let Some(seen) = self.seen.get_mut(index)
            {
                if self.settings.task == Task::Recheck {
                    outcome
                        .code_digests
                        .insert(seen.name.clone(), code_digest(function));
                }
                seen.add_assembly(function, module, ir, file, &mut callees, self.settings);
            } else if let Some(subtarget) = &any_subtarget {
                add_callees(&mut callees, &module.functions, subtarget);
            }
            position += 1;
        });
        for seen in self.seen.iter_mut().filter(|seen| seen.from_mir.is_some()) {
            seen.add_gap(
                "its code was not found in the compiler's assembly",
                self.settings,
            );
        }
        for seen in &mut self.seen {
            if seen.verdict.findings.iter().any(is_unread_function) {
                seen.caches.add_gap(&seen.name, ir);
            }
        }
    }
}

impl Seen {
    fn add_gap(&mut self, reason: &str, settings: &Settings) {
        self.verdict.proofs = settings.wanted(FINAL_PROOFS);
        let gap = Gap {
            reason: reason.to_owned(),
            line: None,
        };
        self.verdict
            .findings
            .push(unchecked(&self.name, &gap, false));
    }

    fn add_assembly(
        &mut self,
        function: &asm::Function,
        module: &asm::Module,
        ir: &ir::Module,
        file: &File,
        callees: &mut Callees,
        settings: &Settings,
    ) {
        let Some(mut mir) = self.from_mir.take() else {
            return;
        };
        mir.subtarget
            .adopt_xnack(module.modes.iter().map(String::as_str));
        let mut code = match Function::from_assembly(function, &mir.subtarget) {
            Ok(code) => code,
            Err(gap) => return self.add_gap(&gap.reason, settings),
        };
        code.entry = mir.entry;
        code.settle_end(mir.has_epilog);
        callees.add(function.name, &code);
        let mut program = match Program::new(&code, mir.is_expert) {
            Ok(program) => program,
            Err(gap) => return self.add_gap(&gap.reason, settings),
        };
        let has_orderings = mir.intent.has_orderings();
        let lines_up = program.adopt(mir.intent);
        let place = Place {
            name: &self.name,
            maker: mir.maker,
            is_in_file: false,
            files: &module.files,
            facts: None,
        };
        let ruling = file.judge(&mut program, place, settings);
        let analysis = analyze_waits(&program, Depth::Reasons, settings);
        let subject = Subject {
            program: &program,
            place,
        };
        let mut verdict = Verdict::of_final_code(&subject, &analysis, callees, settings);
        mir.evidence
            .review(&program, &analysis.hazards, &mut verdict.findings);
        let key = |finding: &Finding, identity: Identity| {
            (identity.without_consumer(), finding.severity as u8)
        };
        let judged = verdict
            .findings
            .iter()
            .zip(program.identities(&analysis.hazards));
        let in_assembly: FxHashSet<_> = judged
            .map(|(finding, identity)| key(finding, identity))
            .collect();
        for (finding, identity) in self.verdict.findings.drain(..).zip(mir.identities) {
            let is_decided = identity.is_doubt_on_lds() && !program.decided.is_empty();
            if !is_decided && !in_assembly.contains(&key(&finding, identity)) {
                verdict.findings.push(finding);
            }
        }
        verdict.add_sharing(ruling, &analysis);
        self.verdict = verdict;
        if caches::is_wanted(settings) {
            self.caches.add_assembly(&program, subject.place, ir);
        }
        let has_unplaced = has_orderings && settings.wants(Check::Waits) || self.caches.applies();
        if has_unplaced && !lines_up {
            self.verdict.notes.clear();
            self.add_gap(
                "the fences and orderings of its MIR cannot be placed in its assembly",
                settings,
            );
        }
    }
}
