//! Compares what the code did with what the IR allows.

use crate::run::effects::Effects;
use crate::run::ir::memory::{BYTE, Written};
use crate::run::ir::registers::{Datum, lanes_in};
use crate::run::ir::trial::{Output, Trial, extract_part};
use crate::run::launch::Values;
use crate::run::memory::Space;
use crate::run::signature::{Convention, Scalar};

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub place: Place,
    pub scalar: Scalar,
    /// `None` if the IR puts nothing there.
    pub allowed: Option<Datum>,
    /// `None` if the code puts nothing there.
    pub found: Option<u64>,
    pub work_item: u32,
    /// The line of the IR that gives the value.
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Memory {
        space: Space,
        address: u64,
    },
    Result {
        first_bit: u64,
    },
    /// The bits of a register above a narrow result.
    Extension,
    Export {
        target: u32,
        channel: usize,
    },
    /// `callee` is a position in `Launch::missing_callees`.
    Argument {
        callee: usize,
        position: usize,
        first_bit: u64,
    },
    /// The values are the numbers of calls.
    Calls {
        callee: usize,
    },
}

/// The target of the export that ends a pixel shader which has no other.
const NULL_TARGET: u32 = 9;

struct Comparison<'t> {
    trial: &'t Trial<'t>,
    effects: &'t Effects,
    compared: u64,
}

/// Gives the number of values that were compared, or the first that differs.
pub fn compare(trial: &Trial, effects: &Effects) -> Result<u64, Difference> {
    let mut comparison = Comparison {
        trial,
        effects,
        compared: 0,
    };
    comparison.calls()?;
    comparison.memory()?;
    comparison.stray_writes()?;
    comparison.results()?;
    comparison.exports()?;
    Ok(comparison.compared)
}

impl Comparison<'_> {
    fn judge(&mut self, difference: Difference) -> Result<(), Difference> {
        let Some(allowed) = difference.allowed else {
            return Err(difference);
        };
        match allowed.allows(difference.scalar, difference.found.unwrap_or(0)) {
            None => return Ok(()),
            Some(true) if difference.found.is_some() => self.compared += 1,
            Some(_) => return Err(difference),
        }
        Ok(())
    }

    /// The bytes that the code leaves at an address, if they all have a value.
    fn final_bits(&self, space: Space, address: u64, size: u32) -> Option<u64> {
        let (written, initial) = (&self.effects.written, &self.trial.launch.memory);
        let mut bits = 0;
        for index in 0..u64::from(size) {
            let byte = written.byte(space, address + index);
            bits |=
                u64::from(byte.or_else(|| initial.byte(space, address + index))?) << (8 * index);
        }
        Some(bits)
    }

    fn memory(&mut self) -> Result<(), Difference> {
        let trial = self.trial;
        let is_visible = |space, address| trial.program.is_visible(space, address);
        trial.store.visit_written(is_visible, |written: Written| {
            let Written {
                space,
                address,
                scalar,
                ..
            } = written;
            let found = self.final_bits(space, address, scalar.bits().div_ceil(8));
            // Of values that raced, any one may stay.
            let may_have_stayed =
                |rival: &&Datum| rival.allows(scalar, found.unwrap_or(0)) != Some(false);
            let rival = written
                .rivals
                .iter()
                .find(may_have_stayed)
                .or(written.rivals.last());
            self.judge(Difference {
                place: Place::Memory { space, address },
                scalar,
                allowed: Some(*rival.unwrap_or(&written.value)),
                found,
                work_item: written.work_item,
                line: Some(written.line),
            })
        })
    }

    /// The code may write back what a byte held, as it does to update part of a word atomically.
    fn stray_writes(&self) -> Result<(), Difference> {
        let first_stray = |&(space, start, changed): &(Space, u64, u64)| {
            let address = start
                + lanes_in(changed & !self.trial.store.written_in_page(space, start)).next()?
                    as u64;
            Some((space, address, self.effects.written.byte(space, address)?))
        };
        let strays = self.effects.changed.iter().filter_map(first_stray);
        let Some((space, address, byte)) = strays.min() else {
            return Ok(());
        };
        Err(Difference {
            place: Place::Memory { space, address },
            scalar: BYTE,
            allowed: None,
            found: Some(byte.into()),
            work_item: 0,
            line: None,
        })
    }

    /// Compares one lane of an output with the value that the code has for it.
    fn output(
        &mut self,
        output: &Output,
        lane: usize,
        found: Option<&Values>,
        place: impl Fn(u64) -> Place,
    ) -> Result<(), Difference> {
        for (slot, part) in (0..).zip(&output.parts) {
            self.judge(Difference {
                place: place(part.first_bit),
                scalar: part.scalar,
                allowed: Some(output.values.get(slot, lane)),
                found: found.map(|values| extract_part(values.of(lane as u32), *part)),
                work_item: output.wave * self.trial.launch.group.wave_size + lane as u32,
                line: Some(output.line),
            })?;
        }
        Ok(())
    }

    fn results(&mut self) -> Result<(), Difference> {
        let trial = self.trial;
        let signature = &trial.program.entry().signature;
        let is_callable = matches!(
            signature.convention,
            Convention::Callable | Convention::GraphicsCallable
        );
        let in_sgprs = signature
            .result
            .as_ref()
            .is_some_and(|result| result.in_sgprs);
        // Lanes that return apart cannot each have a value of their own in an SGPR.
        if trial.returns.len() > 1 && (in_sgprs || !is_callable && trial.returns[0].has_integers())
        {
            return Ok(());
        }
        for output in &trial.returns {
            for lane in lanes_in(output.lanes) {
                self.output(output, lane, self.effects.returned.as_ref(), |first_bit| {
                    Place::Result { first_bit }
                })?;
                let is_known = (0..output.parts.len() as u32)
                    .all(|slot| output.values.get(slot, lane).exact_bits().is_some());
                if is_known && self.effects.badly_extended >> lane & 1 == 1 {
                    return Err(Difference {
                        place: Place::Extension,
                        scalar: BYTE,
                        allowed: None,
                        found: None,
                        work_item: lane as u32,
                        line: Some(output.line),
                    });
                }
            }
        }
        Ok(())
    }

    /// The last export of each channel counts. LLVM may reorder those to different targets.
    fn exports(&mut self) -> Result<(), Difference> {
        let (trial, effects) = (self.trial, self.effects);
        let mut judged = rustc_hash::FxHashMap::<_, u64>::default();
        for (target, output) in trial
            .exports
            .iter()
            .rev()
            .filter(|(target, _)| *target != NULL_TARGET)
        {
            for (slot, part) in (0..).zip(&output.parts) {
                let (target, channel) = (*target, part.first_bit as usize / 32);
                let judged = judged.entry((target, channel)).or_default();
                for lane in lanes_in(output.lanes & !*judged & !trial.killed) {
                    let exports = effects.exports.iter().rev();
                    let mut own = exports
                        .filter(|export| export.target == target && export.lanes >> lane & 1 == 1);
                    let found = own.find_map(|export| export.channels[channel].as_ref());
                    self.judge(Difference {
                        place: Place::Export { target, channel },
                        scalar: part.scalar,
                        allowed: Some(output.values.get(slot, lane)),
                        found: found.map(|lanes| lanes[lane].into()),
                        work_item: lane as u32,
                        line: Some(output.line),
                    })?;
                }
                *judged |= output.lanes;
            }
        }
        Ok(())
    }

    /// Each work-item must make the same calls of each callee, in the same order.
    fn calls(&mut self) -> Result<(), Difference> {
        let (trial, effects) = (self.trial, self.effects);
        let group = trial.launch.group;
        for callee in 0..trial.launch.missing_callees.len() {
            if trial
                .calls
                .iter()
                .any(|call| call.callee == callee && call.is_pure)
            {
                continue;
            }
            for work_item in 0..group.work_items() {
                let (wave, lane) = (
                    work_item / group.wave_size,
                    (work_item % group.wave_size) as usize,
                );
                let is_own = |called, in_wave, lanes: u64| {
                    (called, in_wave) == (callee, wave) && lanes >> lane & 1 == 1
                };
                let allowed = trial
                    .calls
                    .iter()
                    .filter(|call| is_own(call.callee, call.wave, call.lanes));
                let found = effects
                    .calls
                    .iter()
                    .filter(|call| is_own(call.callee, call.wave, call.lanes));
                self.judge(Difference {
                    place: Place::Calls { callee },
                    scalar: Scalar::Integer { bits: 32 },
                    allowed: Some(Datum::exact(allowed.clone().count() as u64)),
                    found: Some(found.clone().count() as u64),
                    work_item,
                    line: allowed.clone().next().map(|call| call.line),
                })?;
                for (allowed, found) in allowed.zip(found) {
                    for (position, argument) in allowed.arguments.iter().enumerate() {
                        let place = |first_bit| Place::Argument {
                            callee,
                            position,
                            first_bit,
                        };
                        self.output(argument, lane, found.arguments.get(position), place)?;
                    }
                }
            }
        }
        Ok(())
    }
}
