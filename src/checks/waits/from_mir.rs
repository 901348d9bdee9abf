//! MIR to operations.

use rustc_hash::FxHashMap;

use super::builder::{Builder, scope_traits};
use super::from_asm::add_statements;
use super::hardware::{EXPERT_MODE, Hardware};
use super::inline_asm::expand;
use super::intent::{Fence, Memory, Order};
use super::opcode::{Action, Cache, Dialect, Kind, Opcode, Traits, Unit, WaitForm, classify};
use super::program::{Gap, Op, OpId, Origin, Program, Role, Use};
use super::span::Span;
use crate::gpu::{Counter, Register, Wait};
use crate::syntax::asm::parse_fragment;
use crate::syntax::mir::{Facts, Function, Instr, Operand, Reg, RegFlags, RegOperand};

/// Prefixes of the opcodes that emit no code.
const SILENT: [&str; 20] = [
    "ASYNCMARK",
    "WAIT_ASYNCMARK",
    "BUNDLE",
    "KILL",
    "IMPLICIT_DEF",
    "DBG_",
    "CFI_",
    "EH_LABEL",
    "GC_LABEL",
    "LIFETIME_",
    "PSEUDO_PROBE",
    "ARITH_FENCE",
    "FAKE_USE",
    "RELOC_NONE",
    "MEMBARRIER",
    "CONVERGENCECTRL_",
    "IGLP_OPT",
    "SCHED_",
    "SI_MASKED_UNREACHABLE",
    "WAVE_BARRIER",
];
const POSITIONS: std::ops::RangeInclusive<i64> = 12..=16;
const PARAMETERS: std::ops::RangeInclusive<i64> = 32..=63;

impl<'a> Program<'a> {
    /// `facts` describe the instructions by the ids that they carry.
    pub fn from_mir(function: &'a Function, facts: &Facts) -> Result<Program<'a>, Gap> {
        let is_expert = facts
            .options
            .switch(EXPERT_MODE)
            .unwrap_or(facts.attributes.value(EXPERT_MODE) == Some("true"));
        let hardware = Hardware::new(&facts.subtarget).with_expert_mode(is_expert);
        let size = function
            .blocks
            .iter()
            .map(|block| block.instrs.len() + 1)
            .sum();
        let mut reader = Reader {
            builder: Builder::new(hardware, size),
            facts,
            jumps: Vec::new(),
        };
        let mut starts = FxHashMap::default();
        for (index, (block, successors)) in function
            .blocks
            .iter()
            .zip(function.successor_indices())
            .enumerate()
        {
            starts.insert(block.number, reader.builder.next_id());
            reader.builder.push(Op::new(
                Kind::Label,
                Traits::empty(),
                Origin::Block(block.number),
            ));
            let known = reader.jumps.len();
            block
                .instrs
                .iter()
                .try_for_each(|instr| reader.add(instr))?;
            let last = reader.builder.next_id() - 1;
            // Tests list successors that no branch names.
            for number in successors
                .iter()
                .filter(|next| **next != index + 1)
                .map(|next| function.blocks[*next].number)
            {
                if reader.jumps[known..]
                    .iter()
                    .all(|(_, target)| *target != number)
                {
                    reader.jumps.push((last, number));
                }
            }
            reader
                .builder
                .edges
                .dead_ends
                .extend((!successors.contains(&(index + 1))).then_some(last));
        }
        let Reader {
            mut builder, jumps, ..
        } = reader;
        for (from, number) in jumps {
            let to = starts.get(&number).ok_or_else(|| Gap {
                reason: format!("it jumps to bb.{number}, which does not exist"),
                line: builder.program.line(from),
            })?;
            builder.edges.jumps.push((from, *to));
        }
        builder.program.knows_intent = true;
        let is_entry =
            facts.is_entry_point() || function.property("isEntryFunction") == Some("true");
        let mut program = builder.finish(if is_entry { Role::Shader } else { Role::Callee });
        program.find_addresses(facts);
        Ok(program)
    }
}

struct Reader<'a, 'f> {
    builder: Builder<'a>,
    facts: &'f Facts,
    /// To a block's number.
    jumps: Vec<(OpId, u32)>,
}

fn gap(instr: &Instr, problem: &str) -> Gap {
    Gap {
        reason: format!("`{}` {problem}", instr.opcode),
        line: instr.line,
    }
}

impl<'a> Reader<'a, '_> {
    fn add(&mut self, instr: &'a Instr) -> Result<(), Gap> {
        let Some(mut opcode) = classify(instr.opcode, Dialect::Mir) else {
            return self.add_unclassed(instr);
        };
        let mut op = Op::new(opcode.kind, Traits::empty(), Origin::Mir(instr));
        self.read_immediates(instr, &mut opcode, &mut op)
            .ok_or_else(|| gap(instr, "has an operand that cannot be worked out"))?;
        if opcode.kind == Kind::Branch
            && instr
                .uses()
                .any(|condition| condition.flags.contains(RegFlags::UNDEF))
        {
            opcode.traits -= Traits::READS_VCCZ;
        }
        op.traits |= opcode.traits;
        self.read_registers(instr, opcode)?;
        if let Kind::Memory(..) = op.kind
            && let Some(mut memory) = Memory::of(instr, self.facts)
        {
            if memory.order.is_none() && instr.memory.iter().any(|each| each.ordering.is_some()) {
                return Err(gap(instr, "has an unknown scope"));
            }
            // From LLVM 23 a direct load's last operand says whether it is asynchronous.
            memory.is_async = matches!(op.kind, Kind::Memory(_, Action::DirectLoad))
                && self.facts.options.llvm_major >= 23
                && instr.immediates().next_back() == Some(1);
            op.memory = Some(self.builder.program.memory.len() as u32);
            self.builder.program.memory.push(memory);
        }
        if matches!(op.kind, Kind::Jump | Kind::Branch) {
            let targets = instr.operands.iter().filter_map(|operand| match operand {
                Operand::Block(number) => Some((self.builder.next_id(), *number)),
                _ => None,
            });
            self.jumps.extend(targets);
        }
        self.builder.push(op);
        Ok(())
    }

    fn add_unclassed(&mut self, instr: &'a Instr) -> Result<(), Gap> {
        if instr.is_inline_asm() {
            return self.add_inline_assembly(instr);
        }
        if instr.opcode == "ATOMIC_FENCE" {
            let order = Order::of_fence(instr, self.facts)
                .ok_or_else(|| gap(instr, "has an unknown ordering or scope"))?;
            let program = &mut self.builder.program;
            program.add_fence(Fence {
                op: program.ops.len() as OpId - 1,
                is_after: true,
                order,
            });
            return Ok(());
        }
        let is_silent = SILENT.iter().any(|prefix| instr.opcode.starts_with(prefix));
        is_silent
            .then_some(())
            .ok_or_else(|| gap(instr, "is an unknown instruction"))
    }

    fn add_inline_assembly(&mut self, instr: &'a Instr) -> Result<(), Gap> {
        let text = expand(instr)
            .ok_or_else(|| gap(instr, "has operands that cannot be put into its text"))?;
        let statements = parse_fragment(&text);
        // What it declares counts from the first instruction that is not a wait.
        let is_wait = |name: &str| {
            classify(name, Dialect::Assembly).is_some_and(|opcode| opcode.kind == Kind::Wait)
        };
        let (waits, rest) = statements.split_at(
            statements
                .iter()
                .take_while(|each| is_wait(each.mnemonic()))
                .count(),
        );
        let add = |builder: &mut Builder<'a>, statements| {
            let start = builder.program.ops.len();
            let subroutines = add_statements(builder, statements, Traits::INLINE, None, |each| {
                Origin::Inline(instr, each.text.as_ref().into())
            })
            .map_err(|gap| Gap {
                reason: format!("in inline assembly, {}", gap.reason),
                line: instr.line,
            })?;
            let leaves = builder.program.ops[start..]
                .iter()
                .any(|op| op.kind == Kind::TailCall);
            if leaves || !subroutines.calls.is_empty() {
                return Err(gap(instr, "has a subroutine or a computed jump"));
            }
            Ok(())
        };
        add(&mut self.builder, waits)?;
        for operand in instr
            .regs()
            .filter(|operand| operand.is_def() || !operand.is_implicit())
        {
            if let Some(span) = operand.physical().and_then(Span::new) {
                self.builder.touch(
                    span,
                    if operand.is_def() {
                        Use::Write
                    } else {
                        Use::Read
                    },
                );
            }
        }
        self.builder.push(Op::new(
            Kind::InlineAssembly,
            Traits::INLINE,
            Origin::Mir(instr),
        ));
        add(&mut self.builder, rest)
    }

    /// `None` if an operand that the rules depend on is not a number.
    fn read_immediates(&mut self, instr: &Instr, opcode: &mut Opcode, op: &mut Op) -> Option<()> {
        let (first, from_end) = (
            || instr.immediates().next(),
            |nth| instr.immediates().nth_back(nth),
        );
        let has_scopes = self.builder.program.hardware.has_split_counters;
        let scope = |policy: i64| scope_traits(policy >> 3 & 3);
        match opcode.kind {
            Kind::Wait => {
                let adds_register = instr.regs().any(|operand| {
                    matches!(operand.physical(), Some(Register::Range(_))) && !operand.is_implicit()
                });
                op.wait = match opcode.wait? {
                    _ if adds_register => Wait::NONE,
                    WaitForm::Everything => self.builder.decode_wait(WaitForm::Everything, 0),
                    form => self.builder.decode_wait(form, first()?),
                };
            }
            Kind::Memory(Unit::Lds, action) if from_end(1).is_some() && from_end(0) != Some(0) => {
                op.kind = Kind::Memory(Unit::Gds, action);
            }
            Kind::Memory(_, Action::Untracked) => {}
            Kind::Memory(Unit::Buffer, _) if has_scopes => opcode.traits |= scope(from_end(1)?),
            Kind::Memory(Unit::Global | Unit::Scratch | Unit::Flat, _)
            | Kind::Cache(Cache::WriteBack | Cache::Invalidate)
                if has_scopes =>
            {
                opcode.traits |= scope(from_end(0)?);
            }
            Kind::Message if opcode.results == 0 => {
                opcode.traits |= self.builder.message_traits(first()?);
            }
            Kind::Export => {
                let target = first()?;
                opcode
                    .traits
                    .set(Traits::POSITION, POSITIONS.contains(&target));
                opcode
                    .traits
                    .set(Traits::PARAMETER, PARAMETERS.contains(&target));
            }
            Kind::SplitBarrier => op.barrier = first().map(|id| id as i8),
            Kind::Valu(_) if opcode.traits.contains(Traits::INTERPOLATES) => {
                let form = WaitForm::WithRegister(Counter::Exp);
                op.wait = self.builder.decode_wait(form, from_end(0)?);
            }
            Kind::Salu if instr.opcode.starts_with("S_SETREG") => {
                self.builder.set_register(op, from_end(0)?, from_end(1));
            }
            Kind::Trap => self.builder.pass_trap_arguments(first()?),
            Kind::IndirectJump => op.kind = Kind::TailCall,
            _ => {}
        }
        Some(())
    }

    fn read_registers(&mut self, instr: &Instr, opcode: Opcode) -> Result<(), Gap> {
        let is_load = matches!(opcode.kind, Kind::Memory(_, Action::Load));
        let data = data_operand(instr, opcode);
        for operand in instr.regs() {
            let register = match operand.reg {
                Reg::Physical(register) => register,
                Reg::None => continue,
                _ => {
                    return Err(gap(
                        instr,
                        "has virtual registers, and waits come after register allocation",
                    ));
                }
            };
            let Some(span) = Span::new(register) else {
                continue;
            };
            let is_real = match register {
                _ if !operand.is_implicit() => {
                    opcode.kind != Kind::Export || !operand.flags.contains(RegFlags::UNDEF)
                }
                // The others are there for the register allocator.
                Register::Range(_) => opcode.traits.contains(Traits::INDEXED),
                Register::Special(_) => {
                    operand.is_def() || span.overlaps(Span::VCC) || span == Span::SCC
                }
            };
            let span = if operand.is_implicit() && span == Span::VCC {
                self.builder.vcc()
            } else {
                span
            };
            // A 16-bit load names its result again, though keeping the other half is no read (rs 8628).
            let is_kept = is_load
                && instr
                    .defs()
                    .next()
                    .is_some_and(|result| result.reg == operand.reg)
                && instr
                    .regs()
                    .filter(|each| !each.is_implicit())
                    .last()
                    .is_some_and(|last| std::ptr::eq(last, operand))
                && instr.opcode.contains("_D16")
                && !instr.opcode.ends_with("_t16");
            match () {
                _ if !is_real => {}
                _ if operand.is_def() => self.builder.touch(span.narrowed(opcode.half), Use::Write),
                _ if is_kept => {}
                _ if data.is_some_and(|data| std::ptr::eq(data, operand)) => {
                    self.builder.touch(span.narrowed(opcode.half), Use::Data)
                }
                _ => self.builder.touch(span, Use::Read),
            }
        }
        Ok(())
    }
}

/// What a store or an atomic sends to memory.
fn data_operand(instr: &Instr, opcode: Opcode) -> Option<&RegOperand> {
    let Kind::Memory(unit, Action::Store | Action::Atomic) = opcode.kind else {
        return None;
    };
    let mut sources = instr.uses().filter(|operand| !operand.is_implicit());
    sources.nth(usize::from(matches!(
        unit,
        Unit::Lds | Unit::Gds | Unit::Global | Unit::Flat
    )))
}
