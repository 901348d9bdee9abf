//! One function on both sides, and the verdict on it.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::change::{Change, Class};
use super::{Options, descriptor, fences, hazards, instructions, waits};
use crate::checks::{Check, CheckVerdict};
use crate::driver::profile::Profile;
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
    /// Its source may have fences, and only its assembly was read.
    pub has_unseen_fences: bool,
    /// The two files differ, so it may too, in ways that its text does not show: through a callee,
    /// or a macro that the checker cannot read.
    pub may_differ_unseen: bool,
    /// Whether the new code left what the old did, where its IR could not show it right. `None` if
    /// they were not both run.
    pub computes_the_same: Option<bool>,
}

/// What is reported of one function, or of a job that has none to name.
pub struct Verdict {
    pub function: Option<String>,
    pub cpu: Option<String>,
    pub class: Class,
    pub changes: Vec<Change>,
    pub pair: Option<Pair>,
    /// What each proof made of the new code. Empty unless both sides had their say.
    pub proofs: Vec<(Check, CheckVerdict)>,
    /// The same for the check of values, which needs IR.
    pub values: Option<CheckVerdict>,
    /// Both compilers reject the input, so there is no code that could have got worse.
    pub is_refused_by_both: bool,
}

impl Verdict {
    pub fn without_code(profile: Option<&Profile>, change: Change) -> Verdict {
        Verdict {
            function: profile.map(|profile| profile.name.clone()),
            cpu: profile.map(|profile| profile.cpu.clone()),
            class: change.cause.class,
            changes: vec![change],
            pair: None,
            proofs: Vec::new(),
            values: profile.and_then(|profile| profile.values),
            is_refused_by_both: false,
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

/// The functions of two sides, matched by name and GPU.
#[derive(Default)]
pub struct Pairing {
    pub pairs: Vec<Pair>,
    pub added: Vec<Profile>,
    /// For those that only the old side has.
    pub lost: Vec<Verdict>,
}

pub fn pair_up(old: Vec<Profile>, new: Vec<Profile>, options: &Options) -> Pairing {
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
    for (index, profile) in old.iter().enumerate() {
        positions.entry(key(profile)).or_default().push_back(index);
    }
    let mut old: Vec<_> = old.into_iter().map(Some).collect();
    let mut pairing = Pairing::default();
    for new in new {
        match positions
            .get_mut(&key(&new))
            .and_then(VecDeque::pop_front)
            .and_then(|index| old[index].take())
        {
            Some(old) => pairing.pairs.push(Pair::new(old, new, options)),
            None => pairing.added.push(new),
        }
    }
    for lost in old.iter().flatten() {
        let change = incomparable("only the old side has the function".to_owned());
        pairing.lost.push(Verdict::without_code(Some(lost), change));
    }
    pairing
}

fn wait_changes(old: &Profile, new: &Profile) -> Vec<Change> {
    if old.lines == new.lines {
        Vec::new()
    } else {
        waits::changes(old, new, instructions::is_reordering(old, new))
    }
}

impl Pair {
    fn new(mut old: Profile, mut new: Profile, options: &Options) -> Pair {
        // Each version prints its own set of fields, and the run against the IR shows a lost one.
        if options.compiles {
            old.descriptor.keep_common_fields(&mut new.descriptor);
        }
        let mut pair = Pair {
            old,
            new,
            wait_changes: Vec::new(),
            isolated: None,
            unfollowed: None,
            has_unseen_fences: false,
            may_differ_unseen: false,
            computes_the_same: None,
        };
        if pair.is_worth_a_closer_look() {
            pair.wait_changes = wait_changes(&pair.old, &pair.new);
        }
        pair
    }

    pub fn is_worth_a_closer_look(&self) -> bool {
        self.has_changed() && self.obstacle().is_none()
    }

    /// The same instructions have other hazards under another descriptor, or other features.
    fn has_changed(&self) -> bool {
        let (old, new) = (&self.old, &self.new);
        old.lines != new.lines
            || self.has_other_data()
            || self.has_other_entry()
            || old.descriptor.differences(&new.descriptor).next().is_some()
            || old
                .descriptor
                .other_formulas(&new.descriptor, self.may_differ_unseen)
                .next()
                .is_some()
            || old.hazards.len() != new.hazards.len()
            || old.unchecked.is_some() != new.unchecked.is_some()
    }

    fn has_other_data(&self) -> bool {
        let both = self.old.data_digest.zip(self.new.data_digest);
        both.is_some_and(|(old, new)| old != new)
    }

    fn has_other_entry(&self) -> bool {
        let (old, new) = (&self.old, &self.new);
        let names = old.host_name.as_ref().zip(new.host_name.as_ref());
        new.is_unlaunchable && !old.is_unlaunchable || names.is_some_and(|(old, new)| old != new)
    }

    /// A run does not look for the kernel's entry, and takes an operand that is not yet linked for 0.
    pub fn has_change_that_no_run_shows(&self) -> bool {
        self.has_other_entry() || self.has_other_data() && !self.new.reaches_outside
    }

    /// Its own text may be the same, and a function that it calls may not.
    pub fn may_behave_differently(&self) -> bool {
        (self.has_changed() || self.may_differ_unseen && self.new.reaches_outside)
            && self.obstacle().is_none()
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
        let unchecked = sides.iter().rev().find_map(|(side, profile)| {
            let title = format!("the checker cannot judge the {side} code");
            Some(incomparable(title).because(profile.unchecked.as_ref()?))
        });
        if self.has_changed() || self.may_differ_unseen {
            unknown.or(other_gpu).or(unchecked)
        } else {
            // Two calls of an unknown intrinsic are as equal as any other code.
            other_gpu
        }
    }

    pub fn into_verdict(self, options: &Options) -> Verdict {
        let proofs = self.new.proofs();
        if let Some(obstacle) = self.obstacle() {
            return Verdict {
                proofs,
                ..Verdict::without_code(Some(&self.new), obstacle)
            };
        }
        let (class, changes) = if self.has_changed() {
            self.judge(options)
        } else {
            (Class::Unchanged, Vec::new())
        };
        Verdict {
            function: Some(self.new.name.clone()),
            cpu: Some(self.new.cpu.clone()),
            class,
            changes,
            values: self.new.values,
            pair: Some(self),
            proofs,
            is_refused_by_both: false,
        }
    }

    fn judge(&self, options: &Options) -> (Class, Vec<Change>) {
        let (old, new) = (&self.old, &self.new);
        let worst = |changes: &[Change]| changes.iter().map(|change| change.cause.class).min();
        let mut changes = hazards::changes(old, new, options);
        changes.extend(instructions::notable_changes(old, new));
        let wait_class = worst(&self.wait_changes);
        let mut class = worst(&changes).into_iter().chain(wait_class).min();
        if !class.is_some_and(Class::is_regression)
            && let Some(doubt) = self.doubt()
        {
            class = Some(doubt.cause.class);
            changes.push(doubt);
        }
        if let Some(class) = wait_class {
            changes.extend(self.causes_of_wait_changes(class));
        }
        if changes.is_empty() && old.lines != new.lines {
            changes = instructions::other_changes(old, new);
        }
        changes.extend(descriptor::changes(old, new, self.may_differ_unseen));
        if self.has_other_entry() {
            let title = "the kernel lost its name, its export or its alignment";
            changes.push(Change::new(Class::InstructionsChanged, title));
        }
        if self.has_other_data() {
            let title = "data that it may read changed";
            changes.push(Change::new(Class::InstructionsChanged, title));
        }
        if changes.is_empty() {
            return (Class::Unchanged, changes);
        }
        let class = class.or(worst(&changes));
        (class.unwrap_or(Class::InstructionsChanged), changes)
    }

    /// Why the lack of a new hazard does not show that the change is harmless.
    fn doubt(&self) -> Option<Change> {
        if let Some(reason) = &self.unfollowed {
            let title = "the change needs a look at the source, which could not be followed";
            return Some(incomparable(title.to_owned()).because(reason));
        }
        if !self.has_unseen_fences {
            return None;
        }
        let is_weaker = |change: &&Change| change.cause.class == Class::WaitsWeaker;
        fences::doubt(&self.old, self.wait_changes.iter().find(is_weaker)?)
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
            focus: example
                .map(|change| change.focus.clone())
                .unwrap_or_default(),
            ..Change::new(class, title)
        }]
    }
}
