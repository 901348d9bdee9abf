//! The atomics and fences of a function, in the IR that the user gave.

use crate::checks::waits::{Order, Touch};
use crate::graph::{BlockId, Dominators, Graph};
use crate::isa::Action;
use crate::syntax::ir::{
    self, Callee, Function, Instruction, Module, Opcode, Primitive, Type, Value,
};
use crate::syntax::mir::Ordering;

/// An atomic or a fence.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// `None` for a fence.
    pub action: Option<Action>,
    pub order: Order,
    /// Some vector instruction must become of it, with the bits of its scope.
    pub is_cached: bool,
    /// It goes through a buffer fat pointer.
    pub is_buffer: bool,
    /// Its block, or `None` if that lies on every path through the function. Requests that are
    /// equal in this run together, so no instruction can stand for two of them.
    pub block: Option<BlockId>,
    pub line: u32,
}

#[derive(Debug, Default)]
pub struct Source {
    /// Those that some path reaches.
    pub requests: Vec<Request>,
    /// The action of each access to a buffer, atomic or not, reached or not.
    pub buffer_accesses: Vec<Action>,
    pub has_noalias_parameter: bool,
}

/// A quick test that spares most modules, and most functions, from being parsed.
pub fn may_synchronize(ir: &str) -> bool {
    ["atomic", "cmpxchg", "fence"]
        .iter()
        .any(|word| memchr::memmem::find(ir.as_bytes(), word.as_bytes()).is_some())
}

impl Source {
    /// The error says what could not be read. The compiler makes some functions that the IR lacks.
    pub fn of(module: &Module, name: &str) -> Result<Source, String> {
        let (Some(symbol), Some(text)) = (module.symbol(name), module.definition(name)) else {
            return Ok(Source::default());
        };
        if !may_synchronize(text) {
            return Ok(Source::default());
        }
        let function = module
            .function(symbol)
            .map_err(|error| format!("its IR cannot be read: {error}"))?;
        // The compiler may find that a generic pointer is to LDS or scratch, which have no caches.
        let may_narrow = ["addrspace(3)", "addrspace(5)", "llvm.assume"]
            .iter()
            .any(|clue| text.contains(clue));
        let graph = live_graph(&function);
        let after = Dominators::towards_exits(&graph);
        let parameters = &function.header.parameters;
        let mut source = Source {
            has_noalias_parameter: parameters.iter().any(|it| it.attributes.has("noalias")),
            ..Source::default()
        };
        for (index, block) in function.blocks.iter().enumerate() {
            let to_buffers = block.instructions.iter().filter_map(buffer_action);
            source.buffer_accesses.extend(to_buffers);
            let id = BlockId::new(index);
            if !graph.is_reached_from_entry(id) {
                continue;
            }
            let group = (!after.dominates(id, BlockId::ENTRY)).then_some(id);
            for instruction in block.instructions.iter().take_while(|it| !stops(it)) {
                if !may_narrow || access(instruction).is_none_or(|(_, space)| space != GENERIC) {
                    source.requests.extend(request(module, instruction, group));
                }
            }
        }
        Ok(source)
    }
}

const GENERIC: u32 = 0;

fn is_buffer(space: u32) -> bool {
    matches!(space, 7 | 9)
}

/// What an instruction does to memory, and in which address space.
fn access(instruction: &Instruction) -> Option<(Action, u32)> {
    let (action, pointer) = match instruction.opcode {
        Opcode::Load => (Action::Load, 0),
        Opcode::Store => (Action::Store, 1),
        Opcode::AtomicRmw(_) | Opcode::CmpXchg => (Action::Atomic, 0),
        _ => return None,
    };
    match instruction.operands.get(pointer)?.ty {
        Type::Primitive(Primitive::Pointer(space)) => Some((action, space)),
        _ => None,
    }
}

/// The action of an access through a buffer fat pointer or a buffer intrinsic.
fn buffer_action(instruction: &Instruction) -> Option<Action> {
    const INTRINSICS: [(&str, Action); 3] = [
        ("buffer.load", Action::Load),
        ("buffer.store", Action::Store),
        ("buffer.atomic", Action::Atomic),
    ];
    if let Some(name) = callee(instruction) {
        // These become scalar loads and loads to LDS, which no atomic does.
        if name.contains(".s.buffer.") || name.ends_with(".lds") {
            return None;
        }
        let row = INTRINSICS.iter().find(|(word, _)| name.contains(word));
        return row.map(|(_, action)| *action);
    }
    let (action, space) = access(instruction)?;
    is_buffer(space).then_some(action)
}

/// `None` for a plain access, and for a scope that the compiler will refuse.
fn request(module: &Module, instruction: &Instruction, block: Option<BlockId>) -> Option<Request> {
    let atomicity = instruction.atomicity.as_deref()?;
    let access = access(instruction);
    let spaces = access.map_or(Touch::ALL_SPACES, |(_, space)| Touch::of_space(space));
    if spaces == Touch::CONSTANT {
        return None;
    }
    let mut order = Order::new(
        Ordering::from_keyword(atomicity.ordering)?,
        atomicity.scope,
        spaces,
    )?;
    order.acquires |= Ordering::from_keyword(atomicity.failure).is_some_and(Ordering::acquires);
    let action = access.map(|(action, _)| action);
    order.acquires &= action != Some(Action::Store);
    order.releases &= action != Some(Action::Load);
    if let Some(node) = instruction.attachments.get("mmra") {
        // Every tag is granted, whichever version of LLVM brought it.
        order.relax(&module.tags(node), action.is_none(), |_| true);
    }
    // A compiler may turn an update that changes nothing into a load.
    let is_idle = matches!(instruction.opcode, Opcode::AtomicRmw(operation) if operation != "xchg")
        && matches!(instruction.operands.get(1)?.integer(), Some(0 | -1));
    Some(Request {
        action,
        order,
        is_cached: action.is_some() && spaces.contains(Touch::GLOBAL) && !is_idle,
        is_buffer: access.is_some_and(|(_, space)| is_buffer(space)),
        block,
        line: instruction.line,
    })
}

fn callee<'a>(instruction: &'a Instruction) -> Option<&'a str> {
    match &instruction.opcode {
        Opcode::Call(call) => match &call.callee {
            Callee::Value(Value::Global(name)) => Some(name),
            _ => None,
        },
        _ => None,
    }
}

/// Whether the wave ends here, so that the compiler may drop what follows.
fn stops(instruction: &Instruction) -> bool {
    matches!(
        callee(instruction),
        Some("llvm.trap" | "llvm.amdgcn.endpgm")
    )
}

/// The control flow, less the edges that a compiler can see at a glance will not be taken.
fn live_graph(function: &Function) -> Graph {
    let successors = |block: &ir::Block| -> Vec<usize> {
        let last = block.instructions.last();
        let condition = last.and_then(|last| last.operands.first());
        let is_decided = condition.is_some_and(|it| !matches!(it.value, Value::Local(_)));
        let mut targets = block.successors();
        if block.instructions.iter().any(stops) {
            targets = &[];
        } else if is_decided {
            // The compiler may take `poison` either way.
            targets = match (
                last.map(|it| &it.opcode),
                condition.and_then(|it| it.integer()),
            ) {
                (Some(Opcode::Branch(_)), Some(0)) => &targets[1..],
                (Some(Opcode::Branch(_)), Some(_)) => &targets[..1],
                _ => &[],
            };
        }
        targets.iter().map(|target| target.0 as usize).collect()
    };
    Graph::of_indices(&function.blocks.iter().map(successors).collect::<Vec<_>>())
}
