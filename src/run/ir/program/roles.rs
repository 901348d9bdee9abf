//! Works out the roles of values. They flow backwards, from a use to all that it is computed from.

use rustc_hash::FxHashMap;

use super::{Callee, Program};
use crate::run::inputs::roles::Roles;
use crate::run::ir::routine::{Exit, IntegerOp, Op, Routine, Slot, Step};

/// The roles that a step gives to its source at `position`, if its results have `inherited`.
fn of_source(step: &Step, position: usize, inherited: Roles) -> Roles {
    let role_if = |condition: bool, roles| if condition { roles } else { Roles::empty() };
    match &step.op {
        Op::Integer(integer) => {
            let is_second = position / integer.bits.div_ceil(64) as usize == 1;
            match integer.op {
                IntegerOp::Compare(_) => inherited & Roles::BOUND,
                IntegerOp::ShiftLeft | IntegerOp::ShiftRight(_) if is_second => Roles::SHIFT,
                IntegerOp::ShiftLeft => {
                    inherited & ((Roles::MAGNITUDES - Roles::BYTE_OFFSET) | Roles::DIVIDEND)
                }
                IntegerOp::Divide(_) | IntegerOp::Remainder(_) => {
                    inherited & Roles::MAGNITUDES
                        | if is_second {
                            Roles::DIVISOR
                        } else {
                            Roles::DIVIDEND
                        }
                }
                _ => {
                    inherited
                        & (Roles::MAGNITUDES
                            | Roles::DIVIDEND
                            | Roles::POINTER
                            | Roles::RESOURCE
                            | Roles::STRUCTURED)
                }
            }
        }
        Op::Select if position == 0 => inherited & Roles::BOUND,
        Op::Repack(pieces) => {
            let piece = pieces[position];
            let word = inherited
                .resource_word()
                .and_then(|first| (first + piece.to_bit / 32).checked_sub(piece.from_bit / 32));
            (inherited - Roles::RESOURCE) | word.map_or(Roles::empty(), Roles::of_resource_word)
        }
        Op::Select | Op::Promise(..) | Op::Lanes(_) | Op::CastPointer { .. } => inherited,
        Op::Offset { .. } if position == 0 => inherited,
        Op::Offset { indices, .. } => {
            Roles::INDEX | role_if(indices[position - 1].scale == 1, Roles::BYTE_OFFSET)
        }
        Op::BufferAddress(_) => match position {
            0..4 => {
                Roles::of_resource_word(position as u32)
                    | role_if(step.sources.len() == 7, Roles::STRUCTURED)
            }
            4 | 5 => Roles::INDEX | Roles::BYTE_OFFSET,
            _ => Roles::INDEX,
        },
        Op::CopyBytes { .. } => role_if(position == 2, Roles::BOUND),
        Op::Alloca { .. } => Roles::BOUND,
        Op::Call(_) => role_if(position == 0, Roles::CALLEE),
        _ => Roles::empty(),
    }
}

/// One pass from the last step to the first. `arguments` has the roles of the parameters of the
/// function whose address is in a slot.
fn pass(routine: &mut Routine, arguments: &FxHashMap<Slot, Vec<Roles>>) {
    let Routine {
        roles,
        blocks,
        steps,
        ..
    } = routine;
    for block in blocks.iter() {
        if let Exit::Switch {
            selector,
            leaves_loop: true,
            ..
        } = block.exit
        {
            roles[selector as usize] |= Roles::BOUND;
        }
        for phi in block.exit.edges().flat_map(|edge| &edge.moves) {
            let inherited = roles[phi.to as usize];
            roles[phi.from as usize] |= inherited;
        }
    }
    // Unoptimised code keeps each variable on the stack, and names it by one pointer throughout.
    let mut loaded: FxHashMap<Slot, Roles> = FxHashMap::default();
    for step in steps.iter().rev() {
        let inherited = step
            .results
            .clone()
            .map(|slot| roles[slot as usize])
            .collect::<Roles>();
        for (position, source) in step.sources.iter().enumerate() {
            roles[*source as usize] |= of_source(step, position, inherited);
        }
        match (&step.op, &step.sources[..]) {
            (Op::Load(_), [pointer]) => *loaded.entry(*pointer).or_default() |= inherited,
            (Op::Store(_), [pointer, value]) => {
                roles[*value as usize] |= loaded.get(pointer).copied().unwrap_or_default();
            }
            (Op::Call(_), [callee, passed @ ..]) => {
                for (slot, wanted) in passed
                    .iter()
                    .zip(arguments.get(callee).into_iter().flatten())
                {
                    roles[*slot as usize] |= *wanted;
                }
            }
            _ => {}
        }
    }
}

/// Works out the roles in each function, callees first.
pub fn spread(program: &mut Program) {
    /// Each pass takes roles round loops, and through phis, once more.
    const PASSES: usize = 4;
    for position in (0..program.routines.len()).rev() {
        let mut arguments = FxHashMap::default();
        for (slot, symbol) in &program.routines[position].references {
            if let Some(Callee::Defined(callee)) =
                program.callees.get(&program.addresses[symbol].bits)
            {
                let callee = &program.routines[*callee];
                let slots = callee
                    .parameters
                    .iter()
                    .flat_map(|parameter| &parameter.slots);
                arguments.insert(
                    *slot,
                    slots.map(|slot| callee.roles[*slot as usize]).collect(),
                );
            }
        }
        let routine = &mut program.routines[position];
        for _ in 0..routine.blocks.len().min(PASSES) {
            pass(routine, &arguments);
        }
    }
}
