//! A code object's kernel descriptor, in the words of assembly.
//!
//! Source: "Kernel Descriptor" in AMDGPUUsage.

use std::fmt::Write;

use super::Kernels;
use crate::gpu::Generation;

/// Each with its first bit and its width.
const FIELDS: [(&str, usize, usize); 26] = [
    ("group_segment_fixed_size", 0, 32),
    ("private_segment_fixed_size", 32, 32),
    ("kernarg_size", 64, 32),
    ("float_round_mode_32", 396, 2),
    ("float_round_mode_16_64", 398, 2),
    ("float_denorm_mode_32", 400, 2),
    ("float_denorm_mode_16_64", 402, 2),
    ("system_sgpr_private_segment_wavefront_offset", 416, 1),
    ("user_sgpr_count", 417, 5),
    ("system_sgpr_workgroup_id_x", 423, 1),
    ("system_sgpr_workgroup_id_y", 424, 1),
    ("system_sgpr_workgroup_id_z", 425, 1),
    ("system_sgpr_workgroup_info", 426, 1),
    ("system_vgpr_workitem_id", 427, 2),
    ("user_sgpr_private_segment_buffer", 448, 1),
    ("user_sgpr_dispatch_ptr", 449, 1),
    ("user_sgpr_queue_ptr", 450, 1),
    ("user_sgpr_kernarg_segment_ptr", 451, 1),
    ("user_sgpr_dispatch_id", 452, 1),
    ("user_sgpr_flat_scratch_init", 453, 1),
    ("user_sgpr_private_segment_size", 454, 1),
    ("uses_dynamic_stack", 459, 1),
    ("user_sgpr_kernarg_preload_length", 464, 7),
    ("user_sgpr_kernarg_preload_offset", 471, 9),
    ("dx10_clamp", 405, 1),
    ("ieee_mode", 407, 1),
];
/// gfx12 has no use for the last two.
const FIELDS_OF_GFX12: usize = 24;

/// How many registers a wave is given at a time.
pub struct Granules {
    pub vgprs: u64,
    pub sgprs: u64,
}

impl Granules {
    /// `has_shared_file` says that the GPU's AGPRs lie behind its VGPRs.
    pub fn of(generation: Generation, is_wave32: bool, has_shared_file: bool) -> Granules {
        Granules {
            vgprs: match generation {
                Generation::Gfx1250 => 16,
                _ if is_wave32 || has_shared_file => 8,
                _ => 4,
            },
            sgprs: if generation < Generation::Gfx8 { 8 } else { 16 },
        }
    }
}

impl Kernels<'_> {
    /// The `.amdhsa_kernel` block of a kernel in an object. Empty for any other function.
    pub fn printed_descriptor(
        &self,
        name: &str,
        generation: Generation,
        has_shared_file: bool,
    ) -> String {
        let Some(bytes) = self
            .encoded_descriptor(name)
            .filter(|bytes| bytes.len() >= 64)
        else {
            return String::new();
        };
        let read = |first: usize, width: usize| -> u64 {
            let bit = |offset: usize| {
                u64::from(bytes[(first + offset) / 8] >> ((first + offset) % 8) & 1)
            };
            (0..width).map(|offset| bit(offset) << offset).sum()
        };
        let count = if generation >= Generation::Gfx12 {
            FIELDS_OF_GFX12
        } else {
            FIELDS.len()
        };
        let mut fields: Vec<_> = FIELDS[..count]
            .iter()
            .map(|(field, first, width)| (*field, read(*first, *width)))
            .collect();
        let is_wave32 = generation >= Generation::Gfx10 && read(458, 1) == 1;
        let granules = Granules::of(generation, is_wave32, has_shared_file);
        fields.push(("next_free_vgpr", (read(384, 6) + 1) * granules.vgprs));
        if generation < Generation::Gfx10 {
            // This counts VCC and its kin too, so it is only a bound.
            fields.push(("next_free_sgpr", (read(390, 4) + 1) * 8));
        }
        if has_shared_file {
            fields.extend([
                ("accum_offset", (read(352, 6) + 1) * 4),
                ("tg_split", read(368, 1)),
            ]);
        }
        if generation >= Generation::Gfx10 {
            fields.push(("wavefront_size32", is_wave32.into()));
        }
        let mut text = format!(".amdhsa_kernel \"{name}\"\n");
        for (field, value) in fields {
            let _ = writeln!(text, ".amdhsa_{field} {value}");
        }
        text + ".end_amdhsa_kernel\n"
    }
}
