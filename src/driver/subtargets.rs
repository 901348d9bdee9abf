//! The subtarget of each function of a compile. Its assembly names one GPU at most, whereas each
//! function is compiled for its own.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::gpu::Subtarget;
use crate::llvm::{self, Error, Flags};
use crate::syntax::mir::IrFacts;

pub(super) struct Subtargets<'a> {
    ir: IrFacts<'a>,
    flags: &'a Flags,
    /// Those that the compiler was given.
    triple: &'a str,
    cpu: &'a str,
    /// By GPU and features.
    known: FxHashMap<(String, String), Rc<Subtarget>>,
}

impl<'a> Subtargets<'a> {
    pub fn new(ir: &'a str, flags: &'a Flags, triple: &'a str, cpu: &'a str) -> Self {
        Subtargets {
            ir: IrFacts::new(ir),
            flags,
            triple,
            cpu,
            known: FxHashMap::default(),
        }
    }

    /// `modes` are those that the assembly names.
    pub fn of(&mut self, function: &str, modes: &[String]) -> Result<Rc<Subtarget>, Error> {
        let attributes = self.ir.attributes(function);
        let cpu = attributes.value("target-cpu").unwrap_or(self.cpu);
        let (cpu, own_features) = if self.flags.overrides_functions && cpu != self.cpu {
            (self.cpu, "")
        } else {
            (cpu, attributes.value("target-features").unwrap_or(""))
        };
        let key = (
            cpu.to_owned(),
            format!("{own_features},{}", self.flags.features.join(",")),
        );
        if !self.known.contains_key(&key) {
            let mut subtarget = llvm::subtarget(self.triple, &key.0, &key.1)?;
            subtarget.adopt_xnack(modes.iter().map(String::as_str));
            self.known.insert(key.clone(), Rc::new(subtarget));
        }
        Ok(Rc::clone(&self.known[&key]))
    }
}
