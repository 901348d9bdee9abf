//! What each value of a function is used for, which tells what to invent for its inputs.
//!
//! Roles flow backwards, from a use to all that it is computed from. They only guide the search:
//! a wrong one costs trials, and never a verdict.

use rustc_hash::FxHashMap;

use crate::run::ir::program::{Callee, Program};
use crate::run::ir::routine::{Exit, IntegerOp, Op, Routine, Slot, Step};
use crate::run::signature::Scalar;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Roles: u32 {
        /// It goes into an address.
        const INDEX = 1;
        /// It is added to an address as it is, so its low bits may have to be zero.
        const BYTE_OFFSET = 1 << 1;
        /// It decides when a loop ends, or how much is copied or allocated.
        const BOUND = 1 << 2;
        /// It is the amount of a shift, or a lane.
        const SHIFT = 1 << 3;
        /// It picks an element of a vector.
        const ELEMENT = 1 << 4;
        const DIVISOR = 1 << 5;
        /// It is what a `cmpxchg` finds, or an atomic load that may be waiting for a value.
        const EXPECTED = 1 << 6;
        const CALLEE = 1 << 7;
        /// These say what its bits are taken for.
        const POINTER = 1 << 8;
        const HALVES = 1 << 9;
        const BFLOATS = 1 << 10;
        const FLOATS = 1 << 11;
        const DOUBLES = 1 << 12;
        /// The four words of a buffer resource have a bit each.
        const FIRST_WORD = 1 << 13;
        const RESOURCE = 0xf << 13;
        const STRUCTURED = 1 << 17;
    }
}

impl Roles {
    const MAGNITUDES: Roles = Roles::from_bits_truncate(0x3f);

    pub fn of_bits_of(scalar: Scalar) -> Roles {
        match scalar {
            Scalar::Half => Roles::HALVES,
            Scalar::BFloat => Roles::BFLOATS,
            Scalar::Float => Roles::FLOATS,
            Scalar::Double => Roles::DOUBLES,
            Scalar::Pointer { bits: 64, .. } => Roles::POINTER,
            Scalar::Pointer { .. } => Roles::INDEX | Roles::BYTE_OFFSET,
            Scalar::Integer { .. } => Roles::empty(),
        }
    }

    /// The first word of a resource that the value holds.
    pub fn resource_word(self) -> Option<u32> {
        let words = (self & Roles::RESOURCE).bits() / Roles::FIRST_WORD.bits();
        (words != 0).then(|| words.trailing_zeros())
    }
}

/// The roles that a step gives to its source at `position`, if its results have `inherited`.
fn of_source(step: &Step, position: usize, inherited: Roles) -> Roles {
    let role_if = |condition: bool, roles| if condition { roles } else { Roles::empty() };
    match &step.op {
        Op::Integer(integer) => {
            let is_second = position / integer.bits.div_ceil(64) as usize == 1;
            match integer.op {
                IntegerOp::Compare(_) => inherited & Roles::BOUND,
                IntegerOp::ShiftLeft | IntegerOp::ShiftRight(_) if is_second => Roles::SHIFT,
                IntegerOp::ShiftLeft => inherited & (Roles::MAGNITUDES - Roles::BYTE_OFFSET),
                IntegerOp::Divide(_) | IntegerOp::Remainder(_) => {
                    inherited & Roles::MAGNITUDES | role_if(is_second, Roles::DIVISOR)
                }
                _ => {
                    inherited
                        & (Roles::MAGNITUDES | Roles::POINTER | Roles::RESOURCE | Roles::STRUCTURED)
                }
            }
        }
        Op::Select if position == 0 => inherited & Roles::BOUND,
        Op::Select | Op::Repack(_) | Op::Promise(..) | Op::Lanes(_) | Op::CastPointer { .. } => {
            inherited
        }
        Op::Offset { .. } if position == 0 => inherited,
        Op::Offset { indices, .. } => {
            Roles::INDEX | role_if(indices[position - 1].scale == 1, Roles::BYTE_OFFSET)
        }
        Op::BufferAddress(_) => match position {
            0..4 => {
                let word = Roles::from_bits_truncate(Roles::FIRST_WORD.bits() << position);
                word | role_if(step.sources.len() == 7, Roles::STRUCTURED)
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
