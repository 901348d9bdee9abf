//! Writes the instructions that replace one call.

use super::registers::Typed;
use crate::gpu::{Feature, Subtarget};
use crate::syntax::mir::{Instr, Operand, Reg, RegFlags, RegOperand, TextKind, intern};

pub struct Emitter<'a> {
    out: &'a mut Vec<Instr>,
    next_register: &'a mut u32,
    annotations: Vec<(&'static str, Box<str>)>,
    /// A run of vector registers must start at an even one.
    aligns_tuples: bool,
}

impl Typed {
    pub fn read(self) -> Operand {
        Operand::Reg(RegOperand {
            ty: Some(self.ty),
            ..RegOperand::new(self.reg, RegFlags::empty())
        })
    }

    fn written(self) -> Operand {
        Operand::Reg(RegOperand {
            class: Some("_"),
            ty: Some(self.ty),
            ..RegOperand::new(self.reg, RegFlags::DEF)
        })
    }
}

pub fn read(reg: Reg) -> Operand {
    Operand::Reg(RegOperand::new(reg, RegFlags::empty()))
}

pub fn scalar_type(bits: u32) -> &'static str {
    intern(&format!("s{bits}"))
}

fn subregister(first: u32, dwords: u32) -> String {
    (first..first + dwords)
        .map(|index| format!("sub{index}"))
        .collect::<Vec<_>>()
        .join("_")
}

impl<'a> Emitter<'a> {
    pub fn new(
        out: &'a mut Vec<Instr>,
        next_register: &'a mut u32,
        call: &Instr,
        subtarget: &Subtarget,
    ) -> Self {
        let location = call
            .annotations
            .iter()
            .filter(|(keyword, _)| *keyword == "debug-location");
        Emitter {
            out,
            next_register,
            annotations: location.cloned().collect(),
            aligns_tuples: subtarget.has(Feature::VgprAlign2),
        }
    }

    pub fn vector_class(&self, dwords: u32) -> &'static str {
        let alignment = if self.aligns_tuples { "_align2" } else { "" };
        if dwords == 1 {
            "vgpr_32"
        } else {
            intern(&format!("vreg_{}{alignment}", dwords * 32))
        }
    }

    pub fn push(&mut self, instr: Instr) {
        self.out.push(Instr {
            annotations: self.annotations.clone(),
            ..instr
        });
    }

    fn fresh(&mut self) -> Reg {
        let reg = Reg::Virtual(*self.next_register);
        *self.next_register = self.next_register.wrapping_add(1);
        reg
    }

    pub fn fresh_typed(&mut self, ty: &'static str) -> Typed {
        Typed {
            reg: self.fresh(),
            ty,
        }
    }

    /// A new register, and the operand that defines it.
    pub fn fresh_in(&mut self, class: &'static str) -> (Reg, Operand) {
        let reg = self.fresh();
        (
            reg,
            Operand::Reg(RegOperand {
                class: Some(class),
                ..RegOperand::new(reg, RegFlags::DEF)
            }),
        )
    }

    /// A generic instruction that defines `results`.
    pub fn define(
        &mut self,
        results: &[Typed],
        opcode: &'static str,
        sources: impl IntoIterator<Item = Operand>,
    ) {
        let operands: Vec<_> = results
            .iter()
            .map(|result| result.written())
            .chain(sources)
            .collect();
        self.push(Instr::new(opcode, operands));
    }

    pub fn generic(
        &mut self,
        ty: &'static str,
        opcode: &'static str,
        sources: impl IntoIterator<Item = Operand>,
    ) -> Typed {
        let result = self.fresh_typed(ty);
        self.define(&[result], opcode, sources);
        result
    }

    pub fn constant(&mut self, value: u32) -> Typed {
        self.generic(
            "s32",
            "G_CONSTANT",
            [Operand::TypedInt {
                bits: 32,
                value: value.cast_signed().into(),
            }],
        )
    }

    pub fn copy(&mut self, class: &'static str, source: Operand) -> Reg {
        let (reg, result) = self.fresh_in(class);
        self.push(Instr::new("COPY", [result, source]));
        reg
    }

    /// Parts of `dwords` each, as one run of vector registers.
    pub fn sequence(&mut self, parts: &[Reg], dwords: u32) -> Option<Reg> {
        if parts.len() < 2 {
            return parts.first().copied();
        }
        let (reg, result) = self.fresh_in(self.vector_class(dwords * parts.len() as u32));
        let mut operands = vec![result];
        for (index, part) in (0..).zip(parts) {
            let place = format!("%subreg.{}", subregister(index * dwords, dwords));
            operands.extend([
                read(*part),
                Operand::Text(TextKind::SubRegIndex, place.into()),
            ]);
        }
        self.push(Instr::new("REG_SEQUENCE", operands));
        Some(reg)
    }

    pub fn part(&mut self, whole: Reg, first: u32, dwords: u32) -> Reg {
        let sub = Some(intern(&subregister(first, dwords)));
        self.copy(
            self.vector_class(dwords),
            Operand::Reg(RegOperand {
                sub,
                ..RegOperand::new(whole, RegFlags::empty())
            }),
        )
    }
}
