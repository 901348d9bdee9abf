//! What `explain` prints: the code, with the reasons under each wait.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::describe::Subject;
use super::wording;
use crate::checks::waits::{Advice, Analysis, Explanation, Level};
use crate::code::ItemId;
use crate::isa::Class;

const MAX_REASONS: usize = 3;

impl Subject<'_> {
    /// `others` holds what other checks say of some items.
    pub fn listing(&self, analysis: &Analysis, others: BTreeMap<ItemId, Vec<String>>) -> String {
        let code = self.program.code;
        // What is said of the copies of a subroutine stands once, under the original.
        let mut remarks = BTreeMap::<ItemId, Vec<String>>::new();
        let mut add = |id, remark: String| {
            let own = remarks.entry(code.original(id)).or_default();
            if !own.contains(&remark) {
                own.push(remark);
            }
        };
        for wait in &analysis.waits {
            let count = wording::count(self.program, wait.counter, wait.count);
            for reason in self.reasons(wait) {
                add(wait.wait, format!("{count} {reason}"));
            }
        }
        for (id, own) in others {
            for remark in own {
                add(id, remark);
            }
        }
        for hazard in &analysis.hazards {
            let verdict = if hazard.level == Level::Error {
                "MISSING"
            } else {
                "UNPROVED"
            };
            let (remedy, message) = (
                wording::remedy(self.program, hazard),
                wording::message(self.program, hazard),
            );
            add(hazard.consumer, format!("{verdict} {remedy}: {message}"));
        }
        let numbers = (0..code.own_items()).map(|id| self.site().number(id));
        let width = numbers.max().unwrap_or(0).to_string().len();
        let mut text = format!("; function {}\n", self.place.name) + &self.loop_table(analysis);
        for id in 0..code.own_items() {
            let mut remarks = remarks.remove(&id).unwrap_or_default();
            if remarks.is_empty() && self.program.op(id).class == Class::Wait {
                remarks.push("none: it names no counter that is checked here".to_owned());
            }
            // Writing to a string cannot fail.
            let _ = writeln!(
                text,
                "{:width$} | {}",
                self.site().number(id),
                self.site().line(id)
            );
            for remark in remarks {
                let _ = writeln!(text, "{:width$} |       ; {remark}", "");
            }
        }
        text + "\n"
    }

    fn reasons(&self, wait: &Explanation) -> Vec<String> {
        let binding = wait
            .reasons
            .iter()
            .filter(|reason| reason.level > Level::Harmless)
            .count();
        let shown = if binding == 0 {
            usize::from(!wait.is_own)
        } else {
            binding.min(MAX_REASONS)
        };
        let place = |id| format!(" (line {})", self.site().number(id));
        let mut lines = Vec::from_iter(
            wait.is_own
                .then(|| "own: the source asks for it".to_owned()),
        );
        lines.extend(
            wait.reasons
                .iter()
                .take(shown)
                .map(|reason| wording::reason(self.program, reason, place)),
        );
        if binding > shown
            && let Some(last) = lines.last_mut()
        {
            *last += &format!(", and {} more", binding - shown);
        }
        lines.extend(lines.is_empty().then(|| match wait.advice {
            Some(Advice::Idle) => "none: nothing that it would wait for is in flight".to_owned(),
            Some(Advice::Unused(access)) => {
                format!(
                    "none: nothing here depends on {}",
                    wording::producer_name(self.program, access)
                )
            }
            _ => "none: no instruction depends on this wait alone".to_owned(),
        }));
        lines
    }
}
