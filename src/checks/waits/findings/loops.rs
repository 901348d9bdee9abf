//! The table of loops with which `explain` opens a function.

use std::fmt::Write;

use super::describe::Subject;
use crate::checks::waits::{Analysis, Level};
use crate::code::ItemId;
use crate::gpu::Counter;
use crate::graph::BlockId;
use crate::isa::Class;

const COLUMNS: [&str; 7] = [
    "loop at line",
    "depth",
    "instructions",
    "waits",
    "full drains",
    "nops",
    "waits right after their load",
];

impl Subject<'_> {
    /// Empty for a function with no loop. A loop's figures include the loops within it.
    pub(super) fn loop_table(&self, analysis: &Analysis) -> String {
        let (code, flow) = (self.program.code, &self.program.code.flow);
        let is_header = |block: &BlockId| {
            let mut earlier = flow.graph.predecessors(*block).iter();
            flow.loops.depth(*block) > 0
                && flow.items(*block).start < code.own_items()
                && earlier.any(|from| flow.graph.closes_loop(*from, *block))
        };
        let blocks = (0..flow.graph.block_count()).map(BlockId::new);
        let mut table = String::new();
        for header in blocks.filter(is_header) {
            let (mut items, mut work) = (Vec::new(), vec![header]);
            while let Some(block) = work.pop() {
                items.extend(flow.items(block).filter(|id| !code.item(*id).is_marker()));
                work.extend(flow.loops.members(block));
            }
            items.sort_unstable_by_key(|id| code.original(*id));
            items.dedup_by_key(|id| code.original(*id));
            let count =
                |is_one: &dyn Fn(ItemId) -> bool| items.iter().filter(|id| is_one(**id)).count();
            let row = [
                self.site().number(flow.items(header).start) as usize,
                flow.loops.depth(header).into(),
                items.len(),
                count(&|id| self.program.op(id).class == Class::Wait),
                count(&|id| self.is_full_drain(id)),
                count(&|id| self.program.op(id).class == Class::Nop),
                count(&|id| self.follows_its_load(id, analysis)),
            ];
            table.push(';');
            for (figure, title) in row.iter().zip(COLUMNS) {
                // Writing to a string cannot fail.
                let _ = write!(table, "  {figure:>0$}", title.len());
            }
            table.push('\n');
        }
        if table.is_empty() {
            return table;
        }
        format!(";  {}\n{table}", COLUMNS.join("  "))
    }

    /// It waits until a counter of memory accesses is 0.
    fn is_full_drain(&self, id: ItemId) -> bool {
        let drains =
            |(counter, count)| count == 0 && counter < Counter::X && counter != Counter::Exp;
        self.program.op(id).wait.iter().any(drains)
    }

    /// No work stands between it and an access that it is for, so it stalls for the whole latency.
    fn follows_its_load(&self, id: ItemId, analysis: &Analysis) -> bool {
        let is_idle = |id: &ItemId| {
            let item = self.program.code.item(*id);
            item.is_marker() || matches!(item.class, Class::Wait | Class::Nop | Class::Hint)
        };
        let block = self.program.code.flow.items_around(id);
        let previous = (block.start..id).rfind(|id| !is_idle(id));
        let first = analysis.waits.partition_point(|wait| wait.wait < id);
        let own = analysis.waits[first..]
            .iter()
            .take_while(|it| it.wait == id);
        let mut reasons = own.flat_map(|wait| &wait.reasons);
        reasons.any(|reason| reason.level > Level::Harmless && Some(reason.producer) == previous)
    }
}
