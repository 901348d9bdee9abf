//! What the registers of a function hold, in generic and in selected MIR alike.
//!
//! Two selectors compute an address with different instructions, so both versions run on the same
//! few inputs. One lane runs through every block once, loops for their first trip. An instruction
//! that is not modelled, a join of different values and poison all give inexact bits, which spread
//! to whatever is computed from them. Only exact bits can show that two versions differ.

mod arithmetic;
mod generic;
mod selected;
mod trial;
mod value;

use rustc_hash::{FxHashMap, FxHashSet};

pub use trial::Trial;
pub use value::{Bits, Value, low_bits, sign_extend};

use crate::gpu::{Generation, Half, RegFile, Register};
use crate::passes::buffer::Shape;
use crate::syntax::mir::{Facts, Function, Instr, Operand, Reg, RegOperand};

/// What both versions of a function are run under.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub facts: &'a Facts,
    /// LLVM may know that a workgroup is one work-item wide.
    pub may_be_alone: bool,
}

pub struct Machine<'a> {
    pub trial: Trial,
    setting: Setting<'a>,
    virtuals: FxHashMap<Reg, (Value, Option<Shape>)>,
    /// By dword. An argument's register is absent until something overwrites it.
    numbered: FxHashMap<(RegFile, u16), Bits>,
    special: FxHashMap<&'static str, Bits>,
}

/// The positions of the blocks, each after those that lead to it other than by a back edge.
fn in_flow_order(function: &Function) -> Vec<usize> {
    let successors = function.successor_indices();
    let mut is_seen = vec![false; successors.len()];
    let mut order = Vec::new();
    for root in 0..successors.len() {
        let start = order.len();
        let mut stack =
            Vec::from_iter((!std::mem::replace(&mut is_seen[root], true)).then_some((root, 0)));
        while let Some((block, next)) = stack.pop() {
            let Some(&successor) = successors[block].get(next) else {
                order.push(block);
                continue;
            };
            stack.push((block, next + 1));
            stack.extend(
                (!std::mem::replace(&mut is_seen[successor], true)).then_some((successor, 0)),
            );
        }
        order[start..].reverse();
    }
    order
}

/// Runs `function` in each trial. `visit` sees each instruction first, and may give its result.
pub fn run<'f>(
    function: &'f Function,
    setting: Setting,
    mut visit: impl FnMut(&'f Instr, &Machine) -> Option<Value>,
) {
    let order = in_flow_order(function);
    for trial in Trial::ALL {
        let mut machine = Machine::at_entry(function, setting, trial);
        let mut done = FxHashSet::default();
        for block in order.iter().map(|index| &function.blocks[*index]) {
            for instr in block.instrs.iter().filter(|instr| !instr.is_debug()) {
                let results = match visit(instr, &machine) {
                    Some(result) => vec![result],
                    None => machine.evaluate(instr, &done),
                };
                machine.assign(instr, results);
            }
            done.insert(block.number);
        }
    }
}

/// The bit offset and width that a name such as `sub2_sub3` or `sub1_hi16` stands for.
fn subregister(name: &str) -> (u32, u32) {
    let dwords: Vec<u32> = name
        .split('_')
        .filter_map(|part| part.strip_prefix("sub")?.parse::<u8>().ok().map(u32::from))
        .collect();
    let offset = dwords.first().map_or(0, |first| first * 32);
    match name.rsplit('_').next() {
        Some("lo16") => (offset, 16),
        Some("hi16") => (offset + 16, 16),
        _ => (offset, dwords.len() as u32 * 32),
    }
}

impl<'a> Machine<'a> {
    fn at_entry(function: &Function, setting: Setting<'a>, trial: Trial) -> Self {
        let mut numbered = FxHashMap::default();
        let (zero, work_item) = (
            Bits::exactly(0),
            trial.work_item(setting.may_be_alone).get(0, 32),
        );
        // Later rows win: the three work-item numbers may share a register.
        let preloaded = [
            ("kernargSegmentPtr", zero),
            ("workGroupIDX", zero),
            ("workGroupIDY", zero),
            ("workGroupIDZ", zero),
            ("workItemIDZ", zero),
            ("workItemIDY", zero),
            ("workItemIDX", work_item),
        ];
        for (key, bits) in preloaded {
            let names = function
                .property(key)
                .and_then(|place| place.split_once('$'))
                .map_or("", |(_, names)| names);
            let dword = |name: &str| {
                let number = |file: RegFile| {
                    Some((file, name.strip_prefix(file.mir_prefix())?.parse().ok()?))
                };
                RegFile::ALL.into_iter().find_map(number)
            };
            numbered.extend(
                names
                    .split('_')
                    .filter_map(dword)
                    .map(|dword| (dword, bits)),
            );
        }
        // The first of a kernel's arguments may arrive in registers too. Outside HSA they start elsewhere.
        let number = |key, prefix| {
            function
                .property(key)?
                .split_once::<&str>(prefix)?
                .1
                .parse::<u8>()
                .ok()
                .map(u16::from)
        };
        if let (Some(first), Some(count)) = (
            number("firstKernArgPreloadReg", "$sgpr"),
            number("numKernargPreloadSGPRs", ""),
        ) && setting.facts.subtarget.os == "amdhsa"
        {
            let dword = |index: u16| {
                trial
                    .constant_memory(Bits::exactly(u64::from(index) * 4), 32)
                    .get(0, 32)
            };
            numbered.extend((0..count).map(|index| ((RegFile::Sgpr, first + index), dword(index))));
        }
        Machine {
            trial,
            setting,
            virtuals: FxHashMap::default(),
            numbered,
            special: FxHashMap::default(),
        }
    }

    fn all_lanes(&self) -> u64 {
        low_bits(self.setting.facts.subtarget.wave_size())
    }

    fn generation(&self) -> Generation {
        self.setting.facts.subtarget.generation()
    }

    pub fn read(&self, operand: &Operand) -> Value {
        match operand {
            Operand::Imm(value) => Bits::exactly(value.cast_unsigned()).into(),
            Operand::TypedInt { value, .. } => {
                let mut wide = Value::from(Bits::exactly(*value as u64));
                wide.set(64, 64, Bits::exactly((value >> 64) as u64));
                wide
            }
            Operand::Reg(RegOperand {
                reg: Reg::Physical(register),
                ..
            }) => self.physical(*register),
            Operand::Reg(RegOperand { reg, sub, .. }) => {
                match (self.virtuals.get(reg), sub.map(subregister)) {
                    (Some((value, _)), Some((offset, 32))) => {
                        value.slice(offset, 32).zero_extended()
                    }
                    (Some((value, _)), Some((offset, width))) => value.slice(offset, width),
                    (Some((value, _)), None) => value.clone(),
                    (None, _) => Value::default(),
                }
            }
            _ => Value::default(),
        }
    }

    pub fn physical(&self, register: Register) -> Value {
        let range = match register {
            Register::Range(range) => range,
            Register::Special("exec" | "exec_lo") => return Bits::exactly(self.all_lanes()).into(),
            Register::Special("exec_hi") => return Bits::exactly(self.all_lanes() >> 32).into(),

            Register::Special("sgpr_null" | "sgpr_null64") => return Bits::exactly(0).into(),
            Register::Special(name) => {
                return self
                    .special
                    .get(name.trim_end_matches("_lo"))
                    .copied()
                    .unwrap_or_default()
                    .into();
            }
        };
        let mut value = Value::default();
        for (position, index) in (0..).zip(range.indices()) {
            let known = self.numbered.get(&(range.file, index)).copied();
            value.set(
                position * 32,
                32,
                known.unwrap_or_else(|| self.argument(range.file, index)),
            );
        }
        range.half.map_or_else(
            || value.clone(),
            |half| value.slice(if half == Half::High { 16 } else { 0 }, 16),
        )
    }

    fn argument(&self, file: RegFile, index: u16) -> Bits {
        match file {
            // They hold the workgroup's numbers, where the header names no register for those.
            RegFile::Ttmp => Bits::exactly(0),
            // Generic MIR has intrinsics and loads in place of a kernel's registers.
            _ if self.setting.facts.convention.ends_with("_kernel") => {
                self.trial.anonymous_input().get(0, 32)
            }
            _ => Bits::exactly(self.trial.input((file, index))),
        }
    }

    fn shape(&self, operand: &Operand) -> Option<Shape> {
        self.virtuals.get(&operand.reg()?.reg)?.1
    }

    /// A value for each definition, in order; missing ones are unknown.
    fn evaluate(&self, instr: &Instr, done: &FxHashSet<u32>) -> Vec<Value> {
        let sources = instr.operands.get(instr.result_count..).unwrap_or_default();
        let modelled = match instr.opcode {
            "PHI" | "G_PHI" => {
                let is_forward = |pair: &&[Operand]| matches!(pair, [_, Operand::Block(from)] if done.contains(from));
                let incoming = sources
                    .chunks(2)
                    .filter(is_forward)
                    .map(|pair| self.read(&pair[0]));
                incoming
                    .reduce(|all, next| all.join(&next))
                    .map(|value| vec![value])
            }
            opcode if opcode.starts_with("G_") => generic::evaluate(self, instr, sources),
            _ => selected::evaluate(self, instr, sources),
        };
        modelled.unwrap_or_else(|| vec![self.unmodelled_result(instr); instr.result_count])
    }

    /// What a load brings in is an input, and any other result is unknown.
    fn unmodelled_result(&self, instr: &Instr) -> Value {
        let loads = instr
            .memory
            .iter()
            .any(|operand| operand.loads() && operand.address_space != SCRATCH);
        if loads {
            self.trial.anonymous_input()
        } else {
            Value::default()
        }
    }

    fn assign(&mut self, instr: &Instr, results: Vec<Value>) {
        let mut results = results.into_iter();
        for result in instr.defs() {
            let value = results.next().unwrap_or_default();
            match result.reg {
                Reg::Physical(Register::Special(name)) => {
                    self.special
                        .insert(name.trim_end_matches("_lo"), value.get(0, 64));
                }
                Reg::Physical(Register::Range(range)) => {
                    let value = if range.half.is_some() {
                        Value::default()
                    } else {
                        value
                    };
                    let dword = |(position, index): (u32, u16)| {
                        ((range.file, index), value.get(position * 32, 32))
                    };
                    self.numbered.extend((0..).zip(range.indices()).map(dword));
                }
                reg => {
                    let shape = result.ty.and_then(Shape::of);
                    let value = match (result.sub, shape) {
                        (Some(_), _) => Value::default(),
                        _ if result.class.is_some_and(|class| class.contains("_32")) => {
                            value.zero_extended()
                        }
                        (None, Some(shape)) => value.slice(0, shape.bits()),
                        (None, None) => value,
                    };
                    self.virtuals.insert(reg, (value, shape));
                }
            }
        }
    }
}

/// Only one side may keep a value in a stack slot, so what comes from there is not an input.
const SCRATCH: u32 = 5;

/// The bits that an instruction loads, if they cannot change and LLVM assumes nothing of them.
fn constant_bits(instr: &Instr) -> Option<u32> {
    let [operand] = &instr.memory[..] else {
        return None;
    };
    let is_constant =
        matches!(operand.address_space, 4 | 6) && operand.metadata("!range").is_none();
    operand
        .size_in_bits()
        .filter(|bits| is_constant && *bits <= Value::MAX_BITS)
}
