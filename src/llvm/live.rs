//! Snapshots of a function while the linked LLVM's pipeline is paused.
#![allow(unsafe_code)]

use std::rc::Rc;

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::FunctionValue;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::session::scope_names;
use super::{Error, Language, Stage, ffi, opcodes, reprint, tables};
use crate::gpu::Subtarget;
use crate::syntax::mir::{
    Access, AliasAnswers, Attributes, BackendOptions, Facts, Function, InstrId, Snapshot,
    SourceLocation, intern, parse_function,
};

/// Valid during one call of a tap, which is what makes each `unsafe` here sound.
#[derive(Clone, Copy)]
pub(super) struct LiveFunction(pub *const ffi::Live);

impl LiveFunction {
    pub fn ir<'a>(self) -> FunctionValue<'a> {
        unsafe { FunctionValue::new(ffi::wavediff_ir_function(self.0)) }
            .expect("a machine function has IR")
    }

    pub fn edit(self, before: &Function, after: &Function) -> Result<(), Error> {
        let script = super::edit::script(before, after).map_err(Error::Rejected)?;
        unsafe { ffi::wavediff_edit(self.0, ffi::Str::new(&script)) };
        Ok(())
    }

    fn text(self, print: unsafe extern "C" fn(*const ffi::Live, ffi::Bytes)) -> String {
        ffi::collect(|out| unsafe { print(self.0, out) })
    }
}

/// What the shim says of one instruction.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Description {
    id: u32,
    source: Option<SourceLocation>,
    tags: Vec<(String, String)>,
    accesses: Vec<Access>,
    disjoint_from: Vec<u32>,
}

/// Makes the snapshots of one module's functions.
pub(super) struct SnapshotReader<'a> {
    context: &'a Context,
    triple: String,
    options: Rc<BackendOptions>,
    subtargets: FxHashMap<*const ffi::Subtarget, Rc<Subtarget>>,
    /// Most functions pass the memory legalizer unchanged, and need no second parse.
    previous: Option<(String, Rc<Snapshot>)>,
    /// `None` for a MIR input, whose header may say anything and so is printed whole.
    quick_printer: Option<*mut ffi::Printer>,
    checks_reprint: bool,
}

impl Drop for SnapshotReader<'_> {
    fn drop(&mut self) {
        if let Some(printer) = self.quick_printer {
            // SAFETY: nothing else owns the printer.
            unsafe { ffi::wavediff_free_printer(printer) };
        }
    }
}

impl<'a> SnapshotReader<'a> {
    pub fn new(
        context: &'a Context,
        module: &Module,
        language: Language,
        triple: &str,
        options: BackendOptions,
    ) -> Self {
        SnapshotReader {
            context,
            triple: triple.to_owned(),
            options: Rc::new(options),
            subtargets: FxHashMap::default(),
            previous: None,
            quick_printer: (language != Language::Mir)
                .then(|| unsafe { ffi::wavediff_new_printer(module.as_mut_ptr()) }),
            checks_reprint: reprint::is_wanted(),
        }
    }

    pub fn read(&mut self, live: LiveFunction, stage: Stage) -> Result<Rc<Snapshot>, Error> {
        let text = match self.quick_printer {
            Some(printer) => ffi::collect(|out| unsafe {
                ffi::wavediff_print_quickly(printer, live.0, stage.is_late(), out)
            }),
            None => live.text(ffi::wavediff_print_mir),
        };
        let name = live.ir().get_name().to_string_lossy().into_owned();
        let is_same = |(earlier, same): &&(String, Rc<Snapshot>)| {
            stage.is_after() && *earlier == text && same.function.name == name
        };
        if let Some((_, same)) = self.previous.as_ref().filter(is_same) {
            return Ok(Rc::clone(same));
        }
        let function = parse_function(&text)
            .map_err(|error| super::text_facts::unreadable(&name, &text, &error).into_error())?;
        if self.checks_reprint {
            reprint::check(&live.text(ffi::wavediff_print_mir), &function)?;
        }
        let snapshot = Rc::new(Snapshot {
            function: Function { name, ..function },
            facts: self.facts(live, stage)?,
        });
        self.previous = Some((text, Rc::clone(&snapshot)));
        Ok(snapshot)
    }

    fn facts(&mut self, live: LiveFunction, stage: Stage) -> Result<Facts, Error> {
        let key = unsafe { ffi::wavediff_subtarget(live.0) };
        if !self.subtargets.contains_key(&key) {
            self.subtargets
                .insert(key, Rc::new(tables::describe_subtarget(key, &self.triple)?));
        }
        let mut facts = Facts {
            subtarget: Rc::clone(&self.subtargets[&key]),
            opcodes: opcodes(),
            options: Rc::clone(&self.options),
            convention: intern(&live.text(ffi::wavediff_print_convention)),
            attributes: Attributes(live.text(ffi::wavediff_print_attributes)),
            scope_names: scope_names(self.context).into(),
            tags: FxHashMap::default(),
            sources: FxHashMap::default(),
            accesses: FxHashMap::default(),
            aliasing: None,
        };
        let mut aliasing = AliasAnswers::default();
        let json = ffi::collect(|out| unsafe {
            ffi::wavediff_describe_instrs(live.0, stage.is_late(), out)
        });
        for instr in
            serde_json::from_str::<Vec<Description>>(&json).expect("the shim writes this shape")
        {
            let id = InstrId(instr.id);
            if let Some(source) = instr.source {
                facts.sources.insert(id, source);
            }
            if !instr.tags.is_empty() {
                facts.tags.insert(id, instr.tags);
            }
            for (position, access) in instr.accesses.into_iter().enumerate() {
                facts.accesses.insert((id, position), access);
            }
            for load in instr.disjoint_from {
                aliasing.disjoint.insert((id, InstrId(load)));
            }
        }
        facts.aliasing = stage.is_late().then_some(aliasing);
        Ok(facts)
    }
}
