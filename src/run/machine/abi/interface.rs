//! Which registers and stack slots a function's arguments and its result are in.

use std::ops::Range;

use crate::gpu::{Feature, Generation};
use crate::run::launch::{Values, lanes_in};
use crate::run::machine::alu::format::Format;
use crate::run::machine::memory::Store;
use crate::run::machine::wave::{Register, Sgpr, Vgpr, Wave};
use crate::run::machine::{Result, Target, ones, unsupported};
use crate::run::memory::Space;
use crate::run::signature::{
    Convention, Extension, Parameter, Passing, Scalar, Shape, Signature, Type,
};

/// As much of a value as goes into one register.
#[derive(Clone, Copy, Debug)]
struct Piece {
    first_bit: u64,
    bits: u32,
    form: Form,
    /// A shader returns such a piece in a VGPR, and any other in an SGPR.
    is_float: bool,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Bits(Extension),
    /// A 16-bit float as the 32-bit one of the same value.
    Widened(Format),
}

#[derive(Clone, Copy, Debug)]
enum Home {
    Register(Register),
    /// An offset from the stack pointer.
    Stack(u64),
}

#[derive(Debug)]
enum Placement {
    Pieces(Vec<(Piece, Home)>),
    /// The bytes themselves, at an offset from the stack pointer.
    Stack(u64),
}

#[derive(Debug)]
pub struct Interface {
    /// Each with the size of its type.
    parameters: Vec<(Placement, usize)>,
    result: Vec<(Piece, Home)>,
    pub result_size: usize,
    /// The result has too many pieces for registers, so v0 says where in scratch to put it.
    pub returns_in_memory: bool,
    pub stack_size: u64,
    /// The first that no argument has.
    pub next_sgpr: Sgpr,
}

/// What a caller passes in fixed SGPRs, unless the callee has promised not to need it.
pub const IMPLICIT_SGPRS: [(&str, Range<Sgpr>); 8] = [
    ("amdgpu-no-dispatch-ptr", 4..6),
    ("amdgpu-no-queue-ptr", 6..8),
    ("amdgpu-no-implicitarg-ptr", 8..10),
    ("amdgpu-no-dispatch-id", 10..12),
    ("amdgpu-no-workgroup-id-x", 12..13),
    ("amdgpu-no-workgroup-id-y", 13..14),
    ("amdgpu-no-workgroup-id-z", 14..15),
    ("amdgpu-no-lds-kernel-id", 15..16),
];

fn add_pieces(
    ty: &Type,
    start: u64,
    extension: Extension,
    target: &Target,
    pieces: &mut Vec<Piece>,
) -> Result<()> {
    let (scalar, count) = match &ty.shape {
        Shape::Scalar(scalar) => (*scalar, 1),
        Shape::Vector(scalar, count) => (*scalar, *count),
        Shape::Aggregate(members) => {
            return members.iter().try_for_each(|(offset, member)| {
                add_pieces(member, start + 8 * offset, extension, target, pieces)
            });
        }
    };
    if matches!(scalar, Scalar::Pointer { bits: 129.., .. }) {
        return unsupported("a buffer fat pointer as an argument or a result");
    }
    if count > 1 && scalar.bits() > 32 && !scalar.bits().is_multiple_of(32) {
        return unsupported(
            "a vector of wide, odd integers as an argument or a result, for which no convention is stated",
        );
    }
    if matches!(scalar, Scalar::Half | Scalar::BFloat)
        && target.widens_halves()
        && target.uses_global_isel
        && target.may_fall_back
    {
        return unsupported(
            "a 16-bit float as an argument or a result, on which the two selectors disagree",
        );
    }
    let packs = scalar.bits() == 16 && !target.widens_halves();
    let (element_bits, elements) = if packs {
        (16 * count, 1)
    } else {
        (scalar.bits(), count)
    };
    let form = match scalar {
        Scalar::Half | Scalar::BFloat if target.uses_global_isel => Form::Bits(Extension::Junk),
        Scalar::Half if target.widens_halves() => Form::Widened(Format::Half),
        Scalar::BFloat if target.widens_halves() => Form::Widened(Format::Brain),
        Scalar::Integer { .. } if matches!(ty.shape, Shape::Scalar(_)) => Form::Bits(extension),
        _ => Form::Bits(Extension::Junk),
    };
    let is_float = is_returned_as_float(scalar, count, target);
    for element in 0..elements {
        for low in (0..element_bits).step_by(32) {
            let first_bit = start + u64::from(element * element_bits + low);
            pieces.push(Piece {
                first_bit,
                bits: (element_bits - low).min(32),
                form,
                is_float,
            });
        }
    }
    Ok(())
}

/// A shader returns floats in VGPRs and all else in SGPRs. Each LLVM counts more types as floats.
fn is_returned_as_float(scalar: Scalar, count: u32, target: &Target) -> bool {
    let has_16_bit_types = target.generation() >= Generation::Gfx8;
    match (scalar, target.llvm_major) {
        (Scalar::Float | Scalar::Half, _) | (Scalar::BFloat | Scalar::Double, 24..) => true,
        (Scalar::BFloat, 23) => has_16_bit_types,
        (Scalar::BFloat, _) => !has_16_bit_types || count == 1,
        _ => false,
    }
}

fn pieces_of(parameter: &Parameter, target: &Target) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    add_pieces(&parameter.ty, 0, parameter.extension, target, &mut pieces)?;
    Ok(pieces)
}

/// The registers and the stack that are still free.
struct Allocator {
    /// One bit for each.
    sgprs: u128,
    vgprs: Range<usize>,
    stack: u64,
}

impl Allocator {
    fn for_arguments(signature: &Signature, target: &Target) -> Allocator {
        let run = |range: Range<Sgpr>| (1u128 << range.end) - (1 << range.start);
        let (sgprs, vgprs) = match signature.convention {
            Convention::Callable => {
                let is_declined = |attribute: &str| {
                    // From LLVM 22 on, a cluster's id comes in the same register as the work-group's.
                    let twin = if target.llvm_major < 22 {
                        attribute.into()
                    } else {
                        attribute.replace("workgroup", "cluster")
                    };
                    signature.attributes.contains_key(attribute)
                        && signature.attributes.contains_key(&twin)
                };
                let taken = IMPLICIT_SGPRS
                    .iter()
                    .filter(|(attribute, _)| !is_declined(attribute));
                let free = run(if target.has_scratch_buffer() { 4 } else { 0 }..30);
                (
                    taken.fold(free, |free, (_, range)| free & !run(range.clone())),
                    31,
                )
            }
            Convention::GraphicsCallable => (run(4..30), 32),
            _ => (
                run(if target.passes_scratch_pointer() {
                    2
                } else {
                    0
                }..106),
                256,
            ),
        };
        Allocator {
            sgprs,
            vgprs: 0..vgprs,
            stack: 0,
        }
    }

    fn stack(&mut self, size: u64, alignment: u64) -> u64 {
        let offset = self.stack.next_multiple_of(alignment.max(4));
        self.stack = offset + size;
        offset
    }

    fn sgpr(&mut self) -> Option<Register> {
        let index = (self.sgprs != 0).then(|| self.sgprs.trailing_zeros())?;
        self.sgprs &= !(1 << index);
        Some(Register::Scalar(index as Sgpr))
    }

    fn vgpr(&mut self) -> Option<Register> {
        self.vgprs
            .next()
            .map(|index| Register::Vector(Vgpr::new(index)))
    }

    /// The next place for a piece of an argument.
    fn home(&mut self, piece: Piece, parameter: &Parameter, convention: Convention) -> Home {
        // A graphics function has no register for a flag, and no VGPR for a uniform value.
        let is_graphics = convention == Convention::GraphicsCallable;
        let is_flag =
            is_graphics && piece.bits == 1 && !matches!(parameter.ty.shape, Shape::Vector(..));
        if parameter.in_sgprs
            && !is_flag
            && let Some(register) = self.sgpr()
        {
            return Home::Register(register);
        }
        let may_be_vector = !(is_flag || is_graphics && parameter.in_sgprs);
        if may_be_vector && let Some(register) = self.vgpr() {
            return Home::Register(register);
        }
        Home::Stack(self.stack(4, 4))
    }
}

/// `None` if the result does not fit in registers. A shader returns its integers in SGPRs.
fn place_result(pieces: Vec<Piece>, convention: Convention) -> Option<Vec<(Piece, Home)>> {
    let is_plain = convention == Convention::Callable;
    let is_callable = is_plain || convention == Convention::GraphicsCallable;
    let mut free = Allocator {
        sgprs: (1 << 106) - 1,
        vgprs: 0..if is_plain { 32 } else { 136 },
        stack: 0,
    };
    let place = |piece: Piece| {
        let register = if is_callable || piece.is_float {
            free.vgpr()
        } else {
            free.sgpr()
        };
        Some((piece, Home::Register(register?)))
    };
    pieces.into_iter().map(place).collect()
}

/// Which of a pixel shader's parameters get no registers, and how many VGPRs come before the
/// first. Its first 16 that are not `inreg` are inputs, and one of the first seven must be on.
fn pixel_inputs(signature: &Signature, declared: Option<u64>) -> Result<(Vec<bool>, usize)> {
    let initial = signature
        .attributes
        .get("InitialPSInputAddr")
        .and_then(|text| match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        });
    let (mut is_skipped, mut enabled, mut input) = (Vec::new(), initial.unwrap_or(0), 0);
    for parameter in &signature.parameters {
        let is_input = !parameter.in_sgprs && input < 16;
        if is_input && matches!(parameter.ty.shape, Shape::Aggregate(_)) {
            return unsupported("a pixel shader's input that is an aggregate");
        }
        // The first bit may have been forced on, for two registers, after LLVM dropped the input's uses.
        let may_be_forced =
            input == 0 && declared.is_some_and(|mask| mask & 0xf == 1 && mask >> 7 != 0);
        if is_input
            && may_be_forced
            && parameter.is_used
            && parameter.ty.size != 8
            && initial.is_none()
        {
            return unsupported("a pixel shader's input that may have been dropped");
        }
        let is_dropped = declared.is_some_and(|mask| is_input && mask >> input & 1 == 0);
        if is_input && parameter.is_used && !is_dropped {
            enabled |= 1 << input;
        }
        is_skipped.push(is_input && enabled >> input & 1 == 0);
        input += u32::from(is_input);
    }
    let is_forced = enabled & 0x7f == 0 || enabled & 0xf == 0 && enabled >> 11 & 1 == 1;
    Ok((is_skipped, if is_forced { 2 } else { 0 }))
}

impl Interface {
    /// `declared_inputs` is a pixel shader's `SPI_PS_INPUT_ADDR`.
    pub fn new(
        signature: &Signature,
        target: &Target,
        declared_inputs: Option<u64>,
    ) -> Result<Interface> {
        let is_callable = matches!(
            signature.convention,
            Convention::Callable | Convention::GraphicsCallable
        );
        let starts_flat_scratch =
            !target.has_scratch_buffer() && !target.subtarget.has(Feature::ArchitectedFlatScratch);
        if !is_callable && starts_flat_scratch && target.subtarget.os != "amdpal" {
            return unsupported("a shader with flat scratch outside PAL");
        }
        let mut interface = Interface {
            parameters: Vec::new(),
            result: Vec::new(),
            result_size: 0,
            returns_in_memory: false,
            stack_size: 0,
            next_sgpr: 0,
        };
        let mut free = Allocator::for_arguments(signature, target);
        if let Some(result) = &signature.result {
            interface.result_size = result.ty.size as usize;
            match place_result(pieces_of(result, target)?, signature.convention) {
                Some(pieces) => interface.result = pieces,
                None => interface.returns_in_memory = free.vgpr().is_some(),
            }
        }
        let mut is_skipped = Vec::new();
        if signature.convention == Convention::PixelShader {
            (is_skipped, free.vgprs.start) = pixel_inputs(signature, declared_inputs)?;
        }
        for (position, parameter) in signature.parameters.iter().enumerate() {
            if parameter.in_sgprs
                && signature.convention == Convention::Callable
                && target.llvm_major < 20
            {
                return unsupported("an `inreg` argument from a compiler before LLVM 20");
            }
            let placement = match parameter.passing {
                _ if is_skipped.get(position) == Some(&true) => Placement::Pieces(Vec::new()),
                Passing::InMemory { .. } if signature.convention != Convention::Callable => {
                    return unsupported("an argument in memory in a graphics convention");
                }
                Passing::InMemory { alignment } => {
                    Placement::Stack(free.stack(parameter.ty.size.max(4), alignment))
                }
                Passing::Value => {
                    let pieces = pieces_of(parameter, target)?.into_iter();
                    let place = |piece| (piece, free.home(piece, parameter, signature.convention));
                    Placement::Pieces(pieces.map(place).collect())
                }
            };
            interface
                .parameters
                .push((placement, parameter.ty.size as usize));
        }
        (interface.stack_size, interface.next_sgpr) =
            (free.stack, free.sgprs.trailing_zeros() as Sgpr);
        Ok(interface)
    }

    pub fn result_registers(&self) -> impl Iterator<Item = Register> {
        self.result.iter().filter_map(|(_, home)| home.register())
    }

    pub fn argument_registers(&self) -> impl Iterator<Item = Register> {
        let pieces = self
            .parameters
            .iter()
            .flat_map(|(placement, _)| match placement {
                Placement::Pieces(pieces) => &pieces[..],
                Placement::Stack(_) => &[],
            });
        pieces.filter_map(|(_, home)| home.register())
    }

    /// `stack` is the stack pointer, as an offset in each lane's scratch.
    pub fn put_arguments(
        &self,
        wave: &mut Wave,
        store: &mut Store,
        arguments: &[Values],
        lanes: u64,
        stack: u64,
    ) {
        for ((placement, _), values) in self.parameters.iter().zip(arguments) {
            for lane in lanes_in(lanes) {
                let (work_item, bytes) = (wave.work_item(lane), values.of(wave.work_item(lane)));
                match placement {
                    Placement::Stack(offset) => {
                        store.write(Space::Scratch { work_item }, stack + offset, bytes)
                    }
                    Placement::Pieces(pieces) => put(pieces, bytes, wave, store, lane, stack),
                }
            }
        }
    }

    /// The arguments of a call, by lane.
    pub fn arguments(&self, wave: &Wave, store: &mut Store, stack: u64) -> Vec<Values> {
        let argument = |(placement, size): &(Placement, usize)| {
            let mut bytes = vec![0; size * wave.size as usize];
            for lane in lanes_in(wave.exec()) {
                let (work_item, own) = (wave.work_item(lane), &mut bytes[lane * size..][..*size]);
                match placement {
                    Placement::Stack(offset) => {
                        store.read(Space::Scratch { work_item }, stack + offset, own)
                    }
                    Placement::Pieces(pieces) => _ = take(pieces, own, wave, store, lane, stack),
                }
            }
            Values::PerWorkItem { size: *size, bytes }
        };
        self.parameters.iter().map(argument).collect()
    }

    /// `address` is where in scratch a result in memory goes.
    pub fn put_result(
        &self,
        wave: &mut Wave,
        store: &mut Store,
        lane: usize,
        address: u64,
        bytes: &[u8],
    ) {
        if self.returns_in_memory {
            store.write(
                Space::Scratch {
                    work_item: wave.work_item(lane),
                },
                address,
                bytes,
            );
        }
        put(&self.result, bytes, wave, store, lane, 0);
    }

    /// The result by lane, and the lanes in which it is not extended as it should be.
    pub fn result(&self, wave: &Wave, store: &mut Store, address: u64) -> (Values, u64) {
        let (size, mut badly_extended) = (self.result_size, 0);
        let mut bytes = vec![0; size * wave.size as usize];
        for lane in 0..wave.size as usize {
            let own = &mut bytes[lane * size..][..size];
            if self.returns_in_memory {
                store.read(
                    Space::Scratch {
                        work_item: wave.work_item(lane),
                    },
                    address,
                    own,
                );
            }
            badly_extended |= u64::from(!take(&self.result, own, wave, store, lane, 0)) << lane;
        }
        (Values::PerWorkItem { size, bytes }, badly_extended)
    }
}

impl Home {
    fn register(self) -> Option<Register> {
        match self {
            Home::Register(register) => Some(register),
            Home::Stack(_) => None,
        }
    }
}

impl Piece {
    fn bytes(self) -> Range<usize> {
        self.first_bit as usize / 8..(self.first_bit as usize + self.bits as usize).div_ceil(8)
    }

    /// The word that holds the piece's bits.
    fn word(self, value: u64, junk: u32) -> u32 {
        let rest = !ones(self.bits);
        let word = match self.form {
            Form::Widened(Format::Brain) => value << 16,
            Form::Widened(format) if format.is_nan(value) => {
                Format::Single.converted_nan(format, value)
            }
            Form::Widened(format) => Format::Single.nearest(format.value(value)),
            Form::Bits(Extension::Junk) => value | u64::from(junk) & rest,
            Form::Bits(Extension::Sign) if value >> (self.bits - 1) == 1 => value | rest,
            Form::Bits(_) => value,
        };
        word as u32
    }

    fn value(self, word: u32) -> u64 {
        let word = u64::from(word);
        match self.form {
            Form::Widened(Format::Brain) => word >> 16,
            Form::Widened(format) if Format::Single.is_nan(word) => {
                format.converted_nan(Format::Single, word)
            }
            Form::Widened(format) => format.nearest(Format::Single.value(word)),
            Form::Bits(_) => word & ones(self.bits),
        }
    }
}

fn put(
    pieces: &[(Piece, Home)],
    bytes: &[u8],
    wave: &mut Wave,
    store: &mut Store,
    lane: usize,
    stack: u64,
) {
    for (piece, home) in pieces {
        let covered = bytes[piece.bytes()]
            .iter()
            .rfold(0, |bits, byte| bits << 8 | u64::from(*byte));
        let value = covered >> (piece.first_bit % 8) & ones(piece.bits);
        let word = piece.word(value, wave.junk.at(value << 8 | lane as u64) as u32);
        match home {
            Home::Register(register) => wave.set(*register, lane, word),
            Home::Stack(offset) => store.write(
                Space::Scratch {
                    work_item: wave.work_item(lane),
                },
                stack + offset,
                &word.to_le_bytes(),
            ),
        }
    }
}

/// Adds the pieces to bytes that are zero so far, and tells whether each was extended as it should be.
fn take(
    pieces: &[(Piece, Home)],
    bytes: &mut [u8],
    wave: &Wave,
    store: &mut Store,
    lane: usize,
    stack: u64,
) -> bool {
    let mut is_extended = true;
    for (piece, home) in pieces {
        let word = match home {
            Home::Register(register) => wave.get(*register, lane),
            Home::Stack(offset) => {
                let mut word = [0; 4];
                store.read(
                    Space::Scratch {
                        work_item: wave.work_item(lane),
                    },
                    stack + offset,
                    &mut word,
                );
                u32::from_le_bytes(word)
            }
        };
        let value = piece.value(word);
        is_extended &= !matches!(piece.form, Form::Bits(_)) || piece.word(value, word) == word;
        for (byte, bits) in bytes[piece.bytes()]
            .iter_mut()
            .zip((value << (piece.first_bit % 8)).to_le_bytes())
        {
            *byte |= bits;
        }
    }
    is_extended
}
