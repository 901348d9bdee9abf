//! What a kernel or a shader asks of the hardware at its launch.
//!
//! HSA has this in `.amdhsa_kernel` and Mesa in `.amd_kernel_code_t`. For other systems it is in
//! registers, whose fields LLVM's comments repeat.

use crate::gpu::{Feature, Generation, RegFile, Span};
use crate::run::machine::wave::Mode;
use crate::run::machine::{Result, Target, unsupported};
use crate::run::signature::Signature;
use crate::syntax::asm::{self, Declared, USER_VALUES, UserValue};

#[derive(Debug)]
pub struct Descriptor {
    /// What the first registers hold.
    pub registers: asm::Descriptor,
    pub has_scratch_offset: bool,
    pub mode: Mode,
}

/// `None` where there is no limit, or it depends on code outside the file.
#[derive(Debug, Default)]
pub struct Limits {
    pub vgprs: Option<u64>,
    pub agprs: Option<u64>,
    pub sgprs: Option<u64>,
    pub lds: Option<u64>,
    pub scratch: Option<u64>,
}

impl Limits {
    pub fn register_fault(&self, span: Span) -> Option<String> {
        let range = span.range();
        let (kind, limit) = match range.file {
            RegFile::Vgpr => ("VGPRs", self.vgprs?),
            RegFile::Agpr => ("AGPRs", self.agprs?),
            RegFile::Sgpr => ("SGPRs", self.sgprs?),
            RegFile::Ttmp => return None,
        };
        (u64::from(range.first + range.len) > limit)
            .then(|| format!("it uses {span}, but the descriptor declares {limit} {kind}"))
    }
}

pub struct Fields<'a> {
    pub declared: &'a Declared<'a>,
    pub name: &'a str,
    pub target: &'a Target,
}

impl Fields<'_> {
    /// The value of one of the assembler's functions that depend on the GPU.
    fn function(&self, name: &str, arguments: &[i64]) -> Option<i64> {
        let shares_file = self.target.subtarget.has(Feature::Gfx90aInsts);
        match (name, arguments) {
            ("totalnumvgprs", &[agprs @ (1..), vgprs]) if shares_file => {
                Some((vgprs + 3) / 4 * 4 + agprs)
            }
            ("totalnumvgprs", &[agprs, vgprs]) => Some(agprs.max(vgprs)),
            _ => None,
        }
    }

    fn has(&self, field: &str) -> bool {
        self.declared.has_field(self.name, field)
    }

    /// The value of the first of these fields that the function has.
    pub fn number(&self, names: &[&str]) -> Option<u64> {
        let field = names.iter().find(|field| self.has(field))?;
        let functions = |name: &str, arguments: &[i64]| self.function(name, arguments);
        let value = self.declared.field(self.name, field, &functions)?;
        value.try_into().ok()
    }

    fn is_on(&self, names: &[&str]) -> bool {
        self.number(names).is_some_and(|value| value != 0)
    }

    pub fn limits(&self) -> Limits {
        let all_vectors = self.number(&[
            ".amdhsa_next_free_vgpr",
            "workitem_vgpr_count",
            "NumVGPRsForWavesPerEU",
        ]);
        let (generation, shares_file) = (
            self.target.generation(),
            self.target.subtarget.has(Feature::Gfx90aInsts),
        );
        let granules = asm::Granules::of(generation, self.target.wave_size() == 32, shares_file);
        let given = |declared: u64, granule| {
            if self.target.may_fill_granules {
                declared.max(1).next_multiple_of(granule)
            } else {
                declared
            }
        };
        let all_vectors = all_vectors.map(|declared| given(declared, granules.vgprs));
        let (vgprs, agprs) = match self.number(&[".amdhsa_accum_offset"]) {
            Some(offset) => (
                all_vectors.map(|all| all.min(offset)),
                all_vectors.map(|all| all.saturating_sub(offset)),
            ),
            None => (all_vectors, all_vectors),
        };
        // The size of a stack that can grow is the runtime's to choose.
        let is_set = |property| {
            [".L", ""].iter().any(|prefix| {
                let symbol = format!("{prefix}{}.{property}", self.name);
                self.declared.evaluate(&symbol, &|_, _| None) == Some(1)
            })
        };
        let can_grow = self.is_on(&[".amdhsa_uses_dynamic_stack", "is_dynamic_callstack"])
            || is_set("has_dyn_sized_stack")
            || is_set("has_recursion");
        let mut scratch = self.number(&[
            ".amdhsa_private_segment_fixed_size",
            "workitem_private_segment_byte_size",
            "ScratchSize",
        ]);
        if self.number(&[".amdhsa_enable_private_segment"]) == Some(0) {
            scratch = Some(0);
        }
        let sgprs = self.number(&[
            ".amdhsa_next_free_sgpr",
            "wavefront_sgpr_count",
            "NumSGPRsForWavesPerEU",
        ]);
        Limits {
            vgprs,
            agprs: if self.target.has_foreign_descriptor {
                None
            } else {
                agprs
            },
            // From gfx10 on, every wave has all SGPRs.
            sgprs: if generation < Generation::Gfx10 {
                sgprs.map(|declared| given(declared, granules.sgprs))
            } else {
                None
            },
            lds: self.number(&[
                ".amdhsa_group_segment_fixed_size",
                "workgroup_group_segment_byte_size",
                "LDSByteSize",
            ]),
            scratch: if can_grow { None } else { scratch },
        }
    }

    /// With no descriptor to say so, a kernel gets what its attributes do not turn down.
    fn implied_user_values(
        &self,
        signature: &Signature,
        count: usize,
    ) -> Result<Vec<(UserValue, usize)>> {
        let wants = |name: &str| {
            !signature
                .attributes
                .contains_key(&format!("amdgpu-no-{}", name.replace('_', "-")))
        };
        let pointers = USER_VALUES[1..5]
            .iter()
            .filter(|(value, name, _)| *value == UserValue::Arguments || wants(name));
        let mut values: Vec<_> = pointers
            .map(|(value, _, registers)| (*value, *registers))
            .collect();
        // Older compilers work the attributes out for themselves.
        if count == 2 && !signature.parameters.is_empty()
            || self.target.llvm_major < 19 && count > 8
        {
            values.retain(|(value, _)| *value == UserValue::Arguments);
        } else if signature.parameters.is_empty() && count + 2 == 2 * values.len() {
            values.retain(|(value, _)| *value != UserValue::Arguments);
        }
        // Some GPUs of gfx11 must be given 16 SGPRs, whatever is in them.
        let is_padded = self.target.generation() == Generation::Gfx11 && count > 8;
        let has_flat_scratch = count == 2 * values.len() + 2 && !self.target.has_scratch_buffer();
        if has_flat_scratch {
            values.push((UserValue::FlatScratch, 2));
        } else if count != 2 * values.len() && !is_padded {
            return unsupported("user SGPRs that no descriptor describes");
        }
        Ok(values)
    }

    pub fn descriptor(&self, signature: &Signature) -> Result<Descriptor> {
        let registers = if self.has(".amdhsa_next_free_vgpr") {
            match asm::Descriptor::of_fields(self.declared, self.name) {
                Some(registers) => registers,
                None => return unsupported("a kernel descriptor that cannot be worked out"),
            }
        } else {
            self.registers_without_hsa(signature)?
        };
        // Whether scratch is on may depend on a callee in another file.
        let has_scratch = self.number(&[
            ".amdhsa_system_sgpr_private_segment_wavefront_offset",
            "enable_sgpr_private_segment_wave_byte_offset",
            "COMPUTE_PGM_RSRC2:SCRATCH_EN",
        ]);
        Ok(Descriptor {
            registers,
            has_scratch_offset: has_scratch != Some(0)
                && !self.target.subtarget.has(Feature::ArchitectedFlatScratch),
            mode: self.mode(signature),
        })
    }

    /// From `.amd_kernel_code_t`, or else from LLVM's comments.
    fn registers_without_hsa(&self, signature: &Signature) -> Result<asm::Descriptor> {
        let Some(count @ ..=32) = self.number(&["user_sgpr_count", "COMPUTE_PGM_RSRC2:USER_SGPR"])
        else {
            return unsupported("no kernel descriptor");
        };
        let user_values = if self.has("user_sgpr_count") {
            let asked = USER_VALUES
                .iter()
                .filter(|(_, name, _)| self.is_on(&[&format!("enable_sgpr_{name}")]));
            asked.map(|(value, _, count)| (*value, *count)).collect()
        } else {
            self.implied_user_values(signature, count as usize)?
        };
        let has_group_id = ["x", "y", "z"].map(|axis| {
            self.is_on(&[
                &format!("enable_sgpr_workgroup_id_{axis}"),
                &format!("COMPUTE_PGM_RSRC2:TGID_{}_EN", axis.to_uppercase()),
            ])
        });
        let last_dimension = self.number(&[
            "enable_vgpr_workitem_id",
            "COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT",
        ]);
        Ok(asm::Descriptor {
            user_values,
            user_sgprs: count as usize,
            has_group_id,
            has_group_info: self.is_on(&["enable_sgpr_workgroup_info"]),
            id_dimensions: last_dimension.unwrap_or(2).min(2) as usize + 1,
            ..asm::Descriptor::default()
        })
    }

    fn mode(&self, signature: &Signature) -> Mode {
        let mut mode = super::mode_of(signature.float_mode);
        let fields: [(&[&str], u32, u32); 7] = [
            (&["float_mode", "FloatMode"], Mode::ROUNDING_AT, 8),
            (&[".amdhsa_float_round_mode_32"], Mode::ROUNDING_AT, 2),
            (
                &[".amdhsa_float_round_mode_16_64"],
                Mode::ROUNDING_AT + 2,
                2,
            ),
            (&[".amdhsa_float_denorm_mode_32"], Mode::DENORMALS_AT, 2),
            (
                &[".amdhsa_float_denorm_mode_16_64"],
                Mode::DENORMALS_AT + 2,
                2,
            ),
            (
                &[".amdhsa_dx10_clamp", "enable_dx10_clamp"],
                Mode::DX10_CLAMP.ilog2(),
                1,
            ),
            (
                &[".amdhsa_ieee_mode", "enable_ieee_mode", "IeeeMode"],
                Mode::IEEE.ilog2(),
                1,
            ),
        ];
        for (names, first_bit, bits) in fields {
            if let Some(value) = self.number(names) {
                mode.set_field(first_bit, bits, value as u32);
            }
        }
        mode
    }
}
