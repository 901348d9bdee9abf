//! Loads, stores, atomics, fences and barriers.

use anyhow::Result;
use inkwell::AtomicOrdering::{self, *};
use inkwell::AtomicRMWBinOp;
use inkwell::module::Linkage;
use inkwell::values::{BasicValue, FunctionValue, InstructionValue, PointerValue};

use super::{LANES, Writer, parameter};
use crate::generate::builder::ModuleBuilder;
use crate::generate::random::Rng;
use crate::generate::random::target::{On, Stage, Target};
use crate::generate::random::types::{Space, Type};
use crate::gpu::Generation::*;
use crate::llvm::{offset_pointer, set_sync_scope};

/// Each lane has a cell of this size in every object, after a few that all lanes share.
const CELL_BYTES: i64 = 16;
const SHARED_CELLS: i64 = 4;
/// Plain accesses stay below this offset.
pub const OBJECT_BYTES: i64 = (LANES + SHARED_CELLS) * CELL_BYTES;

pub struct Objects<'c> {
    tiles: Vec<PointerValue<'c>>,
    /// Accesses to the tiles carry alias scopes that tell them apart.
    has_scopes: bool,
    stack: PointerValue<'c>,
}

impl<'c> Objects<'c> {
    pub fn new(
        ir: &ModuleBuilder<'c>,
        function: FunctionValue<'c>,
        target: &Target,
        rng: &mut Rng,
    ) -> Result<Self> {
        let bytes = |count: i64| ir.context.i8_type().array_type(count as u32);
        // Asynchronous transfers get a half of their own.
        let tile_bytes = if target.is(On::only(Gfx1250)) {
            2 * OBJECT_BYTES
        } else {
            OBJECT_BYTES
        };
        let variable = |index| {
            let tile = ir.module.add_global(
                bytes(tile_bytes),
                Some((Space::Lds as u16).into()),
                &format!("tile{index}"),
            );
            tile.set_linkage(Linkage::Internal);
            tile.set_initializer(&bytes(tile_bytes).get_poison());
            tile.set_alignment(CELL_BYTES as u32);
            tile.as_pointer_value()
        };
        // LLVM gives a kernel's own variables alias scopes by itself.
        let has_variables = target.stage == Stage::Kernel && rng.percent(60);
        let tiles = if has_variables {
            // LLVM tracks a fixed number of scopes, so go beyond it now and then.
            (0..rng.weighted(&[(2, 1), (8, 2), (4, 3), (1, 12)]))
                .map(variable)
                .collect()
        } else {
            ["tile0", "tile1"]
                .map(|name| parameter(function, name).into_pointer_value())
                .to_vec()
        };
        let stack = ir.code.build_alloca(bytes(OBJECT_BYTES), "stack")?;
        instruction(stack).set_alignment(CELL_BYTES as u32)?;
        Ok(Objects {
            tiles,
            has_scopes: !has_variables && rng.percent(50),
            stack,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Place<'c> {
    pub pointer: PointerValue<'c>,
    /// Which tile of LDS it lies in.
    pub tile: Option<usize>,
}

fn instruction<'c>(value: impl BasicValue<'c>) -> InstructionValue<'c> {
    value
        .as_instruction_value()
        .expect("the builder folds no access to memory")
}

impl<'c> Writer<'_, 'c> {
    /// The start of some object.
    pub fn object(&mut self, space: Space) -> Result<Place<'c>> {
        let named = |name| parameter(self.function, name).into_pointer_value();
        let pointer = match space {
            Space::Global => named(self.rng.pick(&["a", "a", "b"])),
            Space::Constant => named("table"),
            Space::Private => self.objects.stack,
            Space::Gds => self.ir.pointer_type(space as u16).const_null(),
            Space::Lds => {
                let tile = self.rng.below(self.objects.tiles.len());
                return Ok(Place {
                    pointer: self.objects.tiles[tile],
                    tile: Some(tile),
                });
            }
            // Shaders are not told where LDS and scratch lie among the flat addresses.
            Space::Flat if self.target.stage.is_shader() || self.rng.percent(70) => named("any"),
            Space::Flat => {
                let lds = if self.target.has_lds() {
                    Space::Lds
                } else {
                    Space::Global
                };
                let (other, condition) =
                    (self.rng.pick(&[lds, Space::Private]), self.condition(true)?);
                let flat = self.ir.pointer_type(space as u16);
                let other =
                    self.code
                        .build_address_space_cast(self.object(other)?.pointer, flat, "")?;
                let any = parameter(self.function, "any").into_pointer_value();
                self.code
                    .build_select(condition, other, any, "")?
                    .into_pointer_value()
            }
            Space::Resource => {
                let bits = self.code.build_bit_cast(
                    parameter(self.function, "buffer"),
                    self.context.i128_type(),
                    "",
                )?;
                self.code.build_int_to_ptr(
                    bits.into_int_value(),
                    self.ir.pointer_type(space as u16),
                    "",
                )?
            }
            Space::Buffer => {
                let resource = self.object(Space::Resource)?.pointer;
                self.code.build_address_space_cast(
                    resource,
                    self.ir.pointer_type(space as u16),
                    "",
                )?
            }
        };
        Ok(Place {
            pointer,
            tile: None,
        })
    }

    /// A cell: mostly the lane's own, else one that a slot or a constant names.
    pub fn address(&mut self, space: Space) -> Result<Place<'c>> {
        let shared = if space == Space::Constant { 70 } else { 15 };
        let cell = match self
            .rng
            .weighted(&[(70, None), (15, Some(true)), (shared, Some(false))])
        {
            None => self.lane_id,
            Some(false) if self.rng.percent(60) => self.ir.i32(0),
            Some(is_divergent) => self.masked(is_divergent, LANES - 1)?,
        };
        let object = self.object(space)?;
        let pointer = offset_pointer(
            self.code,
            object.pointer,
            self.code.build_int_mul(cell, self.ir.i32(CELL_BYTES), "")?,
        );
        let skipped = self
            .ir
            .i32(CELL_BYTES * self.rng.below(SHARED_CELLS as usize) as i64);
        Ok(Place {
            pointer: offset_pointer(self.code, pointer, skipped),
            ..object
        })
    }

    /// Says that an access is to its own tile and to no other.
    pub fn add_alias_scopes(
        &mut self,
        access: InstructionValue<'c>,
        place: Place<'c>,
    ) -> Result<()> {
        let Some(tile) = place.tile else {
            return Ok(());
        };
        if !self.objects.has_scopes || !self.rng.percent(90) {
            return Ok(());
        }
        let context = self.context;
        let domain = context.metadata_node(&[context.metadata_string("tiles").into()]);
        for (kind, tile) in [("alias.scope", tile), ("noalias", 1 - tile)] {
            let scope = context.metadata_node(&[
                context.metadata_string(&format!("tile{tile}")).into(),
                domain.into(),
            ]);
            access.set_metadata(
                context.metadata_node(&[scope.into()]),
                context.get_kind_id(kind),
            )?;
        }
        Ok(())
    }

    pub fn shared_load(&mut self) -> Result<()> {
        let pointer = self.object(Space::Global)?.pointer;
        self.keep(self.code.build_load(self.context.i32_type(), pointer, "")?)
    }

    pub fn load(&mut self, space: Space) -> Result<()> {
        if space == Space::Constant && self.rng.percent(40) {
            let offset = self.masked(false, (LANES - 1) * CELL_BYTES)?;
            let pointer = offset_pointer(self.code, self.object(space)?.pointer, offset);
            self.keep_uniform(
                self.code
                    .build_load(self.context.i32_type(), pointer, "")?
                    .into_int_value(),
            );
            return Ok(());
        }
        let (place, (ty, is_atomic)) = (self.address(space)?, self.access_type(space));
        let value = self
            .code
            .build_load(ty.of(self.context), place.pointer, "")?;
        let ordering = is_atomic.then(|| {
            self.rng
                .pick(&[Monotonic, Acquire, Acquire, SequentiallyConsistent])
        });
        self.qualify(instruction(value), place, ordering)?;
        if ty == Type::I8 && self.rng.percent(50) {
            self.keep(self.code.build_int_s_extend(
                value.into_int_value(),
                self.context.i16_type(),
                "",
            )?)
        } else {
            self.keep(value)
        }
    }

    pub fn store(&mut self, space: Space) -> Result<()> {
        let (place, (ty, is_atomic)) = (self.address(space)?, self.access_type(space));
        let store = self
            .code
            .build_store(place.pointer, self.value(ty.of(self.context))?)?;
        let ordering = is_atomic.then(|| {
            self.rng
                .pick(&[Monotonic, Release, Release, SequentiallyConsistent])
        });
        self.qualify(store, place, ordering)
    }

    /// And whether the access is atomic.
    fn access_type(&mut self, space: Space) -> (Type, bool) {
        use Type::*;
        if space != Space::Constant && self.rng.percent(self.style.atomics) {
            (self.rng.pick(&[I32, I32, I64]), true)
        } else {
            (
                self.rng.weighted(&[
                    (8, I32),
                    (1, I8),
                    (3, I16),
                    (2, I64),
                    (1, Words(3)),
                    (3, Words(4)),
                ]),
                false,
            )
        }
    }

    fn qualify(
        &mut self,
        access: InstructionValue<'c>,
        place: Place<'c>,
        ordering: Option<AtomicOrdering>,
    ) -> Result<()> {
        access.set_alignment(CELL_BYTES as u32)?;
        access.set_volatile(self.rng.percent(6))?;
        if let Some(ordering) = ordering {
            access.set_atomic_ordering(ordering)?;
            set_sync_scope(self.context, access, &self.scope());
        } else if self.rng.percent(5) {
            let one = self.context.metadata_node(&[self.ir.i32(1).into()]);
            access.set_metadata(one, self.context.get_kind_id("nontemporal"))?;
        }
        self.add_alias_scopes(access, place)
    }

    /// An atomic read-modify-write, whose result may go unused.
    pub fn update(&mut self, space: Space) -> Result<()> {
        use AtomicRMWBinOp::*;
        // From gfx10 on LLVM 22 crashes on a GDS atomic, and then nothing else gets checked.
        let would_crash = space == Space::Gds && self.target.is(On::since(Gfx10));
        let space = if would_crash && self.rng.percent(99) {
            Space::Lds
        } else {
            space
        };
        let place = self.address(space)?;
        let ty = if space != Space::Gds && self.rng.percent(20) {
            Type::I64
        } else {
            Type::I32
        }
        .of(self.context);
        let operand = self.value(ty)?.into_int_value();
        let ordering = self.rng.pick(&[
            Monotonic,
            Monotonic,
            Acquire,
            Release,
            AcquireRelease,
            SequentiallyConsistent,
        ]);
        let (access, result) = if self.rng.percent(20) {
            let new = self.value(ty)?.into_int_value();
            let pair = self
                .code
                .build_cmpxchg(place.pointer, operand, new, ordering, Monotonic)?;
            (instruction(pair), pair.as_basic_value_enum())
        } else {
            let old = self.code.build_atomicrmw(
                self.rng.pick(&[Add, Xchg, Or, UMax]),
                place.pointer,
                operand,
                ordering,
            )?;
            (instruction(old), old.as_basic_value_enum())
        };
        set_sync_scope(self.context, access, &self.scope());
        self.add_alias_scopes(access, place)?;
        // Without this promise, most operations become a compare-and-swap loop.
        if self.rng.percent(70) {
            let kind = self.context.get_kind_id("amdgpu.no.fine.grained.memory");
            access.set_metadata(self.context.metadata_node(&[]), kind)?;
        }
        if self.rng.percent(55) {
            self.keep(result)
        } else {
            Ok(())
        }
    }

    fn scope(&mut self) -> String {
        let cluster = usize::from(self.target.is(On::only(Gfx1250)));
        let scopes = [
            (3, ""),
            (4, "agent"),
            (cluster, "cluster"),
            (5, "workgroup"),
            (2, "wavefront"),
            (1, "singlethread"),
        ];
        match (self.rng.weighted(&scopes), self.rng.percent(15)) {
            (scope, false) => scope.to_owned(),
            ("", true) => "one-as".to_owned(),
            (scope, true) => format!("{scope}-one-as"),
        }
    }

    pub fn any_fence(&mut self) -> Result<()> {
        let (ordering, scope) = (
            self.rng
                .pick(&[Acquire, Release, AcquireRelease, SequentiallyConsistent]),
            self.scope(),
        );
        self.fence(ordering, &scope)
    }

    fn fence(&mut self, ordering: AtomicOrdering, scope: &str) -> Result<()> {
        let (fence, context) = (self.code.build_fence(ordering, false, "")?, self.context);
        set_sync_scope(context, fence, scope);
        if self.rng.percent(15) {
            let tag = ["amdgpu-synchronize-as", self.rng.pick(&["local", "global"])];
            let tag = context.metadata_node(&tag.map(|word| context.metadata_string(word).into()));
            fence.set_metadata(tag, context.get_kind_id("mmra"))?;
        }
        Ok(())
    }

    pub fn barrier(&mut self) -> Result<()> {
        let scope = self
            .rng
            .weighted(&[(7, Some("workgroup")), (1, Some("agent")), (2, None)]);
        if let Some(scope) = scope {
            self.fence(Release, scope)?;
        }
        if self.target.is(On::since(Gfx12)) && self.rng.percent(60) {
            self.split_barrier()?;
        } else {
            self.ir.intrinsic("llvm.amdgcn.s.barrier", &[], &[])?;
        }
        if let Some(scope) = scope {
            self.fence(Acquire, scope)?;
        }
        Ok(())
    }

    /// Signals, does other work, and then waits.
    fn split_barrier(&mut self) -> Result<()> {
        let name = self.rng.pick(&[
            "llvm.amdgcn.s.barrier.signal",
            "llvm.amdgcn.s.barrier.signal.isfirst",
        ]);
        let is_first = self.ir.intrinsic(name, &[], &[self.ir.i32(-1).into()])?;
        let is_read_early = self.rng.percent(50);
        if is_read_early && let Some(answer) = is_first {
            self.keep(answer)?;
        }
        // As far as the statements can tell this is divergent code, so they hold no barrier.
        self.divergence += 1;
        for _ in 0..self.rng.below(3) {
            self.statement()?;
        }
        self.divergence -= 1;
        self.ir.intrinsic(
            "llvm.amdgcn.s.barrier.wait",
            &[],
            &[self.context.i16_type().const_all_ones().into()],
        )?;
        if !is_read_early && let Some(answer) = is_first {
            self.keep(answer)?;
        }
        Ok(())
    }
}
