//! Assembly to profiles, by way of the checker.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::descriptor::Descriptor;
use super::line::Line;
use super::model::{CounterWait, Dependency, Hazard, Profile};
use crate::checks::Check;
use crate::checks::sharing::Ruling;
use crate::checks::site::Place;
use crate::checks::spacing::Callees;
use crate::checks::waits::findings::describe::Subject;
use crate::checks::waits::{Cause, Depth, Explanation, Level, Program, Reason, analyze};
use crate::code::{self, ItemId, Target};
use crate::driver::prove::Verdict;
use crate::driver::prove::sharing::File;
use crate::driver::prove::standing::{add_callees, asks_for_expert_mode, maker_of};
use crate::driver::{Settings, code_digest};
use crate::gpu::{Counter, RegFile, Register, Subtarget};
use crate::isa::Operation;
use crate::llvm::{self, Error, Flags};
use crate::syntax::asm::{Body, Declared, Function, Module, Statement, Value, replace_names};

pub(super) fn profiles(
    text: &str,
    module: &Module,
    file: &File,
    flags: &Flags,
    settings: &Settings,
    mut subtarget_of: impl FnMut(&str) -> Result<Rc<Subtarget>, Error>,
) -> Vec<Profile> {
    let is_expert = asks_for_expert_mode(flags);
    let maker = maker_of(module);
    let mut profiles = Vec::new();
    let declared = Declared::read(text);
    let mut callees = Callees::default();
    for function in &module.functions {
        // A private function's symbol is not its name in the IR.
        let own = function.name.strip_prefix(".L").unwrap_or(function.name);
        if let Ok(subtarget) = subtarget_of(own) {
            add_callees(&mut callees, std::slice::from_ref(function), &subtarget);
        }
        for name in settings.chosen_names(own, &function.other_names) {
            let subtarget = match subtarget_of(name) {
                Ok(subtarget) => subtarget,
                Err(error) => {
                    profiles.push(Profile {
                        name: name.to_owned(),
                        unchecked: Some(error.to_string()),
                        ..of_text(function, None)
                    });
                    continue;
                }
            };
            let mut profile = Profile {
                name: name.to_owned(),
                cpu: subtarget.gpu.name.to_owned(),
                descriptor: Descriptor::of(&declared, function.name),
                ..of_text(function, Some(Target::of(&subtarget)))
            };
            let place = Place {
                name,
                maker,
                is_in_file: false,
                files: &module.files,
                facts: None,
            };
            let judged = code::Function::from_assembly(function, &subtarget).and_then(|code| {
                profile.reaches_outside = code.items.iter().any(|item| {
                    matches!(item.operation(), Some(Operation::GetPc | Operation::Call))
                });
                let mut program = Program::new(&code, is_expert)?;
                let ruling = file.judge(&mut program, place, settings);
                judge(
                    &mut profile,
                    &Subject {
                        program: &program,
                        place,
                    },
                    ruling,
                    &callees,
                    settings,
                );
                Ok(())
            });
            profile.unchecked = judged.err().map(|gap| gap.reason);
            profiles.push(profile);
        }
    }
    profiles
}

fn symbols<'a>(statement: &'a Statement) -> impl Iterator<Item = &'a str> {
    statement
        .operands()
        .iter()
        .flat_map(|operand| statement.symbols_in(operand))
}

/// All that needs no checker.
fn of_text(function: &Function, target: Option<Target>) -> Profile {
    let named: FxHashSet<_> = function.statements.iter().flat_map(symbols).collect();
    let is_label = |statement: &&Statement| matches!(statement.body, Body::Label);
    let local_labels = function
        .statements
        .iter()
        .filter(is_label)
        .map(|label| &*label.text);
    let local_labels =
        local_labels.filter(|label| label.starts_with(".L") && named.contains(label));
    let renamed: FxHashMap<_, _> = local_labels
        .zip(0..)
        .map(|(label, number)| (label, format!(".L{number}")))
        .collect();

    let mut profile = Profile::default();
    let mut highest = FxHashMap::default();
    for (statement, number) in function.statements.iter().zip(1..) {
        // A jump names the label `1` as `1f` or `1b`.
        let is_numbered = statement.text.bytes().all(|byte| byte.is_ascii_digit());
        if is_label(&statement) && !named.contains(&*statement.text) && !is_numbered {
            continue;
        }
        let text = statement.resolved.as_deref().unwrap_or(&statement.text);
        let text = replace_names(text, |name| renamed.get(name).cloned());
        let text = Vec::from_iter(text.split_ascii_whitespace()).join(" ");
        profile.lines.push(Line::new(statement, text, target));
        profile.numbers.push(number);
        let unknown = symbols(statement).find(|symbol| llvm::is_unknown_intrinsic(symbol));
        profile.unknown_intrinsic = profile
            .unknown_intrinsic
            .take()
            .or(unknown.map(str::to_owned));
        for operand in statement.operands() {
            if let Value::Register(Register::Range(range)) = operand.value {
                let end = highest.entry(range.file).or_insert(0);
                *end = u32::from(range.indices().end).max(*end);
            }
        }
    }
    let used = |file| highest.get(&file).copied().unwrap_or(0);
    Profile {
        vgprs: used(RegFile::Vgpr) + used(RegFile::Agpr),
        sgprs: used(RegFile::Sgpr),
        code_digest: code_digest(function),
        ..profile
    }
}

fn judge(
    profile: &mut Profile,
    subject: &Subject,
    ruling: Option<Ruling>,
    callees: &Callees,
    settings: &Settings,
) {
    let analysis = analyze(subject.program, Depth::Reasons);
    // Outside expert mode, these waits are padding.
    let counted = analysis
        .waits
        .iter()
        .filter(|wait| wait.counter < Counter::VaVdst || !wait.reasons.is_empty());
    profile.waits = counted
        .filter_map(|wait| counter_wait(profile, subject.program, wait))
        .collect();
    let mut verdict = Verdict::of_final_code(subject, &analysis, callees, settings);
    verdict.add_sharing(ruling, &analysis);
    let mut findings = verdict.findings;
    // The waits were analysed in any case, for their reasons.
    if !settings.wants(Check::Waits) {
        findings.retain(|finding| !Check::Waits.has_made(finding));
    }
    if let Some((verdict, own)) = verdict.sharing {
        profile.sharing = Some(verdict);
        findings.extend(own);
    }
    profile.hazards = findings
        .into_iter()
        .map(|finding| Hazard::locate(finding, profile))
        .collect();
}

fn counter_wait(profile: &Profile, program: &Program, wait: &Explanation) -> Option<CounterWait> {
    let line = |op: ItemId| profile.line_numbered(op + 1);
    let dependency = |reason: &Reason| Dependency {
        producer: match reason.cause {
            Cause::Entry => None,
            _ => line(reason.producer),
        },
        // A shader part ends without an instruction.
        consumer: line(reason.consumer).unwrap_or(profile.lines.len() - 1),
        is_on_register: matches!(
            reason.cause,
            Cause::Read(_) | Cause::Overwrite(_) | Cause::LateSource(_)
        ),
    };
    let binding = || {
        wait.reasons
            .iter()
            .filter(|reason| reason.level > Level::Harmless)
    };
    Some(CounterWait {
        line: line(wait.wait)?,
        counter: wait.counter.name(program.hardware.generation).to_owned(),
        count: wait.count,
        is_in_loop: wait.loop_depth > 0,
        is_too_strong: binding()
            .map(|reason| reason.need)
            .min()
            .is_some_and(|need| need > wait.count),
        reasons: binding().map(dependency).collect(),
    })
}
