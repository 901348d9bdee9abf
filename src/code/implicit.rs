//! Completes an instruction with what its text leaves unsaid, in assembly and MIR alike.

use super::modifiers::{Part, Rest};
use super::operand::Builtin;
use super::{Access, Control, Flags, Instruction, Operand, Role, Target, Value};
use crate::gpu::{Generation, Half, Span, Wait};
use crate::isa::{Action, Class, Effects, Operation, Place, Unit};

impl Target {
    pub fn vcc(self) -> Span {
        if self.is_wave32 {
            Span::VCC_LO
        } else {
            Span::VCC
        }
    }

    pub fn exec(self) -> Span {
        if self.is_wave32 {
            Span::EXEC_LO
        } else {
            Span::EXEC
        }
    }

    /// Before gfx10, `v_cmpx` writes a result besides EXEC.
    pub(super) fn exec_compares_have_results(self) -> bool {
        self.generation() < Generation::Gfx10
    }

    /// Until gfx942 and gfx11 made it the hardware's own, a program sets up FLAT_SCRATCH.
    fn has_flat_scratch_register(self) -> bool {
        self.generation() < Generation::Gfx11 && self.generation() != Generation::Gfx942
    }
}

impl Instruction {
    pub(super) fn complete(&mut self, target: Target) {
        self.class = self.modified_class();
        self.settle_control(target);
        self.settle_offset();
        self.settle_halves();
        self.settle_accesses();
        self.add_implicit_registers(target);
    }

    fn modified_class(&self) -> Class {
        match self.opcode.class {
            Class::Memory(Unit::Lds, action) if self.modifiers.has(Flags::GDS) => {
                Class::Memory(Unit::Gds, action)
            }
            Class::Memory(unit, Action::Load) if self.modifiers.has(Flags::LDS) => {
                Class::Memory(unit, Action::DirectLoad)
            }
            class => class,
        }
    }

    fn settle_control(&mut self, target: Target) {
        if self.opcode.operation == Operation::WaitIdle {
            self.control = Control::idle(target.generation());
        }
        // The register's value is added to the count, so nothing is known to be done afterwards.
        if self.class == Class::Wait && self.operands.iter().any(|operand| operand.span().is_some())
        {
            self.control = Control::Wait(Wait::NONE);
        }
    }

    /// The offset of a scalar access is an operand if it is a register, and else a modifier.
    fn settle_offset(&mut self) {
        if !matches!(self.class, Class::Memory(Unit::Scalar, _) | Class::Cache(_)) {
            return;
        }
        let offset = &mut self.modifiers.offset;
        self.operands
            .retain(|operand| match (operand.role, operand.value) {
                (Role::Offset, Value::Null) => false,
                (Role::Offset, Value::Constant(bits)) => {
                    *offset = offset.wrapping_add(bits as i32);
                    false
                }
                _ => true,
            });
    }

    /// A 16-bit load writes half of its register, and a narrow store reads half of its own.
    fn settle_halves(&mut self) {
        let Class::Memory(unit, action) = self.class else {
            return;
        };
        let is_narrow = |place| {
            let mut slots = self.opcode.slots().iter();
            slots.any(|slot| slot.place == place && slot.ty.total_bits() <= 16)
        };
        let half = if self.opcode.has(Effects::HIGH_HALF) {
            Half::High
        } else if self.opcode.has(Effects::LOW_HALF)
            || action == Action::Store && is_narrow(Place::Data)
        {
            Half::Low
        } else {
            return;
        };
        for operand in &mut self.operands {
            if let (Role::Result | Role::Data(0), Some(span)) = (operand.role, operand.span())
                && unit != Unit::Scalar
            {
                operand.value = Value::Register(span.narrowed(Some(half)));
                // Keeping the other half is no read of it (ROCm/rocm-systems#8628).
                if operand.is_written() {
                    operand.access = Access::Write;
                }
            }
        }
    }

    /// Some results are read too, and some inputs are written.
    fn settle_accesses(&mut self) {
        let keeps_lanes = self.modifiers.dpp.is_some_and(|dpp| {
            let may_lack_source = !dpp.reads_zero && !dpp.fetches_inactive;
            may_lack_source || dpp.row_mask & dpp.bank_mask != 15
        });
        let keeps_part = self
            .modifiers
            .sdwa
            .is_some_and(|sdwa| sdwa.rest_of_result == Rest::Kept && sdwa.result != Part::Whole);
        let mut addresses = 0;
        for operand in &mut self.operands {
            match operand.role {
                Role::Result
                    if (keeps_lanes || keeps_part)
                        && operand.span().is_some_and(Span::is_vector) =>
                {
                    operand.access = Access::ReadAndWrite;
                }
                Role::Address if self.opcode.has(Effects::REWRITES_RAY) => {
                    addresses += 1;
                    if matches!(addresses, 3 | 4) {
                        operand.access = Access::ReadAndWrite;
                    }
                }
                _ => {}
            }
        }
    }

    fn add_implicit_registers(&mut self, target: Target) {
        let has = |effects| self.opcode.has(effects);
        let reads = |builtin| {
            self.operands
                .iter()
                .any(|operand| operand.value == Value::Builtin(builtin))
        };
        let reads_exec = has(Effects::READS_EXEC)
            || self.class.is_vector() && !has(Effects::IGNORES_EXEC)
            || reads(Builtin::ExecIsZero);
        let reads_m0 = has(Effects::READS_M0)
            || reads(Builtin::LdsDirect)
            || self.modifiers.has(Flags::ROW_EN)
            || match self.class {
                Class::Memory(Unit::Gds, _) | Class::Memory(_, Action::DirectLoad) => true,
                // Before gfx9, M0 bounds the addresses in LDS.
                Class::Memory(Unit::Lds, action) => {
                    action != Action::Query && target.generation() < Generation::Gfx9
                }
                _ => false,
            };
        let may_be_scratch = matches!(self.class, Class::Memory(Unit::Flat | Unit::Scratch, _))
            || matches!(
                self.opcode.operation,
                Operation::LoadScratch | Operation::StoreScratch
            );
        // A scalar instruction with 64-bit operands works on all of EXEC, whatever the wave's size.
        let is_wide = self.class == Class::Salu
            && self
                .opcode
                .slots()
                .first()
                .is_some_and(|slot| slot.ty.bits == 64);
        let exec = if is_wide { Span::EXEC } else { target.exec() };
        let registers = [
            (Span::SCC, has(Effects::READS_SCC), has(Effects::WRITES_SCC)),
            (
                target.vcc(),
                has(Effects::READS_VCC) || reads(Builtin::VccIsZero),
                false,
            ),
            (exec, reads_exec, has(Effects::WRITES_EXEC)),
            (Span::M0, reads_m0, has(Effects::WRITES_M0)),
            (
                Span::FLAT_SCRATCH,
                may_be_scratch && target.has_flat_scratch_register(),
                false,
            ),
        ];
        for (span, is_read, is_written) in registers {
            let access = match (is_read, is_written) {
                (true, true) => Access::ReadAndWrite,
                (true, false) => Access::Read,
                (false, true) => Access::Write,
                (false, false) => continue,
            };
            self.operands
                .push(Operand::new(Role::Implicit, access, Value::Register(span)));
        }
    }

    /// A buffer, image or scalar atomic gives what it found in the registers of its data.
    pub(super) fn return_in_data(&mut self) {
        if let Some(data) = self.operand(Role::Data(0)) {
            self.operands
                .insert(0, Operand::new(Role::Result, Access::Write, data.value));
        }
    }
}
