//! Stops one compiler before a pass, so that it or another can go on from the MIR that it printed.

use std::sync::LazyLock;

use regex::Regex;

use super::side::{Build, Error};
use crate::driver::profile::Profile;
use crate::driver::{Runner, Step};
use crate::llvm::Compiler;

/// From this version on, a direct load to LDS has one more operand, which says if it is asynchronous.
/// Older debug information is refused too, if it comes inside MIR.
const NEW_DIALECT: u32 = 23;

static FENCE_TAGS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r",? mmra !\d+").expect("valid pattern"));
static DIRECT_LOAD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^( +(?:BUFFER_LOAD_\w+_LDS_|GLOBAL_LOAD_LDS_).*?)(, implicit)")
        .expect("valid pattern")
});
static IMPLICIT_VCC: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(implicit(?:-def)?(?: [a-z]+)* \$vcc)_lo").expect("valid pattern")
});

pub struct Handover {
    mir: String,
    next_pass: &'static str,
    has_new_dialect: bool,
}

impl Handover {
    pub fn before(
        next_pass: &'static str,
        author: &Build,
        runner: &mut Runner,
    ) -> Result<Handover, Error> {
        // Without its default values, MIR has fewer fields that another version spells differently.
        let printer = author
            .with_argument(&format!("-stop-before={next_pass}"))
            .with_argument("-simplify-mir");
        Ok(Handover {
            mir: readable_again(&printer.step(Step::Text, runner)?.output),
            next_pass,
            has_new_dialect: has_new_dialect(author),
        })
    }

    pub fn finish(&self, reader: &Build, runner: &mut Runner) -> Result<Vec<Profile>, Error> {
        let build = if has_new_dialect(reader) && !self.has_new_dialect {
            reader
                .of_printed("late.mir", &with_synchronous_direct_loads(&self.mir))
                .with_argument("-disable-auto-upgrade-debug-info")
                .with_argument("-disable-verify")
        } else {
            reader.of_printed("late.mir", &self.mir)
        };
        let start = format!("-start-before={}", self.next_pass);
        build.with_argument(&start).profiles(runner)
    }
}

/// LLVM prints three things that its own reader refuses. It wants all of VCC as an implicit operand, and
/// narrows that by itself. The slot for emergency spills is misnumbered, and the late passes need none.
/// Nor does any pass after the memory legalizer need the tags of a fence.
fn readable_again(mir: &str) -> String {
    let mut readable = String::with_capacity(mir.len());
    for line in mir
        .lines()
        .filter(|line| !line.trim_start().starts_with("scavengeFI:"))
    {
        readable += &FENCE_TAGS.replace(&IMPLICIT_VCC.replace_all(line, "$1"), "");
        readable.push('\n');
    }
    readable
}

fn has_new_dialect(build: &Build) -> bool {
    let major = Compiler::External(build.side.path.clone()).major();
    major.is_ok_and(|major| major >= NEW_DIALECT)
}

fn with_synchronous_direct_loads(mir: &str) -> String {
    let lines = mir.split_inclusive('\n');
    lines
        .map(|line| DIRECT_LOAD.replace(line, "$1, 0$2"))
        .collect()
}
