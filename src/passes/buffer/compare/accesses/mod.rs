//! Pairs each buffer operation with the instruction that LLVM selected for it.
//!
//! Selection reorders accesses, merges equal loads, repeats some and wraps others in waterfall
//! loops, so positions mean nothing. Accesses pair by what they do and by the values that their
//! operands take when both functions run on the same inputs.

mod access;
mod extension;
mod instruction;
mod judge;
mod pairing;
mod values;

pub use instruction::is_candidate;
pub use values::Setting;

use crate::syntax::mir::{Classes, Function, Instr, Operand, Reg};
use access::Behaviour;
use instruction::Instruction;
use judge::conflict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    /// The opcode, its width or its format; or an access that only one side has.
    Operation,
    /// These two are wrong widths that LLVM 22 is known to have.
    MisplacedStatus,
    ThreeDwords,
    DroppedVolatileLoad,
    Address,
    Policy,
    /// The data, or what is made of the result.
    Value,
    MemoryOperand,
    /// A memory operand that has our flags, and covers at least our bytes.
    MemoryExtent,
    LostMemoryOperand,
}

/// An operand that must be in scalar registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Resource,
    Offset,
}

pub struct Fault {
    pub aspect: Aspect,
    pub message: String,
}

pub struct Mismatch<'a> {
    pub fault: Fault,
    pub ours: Option<&'a Instr>,
    pub llvm: Option<&'a Instr>,
}

#[derive(Default)]
pub struct Comparison<'a> {
    pub mismatches: Vec<Mismatch<'a>>,
    /// What could not be decided, each as a phrase.
    pub doubts: Vec<String>,
    /// Somewhere LLVM does the same with other instructions.
    pub has_variants: bool,
    /// LLVM's operands that lack their waterfall loop. Our pass builds none, so this is no mismatch.
    pub divergent_scalars: Vec<(&'a Instr, Scalar)>,
    /// Our narrow loads and LLVM's, where one extends the sign and the other does not.
    otherwise_extended: Vec<(Instruction<'a>, Instruction<'a>)>,
}

impl<'a> Comparison<'a> {
    fn mismatch(
        &mut self,
        aspect: Aspect,
        message: String,
        ours: Option<&'a Instr>,
        llvm: Option<&'a Instr>,
    ) {
        self.mismatches.push(Mismatch {
            fault: Fault { aspect, message },
            ours,
            llvm,
        });
    }
}

pub fn compare<'a>(ours: &'a Function, llvm: &'a Function, setting: Setting) -> Comparison<'a> {
    let classes = Classes::of(llvm);
    let functions = [ours, llvm];
    let (ours, llvm) = (Behaviour::of(ours, setting), Behaviour::of(llvm, setting));
    let mut comparison = Comparison::default();
    for instr in &llvm.malformed {
        comparison.mismatch(
            Aspect::Address,
            "its operands do not fit its addressing mode".to_owned(),
            None,
            Some(instr),
        );
    }
    for instruction in llvm.accesses.iter().map(|access| &access.instruction) {
        let scalars = [
            (Scalar::Resource, instruction.resource),
            (Scalar::Offset, instruction.scalar_offset),
        ];
        let is_vector = |operand: &Operand| {
            operand
                .reg()
                .and_then(|operand| classes.is_vector(operand.reg))
                == Some(true)
        };
        let divergent = scalars
            .into_iter()
            .filter(|(_, operand)| is_vector(operand));
        comparison
            .divergent_scalars
            .extend(divergent.map(|(scalar, _)| (instruction.instr, scalar)));
    }
    if llvm.malformed.is_empty() {
        pairing::pair(
            &ours.accesses,
            &llvm.accesses,
            setting.facts.subtarget.generation(),
            &mut comparison,
        );
    }
    if comparison.mismatches.is_empty() {
        compare_returned(&ours, &llvm, &mut comparison);
        comparison
            .doubts
            .extend(extension::doubt(&comparison.otherwise_extended, functions));
    }
    comparison
}

/// Shows a result taken from the wrong register, or extended in the wrong way.
fn compare_returned(ours: &Behaviour, llvm: &Behaviour, comparison: &mut Comparison) {
    let pairs = || ours.returned.iter().zip(&llvm.returned);
    let correspond = ours.returned.len() == llvm.returned.len()
        && pairs().all(|(a, b)| (a.0, a.1) == (b.0, b.1));
    let first = pairs().find_map(|(a, b)| Some((a.0, conflict(&a.2, &b.2)?)));
    if correspond && let Some((register, (_, mine, theirs))) = first {
        let message = format!(
            "the function returns {theirs:#x} in {} where it should return {mine:#x}",
            Reg::Physical(register)
        );
        comparison.mismatch(Aspect::Value, message, None, None);
    }
}
