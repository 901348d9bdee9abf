//! Holds the code around a direct call against the first and the last instructions of its callee.
//!
//! Only the rows that distance alone ends are followed across. Their findings are warnings: LLVM
//! follows nothing across a call, whose own delay may hide the hazard, while ACO settles everything.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::actor::{Actor, Is};
use super::rule::{Measure, Pair, Rule, VALUS};
use super::table::TABLE;
use super::violation::{InCallee, Violation};
use crate::code::{Callee, Entry, Function, Instruction, ItemId, Origin};
use crate::gpu::{Generation, Subtarget};
use crate::isa::Class;

const DOUBT: &str =
    "the delay of the call or the return may hide this; LLVM relies on that, and ACO does not";

/// An instruction near a place, with the shortest distance strictly between the two.
struct Near {
    id: ItemId,
    instruction: Instruction,
    is: Is,
    text: String,
    distance: u8,
}

/// The instructions near a function's entry, and those near its returns.
struct Ends {
    first: Vec<Near>,
    last: Vec<Near>,
}

/// The functions of one module that a call may go to.
#[derive(Default)]
pub struct Callees(FxHashMap<Callee, Ends>);

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forwards,
    Backwards,
}

/// The rows that are followed across on one GPU, which all have one measure.
struct Crossing {
    measure: Measure,
    rows: Vec<&'static Rule>,
}

impl Crossing {
    fn on(subtarget: &Subtarget) -> Crossing {
        let measure = if subtarget.generation() < Generation::Gfx10 {
            Measure::WaitStates
        } else {
            VALUS
        };
        let crosses = |rule: &&Rule| {
            let is_plain =
                rule.cures.is_empty() && rule.across.0.is_empty() && rule.dispute.is_none();
            is_plain && rule.measure == measure && rule.applies_to(subtarget)
        };
        Crossing {
            measure,
            rows: TABLE.iter().filter(crosses).collect(),
        }
    }

    /// Searches from each of `starts`, which lie `distance` from the place. It keeps the consumers
    /// that it meets forwards, or the producers backwards, and goes past no call.
    fn search(
        &self,
        code: &Function,
        starts: Vec<ItemId>,
        distance: u8,
        direction: Direction,
    ) -> Vec<Near> {
        let end_of = |rule: &Rule| {
            if direction == Direction::Forwards {
                rule.consumer.0
            } else {
                rule.producer.0
            }
        };
        let reach = self.rows.iter().map(|rule| rule.reach).max().unwrap_or(0);
        let mut queue: BinaryHeap<_> = starts
            .into_iter()
            .map(|id| Reverse((distance, id)))
            .collect();
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(Reverse((mut distance, id))) = queue.pop() {
            let item = code.item(id);
            if distance >= reach || item.class == Class::Call || !seen.insert(id) {
                continue;
            }
            if let Some(actor) = Actor::at(code, id) {
                if self
                    .rows
                    .iter()
                    .any(|rule| distance < rule.reach && actor.is.intersects(end_of(rule)))
                {
                    let (instruction, text) =
                        (actor.instruction.clone(), code.text(id).into_owned());
                    found.push(Near {
                        id,
                        instruction,
                        is: actor.is,
                        text,
                        distance,
                    });
                }
                distance = distance.saturating_add(self.measure.of(actor));
            }
            queue.extend(
                neighbours(code, id, direction)
                    .into_iter()
                    .map(|next| Reverse((distance, next))),
            );
        }
        found
    }

    /// The worst violation between two instructions, with the ids that their `Near`s have.
    fn violation(
        &self,
        producer: &Near,
        consumer: &Near,
        subtarget: &Subtarget,
    ) -> Option<Violation> {
        let present = producer.distance + consumer.distance;
        let [from, to] = [producer, consumer].map(|near| Actor {
            instruction: &near.instruction,
            is: near.is,
        });
        let rows = self
            .rows
            .iter()
            .filter(|rule| from.is.intersects(rule.producer.0));
        let links = rows.flat_map(|rule| rule.produced_by(from).map(move |span| (*rule, span)));
        let (needed, rule, span) = links
            .filter(|(rule, span)| rule.is_consumed_by(to, *span))
            .map(|(rule, span)| {
                (
                    rule.distance(Pair {
                        producer: from,
                        consumer: to,
                        span,
                        gpu: subtarget.gpu,
                    }),
                    rule,
                    span,
                )
            })
            .max_by_key(|(needed, ..)| *needed)?;
        (present < needed).then(|| Violation {
            rule,
            producer: producer.id,
            consumer: consumer.id,
            span,
            needed,
            present,
            doubt: Some(DOUBT),
            path: Vec::new(),
            in_callee: None,
        })
    }

    /// The distance that the call or the return itself gives.
    fn jump(&self) -> u8 {
        (self.measure == Measure::WaitStates).into()
    }
}

fn neighbours(code: &Function, id: ItemId, direction: Direction) -> Vec<ItemId> {
    let (flow, block) = (&code.flow, code.flow.block_of(id));
    let items = flow.items(block);
    match direction {
        Direction::Forwards if id + 1 < items.end => vec![id + 1],
        Direction::Backwards if id > items.start => vec![id - 1],
        Direction::Forwards => flow
            .graph
            .successors(block)
            .iter()
            .map(|next| flow.items(*next).start)
            .collect(),
        Direction::Backwards => flow
            .graph
            .predecessors(block)
            .iter()
            .map(|earlier| flow.items(*earlier).end - 1)
            .collect(),
    }
}

impl Callees {
    /// `name` is its symbol.
    pub fn add(&mut self, name: &str, code: &Function) {
        if code.entry != Entry::Callee {
            return;
        }
        let address = code.items.iter().find_map(|item| match item.origin {
            Origin::Assembly(statement) => statement.address,
            _ => None,
        });
        let crossing = Crossing::on(&code.subtarget);
        let ids = 0..code.items.len() as ItemId;
        let returns = ids
            .clone()
            .filter(|id| code.item(*id).class == Class::Return);
        let ends = Ends {
            first: crossing.search(
                code,
                ids.take(1).collect(),
                crossing.jump(),
                Direction::Forwards,
            ),
            last: crossing.search(code, returns.collect(), 0, Direction::Backwards),
        };
        self.0.insert(
            address.map_or_else(|| Callee::Name(name.to_owned()), Callee::Address),
            ends,
        );
    }

    fn get(&self, callee: &Callee) -> Option<&Ends> {
        match callee {
            // A call within a module may use this second name.
            Callee::Name(name) if name.ends_with("$local") => {
                let name = name.trim_start_matches(".L").trim_end_matches("$local");
                self.0.get(&Callee::Name(name.to_owned()))
            }
            _ => self.0.get(callee),
        }
    }
}

pub fn violations(code: &Function, callees: &Callees) -> Vec<Violation> {
    let mut violations = Vec::new();
    if code.calls.is_empty() {
        return violations;
    }
    let crossing = Crossing::on(&code.subtarget);
    for (call, callee) in &code.calls {
        let Some(ends) = callees.get(callee) else {
            continue;
        };
        let around =
            |direction| crossing.search(code, neighbours(code, *call, direction), 0, direction);
        for producer in around(Direction::Backwards) {
            for consumer in &ends.first {
                violations.extend(
                    crossing
                        .violation(&producer, consumer, &code.subtarget)
                        .map(|found| Violation {
                            consumer: *call,
                            in_callee: Some(InCallee {
                                is_producer: false,
                                text: consumer.text.clone(),
                            }),
                            ..found
                        }),
                );
            }
        }
        for consumer in around(Direction::Forwards) {
            for producer in &ends.last {
                violations.extend(
                    crossing
                        .violation(producer, &consumer, &code.subtarget)
                        .map(|found| Violation {
                            producer: *call,
                            in_callee: Some(InCallee {
                                is_producer: true,
                                text: producer.text.clone(),
                            }),
                            ..found
                        }),
                );
            }
        }
    }
    violations
}
