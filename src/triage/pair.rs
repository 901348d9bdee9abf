//! One function on both sides, and the verdict on it.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::change::{Change, Class};
use super::{hazards, instructions, waits};
use crate::check::profile::Profile;
use crate::finding::Severity;

pub struct Pair {
    pub old: Profile,
    pub new: Profile,
    /// Among the code's changes, those to waits; empty if it is the same on both sides.
    pub wait_changes: Vec<Change>,
    /// What the two compilers made of the same MIR.
    pub isolated: Option<Box<(Profile, Profile)>>,
    /// The source has fences or the like that bear on the change, and could not be followed.
    pub unfollowed: Option<String>,
}

/// What is reported of one function, or of a job that has none to name.
pub struct Verdict {
    pub function: Option<String>,
    pub cpu: Option<String>,
    pub class: Class,
    pub changes: Vec<Change>,
    pub pair: Option<Pair>,
}

impl Verdict {
    pub fn without_code(profile: Option<&Profile>, change: Change) -> Verdict {
        Verdict {
            function: profile.map(|profile| profile.name.clone()),
            cpu: profile.map(|profile| profile.cpu.clone()),
            class: change.cause.class,
            changes: vec![change],
            pair: None,
        }
    }
}

pub fn is_unsafe(profile: &Profile) -> bool {
    profile
        .hazards
        .iter()
        .any(|hazard| hazard.finding.severity == Severity::Error)
}

fn incomparable(title: String) -> Change {
    Change::new(Class::CouldNotCompare, title)
}

/// Pairs functions by name and GPU, and gives a verdict on those that only one side has.
pub fn pair_up(old: Vec<Profile>, new: Vec<Profile>) -> (Vec<Pair>, Vec<Verdict>) {
    // A fat binary has each kernel once for each GPU.
    let key = |profile: &Profile| (profile.name.clone(), profile.cpu.clone());
    let has_one_gpu = |side: &[Profile]| side.windows(2).all(|two| two[0].cpu == two[1].cpu);
    let by_name_alone = has_one_gpu(&old) && has_one_gpu(&new);
    let key = |profile: &Profile| {
        if by_name_alone {
            (profile.name.clone(), String::new())
        } else {
            key(profile)
        }
    };
    let mut positions: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
    old.iter()
        .enumerate()
        .for_each(|(index, profile)| positions.entry(key(profile)).or_default().push_back(index));
    let mut old: Vec<_> = old.into_iter().map(Some).collect();
    let alone = |side, profile: &Profile| {
        Verdict::without_code(
            Some(profile),
            incomparable(format!("only the {side} side has the function")),
        )
    };
    let (mut pairs, mut singles) = (Vec::new(), Vec::new());
    for new in new {
        match positions
            .get_mut(&key(&new))
            .and_then(VecDeque::pop_front)
            .and_then(|index| old[index].take())
        {
            Some(old) => pairs.push(Pair::new(old, new)),
            None => singles.push(alone("new", &new)),
        }
    }
    singles.extend(old.iter().flatten().map(|profile| alone("old", profile)));
    (pairs, singles)
}

fn wait_changes(old: &Profile, new: &Profile) -> Vec<Change> {
    if old.lines == new.lines {
        Vec::new()
    } else {
        waits::changes(old, new, instructions::is_reordering(old, new))
    }
}

impl Pair {
    fn new(old: Profile, new: Profile) -> Pair {
        let mut pair = Pair {
            old,
            new,
            wait_changes: Vec::new(),
            isolated: None,
            unfollowed: None,
        };
        if pair.is_worth_a_closer_look() {
            pair.wait_changes = wait_changes(&pair.old, &pair.new);
        }
        pair
    }

    pub fn is_worth_a_closer_look(&self) -> bool {
        self.old.lines != self.new.lines && self.obstacle().is_none()
    }

    /// Why the two sides cannot be held against each other.
    fn obstacle(&self) -> Option<Change> {
        let (old, new) = (&self.old, &self.new);
        let sides = [("old", old), ("new", new)];
        let unknown = sides.iter().find_map(|(side, profile)| {
            let title =
                format!("the {side} compiler turns an intrinsic that it does not know into a call");
            Some(incomparable(title).because(profile.unknown_intrinsic.as_ref()?))
        });
        let other_gpu = (old.cpu != new.cpu).then(|| {
            incomparable("the two sides are for different GPUs".to_owned())
                .because(format!("{} and {}", old.cpu, new.cpu))
        });
        let unchecked =
            sides
                .iter()
                .filter(|_| old.lines != new.lines)
                .find_map(|(side, profile)| {
                    Some(
                        incomparable(format!("the checker cannot judge the {side} code"))
                            .because(profile.unchecked.as_ref()?),
                    )
                });
        unknown.or(other_gpu).or(unchecked)
    }

    pub fn into_verdict(self) -> Verdict {
        let (function, cpu) = (Some(self.new.name.clone()), Some(self.new.cpu.clone()));
        if let Some(obstacle) = self.obstacle() {
            return Verdict::without_code(Some(&self.new), obstacle);
        }
        let (class, changes) = match self.old.lines == self.new.lines {
            true => (Class::Unchanged, Vec::new()),
            false => self.judge(),
        };
        Verdict {
            function,
            cpu,
            class,
            changes,
            pair: Some(self),
        }
    }

    fn judge(&self) -> (Class, Vec<Change>) {
        let (old, new) = (&self.old, &self.new);
        let mut changes = hazards::changes(old, new);
        changes.extend(instructions::notable_changes(old, new));
        let wait_class = self
            .wait_changes
            .iter()
            .map(|change| change.cause.class)
            .min();
        let mut class = changes
            .iter()
            .map(|change| change.cause.class)
            .chain(wait_class)
            .min();
        // Without the source's fences, a wait that is gone cannot be called needless.
        if let Some(reason) = self
            .unfollowed
            .as_ref()
            .filter(|_| class == Some(Class::WaitsWeaker))
        {
            changes.push(
                incomparable(
                    "waits are weaker, and the source's fences could not be followed".to_owned(),
                )
                .because(reason),
            );
            class = Some(Class::CouldNotCompare);
        }
        changes.extend(
            wait_class
                .map(|class| self.causes_of_wait_changes(class))
                .unwrap_or_default(),
        );
        if changes.is_empty() {
            changes = instructions::other_changes(old, new);
        }
        let class = class.or(changes.iter().map(|change| change.cause.class).min());
        (class.unwrap_or(Class::InstructionsChanged), changes)
    }

    fn causes_of_wait_changes(&self, class: Class) -> Vec<Change> {
        let Some((old, new)) = self.isolated.as_deref() else {
            return self.wait_changes.clone();
        };
        let isolated = wait_changes(old, new);
        if !isolated.is_empty() {
            return isolated
                .into_iter()
                .map(|change| Change {
                    is_isolated: true,
                    ..change
                })
                .collect();
        }
        let direction = if class == Class::WaitsWeaker {
            "weaker"
        } else {
            "stronger"
        };
        let title = format!("waits {direction} only because earlier passes changed the code");
        let example = self
            .wait_changes
            .iter()
            .find(|change| change.cause.class == class);
        vec![Change {
            focus: example.map(|change| change.focus).unwrap_or_default(),
            ..Change::new(class, title)
        }]
    }
}
