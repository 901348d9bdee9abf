//! Walks a function through LLVM's C API; inkwell panics on tokens, metadata and newer opcodes.
//!
//! Selection's first rewrites are made here too: address arithmetic becomes adds and shifts, as do a
//! multiplication by a power of two and the subtraction of a constant.
//!
//! SAFETY: each `unsafe` block passes LLVM parts of one function, which outlives the walk, and asks
//! of a value only what its kind or opcode has.
#![allow(unsafe_code)]

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::values::{AsValueRef, FunctionValue};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMTypeRef, LLVMValueRef};
use llvm_sys::target::{
    LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMOffsetOfElement, LLVMSizeOfTypeInBits,
    LLVMTargetDataRef,
};
use llvm_sys::{LLVMOpcode, LLVMTypeKind};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::ir::{Binary, SelectionInput, Value, ValueId};

const CONSTANT_ADDRESS_SPACES: [u32; 2] = [4, 6];
/// Intrinsics that give a scalar for scalars, by the start of their names.
const SCALAR_INTRINSICS: [&str; 11] = [
    "llvm.amdgcn.workgroup.id.",
    "llvm.amdgcn.kernarg.segment.ptr",
    "llvm.amdgcn.implicitarg.ptr",
    "llvm.amdgcn.dispatch.ptr",
    "llvm.amdgcn.readfirstlane",
    "llvm.fsh",
    "llvm.bswap",
    "llvm.umin",
    "llvm.umax",
    "llvm.smin",
    "llvm.smax",
];

type Operands = SmallVec<[ValueId; 2]>;

struct Reader {
    layout: LLVMTargetDataRef,
    input: SelectionInput,
    ids: FxHashMap<LLVMValueRef, ValueId>,
}

pub(super) fn function(function: FunctionValue) -> SelectionInput {
    let raw = function.as_value_ref();
    let mut reader = Reader {
        layout: unsafe { LLVMGetModuleDataLayout(LLVMGetGlobalParent(raw)) },
        input: SelectionInput::default(),
        ids: FxHashMap::default(),
    };
    let in_sgprs = Attribute::get_named_enum_kind_id("inreg");
    for index in 0..function.count_params() {
        let id = reader.id(unsafe { LLVMGetParam(raw, index) });
        reader.input.values[id].is_scalar = function
            .get_enum_attribute(AttributeLoc::Param(index), in_sgprs)
            .is_some();
    }
    for block in function.get_basic_block_iter() {
        let mut instruction = unsafe { LLVMGetFirstInstruction(block.as_mut_ptr()) };
        while !instruction.is_null() {
            reader.instruction(instruction);
            instruction = unsafe { LLVMGetNextInstruction(instruction) };
        }
    }
    reader.input
}

fn operands(user: LLVMValueRef) -> impl Iterator<Item = LLVMValueRef> {
    (0..unsafe { LLVMGetNumOperands(user) }.cast_unsigned())
        .map(move |index| unsafe { LLVMGetOperand(user, index) })
}

fn kind_of(ty: LLVMTypeRef) -> LLVMTypeKind {
    unsafe { LLVMGetTypeKind(ty) }
}

/// A constant integer, or the first element of a constant vector of them.
fn integer(value: LLVMValueRef) -> Option<u64> {
    unsafe {
        if kind_of(LLVMTypeOf(value)) == LLVMTypeKind::LLVMVectorTypeKind
            && !LLVMIsAConstant(value).is_null()
        {
            return Some(LLVMGetAggregateElement(value, 0))
                .filter(|first| !first.is_null())
                .and_then(integer);
        }
        let fits =
            !LLVMIsAConstantInt(value).is_null() && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64;
        fits.then(|| LLVMConstIntGetSExtValue(value).cast_unsigned())
    }
}

/// Whether the scalar unit computes this instruction if its operands are scalar.
fn stays_scalar(instruction: LLVMValueRef) -> bool {
    use LLVMOpcode::*;
    match unsafe { LLVMGetInstructionOpcode(instruction) } {
        LLVMAdd | LLVMSub | LLVMMul | LLVMAnd | LLVMOr | LLVMXor | LLVMShl | LLVMLShr
        | LLVMAShr | LLVMICmp | LLVMSelect | LLVMTrunc | LLVMZExt | LLVMSExt | LLVMPtrToInt
        | LLVMIntToPtr | LLVMBitCast | LLVMFreeze | LLVMExtractElement | LLVMInsertElement
        | LLVMShuffleVector | LLVMAlloca | LLVMGetElementPtr => true,
        LLVMLoad => CONSTANT_ADDRESS_SPACES.contains(&unsafe {
            LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(instruction, 0)))
        }),
        LLVMCall => {
            let mut len = 0;
            let name = unsafe { LLVMGetValueName2(LLVMGetCalledValue(instruction), &mut len) };
            len > 0
                && SCALAR_INTRINSICS.iter().any(|start| {
                    unsafe { std::slice::from_raw_parts(name.cast::<u8>(), len) }
                        .starts_with(start.as_bytes())
                })
        }
        _ => false,
    }
}

impl Reader {
    fn bits(&self, ty: LLVMTypeRef) -> u32 {
        use LLVMTypeKind::*;
        match kind_of(ty) {
            LLVMVectorTypeKind => self.bits(unsafe { LLVMGetElementType(ty) }),
            LLVMIntegerTypeKind | LLVMPointerTypeKind => {
                (unsafe { LLVMSizeOfTypeInBits(self.layout, ty) }) as u32
            }
            _ => 0,
        }
    }

    fn add(&mut self, bits: u32, is_scalar: bool) -> ValueId {
        self.input.values.push(Value {
            bits,
            is_scalar,
            ..Value::default()
        });
        self.input.values.len() - 1
    }

    fn id(&mut self, value: LLVMValueRef) -> ValueId {
        if let Some(id) = self.ids.get(&value) {
            return *id;
        }
        let id = self.add(
            self.bits(unsafe { LLVMTypeOf(value) }),
            !unsafe { LLVMIsAConstant(value) }.is_null(),
        );
        self.ids.insert(value, id);
        id
    }

    fn define(
        &mut self,
        id: ValueId,
        operation: Option<Binary>,
        operands: Operands,
        stays_scalar: bool,
    ) {
        let values = &mut self.input.values;
        for operand in &operands {
            values[*operand].use_count += 1;
        }
        values[id].is_scalar =
            stays_scalar && operands.iter().all(|operand| values[*operand].is_scalar);
        (values[id].operation, values[id].operands) = (operation, operands);
    }

    fn instruction(&mut self, instruction: LLVMValueRef) {
        use LLVMOpcode::*;
        let id = self.id(instruction);
        let constant = || operands(instruction).nth(1).and_then(integer);
        let operation = match unsafe { LLVMGetInstructionOpcode(instruction) } {
            LLVMAdd => Some(Binary::Add),
            LLVMSub if constant().is_some() => Some(Binary::Add),
            LLVMShl => Some(Binary::Shl),
            LLVMMul if constant().is_some_and(u64::is_power_of_two) => Some(Binary::Shl),
            LLVMAnd => Some(Binary::And),
            LLVMOr if unsafe { LLVMGetIsDisjoint(instruction) } != 0 => Some(Binary::DisjointOr),
            LLVMOr => Some(Binary::Or),
            LLVMXor => Some(Binary::Xor),
            LLVMGetElementPtr
                if kind_of(unsafe { LLVMTypeOf(instruction) })
                    == LLVMTypeKind::LLVMPointerTypeKind =>
            {
                return self.address(instruction, id);
            }
            _ => None,
        };
        let operands = operands(instruction)
            .map(|operand| self.id(operand))
            .collect();
        self.define(id, operation, operands, stays_scalar(instruction));
    }

    /// A value that the IR does not name.
    fn step(&mut self, bits: u32, operation: Option<Binary>, operands: Operands) -> ValueId {
        let id = self.add(bits, false);
        self.define(id, operation, operands, true);
        id
    }

    /// A `getelementptr`, as its base plus each scaled index in turn, and then its constant offset.
    fn address(&mut self, instruction: LLVMValueRef, id: ValueId) {
        let bits = self.input.values[id].bits;
        let (mut indexed, mut offset) = (unsafe { LLVMGetGEPSourceElementType(instruction) }, 0u64);
        let mut terms = Vec::new();
        for (depth, index) in operands(instruction).skip(1).enumerate() {
            let constant = integer(index);
            if depth > 0 && kind_of(indexed) == LLVMTypeKind::LLVMStructTypeKind {
                let field = constant.unwrap_or(0) as u32;
                offset = offset
                    .wrapping_add(unsafe { LLVMOffsetOfElement(self.layout, indexed, field) });
                indexed = unsafe { LLVMStructGetTypeAtIndex(indexed, field) };
                continue;
            }
            if depth > 0 {
                indexed = unsafe { LLVMGetElementType(indexed) };
            }
            let size = unsafe { LLVMABISizeOfType(self.layout, indexed) };
            if let Some(constant) = constant {
                offset = offset.wrapping_add(constant.wrapping_mul(size));
                continue;
            }
            let mut term = self.id(index);
            if self.input.values[term].bits != bits {
                term = self.step(bits, None, smallvec![term]);
            }
            if size != 1 {
                let factor = self.add(bits, true);
                term = self.step(
                    bits,
                    size.is_power_of_two().then_some(Binary::Shl),
                    smallvec![term, factor],
                );
            }
            terms.push(term);
        }
        if offset != 0 {
            terms.push(self.add(bits, true));
        }
        let base = self.id(unsafe { LLVMGetOperand(instruction, 0) });
        let Some(last) = terms.pop() else {
            return self.define(id, None, smallvec![base], true);
        };
        let sum = terms.into_iter().fold(base, |sum, term| {
            self.step(bits, Some(Binary::Add), smallvec![sum, term])
        });
        self.define(id, Some(Binary::Add), smallvec![sum, last], true);
    }
}
