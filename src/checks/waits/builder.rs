//! Collects operations, and works out where control goes. Both front ends feed it.

use super::flow::{Edges, Flow};
use super::hardware::Hardware;
use super::opcode::{Kind, Traits, WaitForm};
use super::program::{Op, OpId, Program, Role, Use};
use super::span::Span;
use crate::gpu::{Counter, Generation, Wait, WaitOpcode};

const DEALLOC_VGPRS: i64 = 3;
const GS_DONE: i64 = 3;
pub(super) const FATAL_TRAP: i64 = 2;
const SCHED_MODE_REGISTER: i64 = 26;

pub(super) struct Builder<'a> {
    pub program: Program<'a>,
    pub edges: Edges,
}

impl<'a> Builder<'a> {
    pub fn new(hardware: Hardware, capacity: usize) -> Self {
        let program = Program {
            hardware,
            role: Role::Kernel,
            ops: Vec::with_capacity(capacity),
            knows_intent: false,
            registers: Vec::with_capacity(3 * capacity),
            memory: Vec::new(),
            fences: Vec::new(),
            alias_answers: Default::default(),
            flow: Flow::default(),
        };
        Builder {
            program,
            edges: Edges::default(),
        }
    }

    pub fn next_id(&self) -> OpId {
        self.program.ops.len() as OpId
    }

    /// Adds to the operation that `push` is given next.
    pub fn touch(&mut self, span: Span, how: Use) {
        self.program.registers.push((span, how));
    }

    pub fn push(&mut self, mut op: Op<'a>) {
        let start = self.program.ops.last().map_or(0, |last| last.registers.end);
        op.registers = start..self.program.registers.len() as u32;
        let has_result = self
            .program
            .registers_of(&op)
            .iter()
            .any(|(_, how)| *how == Use::Write);
        op.traits.set(Traits::RETURNS, has_result);
        self.program.ops.push(op);
    }

    pub fn vcc(&self) -> Span {
        if self.program.hardware.is_wave32 {
            Span::VCC_LO
        } else {
            Span::VCC
        }
    }

    /// What a wait instruction with this immediate waits for.
    pub fn decode_wait(&self, form: WaitForm, immediate: i64) -> Wait {
        let generation = self.program.hardware.generation;
        match form {
            // RDNA4 ignores the old instruction's operand.
            WaitForm::Encoded(WaitOpcode::Combined) if generation >= Generation::Gfx12 => {
                self.full_wait()
            }
            WaitForm::Everything => self.full_wait(),
            WaitForm::Encoded(opcode) => opcode.decode(generation, immediate),
            WaitForm::WithRegister(counter) => {
                WaitOpcode::Single(counter).decode(generation, immediate)
            }
        }
    }

    fn full_wait(&self) -> Wait {
        Wait::drain(
            Counter::ALL
                .into_iter()
                .filter(|counter| self.program.hardware.capacity(*counter) > 0),
        )
    }

    pub fn message_traits(&self, message: i64) -> Traits {
        match self.program.hardware.has_gs_done {
            true if message & 0xf == GS_DONE => Traits::GS_DONE,
            false if message & 0xff == DEALLOC_VGPRS => Traits::DEALLOCATES,
            _ => Traits::empty(),
        }
    }

    /// For `s_trap`, given its number.
    pub fn pass_trap_arguments(&mut self, trap: Option<i64>) {
        if self.program.hardware.traps_take_queue && trap == Some(FATAL_TRAP) {
            self.touch(Span::QUEUE_POINTER, Use::Read);
        }
    }

    /// For `s_setreg`, given the register's number and the value where they are known.
    pub fn set_register(&mut self, op: &mut Op, register: Option<i64>, value: Option<i64>) {
        let hardware = &mut self.program.hardware;
        if hardware.has_split_counters
            && register.is_some_and(|field| field & 0x7ff == SCHED_MODE_REGISTER)
        {
            op.kind = Kind::ModeSwitch;
            *hardware = hardware.with_expert_mode(value.is_none_or(|mode| mode & 3 != 0));
        }
    }

    pub fn finish(mut self, role: Role) -> Program<'a> {
        if !self.program.hardware.is_expert {
            // Outside expert mode these fields work around spacing hazards.
            for op in &mut self.program.ops {
                (op.wait[Counter::VaVdst], op.wait[Counter::VmVsrc]) = (None, None);
            }
        }
        self.edges.dead_ends.sort_unstable();
        Program {
            role,
            flow: Flow::new(&self.program.ops, &self.edges),
            ..self.program
        }
    }
}

pub(super) fn scheduling_register(name: &str) -> Option<i64> {
    name.to_ascii_uppercase()
        .ends_with("SCHED_MODE")
        .then_some(SCHED_MODE_REGISTER)
}

pub(super) fn named_message(name: &str) -> Option<i64> {
    let known = [
        ("MSG_DEALLOC_VGPRS", DEALLOC_VGPRS),
        ("MSG_GS_DONE", GS_DONE),
    ];
    known
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name))
        .map(|(_, id)| *id)
}

/// The traits for gfx12's `scope` field.
pub(super) fn scope_traits(scope: i64) -> Traits {
    match scope {
        0 => Traits::empty(),
        1 => Traits::COHERENT,
        2 => Traits::COHERENT | Traits::AGENT_SCOPE,
        _ => Traits::COHERENT | Traits::AGENT_SCOPE | Traits::SYSTEM_SCOPE,
    }
}
