//! The order of blocks, dominance and loops.

use std::cell::OnceCell;

pub struct Cfg {
    pub successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
    /// The reachable blocks, in reverse post-order.
    pub order: Vec<usize>,
    /// Each reachable block's place in `order`.
    pub rank: Vec<Option<usize>>,
    dominators: OnceCell<Dominators>,
    post_dominators: OnceCell<Dominators>,
    loop_members: OnceCell<Vec<Vec<usize>>>,
}

impl Cfg {
    pub fn new(successors: Vec<Vec<usize>>) -> Cfg {
        let order = if successors.is_empty() {
            Vec::new()
        } else {
            reverse_post_order(&successors, 0)
        };
        let (predecessors, rank) = (reversed(&successors), ranks(&order, successors.len()));
        Cfg {
            successors,
            predecessors,
            order,
            rank,
            dominators: OnceCell::new(),
            post_dominators: OnceCell::new(),
            loop_members: OnceCell::new(),
        }
    }

    /// Whether every path from `block` to an exit goes through `by`.
    pub fn post_dominates(&self, by: usize, block: usize) -> bool {
        by == block
            || self
                .post_dominators
                .get_or_init(|| self.find_post_dominators())
                .dominates(by, block)
    }

    fn find_post_dominators(&self) -> Dominators {
        let (mut backward, root) = (self.predecessors.clone(), self.successors.len());
        backward.push(
            (0..root)
                .filter(|block| self.successors[*block].is_empty())
                .collect(),
        );
        // An endless loop has no exit, so its last block stands in for one.
        let mut reaches_exit = ranks(&reverse_post_order(&backward, root), root + 1);
        for &block in self.order.iter().rev() {
            if reaches_exit[block].is_none() {
                backward[root].push(block);
                reaches_exit = ranks(&reverse_post_order(&backward, root), root + 1);
            }
        }
        Dominators::new(&backward, root)
    }

    /// The header of the loop that is entered only from `block`.
    pub fn loop_after(&self, block: usize) -> Option<usize> {
        let [header] = self.successors[block][..] else {
            return None;
        };
        let mut others = self.predecessors[header]
            .iter()
            .filter(|other| **other != block)
            .peekable();
        let has_latch = others.peek().is_some();
        (has_latch
            && others.all(|other| self.is_latch(*other, header))
            && !self.is_latch(block, header))
        .then_some(header)
    }

    fn is_latch(&self, block: usize, header: usize) -> bool {
        self.rank[block] >= self.rank[header]
            && self
                .dominators
                .get_or_init(|| Dominators::new(&self.successors, 0))
                .dominates(header, block)
    }

    /// The blocks directly in this header's loop, and the headers of the loops directly in it.
    /// Empty for a block that heads no loop, or one of itself alone.
    pub fn loop_members(&self, header: usize) -> &[usize] {
        &self.loop_members.get_or_init(|| self.find_loop_members())[header]
    }

    /// Inner loops come first, and each then stands for all its blocks.
    fn find_loop_members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.successors.len()];
        let mut outermost: Vec<usize> = (0..self.successors.len()).collect();
        for &header in self.order.iter().rev() {
            let latches = self.predecessors[header]
                .iter()
                .filter(|block| self.is_latch(**block, header));
            let mut stack: Vec<usize> = latches.copied().collect();
            while let Some(mut block) = stack.pop() {
                while outermost[block] != block {
                    outermost[block] = outermost[outermost[block]];
                    block = outermost[block];
                }
                if block != header && self.rank[block].is_some() {
                    outermost[block] = header;
                    members[header].push(block);
                    stack.extend(&self.predecessors[block]);
                }
            }
        }
        members
    }
}

fn reversed(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|to| reversed[*to].push(from));
    }
    reversed
}

fn ranks(order: &[usize], count: usize) -> Vec<Option<usize>> {
    let mut ranks = vec![None; count];
    order
        .iter()
        .enumerate()
        .for_each(|(rank, block)| ranks[*block] = Some(rank));
    ranks
}

fn reverse_post_order(edges: &[Vec<usize>], root: usize) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::with_capacity(edges.len()), vec![false; edges.len()]);
    let mut stack = vec![(root, edges[root].iter())];
    seen[root] = true;
    while let Some((block, remaining)) = stack.last_mut() {
        match remaining.find(|next| !std::mem::replace(&mut seen[**next], true)) {
            Some(&next) => stack.push((next, edges[next].iter())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The dominator tree, by Cooper, Harvey and Kennedy's iteration, kept as nested intervals.
struct Dominators {
    /// Where each reachable block's subtree lies in a pre-order of the tree.
    subtrees: Vec<Option<std::ops::Range<usize>>>,
}

impl Dominators {
    fn new(edges: &[Vec<usize>], root: usize) -> Dominators {
        let order = reverse_post_order(edges, root);
        let (rank, predecessors) = (ranks(&order, edges.len()), reversed(edges));
        // By rank, so that a parent's number is always the smaller.
        let mut parent: Vec<Option<usize>> = vec![None; order.len()];
        parent[0] = Some(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (own, block) in order.iter().enumerate().skip(1) {
                let settled = predecessors[*block]
                    .iter()
                    .filter_map(|other| rank[*other])
                    .filter(|other| parent[*other].is_some());
                let common = settled.reduce(|mut a, mut b| {
                    while a != b {
                        (a, b) = (a.min(b), parent[a.max(b)].unwrap_or(0));
                    }
                    a
                });
                changed |= std::mem::replace(&mut parent[own], common) != common;
            }
        }
        let mut size = vec![1; order.len()];
        (1..order.len())
            .rev()
            .for_each(|own| size[parent[own].unwrap_or(0)] += size[own]);
        let (mut subtrees, mut next_free) = (vec![None; edges.len()], vec![0; order.len()]);
        for (own, block) in order.iter().enumerate() {
            let start = next_free[parent[own].unwrap_or(0)];
            next_free[parent[own].unwrap_or(0)] += size[own];
            next_free[own] = start + 1;
            subtrees[*block] = Some(start..start + size[own]);
        }
        Dominators { subtrees }
    }

    fn dominates(&self, by: usize, block: usize) -> bool {
        matches!((&self.subtrees[by], &self.subtrees[block]), (Some(by), Some(block)) if by.contains(&block.start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_loop_only_behind_its_one_way_in() {
        // 0 -> 1 -> {2, 3} -> 4 -> {1, 5}; then 5 -> {6, 7}, which jump to each other.
        let cfg = Cfg::new(vec![
            vec![1],
            vec![2, 3],
            vec![4],
            vec![4],
            vec![1, 5],
            vec![6, 7],
            vec![7],
            vec![6, 8],
            vec![],
        ]);
        assert_eq!(
            (cfg.loop_after(0), cfg.loop_members(1)),
            (Some(1), &[4, 3, 2][..])
        );
        assert_eq!((1..9).filter_map(|block| cfg.loop_after(block)).count(), 0);
        assert!(cfg.post_dominates(4, 1) && cfg.post_dominates(7, 0));
        assert!(!cfg.post_dominates(2, 1) && !cfg.post_dominates(6, 5));
    }
}
