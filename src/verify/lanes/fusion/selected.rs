//! The samples of the registers in selected code, taken as `request` takes those of the IR.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::request::Element;
use super::words::{SAMPLE_COUNT, Samples, Word, Words, lanes_below, memory_word};
use crate::syntax::mir::{Instr, MemFlags, Operand, Reg, RegOperand, TextKind};
use crate::verify::lanes::alu::MAX_SOURCES;
use crate::verify::lanes::decode::{
    Decoded, EXEC, decode, explicit_sources, whole_register, words_of,
};
use crate::verify::lanes::{low_bits, sign_extend};

const MAX_WORDS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Known(Word),
    /// Numbered, so that copies of one value can be told from other values.
    Unknown(u32),
    Undefined,
}

/// One word of a register.
#[derive(Clone, Copy)]
pub struct Cell {
    pub content: Content,
    /// Its place in the caller's record of what came from fused instructions.
    pub lineage: Option<usize>,
}

pub type Cells = SmallVec<[Cell; 2]>;

impl Cell {
    pub fn known(word: Word) -> Cell {
        Cell {
            content: Content::Known(word),
            lineage: None,
        }
    }

    pub fn word(self) -> Option<Word> {
        match self.content {
            Content::Known(word) => Some(word),
            Content::Unknown(_) | Content::Undefined => None,
        }
    }
}

const UNDEFINED: Cell = Cell {
    content: Content::Undefined,
    lineage: None,
};

/// What an instruction gives its first result.
pub enum Effect {
    Moves(Cells),
    Computes {
        results: SmallVec<[Word; 2]>,
        sources: Cells,
    },
    Unknown,
}

#[derive(Default)]
pub struct Registers<'a> {
    cells: FxHashMap<Reg, Cells>,
    /// The samples of each IR pointer that a memory operand may name.
    pub pointers: FxHashMap<&'a str, &'a Element>,
    /// How many volatile loads of this block read at each pointer and offset.
    turns: FxHashMap<(&'a str, i64), u64>,
    unknown_count: u32,
}

impl<'a> Registers<'a> {
    pub fn start_block(&mut self) {
        self.turns.clear();
    }

    pub fn set(&mut self, reg: Reg, cells: Cells) {
        self.cells.insert(whole_register(reg), cells);
    }

    pub fn unknown(&mut self) -> Cell {
        self.unknown_count += 1;
        Cell {
            content: Content::Unknown(self.unknown_count),
            lineage: None,
        }
    }

    /// Any word that nothing is known of is made up on first sight, so a register's size is never needed.
    pub fn read(&mut self, operand: &Operand, count: usize, words: &mut Words) -> Cells {
        let register = match operand {
            Operand::Reg(register) if whole_register(register.reg) != EXEC => register,
            Operand::Reg(_) => {
                return smallvec![Cell::known(words.constant(u32::MAX)); count.max(2)];
            }
            Operand::Imm(value) => {
                return [0, 32]
                    .iter()
                    .map(|shift| Cell::known(words.constant((value >> shift) as u32)))
                    .take(count.max(1))
                    .collect();
            }
            // The IR's symbols are at zero too.
            Operand::Text(TextKind::Global | TextKind::FrameIndex, _) if count <= 1 => {
                return smallvec![Cell::known(words.constant(0))];
            }
            _ => return (0..count).map(|_| self.unknown()).collect(),
        };
        if register.sub == Some("hi16") {
            let whole = Operand::Reg(RegOperand {
                sub: None,
                ..*register
            });
            let cell = self.read(&whole, 1, words)[0];
            let Some(word) = cell.word() else {
                return (0..count).map(|_| self.unknown()).collect();
            };
            let content = Content::Known(words.intern(words.get(word).map(|sample| sample >> 16)));
            return smallvec![Cell { content, ..cell }; count.max(1)];
        }
        let reg = whole_register(register.reg);
        let mut cells = self.cells.remove(&reg).unwrap_or_default();
        // What reads a half ignores the rest of the word.
        let range = match register
            .sub
            .map(|sub| words_of(if sub == "lo16" { "sub0" } else { sub }))
        {
            None => 0..cells.len().max(count),
            Some(Some(range)) if !range.is_empty() && range.end <= MAX_WORDS => range,
            Some(_) => 0..0,
        };
        let filler = cells
            .first()
            .filter(|cell| cells.len() == 1 && cell.content == Content::Undefined)
            .copied();
        while cells.len() < range.end {
            cells.push(filler.unwrap_or_else(|| self.unknown()));
        }
        let mut read = Cells::from_slice(&cells[range]);
        self.cells.insert(reg, cells);
        while read.len() < count {
            read.push(self.unknown());
        }
        read
    }

    /// Forgets what the instruction overwrites, except for a flag that it computes.
    pub fn step(&mut self, instr: &'a Instr, words: &mut Words) -> Effect {
        let sources = explicit_sources(instr);
        let mut flag = None;
        let effect = match (instr.opcode, sources) {
            ("IMPLICIT_DEF", _) => Some(Effect::Moves(smallvec![UNDEFINED])),
            // Where dynamic LDS starts: a symbol.
            ("GET_GROUPSTATICSIZE", _) => {
                Some(Effect::Moves(smallvec![Cell::known(words.constant(0))]))
            }
            ("COPY" | "V_READFIRSTLANE_B32", [source]) => {
                Some(Effect::Moves(self.read(source, 1, words)))
            }
            ("V_MBCNT_HI_U32_B32_e64", [_, count]) => {
                Some(Effect::Moves(self.read(count, 1, words)))
            }
            ("V_MBCNT_LO_U32_B32_e64", [mask, count]) => {
                let sources: Cells = [mask, count]
                    .map(|source| self.read(source, 1, words)[0])
                    .into();
                sources[0]
                    .word()
                    .zip(sources[1].word())
                    .map(|(mask, count)| {
                        let counted = std::array::from_fn(|sample| {
                            lanes_below(words.get(mask)[sample], sample)
                                .wrapping_add(words.get(count)[sample])
                        });
                        Effect::Computes {
                            results: smallvec![words.intern(counted)],
                            sources,
                        }
                    })
            }
            ("V_CVT_U32_U16_t16_e64", [Operand::Imm(0), half, Operand::Imm(0)]) => {
                self.join_halves([half, &Operand::Imm(0)], words)
            }
            ("REG_SEQUENCE", [low, Operand::Text(_, first), high, _])
                if &**first == "%subreg.lo16" =>
            {
                self.join_halves([low, high], words)
            }
            ("REG_SEQUENCE", _) => self.insert_all(Cells::new(), sources, words),
            ("INSERT_SUBREG", [whole, parts @ ..]) => {
                let whole = self.read(whole, 1, words);
                self.insert_all(whole, parts, words)
            }
            _ if !instr.memory.is_empty() => self.load(instr, words),
            _ => {
                decode(instr, sources).and_then(|decoded| self.compute(&decoded, &mut flag, words))
            }
        };
        for def in instr.defs() {
            self.cells.remove(&whole_register(def.reg));
        }
        if let Some((register, word)) = flag {
            self.set(register.reg, smallvec![Cell::known(word); 2]);
        }
        effect.unwrap_or(Effect::Unknown)
    }

    /// A half that is undefined may as well be zero.
    fn join_halves(&mut self, halves: [&Operand; 2], words: &mut Words) -> Option<Effect> {
        let sources = halves.map(|half| self.read(half, 1, words)[0]);
        let [low, high] = sources.map(|cell| match cell.content {
            Content::Undefined => Some([0; SAMPLE_COUNT]),
            _ => cell.word().map(|word| *words.get(word)),
        });
        let (low, high) = (low?, high?);
        let joined = words.build(|sample| low[sample] & 0xffff | high[sample] << 16);
        Some(Effect::Computes {
            results: smallvec![joined],
            sources: sources.into(),
        })
    }

    fn insert_all(
        &mut self,
        mut whole: Cells,
        parts: &[Operand],
        words: &mut Words,
    ) -> Option<Effect> {
        for pair in parts.chunks_exact(2) {
            let Operand::Text(_, index) = &pair[1] else {
                return None;
            };
            let range =
                words_of(index).filter(|range| !range.is_empty() && range.end <= MAX_WORDS)?;
            whole.resize(whole.len().max(range.end), UNDEFINED);
            let part = self.read(&pair[0], range.len(), words);
            whole[range.clone()].copy_from_slice(&part[..range.len()]);
        }
        Some(Effect::Moves(whole))
    }

    /// A flag is all ones or zero, as a mask would be if the whole wave were this lane.
    fn compute(
        &mut self,
        decoded: &Decoded<'a>,
        flag: &mut Option<(&'a RegOperand, Word)>,
        words: &mut Words,
    ) -> Option<Effect> {
        let mut inputs = [[0u64; MAX_SOURCES]; SAMPLE_COUNT];
        let mut sources = Cells::new();
        for (position, source) in decoded.sources.iter().enumerate() {
            let is_flag = decoded.alu.takes_flag && position + 1 == decoded.sources.len();
            let count = if source.operand.imm().is_some() { 2 } else { 1 };
            let cells = self.read(source.operand, count, words);
            // A 32-bit value is widened with an undefined high word where only the low one matters.
            let is_defined =
                |(half, cell): &(usize, &Cell)| *half == 0 || cell.content != Content::Undefined;
            for (half, cell) in cells.iter().take(2).enumerate().filter(is_defined) {
                for (input, sample) in inputs.iter_mut().zip(words.get(cell.word()?)) {
                    input[position] |= u64::from(*sample) << (32 * half);
                }
            }
            for input in &mut inputs {
                input[position] = if is_flag {
                    input[position] & 1
                } else {
                    source.modify(input[position])
                };
            }
            sources.extend(cells.into_iter().take(2));
        }
        // The IR's floats are not modelled, so these would only be taken for values that they are not.
        if decoded.alu.is_float() {
            return None;
        }
        let outputs = inputs.map(|input| decoded.alu.apply(input));
        *flag = decoded.flag.map(|register| {
            (
                register,
                words.intern(outputs.map(|(_, flag)| u32::from(flag).wrapping_neg())),
            )
        });
        let half = |half| -> Samples { outputs.map(|(result, _)| (result >> (32 * half)) as u32) };
        let results: SmallVec<_> = (0..decoded.alu.result_words)
            .map(|index| words.intern(half(index)))
            .collect();
        (!results.is_empty()).then_some(Effect::Computes { results, sources })
    }

    fn load(&mut self, instr: &'a Instr, words: &mut Words) -> Option<Effect> {
        let [access] = &instr.memory[..] else {
            return None;
        };
        let is_any = |parts: &[&str]| parts.iter().any(|part| instr.opcode.contains(part));
        // A load to a true 16-bit register has no other half to keep.
        let keeps_half = is_any(&["D16"]) && !is_any(&["_t16"]);
        if access.stores() || keeps_half || is_any(&["FORMAT", "_TR", "IMAGE"]) {
            return None;
        }
        let pointer = access.pointer.as_ref()?;
        let name = &*pointer.base;
        let address = *self.pointers.get(name)?;
        let is_volatile = access.flags.contains(MemFlags::VOLATILE);
        let turn = self.turns.entry((name, pointer.offset)).or_default();
        *turn += u64::from(is_volatile);
        let (turn, bits) = (if is_volatile { *turn } else { 0 }, access.size_in_bits()?);
        let is_signed = is_any(&["SBYTE", "SSHORT", "_I8", "_I16"]);
        let word = |index: u32| {
            words.build(|sample| {
                let word = memory_word(
                    address[sample]
                        .wrapping_add_signed(pointer.offset)
                        .wrapping_add((4 * index).into()),
                    turn,
                    sample,
                );
                let size = (bits - 32 * index).min(32);
                if is_signed {
                    sign_extend(word.into(), size) as u32
                } else {
                    word & low_bits(size) as u32
                }
            })
        };
        Some(Effect::Computes {
            results: (0..bits.div_ceil(32).min(MAX_WORDS as u32))
                .map(word)
                .collect(),
            sources: Cells::new(),
        })
    }
}
