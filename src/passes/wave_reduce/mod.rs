//! Expands the `WAVE_REDUCE_*` pseudos, as LLVM does in `finalize-isel`.
//!
//! A source in scalar registers folds in place. Any other becomes a loop over the active lanes, which
//! splits its block in three, or from LLVM 23 on a DPP sequence, unless the pseudo asks for the loop.
//!
//! New registers are numbered in LLVM 22's order, since numbers steer the register allocator.

mod code;
pub(super) mod compare;
mod dpp;
mod iterative;
mod operation;
mod uniform;

use rustc_hash::FxHashMap;

use super::{Change, Unsupported};
use crate::finding::{Quirk, Quirks};
use crate::gpu::Feature;
use crate::syntax::mir::{
    Block, Classes, Function, Instr, Operand, RegFlags, RegOperand, Snapshot, Successor,
};
use code::{Code, SCC, read};
use operation::Operation;

const DEFAULT_STRATEGY: i64 = 0;
const DPP_STRATEGY: i64 = 2;
const ALWAYS: Option<u32> = Some(0x8000_0000);
const HALF_THE_TIME: Option<u32> = Some(0x4000_0000);

pub fn is_pseudo(instr: &Instr) -> bool {
    instr.opcode.starts_with("WAVE_REDUCE_")
}

/// One pseudo, decoded.
struct Reduction {
    operation: &'static Operation,
    result: RegOperand,
    source: RegOperand,
    source_class: Option<&'static str>,
    is_divergent: bool,
    strategy: i64,
}

impl Reduction {
    fn decode(instr: &Instr, classes: &Classes) -> Result<Reduction, Unsupported> {
        let operation = Operation::of_pseudo(instr.opcode)
            .ok_or_else(|| Unsupported(format!("unknown reduction {}", instr.opcode)))?;
        let [Operand::Reg(result), Operand::Reg(source), strategy, ..] = &instr.operands[..] else {
            return Err(Unsupported(format!(
                "{} needs a result, a register and a strategy",
                instr.opcode
            )));
        };
        let is_divergent = classes
            .is_vector(source.reg)
            .ok_or_else(|| Unsupported(format!("{} has no register class", source.reg)))?;
        Ok(Reduction {
            operation,
            result: RegOperand {
                flags: RegFlags::empty(),
                class: classes.get(result.reg),
                ..*result
            },
            source: RegOperand {
                flags: RegFlags::empty(),
                class: None,
                ..*source
            },
            source_class: classes.get(source.reg),
            is_divergent,
            // For a dynamic `alloca`, LLVM 22 puts the strategy in a register, and never reads it.
            strategy: strategy.imm().unwrap_or(DEFAULT_STRATEGY),
        })
    }
}

pub fn run(input: &Snapshot, quirks: Quirks) -> Result<Function, Unsupported> {
    let function = &input.function;
    if !function.instrs().any(is_pseudo) {
        return Ok(function.clone());
    }
    let classes = Classes::of(function);
    let last_block = function
        .blocks
        .iter()
        .map(|block| block.number)
        .max()
        .unwrap_or(0);
    if classes.first_unused.max(last_block) > u32::MAX / 2 {
        return Err(Unsupported(
            "a register or block number is too large".to_owned(),
        ));
    }
    let mut expander = Expander {
        code: Code::new(&input.facts, quirks, classes.first_unused),
        classes,
        next_block: last_block + 1,
        blocks: Vec::new(),
    };
    // Control leaves a block that was split from its last piece, which the PHIs must name.
    let mut last_pieces = FxHashMap::default();
    for (block, successors) in function.blocks.iter().zip(function.successor_indices()) {
        let successors = || successors.iter().map(|index| &function.blocks[*index]);
        let inferred = || {
            successors()
                .map(|next| Successor {
                    block: next.number,
                    probability: None,
                })
                .collect()
        };
        let scc_lives_out = successors().any(|next| {
            next.live_ins
                .as_ref()
                .is_some_and(|list| list.contains("$scc"))
        });
        let last = expander.block(
            block,
            block.successors.clone().unwrap_or_else(inferred),
            scc_lives_out,
        )?;
        last_pieces.insert(block.number, last);
    }
    let mut blocks = expander.blocks;
    let old_phis = blocks.iter_mut().flat_map(|block| &mut block.instrs);
    for phi in old_phis.filter(|instr| instr.opcode == "PHI" && instr.id.is_some()) {
        for operand in phi.operands_mut() {
            if let Operand::Block(number) = operand {
                *number = last_pieces.get(number).copied().unwrap_or(*number);
            }
        }
    }
    let header = if blocks.len() > function.blocks.len() {
        function
            .header
            .split_inclusive('\n')
            .filter(|line| !denies_phis(line))
            .collect()
    } else {
        function.header.clone()
    };
    Ok(Function {
        name: function.name.clone(),
        header,
        blocks,
        trailer: function.trailer.clone(),
    })
}

fn denies_phis(header_line: &str) -> bool {
    header_line.starts_with("noPhis:") && header_line.contains("true")
}

struct Expander<'a> {
    code: Code<'a>,
    classes: Classes,
    next_block: u32,
    blocks: Vec<Block>,
}

impl Expander<'_> {
    /// Returns the number of the block's last piece.
    fn block(
        &mut self,
        block: &Block,
        successors: Vec<Successor>,
        scc_lives_out: bool,
    ) -> Result<u32, Unsupported> {
        let (label, live_ins) = (block.label.clone(), block.live_ins.clone());
        let mut piece = Block {
            number: block.number,
            label,
            live_ins,
            ..Block::default()
        };
        for (instr, scc_is_live) in block
            .instrs
            .iter()
            .zip(scc_live_after(block, scc_lives_out))
        {
            if is_pseudo(instr) {
                self.code.take_location_of(instr);
                self.expand(
                    &Reduction::decode(instr, &self.classes)?,
                    scc_is_live,
                    &mut piece,
                );
            } else {
                piece.instrs.push(instr.clone());
            }
        }
        let number = piece.number;
        self.blocks.push(Block {
            successors: Some(successors),
            ..piece
        });
        Ok(number)
    }

    /// Appends to `piece`, and leaves it as the block in which the code goes on.
    fn expand(&mut self, reduction: &Reduction, scc_is_live: bool, piece: &mut Block) {
        let code = &mut self.code;
        let is_a_copy = !reduction.is_divergent && reduction.operation.combiner.is_idempotent();
        let saved_scc = (scc_is_live && !is_a_copy && !code.quirks.has(Quirk::ReduceClobbersScc))
            .then(|| {
                code.define(
                    "sreg_32",
                    "S_CSELECT_B32",
                    [Operand::Imm(1), Operand::Imm(0)],
                )
            });
        let uses_dpp = match reduction.strategy {
            DEFAULT_STRATEGY => code.has(Change::DppByDefault),
            DPP_STRATEGY => !code.quirks.has(Quirk::ReduceIgnoresDppHint),
            _ => false,
        };
        if !reduction.is_divergent {
            uniform::fold(code, reduction);
        } else if uses_dpp && code.subtarget.has(Feature::Dpp) {
            dpp::expand(code, reduction);
        } else {
            let (body, rest) = (self.next_block, self.next_block + 1);
            self.next_block += 2;
            let start = iterative::enter(code, reduction, body);
            let mut before = std::mem::replace(
                piece,
                Block {
                    number: rest,
                    ..Block::default()
                },
            );
            before.instrs.append(&mut code.instrs);
            before.successors = Some(vec![Successor {
                block: body,
                probability: ALWAYS,
            }]);
            iterative::body(code, reduction, start, before.number, body);
            let successors = [body, rest].map(|block| Successor {
                block,
                probability: HALF_THE_TIME,
            });
            let instrs = std::mem::take(&mut code.instrs);
            let body = Block {
                number: body,
                successors: Some(successors.into()),
                instrs,
                ..Block::default()
            };
            self.blocks.extend([before, body]);
        }
        if let Some(saved) = saved_scc {
            code.effect("S_CMP_LG_U32", [read(saved), Operand::Imm(0)]);
        }
        piece.instrs.append(&mut code.instrs);
    }
}

/// For each instruction, whether the value that SCC has after it is read.
fn scc_live_after(block: &Block, mut is_live: bool) -> Vec<bool> {
    let mut after = vec![false; block.instrs.len()];
    for (instr, slot) in block.instrs.iter().zip(&mut after).rev() {
        *slot = is_live;
        let is_scc = |operand: &RegOperand| operand.reg == SCC;
        is_live = instr.uses().any(is_scc) || is_live && !instr.defs().any(is_scc);
    }
    after
}
