//! Lowers the intrinsics that all of LLVM's targets have.

use super::calls::Intrinsic;
use super::memory::address_space;
use super::values::{bits_of, format_of};
use super::{Builder, Result};
use crate::run::ir::float::{FloatOp, Function};
use crate::run::ir::format::Format;
use crate::run::ir::integer::Arithmetic::{Add, Mul, Sub};
use crate::run::ir::integer::Sign::{Signed, Unsigned};
use crate::run::ir::integer::{IntegerOp, IntegerStep};
use crate::run::ir::registers::{Certainty, Datum};
use crate::run::ir::routine::{Op, Slots};
use crate::syntax::ir::{Cast, Flags, Predicate, Primitive, Type, Value};

/// Stands for any stack pointer that was saved. It points at no object.
const SAVED_STACK: Datum = Datum {
    bits: 0xffff_fff0,
    certainty: Certainty::Loose,
};

fn integer_op(name: &str) -> Option<IntegerOp> {
    Some(match name {
        "smin" => IntegerOp::Min(Signed),
        "smax" => IntegerOp::Max(Signed),
        "umin" => IntegerOp::Min(Unsigned),
        "umax" => IntegerOp::Max(Unsigned),
        "abs" => IntegerOp::Abs,
        "ctlz" => IntegerOp::LeadingZeros,
        "cttz" => IntegerOp::TrailingZeros,
        "ctpop" => IntegerOp::CountOnes,
        "bswap" => IntegerOp::SwapBytes,
        "bitreverse" => IntegerOp::ReverseBits,
        "fshl" => IntegerOp::FunnelLeft,
        "fshr" => IntegerOp::FunnelRight,
        "uadd.sat" => IntegerOp::Saturating(Add, Unsigned),
        "sadd.sat" => IntegerOp::Saturating(Add, Signed),
        "usub.sat" => IntegerOp::Saturating(Sub, Unsigned),
        "ssub.sat" => IntegerOp::Saturating(Sub, Signed),
        _ => return None,
    })
}

/// The operation of a reduction over a vector or a wave.
pub fn integer_reduction(name: &str) -> Option<IntegerOp> {
    match name {
        "add" => Some(IntegerOp::Wrapping(Add)),
        "mul" => Some(IntegerOp::Wrapping(Mul)),
        "and" => Some(IntegerOp::And),
        "or" => Some(IntegerOp::Or),
        "xor" => Some(IntegerOp::Xor),
        "min" => integer_op("smin"),
        "max" => integer_op("smax"),
        _ => integer_op(name),
    }
}

/// The names of instructions are here too, for their constrained intrinsics.
pub fn float_op(name: &str) -> Option<FloatOp> {
    Some(match name {
        "fadd" => FloatOp::Add,
        "fsub" => FloatOp::Sub,
        "fmul" => FloatOp::Mul,
        "fdiv" => FloatOp::Div,
        "fabs" => FloatOp::Abs,
        "copysign" => FloatOp::CopySign,
        "is.fpclass" => FloatOp::IsClass,
        "fma" => FloatOp::Fma,
        "fmuladd" => FloatOp::MulAdd,
        "sqrt" => FloatOp::Sqrt,
        "canonicalize" => FloatOp::Canonicalize,
        "minnum" | "minimumnum" | "fmin" => FloatOp::MinNum,
        "maxnum" | "maximumnum" | "fmax" => FloatOp::MaxNum,
        "minimum" | "fminimum" => FloatOp::Minimum,
        "maximum" | "fmaximum" => FloatOp::Maximum,
        "floor" => FloatOp::Floor,
        "ceil" => FloatOp::Ceil,
        "trunc" => FloatOp::Trunc,
        "round" => FloatOp::Round,
        "rint" | "nearbyint" | "roundeven" => FloatOp::RoundEven,
        "exp2" => FloatOp::Native(Function::Exp2),
        "log2" => FloatOp::Native(Function::Log2),
        "exp" => FloatOp::Expanded(Function::Exp),
        "exp10" => FloatOp::Expanded(Function::Exp10),
        "log" => FloatOp::Expanded(Function::Log),
        "log10" => FloatOp::Expanded(Function::Log10),
        "sin" => FloatOp::Expanded(Function::Sin),
        "cos" => FloatOp::Expanded(Function::Cos),
        "pow" => FloatOp::Expanded(Function::Pow),
        _ => return None,
    })
}

impl Builder<'_, '_> {
    pub fn generic_intrinsic(&mut self, call: &Intrinsic) -> Result<Slots> {
        let instruction = call.instruction;
        if let Some(op) = integer_op(call.name) {
            return self.integer_op(op, instruction);
        } else if let Some(op) = float_op(call.name) {
            return self.float(op, instruction);
        } else if let Some(name) = call.name.strip_prefix("experimental.constrained.") {
            return self.constrained(name, call);
        } else if let Some(name) = call.name.strip_suffix(".with.overflow") {
            return self.with_overflow(name, call);
        } else if let Some(name) = call.name.strip_prefix("vector.reduce.") {
            return self.reduce_vector(name, call);
        }
        match call.name {
            "ldexp" => self.ldexp(call),
            "frexp" => {
                let exponent = call
                    .ty()
                    .member(1)
                    .map_or_else(|| call.unsupported(), |ty| bits_of(&ty))?;
                let mut slots = self.float(FloatOp::Mantissa, instruction)?;
                slots.extend(self.float(FloatOp::Exponent(exponent), instruction)?);
                Ok(slots)
            }
            "fptosi.sat" => self.float_to_integer(Signed, true, instruction),
            "fptoui.sat" => self.float_to_integer(Unsigned, true, instruction),
            "scmp" => self.integer_op(IntegerOp::Order(Signed, bits_of(call.ty())?), instruction),
            "ucmp" => self.integer_op(IntegerOp::Order(Unsigned, bits_of(call.ty())?), instruction),
            "convert.to.fp16" => {
                let halves = self.float(FloatOp::Resize(Format::HALF), instruction)?;
                Ok(self.reinterpret(&halves, &Type::Primitive(Primitive::Half), call.ty()))
            }
            "convert.from.fp16" => {
                let step = self.float_step(
                    FloatOp::Resize(format_of(call.ty())?),
                    Format::HALF,
                    Flags::empty(),
                );
                self.each_float(step, &instruction.operands)
            }
            "ptrmask" if bits_of(call.ty())? <= 64 => self.integer_op(IntegerOp::And, instruction),
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.copy_bytes(call)
            }
            "lifetime.start" | "lifetime.end" => {
                let pointer = self.slot(call.operand(instruction.operands.len().max(1) - 1)?)?;
                self.effect(Op::Forget, &[pointer])
            }
            "assume" => {
                let condition = self.slot(call.operand(0)?)?;
                self.effect(Op::Assume, &[condition])
            }
            "trap" | "ubsantrap" | "debugtrap" => {
                let never = self.number(0);
                self.effect(Op::Assume, &[never])
            }
            "expect"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "arithmetic.fence"
            | "ssa.copy" => self.operand(call.operand(0)?),
            "stacksave" => Ok(smallvec::smallvec![self.constant(SAVED_STACK)]),
            "stackrestore" if self.slot(call.operand(0)?)? != self.constant(SAVED_STACK) => {
                call.unsupported()
            }
            "invariant.start"
            | "readcyclecounter"
            | "readsteadycounter"
            | "returnaddress"
            | "frameaddress"
            | "get.fpmode"
            | "get.fpenv"
            | "get.rounding"
            | "stackrestore"
            | "invariant.end"
            | "donothing"
            | "sideeffect"
            | "prefetch"
            | "experimental.noalias.scope.decl"
            | "dbg.value"
            | "dbg.declare"
            | "dbg.label"
            | "dbg.assign"
            | "fake.use"
            | "experimental.convergence.entry"
            | "experimental.convergence.anchor"
            | "experimental.convergence.loop" => Ok(self.unknown(call.ty())),
            _ => call.unsupported(),
        }
    }

    pub fn ldexp(&mut self, call: &Intrinsic) -> Result<Slots> {
        let exponent = call.operand(1)?;
        let bits = bits_of(&exponent.ty)?;
        if bits > 32 {
            return call.unsupported();
        }
        let step = self.float_step(
            FloatOp::Ldexp,
            format_of(call.ty())?,
            call.instruction.flags,
        );
        let (values, exponents) = (self.operand(call.operand(0)?)?, self.operand(exponent)?);
        let results = values.into_iter().zip(exponents).map(|(value, exponent)| {
            let exponent = self.narrow(IntegerOp::Extend(Signed, bits), 32, &[exponent]);
            self.emit_one(Op::Float(step), &[value, exponent])
        });
        Ok(results.collect())
    }

    /// The rounding mode is never changed in a trial, so these do what their plain forms do.
    fn constrained(&mut self, name: &str, call: &Intrinsic) -> Result<Slots> {
        let mut words =
            call.instruction
                .operands
                .iter()
                .filter_map(|operand| match operand.value {
                    Value::Metadata(text) => Some(text.trim_matches(['!', '"'])),
                    _ => None,
                });
        if words.clone().any(|word| {
            word.starts_with("round.") && !matches!(word, "round.dynamic" | "round.tonearest")
        }) {
            return call.unsupported();
        }
        let cast = match name {
            "ldexp" => return self.ldexp(call),
            "fptrunc" | "fpext" => Cast::FpResize,
            "fptosi" => Cast::FpToSi,
            "fptoui" => Cast::FpToUi,
            "sitofp" => Cast::SiToFp,
            "uitofp" => Cast::UiToFp,
            _ => {
                let comparison = words
                    .next()
                    .and_then(Predicate::of_floats)
                    .map(FloatOp::Compare);
                let op = comparison
                    .or(float_op(name))
                    .map_or_else(|| call.unsupported(), Ok)?;
                return self.float(op, call.instruction);
            }
        };
        self.cast(cast, call.instruction)
    }

    fn with_overflow(&mut self, name: &str, call: &Intrinsic) -> Result<Slots> {
        let sign = if name.starts_with('s') {
            Signed
        } else {
            Unsigned
        };
        let op = match name.get(1..) {
            Some("add") => Add,
            Some("sub") => Sub,
            Some("mul") => Mul,
            _ => return call.unsupported(),
        };
        let (ty, operands) = (&call.operand(0)?.ty, &call.instruction.operands);
        let step = |op| bits_of(ty).map(|bits| IntegerStep::new(op, bits));
        let mut slots = self.each_integer(step(IntegerOp::Wrapping(op))?, operands, ty)?;
        let flags = ty.with_element(Primitive::Integer(1));
        slots.extend(self.each_integer(step(IntegerOp::Overflows(op, sign))?, operands, &flags)?);
        Ok(slots)
    }

    /// The sums and products of floats take a first value before the vector.
    fn reduce_vector(&mut self, name: &str, call: &Intrinsic) -> Result<Slots> {
        let mut slots = Slots::new();
        for operand in &call.instruction.operands {
            slots.extend(self.operand(operand)?);
        }
        let (bits, flags) = (bits_of(call.ty())?, call.instruction.flags);
        let Some((&first, rest)) = slots.split_first() else {
            return call.unsupported();
        };
        let mut total = first;
        for slot in rest {
            let op = match (integer_reduction(name), float_op(name)) {
                (Some(op), _) if bits <= 64 => Op::Integer(IntegerStep::new(op, bits)),
                (_, Some(op)) => Op::Float(self.float_step(op, format_of(call.ty())?, flags)),
                _ => return call.unsupported(),
            };
            total = self.emit_one(op, &[total, *slot]);
        }
        Ok(smallvec::smallvec![total])
    }

    fn copy_bytes(&mut self, call: &Intrinsic) -> Result<Slots> {
        let (to, from) = (
            address_space(&call.operand(0)?.ty)?,
            address_space(&call.operand(1)?.ty).ok(),
        );
        self.check_address_space(to)?;
        self.check_address_space(from.unwrap_or(to))?;
        let mut sources = Slots::new();
        for position in 0..3 {
            let operand = call.operand(position)?;
            let slots = self.operand(operand)?;
            let promises = call.argument_promises(position);
            let [slot] = self.promised(slots, &operand.ty, promises)[..] else {
                return call.unsupported();
            };
            sources.push(match address_space(&operand.ty) {
                Ok(space) => self.with_upper_word(slot, space)?,
                Err(_) => slot,
            });
        }
        self.emit(Op::CopyBytes { to, from }, &sources, 1);
        Ok(Slots::new())
    }
}
