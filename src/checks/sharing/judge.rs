//! Puts together what the proofs and the runs find in one function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::conflict::{Conflict, Doubt, Gap};
use super::copies::{self, Overlap};
use super::effect::{Effects, Meeting, Stream};
use super::explore::{Exploration, explore};
use super::findings::{Describer, why_unreached};
use super::launch::Launch;
use super::ruling::{Fault, Ruling};
use super::signals;
use super::size::Size;
use super::source::{Blame, Source};
use crate::checks::site::Site;
use crate::checks::waits::{MOST_DOUBTFUL_ACCESSES, Program};
use crate::code::{Context, Function, ItemId};
use crate::isa::Class;
use crate::run::memory::Space;
use crate::syntax::asm::{AsyncMark, Kernels};

pub struct Judge<'a> {
    program: &'a Program<'a>,
    effects: &'a Effects<'a>,
    launch: &'a Launch<'a>,
    describer: Describer<'a>,
    ruling: Ruling,
}

impl<'a> Judge<'a> {
    pub fn new(
        program: &'a Program<'a>,
        site: Site<'a>,
        effects: &'a Effects<'a>,
        launch: &'a Launch<'a>,
    ) -> Self {
        Judge {
            program,
            effects,
            launch,
            describer: Describer { site, launch },
            ruling: Ruling::default(),
        }
    }

    pub fn rule(mut self, kernels: &Kernels, source: Option<&Source>) -> Ruling {
        let (effects, code) = (self.effects, self.effects.code);
        let has_other_meetings = effects.has_meeting(|meeting| meeting == Meeting::Other);
        let seeks_races = self.launch.has_group() && !has_other_meetings;
        if effects.has_copies() || seeks_races {
            self.run(source, seeks_races);
        }
        if has_other_meetings {
            self.leave_open("its waves meet at a named barrier, or at one in LDS", None);
        } else if self.launch.size == Size::OneWave && effects.has_barrier() {
            self.leave_open("nothing says how its waves start", None);
        } else if seeks_races && code.items.iter().any(|item| item.class == Class::Call) {
            self.leave_open("the functions that it calls are not run", None);
        }
        for flag in self.launch.unused_flags() {
            self.ruling
                .faults
                .push(Fault::new(self.describer.unused_flag(&flag)));
        }
        if self
            .ruling
            .faults
            .iter()
            .all(|fault| fault.conflict.is_none())
        {
            for (signal, access) in signals::without_wait(effects) {
                self.ruling
                    .faults
                    .push(Fault::new(self.describer.lone_signal(signal, access)));
            }
        }
        if effects.has_copies() {
            let marks = async_marks(code, kernels);
            self.add_copies(copies::analyze(effects, &marks, &|id| {
                self.program.is_async(id)
            }));
        }
        self.ruling
    }

    /// Only the first reason is given.
    fn leave_open(&mut self, reason: &str, place: Option<ItemId>) {
        if !std::mem::replace(&mut self.ruling.is_incomplete, true) {
            self.ruling
                .faults
                .push(Fault::new(self.describer.unexplored(reason, place)));
        }
    }

    fn run(&mut self, source: Option<&Source>, seeks_races: bool) {
        let exploration = explore(self.effects, self.launch);
        let (name, mut blames) = (self.describer.site.place.name, FxHashMap::default());
        for mut conflict in exploration.conflicts(self.launch) {
            if conflict.is_race() && !seeks_races {
                continue;
            }
            let blame = source.and_then(|source| {
                let run_ir = || source.blame(name, self.launch, &exploration, conflict.run);
                self.blame(&conflict, || {
                    *blames.entry(conflict.run).or_insert_with(run_ir)
                })
            });
            let is_compilers = blame == Some(Blame::LostBarrier);
            let shows_no_group = exploration.is_guess && !self.effects.has_barrier();
            if is_compilers {
                conflict.doubt = conflict.doubt.filter(|doubt| *doubt != Doubt::GroupSize);
            } else if conflict.bytes.space == Space::Global && shows_no_group {
                continue;
            }
            self.ruling.faults.push(Fault {
                finding: self.describer.conflict(&conflict, &exploration, blame),
                conflict: Some(conflict),
                is_compilers,
            });
        }
        self.add_coverage(&exploration);
    }

    fn blame(&self, conflict: &Conflict, run_ir: impl FnOnce() -> Blame) -> Option<Blame> {
        let is_inline = |id| self.program.code.item(id).context.contains(Context::INLINE);
        match conflict.gap {
            Gap::Wait => None,
            Gap::Barrier if is_inline(conflict.earlier.item) || is_inline(conflict.later.item) => {
                Some(Blame::Source)
            }
            Gap::Barrier => Some(run_ir()),
            // A wait that the IR asks for and the code lacks is reported by the `waits` check instead.
            Gap::WaitAtBarrier | Gap::Signal => self.program.knows_intent.then_some(Blame::Source),
        }
    }

    fn add_coverage(&mut self, exploration: &Exploration) {
        // With IR these are left to the `waits` check too, which can name LLVM's bugs.
        let conflicts = self.ruling.faults.iter().filter_map(|fault| fault.conflict);
        let shown = conflicts.filter(|it| !it.is_race() && self.program.knows_intent);
        let shown: FxHashSet<_> = shown.map(|conflict| conflict.later.item).collect();

        // What a copy that no run came to may meet is not known either.
        let unreached = exploration.unreached(self.effects);
        let is_copy = |id: &&ItemId| self.effects.of(**id).access.is_some_and(|it| it.is_copy());
        let first_unknown = unreached
            .iter()
            .find(is_copy)
            .copied()
            .unwrap_or(ItemId::MAX);
        let is_decided = |id: &ItemId| {
            *id < first_unknown
                && unreached.binary_search(id).is_err()
                && !exploration.is_doubtful(*id)
                && !shown.contains(id)
        };
        let accesses = self.effects.accesses().map(|(id, _)| id);
        self.ruling.decided = accesses.filter(is_decided).collect();
        if let Some(first) = unreached.first() {
            let reason = why_unreached(unreached.len(), exploration.is_always_cut());
            self.leave_open(&reason, Some(*first));
        }
    }

    fn add_copies(&mut self, pending: copies::Log) {
        let conflicts = self.ruling.faults.iter().filter_map(|fault| fault.conflict);
        let mut reported: FxHashSet<_> = conflicts.map(|conflict| conflict.later.item).collect();
        for overlap in &pending.broken_promises {
            let is_sure =
                overlap.stream != Stream::Vector || self.program.is_async(overlap.copy).is_some();
            reported.insert(overlap.consumer);
            self.ruling.faults.push(Fault {
                is_compilers: true,
                ..Fault::new(self.describer.broken_promise(overlap, is_sure))
            });
        }
        let decided = &self.ruling.decided;
        let is_open =
            |it: &&Overlap| !decided.contains(&it.consumer) && !reported.contains(&it.consumer);
        let open = pending
            .accesses
            .iter()
            .filter(is_open)
            .take(MOST_DOUBTFUL_ACCESSES);
        self.ruling
            .faults
            .extend(open.map(|overlap| Fault::new(self.describer.doubtful_access(overlap))));
    }
}

/// Each with the item that it follows.
fn async_marks(code: &Function, kernels: &Kernels) -> Vec<(ItemId, AsyncMark)> {
    let lines: Vec<u32> = code
        .items
        .iter()
        .map_while(|item| item.origin.line())
        .collect();
    let (Some(first), Some(last), true) = (lines.first(), lines.last(), lines.is_sorted()) else {
        return Vec::new();
    };
    let placed = |&(line, mark)| {
        (
            lines.partition_point(|own| *own <= line) as ItemId - 1,
            mark,
        )
    };
    kernels
        .async_marks(*first..*last)
        .iter()
        .map(placed)
        .collect()
}
