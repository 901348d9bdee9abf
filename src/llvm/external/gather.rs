//! Gathers each function's snapshots from the runs of `llc`, and hands them on when they are whole.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::aliasing::Aliasing;
use super::dumps::Dump;
use super::invocation::read_function;
use super::numbering;
use super::route::Route;
use crate::ir::SelectionInput;
use crate::llvm::selection::visit_functions;
use crate::llvm::text_facts::{Reader, unreadable};
use crate::llvm::{Error, Observer, Stage, Stages, Trace, Unreadable, is_unknown_intrinsic};
use crate::syntax::ir;
use crate::syntax::mir::{Function, Operand, Snapshot, TextKind, UnreadableFunction, parse_dump};

/// What is known of one function, and not yet handed on.
struct Entry {
    name: String,
    wanted: Stages,
    /// The part of its MIR's header that holds at every stage, for the dumps, which have none.
    header: String,
    selection_input: Option<SelectionInput>,
    snapshots: [Option<Rc<Snapshot>>; Stage::ALL.len()],
    unreadable: Option<Unreadable>,
    progress: Sent,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sent {
    Nothing,
    Early,
    All,
}

pub(super) struct Gatherer<'a> {
    route: &'a Route<'a>,
    ir: &'a str,
    reader: Reader<'a>,
    aliasing: Aliasing,
    observer: &'a mut dyn Observer,
    /// In the order in which the compiler takes them.
    entries: Vec<Entry>,
    /// By the name that the compiler prints, which all unnamed functions share.
    positions: FxHashMap<String, Vec<usize>>,
    /// The stages that come as dumps.
    dumped: Vec<Stage>,
    /// The function and the stage of the last dump.
    current: Option<(usize, Stage)>,
}

type Document = Result<Function, UnreadableFunction>;

impl<'a> Gatherer<'a> {
    /// `ir` and `functions` are what one run printed. Each function starts out with `wanted`.
    pub fn new(
        route: &'a Route<'a>,
        ir: &'a str,
        reader: Reader<'a>,
        functions: &[Document],
        wanted: Stages,
        observer: &'a mut dyn Observer,
    ) -> Self {
        let unnamed = ir::text::signatures(ir).filter(|signature| signature.is_unnamed);
        let mut numbers = unnamed.map(|signature| signature.name.into_owned());
        let (mut entries, mut positions) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (position, function) in functions.iter().enumerate() {
            let (printed_name, header) = match function {
                Ok(function) => (&function.name, function.header.as_str()),
                Err(unreadable) => (&unreadable.name, ""),
            };
            positions
                .entry(printed_name.clone())
                .or_default()
                .push(position);
            let name = match printed_name.as_str() {
                "" => numbers.next().unwrap_or_else(|| position.to_string()),
                name => name.to_owned(),
            };
            let lasting = header
                .find("\nframeInfo:")
                .map_or("", |start| &header[start..]);
            entries.push(Entry {
                header: format!(
                    "name: {}{lasting}\n",
                    serde_json::Value::from(name.as_str())
                ),
                name,
                wanted,
                selection_input: None,
                snapshots: Default::default(),
                unreadable: None,
                progress: Sent::Nothing,
            });
        }
        Gatherer {
            route,
            ir,
            reader,
            aliasing: Aliasing::default(),
            observer,
            entries,
            positions,
            dumped: Vec::new(),
            current: None,
        }
    }

    /// Lets the observer ask for less of each function, by its IR as selection receives it. Changes
    /// nothing if the linked LLVM cannot read that IR.
    pub fn survey_ir(&mut self, ir: &str, cpu: &str) {
        let mut entries: FxHashMap<_, _> = self
            .entries
            .iter_mut()
            .map(|entry| (entry.name.clone(), entry))
            .collect();
        visit_functions(ir, cpu, |name, function| {
            let Some(entry) = entries.get_mut(name) else {
                return;
            };

            entry.wanted = self.observer.stages(Some(function));
            // A function without it is taken for one whose IR could not be read.
            if entry.wanted.contains(Stage::BeforeFinalize) {
                entry.selection_input = Some(SelectionInput::of_live(function));
            }
        });
    }

    /// Takes the functions of a run that stopped at `stage` and printed `text`.
    pub fn add_printed(
        &mut self,
        stage: Stage,
        text: &str,
        functions: Vec<Document>,
    ) -> Result<(), Error> {
        if functions.len() != self.entries.len() {
            return Err(Error::Stopped(
                "two runs of the compiler gave different functions".to_owned(),
            ));
        }
        for (entry, mut function) in self.entries.iter_mut().zip(functions) {
            if !entry.wanted.contains(stage) {
                continue;
            }
            if let Ok(function) = &mut function {
                function.name.clone_from(&entry.name);
            }
            match read_function(&mut self.reader, text, function)? {
                Ok(snapshot) => entry.snapshots[stage as usize] = Some(Rc::new(snapshot)),
                Err(unreadable) => entry.unreadable = Some(unreadable),
            }
        }
        Ok(())
    }

    /// Settles which of `stages` must come as dumps: those that some function wants, and those that
    /// one of them may silently repeat. Without early dumps, the early traces are whole already.
    pub fn expect_dumps(&mut self, stages: &[Stage]) -> &[Stage] {
        for entry in &mut self.entries {
            for pair in Stage::ALL.windows(2).rev() {
                if entry.wanted.contains(pair[1]) && self.route.repeats_silently(pair[1]) {
                    entry.wanted = entry.wanted | Stages::of(&pair[..1]);
                }
            }
        }
        let is_wanted = |stage: &Stage| {
            self.entries
                .iter()
                .any(|entry| entry.wanted.contains(*stage))
        };
        self.dumped = stages.iter().copied().filter(is_wanted).collect();
        if self.dumped.iter().all(|stage| stage.is_late()) {
            for position in 0..self.entries.len() {
                self.send_early(position);
            }
        }
        &self.dumped
    }

    pub fn add_dump(&mut self, dump: &Dump) -> Result<(), Error> {
        if !self.dumped.contains(&dump.stage) {
            return Ok(());
        }
        let position = self.position_of(dump)?;
        // The compiler takes one function through all of these passes before it starts the next.
        if let Some((previous, stage)) = self.current.replace((position, dump.stage))
            && previous != position
            && stage.is_late()
        {
            self.send_all(previous)?;
        }
        let entry = &mut self.entries[position];
        if entry.wanted.contains(dump.stage) && entry.unreadable.is_none() {
            let failed = if dump.has_failed {
                "failedISel: true\n"
            } else {
                ""
            };
            let function =
                parse_dump(&numbering::of_dump(&dump.text, self.route)).map(|blocks| Function {
                    name: entry.name.clone(),
                    header: format!("{}{failed}", entry.header),
                    blocks,
                    trailer: String::new(),
                });
            let snapshot = match function {
                Ok(function) => self
                    .reader
                    .snapshot(function)?
                    .map_err(|function| function.error),
                Err(error) => Err(error),
            };
            match snapshot {
                Ok(snapshot) if !self.reader.knows_tags(&snapshot.function) => {
                    entry.unreadable = Some(Unreadable {
                        name: entry.name.clone(),
                        reason: "the compiler did not print the `mmra` metadata that it uses"
                            .to_owned(),
                        line: None,
                    });
                }
                Ok(mut snapshot) => {
                    if dump.stage.is_late() {
                        snapshot.facts.aliasing = self.aliasing.answers(self.ir, &snapshot);
                    }
                    entry.snapshots[dump.stage as usize] = Some(Rc::new(snapshot));
                }
                Err(error) => entry.unreadable = Some(unreadable(&entry.name, &dump.text, &error)),
            }
        }
        if dump.stage == Stage::AfterWaitcnt {
            self.send_all(position)?;
        }
        Ok(())
    }

    fn position_of(&self, dump: &Dump) -> Result<usize, Error> {
        let candidates = self
            .positions
            .get(&dump.function)
            .map_or(&[][..], Vec::as_slice);
        // Of the unnamed functions, it is the current one unless that has been at this stage already.
        let is_open = |&position: &usize| {
            let is_past = |(current, stage)| {
                candidates.len() > 1
                    && (position < current || position == current && stage >= dump.stage)
            };
            self.entries[position].progress < Sent::All && !self.current.is_some_and(is_past)
        };
        candidates.iter().copied().find(is_open).ok_or_else(|| {
            Error::Stopped(format!(
                "the compiler dumped `{}` out of turn",
                dump.function
            ))
        })
    }

    /// Hands on what is left, after the compiler has ended well.
    pub fn finish(mut self) -> Result<(), Error> {
        for position in 0..self.entries.len() {
            self.send_all(position)?;
        }
        Ok(())
    }

    /// The stages of one half of the pipeline, which the function has left behind.
    fn take_trace(&mut self, position: usize, is_late: bool) -> Trace {
        let entry = &mut self.entries[position];
        let mut trace = Trace::new(&entry.name);
        trace.selection_input = entry.selection_input.take();
        let mut previous = None;
        for stage in Stage::ALL
            .into_iter()
            .filter(|stage| stage.is_late() == is_late)
        {
            let mut snapshot = entry.snapshots[stage as usize].take();
            let may_repeat = self.dumped.contains(&stage) && self.route.repeats_silently(stage);
            if may_repeat && entry.wanted.contains(stage) {
                snapshot = snapshot.or(previous);
            }
            if let Some(snapshot) = &snapshot {
                trace.set(stage, Rc::clone(snapshot));
            }
            previous = snapshot;
        }
        trace
    }

    fn send_early(&mut self, position: usize) {
        let entry = &mut self.entries[position];
        if entry.progress == Sent::Nothing && entry.unreadable.is_none() {
            entry.progress = Sent::Early;
            let trace = self.take_trace(position, false);
            self.observer.observe(trace);
        }
    }

    fn send_all(&mut self, position: usize) -> Result<(), Error> {
        self.send_early(position);
        let entry = &mut self.entries[position];
        if std::mem::replace(&mut entry.progress, Sent::All) == Sent::All {
            return Ok(());
        }
        let is_due = |stage: &Stage| stage.is_late() && entry.wanted.contains(*stage);
        if let Some(unreadable) = entry.unreadable.take() {
            return self.observer.unreadable(Unreadable {
                name: entry.name.clone(),
                ..unreadable
            });
        }
        let due: Vec<_> = self.dumped.iter().copied().filter(is_due).collect();
        let trace = self.take_trace(position, true);
        if let Some(stage) = due.into_iter().find(|stage| trace.at(*stage).is_none()) {
            return self.observer.unreadable(Unreadable {
                name: trace.name,
                reason: format!("the compiler did not print it at {}", stage.pass()),
                line: None,
            });
        }
        if let Some(snapshot) = trace.any() {
            report_unknown_intrinsics(&trace.name, snapshot, self.observer);
        }
        self.observer.observe(trace);
        Ok(())
    }
}

/// The compiler turns an intrinsic that it does not know into an ordinary call.
fn report_unknown_intrinsics(caller: &str, snapshot: &Snapshot, observer: &mut dyn Observer) {
    for operand in snapshot
        .function
        .instrs()
        .flat_map(|instr| instr.operands.iter())
    {
        if let Operand::Text(TextKind::Global, text) = operand
            && let Some(callee) = text.split(' ').find_map(|word| word.strip_prefix('@'))
            && is_unknown_intrinsic(callee)
        {
            observer.unknown_intrinsic(caller, callee);
        }
    }
}
