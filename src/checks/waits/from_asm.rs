//! Assembly to operations.

use super::asm_jumps::Jumps;
use super::banks::Banks;
use super::builder::{Builder, message_number, register_field, scope_traits};
use super::hardware::Hardware;
use super::opcode::{Action, Dialect, Kind, Opcode, Traits, Unit, WaitForm, classify};
use super::program::{Gap, Op, Origin, Program, Role, Use};
use super::span::Span;
use super::subroutines::Subroutines;
use crate::gpu::{Counter, Generation, Wait, WaitOpcode};
use crate::syntax::asm::{Body, Function, Operand, Statement, Value};

impl<'a> Program<'a> {
    pub fn from_assembly(
        function: &'a Function<'a>,
        mut hardware: Hardware,
    ) -> Result<Program<'a>, Gap> {
        hardware.splits_workgroups |= function.splits_workgroups;
        if let Some(is_wave64) = function.is_wave64 {
            hardware.is_wave32 = !is_wave64;
        }
        let mut builder = Builder::new(hardware, function.statements.len() + 1);
        builder.edges.checks_unreachable = true;
        let subroutines = add_statements(
            &mut builder,
            &function.statements,
            Traits::empty(),
            function.end_address.filter(|_| function.is_compiled),
            Origin::Assembly,
        )?;
        let ops = &mut builder.program.ops;
        let drain = opening_drain(ops);
        let role = guess_role(function, ops, drain.is_some());
        let may_be_callee = role == Role::Callee || drain.is_some() && !function.is_kernel;
        if let Some(drain) = drain
            && may_be_callee
            && role != Role::Callee
        {
            ops[drain].traits |= Traits::NO_ADVICE;
        }
        // Only the calling convention promises that the code at the far end waits.
        let may_tail_call = may_be_callee || function.is_compiled && !function.is_kernel;
        if !may_tail_call && let Some(jump) = ops.iter().position(|op| op.kind == Kind::TailCall) {
            return Err(gap(
                &function.statements[jump],
                "jumps to a place that cannot be worked out",
            ));
        }
        if role == Role::Shader && runs_past_end(ops) {
            let line = function
                .statements
                .last()
                .map_or(function.line, |last| last.line + 1);
            builder.push(Op::new(Kind::Epilog, Traits::GUESSED, Origin::End(line)));
        }
        subroutines.expand(&mut builder)?;
        // LLVM always writes code for multi-group replay, and a callee cannot know the mode.
        builder.program.hardware.replays &=
            builder.enables_replay || function.is_compiled || role == Role::Callee;
        Ok(builder.finish(role))
    }
}

fn runs_past_end(ops: &[Op]) -> bool {
    let markers = ops.iter().rev().take_while(|op| op.is_marker()).count();
    let last = ops.iter().rfind(|op| !op.is_marker());
    markers > 1 || last.is_some_and(|last| !last.kind.ends_flow() || last.kind == Kind::Return)
}

/// The wait with which a function of the calling convention starts.
fn opening_drain(ops: &[Op]) -> Option<usize> {
    let first = ops
        .iter()
        .position(|op| !matches!(op.kind, Kind::Label | Kind::Hint | Kind::ModeSwitch))?;
    let drains = ops[first]
        .wait
        .covers(Wait::drain([Counter::Load, Counter::Ds]));
    drains.then_some(first)
}

fn guess_role(function: &Function, ops: &[Op], opens_with_drain: bool) -> Role {
    let has = |kind| ops.iter().any(|op| op.kind == kind);
    if function.is_kernel {
        Role::Kernel
    } else if function.is_called
        || has(Kind::Return)
        || opens_with_drain && function.is_whole && !has(Kind::End)
    {
        Role::Callee
    } else if function.is_whole {
        Role::Shader
    } else {
        // An excerpt just stops.
        Role::Kernel
    }
}

pub(super) fn gap(statement: &Statement, problem: &str) -> Gap {
    let text: String = statement.text.chars().take(80).collect();
    Gap {
        reason: format!("`{text}` {problem}"),
        line: Some(statement.line),
    }
}

/// Adds a function's body, or a piece of inline assembly. `unreachable` is as for `Jumps`.
pub(super) fn add_statements<'a, 's>(
    builder: &mut Builder<'a>,
    statements: &'s [Statement<'s>],
    mut context: Traits,
    unreachable: Option<u64>,
    origin: impl Fn(&'s Statement<'s>) -> Origin<'a>,
) -> Result<Subroutines, Gap> {
    let mut jumps = Jumps::new(statements, builder.next_id(), unreachable);
    let mut banks = Banks::default();
    for (index, statement) in statements.iter().enumerate() {
        let mut op = Op::new(Kind::Label, context, origin(statement));
        match statement.body {
            Body::Label => {}
            Body::Epilog => op.kind = Kind::Epilog,
            Body::InlineStart => (op.kind, context) = (Kind::InlineAssembly, Traits::INLINE),
            Body::InlineEnd => (op.kind, context) = (Kind::InlineAssembly, Traits::empty()),
            Body::Opaque(_) if jumps.is_dead_data(index, &builder.program.ops) => {
                op.kind = Kind::End
            }
            Body::Opaque(problem) => return Err(gap(statement, problem)),
            Body::Instruction(_) => {
                banks.follow(index, statement)?;
                Instruction {
                    builder,
                    statement,
                    op: &mut op,
                    banks: &banks,
                }
                .read()?;
                jumps.follow(index, &mut op)?;
            }
        }
        builder.push(op);
    }
    if let Some((from, _)) = jumps
        .edges
        .iter()
        .find(|(from, to)| !banks.agree(*from, *to))
    {
        return Err(gap(
            &statements[*from],
            "jumps to code that expects other VGPR banks",
        ));
    }
    let subroutines = jumps.finish(builder)?;
    match subroutines.calls.first() {
        Some(_) if banks.are_switched() => Err(Gap {
            reason: "it has both subroutines and VGPR banks".to_owned(),
            line: statements.first().map(|first| first.line),
        }),
        _ => Ok(subroutines),
    }
}

struct Instruction<'r, 'a> {
    builder: &'r mut Builder<'a>,
    statement: &'r Statement<'r>,
    op: &'r mut Op<'a>,
    banks: &'r Banks,
}

impl Instruction<'_, '_> {
    fn read(&mut self) -> Result<(), Gap> {
        let statement = self.statement;
        let known = |name| {
            classify(name, Dialect::Assembly)
                .ok_or_else(|| gap(statement, "is an unknown instruction"))
        };
        let mut opcode = known(statement.mnemonic())?;
        self.read_modifiers(&mut opcode)?;
        if !self.exists(opcode) {
            return Err(gap(
                statement,
                "does not exist on this GPU: is --mcpu right?",
            ));
        }
        self.op.kind = opcode.kind;
        self.op.traits |= opcode.traits;
        if opcode.kind == Kind::Salu
            && self.builder.program.hardware.has_split_counters
            && statement
                .text
                .get(..8)
                .is_some_and(|name| name.eq_ignore_ascii_case("s_setreg"))
        {
            let field = self
                .leading_constant(register_field)
                .ok_or_else(|| self.unread("register"))?;
            let value = statement.operands().get(1).and_then(integer);
            self.builder.set_register(self.op, field, value);
        }
        let mut parts = statement
            .operands()
            .split(|operand| operand.value == Value::SecondMnemonic);
        let first = parts.next().unwrap_or_default();
        self.read_registers(opcode, statement.mnemonic(), first);
        if let Some((second, name)) = parts.next().zip(statement.operands().get(first.len())) {
            self.read_registers(
                known(statement.text_of(name))?,
                statement.text_of(name),
                second,
            );
        }
        Ok(())
    }

    /// Not a full check: it catches code of another generation, whose counters mean something else.
    fn exists(&self, opcode: Opcode) -> bool {
        let hardware = &self.builder.program.hardware;
        match (opcode.kind, opcode.wait) {
            (Kind::Memory(Unit::Global | Unit::Scratch, Action::Load | Action::Store), _) => {
                !hardware.flat_serves_global
            }
            (_, Some(WaitForm::Encoded(WaitOpcode::Combined | WaitOpcode::Dependency)) | None) => {
                true
            }
            (_, Some(WaitForm::Encoded(_))) => hardware.has_split_counters,
            (_, Some(_)) => hardware.has_store_counter,
        }
    }

    /// The argument of `name:argument`; that of a bare `name` is empty.
    fn modifier(&self, name: &str) -> Option<(&str, Option<i64>)> {
        self.statement.operands().iter().find_map(|operand| {
            let value = match operand.value {
                Value::Named(value) => value,
                Value::Symbolic => None,
                _ => return None,
            };
            let (own, argument) = self.statement.parts_of(operand);
            own.eq_ignore_ascii_case(name).then_some((argument, value))
        })
    }

    fn has(&self, name: &str) -> bool {
        self.modifier(name)
            .is_some_and(|(_, value)| value != Some(0))
    }

    /// The first operand, if it is a number or something like `sendmsg(NAME, ...)`.
    fn leading_constant(&self, by_name: fn(&str) -> Option<i64>) -> Option<i64> {
        let operand = self.statement.operands().first()?;
        integer(operand).or_else(|| by_name(self.statement.parts_of(operand).1))
    }

    fn unread(&self, what: &str) -> Gap {
        gap(
            self.statement,
            &format!("has a {what} that cannot be worked out"),
        )
    }

    /// An atomic returns the old value if its temporal hint says so.
    fn has_returning_hint(&self) -> Result<bool, Gap> {
        match self.modifier("th") {
            None => Ok(false),
            Some((_, Some(bits))) => Ok(bits & 1 != 0),
            Some((name, None)) => {
                let name = name.to_ascii_uppercase();
                let hint = name
                    .strip_prefix("TH_")
                    .ok_or_else(|| self.unread("hint"))?;
                Ok(hint.contains("RETURN"))
            }
        }
    }

    fn read_modifiers(&mut self, opcode: &mut Opcode) -> Result<(), Gap> {
        let generation = self.builder.program.hardware.generation;
        match opcode.kind {
            Kind::Wait => {
                let wait = opcode.wait.and_then(|form| self.wait(form));
                self.op.wait = wait
                    .ok_or_else(|| gap(self.statement, "has counts that cannot be worked out"))?;
            }
            Kind::Memory(Unit::Lds, action) if self.has("gds") => {
                opcode.kind = Kind::Memory(Unit::Gds, action)
            }
            Kind::Memory(Unit::Lds | Unit::Gds, _) => {}
            Kind::Memory(unit, Action::Load) if unit != Unit::Scalar && self.has("lds") => {
                (opcode.kind, opcode.results) = (Kind::Memory(unit, Action::DirectLoad), 0);
            }
            Kind::Memory(_, Action::Atomic) => {
                let by_hint = self.has_returning_hint()?;
                opcode.results = u8::from(by_hint || self.has("glc") || self.has("sc0"));
                opcode.traits |= self.cache_bits()?;
            }
            Kind::Memory(..) | Kind::Cache(_) => opcode.traits |= self.cache_bits()?,
            Kind::Message if opcode.results == 0 => {
                let message = self.leading_constant(message_number);
                let message = message.ok_or_else(|| self.unread("message"))?;
                opcode.traits |= self.builder.message_traits(message);
            }
            Kind::SplitBarrier => {
                self.op.barrier = self.leading_constant(|_| None).map(|id| id as i8)
            }
            Kind::Trap => {
                let trap = self
                    .leading_constant(|_| None)
                    .ok_or_else(|| self.unread("number"))?;
                self.builder.pass_trap_arguments(trap);
            }
            Kind::Export => {
                let target = self
                    .statement
                    .operands()
                    .first()
                    .map(|target| self.statement.text_of(target));
                let target = target.unwrap_or_default().to_ascii_lowercase();
                opcode
                    .traits
                    .set(Traits::POSITION, target.starts_with("pos"));
                opcode
                    .traits
                    .set(Traits::PARAMETER, target.starts_with("param"));
            }
            Kind::Valu(_)
                if generation >= Generation::Gfx11
                    && self
                        .statement
                        .text
                        .get(..8)
                        .is_some_and(|name| name.eq_ignore_ascii_case("v_interp")) =>
            {
                // The assembler encodes 0 for a field that is left out.
                let count = self
                    .modifier("wait_exp")
                    .map_or(Some(0), |(_, count)| count);
                let count = count.ok_or_else(|| self.unread("count"))?;
                self.op.wait = self
                    .builder
                    .decode_wait(WaitForm::WithRegister(Counter::Exp), count);
            }
            _ => {}
        }
        Ok(())
    }

    fn cache_bits(&self) -> Result<Traits, Gap> {
        if !self.builder.program.hardware.has_split_counters {
            let is_coherent = ["glc", "dlc", "sc0", "sc1"].iter().any(|bit| self.has(bit));
            return Ok(if is_coherent {
                Traits::COHERENT
            } else {
                Traits::empty()
            });
        }
        let Some((name, value)) = self.modifier("scope") else {
            return Ok(Traits::empty());
        };
        let names = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
        let by_name = names
            .iter()
            .position(|known| known.eq_ignore_ascii_case(name));
        let scope = value.or(by_name.map(|scope| scope as i64));
        scope.map(scope_traits).ok_or_else(|| self.unread("scope"))
    }

    fn wait(&self, form: WaitForm) -> Option<Wait> {
        let operands = self.statement.operands();
        match (form, operands) {
            (WaitForm::Everything, _) => Some(self.builder.decode_wait(form, 0)),
            // The register's value is added to the count.
            (WaitForm::WithRegister(_), [register, _]) if span(register).is_some() => {
                Some(Wait::NONE)
            }
            (WaitForm::WithRegister(_), [.., count])
            | (
                _,
                [
                    count @ Operand {
                        value: Value::Integer(_),
                        ..
                    },
                ],
            ) => Some(self.builder.decode_wait(form, integer(count)?)),
            (
                WaitForm::Encoded(opcode @ (WaitOpcode::Combined | WaitOpcode::Dependency)),
                [_, ..],
            ) => {
                let hardware = &self.builder.program.hardware;
                let mut wait = Wait::NONE;
                for operand in operands {
                    let Value::Named(Some(count)) = operand.value else {
                        return None;
                    };
                    let name = self.statement.parts_of(operand).0.to_ascii_lowercase();
                    let is_named = |counter: &Counter| {
                        counter.name(Generation::Gfx11) == name.trim_end_matches("_sat")
                    };
                    match Counter::ALL.into_iter().find(is_named) {
                        Some(counter) => {
                            wait[counter] =
                                Some(u8::try_from(count).ok()?.min(hardware.capacity(counter)))
                        }
                        None if name.starts_with("depctr_") => {}
                        None => return None,
                    }
                }
                Some(
                    self.builder
                        .decode_wait(form, opcode.encode(hardware.generation, wait)),
                )
            }
            _ => None,
        }
    }

    fn read_registers(&mut self, opcode: Opcode, mnemonic: &str, operands: &[Operand]) {
        let is = |traits| opcode.traits.intersects(traits);
        let is_scalar = |position: usize| {
            operands
                .get(position)
                .and_then(span)
                .is_some_and(|span| !span.is_vector())
        };
        let is_modifier = |operand: &Operand| match operand.value {
            Value::Symbolic => self
                .statement
                .text_of(operand)
                .eq_ignore_ascii_case("clamp"),
            value => matches!(value, Value::Named(_)),
        };
        let count = operands
            .iter()
            .take_while(|operand| !is_modifier(operand))
            .count();
        let omits_result = is(Traits::COMPARES) && (count < 3 || !is_scalar(0));
        let results = match () {
            _ if omits_result => 0,
            _ if is(Traits::CARRIES) && count >= 4 && is_scalar(1) => 2,
            _ => opcode.results,
        };
        let data = data_position(opcode, operands);
        let banks = self.banks;
        let banked = |operand: &Operand| {
            Some(span(operand)?.in_bank(banks.of(opcode, mnemonic, results, operand.position)))
        };
        // LLVM spaces instructions with a move of a register to itself, which changes no reader's value.
        let is_spacer = matches!(mnemonic, "v_mov_b32" | "v_mov_b32_e32")
            && matches!(operands, [to, from] if banked(to) == banked(from));
        for operand in operands.iter().skip(is_spacer.into()) {
            let Some(span) = banked(operand) else {
                continue;
            };
            let is_data = data == Some(operand.position);
            if operand.position < results {
                self.builder.touch(span.narrowed(opcode.half), Use::Write);
            }
            if is_data {
                self.builder.touch(span.narrowed(opcode.half), Use::Data);
            } else if operand.position >= results {
                self.builder.touch(span, Use::Read);
            }
        }
        let is_select = count == 3 && mnemonic.starts_with("v_cndmask");
        let vcc = self.builder.vcc();
        let implicit = [
            (
                is(Traits::READS_VCC) && count <= 4 && (count < 4 || !mnemonic.contains("cndmask"))
                    || is_select,
                vcc,
                Use::Read,
            ),
            (omits_result && !is(Traits::WRITES_EXEC), vcc, Use::Write),
            (is(Traits::READS_SCC), Span::SCC, Use::Read),
            (
                is(Traits::WRITES_SCC | Traits::LATE_SCC),
                Span::SCC,
                Use::Write,
            ),
            (is(Traits::WRITES_EXEC), Span::EXEC, Use::Write),
        ];
        for (_, span, how) in implicit.into_iter().filter(|row| row.0) {
            self.builder.touch(span, how);
        }
    }
}

/// Where a store or an atomic has its data.
fn data_position(opcode: Opcode, operands: &[Operand]) -> Option<u8> {
    let Kind::Memory(unit, Action::Store | Action::Atomic) = opcode.kind else {
        return None;
    };
    match unit {
        Unit::Scalar | Unit::Buffer | Unit::Image => Some(0),
        _ => Some(opcode.results + 1).filter(|position| usize::from(*position) < operands.len()),
    }
}

fn span(operand: &Operand) -> Option<Span> {
    if let Value::Register(register) = operand.value {
        Span::new(register)
    } else {
        None
    }
}

pub(super) fn integer(operand: &Operand) -> Option<i64> {
    if let Value::Integer(value) = operand.value {
        Some(value)
    } else {
        None
    }
}
