//! Totals in the manner of Mesa's shader-db.

use serde::Serialize;

use crate::driver::profile::{CounterWait, Profile, Role};

const WORST_CASES: usize = 5;

/// `None` if the code does not say.
type Measure = fn(&Profile) -> Option<usize>;

/// Of this measure alone, more is better.
const OCCUPANCY: &str = "occupancy";

#[rustfmt::skip]
const MEASURES: [(&str, Measure); 8] = [
    ("waits", |profile| Some(waits(profile, |_| true))),
    ("full drains", |profile| Some(waits(profile, |wait| wait.count == 0))),
    ("waits in loops", |profile| Some(waits(profile, |wait| wait.is_in_loop))),
    ("instructions", |profile| Some(profile.lines.iter().filter(|line| line.role != Role::Label).count())),
    ("VGPRs", |profile| Some(profile.vgprs as usize)),
    ("SGPRs", |profile| Some(profile.sgprs as usize)),
    ("scratch bytes", |profile| profile.descriptor.scratch),
    (OCCUPANCY, |profile| profile.descriptor.occupancy),
];

/// An instruction that waits on two counters is one wait.
fn waits(profile: &Profile, counts: fn(&CounterWait) -> bool) -> usize {
    profile
        .waits
        .chunk_by(|one, next| one.line == next.line)
        .filter(|line| line.iter().any(counts))
        .count()
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Total {
    pub name: &'static str,
    pub old: usize,
    pub new: usize,
    /// Functions.
    pub helped: usize,
    pub hurt: usize,
    /// The largest changes for the worse, worst first.
    pub worst: Vec<Case>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Case {
    pub file: String,
    pub function: String,
    pub cpu: String,
    pub old: usize,
    pub new: usize,
}

impl Total {
    /// Such as `+1.25%`.
    pub fn difference(&self) -> String {
        match self.old {
            _ if self.old == self.new => "0".to_owned(),
            0 => format!("+{}", self.new),
            old => format!("{:+.2}%", (self.new as f64 / old as f64 - 1.0) * 100.0),
        }
    }
}

pub fn empty() -> Vec<Total> {
    MEASURES
        .iter()
        .map(|(name, _)| Total {
            name,
            ..Total::default()
        })
        .collect()
}

pub fn add(totals: &mut [Total], file: &str, before: &Profile, after: &Profile) {
    for (total, (_, measure)) in totals.iter_mut().zip(MEASURES) {
        let (Some(old), Some(new)) = (measure(before), measure(after)) else {
            continue;
        };
        let is_worse = if total.name == OCCUPANCY {
            new < old
        } else {
            new > old
        };
        total.old += old;
        total.new += new;
        total.helped += usize::from(new != old && !is_worse);
        if is_worse {
            total.hurt += 1;
            let rank = total
                .worst
                .partition_point(|case| case.new.abs_diff(case.old) >= new.abs_diff(old));
            let (file, function, cpu) = (file.to_owned(), after.name.clone(), after.cpu.clone());
            total.worst.insert(
                rank,
                Case {
                    file,
                    function,
                    cpu,
                    old,
                    new,
                },
            );
            total.worst.truncate(WORST_CASES);
        }
    }
}
