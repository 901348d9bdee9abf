//! One row of the table.

use std::ops::RangeInclusive;

use super::actor::{Actor, File, Is, Registers};
use crate::code::Control;
use crate::finding::Bug;
use crate::gpu::{Gpu, Span, Subtarget};
use crate::isa::Gpus;

/// What a distance is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Each instruction gives one, and `s_nop N` gives N + 1.
    WaitStates,
    /// The instructions of these kinds, and what to call them.
    Instructions(Is, &'static str),
    /// The instructions that are not of this kind. One of them ends a run of that kind.
    Outside(Is),
    /// No distance is enough. Only a cure helps.
    Nothing,
}

pub const VALUS: Measure = Measure::Instructions(Is::VALU, "VALU instructions");

impl Measure {
    pub fn of(self, actor: Actor) -> u8 {
        match (self, actor.instruction.control) {
            (Measure::WaitStates, Control::WaitStates(count)) => count,
            (Measure::WaitStates, _) => 1,
            (Measure::Instructions(kinds, _), _) => actor.is.intersects(kinds).into(),
            (Measure::Outside(kinds), _) => (!actor.is.intersects(kinds)).into(),
            (Measure::Nothing, _) => 0,
        }
    }
}

/// The two ends of a dependency.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub producer: Actor<'a>,
    pub consumer: Actor<'a>,
    /// The producer's registers that the consumer touches.
    pub span: Span,
    pub gpu: &'static Gpu,
}

pub type Distance = fn(Pair) -> u8;

/// What to put before the consumer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Remedy {
    /// As many wait states as are missing.
    Nops,
    /// As many `v_nop` as VALU instructions are missing.
    VectorNops,
    /// A move of the consumer's first source to itself.
    IdleMove,
    /// A wait for these fields of `s_waitcnt_depctr` to be 0.
    Fields(&'static [&'static str]),
    Instruction(&'static str),
}

/// What a later write of the producer's registers does to a hazard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rewrite {
    /// A write by these kinds ends it.
    Ends(Is),
    /// Sources disagree on whether a write by these kinds ends it.
    Disputed(Is),
}

/// For a hazard of three steps, what must have come before the producer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prelude {
    /// A VALU instruction has read either register of the pair.
    PairWasRead,
    /// A VALU instruction has read the register as a lane mask, and nothing has written it since.
    MaskWasRead,
    /// The same, and no VALU instruction has read an SGPR since.
    MaskWasJustRead,
    /// The row before this one is pending, and its registers become this row's.
    RowBefore,
}

pub struct Rule {
    gpus: Gpus,
    condition: fn(&Subtarget) -> bool,
    /// The dependency in words.
    pub subject: &'static str,
    pub sources: &'static str,
    pub producer: (Is, Registers),
    pub consumer: (Is, Registers),
    pub file: File,
    pub measure: Measure,
    /// The greatest distance that any pair needs.
    pub reach: u8,
    /// The distance for one pair, if that is not always `reach`. 0 exempts the pair.
    pub exact: Option<Distance>,
    /// An instruction of these kinds ends the hazard, whatever the distance.
    pub cures: Is,
    /// Sources disagree on whether an instruction of these kinds does.
    pub disputed_cures: Is,
    pub rewrite: Option<Rewrite>,
    /// The hazard is there only with so many instructions of these kinds between its ends.
    pub across: (Is, RangeInclusive<u8>),
    pub prelude: Option<Prelude>,
    pub remedy: Remedy,
    /// How the sources disagree on the whole row. Its findings are then warnings.
    pub dispute: Option<&'static str>,
    /// The bug of the versions of LLVM that lack the whole row.
    pub omitted_by: Option<&'static Bug>,
}

/// Starts a row. `gpus` is spelt as in the table of instructions.
pub fn on(gpus: &str, subject: &'static str, sources: &'static str) -> Rule {
    Rule {
        gpus: gpus.parse().expect(subject),
        condition: |_| true,
        subject,
        sources,
        producer: (Is::empty(), Registers::Any),
        consumer: (Is::empty(), Registers::Any),
        file: File::Any,
        measure: Measure::Nothing,
        reach: 1,
        exact: None,
        cures: Is::empty(),
        disputed_cures: Is::empty(),
        rewrite: None,
        across: (Is::empty(), 0..=0),
        prelude: None,
        remedy: Remedy::Nops,
        dispute: None,
        omitted_by: None,
    }
}

impl Rule {
    pub fn only_if(self, condition: fn(&Subtarget) -> bool) -> Rule {
        Rule { condition, ..self }
    }

    pub fn from(self, kinds: Is, registers: Registers, file: File) -> Rule {
        Rule {
            producer: (kinds, registers),
            file,
            ..self
        }
    }

    pub fn to(self, kinds: Is, registers: Registers) -> Rule {
        Rule {
            consumer: (kinds, registers),
            ..self
        }
    }

    /// For a row that is not about registers.
    pub fn between(self, producer: Is, consumer: Is) -> Rule {
        self.from(producer, Registers::Any, File::Any)
            .to(consumer, Registers::Any)
    }

    pub fn needs(self, reach: u8, measure: Measure) -> Rule {
        Rule {
            reach,
            measure,
            ..self
        }
    }

    pub fn states(self, reach: u8) -> Rule {
        self.needs(reach, Measure::WaitStates)
    }

    pub fn valus(self, reach: u8) -> Rule {
        self.needs(reach, VALUS).remedy(Remedy::VectorNops)
    }

    pub fn exactly(self, exact: Distance) -> Rule {
        Rule {
            exact: Some(exact),
            ..self
        }
    }

    pub fn cured_by(self, cures: Is) -> Rule {
        Rule { cures, ..self }
    }

    pub fn perhaps_cured_by(self, disputed_cures: Is) -> Rule {
        Rule {
            disputed_cures,
            ..self
        }
    }

    pub fn rewrite(self, rewrite: Rewrite) -> Rule {
        Rule {
            rewrite: Some(rewrite),
            ..self
        }
    }

    pub fn across(self, kinds: Is, count: RangeInclusive<u8>) -> Rule {
        Rule {
            across: (kinds, count),
            ..self
        }
    }

    pub fn after(self, prelude: Prelude) -> Rule {
        Rule {
            prelude: Some(prelude),
            ..self
        }
    }

    pub fn remedy(self, remedy: Remedy) -> Rule {
        Rule { remedy, ..self }
    }

    pub fn disputed(self, dispute: &'static str) -> Rule {
        Rule {
            dispute: Some(dispute),
            ..self
        }
    }

    pub fn omitted_by(self, bug: &'static Bug) -> Rule {
        Rule {
            omitted_by: Some(bug),
            ..self
        }
    }

    pub fn applies_to(&self, subtarget: &Subtarget) -> bool {
        self.gpus.contains(subtarget.gpu) && (self.condition)(subtarget)
    }

    /// The registers by which an instruction is a producer. A row that is not about registers has one stand-in.
    pub fn produced_by<'a>(&'a self, actor: Actor<'a>) -> impl Iterator<Item = Span> + 'a {
        let part = self.producer.1;
        let stand_in = (part == Registers::Any).then_some(Span::SCC);
        actor
            .registers(part)
            .filter(|span| self.file.holds(*span))
            .chain(stand_in)
    }

    pub fn is_consumed_by(&self, actor: Actor, span: Span) -> bool {
        actor.is.intersects(self.consumer.0) && actor.touches(self.consumer.1, span)
    }

    /// Why the sources do not agree that this pair is a hazard. `is_perhaps_cured` is about what
    /// lies between the two.
    pub fn doubt(&self, pair: Pair, is_perhaps_cured: bool) -> Option<&'static str> {
        let (from, to) = (self.producer.1, self.consumer.1);
        let meets = |own: Span| pair.consumer.halves(to).any(|other| other.overlaps(own));
        let is_about_registers =
            from != Registers::Any && to != Registers::Any && self.prelude.is_none();
        let has_both_results =
            |operand: Span| operand.overlaps(pair.span) && pair.producer.touches(from, operand);
        if self.dispute.is_some() {
            self.dispute
        } else if is_perhaps_cured {
            Some("sources disagree on whether an instruction between the two ends this")
        } else if is_about_registers && !pair.producer.halves(from).any(meets) {
            Some("the two use different halves of the register, which LLVM takes to be independent")
        } else if self.prelude == Some(Prelude::RowBefore)
            && pair.consumer.registers(to).any(has_both_results)
        {
            Some("the two results are parts of one operand, which LLVM takes for one result")
        } else {
            None
        }
    }

    /// For a consumer of this row.
    pub fn distance(&self, pair: Pair) -> u8 {
        self.exact.map_or(self.reach, |exact| exact(pair))
    }
}
