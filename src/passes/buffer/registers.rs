//! The types, definitions and uses of a generic function's registers.

use rustc_hash::FxHashMap;

use crate::syntax::mir::{Function, Instr, MemFlags, MemOperand, Operand, Reg};

/// A generic type, as so many elements of so many bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub lanes: u32,
    pub element_bits: u32,
}

impl Shape {
    /// LLVM's widest register tuple.
    const MAX_BITS: u32 = 1024;

    pub fn of(ty: &'static str) -> Option<Shape> {
        let bits = MemOperand {
            ty: Some(ty),
            ..MemOperand::default()
        }
        .size_in_bits()?;
        let lanes = ty
            .strip_prefix('<')
            .map_or(Some(1), |rest| rest.split(' ').next()?.parse().ok())?;
        let element_bits = bits.checked_div(lanes)?;
        (1..=Shape::MAX_BITS).contains(&bits).then_some(Shape {
            lanes,
            element_bits,
        })
    }

    pub fn bits(self) -> u32 {
        self.lanes * self.element_bits
    }
}

/// A generic register with its type.
#[derive(Clone, Copy, Debug)]
pub struct Typed {
    pub reg: Reg,
    pub ty: &'static str,
}

#[derive(Default)]
struct Entry<'a> {
    ty: Option<&'static str>,
    definition: Option<&'a Instr>,
    uses: u32,
    sign_extensions: u32,
}

pub struct Registers<'a>(FxHashMap<Reg, Entry<'a>>);

impl<'a> Registers<'a> {
    pub fn of(function: &'a Function) -> Self {
        let mut entries: FxHashMap<Reg, Entry> = FxHashMap::default();
        for instr in function.instrs().filter(|instr| !instr.is_debug()) {
            for operand in instr.regs().filter(|operand| operand.physical().is_none()) {
                let entry = entries.entry(operand.reg).or_default();
                entry.ty = entry.ty.or(operand.ty);
                if operand.is_def() {
                    entry.definition = Some(instr);
                } else {
                    entry.uses += 1;
                    entry.sign_extensions += u32::from(instr.opcode == "G_SEXT");
                }
            }
        }
        let mut registers = Registers(entries);
        registers.forget_dead_uses(function);
        registers
    }

    /// Selection deletes what only feeds unused values, and goes by the uses that are left.
    fn forget_dead_uses(&mut self, function: &Function) {
        let backwards = function
            .blocks
            .iter()
            .rev()
            .flat_map(|block| block.instrs.iter().rev());
        for instr in backwards.filter(|instr| is_removable(instr)) {
            if instr
                .defs()
                .all(|result| self.0.get(&result.reg).is_some_and(|entry| entry.uses == 0))
            {
                for source in instr.uses() {
                    self.0.entry(source.reg).and_modify(|entry| {
                        entry.uses -= 1;
                        entry.sign_extensions -= u32::from(instr.opcode == "G_SEXT");
                    });
                }
            }
        }
    }

    pub fn typed(&self, operand: &Operand) -> Option<Typed> {
        let reg = operand.reg()?.reg;
        Some(Typed {
            reg,
            ty: self.0.get(&reg)?.ty?,
        })
    }

    pub fn definition(&self, value: Typed) -> Option<&'a Instr> {
        self.0.get(&value.reg)?.definition
    }

    pub fn constant(&self, value: Typed) -> Option<u32> {
        let definition = self
            .definition(value)
            .filter(|instr| instr.opcode == "G_CONSTANT")?;
        match definition.operands.get(1)? {
            Operand::TypedInt { value, .. } => Some(*value as u32),
            _ => None,
        }
    }

    pub fn is_used(&self, value: Typed) -> bool {
        self.0.get(&value.reg).is_some_and(|entry| entry.uses > 0)
    }

    pub fn is_only_sign_extended(&self, value: Typed) -> bool {
        self.0
            .get(&value.reg)
            .is_some_and(|entry| entry.uses > 0 && entry.uses == entry.sign_extensions)
    }
}

fn is_removable(instr: &Instr) -> bool {
    let is_plain_load = |operand: &MemOperand| {
        !operand.stores()
            && operand.ordering.is_none()
            && !operand.flags.contains(MemFlags::VOLATILE)
    };
    let has_effects = match &*instr.memory {
        [] => instr.opcode.contains("SIDE_EFFECTS"),
        operands => !operands.iter().all(is_plain_load),
    };
    (instr.opcode.starts_with("G_") || instr.opcode == "COPY")
        && instr.result_count > 0
        && !has_effects
}
