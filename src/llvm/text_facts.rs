//! Snapshots from MIR text alone, with the facts recovered from the IR around it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::spelling::{TG_SPLIT, TG_SPLIT_IS_ATTRIBUTE, Target};
use super::{Error, Flags, Source, opcodes, tables};
use crate::gpu::{Feature, Subtarget};
use crate::syntax::ir;
use crate::syntax::ir::text::{CPU, FEATURES};
use crate::syntax::mir::{
    Attributes, BackendOptions, Facts, Function, IrFacts, ParseError, Snapshot, UnreadableFunction,
    parse_documents,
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

/// The first version of LLVM to print waits by name.
pub const NAMES_WAITS: u32 = 23;

/// A function with a line that we cannot read.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub name: String,
    /// A whole clause that quotes the line.
    pub reason: String,
    /// Where the line is, if the MIR is the user's own file.
    pub line: Option<u32>,
}

impl Unreadable {
    pub fn into_error(self) -> Error {
        Error::Rejected(self.reason)
    }
}

pub type MirFunction = Result<Snapshot, Unreadable>;

/// Reads a `.mir` file as it stands: no LLVM pass runs. Also returns its IR document.
pub fn functions_of_mir(
    source: &Source,
    flags: &Flags,
) -> Result<(Option<String>, Vec<MirFunction>), Error> {
    let text = source.text();
    let located = |error: &ParseError| format!("{}:{error}", source.name);
    let documents = parse_documents(&text).map_err(|error| Error::Rejected(located(&error)))?;
    let target = Target::resolve(flags, ir::text::triple(&text), ir::text::gpus(&text).next())?;
    tables::require_known("", &flags.features.join(","))?;
    let mut ir = documents.ir.clone().unwrap_or_default();
    if flags.overrides_functions {
        ir = ir::text::retarget(&ir, &target.cpu);
    }
    let is_later = documents
        .functions
        .iter()
        .flatten()
        .any(Function::has_named_waits);
    let llvm_major = if is_later { NAMES_WAITS } else { super::MAJOR };
    let mut reader = Reader::new(
        &target.triple,
        &target.cpu,
        flags,
        llvm_major,
        scopes_named_in(&text),
        &ir,
    );
    reader.is_version_known = false;
    let mut functions = Vec::new();
    for function in documents.functions {
        let snapshot = match function {
            Ok(function) => reader.snapshot(function)?,
            Err(unreadable) => Err(unreadable),
        };
        functions.push(
            snapshot.map_err(|UnreadableFunction { name, error }| Unreadable {
                name,
                reason: located(&error),
                line: Some(error.line),
            }),
        );
    }
    Ok((documents.ir, functions))
}

/// As `functions_of_mir`, for a caller that needs every function.
pub fn snapshots_of_mir(
    source: &Source,
    flags: &Flags,
) -> Result<(Option<String>, Vec<Snapshot>), Error> {
    let (ir, functions) = functions_of_mir(source, flags)?;
    let snapshots: Result<_, _> = functions.into_iter().collect();
    Ok((ir, snapshots.map_err(Unreadable::into_error)?))
}

/// LLVM numbers scopes in the order in which the text first names them.
pub(super) fn scopes_named_in(text: &str) -> Vec<String> {
    let names = FIRST_SCOPES.into_iter().chain(ir::text::scopes(text));
    names.map(str::to_owned).collect()
}

/// For MIR that a compiler printed and our parser cannot read.
pub(super) fn unreadable(name: &str, text: &str, error: &ParseError) -> Unreadable {
    let line = text
        .lines()
        .nth(error.line as usize - 1)
        .unwrap_or("")
        .trim();
    Unreadable {
        name: name.to_owned(),
        reason: format!(
            "wavediff cannot read the compiler's MIR: {}, in `{line}`",
            error.cause
        ),
        line: None,
    }
}

/// Gives the functions of one module their facts.
pub(super) struct Reader<'a> {
    triple: String,
    cpu: String,
    features: String,
    /// `false` for a MIR file, of which the version is a guess.
    is_version_known: bool,
    options: Rc<BackendOptions>,
    scope_names: Rc<[String]>,
    ir: IrFacts<'a>,
    /// By the attributes of the functions that have it.
    subtargets: FxHashMap<String, Rc<Subtarget>>,
}

impl<'a> Reader<'a> {
    pub fn new(
        triple: &str,
        cpu: &str,
        flags: &Flags,
        llvm_major: u32,
        named_scopes: Vec<String>,
        ir: &'a str,
    ) -> Self {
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
            triple: triple.to_owned(),
            cpu: cpu.to_owned(),
            features: flags.features.join(","),
            is_version_known: true,
            options: Rc::new(flags.backend_options(llvm_major)),
            scope_names: scope_names.into(),
            ir: IrFacts::new(ir),
            subtargets: FxHashMap::default(),
        }
    }

    /// Whether the IR has each node that tags an instruction. Without one, a fence would be misread.
    pub fn knows_tags(&self, function: &Function) -> bool {
        let mut nodes = function
            .instrs()
            .filter_map(|instr| instr.annotation("mmra"));
        nodes.all(|node| self.ir.has_node(node))
    }

    /// The outer error is about the target, so it holds for more than this function.
    pub fn snapshot(
        &mut self,
        mut function: Function,
    ) -> Result<Result<Snapshot, UnreadableFunction>, Error> {
        let attributes = self.ir.attributes(&function.name);
        let subtarget = self.subtarget(&attributes)?;
        if let Err(error) = function.number_waits(subtarget.generation()) {
            return Ok(Err(UnreadableFunction {
                name: function.name,
                error,
            }));
        }
        let mut facts = Facts {
            subtarget,
            opcodes: opcodes(),
            options: Rc::clone(&self.options),
            convention: self.ir.convention(&function.name),
            attributes,
            scope_names: Rc::clone(&self.scope_names),
            tags: FxHashMap::default(),
            sources: FxHashMap::default(),
            accesses: FxHashMap::default(),
            aliasing: None,
        };
        self.ir.describe_instrs(&function, &mut facts);
        Ok(Ok(Snapshot { function, facts }))
    }

    fn subtarget(&mut self, attributes: &Attributes) -> Result<Rc<Subtarget>, Error> {
        if let Some(known) = self.subtargets.get(&attributes.0) {
            return Ok(Rc::clone(known));
        }
        let llvm_major = self.options.llvm_major;
        let cpu = attributes.value(CPU).unwrap_or(&self.cpu);
        let features = format!(
            "{},{}",
            attributes.value(FEATURES).unwrap_or(""),
            self.features
        );
        let mut subtarget = tables::subtarget_in(llvm_major, &self.triple, cpu, &features)?;
        // A compiler heeds either the feature or the attribute, and ignores the other.
        let has_attribute = attributes.value(TG_SPLIT).is_some();
        if self.is_version_known && llvm_major >= TG_SPLIT_IS_ATTRIBUTE {
            let can_split = subtarget.has(Feature::Gfx90aInsts);
            subtarget.set(Feature::TgSplit, has_attribute && can_split);
        } else if !self.is_version_known && has_attribute {
            subtarget.set(Feature::TgSplit, true);
        }
        let subtarget = Rc::new(subtarget);
        self.subtargets
            .insert(attributes.0.clone(), Rc::clone(&subtarget));
        Ok(subtarget)
    }
}
