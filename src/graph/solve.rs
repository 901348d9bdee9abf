//! Forward dataflow: first the fixpoint, and then one more walk that takes notes.
//!
//! Both use the same transfer, so what is reported is what was proved.

use super::{BlockId, Graph, PerBlock};

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: BlockId,
    /// Its position among the successors of `from`.
    pub index: usize,
}

pub trait Dataflow {
    /// The default is the state of a block to which nothing has come yet.
    type State: Clone + Default;
    /// The methods are given one only on the last walk, once the states are final.
    type Log;

    fn entry_state(&self) -> Self::State;

    /// Turns the state at the start of a block into that at its end.
    fn transfer(&self, block: BlockId, state: &mut Self::State, log: Option<&mut Self::Log>);

    /// Adds what comes along an edge to the state at its far end, and says whether that changed.
    /// For `solve` to end, each state must stop changing after finitely many joins.
    fn join(
        &self,
        edge: Edge,
        from: &Self::State,
        into: &mut Self::State,
        log: Option<&mut Self::Log>,
    ) -> bool;
}

/// Returns the state at the start of each block.
pub fn solve<D: Dataflow>(graph: &Graph, dataflow: &D, log: &mut D::Log) -> PerBlock<D::State> {
    let mut solver = Solver {
        graph,
        dataflow,
        inputs: PerBlock::filled(graph.block_count(), D::State::default()),
        is_stale: PerBlock::filled(graph.block_count(), true),
        state: D::State::default(),
    };
    if graph.block_count() > 0 {
        solver.inputs[BlockId::ENTRY] = dataflow.entry_state();
    }
    // Without loops, the last walk comes to each block after all of its predecessors.
    let mut is_settled = !graph.has_loops();
    while !is_settled {
        is_settled = true;
        for &block in graph.order() {
            if std::mem::take(&mut solver.is_stale[block]) {
                solver.visit(block, None);
                is_settled = false;
            }
        }
    }
    for &block in graph.order() {
        solver.visit(block, Some(log));
    }
    solver.inputs
}

struct Solver<'a, D: Dataflow> {
    graph: &'a Graph,
    dataflow: &'a D,
    inputs: PerBlock<D::State>,
    /// The block's input has changed since its last visit.
    is_stale: PerBlock<bool>,
    /// Kept between visits, so that its memory is used again.
    state: D::State,
}

impl<D: Dataflow> Solver<'_, D> {
    fn visit(&mut self, block: BlockId, mut log: Option<&mut D::Log>) {
        self.state.clone_from(&self.inputs[block]);
        self.dataflow
            .transfer(block, &mut self.state, log.as_deref_mut());
        for (index, &successor) in self.graph.successors(block).iter().enumerate() {
            let edge = Edge { from: block, index };
            let into = &mut self.inputs[successor];
            self.is_stale[successor] |=
                self.dataflow
                    .join(edge, &self.state, into, log.as_deref_mut());
        }
    }
}
