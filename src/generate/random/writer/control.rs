//! Diamonds, switches, loops and early exits, uniform and divergent.

use anyhow::Result;
use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValue, IntValue, PhiValue};

use super::Writer;
use super::values::Slots;

const MAX_DEPTH: usize = 3;

/// A way into a join, with the slots as they are on it.
struct Edge<'c> {
    from: BasicBlock<'c>,
    slots: Slots<'c>,
}

struct Join<'c> {
    block: BasicBlock<'c>,
    edges: Vec<Edge<'c>>,
}

/// Where a `break` and a `continue` go.
pub struct Exits<'c> {
    after: Join<'c>,
    /// The function itself has none.
    latch: Option<Join<'c>>,
    /// Lanes may leave one by one.
    is_divergent: bool,
    /// `Writer::divergence` at the top of the body.
    divergence: usize,
}

impl<'c> Writer<'_, 'c> {
    pub fn body(&mut self) -> Result<()> {
        let after = self.new_join("end");
        self.exits.push(Exits {
            after,
            latch: None,
            is_divergent: false,
            divergence: 0,
        });
        self.opening()?;
        self.sequence(self.style.statements, 0)?;
        let mut end = self.exits.remove(0).after;
        self.jump(&mut end)?;
        self.enter(end, None)
    }

    fn sequence(&mut self, mut statements: usize, depth: usize) -> Result<()> {
        while statements > 0 {
            if depth < MAX_DEPTH && self.rng.percent(self.style.branching) {
                let inner = self.rng.within(1..=statements.min(8));
                let is_divergent = self.rng.percent(self.style.divergence);
                if self.rng.percent(self.style.looping) {
                    self.repeat(inner, depth + 1, is_divergent)?
                } else {
                    self.branch(inner, depth + 1, is_divergent)?
                }
                statements -= inner;
                continue;
            }
            self.statement()?;
            statements -= 1;
            if depth > 0 && self.rng.percent(self.style.leaving) {
                self.leave_early()?;
            }
        }
        Ok(())
    }

    /// An `if`, an `if` with an `else`, or a `switch`.
    fn branch(&mut self, statements: usize, depth: usize, is_divergent: bool) -> Result<()> {
        let arm_count = self.rng.weighted(&[(5, 1), (4, 2), (1, 3)]).min(statements);
        let arms: Vec<_> = (0..arm_count).map(|_| self.new_block("arm")).collect();
        let mut join = self.new_join("join");
        if let [first, second, other] = arms[..] {
            let selector = self.masked(is_divergent, 3)?;
            self.code.build_switch(
                selector,
                other,
                &[(self.ir.i32(0), first), (self.ir.i32(1), second)],
            )?;
        } else {
            let condition = self.condition(is_divergent)?;
            join.edges.extend((arm_count == 1).then(|| self.edge()));
            self.code.build_conditional_branch(
                condition,
                arms[0],
                *arms.get(1).unwrap_or(&join.block),
            )?;
        }
        let before = self.slots.clone();
        self.divergence += usize::from(is_divergent);
        for (index, arm) in arms.into_iter().enumerate() {
            self.continue_in(arm);
            self.slots = before.clone();
            self.sequence((statements + index) / arm_count, depth)?;
            self.jump(&mut join)?;
        }
        self.divergence -= usize::from(is_divergent);
        self.enter(join, is_divergent.then_some(before.uniform))
    }

    /// A loop that counts down, with its test at the bottom or somewhere in its body.
    fn repeat(&mut self, statements: usize, depth: usize, is_divergent: bool) -> Result<()> {
        let trips = self.masked(is_divergent, 15)?;
        let uniform = is_divergent.then(|| self.slots.uniform.clone());
        let (entry, header) = (self.edge(), self.new_block("loop"));
        self.code.build_unconditional_branch(header)?;
        self.continue_in(header);
        let counter = self.phi(&[(trips, entry.from)])?;
        let carried: Vec<_> = (self.carried(is_divergent).into_iter())
            .map(|value| self.phi(&[(value, entry.from)]))
            .collect::<Result<_>>()?;
        for (slot, phi) in self
            .slots
            .vector
            .iter_mut()
            .chain(&mut self.slots.uniform)
            .zip(&carried)
        {
            *slot = phi.as_basic_value().into_int_value();
        }
        let left = counter.as_basic_value().into_int_value();

        self.divergence += usize::from(is_divergent);
        let (after, latch) = (self.new_join("after"), Some(self.new_join("latch")));
        // A `continue` must not skip the test, so there is none before a test in the body.
        let test_at = self.rng.percent(40).then(|| self.rng.below(statements));
        self.exits.push(Exits {
            after,
            latch: None,
            is_divergent,
            divergence: self.divergence,
        });
        let own = self.exits.len() - 1;
        if let Some(test_at) = test_at {
            self.sequence(test_at, depth)?;
            let rest = self.new_block("rest");
            self.test_counter(left, rest, own)?;
            self.continue_in(rest);
        }
        self.exits[own].latch = latch;
        self.sequence(statements - test_at.unwrap_or(0), depth)?;
        let mut latch = self.exits[own].latch.take().expect("it was just set");
        self.jump(&mut latch)?;
        self.enter(latch, uniform.clone())?;

        let (next, from) = (
            self.code.build_int_add(left, self.ir.i32(-1), "")?,
            self.edge().from,
        );
        counter.add_incoming(&[(&next, from)]);
        for (phi, value) in carried.iter().zip(self.carried(is_divergent)) {
            phi.add_incoming(&[(&value, from)]);
        }
        if test_at.is_some() {
            self.code.build_unconditional_branch(header)?;
        } else {
            self.test_counter(next, header, own)?;
        }
        self.divergence -= usize::from(is_divergent);
        let after = self.exits.remove(own).after;
        self.enter(after, uniform)
    }

    /// Uniform slots stay uniform only along paths that all lanes take.
    fn carried(&self, is_divergent: bool) -> Vec<IntValue<'c>> {
        let mut carried = self.slots.vector.clone();
        if !is_divergent {
            carried.extend(&self.slots.uniform);
        }
        carried
    }

    fn test_counter(
        &mut self,
        left: IntValue<'c>,
        more: BasicBlock<'c>,
        exits: usize,
    ) -> Result<()> {
        let goes_on = self
            .code
            .build_int_compare(IntPredicate::SGT, left, self.ir.i32(0), "")?;
        let edge = self.edge();
        let after = &mut self.exits[exits].after;
        after.edges.push(edge);
        self.code
            .build_conditional_branch(goes_on, more, after.block)?;
        Ok(())
    }

    /// A conditional `break`, `continue` or `return`, through any number of loops.
    fn leave_early(&mut self) -> Result<()> {
        let level = self
            .rng
            .below(self.exits.len())
            .max(self.rng.below(self.exits.len()));
        let Exits {
            is_divergent,
            divergence,
            ..
        } = self.exits[level];
        if !is_divergent && divergence != self.divergence {
            return Ok(());
        }
        let (condition, edge, rest) = (
            self.condition(is_divergent)?,
            self.edge(),
            self.new_block("stay"),
        );
        let exits = &mut self.exits[level];
        let join = match &mut exits.latch {
            Some(latch) if self.rng.percent(30) => latch,
            _ => &mut exits.after,
        };
        join.edges.push(edge);
        self.code
            .build_conditional_branch(condition, join.block, rest)?;
        self.continue_in(rest);
        Ok(())
    }

    fn new_block(&self, name: &str) -> BasicBlock<'c> {
        self.context.append_basic_block(self.function, name)
    }

    fn new_join(&self, name: &str) -> Join<'c> {
        Join {
            block: self.new_block(name),
            edges: Vec::new(),
        }
    }

    fn edge(&self) -> Edge<'c> {
        Edge {
            from: self.code.get_insert_block().expect("a current block"),
            slots: self.slots.clone(),
        }
    }

    /// Keeps the blocks in the order in which they are filled.
    fn continue_in(&self, block: BasicBlock<'c>) {
        block
            .move_after(self.edge().from)
            .expect("both are in the function");
        self.code.position_at_end(block);
    }

    fn jump(&self, join: &mut Join<'c>) -> Result<()> {
        join.edges.push(self.edge());
        self.code.build_unconditional_branch(join.block)?;
        Ok(())
    }

    /// Merges the slots. After divergence, the uniform ones go back to `restored`.
    fn enter(&mut self, join: Join<'c>, restored: Option<Vec<IntValue<'c>>>) -> Result<()> {
        self.continue_in(join.block);
        let merge = |slots: for<'s> fn(&'s Slots<'c>) -> &'s Vec<IntValue<'c>>| {
            let merged = (0..slots(&self.slots).len()).map(|slot| {
                let incoming: Vec<_> = join
                    .edges
                    .iter()
                    .map(|edge| (slots(&edge.slots)[slot], edge.from))
                    .collect();
                if incoming.iter().all(|(value, _)| *value == incoming[0].0) {
                    Ok(incoming[0].0)
                } else {
                    Ok(self.phi(&incoming)?.as_basic_value().into_int_value())
                }
            });
            merged.collect::<Result<Vec<_>>>()
        };
        let vector = merge(|slots| &slots.vector)?;
        self.slots = Slots {
            vector,
            uniform: restored.map_or_else(|| merge(|slots| &slots.uniform), Ok)?,
        };
        Ok(())
    }

    fn phi(&self, incoming: &[(IntValue<'c>, BasicBlock<'c>)]) -> Result<PhiValue<'c>> {
        let phi = self.code.build_phi(self.context.i32_type(), "")?;
        for (value, from) in incoming {
            phi.add_incoming(&[(value as &dyn BasicValue, *from)]);
        }
        Ok(phi)
    }
}
