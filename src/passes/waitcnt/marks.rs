//! Asynchronous copies, and the marks by which the source waits for them.
//!
//! A copy claims no register and no LDS. `ASYNCMARK` notes the youngest copy on each channel, and
//! `WAIT_ASYNCMARK N` waits for what all but the last N marks have noted.

use super::model::Kinds;
use super::operation::Operation;
use super::queue::Queue;
use crate::finding::{Quirk, Quirks};
use crate::syntax::mir::Encoding;

/// A counter that nothing but asynchronous copies count on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Async,
    Tensor,
}

impl Channel {
    pub const ALL: [Channel; 2] = [Channel::Async, Channel::Tensor];
    /// The largest count that is still a wait.
    const MAX_COUNT: u32 = 62;

    pub fn of(operation: &Operation) -> Option<Channel> {
        if !operation.loads() && !operation.stores() {
            None
        } else if operation.is(Encoding::TENSOR_CNT) {
            Some(Channel::Tensor)
        } else {
            operation.is(Encoding::ASYNC_CNT).then_some(Channel::Async)
        }
    }

    /// The register by which MIR keeps a copy and a wait for it in order.
    pub fn register(self) -> &'static str {
        match self {
            Channel::Async => "asynccnt",
            Channel::Tensor => "tensorcnt",
        }
    }

    pub fn wait_opcode(self) -> &'static str {
        match self {
            Channel::Async => "S_WAIT_ASYNCCNT",
            Channel::Tensor => "S_WAIT_TENSORCNT",
        }
    }
}

/// A count for each `Channel`.
pub type ChannelWait = [Option<u8>; 2];

/// The number of a copy on each `Channel` and then on loadcnt, or 0 for none.
type Mark = [u32; 3];
const ON_LOADCNT: usize = 2;

/// A join keeps no more marks than this, or a loop that only adds marks would never settle.
const MAX_MARKS: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Marks {
    channels: [Queue; 2],
    /// Oldest first.
    marks: Vec<Mark>,
    /// What the next mark will note.
    latest: Mark,
}

impl Marks {
    pub fn is_busy(&self, channel: Channel) -> bool {
        !self.channels[channel as usize].kinds.is_empty()
    }

    pub fn start(&mut self, channel: Channel) {
        let queue = &mut self.channels[channel as usize];
        queue.push(Kinds::VECTOR, 1);
        self.latest[channel as usize] = queue.issued();
    }

    /// The youngest operation of `loads` is an asynchronous copy.
    pub fn note_load(&mut self, loads: &Queue) {
        self.latest[ON_LOADCNT] = loads.issued();
    }

    pub fn mark(&mut self, quirks: Quirks) {
        self.marks.push(self.latest);
        if quirks.has(Quirk::MarkForgetsEarlierCopies) {
            self.latest = Mark::default();
        }
    }

    /// Forgets all but the last `kept` marks. Returns the wait for their copies on the channels,
    /// and the age of their youngest copy among `loads`.
    pub fn retire(&mut self, mut kept: usize, loads: &Queue) -> (ChannelWait, Option<u32>) {
        // A full list may have lost its oldest marks at a join.
        if self.marks.len() == MAX_MARKS {
            kept = kept.min(MAX_MARKS - 1);
        }
        let retired = self.marks.len().saturating_sub(kept);
        let Some(youngest) = self.marks.drain(..retired).next_back() else {
            return Default::default();
        };
        let [on_async, on_tensor, on_loads] = self.ages(youngest, loads);
        let count = |age: u32| age.min(Channel::MAX_COUNT) as u8;
        ([on_async.map(count), on_tensor.map(count)], on_loads)
    }

    pub fn complete(&mut self, channel: Channel, count: u8) {
        let queue = &mut self.channels[channel as usize];
        queue.keep(count.into());
        if count == 0 {
            queue.kinds = Kinds::empty();
        }
    }

    fn queues<'a>(&'a self, loads: &'a Queue) -> [&'a Queue; 3] {
        [&self.channels[0], &self.channels[1], loads]
    }

    fn ages(&self, mark: Mark, loads: &Queue) -> Ages {
        let queues = self.queues(loads);
        std::array::from_fn(|index| queues[index].age_of(mark[index]))
    }

    /// The next mark and then those made, youngest first, in a form that outlasts a join of `loads`.
    pub fn by_age(&self, loads: &Queue) -> Vec<Ages> {
        if self.marks.is_empty() && self.latest == Mark::default() {
            return Vec::new();
        }
        let marks = [&self.latest].into_iter().chain(self.marks.iter().rev());
        marks.map(|mark| self.ages(*mark, loads)).collect()
    }

    /// `sides` are `by_age` of the two states before the join, and `loads` has been joined since.
    /// Says whether a wait could now be tighter.
    pub fn join(&mut self, other: &Marks, sides: [Vec<Ages>; 2], loads: &Queue) -> bool {
        let mut is_tighter = false;
        for (own, other) in self.channels.iter_mut().zip(&other.channels) {
            is_tighter |= own.join(other);
        }
        let [own, other] = sides;
        let queues = self.queues(loads);
        let mut joined = Vec::new();
        for rank in 0..own.len().max(other.len()).min(MAX_MARKS + 1) {
            let mut mark = Mark::default();
            for (index, queue) in queues.iter().enumerate() {
                let [own, other] = [&own, &other].map(|side| side.get(rank)?[index]);
                let youngest = own.into_iter().chain(other).min();
                is_tighter |= youngest != own;
                mark[index] = youngest.map_or(0, |age| queue.issued() - age);
            }
            joined.push(mark);
        }
        joined.reverse();
        self.latest = joined.pop().unwrap_or_default();
        self.marks = joined;
        is_tighter
    }
}

/// For each place of a `Mark`, how many operations followed the copy, if it is still in flight.
type Ages = [Option<u32>; 3];
