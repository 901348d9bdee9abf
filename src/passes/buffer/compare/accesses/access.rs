//! What a function does with buffers: its instructions, with their operands in each trial.

use rustc_hash::FxHashMap;

use super::instruction::{Direction, Instruction, is_candidate};
use super::values::{self, Bits, Machine, Setting, Trial, Value, low_bits, sign_extend};
use crate::gpu::Register;
use crate::passes::buffer::OffsetRules;
use crate::syntax::mir::{Function, Instr, Operand};

/// The operands in one trial. One that the instruction lacks is zero.
#[derive(Clone, Debug)]
pub struct Operands {
    pub data: Value,
    pub resource: Value,
    pub index: Value,
    pub offset_register: Value,
    /// With the immediate: what the bounds check sees.
    pub offset: Value,
    pub scalar_offset: Value,
    pub lds_address: Value,
}

pub struct Access<'a> {
    pub instruction: Instruction<'a>,
    /// In the order of `Trial::ALL`.
    pub trials: Vec<Operands>,
    pub wave_size: u32,
}

#[derive(Default)]
pub struct Behaviour<'a> {
    pub accesses: Vec<Access<'a>>,
    /// Buffer instructions whose operands do not fit their opcode.
    pub malformed: Vec<&'a Instr>,
    /// What each return leaves in its registers, by trial.
    pub returned: Vec<(Register, Trial, Value)>,
}

impl<'a> Behaviour<'a> {
    pub fn of(function: &'a Function, setting: Setting) -> Self {
        let rules = OffsetRules::of(setting.facts.subtarget.generation());
        let mut behaviour = Behaviour::default();
        let mut positions = FxHashMap::default();
        values::run(function, setting, |instr, machine| {
            if instr.opcode.starts_with("SI_RETURN") {
                let registers = instr.uses().filter_map(|operand| operand.physical());
                let returned = registers.filter(|register| matches!(register, Register::Range(_)));
                behaviour.returned.extend(
                    returned.map(|register| (register, machine.trial, machine.physical(register))),
                );
            }
            let Some(instruction) =
                Instruction::decode(Some(instr).filter(|instr| is_candidate(instr))?)
            else {
                behaviour
                    .malformed
                    .extend((machine.trial == Trial::Zero).then_some(instr));
                return None;
            };
            let position = *positions
                .entry(std::ptr::from_ref(instr))
                .or_insert_with(|| {
                    behaviour.accesses.push(Access {
                        instruction,
                        trials: Vec::new(),
                        wave_size: setting.facts.subtarget.wave_size(),
                    });
                    behaviour.accesses.len() - 1
                });
            let operands = Operands::of(&instruction, machine, rules);
            let loaded = instruction
                .returns()
                .then(|| loaded(&instruction, &operands, machine.trial));
            behaviour.accesses[position].trials.push(operands);
            loaded
        });
        behaviour
    }
}

impl Operands {
    fn of(instruction: &Instruction, machine: &Machine, rules: OffsetRules) -> Operands {
        let read = |operand: Option<&Operand>| {
            operand
                .map(|operand| machine.read(operand))
                .unwrap_or_default()
        };
        let zero = || Value::of(Bits::exactly(0), 32);
        let address = read(instruction.address);
        let part = |is_there, offset| {
            if is_there {
                address.slice(offset, 32)
            } else {
                zero()
            }
        };
        let offset_register = part(
            instruction.has_offset,
            if instruction.has_index { 32 } else { 0 },
        );
        let register = offset_register.get(0, 32);
        let sum = register.value.wrapping_add_signed(instruction.immediate);
        let to_lds = instruction.direction == Direction::LoadToLds;
        Operands {
            data: read(instruction.data),
            resource: machine.read(instruction.resource).slice(0, 128),
            index: part(instruction.has_index, 0),
            offset_register,
            offset: Bits::new(
                if rules.sum_wraps {
                    sum & low_bits(32)
                } else {
                    sum
                },
                register.is_exact(32),
            )
            .into(),
            scalar_offset: machine.read(instruction.scalar_offset).slice(0, 32),
            lds_address: if to_lds {
                machine.physical(Register::Special("m0")).slice(0, 32)
            } else {
                zero()
            },
        }
    }

    /// The index and the two offsets, exact or guessed.
    pub fn place(&self) -> [Bits; 3] {
        [&self.index, &self.offset, &self.scalar_offset].map(|part| part.get(0, 32))
    }
}

/// Buffers hold a function of the address, so that a result put to the wrong use shows later on.
fn loaded(instruction: &Instruction, operands: &Operands, trial: Trial) -> Value {
    // A compare-and-swap of two dwords returns four registers; a status makes five.
    const MAX_DWORDS: u32 = 5;
    let place = operands.place();
    if trial == Trial::Zero || !place.iter().all(|part| part.is_exact(32)) {
        return trial.anonymous_input();
    }
    let mut value = Value::default();
    for position in 0..MAX_DWORDS {
        let dword = trial.input((place.map(|part| part.value), position));
        let dword = match instruction.extension() {
            _ if position > 0 => dword,
            Some((bits, true)) => sign_extend(dword, bits).cast_unsigned(),
            Some((bits, false)) => dword & low_bits(bits),
            None => dword,
        };
        value.set(position * 32, 32, Bits::exactly(dword));
    }
    value
}
