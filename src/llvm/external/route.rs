//! Which stages a compile passes through, and the arguments that make `llc` show each.

use crate::llvm::{Flags, Stage};

/// From this version on, `-print-changed` covers machine passes and `-filter-passes` exists.
const PRINTS_CHANGES: u32 = 16;
/// From this version on, another pass stands between the memory legalizer and wait insertion.
const LATE_PASSES_PARTED: u32 = 24;

/// From this version on, metadata has other numbers in a dump than in printed MIR.
const KEEPS_FIRST_NUMBERS: u32 = 24;

pub(super) struct Route<'a> {
    flags: &'a Flags,
    llvm_major: u32,
    /// The first stage after `-start-before` or `-start-after`, if the flags have either.
    start: Option<Stage>,
}

impl<'a> Route<'a> {
    pub fn new(flags: &'a Flags, llvm_major: u32) -> Self {
        let options = flags.backend_options(llvm_major);
        let position = |pass| Stage::ALL.iter().position(|stage| stage.pass() == pass);
        let start = if let Some(pass) = options.value("start-before") {
            Some(position(pass).map(|position| Stage::ALL[position]))
        } else {
            options.value("start-after").map(|pass| {
                let later = &Stage::ALL[position(pass)?..];
                later.iter().copied().find(|stage| stage.pass() != pass)
            })
        };
        Route {
            flags,
            llvm_major,
            // Any other pass is taken for one between instruction selection and the late passes.
            start: start.map(|stage| stage.unwrap_or(Stage::BeforeMemoryModel)),
        }
    }

    pub fn reaches(&self, stage: Stage) -> bool {
        if !self.flags.only_passes.is_empty() {
            return self
                .flags
                .only_passes
                .iter()
                .any(|pass| pass == stage.pass());
        }
        self.start.is_none_or(|start| start <= stage)
            && (self.flags.global_isel || stage >= Stage::BeforeFinalize)
    }

    /// The argument that makes `llc` stop at a stage that it reaches, and print MIR.
    pub fn stop_at(&self, stage: Stage) -> String {
        let passes = &self.flags.only_passes;
        let Some(position) = passes.iter().position(|pass| pass == stage.pass()) else {
            let side = if stage.is_after() { "after" } else { "before" };
            return format!("-stop-{side}={}", stage.pass());
        };
        match &passes[..position + usize::from(stage.is_after())] {
            [] => "-run-pass=none".to_owned(),
            earlier => format!("-run-pass={}", earlier.join(",")),
        }
    }

    /// Where the first of the two runs stops.
    pub fn first_stop(&self) -> Stage {
        self.start.map_or(Stage::BeforeFinalize, |start| {
            start.max(Stage::BeforeFinalize)
        })
    }

    /// The argument that stops `llc` once the IR is final, if the compile starts from IR.
    pub fn stop_before_selection(&self) -> Option<String> {
        // The selectors' own passes have had several names, but this one comes just before both.
        self.start
            .is_none()
            .then(|| "-stop-after=stack-protector".to_owned())
    }

    pub fn dumps_keep_first_numbers(&self) -> bool {
        self.llvm_major >= KEEPS_FIRST_NUMBERS
    }

    /// Whether the dump at `stage` is left out when the function is as it was at the stage before.
    pub fn repeats_silently(&self, stage: Stage) -> bool {
        if stage == Stage::BeforeWaitcnt {
            return self.llvm_major < LATE_PASSES_PARTED && self.reaches(Stage::AfterMemoryModel);
        }
        stage.is_after() && self.llvm_major >= PRINTS_CHANGES
    }

    /// The arguments that make `llc` dump each function at these stages.
    ///
    /// `-print-changed` is the cheaper by far, as it writes a dump at once and not a word at a time.
    pub fn dump_arguments(&self, stages: &[Stage]) -> Vec<String> {
        let mut arguments = ["-print-slotindexes=0", "-print-regmask-num-regs=0"]
            .map(str::to_owned)
            .to_vec();
        let mut if_changed = Vec::new();
        for &stage in stages {
            match (stage.is_after(), self.repeats_silently(stage)) {
                (true, true) => if_changed.push(stage.pass()),
                (true, false) => arguments.push(format!("-print-after={}", stage.pass())),
                (false, false) => arguments.push(format!("-print-before={}", stage.pass())),
                (false, true) => {}
            }
        }
        if !if_changed.is_empty() {
            arguments.push("-print-changed=quiet".to_owned());
            arguments.push(format!("-filter-passes={}", if_changed.join(",")));
        }
        arguments
    }
}
