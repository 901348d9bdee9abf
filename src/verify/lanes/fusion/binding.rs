//! Ties a fused instruction to the IR when the value of a source is not known: say, one that came
//! from a float operation or a call. Such a source may stand for any nearby IR value that is not
//! known to be elsewhere, as long as the result is then right.

use smallvec::SmallVec;

use super::selected::Content;
use super::words::{SAMPLE_COUNT, Word, Words};
use crate::verify::lanes::alu::Alu;

pub type Choice = SmallVec<[Word; 4]>;

/// A choice from `options` for each source that gives `wanted`, or failing that, `wanted` plus a constant.
/// Also says whether it is the former.
pub fn bind(
    alu: &Alu,
    sources: &[Content],
    options: &[Vec<Word>],
    wanted: Word,
    words: &Words,
) -> Option<(Choice, bool)> {
    let wanted = words.get(wanted);
    let mut near_miss = None;
    for number in 0..options.iter().map(Vec::len).product() {
        let digit = |rest: &mut usize, options: &Vec<Word>| {
            Some(options[std::mem::replace(rest, *rest / options.len()) % options.len()])
        };
        let choice: Choice = options.iter().scan(number, digit).collect();
        let error = |sample| {
            words
                .apply_at(alu, &choice, sample)
                .wrapping_sub(wanted[sample])
        };
        let offset = error(0);
        if (1..SAMPLE_COUNT)
            .rev()
            .all(|sample| error(sample) == offset)
            && keeps_identities(sources, &choice)
        {
            if offset == 0 {
                return Some((choice, true));
            }
            near_miss.get_or_insert((choice, false));
        }
    }
    near_miss
}

/// One register stands for one value, and two unknown ones for two.
fn keeps_identities(sources: &[Content], choice: &[Word]) -> bool {
    let mut pairs =
        (0..sources.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    pairs.all(|(first, second)| match (sources[first], sources[second]) {
        (a, b) if a == b && a != Content::Undefined => choice[first] == choice[second],
        (Content::Unknown(_), Content::Unknown(_)) => choice[first] != choice[second],
        _ => true,
    })
}
