//! What an instruction asks of memory, from its memory operands or a fence's operands.

use bitflags::bitflags;

use crate::gpu::{Feature, Generation};
use crate::passes::{Change, Unsupported};
use crate::syntax::mir::{
    Encoding, Facts, Instr, MemFlags, MemOperand, OpcodeInfo, Ordering, Traits,
};

/// Narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// A single thread too: no GPU tells the two apart.
    Wavefront,
    Workgroup,
    Cluster,
    Agent,
    System,
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Spaces: u8 {
        const GLOBAL = 1 << 0;
        const LDS = 1 << 1;
        const SCRATCH = 1 << 2;
        const GDS = 1 << 3;
        /// Also whatever else no atomic can be in.
        const CONSTANT = 1 << 4;

        const FLAT = Self::GLOBAL.bits() | Self::LDS.bits() | Self::SCRATCH.bits();
        const ORDERABLE = Self::FLAT.bits() | Self::GDS.bits();
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Hints: u8 {
        const VOLATILE = 1 << 0;
        const NONTEMPORAL = 1 << 1;
        const LAST_USE = 1 << 2;
        const COOPERATIVE = 1 << 3;
    }
}

impl Spaces {
    fn of_number(address_space: u32) -> Spaces {
        match address_space {
            0 => Spaces::FLAT,
            1 | 7..=9 => Spaces::GLOBAL,
            2 => Spaces::GDS,
            3 => Spaces::LDS,
            5 => Spaces::SCRATCH,
            _ => Spaces::CONSTANT,
        }
    }

    /// The widest scope whose threads can all see these spaces.
    fn visibility(self) -> Scope {
        let widest_first = [
            (Spaces::GLOBAL | Spaces::CONSTANT, Scope::System),
            (Spaces::GDS, Scope::Agent),
            (Spaces::LDS, Scope::Workgroup),
        ];
        widest_first
            .iter()
            .find(|(spaces, _)| self.intersects(*spaces))
            .map_or(Scope::Wavefront, |row| row.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Load,
    Store,
    ReadModifyWrite {
        returns: bool,
    },
    /// Moves data between LDS and other memory, past the registers.
    Direct {
        to_lds: bool,
    },
    Fence,
}

#[derive(Clone, Copy, Debug)]
pub struct Atomicity {
    pub ordering: Ordering,
    /// Of a compare-and-swap that fails.
    pub failure: Option<Ordering>,
    pub scope: Scope,
    /// The spaces whose accesses it orders.
    pub ordered: Spaces,
    /// It also orders accesses of one space against those of another.
    pub across_spaces: bool,
    /// It also makes plain accesses available and visible, by a write-back and an invalidate.
    pub controls_caches: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub operation: Operation,
    pub encoding: Encoding,
    pub accessed: Spaces,
    pub atomicity: Option<Atomicity>,
    pub hints: Hints,
}

/// What must be assumed of an access with no memory operand.
const WORST_CASE: Atomicity = Atomicity {
    ordering: Ordering::SeqCst,
    failure: Some(Ordering::SeqCst),
    scope: Scope::System,
    ordered: Spaces::ORDERABLE,
    across_spaces: true,
    controls_caches: true,
};

/// For opcodes of another LLVM version, which our tables lack.
const MEMORY_PREFIXES: [&str; 7] = [
    "BUFFER_", "TBUFFER_", "FLAT_", "GLOBAL_", "SCRATCH_", "DS_", "IMAGE_",
];

impl Request {
    /// `None` for a plain access, and for what is no access at all.
    pub fn of(instr: &Instr, facts: &Facts) -> Result<Option<Request>, Unsupported> {
        let Some(info) = facts.opcodes.get(instr.opcode) else {
            let is_memory = MEMORY_PREFIXES
                .iter()
                .any(|prefix| instr.opcode.starts_with(prefix));
            let is_plain = !instr.memory.is_empty() && instr.memory.iter().all(is_plain);
            return if is_memory && !is_plain {
                Err(Unsupported(format!("unknown opcode {}", instr.opcode)))
            } else {
                Ok(None)
            };
        };
        let Some(operation) = operation(instr, info) else {
            return Ok(None);
        };
        let (accessed, atomicity) = match operation {
            Operation::Fence => (Spaces::ORDERABLE, Some(fence_atomicity(instr, facts)?)),
            Operation::Direct { .. } => (spaces(instr), None),
            _ if instr.memory.is_empty() => (Spaces::all(), Some(WORST_CASE)),
            _ => (spaces(instr), access_atomicity(instr, info, facts)?),
        };
        let hints = hints(&instr.memory);
        let request = Request {
            operation,
            encoding: info.encoding,
            accessed,
            atomicity,
            hints,
        };
        Ok((atomicity.is_some() || !hints.is_empty()).then_some(request))
    }

    pub fn is_fence(&self) -> bool {
        self.operation == Operation::Fence
    }
}

/// `None` for an instruction that the memory model leaves alone, such as a scalar load.
pub fn operation(instr: &Instr, info: OpcodeInfo) -> Option<Operation> {
    if !info.encoding.contains(Encoding::MAYBE_ATOMIC) {
        return None;
    }
    match (
        info.traits.contains(Traits::MAY_LOAD),
        info.traits.contains(Traits::MAY_STORE),
    ) {
        (true, false) => Some(Operation::Load),
        (false, true) => Some(Operation::Store),
        _ if info.encoding.is_direct() => Some(Operation::Direct {
            to_lds: instr.opcode.contains("_LOAD_"),
        }),
        _ if instr.opcode == "ATOMIC_FENCE" => Some(Operation::Fence),
        (true, true) => Some(Operation::ReadModifyWrite {
            returns: info.encoding.contains(Encoding::ATOMIC_RETURN),
        }),
        (false, false) => None,
    }
}

fn is_plain(operand: &MemOperand) -> bool {
    operand.ordering.is_none() && hints(std::slice::from_ref(operand)).is_empty()
}

fn spaces(instr: &Instr) -> Spaces {
    instr
        .memory
        .iter()
        .map(|operand| Spaces::of_number(operand.address_space))
        .collect()
}

fn hints(memory: &[MemOperand]) -> Hints {
    let any_has = |name| {
        memory
            .iter()
            .any(|operand| operand.target_flags.contains(&name))
    };
    let count = |flag| {
        memory
            .iter()
            .filter(|operand| operand.flags.contains(flag))
            .count()
    };
    let mut hints = Hints::empty();
    hints.set(Hints::VOLATILE, count(MemFlags::VOLATILE) > 0);
    hints.set(
        Hints::NONTEMPORAL,
        count(MemFlags::NON_TEMPORAL) == memory.len().max(1),
    );
    hints.set(Hints::LAST_USE, any_has("amdgpu-last-use"));
    hints.set(Hints::COOPERATIVE, any_has("amdgpu-cooperative"));
    hints
}

/// The scope, and whether it orders all address spaces rather than one.
fn scope_named(name: &str, facts: &Facts) -> Result<(Scope, bool), Unsupported> {
    let one_space = name
        .strip_suffix("one-as")
        .map(|scope| scope.trim_end_matches('-'));
    let scope = match one_space.unwrap_or(name) {
        "singlethread" | "wavefront" => Scope::Wavefront,
        "workgroup" => Scope::Workgroup,
        "cluster" if facts.subtarget.has(Feature::Clusters) => Scope::Cluster,
        "cluster" | "agent" => Scope::Agent,
        "" => Scope::System,
        _ => {
            return Err(Unsupported(format!(
                "unknown synchronisation scope `{name}`"
            )));
        }
    };
    Ok((scope, one_space.is_none()))
}

fn fence_atomicity(fence: &Instr, facts: &Facts) -> Result<Atomicity, Unsupported> {
    let mut operands = fence.immediates();
    let ordering = operands.next().and_then(Ordering::from_fence_operand);
    let name = operands
        .next()
        .and_then(|number| facts.scope_names.get(usize::try_from(number).ok()?));
    let (Some(ordering), Some(name)) = (ordering, name) else {
        return Err(Unsupported(format!(
            "`{fence}` names no known ordering and scope"
        )));
    };
    let (scope, across_spaces) = scope_named(name, facts)?;
    let named = |(prefix, space): &(String, String)| match (prefix.as_str(), space.as_str()) {
        ("amdgpu-synchronize-as", "global") => Some(Spaces::GLOBAL),
        ("amdgpu-synchronize-as", "local") => Some(Spaces::LDS),
        _ => None,
    };
    let ordered = facts
        .tags_of(fence)
        .iter()
        .filter_map(named)
        .reduce(Spaces::union);
    Ok(Atomicity {
        ordering,
        failure: None,
        scope,
        ordered: ordered.unwrap_or(Spaces::ORDERABLE),
        across_spaces,
        controls_caches: controls_caches(fence, facts),
    })
}

/// An instruction with several memory operands does what the most demanding of them asks.
fn access_atomicity(
    instr: &Instr,
    info: OpcodeInfo,
    facts: &Facts,
) -> Result<Option<Atomicity>, Unsupported> {
    // A buffer atomic's memory operand has no ordering, yet gfx12 must treat it as an atomic.
    let is_implied = facts.subtarget.generation() >= Generation::Gfx12
        && info.encoding.intersects(Encoding::BUFFER)
        && info.encoding.intersects(Encoding::ATOMIC);
    let stated = instr
        .memory
        .iter()
        .filter_map(|operand| operand.ordering)
        .reduce(strongest);
    let Some(ordering) = stated.or(is_implied.then_some(Ordering::Monotonic)) else {
        return Ok(None);
    };
    let mut widest = None;
    for operand in instr
        .memory
        .iter()
        .filter(|operand| operand.ordering.is_some())
    {
        widest = widest.max(Some(scope_named(operand.scope.unwrap_or(""), facts)?));
    }
    let (scope, across_spaces) = widest.unwrap_or((Scope::Wavefront, true));
    let accessed = spaces(instr);
    if !accessed.intersects(Spaces::ORDERABLE) {
        return Err(Unsupported(format!(
            "{} is atomic in an address space that has no atomics",
            instr.opcode
        )));
    }
    Ok(Some(Atomicity {
        ordering,
        failure: instr
            .memory
            .iter()
            .filter_map(|operand| operand.failure_ordering)
            .reduce(strongest),
        scope: scope.min(accessed.visibility()),
        ordered: if across_spaces {
            Spaces::ORDERABLE
        } else {
            accessed & Spaces::ORDERABLE
        },
        across_spaces,
        controls_caches: controls_caches(instr, facts),
    }))
}

fn controls_caches(instr: &Instr, facts: &Facts) -> bool {
    let opts_out = |(prefix, value): &(String, String)| prefix == "amdgcn-av" && value == "none";
    !(Change::AvailabilityTags.is_in(facts) && facts.tags_of(instr).iter().any(opts_out))
}

fn strongest(a: Ordering, b: Ordering) -> Ordering {
    match (a, b) {
        (Ordering::Acquire, Ordering::Release) | (Ordering::Release, Ordering::Acquire) => {
            Ordering::AcqRel
        }
        _ => std::cmp::max_by_key(a, b, |ordering| *ordering as u8),
    }
}
