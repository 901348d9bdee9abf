//! MIR's opcodes, which are mnemonics in capitals with words added for the form of the operands.

use std::cell::RefCell;

use bitflags::bitflags;
use rustc_hash::FxHashMap;

use super::{Class, Opcode, Unit, table};
use crate::gpu::{Generation, Gpu, InstructionSet};

#[derive(Clone, Copy, Debug)]
pub struct MirOpcode {
    pub opcode: Opcode,
    /// The second half of a dual instruction.
    pub partner: Option<Opcode>,
    pub form: Form,
}

bitflags! {
    /// What the added words say about an instruction's operands.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Form: u32 {
        /// A 32-bit encoding, whose lane masks are VCC.
        const SHORT = 1 << 0;
        const LONG = 1 << 1;
        const DPP = 1 << 2;
        const SDWA = 1 << 3;
        /// A compare whose only result is EXEC.
        const NO_RESULT = 1 << 4;
        /// Its registers may be halves.
        const TRUE16 = 1 << 5;
        const OFFEN = 1 << 6;
        const IDXEN = 1 << 7;
        const ADDR64 = 1 << 8;
        const LDS = 1 << 9;
        const TFE = 1 << 10;
        /// Its operand is M0, which MIR lists as implicit.
        const M0 = 1 << 11;
        /// An export that is the last.
        const DONE = 1 << 12;
        const ROW = 1 << 13;
        /// An image instruction in the encoding that has no `dim`.
        const BEFORE_GFX10 = 1 << 14;
        const GFX12 = 1 << 15;
        /// Beside `DPP`: each lane names its source among eight.
        const OCTET = 1 << 16;
    }
}

#[rustfmt::skip]
const FORM_WORDS: &[(&str, Form)] = &[
    ("e32", Form::SHORT), ("e64", Form::LONG), ("e96", Form::LONG), ("dpp", Form::DPP),
    ("sdwa", Form::SDWA), ("nosdst", Form::NO_RESULT), ("t16", Form::TRUE16),
    ("offen", Form::OFFEN), ("idxen", Form::IDXEN), ("bothen", Form::OFFEN.union(Form::IDXEN)),
    ("addr64", Form::ADDR64), ("lds", Form::LDS), ("tfe", Form::TFE), ("m0", Form::M0),
    ("done", Form::DONE), ("row", Form::ROW), ("gfx12", Form::GFX12),
    ("dpp8", Form::DPP.union(Form::OCTET)),
];

/// Words that only say which registers are allowed, or how LLVM treats the instruction. A word that
/// is in neither list may be part of a new mnemonic, so it makes the opcode unknown.
#[rustfmt::skip]
const PLAIN_WORDS: &[&str] = &[
    "16bank", "a16", "agpr", "ci", "const", "d2", "d4", "ec", "exact", "f4", "f6", "f8", "fake16",
    "imm", "inreg", "mac", "mode", "nortn", "nsa", "offset", "op", "opsel", "opt", "pseudo", "rtn",
    "sa", "saddr", "sel", "sgpr", "si", "sideeffects", "soft", "st", "svs", "term", "threeaddr",
    "tied", "twoaddr", "vbuffer", "vgprcd", "vi", "w32", "w64",
];

/// When gfx9 gave these instructions `op_sel`, the old forms kept their names in MIR, and took
/// `legacy` in assembly.
const RENAMED_IN_GFX9: [(&str, &str); 6] = [
    ("v_mad_f16", "v_mad_legacy_f16"),
    ("v_mad_i16", "v_mad_legacy_i16"),
    ("v_mad_u16", "v_mad_legacy_u16"),
    ("v_fma_f16", "v_fma_legacy_f16"),
    ("v_div_fixup_f16", "v_div_fixup_legacy_f16"),
    ("v_interp_p2_f16", "v_interp_p2_legacy_f16"),
];

/// With true 16-bit registers, MIR has one opcode for writing either half.
const EITHER_HALF: [(&str, &str); 2] = [
    ("v_fma_mix_f16", "v_fma_mixlo_f16"),
    ("v_fma_mix_bf16", "v_fma_mixlo_bf16"),
];

impl MirOpcode {
    /// `None` for an opcode that is not in the table. Whether the GPU has it is not asked, since
    /// LLVM's tests give MIR to GPUs that it was not made for.
    pub fn named(name: &'static str, gpu: &Gpu) -> Option<MirOpcode> {
        type Known = FxHashMap<(&'static str, u8), Option<MirOpcode>>;
        thread_local! {
            static KNOWN: RefCell<Known> = RefCell::default();
        }
        let key = (name, gpu.instruction_set as u8);
        KNOWN.with_borrow_mut(|known| {
            *known
                .entry(key)
                .or_insert_with(|| look_up(&name.to_ascii_lowercase(), gpu))
        })
    }
}

fn look_up(name: &str, gpu: &Gpu) -> Option<MirOpcode> {
    let Some(halves) = name.strip_prefix("v_dual_") else {
        return single(name, gpu);
    };
    let (first, second) = halves.split_once("_x_")?;
    let first = single(&format!("v_{first}"), gpu)?;
    let second = single(&format!("v_{second}"), gpu)?;
    Some(MirOpcode {
        opcode: first.opcode,
        partner: Some(second.opcode),
        form: if halves.contains("_e96") {
            Form::LONG
        } else {
            Form::SHORT
        },
    })
}

/// The mnemonic in a name is its longest start that the table knows, once that is respelt.
pub(super) fn longest_known_start<'a>(
    name: &'a str,
    respell: impl Fn(&'a str) -> &'a str,
) -> Option<&'a str> {
    let mut start = name;
    while table::spellings(respell(start)).is_none() {
        start = start.rsplit_once('_')?.0;
    }
    Some(start)
}

fn single(name: &str, gpu: &Gpu) -> Option<MirOpcode> {
    let mnemonic = longest_known_start(name, |start| respelt(start, name, gpu))?;
    let words = || name[mnemonic.len()..].split('_').skip(1);
    let opcode = choose(respelt(mnemonic, name, gpu), name)?;
    let mut form = Form::empty();
    if !opcode.layout.is_open {
        for word in words() {
            form |= form_of(word)?;
        }
    }
    let is_image = matches!(opcode.class, Class::Memory(Unit::Image | Unit::Sampler, _));
    if is_image && words().all(|word| !word.starts_with("gfx1")) {
        form |= Form::BEFORE_GFX10;
    }
    Some(MirOpcode {
        opcode,
        partner: None,
        form,
    })
}

fn form_of(word: &str) -> Option<Form> {
    if let Some((_, form)) = FORM_WORDS.iter().find(|(known, _)| *known == word) {
        return Some(*form);
    }
    // An image instruction has the sizes of its operands in its name, such as `v4`.
    let is_size = word
        .strip_prefix('v')
        .is_some_and(|size| size.parse::<u8>().is_ok());
    (is_size || word.starts_with("gfx") || PLAIN_WORDS.contains(&word)).then(Form::empty)
}

fn respelt<'a>(mnemonic: &'a str, name: &str, gpu: &Gpu) -> &'a str {
    let is_gfx9 = (Generation::Gfx9..=Generation::Gfx942).contains(&gpu.generation);
    let is_old_form = is_gfx9 && !name.contains("_gfx9") && !name.contains("_opsel");
    let renamed: &[_] = if is_old_form { &RENAMED_IN_GFX9 } else { &[] };
    let row = renamed
        .iter()
        .chain(&EITHER_HALF)
        .find(|(old, _)| *old == mnemonic);
    row.map_or(mnemonic, |(_, new)| new)
}

/// A name that has meant two things has in MIR the meaning that it has on gfx9, unless MIR marks it
/// as the later one.
fn choose(mnemonic: &str, name: &str) -> Option<Opcode> {
    let set = if name.contains("_inreg") {
        InstructionSet::Isa1100
    } else {
        InstructionSet::Isa900
    };
    let spellings = table::spellings(mnemonic)?;
    let on_set = spellings.iter().find(|(gpus, _)| gpus.contains_set(set));
    on_set.or(spellings.first()).map(|(_, opcode)| *opcode)
}
