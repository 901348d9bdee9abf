//! Calls, of functions with a body and of those without.

use super::program::Callee;
use super::registers::{Datum, lanes_in};
use super::routine::{CallSite, Slot, Step};
use super::trial::access::At;
use super::trial::wave::{Frame, Wave};
use super::trial::{Halt, MissingCall, Output, Trial, extract_part};
use crate::run::inputs::INVENTED_FUNCTIONS;
use crate::run::launch::MissingCallee;
use crate::run::signature::{Passing, Signature};

/// Deeper recursion may need more stack than the code is given.
const DEEPEST: usize = 12;
/// A missing callee with side effects goes round this many results.
const RESULTS: usize = 3;

fn has_same_interface(first: &Signature, second: &Signature) -> bool {
    let interface = |signature: &Signature| {
        let values = signature.parameters.iter().chain(&signature.result);
        let passed = values.map(|value| {
            (
                value.ty.clone(),
                value.passing,
                value.in_sgprs,
                value.extension,
            )
        });
        (
            signature.convention,
            signature.parameters.len(),
            passed.collect::<Vec<_>>(),
        )
    };
    interface(first) == interface(second)
}

impl<'p> Trial<'p> {
    /// Makes the call for the next lanes that share a callee, or passes the step if none are left.
    pub(super) fn call(
        &mut self,
        wave: &mut Wave<'p>,
        step: &'p Step,
        site: &CallSite,
    ) -> Result<(), Halt> {
        let depth = wave.frames.len();
        let frame = &mut wave.frames[depth - 1];
        let left = frame.active & !frame.have_called;
        let Some(first) = lanes_in(left).next() else {
            frame.have_called = 0;
            frame.step += 1;
            return Ok(());
        };
        const BAD_CALLEE: &str = "a call of an undefined or invalid address";
        Halt::if_any(
            frame.registers.inexact(&step.sources[..1]) & left,
            BAD_CALLEE,
        )?;
        let address = frame.registers.get(step.sources[0], first).bits;
        let lanes = left & frame.registers.lanes_equal(step.sources[0], address);
        frame.have_called |= lanes;

        let (name, is_pure) = match self.program.callees.get(&address) {
            Some(Callee::Defined(routine)) => {
                let callee = &self.program.routines[*routine];
                if !has_same_interface(&callee.signature, &site.signature) {
                    return Err(Halt::everywhere("a call that does not match its callee"));
                } else if depth == DEEPEST {
                    return Err(Halt::OutOfSteps);
                }
                self.spend(callee.roles.len() as u64 / 8)?;
                let mut called = Frame::new(self.program, *routine, frame.registers.width, lanes);
                let slots = callee
                    .parameters
                    .iter()
                    .flat_map(|parameter| &parameter.slots);
                for (to, from) in slots.zip(&step.sources[1..]) {
                    called.registers.copy(*to, &frame.registers, *from, lanes);
                }
                wave.frames.push(called);
                return Ok(());
            }
            Some(Callee::Missing { name, is_pure }) => (name.clone(), *is_pure),
            Some(Callee::Unsupported(what)) => return Err(Halt::Unsupported(what.clone())),
            None if INVENTED_FUNCTIONS.contains(&address) => (format!("{address:#x}"), false),
            None => return Halt::if_any(lanes, BAD_CALLEE),
        };
        let mut at = At {
            routine: frame.routine,
            step,
            registers: &mut frame.registers,
            active: lanes,
            first_work_item: wave.id * self.launch.group.wave_size,
        };
        let is_pure = is_pure || site.is_pure;
        let callee = self.missing_callee(&at, site, (name, address), is_pure)?;
        self.call_missing(&mut at, site, callee, is_pure);
        Ok(())
    }

    /// The callee's position in the launch. Its results are invented at its first call.
    fn missing_callee(
        &mut self,
        at: &At,
        site: &CallSite,
        (name, address): (String, u64),
        is_pure: bool,
    ) -> Result<usize, Halt> {
        let known = &self.launch.missing_callees;
        if let Some(position) = known.iter().position(|callee| callee.address == address) {
            if !has_same_interface(&known[position].signature, &site.signature) {
                return Err(Halt::everywhere("a call that does not match its callee"));
            }
            return Ok(position);
        }
        let mut results = Vec::new();
        if let Some(result) = &site.signature.result {
            let parts = &site.result_parts;
            let request = |part: usize| {
                at.request(
                    at.step.results.start + part as Slot,
                    parts[part].scalar,
                    site.promises,
                )
            };
            // LLVM may take the result of a pure call for uniform, and share it between calls.
            let is_uniform = is_pure || result.in_sgprs;
            for _ in 0..if is_uniform { 1 } else { RESULTS } {
                results.push(self.invent_values(
                    parts,
                    result.ty.size as usize,
                    is_uniform,
                    request,
                ));
            }
        }
        self.launch.missing_callees.push(MissingCallee {
            name,
            address,
            signature: site.signature.clone(),
            results,
        });
        Ok(self.launch.missing_callees.len() - 1)
    }

    fn call_missing(&mut self, at: &mut At, site: &CallSite, callee: usize, is_pure: bool) {
        let (line, wave) = (
            at.step.line,
            at.first_work_item / self.launch.group.wave_size,
        );
        let results = &self.launch.missing_callees[callee].results;
        for lane in lanes_in(at.active) {
            let is_earlier = |call: &&MissingCall| {
                call.callee == callee && call.wave == wave && call.lanes >> lane & 1 == 1
            };
            for (slot, part) in at.step.results.clone().zip(&site.result_parts) {
                let earlier = self.calls.iter().filter(is_earlier).count();
                let bytes = results[earlier % results.len()].of(at.first_work_item + lane as u32);
                at.registers
                    .set(slot, lane, Datum::exact(extract_part(bytes, *part)));
            }
        }

        let declared = site.signature.parameters.iter().zip(&site.argument_parts);
        let in_memory = declared
            .clone()
            .filter(|(parameter, _)| parameter.passing != Passing::Value);
        let pointee_count: usize = in_memory.map(|(_, parts)| parts.len()).sum();
        let sources = &at.step.sources;
        let (mut values, mut pointees) = sources[1..].split_at(sources.len() - 1 - pointee_count);
        let mut arguments = Vec::new();
        for (parameter, parts) in declared {
            let slots;
            if parameter.passing == Passing::Value {
                (slots, values) = values.split_at(parts.len());
            } else {
                values = &values[1..];
                (slots, pointees) = pointees.split_at(parts.len());
            }
            arguments.push(Output {
                line,
                wave,
                lanes: at.active,
                parts: parts.clone(),
                values: at.registers.gather(slots.iter().copied()),
            });
        }
        self.steps += self.calls.len() as u64 / 4;
        self.calls.push(MissingCall {
            callee,
            is_pure,
            line,
            wave,
            lanes: at.active,
            arguments,
        });
    }
}
