//! The ways through a function, less those that contradict its own scalar compares.
//!
//! Hand-written code often tests one value twice: to skip a load, and later to skip the wait for it.
//! Here a block becomes one node for each thing that may be known on the way into it, and a node has
//! no edge that its knowledge rules out. Every run of the code is still a path of this graph, so a
//! proof on it is a proof. Only chosen values are followed, as each may double the graph.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::conditions::{Change, Numbers, Term, Test};
use super::{Function, Way};
use crate::graph::{BlockId, Edge, Graph, Neighbours, PerBlock};

/// Beyond so many nodes for one block, the next knows nothing.
const MAX_NODES_OF_BLOCK: usize = 24;
/// The graph may have so many times the function's items, and this many more.
const MAX_GROWTH: (usize, usize) = (4, 100_000);
/// One bit for each subject that is followed.
type Subjects = u64;

/// A graph whose nodes stand for the blocks of a function.
pub struct Paths<'a> {
    code: &'a Function<'a>,
    /// `None` if each block is one node.
    split: Option<Split>,
}

struct Split {
    graph: Graph,
    /// For each node: its block, and which of the block's edges it has.
    nodes: PerBlock<(BlockId, SmallVec<[usize; 2]>)>,
    nodes_of: PerBlock<Neighbours>,
}

impl<'a> Paths<'a> {
    pub fn all(code: &'a Function<'a>) -> Self {
        Paths { code, split: None }
    }

    pub fn graph(&self) -> &Graph {
        let split = self.split.as_ref();
        split.map_or(&self.code.flow.graph, |split| &split.graph)
    }

    pub fn block(&self, node: BlockId) -> BlockId {
        self.split
            .as_ref()
            .map_or(node, |split| split.nodes[node].0)
    }

    pub fn nodes(&self, block: BlockId) -> Neighbours {
        let split = self.split.as_ref();
        split.map_or(smallvec![block], |split| split.nodes_of[block].clone())
    }

    pub fn way(&self, mut edge: Edge) -> Way {
        if let Some(split) = &self.split {
            let (from, edges) = &split.nodes[edge.from];
            (edge.from, edge.index) = (*from, edges[edge.index]);
        }
        self.code.flow.way(edge)
    }
}

/// What each subject is known to be, if anything.
type Knowledge = Vec<Option<Numbers>>;

/// Makes finer and finer `Paths`.
pub struct Splitter<'a> {
    code: &'a Function<'a>,
    tests: PerBlock<Vec<Test>>,
    subjects: Vec<Term>,
    /// For each subject, what each block does to it.
    changes: Vec<PerBlock<Change>>,
}

impl<'a> Splitter<'a> {
    pub fn new(code: &'a Function<'a>) -> Self {
        Splitter {
            code,
            tests: blocks(code).map(|block| code.tests(block)).collect(),
            subjects: Vec::new(),
            changes: Vec::new(),
        }
    }

    /// Also follows what the branches of these blocks test, and says whether any of that is new.
    pub fn follow(&mut self, branches: impl Iterator<Item = BlockId>) -> bool {
        let (code, known) = (self.code, self.subjects.len());
        for Test { subject, .. } in branches.flat_map(|block| &self.tests[block]) {
            if self.subjects.contains(subject) || self.subjects.len() == Subjects::BITS as usize {
                continue;
            }
            let change = |block| {
                let changes = code
                    .flow
                    .items(block)
                    .map(|id| subject.change_by(code.item(id)));
                match changes.fold(Change::Adds(0), Change::then) {
                    // A counter would give its loop a node for each trip.
                    Change::Adds(1..) if code.flow.loops.depth(block) > 0 => Change::Unknown,
                    change => change,
                }
            };
            self.changes.push(blocks(code).map(change).collect());
            self.subjects.push(subject.clone());
        }
        self.subjects.len() > known
    }

    fn index_of(&self, test: &Test) -> Option<usize> {
        self.subjects.iter().position(|it| *it == test.subject)
    }

    /// The subjects whose values at the start of each block some branch will test.
    fn wanted(&self) -> PerBlock<Subjects> {
        let graph = &self.code.flow.graph;
        let mut wanted = PerBlock::filled(graph.block_count(), 0);
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &block in graph.order().iter().rev() {
                let tested = self.tests[block].iter().filter_map(|it| self.index_of(it));
                let mut own = tested.fold(0, |all, index| all | 1 << index);
                for &next in graph.successors(block) {
                    own |= wanted[next];
                }
                for (index, changes) in self.changes.iter().enumerate() {
                    if !matches!(changes[block], Change::Adds(_)) {
                        own &= !(1 << index);
                    }
                }
                has_grown |= std::mem::replace(&mut wanted[block], own) != own;
            }
        }
        wanted
    }

    /// What is known at the far end of an edge, or `None` if no run can take it.
    fn along(&self, edge: Edge, at_start: &Knowledge) -> Option<Knowledge> {
        let block = edge.from;
        let changed = |(known, changes): (&Option<Numbers>, &PerBlock<Change>)| match changes[block]
        {
            Change::Adds(step) => known.as_ref().map(|numbers| numbers.plus(step)),
            Change::Sets(number) => Some(Numbers::only(number)),
            Change::Unknown => None,
        };
        let mut known: Knowledge = at_start.iter().zip(&self.changes).map(changed).collect();
        let is_scc_set = match (self.code.branches_if_scc(block), self.code.flow.way(edge)) {
            // MIR may list successors that no branch names.
            _ if self.code.flow.graph.successors(block).len() > 2 => return Some(known),
            (Some(is_taken_if_set), Way::Taken) => is_taken_if_set,
            (Some(is_taken_if_set), Way::NotTaken) => !is_taken_if_set,
            _ => return Some(known),
        };
        for test in &self.tests[block] {
            let Some(index) = self.index_of(test) else {
                continue;
            };
            let mut numbers = if is_scc_set {
                test.sets_scc.clone()
            } else {
                test.sets_scc.others()
            };
            match &known[index] {
                Some(earlier) => numbers = numbers.common(earlier),
                None if !test.teaches => continue,
                None => {}
            }
            if numbers.is_empty() {
                return None;
            }
            known[index] = Some(numbers);
        }
        Some(known)
    }

    /// `None` if that rules out nothing, or makes too large a graph.
    pub fn split(&self) -> Option<Paths<'a>> {
        let (flow, wanted) = (&self.code.flow, self.wanted());
        let mut nodes = Nodes {
            list: Vec::new(),
            ids: FxHashMap::default(),
            of_block: PerBlock::filled(flow.graph.block_count(), Neighbours::new()),
        };
        let nothing = vec![None; self.subjects.len()];
        let is_root = |block: &BlockId| {
            *block == BlockId::ENTRY
                || flow.entries.contains(block)
                || flow.graph.rank(*block).is_some() && !flow.graph.is_reached_from_entry(*block)
        };
        for root in blocks(self.code).filter(is_root) {
            nodes.id(root, nothing.clone());
        }
        let mut room = MAX_GROWTH.0 * self.code.items.len() + MAX_GROWTH.1;
        let (mut successors, mut edges) = (Vec::new(), Vec::new());
        let mut rules_out_some = false;
        while let Some((from, known)) = nodes.list.get(successors.len()).cloned() {
            room = room.checked_sub(flow.items(from).len())?;
            let (mut own, mut indices) = (Neighbours::new(), SmallVec::new());
            for (index, &to) in flow.graph.successors(from).iter().enumerate() {
                let Some(mut known) = self.along(Edge { from, index }, &known) else {
                    rules_out_some = true;
                    continue;
                };
                for (subject, numbers) in known.iter_mut().enumerate() {
                    numbers.take_if(|_| wanted[to] >> subject & 1 == 0);
                }
                own.push(nodes.id(to, known));
                indices.push(index);
            }
            successors.push(own);
            edges.push((from, indices));
        }
        let all = (0..successors.len()).map(BlockId::new);
        let split = Split {
            graph: Graph::searched_from(successors.into_iter().collect(), all),
            nodes: edges.into_iter().collect(),
            nodes_of: nodes.of_block,
        };
        rules_out_some.then_some(Paths {
            code: self.code,
            split: Some(split),
        })
    }
}

fn blocks(code: &Function) -> impl Iterator<Item = BlockId> + use<> {
    (0..code.flow.graph.block_count()).map(BlockId::new)
}

struct Nodes {
    list: Vec<(BlockId, Knowledge)>,
    ids: FxHashMap<(BlockId, Knowledge), BlockId>,
    of_block: PerBlock<Neighbours>,
}

impl Nodes {
    fn id(&mut self, block: BlockId, known: Knowledge) -> BlockId {
        let mut key = (block, known);
        if self.of_block[block].len() >= MAX_NODES_OF_BLOCK && !self.ids.contains_key(&key) {
            key.1.fill(None);
        }
        *self.ids.entry(key).or_insert_with_key(|key| {
            let id = BlockId::new(self.list.len());
            self.list.push(key.clone());
            self.of_block[block].push(id);
            id
        })
    }
}
