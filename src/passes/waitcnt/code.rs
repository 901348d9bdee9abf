//! The function while the pass works on it: borrowed instructions with waits in between.

use rustc_hash::FxHashMap;

use super::claim::{buckets, registers};
use super::marks::Channel;
use super::model::Model;
use super::operation::{Operation, Role};
use crate::gpu::{Wait, WaitOpcode};
use crate::passes::{Change, Unsupported};
use crate::syntax::mir::{
    Block, Bundling, Encoding, Function, Instr, InstrId, OpcodeInfo, Operand, Reg, RegFlags,
    RegOperand, Traits,
};

#[derive(Clone, Copy)]
pub struct WaitNode<'a> {
    pub opcode: WaitOpcode,
    pub immediate: i64,
    /// Asked for by an earlier pass, and ours to relax.
    pub is_soft: bool,
    pub origin: Origin<'a>,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Input(&'a Instr),
    /// With the instruction whose debug location it takes.
    New(Option<&'a Instr>),
}

#[derive(Clone, Copy)]
pub enum Node<'a> {
    /// Emits no code, so the waits on both sides of it are neighbours.
    Meta(Operation<'a>),
    Wait(WaitNode<'a>),
    /// A wait for so many asynchronous copies.
    CopyWait(Channel, u8, Origin<'a>),
    /// Waits for the copies before all but so many marks, and emits no code itself.
    AwaitMarks(usize, &'a Instr),
    /// A fence's request to wait for direct loads to LDS. Prints nothing.
    DirectLoadsDone,
    /// What a soft wait asked for before it was relaxed. Prints nothing.
    Obligation(Wait),
    /// A soft wait that has had nothing to do so far. It keeps its place for the next visit, and prints nothing.
    Idle(WaitNode<'a>),
    Work(Work<'a>),
}

#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub operation: Operation<'a>,
    pub origin: Origin<'a>,
    /// The wait on expcnt that an interpolation carries in its last operand.
    pub own_wait: Option<u8>,
    /// For the end of the program: its VGPRs can be given up first.
    pub releases_vgprs: bool,
}

impl<'a> Node<'a> {
    /// The instruction whose debug location a new neighbour before this node takes; `None` to
    /// look further.
    pub fn location(&self) -> Option<Option<&'a Instr>> {
        match self {
            Node::Meta(meta) => (!meta.instr.is_debug()).then_some(Some(meta.instr)),
            Node::AwaitMarks(_, instr) => Some(Some(instr)),
            Node::CopyWait(.., origin)
            | Node::Wait(WaitNode { origin, .. })
            | Node::Idle(WaitNode { origin, .. })
            | Node::Work(Work { origin, .. }) => match origin {
                Origin::Input(instr) => Some(Some(instr)),
                Origin::New(location) => Some(*location),
            },
            Node::DirectLoadsDone | Node::Obligation(_) => None,
        }
    }

    fn added(instr: &'static Instr, location: &'a Instr) -> Node<'a> {
        let operation = Operation {
            instr,
            encoding: Encoding::SALU,
            traits: Traits::empty(),
            role: Role::Plain,
            footprint: u128::MAX,
        };
        Node::Work(Work {
            operation,
            origin: Origin::New(Some(location)),
            own_wait: None,
            releases_vgprs: false,
        })
    }

    pub fn nop(location: &'a Instr) -> Node<'a> {
        thread_local!(static NOP: &'static Instr = Box::leak(Instr::new("S_NOP", [Operand::Imm(0)]).into()));
        Node::added(NOP.with(|nop| *nop), location)
    }

    /// Any whole write of vcc sets vccz right.
    pub fn rewrite_of_vcc(location: &'a Instr) -> Node<'a> {
        thread_local!(static COPY: &'static Instr = {
            let operands = [special("vcc", RegFlags::DEF), special("vcc", RegFlags::empty())];
            Box::leak(Instr::new("S_MOV_B64", operands).into())
        });
        Node::added(COPY.with(|copy| *copy), location)
    }
}

pub fn special(name: &'static str, flags: RegFlags) -> Operand {
    Operand::Reg(RegOperand::new(Reg::special(name), flags))
}

/// `instr`, at the source position of `location`.
pub fn located(mut instr: Instr, location: Option<&Instr>) -> Instr {
    let annotations = location
        .into_iter()
        .flat_map(|location| &location.annotations);
    instr.annotations.extend(
        annotations
            .filter(|(keyword, _)| *keyword == "debug-location")
            .cloned(),
    );
    instr
}

pub struct Code<'a> {
    pub blocks: Vec<Vec<Node<'a>>>,
}

impl<'a> Code<'a> {
    pub fn read(function: &'a Function, model: &Model) -> Result<Code<'a>, Unsupported> {
        let mut opcodes = Opcodes::default();
        let blocks = function
            .blocks
            .iter()
            .map(|block| read_block(block, &mut opcodes, model));
        Ok(Code {
            blocks: blocks.collect::<Result<_, _>>()?,
        })
    }

    /// The program ends that give up their VGPRs.
    pub fn releases(&self) -> Vec<Option<InstrId>> {
        let release = |node: &Node| match node {
            Node::Work(work) if work.releases_vgprs => Some(work.operation.instr.id),
            _ => None,
        };
        self.blocks.iter().flatten().filter_map(release).collect()
    }

    pub fn write(self, input: &Function, model: &Model) -> Function {
        let block = |(nodes, block): (Vec<Node>, &Block)| {
            let mut instrs = Vec::with_capacity(nodes.len());
            instrs.extend(nodes.iter().filter_map(|node| write_node(node, model)));
            // What stands before a member of a bundle is a member too.
            for index in (1..instrs.len()).rev() {
                if instrs[index].bundling == Bundling::Member
                    && instrs[index - 1].bundling == Bundling::Alone
                {
                    instrs[index - 1].bundling = Bundling::Member;
                }
            }
            let Block {
                number,
                label,
                successors,
                live_ins,
                ..
            } = block;
            Block {
                number: *number,
                label: label.clone(),
                successors: successors.clone(),
                live_ins: live_ins.clone(),
                instrs,
            }
        };
        let blocks = self
            .blocks
            .into_iter()
            .zip(&input.blocks)
            .map(block)
            .collect();
        Function {
            name: input.name.clone(),
            header: input.header.clone(),
            blocks,
            trailer: input.trailer.clone(),
        }
    }
}

/// By the address of the name, which is interned: a function repeats few opcodes many times.
type Opcodes = FxHashMap<(*const u8, usize), Option<(OpcodeInfo, Role)>>;

fn read_block<'a>(
    block: &'a Block,
    opcodes: &mut Opcodes,
    model: &Model,
) -> Result<Vec<Node<'a>>, Unsupported> {
    let mut nodes = Vec::with_capacity(block.instrs.len());
    let mut member_traits = Traits::empty();
    for instr in block.instrs.iter().rev() {
        let mut operation = operation(instr, opcodes, model)?;
        match instr.bundling {
            Bundling::Member => member_traits |= operation.traits - Traits::META,
            _ => operation.traits |= std::mem::take(&mut member_traits),
        }
        nodes.push(copy_node(instr, model)?.unwrap_or_else(|| node(operation, model)));
    }
    nodes.reverse();
    Ok(nodes)
}

fn operation<'a>(
    instr: &'a Instr,
    opcodes: &mut Opcodes,
    model: &Model,
) -> Result<Operation<'a>, Unsupported> {
    const ASM_MEMORY_BITS: [(i64, Traits); 2] = [(8, Traits::MAY_LOAD), (16, Traits::MAY_STORE)];
    let look_up = || {
        Some((
            model.facts.opcodes.get(instr.opcode)?,
            Role::of(instr.opcode),
        ))
    };
    let Some((mut info, role)) = *opcodes
        .entry((instr.opcode.as_ptr(), instr.opcode.len()))
        .or_insert_with(look_up)
    else {
        return Err(Unsupported(format!(
            "the opcode {} is not known",
            instr.opcode
        )));
    };
    let mut footprint = 0;
    for operand in instr.regs() {
        if matches!(operand.reg, Reg::Virtual(_) | Reg::Named(_)) {
            return Err(Unsupported("it still has virtual registers".to_owned()));
        }
        footprint |= registers(operand).map_or(0, buckets);
    }
    if WaitOpcode::from_mir_name(instr.opcode).is_some() && instr.as_wait().is_none() {
        return Err(unread(instr));
    }
    if instr.is_inline_asm() {
        let flags = instr.operands.get(1).and_then(Operand::imm);
        let bits = flags.ok_or_else(|| unread(instr))?;
        info.traits.extend(
            ASM_MEMORY_BITS
                .iter()
                .filter(|(bit, _)| bits & bit != 0)
                .map(|(_, traits)| *traits),
        );
    }
    let role = match role {
        Role::VcczBranch if instr.uses().any(|vcc| vcc.flags.contains(RegFlags::UNDEF)) => {
            Role::Plain
        }
        role => role,
    };
    Ok(Operation {
        instr,
        encoding: info.encoding,
        traits: info.traits,
        role,
        footprint,
    })
}

/// The node for an instruction that waits for asynchronous copies, if this version reads it as one.
fn copy_node<'a>(instr: &'a Instr, model: &Model) -> Result<Option<Node<'a>>, Unsupported> {
    let channel = Channel::ALL
        .into_iter()
        .find(|channel| channel.wait_opcode() == instr.opcode);
    if channel.is_none() && instr.opcode != "WAIT_ASYNCMARK" || !model.has(Change::AsyncMarks) {
        return Ok(None);
    }
    let count = instr.immediates().next().ok_or_else(|| unread(instr))? as u16;
    Ok(Some(match (channel, u8::try_from(count)) {
        (None, _) => Node::AwaitMarks(count.into(), instr),
        (Some(channel), Ok(count)) => Node::CopyWait(channel, count, Origin::Input(instr)),
        (Some(_), Err(_)) => return Err(unread(instr)),
    }))
}

fn unread(instr: &Instr) -> Unsupported {
    Unsupported(format!("an operand of `{instr}` is not understood"))
}

fn node<'a>(operation: Operation<'a>, model: &Model) -> Node<'a> {
    let (instr, origin) = (operation.instr, Origin::Input(operation.instr));
    let is_ours = |(opcode, _): &(WaitOpcode, i64)| match opcode {
        WaitOpcode::Dependency => model.is_expert,
        // With another register, the count is not known until the code runs.
        WaitOpcode::Vscnt => instr
            .regs()
            .next()
            .is_some_and(|operand| operand.reg == Reg::special("sgpr_null")),
        _ => true,
    };
    if let Some((opcode, immediate)) = instr.as_wait().filter(is_ours) {
        Node::Wait(WaitNode {
            opcode,
            immediate,
            is_soft: instr.opcode.ends_with("_soft"),
            origin,
        })
    } else if instr.opcode == "S_WAITCNT_lds_direct" {
        Node::DirectLoadsDone
    } else if operation.traits.contains(Traits::META) && operation.role != Role::AsyncMark {
        Node::Meta(operation)
    } else {
        let own_wait = operation
            .is(Encoding::VINTERP)
            .then(|| instr.immediates().next_back())
            .flatten();
        Node::Work(Work {
            operation,
            origin,
            own_wait: own_wait.map(|count| count as u8),
            releases_vgprs: false,
        })
    }
}

fn write_node(node: &Node, model: &Model) -> Option<Instr> {
    let with_last_immediate = |instr: &Instr, value: Option<i64>| {
        let mut instr = instr.clone();
        let last = value.and_then(|_| {
            instr
                .operands
                .iter()
                .rposition(|operand| operand.imm().is_some())
        });
        if let Some((value, last)) = value.zip(last) {
            instr.operands_mut()[last] = Operand::Imm(value);
        }
        instr
    };
    Some(match *node {
        Node::DirectLoadsDone | Node::Obligation(_) | Node::Idle(_) => return None,
        Node::Meta(Operation { instr, .. }) | Node::AwaitMarks(_, instr) => instr.clone(),
        Node::CopyWait(_, count, Origin::Input(instr)) => {
            with_last_immediate(instr, Some(count.into()))
        }
        Node::CopyWait(channel, count, Origin::New(location)) => {
            let counter = |flags| special(channel.register(), flags | RegFlags::IMPLICIT);
            let operands = [
                Operand::Imm(count.into()),
                counter(RegFlags::DEF),
                counter(RegFlags::empty()),
            ];
            located(Instr::new(channel.wait_opcode(), operands), location)
        }
        Node::Work(Work {
            operation,
            origin: Origin::New(location),
            ..
        }) => located(operation.instr.clone(), location),
        Node::Work(work) => with_last_immediate(work.operation.instr, work.own_wait.map(i64::from)),
        Node::Wait(WaitNode {
            opcode,
            immediate,
            is_soft,
            origin: Origin::Input(instr),
        }) => {
            let name = if is_soft {
                instr.opcode
            } else {
                opcode.mir_name()
            };
            Instr {
                opcode: name,
                ..with_last_immediate(instr, Some(immediate))
            }
        }
        Node::Wait(WaitNode {
            opcode,
            immediate,
            origin: Origin::New(location),
            ..
        }) => {
            let register = (opcode == WaitOpcode::Vscnt && model.has_store_counter)
                .then(|| special("sgpr_null", RegFlags::UNDEF));
            let operands: Vec<_> = register
                .into_iter()
                .chain([Operand::Imm(immediate)])
                .collect();
            located(Instr::new(opcode.mir_name(), operands), location)
        }
    })
}
