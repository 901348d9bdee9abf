//! The inputs of one trial: one work-group of a kernel, or one wave of any other function.

use std::ops::Range;

use super::memory::Memory;
use super::signature::Signature;

/// A flat address with these upper 32 bits is in LDS, at the offset in its lower 32.
pub const LDS_APERTURE: u32 = 0x1000_0000;
/// A flat address with these upper 32 bits is in the work-item's scratch.
pub const SCRATCH_APERTURE: u32 = 0x2000_0000;
/// The upper 32 bits of the code's addresses. A shader may find its driver's tables there too.
pub const CODE_SEGMENT: u32 = 0x5e00;
/// No input lies here. The machine interpreter has these global addresses for the code's tables,
/// the kernel's arguments and the memory behind scratch.
pub const MACHINE_ADDRESSES: Range<u64> = 0x7000_0000_0000..0x7f00_0000_0000;
/// A callable function's stack, with its stack arguments, starts at this offset in each
/// work-item's scratch. Scratch that the caller lends lies below.
pub const STACK_START: u32 = 0x4000;

#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub group: WorkGroup,
    /// One for each parameter of the signature.
    pub arguments: Vec<Values>,
    /// Memory before the run. It includes the initial values of global variables.
    pub memory: Memory,
    /// What the rest of global memory holds. Without this it is junk.
    pub filling: Option<Filling>,
    /// The LDS that pointer arguments may reach, which lies above the code's own variables. It
    /// starts as `memory` has it, and writes to it are effects. Other LDS starts as junk.
    pub lent_lds: Range<u32>,
    /// The same for each work-item's scratch. Empty unless the function is callable.
    pub lent_scratch: Range<u32>,
    /// Whether LDS is added at launch, so that the code may use more than its descriptor declares.
    pub has_dynamic_lds: bool,
    /// The functions that are called and have no body.
    pub missing_callees: Vec<MissingCallee>,
    /// The address of the HSA dispatch packet, which `memory` holds.
    pub dispatch_packet: u64,
    /// The address of the HSA queue, which `memory` holds, with the apertures in it.
    pub queue: u64,
    pub dispatch_id: u64,
    /// The bytes that follow a kernel's own arguments, laid out for the module's code object
    /// version. A callable function gets a pointer to them.
    pub hidden_arguments: Vec<u8>,
}

/// Small numbers of one type, which differ from word to word.
#[derive(Clone, Copy, Debug)]
pub enum Filling {
    Integers,
    Floats,
    Halves,
}

impl Filling {
    pub fn word_at(self, address: u64) -> u32 {
        let number = (mix([(address >> 32) as u32, 0, 0, 0], address as u32, 0) >> 61) as u8 + 1;
        match self {
            Filling::Integers => number.into(),
            Filling::Floats => f32::from(number).to_bits(),
            Filling::Halves => u32::from(half::f16::from(number).to_bits()) * 0x1_0001,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Filling::Integers => "integers from 1 to 8",
            Filling::Floats => "floats from 1 to 8",
            Filling::Halves => "pairs of halves from 1 to 8",
        }
    }
}

/// Work-items are numbered with x fastest, then y, then z. Work-item `n` is lane
/// `n % wave_size` of wave `n / wave_size`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WorkGroup {
    pub size: [u32; 3],
    pub id: [u32; 3],
    /// The number of work-groups in the grid. Only this one runs.
    pub count: [u32; 3],
    /// 32 or 64.
    pub wave_size: u32,
    /// The lanes of each wave that start switched off although they have a work-item. Zero for a
    /// kernel; any other function may be entered with gaps in EXEC.
    pub idle_lanes: u64,
}

pub const MOST_WORK_ITEMS: u32 = 1024;

impl WorkGroup {
    /// Whether the hardware can launch a group of this size.
    pub fn is_legal_size(size: [u32; 3]) -> bool {
        (1..=MOST_WORK_ITEMS).contains(&size.into_iter().fold(1, u32::saturating_mul))
    }

    pub fn work_items(&self) -> u32 {
        self.size.iter().product()
    }

    pub fn waves(&self) -> u32 {
        self.work_items().div_ceil(self.wave_size)
    }

    /// EXEC at entry.
    pub fn active_lanes(&self, wave: u32) -> u64 {
        let lanes = (self.work_items() - wave * self.wave_size).min(self.wave_size);
        (u64::MAX >> (64 - lanes)) & !self.idle_lanes
    }

    /// The work-item's ids in x, y and z.
    pub fn position(&self, work_item: u32) -> [u32; 3] {
        let [x, y, _] = self.size;
        [work_item % x, work_item / x % y, work_item / (x * y)]
    }
}

/// A value for each work-item, as the bytes that a store of it would write, padded to the size of
/// its type. Bits that belong to no scalar mean nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Values {
    /// A kernel's argument, or an `inreg` one.
    Uniform(Vec<u8>),
    /// The values of all work-items in order, idle ones too, each of `size` bytes.
    PerWorkItem { size: usize, bytes: Vec<u8> },
}

impl Values {
    pub fn of(&self, work_item: u32) -> &[u8] {
        match self {
            Values::Uniform(bytes) => bytes,
            Values::PerWorkItem { size, bytes } => &bytes[work_item as usize * size..][..*size],
        }
    }
}

/// A function with no body. It touches no memory, and leaves junk wherever its convention allows.
#[derive(Clone, Debug)]
pub struct MissingCallee {
    pub name: String,
    pub address: u64,
    pub signature: Signature,
    /// A work-item's call number `n` of this callee, from 0, returns `results[n % results.len()]`.
    /// Empty for `void`.
    pub results: Vec<Values>,
}

/// What may differ between two runs of the code on one launch. Right code gives an allowed result
/// under all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conditions {
    /// Seeds the contents of every register and byte that the launch does not set.
    pub junk_seed: u64,
    /// Added to the bits of each inexact result of `rcp`, `rsq`, `sqrt`, `exp`, `log`, `sin` and
    /// `cos`: 0 for the rounded true value, 1 or -1 for its neighbours.
    pub approximation_ulps: i32,
    /// The most instructions to run, over all waves.
    pub step_budget: u64,
}

/// What every image holds: a small float that depends on the first four words of its resource, on
/// the first operand of the address, and on the channel. A gather has four values for each channel.
pub fn texel(resource: [u32; 4], first_operand: u32, channel: u32) -> u32 {
    let mixed = mix(resource, first_operand, channel);
    let number = (mixed >> 56) as u32;
    if channel >= FIRST_SIZE {
        number
    } else {
        (number as f32 / 4.).to_bits()
    }
}

/// Where in global memory a store or an atomic puts the channels of `mask`, side by side. Reads of
/// the image do not see them.
pub fn texel_address(resource: [u32; 4], first_operand: u32, mask: u32) -> u64 {
    const IMAGES: u64 = 0x5d00_0000_0000;
    IMAGES + (mix(resource, first_operand, mask) >> 32) * 16
}

fn mix(resource: [u32; 4], first_operand: u32, last: u32) -> u64 {
    let words = resource.into_iter().chain([first_operand, last]);
    words.fold(0, |mixed: u64, word| {
        (mixed.rotate_left(23) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}

/// The channels from here on hold an image's sizes, which are integers.
const FIRST_SIZE: u32 = 32;

#[derive(Clone, Copy, Debug)]
pub enum ImageResult {
    Texel,
    Gathered,
    Sizes,
}

/// The channel of each result of an image instruction, as `texel` takes it.
pub fn channels(mask: u64, result: ImageResult) -> Vec<u32> {
    let enabled = lanes_in(mask & 15).map(|channel| channel as u32);
    match result {
        ImageResult::Texel => enabled.collect(),
        ImageResult::Gathered => enabled
            .take(1)
            .flat_map(|channel| [4, 8, 12, 16].map(|texel| texel + channel))
            .collect(),
        ImageResult::Sizes => enabled.map(|channel| FIRST_SIZE + channel).collect(),
    }
}

/// What a pixel shader's attribute is interpolated from, numbered as `v_interp_mov_f32` has them.
#[derive(Clone, Copy, Debug)]
pub enum Coefficient {
    P10,
    P20,
    P0,
}

impl Coefficient {
    pub fn numbered(number: u64) -> Option<Coefficient> {
        [Coefficient::P10, Coefficient::P20, Coefficient::P0]
            .get(number as usize)
            .copied()
    }

    /// Its made-up value for one channel of an attribute.
    pub fn of(self, m0: u32, attribute: u8, channel: u8) -> u32 {
        texel([m0, attribute.into(), channel.into(), 0], self as u32, 0)
    }
}

/// The numbers of the bits that are set, from the lowest.
pub fn lanes_in(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        mask &= mask.wrapping_sub(1);
        (lane < 64).then_some(lane)
    })
}
