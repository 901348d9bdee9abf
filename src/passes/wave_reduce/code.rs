//! Writes instructions as LLVM would print them, implicit operands included.

use super::operation::Type;
use crate::finding::Quirks;
use crate::gpu::{Feature, Subtarget};
use crate::passes::Change;
use crate::syntax::mir::{Facts, Instr, Operand, Reg, RegFlags, RegOperand, TextKind, intern};

pub const SCC: Reg = Reg::special("scc");
const EXEC: Reg = Reg::special("exec");
const VCC: Reg = Reg::special("vcc");
const MODE: Reg = Reg::special("mode");

/// How a mask of lanes is held and handled at one wave size.
pub struct LaneMask {
    pub class: &'static str,
    exec: Reg,
    copy: &'static str,
    pub count: &'static str,
    pub first: &'static str,
    pub clear_bit: &'static str,
    pub and: &'static str,
    pub or: &'static str,
    pub differs: &'static str,
}

const WAVE32: LaneMask = LaneMask {
    class: "sreg_32_xm0_xexec",
    exec: Reg::special("exec_lo"),
    copy: "S_MOV_B32",
    count: "S_BCNT1_I32_B32",
    first: "S_FF1_I32_B32",
    clear_bit: "S_BITSET0_B32",
    and: "S_AND_B32",
    or: "S_OR_B32",
    differs: "S_CMP_LG_U32",
};
const WAVE64: LaneMask = LaneMask {
    class: "sreg_64_xexec",
    exec: EXEC,
    copy: "S_MOV_B64",
    count: "S_BCNT1_I32_B64",
    first: "S_FF1_I32_B64",
    clear_bit: "S_BITSET0_B64",
    and: "S_AND_B64",
    or: "S_OR_B64",
    differs: "S_CMP_LG_U64",
};

pub struct Code<'a> {
    facts: &'a Facts,
    pub subtarget: &'a Subtarget,
    pub quirks: Quirks,
    pub mask: &'static LaneMask,
    /// Written, and not yet moved to a block.
    pub instrs: Vec<Instr>,
    next_register: u32,
    location: Option<Box<str>>,
}

/// A use of a register. LLVM prints the class only at its definition.
pub fn read(register: RegOperand) -> Operand {
    Operand::Reg(RegOperand {
        class: None,
        ..register
    })
}

impl<'a> Code<'a> {
    pub fn new(facts: &'a Facts, quirks: Quirks, next_register: u32) -> Self {
        let subtarget = &*facts.subtarget;
        let mask = if subtarget.wave_size() == 32 {
            &WAVE32
        } else {
            &WAVE64
        };
        Code {
            facts,
            subtarget,
            quirks,
            mask,
            instrs: Vec::new(),
            next_register,
            location: None,
        }
    }

    pub fn has(&self, change: Change) -> bool {
        change.is_in(self.facts)
    }

    pub fn vector_class(&self, ty: Type) -> &'static str {
        if !ty.is_wide() {
            "vgpr_32"
        } else if self.subtarget.has(Feature::VgprAlign2) {
            "vreg_64_align2"
        } else {
            "vreg_64"
        }
    }

    pub fn encoded(&self, name: &str, encoding: &str) -> &'static str {
        intern(&format!("{name}{encoding}"))
    }

    pub fn take_location_of(&mut self, instr: &Instr) {
        self.location = instr.annotation("debug-location").map(Box::from);
    }

    pub fn register(&mut self, class: &'static str) -> RegOperand {
        self.next_register += 1;
        let reg = Reg::Virtual(self.next_register - 1);
        RegOperand {
            class: Some(class),
            ..RegOperand::new(reg, RegFlags::empty())
        }
    }

    pub fn registers<const N: usize>(&mut self, class: &'static str) -> [RegOperand; N] {
        std::array::from_fn(|_| self.register(class))
    }

    pub fn effect(&mut self, opcode: &'static str, operands: impl IntoIterator<Item = Operand>) {
        let implicit = implicit_operands(opcode)
            .map(|(reg, flags)| RegOperand::new(reg, flags | RegFlags::IMPLICIT));
        let operands: Vec<_> = operands
            .into_iter()
            .chain(implicit.map(Operand::Reg))
            .collect();
        let annotations = self
            .location
            .iter()
            .map(|node| ("debug-location", node.clone()))
            .collect();
        self.instrs.push(Instr {
            annotations,
            ..Instr::new(opcode, operands)
        });
    }

    pub fn assign(
        &mut self,
        result: RegOperand,
        opcode: &'static str,
        sources: impl IntoIterator<Item = Operand>,
    ) {
        let result = Operand::Reg(RegOperand {
            flags: result.flags | RegFlags::DEF,
            ..result
        });
        self.effect(opcode, std::iter::once(result).chain(sources));
    }

    /// As `assign`, to a new register.
    pub fn define(
        &mut self,
        class: &'static str,
        opcode: &'static str,
        sources: impl IntoIterator<Item = Operand>,
    ) -> RegOperand {
        let result = self.register(class);
        self.assign(result, opcode, sources);
        result
    }

    /// Marks the SCC that the last instruction wrote as unread.
    pub fn drop_scc(&mut self) {
        let Some(last) = self.instrs.last_mut() else {
            return;
        };
        for operand in last.operands_mut() {
            if let Operand::Reg(operand) = operand
                && operand.reg == SCC
            {
                operand.flags |= RegFlags::DEAD;
            }
        }
    }

    pub fn active_lanes(&mut self) -> RegOperand {
        let exec = RegOperand::new(self.mask.exec, RegFlags::empty());
        self.define(self.mask.class, self.mask.copy, [read(exec)])
    }

    /// Copies out the low and the high word of a 64-bit register.
    pub fn split(&mut self, whole: RegOperand, class: &'static str) -> [RegOperand; 2] {
        let words: Vec<_> = whole.sub.unwrap_or("sub0_sub1").split('_').collect();
        [words.first(), words.last()].map(|sub| {
            self.define(
                class,
                "COPY",
                [read(RegOperand {
                    sub: sub.copied(),
                    ..whole
                })],
            )
        })
    }

    pub fn join(&mut self, whole: RegOperand, [low, high]: [RegOperand; 2]) {
        let index = |name: &str| Operand::Text(TextKind::SubRegIndex, name.into());
        self.assign(
            whole,
            "REG_SEQUENCE",
            [
                read(low),
                index("%subreg.sub0"),
                read(high),
                index("%subreg.sub1"),
            ],
        );
    }

    pub fn vector_pair(&mut self, words: [RegOperand; 2]) -> RegOperand {
        let whole = self.register(self.vector_class(Type::Int64));
        self.join(whole, words);
        whole
    }

    /// Copies a scalar to a VGPR, for an instruction whose constant bus is full.
    pub fn copy_to_vector(&mut self, scalar: RegOperand) -> RegOperand {
        let opcode = if self.has(Change::ReductionCopies) {
            "COPY"
        } else {
            "V_MOV_B32_e32"
        };
        self.define("vgpr_32", opcode, [read(scalar)])
    }

    /// Sets `result` to a float that is the same in every lane.
    pub fn read_first_lane(&mut self, result: RegOperand, ty: Type, value: RegOperand) {
        const READ: &str = "V_READFIRSTLANE_B32";
        if !ty.is_wide() {
            return self.assign(result, READ, [read(value)]);
        }
        let words = self.split(value, "vgpr_32");
        let words = words.map(|word| self.define("sreg_32_xm0", READ, [read(word)]));
        self.join(result, words);
    }

    /// A VOP3 operation on two floats, each perhaps negated, with no clamp and no output modifier.
    pub fn float(
        &mut self,
        opcode: &'static str,
        negated: [bool; 2],
        [a, b]: [RegOperand; 2],
    ) -> RegOperand {
        let ty = if opcode.contains("_F64") {
            Type::Float64
        } else {
            Type::Float32
        };
        let renamed = GFX12_NAMES.iter().find(|(old, _)| *old == opcode);
        let opcode = match renamed {
            Some((_, new)) if self.subtarget.has(Feature::Gfx12Insts) => new,
            _ => opcode,
        };
        let [sign_a, sign_b] = negated.map(|is_negated| Operand::Imm(is_negated.into()));
        let operands = [
            sign_a,
            read(a),
            sign_b,
            read(b),
            Operand::Imm(0),
            Operand::Imm(0),
        ];
        self.define(self.vector_class(ty), opcode, operands)
    }

    /// No GPU has an instruction that subtracts doubles.
    pub fn subtract_floats(&mut self, ty: Type, sources: [RegOperand; 2]) -> RegOperand {
        if ty.is_wide() {
            self.float("V_ADD_F64_e64", [false, true], sources)
        } else {
            self.float("V_SUB_F32_e64", [false; 2], sources)
        }
    }
}

const GFX12_NAMES: [(&str, &str); 4] = [
    ("V_ADD_F64_e64", "V_ADD_F64_pseudo_e64"),
    ("V_MUL_F64_e64", "V_MUL_F64_pseudo_e64"),
    ("V_MIN_F64_e64", "V_MIN_NUM_F64_e64"),
    ("V_MAX_F64_e64", "V_MAX_NUM_F64_e64"),
];

/// The class of either word of a 64-bit class.
pub fn word_class(class: Option<&str>, is_vector: bool) -> &'static str {
    match class.unwrap_or("") {
        wide if is_vector && wide.contains("lo256") => "vgpr_32_lo256",
        _ if is_vector => "vgpr_32",
        wide if wide.contains("sgpr") => "sgpr_32",
        wide if wide.contains("xexec") => "sreg_32_xm0_xexec",
        _ => "sreg_32_xexec_hi_and_sreg_32_xm0",
    }
}

/// Covers the opcodes that this pass writes.
fn implicit_operands(opcode: &str) -> impl Iterator<Item = (Reg, RegFlags)> {
    let is_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| opcode.starts_with(prefix));
    let writes_scc = is_any(&[
        "S_ADD", "S_SUB", "S_MIN", "S_MAX", "S_AND", "S_OR", "S_XOR", "S_ASHR", "S_BCNT", "S_CMP",
    ]) && !is_any(&["S_ADD_U64", "S_SUB_U64"]);
    let reads_scc = is_any(&["S_ADDC", "S_SUBB", "S_CSELECT", "S_CBRANCH_SCC"]);
    let reads_exec = is_any(&["V_", "DS_", "STRICT_WWM"]) && opcode != "V_READLANE_B32";
    let used = RegFlags::empty();
    [
        (writes_scc, SCC, RegFlags::DEF),
        (reads_scc, SCC, used),
        (opcode == "V_ADD_CO_U32_dpp", VCC, RegFlags::DEF),
        (
            opcode.contains("_F32") || opcode.contains("_F64"),
            MODE,
            used,
        ),
        (reads_exec, EXEC, used),
    ]
    .into_iter()
    .filter_map(|(is_present, reg, flags)| is_present.then_some((reg, flags)))
}
