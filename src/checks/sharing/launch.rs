//! How a kernel is launched: as the user, its IR or its metadata state, or else by a guess.

use serde::{Deserialize, Serialize};

use super::size::Size;
use crate::code::{Entry, Function, Operand};
use crate::gpu::{RegFile, Span};
use crate::isa::{Class, Operation};
use crate::run::launch::MOST_WORK_ITEMS;
use crate::run::machine::partial::Dispatch;
use crate::syntax::asm::{Argument, Descriptor, Kernels, Passed};

const USUAL_WORK_ITEMS: u32 = 256;

/// What the user says of the launch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stated {
    pub group_size: Option<[u32; 3]>,
    /// Each by its name in the metadata, or by its position from 0.
    pub arguments: Vec<(String, u64)>,
}

pub struct Launch<'a> {
    code: &'a Function<'a>,
    pub size: Size,
    pub descriptor: Option<Descriptor>,
    /// Whether it starts with the work-items' ids in its first VGPRs.
    has_ids: bool,
    pub arguments: &'a [Argument],
    stated: &'a Stated,
}

impl<'a> Launch<'a> {
    /// `in_ir` is the size that the IR gives it, if that has it as a kernel.
    pub fn new(
        code: &'a Function<'a>,
        name: &str,
        kernels: &'a Kernels,
        in_ir: Option<Size>,
        stated: &'a Stated,
    ) -> Launch<'a> {
        let mut launch = Launch {
            code,
            size: Size::OneWave,
            descriptor: None,
            // Code that ends the program and that no compiler has made is taken for a kernel.
            has_ids: code.entry != Entry::Callee
                && !code.is_compiled
                && code.items.iter().any(|item| item.class == Class::End),
            arguments: &[],
            stated,
        };
        if code.entry != Entry::Callee {
            launch.descriptor = kernels.descriptor(name);
        }
        let is_kernel = launch.descriptor.is_some() || in_ir.is_some();
        launch.has_ids |= is_kernel;
        let metadata = launch
            .descriptor
            .as_ref()
            .and_then(|_| kernels.metadata(name));
        launch.arguments = metadata.map_or(&[], |metadata| &metadata.arguments);
        let in_metadata =
            metadata.map(
                |metadata| match (metadata.required_size, metadata.most_work_items) {
                    (Some(size), _) => Size::Exact(size),
                    (None, Some(most)) if most < MOST_WORK_ITEMS => Size::AtMost(most),
                    _ => Size::Unstated,
                },
            );
        let own = in_ir.or(in_metadata);
        launch.size = match (own.filter(|size| size.is_legal()), stated.group_size) {
            // One flag serves all kernels of a run, so it yields to one that cannot have that size.
            (Some(own), Some(size)) if !own.allows(size) => own,
            (_, Some(size)) if launch.has_ids => Size::Exact(size),
            _ if !is_kernel => Size::OneWave,
            (own, _) => own.unwrap_or(Size::Unstated),
        };
        launch
    }

    /// The size to try first.
    pub fn first_shape(&self) -> [u32; 3] {
        match self.size {
            Size::Exact(size) => size,
            Size::Flat(count) | Size::AtMost(count) => [count, 1, 1],
            Size::Unstated => [USUAL_WORK_ITEMS, 1, 1],
            Size::OneWave => [self.code.subtarget.wave_size(), 1, 1],
        }
    }

    /// Whether several waves run, which may then race.
    pub fn has_group(&self) -> bool {
        self.first_shape().iter().product::<u32>() > self.code.subtarget.wave_size()
            && !self.is_for_one_work_item()
    }

    pub fn has_scratch(&self) -> bool {
        self.descriptor.as_ref().is_some_and(|it| it.has_scratch)
    }

    /// A kernel that never asks which work-item it is was written for one, unless it says otherwise.
    fn is_for_one_work_item(&self) -> bool {
        if matches!(self.size, Size::Exact(_) | Size::Flat(_)) {
            return false;
        }
        let is_id = |span: Span| span.range().file == RegFile::Vgpr && span.range().first == 0;
        for instruction in self
            .code
            .items
            .iter()
            .filter_map(|item| item.instruction.as_ref())
        {
            let operands = instruction.halves().flat_map(|half| &half.operands);
            let mut reads = operands.filter(|it| it.is_read()).filter_map(Operand::span);
            if reads.any(is_id) || instruction.opcode.operation == Operation::CountLowLanes {
                return false;
            }
            if instruction.writes().any(is_id) {
                break;
            }
        }
        true
    }

    /// The arguments that the user has given values, each with its position.
    pub fn stated_arguments(&self) -> impl Iterator<Item = (usize, u64)> {
        let stated = self.stated.arguments.iter();
        stated.filter_map(|(name, value)| Some((self.position_of(name)?, *value)))
    }

    fn position_of(&self, name: &str) -> Option<usize> {
        let named = || {
            self.arguments
                .iter()
                .position(|argument| argument.name == name)
        };
        let position = name.parse().ok().or_else(named)?;
        (self.arguments.get(position)?.kind() == Passed::Number).then_some(position)
    }

    /// The user's flags that do not fit this function.
    pub fn unused_flags(&self) -> Vec<String> {
        let size = self
            .stated
            .group_size
            .filter(|size| self.size != Size::Exact(*size));
        let names = self.stated.arguments.iter().map(|(name, _)| name);
        let unknown = names.filter(|name| self.position_of(name).is_none());
        let sizes = size.map(|_| "--group-size".to_owned()).into_iter();
        sizes
            .chain(unknown.map(|name| format!("--arg {name}")))
            .collect()
    }

    pub fn dispatch(&self, shape: [u32; 3]) -> Dispatch {
        let subtarget = &self.code.subtarget;
        let mut dispatch = Dispatch::new(subtarget, shape, self.descriptor.clone(), self.has_ids);
        dispatch.pass_all_but_numbers(self.arguments);
        for (position, value) in self.stated_arguments() {
            dispatch.pass(&self.arguments[position], value);
        }
        dispatch
    }
}
