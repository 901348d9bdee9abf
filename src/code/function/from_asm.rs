//! A function of assembly to items.

use super::builder::Builder;
use super::item::{Context, Gap, Item, ItemId, Origin};
use super::jumps::Jumps;
use super::subroutines::Subroutines;
use super::{Entry, Function};
use crate::code::Instruction;
use crate::code::banks::BankChanges;
use crate::gpu::{Counter, Feature, Subtarget, Wait};
use crate::isa::Class;
use crate::syntax::asm::{self, Body, Statement, Targets};

impl<'a> Function<'a> {
    pub fn from_assembly(
        function: &'a asm::Function<'a>,
        subtarget: &Subtarget,
    ) -> Result<Function<'a>, Gap> {
        let mut subtarget = subtarget.clone();
        if function.splits_workgroups {
            subtarget.set(Feature::TgSplit, true);
        }
        if let Some(is_wave64) = function.is_wave64 {
            subtarget.set(Feature::Wave32, !is_wave64);
        }
        let mut builder = Builder::new(&subtarget, function.statements.len() + 1);
        builder.edges.may_enter_anywhere = true;
        let subroutines = add_statements(
            &mut builder,
            &function.statements,
            Context::empty(),
            if function.is_compiled {
                function.end_address
            } else {
                None
            },
            Origin::Assembly,
        )?;
        let entry = settle_entry(function, &mut builder.items)?;
        if entry == Entry::Shader && runs_past_end(&builder.items) {
            let line = function
                .statements
                .last()
                .map_or(function.line, |last| last.line + 1);
            let epilog = Item::marker(Class::Epilog, Context::GUESSED, Origin::End(line));
            builder.items.push(epilog);
        }
        let targets = Targets::new(&function.statements);
        for start in &function.other_starts {
            let place = targets.position(*start, 0);
            builder.edges.entries.extend(place.map(|it| it as ItemId));
        }
        let originals = subroutines.expand(&mut builder)?;
        if function.is_wave64.is_none()
            && subtarget.has(Feature::Gfx10Insts)
            && let Some(is_wave32) = super::wave_size::is_wave32(&builder.items)
        {
            subtarget.set(Feature::Wave32, is_wave32);
        }
        Ok(Function {
            is_compiled: function.is_compiled,
            originals,
            ..builder.finish(subtarget, entry)
        })
    }
}

/// Assembly does not always say how a function is entered, so its code must tell.
fn settle_entry(function: &asm::Function, items: &mut [Item]) -> Result<Entry, Gap> {
    let drain = opening_drain(items);
    let has = |class| items.iter().any(|item| item.class == class);
    let looks_like_callee = drain.is_some() && function.is_whole && !has(Class::End);
    let entry = if function.is_kernel {
        Entry::Kernel
    } else if function.is_called || has(Class::Return) || looks_like_callee {
        Entry::Callee
    } else if function.is_whole {
        Entry::Shader
    } else {
        // An excerpt just stops.
        Entry::Kernel
    };
    let may_be_callee = entry == Entry::Callee || drain.is_some() && !function.is_kernel;
    if let Some(drain) = drain
        && may_be_callee
        && entry != Entry::Callee
    {
        items[drain].context |= Context::SHARED;
    }
    // Only the calling convention says what the code at the far end of a jump will do.
    let may_tail_call = may_be_callee || function.is_compiled && !function.is_kernel;
    match items.iter().find(|item| item.class == Class::TailCall) {
        Some(jump) if !may_tail_call => Err(jump
            .origin
            .gap("jumps to a place that cannot be worked out")),
        _ => Ok(entry),
    }
}

/// The wait with which a function of the calling convention starts.
fn opening_drain(items: &[Item]) -> Option<usize> {
    let may_come_first = |item: &Item| {
        matches!(item.class, Class::Label | Class::Hint)
            || item
                .instruction
                .as_ref()
                .is_some_and(Instruction::sets_scheduling_mode)
    };
    let first = items.iter().position(|item| !may_come_first(item))?;
    let drains = items[first]
        .wait()
        .covers(Wait::drain([Counter::Load, Counter::Ds]));
    drains.then_some(first)
}

fn runs_past_end(items: &[Item]) -> bool {
    let markers = items
        .iter()
        .rev()
        .take_while(|item| item.is_marker())
        .count();
    let last = items.iter().rfind(|item| !item.is_marker());
    markers > 1 || last.is_some_and(|last| !last.class.ends_flow() || last.class == Class::Return)
}

/// Adds a function's body, or a piece of inline assembly. `unreachable` is as for `Jumps`.
pub(super) fn add_statements<'a, 's>(
    builder: &mut Builder<'a>,
    statements: &'s [Statement<'s>],
    mut context: Context,
    unreachable: Option<u64>,
    origin: impl Fn(&'s Statement<'s>) -> Origin<'a>,
) -> Result<Subroutines, Gap> {
    let first = builder.next_id();
    let mut jumps = Jumps::new(statements, first, unreachable);
    let mut banks = BankChanges::default();
    for (index, statement) in statements.iter().enumerate() {
        let mut item = Item::marker(Class::Label, context, origin(statement));
        match statement.body {
            Body::Label => {}
            Body::Epilog => item.class = Class::Epilog,
            Body::InlineStart => (item.class, context) = (Class::InlineAssembly, Context::INLINE),
            Body::InlineEnd => (item.class, context) = (Class::InlineAssembly, Context::empty()),
            Body::Opaque(_) if jumps.is_dead_data(index, &builder.items) => item.class = Class::End,
            Body::Opaque(problem) => return Err(item.origin.gap(problem)),
            Body::Instruction(_) => {
                let lifted = Instruction::from_assembly(statement, builder.target);
                let instruction = lifted.map_err(|problem| item.origin.gap(problem))?;
                item.class = instruction.class;
                banks
                    .follow(index, item.instruction.insert(instruction))
                    .and_then(|()| jumps.follow(index, &mut item))
                    .map_err(|problem| item.origin.gap(problem))?;
            }
        }
        builder.items.push(item);
    }
    jumps.follow_pointers(builder);
    if let Some((from, _)) = jumps
        .edges
        .iter()
        .find(|(from, to)| !banks.agree(*from, *to))
    {
        let problem = "jumps to code that expects other VGPR banks";
        return Err(origin(&statements[*from]).gap(problem));
    }
    let subroutines = jumps.finish(builder)?;
    match subroutines.calls.first() {
        Some(call) if banks.are_switched() => {
            let problem = "calls a subroutine in code that switches VGPR banks";
            Err(builder.item(call.site).origin.gap(problem))
        }
        _ => Ok(subroutines),
    }
}
