//! The linked LLVM's opcodes, processors and features, as `gpu` data.
#![allow(unsafe_code)]

use std::sync::LazyLock;

use inkwell::context::Context;
use inkwell::targets::{Target, TargetData, TargetMachineOptions, TargetTriple};

use super::Error;
use super::ffi::{self, Str, TargetSpec};
use super::session::{Session, initialize};
use crate::gpu::{Feature, Gpu, Subtarget, Triple};
use crate::syntax::mir::{Encoding, OpcodeInfo, OpcodeTable, Traits, intern};

struct Tables {
    opcodes: OpcodeTable,
    features: Vec<&'static str>,
    cpus: Vec<&'static str>,
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let read = |machine| {
        // SAFETY: `with_machine` keeps the machine alive, and opcode names are static in LLVM.
        let (rows, subtarget) = unsafe {
            let rows = (0..ffi::wavediff_opcode_count(machine))
                .map(|index| ffi::wavediff_opcode(machine, index));
            (rows, ffi::wavediff_default_subtarget(machine))
        };
        // SAFETY: the machine owns the subtarget.
        let is_known = |name: &&str| unsafe { ffi::wavediff_knows_cpu(subtarget, Str::new(name)) };
        Tables {
            opcodes: rows.map(opcode).collect(),
            features: features(subtarget, false),
            cpus: Gpu::all_names().filter(is_known).collect(),
        }
    };
    with_machine("amdgcn--", "", "", read).expect("the build checked for the AMDGPU target")
});

fn opcode(row: ffi::OpcodeRow) -> (&'static str, OpcodeInfo) {
    let info = OpcodeInfo {
        encoding: Encoding::from_bits_truncate(row.encoding),
        traits: Traits::from_bits_truncate(row.traits),
    };
    (str::from_utf8(row.name.bytes()).unwrap_or_default(), info)
}

pub fn data_layout() -> TargetData {
    initialize();
    let triple = TargetTriple::create("amdgcn--");
    let options = TargetMachineOptions::default();
    let machine = Target::from_triple(&triple)
        .ok()
        .and_then(|target| target.create_target_machine_from_options(&triple, options));
    machine
        .expect("the build checked for the AMDGPU target")
        .get_target_data()
}

pub fn opcodes() -> &'static OpcodeTable {
    &TABLES.opcodes
}

fn with_machine<T>(
    triple: &str,
    cpu: &str,
    features: &str,
    read: impl FnOnce(*const ffi::Machine) -> T,
) -> Result<T, Error> {
    let context = Context::create();
    let session = Session::new(&context);
    let (triple, cpu, features) = (Str::new(triple), Str::new(cpu), Str::new(features));
    let spec = TargetSpec {
        triple,
        cpu,
        features,
        opt_level: 2,
        global_isel: false,
        names_selector: false,
        tolerant: false,
        verbose_asm: false,
    };
    session.set_target(&spec).map(read)
}

fn features(subtarget: *const ffi::Subtarget, only_enabled: bool) -> Vec<&'static str> {
    // SAFETY: callers hold the subtarget's machine.
    let names =
        ffi::collect(|out| unsafe { ffi::wavediff_print_features(subtarget, only_enabled, out) });
    names.split_whitespace().map(intern).collect()
}

pub(super) fn known_gpu(name: &str) -> Result<&'static Gpu, Error> {
    Gpu::named(name).ok_or_else(|| Error::Rejected(Gpu::unknown_message(name)))
}

/// `llc` only warns of these, and compiles for another GPU.
pub fn require_known(cpu: &str, features: &str) -> Result<(), Error> {
    if !cpu.is_empty() && !TABLES.cpus.contains(&cpu) {
        known_gpu(cpu)?;
        return Err(Error::Rejected(format!(
            "LLVM {} does not know the GPU `{cpu}`: pass --llc with a compiler that does",
            super::MAJOR
        )));
    }
    match features
        .split(',')
        .find(|feature| !feature.is_empty() && !is_known_feature(feature))
    {
        Some(feature) => Err(Error::Rejected(format!(
            "LLVM {} does not know the feature `{feature}`",
            super::MAJOR
        ))),
        None => Ok(()),
    }
}

pub(super) fn is_known_feature(feature: &str) -> bool {
    TABLES
        .features
        .contains(&feature.trim_start_matches(['+', '-']))
}

/// `subtarget` must be live.
pub(super) fn describe_subtarget(
    subtarget: *const ffi::Subtarget,
    triple: &str,
) -> Result<Subtarget, Error> {
    // SAFETY: the caller's promise.
    let cpu = String::from_utf8_lossy(unsafe { ffi::wavediff_cpu_name(subtarget) }.bytes());
    let enabled = features(subtarget, true);
    let mut described = Subtarget::new(
        known_gpu(&cpu)?,
        os_of(triple),
        enabled.into_iter().filter_map(Feature::named),
    );
    // The linked LLVM has no name for this one.
    let has_async_counter = Feature::AsyncCounter.is_default_on(described.gpu, super::MAJOR);
    described.set(Feature::AsyncCounter, has_async_counter);
    Ok(described)
}

fn os_of(triple: &str) -> &'static str {
    Triple::parse(triple).map_or("unknown", Triple::os)
}

/// The subtarget for code whose compiler is not known.
pub fn subtarget(triple: &str, cpu: &str, features: &str) -> Result<Subtarget, Error> {
    subtarget_in(super::MAJOR, triple, cpu, features)
}

/// The subtarget that a version of LLVM makes of these, from our own table.
pub fn subtarget_in(
    llvm_major: u32,
    triple: &str,
    cpu: &str,
    features: &str,
) -> Result<Subtarget, Error> {
    let os = os_of(triple);
    let cpu = match cpu {
        "" if os == "amdhsa" => "generic-hsa",
        "" => "generic",
        named => named,
    };
    let gpu = known_gpu(cpu)?;
    // LLVM's default GPUs go by the names of gfx600 and gfx700, but lack their features.
    let mut subtarget = if cpu.starts_with("generic") {
        Subtarget::new(gpu, os, [])
    } else {
        Subtarget::with_defaults(gpu, os, llvm_major)
    };
    subtarget.apply(features);
    Ok(subtarget)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_features_are_the_linked_llvms() {
        let lists = [
            "",
            "+wavefrontsize64,+cumode",
            "-wavefrontsize32,+precise-memory",
            "+tgsplit,-back-off-barrier,+auto-waitcnt-before-barrier",
        ];
        let mut cases = vec![("amdgcn--", "", ""), ("amdgcn-amd-amdhsa", "", "")];
        cases.extend(TABLES.cpus.iter().map(|cpu| ("amdgcn--", *cpu, "")));
        for cpu in ["gfx90a", "gfx1030", "gfx1200"] {
            cases.extend(lists.map(|list| ("amdgcn-amd-amdpal", cpu, list)));
        }
        for (triple, cpu, list) in cases {
            // SAFETY: `with_machine` keeps the machine alive.
            let read = |machine| {
                describe_subtarget(unsafe { ffi::wavediff_default_subtarget(machine) }, triple)
            };
            let llvms = with_machine(triple, cpu, list, read).unwrap().unwrap();
            let ours = subtarget(triple, cpu, list).unwrap();
            assert_eq!((ours.gpu, &ours.os), (llvms.gpu, &llvms.os));
            for &feature in Feature::ALL {
                assert_eq!(
                    ours.has(feature),
                    llvms.has(feature),
                    "{feature:?} of {cpu} {list}"
                );
            }
        }
    }

    #[test]
    fn opcodes_of_later_versions_have_flags() {
        for (opcode, flags) in [
            ("WAIT_ASYNCMARK", Encoding::SALU),
            ("TENSOR_LOAD_TO_LDS_d4", Encoding::TENSOR_CNT),
            ("V_EXP_F32_dpp8", Encoding::TRANSCENDENTAL),
            (
                "BUFFER_LOAD_UBYTE_D16_t16_OFFEN",
                Encoding::TIED_SOURCE_NOT_READ,
            ),
            ("IMAGE_GATHER4_V3_V2_indexed_samp_gfx13", Encoding::VSAMPLE),
        ] {
            assert!(
                opcodes()
                    .get(opcode)
                    .expect(opcode)
                    .encoding
                    .contains(flags),
                "{opcode}"
            );
        }
        assert!(opcodes().get("GLOBAL_LOAD_ANYTHING").is_none());
    }

    #[test]
    fn each_encoding_flag_sits_where_llvm_has_it() {
        for (opcode, flags) in [
            ("S_ADD_I32", Encoding::SALU),
            ("V_EXP_F32_e32", Encoding::VALU | Encoding::TRANSCENDENTAL),
            (
                "BUFFER_ATOMIC_ADD_OFFSET",
                Encoding::MUBUF | Encoding::VM_CNT | Encoding::ATOMIC_NO_RETURN,
            ),
            ("TBUFFER_LOAD_FORMAT_X_OFFSET", Encoding::MTBUF),
            (
                "S_STORE_DWORD_IMM",
                Encoding::SMEM | Encoding::SCALAR_STORE | Encoding::LGKM_CNT,
            ),
            ("IMAGE_LOAD_V1_V1", Encoding::MIMG),
            ("IMAGE_LOAD_V1_V1_gfx12", Encoding::VIMAGE),
            ("IMAGE_SAMPLE_V1_V1_gfx12", Encoding::VSAMPLE),
            ("EXP", Encoding::EXPORT | Encoding::EXP_CNT),
            (
                "GLOBAL_ATOMIC_ADD_RTN",
                Encoding::FLAT | Encoding::FLAT_GLOBAL | Encoding::ATOMIC_RETURN,
            ),
            (
                "SCRATCH_LOAD_DWORD",
                Encoding::FLAT_SCRATCH | Encoding::MAYBE_ATOMIC,
            ),
            ("DS_GWS_INIT", Encoding::DS | Encoding::GWS),
            ("SI_SPILL_V32_SAVE", Encoding::SPILL),
            ("LDS_PARAM_LOAD", Encoding::LDS_DIRECT),
            ("V_INTERP_P10_F32_inreg", Encoding::VINTERP),
            ("TENSOR_LOAD_TO_LDS", Encoding::TENSOR_CNT),
            ("GLOBAL_LOAD_ASYNC_TO_LDS_B32", Encoding::ASYNC_CNT),
            ("V_MFMA_F32_4X4X1F32_e64", Encoding::MFMA),
            ("V_DOT2_F32_F16", Encoding::DOT),
            ("V_WMMA_F32_16X16X16_F16_twoaddr_w32", Encoding::WMMA),
            ("V_SWMMAC_F32_16X16X32_F16_w32_twoaddr", Encoding::SWMMAC),
            ("SCRATCH_LOAD_SHORT_D16", Encoding::FLAT_SCRATCH),
        ] {
            let encoding = opcodes()
                .get(opcode)
                .unwrap_or_else(|| panic!("no {opcode}"))
                .encoding;
            assert!(encoding.contains(flags), "{opcode}: {encoding:?}");
        }
    }
}
