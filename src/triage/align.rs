//! Pairs the lines of two sides, so that a change of registers or of encoding leaves them side by side.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::tally::{operations, without_registers};
use crate::driver::profile::Line;

/// A line of the old side and one of the new. Either may be missing.
pub type Pairing = (Option<usize>, Option<usize>);

/// Lines further from the change are not aligned, which keeps the diff's cost bounded.
const ALIGNED_LINES: usize = 2000;

/// What lines are matched by. Each is tried on the stretches that the one before it left over.
const KEYS: [fn(&Line) -> String; 3] = [
    |line| without_registers(&line.text),
    |line| operations(&line.text).collect(),
    |line| format!("{:?}", line.role),
];

/// All lines of both sides, in their order. Those near the line `centre` are matched.
pub fn align(old: &[Line], new: &[Line], centre: usize) -> Vec<Pairing> {
    let start = centre.saturating_sub(ALIGNED_LINES / 2);
    let window = |lines: &[Line]| start.min(lines.len())..(start + ALIGNED_LINES).min(lines.len());
    let (before, after) = (window(old), window(new));
    let mut pairings = side_by_side(0..before.start, 0..after.start);
    pairings.extend(matched([old, new], [before.clone(), after.clone()], &KEYS));
    pairings.extend(side_by_side(before.end..old.len(), after.end..new.len()));
    pairings
}

fn matched(
    [old, new]: [&[Line]; 2],
    [before, after]: [Range<usize>; 2],
    keys: &[fn(&Line) -> String],
) -> Vec<Pairing> {
    let Some((key, further_keys)) = keys.split_first() else {
        return [side_by_side(before, 0..0), side_by_side(0..0, after)].concat();
    };
    let [was, is] = [&old[before.clone()], &new[after.clone()]]
        .map(|lines| lines.iter().map(key).collect::<Vec<_>>());
    let mut pairings = Vec::new();
    for step in capture_diff_slices(Algorithm::Myers, &was, &is) {
        let (tag, was, is) = step.as_tag_tuple();
        let was = was.start + before.start..was.end + before.start;
        let is = is.start + after.start..is.end + after.start;
        pairings.extend(match tag {
            DiffTag::Replace => matched([old, new], [was, is], further_keys),
            DiffTag::Equal | DiffTag::Delete | DiffTag::Insert => side_by_side(was, is),
        });
    }
    pairings
}

fn side_by_side(mut old: Range<usize>, mut new: Range<usize>) -> Vec<Pairing> {
    let rows = old.len().max(new.len());
    (0..rows).map(|_| (old.next(), new.next())).collect()
}
