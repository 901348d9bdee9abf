//! An analysis as findings.

use super::{known_bugs, rules, wording};
use crate::checks::site::{Place, Site, mark, primary};
use crate::checks::waits::{
    Advice, Analysis, Assumption, Cause, Explanation, Hazard, Level, Overlap, Program,
};
use crate::code::{Category, ItemId};
use crate::finding::{Cure, Finding};

pub struct Subject<'a> {
    pub program: &'a Program<'a>,
    pub place: Place<'a>,
}

/// A finding, with the loop depth by which notes are ranked.
pub type Ranked = (u8, Finding);

/// A loop multiplies what a wait costs. Within one, a wait with nothing in flight costs the least.
fn worth(advice: Advice, loop_depth: u8) -> u32 {
    let gain = match advice {
        Advice::Idle => 0,
        Advice::Repeats(_) | Advice::LeaveLoop => 1,
        Advice::Weaken(_) | Advice::Split(_) => 2,
        Advice::Unused(_) => 3,
    };
    4 * u32::from(loop_depth) + gain
}

impl Subject<'_> {
    pub fn site(&self) -> Site<'_> {
        Site {
            code: self.program.code,
            place: self.place,
        }
    }

    pub fn notes(&self, analysis: &Analysis) -> impl Iterator<Item = Ranked> {
        let advice = analysis
            .waits
            .iter()
            .filter_map(|wait| Some((wait.loop_depth, self.advice(wait)?)));
        advice.chain(
            analysis
                .assumption
                .map(|assumption| (0, self.assumption(assumption))),
        )
    }

    pub fn hazard(&self, hazard: &Hazard) -> Finding {
        let program = self.program;
        let rule = match hazard.cause {
            Cause::MissingNop => rules::MISSING_NOP,
            Cause::StaleVccz => rules::STALE_VCCZ,
            Cause::DirtyScalarCache => rules::DIRTY_SCALAR_CACHE,
            _ if hazard.level == Level::Error => rules::MISSING_WAIT,
            _ => rules::UNPROVED_WAIT,
        };
        let needs = wording::remedy(program, hazard);
        let has_producer = hazard.cause != Cause::MissingNop;
        let is_caller = wording::is_caller(program, hazard.producer);
        let mut marks = vec![primary(hazard.consumer, format!("needs {needs} first"))];
        if has_producer {
            let label = if is_caller {
                "the caller's accesses may be in flight".to_owned()
            } else {
                wording::producer_label(hazard)
            };
            let when = if hazard.crosses_back_edge {
                ", from an earlier trip"
            } else {
                ""
            };
            marks.push(mark(hazard.producer, label + when));
        }
        marks.extend(hazard.present.map(|wait| mark(wait, "too weak")));
        let mut notes = Vec::from_iter(self.path(hazard));
        notes.extend(self.needed_and_present(hazard));
        notes.extend(wording::doubt(program, hazard).map(str::to_owned));
        let (producer, producer_kind) = if is_caller {
            (Category::Caller.phrase().into(), Category::Caller)
        } else {
            let item = program.code.item(hazard.producer);
            (program.code.text(hazard.producer), Category::of_item(item))
        };
        let mut finding = Finding {
            producer: has_producer.then(|| producer.into_owned()),
            consumer: Some(program.code.text(hazard.consumer).into_owned()),
            producer_kind: has_producer.then_some(producer_kind),
            consumer_kind: Some(Category::of_item(program.code.item(hazard.consumer))),
            needs: Some(needs),
            distance: has_producer.then(|| self.distance(hazard)),
            cure: hazard.cure.map(|(place, wait)| Cure {
                before_line: self.site().number(place),
                wait: wait.display(program.hardware.generation).to_string(),
            }),
            ..self.site().locate(
                rule.finding(wording::message(program, hazard)),
                marks,
                notes,
            )
        };
        known_bugs::name_bug(&mut finding, program, hazard, self.place.maker);
        finding
    }

    fn distance(&self, hazard: &Hazard) -> u32 {
        let is_between = |id: &ItemId| !self.program.code.item(*id).is_marker();
        self.program
            .along(hazard)
            .rev()
            .skip(1)
            .filter(is_between)
            .count() as u32
    }

    /// Both counts are for one place, as each access issued in between raises the count that serves.
    fn needed_and_present(&self, hazard: &Hazard) -> Option<String> {
        if hazard.needs.is_none() {
            return None;
        }
        let generation = self.program.hardware.generation;
        let needed = hazard.needs_at_present.display(generation);
        let Some(wait) = hazard.present else {
            return Some(format!("wait needed: {needed}; wait present: none"));
        };
        let present = self.program.op(wait).wait.display(generation);
        let place = if hazard.needs_at_present == hazard.needs {
            String::new()
        } else {
            format!(" at line {}", self.site().number(wait))
        };
        Some(format!(
            "wait needed{place}: {needed}; wait present: {present}"
        ))
    }

    fn path(&self, hazard: &Hazard) -> Option<String> {
        let back_edge = if hazard.crosses_back_edge {
            ", by a loop's back edge"
        } else {
            ""
        };
        Some(self.site().path(&hazard.path)? + back_edge)
    }

    fn advice(&self, wait: &Explanation) -> Option<Finding> {
        let program = self.program;
        let advice = wait.advice?;
        let count = wording::count(program, wait.counter, wait.count);
        let is_split = matches!(advice, Advice::Split(_));
        let is_next = |consumer| program.code.next_instruction(wait.wait) == Some(consumer);
        let reasons = wait
            .reasons
            .iter()
            .filter(|reason| !is_split || is_next(reason.consumer));
        let reason = reasons.min_by_key(|reason| (reason.level == Level::Harmless, reason.need));
        let mut marks =
            Vec::from_iter(reason.map(|reason| mark(reason.producer, "what it is for")));
        let mut producer = reason.map(|reason| reason.producer);
        let mut needs = None;
        let (rule, verdict, why) = match advice {
            Advice::Idle => (
                rules::NEEDLESS_WAIT,
                "is needless",
                "nothing that it would wait for is in flight".to_owned(),
            ),
            Advice::Unused(access) => {
                marks.push(mark(access, "what it waits for"));
                producer = Some(access);
                (
                    rules::NEEDLESS_WAIT,
                    "is needless",
                    format!(
                        "nothing here depends on {}",
                        wording::producer_name(program, access)
                    ),
                )
            }
            Advice::Weaken(need) => {
                let weaker = needs.insert(wording::count(program, wait.counter, need));
                (
                    rules::STRONG_WAIT,
                    "is stronger than needed",
                    format!("{weaker} would do"),
                )
            }
            Advice::Split(need) => {
                let weaker = needs.insert(wording::count(program, wait.counter, need));
                (
                    rules::STRONG_WAIT,
                    "is stronger than needed",
                    format!("{weaker} would do here, with the rest of the wait later"),
                )
            }
            Advice::LeaveLoop => (
                rules::HOISTABLE_WAIT,
                "could leave its loop",
                "it is only for what was issued before the loop".to_owned(),
            ),
            Advice::Repeats(earlier) => {
                marks.push(mark(earlier, "waits for the same, on some paths"));
                (
                    rules::HOISTABLE_WAIT,
                    "repeats an earlier wait",
                    "one wait before the branches would serve both".to_owned(),
                )
            }
        };
        marks.push(primary(wait.wait, verdict.trim_start_matches("is ")));
        let consumer = reason
            .map(|reason| reason.consumer)
            .or_else(|| program.code.next_instruction(wait.wait));
        let notes = Vec::from_iter(
            (wait.loop_depth > 0).then(|| format!("at loop depth {}", wait.loop_depth)),
        );
        Some(Finding {
            producer: producer.map(|id| program.code.text(id).into_owned()),
            consumer: consumer.map(|id| program.code.text(id).into_owned()),
            needs,
            worth: Some(worth(advice, wait.loop_depth)),
            ..self.site().locate(
                rule.finding(format!("{count} {verdict}: {why}")),
                marks,
                notes,
            )
        })
    }

    fn assumption(
        &self,
        Assumption {
            direct_load,
            access,
        }: Assumption,
    ) -> Finding {
        let program = self.program;
        let metadata = |id| {
            Some(program.alias_metadata(id))
                .filter(|text| !text.is_empty())
                .unwrap_or("no scopes")
        };
        let ground = match program.overlap(direct_load, access) {
            Overlap::NeverByMetadata => {
                format!(
                    "the metadata is true: `{}` on the load, `{}` on the access",
                    metadata(direct_load),
                    metadata(access)
                )
            }
            _ => "LLVM's alias analysis is right that they never overlap".to_owned(),
        };
        let message = format!(
            "{} is safe beside a pending direct load only if {ground}",
            wording::name(program, access)
        );
        let marks = vec![
            mark(direct_load, "may still be in flight"),
            primary(access, "taken to be elsewhere in LDS"),
        ];
        Finding {
            producer: Some(program.code.text(direct_load).into_owned()),
            consumer: Some(program.code.text(access).into_owned()),
            ..self
                .site()
                .locate(rules::ASSUMED_DISJOINT.finding(message), marks, Vec::new())
        }
    }
}
