//! Runs the waves of a work-group in turn.

use super::abi::{self, Interface, Kind, RETURN_ADDRESS};
use super::alu::Alu;
use super::decode::{Action, HardwareField, Test};
use super::link::{Executable, Step};
use super::memory::{Memories, Setting, Store, layout};
use super::steering::set_index;
use super::trace::Tracer;
use super::wave::{FLAT_SCRATCH, Junk, Mode, SCC, VCC, Wave};
use super::{Problem, Result, ones};
use crate::gpu::Generation;
use crate::run::effects::{Call, Effects, Export, Line, Stop, TraceStep};
use crate::run::launch::{
    Conditions, LDS_APERTURE, Launch, MACHINE_ADDRESSES, SCRATCH_APERTURE, STACK_START,
};
use crate::run::memory::Space;

/// A wave gives way after so many instructions, so that one which spins on a lock cannot starve the holder.
const TURN: u64 = 20_000;

/// The hardware registers that matter, other than `MODE`.
const APERTURES: u8 = 15;
const FLAT_SCRATCH_LOW: u8 = 20;
const FLAT_SCRATCH_HIGH: u8 = 21;
const CLUSTER_STATE: u8 = 28;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    AtBarrier,
    Ended,
}

struct Machine<'a> {
    executable: &'a Executable<'a>,
    launch: &'a Launch,
    alu: Alu,
    memories: Memories<'a>,
    effects: Effects,
    step_budget: u64,
    /// A callable function's wave as it was at the call.
    at_entry: Option<Wave>,
    tracer: Option<Tracer>,
}

impl Executable<'_> {
    pub fn run(
        &self,
        launch: &Launch,
        conditions: Conditions,
    ) -> std::result::Result<Effects, Stop> {
        let mut machine = Machine::new(self, launch, conditions);
        machine.run(Junk(conditions.junk_seed))?;
        let lent_lds =
            u64::from(launch.lent_lds.start).max(self.entry.own_lds())..launch.lent_lds.end.into();
        (machine.effects.written, machine.effects.changed) =
            machine
                .memories
                .store
                .written(|space, address| match space {
                    Space::Global => !MACHINE_ADDRESSES.contains(&address),
                    Space::Lds => lent_lds.contains(&address),
                    Space::Scratch { .. } => address < launch.lent_scratch.end.into(),
                });
        machine.effects.has_rewritten = machine.memories.store.has_rewritten;
        machine.effects.approximated = machine.alu.approximated;
        Ok(machine.effects)
    }

    /// What one work-item does, up to the end of the run or whatever stops it.
    pub fn trace(&self, launch: &Launch, conditions: Conditions, work_item: u32) -> Vec<TraceStep> {
        let mut machine = Machine::new(self, launch, conditions);
        machine.tracer = Some(Tracer::new(work_item, launch.group.wave_size));
        machine.memories.watched = Some((work_item, Vec::new()));
        let _ = machine.run(Junk(conditions.junk_seed));
        machine
            .tracer
            .map(|tracer| tracer.steps)
            .unwrap_or_default()
    }

    /// A kernel whose arguments are preloaded starts with code that loads them, for firmware that
    /// cannot. Hardware that can enters behind it.
    fn first_step(&self) -> usize {
        let is_preloaded = matches!(&self.entry.kind, Kind::Kernel(descriptor) if !descriptor.registers.preloaded.is_empty());
        if !is_preloaded || self.target.generation() >= Generation::Gfx1250 {
            return 0;
        }
        let mut actions = self.steps.iter().map(|step| &step.action);
        match actions.find(|action| !matches!(action, Action::Nothing | Action::Transfer(_))) {
            Some(Action::Branch(Test::Always, target)) => *target,
            _ => 0,
        }
    }
}

impl<'a> Machine<'a> {
    fn new(executable: &'a Executable<'a>, launch: &'a Launch, conditions: Conditions) -> Self {
        Machine {
            executable,
            launch,
            alu: Alu::new(
                executable.target.generation(),
                conditions.approximation_ulps,
            ),
            memories: Memories {
                store: Store::new(
                    [&launch.memory, &executable.tables],
                    launch.filling,
                    Junk(conditions.junk_seed),
                ),
                setting: Setting::default(),
                lds_size: None,
                scratch_size: None,
                has_driver_table: false,
                watched: None,
            },
            effects: Effects::default(),
            step_budget: conditions.step_budget,
            at_entry: None,
            tracer: None,
        }
    }

    fn run(&mut self, junk: Junk) -> std::result::Result<(), Stop> {
        let Executable {
            entry,
            signature,
            target,
            vector_counts,
            steps,
            ..
        } = self.executable;
        entry
            .prepare(&mut self.memories, self.launch, signature, target)
            .map_err(|problem| problem.at(steps[0].line))?;
        let mut waves = Vec::new();
        for id in 0..self.launch.group.waves() {
            let mut wave = Wave::new(id, target.wave_size(), *vector_counts, junk);
            entry.enter(
                &mut wave,
                &mut self.memories,
                self.launch,
                signature,
                target,
            );
            wave.next = self.executable.first_step();
            self.at_entry = matches!(entry.kind, Kind::Callable(_)).then(|| wave.clone());
            waves.push((wave, State::Running));
        }
        while !waves.is_empty() {
            // A wave that has ended leaves the barrier's count.
            let signalled = waves.iter().map(|(wave, _)| wave.signals).min();
            for (wave, state) in &mut waves {
                if *state == State::Running || Some(wave.signals) == signalled {
                    *state = self.take_turn(wave)?;
                }
            }
            waves.retain(|(_, state)| *state != State::Ended);
        }
        Ok(())
    }

    fn take_turn(&mut self, wave: &mut Wave) -> std::result::Result<State, Stop> {
        for _ in 0..TURN {
            let (position, exec) = (wave.next, wave.exec());
            let step = &self.executable.steps[position];
            self.effects.steps += 1;
            self.effects.vector_steps += u64::from(step.is_vector);
            if self.effects.steps > self.step_budget {
                return Err(Stop::Endless { line: step.line });
            }
            wave.next += 1;
            // Most steps are these, and a plain test is quicker than a jump through a table.
            let state = match &step.action {
                Action::Calculate(calculations) => {
                    self.alu.run(wave, calculations).map(|()| State::Running)
                }
                _ => self.step(wave, step),
            };
            let state = state.map_err(|problem| problem.at(step.line))?;
            if let (Some(tracer), Some(instruction), Some((_, touches))) = (
                &mut self.tracer,
                &self.executable.instructions[position],
                &mut self.memories.watched,
            ) {
                tracer.record(wave, exec, step.line, instruction, std::mem::take(touches));
            }
            if state != State::Running {
                return Ok(state);
            }
        }
        Ok(State::Running)
    }

    #[inline(never)]
    fn step(&mut self, wave: &mut Wave, step: &Step) -> Result<State> {
        match &step.action {
            Action::Nothing => {}
            Action::Calculate(calculations) => self.alu.run(wave, calculations)?,
            Action::Transfer(transfer) => self.memories.run(wave, transfer)?,
            Action::Exchange(exchange) => exchange.run(wave)?,
            Action::Multiply(product) => product.run(wave),
            Action::ReadImage(read) => read.run(wave),
            Action::Interpolate(interpolation) => interpolation.run(wave),
            Action::ChangeExec(change) => change.run(wave),
            &Action::Branch(test, target) => {
                if holds(test, wave) {
                    wave.next = target;
                }
            }
            &Action::Jump {
                target,
                is_relative,
                link,
            } => {
                let following = self.executable.steps[wave.next].address;
                let address =
                    target
                        .read(wave, 0)
                        .wrapping_add(if is_relative { following } else { 0 });
                if let Some(link) = link {
                    wave.set_pair(link, following);
                }
                return self.jump(wave, address, step.line);
            }
            Action::GetPc(result) => {
                wave.set_pair(*result, self.executable.steps[wave.next].address)
            }
            &Action::ReadHardware(field, result) => {
                wave.scalars[result] = self.hardware_register(wave, field.id) >> field.first_bit
                    & ones(field.bits) as u32;
            }
            Action::WriteHardware(field, source) => {
                write_hardware(wave, *field, source.read(wave, 0) as u32);
            }
            &Action::Index(index, operands) => set_index(wave, index, operands),
            &Action::Scramble(first, count) => {
                for register in first..first + count {
                    wave.scalars[register] =
                        wave.junk.at(self.effects.steps << 8 | register as u64) as u32;
                }
            }
            &Action::Export { target, channels } => {
                let channels = channels.map(|register| {
                    register.map(|register| (0..64).map(|lane| wave.get(register, lane)).collect())
                });
                self.effects.exports.push(Export {
                    target,
                    lanes: wave.exec(),
                    channels,
                });
            }
            &Action::Barrier { signals, waits } => {
                wave.signals += u32::from(signals);
                if waits {
                    return Ok(State::AtBarrier);
                }
            }
            Action::End if self.at_entry.is_some() => {
                return Err(Problem::Trapped("ends the wave instead of returning"));
            }
            Action::End => return Ok(State::Ended),
            Action::FallOff => match &self.executable.entry.kind {
                Kind::Shader(interface) if self.executable.signature.result.is_some() => {
                    return Ok(self.finish(wave, interface, step.line));
                }
                _ => return Err(Problem::Trapped("runs past its end")),
            },
            Action::Stop(problem) => return Err(problem.clone()),
        }
        Ok(State::Running)
    }

    fn hardware_register(&self, wave: &Wave, id: u8) -> u32 {
        let Mode(mode) = wave.mode;
        match id {
            HardwareField::MODE => mode,
            APERTURES => LDS_APERTURE | SCRATCH_APERTURE >> 16,
            CLUSTER_STATE => 0,
            _ => wave.junk.at(self.effects.steps) as u32,
        }
    }

    fn jump(&mut self, wave: &mut Wave, mut address: u64, line: Line) -> Result<State> {
        if let Some(callee) = self
            .launch
            .missing_callees
            .iter()
            .position(|callee| callee.address == address)
        {
            self.call_missing(wave, callee, line)?;
            address = wave.pair(RETURN_ADDRESS);
        }
        let Executable {
            entry,
            signature,
            target,
            ..
        } = self.executable;
        if let (layout::CALLER, Kind::Callable(interface), Some(before)) =
            (address, &entry.kind, &self.at_entry)
        {
            abi::check_return(before, wave, interface, signature, target)?;
            return Ok(self.finish(wave, interface, line));
        }
        wave.next = self.executable.step_at(address).ok_or(Problem::Trapped(
            "jumps to an address that its IR never reaches",
        ))?;
        let step = &self.executable.steps[wave.next];
        self.effects.jumped_to.insert(step.line);
        Ok(State::Running)
    }

    fn call_missing(&mut self, wave: &mut Wave, position: usize, line: Line) -> Result<()> {
        let (callee, target) = (
            &self.launch.missing_callees[position],
            self.executable.target,
        );
        let interface = Interface::new(&callee.signature, target, None)?;
        // The promises of a function in between are not known here.
        if self.executable.starts.len() == 1 {
            let signatures = [self.executable.signature, &callee.signature];
            abi::check_implicit_arguments(
                signatures,
                wave,
                &mut self.memories.store,
                self.launch,
                target,
            )?;
        }
        if let Some(tracer) = &mut self.tracer {
            tracer.hand_over(wave, line, interface.argument_registers());
            tracer.forget(interface.result_registers());
        }
        let (id, calls) = (wave.id, &self.effects.calls);
        let earlier = |lane: usize| {
            calls
                .iter()
                .filter(|call| {
                    (call.callee, call.wave) == (position, id) && call.lanes >> lane & 1 == 1
                })
                .count()
        };
        let arguments = abi::call_missing(
            callee,
            &interface,
            wave,
            &mut self.memories.store,
            target,
            earlier,
        );
        // A loop of calls must not cost more than its budget says.
        self.effects.steps += 50 + calls.len() as u64;
        self.effects.calls.push(Call {
            callee: position,
            wave: id,
            lanes: wave.exec(),
            arguments,
        });
        Ok(())
    }

    fn finish(&mut self, wave: &Wave, interface: &Interface, line: Line) -> State {
        if let Some(tracer) = &mut self.tracer {
            tracer.hand_over(wave, line, interface.result_registers());
        }
        let (values, badly_extended) =
            interface.result(wave, &mut self.memories.store, STACK_START.into());
        (self.effects.returned, self.effects.badly_extended) = (Some(values), badly_extended);
        State::Ended
    }
}

fn holds(test: Test, wave: &Wave) -> bool {
    match test {
        Test::Always => true,
        Test::Scc(wanted) => (wave.scalars[SCC] != 0) == wanted,
        Test::Vcc(wanted) => (wave.mask(VCC) != 0) == wanted,
        Test::Exec(wanted) => (wave.exec() != 0) == wanted,
    }
}

fn write_hardware(wave: &mut Wave, field: HardwareField, value: u32) {
    match field.id {
        HardwareField::MODE => wave.mode.set_field(field.first_bit, field.bits, value),
        FLAT_SCRATCH_LOW => wave.scalars[FLAT_SCRATCH] = value,
        FLAT_SCRATCH_HIGH => wave.scalars[FLAT_SCRATCH + 1] = value,
        _ => {}
    }
}
