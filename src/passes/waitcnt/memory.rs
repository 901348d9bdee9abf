//! Hazards through memory, not registers: an LDS access after a direct load, and a store after a
//! scalar load.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::cfg::Cfg;
use super::claim::Claim;
use super::model::Model;
use super::operation::{Operation, address_space};
use super::pending::Pending;
use crate::finding::Quirk;
use crate::gpu::{Counter, Wait};
use crate::graph::BlockId;
use crate::syntax::mir::{Access, AliasScope, Encoding, Function, Instr, MemFlags, MemOperand};

pub struct MemoryOrder<'a> {
    model: &'a Model<'a>,
    cfg: &'a Cfg,
    function: &'a Function,
    /// The instructions with memory operands, in order of id.
    instrs: OnceCell<Vec<&'a Instr>>,
    /// The block of a scalar load from each IR pointer, in the order of visits and whatever the path.
    scalar_reads: FxHashMap<Option<&'a str>, BlockId>,
}

fn ir_pointer(operand: &MemOperand) -> Option<&str> {
    operand
        .pointer
        .as_ref()
        .filter(|pointer| pointer.is_ir_value())
        .map(|pointer| &*pointer.base)
}

fn alias_metadata(operand: &MemOperand) -> impl Iterator<Item = &(&'static str, Box<str>)> {
    operand
        .metadata
        .iter()
        .filter(|(keyword, _)| !matches!(*keyword, "!range" | "!mem.cache_hint"))
}

fn is_mutable(operand: &MemOperand) -> bool {
    !operand.flags.contains(MemFlags::INVARIANT)
}

impl<'a> MemoryOrder<'a> {
    pub fn new(model: &'a Model<'a>, cfg: &'a Cfg, function: &'a Function) -> Self {
        MemoryOrder {
            model,
            cfg,
            function,
            instrs: OnceCell::new(),
            scalar_reads: FxHashMap::default(),
        }
    }

    pub fn note_scalar_read(&mut self, load: &Operation<'a>, block: BlockId) {
        if !load.is(Encoding::SMEM) {
            return;
        }
        for operand in load
            .instr
            .memory
            .iter()
            .filter(|operand| is_mutable(operand))
        {
            self.scalar_reads
                .entry(ir_pointer(operand))
                .or_insert(block);
        }
    }

    pub fn claim_scalar_read(&self, load: &Operation, pending: &mut Pending) {
        let is_tracked = !self.model.quirks.has(Quirk::ScalarLoadOvertaken)
            && load.loads()
            && load.instr.memory.iter().any(is_mutable);
        if is_tracked && let Some(id) = load.instr.id {
            pending[self.model.scalar_counter()].claim(Claim::MemoryOf(id));
        }
    }

    pub fn claim_lds_write(
        &self,
        write: &Operation<'a>,
        counter: Counter,
        pending: &mut Pending<'a>,
    ) {
        pending[counter].claim(Claim::Lds);
        if counter == Counter::Load
            && !self.model.quirks.has(Quirk::DirectLoadForgotten)
            && let Some(id) = write.instr.id
        {
            pending[counter].claim(Claim::MemoryOf(id));
        }
        let written = write
            .instr
            .memory
            .iter()
            .find(|operand| operand.stores() && operand.address_space == address_space::LDS);
        let Some(written) = written.filter(|operand| operand.metadata("!alias.scope").is_some())
        else {
            return;
        };
        let is_alike = |other: &MemOperand| {
            other.stores() && alias_metadata(other).eq(alias_metadata(written))
        };
        let group = pending
            .lds_groups
            .iter()
            .position(|first| first.memory.iter().any(is_alike))
            .unwrap_or_else(|| {
                pending.lds_groups.push(write.instr);
                pending.lds_groups.len() - 1
            });
        pending[counter].claim(Claim::LdsGroup(group as u32));
    }

    pub fn await_earlier_accesses(
        &mut self,
        operation: &Operation<'a>,
        block: BlockId,
        pending: &Pending,
        wait: &mut Wait,
    ) {
        for (position, operand) in operation.instr.memory.iter().enumerate() {
            if operand.stores() {
                self.await_scalar_reads(operation.instr, position, block, pending, wait);
            }
            if matches!(
                operand.address_space,
                address_space::LDS | address_space::FLAT
            ) && !operation.loads_to_lds()
            {
                self.await_direct_loads(operation.instr, operand, pending, wait);
            }
        }
    }

    fn await_scalar_reads(
        &mut self,
        store: &'a Instr,
        position: usize,
        block: BlockId,
        pending: &Pending,
        wait: &mut Wait,
    ) {
        let counter = self.model.scalar_counter();
        let pointer = ir_pointer(&store.memory[position]);
        if let Some(&read_in) = self.scalar_reads.get(&pointer) {
            wait.tighten(counter, 0);
            // Every path from the load has now waited.
            if self.cfg.post_dominates(block, read_in) {
                self.scalar_reads.remove(&pointer);
            }
        }
        let reads_same_bytes = |load: &Instr| {
            (0..load.memory.len()).any(|read| self.shares_object(store, position, load, read))
        };
        if pending[counter]
            .youngest(|claim| self.claimant(claim).is_some_and(reads_same_bytes))
            .is_some()
        {
            wait.tighten(counter, 0);
        }
    }

    fn await_direct_loads(
        &self,
        access: &Instr,
        operand: &MemOperand,
        pending: &Pending,
        wait: &mut Wait,
    ) {
        let (model, loads) = (self.model, &pending[Counter::Load]);
        if ir_pointer(operand).is_none() || alias_metadata(operand).next().is_none() {
            return pending.await_claims(Counter::Load, Claim::Lds, model, wait);
        }
        if loads.age(Claim::Lds).is_none() {
            return;
        }
        for (group, _) in pending
            .lds_groups
            .iter()
            .enumerate()
            .filter(|(_, first)| self.may_overlap(access, first))
        {
            pending.await_claims(Counter::Load, Claim::LdsGroup(group as u32), model, wait);
        }
        if let Some(age) = loads.youngest(|claim| {
            self.claimant(claim)
                .is_some_and(|load| self.may_overlap(access, load))
        }) {
            pending.await_age(Counter::Load, age, model, wait);
        }
    }

    fn claimant(&self, claim: Claim) -> Option<&'a Instr> {
        let Claim::MemoryOf(id) = claim else {
            return None;
        };
        let instrs = self.instrs.get_or_init(|| {
            let mut instrs: Vec<_> = self
                .function
                .instrs()
                .filter(|instr| !instr.memory.is_empty())
                .collect();
            instrs.sort_by_key(|instr| instr.id);
            instrs
        });
        instrs
            .binary_search_by_key(&Some(id), |instr| instr.id)
            .ok()
            .map(|index| instrs[index])
    }

    /// Whether two memory operands are known to be of one object, and not known to be apart in it.
    fn shares_object(&self, a: &Instr, a_position: usize, b: &Instr, b_position: usize) -> bool {
        let place = |instr: &Instr, position: usize| {
            let access = self.model.facts.access(instr, position)?;
            let size = instr.memory[position]
                .size_in_bits()
                .map(|bits| i64::from(bits.div_ceil(8)));
            Some((
                access.object?,
                access
                    .offset
                    .zip(size)
                    .map(|(start, size)| start..start.saturating_add(size)),
            ))
        };
        match (place(a, a_position), place(b, b_position)) {
            (Some((a, Some(x))), Some((b, Some(y)))) => {
                a == b && x.start < y.end && y.start < x.end
            }
            (Some((a, _)), Some((b, _))) => a == b,
            _ => false,
        }
    }

    fn may_overlap(&self, access: &Instr, write: &Instr) -> bool {
        let facts = self.model.facts;
        let objects = |instr: &Instr| -> Vec<_> {
            (0..instr.memory.len())
                .filter_map(|position| facts.access(instr, position)?.object)
                .collect()
        };
        let hangs_on_offsets = !self.model.quirks.has(Quirk::DirectLoadOtherLane)
            && objects(access)
                .iter()
                .any(|own| objects(write).contains(own));
        if let (Some(answers), Some(access), Some(write)) = (&facts.aliasing, access.id, write.id)
            && !hangs_on_offsets
        {
            return answers.may_overlap(access, write);
        }
        // Without alias analysis, the scopes are all there is to go by.
        let are_apart = |own: usize, written: usize| match (
            facts.access(access, own),
            facts.access(write, written),
        ) {
            (Some(own), Some(written)) => excludes(own, written) || excludes(written, own),
            _ => false,
        };
        let mut written =
            (0..write.memory.len()).filter(|position| write.memory[*position].stores());
        written.any(|written| (0..access.memory.len()).any(|own| !are_apart(own, written)))
    }
}

/// LangRef's rule: in some domain, all of the other's scopes are among the excluded ones.
fn excludes(access: &Access, other: &Access) -> bool {
    let in_domain = |excluded: &AliasScope| {
        other
            .scopes
            .iter()
            .filter(|scope| scope.domain == excluded.domain)
            .collect::<Vec<_>>()
    };
    let are_all_excluded = |scopes: Vec<&AliasScope>| {
        !scopes.is_empty()
            && scopes
                .iter()
                .all(|scope| access.excluded_scopes.contains(scope))
    };
    access
        .excluded_scopes
        .iter()
        .map(in_domain)
        .any(are_all_excluded)
}
