//! A call of a buffer intrinsic, with its arguments by name.

use super::registers::{Registers, Shape, Typed};
use crate::passes::Unsupported;
use crate::syntax::mir::{Instr, MemOperand, Operand};

/// How the data in memory becomes the data in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    None,
    /// By the format in the resource.
    Resource,
    /// By the format that the call gives.
    Typed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Load(Conversion),
    Store(Conversion),
    /// By the last part of the intrinsic's name.
    Atomic(&'static str),
    LoadToLds,
}

pub struct Call {
    pub name: &'static str,
    pub action: Action,
    pub result: Option<Typed>,
    /// The second result of a load that reports faults (TFE).
    pub status: Option<Typed>,
    /// What is stored; for a compare-and-swap, the new value and then the comparand.
    pub data: Vec<Typed>,
    /// Of what moves between memory and one lane.
    pub shape: Shape,
    pub resource: Typed,
    pub index: Option<Typed>,
    pub offset: Typed,
    pub scalar_offset: Typed,
    pub format: Option<i64>,
    /// For a load to LDS: where to, and the offset that applies to both addresses.
    pub lds: Option<(Typed, i64)>,
    /// The cache policy, with the swizzle and volatile bits.
    pub auxiliary: i64,
    pub memory: Option<MemOperand>,
}

/// Whether it takes an index, and what follows `raw.`, `struct.` and `ptr.` in its name.
fn split_name(name: &str) -> Option<(bool, &str)> {
    let (addressing, rest) = name.strip_prefix("llvm.amdgcn.")?.split_once('.')?;
    let operation = rest.strip_prefix("ptr.").unwrap_or(rest);
    matches!(addressing, "raw" | "struct").then_some((addressing == "struct", operation))
}

pub fn is_buffer_intrinsic(name: &str) -> bool {
    split_name(name).is_some()
}

fn action_of(operation: &'static str) -> Option<Action> {
    Some(match operation {
        "buffer.load" | "atomic.buffer.load" => Action::Load(Conversion::None),
        "buffer.load.format" => Action::Load(Conversion::Resource),
        "tbuffer.load" => Action::Load(Conversion::Typed),
        "buffer.load.lds" | "buffer.load.async.lds" => Action::LoadToLds,
        "buffer.store" => Action::Store(Conversion::None),
        "buffer.store.format" => Action::Store(Conversion::Resource),
        "tbuffer.store" => Action::Store(Conversion::Typed),
        _ => Action::Atomic(operation.strip_prefix("buffer.atomic.")?),
    })
}

struct Arguments<'a> {
    rest: std::slice::Iter<'a, Operand>,
    registers: &'a Registers<'a>,
}

impl Arguments<'_> {
    fn register(&mut self) -> Option<Typed> {
        self.registers.typed(self.rest.next()?)
    }

    fn immediate(&mut self) -> Option<i64> {
        self.rest.next()?.imm()
    }

    /// The outer `None` is an argument that should be there and is not.
    fn only_if<T>(
        &mut self,
        is_there: bool,
        take: fn(&mut Self) -> Option<T>,
    ) -> Option<Option<T>> {
        if is_there {
            take(self).map(Some)
        } else {
            Some(None)
        }
    }
}

impl Call {
    pub fn parse(
        name: &'static str,
        instr: &Instr,
        registers: &Registers,
    ) -> Result<Call, Unsupported> {
        let known =
            split_name(name).and_then(|(is_indexed, rest)| Some((is_indexed, action_of(rest)?)));
        let (is_indexed, action) =
            known.ok_or_else(|| Unsupported(format!("unknown intrinsic {name}")))?;
        Call::read(name, action, is_indexed, instr, registers).ok_or_else(|| {
            Unsupported(format!(
                "the operands of `{instr}` do not fit the intrinsic"
            ))
        })
    }

    fn read(
        name: &'static str,
        action: Action,
        is_indexed: bool,
        instr: &Instr,
        registers: &Registers,
    ) -> Option<Call> {
        let results = instr
            .operands
            .get(..instr.result_count)?
            .iter()
            .map(|result| registers.typed(result));
        let results: Vec<_> = results.collect::<Option<_>>()?;
        let (data_count, result_counts) = match action {
            Action::Load(_) => (0, 1..=2),
            Action::LoadToLds => (0, 0..=0),
            Action::Store(_) => (1, 0..=0),
            Action::Atomic(operation) => (1 + usize::from(operation == "cmpswap"), 1..=1),
        };
        let to_lds = action == Action::LoadToLds;
        let is_typed = matches!(
            action,
            Action::Load(Conversion::Typed) | Action::Store(Conversion::Typed)
        );
        let mut arguments = Arguments {
            rest: instr.operands.get(instr.result_count + 1..)?.iter(),
            registers,
        };
        let data: Vec<_> = (0..data_count)
            .map(|_| arguments.register())
            .collect::<Option<_>>()?;
        let resource = arguments.register()?;
        let lds_address = arguments.only_if(to_lds, Arguments::register)?;
        let shape = match arguments.only_if(to_lds, Arguments::immediate)? {
            Some(bytes) => Shape {
                lanes: 1,
                element_bits: u32::from(u8::try_from(bytes).ok()?) * 8,
            },
            None => Shape::of(data.first().or(results.first())?.ty)?,
        };
        let call = Call {
            name,
            action,
            result: results.first().copied(),
            status: results.get(1).copied(),
            data,
            shape,
            resource,
            index: arguments.only_if(is_indexed, Arguments::register)?,
            offset: arguments.register()?,
            scalar_offset: arguments.register()?,
            format: arguments.only_if(is_typed, Arguments::immediate)?,
            lds: lds_address.zip(arguments.only_if(to_lds, Arguments::immediate)?),
            auxiliary: arguments.immediate()?,
            memory: instr.memory.first().cloned(),
        };
        result_counts.contains(&results.len()).then_some(call)
    }
}
