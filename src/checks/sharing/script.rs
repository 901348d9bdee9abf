//! A function cut down to the steps that one kind of run takes.

use rustc_hash::FxHashSet;

use super::effect::{Access, Effects, Meeting, PerStream};
use super::slice::{self, Root};
use crate::code::{ItemId, Way};
use crate::graph::{BlockId, Edge, PerBlock};
use crate::isa::{Class, Operation};
use crate::run::machine::partial::{Computation, Reach};

pub enum Step {
    Compute(Computation),
    Wait(PerStream<Option<u8>>),
    Count(PerStream<bool>),
    /// Without a reach if that is not modelled, and with whether the data is worked out.
    Touch(Access, Option<Reach>, bool),
    Meet(Meeting),
    /// The first step of a block.
    Enter(BlockId),
    /// Ends the block, and goes to the other if it is taken.
    Branch(Operation, BlockId, Option<BlockId>),
    Jump(BlockId),
    Call,
    End,
}

pub struct Script {
    pub steps: Vec<(ItemId, Step)>,
    pub starts: PerBlock<usize>,
}

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// To learn which way the branches go, and no more.
    Scouting,
    /// To follow all accesses, and the data of these stores.
    Watching(&'a FxHashSet<ItemId>),
}

impl Script {
    pub fn new(effects: &Effects, has_scratch: bool, purpose: Purpose) -> Script {
        let (code, flow) = (effects.code, &effects.code.flow);
        let root = |id| match purpose {
            _ if code.item(id).class == Class::Branch => Root::All,
            Purpose::Watching(_) if effects.of(id).access.is_none() => Root::None,
            Purpose::Watching(stores) if stores.contains(&id) => Root::All,
            Purpose::Watching(_) => Root::AllButData,
            Purpose::Scouting => Root::None,
        };
        let is_needed = slice::needed(code, has_scratch, root);
        let mut script = Script {
            steps: Vec::new(),
            starts: PerBlock::filled(flow.graph.block_count(), 0),
        };
        for block in (0..flow.graph.block_count()).map(BlockId::new) {
            script.starts[block] = script.steps.len();
            script
                .steps
                .push((flow.items(block).start, Step::Enter(block)));
            for id in flow.items(block) {
                if let Purpose::Watching(stores) = purpose {
                    script.add_effect(effects, id, stores.contains(&id));
                }
                let item = code.item(id);
                match &item.instruction {
                    _ if item.class == Class::Call => {
                        script.steps.push((id, Step::Call));
                    }
                    Some(instruction) if is_needed[id as usize] => {
                        let may_poll = effects.of(id).may_poll;
                        let computation = Computation::new(instruction, &code.subtarget, may_poll);
                        script.steps.push((id, Step::Compute(computation)));
                    }
                    _ => {}
                }
            }
            script.add_exits(effects, block);
        }
        script
    }

    fn add_effect(&mut self, effects: &Effects, id: ItemId, has_data: bool) {
        let (effect, code) = (effects.of(id), effects.code);
        if effect.waits.iter().any(Option::is_some) {
            self.steps.push((id, Step::Wait(effect.waits)));
        }
        if effect.counts.contains(&true) {
            self.steps.push((id, Step::Count(effect.counts)));
        }
        if let (Some(access), Some(instruction)) = (effect.access, &code.item(id).instruction) {
            let reach = Reach::new(instruction, code.subtarget.generation());
            self.steps.push((id, Step::Touch(access, reach, has_data)));
        }
        self.steps
            .extend(effect.meeting.map(|meeting| (id, Step::Meet(meeting))));
    }

    fn add_exits(&mut self, effects: &Effects, block: BlockId) {
        let flow = &effects.code.flow;
        let (mut taken, mut goes_on) = (None, false);
        for (index, &next) in flow.graph.successors(block).iter().enumerate() {
            match flow.way(Edge { from: block, index }) {
                Way::Taken => taken = Some(next),
                Way::Falls | Way::NotTaken => goes_on = true,
            }
        }
        let id = flow.items(block).end - 1;
        let last = effects.code.item(id);
        match (last.operation(), taken) {
            (Some(operation), _) if last.class == Class::Branch => {
                self.steps.push((id, Step::Branch(operation, block, taken)));
            }
            (_, Some(target)) => self.steps.push((id, Step::Jump(target))),
            _ => {}
        }
        if !goes_on {
            self.steps.push((id, Step::End));
        }
    }
}
