//! Lowers calls, and sends those of intrinsics on by name.

use super::memory::Place;
use super::values::unusual;
use super::{Builder, Result};
use crate::run::ir::addresses::SCRATCH;
use crate::run::ir::lanes::LaneOp;
use crate::run::ir::routine::{CallSite, Op, Promises, Slots};
use crate::run::ir::{layout, signature};
use crate::run::signature::{Convention, Parameter, Passing};
use crate::syntax::ir::{
    Attributes, Call, Callee, Instruction, Opcode, Operand, Primitive, Type, Value,
};

/// The C library's functions that LLVM may turn into instructions, without their `f` or `l`.
const LIBRARY_FUNCTIONS: [&str; 22] = [
    "sqrt",
    "fabs",
    "copysign",
    "fmin",
    "fmax",
    "sin",
    "cos",
    "tan",
    "floor",
    "ceil",
    "trunc",
    "rint",
    "nearbyint",
    "round",
    "log2",
    "exp2",
    "exp10",
    "ldexp",
    "memcpy",
    "memset",
    "memcmp",
    "strlen",
];

pub struct Intrinsic<'i, 'a> {
    /// Without `llvm.`, and without the types at its end.
    pub name: &'i str,
    /// With those types.
    pub full_name: &'i str,
    pub instruction: &'i Instruction<'a>,
}

impl<'i, 'a> Intrinsic<'i, 'a> {
    pub fn ty(&self) -> &'i Type {
        &self.instruction.ty
    }

    pub fn operand(&self, position: usize) -> Result<&'i Operand<'a>> {
        self.instruction
            .operands
            .get(position)
            .map_or_else(|| self.unsupported(), Ok)
    }

    pub fn immediate(&self, position: usize) -> Result<i64> {
        let value = self.operand(position)?.integer();
        value.map_or_else(|| self.unsupported(), |value| Ok(value as i64))
    }

    pub fn argument_promises(&self, position: usize) -> Promises {
        let Opcode::Call(call) = &self.instruction.opcode else {
            return Promises::default();
        };
        call.argument_attributes
            .get(position)
            .map(signature::promises)
            .unwrap_or_default()
    }

    pub fn unsupported<T>(&self) -> Result<T> {
        if self.name.starts_with("amdgcn.image.") {
            return Err("a rare kind of access to an image".into());
        }
        Err(format!("`llvm.{}`", self.name))
    }
}

pub fn callee_value<'i, 'a>(instruction: &'i Instruction<'a>) -> Option<&'i Value<'a>> {
    let Opcode::Call(call) = &instruction.opcode else {
        return None;
    };
    match &call.callee {
        Callee::Value(value) => Some(value),
        Callee::InlineAssembly { .. } => None,
    }
}

fn full_intrinsic_name<'i>(instruction: &'i Instruction) -> Option<&'i str> {
    match callee_value(instruction)? {
        Value::Global(name) => name.strip_prefix("llvm."),
        _ => None,
    }
}

/// Whether a part of an intrinsic's name is a type, such as `v4f32` or `p1`.
fn is_type_suffix(suffix: &str) -> bool {
    let element = match suffix.strip_prefix('v') {
        Some(rest) => rest.trim_start_matches(|c: char| c.is_ascii_digit()),
        None => suffix,
    };
    let number = element
        .strip_prefix("bf")
        .or(element.strip_prefix(['i', 'f', 'p']));
    suffix.starts_with("sl_")
        || number.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

pub fn intrinsic_name<'i>(instruction: &'i Instruction) -> Option<&'i str> {
    let mut name = full_intrinsic_name(instruction)?;
    while let Some((rest, suffix)) = name.rsplit_once('.')
        && is_type_suffix(suffix)
    {
        name = rest;
    }
    Some(name)
}

/// Whether a function with these attributes writes no memory, so that a call may be dropped.
pub fn is_pure(attributes: &Attributes) -> bool {
    let writes_nothing = |effects: &str| !effects.contains("write");
    attributes.has("readnone")
        || attributes.has("readonly")
        || attributes.argument("memory").is_some_and(writes_nothing)
}

/// The type whose value is passed: the parameter's own, or what it points to.
pub fn passed_type<'t>(declared: &Parameter, ty: &'t Type, attributes: &'t Attributes) -> &'t Type {
    match (declared.passing, &attributes.pointee) {
        (Passing::InMemory { .. }, Some(pointee)) => pointee,
        _ => ty,
    }
}

impl<'a> Builder<'_, 'a> {
    pub fn call(&mut self, call: &Call, instruction: &Instruction) -> Result<Slots> {
        let slots = match (
            &call.callee,
            intrinsic_name(instruction).zip(full_intrinsic_name(instruction)),
        ) {
            (Callee::InlineAssembly { text, constraints }, _) => {
                self.inline_assembly(text, constraints, instruction)?
            }
            (_, Some((name, full_name))) => {
                let intrinsic = Intrinsic {
                    name,
                    full_name,
                    instruction,
                };
                match name.strip_prefix("amdgcn.") {
                    Some(name) => self.amdgcn_intrinsic(name, &intrinsic)?,
                    None => self.generic_intrinsic(&intrinsic)?,
                }
            }
            (Callee::Value(callee), None) => {
                let slots = self.function_call(callee, call, instruction)?;
                self.with_float_flags(slots, &instruction.ty, instruction.flags)
            }
        };
        let slots = self.promised(slots, &instruction.ty, signature::promises(&call.prefix));
        Ok(self.promised(
            slots,
            &instruction.ty,
            self.promises_in_metadata(instruction),
        ))
    }

    /// The call, with what the callee's own declaration adds to it.
    fn completed<'c>(&self, callee: &Value, call: &Call<'c>) -> Result<Call<'c>>
    where
        'a: 'c,
    {
        let mut call = call.clone();
        let Value::Global(name) = callee else {
            return Ok(call);
        };
        if LIBRARY_FUNCTIONS
            .iter()
            .any(|known| name.strip_prefix(known).is_some_and(|rest| rest.len() < 2))
        {
            return Err("a function of the C library".into());
        }
        let Some(header) = self
            .module
            .symbol(name)
            .and_then(|symbol| self.module.header(symbol).ok())
        else {
            return Ok(call);
        };
        if header.prefix.convention() != call.prefix.convention() || header.is_variadic {
            return Err("a call that does not match its callee".into());
        }
        call.prefix.keywords.extend(header.prefix.keywords);
        call.attributes.strings.extend(&header.attributes.strings);
        for (attributes, parameter) in call.argument_attributes.iter_mut().zip(header.parameters) {
            attributes.keywords.extend(parameter.attributes.keywords);
            attributes.pointee = attributes.pointee.take().or(parameter.attributes.pointee);
        }
        if header.attributes.has("noreturn") {
            return Err("a call that does not return".into());
        }
        Ok(call)
    }

    fn function_call(
        &mut self,
        callee: &Value,
        call: &Call,
        instruction: &Instruction,
    ) -> Result<Slots> {
        let call = self.completed(callee, call)?;
        let arguments = || instruction.operands.iter().zip(&call.argument_attributes);
        let types = arguments().map(|(operand, attributes)| (&operand.ty, attributes));
        let signature = signature::signature(
            &call.prefix,
            &instruction.ty,
            types,
            &call.attributes,
            &self.target,
        )?;
        if call.is_variadic {
            return Err("a variadic function".into());
        } else if !matches!(
            signature.convention,
            Convention::Callable | Convention::GraphicsCallable
        ) {
            return Err("a call of a kernel or a shader".into());
        } else if arguments().any(|(_, attributes)| attributes.has("returned")) {
            return Err("a `returned` argument".into());
        }

        let mut sources = self.value(callee, &Type::Primitive(Primitive::Pointer(0)))?;
        let (mut pointees, mut argument_parts) = (Slots::new(), Vec::new());
        for ((operand, attributes), declared) in arguments().zip(&signature.parameters) {
            let ty = passed_type(declared, &operand.ty, attributes);
            argument_parts.push(layout::parts(ty));
            if let Passing::InMemory { alignment } = declared.passing {
                let (pointer, value) = self.copy_of_pointee(operand, ty, alignment)?;
                sources.extend(pointer);
                pointees.extend(value);
                continue;
            }
            let slots = self.operand(operand)?;
            for slot in self.promised(slots, ty, signature::promises(attributes)) {
                sources.push(if declared.in_sgprs {
                    self.emit_one(Op::Lanes(LaneOp::Uniform), &[slot])
                } else {
                    slot
                });
            }
        }
        sources.extend(pointees);
        let site = CallSite {
            signature,
            argument_parts,
            result_parts: layout::parts(&instruction.ty),
            promises: signature::promises(&call.prefix),
            is_pure: is_pure(&call.attributes),
        };
        let count = site.result_parts.len();
        Ok(self
            .emit(Op::Call(Box::new(site)), &sources, count)
            .collect())
    }

    /// Copies a `byval` argument to the stack. Gives the copy's address and its value.
    fn copy_of_pointee(
        &mut self,
        pointer: &Operand,
        ty: &Type,
        alignment: u64,
    ) -> Result<(Slots, Slots)> {
        if super::memory::address_space(&pointer.ty)? != SCRATCH {
            return unusual();
        }
        let source = self.place(pointer, ty, Some(alignment))?;
        let value = self.load_from(source);
        let (element_size, one) = (layout::size(ty), self.number(1));
        let copy: Slots = self
            .emit(
                Op::Alloca {
                    element_size,
                    alignment,
                },
                &[one],
                1,
            )
            .collect();
        self.store_to(Place::new(SCRATCH, copy.clone(), ty, alignment)?, &value)?;
        Ok((copy, value))
    }
}
