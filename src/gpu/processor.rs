//! The processors, from "AMDGPU Processors" and "EF_AMDGPU_MACH Values" in AMDGPUUsage.

/// An instruction-set generation, oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx90a,
    /// gfx942 and gfx950.
    Gfx942,
    Gfx10,
    Gfx11,
    Gfx12,
    Gfx1250,
    /// Has gfx1250's instructions, but gfx12's images and exports, and does not replay accesses.
    Gfx13,
}

/// GPUs that have the same instructions, named after the first of them. The table of instructions
/// names runs of neighbours, so the order matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
pub enum InstructionSet {
    Isa6,
    Isa7,
    Isa8,
    Isa900,
    Isa904,
    Isa906,
    Isa908,
    Isa90a,
    Isa942,
    Isa950,
    Isa1010,
    Isa1011,
    Isa1013,
    Isa1030,
    Isa1100,
    Isa1150,
    Isa1170,
    Isa1200,
    Isa1250,
    Isa1251,
    Isa1310,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Gpu {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub generation: Generation,
    pub instruction_set: InstructionSet,
    /// The low byte of a code object's `e_flags`.
    pub elf_machine: u8,
}

const fn gpu(
    name: &'static str,
    generation: Generation,
    instruction_set: InstructionSet,
    elf_machine: u8,
) -> Gpu {
    Gpu {
        name,
        aliases: &[],
        generation,
        instruction_set,
        elf_machine,
    }
}

use Generation::*;
use InstructionSet::*;

/// The order matters: the table of features names runs of neighbours.
#[rustfmt::skip]
static GPUS: &[Gpu] = &[
    gpu("gfx600", Gfx6, Isa6, 0x20).or(&["tahiti", "generic"]),
    gpu("gfx601", Gfx6, Isa6, 0x21).or(&["pitcairn", "verde"]),
    gpu("gfx602", Gfx6, Isa6, 0x3a).or(&["hainan", "oland"]),
    gpu("gfx700", Gfx7, Isa7, 0x22).or(&["kaveri", "generic-hsa"]),
    gpu("gfx701", Gfx7, Isa7, 0x23).or(&["hawaii"]),
    gpu("gfx702", Gfx7, Isa7, 0x24),
    gpu("gfx703", Gfx7, Isa7, 0x25).or(&["kabini", "mullins"]),
    gpu("gfx704", Gfx7, Isa7, 0x26).or(&["bonaire"]),
    gpu("gfx705", Gfx7, Isa7, 0x3b),
    gpu("gfx801", Gfx8, Isa8, 0x28).or(&["carrizo"]),
    gpu("gfx802", Gfx8, Isa8, 0x29).or(&["iceland", "tonga"]),
    gpu("gfx803", Gfx8, Isa8, 0x2a).or(&["fiji", "polaris10", "polaris11"]),
    gpu("gfx805", Gfx8, Isa8, 0x3c).or(&["tongapro"]),
    gpu("gfx810", Gfx8, Isa8, 0x2b).or(&["stoney"]),
    gpu("gfx900", Gfx9, Isa900, 0x2c),
    gpu("gfx902", Gfx9, Isa900, 0x2d),
    gpu("gfx904", Gfx9, Isa904, 0x2e),
    gpu("gfx906", Gfx9, Isa906, 0x2f),
    gpu("gfx908", Gfx9, Isa908, 0x30),
    gpu("gfx909", Gfx9, Isa900, 0x31),
    gpu("gfx90c", Gfx9, Isa900, 0x32),
    gpu("gfx9-generic", Gfx9, Isa900, 0x51),
    gpu("gfx90a", Gfx90a, Isa90a, 0x3f),
    // LLVM 21 dropped gfx940 and gfx941; older compilers and their output still name them.
    gpu("gfx940", Gfx942, Isa942, 0x40),
    gpu("gfx941", Gfx942, Isa942, 0x4b),
    gpu("gfx942", Gfx942, Isa942, 0x4c),
    gpu("gfx950", Gfx942, Isa950, 0x4f),
    gpu("gfx9-4-generic", Gfx942, Isa942, 0x5f),
    gpu("gfx1010", Gfx10, Isa1010, 0x33),
    gpu("gfx1011", Gfx10, Isa1011, 0x34),
    gpu("gfx1012", Gfx10, Isa1011, 0x35),
    gpu("gfx1013", Gfx10, Isa1013, 0x42),
    gpu("gfx10-1-generic", Gfx10, Isa1010, 0x52),
    gpu("gfx1030", Gfx10, Isa1030, 0x36),
    gpu("gfx1031", Gfx10, Isa1030, 0x37),
    gpu("gfx1032", Gfx10, Isa1030, 0x38),
    gpu("gfx1033", Gfx10, Isa1030, 0x39),
    gpu("gfx1034", Gfx10, Isa1030, 0x3e),
    gpu("gfx1035", Gfx10, Isa1030, 0x3d),
    gpu("gfx1036", Gfx10, Isa1030, 0x45),
    gpu("gfx10-3-generic", Gfx10, Isa1030, 0x53),
    gpu("gfx1100", Gfx11, Isa1100, 0x41),
    gpu("gfx1101", Gfx11, Isa1100, 0x46),
    gpu("gfx1102", Gfx11, Isa1100, 0x47),
    gpu("gfx1103", Gfx11, Isa1100, 0x44),
    gpu("gfx1150", Gfx11, Isa1150, 0x43),
    gpu("gfx1151", Gfx11, Isa1150, 0x4a),
    gpu("gfx1152", Gfx11, Isa1150, 0x55),
    gpu("gfx1153", Gfx11, Isa1150, 0x58),
    gpu("gfx1154", Gfx11, Isa1150, 0x57),
    gpu("gfx11-generic", Gfx11, Isa1100, 0x54),
    gpu("gfx1170", Gfx11, Isa1170, 0x5d),
    gpu("gfx1171", Gfx11, Isa1170, 0x5e),
    gpu("gfx1172", Gfx11, Isa1170, 0x5c),
    gpu("gfx11-7-generic", Gfx11, Isa1170, 0x62),
    gpu("gfx1200", Gfx12, Isa1200, 0x48),
    gpu("gfx1201", Gfx12, Isa1200, 0x4e),
    gpu("gfx12-generic", Gfx12, Isa1200, 0x59),
    gpu("gfx1250", Gfx1250, Isa1250, 0x49),
    gpu("gfx1250-strict", Gfx1250, Isa1250, 0xeb),
    gpu("gfx1251", Gfx1250, Isa1251, 0x5a),
    gpu("gfx12-5-generic", Gfx1250, Isa1250, 0x5b),
    gpu("gfx1310", Gfx13, Isa1310, 0x50),
    gpu("gfx13-generic", Gfx13, Isa1310, 0x63),
];

impl Gpu {
    const fn or(self, aliases: &'static [&'static str]) -> Gpu {
        Gpu { aliases, ..self }
    }

    pub fn named(name: &str) -> Option<&'static Gpu> {
        GPUS.iter()
            .find(|gpu| gpu.names().any(|known| known == name))
    }

    pub fn with_elf_machine(machine: u8) -> Option<&'static Gpu> {
        GPUS.iter().find(|gpu| gpu.elf_machine == machine)
    }

    pub fn all() -> &'static [Gpu] {
        GPUS
    }

    pub fn all_names() -> impl Iterator<Item = &'static str> {
        GPUS.iter().flat_map(Gpu::names)
    }

    pub fn unknown_message(name: &str) -> String {
        if let Some((gpu, _)) = name.split_once(':')
            && Gpu::named(gpu).is_some()
        {
            return format!(
                "`{name}` is no target ID: after the GPU come `:sramecc` and `:xnack`, if it has \
                 them, each with `+` or `-`"
            );
        }
        format!(
            "unknown GPU `{name}`; did you mean `{}`?",
            Gpu::nearest_name(name)
        )
    }

    fn nearest_name(name: &str) -> &'static str {
        let name = name.to_ascii_lowercase();
        let shared_prefix = |known: &str| {
            known
                .bytes()
                .zip(name.bytes())
                .take_while(|(a, b)| a == b)
                .count()
        };
        Gpu::all_names()
            .min_by_key(|known| {
                (
                    strsim::damerau_levenshtein(known, &name),
                    std::cmp::Reverse(shared_prefix(known)),
                )
            })
            .unwrap_or_default()
    }

    fn names(&'static self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }
}
