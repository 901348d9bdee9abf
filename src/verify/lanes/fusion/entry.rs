//! Which of the IR's values the physical registers hold when a function starts.
//!
//! It follows "Calling Conventions" in AMDGPUUsage as far as that is simple. A register that is left
//! out is merely unknown.

use rustc_hash::FxHashMap;

use super::request::{Sampled, id_element};
use super::words::{Samples, Word, Words};
use crate::gpu::{Feature, RegFile, RegRange, Register};
use crate::ir::{Operation, SelectionInput};
use crate::syntax::mir::{Reg, Snapshot};
use crate::verify::lanes::sign_extend;

/// Later arguments may go on the stack, or in another file.
const VGPR_ARGUMENTS: usize = 31;
const SGPR_ARGUMENTS: usize = 14;

/// What `argumentInfo` would say where the hardware puts the work-group's number in `ttmp` registers.
const IDS_IN_TRAP_REGISTERS: [(usize, &[&str]); 4] = [
    (9, &["workGroupIDX: { }"]),
    (
        7,
        &["workGroupIDY: { }", "workGroupIDZ: { mask: 4294901760 }"],
    ),
    (8, &["waveID: { mask: 1040187392 }"]),
    (6, &["workGroupIDInClusterX: { }"]),
];

/// A register's worth of an argument.
struct Part {
    word: Word,
    is_used: bool,
}

fn register(file: RegFile, index: usize) -> Reg {
    Reg::Physical(Register::Range(RegRange {
        file,
        first: index as u16,
        len: 1,
        half: None,
    }))
}

pub fn registers(
    input: &SelectionInput,
    sampled: &[Sampled],
    selected: &Snapshot,
    words: &mut Words,
) -> FxHashMap<Reg, Vec<Word>> {
    let mut registers = FxHashMap::default();
    let (header, convention) = (&selected.function.header, selected.facts.convention);
    let special = header
        .split_once("argumentInfo:")
        .map_or("", |(_, rest)| rest);
    let special: Vec<_> = special
        .lines()
        .skip(1)
        .take_while(|line| line.contains("{ "))
        .collect();
    let entry = selected
        .function
        .blocks
        .iter()
        .take(1)
        .flat_map(|block| &block.instrs);
    let mut live_ins: Vec<_> = entry
        .filter(|instr| instr.opcode == "COPY")
        .flat_map(|copy| copy.uses())
        .map(|used| used.reg)
        .collect();
    live_ins.retain(|reg| {
        selected.function.blocks[0]
            .live_ins
            .iter()
            .flat_map(|list| list.split(", "))
            .any(|name| name == reg.to_string())
    });
    live_ins.sort_unstable();
    live_ins.dedup();
    let (ids, others): (Vec<Reg>, Vec<Reg>) = live_ins.iter().partition(|reg| {
        special
            .iter()
            .any(|line| line.contains(&format!("'{reg}'")))
    });
    for reg in ids {
        let lines = special
            .iter()
            .filter(|line| line.contains(&format!("'{reg}'")));
        registers.extend(
            packed_ids(input, lines.copied()).map(|samples| (reg, vec![words.intern(samples)])),
        );
    }
    if selected.facts.subtarget.has(Feature::ArchitectedSgprs) {
        // With clusters the first two hold the cluster's number instead.
        let skipped = if selected.facts.subtarget.has(Feature::Clusters) {
            2
        } else {
            0
        };
        for (index, lines) in IDS_IN_TRAP_REGISTERS.into_iter().skip(skipped) {
            registers.extend(
                packed_ids(input, lines.iter().copied())
                    .map(|samples| (register(RegFile::Ttmp, index), vec![words.intern(samples)])),
            );
        }
    }
    if convention.ends_with("_kernel") {
        let first = special.iter().find_map(|line| {
            line.split_once("firstKernArgPreloadReg: { reg: '$sgpr")?
                .1
                .split('\'')
                .next()?
                .parse()
                .ok()
        });
        let count = selected
            .function
            .property("numKernargPreloadSGPRs")
            .and_then(|count| count.parse().ok());
        registers.extend(
            first
                .zip(count)
                .into_iter()
                .flat_map(|(first, count)| preloaded(input, sampled, first, count)),
        );
        return registers;
    }
    let is_shader = selected.facts.is_entry_point();
    for (file, limit) in [
        (RegFile::Vgpr, VGPR_ARGUMENTS),
        (RegFile::Sgpr, SGPR_ARGUMENTS),
    ] {
        let parts = parts(input, sampled, file == RegFile::Sgpr, words);
        // A pixel shader's unused inputs take no register, and a callee's first SGPRs have other jobs.
        let starts_at_zero = match file {
            RegFile::Vgpr => {
                convention != "amdgpu_ps"
                    && !convention.contains("chain")
                    && !convention.contains("whole_wave")
            }
            _ => is_shader,
        };
        if starts_at_zero {
            let parts = parts
                .iter()
                .take(if is_shader { file.size().into() } else { limit });
            registers.extend(
                parts
                    .enumerate()
                    .map(|(index, part)| (register(file, index), vec![part.word])),
            );
            continue;
        }
        let is_in_file =
            |reg: &&Reg| matches!(reg, Reg::Physical(Register::Range(range)) if range.file == file);
        let used: Vec<_> = parts
            .iter()
            .filter(|part| part.is_used)
            .map(|part| vec![part.word])
            .collect();
        if parts.len() <= limit && others.iter().filter(is_in_file).count() == used.len() {
            registers.extend(others.iter().filter(is_in_file).copied().zip(used));
        }
    }
    registers
}

/// A kernel's first arguments may come in `count` SGPRs, laid out as they are in memory.
fn preloaded(
    input: &SelectionInput,
    sampled: &[Sampled],
    first: u16,
    count: u16,
) -> Vec<(Reg, Vec<Word>)> {
    let (mut registers, mut end) = (Vec::new(), 0u16);
    for &id in &input.arguments {
        let ty = input.values[id].ty;
        let len = (ty.bits / 32) as u16;
        if ty.len != 1
            || ![32, 64].contains(&ty.bits)
            || end.next_multiple_of(len) + len > count.min(RegFile::Sgpr.size())
        {
            break;
        }
        let start = end.next_multiple_of(len);
        end = start + len;
        let range = RegRange {
            file: RegFile::Sgpr,
            first: first.saturating_add(start),
            len,
            half: None,
        };
        registers.push((
            Reg::Physical(Register::Range(range)),
            sampled[id].words.to_vec(),
        ));
    }
    registers
}

/// From lines such as `workItemIDY: { reg: '$vgpr31', mask: 1047552 }`, all for one register.
fn packed_ids<'a>(input: &SelectionInput, lines: impl Iterator<Item = &'a str>) -> Option<Samples> {
    let mut packed = None;
    for (name, place) in lines.filter_map(|line| line.trim().split_once(':')) {
        let mask = place
            .split_once("mask:")
            .and_then(|(_, mask)| mask.trim_matches([' ', '}']).parse().ok());
        let element = input.values.iter().find_map(|value| match value.operation {
            Operation::Id { key, bits } if key == name => Some(id_element(key, bits)),
            _ => None,
        });
        for (sample, id) in element
            .into_iter()
            .flat_map(|element| element.into_iter().enumerate())
        {
            packed.get_or_insert_with(Samples::default)[sample] |=
                (id as u32).wrapping_shl(mask.map_or(0, u32::trailing_zeros));
        }
    }
    packed
}

/// Stops at the first argument whose layout is not simple.
fn parts(
    input: &SelectionInput,
    sampled: &[Sampled],
    wants_sgprs: bool,
    words: &mut Words,
) -> Vec<Part> {
    let mut parts = Vec::new();
    for &id in &input.arguments {
        let (value, sampled) = (&input.values[id], &sampled[id]);
        let Operation::Argument {
            in_sgprs,
            is_signed,
            in_memory,
        } = value.operation
        else {
            break;
        };
        let bits = value.ty.bits;
        if in_sgprs != wants_sgprs {
            continue;
        } else if in_memory
            || value.ty.len == 0
            || value.ty.len > 1 && ![8, 16, 32, 64].contains(&bits)
        {
            break;
        }
        let part = |word| Part {
            word,
            is_used: value.use_count > 0,
        };
        if bits > 32 || bits == 16 && value.ty.len > 1 {
            parts.extend(sampled.words.iter().copied().map(part));
        } else {
            let extended = |sample| {
                if is_signed {
                    sign_extend(sample, bits) as u32
                } else {
                    sample as u32
                }
            };
            parts.extend(
                sampled
                    .elements
                    .iter()
                    .map(|element| part(words.intern(element.map(extended)))),
            );
        }
    }
    parts
}
