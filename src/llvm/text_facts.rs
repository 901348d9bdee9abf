//! Snapshots from MIR text alone, with the facts recovered from the IR around it.

use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::retarget::{self, CPU, FEATURES};
use super::{Error, Flags, Source, opcodes, tables};
use crate::syntax::mir::{
    BackendOptions, Facts, IrText, Module, ParseError, Snapshot, parse_module,
};

/// The scopes that every context starts with, and those that the back end adds, in its order.
const FIRST_SCOPES: [&str; 2] = ["singlethread", ""];
const BACK_END_SCOPES: [(&str, u32); 10] = [
    ("agent", 0),
    ("workgroup", 0),
    ("wavefront", 0),
    ("cluster", 22),
    ("one-as", 0),
    ("agent-one-as", 0),
    ("workgroup-one-as", 0),
    ("wavefront-one-as", 0),
    ("singlethread-one-as", 0),
    ("cluster-one-as", 22),
];

/// Reads a `.mir` file as it stands: no LLVM pass runs. Also returns its IR document.
pub fn snapshots_of_mir(
    source: &Source,
    flags: &Flags,
) -> Result<(Option<String>, Vec<Snapshot>), Error> {
    let text = source.text();
    let mut module =
        parse_module(&text).map_err(|error| Error::Rejected(format!("{}:{error}", source.name)))?;
    let ir = module.ir.take();
    let (triple, cpu) = flags.resolve(IrText::new(&text).triple, retarget::cpu_in_text(&text))?;
    tables::require_known(&cpu, &flags.features.join(","))?;
    let reader = Reader::new(
        triple,
        cpu.clone(),
        flags,
        super::MAJOR,
        scopes_named_in(&text),
    );
    module.ir = ir.as_ref().map(|ir| {
        if flags.overrides_functions {
            retarget::retarget_text(ir, &cpu)
        } else {
            ir.clone()
        }
    });
    Ok((ir, reader.snapshots(module, &flags.features)?))
}

/// LLVM numbers scopes in the order in which the text first names them.
pub(super) fn scopes_named_in(text: &str) -> Vec<String> {
    static SCOPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^[^;#\n]*syncscope\("([^"]*)"\)"#).expect("valid pattern")
    });
    let named = SCOPE.captures_iter(text).map(|found| found[1].to_owned());
    FIRST_SCOPES
        .map(str::to_owned)
        .into_iter()
        .chain(named)
        .collect()
}

/// For MIR that a compiler printed and our parser cannot read.
pub(super) fn unreadable(text: &str, error: &ParseError) -> Error {
    let line = text
        .lines()
        .nth(error.line as usize - 1)
        .unwrap_or("")
        .trim();
    Error::Rejected(format!(
        "wavediff cannot read the compiler's MIR: {}, in `{line}`",
        error.cause
    ))
}

pub(super) struct Reader {
    triple: String,
    cpu: String,
    options: Rc<BackendOptions>,
    scope_names: Rc<[String]>,
}

impl Reader {
    pub fn new(
        triple: String,
        cpu: String,
        flags: &Flags,
        llvm_major: u32,
        named_scopes: Vec<String>,
    ) -> Reader {
        let added = BACK_END_SCOPES
            .iter()
            .filter(|(_, since)| *since <= llvm_major)
            .map(|(name, _)| (*name).to_owned());
        let mut scope_names = Vec::new();
        for name in named_scopes.into_iter().chain(added) {
            if !scope_names.contains(&name) {
                scope_names.push(name);
            }
        }
        Reader {
            triple,
            cpu,
            options: Rc::new(flags.backend_options(llvm_major)),
            scope_names: scope_names.into(),
        }
    }

    pub fn snapshots(&self, module: Module, features: &[String]) -> Result<Vec<Snapshot>, Error> {
        let ir = IrText::new(module.ir.as_deref().unwrap_or(""));
        let mut subtargets = FxHashMap::default();
        let mut snapshots = Vec::with_capacity(module.functions.len());
        for function in module.functions {
            let attributes = ir.attributes(&function.name);
            let cpu = attributes.value(CPU).unwrap_or(&self.cpu).to_owned();
            let key = (
                cpu,
                format!(
                    "{},{}",
                    attributes.value(FEATURES).unwrap_or(""),
                    features.join(",")
                ),
            );
            if !subtargets.contains_key(&key) {
                subtargets.insert(
                    key.clone(),
                    Rc::new(tables::subtarget(&self.triple, &key.0, &key.1)?),
                );
            }
            let mut facts = Facts {
                subtarget: Rc::clone(&subtargets[&key]),
                opcodes: opcodes(),
                options: Rc::clone(&self.options),
                convention: ir.convention(&function.name),
                attributes,
                scope_names: Rc::clone(&self.scope_names),
                tags: FxHashMap::default(),
                sources: FxHashMap::default(),
                accesses: FxHashMap::default(),
                aliasing: None,
            };
            ir.describe_instrs(&function, &mut facts);
            snapshots.push(Snapshot { function, facts });
        }
        Ok(snapshots)
    }
}
