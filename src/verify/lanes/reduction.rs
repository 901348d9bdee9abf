//! Tries the code for one wave reduction against a plain reference.

use super::decode::SCC;
use super::wave::{MAX_LANES, Program, Stop, Value, Wave};
use super::{low_bits, noise, sign_extend};
use crate::gpu::Subtarget;
use crate::syntax::mir::{Block, Reg};

const RANDOM_MASKS: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operation {
    Min,
    Max,
    UMin,
    UMax,
    Add,
    Sub,
    And,
    Or,
    Xor,
    FMin,
    FMax,
    FAdd,
    FSub,
}

use Operation::*;

const OPERATIONS: [Operation; 13] = [
    Min, Max, UMin, UMax, Add, Sub, And, Or, Xor, FMin, FMax, FAdd, FSub,
];

/// What a `WAVE_REDUCE_*` pseudo asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    operation: Operation,
    bits: u32,
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (name, ty) = (
            format!("{:?}", self.operation).to_lowercase(),
            if self.is_float() { 'f' } else { 'i' },
        );
        write!(f, "wave.reduce.{name}.{ty}{}", self.bits)
    }
}

impl Reference {
    pub fn of_pseudo(opcode: &str) -> Option<Reference> {
        let (name, ty) = opcode
            .strip_prefix("WAVE_REDUCE_")?
            .split_once("_PSEUDO_")?;
        let operation = OPERATIONS
            .into_iter()
            .find(|known| format!("{known:?}").eq_ignore_ascii_case(name))?;
        let reference = Reference {
            operation,
            bits: ty.get(1..)?.parse().ok()?,
        };
        matches!(reference.bits, 32 | 64).then_some(reference)
    }

    fn is_float(self) -> bool {
        matches!(self.operation, FMin | FMax | FAdd | FSub)
    }

    pub fn subtracts_floats(self) -> bool {
        self.operation == FSub && self.bits == 32
    }

    fn to_float(self, value: u64) -> f64 {
        if self.bits == 64 {
            f64::from_bits(value)
        } else {
            f32::from_bits(value as u32).into()
        }
    }

    fn of_float(self, value: f64) -> u64 {
        if self.bits == 64 {
            value.to_bits()
        } else {
            (value as f32).to_bits().into()
        }
    }

    fn reduce(self, values: impl Iterator<Item = u64>) -> u64 {
        let signed = |value: &u64| sign_extend(*value, self.bits);
        let float = |value: u64| self.to_float(value);
        let of_float = |value: Option<f64>| Some(self.of_float(value.unwrap_or(f64::NAN)));
        let result = match self.operation {
            Min => values.min_by_key(signed),
            Max => values.max_by_key(signed),
            UMin => values.min(),
            UMax => values.max(),
            Add => values.reduce(u64::wrapping_add),
            Sub => values.reduce(u64::wrapping_add).map(u64::wrapping_neg),
            And => values.reduce(|a, b| a & b),
            Or => values.reduce(|a, b| a | b),
            Xor => values.reduce(|a, b| a ^ b),
            FMin => of_float(
                values
                    .map(float)
                    .filter(|value| !value.is_nan())
                    .min_by(f64::total_cmp),
            ),
            FMax => of_float(
                values
                    .map(float)
                    .filter(|value| !value.is_nan())
                    .max_by(f64::total_cmp),
            ),
            FAdd => of_float(values.map(float).reduce(|a, b| a + b)),
            FSub => of_float(values.map(float).reduce(|a, b| a + b).map(|sum| -sum)),
        };
        result.unwrap_or(0) & low_bits(self.bits)
    }

    /// Any NaN stands for any other. Nothing says which zero `fsub` gives, and LLVM gives either.
    fn accepts(self, expected: u64, found: u64) -> bool {
        let [a, b] = [expected, found].map(|value| self.to_float(value));
        expected == found
            || self.is_float() && a.is_nan() && b.is_nan()
            || self.operation == FSub && a == b
    }

    /// Float inputs are such that every order of adding them gives the same sum.
    fn corners(self) -> Vec<u64> {
        if self.is_float() {
            let floats = [
                1.0,
                -2.5,
                0.0,
                -0.0,
                f64::INFINITY,
                f64::NEG_INFINITY,
                f64::NAN,
            ];
            return floats.map(|value| self.of_float(value)).into();
        }
        let (all, sign) = (low_bits(self.bits), 1 << (self.bits - 1));
        vec![
            1,
            2,
            0,
            all,
            sign,
            sign - 1,
            low_bits(self.bits / 2),
            1 << (self.bits / 2),
        ]
    }

    fn random(self, seed: u64, lane: usize) -> u64 {
        let bits = noise(seed, lane as u64);
        if self.is_float() {
            self.of_float(f64::from(bits as i16) / 4.0)
        } else {
            bits & low_bits(self.bits)
        }
    }

    pub fn show(self, value: u64) -> String {
        if self.is_float() {
            format!("{:?}", self.to_float(value))
        } else {
            format!("{value:#x}")
        }
    }
}

pub struct Trial {
    pub exec: u64,
    inputs: Value,
}

impl Trial {
    pub fn active_inputs(&self) -> impl Iterator<Item = (usize, u64)> {
        (0..MAX_LANES)
            .filter(|lane| self.exec >> lane & 1 != 0)
            .map(|lane| (lane, self.inputs.lane(lane)))
    }
}

pub enum Fault {
    Value { expected: u64, found: u64 },
    Endless,
    ChangesExec(u64),
}

#[derive(Default)]
pub struct Outcome {
    /// The first trial to fail. Those with few lanes come first.
    pub failure: Option<(Trial, Fault)>,
    pub changes_scc: bool,
}

/// The code that stands for one pseudo.
pub struct Lowering<'a> {
    pub blocks: &'a [Block],
    pub source: Reg,
    pub is_divergent: bool,
    /// The source's value, if the code may rely on it.
    pub constant: Option<u64>,
    pub result: Reg,
}

/// An error says what the evaluator does not model.
pub fn try_out(
    reference: Reference,
    lowering: &Lowering,
    subtarget: &Subtarget,
) -> Result<Outcome, String> {
    let program = Program::new(lowering.blocks, subtarget);
    let mut outcome = Outcome::default();
    let mut trials = trials(reference, lowering.is_divergent, subtarget.wave_size());
    if let Some(constant) = lowering.constant {
        for trial in &mut trials {
            trial.inputs = Value::Scalar(constant & low_bits(reference.bits));
        }
    }
    for (trial, scc) in trials.into_iter().zip([0, 1].into_iter().cycle()) {
        let mut wave = Wave::new(&program, trial.exec);
        wave.set(lowering.source, trial.inputs.clone());
        wave.set(SCC, Value::Scalar(scc));
        let first_lane = trial.exec.trailing_zeros() as usize;
        let result = wave.run().and_then(|()| wave.get(lowering.result));
        let expected = reference.reduce(trial.active_inputs().map(|(_, value)| value));
        let fault = match result.map(|value| value.lane(first_lane) & low_bits(reference.bits)) {
            Err(Stop::Unknown(reason)) => return Err(reason),
            Err(Stop::Endless) => Some(Fault::Endless),
            Ok(found) if !reference.accepts(expected, found) => {
                Some(Fault::Value { expected, found })
            }
            Ok(_) => (wave.exec() != trial.exec).then(|| Fault::ChangesExec(wave.exec())),
        };
        outcome.changes_scc |= wave.get(SCC).is_ok_and(|now| now.lane(0) != scc);
        if let Some(fault) = fault {
            outcome.failure = Some((trial, fault));
            break;
        }
    }
    Ok(outcome)
}

fn trials(reference: Reference, is_divergent: bool, lane_count: u32) -> Vec<Trial> {
    let (all, last, half) = (
        low_bits(lane_count),
        1 << (lane_count - 1),
        low_bits(lane_count / 2),
    );
    let shapes = [
        1,
        last,
        0b11,
        1 | last,
        0b10110,
        0x8000_0100_8001_0002,
        !half,
        half,
        0x5555_5555_5555_5555,
        !1,
        all,
    ];
    let masks = shapes
        .into_iter()
        .chain((0..RANDOM_MASKS).map(|index| noise(0, index)))
        .map(|mask| mask & all);
    let corners = reference.corners();
    let inputs = |value: &dyn Fn(usize) -> u64| {
        if is_divergent {
            Value::by_lane(value)
        } else {
            Value::Scalar(value(0))
        }
    };
    let mut trials = Vec::new();
    for exec in masks {
        let random = |lane| reference.random(exec, lane);
        trials.push(Trial {
            exec,
            inputs: inputs(&random),
        });
        for &corner in &corners {
            // Inactive lanes hold other values, which must not count.
            let value = |lane: usize| {
                if !is_divergent || exec >> lane & 1 != 0 {
                    corner
                } else {
                    random(lane)
                }
            };
            trials.push(Trial {
                exec,
                inputs: inputs(&value),
            });
        }
    }
    if !is_divergent {
        return trials;
    }
    let pairs = || {
        corners
            .iter()
            .flat_map(|a| corners.iter().map(move |b| (*a, *b)))
    };
    trials.extend(pairs().map(|(a, b)| Trial {
        exec: 1 | last,
        inputs: inputs(&|lane| if lane == 0 { a } else { b }),
    }));
    // Each lane in turn holds the one value that decides the result.
    if let Some((usual, odd)) = pairs().find(|&(a, b)| {
        reference.reduce([a, b].into_iter()) != reference.reduce([a, a].into_iter())
    }) {
        let trial = |decider| Trial {
            exec: all,
            inputs: inputs(&|lane| if lane == decider { odd } else { usual }),
        };
        trials.extend((0..lane_count as usize).map(trial));
    }
    trials.sort_by_key(|trial| trial.exec.count_ones());
    trials
}
