//! Generic MIR as a graph of 32-bit operations, with use counts that follow each fusion.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::mir::{Classes, Function, Instr, Operand, Reg, RegFlags, RegOperand};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Add,
    PointerAdd,
    Shl,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub op: Op,
    pub result: RegOperand,
    pub inputs: [Reg; 2],
}

const WORD_TYPES: [&str; 6] = ["s32", "i32", "p2", "p3", "p5", "p6"];

pub struct Graph<'a> {
    pub classes: Classes,
    definitions: FxHashMap<Reg, &'a Instr>,
    use_counts: FxHashMap<Reg, u32>,
    /// The registers that something other than a load's or a store's address reads.
    read_as_data: FxHashSet<Reg>,
    absorbed: FxHashSet<Reg>,
}

fn node(instr: &Instr) -> Option<Node> {
    let op = match instr.opcode {
        "G_ADD" => Op::Add,
        "G_PTR_ADD" => Op::PointerAdd,
        "G_SHL" => Op::Shl,
        "G_AND" => Op::And,
        "G_OR" => Op::Or,
        "G_XOR" => Op::Xor,
        _ => return None,
    };
    let [
        Operand::Reg(result),
        Operand::Reg(left),
        Operand::Reg(right),
    ] = &instr.operands[..]
    else {
        return None;
    };
    let is_word = result.is_def() && result.ty.is_some_and(|ty| WORD_TYPES.contains(&ty));
    is_word.then_some(Node {
        op,
        result: *result,
        inputs: [left.reg, right.reg],
    })
}

impl<'a> Graph<'a> {
    pub fn new(function: &'a Function) -> Self {
        let mut graph = Graph {
            classes: Classes::of(function),
            definitions: FxHashMap::default(),
            use_counts: FxHashMap::default(),
            read_as_data: FxHashSet::default(),
            absorbed: FxHashSet::default(),
        };
        for instr in function.instrs().filter(|instr| !instr.is_debug()) {
            graph.definitions.extend(
                instr
                    .defs()
                    .filter(|def| def.physical().is_none())
                    .map(|def| (def.reg, instr)),
            );
            let address_position = usize::from(instr.opcode == "G_STORE");
            for (position, used) in instr.uses().enumerate() {
                *graph.use_counts.entry(used.reg).or_default() += 1;
                if instr.memory.is_empty() || position != address_position {
                    graph.read_as_data.insert(used.reg);
                }
            }
        }
        graph
    }

    pub fn lacks_bank(&self, instr: &Instr) -> bool {
        node(instr).is_some_and(|node| self.classes.is_vector(node.result.reg).is_none())
    }

    /// The operation, if the vector unit is to compute it.
    pub fn vector_node(&self, instr: &Instr) -> Option<Node> {
        let node = node(instr).filter(|node| self.is_vector(node.result.reg))?;
        // The offset field of each memory instruction takes such a constant.
        let is_an_offset = node.op == Op::PointerAdd
            && !self.read_as_data.contains(&node.result.reg)
            && self.constant(node.inputs[1]).is_some();
        (!is_an_offset).then_some(node)
    }

    pub fn is_vector(&self, reg: Reg) -> bool {
        self.classes.is_vector(reg) == Some(true)
    }

    pub fn node_of(&self, reg: Reg) -> Option<Node> {
        node(self.definitions.get(&reg)?)
    }

    pub fn has_one_use(&self, reg: Reg) -> bool {
        self.use_counts.get(&reg) == Some(&1)
    }

    /// The generic register of which this one is a copy, or itself.
    pub fn original(&self, reg: Reg) -> Reg {
        const MAX_COPIES: usize = 8;
        let copied = |reg: &Reg| {
            let source = self
                .definitions
                .get(reg)
                .filter(|instr| instr.opcode == "COPY")?
                .uses()
                .next()?;
            let is_generic = source.sub.is_none() && self.type_of(source.reg).is_some();
            is_generic.then_some(source.reg)
        };
        std::iter::successors(Some(reg), copied)
            .take(MAX_COPIES)
            .last()
            .unwrap_or(reg)
    }

    pub fn constant(&self, reg: Reg) -> Option<i32> {
        match self
            .definitions
            .get(&self.original(reg))
            .map(|instr| (instr.opcode, &instr.operands[..]))?
        {
            ("G_CONSTANT", [_, Operand::TypedInt { value, .. }]) => Some(*value as i32),
            _ => None,
        }
    }

    fn type_of(&self, reg: Reg) -> Option<&'static str> {
        self.definitions
            .get(&reg)?
            .defs()
            .find(|def| def.reg == reg)?
            .ty
    }

    pub fn read(&self, reg: Reg) -> Operand {
        Operand::Reg(RegOperand {
            ty: self.type_of(reg),
            ..RegOperand::new(reg, RegFlags::empty())
        })
    }

    pub fn new_register(&mut self) -> Reg {
        let number = self.classes.first_unused;
        self.classes.first_unused = number.saturating_add(1);
        Reg::Virtual(number)
    }

    /// Whether a fusion has left this register's definition with no use.
    pub fn is_absorbed(&self, reg: Reg) -> bool {
        self.absorbed.contains(&reg)
    }

    /// Records that `root` now reads `sources` in place of its inputs.
    pub fn reroute(&mut self, root: Node, sources: impl Iterator<Item = Reg>) {
        for source in sources {
            *self.use_counts.entry(source).or_default() += 1;
        }
        let mut released = root.inputs.to_vec();
        while let Some(reg) = released.pop() {
            let count = self.use_counts.entry(reg).or_default();
            *count = count.saturating_sub(1);
            let is_pure = |instr: &&&Instr| {
                node(instr).is_some() || matches!(instr.opcode, "COPY" | "G_CONSTANT")
            };
            if *count == 0
                && let Some(definition) = self.definitions.get(&reg).filter(is_pure)
                && self.absorbed.insert(reg)
            {
                released.extend(definition.uses().map(|used| used.reg));
            }
        }
    }
}
