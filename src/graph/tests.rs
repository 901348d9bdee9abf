//! Each answer is held against a plain search, on small random graphs.

use proptest::prelude::*;

use super::{BlockId, Dataflow, Dominators, Edge, Graph, Loops, solve};

const BLOCKS: usize = 7;

fn edges() -> impl Strategy<Value = Vec<Vec<usize>>> {
    proptest::collection::vec(proptest::collection::vec(0..BLOCKS, 0..3), BLOCKS)
}

/// One bit for each block that `starts` lead to without passing `avoided`.
fn reached(edges: &[Vec<usize>], starts: &[usize], avoided: Option<usize>) -> u32 {
    let (mut seen, mut work) = (0, starts.to_vec());
    while let Some(block) = work.pop() {
        if Some(block) != avoided && seen >> block & 1 == 0 {
            seen |= 1 << block;
            work.extend(&edges[block]);
        }
    }
    seen
}

/// The state has a bit for each block that may have run before. The log lists what each block saw.
struct History;

impl Dataflow for History {
    type State = u32;
    type Log = Vec<(BlockId, u32)>;

    fn entry_state(&self) -> u32 {
        0
    }

    fn transfer(&self, block: BlockId, state: &mut u32, log: Option<&mut Self::Log>) {
        if let Some(log) = log {
            log.push((block, *state));
        }
        *state |= 1 << block.index();
    }

    fn join(&self, _: Edge, from: &u32, into: &mut u32, _: Option<&mut Self::Log>) -> bool {
        let is_news = from & !*into != 0;
        *into |= from;
        is_news
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_last_walk_sees_the_fixpoint_once_for_each_block(edges in edges()) {
        let graph = Graph::of_indices(&edges);
        let mut log = Vec::new();
        solve(&graph, &History, &mut log);
        prop_assert_eq!(log.len() as u32, reached(&edges, &[0], None).count_ones());
        for (block, history) in log {
            for earlier in graph.order().iter().map(|earlier| earlier.index()) {
                let leads_here = reached(&edges, &edges[earlier], None) >> block.index() & 1;
                prop_assert_eq!(history >> earlier & 1, leads_here);
            }
        }
    }

    #[test]
    fn a_dominator_cannot_be_avoided(edges in edges()) {
        let graph = Graph::of_indices(&edges);
        let dominators = Dominators::new(&graph);
        for &by in graph.order() {
            let without = reached(&edges, &[0], Some(by.index()));
            for &block in graph.order() {
                prop_assert_eq!(dominators.dominates(by, block), without >> block.index() & 1 == 0);
            }
        }
    }

    #[test]
    fn a_block_in_a_loop_leads_to_itself(edges in edges()) {
        let graph = Graph::of_indices(&edges);
        let loops = Loops::of_cycles(&graph);
        for &block in graph.order() {
            let is_on_cycle = reached(&edges, &edges[block.index()], None) >> block.index() & 1 != 0;
            let is_in_loop = loops.depth(block) > 0;
            prop_assert!(is_in_loop == is_on_cycle || is_on_cycle && loops.is_irreducible);
        }
    }
}

#[test]
fn a_cycle_with_two_entries_is_no_natural_loop() {
    // Block 2 loops inside the loop from 1 to 3. Blocks 5 and 6 are both entered from 4.
    let edges: [&[usize]; 8] = [&[1], &[2], &[2, 3], &[1, 4], &[5, 6], &[6], &[5, 7], &[]];
    let graph = Graph::of_indices(&edges.map(Vec::from));
    let id = BlockId::new;
    let depths = |loops: &Loops| Vec::from_iter((0..8).map(|block| loops.depth(id(block))));

    let cycles = Loops::of_cycles(&graph);
    assert_eq!(depths(&cycles), [0, 1, 2, 1, 0, 1, 1, 0]);
    assert!(cycles.is_irreducible);

    let natural = Loops::natural(&graph, &Dominators::new(&graph));
    assert_eq!(depths(&natural), [0, 1, 2, 1, 0, 0, 0, 0]);
    assert_eq!(natural.members(id(1)), [id(3), id(2)]);

    let towards_exits = Dominators::towards_exits(&graph);
    assert!(towards_exits.dominates(id(6), id(4)) && !towards_exits.dominates(id(5), id(4)));
}
