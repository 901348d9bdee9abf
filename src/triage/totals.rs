//! Totals in the manner of Mesa's shader-db.

use serde::Serialize;

use crate::driver::profile::{CounterWait, Profile, Role};

const WORST_CASES: usize = 5;

type Measure = fn(&Profile) -> usize;

/// Lower is better for each.
const MEASURES: [(&str, Measure); 6] = [
    ("waits", |profile| waits(profile, |_| true)),
    ("full drains", |profile| {
        waits(profile, |wait| wait.count == 0)
    }),
    ("waits in loops", |profile| {
        waits(profile, |wait| wait.is_in_loop)
    }),
    ("instructions", |profile| {
        profile
            .lines
            .iter()
            .filter(|line| line.role != Role::Label)
            .count()
    }),
    ("VGPRs", |profile| profile.vgprs as usize),
    ("SGPRs", |profile| profile.sgprs as usize),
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
    /// The largest rises, worst first.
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
        let (old, new) = (measure(before), measure(after));
        total.old += old;
        total.new += new;
        total.helped += usize::from(new < old);
        if new > old {
            total.hurt += 1;
            let rank = total
                .worst
                .partition_point(|case| case.new - case.old >= new - old);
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
