//! Conflicts as findings.

use super::conflict::{Conflict, Doubt, Gap};
use super::copies::Overlap;
use super::effect::{Stream, Use};
use super::explore::Exploration;
use super::launch::Launch;
use super::shadow::Visit;
use super::size::Size;
use super::source::Blame;
use crate::checks::site::{Site, mark, primary};
use crate::checks::waits::findings::{MISSING_WAIT, UNPROVED_WAIT};
use crate::code::{Category, ItemId};
use crate::finding::{Finding, Rule, Severity};
use crate::run::machine::partial::Input;
use crate::run::memory::Space;

const RACE: Rule = Rule {
    id: "race",
    severity: Severity::Error,
    summary: "Two waves of a work-group touch the same bytes, one of them writing, and nothing orders them.",
};

const UNEXPLORED: Rule = Rule {
    id: "unexplored",
    severity: Severity::Note,
    summary: "Some accesses to shared memory were not run, or not as asked, so a race may go unseen.",
};

pub const RULES: &[Rule] = &[RACE, UNEXPLORED];

const MOST_INPUTS_LISTED: usize = 8;

pub struct Describer<'a> {
    pub site: Site<'a>,
    pub launch: &'a Launch<'a>,
}

pub fn why_unreached(count: usize, is_always_cut: bool) -> String {
    let accesses = if count == 1 {
        "one access".to_owned()
    } else {
        format!("{count} accesses")
    };
    if is_always_cut {
        format!("each run took too long to reach {accesses}; --arg can give smaller inputs")
    } else {
        format!("no inputs were found that reach {accesses}; --arg can give some")
    }
}

fn verb(visit: &Visit) -> &'static str {
    match visit.how {
        Use::Read | Use::AtomicRead => "reads",
        Use::Write | Use::AtomicWrite => "writes",
    }
}

/// An unrolled kernel repeats one mistake many times, and a report shows those races as one.
fn broken_rule(conflict: &Conflict) -> Option<String> {
    let lack = match conflict.gap {
        Gap::Wait => return None,
        Gap::Barrier => "with no barrier",
        Gap::WaitAtBarrier => "with no wait before the barrier",
        Gap::Signal => "after its signal",
    };
    let (first, second) = (verb(&conflict.earlier), verb(&conflict.later));
    Some(format!("a wave {second} what another {first}, {lack}"))
}

fn why_only_warning(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::CopyIsSlower => {
            "nothing orders the two, but the copy must first read memory, so it is unlikely to overtake"
        }
        Doubt::GroupSize => "the size of the work-group is a guess: state it with --group-size",
        Doubt::OneWorkItem => {
            "all lanes store to one place, so the kernel may be meant for one work-item"
        }
        Doubt::Start => {
            "no kernel descriptor says how this code starts, so its first registers are a guess"
        }
        Doubt::MaybeAtomic => {
            "this is safe if both accesses are atomic, which assembly does not show"
        }
        Doubt::MaybeSignalled => {
            "a wave acts on a value that another may have written, so they may meet by a flag"
        }
        Doubt::Values => {
            "this is safe if both waves store the same values, which with invented data they do not"
        }
        Doubt::Lanes => "which lanes take part depends on invented data",
        Doubt::Address => "one of the addresses depends on invented data",
        Doubt::Path => "the run has taken a branch on a value that it could not work out",
    }
}

fn whose_fault(blame: Blame, gap: Gap) -> &'static str {
    match (blame, gap) {
        (Blame::Source, Gap::WaitAtBarrier) => {
            "the IR has the race too, as no fence asks for that wait: the fault is the source's"
        }
        (Blame::Source, _) => {
            "the IR has the race too: the fault is the source's, not the compiler's"
        }
        (Blame::LostBarrier, _) => {
            "the IR has no race, and passes more barriers than the code: the fault is the compiler's"
        }
        (Blame::NotInIr, _) => {
            "the IR has no race: the compiler has moved an access, or loads bytes that it does not use"
        }
        (Blame::Unknown, _) => {
            "whether the IR has the race too is not known, as it could not be run on the same inputs"
        }
    }
}

impl Describer<'_> {
    fn name(&self, id: ItemId) -> String {
        let text = self.site.code.text(id);
        format!("`{}`", text.split_whitespace().next().unwrap_or_default())
    }

    fn wait(&self, stream: Stream, count: u32) -> String {
        stream.wait(count, self.site.code.subtarget.generation())
    }

    /// Names the two instructions in the finding's fields.
    fn between(
        &self,
        finding: Finding,
        producer: ItemId,
        consumer: ItemId,
        needs: Option<String>,
    ) -> Finding {
        let code = self.site.code;
        Finding {
            producer: Some(code.text(producer).into_owned()),
            consumer: Some(code.text(consumer).into_owned()),
            producer_kind: Some(Category::of_item(code.item(producer))),
            consumer_kind: Some(Category::of_item(code.item(consumer))),
            needs,
            ..finding
        }
    }

    pub fn conflict(
        &self,
        conflict: &Conflict,
        exploration: &Exploration,
        blame: Option<Blame>,
    ) -> Finding {
        let Conflict {
            earlier,
            later,
            gap,
            ..
        } = *conflict;
        let range = conflict.bytes.range();
        let bytes = match conflict.bytes.space {
            Space::Lds => format!("LDS bytes {:#x} to {:#x}", range.start, range.end - 1),
            _ => self.global_bytes(range),
        };
        let (first, second) = (self.name(earlier.item), self.name(later.item));
        let wait = self.wait(earlier.stream, conflict.count);
        let (verb_of_first, verb_of_second) = (verb(&earlier), verb(&later));
        let pair = format!(
            "{second} in wave {} {verb_of_second} {bytes}, which {first} in wave {} {verb_of_first}",
            later.wave, earlier.wave
        );
        let (message, needs) = match gap {
            Gap::Wait => (
                format!(
                    "{second} {verb_of_second} {bytes} while {first}, which {verb_of_first} them, may be unfinished"
                ),
                Some(wait.clone()),
            ),
            Gap::Barrier => (format!("{pair}, with no barrier between them"), None),
            Gap::WaitAtBarrier => (
                format!("{pair} and may not have finished at the barrier"),
                Some(wait.clone()),
            ),
            Gap::Signal => (format!("{pair} after it has signalled the barrier"), None),
        };

        let does = |visit: &Visit| format!("wave {} {} here", visit.wave, verb(visit));
        let mut marks = match gap {
            Gap::Wait => vec![
                primary(later.item, format!("needs {wait} first")),
                mark(earlier.item, "may still be in flight"),
            ],
            _ => vec![
                primary(later.item, does(&later)),
                mark(earlier.item, does(&earlier)),
            ],
        };
        marks.extend(conflict.place.and_then(|place| match gap {
            Gap::Wait => Some(mark(place, "does not cover it")),
            Gap::WaitAtBarrier => Some(mark(place, format!("needs {wait} first"))),
            Gap::Signal => Some(mark(place, "orders only what comes before it")),
            Gap::Barrier => None,
        }));

        let mut notes = vec![self.run(exploration, conflict.run)];
        notes.extend(blame.map(|blame| whose_fault(blame, gap).to_owned()));
        notes.extend(
            conflict
                .doubt
                .map(|doubt| why_only_warning(doubt).to_owned()),
        );
        let is_sure = conflict.doubt.is_none() && blame != Some(Blame::NotInIr);
        let mut finding = match gap {
            Gap::Wait if is_sure => MISSING_WAIT.finding(message),
            Gap::Wait => UNPROVED_WAIT.finding(message),
            _ => RACE.finding(message),
        };
        if !is_sure {
            finding.severity = Severity::Warning;
        }
        // A fault of the compiler must not come to stand under one of the source.
        if matches!(blame, None | Some(Blame::Source)) {
            finding.cause = broken_rule(conflict);
        }
        self.between(
            self.site.locate(finding, marks, notes),
            earlier.item,
            later.item,
            needs,
        )
    }

    fn argument(&self, position: usize) -> String {
        match self.launch.arguments.get(position) {
            Some(argument) if !argument.name.is_empty() => {
                format!("argument {position} ({})", argument.name)
            }
            _ => format!("argument {position}"),
        }
    }

    fn global_bytes(&self, range: std::ops::Range<u64>) -> String {
        match crate::run::machine::partial::pointer_and_offset(range.start) {
            Some((position, offset)) if position < self.launch.arguments.len() => {
                let last = offset + (range.end - range.start - 1) as i64;
                format!("bytes {offset} to {last} of {}", self.argument(position))
            }
            _ => format!("global memory at {:#x}", range.start),
        }
    }

    /// The launch, and the inputs that chose the way.
    fn run(&self, exploration: &Exploration, position: usize) -> String {
        let ((inputs, run), [x, y, z]) = (&exploration.runs[position], exploration.shape);
        let mut causes = exploration.names.inputs_of(run.path);
        causes.sort_unstable();
        let described = |input: &Input| {
            let name = match *input {
                Input::Argument(offset) => match self
                    .launch
                    .arguments
                    .iter()
                    .position(|it| it.offset == offset)
                {
                    Some(position) => self.argument(position),
                    None => format!("the arguments' word at {offset:#x}"),
                },
                Input::GroupId(axis) => format!("group id {}", ['x', 'y', 'z'][axis]),
                _ => return None,
            };
            Some(format!("{name} = {}", inputs.value(*input)))
        };
        let mut parts = vec![match self.launch.size {
            Size::OneWave => "seen in a run of one wave".to_owned(),
            _ => format!("seen in a run of {x}x{y}x{z} work-items"),
        }];
        parts.extend(causes.iter().filter_map(described).take(MOST_INPUTS_LISTED));
        parts.join(", ")
    }

    fn overlap(&self, finding: Finding, overlap: &Overlap, note: Option<&str>) -> Finding {
        let needs = self.wait(overlap.stream, overlap.count);
        let marks = vec![
            primary(overlap.consumer, format!("needs {needs} first")),
            mark(overlap.copy, "may still be in flight"),
        ];
        let finding = self
            .site
            .locate(finding, marks, Vec::from_iter(note.map(str::to_owned)));
        self.between(finding, overlap.copy, overlap.consumer, Some(needs))
    }

    pub fn broken_promise(&self, overlap: &Overlap, is_sure: bool) -> Finding {
        let (copy, consumer) = (self.name(overlap.copy), self.name(overlap.consumer));
        let message = format!(
            "the copy {copy} may be unfinished at {consumer}, despite the wait on async marks"
        );
        if is_sure {
            return self.overlap(MISSING_WAIT.finding(message), overlap, None);
        }
        let note = "this is safe if the load is not asynchronous, which assembly does not show";
        self.overlap(UNPROVED_WAIT.finding(message), overlap, Some(note))
    }

    pub fn doubtful_access(&self, overlap: &Overlap) -> Finding {
        let (copy, consumer) = (self.name(overlap.copy), self.name(overlap.consumer));
        let message = format!("{consumer} may access LDS before the copy {copy} has finished");
        let note = "this is safe if the two addresses never overlap, which no run could tell";
        self.overlap(UNPROVED_WAIT.finding(message), overlap, Some(note))
    }

    pub fn lone_signal(&self, signal: ItemId, access: ItemId) -> Finding {
        let message = format!(
            "{} uses LDS after a barrier's signal that no wait follows",
            self.name(access)
        );
        let marks = vec![
            primary(access, "other waves may not have come this far"),
            mark(signal, "only signals"),
        ];
        let notes = vec!["this is safe if no other wave touches the same bytes".to_owned()];
        let finding = Finding {
            severity: Severity::Warning,
            ..RACE.finding(message)
        };
        self.between(
            self.site.locate(finding, marks, notes),
            signal,
            access,
            None,
        )
    }

    pub fn unused_flag(&self, flag: &str) -> Finding {
        let finding = UNEXPLORED.finding(format!(
            "{flag} does not fit this function, which was run without it"
        ));
        self.site.locate(finding, Vec::new(), Vec::new())
    }

    pub fn unexplored(&self, reason: &str, place: Option<ItemId>) -> Finding {
        let finding = UNEXPLORED.finding(format!("races were not ruled out: {reason}"));
        let marks = Vec::from_iter(place.map(|id| primary(id, "no run came here")));
        self.site.locate(finding, marks, Vec::new())
    }
}
