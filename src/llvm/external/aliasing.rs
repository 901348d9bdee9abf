//! Alias answers for a function that an external compiler made, from the linked LLVM's analysis.
//!
//! The answers depend only on the IR, on memory operands, and on the address operands of accesses to
//! LDS. So the linked LLVM is given that compiler's IR, and MIR in which a plain instruction stands
//! in for each one that touches memory.

use std::fmt::Write as _;
use std::fs::File;
use std::io::Write;

use inkwell::values::FunctionValue;

use crate::code::{Instruction, Role, Target};
use crate::gpu::Span;
use crate::isa::{Class, Operation, Unit};
use crate::llvm::isolate::output_of_fork;
use crate::llvm::{Flags, Language, Observer, Source, Stage, Stages, Trace, linked, opcodes};
use crate::syntax::ir;
use crate::syntax::mir::{AliasAnswers, Instr, InstrId, MemOperand, OpcodeInfo, Snapshot, intern};

const LDS_SPACE: u32 = 3;
/// The analyses of LLVM's own pipeline, and then a pass at which we can look.
const PASSES: &str = "tbaa,scoped-noalias-aa,amdgpu-aa,amdgpu-aa-wrapper,aa,si-insert-waitcnts";

/// Pairs of positions among the stand-ins that cannot overlap.
type Disjoint = Vec<(usize, usize)>;

/// Remembers its last question, as a function asks the same at each late stage.
#[derive(Default)]
pub(super) struct Aliasing {
    last: Option<(String, Option<Disjoint>)>,
}

impl Aliasing {
    /// `None` if the linked LLVM cannot read `ir`, the module as the compiler printed it.
    pub fn answers(&mut self, ir: &str, snapshot: &Snapshot) -> Option<AliasAnswers> {
        let function = &snapshot.function;
        // LLVM computes no alias analysis at -O0.
        if !function.instrs().any(moves_data_past_registers)
            || snapshot.facts.options.opt_level == 0
        {
            return Some(AliasAnswers::default());
        }
        let name = serde_json::Value::from(function.name.as_str());
        let mut mir = format!("---\nname: {name}\nbody: |\n");
        let mut ids: Vec<InstrId> = Vec::new();
        let (target, mut bases) = (Target::of(&snapshot.facts.subtarget), Vec::new());
        for (number, block) in function.blocks.iter().enumerate() {
            writeln!(mir, "  bb.{number}:").ok()?;
            for instr in &block.instrs {
                if !instr.memory.is_empty() && !instr.is_bundle_header() {
                    let address = lds_address(instr, target, &mut bases).unwrap_or_default();
                    writeln!(mir, "    {}", stand_in(instr, address)).ok()?;
                    ids.push(instr.id?);
                }
            }
        }
        if self.last.as_ref().is_none_or(|(asked, _)| *asked != mir) {
            let disjoint = ask_in_fork(ir, &mir, &function.name);
            self.last = Some((mir, disjoint));
        }
        let pairs = self.last.as_ref()?.1.as_ref()?.iter();
        let disjoint = pairs
            .map(|&(access, write)| (ids[access], ids[write]))
            .collect();
        Some(AliasAnswers { disjoint })
    }
}

/// The stand-in for such an instruction is a direct load, as only those are asked about.
fn moves_data_past_registers(instr: &Instr) -> bool {
    let is_in_lds = |operand: &MemOperand| operand.address_space == LDS_SPACE;
    let is_direct = |info: OpcodeInfo| info.encoding.is_direct();
    instr.memory.iter().any(is_in_lds) && opcodes().get(instr.opcode).is_some_and(is_direct)
}

/// LLVM tells two accesses to LDS apart if they have one address register and their offsets keep them
/// apart. Gives a VGPR above 0 that stands in for that register, and the offset.
fn lds_address(instr: &Instr, target: Target, bases: &mut Vec<Span>) -> Option<(u8, i32)> {
    let instruction = Instruction::from_mir(instr, target).ok()?;
    let has_two_places = matches!(
        instruction.opcode.operation,
        Operation::LoadPair | Operation::StorePair | Operation::SwapPair
    );
    if has_two_places || !matches!(instruction.class, Class::Memory(Unit::Lds, _)) {
        return None;
    }
    let base = instruction.operand(Role::Address)?.span()?;
    let position = bases
        .iter()
        .position(|known| *known == base)
        .unwrap_or_else(|| {
            bases.push(base);
            bases.len() - 1
        });
    Some((
        u8::try_from(position + 1).ok()?,
        instruction.modifiers.offset,
    ))
}

fn stand_in(instr: &Instr, (base, offset): (u8, i32)) -> String {
    let loads = instr.memory.iter().any(MemOperand::loads);
    let stores = instr.memory.iter().any(MemOperand::stores);
    let operation = match (loads, stores) {
        _ if moves_data_past_registers(instr) => {
            "GLOBAL_LOAD_LDS_DWORD $vgpr0_vgpr1, 0, 0, implicit $m0".to_owned()
        }
        (true, true) => format!("DS_ADD_U32_gfx9 $vgpr{base}, $vgpr0, {offset}, 0"),
        (true, false) => format!("$vgpr0 = DS_READ_B32_gfx9 $vgpr{base}, {offset}, 0"),
        (false, _) => format!("DS_WRITE_B32_gfx9 $vgpr{base}, $vgpr0, {offset}, 0"),
    };
    let plain = |operand: &MemOperand| {
        let operand = MemOperand {
            target_flags: Vec::new(),
            ty: operand
                .size_in_bits()
                .map(|bits| intern(&format!("s{bits}"))),
            pointer: operand
                .pointer
                .clone()
                .filter(|pointer| pointer.is_ir_value()),
            metadata: operand
                .metadata
                .iter()
                .filter(|(key, _)| *key != "!range")
                .cloned()
                .collect(),
            ..operand.clone()
        };
        operand.to_string()
    };
    let operands: Vec<_> = instr.memory.iter().map(plain).collect();
    format!("{operation}, implicit $exec :: {}", operands.join(", "))
}

/// The linked LLVM may abort on IR that is not its own, which must not end the job.
fn ask_in_fork(ir: &str, mir: &str, function: &str) -> Option<Disjoint> {
    let ask = |mut file: &File| {
        let text = format!("--- |\n{}...\n{mir}...\n", ir::text::for_linked_llvm(ir));
        let source = Source::new("stand-ins", Language::Mir, text.into_bytes());
        let mut flags = Flags {
            overrides_functions: true,
            ..Flags::default()
        };
        flags.add("-mtriple=amdgcn-amd-amdhsa");
        flags.add("-mcpu=gfx942");
        flags.add(&format!("-run-pass={PASSES}"));
        let mut listener = Listener {
            function,
            disjoint: None,
        };
        if linked::compile(&source, &flags, &mut listener).is_ok() {
            let answer = serde_json::to_vec(&listener.disjoint).unwrap_or_default();
            // An answer that is not written counts as none.
            let _ = file.write_all(&answer);
        }
    };
    serde_json::from_str(&output_of_fork(ask).ok()?).ok()?
}

struct Listener<'a> {
    function: &'a str,
    disjoint: Option<Disjoint>,
}

impl Observer for Listener<'_> {
    fn stages(&self, _function: Option<FunctionValue>) -> Stages {
        Stages::of(&[Stage::BeforeWaitcnt])
    }

    fn observe(&mut self, trace: Trace) {
        if trace.name == self.function
            && let Some(answers) = trace
                .any()
                .and_then(|snapshot| snapshot.facts.aliasing.as_ref())
        {
            let pairs = answers.disjoint.iter();
            self.disjoint = Some(
                pairs
                    .map(|(access, write)| (access.0 as usize, write.0 as usize))
                    .collect(),
            );
        }
    }

    fn last_stage(&self) -> Option<Stage> {
        Some(Stage::BeforeWaitcnt)
    }
}
