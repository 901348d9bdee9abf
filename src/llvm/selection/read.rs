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
use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMTypeRef, LLVMValueRef};
use llvm_sys::target::{
    LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMOffsetOfElement, LLVMSizeOfTypeInBits,
    LLVMTargetDataRef,
};
use llvm_sys::{LLVMIntPredicate, LLVMOpcode, LLVMTypeKind, LLVMValueKind};
use rustc_hash::FxHashMap;

use crate::ir::{Binary, IrBlock, Operation, SelectionInput, Type, Value, ValueId};
use crate::llvm::retarget::attribute;

const MAX_ELEMENTS: usize = 64;
const MAX_GROUP_SIZE: u64 = 1024;
const CONSTANT_ADDRESS_SPACES: [u32; 2] = [4, 6];
const WORK_ITEM_IDS: [(&str, &str); 3] = [
    ("x", "workItemIDX"),
    ("y", "workItemIDY"),
    ("z", "workItemIDZ"),
];
const WORK_GROUP_IDS: [(&str, &str); 3] = [
    ("x", "workGroupIDX"),
    ("y", "workGroupIDY"),
    ("z", "workGroupIDZ"),
];

struct Reader<'a> {
    function: FunctionValue<'a>,
    layout: LLVMTargetDataRef,
    input: SelectionInput,
    ids: FxHashMap<LLVMValueRef, ValueId>,
    block_positions: FxHashMap<LLVMBasicBlockRef, usize>,
    /// What the printer calls the values that have no name.
    numbers: FxHashMap<LLVMValueRef, usize>,
    loaded_from: Vec<LLVMValueRef>,
}

pub(super) fn function(function: FunctionValue) -> SelectionInput {
    let raw = function.as_value_ref();
    let blocks: Vec<_> = function
        .get_basic_block_iter()
        .map(|block| block.as_mut_ptr())
        .collect();
    let mut reader = Reader {
        function,
        layout: unsafe { LLVMGetModuleDataLayout(LLVMGetGlobalParent(raw)) },
        input: SelectionInput::default(),
        ids: FxHashMap::default(),
        block_positions: blocks.iter().copied().zip(0..).collect(),
        numbers: FxHashMap::default(),
        loaded_from: Vec::new(),
    };
    for index in 0..function.count_params() {
        reader.argument(unsafe { LLVMGetParam(raw, index) }, index);
    }
    for block in blocks {
        reader.block(block);
    }
    for pointer in std::mem::take(&mut reader.loaded_from) {
        let sigil = if unsafe { LLVMIsAGlobalValue(pointer) }.is_null() {
            "%ir."
        } else {
            "@"
        };
        let id = reader.id(pointer);
        reader
            .input
            .pointers
            .insert(format!("{sigil}{}", reader.name(pointer)), id);
    }
    reader.input
}

fn own_name<'a>(value: LLVMValueRef) -> &'a [u8] {
    let mut len = 0;
    let name = unsafe { LLVMGetValueName2(value, &mut len) };
    if len == 0 {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(name.cast(), len) }
    }
}

fn operands(user: LLVMValueRef) -> impl Iterator<Item = LLVMValueRef> {
    (0..unsafe { LLVMGetNumOperands(user) }.cast_unsigned())
        .map(move |index| unsafe { LLVMGetOperand(user, index) })
}

fn integer(value: LLVMValueRef) -> Option<u64> {
    unsafe {
        let fits = !LLVMIsAConstantInt(value).is_null()
            && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMTypeKind::LLVMIntegerTypeKind
            && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64;
        fits.then(|| LLVMConstIntGetSExtValue(value).cast_unsigned())
    }
}

fn is_indexing(expression: LLVMValueRef) -> bool {
    unsafe { LLVMGetConstOpcode(expression) == LLVMOpcode::LLVMGetElementPtr }
}

fn metadata_kind(holder: LLVMValueRef, kind: &str) -> u32 {
    unsafe {
        LLVMGetMDKindIDInContext(
            LLVMGetTypeContext(LLVMTypeOf(holder)),
            kind.as_ptr().cast(),
            kind.len() as u32,
        )
    }
}

impl Reader<'_> {
    fn name(&self, value: LLVMValueRef) -> String {
        self.numbers.get(&value).map_or_else(
            || String::from_utf8_lossy(own_name(value)).into_owned(),
            usize::to_string,
        )
    }

    fn number_if_unnamed(&mut self, value: LLVMValueRef) {
        if own_name(value).is_empty()
            && unsafe { LLVMGetTypeKind(LLVMTypeOf(value)) } != LLVMTypeKind::LLVMVoidTypeKind
        {
            self.numbers.insert(value, self.numbers.len());
        }
    }

    fn ty(&self, ty: LLVMTypeRef) -> Type {
        use LLVMTypeKind::*;
        let plain = match unsafe { LLVMGetTypeKind(ty) } {
            LLVMVectorTypeKind => unsafe {
                Type {
                    len: LLVMGetVectorSize(ty) as usize,
                    ..self.ty(LLVMGetElementType(ty))
                }
            },
            LLVMIntegerTypeKind | LLVMPointerTypeKind | LLVMHalfTypeKind | LLVMBFloatTypeKind
            | LLVMFloatTypeKind | LLVMDoubleTypeKind => Type {
                bits: unsafe { LLVMSizeOfTypeInBits(self.layout, ty) } as u32,
                len: 1,
            },
            _ => Type::default(),
        };
        if (1..=64).contains(&plain.bits) && plain.len <= MAX_ELEMENTS {
            plain
        } else {
            Type::default()
        }
    }

    fn add(&mut self, value: Value) -> ValueId {
        self.input.values.push(value);
        self.input.values.len() - 1
    }

    /// An instruction that is used before the walk reaches it stays opaque until then.
    fn id(&mut self, value: LLVMValueRef) -> ValueId {
        if let Some(id) = self.ids.get(&value) {
            return *id;
        }
        let raw_type = unsafe { LLVMTypeOf(value) };
        let ty = self.ty(raw_type);
        let operation = match unsafe { LLVMGetValueKind(value) } {
            LLVMValueKind::LLVMUndefValueValueKind | LLVMValueKind::LLVMPoisonValueKind => {
                Operation::Undefined
            }
            LLVMValueKind::LLVMGlobalVariableValueKind => Operation::Symbol,
            LLVMValueKind::LLVMConstantExprValueKind if is_indexing(value) => Operation::Symbol,
            _ => constant(value, ty).map_or(Operation::Opaque, Operation::Constant),
        };
        let is_address = unsafe { LLVMGetTypeKind(raw_type) } == LLVMTypeKind::LLVMPointerTypeKind;
        let id = self.add(Value {
            operation,
            ty,
            is_address,
            ..Value::default()
        });
        self.ids.insert(value, id);
        id
    }

    fn argument(&mut self, argument: LLVMValueRef, index: u32) {
        self.number_if_unnamed(argument);
        let function = self.function;
        let has = |name| {
            function
                .get_enum_attribute(
                    AttributeLoc::Param(index),
                    Attribute::get_named_enum_kind_id(name),
                )
                .is_some()
        };
        let id = self.id(argument);
        self.input.values[id].operation = Operation::Argument {
            in_sgprs: has("inreg"),
            is_signed: has("signext"),
            in_memory: has("byval") || has("byref"),
        };
        self.input.arguments.push(id);
    }

    fn block(&mut self, block: LLVMBasicBlockRef) {
        let (label, terminator) = unsafe {
            (
                LLVMBasicBlockAsValue(block),
                LLVMGetBasicBlockTerminator(block),
            )
        };
        self.number_if_unnamed(label);
        let count = if terminator.is_null() {
            0
        } else {
            unsafe { LLVMGetNumSuccessors(terminator) }
        };
        let successors = (0..count)
            .map(|index| self.block_positions[&unsafe { LLVMGetSuccessor(terminator, index) }])
            .collect();
        self.input.blocks.push(IrBlock {
            name: self.name(label),
            successors,
            values: Vec::new(),
        });
        let mut instruction = unsafe { LLVMGetFirstInstruction(block) };
        while !instruction.is_null() {
            self.number_if_unnamed(instruction);
            let id = self.id(instruction);
            let (operation, operands) = self.instruction(instruction, id);
            self.place(id, operation, &operands);
            instruction = unsafe { LLVMGetNextInstruction(instruction) };
        }
    }

    /// Defines a value at the end of the current block.
    fn place(&mut self, id: ValueId, operation: Operation, operands: &[ValueId]) {
        for operand in operands {
            self.input.values[*operand].use_count += 1;
        }
        let value = &mut self.input.values[id];
        (value.operation, value.operands) = (operation, operands.into());
        if let Some(block) = self.input.blocks.last_mut() {
            block.values.push(id);
        }
    }

    fn step(&mut self, ty: Type, (operation, operands): (Operation, Vec<ValueId>)) -> ValueId {
        let id = self.add(Value {
            ty,
            is_address: true,
            ..Value::default()
        });
        self.place(id, operation, &operands);
        id
    }

    fn splat(&mut self, ty: Type, element: u64) -> ValueId {
        self.add(Value {
            operation: Operation::Constant(vec![element; ty.len]),
            ty,
            ..Value::default()
        })
    }

    fn instruction(&mut self, instruction: LLVMValueRef, id: ValueId) -> (Operation, Vec<ValueId>) {
        use LLVMOpcode::*;
        let opcode = unsafe { LLVMGetInstructionOpcode(instruction) };
        let mut sources: Vec<_> = operands(instruction)
            .map(|operand| self.id(operand))
            .collect();
        let binary = |reader: &mut Self, binary| reader.binary(binary, sources[0], sources[1]);
        let operation = match opcode {
            LLVMAdd => return binary(self, Binary::Add),
            LLVMSub => return binary(self, Binary::Sub),
            LLVMMul => return binary(self, Binary::Mul),
            LLVMAnd => Operation::Binary(Binary::And),
            LLVMOr if unsafe { LLVMGetIsDisjoint(instruction) } != 0 => {
                Operation::Binary(Binary::DisjointOr)
            }
            LLVMOr => Operation::Binary(Binary::Or),
            LLVMXor => Operation::Binary(Binary::Xor),
            LLVMShl => Operation::Binary(Binary::Shl),
            LLVMLShr => Operation::Binary(Binary::LShr),
            LLVMAShr => Operation::Binary(Binary::AShr),
            LLVMICmp => comparison(unsafe { LLVMGetICmpPredicate(instruction) }),
            LLVMSelect => Operation::Select,
            LLVMTrunc | LLVMZExt | LLVMPtrToInt | LLVMIntToPtr => {
                Operation::Resize { is_signed: false }
            }
            LLVMSExt => Operation::Resize { is_signed: true },
            LLVMBitCast | LLVMFreeze => Operation::Reinterpret,
            LLVMExtractElement => Operation::Extract,
            LLVMInsertElement => Operation::Insert,
            LLVMShuffleVector => {
                let places = 0..unsafe { LLVMGetNumMaskElements(instruction) };
                Operation::Shuffle(
                    places
                        .map(|place| {
                            unsafe { LLVMGetMaskValue(instruction, place) }
                                .try_into()
                                .ok()
                        })
                        .collect(),
                )
            }
            LLVMPHI => {
                let blocks = (0..sources.len() as u32)
                    .map(|index| unsafe { LLVMGetIncomingBlock(instruction, index) });
                Operation::Phi(blocks.map(|block| self.block_positions[&block]).collect())
            }
            LLVMAlloca
                if matches!(
                    self.input.values[sources[0]].operation,
                    Operation::Constant(_)
                ) =>
            {
                Operation::Symbol
            }
            LLVMGetElementPtr => {
                return self
                    .address(instruction, self.input.values[id].ty)
                    .unwrap_or((Operation::Opaque, sources));
            }
            LLVMLoad => self.load(instruction),
            LLVMStore | LLVMRet => {
                if let Some(output) = sources.first() {
                    self.input.values[*output].is_output = true;
                }
                Operation::Opaque
            }
            LLVMCall => {
                sources.pop();
                self.call(
                    own_name(unsafe { LLVMGetCalledValue(instruction) }),
                    &sources,
                )
            }
            _ => Operation::Opaque,
        };
        (operation, sources)
    }

    fn binary(
        &mut self,
        binary: Binary,
        left: ValueId,
        right: ValueId,
    ) -> (Operation, Vec<ValueId>) {
        let Value { operation, ty, .. } = &self.input.values[right];
        let ty = *ty;
        let constant = match operation {
            Operation::Constant(elements)
                if elements.iter().all(|element| *element == elements[0]) =>
            {
                elements.first().copied()
            }
            _ => None,
        };
        let (binary, right) = match (binary, constant) {
            (Binary::Mul, Some(factor)) if factor.is_power_of_two() => {
                (Binary::Shl, self.splat(ty, factor.ilog2().into()))
            }
            (Binary::Sub, Some(amount)) => (Binary::Add, self.splat(ty, amount.wrapping_neg())),
            _ => (binary, right),
        };
        (Operation::Binary(binary), vec![left, right])
    }

    /// A `getelementptr`, as its base plus each scaled index in turn.
    fn address(
        &mut self,
        instruction: LLVMValueRef,
        ty: Type,
    ) -> Option<(Operation, Vec<ValueId>)> {
        if ty.len != 1 {
            return None;
        }
        let mut operands = operands(instruction);
        let mut total = self.id(operands.next()?);
        let (mut indexed, mut offset) = (unsafe { LLVMGetGEPSourceElementType(instruction) }, 0u64);
        let mut last_term = None;
        for (depth, index) in operands.enumerate() {
            if depth > 0 && unsafe { LLVMGetTypeKind(indexed) } == LLVMTypeKind::LLVMStructTypeKind
            {
                let field = integer(index)? as u32;
                offset = offset
                    .wrapping_add(unsafe { LLVMOffsetOfElement(self.layout, indexed, field) });
                indexed = unsafe { LLVMStructGetTypeAtIndex(indexed, field) };
                continue;
            }
            indexed = if depth > 0 {
                unsafe { LLVMGetElementType(indexed) }
            } else {
                indexed
            };
            let size = unsafe { LLVMABISizeOfType(self.layout, indexed) };
            if let Some(index) = integer(index) {
                offset = offset.wrapping_add(index.wrapping_mul(size));
                continue;
            }
            let mut term = self.id(index);
            if self.input.values[term].ty != ty {
                term = self.step(ty, (Operation::Resize { is_signed: true }, vec![term]));
            }
            if size != 1 {
                let size = self.splat(ty, size);
                let scaled = self.binary(Binary::Mul, term, size);
                term = self.step(ty, scaled);
            }
            self.add_term(&mut total, &mut last_term, term);
        }
        if offset != 0 {
            let offset = self.splat(ty, offset);
            self.add_term(&mut total, &mut last_term, offset);
        }
        Some(
            last_term.map_or((Operation::Reinterpret, vec![total]), |term| {
                (Operation::Binary(Binary::Add), vec![total, term])
            }),
        )
    }

    /// The last term is held back, so that adding it is the instruction itself.
    fn add_term(&mut self, total: &mut ValueId, last_term: &mut Option<ValueId>, term: ValueId) {
        if let Some(earlier) = last_term.replace(term) {
            *total = self.step(
                self.input.values[*total].ty,
                (Operation::Binary(Binary::Add), vec![*total, earlier]),
            );
        }
    }

    fn load(&mut self, load: LLVMValueRef) -> Operation {
        unsafe {
            let pointer = LLVMGetOperand(load, 0);
            self.loaded_from.push(pointer);
            Operation::Load {
                is_volatile: LLVMGetVolatile(load) != 0,
                is_constant: CONSTANT_ADDRESS_SPACES
                    .contains(&LLVMGetPointerAddressSpace(LLVMTypeOf(pointer))),
                has_range: !LLVMGetMetadata(load, metadata_kind(load, "range")).is_null(),
            }
        }
    }

    fn call(&mut self, callee: &[u8], arguments: &[ValueId]) -> Operation {
        let Some(name) = str::from_utf8(callee)
            .ok()
            .and_then(|name| name.strip_prefix("llvm."))
        else {
            return Operation::Opaque;
        };
        let axis = |prefix, keys: [(&str, &'static str); 3]| {
            let axis = keys
                .iter()
                .position(|(axis, _)| name.strip_prefix(prefix) == Some(axis))?;
            Some((axis, keys[axis].1))
        };
        if let Some((axis, key)) = axis("amdgcn.workitem.id.", WORK_ITEM_IDS) {
            return Operation::Id {
                key,
                bits: self.group_size(axis).max(1).ilog2(),
            };
        }
        if let Some((_, key)) = axis("amdgcn.workgroup.id.", WORK_GROUP_IDS) {
            return Operation::Id { key, bits: 16 };
        }
        if name.contains("buffer.") {
            for argument in arguments {
                self.input.values[*argument].is_address = true;
            }
        }
        match name
            .trim_start_matches("amdgcn.")
            .split('.')
            .next()
            .unwrap_or(name)
        {
            "fshl" => Operation::Funnel { to_left: true },
            "fshr" => Operation::Funnel { to_left: false },
            "bswap" => Operation::SwapBytes,
            "mbcnt" => Operation::CountLanes {
                in_lower_half: name.ends_with(".lo"),
            },
            "wave" if name.ends_with(".id") => Operation::Id {
                key: "waveID",
                bits: (self.group_size(0) / 32).max(1).ilog2(),
            },
            "cluster" if name.ends_with(".workgroup.id.x") => Operation::Id {
                key: "workGroupIDInClusterX",
                bits: 4,
            },
            "umin" => Operation::Binary(Binary::UMin),
            "umax" => Operation::Binary(Binary::UMax),
            "smin" => Operation::Binary(Binary::SMin),
            "smax" => Operation::Binary(Binary::SMax),
            // Each lane is evaluated as if it were the whole wave.
            "readfirstlane" => Operation::Reinterpret,
            "kernarg" | "implicitarg" | "dispatch" if name.ends_with(".ptr") => {
                Operation::DispatchData
            }
            _ => Operation::Opaque,
        }
    }

    /// Selection relies on a work-item's number being below this.
    fn group_size(&self, axis: usize) -> u64 {
        let function = self.function.as_value_ref();
        let flat = attribute(self.function, "amdgpu-flat-work-group-size");
        let flat = flat.and_then(|range| range.rsplit(',').next()?.trim().parse().ok());
        let required = unsafe {
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(function, &mut count);
            let kind = metadata_kind(function, "reqd_work_group_size");
            let entry = (0..count as u32)
                .find(|index| LLVMValueMetadataEntriesGetKind(entries, *index) == kind);
            let node = entry.map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
            LLVMDisposeValueMetadataEntries(entries);
            let node = node
                .map(|node| LLVMMetadataAsValue(LLVMGetTypeContext(LLVMTypeOf(function)), node));
            node.and_then(|node| operands(node).nth(axis))
                .filter(|size| !size.is_null())
                .and_then(integer)
        };
        required
            .or(flat)
            .unwrap_or(MAX_GROUP_SIZE)
            .min(MAX_GROUP_SIZE)
    }
}

fn constant(value: LLVMValueRef, ty: Type) -> Option<Vec<u64>> {
    let element = |element: LLVMValueRef| {
        if unsafe { LLVMIsNull(element) != 0 || LLVMIsUndef(element) != 0 } {
            Some(0)
        } else {
            integer(element)
        }
    };
    if ty.len == 0 || unsafe { LLVMIsAConstant(value) }.is_null() {
        return None;
    }
    if unsafe { LLVMGetTypeKind(LLVMTypeOf(value)) } != LLVMTypeKind::LLVMVectorTypeKind {
        return Some(vec![element(value)?]);
    }
    let parts = (0..ty.len as u32).map(|index| unsafe { LLVMGetAggregateElement(value, index) });
    parts
        .map(|part| if part.is_null() { None } else { element(part) })
        .collect()
}

fn comparison(predicate: LLVMIntPredicate) -> Operation {
    use LLVMIntPredicate::*;
    let holds_if = [
        matches!(
            predicate,
            LLVMIntNE | LLVMIntULT | LLVMIntULE | LLVMIntSLT | LLVMIntSLE
        ),
        matches!(
            predicate,
            LLVMIntEQ | LLVMIntULE | LLVMIntUGE | LLVMIntSLE | LLVMIntSGE
        ),
        matches!(
            predicate,
            LLVMIntNE | LLVMIntUGT | LLVMIntUGE | LLVMIntSGT | LLVMIntSGE
        ),
    ];
    Operation::Compare {
        holds_if,
        is_signed: matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE),
    }
}
