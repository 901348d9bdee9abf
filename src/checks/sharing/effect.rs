//! What each instruction means for the memory that waves share.

use crate::checks::waits::Program;
use crate::code::{Function, Instruction, ItemId, Role};
use crate::gpu::{Counter, Feature, Generation};
use crate::isa::{Action, Cache, Class, Operation, Unit};

/// Operations of one wave that finish in the order of their issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stream {
    Lds,
    /// All that counts on vmcnt, as direct loads do.
    Vector,
    Async,
    Tensor,
    /// Accesses to global memory. Which waits order those is the memory model's to say, and the
    /// `waits` check holds the code to it. So here each is done at once.
    Global,
}

pub type PerStream<T> = [T; 5];

impl Stream {
    pub const IN_LDS: [Stream; 4] = [Stream::Lds, Stream::Vector, Stream::Async, Stream::Tensor];

    /// How many can be unfinished at once. Issue stalls while the counter is full.
    pub fn capacity(self, generation: Generation) -> u32 {
        let counter = match self {
            Stream::Lds => Counter::Ds,
            Stream::Vector => Counter::Load,
            Stream::Async | Stream::Tensor => return 63,
            Stream::Global => return 0,
        };
        counter.max(generation).unwrap_or(0).into()
    }

    /// A wait on its counter, as the other findings spell one.
    pub fn wait(self, count: u32, generation: Generation) -> String {
        let name = match self {
            Stream::Lds => Counter::Ds.name(generation),
            Stream::Vector | Stream::Global => Counter::Load.name(generation),
            Stream::Async => "asynccnt",
            Stream::Tensor => "tensorcnt",
        };
        format!(
            "{name}({})",
            count.min(self.capacity(generation).saturating_sub(1))
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Read,
    Write,
    /// An atomic, or what the IR calls atomic or volatile. Two of these never race.
    AtomicRead,
    AtomicWrite,
}

impl Use {
    pub fn writes(self) -> bool {
        matches!(self, Use::Write | Use::AtomicWrite)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Use::AtomicRead | Use::AtomicWrite)
    }

    pub fn conflicts_with(self, other: Use) -> bool {
        (self.writes() || other.writes()) && !(self.is_atomic() && other.is_atomic())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The stream of its part in LDS, if it may have one.
    pub in_lds: Option<Stream>,
    /// It may touch global memory, and the IR says whether it is atomic.
    pub in_global: bool,
    pub how: Use,
    /// It is not known whether the source made it atomic.
    pub may_be_atomic: bool,
}

impl Access {
    /// Whether it goes between LDS and memory, unordered with the wave's other LDS accesses.
    pub fn is_copy(self) -> bool {
        self.in_lds.is_some_and(|stream| stream != Stream::Lds)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meeting {
    Barrier,
    Signal,
    Await,
    /// A named barrier, or one in LDS. Who meets whom there is not followed.
    Other,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Effect {
    /// Whether it counts in each stream.
    pub counts: PerStream<bool>,
    /// How many of each stream may be unfinished after it.
    pub waits: PerStream<Option<u8>>,
    pub access: Option<Access>,
    pub meeting: Option<Meeting>,
    /// Its result may be how this wave learns that another is ready.
    pub may_poll: bool,
}

/// The numbers by which split barriers name the work-group's own, and the cluster's.
const GROUP_BARRIER: u16 = -1i16 as u16;
const CLUSTER_BARRIER: u16 = -3i16 as u16;

impl Effect {
    pub fn of(program: &Program, id: ItemId) -> Effect {
        let mut effect = Effect::default();
        let Some(instruction) = program.instruction(id) else {
            return effect;
        };
        let count = || instruction.constant().map(|count| count.min(255) as u8);
        match (instruction.class, instruction.opcode.operation) {
            (Class::Salu | Class::Valu(_), _) => {}
            // A callee starts by waiting for these.
            (Class::Call, _) => effect.waits[..=Stream::Vector as usize].fill(Some(0)),
            (Class::Wait, operation) => {
                let wait = instruction.wait();
                effect.waits[Stream::Lds as usize] = wait[Counter::Ds];
                effect.waits[Stream::Vector as usize] = wait[Counter::Load];
                if operation == Operation::WaitIdle {
                    effect.waits = [Some(0); 5];
                }
            }
            (_, Operation::WaitAsync) => effect.waits[Stream::Async as usize] = count(),
            (_, Operation::WaitTensor) => effect.waits[Stream::Tensor as usize] = count(),
            (Class::Barrier, _) => {
                effect.meeting = Some(Meeting::Barrier);
                if program.code.subtarget.has(Feature::AutoWaitBeforeBarrier) {
                    effect.waits = [Some(0); 5];
                }
            }
            (Class::SplitBarrier, operation) => {
                effect.meeting = match (operation, instruction.constant().map(|id| id as u16)) {
                    (_, Some(CLUSTER_BARRIER)) => None,
                    (Operation::SignalBarrier, Some(GROUP_BARRIER)) => Some(Meeting::Signal),
                    (Operation::WaitBarrier, Some(GROUP_BARRIER)) => Some(Meeting::Await),
                    _ => Some(Meeting::Other),
                };
            }
            (_, Operation::Arrive | Operation::SynchronizeWaves) => {
                effect.meeting = Some(Meeting::Other);
            }
            (Class::Cache(Cache::WriteBack | Cache::Invalidate | Cache::OldInvalidate), _) => {
                effect.counts[Stream::Vector as usize] = true;
            }
            (Class::Memory(unit, action), _) => {
                effect.add_access(program, id, instruction, unit, action)
            }
            _ => {}
        }
        effect
    }

    fn add_access(
        &mut self,
        program: &Program,
        id: ItemId,
        instruction: &Instruction,
        unit: Unit,
        action: Action,
    ) {
        use Operation::*;
        let (operation, subtarget) = (instruction.opcode.operation, &program.code.subtarget);
        let has_result = instruction.operand(Role::Result).is_some();
        let (is_in_lds, is_in_global) = program.spaces_of(id);
        let in_lds = match operation {
            CopyToLds(_) | CopyFromLds(_) => Some(Stream::Async),
            CopyTensor | CopyTensorFromLds => Some(Stream::Tensor),
            _ if action == Action::Untracked => return,
            _ if action == Action::DirectLoad => Some(Stream::Vector),
            _ if unit == Unit::Lds || unit == Unit::Flat && is_in_lds => Some(Stream::Lds),
            _ => None,
        };
        if let Some(stream) = in_lds {
            self.counts[stream as usize] = true;
        }
        let is_vector = !matches!(unit, Unit::Lds | Unit::Gds | Unit::Scalar);
        if is_vector
            && action != Action::Untracked
            && (has_result || !subtarget.has(Feature::Vscnt))
        {
            self.counts[Stream::Vector as usize] = true;
        }

        // These have no address, or none that their operands show.
        if action == Action::Query
            || matches!(operation, Append | Consume | RayStack | AtomicFromMemory)
        {
            return;
        }
        let is_ordered = program.is_atomic_or_volatile(id);
        let is_atomic = action == Action::Atomic || is_ordered == Some(true);
        let writes = match operation {
            CopyToLds(_) | CopyTensor => true,
            _ => matches!(action, Action::Store | Action::Atomic | Action::DirectLoad),
        };
        let cache = instruction.modifiers.cache;
        let is_coherent = cache.glc || cache.scc || cache.scope > Default::default();
        let may_be_atomic = is_ordered.is_none() && !is_atomic;
        self.may_poll = is_atomic || may_be_atomic && (in_lds.is_some() || is_coherent);
        let access = Access {
            in_lds,
            in_global: is_in_global
                && is_ordered.is_some()
                && matches!(operation, Load | Store | Atomic(_))
                && action != Action::DirectLoad,
            how: match (writes, is_atomic && action != Action::DirectLoad) {
                (false, false) => Use::Read,
                (true, false) => Use::Write,
                (false, true) => Use::AtomicRead,
                (true, true) => Use::AtomicWrite,
            },
            may_be_atomic: may_be_atomic && in_lds == Some(Stream::Lds),
        };
        self.access = (access.in_lds.is_some() || access.in_global).then_some(access);
    }
}

/// A function with the effect of each item.
pub struct Effects<'a> {
    pub code: &'a Function<'a>,
    pub all: Vec<Effect>,
    pub knows_intent: bool,
}

impl<'a> Effects<'a> {
    pub fn new(program: &Program<'a>) -> Effects<'a> {
        let ids = 0..program.ops.len() as ItemId;
        Effects {
            code: program.code,
            knows_intent: program.knows_intent,
            all: ids.map(|id| Effect::of(program, id)).collect(),
        }
    }

    pub fn of(&self, id: ItemId) -> &Effect {
        &self.all[id as usize]
    }

    pub fn accesses(&self) -> impl Iterator<Item = (ItemId, Access)> {
        (0..)
            .zip(&self.all)
            .filter_map(|(id, effect)| Some((id, effect.access?)))
    }

    pub fn has_meeting(&self, wanted: impl Fn(Meeting) -> bool) -> bool {
        self.all
            .iter()
            .filter_map(|effect| effect.meeting)
            .any(wanted)
    }

    pub fn has_barrier(&self) -> bool {
        self.has_meeting(|_| true)
    }

    pub fn has_copies(&self) -> bool {
        self.accesses().any(|(_, access)| access.is_copy())
    }

    pub fn leave_out_global_memory(&mut self) {
        for effect in &mut self.all {
            effect.access = effect.access.filter(|access| access.in_lds.is_some());
            if let Some(access) = &mut effect.access {
                access.in_global = false;
            }
        }
    }
}
