//! The intrinsics that programs call, as data: where each exists, and what it may be given.

use super::target::{On, Stage, Target};
use super::types::Space::{self, Constant, Flat, Gds, Global, Lds};
use super::types::Type::{self, *};
use crate::gpu::Generation::*;
use Argument::*;

#[derive(Clone, Copy)]
pub enum Argument {
    /// Any value of the parameter's type.
    Data,
    Uniform,
    /// Below 32.
    Index,
    UniformIndex,
    OneOf(&'static [u64]),
    /// The buffer's descriptor, as a vector or as a pointer.
    Buffer,
    /// Another descriptor, which a scalar load brings.
    Descriptor,
    Offset,
    UniformOffset,
    Address(Space),
    /// The start of an object.
    Object(Space),
    /// The lane's cell in the part of a tile that only asynchronous transfers touch.
    Staging,
}

pub struct Entry {
    /// Alternatives with the same parameters, apart by spaces and without `llvm.amdgcn.`.
    pub names: &'static str,
    /// The choices for each overloaded type.
    pub overloads: &'static [&'static [Type]],
    /// Those left out at the end are zero.
    pub arguments: &'static [Argument],
    on: On,
    /// Empty for all.
    stages: &'static [Stage],
    wave32_only: bool,
}

const fn entry(
    on: On,
    names: &'static str,
    overloads: &'static [&'static [Type]],
    arguments: &'static [Argument],
) -> Entry {
    Entry {
        names,
        overloads,
        arguments,
        on,
        stages: &[],
        wave32_only: false,
    }
}

impl Entry {
    const fn within(self, stages: &'static [Stage]) -> Entry {
        Entry { stages, ..self }
    }

    const fn wave32(self) -> Entry {
        Entry {
            wave32_only: true,
            ..self
        }
    }

    pub fn suits(&self, target: &Target) -> bool {
        let has_memory = |argument: &Argument| match argument {
            Address(space) | Object(space) => space.exists_on(target),
            _ => true,
        };
        target.is(self.on)
            && !(self.wave32_only && target.is_wave64())
            && (self.stages.is_empty() || self.stages.contains(&target.stage))
            && self.arguments.iter().all(has_memory)
    }
}

const ZERO: Argument = OneOf(&[0]);
const ONE: Argument = OneOf(&[1]);
const CACHE: Argument = OneOf(&[0, 0, 0, 1, 2]);
const WORD: &[Type] = &[I32];
const FLOAT: &[Type] = &[F32];
const TEXEL: &[Type] = &[Floats(4)];
const ANY_WIDTH: &[Type] = &[I32, F32, I16, Words(2), Words(4), Floats(4)];
const IMAGE_RESOURCE: &[Type] = &[Words(8)];
const SAMPLER: &[Type] = &[Words(4)];
const PIXEL: &[Stage] = &[Stage::Pixel];
const FORMATS: On = On::until(Gfx12);
const IMAGES: On = FORMATS.but(On::only(Gfx942));
const GFX1250: On = On::only(Gfx1250);

#[rustfmt::skip]
pub const BUFFER: &[Entry] = &[
    entry(On::ALL, "raw.buffer.load raw.ptr.buffer.load", &[ANY_WIDTH], &[Buffer, Offset, UniformOffset, CACHE]),
    entry(On::ALL, "raw.buffer.load raw.ptr.buffer.load", &[TEXEL], &[Buffer, Offset]),
    entry(On::ALL, "struct.buffer.load struct.ptr.buffer.load", &[ANY_WIDTH], &[Buffer, Index, Offset, UniformOffset, CACHE]),
    entry(On::ALL, "raw.buffer.store raw.ptr.buffer.store", &[ANY_WIDTH], &[Data, Buffer, Offset, UniformOffset, CACHE]),
    entry(On::ALL, "struct.buffer.store struct.ptr.buffer.store", &[ANY_WIDTH], &[Data, Buffer, Index, Offset, UniformOffset, CACHE]),
    entry(On::ALL, "raw.buffer.atomic.add raw.ptr.buffer.atomic.swap raw.ptr.buffer.atomic.umax", &[&[I32, I64]], &[Data, Buffer, Offset, UniformOffset]),
    entry(On::ALL, "struct.ptr.buffer.atomic.cmpswap", &[WORD], &[Data, Data, Buffer, Index, Offset, UniformOffset]),
    entry(On::ALL, "s.buffer.load", &[&[I32, Words(2), Words(4)]], &[Buffer, UniformOffset]),
    entry(FORMATS, "struct.ptr.buffer.load.format", &[&[F32, Floats(4)]], &[Buffer, Index, Offset]),
    entry(FORMATS.but(On::until(Gfx7)), "raw.buffer.load.format", &[&[F16, Halves(2), Halves(4)]], &[Buffer, Offset]),
    entry(FORMATS, "raw.ptr.tbuffer.load", &[&[F32, Floats(4)]], &[Buffer, Offset, UniformOffset, OneOf(&[22])]),
    entry(FORMATS, "raw.ptr.tbuffer.store", &[&[F32, Floats(4)]], &[Data, Buffer, Offset, UniformOffset, OneOf(&[22])]),
];

const ALL_CHANNELS: Argument = OneOf(&[15]);
const SAMPLED: &[&[Type]] = &[TEXEL, FLOAT, IMAGE_RESOURCE, SAMPLER];
const SAMPLED_WITH_EXTRA: &[&[Type]] = &[TEXEL, FLOAT, FLOAT, IMAGE_RESOURCE, SAMPLER];

#[rustfmt::skip]
pub const IMAGE: &[Entry] = &[
    entry(IMAGES, "image.load.2d", &[TEXEL, WORD, IMAGE_RESOURCE], &[ALL_CHANNELS, Data, Data, Descriptor]),
    entry(IMAGES, "image.store.2d", &[TEXEL, WORD, IMAGE_RESOURCE], &[Data, ALL_CHANNELS, Data, Data, Descriptor]),
    entry(IMAGES, "image.atomic.add.1d image.atomic.swap.1d", &[WORD, WORD, IMAGE_RESOURCE], &[Data, Data, Descriptor]),
    entry(IMAGES, "image.getresinfo.2d", &[TEXEL, WORD, IMAGE_RESOURCE], &[ALL_CHANNELS, Data, Descriptor]),
    entry(On::GRAPHICS, "image.sample.lz.2d", SAMPLED, &[ALL_CHANNELS, Data, Data, Descriptor, Descriptor]),
    entry(On::GRAPHICS, "image.sample.2d image.getlod.2d", SAMPLED, &[ALL_CHANNELS, Data, Data, Descriptor, Descriptor]).within(PIXEL),
    entry(On::GRAPHICS, "image.sample.l.2d image.sample.c.lz.2d image.sample.lz.o.2d", SAMPLED, &[ALL_CHANNELS, Data, Data, Data, Descriptor, Descriptor]),
    entry(On::GRAPHICS, "image.sample.d.1d", SAMPLED_WITH_EXTRA, &[ALL_CHANNELS, Data, Data, Data, Descriptor, Descriptor]),
    entry(On::GRAPHICS, "image.gather4.lz.2d", SAMPLED, &[ONE, Data, Data, Descriptor, Descriptor]),
    entry(On::between(Gfx10, Gfx12), "image.sample.lz.2d", &[&[Halves(4)], FLOAT, IMAGE_RESOURCE, SAMPLER], &[ALL_CHANNELS, Data, Data, Descriptor, Descriptor]),
    entry(On::between(Gfx11, Gfx12), "image.sample.lz.2d.nortn", &[FLOAT, IMAGE_RESOURCE, SAMPLER], &[ALL_CHANNELS, Data, Data, Descriptor, Descriptor]),
    entry(On::between(Gfx11, Gfx12), "image.msaa.load.2dmsaa", &[TEXEL, WORD, IMAGE_RESOURCE], &[ONE, Data, Data, Data, Descriptor]),
    entry(On::between(Gfx11, Gfx12), "image.bvh.intersect.ray", &[WORD, &[Floats(3)]], &[Data, Data, Data, Data, Data, Descriptor]),
];

const DWORD: Argument = OneOf(&[4]);
const DIRECT_LOADS: On = On::between(Gfx9, Gfx10);

#[rustfmt::skip]
pub const DIRECT: &[Entry] = &[
    entry(DIRECT_LOADS, "raw.buffer.load.lds raw.ptr.buffer.load.lds", &[], &[Buffer, Object(Lds), DWORD, Offset, UniformOffset]),
    entry(DIRECT_LOADS, "struct.ptr.buffer.load.lds", &[], &[Buffer, Object(Lds), DWORD, Index, Offset]),
    entry(DIRECT_LOADS, "global.load.lds", &[], &[Address(Global), Object(Lds), OneOf(&[4, 4, 2])]),
    entry(GFX1250, "global.load.async.to.lds.b32 global.load.async.to.lds.b128 global.store.async.from.lds.b64", &[], &[Address(Global), Staging]),
];

#[rustfmt::skip]
pub const EXPORT: &[Entry] = &[
    entry(On::GRAPHICS, "exp", &[FLOAT], &[OneOf(&[0, 1, 8]), ALL_CHANNELS, Data, Data, Data, Data]).within(PIXEL),
    entry(On::GRAPHICS, "exp", &[FLOAT], &[OneOf(&[0, 1]), ONE, Data]).within(PIXEL),
    entry(On::GRAPHICS, "kill wqm.demote", &[], &[Data]).within(PIXEL),
    entry(On::GRAPHICS, "exp", &[FLOAT], &[OneOf(&[12, 13]), ALL_CHANNELS, Data, Data, Data, Data]).within(&[Stage::Vertex]),
    entry(On::GRAPHICS.but(On::since(Gfx11)), "exp", &[FLOAT], &[OneOf(&[32, 33]), OneOf(&[3]), Data, Data]).within(&[Stage::Vertex]),
];

const CHANNEL: Argument = OneOf(&[0, 1, 2, 3]);

#[rustfmt::skip]
pub const INTERPOLATION: &[Entry] = &[
    entry(On::GRAPHICS.but(On::since(Gfx11)), "interp.p1", &[], &[Data, CHANNEL, CHANNEL, Uniform]).within(PIXEL),
    entry(On::between(Gfx11, Gfx12), "lds.param.load", &[], &[CHANNEL, CHANNEL, Uniform]).within(PIXEL),
    entry(On::between(Gfx11, Gfx12), "lds.direct.load", &[FLOAT], &[UniformOffset]).within(PIXEL),
    entry(On::between(Gfx11, Gfx12), "interp.inreg.p10 interp.inreg.p2", &[], &[Data, Data, Data]).within(PIXEL),
];

#[rustfmt::skip]
pub const PERMUTE: &[Entry] = &[
    entry(On::since(Gfx8), "ds.bpermute ds.permute", &[], &[Data, Data]),
    entry(On::ALL, "ds.swizzle", &[], &[Data, OneOf(&[0x041f, 0x80b1])]),
    entry(On::ALL, "readfirstlane", &[WORD], &[Data]),
    entry(On::ALL, "readlane", &[WORD], &[Data, UniformIndex]),
    entry(On::ALL, "writelane", &[WORD], &[Uniform, UniformIndex, Data]),
    entry(On::since(Gfx8), "update.dpp", &[WORD], &[Data, Data, OneOf(&[0xb1, 0x111]), ALL_CHANNELS, ALL_CHANNELS]),
    entry(On::since(Gfx10), "permlanex16", &[WORD], &[Data, Data, Uniform, Uniform]),
];

const INTERRUPT: Argument = ONE;
const REAL_TIME: Argument = OneOf(&[131]);
const WORK_GROUP_BARRIER: Argument = OneOf(&[u32::MAX as u64]);

#[rustfmt::skip]
pub const MESSAGE: &[Entry] = &[
    entry(On::ALL, "s.sendmsg", &[], &[INTERRUPT, Uniform]),
    entry(On::since(Gfx11), "s.sendmsg.rtn", &[&[I32, I64]], &[REAL_TIME]),
    entry(On::until(Gfx10), "s.memtime", &[], &[]),
    entry(On::between(Gfx8, Gfx10), "s.memrealtime", &[], &[]),
    entry(On::between(Gfx8, Gfx942), "s.dcache.inv s.dcache.wb", &[], &[]),
    entry(On::since(Gfx12), "s.get.barrier.state", &[], &[WORK_GROUP_BARRIER]).within(&[Stage::Kernel, Stage::Compute]),
];

/// One dword, in the field that gfx10 added.
const ORDERED_INDEX: Argument = OneOf(&[1 << 24]);

#[rustfmt::skip]
pub const COUNTER: &[Entry] = &[
    entry(On::ALL, "ds.append ds.consume", &[&[Pointer(Lds)]], &[Object(Lds)]),
    entry(On::until(Gfx9), "ds.ordered.add ds.ordered.swap", &[], &[Object(Gds), Data, ZERO, ZERO, ZERO, ZERO, ONE, ONE]),
    entry(On::between(Gfx10, Gfx11), "ds.ordered.add", &[], &[Object(Gds), Data, ZERO, ZERO, ZERO, ORDERED_INDEX, ONE, ONE]),
    entry(On::GDS, "ds.gws.init", &[], &[Data, UniformIndex]).within(&[Stage::Kernel]),
    entry(On::GDS, "ds.gws.sema.v", &[], &[UniformIndex]).within(&[Stage::Kernel]),
    entry(On::only(Gfx11), "ds.add.gs.reg.rtn", &[WORD], &[Data, OneOf(&[16])]).within(&[Stage::Vertex]),
];

const STRATEGY: Argument = OneOf(&[0, 1, 2]);
const INTEGER_REDUCTIONS: &str = "wave.reduce.add wave.reduce.sub wave.reduce.min wave.reduce.max wave.reduce.umin \
                                  wave.reduce.umax wave.reduce.and wave.reduce.or wave.reduce.xor";

#[rustfmt::skip]
pub const REDUCTION: &[Entry] = &[
    entry(On::ALL, INTEGER_REDUCTIONS, &[&[I32, I32, I64]], &[Data, STRATEGY]),
    entry(On::ALL, INTEGER_REDUCTIONS, &[WORD], &[Uniform, STRATEGY]),
    entry(On::ALL, "wave.reduce.fadd wave.reduce.fsub wave.reduce.fmin wave.reduce.fmax", &[FLOAT], &[Data, STRATEGY]),
];

/// Work for the VALU's other pipelines, which in expert mode finish in an order of their own.
#[rustfmt::skip]
pub const PIPELINE: &[Entry] = &[
    entry(On::ALL, "rcp rsq sqrt", &[&[F32, F32, F64]], &[Data]),
    entry(On::ALL, "fract frexp.mant", &[&[F32, F64]], &[Data]),
    entry(On::ALL, "div.fixup", &[&[F32, F64]], &[Data, Data, Data]),
    entry(On::ALL, "class", &[&[F64]], &[Data, Data]),
    entry(On::ALL, "trig.preop", &[&[F64]], &[Data, Data]),
    entry(On::between(Gfx11, Gfx12), "fdot2", &[], &[Data, Data, Data]),
    entry(On::since(Gfx11), "udot4", &[], &[Data, Data, Data]),
    entry(On::between(Gfx90a, Gfx942), "mfma.f32.4x4x1f32", &[], &[Data, Data, Data]),
    entry(On::only(Gfx11), "wmma.f32.16x16x16.f16", &[&[Floats(8)], &[Halves(16)]], &[Data, Data, Data]).wave32(),
    entry(On::only(Gfx12), "wmma.f32.16x16x16.f16", &[&[Floats(8)], &[Halves(8)]], &[Data, Data, Data]).wave32(),
    entry(GFX1250, "wmma.f32.16x16x4.f32", &[&[Floats(8)], &[Floats(2)]], &[ZERO, Data, ZERO, Data, ZERO, Data]),
    entry(GFX1250, "wmma.f32.16x16x32.f16", &[&[Floats(8)], &[Halves(16)]], &[ZERO, Data, ZERO, Data, ZERO, Data]),
];

#[rustfmt::skip]
pub const SPECIAL_LOAD: &[Entry] = &[
    entry(On::since(Gfx12), "s.prefetch.data", &[&[Pointer(Constant)]], &[Object(Constant), UniformIndex]),
    entry(On::since(Gfx12), "global.load.tr.b64", &[&[Words(2)]], &[Address(Global)]).wave32(),
    entry(On::only(Gfx11), "ds.bvh.stack.rtn", &[], &[Offset, Data, Data]),
    entry(GFX1250, "ds.load.tr8.b64", &[&[Words(2)]], &[Address(Lds)]),
    entry(GFX1250, "global.prefetch", &[], &[Address(Global)]),
    entry(GFX1250, "flat.prefetch", &[], &[Address(Flat)]),
    entry(GFX1250, "global.load.monitor.b32 cluster.load.b32", &[WORD], &[Address(Global)]),
];

/// The programmer's own waits, which LLVM must keep and may build on.
#[rustfmt::skip]
pub const WAIT: &[Entry] = &[
    entry(On::until(Gfx8), "s.waitcnt", &[], &[OneOf(&[0, 0x0f70, 0x0f71, 0x007f, 0x017f, 0x0f0f])]),
    entry(On::between(Gfx9, Gfx942), "s.waitcnt", &[], &[OneOf(&[0, 0x0f70, 0x0f71, 0xc07f, 0xc17f, 0xcf7f])]),
    entry(On::only(Gfx10), "s.waitcnt", &[], &[OneOf(&[0, 0x3f70, 0x3f71, 0xc07f, 0xc17f, 0xff0f])]),
    entry(On::only(Gfx11), "s.waitcnt", &[], &[OneOf(&[0, 0x03f7, 0x07f7, 0xfc07, 0xfc17, 0xfff0])]),
    entry(On::since(Gfx12), "s.wait.loadcnt s.wait.storecnt s.wait.dscnt s.wait.kmcnt", &[], &[OneOf(&[0, 0, 1, 2])]),
];
