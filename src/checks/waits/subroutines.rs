//! Calls of code within the function, which need not wait for anything on entry or on return.
//!
//! Each call gets a copy of its subroutine behind the function's end. What is pending at one call
//! then never seems to come out at another.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::opcode::{Kind, Traits};
use super::program::{Gap, OpId, Program, Use};
use super::span::Span;
use crate::gpu::{RegFile, RegRange, Register};

/// Nested calls multiply the copies.
const MAX_COPIED_OPS: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) struct LocalCall {
    pub op: OpId,
    pub target: OpId,
    /// The first SGPR of the return address.
    pub link: u16,
}

#[derive(Default)]
pub(super) struct Subroutines {
    /// In layout order.
    pub calls: Vec<LocalCall>,
    /// The jumps through a register that may be returns, each with its first SGPR.
    pub exits: FxHashMap<OpId, u16>,
    /// The operations that each target reaches, in layout order.
    bodies: FxHashMap<OpId, Vec<OpId>>,
    jumps: FxHashMap<OpId, OpId>,
}

fn gap(program: &Program, call: OpId, problem: &str) -> Gap {
    Gap {
        reason: format!("`{}` {problem}", program.text(call)),
        line: program.line(call),
    }
}

impl Subroutines {
    fn call_at(&self, op: OpId) -> Option<LocalCall> {
        let index = self.calls.binary_search_by_key(&op, |call| call.op).ok()?;
        Some(self.calls[index])
    }

    /// What control reaches from `start`, stepping over calls.
    fn reach(&self, builder: &Builder, start: OpId) -> Vec<OpId> {
        let mut seen = BTreeSet::new();
        let mut work = vec![start];
        while let Some(op) = work.pop() {
            if op == builder.next_id() || !seen.insert(op) {
                continue;
            }
            work.extend(self.jumps.get(&op));
            let stops =
                builder.program.op(op).kind.ends_flow() || builder.edges.dead_ends.contains(&op);
            if !stops || self.call_at(op).is_some() {
                work.push(op + 1);
            }
        }
        seen.into_iter().collect()
    }

    /// Also turns the subroutines' returns into jumps, which only their copies will follow.
    pub fn find_bodies(&mut self, builder: &mut Builder) -> Result<(), Gap> {
        if self.calls.is_empty() {
            return Ok(());
        }
        self.jumps = builder.edges.jumps.iter().copied().collect();
        let main = self.reach(builder, 0);
        for call in &self.calls {
            if !self.bodies.contains_key(&call.target) {
                self.bodies
                    .insert(call.target, self.reach(builder, call.target));
            }
            let link = Span::new(Register::Range(RegRange {
                file: RegFile::Sgpr,
                first: call.link,
                len: 2,
                half: None,
            }));
            let writes_link = |(span, how): &(Span, Use)| {
                *how == Use::Write && link.is_some_and(|link| span.overlaps(link))
            };
            let program = &mut builder.program;
            for &id in &self.bodies[&call.target] {
                if program.registers_of(program.op(id)).iter().any(writes_link) {
                    return Err(gap(
                        program,
                        call.op,
                        "calls code that changes its return address",
                    ));
                }
                let op = &mut program.ops[id as usize];
                op.traits |= Traits::NO_ADVICE;
                if self.exits.get(&id) == Some(&call.link) && main.binary_search(&id).is_err() {
                    op.kind = Kind::Jump;
                }
            }
        }
        Ok(())
    }

    /// Adds the copies, once the function's own operations are complete.
    pub fn expand(&self, builder: &mut Builder) -> Result<(), Gap> {
        let size = builder.next_id();
        // Each call, with the operation that stands for it: itself, or its copy in another subroutine.
        let mut work: Vec<_> = self.calls.iter().map(|call| (*call, call.op)).collect();
        while let Some((call, site)) = work.pop() {
            let body = &self.bodies[&call.target];
            let first = builder.next_id();
            if (first - size) as usize + body.len() > MAX_COPIED_OPS {
                return Err(gap(
                    &builder.program,
                    call.op,
                    "is one of too many subroutine calls",
                ));
            }
            let copy_of = |op: OpId| first + body.partition_point(|other| *other < op) as OpId;
            builder.edges.dead_ends.push(first - 1);
            builder.edges.jumps.push((site, copy_of(call.target)));
            for (id, &original) in (first..).zip(body) {
                let mut op = builder.program.op(original).clone();
                if self.exits.get(&original) == Some(&call.link) {
                    op.kind = Kind::Jump;
                    if call.op + 1 < size {
                        builder.edges.jumps.push((id, site + 1));
                    }
                } else if let Some(target) = self.jumps.get(&original) {
                    builder.edges.jumps.push((id, copy_of(*target)));
                } else if let Some(inner) = self.call_at(original) {
                    work.push((inner, id));
                } else if builder.edges.dead_ends.contains(&original) {
                    builder.edges.dead_ends.push(id);
                }
                builder.program.ops.push(op);
            }
            builder.program.has_copies = true;
        }
        Ok(())
    }
}
