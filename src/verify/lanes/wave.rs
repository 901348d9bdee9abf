//! Runs a stretch of code with virtual registers of up to 64 bits on one wave.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::alu::MAX_SOURCES;
use super::cross_lane::{Dpp, permlane_neighbour, permute_reach, swizzle_neighbour};
use super::decode::{
    Decoded, EXEC, SCC, VCC, base_name, decode, explicit_sources, whole_register, words_of,
};
use super::{low_bits, noise};
use crate::gpu::Subtarget;
use crate::syntax::mir::{Block, Instr, Operand, Reg, RegOperand, is_vector_class};

pub const MAX_LANES: usize = 64;
/// Far more than a turn for each lane needs.
const MAX_BRANCHES: usize = 16 * MAX_LANES;

#[derive(Clone)]
pub enum Value {
    Scalar(u64),
    Vector(Rc<[u64; MAX_LANES]>),
}

impl Value {
    pub fn by_lane(value: impl FnMut(usize) -> u64) -> Value {
        Value::Vector(Rc::new(std::array::from_fn(value)))
    }

    pub fn lane(&self, lane: usize) -> u64 {
        match self {
            Value::Scalar(value) => *value,
            Value::Vector(lanes) => lanes[lane % MAX_LANES],
        }
    }

    fn map(&self, change: impl Fn(u64) -> u64) -> Value {
        match self {
            Value::Scalar(value) => Value::Scalar(change(*value)),
            Value::Vector(lanes) => Value::by_lane(|lane| change(lanes[lane])),
        }
    }
}

pub enum Stop {
    /// What is not modelled, as a phrase.
    Unknown(String),
    Endless,
}

fn unknown(instr: &Instr) -> Stop {
    Stop::Unknown(format!("the evaluator does not model `{instr}`"))
}

struct Step<'a> {
    instr: &'a Instr,
    decoded: Option<Decoded<'a>>,
    dpp: Option<(Dpp, &'a Operand)>,
    in_whole_wave: bool,
}

/// Blocks in layout order. It ends when control leaves them.
pub struct Program<'a> {
    blocks: Vec<(u32, Vec<Step<'a>>)>,
    lane_count: usize,
    /// How many neighbouring lanes a permute can move values between.
    permute_reach: usize,
}

impl<'a> Program<'a> {
    pub fn new(blocks: &'a [Block], subtarget: &Subtarget) -> Self {
        let step = |instr: &'a Instr| {
            let is_dpp = instr.opcode.ends_with("_dpp") || instr.opcode == "V_MOV_B64_DPP_PSEUDO";
            let (sources, dpp) = match explicit_sources(instr) {
                [
                    old,
                    sources @ ..,
                    Operand::Imm(a),
                    Operand::Imm(b),
                    Operand::Imm(c),
                    Operand::Imm(d),
                ] if is_dpp => (
                    sources,
                    Dpp::new([*a, *b, *c, *d], subtarget).map(|dpp| (dpp, old)),
                ),
                sources => (sources, None),
            };
            let decoded = decode(instr, sources).filter(|_| dpp.is_some() == is_dpp);
            Step {
                instr,
                decoded,
                dpp,
                in_whole_wave: false,
            }
        };
        let steps = |block: &'a Block| {
            block
                .instrs
                .iter()
                .filter(|instr| !instr.is_debug())
                .map(step)
                .collect()
        };
        let blocks = blocks
            .iter()
            .map(|block| (block.number, steps(block)))
            .collect();
        let mut program = Program {
            blocks,
            lane_count: subtarget.wave_size() as usize,
            permute_reach: permute_reach(subtarget),
        };
        program.mark_whole_wave();
        program
    }

    /// LLVM later turns every lane on for all that feeds a `STRICT_WWM`.
    fn mark_whole_wave(&mut self) {
        let mut feeds = FxHashSet::default();
        for step in self.blocks.iter_mut().flat_map(|(_, steps)| steps).rev() {
            let instr = step.instr;
            step.in_whole_wave =
                instr.opcode == "STRICT_WWM" || instr.defs().any(|def| feeds.contains(&def.reg));
            // Its first source is what the active lanes computed.
            let skipped = usize::from(instr.opcode == "V_SET_INACTIVE_B32");
            let sources = instr
                .uses()
                .skip(skipped)
                .filter(|used| used.physical().is_none());
            feeds.extend(sources.filter(|_| step.in_whole_wave).map(|used| used.reg));
        }
    }
}

pub struct Wave<'p, 'a> {
    program: &'p Program<'a>,
    registers: FxHashMap<Reg, Value>,
}

impl<'p, 'a> Wave<'p, 'a> {
    pub fn new(program: &'p Program<'a>, exec: u64) -> Self {
        Wave {
            program,
            registers: FxHashMap::from_iter([(EXEC, Value::Scalar(exec))]),
        }
    }

    pub fn set(&mut self, reg: Reg, value: Value) {
        self.registers.insert(whole_register(reg), value);
    }

    pub fn get(&self, reg: Reg) -> Result<&Value, Stop> {
        let value = self.registers.get(&whole_register(reg));
        value
            .ok_or_else(|| Stop::Unknown(format!("the code reads {reg}, whose value is not known")))
    }

    pub fn exec(&self) -> u64 {
        self.registers.get(&EXEC).map_or(0, |exec| exec.lane(0)) & self.all_lanes()
    }

    fn all_lanes(&self) -> u64 {
        low_bits(self.program.lane_count as u32)
    }

    pub fn run(&mut self) -> Result<(), Stop> {
        let blocks = &self.program.blocks;
        let (mut position, mut came_from) = (0, None);
        for _ in 0..MAX_BRANCHES {
            let Some((number, steps)) = blocks.get(position) else {
                return Ok(());
            };
            position = match self.run_block(steps, came_from)? {
                Some(target) => blocks
                    .iter()
                    .position(|(number, _)| *number == target)
                    .unwrap_or(blocks.len()),
                None => position + 1,
            };
            came_from = Some(*number);
        }
        Err(Stop::Endless)
    }

    /// Returns the target of the branch that was taken.
    fn run_block(&mut self, steps: &[Step], came_from: Option<u32>) -> Result<Option<u32>, Stop> {
        let (phis, steps) = steps.split_at(
            steps
                .iter()
                .take_while(|step| step.instr.opcode == "PHI")
                .count(),
        );
        let merged: Result<Vec<_>, _> = phis
            .iter()
            .map(|phi| self.incoming(phi.instr, came_from))
            .collect();
        for (phi, value) in phis.iter().zip(merged?) {
            self.write(phi.instr, phi.instr.defs().next(), value)?;
        }
        for step in steps {
            match (&step.decoded, step.instr.operands.first()) {
                (Some(decoded), _) if step.instr.opcode.starts_with("V_") => {
                    self.vector_alu(step, decoded)?
                }
                (Some(decoded), _) => self.scalar_alu(step.instr, decoded)?,
                (None, Some(Operand::Block(target))) if self.is_taken(step.instr)? => {
                    return Ok(Some(*target));
                }
                (None, Some(Operand::Block(_))) => {}
                (None, _) => {
                    let value = self.moved_value(step)?;
                    self.write(step.instr, step.instr.defs().next(), value)?;
                }
            }
        }
        Ok(None)
    }

    fn incoming(&self, phi: &Instr, came_from: Option<u32>) -> Result<Value, Stop> {
        let mut pairs = explicit_sources(phi).chunks_exact(2);
        let pair = pairs.find(|pair| Some(&pair[1]) == came_from.map(Operand::Block).as_ref());
        self.read(phi, &pair.ok_or_else(|| unknown(phi))?[0])
    }

    fn is_taken(&self, branch: &Instr) -> Result<bool, Stop> {
        let (tested, when_set) = match branch.opcode {
            "S_BRANCH" => return Ok(true),
            "S_CBRANCH_SCC0" => (SCC, false),
            "S_CBRANCH_SCC1" => (SCC, true),
            "S_CBRANCH_VCCZ" => (VCC, false),
            "S_CBRANCH_VCCNZ" => (VCC, true),
            "S_CBRANCH_EXECZ" => (EXEC, false),
            "S_CBRANCH_EXECNZ" => (EXEC, true),
            _ => return Err(unknown(branch)),
        };
        Ok((self.get(tested)?.lane(0) != 0) == when_set)
    }

    fn read(&self, instr: &Instr, operand: &Operand) -> Result<Value, Stop> {
        let register = match operand {
            Operand::Imm(value) => return Ok(Value::Scalar(value.cast_unsigned())),
            Operand::Reg(register) => register,
            _ => return Err(unknown(instr)),
        };
        let value = self.get(register.reg)?;
        match register.sub.map(words_of) {
            None => Ok(value.clone()),
            Some(Some(words)) if words.len() == 1 && words.end <= 2 => {
                Ok(value.map(|bits| bits >> (32 * words.start) & low_bits(32)))
            }
            Some(_) => Err(unknown(instr)),
        }
    }

    fn read_scalar(&self, instr: &Instr, operand: &Operand) -> Result<u64, Stop> {
        match self.read(instr, operand)? {
            Value::Scalar(value) => Ok(value),
            Value::Vector(_) => Err(unknown(instr)),
        }
    }

    fn write(
        &mut self,
        instr: &Instr,
        result: Option<&RegOperand>,
        value: Value,
    ) -> Result<(), Stop> {
        let result = result
            .filter(|result| result.sub.is_none())
            .ok_or_else(|| unknown(instr))?;
        self.set(result.reg, value);
        Ok(())
    }

    fn scalar_alu(&mut self, instr: &Instr, decoded: &Decoded) -> Result<(), Stop> {
        let mut sources = [0; MAX_SOURCES];
        for (slot, source) in sources.iter_mut().zip(&decoded.sources) {
            *slot = self.read_scalar(instr, source.operand)?;
        }
        let (result, flag) = decoded.alu.apply(sources);
        self.write_results(instr, decoded, Value::Scalar(result), flag.into())
    }

    fn write_results(
        &mut self,
        instr: &Instr,
        decoded: &Decoded,
        result: Value,
        flag: u64,
    ) -> Result<(), Stop> {
        for (register, value) in [
            (decoded.result, result),
            (decoded.flag, Value::Scalar(flag)),
        ] {
            if register.is_some() {
                self.write(instr, register, value)?;
            }
        }
        Ok(())
    }

    fn enabled(&self, step: &Step) -> impl Fn(usize) -> bool + use<> {
        let mask = if step.in_whole_wave {
            self.all_lanes()
        } else {
            self.exec()
        };
        move |lane| mask >> lane & 1 != 0
    }

    fn vector_alu(&mut self, step: &Step, decoded: &Decoded) -> Result<(), Stop> {
        let instr = step.instr;
        let values: Vec<_> = decoded
            .sources
            .iter()
            .map(|source| self.read(instr, source.operand))
            .collect::<Result<_, _>>()?;
        let old = step.dpp.map(|(_, old)| self.read(instr, old)).transpose()?;
        let is_enabled = self.enabled(step);
        let mut flags = 0;
        let result = Value::by_lane(|lane| {
            let untouched = || {
                old.as_ref()
                    .map_or_else(|| leftover(lane), |old| old.lane(lane))
            };
            if !is_enabled(lane) {
                return untouched();
            }
            let mut sources = [0; MAX_SOURCES];
            for (slot, (source, value)) in
                sources.iter_mut().zip(decoded.sources.iter().zip(&values))
            {
                *slot = source.modify(value.lane(lane));
            }
            if decoded.alu.takes_flag {
                sources[values.len() - 1] = sources[values.len() - 1] >> lane & 1;
            }
            if let Some((dpp, _)) = step.dpp {
                let neighbour = dpp
                    .neighbour(lane)
                    .filter(|neighbour| is_enabled(*neighbour));
                if !dpp.writes(lane) || neighbour.is_none() && !dpp.reads_zero {
                    return untouched();
                }
                sources[0] = neighbour.map_or(0, |neighbour| values[0].lane(neighbour));
            }
            let (result, flag) = decoded.alu.apply(sources);
            flags |= u64::from(flag) << lane;
            result
        });
        self.write_results(instr, decoded, result, flags)
    }

    /// The result of an instruction that moves values between registers or lanes.
    fn moved_value(&mut self, step: &Step) -> Result<Value, Stop> {
        let instr = step.instr;
        let is_enabled = self.enabled(step);
        let is_vector = instr
            .defs()
            .next()
            .and_then(|result| result.class)
            .is_some_and(is_vector_class);
        let under_exec = |value: &dyn Fn(usize) -> u64| match is_vector {
            true => Value::by_lane(|lane| {
                if is_enabled(lane) {
                    value(lane)
                } else {
                    leftover(lane)
                }
            }),
            false => Value::Scalar(value(0)),
        };
        let read = |operand| self.read(instr, operand);
        let scalar = |operand| self.read_scalar(instr, operand);
        let copied = |operand| {
            if is_vector {
                read(operand)
            } else {
                scalar(operand).map(Value::Scalar)
            }
        };
        let lane_number =
            |operand| scalar(operand).map(|lane| lane as usize % self.program.lane_count);
        let plain = Operand::Imm(0);
        Ok(match (base_name(instr.opcode), explicit_sources(instr)) {
            ("IMPLICIT_DEF", []) => under_exec(&leftover),
            ("COPY" | "STRICT_WWM", [source]) => {
                copied(source).map(|value| under_exec(&|lane| value.lane(lane)))?
            }
            ("REG_SEQUENCE", [a, Operand::Text(_, a_place), b, Operand::Text(_, b_place)]) => {
                let (low, high) = match (words_of(a_place), words_of(b_place)) {
                    (Some(first), Some(second)) if (first.end, second.end) == (1, 2) => {
                        (copied(a)?, copied(b)?)
                    }
                    (Some(first), Some(second)) if (first.end, second.end) == (2, 1) => {
                        (copied(b)?, copied(a)?)
                    }
                    _ => return Err(unknown(instr)),
                };
                under_exec(&|lane| low.lane(lane) & low_bits(32) | high.lane(lane) << 32)
            }
            ("V_READLANE_B32", [source, lane]) => {
                Value::Scalar(read(source)?.lane(lane_number(lane)?))
            }
            ("V_READFIRSTLANE_B32", [source]) => Value::Scalar(
                read(source)?.lane((0..MAX_LANES).find(|lane| is_enabled(*lane)).unwrap_or(0)),
            ),
            ("V_WRITELANE_B32", [source, lane, old]) => {
                let (value, written, old) = (scalar(source)?, lane_number(lane)?, read(old)?);
                Value::by_lane(|lane| {
                    if lane == written {
                        value
                    } else {
                        old.lane(lane)
                    }
                })
            }
            ("V_SET_INACTIVE_B32", [a, active, b, inactive, _]) if [a, b] == [&plain; 2] => {
                let (exec, active, inactive) = (self.exec(), read(active)?, read(inactive)?);
                Value::by_lane(|lane| {
                    if exec >> lane & 1 != 0 {
                        active.lane(lane)
                    } else {
                        inactive.lane(lane)
                    }
                })
            }
            (
                name @ ("V_PERMLANE16_B32" | "V_PERMLANEX16_B32"),
                [a, source, b, low, _, high, old, ..],
            ) if [a, b] == [&plain; 2] => {
                let (source, old) = (read(source)?, read(old)?);
                let selectors = scalar(low)? & low_bits(32) | scalar(high)? << 32;
                Value::by_lane(|lane| {
                    match permlane_neighbour(lane, selectors, name == "V_PERMLANEX16_B32") {
                        neighbour if is_enabled(lane) && is_enabled(neighbour) => {
                            source.lane(neighbour)
                        }
                        _ => old.lane(lane),
                    }
                })
            }
            ("V_PERMLANE64_B32", [source]) if self.program.lane_count == 64 => {
                read(source).map(|source| under_exec(&|lane| source.lane(lane ^ 32)))?
            }
            ("S_OR_SAVEEXEC_B32" | "S_OR_SAVEEXEC_B64", [lanes]) => {
                let (saved, added) = (self.exec(), scalar(lanes)?);
                self.set(EXEC, Value::Scalar(saved | added));
                self.set(SCC, Value::Scalar((self.exec() != 0).into()));
                Value::Scalar(saved)
            }
            _ => self.crossbar_value(step)?,
        })
    }

    /// The result of an instruction that counts lanes, or moves values through the LDS crossbar.
    fn crossbar_value(&self, step: &Step) -> Result<Value, Stop> {
        let (instr, is_enabled) = (step.instr, self.enabled(step));
        let mut lanes = [0; MAX_LANES];
        match (base_name(instr.opcode), explicit_sources(instr)) {
            (name @ ("V_MBCNT_LO_U32_B32" | "V_MBCNT_HI_U32_B32"), [mask, start]) => {
                let (mask, start) = (self.read(instr, mask)?, self.read(instr, start)?);
                let shift = if name.contains("_HI_") { 32 } else { 0 };
                for (lane, slot) in lanes.iter_mut().enumerate() {
                    let below = (mask.lane(lane) & low_bits(32)) << shift & low_bits(lane as u32);
                    *slot = start.lane(lane).wrapping_add(below.count_ones().into());
                }
            }
            ("DS_SWIZZLE_B32", [source, Operand::Imm(pattern), Operand::Imm(0)]) => {
                let source = self.read(instr, source)?;
                for (lane, slot) in lanes.iter_mut().enumerate() {
                    let neighbour =
                        swizzle_neighbour(lane, *pattern).ok_or_else(|| unknown(instr))?;
                    if is_enabled(neighbour) {
                        *slot = source.lane(neighbour);
                    }
                }
            }
            ("DS_PERMUTE_B32", [address, source, Operand::Imm(0)]) => {
                let (address, source) = (self.read(instr, address)?, self.read(instr, source)?);
                let reach = self.program.permute_reach;
                for lane in (0..MAX_LANES).filter(|lane| is_enabled(*lane)) {
                    let place = address.lane(lane) as usize / 4 % reach;
                    lanes[lane - lane % reach + place] = source.lane(lane);
                }
            }
            _ => return Err(unknown(instr)),
        }
        Ok(Value::by_lane(|lane| {
            if is_enabled(lane) {
                lanes[lane] & low_bits(32)
            } else {
                leftover(lane)
            }
        }))
    }
}

/// What a lane holds where nothing wrote it.
fn leftover(lane: usize) -> u64 {
    noise(u64::MAX, lane as u64)
}
