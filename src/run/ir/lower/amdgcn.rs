//! Lowers AMDGPU's own intrinsics.

use smallvec::smallvec;

use super::calls::Intrinsic;
use super::values::{bits_of, format_of, scalar_of};
use super::{Builder, Result};
use crate::gpu::Generation;
use crate::run::ir::addresses::{FLAT, LDS, SCRATCH};
use crate::run::ir::dispatch;
use crate::run::ir::float::{FloatOp, FloatStep, Function};
use crate::run::ir::format::Format;
use crate::run::ir::integer::Sign::{self, Signed, Unsigned};
use crate::run::ir::integer::hardware::HardwareOp;
use crate::run::ir::integer::{IntegerOp, IntegerStep};
use crate::run::ir::lanes::LaneOp;
use crate::run::ir::routine::{Op, Query, Slots};
use crate::run::signature::{Convention, Scalar};
use crate::syntax::ir::{Primitive, Type};

/// These change no value, and order nothing.
const HINTS: [&str; 15] = [
    "sched.barrier",
    "sched.group.barrier",
    "iglp.opt",
    "s.sleep",
    "s.sleep.var",
    "s.nop",
    "s.setprio",
    "s.incperflevel",
    "s.decperflevel",
    "s.dcache.inv",
    "s.dcache.wb",
    "s.dcache.inv.vol",
    "s.dcache.wb.vol",
    "buffer.wbinvl1",
    "s.sendmsg",
];

/// What these give depends on the time or the place of the run.
const UNPREDICTABLE: [&str; 6] = [
    "s.memtime",
    "s.memrealtime",
    "s.getreg",
    "groupstaticsize",
    "s.sendmsg.rtn",
    "s.get.waveid.in.workgroup",
];

fn float_op(name: &str) -> Option<FloatOp> {
    Some(match name {
        "rcp" => FloatOp::Native(Function::Reciprocal),
        "rsq" => FloatOp::Native(Function::ReciprocalSqrt),
        "sqrt" => FloatOp::Native(Function::Sqrt),
        "exp2" => FloatOp::Native(Function::Exp2),
        "log" => FloatOp::Native(Function::Log2),
        "sin" => FloatOp::Expanded(Function::SinOfTurns),
        "cos" => FloatOp::Expanded(Function::CosOfTurns),
        "fract" => FloatOp::Fract,
        "fmed3" => FloatOp::Median,
        "class" => FloatOp::IsClass,
        "frexp.mant" => FloatOp::Mantissa,
        "fmul.legacy" => FloatOp::MulLegacy,
        _ => return None,
    })
}

/// Some of these names end in what looks like a type.
fn hardware_op(call: &Intrinsic, name: &str) -> Option<HardwareOp> {
    let sign = if call.full_name.contains(".i") {
        Signed
    } else {
        Unsigned
    };
    let bits = bits_of(call.ty()).unwrap_or(32);
    Some(match name {
        "ubfe" => HardwareOp::BitField(Unsigned, bits),
        "sbfe" => HardwareOp::BitField(Signed, bits),
        "mul" => HardwareOp::Multiply24(Signed, 0),
        "mul.u24" => HardwareOp::Multiply24(Unsigned, 0),
        "mulhi" => HardwareOp::Multiply24(Signed, 32),
        "mulhi.u24" => HardwareOp::Multiply24(Unsigned, 32),
        "cvt.pk" | "cvt.pk.u16" => HardwareOp::PackClamped(sign),
        "alignbyte" => HardwareOp::AlignByte,
        "perm" => HardwareOp::PermuteBytes,
        "sffbh" => HardwareOp::LeadingSignBits,
        "lerp" => HardwareOp::AverageBytes,
        "sad.u8" => HardwareOp::SumOfDifferences(8),
        "sad.u16" => HardwareOp::SumOfDifferences(16),
        "msad.u8" => HardwareOp::MaskedSumOfDifferences,
        "bitop3" => HardwareOp::BitOp3(call.immediate(3).ok()? as u8),
        "s.wqm" => HardwareOp::WholeQuads,
        "s.quadmask" => HardwareOp::QuadMask,
        "s.bitreplicate" => HardwareOp::ReplicateBits,
        _ => return None,
    })
}

/// How `atomicrmw` spells an atomic intrinsic that LLVM turns into one.
fn atomic_operation(name: &str) -> Option<&str> {
    let prefixes = ["ds.", "atomic.", "global.atomic.", "flat.atomic."];
    let operation = prefixes
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))?;
    match operation.trim_end_matches(".num") {
        "inc" => Some("uinc_wrap"),
        "dec" => Some("udec_wrap"),
        "csub" => Some("usub_sat"),
        "cond.sub.u32" => Some("usub_cond"),
        same @ ("fadd" | "fmin" | "fmax") => Some(same),
        _ => None,
    }
}

impl Builder<'_, '_> {
    /// `name` is without `amdgcn.`.
    pub fn amdgcn_intrinsic(&mut self, name: &str, call: &Intrinsic) -> Result<Slots> {
        if let Some((kind, operation)) = name.split_once(".buffer.") {
            return match kind {
                "raw" | "raw.ptr" | "raw.atomic" | "raw.ptr.atomic" => {
                    self.buffer_intrinsic(call, operation, false)
                }
                "struct" | "struct.ptr" | "struct.atomic" | "struct.ptr.atomic" => {
                    self.buffer_intrinsic(call, operation, true)
                }
                "s" if operation == "load" => self.scalar_buffer_load(call),
                "make" => self.make_resource(call),
                _ => call.unsupported(),
            };
        } else if let Some(operation) = name.strip_prefix("image.") {
            return self.image_intrinsic(operation, call);
        } else if let Some(op) = float_op(name) {
            return self.float(op, call.instruction);
        } else if let Some(op) = hardware_op(call, name) {
            let count = call.instruction.operands.len().min(3);
            return self.hardware(op, call, &[0, 1, 2][..count]);
        } else if let Some(operation) = atomic_operation(name) {
            return self.read_modify_write(operation, call.instruction);
        } else if HINTS.contains(&name) || UNPREDICTABLE.contains(&name) {
            return Ok(self.unknown(call.ty()));
        } else if name.starts_with("s.wait") || name == "wave.barrier" {
            return self.effect(Op::WaveBarrier, &[]);
        }
        match name {
            "s.barrier" => self.effect(Op::GroupBarrier, &[]),
            "s.barrier.wait" if call.immediate(0)? == -1 => self.effect(Op::GroupBarrier, &[]),
            "s.barrier.signal" if call.immediate(0)? == -1 => Ok(Slots::new()),
            "s.getpc" => {
                let unset = self.new_slots(1).start;
                Ok(smallvec![*self.program_counter.get_or_insert(unset)])
            }
            "init.exec" | "init.exec.from.input" => self.initial_lanes(call),
            // The names of the two steps end in what looks like a type.
            "interp" | "interp.inreg" | "interp.mov" | "lds.param.load" => self.interpolation(call),
            "ldexp" => self.ldexp(call),
            "frexp.exp" => self.float(FloatOp::Exponent(bits_of(call.ty())?), call.instruction),
            "fmad.ftz" => self.unfused_multiply_add(call),
            "cvt.pkrtz" => {
                let step = self.float_step(
                    FloatOp::NarrowTowardZero,
                    Format::FLOAT,
                    call.instruction.flags,
                );
                let halves = [self.slot(call.operand(0)?)?, self.slot(call.operand(1)?)?];
                Ok(halves.map(|value| self.emit_one(Op::Float(step), &[value]))[..].into())
            }
            "sdot2" | "udot2" | "sdot4" | "udot4" | "sdot8" | "udot8" | "sudot4" | "sudot8" => {
                self.dot(name, call)
            }
            "is.shared" | "is.private" => {
                let pointer = self.slot(call.operand(0)?)?;
                let space = if name == "is.shared" { LDS } else { SCRATCH };
                Ok(smallvec![self.emit_one(Op::PointsInto(space), &[pointer])])
            }
            "addrspacecast.nonnull" => {
                let (from, to) = (
                    super::memory::address_space(&call.operand(0)?.ty)?,
                    super::memory::address_space(call.ty())?,
                );
                let pointer = self.slot(call.operand(0)?)?;
                if from != FLAT && to != FLAT {
                    return call.unsupported();
                }
                Ok(smallvec![
                    self.emit_one(Op::CastPointer { from, to }, &[pointer])
                ])
            }
            "global.load.lds" | "load.to.lds" => self.global_to_lds(call),
            "global.load.async.to.lds.b32" => self.global_to_lds_async(call, 4),
            "global.load.async.to.lds.b64" => self.global_to_lds_async(call, 8),
            "global.load.async.to.lds.b128" => self.global_to_lds_async(call, 16),
            "exp" | "exp.compr" => self.export(name == "exp.compr", call),
            // A demoted lane has no effects any more, and trials have no other helper lanes.
            "kill" | "wqm.demote" => {
                let condition = self.slot(call.operand(0)?)?;
                self.effect(Op::Kill, &[condition])
            }
            _ => match self.launch_fact(name) {
                Some(fact) => fact,
                None => self.cross_lane_intrinsic(name, call),
            },
        }
    }

    /// What the launch tells a function, unless the function has promised not to ask.
    fn launch_fact(&mut self, name: &str) -> Option<Result<Slots>> {
        let axis = "xyz".find(name.chars().next_back()?);
        let query = |builder: &mut Self, query| builder.emit_one(Op::Query(query), &[]);
        // A work-group is run as the only one of its cluster.
        let clusters = self.routine.signature.attributes.get("amdgpu-cluster-dims");
        let may_be_alone = clusters
            .is_none_or(|sizes| ["0,0,0", "1,1,1", "1024,1024,1024"].contains(&sizes.as_str()));
        let slot = match (name.rsplit_once('.'), name) {
            (Some(("workgroup.id" | "cluster.id" | "cluster.workgroup.id", _)), _)
                if !may_be_alone =>
            {
                return Some(Err("a cluster of several work-groups".into()));
            }
            (Some(("cluster.id", _)), _) if self.target.generation >= Generation::Gfx1250 => {
                query(self, Query::WorkGroupId(axis?))
            }
            (Some(("cluster.workgroup.id", _)), _)
                if self.target.generation >= Generation::Gfx1250 =>
            {
                self.number(0)
            }
            (Some(("workitem.id", _)), _) => query(self, Query::WorkItemId(axis?)),
            (Some(("workgroup.id", _)), _) => query(self, Query::WorkGroupId(axis?)),
            (_, "wave.id") => query(self, Query::Wave),
            (_, "implicitarg.ptr") => query(self, Query::HiddenArguments),
            (_, "dispatch.ptr") => self.number(dispatch::PACKET),
            (_, "queue.ptr") => self.number(dispatch::QUEUE),
            (_, "dispatch.id") => self.number(dispatch::DISPATCH_ID),
            _ => return None,
        };
        let signature = &self.routine.signature;
        let promise = format!("amdgpu-no-{}", name.replace('.', "-"));
        let needs_runtime = name.ends_with(".ptr") || name == "dispatch.id";
        // A kernel is always told its ids in the first dimension.
        let is_always_given = signature.convention == Convention::Kernel && name.ends_with(".id.x");
        if signature.attributes.contains_key(&promise) && !is_always_given
            || !matches!(
                signature.convention,
                Convention::Kernel | Convention::Callable
            )
            || needs_runtime && !self.target.is_hsa
        {
            return Some(Err(format!(
                "`llvm.amdgcn.{name}` where nothing provides it"
            )));
        }
        Some(Ok(smallvec![slot]))
    }

    /// An operation on the operands at these positions, each taken as one integer.
    pub fn hardware(
        &mut self,
        op: HardwareOp,
        call: &Intrinsic,
        positions: &[usize],
    ) -> Result<Slots> {
        let whole =
            |ty: &Type| Ok::<_, String>(Type::integer(bits_of(ty)? * ty.element_count() as u32));
        let mut sources = Slots::new();
        for position in positions {
            let operand = call.operand(*position)?;
            let slots = self.operand(operand)?;
            sources.extend(self.reinterpret(&slots, &operand.ty, &whole(&operand.ty)?));
        }
        if matches!(
            op,
            HardwareOp::WholeQuads | HardwareOp::QuadMask | HardwareOp::ReplicateBits
        ) {
            sources = smallvec![self.emit_one(Op::Lanes(LaneOp::Uniform), &sources)];
        } else if matches!(op, HardwareOp::CountLanesBelow(_)) {
            sources.push(self.emit_one(Op::Query(Query::Lane), &[]));
        }
        let result = whole(call.ty())?;
        let step = IntegerStep::new(IntegerOp::Hardware(op), bits_of(&result)?);
        if !(1..=3).contains(&sources.len()) || step.bits > 64 {
            return call.unsupported();
        }
        let slot = self.emit_one(Op::Integer(step), &sources);
        Ok(self.reinterpret(&[slot], &result, call.ty()))
    }

    /// `sudot` has a flag for its sign before each factor.
    fn dot(&mut self, name: &str, call: &Intrinsic) -> Result<Slots> {
        let sign = |is_signed| if is_signed { Signed } else { Unsigned };
        let sum: Sign = sign(name.starts_with('s'));
        let (signs, positions) = if name.starts_with("su") {
            (
                [sign(call.immediate(0)? != 0), sign(call.immediate(2)? != 0)],
                [1, 3, 4],
            )
        } else {
            ([sum; 2], [0, 1, 2])
        };
        let op = HardwareOp::Dot {
            element_bits: 32 / u32::from(name.as_bytes()[name.len() - 1] - b'0'),
            signs,
            sum,
            clamps: call.immediate(positions[2] + 1)? != 0,
        };
        self.hardware(op, call, &positions)
    }

    fn unfused_multiply_add(&mut self, call: &Intrinsic) -> Result<Slots> {
        let step = self.float_step(
            FloatOp::MulAdd,
            format_of(call.ty())?,
            call.instruction.flags,
        );
        self.each_float(
            FloatStep {
                may_flush: true,
                ..step
            },
            &call.instruction.operands,
        )
    }

    fn export(&mut self, is_compressed: bool, call: &Intrinsic) -> Result<Slots> {
        let (target, enabled) = (call.immediate(0)? as u32, call.immediate(1)?);
        let (mut sources, mut channels) = (Slots::new(), Vec::new());
        for channel in 0..if is_compressed { 2 } else { 4 } {
            let operand = call.operand(2 + channel)?;
            let slots = self.operand(operand)?;
            if !is_compressed && enabled >> channel & 1 == 1 {
                sources.extend(slots);
                channels.push((channel, scalar_of(&operand.ty)?));
            } else if is_compressed && enabled >> (2 * channel) & 3 == 3 {
                let word = Type::Primitive(Primitive::Integer(32));
                sources.extend(self.reinterpret(&slots, &operand.ty, &word));
                channels.push((channel, Scalar::Integer { bits: 32 }));
            }
        }
        self.effect(Op::Export { target, channels }, &sources)
    }
}
