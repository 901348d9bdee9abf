//! Mnemonics for people: as a finding quotes them, and as a report groups them.
//!
//! Baselines hold the mnemonics that `assembly_spelling` and `without_encoding` give, so what they
//! give for an instruction must not change.

use super::{Action, Class, DUAL, Opcode, Operation, Unit, mir_name, table};
use crate::gpu::Generation;

/// Words by which MIR tells apart the forms of one mnemonic.
const FORM_WORDS: &str =
    "addr64 agpr bothen ec exact fake16 idxen imm nsa offen offset saddr sgpr st svs t16 vbuffer";
/// How gfx11 renamed the words of memory mnemonics.
const NEW_WORDS: [(&str, &str); 14] = [
    ("dword", "b32"),
    ("dwordx2", "b64"),
    ("dwordx3", "b96"),
    ("dwordx4", "b128"),
    ("dwordx8", "b256"),
    ("dwordx16", "b512"),
    ("byte", "b8"),
    ("ubyte", "u8"),
    ("sbyte", "i8"),
    ("short", "b16"),
    ("ushort", "u16"),
    ("sshort", "i16"),
    ("read", "load"),
    ("write", "store"),
];

/// An opcode of MIR as assembly would spell it, near enough to find it there.
pub fn assembly_spelling(mir_name: &str, class: Class, generation: Generation) -> String {
    let is_form = |word: &str| {
        FORM_WORDS.split(' ').any(|form| form == word)
            || word.starts_with("gfx")
            || word
                .strip_prefix('v')
                .is_some_and(|size| size.parse::<u8>().is_ok())
            || word == "lds" && class == Class::Memory(Unit::Buffer, Action::DirectLoad)
    };
    let is_renamed = generation >= Generation::Gfx11 && matches!(class, Class::Memory(..));
    let lower = mir_name.to_ascii_lowercase();
    let mut words = Vec::new();
    for word in lower.split('_').filter(|word| !is_form(word)) {
        match NEW_WORDS.iter().find(|(old, _)| *old == word) {
            Some((_, new)) if is_renamed => words.push(*new),
            _ => words.push(word),
        }
    }
    words.join("_")
}

/// A mnemonic less the suffix for its length, which changes with its registers.
pub fn without_encoding(mnemonic: &str) -> &str {
    mnemonic.trim_end_matches("_e32").trim_end_matches("_e64")
}

/// The same whichever encoding its registers and its neighbour allowed.
pub fn plain_mnemonic(mnemonic: &str) -> String {
    without_encoding(mnemonic).replace(DUAL, "v_")
}

impl Opcode {
    /// The first instruction that a line of assembly or of MIR names, on whichever GPU has it.
    pub fn first_in(line: &str) -> Option<Opcode> {
        line.split_whitespace().find_map(|word| {
            let name = plain_mnemonic(&word.to_ascii_lowercase());
            let mnemonic = mir_name::longest_known_start(&name, |start| start)?;
            Some(table::spellings(mnemonic)?[0].1)
        })
    }

    /// A name that instructions of one kind share on all GPUs, such as `global_load` or `VALU`.
    /// `class` is what its modifiers have made of it.
    pub fn family(self, class: Class) -> String {
        use Operation::{
            InterpolateFirst, InterpolateInRegisters, InterpolateMove, InterpolateSecond,
        };
        let interpolates = matches!(
            self.operation,
            InterpolateMove | InterpolateFirst | InterpolateSecond | InterpolateInRegisters
        );
        let first_words = || Vec::from_iter(self.mnemonic.split('_').take(2)).join("_");
        match class {
            Class::Valu(_) if !interpolates => "VALU".to_owned(),
            Class::Salu => "SALU".to_owned(),
            Class::Export => "export".to_owned(),
            Class::Memory(Unit::Lds, Action::Load) => "ds_load".to_owned(),
            Class::Memory(Unit::Lds, Action::Store) => "ds_store".to_owned(),
            Class::Memory(Unit::Lds, Action::Atomic) => "ds_atomic".to_owned(),
            Class::Memory(_, Action::DirectLoad) => first_words() + "_lds",
            _ => first_words(),
        }
    }
}
