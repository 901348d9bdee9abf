//! Lowers what only shaders do: choosing their own lanes, and interpolating attributes.

use smallvec::smallvec;

use super::calls::Intrinsic;
use super::{Builder, Result};
use crate::run::ir::float::{FloatOp, FloatStep};
use crate::run::ir::format::Format;
use crate::run::ir::integer::{IntegerOp, Sign};
use crate::run::ir::lanes::LaneOp;
use crate::run::ir::registers::low_bits;
use crate::run::ir::routine::{Op, Query, Slot, Slots};
use crate::run::launch::Coefficient;
use crate::run::signature::Convention;
use crate::syntax::ir::Predicate;

impl Builder<'_, '_> {
    /// `init.exec` can turn on lanes that have no work-item. So only whole waves are run, and the
    /// lanes that it leaves off end at once.
    pub fn initial_lanes(&mut self, call: &Intrinsic) -> Result<Slots> {
        let is_shader = matches!(
            self.routine.signature.convention,
            Convention::PixelShader | Convention::ComputeShader | Convention::GeometryShader
        );
        // LLVM moves it to the start of its block.
        let is_first = self.routine.blocks.iter().all(|block| block.line.is_none())
            && self.routine.steps.iter().all(|step| {
                matches!(
                    step.op,
                    Op::Integer(_)
                        | Op::Float(_)
                        | Op::Select
                        | Op::Repack(_)
                        | Op::Offset { .. }
                        | Op::Promise(..)
                        | Op::Query(_)
                        | Op::Load(_)
                )
            });
        if !is_shader || !is_first {
            return call.unsupported();
        }
        let wave_size = self.target.wave_size;
        let (yes, all) = (self.number(1), self.number(low_bits(wave_size)));
        let active = self.emit_one(Op::Lanes(LaneOp::Ballot { bits: 64 }), &[yes]);
        let is_whole = self.narrow(IntegerOp::Compare(Predicate::EQUAL), 64, &[active, all]);
        self.effect(Op::Assume, &[is_whole])?;

        let (value, lane) = (
            self.slot(call.operand(0)?)?,
            self.emit_one(Op::Query(Query::Lane), &[]),
        );
        let shift = IntegerOp::ShiftRight(Sign::Unsigned);
        let stays = if call.instruction.operands.len() == 1 {
            let shifted = self.narrow(shift, 64, &[value, lane]);
            self.narrow(IntegerOp::Truncate(1), 64, &[shifted])
        } else {
            // Seven bits of the input count the lanes.
            let first_bit = self.slot(call.operand(1)?)?;
            let (field, most) = (self.number(0x7f), self.number(wave_size.into()));
            let shifted = self.narrow(shift, 32, &[value, first_bit]);
            let count = self.narrow(IntegerOp::And, 32, &[shifted, field]);
            let fits = self.narrow(
                IntegerOp::Compare(Predicate::LESS | Predicate::EQUAL),
                32,
                &[count, most],
            );
            self.effect(Op::Assume, &[fits])?;
            self.narrow(IntegerOp::Compare(Predicate::LESS), 32, &[lane, count])
        };
        self.effect(Op::Kill, &[stays])
    }

    /// An attribute is `P0 + i * P10 + j * P20`, which takes two steps.
    pub fn interpolation(&mut self, call: &Intrinsic) -> Result<Slots> {
        let operand = |builder: &mut Self, position| builder.slot(call.operand(position)?);
        let sources = match call.full_name.trim_start_matches("amdgcn.") {
            "lds.param.load" => {
                // Each lane of a quad gets another coefficient, which only the two steps read.
                let (attribute, slot) = (self.attribute(call)?, self.new_slots(1).start);
                self.loaded_attributes.insert(slot, attribute);
                return Ok(smallvec![slot]);
            }
            "interp.mov" => {
                let Some(which) = Coefficient::numbered(call.immediate(0)? as u64) else {
                    return call.unsupported();
                };
                let attribute = self.attribute(call)?;
                return Ok(smallvec![self.coefficient(attribute, which)]);
            }
            "interp.p1" => {
                let attribute = self.attribute(call)?;
                [
                    self.coefficient(attribute, Coefficient::P10),
                    operand(self, 0)?,
                    self.coefficient(attribute, Coefficient::P0),
                ]
            }
            "interp.p2" => {
                let attribute = self.attribute(call)?;
                [
                    self.coefficient(attribute, Coefficient::P20),
                    operand(self, 1)?,
                    operand(self, 0)?,
                ]
            }
            "interp.inreg.p10" => [
                self.loaded_coefficient(call, 0, Coefficient::P10)?,
                operand(self, 1)?,
                self.loaded_coefficient(call, 2, Coefficient::P0)?,
            ],
            "interp.inreg.p2" => [
                self.loaded_coefficient(call, 0, Coefficient::P20)?,
                operand(self, 1)?,
                operand(self, 2)?,
            ],
            _ => return call.unsupported(),
        };
        let step = FloatStep {
            may_flush: true,
            ..self.float_step(FloatOp::MulAdd, Format::FLOAT, call.instruction.flags)
        };
        Ok(smallvec![self.emit_one(Op::Float(step), &sources)])
    }

    /// The last three operands are the channel, the attribute's number and M0.
    fn attribute(&mut self, call: &Intrinsic) -> Result<[Slot; 3]> {
        let first = call.instruction.operands.len().saturating_sub(3);
        let (channel @ 0..4, index @ 0..=32) = (call.immediate(first)?, call.immediate(first + 1)?)
        else {
            return call.unsupported();
        };
        let m0 = self.slot(call.operand(first + 2)?)?;
        Ok([
            self.emit_one(Op::Lanes(LaneOp::Uniform), &[m0]),
            self.number(index as u64),
            self.number(channel as u64),
        ])
    }

    /// As `Coefficient::of` makes it up.
    fn coefficient(&mut self, [m0, index, channel]: [Slot; 3], which: Coefficient) -> Slot {
        let sources = [
            m0,
            index,
            channel,
            self.number(0),
            self.number(which as u64),
        ];
        self.emit_one(Op::Texel(0), &sources)
    }

    fn loaded_coefficient(
        &mut self,
        call: &Intrinsic,
        position: usize,
        which: Coefficient,
    ) -> Result<Slot> {
        let slot = self.slot(call.operand(position)?)?;
        match self.loaded_attributes.get(&slot) {
            Some(attribute) => Ok(self.coefficient(*attribute, which)),
            None => call.unsupported(),
        }
    }
}
