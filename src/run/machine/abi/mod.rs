//! How a function is entered and left: kernel descriptors and calling conventions.
//!
//! Sources: "Kernel Descriptor", "Initial Kernel Execution State" and "Call Convention" in
//! AMDGPUUsage.

mod callable;
mod descriptor;
mod interface;
mod kernel;

pub use callable::{RETURN_ADDRESS, call_missing, check_implicit_arguments, check_return};
pub use interface::Interface;

use self::descriptor::{Descriptor, Limits};
use super::memory::layout;
use super::memory::{Memories, Setting};
use super::wave::{EXEC, Mode, Register, TTMP0, Wave};
use super::{Result, Target};
use crate::code::Instruction;
use crate::gpu::{Feature, Generation};
use crate::run::launch::{Launch, WorkGroup};
use crate::run::signature::{Convention, FloatMode, Signature};
use crate::syntax::asm::Declared;

/// What is known of a function's start before any launch.
pub struct Entry {
    pub kind: Kind,
    limits: Limits,
}

pub enum Kind {
    Kernel(Descriptor),
    Callable(Interface),
    Shader(Interface),
}

fn mode_of(float_mode: FloatMode) -> Mode {
    let bits_if = |condition: bool, bits: u32| if condition { bits } else { 0 };
    Mode(
        bits_if(!float_mode.flushes_f32, 3 << Mode::DENORMALS_AT)
            | bits_if(!float_mode.flushes_f16_and_f64, 12 << Mode::DENORMALS_AT)
            | bits_if(float_mode.ieee, Mode::IEEE)
            | bits_if(float_mode.dx10_clamp, Mode::DX10_CLAMP),
    )
}

/// Where hull and geometry shaders get their wave's offset in scratch from gfx9 on.
const MERGED_SCRATCH_OFFSET: usize = 5;

fn may_be_merged(signature: &Signature, target: &Target) -> bool {
    signature.convention == Convention::GeometryShader && target.generation() >= Generation::Gfx9
}

/// A work-item's ids in the first so many dimensions, with ten bits for each.
fn packed_ids(group: &WorkGroup, work_item: u32, dimensions: usize) -> u32 {
    (0..)
        .zip(&group.position(work_item)[..dimensions])
        .map(|(axis, id)| id << (10 * axis))
        .sum()
}

impl Entry {
    pub fn new(
        declared: &Declared,
        name: &str,
        signature: &Signature,
        target: &Target,
    ) -> Result<Entry> {
        let fields = descriptor::Fields {
            declared,
            name,
            target,
        };
        let (kind, limits) = match signature.convention {
            Convention::Kernel => (Kind::Kernel(fields.descriptor(signature)?), fields.limits()),
            Convention::Callable | Convention::GraphicsCallable => (
                Kind::Callable(Interface::new(signature, target, None)?),
                Limits::default(),
            ),
            _ => {
                let interface = Interface::new(
                    signature,
                    target,
                    fields
                        .number(&[Declared::PIXEL_INPUTS])
                        .or(declared.pixel_inputs_of_all),
                )?;
                // A driver decides how much LDS a shader has. With dynamic VGPRs it also adds
                // scratch in which to save them, and the stack lies above that.
                let block_size = signature.attributes.get("amdgpu-dynamic-vgpr-block-size");
                let mut limits = fields.limits();
                limits.lds = None;
                if block_size.is_some_and(|size| size != "0") {
                    limits.scratch = None;
                }
                (Kind::Shader(interface), limits)
            }
        };
        Ok(Entry { kind, limits })
    }

    /// Why an instruction's registers are not the wave's to use.
    pub fn register_fault(&self, instruction: &Instruction) -> Option<String> {
        instruction
            .halves()
            .flat_map(|half| &half.operands)
            .find_map(|operand| self.limits.register_fault(operand.span()?))
    }

    /// Sets what all waves of a launch share.
    pub fn prepare(
        &self,
        memories: &mut Memories,
        launch: &Launch,
        signature: &Signature,
        target: &Target,
    ) -> Result<()> {
        let is_architected = target.subtarget.has(Feature::ArchitectedFlatScratch);
        let is_hsa = target.subtarget.os == "amdhsa";
        let sets_flat_scratch = matches!(self.kind, Kind::Kernel(_)) && is_hsa && !is_architected;
        memories.setting = Setting {
            sets_flat_scratch,
            is_shader: matches!(self.kind, Kind::Shader(_))
                || !is_hsa && signature.attributes.contains_key("amdgpu-git-ptr-high"),
        };

        let is_pal = target.subtarget.os == "amdpal";
        let mut pages = launch.memory.pages();
        let reads_own_table =
            is_pal && pages.any(|(_, address, _)| address >> 32 == layout::CODE >> 32);
        let has_offset_among_arguments = may_be_merged(signature, target)
            && target.has_scratch_buffer()
            && matches!(&self.kind, Kind::Shader(interface) if interface.next_sgpr > MERGED_SCRATCH_OFFSET);
        if (reads_own_table || has_offset_among_arguments) && self.limits.scratch != Some(0) {
            return super::unsupported("scratch that a driver sets up");
        }
        memories.has_driver_table = is_pal && !reads_own_table;
        memories.scratch_size = self.limits.scratch;
        memories.lds_size = if launch.has_dynamic_lds {
            None
        } else {
            self.limits.lds
        };
        if launch.has_dynamic_lds
            && !launch.lent_lds.is_empty()
            && self.own_lds() > launch.lent_lds.start.into()
        {
            return super::unsupported("more LDS of its own than its IR shows");
        }
        match self.kind {
            Kind::Kernel(_) => {
                kernel::write_arguments(&mut memories.store, launch, signature, target)
            }
            Kind::Callable(_) => memories.store.write(
                crate::run::memory::Space::Global,
                layout::KERNEL_ARGUMENTS,
                &launch.hidden_arguments,
            ),
            Kind::Shader(_) => {}
        }
        Ok(())
    }

    /// The bytes at the start of LDS in which the compiler has placed variables.
    pub fn own_lds(&self) -> u64 {
        self.limits.lds.unwrap_or(0)
    }

    /// Sets a wave's registers as they are at its first instruction.
    pub fn enter(
        &self,
        wave: &mut Wave,
        memories: &mut Memories,
        launch: &Launch,
        signature: &Signature,
        target: &Target,
    ) {
        let group = &launch.group;
        // The upper half of EXEC is clear in a wave of 32 lanes.
        wave.set_pair(EXEC, group.active_lanes(wave.id));
        wave.mode = mode_of(signature.float_mode);
        if target.subtarget.has(Feature::ArchitectedSgprs) {
            // A work-group that is in no cluster is the only one of its own.
            wave.scalars[TTMP0 + 6] = 0;

            // LLVM counts on a zero above the id in y, where a kernel does not ask for the one in z.
            let has_z = !matches!(&self.kind, Kind::Kernel(descriptor) if !descriptor.registers.has_group_id[2]);
            wave.scalars[TTMP0 + 7] = group.id[1] | if has_z { group.id[2] << 16 } else { 0 };
            wave.scalars[TTMP0 + 8] = wave.id << 25;
            wave.scalars[TTMP0 + 9] = group.id[0];
        }
        match &self.kind {
            Kind::Kernel(descriptor) => {
                kernel::enter(descriptor, wave, &mut memories.store, launch, target)
            }
            Kind::Callable(interface) => callable::enter(
                interface,
                wave,
                &mut memories.store,
                launch,
                signature,
                target,
            ),
            Kind::Shader(interface) => {
                let offset = layout::scratch_offset(wave.id);
                wave.set(Register::Scalar(interface.next_sgpr), 0, offset);
                if may_be_merged(signature, target) {
                    wave.scalars[MERGED_SCRATCH_OFFSET] = offset;
                }
                if target.passes_scratch_pointer() {
                    let resource = layout::scratch_resource(layout::SCRATCH).map(u32::to_le_bytes);
                    memories.store.write(
                        crate::run::memory::Space::Global,
                        layout::DRIVER_TABLE,
                        resource.as_flattened(),
                    );
                    let is_direct = signature.convention == Convention::ComputeShader;
                    wave.set_pair(
                        0,
                        if is_direct {
                            layout::SCRATCH
                        } else {
                            layout::DRIVER_TABLE
                        },
                    );
                }
                interface.put_arguments(
                    wave,
                    &mut memories.store,
                    &launch.arguments,
                    group.active_lanes(wave.id),
                    0,
                );
            }
        }
    }
}
