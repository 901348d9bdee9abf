//! Lays out a function and all that it can call, decodes them, and resolves their symbols.

use rustc_hash::FxHashMap;

use super::abi::Entry;
use super::decode::{Action, decode};
use super::memory::layout::{CODE, TABLES};
use super::wave::Register;
use super::{Problem, Result, Target, legality, ones, unsupported};
use crate::code::{Banks, Instruction, Role, Value};
use crate::isa::{Class, Operation, Place, Unit};
use crate::run::effects::{Contract, Line, Stop};
use crate::run::memory::{Memory, PAGE_SIZE, Space};
use crate::run::signature::Signature;
use crate::syntax::asm::{self, Body, Datum, Declared, Statement};

/// One file of a compiler's assembly.
pub struct Listing<'a> {
    pub module: asm::Module<'a>,
    pub(super) declared: Declared<'a>,
    positions: FxHashMap<&'a str, usize>,
}

impl<'a> Listing<'a> {
    pub fn new(text: &'a str) -> Listing<'a> {
        let module = asm::parse(text);
        let names = module
            .functions
            .iter()
            .map(|function| name_in_ir(function.name));
        Listing {
            positions: names.zip(0..).collect(),
            declared: Declared::read(text),
            module,
        }
    }

    /// The first instruction of a function that its GPU cannot run. Inline assembly is its author's.
    pub fn illegal_instruction(&self, name: &str, target: &Target) -> Option<Stop> {
        lift(self.function(name)?, target).find_map(|(statement, instruction, is_inline)| {
            if is_inline {
                return None;
            }
            let what = legality::fault(&instruction?.ok()?, target)?;
            Some(Problem::Broke(Contract::InstructionSet, what).at(statement.line))
        })
    }

    /// The instructions of a function that do not come from inline assembly.
    pub fn own_instructions(&self, name: &str) -> impl Iterator<Item = &Statement<'a>> {
        let mut is_inline = false;
        let statements = self
            .function(name)
            .into_iter()
            .flat_map(|function| &function.statements);
        statements.filter(move |statement| {
            match statement.body {
                Body::InlineStart => is_inline = true,
                Body::InlineEnd => is_inline = false,
                _ => {}
            }
            !is_inline && matches!(statement.body, Body::Instruction(_))
        })
    }

    /// The bytes of a variable, by its name in the IR. `None` if they are not spelt out here.
    pub fn variable(
        &self,
        name: &str,
        symbols: &FxHashMap<String, u64>,
    ) -> Option<Vec<Option<u8>>> {
        let labels = [
            format!("{name}$local"),
            name.to_owned(),
            format!(".L{name}"),
        ];
        labels.iter().find_map(|label| self.data(label, symbols))
    }

    /// A byte is `None` if it rests on a symbol that has no address among `symbols`.
    fn data(&self, label: &str, symbols: &FxHashMap<String, u64>) -> Option<Vec<Option<u8>>> {
        let address_of = |name: &str, _: &[i64]| Some(*symbols.get(name_in_ir(name))? as i64);
        let mut bytes = Vec::new();
        for datum in self.declared.table(label)? {
            match datum {
                Datum::Bytes(plain) => bytes.extend(plain.into_iter().map(Some)),
                Datum::Number(size, text) => {
                    let value = self.declared.evaluate(text, &address_of);
                    bytes.extend((0..size).map(|index| Some(value?.to_le_bytes()[index])));
                }
            }
        }
        Some(bytes)
    }

    /// By its name in the IR.
    pub fn function(&self, name: &str) -> Option<&asm::Function<'a>> {
        Some(&self.module.functions[*self.positions.get(name)?])
    }
}

/// Each label and instruction of a function, and whether it comes from inline assembly. A label has
/// no instruction.
fn lift<'f>(
    function: &'f asm::Function<'f>,
    target: &Target,
) -> impl Iterator<Item = (&'f Statement<'f>, Option<Result<Instruction>>, bool)> {
    let (target, mut banks, mut is_inline) = (target.for_lifting(), Banks::default(), false);
    function.statements.iter().filter_map(move |statement| {
        let instruction = match statement.body {
            Body::Label => None,
            Body::InlineStart | Body::InlineEnd | Body::Epilog => {
                is_inline = matches!(statement.body, Body::InlineStart);
                return None;
            }
            Body::Opaque(_) => Some(unsupported("a directive among its instructions")),
            Body::Instruction(_) => Some(match Instruction::from_assembly(statement, target) {
                Ok(mut instruction) => {
                    banks.apply(&mut instruction);
                    if instruction.opcode.operation == Operation::SetBanks {
                        banks = Banks(instruction.constant().unwrap_or(0) as u8);
                    }
                    Ok(instruction)
                }
                Err(_) => unsupported(format!(
                    "`{}`, which could not be read",
                    statement.mnemonic()
                )),
            }),
        };
        Some((statement, instruction, is_inline))
    })
}

/// The printer marks private symbols, and local aliases of others.
fn name_in_ir(symbol: &str) -> &str {
    let name = symbol.trim_matches('"');
    name.strip_prefix(".L")
        .unwrap_or(name)
        .trim_end_matches("$local")
}

pub struct Step {
    pub action: Action,
    pub is_vector: bool,
    pub line: Line,
    pub address: u64,
}

/// A function that is ready to run.
pub struct Executable<'a> {
    pub(super) target: &'a Target,
    pub(super) signature: &'a Signature,
    pub(super) entry: Entry,
    /// Those of the function itself come first.
    pub(super) steps: Vec<Step>,
    /// For each step, what it was decoded from.
    pub(super) instructions: Vec<Option<Instruction>>,
    /// The first step of each function, by the address that its symbol has.
    pub(super) starts: FxHashMap<u64, usize>,
    pub(super) tables: Memory,
    /// How many VGPRs and AGPRs the code names.
    pub(super) vector_counts: [usize; 2],
}

struct Linker<'a, 'l> {
    listing: &'l Listing<'l>,
    symbols: &'l FxHashMap<String, u64>,
    executable: Executable<'a>,
    /// The functions that have been named, in the order in which they are laid out.
    functions: Vec<(&'l asm::Function<'l>, u64)>,
    /// The addresses of the compiler's tables, and of the slots in the global offset table.
    placed: FxHashMap<(String, bool), u64>,
    next_table: u64,
    /// The first fault that shows without a run.
    fault: Option<Stop>,
}

/// A function's statements that take room, each with its address.
struct Lifted<'l> {
    statement: &'l Statement<'l>,
    instruction: Result<Instruction>,
    address: u64,
    is_inline: bool,
}

/// Distances in the code are true only as far as relocations rely on them: between `s_getpc_b64`
/// and the scalar instructions that add a symbol to it.
fn size_of(instruction: &Instruction) -> u64 {
    let is_symbol = |role| {
        instruction
            .operand(role)
            .is_some_and(|operand| matches!(operand.value, Value::Symbol(_)))
    };
    let sources = instruction
        .opcode
        .slots()
        .iter()
        .filter(|slot| slot.place == Place::Source);
    let literal = (0..)
        .zip(sources)
        .find(|(index, _)| is_symbol(Role::Source(*index)));
    4 + literal.map_or(0, |(_, slot)| u64::from(slot.ty.bits.max(32)) / 8)
}

impl<'a> Executable<'a> {
    /// `symbols` has the addresses that the launches give to the IR's functions and variables.
    pub fn new(
        listing: &Listing,
        name: &str,
        signature: &'a Signature,
        symbols: &FxHashMap<String, u64>,
        target: &'a Target,
    ) -> std::result::Result<Self, Stop> {
        let Some(function) = listing.function(name) else {
            return Err(Stop::Unsupported {
                what: "no function of that name".into(),
            });
        };
        let entry = Entry::new(&listing.declared, function.name, signature, target)
            .map_err(|problem| problem.at(function.line))?;
        let mut linker = Linker {
            listing,
            symbols,
            executable: Executable {
                target,
                signature,
                entry,
                steps: Vec::new(),
                instructions: Vec::new(),
                starts: FxHashMap::default(),
                tables: Memory::default(),
                vector_counts: [1, 0],
            },
            functions: Vec::new(),
            placed: FxHashMap::default(),
            next_table: TABLES,
            fault: None,
        };
        linker.function_address(name);
        // A launch may hold the address of any function that the IR names.
        let mut named: Vec<&String> = symbols.keys().collect();
        named.sort_unstable();
        for name in named {
            linker.function_address(name);
        }
        let mut position = 0;
        while let Some(&(function, address)) = linker.functions.get(position) {
            linker.add(function, address);
            position += 1;
        }
        linker.fault.map_or(Ok(linker.executable), Err)
    }

    pub fn reads_own_address(&self) -> bool {
        self.instructions
            .iter()
            .flatten()
            .any(|it| it.opcode.operation == Operation::GetPc)
    }

    pub fn calculates_with_floats(&self) -> bool {
        let halves = self
            .instructions
            .iter()
            .flatten()
            .flat_map(Instruction::halves);
        halves.map(|it| it.opcode).any(|opcode| {
            !matches!(
                opcode.class,
                Class::Memory(_, crate::isa::Action::Load | crate::isa::Action::Store)
            ) && opcode.slots().iter().any(|slot| slot.ty.is_float())
        })
    }

    /// The step that a jump to an address leads to.
    pub(super) fn step_at(&self, address: u64) -> Option<usize> {
        let within_code = || {
            self.steps
                .binary_search_by_key(&address, |step| step.address)
                .ok()
        };
        self.starts.get(&address).copied().or_else(within_code)
    }
}

impl<'l> Linker<'_, 'l> {
    /// `None` if the listing has no such function.
    fn function_address(&mut self, name: &str) -> Option<u64> {
        let function = self.listing.function(name)?;
        if let Some((_, address)) = self
            .functions
            .iter()
            .find(|(known, _)| known.line == function.line)
        {
            return Some(*address);
        }
        let own_address = CODE + (1 << 31) + 0x100 * self.functions.len() as u64;
        let address = self.symbols.get(name).copied().unwrap_or(own_address);
        self.functions.push((function, address));
        Some(address)
    }

    fn place(&mut self, key: (String, bool), bytes: &[u8]) -> u64 {
        let address = self.next_table;
        self.executable.tables.write(Space::Global, address, bytes);
        self.next_table += bytes.len().next_multiple_of(PAGE_SIZE) as u64 + PAGE_SIZE as u64;
        self.placed.insert(key, address);
        address
    }

    fn symbol_address(&mut self, symbol: &str) -> Option<u64> {
        let (name, key) = (name_in_ir(symbol), (symbol.to_owned(), false));
        let known = self
            .function_address(name)
            .or_else(|| self.symbols.get(name).copied());
        if let Some(address) = known.or_else(|| self.placed.get(&key).copied()) {
            return Some(address);
        }
        let bytes = self.listing.data(symbol, self.symbols)?;
        let bytes: Vec<u8> = bytes.into_iter().collect::<Option<_>>()?;
        Some(self.place(key, &bytes))
    }

    /// The value of an expression in a literal at `place`, as "Relocation Records" in AMDGPUUsage
    /// defines it.
    fn resolve(
        &mut self,
        text: &str,
        place: u64,
        labels: &FxHashMap<&str, (usize, u64)>,
    ) -> Option<u64> {
        let declared = &self.listing.declared;
        let Some((symbol, rest)) = text.split_once('@') else {
            let scratch = super::memory::layout::scratch_resource(super::memory::layout::SCRATCH);
            let value = declared.evaluate(text, &|name, _| match asm::SCRATCH_RESOURCE_SYMBOLS
                .iter()
                .position(|symbol| *symbol == name)
            {
                Some(word) => Some(scratch[word].into()),
                None => Some(labels.get(name)?.1 as i64),
            });
            return value
                .map(|value| value as u64)
                .or_else(|| self.symbol_address(text));
        };
        let (kind, addend) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
        let addend = if addend.is_empty() {
            0
        } else {
            declared.evaluate(addend, &|_, _| None)?
        };
        let (kind, half) = kind.split_once('@').unwrap_or((kind, ""));
        let mut address = self.symbol_address(symbol)?;
        if kind.starts_with("gotpcrel") {
            let key = (symbol.to_owned(), true);
            address = self
                .placed
                .get(&key)
                .copied()
                .unwrap_or_else(|| self.place(key, &address.to_le_bytes()));
        }
        let value = match kind {
            "abs32" | "abs64" => address,
            "rel32" | "rel64" | "gotpcrel" | "gotpcrel32" => address.wrapping_sub(place),
            _ => return None,
        };
        let value = value.wrapping_add_signed(addend);
        Some(match half {
            "lo" => value & ones(32),
            "hi" => value >> 32,
            _ => value,
        })
    }

    fn add(&mut self, function: &'l asm::Function<'l>, address: u64) {
        let first = self.executable.steps.len();
        self.executable.starts.insert(address, first);
        let mut address = self
            .executable
            .steps
            .last()
            .map_or(CODE, |last| last.address + 4);
        let (mut lifted, mut labels) = (Vec::new(), FxHashMap::default());
        for (statement, instruction, is_inline) in lift(function, self.executable.target) {
            let Some(instruction) = instruction else {
                labels.insert(&*statement.text, (first + lifted.len(), address));
                continue;
            };
            let size = instruction.as_ref().map_or(4, size_of);
            lifted.push(Lifted {
                statement,
                instruction,
                address,
                is_inline,
            });
            address += size;
        }
        for each in lifted {
            self.add_step(each, &labels);
        }
        let line = self.executable.steps[first..]
            .last()
            .map_or(function.line, |last| last.line);
        self.executable.steps.push(Step {
            action: Action::FallOff,
            is_vector: false,
            line,
            address,
        });
        self.executable.instructions.push(None);
    }

    fn add_step(&mut self, lifted: Lifted, labels: &FxHashMap<&str, (usize, u64)>) {
        let Lifted {
            statement,
            mut instruction,
            address,
            is_inline,
        } = lifted;
        let action = match &mut instruction {
            Ok(instruction) => {
                self.count_registers(instruction);
                if self.fault.is_none() && !is_inline {
                    let fault = self.executable.entry.register_fault(instruction);
                    self.fault = fault
                        .map(|what| Problem::Broke(Contract::Descriptor, what).at(statement.line));
                }
                self.linked_action(instruction, statement, address, labels)
            }
            Err(problem) => Err(problem.clone()),
        };
        self.executable.steps.push(Step {
            action: action.unwrap_or_else(Action::Stop),
            is_vector: instruction
                .as_ref()
                .is_ok_and(|instruction| works_in_lanes(instruction.class)),
            line: statement.line,
            address,
        });
        self.executable.instructions.push(instruction.ok());
    }

    fn count_registers(&mut self, instruction: &Instruction) {
        for span in instruction
            .halves()
            .flat_map(|half| &half.operands)
            .filter_map(|operand| operand.span())
        {
            if let Register::Vector(first) = Register::first_of(span) {
                let count = &mut self.executable.vector_counts[usize::from(first.is_accumulator)];
                *count = (*count).max(first.index + usize::from(span.range().len));
            }
        }
    }

    fn linked_action(
        &mut self,
        instruction: &mut Instruction,
        statement: &Statement,
        address: u64,
        labels: &FxHashMap<&str, (usize, u64)>,
    ) -> Result<Action> {
        let mut label = None;
        let Instruction {
            operands, partner, ..
        } = instruction;
        for operand in operands
            .iter_mut()
            .chain(partner.iter_mut().flat_map(|partner| &mut partner.operands))
        {
            let Value::Symbol(index) = operand.value else {
                continue;
            };
            let text = statement.text_of(&statement.operands()[usize::from(index)]);
            operand.value = Value::Constant(match labels.get(text) {
                Some((step, address)) => {
                    label = Some(*step);
                    *address
                }
                None => match self.resolve(text, address + 4, labels) {
                    Some(value) => value,
                    None => return unsupported("a symbol that only a linker could place"),
                },
            });
        }
        decode(instruction, self.executable.target, label)
    }
}

fn works_in_lanes(class: Class) -> bool {
    match class {
        Class::Memory(unit, _) => unit != Unit::Scalar,
        other => matches!(other, Class::Valu(_) | Class::Export),
    }
}
