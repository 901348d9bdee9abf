//! A function to run, with all the functions and variables that it can reach.

mod roles;

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::addresses::{self, Contents, FUNCTIONS, HIDDEN_OFFSETS, INVENTED, Objects, VARIABLES};
use super::lanes::LaneOp;
use super::registers::Datum;
use super::routine::{Op, Routine, Step};
use super::target::Target;
use super::{dispatch, layout, lower, statics};
use crate::gpu::Generation;
use crate::run::launch::STACK_START;
use crate::run::memory::Space;
use crate::run::signature::{Convention, FloatMode};
use crate::syntax::ir::{Module, SymbolKind, Value, Variable};

pub struct Program {
    pub target: Target,
    /// The first is the function to run.
    pub routines: Vec<Routine>,
    /// By the address of each function that is named.
    pub callees: FxHashMap<u64, Callee>,
    /// By position among the module's symbols.
    pub addresses: FxHashMap<usize, Datum>,
    /// The address of each function and of each variable in global memory, by its name.
    pub symbols: FxHashMap<String, u64>,
    pub global_objects: Objects,
    pub lds_objects: Objects,
    pub lent_lds: Range<u32>,
    pub lent_scratch: Range<u32>,
    pub has_dynamic_lds: bool,
    /// Only a kernel gives LDS variables their places. Without one, LLVM may trap at their uses.
    pub has_unplaced_lds: bool,
    /// `reqd_work_group_size`
    pub required_size: Option<[u32; 3]>,
    /// Whether a step looks at lanes that may have no work-item.
    pub crosses_lanes: bool,
}

#[derive(Clone, Debug)]
pub enum Callee {
    /// A position in `Program::routines`.
    Defined(usize),
    /// One that `is_pure` may be called more or less often than the IR says.
    Missing {
        name: String,
        is_pure: bool,
    },
    Unsupported(String),
}

/// The LDS that every GPU has.
const SMALLEST_LDS: u32 = 32 << 10;
/// The LDS of the GPU that has most.
const LARGEST_LDS: u64 = 320 << 10;

struct Linker<'m, 'a> {
    module: &'m Module<'a>,
    program: Program,
    symbols: FxHashMap<String, u64>,
    /// The symbols that have an address, but whose bodies or initializers are still to be read.
    pending: Vec<usize>,
    lds_variables: Vec<(usize, Variable<'a>)>,
}

impl Program {
    /// Fails with a short noun phrase for what cannot be run.
    pub fn new(module: &Module, name: &str, target: Target) -> Result<Program, String> {
        let position = module
            .position(name)
            .ok_or("a function that the IR lacks")?;
        let mut linker = Linker {
            module,
            program: Program {
                target,
                routines: Vec::new(),
                callees: FxHashMap::default(),
                addresses: FxHashMap::default(),
                symbols: FxHashMap::default(),
                global_objects: Objects::default(),
                lds_objects: Objects::default(),
                lent_lds: 0..0,
                lent_scratch: 0..0,
                has_dynamic_lds: false,
                has_unplaced_lds: false,
                required_size: None,
                crosses_lanes: false,
            },
            symbols: FxHashMap::default(),
            pending: Vec::new(),
            lds_variables: Vec::new(),
        };
        // The runtime's objects lie below the variables, and get their contents in each trial.
        for (address, size) in [(dispatch::PACKET, 64), (dispatch::QUEUE, 128)] {
            let objects = &mut linker.program.global_objects;
            objects.push(address..address + size, Contents::Undefined);
        }
        linker.address_of(position);
        while let Some(symbol) = linker.pending.pop() {
            linker.read(symbol)?;
        }
        linker.finish()
    }

    pub fn entry(&self) -> &Routine {
        &self.routines[0]
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.routines.iter().flat_map(|routine| &routine.steps)
    }

    /// Each constant that it can reach, with its bytes, in the order of their names.
    pub fn constants(&self) -> BTreeMap<&str, &[Option<u8>]> {
        let mut constants = BTreeMap::new();
        for (name, address) in &self.symbols {
            if let Some(object) = self.global_objects.holding(*address, 1)
                && let Contents::Constant(bytes) = &object.contents
            {
                constants.insert(name.as_str(), &bytes[..]);
            }
        }
        constants
    }

    /// Whether the code has this byte at the same address, so that a write to it is an effect.
    pub fn is_visible(&self, space: Space, address: u64) -> bool {
        let is_in = |range: &Range<u32>| (range.start.into()..range.end.into()).contains(&address);
        match space {
            Space::Global => {
                !(addresses::HIDDEN_ADDRESSES..addresses::UPPER_HALF).contains(&address)
            }
            Space::Lds => is_in(&self.lent_lds),
            Space::Scratch { .. } => is_in(&self.lent_scratch),
        }
    }
}

impl<'a> Linker<'_, 'a> {
    /// A variable in LDS has no address until all of them are known.
    fn address_of(&mut self, position: usize) -> Datum {
        if let Some(address) = self.program.addresses.get(&position) {
            return *address;
        }
        self.program.addresses.insert(position, Datum::UNKNOWN);
        let symbol = &self.module.symbols()[position];
        let address = match symbol.kind {
            SymbolKind::Definition | SymbolKind::Declaration => {
                self.pending.push(position);
                Some(FUNCTIONS + 0x1100 * position as u64)
            }
            SymbolKind::Alias => match self.module.aliasee(symbol).map(|aliasee| aliasee.value) {
                Ok(Value::Global(name)) => self.address_named(&name).exact_bits(),
                _ => None,
            },
            SymbolKind::Variable => self.place_variable(position),
        };
        let Some(address) = address else {
            return Datum::UNKNOWN;
        };
        self.symbols.insert(symbol.name.to_string(), address);
        self.program
            .addresses
            .insert(position, Datum::exact(address));
        Datum::exact(address)
    }

    fn address_named(&mut self, name: &str) -> Datum {
        match self.module.position(name) {
            Some(position) => self.address_of(position),
            None => Datum::UNKNOWN,
        }
    }

    fn place_variable(&mut self, position: usize) -> Option<u64> {
        let variable = self
            .module
            .variable(&self.module.symbols()[position])
            .ok()?;
        match variable.address_space {
            addresses::LDS => {
                self.lds_variables.push((position, variable));
                None
            }
            addresses::FLAT | addresses::GLOBAL | addresses::CONSTANT => {
                // A declaration may be of an array whose length it does not know.
                let size = match layout::size(&variable.ty) {
                    0 if variable.initializer.is_none() => 1 << 20,
                    size => size.min(INVENTED.end >> 16),
                };
                if variable.is_fixed && variable.initializer.is_some() {
                    self.pending.push(position);
                }
                let (objects, alignment) = (&mut self.program.global_objects, variable.alignment);
                Some(objects.add(VARIABLES, size, alignment.unwrap_or(1), Contents::Invented))
            }
            _ => None,
        }
    }

    /// Reads a function's body or a constant's initializer. Only the first function must be one
    /// that can be run.
    fn read(&mut self, position: usize) -> Result<(), String> {
        let symbol = &self.module.symbols()[position];
        let address = self.program.addresses[&position].bits;
        let callee = match symbol.kind {
            SymbolKind::Definition => {
                let routines = &self.program.routines;
                let mode = routines.first().map(|entry| entry.signature.float_mode);
                let mode: FloatMode = mode.unwrap_or_default();
                match lower::lower(self.module, position, self.program.target, mode) {
                    Ok(routine) => {
                        for (_, referenced) in &routine.references {
                            self.address_of(*referenced);
                        }
                        self.program.routines.push(routine);
                        Callee::Defined(self.program.routines.len() - 1)
                    }
                    Err(what) if routines.is_empty() => return Err(what),
                    Err(what) => Callee::Unsupported(what),
                }
            }
            SymbolKind::Declaration if self.program.routines.is_empty() => {
                return Err("a function that the IR only declares".into());
            }
            SymbolKind::Declaration => {
                let header = self.module.header(symbol);
                Callee::Missing {
                    name: symbol.name.to_string(),
                    is_pure: header.is_ok_and(|header| lower::is_pure(&header.attributes)),
                }
            }
            SymbolKind::Variable | SymbolKind::Alias => {
                let contents = self.initial_contents(position);
                self.program.global_objects.set_contents(address, contents);
                return Ok(());
            }
        };
        self.program.callees.insert(address, callee);
        Ok(())
    }

    fn initial_contents(&mut self, position: usize) -> Contents {
        let variable = self.module.variable(&self.module.symbols()[position]);
        match variable.ok().and_then(|variable| variable.initializer) {
            Some(constant) if layout::size(&constant.ty) <= 1 << 22 => {
                let mut bytes = vec![None; layout::size(&constant.ty) as usize];
                statics::write_constant(&constant, &mut bytes, &mut |name| {
                    self.address_named(name)
                });
                Contents::Constant(bytes.into())
            }
            _ => Contents::Undefined,
        }
    }

    /// LDS holds the variables, and after them either the dynamic ones or what is lent.
    fn place_lds(&mut self) -> Result<(), String> {
        let program = &mut self.program;
        let is_kernel = program.entry().signature.convention == Convention::Kernel;
        let is_callable = !program.lent_scratch.is_empty();
        if is_callable && !self.lds_variables.is_empty() {
            program.has_unplaced_lds = true;
            self.lds_variables.clear();
        }
        let size_of = |variable: &Variable| layout::size(&variable.ty);
        let (dynamic, fixed): (Vec<_>, Vec<_>) = self
            .lds_variables
            .iter()
            .partition(|(_, v)| size_of(v) == 0);
        // LLVM may also move a kernel's stack objects to LDS, by any amount.
        let may_grow = is_kernel
            && program
                .steps()
                .any(|step| matches!(step.op, Op::Alloca { .. }));
        let padded = fixed
            .iter()
            .map(|(_, v)| size_of(v) + v.alignment.unwrap_or(0).max(16));
        let fixed_end = padded.sum::<u64>().next_multiple_of(256);
        if dynamic.is_empty() && !may_grow && fixed_end < SMALLEST_LDS.into() {
            let end = if program.target.generation == Generation::Gfx6 {
                1
            } else {
                2
            } * SMALLEST_LDS;
            program.lent_lds = fixed_end as u32..end;
            program
                .lds_objects
                .push(fixed_end..end.into(), Contents::Invented);
        }

        let objects = &mut program.lds_objects;
        if !dynamic.is_empty() {
            program.has_dynamic_lds = true;
            let is_at_zero = fixed.is_empty() && !may_grow;
            let lowest = if is_at_zero { 0 } else { HIDDEN_OFFSETS };
            let address = objects.add(lowest, LARGEST_LDS, 1, Contents::Undefined);
            let datum = if is_at_zero {
                Datum::exact
            } else {
                Datum::loose
            };
            for (position, _) in dynamic {
                program.addresses.insert(*position, datum(address));
            }
        }
        for (position, variable) in fixed {
            if variable.attachments.get("absolute_symbol").is_some()
                || variable.initializer.is_none()
            {
                return Err("an LDS variable that the linker places".into());
            }
            let (size, alignment) = (size_of(variable).min(LARGEST_LDS), variable.alignment);
            let address = objects.add(
                HIDDEN_OFFSETS,
                size,
                alignment.unwrap_or(1),
                Contents::Undefined,
            );
            program.addresses.insert(*position, Datum::loose(address));
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Program, String> {
        let entry = self.program.entry();
        let header = self.module.header(&self.module.symbols()[entry.symbol]);
        if matches!(
            entry.signature.convention,
            Convention::Callable | Convention::GraphicsCallable
        ) {
            self.program.lent_scratch = 0x100..STACK_START;
        }
        self.place_lds()?;
        let mut program = self.program;
        let required = header
            .ok()
            .and_then(|header| header.attachments.get("reqd_work_group_size"));
        if let Some(&[x, y, z]) = required.map(|node| self.module.integers(node)).as_deref() {
            program.required_size = Some([x, y, z].map(|size| size as u32));
        }
        let crosses_lanes = program
            .steps()
            .any(|step| matches!(step.op, Op::Lanes(_) | Op::Matrix(_)));
        program.crosses_lanes = crosses_lanes;
        let writes_lane = program
            .steps()
            .any(|step| matches!(step.op, Op::Lanes(LaneOp::Write)));
        program.routines[0].signature.writes_idle_lanes = writes_lane;
        program.symbols = self.symbols;
        roles::spread(&mut program);
        Ok(program)
    }
}
