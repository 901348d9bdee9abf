//! Which GPUs have the instructions that reductions and fusions are made of, and what operands they can take.

use super::selected::{base_name, explicit_sources};
use crate::gpu::{Feature, Subtarget};
use crate::syntax::mir::{Classes, Instr, Operand};

/// An opcode, the feature that brings it, and the first GPUs with that feature. From the ISA manuals.
const LATECOMERS: &[(&str, Feature, &str)] = &[
    ("S_CMP_EQ_U64", Feature::Gfx8Insts, "gfx8"),
    ("S_CMP_LG_U64", Feature::Gfx8Insts, "gfx8"),
    ("S_MUL_HI_I32", Feature::Gfx9Insts, "gfx9"),
    ("S_MUL_HI_U32", Feature::Gfx9Insts, "gfx9"),
    ("S_ADD_U64", Feature::Gfx12Insts, "gfx12"),
    ("S_SUB_U64", Feature::Gfx12Insts, "gfx12"),
    ("S_MUL_U64", Feature::Gfx12Insts, "gfx12"),
    ("V_ADD_U32", Feature::AddNoCarry, "gfx9"),
    ("V_SUB_U32", Feature::AddNoCarry, "gfx9"),
    ("V_PERMLANE16_B32", Feature::Gfx10Insts, "gfx10"),
    ("V_PERMLANEX16_B32", Feature::Gfx10Insts, "gfx10"),
    ("V_PERMLANE64_B32", Feature::Gfx11Insts, "gfx11"),
    ("V_ADD3_U32", Feature::Gfx9Insts, "gfx9"),
    ("V_LSHL_ADD_U32", Feature::Gfx9Insts, "gfx9"),
    ("V_ADD_LSHL_U32", Feature::Gfx9Insts, "gfx9"),
    ("V_LSHL_OR_B32", Feature::Gfx9Insts, "gfx9"),
    ("V_AND_OR_B32", Feature::Gfx9Insts, "gfx9"),
    ("V_OR3_B32", Feature::Gfx9Insts, "gfx9"),
    ("V_XAD_U32", Feature::Gfx9Insts, "gfx9"),
    ("V_XOR3_B32", Feature::Gfx10Insts, "gfx10"),
    ("V_BITOP3_B32", Feature::Bitop3, "gfx950 and gfx1250"),
];

/// If this GPU lacks the opcode, the GPUs that it came with.
pub fn arrives_with(opcode: &str, subtarget: &Subtarget) -> Option<&'static str> {
    if opcode.ends_with("_dpp") && !subtarget.has(Feature::Dpp) {
        return Some("gfx8");
    }
    let (_, feature, first) = LATECOMERS
        .iter()
        .find(|(name, ..)| *name == base_name(opcode))?;
    (!subtarget.has(*feature)).then_some(first)
}

/// Whether the instruction word itself can hold this 32-bit constant.
pub fn is_inline_constant(value: i64) -> bool {
    const FLOATS: [f32; 8] = [0.5, 1.0, 2.0, 4.0, -0.5, -1.0, -2.0, -4.0];
    const INVERSE_OF_TWO_PI: u32 = 0x3e22_f983;
    let bits = value as u32;
    (-16..=64).contains(&(bits as i32))
        || bits == INVERSE_OF_TWO_PI
        || FLOATS.map(f32::to_bits).contains(&bits)
}

/// Why a VOP3 instruction cannot read these sources, if it cannot. Each distinct SGPR or literal
/// takes a place on the constant bus.
pub fn source_fault(
    sources: &[&Operand],
    classes: &Classes,
    subtarget: &Subtarget,
) -> Option<String> {
    let (mut scalars, mut literals) = (Vec::new(), Vec::new());
    for source in sources {
        match source {
            Operand::Reg(source) if classes.is_vector(source.reg) == Some(false) => {
                scalars.push((source.reg, source.sub))
            }
            Operand::Imm(value) if !is_inline_constant(*value) => literals.push(*value as u32),
            _ => {}
        }
    }
    scalars.sort_unstable();
    scalars.dedup();
    literals.sort_unstable();
    literals.dedup();
    let gpu = subtarget.gpu.name;
    let bus_width = if subtarget.has(Feature::Gfx10Insts) {
        2
    } else {
        1
    };
    let on_bus = scalars.len() + literals.len();
    match literals.len() {
        1.. if !subtarget.has(Feature::Vop3Literal) => {
            Some(format!("takes a literal, which VOP3 cannot on {gpu}"))
        }
        2.. => Some("takes two literals, where there is room for one".to_owned()),
        _ => (on_bus > bus_width).then(|| {
            format!(
                "reads {on_bus} scalar values, but the constant bus of {gpu} carries {bus_width}"
            )
        }),
    }
}

/// Why the GPU cannot run this three-operand instruction with these operands, if it cannot.
pub fn operand_fault(instr: &Instr, classes: &Classes, subtarget: &Subtarget) -> Option<String> {
    if instr
        .defs()
        .next()
        .is_some_and(|result| classes.is_vector(result.reg) == Some(false))
    {
        return Some("writes a scalar register".to_owned());
    }
    let sources: Vec<_> = explicit_sources(instr).iter().take(3).collect();
    source_fault(&sources, classes, subtarget)
}
