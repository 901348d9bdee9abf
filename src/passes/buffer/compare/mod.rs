//! Holds the `buffer` pass against the instructions that either of LLVM's selectors made.

mod accesses;
mod findings;

use std::cell::{Cell, OnceCell};

use inkwell::values::{BasicValueEnum, FunctionValue, InstructionOpcode, InstructionValue};
use rustc_hash::FxHashMap;

use accesses::{Setting, compare, is_candidate};
pub use findings::RULES;

use super::is_buffer_intrinsic;
use crate::llvm::generic::{self, callee, instructions};
use crate::llvm::{Compilation, Language, Stage, Stages, Trace};
use crate::passes::compare::{Comparison, Judgement};
use crate::passes::{Pass, buffer};
use crate::syntax::mir::{Function, Snapshot};

const ANSWER: Stage = Stage::BeforeFinalize;

pub fn comparison<'a>(compilation: Compilation<'a>) -> Box<dyn Comparison + 'a> {
    let (is_needed, translated, has_fixed_sizes) = Default::default();
    Box::new(Buffers {
        compilation,
        is_needed,
        translated,
        has_fixed_sizes,
    })
}

struct Buffers<'a> {
    compilation: Compilation<'a>,
    /// Some function so far may use a buffer intrinsic.
    is_needed: Cell<bool>,
    /// From the second compile that SelectionDAG jobs need.
    translated: OnceCell<FxHashMap<String, Function>>,
    /// The input may require a size of its workgroups.
    has_fixed_sizes: OnceCell<bool>,
}

fn calls_buffer_intrinsic(function: FunctionValue) -> bool {
    let mut callees = instructions(function).filter_map(callee);
    callees.any(|callee| callee.get_name().to_str().is_ok_and(is_buffer_intrinsic))
}

/// Accesses through a fat pointer become intrinsics on the way to selection.
fn may_come_to_buffers(function: FunctionValue) -> bool {
    let is_fat = |operand: BasicValueEnum| {
        operand.is_pointer_value()
            && operand.into_pointer_value().get_type().get_address_space() == 7u16.into()
    };
    let has_fat_operand = |instruction: InstructionValue| {
        match instruction.get_opcode() {
            // inkwell cannot read a call's metadata or token operands, but an intrinsic's name has its types.
            InstructionOpcode::Call => callee(instruction)
                .is_some_and(|callee| callee.get_name().to_string_lossy().contains(".p7")),
            InstructionOpcode::Load
            | InstructionOpcode::Store
            | InstructionOpcode::AtomicRMW
            | InstructionOpcode::AtomicCmpXchg => instruction
                .get_operands()
                .flatten()
                .filter_map(|operand| operand.value())
                .any(is_fat),
            _ => false,
        }
    };
    calls_buffer_intrinsic(function) || instructions(function).any(has_fat_operand)
}

impl Buffers<'_> {
    /// Whether the input could hold one of these words. Bitcode cannot be searched.
    fn may_mention(&self, words: &[&str]) -> bool {
        let source = self.compilation.source;
        source.language == Language::Bitcode
            || words
                .iter()
                .any(|word| memchr::memmem::find(source.bytes(), word.as_bytes()).is_some())
    }

    fn generic_function<'s>(&'s self, trace: &'s Trace) -> Option<&'s Function> {
        if let Some(own) = trace
            .at(Stage::BeforeLegalizer)
            .filter(|own| !generic::gave_up(&own.function))
        {
            return Some(&own.function);
        }
        let translate = || {
            generic::translate(
                self.compilation,
                calls_buffer_intrinsic,
                may_come_to_buffers,
            )
        };
        self.translated.get_or_init(translate).get(&trace.name)
    }
}

impl Comparison for Buffers<'_> {
    fn stages(&self, function: Option<FunctionValue>) -> Stages {
        if !function.map_or_else(
            || self.may_mention(&["buffer.", "addrspace(7)"]),
            calls_buffer_intrinsic,
        ) {
            return Stages::NONE;
        }
        self.is_needed.set(true);
        Stages::of(&[Stage::BeforeLegalizer, ANSWER])
    }

    fn compare(&mut self, trace: &Trace) -> Option<Judgement> {
        if !self.is_needed.get() {
            return None;
        }
        let answer = trace.at(ANSWER)?;
        if self.compilation.source.language == Language::Mir
            && trace.at(Stage::BeforeLegalizer).is_none()
        {
            return None;
        }
        let Some(function) = self.generic_function(trace) else {
            let reason = "GlobalISel cannot translate the function, so there is no generic MIR to start from";
            return answer
                .function
                .instrs()
                .any(is_candidate)
                .then(|| Judgement::unchecked(Pass::Buffer, reason));
        };
        if !buffer::applies(function) {
            return None;
        }
        // The pass reads only the facts of the target, which hold at any stage.
        let input = Snapshot {
            function: function.clone(),
            facts: answer.facts.clone(),
        };
        let ours = match Pass::Buffer.predict(&input) {
            Ok(ours) => ours,
            Err(reason) => return Some(Judgement::unchecked(Pass::Buffer, reason)),
        };
        let may_be_alone = *self
            .has_fixed_sizes
            .get_or_init(|| self.may_mention(&["reqd_work_group_size"]))
            || answer.facts.attributes.value("amdgpu-flat-work-group-size") == Some("1,1");
        let comparison = compare(
            &ours,
            &answer.function,
            Setting {
                facts: &answer.facts,
                may_be_alone,
            },
        );
        Some(findings::judgement(&comparison, &answer.facts))
    }
}
