//! A fault as a finding: what went wrong, on which inputs, and where in the code.

use super::blame::{Blame, blame};
use super::compare::{Difference, Place};
use super::fault::{Doubt, Fault, conditions};
use super::search::Subject;
use super::shrink::Witness;
use crate::checks::site::source_of;
use crate::finding::{ExcerptLine, Finding, Rule, RunWitness, Severity, WRONG_VALUE};
use crate::gpu::Gpu;
use crate::isa::{self, Class, Opcode, Unit};
use crate::run::effects::{Contract, Line, TraceStep};
use crate::run::inputs::{Input, Source};
use crate::run::ir::format::Format;
use crate::run::ir::registers::low_bits;
use crate::run::ir::trial::Trial;
use crate::run::machine::Listing;
use crate::run::memory::{PAGE_SIZE, Space};
use crate::run::signature::Scalar;
use crate::syntax::asm::{Body, Function, Statement};

pub const DOUBTFUL_VALUE: Rule = Rule {
    id: "doubtful-value",
    severity: Severity::Warning,
    summary: "The code's result is wrong unless an approximate instruction, or the order of atomics, is in its favour.",
};

pub const BROKEN_CONVENTION: Rule = Rule {
    id: "broken-convention",
    severity: Severity::Error,
    summary: "A function does not leave a saved register, EXEC or its result as its calling convention says.",
};

pub const BEYOND_DESCRIPTOR: Rule = Rule {
    id: "beyond-descriptor",
    severity: Severity::Error,
    summary: "A kernel uses registers, LDS or scratch that its descriptor does not give it.",
};

pub const ILLEGAL_INSTRUCTION: Rule = Rule {
    id: "illegal-instruction",
    severity: Severity::Error,
    summary: "The GPU lacks an instruction, or the assembler refuses it.",
};

pub const DOUBTFUL_INSTRUCTION: Rule = Rule {
    id: "doubtful-instruction",
    severity: Severity::Warning,
    summary: "The assembler refuses an instruction whose fields come straight from an intrinsic.",
};

pub const RULES: &[Rule] = &[
    WRONG_VALUE,
    DOUBTFUL_VALUE,
    BROKEN_CONVENTION,
    BEYOND_DESCRIPTOR,
    ILLEGAL_INSTRUCTION,
    DOUBTFUL_INSTRUCTION,
];

pub fn has_made(finding: &Finding) -> bool {
    finding.pass.is_none() && RULES.iter().any(|rule| rule.id == finding.rule)
}

/// A finding lists no more inputs than this.
const MOST_INPUTS: usize = 16;

pub struct Describer<'a> {
    pub listing: &'a Listing<'a>,
    pub name: &'a str,
    pub gpu: &'static Gpu,
}

fn shown(scalar: Scalar, bits: u64) -> String {
    let bits = bits & low_bits(scalar.bits().min(64));
    match Format::of(scalar) {
        Some(Format::DOUBLE) => format!("{:?} ({bits:#x})", f64::from_bits(bits)),
        Some(format) => format!("{:?} ({bits:#x})", format.decode(bits) as f32),
        None if bits < 10 => bits.to_string(),
        None => format!("{bits:#x}"),
    }
}

/// Values are in backticks, so that findings of one kind have the same words.
fn message(difference: &Difference, trial: &Trial) -> String {
    let value = |bits: Option<u64>| {
        format!(
            "`{}`",
            bits.map_or("nothing".into(), |bits| shown(difference.scalar, bits))
        )
    };
    let (right, wrong) = (
        value(difference.allowed.map(|datum| datum.bits)),
        value(difference.found),
    );
    let callee = |position: usize| &trial.launch.missing_callees[position].name;
    match difference.place {
        Place::Memory { .. } => {
            format!("the code leaves {wrong} in memory where the IR stores {right}")
        }
        Place::Result { .. } => format!("the code returns {wrong} where the IR returns {right}"),
        Place::Extension => "the code does not extend its result as its attributes promise".into(),
        Place::Export { .. } => format!("the code exports {wrong} where the IR exports {right}"),
        Place::Argument {
            callee: position, ..
        } => format!(
            "the code passes {wrong} to `{}` where the IR passes {right}",
            callee(position)
        ),
        Place::Calls { callee: position } => format!(
            "the code calls `{}` {wrong} times where the IR calls it {right} times",
            callee(position)
        ),
    }
}

fn place_note(difference: &Difference) -> Option<String> {
    let place = match difference.place {
        Place::Memory {
            space: Space::Global,
            address,
        } => format!("at address {address:#x}"),
        Place::Memory {
            space: Space::Lds,
            address,
        } => format!("at offset {address:#x} in LDS"),
        Place::Memory { address, .. } => format!("at offset {address:#x} in scratch"),
        Place::Result { first_bit } => format!("from bit {first_bit} of the result"),
        Place::Export { target, channel } => {
            format!("in channel {channel} of export target {target}")
        }
        Place::Argument {
            position,
            first_bit,
            ..
        } => format!("from bit {first_bit} of argument {position}"),
        Place::Extension | Place::Calls { .. } => return None,
    };
    Some(match difference.line {
        Some(line) => format!("the value lies {place}, and comes from line {line} of the IR"),
        None => format!("the value lies {place}"),
    })
}

/// The inputs that a work-item has, in the order in which the IR reads them.
fn inputs_of(witness: &Witness, trial: &Trial) -> Vec<String> {
    let (script, work_item) = (&witness.recipe.script, witness.work_item());
    // What all work-items share was invented for the first of them.
    let has_own = |input: &Input| {
        script
            .iter()
            .any(|own| own.site == input.site && own.work_item == work_item)
    };
    let relevant = script
        .iter()
        .filter(|input| input.work_item == work_item || input.work_item == 0 && !has_own(input));
    let mut groups: Vec<(Source, Vec<String>)> = Vec::new();
    for input in relevant.take(4 * MOST_INPUTS) {
        match groups.last_mut() {
            Some((source, values)) if *source == input.source => {
                values.push(shown(input.scalar, input.bits))
            }
            _ => groups.push((input.source, vec![shown(input.scalar, input.bits)])),
        }
    }
    let parameters = &trial.program.entry().signature.parameters;
    let described = groups.iter().map(|(source, values)| match source {
        Source::Argument(position) => {
            format!("%{} = {}", parameters[*position].name, values.join(", "))
        }
        Source::Line(line) => format!("line {line} reads {}", values.join(", ")),
    });
    described.take(MOST_INPUTS).collect()
}

impl Describer<'_> {
    fn function_at(&self, line: Line) -> Option<&Function<'_>> {
        self.listing
            .module
            .functions
            .iter()
            .rfind(|function| function.line <= line)
    }

    /// The labelled lines with some around them. They are numbered within their function.
    fn excerpt(&self, labelled: &[(Line, String)]) -> Vec<ExcerptLine> {
        const CONTEXT: usize = 2;
        let Some(function) = self.function_at(labelled[0].0) else {
            return Vec::new();
        };
        let statements = &function.statements;
        let positions: Vec<usize> = labelled
            .iter()
            .filter_map(|(line, _)| statements.iter().position(|each| each.line == *line))
            .collect();
        let is_near = |position: &usize| {
            positions.iter().any(|labelled| {
                (labelled.saturating_sub(CONTEXT)..=labelled + 1).contains(position)
            })
        };
        let line = |position: usize| {
            let statement = &statements[position];
            let label = labelled
                .iter()
                .position(|(line, _)| *line == statement.line);
            ExcerptLine {
                number: statement.line - function.line + 1,
                text: if matches!(statement.body, Body::Label) {
                    format!("{}:", statement.text)
                } else {
                    format!("  {}", statement.text)
                },
                label: label.map(|label| labelled[label].1.clone()),
                primary: label == Some(0),
            }
        };
        (0..statements.len()).filter(is_near).map(line).collect()
    }

    /// Shows the lines in a finding. The first is the place of the fault.
    fn point_at(&self, finding: &mut Finding, labelled: &[(Line, String)]) {
        finding.excerpt = self.excerpt(labelled);
        let Some(function) = self.function_at(labelled[0].0) else {
            return;
        };
        if self
            .listing
            .function(self.name)
            .is_some_and(|own| own.line != function.line)
        {
            finding.notes.push(format!(
                "that instruction is in the callee `{}`",
                function.name
            ));
        }
        let statement = function
            .statements
            .iter()
            .find(|statement| statement.line == labelled[0].0);
        finding.source = statement.and_then(|it| source_of(it, &self.listing.module.files));
    }

    pub fn finding(&self, rule: Rule, message: String) -> Finding {
        Finding {
            function: Some(self.name.to_owned()),
            cpu: Some(self.gpu.name.to_owned()),
            ..rule.finding(message)
        }
    }

    /// LLVM passes on the masks, targets, attributes and policies that some intrinsics are given, whatever
    /// they are. Its object files then hold what was asked for, though its text is refused.
    pub fn refused(&self, statement: &Statement, reason: &str) -> Finding {
        let has_given_fields =
            Opcode::named(statement.mnemonic(), self.gpu).is_some_and(|meaning| {
                let opcode = meaning.opcode;
                matches!(
                    opcode.class,
                    Class::Export | Class::Memory(Unit::Image | Unit::Sampler, _)
                ) || opcode
                    .slots()
                    .iter()
                    .any(|slot| slot.place == isa::Place::Attribute)
            });
        // A cache policy that has no name is printed as a number.
        let rule = if has_given_fields || statement.text.contains("th:0x") {
            DOUBTFUL_INSTRUCTION
        } else {
            ILLEGAL_INSTRUCTION
        };
        let mut finding = self.finding(
            rule,
            format!("the assembler refuses an instruction: {reason}"),
        );
        self.point_at(&mut finding, &[(statement.line, "here".to_owned())]);
        finding
    }

    /// All that can be said of a fault but for its inputs and its values.
    pub fn without_run(&self, fault: &Fault) -> Finding {
        let (rule, line, message) = match fault {
            Fault::Endless { line } => (
                WRONG_VALUE,
                line,
                "the code runs on where the IR ends".to_owned(),
            ),
            Fault::Trapped { line, what } => (
                WRONG_VALUE,
                line,
                format!("the code {what}, though the IR ends normally"),
            ),
            Fault::Broke { line, rule, what } => match rule {
                Contract::CallingConvention => (
                    BROKEN_CONVENTION,
                    line,
                    format!("the function breaks its calling convention: {what}"),
                ),
                Contract::Descriptor => (
                    BEYOND_DESCRIPTOR,
                    line,
                    format!("the code does not keep to its descriptor: {what}"),
                ),
                Contract::InstructionSet => (
                    ILLEGAL_INSTRUCTION,
                    line,
                    format!("an instruction cannot run: {what}"),
                ),
            },
            Fault::Differs(_) | Fault::Doubtful(..) => {
                unreachable!("only a run has values")
            }
        };
        let mut finding = self.finding(rule, message);
        self.point_at(&mut finding, &[(*line, "here".to_owned())]);
        finding
    }

    pub fn of_run(&self, subject: &Subject, witness: &Witness) -> Finding {
        let (work_item, group) = (witness.work_item(), witness.recipe.group);
        let mut trial = subject.prepare(&witness.recipe);
        trial.watch = Some((work_item, Vec::new()));
        // It has ended well before, on the same recipe.
        let _ = trial.run();
        let mut finding = match &witness.fault {
            Fault::Differs(difference) if difference.place == Place::Extension => {
                self.finding(BROKEN_CONVENTION, message(difference, &trial))
            }
            Fault::Differs(difference) => self.finding(WRONG_VALUE, message(difference, &trial)),
            Fault::Doubtful(difference, doubt) => {
                let mut finding = self.finding(DOUBTFUL_VALUE, message(difference, &trial));
                let note = match doubt {
                    Doubt::Approximation => {
                        "the code is right if an instruction whose result the manuals leave open gives a neighbouring value"
                    }
                    Doubt::OrderOfAtomics => {
                        "the IR's lanes were served by an atomic from the lowest, and another order may make the code right"
                    }
                };
                finding.notes.push(note.into());
                finding
            }
            other => self.without_run(other),
        };
        let difference = witness.fault.difference();
        if let Some(difference) = difference {
            if let Some(blame) = self.blame(subject, witness, &trial, difference) {
                let unset = blame
                    .unset
                    .map(|unset| format!("reads {unset}, which nothing has set"));
                let astray =
                    unset.unwrap_or_else(|| "the first result that has no match in the IR".into());
                self.point_at(
                    &mut finding,
                    &[
                        (blame.astray, astray),
                        (blame.exit, "the wrong value leaves here".into()),
                    ],
                );
            }
            finding.notes.extend(place_note(difference));
        }
        let (inputs, [x, y, z]) = (inputs_of(witness, &trial), group.size);
        let (wave, lane) = (work_item / group.wave_size, work_item % group.wave_size);
        finding.notes.push(format!("this is lane {lane} of wave {wave}, in work-group {:?} of {x} by {y} by {z} work-items", group.id));
        if !inputs.is_empty() {
            finding
                .notes
                .push(format!("its inputs: {}", inputs.join("; ")));
        }
        let hexadecimal = |bits: u64| format!("{bits:#x}");
        finding.witness = Some(RunWitness {
            work_item,
            lane,
            expected: difference
                .and_then(|difference| difference.allowed)
                .map(|datum| hexadecimal(datum.bits)),
            found: difference
                .and_then(|difference| difference.found)
                .map(hexadecimal),
            inputs,
        });
        finding
    }

    fn blame(
        &self,
        subject: &Subject,
        witness: &Witness,
        trial: &Trial,
        difference: &Difference,
    ) -> Option<Blame> {
        let [trace, other] = [0, 1].map(|change| {
            subject.code.trace(
                &trial.launch,
                conditions(trial, witness.recipe.seed ^ change),
                difference.work_item,
            )
        });
        let is_expected = |step: &TraceStep| {
            let mut written = step
                .touches
                .iter()
                .filter(|touch| touch.is_write)
                .flat_map(|touch| touch.bytes());
            written.all(|(space, address)| {
                let offset = address % PAGE_SIZE as u64;
                !trial.program.is_visible(space, address)
                    || trial.store.written_in_page(space, address - offset) >> offset & 1 == 1
            })
        };
        blame(
            &trace,
            &other,
            &trial.watch.as_ref()?.1,
            difference,
            &is_expected,
        )
    }
}
