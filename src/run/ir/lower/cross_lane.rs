//! Lowers the intrinsics through which the lanes of a wave work together.

use smallvec::smallvec;

use super::calls::Intrinsic;
use super::generic::{float_op, integer_reduction};
use super::values::{bits_of, format_of};
use super::{Builder, Result};
use crate::gpu::Generation;
use crate::run::inputs::roles::Roles;
use crate::run::ir::float::FloatOp;
use crate::run::ir::format::Format;
use crate::run::ir::integer::hardware::HardwareOp;
use crate::run::ir::integer::{IntegerOp, IntegerStep, Sign};
use crate::run::ir::lanes::{Dpp, LaneOp};
use crate::run::ir::layout;
use crate::run::ir::matrix::MatrixProduct;
use crate::run::ir::routine::{Op, Query, Slots};
use crate::run::ir::target::Target;
use crate::run::signature::Convention;
use crate::syntax::ir::{Flags, Predicate, Primitive, Type};

/// `icmp`'s predicates, in the order of their numbers from 32.
const INTEGER_PREDICATES: [&str; 10] = [
    "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
];

impl Builder<'_, '_> {
    pub fn cross_lane_intrinsic(&mut self, name: &str, call: &Intrinsic) -> Result<Slots> {
        if name.starts_with("mfma.") || name.starts_with("wmma.") {
            return self.matrix_product(call);
        } else if let Some(operation) = name.strip_prefix("wave.reduce.") {
            return self.reduce_wave(operation, call);
        }
        let Target {
            wave_size,
            generation,
            ..
        } = self.target;
        match name {
            "mbcnt.lo" => self.hardware(HardwareOp::CountLanesBelow(0), call, &[0, 1]),
            "mbcnt.hi" => self.hardware(HardwareOp::CountLanesBelow(32), call, &[0, 1]),
            "wavefrontsize" => Ok(smallvec![self.number(wave_size.into())]),
            // A pixel shader's trials have whole quads, so there are no helper lanes to add.
            "strict.wwm" | "wwm" | "wqm" | "softwqm" => self.operand(call.operand(0)?),
            "ps.live" | "live.mask"
                if self.routine.signature.convention == Convention::PixelShader =>
            {
                Ok(smallvec![self.number(1)])
            }
            "set.inactive" => self.move_lanes(LaneOp::SetInactive, call, &[0, 1]),
            "readfirstlane" => self.move_lanes(LaneOp::ReadFirst, call, &[0]),
            "readlane" => self.move_lanes(LaneOp::Read, call, &[0, 1]),
            "writelane" => self.move_lanes(LaneOp::Write, call, &[0, 1, 2]),
            "update.dpp" => self.dpp(call, 1),
            "mov.dpp" => self.dpp(call, 0),
            "mov.dpp8" => self.move_lanes(LaneOp::Dpp8(call.immediate(1)? as u32), call, &[0]),
            "ds.swizzle" => self.move_lanes(LaneOp::Swizzle(call.immediate(1)? as u32), call, &[0]),
            "ds.bpermute" => {
                let reach = if generation < Generation::Gfx10 {
                    64
                } else {
                    32
                };
                self.move_lanes(LaneOp::Gather { reach }, call, &[1, 0])
            }
            "permlane16" | "permlanex16" => {
                let from_other_row = name == "permlanex16";
                self.move_lanes(LaneOp::WithinRows { from_other_row }, call, &[1, 2, 3])
            }
            "permlane64" => self.move_lanes(LaneOp::SwapHalves, call, &[0]),
            "permlane16.swap" | "permlane32.swap" => {
                let size = if name == "permlane16.swap" { 16 } else { 32 };
                let sources = [self.slot(call.operand(0)?)?, self.slot(call.operand(1)?)?];
                let op = |is_second| Op::Lanes(LaneOp::SwapGroups { size, is_second });
                Ok(
                    [false, true].map(|is_second| self.emit_one(op(is_second), &sources))[..]
                        .into(),
                )
            }
            "ds.read.tr16.b64" => {
                let place = self.place(call.operand(0)?, call.ty(), Some(8))?;
                let rows = self.load_from(place);
                Ok((0..rows.len())
                    .map(|n| self.emit_one(Op::Lanes(LaneOp::Transpose(n)), &rows))
                    .collect())
            }
            "ballot" | "icmp" | "fcmp" => self.ballot(name, call),
            "inverse.ballot" => {
                let (mask, bits) = (self.slot(call.operand(0)?)?, bits_of(&call.operand(0)?.ty)?);
                let mask = self.emit_one(Op::Lanes(LaneOp::Uniform), &[mask]);
                let lane = self.emit_one(Op::Query(Query::Lane), &[]);
                let shifted =
                    self.narrow(IntegerOp::ShiftRight(Sign::Unsigned), bits, &[mask, lane]);
                Ok(smallvec![self.narrow(
                    IntegerOp::Truncate(1),
                    bits,
                    &[shifted]
                )])
            }
            _ => call.unsupported(),
        }
    }

    /// Applies `op` to each part of the value. An operand of one part serves for all.
    fn move_lanes(&mut self, op: LaneOp, call: &Intrinsic, positions: &[usize]) -> Result<Slots> {
        let mut operands = Vec::new();
        for position in positions {
            operands.push(self.operand(call.operand(*position)?)?);
        }
        if matches!(op, LaneOp::Read | LaneOp::Write) {
            self.add_role(operands[1][0], Roles::SHIFT);
        }
        let results = (0..operands[0].len()).map(|part| {
            let sources: Slots = operands
                .iter()
                .map(|slots| slots[part % slots.len()])
                .collect();
            self.emit_one(Op::Lanes(op), &sources)
        });
        Ok(results.collect())
    }

    /// The controls follow the value, which is at `position`. The operand before it, if there is
    /// one, is for the lanes that get no value.
    fn dpp(&mut self, call: &Intrinsic, position: usize) -> Result<Slots> {
        let dpp = Dpp {
            control: call.immediate(position + 1)? as u32,
            row_mask: call.immediate(position + 2)? as u32,
            bank_mask: call.immediate(position + 3)? as u32,
            zero_fills: call.immediate(position + 4)? != 0,
        };
        if !dpp.is_known() {
            return call.unsupported();
        }
        let values = self.operand(call.operand(position)?)?;
        let others = if position == 0 {
            self.unknown(call.ty())
        } else {
            self.operand(call.operand(0)?)?
        };
        let pairs = values.into_iter().zip(others);
        Ok(pairs
            .map(|(value, other)| self.emit_one(Op::Lanes(LaneOp::Dpp(dpp)), &[value, other]))
            .collect())
    }

    fn ballot(&mut self, name: &str, call: &Intrinsic) -> Result<Slots> {
        let bits = bits_of(call.ty())?;
        if bits < self.target.wave_size {
            return call.unsupported();
        }
        let votes = if name == "ballot" {
            self.operand(call.operand(0)?)?
        } else {
            let (number, operands) = (call.immediate(2)?, &call.instruction.operands[..2]);
            let integer = usize::try_from(number - 32)
                .ok()
                .and_then(|n| INTEGER_PREDICATES.get(n));
            match integer.and_then(|name| Predicate::of_integers(name)) {
                Some(predicate) if name == "icmp" => {
                    self.compare(predicate, Flags::empty(), operands, &Type::integer(1))?
                }
                None if name == "fcmp" && (0..16).contains(&number) => {
                    let op = FloatOp::Compare(Predicate::from_bits_truncate(number as u8));
                    let step =
                        self.float_step(op, format_of(&operands[0].ty)?, call.instruction.flags);
                    self.each_float(step, operands)?
                }
                _ => return call.unsupported(),
            }
        };
        Ok(smallvec![
            self.emit_one(Op::Lanes(LaneOp::Ballot { bits }), &votes)
        ])
    }

    fn reduce_wave(&mut self, operation: &str, call: &Intrinsic) -> Result<Slots> {
        let mut value = self.slot(call.operand(0)?)?;
        let bits = bits_of(call.ty())?;
        // A difference is zero less each lane's value.
        let combining = match operation {
            "sub" => {
                let zero = self.number(0);
                value = self.narrow(
                    IntegerOp::Wrapping(crate::run::ir::integer::Arithmetic::Sub),
                    bits,
                    &[zero, value],
                );
                "add"
            }
            "fsub" => {
                let negate =
                    self.float_step(FloatOp::Negate, format_of(call.ty())?, Flags::empty());
                value = self.emit_one(Op::Float(negate), &[value]);
                "fadd"
            }
            same => same,
        };
        let op = match (integer_reduction(combining), float_op(combining)) {
            (Some(op), _) => LaneOp::Reduce(IntegerStep::new(op, bits)),
            // The order of the lanes is not specified.
            (_, Some(op)) => {
                LaneOp::ReduceFloats(self.float_step(op, format_of(call.ty())?, Flags::REASSOC))
            }
            _ => return call.unsupported(),
        };
        Ok(smallvec![self.emit_one(Op::Lanes(op), &[value])])
    }

    /// The formats of A and B, from a name such as `mfma.f32.32x32x8bf16.1k` or
    /// `wmma.f32.16x16x16.fp8.bf8`, given from after its shape.
    fn factor_formats(&self, rest: &str) -> Option<[Option<Format>; 2]> {
        let mut words = rest.trim_start_matches('.').split('.');
        let of_byte = |word| match (word, self.target.has_ocp_floats) {
            ("fp8", true) => Some(Format::FP8),
            ("bf8", true) => Some(Format::BF8),
            ("fp8", false) => Some(Format::FP8_OF_GFX942),
            ("bf8", false) => Some(Format::BF8_OF_GFX942),
            _ => None,
        };
        Some(match words.next()? {
            "i8" => [None; 2],
            "f16" => [Some(Format::HALF); 2],
            "bf16" => [Some(Format::BFLOAT); 2],
            "f32" => [Some(Format::FLOAT); 2],
            first => [Some(of_byte(first)?), Some(of_byte(words.next()?)?)],
        })
    }

    /// Only products whose modifiers are all zero are modelled.
    fn matrix_product(&mut self, call: &Intrinsic) -> Result<Slots> {
        let is_mfma = call.name.starts_with("amdgcn.mfma.");
        let mut words = call.full_name.splitn(4, '.').skip(2);
        let (Some(sum @ ("f32" | "i32")), Some(shape)) = (words.next(), words.next()) else {
            return call.unsupported();
        };
        let rest = shape.trim_start_matches(|c: char| c.is_ascii_digit() || c == 'x');
        let (Some(formats), Some(Ok(size @ (4 | 16 | 32)))) = (
            self.factor_formats(rest),
            shape.split('x').next().map(str::parse::<usize>),
        ) else {
            return call.unsupported();
        };
        let (mut matrices, mut modifiers) = (Vec::new(), Vec::new());
        for (position, operand) in call.instruction.operands.iter().enumerate() {
            let is_matrix = if is_mfma {
                position < 3
            } else {
                operand.ty.element_count() > 1
            };
            if is_matrix {
                &mut matrices
            } else {
                &mut modifiers
            }
            .push(operand);
        }
        let is_gfx11 = self.target.generation == Generation::Gfx11;
        let has_known_layout = is_mfma || is_gfx11 || self.target.wave_size == 32;
        if matrices.len() != 3
            || !has_known_layout
            || modifiers.iter().any(|operand| operand.integer() != Some(0))
        {
            return call.unsupported();
        }

        let mut sources = Slots::new();
        for (operand, format) in matrices.iter().zip(formats) {
            let element = match format {
                Some(Format::HALF) => Primitive::Half,
                Some(Format::BFLOAT) => Primitive::BFloat,
                Some(Format::FLOAT) => Primitive::Float,
                _ => Primitive::Integer(8),
            };
            let count = layout::store_size(&operand.ty) as u32 * 8 / layout::scalar(element).bits();
            let slots = self.operand(operand)?;
            sources.extend(self.reinterpret(&slots, &operand.ty, &Type::Vector(count, element)));
        }
        let product = MatrixProduct {
            size,
            factors_per_lane: sources.len() / 2,
            factor_formats: formats,
            sum_format: (sum == "f32").then_some(Format::FLOAT),
            rows_per_turn: match (is_mfma, is_gfx11) {
                (true, _) => 4,
                (false, true) => 1,
                (false, false) => 8,
            },
            factors_are_copied: !is_mfma && is_gfx11,
        };
        sources.extend(self.operand(matrices[2])?);
        Ok(self
            .emit(
                Op::Matrix(Box::new(product)),
                &sources,
                call.ty().element_count(),
            )
            .collect())
    }
}
