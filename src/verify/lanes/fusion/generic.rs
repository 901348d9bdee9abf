//! Judges the fused instructions that GlobalISel made against the generic MIR before selection.
//!
//! Selection keeps the numbers of virtual registers, so each result has a generic definition that
//! says what it must be.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Standing;
use super::words::{Word, Words, input_sample};
use crate::syntax::mir::{Function, Instr, Operand, Reg};
use crate::verify::lanes::alu::Alu;
use crate::verify::lanes::decode::{decode, explicit_sources};

/// How far selection is followed through registers of its own.
const MAX_DEPTH: usize = 6;

/// Each generic opcode that fusion deals in, with an instruction that does the same to 32 bits.
const OPERATIONS: &[(&str, &str)] = &[
    ("G_ADD", "S_ADD_U32"),
    ("G_PTR_ADD", "S_ADD_U32"),
    ("G_MUL", "S_MUL_I32"),
    ("G_SHL", "S_LSHL_B32"),
    ("G_AND", "S_AND_B32"),
    ("G_OR", "S_OR_B32"),
    ("G_XOR", "S_XOR_B32"),
];
const WORD_TYPES: [&str; 8] = [
    "s32",
    "i32",
    "<2 x s16>",
    "<2 x i16>",
    "p2",
    "p3",
    "p5",
    "p6",
];

type Definitions<'a> = FxHashMap<Reg, &'a Instr>;

fn definitions(function: &Function) -> Definitions<'_> {
    let each = function
        .instrs()
        .flat_map(|instr| instr.defs().map(move |def| (def, instr)));
    each.filter(|(def, _)| def.physical().is_none())
        .map(|(def, instr)| (def.reg, instr))
        .collect()
}

fn operation(instr: &Instr) -> Option<Alu> {
    let (_, same) = OPERATIONS
        .iter()
        .find(|(generic, _)| *generic == instr.opcode)?;
    instr
        .defs()
        .next()?
        .ty
        .filter(|ty| WORD_TYPES.contains(ty))
        .and_then(|_| Alu::named(same))
}

pub struct Selection<'a> {
    generic: Definitions<'a>,
    selected: Definitions<'a>,
    asked: FxHashMap<Reg, Word>,
    words: Words,
}

impl<'a> Selection<'a> {
    pub fn new(generic: &'a Function, selected: &'a Function) -> Self {
        let mut selection = Selection {
            generic: definitions(generic),
            selected: definitions(selected),
            asked: FxHashMap::default(),
            words: Words::default(),
        };
        let successors = generic.successor_indices();
        for block in
            super::reverse_post_order(&successors.iter().map(Vec::as_slice).collect::<Vec<_>>())
        {
            for instr in &generic.blocks[block].instrs {
                if let Some((result, word)) = instr.defs().next().zip(selection.sample(instr)) {
                    selection.asked.insert(result.reg, word);
                }
            }
        }
        selection
    }

    /// What is not modelled is an input of its own.
    fn asked(&mut self, reg: Reg) -> Word {
        let seed = FxBuildHasher.hash_one(reg);
        self.asked
            .get(&reg)
            .copied()
            .unwrap_or_else(|| self.words.build(|sample| input_sample(seed, sample) as u32))
    }

    fn sample(&mut self, instr: &Instr) -> Option<Word> {
        let result = instr.defs().next()?;
        let mut sources = instr
            .uses()
            .filter(|used| used.physical().is_none() && used.sub.is_none())
            .map(|used| used.reg);
        if let Some(alu) = operation(instr) {
            let sources = [self.asked(sources.next()?), self.asked(sources.next()?)];
            return Some(self.words.apply(&alu, &sources));
        }
        match (instr.opcode, instr.operands.get(1)) {
            ("G_CONSTANT", Some(Operand::TypedInt { value, .. })) => {
                Some(self.words.constant(*value as u32))
            }
            // What selection makes a copy, such as a cast, it then drops in favour of the source.
            (opcode, _) if opcode == "COPY" || !self.selected.contains_key(&result.reg) => {
                Some(self.asked(sources.next()?))
            }
            _ => None,
        }
    }

    fn operand(&mut self, operand: &Operand, depth: usize) -> Option<Word> {
        match operand {
            Operand::Imm(value) => Some(self.words.constant(*value as u32)),
            Operand::Reg(used) if used.sub.is_some() => None,
            Operand::Reg(used) if self.generic.contains_key(&used.reg) => {
                Some(self.asked(used.reg))
            }
            Operand::Reg(used) => Some(
                self.compute(
                    self.selected.get(&used.reg).copied()?,
                    depth.checked_sub(1)?,
                )?
                .1,
            ),
            _ => None,
        }
    }

    /// The sources and the result of a selected instruction.
    fn compute(&mut self, instr: &Instr, depth: usize) -> Option<(SmallVec<[Word; 4]>, Word)> {
        let (alu, operands): (_, SmallVec<[_; 4]>) = match instr.opcode {
            "COPY" => (
                Alu::named("S_MOV_B32")?,
                explicit_sources(instr).iter().collect(),
            ),
            _ => decode(instr, explicit_sources(instr)).map(|decoded| {
                (
                    decoded.alu,
                    decoded
                        .sources
                        .iter()
                        .map(|source| source.operand)
                        .collect(),
                )
            })?,
        };
        let sources: SmallVec<_> = operands
            .into_iter()
            .map(|operand| self.operand(operand, depth))
            .collect::<Option<_>>()?;
        let result = self.words.apply(&alu, &sources);
        Some((sources, result))
    }

    /// `expected` is our own fusion for the same result, if we made one.
    pub fn standing(&mut self, fused: &Instr, expected: Option<&Instr>) -> Standing {
        let is_asked_for = |reg: &Reg| {
            self.generic
                .get(reg)
                .is_some_and(|instr| operation(instr).is_some())
        };
        let Some(result) = fused.defs().next().map(|def| def.reg).filter(is_asked_for) else {
            return Standing::Incidental;
        };
        let Some((sources, found)) = self.compute(fused, MAX_DEPTH) else {
            return Standing::Unknown("its operands are not modelled");
        };
        let asked = self.asked(result);
        if let Some(counterexample) = self.words.counterexample(&sources, found, asked) {
            return Standing::Wrong(counterexample);
        }
        let expected = expected
            .filter(|expected| expected.opcode == fused.opcode)
            .and_then(|expected| self.compute(expected, MAX_DEPTH));
        if expected.is_some_and(|(expected, _)| expected == sources) {
            Standing::Expected
        } else {
            Standing::Regrouped
        }
    }
}
