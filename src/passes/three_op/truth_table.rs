//! `v_bitop3_b32`, which computes any bitwise function of three sources.
//!
//! The instruction is a look-up table with three inputs, so choosing it is the problem of mapping
//! logic onto such tables. A cut is a set of registers that decides a result through bitwise
//! operations alone. We list every cut of at most three registers, and take the one that stands
//! for the most operations. Its table comes from running those operations on all eight inputs.

use smallvec::SmallVec;

use super::Fusion;
use super::graph::{Graph, Node, Op};
use super::sources::Sources;
use crate::finding::{Quirk, Quirks};
use crate::gpu::{Feature, Subtarget};
use crate::syntax::mir::Reg;

/// The value of each source in the eight rows of a table, with one bit for each row.
const COLUMNS: [u8; 3] = [0xf0, 0xcc, 0xaa];
/// This bounds the work for each result, however long a chain over three values is.
const MAX_DEPTH: usize = 6;

#[derive(Default)]
struct Cut {
    /// Each register with its place in the order of operands.
    sources: SmallVec<[(Reg, usize); 6]>,
    /// How many operations lie between the sources and the result.
    operations: usize,
}

impl Cut {
    /// The cut of an operation, from a cut of each of its inputs.
    ///
    /// Any order of the sources would do. To print what LLVM prints, the leftmost comes first, and
    /// the others follow by how near to the result they branch off to the right.
    fn above(left: &Cut, right: &Cut) -> Option<Cut> {
        let mut all = right.sources.clone();
        for (_, place) in &mut all {
            *place += 1;
        }
        for &(reg, place) in &left.sources {
            all.push((reg, place + usize::from(place > 0)));
        }
        all.sort_by_key(|(_, place)| *place);
        let mut cut = Cut {
            sources: SmallVec::new(),
            operations: left.operations + right.operations + 1,
        };
        for (reg, place) in all {
            if cut.position(reg).is_none() {
                cut.sources.push((reg, place));
            }
        }
        (cut.sources.len() <= COLUMNS.len()).then_some(cut)
    }

    fn position(&self, reg: Reg) -> Option<usize> {
        self.sources.iter().position(|(source, _)| *source == reg)
    }

    fn has_sources_of(&self, other: &Cut) -> bool {
        let is_shared = |(reg, _): &(Reg, usize)| other.position(*reg).is_some();
        self.sources.len() == other.sources.len() && self.sources.iter().all(is_shared)
    }
}

/// The bitwise operations of a function.
struct Logic<'a> {
    graph: &'a Graph<'a>,
    /// Whether a cut may take in an operation whose result has other uses too.
    takes_shared: bool,
}

pub fn fuse(graph: &Graph, root: Node, subtarget: &Subtarget, quirks: Quirks) -> Option<Fusion> {
    if !subtarget.has(Feature::Bitop3) {
        return None;
    }
    let logic = Logic {
        graph,
        takes_shared: quirks.has(Quirk::Bitop3RepeatsSharedWork),
    };
    // Of equal cuts this takes the last, which reaches furthest into the left input.
    let cuts = logic.cuts_of(root, MAX_DEPTH).into_iter();
    let cut = cuts.max_by_key(|cut| cut.operations)?;
    if cut.operations < 2 || cut.operations == 2 && has_own_instruction(graph, root) {
        return None;
    }
    // The table ignores a source that the cut does not need, so any register can fill its place.
    let mut registers = [cut.sources.first()?.0; 3];
    for (register, (source, _)) in registers.iter_mut().zip(&cut.sources) {
        *register = *source;
    }
    Some(Fusion {
        opcode: "V_BITOP3_B32_e64",
        sources: Sources::with_copies(graph, registers, subtarget),
        truth_table: Some(logic.table(root, &cut)?),
    })
}

/// `v_or3`, `v_xor3` and `v_and_or` are easier to read, so LLVM leaves such a pair to them, even on
/// a GPU without `v_xor3`.
fn has_own_instruction(graph: &Graph, root: Node) -> bool {
    let mut inner = root.inputs.iter().filter_map(|input| graph.node_of(*input));
    inner.any(|inner| {
        matches!(
            (root.op, inner.op),
            (Op::Or, Op::Or | Op::And) | (Op::Xor, Op::Xor)
        )
    })
}

impl Logic<'_> {
    /// The cuts that take in `node`, with the largest one for each set of sources.
    fn cuts_of(&self, node: Node, depth: usize) -> Vec<Cut> {
        let mut cuts: Vec<Cut> = Vec::new();
        if depth == 0 || !matches!(node.op, Op::And | Op::Or | Op::Xor) {
            return cuts;
        }
        let [lefts, rights] = node
            .inputs
            .map(|input| self.cuts_of_input(input, depth - 1));
        for left in &lefts {
            for cut in rights.iter().filter_map(|right| Cut::above(left, right)) {
                match cuts.iter_mut().find(|known| known.has_sources_of(&cut)) {
                    Some(known) if known.operations < cut.operations => *known = cut,
                    Some(_) => {}
                    None => cuts.push(cut),
                }
            }
        }
        cuts
    }

    /// An input is a source itself, or else its operation is taken in.
    fn cuts_of_input(&self, input: Reg, depth: usize) -> Vec<Cut> {
        let original = self.graph.original(input);
        let mut cuts = vec![Cut::default()];
        if self.constant_column(original).is_some() {
            return cuts;
        }
        cuts[0].sources.push((original, 0));
        let is_shared = !self.graph.has_one_use(input) || !self.graph.has_one_use(original);
        if let Some(node) = self.graph.node_of(original)
            && (self.takes_shared || !is_shared)
        {
            cuts.extend(self.cuts_of(node, depth));
        }
        cuts
    }

    /// Zero and all ones are the same in every bit, so they need no source.
    fn constant_column(&self, reg: Reg) -> Option<u8> {
        match self.graph.constant(reg)? {
            0 => Some(0),
            -1 => Some(u8::MAX),
            _ => None,
        }
    }

    fn table(&self, node: Node, cut: &Cut) -> Option<u8> {
        let [left, right] = node.inputs.map(|input| self.column(input, cut));
        match node.op {
            Op::And => Some(left? & right?),
            Op::Or => Some(left? | right?),
            Op::Xor => Some(left? ^ right?),
            Op::Add | Op::PointerAdd | Op::Shl => None,
        }
    }

    fn column(&self, input: Reg, cut: &Cut) -> Option<u8> {
        let input = self.graph.original(input);
        if let Some(position) = cut.position(input) {
            return Some(COLUMNS[position]);
        }
        self.constant_column(input)
            .or_else(|| self.table(self.graph.node_of(input)?, cut))
    }
}
