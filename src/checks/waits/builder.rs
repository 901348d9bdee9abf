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
const MODE_REGISTER: i64 = 1;
const SCHED_MODE_REGISTER: i64 = 26;
/// In the mode register (llvm-project#169016).
const MULTI_GROUP_REPLAY_BIT: i64 = 25;

pub(super) struct Builder<'a> {
    pub program: Program<'a>,
    pub edges: Edges,
    /// Some instruction may turn on gfx1250's multi-group replay.
    pub enables_replay: bool,
}

impl<'a> Builder<'a> {
    pub fn new(hardware: Hardware, capacity: usize) -> Self {
        let program = Program {
            hardware,
            role: Role::Kernel,
            ops: Vec::with_capacity(capacity),
            knows_intent: false,
            has_copies: false,
            registers: Vec::with_capacity(3 * capacity),
            memory: Vec::new(),
            fences: Vec::new(),
            alias_answers: Default::default(),
            flow: Flow::default(),
        };
        Builder {
            program,
            edges: Edges::default(),
            enables_replay: false,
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
    pub fn pass_trap_arguments(&mut self, trap: i64) {
        if self.program.hardware.traps_take_queue && trap == FATAL_TRAP {
            self.touch(Span::QUEUE_POINTER, Use::Read);
        }
    }

    /// For `s_setreg`, given its encoded field, and the value if that is a constant.
    pub fn set_register(&mut self, op: &mut Op, field: i64, value: Option<i64>) {
        let (register, offset, width) = (field & 0x3f, field >> 6 & 0x1f, (field >> 11 & 0x1f) + 1);
        let hardware = &mut self.program.hardware;
        if hardware.has_split_counters && (register, offset) == (SCHED_MODE_REGISTER, 0) {
            op.kind = Kind::ModeSwitch;
            *hardware = hardware.with_expert_mode(value.is_none_or(|mode| mode & 3 != 0));
        }
        if register == MODE_REGISTER && (offset..offset + width).contains(&MULTI_GROUP_REPLAY_BIT) {
            let bit = MULTI_GROUP_REPLAY_BIT - offset;
            self.enables_replay |= value.is_none_or(|bits| bits >> bit & 1 != 0);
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

/// Encodes the arguments of `hwreg(register, offset, width)`.
pub(super) fn register_field(arguments: &str) -> Option<i64> {
    let mut parts = arguments.split(',').map(str::trim);
    let name = parts.next()?.to_ascii_uppercase();
    let register = match name.strip_prefix("HW_REG_") {
        Some("MODE" | "WAVE_MODE") => MODE_REGISTER,
        Some("SCHED_MODE" | "WAVE_SCHED_MODE") => SCHED_MODE_REGISTER,
        // No rule depends on the others.
        Some(_) => 0,
        None => number(&name)?,
    };
    let (offset, width) = match parts.next() {
        Some(offset) => (number(offset)?, number(parts.next()?)?),
        None => (0, 32),
    };
    Some(register | offset << 6 | (width - 1) << 11)
}

/// The number of the message in `sendmsg(message, ...)`, as far as the rules tell messages apart.
pub(super) fn message_number(arguments: &str) -> Option<i64> {
    let name = arguments.split(',').next()?.trim().to_ascii_uppercase();
    match name.strip_prefix("MSG_") {
        Some("DEALLOC_VGPRS") => Some(DEALLOC_VGPRS),
        Some("GS_DONE") => Some(GS_DONE),
        Some(_) => Some(0),
        None => number(&name),
    }
}

fn number(text: &str) -> Option<i64> {
    let parsed = match text.to_ascii_lowercase().strip_prefix("0x") {
        Some(digits) => u16::from_str_radix(digits, 16),
        None => text.parse(),
    };
    parsed.ok().map(i64::from)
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
