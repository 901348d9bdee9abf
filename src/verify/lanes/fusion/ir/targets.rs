//! The IR's side of the pairing: which of its values the machine code has been seen to compute, and
//! which fusable ones are still outstanding.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Fused;
use crate::ir::{Operation, SelectionInput, ValueId};
use crate::syntax::mir::Instr;
use crate::verify::lanes::alu::Alu;
use crate::verify::lanes::decode::base_name;
use crate::verify::lanes::fusion::binding::{Choice, bind};
use crate::verify::lanes::fusion::request::Sampled;
use crate::verify::lanes::fusion::roots::{Root, kinds};
use crate::verify::lanes::fusion::selected::Content;
use crate::verify::lanes::fusion::words::{Samples, Word, Words};
use crate::verify::lanes::fusion::{Standing, TRUTH_TABLE};

/// How many operations below a root its instruction's sources may lie.
const TREE_DEPTH: usize = 4;
const TREE_SIZE: usize = 20;
/// How many outstanding targets are tried for an instruction, which keeps the time linear.
const WINDOW: usize = 32;

/// One word of a root.
struct Target {
    root: usize,
    index: usize,
    word: Word,
    /// The values below it.
    tree: Vec<Word>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Clue {
    Source(Word),
    Opcode(&'static str),
}

pub struct Targets<'a> {
    input: &'a SelectionInput,
    sampled: &'a [Sampled],
    roots: Vec<Root>,
    targets: Vec<Target>,
    by_word: FxHashMap<Word, SmallVec<[usize; 1]>>,
    /// By block and clue, in the IR's order.
    by_clue: FxHashMap<(usize, Clue), VecDeque<usize>>,
    values: FxHashMap<Word, SmallVec<[ValueId; 1]>>,
    exact: FxHashSet<Word>,
    /// A memory instruction takes over any constant part of an address.
    addresses: FxHashMap<Samples, SmallVec<[Word; 1]>>,
    seen: FxHashSet<Word>,
    /// Taken on trust as the source of an instruction.
    assumed: FxHashSet<Word>,
    /// Computed from an assumed source, which may be the wrong one.
    guessed: FxHashSet<Word>,
    /// Not seen, but part of a value that was.
    is_absorbed: Vec<bool>,
}

impl<'a> Targets<'a> {
    pub fn new(
        input: &'a SelectionInput,
        sampled: &'a [Sampled],
        roots: Vec<Root>,
        words: &mut Words,
    ) -> Self {
        let mut all = Targets {
            input,
            sampled,
            roots,
            targets: Vec::new(),
            by_word: FxHashMap::default(),
            by_clue: FxHashMap::default(),
            values: FxHashMap::default(),
            exact: FxHashSet::default(),
            addresses: FxHashMap::default(),
            seen: FxHashSet::default(),
            assumed: FxHashSet::default(),
            guessed: FxHashSet::default(),
            is_absorbed: vec![false; sampled.len()],
        };
        for (id, is_address) in address_parts(input).into_iter().enumerate() {
            for &word in &sampled[id].words {
                all.values.entry(word).or_default().push(id);
                all.exact.extend(sampled[id].is_exact.then_some(word));
            }
            if let Some(&word) = sampled[id]
                .words
                .first()
                .filter(|word| is_address && words.as_constant(**word).is_none())
            {
                all.addresses
                    .entry(words.shape(word))
                    .or_default()
                    .push(word);
            }
        }
        for (position, root) in all.roots.iter().enumerate() {
            for (index, &word) in sampled[root.value].words.iter().enumerate() {
                let tree = all.tree(root.value, index);
                let clues = tree.iter().map(|word| Clue::Source(*word)).chain(
                    root.groupings
                        .iter()
                        .map(|(opcode, _)| Clue::Opcode(opcode)),
                );
                for clue in clues {
                    let list = all.by_clue.entry((root.block, clue)).or_default();
                    list.extend(
                        (list.back() != Some(&all.targets.len())).then_some(all.targets.len()),
                    );
                }
                all.by_word.entry(word).or_default().push(all.targets.len());
                all.targets.push(Target {
                    root: position,
                    index,
                    word,
                    tree,
                });
            }
        }
        all
    }

    fn word(&self, id: ValueId, index: usize) -> Option<Word> {
        self.sampled[id].words.get(index).copied()
    }

    /// The operands of an operation that could be part of a fused instruction.
    fn branches(&self, id: ValueId) -> &'a [ValueId] {
        let value = &self.input.values[id];
        if kinds(value).is_empty() {
            &[]
        } else {
            &value.operands
        }
    }

    /// Nearest first. Regrouping reaches far only through values that have no other use.
    fn tree(&self, root: ValueId, index: usize) -> Vec<Word> {
        let (mut tree, mut pending) = (Vec::new(), VecDeque::from([(root, 0)]));
        while let Some((id, depth)) = pending.pop_front().filter(|_| tree.len() < TREE_SIZE) {
            for &operand in self.branches(id) {
                let Some(word) = self
                    .word(operand, index)
                    .filter(|word| !tree.contains(word))
                else {
                    continue;
                };
                tree.push(word);
                let goes_on = depth + 1 < TREE_DEPTH || self.input.values[operand].use_count == 1;
                pending.extend(goes_on.then_some((operand, depth + 1)));
            }
        }
        tree
    }

    pub fn is_asked_for(&self, word: Word, words: &Words) -> bool {
        self.values.contains_key(&word) || self.addresses.contains_key(&words.shape(word))
    }

    /// Records that a register holds `word`.
    pub fn see(&mut self, word: Word, words: &Words) {
        if self.seen.contains(&word) {
            return;
        }
        let addresses = self
            .addresses
            .get(&words.shape(word))
            .into_iter()
            .flatten()
            .copied();
        let fresh = addresses
            .chain([word])
            .filter(|word| self.seen.insert(*word));
        let mut pending: Vec<_> = fresh
            .filter_map(|word| self.values.get(&word))
            .flatten()
            .copied()
            .collect();
        while let Some(value) = pending.pop().map(|id| &self.input.values[id]) {
            if matches!(
                value.operation,
                Operation::Binary(_)
                    | Operation::Resize { .. }
                    | Operation::Select
                    | Operation::Compare { .. }
            ) {
                let is_open = |id: &&ValueId| {
                    !self.sampled[**id]
                        .words
                        .iter()
                        .any(|word| self.assumed.contains(word))
                };
                let absorbed = value.operands.iter().filter(is_open);
                pending.extend(
                    absorbed.filter(|id| !std::mem::replace(&mut self.is_absorbed[**id], true)),
                );
            }
        }
    }

    fn is_outstanding(&self, target: &Target) -> bool {
        !self.seen.contains(&target.word) && !self.is_absorbed[self.roots[target.root].value]
    }

    fn clues(fused: &Fused) -> impl Iterator<Item = (usize, Clue)> {
        let sources = fused
            .sources
            .iter()
            .take(3)
            .filter_map(|source| match source {
                Content::Known(word) => Some(Clue::Source(*word)),
                Content::Unknown(_) | Content::Undefined => None,
            });
        let clues = sources.chain([Clue::Opcode(base_name(fused.instr.opcode))]);
        clues.filter_map(|clue| Some((fused.block?, clue)))
    }

    /// The first outstanding targets for each clue, rare clues first. Drops the settled ones that it meets.
    fn candidates(&mut self, fused: &Fused) -> Vec<usize> {
        let mut clues: Vec<_> = Self::clues(fused)
            .filter(|clue| self.by_clue.contains_key(clue))
            .collect();
        clues.sort_by_key(|clue| self.by_clue[clue].len());
        let mut candidates = Vec::new();
        for clue in clues {
            let mut list = self.by_clue.remove(&clue).unwrap_or_default();
            let popped = std::iter::from_fn(|| list.pop_front());
            let first: Vec<_> = popped
                .filter(|target| self.is_outstanding(&self.targets[*target]))
                .take(WINDOW)
                .collect();
            first
                .iter()
                .rev()
                .for_each(|target| list.push_front(*target));
            self.by_clue.insert(clue, list);
            candidates.extend(
                first
                    .into_iter()
                    .filter(|target| !candidates.contains(target))
                    .collect::<Vec<_>>(),
            );
        }
        candidates
    }

    /// The values of the instruction's sources, and its result.
    pub fn evaluate(
        &mut self,
        fused: &Fused,
        alu: &Alu,
        words: &mut Words,
    ) -> Option<(Choice, Word)> {
        let plain =
            known_sources(fused).map(|sources| (sources.clone(), words.apply(alu, &sources)));
        let is_certain = |source: &Content| matches!(source, Content::Known(word) if self.is_certain(*word, words));
        if plain
            .as_ref()
            .is_some_and(|(_, result)| self.is_asked_for(*result, words))
            || fused.sources.iter().all(is_certain)
        {
            return plain;
        }
        let mut near_miss = None;
        let bound = self.candidates(fused).into_iter().find_map(|target| {
            let target = &self.targets[target];
            let options: Vec<_> = fused
                .sources
                .iter()
                .map(|source| self.options(*source, target, words))
                .collect();
            let (sources, is_exact) = bind(alu, &fused.sources, &options, target.word, words)?;
            near_miss.get_or_insert_with(|| sources.clone());
            is_exact.then_some(sources)
        });
        let Some(sources) = bound.or(near_miss) else {
            return plain;
        };
        let result = words.apply(alu, &sources);
        for (word, _) in sources
            .iter()
            .zip(&fused.sources)
            .filter(|(word, source)| **source != Content::Known(**word))
        {
            self.assumed.insert(*word);
            self.guessed.insert(result);
        }
        Some((sources, result))
    }

    fn is_certain(&self, word: Word, words: &Words) -> bool {
        self.exact.contains(&word) || words.as_constant(word).is_some()
    }

    /// What a source may stand for. A value that came from an earlier choice may be that of a twin.
    fn options(&self, source: Content, target: &Target, words: &Words) -> Vec<Word> {
        let tree = target.tree.iter().copied();
        match source {
            Content::Known(word) if self.is_certain(word, words) => vec![word],
            Content::Known(word) => std::iter::once(word)
                .chain(tree.filter(|other| !self.exact.contains(other)))
                .collect(),
            Content::Unknown(_) | Content::Undefined => tree
                .filter(|word| {
                    let is_elsewhere = self.seen.contains(word) && !self.assumed.contains(word)
                        || words.as_constant(*word).is_some();
                    !self.exact.contains(word) || !is_elsewhere
                })
                .collect(),
        }
    }

    /// Whether the instruction is one of the IR's pairs, just as it stands there.
    pub fn is_expected(&self, instr: &Instr, sources: &[Word], result: Word) -> bool {
        self.by_word
            .get(&result)
            .into_iter()
            .flatten()
            .take(WINDOW)
            .map(|target| &self.targets[*target])
            .any(|target| {
                self.roots[target.root]
                    .groupings
                    .iter()
                    .any(|(opcode, operands)| {
                        let is_source = |id: &ValueId| {
                            self.word(*id, target.index)
                                .is_some_and(|word| sources.contains(&word))
                        };
                        *opcode == base_name(instr.opcode) && operands.iter().all(is_source)
                    })
            })
    }

    /// Call once all the code has been seen.
    pub fn standing(&mut self, fused: &Fused, words: &Words) -> Standing {
        if fused.is_confirmed {
            return if fused.is_expected {
                Standing::Expected
            } else {
                Standing::Regrouped
            };
        }
        if fused.sources.is_empty() {
            return Standing::Unknown("its operands are not modelled");
        }
        let candidates = self.candidates(fused);
        let candidates = || candidates.iter().map(|target| &self.targets[*target]);
        let sources = known_sources(fused).unwrap_or_default();
        let counterexample = candidates().find_map(|target| {
            let found = self.meant_for(fused, &sources, target, words)?;
            words.counterexample(&sources, found, target.word)
        });
        let is_related = |target: &Target| {
            let has_opcode = self.roots[target.root]
                .groupings
                .iter()
                .any(|(opcode, _)| *opcode == base_name(fused.instr.opcode));
            let is_shared = |source: &Content| matches!(source, Content::Known(word) if words.as_constant(*word).is_none() && target.tree.contains(word));
            has_opcode || fused.sources.iter().any(is_shared)
        };
        match counterexample {
            Some(counterexample) => Standing::Wrong(counterexample),
            None if candidates().any(is_related) => {
                Standing::Unknown("its value could not be tied to the IR")
            }
            None => Standing::Incidental,
        }
    }

    /// What the code gives in place of `target`, if this instruction is surely meant to compute it.
    fn meant_for(
        &self,
        fused: &Fused,
        sources: &[Word],
        target: &Target,
        words: &Words,
    ) -> Option<Word> {
        let root = self.roots[target.root].value;
        let is_evidence =
            |word: &Word| self.is_certain(*word, words) && !self.guessed.contains(word);
        let sources = sources
            .get(..3)
            .filter(|sources| sources.iter().all(is_evidence))?;
        if !self.sampled[root].is_exact {
            return None;
        }
        // Its sources are just those of the target's tree.
        let mut used = Vec::new();
        let is_table = base_name(fused.instr.opcode) == TRUTH_TABLE;
        let is_free = |word| is_table && matches!(words.as_constant(word), Some(0 | u32::MAX));
        let mut is_leaf = |word| {
            used.push(word);
            sources.contains(&word) || is_free(word)
        };
        let is_covered = self.is_covered(root, target.index, TREE_DEPTH, &mut is_leaf);
        // Two values may have equal samples, and only a truth table repeats a source to fill its operands.
        let count = |all: &[Word], word: &Word| all.iter().filter(|other| *other == word).count();
        let needed = |word: &Word| if is_table { 1 } else { count(sources, word) };
        if is_covered
            && sources
                .iter()
                .all(|word| count(&used, word) >= needed(word))
        {
            return fused.result;
        }
        // Or the code has all that the target needs, and yet stores or returns something else from it.
        let mut is_at_hand = |word| self.seen.contains(&word) || words.as_constant(word).is_some();
        let is_shared =
            |word: &Word| words.as_constant(*word).is_none() && target.tree.contains(word);
        let is_replaced = self.input.values[root].is_output
            && sources.iter().any(is_shared)
            && self.is_covered(root, target.index, 2 * TREE_DEPTH, &mut is_at_hand);
        fused.output.filter(|_| is_replaced)
    }

    /// Whether every path down from the value ends at a leaf.
    fn is_covered(
        &self,
        id: ValueId,
        index: usize,
        depth: usize,
        is_leaf: &mut dyn FnMut(Word) -> bool,
    ) -> bool {
        let branches = self.branches(id);
        depth > 0
            && !branches.is_empty()
            && branches.iter().all(|operand| {
                self.word(*operand, index).is_some_and(&mut *is_leaf)
                    || self.is_covered(*operand, index, depth - 1, is_leaf)
            })
    }
}

fn known_sources(fused: &Fused) -> Option<Choice> {
    let word = |source: &Content| match source {
        Content::Known(word) => Some(*word),
        Content::Unknown(_) | Content::Undefined => None,
    };
    fused.sources.iter().map(word).collect()
}

/// For each value, whether it is an address or is added or shifted into one.
fn address_parts(input: &SelectionInput) -> Vec<bool> {
    let mut is_part: Vec<_> = input.values.iter().map(|value| value.is_address).collect();
    let mut pending: Vec<_> = (0..is_part.len()).filter(|id| is_part[*id]).collect();
    while let Some(value) = pending.pop().map(|id| &input.values[id]) {
        if matches!(
            value.operation,
            Operation::Binary(_) | Operation::Resize { .. } | Operation::Reinterpret
        ) {
            pending.extend(
                value
                    .operands
                    .iter()
                    .filter(|id| !std::mem::replace(&mut is_part[**id], true)),
            );
        }
    }
    is_part
}
