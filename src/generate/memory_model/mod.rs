//! Fences, atomics and volatile accesses at every ordering, scope and address space.
//!
//! A function holds one operation at one scope and address space, once for each ordering: LLVM's
//! cost is mostly per function, and no ordering's sequence depends on its neighbours.

use anyhow::{Context as _, Result};
use inkwell::context::Context;
use inkwell::values::{BasicValue, InstructionValue, IntValue, PointerValue};
use inkwell::{AtomicOrdering, AtomicRMWBinOp};

use super::File;
use super::builder::{Convention, ModuleBuilder};
use crate::llvm::{set_failure_ordering, set_sync_scope};

use AtomicOrdering::{
    Acquire, AcquireRelease, Monotonic, Release, SequentiallyConsistent, Unordered,
};

const HSA: &str = "amdgcn-amd-amdhsa";
const PAL: &str = "amdgcn-amd-amdpal";

/// Each table of AMDGPUUsage, in each of its modes.
const HSA_RUNS: &[&str] = &[
    "-mcpu=gfx700",
    "-mcpu=gfx900",
    "-mcpu=gfx90a",
    "-mcpu=gfx90a -mattr=+tgsplit",
    "-mcpu=gfx942",
    "-mcpu=gfx942 -mattr=+tgsplit",
    "-mcpu=gfx1010",
    "-mcpu=gfx1010 -mattr=+cumode",
    "-mcpu=gfx1100",
    "-mcpu=gfx1100 -mattr=+cumode",
    "-mcpu=gfx1200",
    "-mcpu=gfx1200 -mattr=+cumode",
    "-mcpu=gfx1250",
];
/// gfx6 has no HSA and no flat addresses, and graphics drivers invalidate differently.
const PAL_RUNS: &[&str] = &[
    "-mcpu=gfx600",
    "-mcpu=gfx803",
    "-mcpu=gfx900 -amdgcn-skip-cache-invalidations",
    "-mcpu=gfx1030",
];

const SCOPES: [&str; 6] = [
    "singlethread",
    "wavefront",
    "workgroup",
    "cluster",
    "agent",
    "system",
];

#[derive(Clone, Copy)]
struct Space {
    name: &'static str,
    number: u16,
}

const FLAT: Space = Space {
    name: "flat",
    number: 0,
};
const GLOBAL: Space = Space {
    name: "global",
    number: 1,
};
const REGION: Space = Space {
    name: "region",
    number: 2,
};
const LOCAL: Space = Space {
    name: "local",
    number: 3,
};
const CONSTANT: Space = Space {
    name: "constant",
    number: 4,
};
const PRIVATE: Space = Space {
    name: "private",
    number: 5,
};
const BUFFER: Space = Space {
    name: "buffer",
    number: 7,
};

pub fn files() -> Result<Vec<File>> {
    let context = Context::create();
    let mut files = vec![
        fences(&context, "fences", HSA, HSA_RUNS)?,
        fences(&context, "fences-pal", PAL, PAL_RUNS)?,
    ];
    for space in [FLAT, GLOBAL, PRIVATE] {
        files.push(atomics(&context, space, "", HSA, HSA_RUNS)?);
    }
    // A kernel in tgsplit mode has no LDS.
    let unsplit: Vec<_> = HSA_RUNS
        .iter()
        .copied()
        .filter(|run| !run.contains("tgsplit"))
        .collect();
    files.push(atomics(&context, LOCAL, "", HSA, &unsplit)?);

    files.push(atomics(&context, GLOBAL, "-pal", PAL, PAL_RUNS)?);
    files.push(atomics(
        &context,
        REGION,
        "",
        PAL,
        &["-mcpu=gfx700", "-mcpu=gfx803", "-mcpu=gfx900"],
    )?);
    files.push(hints(
        &context,
        "hints",
        &[FLAT, GLOBAL, LOCAL, CONSTANT, PRIVATE, BUFFER],
        HSA,
        HSA_RUNS,
    )?);
    files.push(hints(
        &context,
        "hints-pal",
        &[GLOBAL, LOCAL, CONSTANT, PRIVATE],
        PAL,
        PAL_RUNS,
    )?);
    Ok(files)
}

/// Each scope as a part of a function's name, and as IR spells it.
fn scopes() -> impl Iterator<Item = (String, String)> {
    SCOPES.into_iter().flat_map(|scope| {
        let spelt = if scope == "system" { "" } else { scope };
        let one_space = format!("{spelt}-one-as").trim_start_matches('-').to_owned();
        [
            (scope.to_owned(), spelt.to_owned()),
            (format!("{scope}_one_as"), one_space),
        ]
    })
}

fn fences(context: &Context, name: &str, triple: &str, runs: &[&str]) -> Result<File> {
    let out = ModuleBuilder::new(context, name, triple);
    let tag = |space| {
        context.metadata_node(
            &["amdgpu-synchronize-as", space].map(|text| context.metadata_string(text).into()),
        )
    };
    let both = context.metadata_node(&[tag("global").into(), tag("local").into()]);
    let limits = [
        ("any", None),
        ("global", Some(tag("global"))),
        ("local", Some(tag("local"))),
        ("both", Some(both)),
    ];
    for (label, scope) in scopes() {
        for (spaces, tags) in limits {
            let name = format!("fence_{label}_{spaces}");
            let mut function = Accesses::start(&out, &name, GLOBAL);
            for ordering in [Acquire, Release, AcquireRelease, SequentiallyConsistent] {
                let fence = out.code.build_fence(ordering, false, "")?;
                set_sync_scope(context, fence, &scope);
                if let Some(tags) = tags {
                    fence.set_metadata(tags, context.get_kind_id("mmra"))?;
                }
                // With no access between them, one fence's waits and cache controls would serve all.
                set_sync_scope(context, function.add(Monotonic, false)?, "wavefront");
            }
            out.code.build_return(None)?;
        }
    }
    out.into_file(
        "Fences at every ordering and scope, for all address spaces and for some.",
        runs,
    )
}

/// A function of a pointer and a value, being built.
struct Accesses<'a, 'c> {
    out: &'a ModuleBuilder<'c>,
    pointer: PointerValue<'c>,
    value: IntValue<'c>,
    /// Where results go, so that they count as used.
    sink: PointerValue<'c>,
    /// The pointer is to LDS or GDS.
    is_on_chip: bool,
}

impl<'a, 'c> Accesses<'a, 'c> {
    fn start(out: &'a ModuleBuilder<'c>, name: &str, space: Space) -> Self {
        let parameters = [
            out.pointer_type(space.number).into(),
            out.context.i32_type().into(),
            out.pointer_type(1).into(),
        ];
        let arguments = out
            .start_function(name, Convention::Function, &parameters)
            .get_params();
        let (pointer, sink) = (
            arguments[0].into_pointer_value(),
            arguments[2].into_pointer_value(),
        );
        Accesses {
            out,
            pointer,
            value: arguments[1].into_int_value(),
            sink,
            is_on_chip: [LOCAL.number, REGION.number].contains(&space.number),
        }
    }

    /// The pointer for the next access. An ordering in LDS or GDS orders global memory too, which
    /// shows only if there is a global access on each side of it.
    fn next_pointer(&self) -> Result<PointerValue<'c>> {
        if self.is_on_chip {
            self.out.code.build_store(self.sink, self.value)?;
        }
        Ok(self.pointer)
    }

    /// Chains `result` into the next access, and so keeps it alive.
    fn keep(&mut self, result: IntValue<'c>) -> Result<()> {
        self.value = self.out.code.build_xor(self.value, result, "")?;
        Ok(())
    }

    fn load(&mut self) -> Result<InstructionValue<'c>> {
        let loaded = self
            .out
            .code
            .build_load(self.value.get_type(), self.next_pointer()?, "")?;
        self.keep(loaded.into_int_value())?;
        instruction(loaded)
    }

    fn store(&mut self) -> Result<InstructionValue<'c>> {
        Ok(self
            .out
            .code
            .build_store(self.next_pointer()?, self.value)?)
    }

    fn add(&mut self, ordering: AtomicOrdering, is_used: bool) -> Result<InstructionValue<'c>> {
        let old = self.out.code.build_atomicrmw(
            AtomicRMWBinOp::Add,
            self.next_pointer()?,
            self.value,
            ordering,
        )?;
        if is_used {
            self.keep(old)?;
        }
        instruction(old)
    }

    fn compare_and_swap(
        &mut self,
        orderings: [AtomicOrdering; 2],
        is_used: bool,
    ) -> Result<InstructionValue<'c>> {
        let [success, failure] = orderings;
        let pair = self.out.code.build_cmpxchg(
            self.next_pointer()?,
            self.out.i32(0),
            self.value,
            success,
            Monotonic,
        )?;
        set_failure_ordering(instruction(pair)?, failure);
        if is_used {
            self.keep(
                self.out
                    .code
                    .build_extract_value(pair, 0, "")?
                    .into_int_value(),
            )?;
        }
        instruction(pair)
    }

    fn finish(self) -> Result<()> {
        self.out.code.build_store(self.sink, self.value)?;
        self.out.code.build_return(None)?;
        Ok(())
    }
}

fn instruction<'c>(value: impl BasicValue<'c>) -> Result<InstructionValue<'c>> {
    value
        .as_instruction_value()
        .context("an access was folded to a constant")
}

fn ordered(access: InstructionValue, ordering: AtomicOrdering) -> Result<InstructionValue> {
    access.set_atomic_ordering(ordering)?;
    Ok(access)
}

type Operation = for<'c> fn(&mut Accesses<'_, 'c>) -> Result<Vec<InstructionValue<'c>>>;

const UPDATE_ORDERINGS: [AtomicOrdering; 5] = [
    Monotonic,
    Acquire,
    Release,
    AcquireRelease,
    SequentiallyConsistent,
];

const OPERATIONS: [(&str, Operation); 4] = [
    ("load", |function| {
        let orderings = [Unordered, Monotonic, Acquire, SequentiallyConsistent];
        orderings
            .into_iter()
            .map(|ordering| ordered(function.load()?, ordering))
            .collect()
    }),
    ("store", |function| {
        let orderings = [Unordered, Monotonic, Release, SequentiallyConsistent];
        orderings
            .into_iter()
            .map(|ordering| ordered(function.store()?, ordering))
            .collect()
    }),
    ("add", |function| {
        let cases = UPDATE_ORDERINGS
            .into_iter()
            .flat_map(|ordering| [(ordering, false), (ordering, true)]);
        cases
            .map(|(ordering, is_used)| function.add(ordering, is_used))
            .collect()
    }),
    ("cmpxchg", |function| {
        let pairs = UPDATE_ORDERINGS.into_iter().flat_map(|success| {
            [Monotonic, Acquire, SequentiallyConsistent].map(|failure| [success, failure])
        });
        let cases = pairs.flat_map(|orderings| [(orderings, false), (orderings, true)]);
        cases
            .map(|(orderings, is_used)| function.compare_and_swap(orderings, is_used))
            .collect()
    }),
];

fn atomics(
    context: &Context,
    space: Space,
    suffix: &str,
    triple: &str,
    runs: &[&str],
) -> Result<File> {
    let out = ModuleBuilder::new(context, &format!("atomics-{}{suffix}", space.name), triple);
    // Without these promises LLVM turns some atomics into branches and loops.
    let no_scratch = context.metadata_node(&[out.i32(5).into(), out.i32(6).into()]);
    let promises = [
        ("amdgpu.no.remote.memory", context.metadata_node(&[])),
        ("noalias.addrspace", no_scratch),
    ];
    let promises = &promises[..if space.number == FLAT.number { 2 } else { 1 }];
    for (label, scope) in scopes() {
        // LLVM can select no atomic load or store for GDS.
        for (operation, build) in &OPERATIONS[if space.number == REGION.number { 2 } else { 0 }..] {
            let mut function =
                Accesses::start(&out, &format!("{operation}_{}_{label}", space.name), space);
            for access in build(&mut function)? {
                set_sync_scope(context, access, &scope);
                for (kind, node) in promises {
                    access.set_metadata(*node, context.get_kind_id(kind))?;
                }
            }
            function.finish()?;
        }
    }
    out.into_file(
        &format!(
            "Atomics on {} memory, at every ordering and scope.",
            space.name
        ),
        runs,
    )
}

fn hints(
    context: &Context,
    name: &str,
    spaces: &[Space],
    triple: &str,
    runs: &[&str],
) -> Result<File> {
    const HINTS: [&str; 4] = ["volatile", "nontemporal", "last_use", "unordered"];
    let out = ModuleBuilder::new(context, name, triple);
    for space in spaces {
        let is_writable = space.number != CONSTANT.number;
        for mask in 1..1 << HINTS.len() {
            let chosen: Vec<_> = (0..)
                .zip(HINTS)
                .filter(|(bit, _)| mask >> bit & 1 == 1)
                .map(|(_, hint)| hint)
                .collect();
            if !is_writable && chosen.contains(&"unordered") {
                continue;
            }
            let mut function = Accesses::start(
                &out,
                &format!("{}_{}", space.name, chosen.join("_")),
                *space,
            );
            let mut accesses = vec![function.load()?];
            if is_writable {
                accesses.push(function.store()?);
            }
            for access in accesses {
                for hint in &chosen {
                    give_hint(&out, access, hint)?;
                }
            }
            function.finish()?;
        }
    }
    out.into_file(
        "Loads and stores with every mix of volatile, nontemporal, last-use and unordered.",
        runs,
    )
}

fn give_hint<'c>(out: &ModuleBuilder<'c>, access: InstructionValue<'c>, hint: &str) -> Result<()> {
    let context = out.context;
    let attach = |kind, values: &[_]| {
        access.set_metadata(context.metadata_node(values), context.get_kind_id(kind))
    };
    match hint {
        "volatile" => access.set_volatile(true)?,
        "nontemporal" => attach("nontemporal", &[out.i32(1).into()])?,
        "last_use" => attach("amdgpu.last.use", &[])?,
        _ => access.set_atomic_ordering(Unordered)?,
    }
    Ok(())
}
