//! The run of waits between two instructions: folding a new demand into it, and spelling it.

use smallvec::SmallVec;

use super::claim::Claim;
use super::code::{Node, Origin, WaitNode};
use super::marks::{Channel, ChannelWait};
use super::model::Model;
use super::pending::Pending;
use crate::finding::Quirk;
use crate::gpu::Counter::{self, *};
use crate::gpu::{Wait, WaitOpcode};
use crate::syntax::mir::Instr;

/// Each wait instruction with its counters, in the order in which they get to take their part.
type Spelling = [(WaitOpcode, &'static [Counter])];

const PACKED: &Spelling = &[
    (WaitOpcode::Combined, &[Load, Exp, Ds]),
    (WaitOpcode::Vscnt, &[Store]),
];
const SPLIT: &Spelling = &[
    (WaitOpcode::LoadAndDs, &[Load, Ds]),
    (WaitOpcode::StoreAndDs, &[Store, Ds]),
    (WaitOpcode::Single(Load), &[Load]),
    (WaitOpcode::Single(Ds), &[Ds]),
    (WaitOpcode::Single(Exp), &[Exp]),
    (WaitOpcode::Single(Store), &[Store]),
    (WaitOpcode::Single(Sample), &[Sample]),
    (WaitOpcode::Single(Bvh), &[Bvh]),
    (WaitOpcode::Single(Km), &[Km]),
    (WaitOpcode::Single(X), &[X]),
    (WaitOpcode::Dependency, &[VaVdst, VmVsrc]),
];

fn spelling(model: &Model) -> &'static Spelling {
    if model.traits.split_counters {
        SPLIT
    } else {
        PACKED
    }
}

/// Moves out of `wait` the part that this instruction would carry. A paired wait is used only
/// for both of its counters.
fn take_part(wait: &mut Wait, opcode: WaitOpcode, counters: &[Counter]) -> Wait {
    let is_paired = matches!(opcode, WaitOpcode::LoadAndDs | WaitOpcode::StoreAndDs);
    let mut part = Wait::NONE;
    if !is_paired || counters.iter().all(|counter| wait[*counter].is_some()) {
        for counter in counters {
            part[*counter] = wait[*counter].take();
        }
    }
    part
}

/// Appends the instructions for `wait`.
pub fn spell<'a>(
    mut wait: Wait,
    location: Option<&'a Instr>,
    model: &Model,
    nodes: &mut Vec<Node<'a>>,
) {
    for &(opcode, counters) in spelling(model) {
        if wait.is_none() {
            break;
        }
        let part = take_part(&mut wait, opcode, counters);
        if !part.is_none() {
            nodes.push(new_wait(opcode, part, location, model));
        }
    }
}

fn new_wait<'a>(
    opcode: WaitOpcode,
    wait: Wait,
    location: Option<&'a Instr>,
    model: &Model,
) -> Node<'a> {
    Node::Wait(WaitNode {
        opcode,
        immediate: opcode.encode(model.generation, wait),
        is_soft: false,
        origin: Origin::New(location),
    })
}

/// Makes the gap `nodes[start..]` wait for `demand` too, and applies its waits to `pending`.
/// An interpolation that follows it carries the part on expcnt in `own_wait`.
pub fn close<'a>(
    (nodes, start): (&mut Vec<Node<'a>>, usize),
    demand: Wait,
    (location, own_wait): (Option<&'a Instr>, Option<&mut u8>),
    pending: &mut Pending,
    model: &Model,
) {
    let mut for_copies = ChannelWait::default();
    let mut wait = fold(nodes, start, demand, &mut for_copies, pending, model);
    if let Some(own) = own_wait {
        *own = wait[Exp].take().map_or(*own, |needed| needed.min(*own));
        pending.complete_one(Exp, *own);
    }
    let mut dependencies = Wait::NONE;
    for counter in [VaVdst, VmVsrc] {
        dependencies[counter] = wait[counter].take();
    }
    // A demand on a counter that the GPU lacks gets an instruction too, which waits for nothing.
    let is_void = [Load, Exp, Ds]
        .iter()
        .all(|counter| wait[*counter].is_none());
    if !model.traits.split_counters && wait[Sample].is_some() && is_void {
        nodes.push(new_wait(WaitOpcode::Combined, Wait::NONE, location, model));
    }
    spell(wait, location, model, nodes);
    for (channel, count) in Channel::ALL.into_iter().zip(for_copies) {
        if let Some(count) = count {
            nodes.push(Node::CopyWait(channel, count, Origin::New(location)));
            pending.marks.complete(channel, count);
        }
    }
    spell(dependencies, location, model, nodes);
    pending.complete(wait.and(dependencies));
}

/// Rewrites the waits of `nodes[start..]` so that they also do what they can of `demand`, applies
/// them to `pending`, and returns what still needs new instructions.
fn fold<'a>(
    nodes: &mut Vec<Node<'a>>,
    start: usize,
    mut demand: Wait,
    for_copies: &mut ChannelWait,
    pending: &mut Pending,
    model: &Model,
) -> Wait {
    if nodes[start..]
        .iter()
        .all(|node| matches!(node, Node::Meta(_)))
    {
        return demand;
    }
    let mut gap: SmallVec<[Option<Node<'a>>; 8]> = SmallVec::new();
    for node in nodes.drain(start..) {
        gap.push(Some(match node {
            Node::Idle(wait) => Node::Wait(wait),
            node => node,
        }));
    }
    for node in gap.iter().flatten() {
        if let Node::AwaitMarks(kept, _) = node {
            let needed = pending.await_marks(*kept, model, &mut demand);
            *for_copies =
                [0, 1].map(|index| for_copies[index].into_iter().chain(needed[index]).min());
        }
    }
    let (mut wait, obligations) = gather(&mut gap, demand, pending, model);
    for channel in Channel::ALL {
        fold_copy_waits(
            &mut gap,
            channel,
            &mut for_copies[channel as usize],
            pending,
        );
    }
    // What a new paired wait would carry is kept from the single ones.
    let mut paired = Wait::NONE;
    for &(opcode, counters) in spelling(model) {
        if opcode == WaitOpcode::Single(Load) {
            paired = SPLIT[..2].iter().fold(paired, |all, (pair, counters)| {
                all.and(take_part(&mut wait, *pair, counters))
            });
        }
        let mut standing = gap
            .iter_mut()
            .filter(|slot| matches!(slot, Some(Node::Wait(node)) if node.opcode == opcode));
        let Some(first) = standing.next() else {
            continue;
        };
        let part = take_part(&mut wait, opcode, counters);
        pending.complete(part);
        match *first {
            Some(Node::Wait(node)) if node.is_soft && part.is_none() && model.optimises => {
                *first = set_aside(node, model)
            }
            _ => rewrite(first, part, model),
        }
        for duplicate in standing {
            rewrite(duplicate, Wait::NONE, model);
        }
    }
    nodes.extend(gap.into_iter().flatten().chain(obligations));
    wait.and(paired)
}

/// Leaves the first wait on `channel` to do the work of the others, and of `needed`.
fn fold_copy_waits(
    gap: &mut [Option<Node>],
    channel: Channel,
    needed: &mut Option<u8>,
    pending: &mut Pending,
) {
    let count_of = |slot: &Option<Node>| match slot {
        Some(Node::CopyWait(own, count, _)) if *own == channel => Some(*count),
        _ => None,
    };
    let Some(standing) = gap.iter().filter_map(count_of).min() else {
        return;
    };
    let least = needed
        .take()
        .map_or(standing, |needed| needed.min(standing));
    pending.marks.complete(channel, least);
    let mut slots = gap.iter_mut().filter(|slot| count_of(slot).is_some());
    if let Some(Some(Node::CopyWait(_, count, _))) = slots.next() {
        *count = least;
    }
    for duplicate in slots {
        *duplicate = None;
    }
}

/// The whole wait for this gap, and the nodes that keep soft requests for the next visit. Drops
/// the soft waits that have nothing to do.
fn gather<'a>(
    gap: &mut [Option<Node<'a>>],
    demand: Wait,
    pending: &Pending,
    model: &Model,
) -> (Wait, Vec<Node<'a>>) {
    let (mut relaxable, mut firm, mut obligations) = (demand, Wait::NONE, Vec::new());
    for index in 0..gap.len() {
        let (earlier, slot) = gap.split_at_mut(index);
        let slot = &mut slot[0];
        let request = match *slot {
            Some(Node::DirectLoadsDone) => {
                if !model.traits.split_counters {
                    pending.await_claims(Load, Claim::Lds, model, &mut relaxable);
                }
                slot.take()
            }
            Some(Node::Obligation(asked)) => {
                relaxable = relaxable.and(pending.needed_soft_part(asked, model));
                slot.take()
            }
            Some(Node::Wait(node)) => {
                // On gfx12 the old instruction is left alone.
                let Some((_, counters)) = spelling(model)
                    .iter()
                    .find(|(opcode, _)| *opcode == node.opcode)
                else {
                    continue;
                };
                let asked = node.opcode.counts(model.generation, node.immediate);
                if !node.is_soft || !model.optimises {
                    // A dependency wait is never final, even where the user wrote it.
                    let total = if node.opcode == WaitOpcode::Dependency {
                        &mut relaxable
                    } else {
                        &mut firm
                    };
                    *total = total.and(asked);
                    continue;
                }
                if model.traits.split_counters {
                    relaxable = relaxable.and(asked);
                } else {
                    relaxable = relaxable.and(pending.needed_soft_part(asked, model));
                    let is_idle =
                        |counter: &Counter| relaxable[*counter].or(firm[*counter]).is_none();
                    let is_alike = |other: &Option<Node>| matches!(other, Some(Node::Wait(other)) if other.opcode == node.opcode);
                    // A wait that follows another of its kind is merged into that one.
                    if counters.iter().all(is_idle) && !earlier.iter().any(is_alike) {
                        *slot = set_aside(node, model);
                    }
                }
                Some(Node::Obligation(
                    node.opcode.decode(model.generation, node.immediate),
                ))
            }
            _ => None,
        };
        if model.keeps_obligations {
            obligations.extend(request);
        }
    }
    if model.traits.split_counters {
        relaxable = pending.needed_part(relaxable, relaxable.and(firm), model);
    }
    (relaxable.and(firm), obligations)
}

/// What becomes of a soft wait that has nothing to do on this visit.
fn set_aside<'a>(wait: WaitNode<'a>, model: &Model) -> Option<Node<'a>> {
    model
        .quirks
        .has(Quirk::LoopFenceMergedWait)
        .then_some(Node::Idle(wait))
}

/// Makes a standing wait carry `part`, or removes it if that leaves it with nothing to do.
fn rewrite(slot: &mut Option<Node>, part: Wait, model: &Model) {
    let Some(Node::Wait(node)) = slot else { return };
    let generation = model.generation;
    node.is_soft = false;
    let is_idle = match node.opcode {
        // Its other fields are not ours to drop.
        WaitOpcode::Dependency => {
            node.immediate = node.opcode.encode_over(generation, part, node.immediate);
            node.immediate == node.opcode.encode(generation, Wait::NONE)
        }
        WaitOpcode::Single(_) | WaitOpcode::Vscnt
            if node.opcode.counts(generation, node.immediate) == part =>
        {
            false
        }
        _ => {
            node.immediate = node.opcode.encode(generation, part);
            part.is_none()
        }
    };
    if is_idle {
        *slot = None;
    }
}
