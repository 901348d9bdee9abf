//! What can be said of a weaker wait when only assembly was read.
//!
//! A fence leaves no instruction of its own. It becomes waits, which look like any other, so code
//! in which every register has its wait may still have lost a fence.

use super::change::{Change, Class};
use super::instructions::has_cache_policy;
use super::tally::lines_of;
use crate::code::Category;
use crate::driver::profile::{Line, Profile, Role};

/// `None` if the old code has no way to tell another wave anything, and so has no use for a fence.
pub fn doubt(old: &Profile, weaker: &Change) -> Option<Change> {
    let lines = || lines_of(old, Role::Work).map(|(line, _)| line);
    let (class, title) = if lines().any(synchronizes) {
        (
            Class::CouldNotCompare,
            "waits are weaker in code that synchronizes, and assembly does not show its fences",
        )
    } else if lines().any(may_publish) {
        (
            Class::NewlyUnproved,
            "waits are weaker, and assembly does not show whether a fence needs them",
        )
    } else {
        return None;
    };
    Some(Change::new(class, title).at(weaker.focus.old.clone(), weaker.focus.new.clone()))
}

/// The instructions that come with fences.
fn synchronizes(line: &Line) -> bool {
    let kind = line.category;
    matches!(kind, Category::Barrier | Category::Atomic)
        || kind.is_cache_control()
        || kind.is_access() && has_cache_policy(line)
}

fn may_publish(line: &Line) -> bool {
    matches!(
        line.category,
        Category::Store | Category::Lds | Category::LoadToLds | Category::Call | Category::Return
    )
}
