//! Wait insertion, with the same output as LLVM's `si-insert-waitcnts`.
//!
//! For each counter, `Pending` holds the operations in flight and the registers that each has a
//! claim on. Before an instruction, `demand` finds the youngest claim in its way, and `gap` folds
//! that wait into those already standing there; `issue` then records the instruction's own claims.
//!
//! LLVM edits the code while it iterates to a fixed point, and a wait placed on one visit of a
//! block stays on the next, so its result depends on its order of visits. `sweep` follows that
//! order. It ends because a join can only add claims or make them younger.

mod cfg;
mod claim;
mod code;
mod demand;
mod finish;
mod gap;
mod issue;
mod marks;
mod memory;
mod model;
mod operation;
mod pending;
mod preheader;
mod queue;
mod sweep;
mod xcnt;

use super::{Change, Unsupported};
use crate::finding::Quirks;
use crate::syntax::mir::{Encoding, Function, Snapshot};
use code::Code;
use model::Model;
pub use xcnt::without_removable_branches;

pub fn run(input: &Snapshot, quirks: Quirks) -> Result<Function, Unsupported> {
    let model = Model::new(input, quirks)?;
    let cfg = cfg::Cfg::new(&input.function.successor_indices());
    let memory = memory::MemoryOrder::new(&model, &cfg, &input.function);
    let mut code = Code::read(&input.function, &model)?;
    if model.has_xcnt && model.has(Change::OneXcntWaitPerRun) {
        for block in &mut code.blocks {
            xcnt::drop_repeated_waits(block, quirks);
        }
    }
    if model.has_caller {
        finish::drain_on_entry(&mut code, &model);
    }
    sweep::place_waits(&mut code, &cfg, memory, &model);
    let releases = code.releases();
    let mut function = code.write(&input.function, &model);
    finish::write_back_scalar_cache(&mut function, &model);
    finish::switch_expert_mode(&mut function, &model);
    finish::open_entry_point(&mut function, &model);
    finish::pad_own_releases(&mut function, &model);
    finish::release_vgprs(&mut function, &model, &releases);
    Ok(function)
}

/// What `input` lacks that could change the result.
pub fn blind_spot(input: &Snapshot) -> Option<&'static str> {
    let is_scoped_direct_load = |instr: &crate::syntax::mir::Instr| {
        let encoding = input
            .facts
            .opcodes
            .get(instr.opcode)
            .map_or(Encoding::empty(), |info| info.encoding);
        encoding.is_direct()
            && !encoding.contains(Encoding::ASYNC_CNT)
            && instr
                .memory
                .iter()
                .any(|operand| operand.metadata("!alias.scope").is_some())
    };
    (input.facts.aliasing.is_none() && input.function.instrs().any(is_scoped_direct_load)).then_some(
        "its waits after direct loads to LDS hang on alias analysis, which only the linked LLVM can be asked",
    )
}
