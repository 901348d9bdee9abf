//! The instructions that cure a violation, and assembly with them put in.

use super::Analysis;
use super::actor::{Actor, Registers};
use super::rule::Remedy;
use super::violation::Violation;
use crate::code::{Function, Gap, Value};
use crate::gpu::{Generation, RegRange};
use crate::isa::Class;

/// What to put just before the consumer.
pub(super) fn instructions(code: &Function, violation: &Violation) -> Vec<String> {
    let generation = code.subtarget.generation();
    let missing = usize::from(violation.needed - violation.present);
    match violation.rule.remedy {
        Remedy::Nops => {
            let longest = if generation < Generation::Gfx8 { 8 } else { 16 };
            let counts = (0..missing)
                .step_by(longest)
                .map(|done| longest.min(missing - done));
            counts.map(|count| format!("s_nop {}", count - 1)).collect()
        }
        Remedy::VectorNops => vec!["v_nop".to_owned(); missing],
        Remedy::Instruction(text) => vec![text.to_owned(); missing],
        Remedy::IdleMove => {
            let actor = Actor::at(code, violation.consumer);
            let used = actor.and_then(|actor| {
                actor
                    .registers(Registers::Read)
                    .find(|span| span.is_vector())
            });
            let register = used.map_or("v0".to_owned(), |span| {
                RegRange {
                    len: 1,
                    ..span.range()
                }
                .to_string()
            });
            vec![format!("v_mov_b32 {register}, {register}")]
        }
        Remedy::Fields(fields) => {
            let fields: Vec<_> = fields
                .iter()
                .map(|field| format!("depctr_{field}(0)"))
                .collect();
            let fields = fields.join(" ");
            if generation < Generation::Gfx12 {
                vec![format!("s_waitcnt_depctr {fields}")]
            } else {
                vec![format!("s_wait_alu {fields}")]
            }
        }
    }
}

/// The instructions to put before one line of assembly. Lines count from 1.
pub type Addition = (u32, Vec<String>);

pub fn additions(code: &Function, analysis: &Analysis) -> Result<Vec<Addition>, Gap> {
    let addition = |violation: &Violation| {
        let item = code.item(violation.consumer);
        // Such an operand counts on its instruction's distance from an `s_getpc`.
        let mut operands = item.instruction.iter().flat_map(|it| &it.operands);
        let is_pinned =
            item.class == Class::Salu && operands.any(|it| matches!(it.value, Value::Symbol(_)));
        match item.origin.line() {
            Some(line) if !is_pinned => Ok((line, instructions(code, violation))),
            _ => Err(item.origin.gap("lacks wait states, but may not be moved")),
        }
    };
    analysis.violations.iter().map(addition).collect()
}

pub fn insert(assembly: &str, mut additions: Vec<Addition>) -> String {
    additions.sort();
    additions.dedup();
    let mut additions = additions.into_iter().peekable();
    let mut text = String::with_capacity(assembly.len());
    for (line, number) in assembly.split_inclusive('\n').zip(1..) {
        while let Some((_, instructions)) = additions.next_if(|(place, _)| *place == number) {
            text.extend(
                instructions
                    .iter()
                    .map(|instruction| format!("\t{instruction}\n")),
            );
        }
        text += line;
    }
    text
}
