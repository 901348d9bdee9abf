//! Lowers a function of the IR to a [`Routine`].
//!
//! An instruction that is not modelled becomes a step that ends the trial, so that the paths which
//! avoid it can still be run.

mod amdgcn;
mod buffers;
mod calls;
mod cross_lane;
mod generic;
mod images;
mod inline_assembly;
mod instructions;
mod memory;
mod shaders;
mod values;
mod whole_wave;

use rustc_hash::FxHashMap;

use super::lanes::LaneOp;
use super::order::{Order, Place};
use super::registers::{Datum, low_bits};
use super::routine::{Block, Edge, Exit, Move, Op, Parameter, Promises, Routine, Slot, Slots};
use super::target::Target;
use super::{layout, signature};
use crate::run::signature::{Convention, FloatMode, Scalar};
use crate::syntax::ir::{
    BlockId, Flags, Function, Instruction, LocalId, Module, Opcode, Primitive, Type, Value,
};

pub use calls::is_pure;

/// The error is a short noun phrase for what is not modelled.
type Result<T> = std::result::Result<T, String>;

struct Builder<'f, 'a> {
    module: &'f Module<'a>,
    function: &'f Function<'a>,
    order: &'f Order,
    target: Target,
    routine: Routine,
    /// These three are by `LocalId`.
    values: Vec<Option<Slots>>,
    is_used: Vec<bool>,
    in_whole_wave: Vec<bool>,
    constants: FxHashMap<Datum, Slot>,
    /// The result of `llvm.amdgcn.s.getpc`, of which only the upper word is known.
    program_counter: Option<Slot>,
    /// For each result of `llvm.amdgcn.lds.param.load`, the slots that name its attribute.
    loaded_attributes: FxHashMap<Slot, [Slot; 3]>,
    /// The fast-math flags that hold for the whole function.
    float_flags: Flags,
    float_mode: FloatMode,
    /// Of the instruction being lowered.
    line: u32,
    is_in_whole_wave: bool,
}

const FLAG_ATTRIBUTES: [(&str, Flags); 6] = [
    ("unsafe-fp-math", Flags::FAST),
    ("no-nans-fp-math", Flags::NNAN),
    ("no-infs-fp-math", Flags::NINF),
    ("no-signed-zeros-fp-math", Flags::NSZ),
    ("approx-func-fp-math", Flags::AFN),
    ("less-precise-fpmad", Flags::CONTRACT),
];

fn used_locals(function: &Function) -> Vec<bool> {
    let mut is_used = vec![false; function.local_names.len()];
    for instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
        let operands = instruction.operands.iter().map(|operand| &operand.value);
        for value in operands.chain(calls::callee_value(instruction)) {
            if let Value::Local(local) = value {
                is_used[local.0 as usize] = true;
            }
        }
    }
    is_used
}

/// Lowers the function at a position among the module's symbols. It runs in its caller's mode,
/// whatever its own attributes say.
pub fn lower(
    module: &Module,
    symbol: usize,
    target: Target,
    callers_mode: FloatMode,
) -> Result<Routine> {
    let function = module.function(&module.symbols()[symbol]);
    let function = function.map_err(|error| format!("IR that was not understood ({error})"))?;
    let header = &function.header;
    if header.is_variadic {
        return Err("a variadic function".into());
    }
    let parameters = header.parameters.iter().map(|p| (&p.ty, &p.attributes));
    let signature = signature::signature(
        &header.prefix,
        &header.result,
        parameters,
        &header.attributes,
        &target,
    )?;
    let mut float_flags = target.float_flags;
    for (key, flags) in FLAG_ATTRIBUTES {
        if header.attributes.string(key) == Some("true") {
            float_flags |= flags;
        }
    }
    let mut float_mode = signature.float_mode;
    float_mode.flushes_f32 |= callers_mode.flushes_f32 || target.flushes_denormals;
    float_mode.flushes_f16_and_f64 |= callers_mode.flushes_f16_and_f64 || target.flushes_denormals;
    let mut builder = Builder {
        module,
        function: &function,
        order: &Order::new(&function),
        target,
        routine: Routine {
            symbol,
            signature,
            result_parts: layout::parts(&header.result),
            ..Routine::default()
        },
        values: vec![None; function.local_names.len()],
        is_used: used_locals(&function),
        in_whole_wave: whole_wave::mark(&function),
        constants: FxHashMap::default(),
        program_counter: None,
        loaded_attributes: FxHashMap::default(),
        float_flags,
        float_mode,
        line: 0,
        is_in_whole_wave: false,
    };
    builder.parameters();
    builder.blocks()?;
    Ok(builder.routine)
}

impl Builder<'_, '_> {
    fn parameters(&mut self) {
        for (position, parameter) in self.function.header.parameters.iter().enumerate() {
            let slots: Slots = self.new_slots(layout::parts(&parameter.ty).len()).collect();
            self.values[position] = Some(slots.clone());
            let declared = &mut self.routine.signature.parameters[position];
            declared.name = self.function.local_names[position].to_string();
            declared.is_used = self.is_used[position];
            let passed = calls::passed_type(declared, &parameter.ty, &parameter.attributes);
            let parts = layout::parts(passed);
            let promises =
                self.unless_widened(&parameter.ty, signature::promises(&parameter.attributes));
            self.routine.parameters.push(Parameter {
                slots,
                parts,
                promises,
            });
        }
    }

    /// A 16-bit NaN that is held as a 32-bit one loses its bits, so nothing is asked of it.
    fn unless_widened(&self, ty: &Type, mut promises: Promises) -> Promises {
        const NANS: u16 = 3;
        if self.target.widens_halves
            && matches!(ty.primitive(), Some(Primitive::Half | Primitive::BFloat))
        {
            promises.excluded_classes |= NANS;
        }
        promises
    }

    fn blocks(&mut self) -> Result<()> {
        let (order, function) = (self.order, self.function);
        for place in &order.places {
            let exit = match place {
                Place::Block(_) => Exit::Unreachable,
                Place::LoopEnd(header) => Exit::Jump(Edge {
                    target: order.position(*header),
                    moves: Vec::new(),
                }),
            };
            let (steps, line) = (0..0, None);
            self.routine.blocks.push(Block { steps, exit, line });
        }
        for &id in &order.reverse_postorder {
            let start = self.routine.steps.len();
            let instructions = &function.blocks[id.0 as usize].instructions;
            let (terminator, body) = instructions.split_last().ok_or("an empty block")?;
            for instruction in body {
                self.define(instruction)?;
            }
            (self.line, self.is_in_whole_wave) = (terminator.line, false);
            let exit = self.exit(id, terminator)?;
            self.routine.blocks[order.position(id)] = Block {
                steps: start..self.routine.steps.len(),
                exit,
                line: Some(terminator.line),
            };
        }
        Ok(())
    }

    fn define(&mut self, instruction: &Instruction) -> Result<()> {
        signature::check_size(&instruction.ty)?;
        let local = instruction.result.map(|local| local.0 as usize);
        self.line = instruction.line;
        self.is_in_whole_wave = local.is_some_and(|local| self.in_whole_wave[local]);
        let count = layout::parts(&instruction.ty).len();
        let slots = match self.instruction(instruction) {
            Ok(slots) if slots.len() == count => self.promised(
                slots,
                &instruction.ty,
                self.unless_widened(&instruction.ty, Promises::default()),
            ),
            failed => {
                let what = failed
                    .err()
                    .unwrap_or_else(|| "an operation on an unusual type".into());
                self.emit(Op::Unsupported(what), &[], count).collect()
            }
        };
        // A phi has its slots from the first edge that leads to it.
        if let (Some(local), false) = (local, matches!(instruction.opcode, Opcode::Phi(_))) {
            self.values[local] = Some(slots);
        }
        Ok(())
    }

    fn exit(&mut self, block: BlockId, terminator: &Instruction) -> Result<Exit> {
        let (targets, values): (_, Vec<i128>) = match &terminator.opcode {
            Opcode::Return => return self.returned(terminator).map(Exit::Return),
            Opcode::Branch(targets) if targets.len() == 1 => {
                return self.edge(block, targets[0]).map(Exit::Jump);
            }
            // The target for true is the default, and the one for false is a case.
            Opcode::Branch(targets) => (targets, vec![0]),
            Opcode::Switch(targets) => {
                let cases = terminator.operands[1..].iter();
                (targets, cases.filter_map(|case| case.integer()).collect())
            }
            _ => return Ok(Exit::Unreachable),
        };
        let condition = &terminator.operands[0];
        let [selector] = self.operand(condition)?[..] else {
            return Err("a switch on more than 64 bits".into());
        };
        let mask = low_bits(values::bits_of(&condition.ty)?);
        let mut cases = Vec::new();
        for (value, target) in values.into_iter().zip(&targets[1..]) {
            cases.push((value as u64 & mask, self.edge(block, *target)?));
        }
        Ok(Exit::Switch {
            selector,
            cases,
            default: self.edge(block, targets[0])?,
            leaves_loop: targets.iter().any(|to| self.order.leaves_loop(block, *to)),
        })
    }

    fn returned(&mut self, terminator: &Instruction) -> Result<Slots> {
        let Some(operand) = terminator.operands.first() else {
            return Ok(Slots::new());
        };
        let slots = self.operand(operand)?;
        let prefix = &self.function.header.prefix;
        let mut slots = self.promised(slots, &operand.ty, signature::promises(prefix));
        let is_shader = !matches!(
            self.routine.signature.convention,
            Convention::Callable | Convention::GraphicsCallable
        );
        for (slot, part) in slots.iter_mut().zip(layout::parts(&operand.ty)) {
            // A shader returns all but these in SGPRs.
            let is_in_vgpr = part.scalar == Scalar::Float
                || part.scalar == Scalar::Half
                    && (self.target.widens_halves
                        || self.target.generation >= crate::gpu::Generation::Gfx8);
            if prefix.has("inreg") || is_shader && !is_in_vgpr {
                *slot = self.emit_one(Op::Lanes(LaneOp::Uniform), &[*slot]);
            }
        }
        Ok(slots)
    }

    fn edge(&mut self, from: BlockId, to: BlockId) -> Result<Edge> {
        let mut moves = Vec::new();
        for phi in &self.function.blocks[to.0 as usize].instructions {
            let (Opcode::Phi(blocks), Some(local)) = (&phi.opcode, phi.result) else {
                break;
            };
            signature::check_size(&phi.ty)?;
            let incoming = blocks.iter().position(|block| *block == from);
            let incoming = &phi.operands[incoming.ok_or("a phi that lacks a predecessor")?];
            let sources = self.operand(incoming)?;
            let sources = self.with_float_flags(sources, &phi.ty, phi.flags);
            let targets = self.phi_slots(local, sources.len());
            moves.extend(
                targets
                    .into_iter()
                    .zip(sources)
                    .map(|(to, from)| Move { to, from }),
            );
        }
        let target = self.order.destination(from, to);
        Ok(Edge { target, moves })
    }

    fn phi_slots(&mut self, phi: LocalId, count: usize) -> Slots {
        if let Some(slots) = &self.values[phi.0 as usize] {
            return slots.clone();
        }
        let slots: Slots = self.new_slots(count).collect();
        self.values[phi.0 as usize] = Some(slots.clone());
        slots
    }
}
