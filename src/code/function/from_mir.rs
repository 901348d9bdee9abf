//! A function of MIR, after register allocation, to items.

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::from_asm::add_statements;
use super::inline_asm::expand;
use super::item::{Context, Gap, Item, ItemId, Origin};
use super::{Entry, Function};
use crate::code::Instruction;
use crate::gpu::Subtarget;
use crate::isa::{Class, Opcode};
use crate::syntax::asm::{Statement, parse_fragment};
use crate::syntax::mir::{self, Facts, Instr, Operand};

impl<'a> Function<'a> {
    pub fn from_mir(function: &'a mir::Function, facts: &Facts) -> Result<Function<'a>, Gap> {
        let size = function.blocks.iter().map(|block| block.instrs.len() + 1);
        let mut reader = Reader {
            builder: Builder::new(&facts.subtarget, size.sum()),
            jumps: Vec::new(),
            fences: Vec::new(),
        };
        let mut starts = FxHashMap::default();
        for (index, successors) in function.successor_indices().iter().enumerate() {
            starts.insert(function.blocks[index].number, reader.builder.next_id());
            reader.add_block(function, index, successors)?;
        }
        let Reader {
            mut builder,
            jumps,
            fences,
        } = reader;
        for (from, number) in jumps {
            let Some(to) = starts.get(&number) else {
                let problem = format!("jumps to bb.{number}, which does not exist");
                return Err(builder.item(from).origin.gap(problem));
            };
            builder.edges.jumps.push((from, *to));
        }
        let is_entry =
            facts.is_entry_point() || function.property("isEntryFunction") == Some("true");
        let entry = if is_entry {
            Entry::Shader
        } else {
            Entry::Callee
        };
        Ok(Function {
            fences,
            ..builder.finish(Subtarget::clone(&facts.subtarget), entry)
        })
    }
}

struct Reader<'a> {
    builder: Builder<'a>,
    /// From an item to a block's number.
    jumps: Vec<(ItemId, u32)>,
    fences: Vec<(ItemId, &'a Instr)>,
}

impl<'a> Reader<'a> {
    fn add_block(
        &mut self,
        function: &'a mir::Function,
        index: usize,
        successors: &[usize],
    ) -> Result<(), Gap> {
        let block = &function.blocks[index];
        let label = Item::marker(Class::Label, Context::empty(), Origin::Block(block.number));
        self.builder.items.push(label);
        let earlier_jumps = self.jumps.len();
        for instr in &block.instrs {
            self.add(instr)?;
        }
        let last = self.builder.next_id() - 1;
        // Tests list successors that no branch names.
        for &successor in successors {
            let number = function.blocks[successor].number;
            let is_named = self.jumps[earlier_jumps..]
                .iter()
                .any(|(_, to)| *to == number);
            if successor != index + 1 && !is_named {
                self.jumps.push((last, number));
            }
        }
        if !successors.contains(&(index + 1)) {
            self.builder.edges.dead_ends.push(last);
        }
        Ok(())
    }

    fn add(&mut self, instr: &'a Instr) -> Result<(), Gap> {
        let origin = Origin::Mir(instr);
        let lifted = Instruction::from_mir(instr, self.builder.target);
        let instruction = lifted.map_err(|problem| origin.gap(problem))?;
        let mut class = instruction.class;
        match class {
            Class::Silent => return Ok(()),
            Class::Fence => {
                self.fences.push((self.builder.next_id() - 1, instr));
                return Ok(());
            }
            Class::InlineAssembly => return self.add_inline_assembly(instr, instruction),
            Class::Fork => return Err(origin.gap(super::jumps::FORKS)),
            Class::IndirectJump => class = Class::TailCall,
            Class::Jump | Class::Branch => {
                for operand in instr.operands.iter() {
                    if let Operand::Block(number) = operand {
                        self.jumps.push((self.builder.next_id(), *number));
                    }
                }
            }
            _ => {}
        }
        self.builder.items.push(Item {
            class,
            instruction: Some(instruction),
            context: Context::empty(),
            origin,
        });
        Ok(())
    }

    /// `declared` has the registers of its constraints. They count from the first instruction that
    /// is not a wait.
    fn add_inline_assembly(&mut self, instr: &'a Instr, declared: Instruction) -> Result<(), Gap> {
        let origin = Origin::Mir(instr);
        let Some(text) = expand(instr) else {
            return Err(origin.gap("has operands that cannot be put into its text"));
        };
        let statements = parse_fragment(&text);
        let is_wait = |statement: &&Statement| {
            let meaning = Opcode::named(statement.mnemonic(), self.builder.target.gpu);
            meaning.is_some_and(|meaning| meaning.opcode.class == Class::Wait)
        };
        let (waits, rest) = statements.split_at(statements.iter().take_while(is_wait).count());
        self.add_inline_statements(instr, waits)?;
        self.builder.items.push(Item {
            class: Class::InlineAssembly,
            instruction: Some(declared),
            context: Context::INLINE,
            origin,
        });
        self.add_inline_statements(instr, rest)
    }

    fn add_inline_statements(
        &mut self,
        instr: &'a Instr,
        statements: &[Statement],
    ) -> Result<(), Gap> {
        let start = self.builder.items.len();
        let origin = |statement: &Statement| Origin::Inline(instr, statement.text.as_ref().into());
        let subroutines =
            add_statements(&mut self.builder, statements, Context::INLINE, None, origin)?;
        let leaves = self.builder.items[start..]
            .iter()
            .any(|item| item.class == Class::TailCall);
        if leaves || !subroutines.calls.is_empty() {
            return Err(Origin::Mir(instr).gap("has a subroutine or a computed jump"));
        }
        Ok(())
    }
}
