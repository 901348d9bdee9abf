//! Which copies to and from LDS may be pending, on every path, whatever their addresses.
//!
//! **State.** For each stream and each number of async marks set since, the youngest copy that may
//! be pending, with its age: how many operations of its stream came after it. Older copies finish
//! first, so the youngest stands for all.
//!
//! **Transfer.** An operation ages its stream, and a wait for N ends what is at least N old. A mark
//! adds one to each number of marks. `wait.asyncmark(N)` makes due what has more than N behind it,
//! which must then be over before the wave next touches memory, meets others or leaves.
//!
//! **Join.** The lesser age. Ages and numbers of marks are bounded, so the solver ends.

use std::collections::BTreeMap;

use super::effect::{Effects, Stream, Use};
use crate::code::ItemId;
use crate::graph::{self, BlockId, Dataflow, Edge};
use crate::isa::Class;
use crate::syntax::asm::AsyncMark;

/// LLVM itself keeps no more marks than this apart.
const MOST_MARKS: u16 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// With the marks since.
    Marked(u16),
    /// With the item after which the wait on marks stands.
    Due(ItemId),
    /// This one only says that an access may meet it.
    Pending(Use),
}

/// Each with the copy's age, and the copy.
type State = BTreeMap<(Stream, Standing), (u32, ItemId)>;

/// An instruction that comes while a copy may be pending.
#[derive(Clone, Copy, Debug)]
pub struct Overlap {
    pub copy: ItemId,
    pub consumer: ItemId,
    pub stream: Stream,
    /// The count that would end the copy.
    pub count: u32,
}

#[derive(Default)]
pub struct Log {
    /// Accesses to LDS beside a copy that the `waits` check does not follow.
    pub accesses: Vec<Overlap>,
    /// Copies that a wait on marks should have ended.
    pub broken_promises: Vec<Overlap>,
}

struct Copies<'a> {
    effects: &'a Effects<'a>,
    /// Each with the item after which it stands, in order.
    marks: &'a [(ItemId, AsyncMark)],
    /// Whether a direct load is asynchronous. `None` if only the IR could say.
    is_async: &'a dyn Fn(ItemId) -> Option<bool>,
}

pub fn analyze(
    effects: &Effects,
    marks: &[(ItemId, AsyncMark)],
    is_async: &dyn Fn(ItemId) -> Option<bool>,
) -> Log {
    let (copies, mut log) = (
        Copies {
            effects,
            marks,
            is_async,
        },
        Log::default(),
    );
    graph::solve(&effects.code.flow.graph, &copies, &mut log);
    log.accesses
        .sort_by_key(|overlap| (overlap.consumer, overlap.count));
    log.accesses.dedup_by_key(|overlap| overlap.consumer);
    log
}

fn add(state: &mut State, key: (Stream, Standing), copy: (u32, ItemId)) -> bool {
    let is_younger = state.get(&key).is_none_or(|known| copy.0 < known.0);
    if is_younger {
        state.insert(key, copy);
    }
    is_younger
}

impl Dataflow for Copies<'_> {
    type State = State;
    type Log = Log;

    fn entry_state(&self) -> State {
        State::new()
    }

    fn transfer(&self, block: BlockId, state: &mut State, mut log: Option<&mut Log>) {
        let items = self.effects.code.flow.items(block);
        let first = self.marks.partition_point(|(id, _)| *id < items.start);
        let mut marks = self.marks[first..].iter().peekable();
        for id in items {
            self.step(id, state, log.as_deref_mut());
            while let Some((_, mark)) = marks.next_if(|(own, _)| *own == id) {
                pass_mark(state, id, *mark);
            }
        }
    }

    fn join(&self, _: Edge, from: &State, into: &mut State, _: Option<&mut Log>) -> bool {
        from.iter().fold(false, |changed, (key, copy)| {
            add(into, *key, *copy) | changed
        })
    }
}

fn pass_mark(state: &mut State, id: ItemId, mark: AsyncMark) {
    for ((stream, standing), copy) in std::mem::take(state) {
        let standing = match (standing, mark) {
            (Standing::Marked(count), AsyncMark::Set) => {
                Standing::Marked(MOST_MARKS.min(count + 1))
            }
            (Standing::Marked(count), AsyncMark::Wait(spared)) if count > spared => {
                Standing::Due(id)
            }
            _ => standing,
        };
        add(state, (stream, standing), copy);
    }
}

impl Copies<'_> {
    fn step(&self, id: ItemId, state: &mut State, mut log: Option<&mut Log>) {
        let (effect, class) = (self.effects.of(id), self.effects.code.item(id).class);
        let generation = self.effects.code.subtarget.generation();
        let in_lds = effect
            .access
            .and_then(|access| Some((access.in_lds?, access.how)));
        let leaves = matches!(class, Class::Call | Class::TailCall | Class::Return);
        let relies = effect.access.is_some() || effect.meeting.is_some() || leaves;
        state.retain(|&(stream, standing), (age, copy)| {
            if effect.waits[stream as usize].is_some_and(|count| u32::from(count) <= *age) {
                return false;
            }
            let overlap = Overlap {
                copy: *copy,
                consumer: id,
                stream,
                count: *age,
            };
            let meets = |how: Use| {
                in_lds.is_some_and(|(own, used)| own != stream && used.conflicts_with(how))
            };
            match (standing, &mut log) {
                (Standing::Due(_), Some(log)) if relies => log.broken_promises.push(overlap),
                (Standing::Pending(how), Some(log)) if meets(how) => log.accesses.push(overlap),
                _ => {}
            }
            *age += u32::from(effect.counts[stream as usize]);
            *age < stream.capacity(generation) && !(relies && matches!(standing, Standing::Due(_)))
        });
        if let Some((stream, how)) = in_lds.filter(|(stream, _)| *stream != Stream::Lds) {
            let is_async = if stream == Stream::Vector {
                (self.is_async)(id)
            } else {
                Some(true)
            };
            if is_async == Some(true) {
                state.insert((stream, Standing::Pending(how)), (0, id));
            }
            if is_async != Some(false) && !self.marks.is_empty() {
                state.insert((stream, Standing::Marked(0)), (0, id));
            }
        }
    }
}
