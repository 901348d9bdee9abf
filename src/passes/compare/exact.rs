//! Comparison after register allocation: the same instructions in the same places.

use similar::{Algorithm, ChangeTag, capture_diff_slices, group_diff_ops};

use crate::finding::{DiffLine, Side};
use crate::gpu::{Generation, Wait};
use crate::syntax::mir::{Bundling, Function, Instr};

const CONTEXT_LINES: usize = 2;
const MAX_LINES: usize = 24;

pub struct Difference {
    /// A short diff of the first places that differ.
    pub lines: Vec<DiffLine>,
    pub places: usize,
    /// Somewhere, that side waits for something that the other does not.
    pub llvm_waits_more: bool,
    pub we_wait_more: bool,
}

impl Difference {
    pub fn who_waits_more(&self) -> &'static str {
        match (self.llvm_waits_more, self.we_wait_more) {
            (true, true) => "each side waits for more in some place",
            (true, false) => "LLVM waits for more",
            (false, true) => "LLVM waits for less",
            (false, false) => "the waits are as strong on both sides",
        }
    }
}

/// Debug locations do not count: they change no code.
fn same_instr(ours: &Instr, llvm: &Instr) -> bool {
    ours.opcode == llvm.opcode
        && ours.operands == llvm.operands
        && ours.memory == llvm.memory
        && ours.bundling == llvm.bundling
}

pub fn same_code(ours: &Function, llvm: &Function) -> bool {
    ours.blocks.len() == llvm.blocks.len()
        && ours.blocks.iter().zip(&llvm.blocks).all(|(ours, llvm)| {
            ours.instrs.len() == llvm.instrs.len()
                && ours
                    .instrs
                    .iter()
                    .zip(&llvm.instrs)
                    .all(|(a, b)| same_instr(a, b))
        })
}

struct Line {
    /// Tells apart all that `same_instr` does.
    key: String,
    shown: String,
    wait: Wait,
}

fn listing(function: &Function, generation: Generation) -> Vec<Line> {
    let mut lines = Vec::new();
    for block in &function.blocks {
        let label = format!("bb.{}:", block.number);
        lines.push(Line {
            key: label.clone(),
            shown: label,
            wait: Wait::NONE,
        });
        lines.extend(block.instrs.iter().map(|instr| {
            let indent = if instr.bundling == Bundling::Member {
                "    "
            } else {
                "  "
            };
            let bare = Instr {
                annotations: Vec::new(),
                flags: Vec::new(),
                ..instr.clone()
            };
            let wait = instr.waits_for(generation).unwrap_or_default();
            Line {
                key: format!("{indent}{bare}"),
                shown: format!("{indent}{}", instr.readable(generation)),
                wait,
            }
        }));
    }
    lines
}

/// Each line that is no wait, and the function's end, with all that is waited for just before it.
fn guarded_lines(lines: &[Line]) -> (Vec<&str>, Vec<Wait>) {
    let (mut keys, mut waits, mut pending) = (Vec::new(), Vec::new(), Wait::NONE);
    for line in lines {
        if line.wait == Wait::NONE {
            keys.push(line.key.as_str());
            waits.push(std::mem::replace(&mut pending, Wait::NONE));
        }
        pending = pending.and(line.wait);
    }
    keys.push("");
    waits.push(pending);
    (keys, waits)
}

/// The two sides' waits, place by place. Places are aligned without the waits, since a plain diff
/// may take a moved wait for a moved neighbour.
fn paired_waits(ours: &[Line], llvm: &[Line]) -> Vec<(Wait, Wait)> {
    let ((our_keys, our_waits), (llvm_keys, llvm_waits)) =
        (guarded_lines(ours), guarded_lines(llvm));
    let total = |waits: &[Wait]| {
        waits
            .iter()
            .fold(Wait::NONE, |total, &wait| total.and(wait))
    };
    let mut pairs = Vec::new();
    // The waits of a stretch that differs count together with those of the line after it.
    let mut carried = (Wait::NONE, Wait::NONE);
    for edit in capture_diff_slices(Algorithm::Myers, &our_keys, &llvm_keys) {
        let (ours, llvm) = (&our_waits[edit.old_range()], &llvm_waits[edit.new_range()]);
        if edit.tag() != similar::DiffTag::Equal {
            carried = (carried.0.and(total(ours)), carried.1.and(total(llvm)));
            continue;
        }
        for (&ours, &llvm) in ours.iter().zip(llvm) {
            pairs.push((carried.0.and(ours), carried.1.and(llvm)));
            carried = (Wait::NONE, Wait::NONE);
        }
    }
    pairs
}

/// `None` if the two are the same.
pub fn compare_exactly(
    ours: &Function,
    llvm: &Function,
    generation: Generation,
) -> Option<Difference> {
    if same_code(ours, llvm) {
        return None;
    }
    let (ours, llvm) = (listing(ours, generation), listing(llvm, generation));
    fn keys(lines: &[Line]) -> Vec<&str> {
        lines.iter().map(|line| line.key.as_str()).collect()
    }
    let edits = capture_diff_slices(Algorithm::Myers, &keys(&ours), &keys(&llvm));
    let places = edits
        .iter()
        .filter(|edit| edit.tag() != similar::DiffTag::Equal)
        .count();
    let mut difference = Difference {
        lines: Vec::new(),
        places,
        llvm_waits_more: false,
        we_wait_more: false,
    };
    for (our_wait, llvm_wait) in paired_waits(&ours, &llvm) {
        difference.llvm_waits_more |= !our_wait.covers(llvm_wait);
        difference.we_wait_more |= !llvm_wait.covers(our_wait);
    }
    for group in group_diff_ops(edits, CONTEXT_LINES) {
        if !difference.lines.is_empty() {
            difference.lines.push(DiffLine {
                side: Side::Both,
                text: "...".to_owned(),
            });
        }
        for edit in group {
            let (our_lines, llvm_lines) = (&ours[edit.old_range()], &llvm[edit.new_range()]);
            // Where the short forms look alike, the difference is in what they leave out.
            let in_full = edit.tag() == similar::DiffTag::Replace
                && our_lines
                    .iter()
                    .map(|line| &line.shown)
                    .eq(llvm_lines.iter().map(|line| &line.shown));
            for (tag, lines) in [
                (ChangeTag::Delete, our_lines),
                (ChangeTag::Insert, llvm_lines),
            ] {
                let side = match (edit.tag(), tag) {
                    (similar::DiffTag::Equal, ChangeTag::Insert) => continue,
                    (similar::DiffTag::Equal, _) => Side::Both,
                    (_, ChangeTag::Delete) => Side::Wavediff,
                    _ => Side::Llvm,
                };
                let text = |line: &Line| {
                    if in_full {
                        line.key.clone()
                    } else {
                        line.shown.clone()
                    }
                };
                difference.lines.extend(lines.iter().map(|line| DiffLine {
                    side,
                    text: text(line),
                }));
            }
        }
    }
    if difference.lines.len() > MAX_LINES {
        difference.lines.truncate(MAX_LINES);
        difference.lines.push(DiffLine {
            side: Side::Both,
            text: "...".to_owned(),
        });
    }
    Some(difference)
}
