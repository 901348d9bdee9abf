//! Whether two fused instructions of GlobalISel have the same sources.
//!
//! Selection keeps the numbers of virtual registers, but adds and drops copies and folds constants.

use rustc_hash::FxHashMap;

use crate::passes::compare::selected::explicit_sources;
use crate::syntax::mir::{Function, Instr, Operand, Reg};

/// How many copies are followed.
const MAX_DEPTH: usize = 8;

#[derive(PartialEq, Eq)]
enum Origin {
    Constant(u32),
    Register(Reg),
}

/// The definition of each virtual register.
pub struct Origins<'a>(FxHashMap<Reg, &'a Instr>);

impl<'a> Origins<'a> {
    /// A register that selection has dropped keeps its generic definition.
    pub fn new(generic: &'a Function, selected: &'a Function) -> Self {
        let definitions = generic
            .instrs()
            .chain(selected.instrs())
            .flat_map(|instr| instr.defs().map(move |def| (def, instr)));
        Origins(
            definitions
                .filter(|(def, _)| def.physical().is_none())
                .map(|(def, instr)| (def.reg, instr))
                .collect(),
        )
    }

    fn of(&self, mut operand: &'a Operand) -> Option<Origin> {
        for _ in 0..MAX_DEPTH {
            let used = match operand {
                Operand::Imm(value) => return Some(Origin::Constant(*value as u32)),
                Operand::TypedInt { value, .. } => return Some(Origin::Constant(*value as u32)),
                other => other.reg().filter(|used| used.sub.is_none())?,
            };
            let passed_on = self
                .0
                .get(&used.reg)
                .filter(|instr| is_move(instr))
                .and_then(|instr| explicit_sources(instr).first());
            let is_whole = |source: &&Operand| match source {
                Operand::Reg(source) => source.sub.is_none() && source.physical().is_none(),
                other => matches!(other, Operand::Imm(_) | Operand::TypedInt { .. }),
            };
            match passed_on.filter(is_whole) {
                Some(source) => operand = source,
                None => return Some(Origin::Register(used.reg)),
            }
        }
        None
    }

    pub fn are_same(&self, ours: &'a Instr, llvm: &'a Instr) -> bool {
        let [mine, theirs] = [ours, llvm].map(|instr| {
            explicit_sources(instr)
                .iter()
                .map(|source| self.of(source))
                .collect::<Option<Vec<_>>>()
        });
        ours.opcode == llvm.opcode && mine.is_some() && mine == theirs
    }
}

fn is_move(instr: &Instr) -> bool {
    matches!(
        instr.opcode,
        "COPY"
            | "G_CONSTANT"
            | "G_BITCAST"
            | "G_FREEZE"
            | "G_PTRTOINT"
            | "G_INTTOPTR"
            | "G_TRUNC"
            | "G_ANYEXT"
            | "S_MOV_B32"
            | "V_MOV_B32_e32"
    )
}
