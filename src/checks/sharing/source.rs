//! What the IR adds: the size of the work-group, and whether a race is the source's.

use std::cell::OnceCell;

use super::explore::Exploration;
use super::launch::Launch;
use super::size::Size;
use crate::checks::values::Build;
use crate::run::inputs::plan::{Floats, Integers, Style};
use crate::run::inputs::steering::Clues;
use crate::run::inputs::{self, Inventor, Site};
use crate::run::ir::program::Program;
use crate::run::ir::trial::Trial;
use crate::run::launch::MOST_WORK_ITEMS;
use crate::run::launch::WorkGroup;
use crate::run::machine::partial::{Basis, Input};
use crate::syntax::asm::Passed;
use crate::syntax::ir::{Header, Module};

const MOST_STEPS: u64 = 2_000_000;

/// The IR that a compiler was given.
pub struct Source<'a> {
    text: &'a str,
    build: Build,
    module: OnceCell<Module<'a>>,
    has_barrier: bool,
    states_sizes: bool,
}

/// Whose fault a race is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// Waves meet in the IR too.
    Source,
    /// On the same inputs they do not, and the IR passes more barriers than the code.
    LostBarrier,
    /// They do not, and the barriers are the same.
    NotInIr,
    Unknown,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str, build: Build) -> Self {
        Source {
            text,
            build,
            module: OnceCell::new(),
            has_barrier: text.contains("llvm.amdgcn.s.barrier"),
            states_sizes: text.contains("amdgpu-flat-work-group-size")
                || text.contains("reqd_work_group_size"),
        }
    }

    fn module(&self) -> &Module<'a> {
        self.module.get_or_init(|| Module::new(self.text))
    }

    fn header(&self, name: &str) -> Option<Header<'a>> {
        self.module().header(self.module().symbol(name)?).ok()
    }

    /// Whether some function may have a barrier.
    pub(super) fn has_barrier(&self) -> bool {
        self.has_barrier
    }

    /// Whether some kernel may have been written for several waves.
    pub(super) fn may_have_groups(&self) -> bool {
        self.has_barrier || self.states_sizes
    }

    /// `None` unless the function is a kernel.
    pub(super) fn size(&self, name: &str) -> Option<Size> {
        let is_kernel = |header: &Header| header.prefix.convention().ends_with("_kernel");
        let header = self.header(name).filter(is_kernel)?;
        let required = header.attachments.get("reqd_work_group_size");
        if let Some(&[x, y, z]) = required.map(|node| self.module().integers(node)).as_deref() {
            return Some(Size::Exact([x, y, z].map(|size| size as u32)));
        }
        let limits = header.attributes.string("amdgpu-flat-work-group-size");
        let number = |text: &str| text.trim().parse::<u32>().ok();
        let limits = limits.and_then(|text| text.split_once(','));
        Some(
            match limits.and_then(|(least, most)| number(least).zip(number(most))) {
                Some((least, most)) if least == most => Size::Flat(most),
                Some((least, most)) if most < MOST_WORK_ITEMS || least > 256 => Size::AtMost(most),
                _ => Size::Unstated,
            },
        )
    }

    /// Runs the IR as the code was run at this position.
    pub(super) fn blame(
        &self,
        name: &str,
        launch: &Launch,
        exploration: &Exploration,
        run: usize,
    ) -> Blame {
        let targets = self
            .header(name)
            .and_then(|header| self.build.targets(&header.attributes));
        let Some(Ok(program)) = targets.map(|(ir, _)| Program::new(self.module(), name, ir)) else {
            return Blame::Unknown;
        };
        let ((inputs, run), entry) = (&exploration.runs[run], program.entry());
        let mut script = Vec::new();
        for (position, (argument, parameter)) in
            launch.arguments.iter().zip(&entry.parameters).enumerate()
        {
            let (Passed::Number, [part]) = (argument.kind(), &parameter.parts[..]) else {
                continue;
            };
            let word = |offset: u32| {
                u64::from(
                    inputs.value(Input::Argument((argument.offset & !3).wrapping_add(offset))),
                )
            };
            let invented = (word(0) | word(4) << 32) >> (argument.offset % 4 * 8);
            let stated = launch.stated_arguments().find(|(own, _)| *own == position);
            script.push(inputs::Input {
                site: Site {
                    symbol: entry.symbol,
                    slot: parameter.slots[0],
                },
                source: inputs::Source::Argument(position),
                scalar: part.scalar,
                work_item: 0,
                bits: stated.map_or(invented, |(_, value)| value)
                    & u64::MAX >> (64 - part.scalar.bits().min(64)),
                is_address: false,
            });
        }
        let id = [0, 1, 2].map(|axis| inputs.value(Input::GroupId(axis)));
        let group = WorkGroup {
            size: exploration.shape,
            id,
            count: id.map(|id| id + 1),
            wave_size: program.target.wave_size,
            idle_lanes: 0,
        };
        let style = Style {
            integers: Integers::Small,
            floats: Floats::Small,
            aligns_offsets: true,
            empties_buffers: false,
        };
        let clues = Clues::new(&program);
        let mut inventor = Inventor::new(&program, &clues, 0, style);
        inventor.replay(&script);
        let mut trial = Trial::new(&program, group, inventor, MOST_STEPS);
        trial.store.clock.watches_waves = true;
        let has_ended = trial.run().is_ok();

        // The two take the same way only if all that chose it was passed on.
        let is_passed = |input: &Input| matches!(input, Input::GroupId(_) | Input::Argument(_));
        let is_alike = exploration.names.inputs_of(run.path).iter().all(is_passed)
            && !run.path.has(Basis::UNKNOWN)
            && !run.is_cut;
        let clock = &trial.store.clock;
        if clock.waves_have_met {
            Blame::Source
        } else if !has_ended || !is_alike {
            Blame::Unknown
        } else if clock.rounds > run.barriers + 1 {
            Blame::LostBarrier
        } else {
            Blame::NotInIr
        }
    }
}
