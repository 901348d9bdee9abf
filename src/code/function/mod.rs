//! A whole function: its instructions in layout order, and where control goes between them.

mod builder;
mod conditions;
mod flow;
mod from_asm;
mod from_mir;
mod inline_asm;
mod item;
mod jumps;
mod mir_text;
mod outline;
mod paths;
mod pointers;
mod subroutines;
mod wave_size;

use std::borrow::Cow;

pub use flow::{Flow, Way};
pub use item::{Context, FATAL_TRAP, Gap, Item, ItemId, Origin};
pub use outline::Outline;
pub use paths::{Paths, Splitter};

use crate::gpu::Subtarget;
use crate::isa::Class;
use crate::syntax::mir::Instr;

/// How control comes into a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// The hardware starts it, with nothing in flight.
    Kernel,
    /// As `Kernel`, and it may fall into another part of the shader.
    Shader,
    Callee,
}

/// The function that a direct call goes to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Name(String),
    Address(u64),
}

#[derive(Debug)]
pub struct Function<'a> {
    /// With the wave size and the modes that the function's descriptor states.
    pub subtarget: Subtarget,
    pub entry: Entry,
    /// In layout order. Those of assembly start with one for each of its statements.
    pub items: Vec<Item<'a>>,
    pub flow: Flow,
    /// The calls of assembly whose callee can be worked out.
    pub calls: Vec<(ItemId, Callee)>,
    /// MIR's fences, which become no code, each with the item that it follows.
    pub fences: Vec<(ItemId, &'a Instr)>,
    /// LLVM made it.
    pub is_compiled: bool,
    /// The last items are copies of subroutines, one for each call. This has the original of each.
    originals: Vec<ItemId>,
}

impl<'a> Function<'a> {
    pub fn item(&self, id: ItemId) -> &Item<'a> {
        &self.items[id as usize]
    }

    /// How many items there are without the copies of subroutines.
    pub fn own_items(&self) -> ItemId {
        (self.items.len() - self.originals.len()) as ItemId
    }

    /// The item itself, unless it is a copy.
    pub fn original(&self, id: ItemId) -> ItemId {
        let copy = id.checked_sub(self.own_items());
        copy.map_or(id, |index| self.originals[index as usize])
    }

    /// The item as assembly spells it; a label without its colon.
    pub fn text(&self, id: ItemId) -> Cow<'_, str> {
        let item = self.item(id);
        match &item.origin {
            Origin::Assembly(statement) => Cow::Borrowed(statement.shown()),
            Origin::Inline(_, text) => Cow::Borrowed(text),
            Origin::Mir(instr) => mir_text::as_assembly(instr, item, self.subtarget.gpu).into(),
            Origin::Block(number) => format!("bb.{number}").into(),
            Origin::End(_) if item.class == Class::Label => "; end".into(),
            Origin::End(_) => mir_text::EPILOG.into(),
        }
    }

    /// The first instruction after `id` in layout.
    pub fn next_instruction(&self, id: ItemId) -> Option<ItemId> {
        (id + 1..self.items.len() as ItemId).find(|next| !self.item(*next).is_marker())
    }

    /// Refuses code with an instruction that `matters` and that only other GPUs have.
    pub fn require_native(&self, matters: impl Fn(&Item) -> bool) -> Result<(), Gap> {
        let is_foreign = |item: &Item| item.instruction.as_ref().is_some_and(|it| it.is_foreign);
        match self
            .items
            .iter()
            .find(|item| is_foreign(item) && matters(item))
        {
            Some(item) => Err(item
                .origin
                .gap("does not exist on this GPU: is --mcpu right?")),
            None => Ok(()),
        }
    }

    /// Assembly that just stops may be a shader part, or end in `unreachable`. Its MIR knows which.
    pub fn settle_end(&mut self, has_epilog: bool) {
        if let Some(last) = self.items.last_mut()
            && last.context.contains(Context::GUESSED)
        {
            last.class = if has_epilog {
                Class::Epilog
            } else {
                Class::Label
            };
            last.context = Context::empty();
        }
    }
}
