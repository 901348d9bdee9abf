//! Fuses generic integer operations into three-operand vector instructions, as GlobalISel's selector
//! does. The input has register banks; all that is not fused stays generic.
//!
//! Like the selector, it works upwards from the end, so the outermost operation chooses first.

pub(super) mod compare;
mod graph;
mod pairs;
mod sources;
mod truth_table;

use rustc_hash::FxHashMap;

use super::Unsupported;
use crate::finding::Quirks;
use crate::syntax::mir::{
    Function, Instr, Operand, Reg, RegFlags, RegOperand, Snapshot, listed_register,
};
use graph::Graph;
use sources::Sources;

struct Fusion {
    opcode: &'static str,
    sources: Sources,
    truth_table: Option<u8>,
}

pub fn run(input: &Snapshot, quirks: Quirks) -> Result<Function, Unsupported> {
    let (function, subtarget) = (&input.function, &*input.facts.subtarget);
    let mut graph = Graph::new(function);
    if let Some(unmapped) = function.instrs().find(|instr| graph.lacks_bank(instr)) {
        return Err(Unsupported(format!(
            "`{unmapped}` has no register bank: stop before instruction-select"
        )));
    }
    let mut replacements = FxHashMap::default();
    for (position, root) in function
        .instrs()
        .collect::<Vec<_>>()
        .into_iter()
        .enumerate()
        .rev()
    {
        let Some(node) = graph
            .vector_node(root)
            .filter(|node| !graph.is_absorbed(node.result.reg))
        else {
            continue;
        };
        let fusion = truth_table::fuse(&graph, node, subtarget, quirks)
            .or_else(|| pairs::fuse(&graph, node, subtarget));
        let Some(Fusion {
            opcode,
            sources,
            truth_table,
        }) = fusion
        else {
            continue;
        };
        graph.reroute(node, sources.registers());
        let (mut code, sources) = sources.into_operands(&mut graph);
        let exec = Operand::Reg(RegOperand::new(Reg::special("exec"), RegFlags::IMPLICIT));
        let operands = [Operand::Reg(node.result)].into_iter().chain(sources);
        let operands = operands
            .chain(truth_table.map(|table| Operand::Imm(table.into())))
            .chain([exec]);
        code.push(Instr::new(opcode, operands.collect::<Vec<_>>()));
        for instr in &mut code {
            instr.annotations.clone_from(&root.annotations);
        }
        replacements.insert(position, code);
    }
    Ok(rewrite(function, &graph, replacements))
}

fn rewrite(
    function: &Function,
    graph: &Graph,
    mut replacements: FxHashMap<usize, Vec<Instr>>,
) -> Function {
    // A target instruction takes only registers that have a class.
    let fused = replacements
        .values()
        .filter_map(|code| code.last())
        .flat_map(Instr::regs);
    let class_for = |reg| match graph.classes.get(reg)? {
        "vgpr" => Some((reg, "vgpr_32")),
        "sgpr" => Some((reg, "sreg_32")),
        _ => None,
    };
    let narrowed: FxHashMap<_, _> = fused.filter_map(|operand| class_for(operand.reg)).collect();
    let mut output = function.clone();
    let mut positions = 0..;
    for block in &mut output.blocks {
        let placed = std::mem::take(&mut block.instrs)
            .into_iter()
            .zip(&mut positions);
        let kept = placed.filter(|(instr, _)| !instr.defs().any(|def| graph.is_absorbed(def.reg)));
        block.instrs = kept
            .flat_map(|(instr, position)| {
                replacements
                    .remove(&position)
                    .unwrap_or_else(|| vec![instr])
            })
            .collect();
        for operand in block
            .instrs
            .iter_mut()
            .flat_map(|instr| instr.operands_mut())
        {
            let Operand::Reg(operand) = operand else {
                continue;
            };
            if graph.is_absorbed(operand.reg) {
                // Only a debug value can still name it.
                *operand = RegOperand::new(Reg::None, operand.flags);
            } else if operand.class.is_some() || operand.is_def() {
                operand.class = narrowed.get(&operand.reg).copied().or(operand.class);
            }
        }
    }
    let header_line = |line: &str| {
        let listed = listed_register(line)
            .and_then(|(number, bank)| Some((bank, narrowed.get(&Reg::Virtual(number))?)));
        listed.map_or_else(
            || line.to_owned(),
            |(bank, class)| line.replacen(bank, class, 1),
        )
    };
    output.header = function
        .header
        .split_inclusive('\n')
        .map(header_line)
        .collect();
    output
}
