//! What a compiler's assembly says beside its instructions: how to start each kernel, the values of
//! symbols, and tables of numbers.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::data::Datum;
use super::expression::evaluate_with;

/// A driver without HSA fills these in with the first two words of the scratch resource.
pub const SCRATCH_RESOURCE_SYMBOLS: [&str; 2] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"];

#[derive(Debug, Default)]
pub struct Declared<'a> {
    /// For each function, the lines of its `.amdhsa_kernel` or `.amd_kernel_code_t`, and those of
    /// the comments that describe it, each as a name and an expression.
    fields: FxHashMap<&'a str, Vec<(&'a str, &'a str)>>,
    /// The expression that `.set` gives to each symbol.
    assignments: FxHashMap<&'a str, &'a str>,
    /// The text that follows each label.
    labels: FxHashMap<&'a str, &'a str>,
    /// As `PIXEL_INPUTS`, from PAL's metadata, which has one for all of a file's pixel shaders.
    pub pixel_inputs_of_all: Option<u64>,
}

/// The address by which `.AMDGPU.config` names the register of a pixel shader's inputs.
const PIXEL_INPUT_REGISTER: &str = "165584";

/// How the third version of PAL's metadata names those inputs, from the lowest bit.
#[rustfmt::skip]
const PIXEL_INPUT_NAMES: [&str; 16] = [
    "persp_sample", "persp_center", "persp_centroid", "persp_pull_model", "linear_sample", "linear_center",
    "linear_centroid", "line_stipple_tex", "pos_x_float", "pos_y_float", "pos_z_float", "pos_w_float",
    "front_face", "ancillary", "sample_coverage", "pos_fixed_pt",
];

/// `text` is what follows the key `.spi_ps_input_addr`.
fn named_pixel_inputs(text: &str) -> u64 {
    let bit = |line: &str| {
        let (name, value) = line.trim().strip_prefix('.')?.split_once("_ena:")?;
        let position = PIXEL_INPUT_NAMES.iter().position(|known| *known == name)?;
        Some(u64::from(value.trim() == "true") << position)
    };
    text.lines().map_while(bit).fold(0, |mask, bit| mask | bit)
}

fn hexadecimal(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim_start_matches("0x"), 16).ok()
}

impl<'a> Declared<'a> {
    /// The field that has one bit for each input of a pixel shader that gets registers.
    pub const PIXEL_INPUTS: &'static str = "SPI_PS_INPUT_ADDR";

    pub fn read(text: &'a str) -> Declared<'a> {
        let mut declared = Declared::default();
        let (mut function, mut pixel_inputs) = ("", None);
        let (mut is_in_fields, mut is_in_config, mut register) = (false, false, None);
        let mut end = 0;
        for line in text.split_inclusive('\n') {
            end += line.len();
            let line = line.trim_ascii();
            let (word, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
            let rest = rest.trim_ascii();
            match word {
                ".type" if rest.ends_with("@function") => {
                    function = unquoted(rest.trim_end_matches(",@function"));
                    if let Some(inputs) = pixel_inputs.take() {
                        declared.add(function, Self::PIXEL_INPUTS, inputs);
                    }
                }
                ".section" | ".text" | ".end_amdhsa_kernel" | ".end_amd_kernel_code_t" => {
                    is_in_fields = rest.starts_with(".AMDGPU.csdata");
                    is_in_config = rest.starts_with(".AMDGPU.config");
                }
                ".amdhsa_kernel" => (function, is_in_fields) = (unquoted(rest), true),
                ".amd_kernel_code_t" => is_in_fields = true,
                ".spi_ps_input_addr:" => {
                    declared.pixel_inputs_of_all = Some(named_pixel_inputs(&text[end..]))
                }
                "'0xa1b4" => {
                    declared.pixel_inputs_of_all = rest.rsplit(' ').next().and_then(hexadecimal)
                }
                ".amd_amdgpu_pal_metadata" => {
                    let words: Vec<_> = rest.split(',').collect();
                    let pair = words.as_chunks().0.iter().find(|[key, _]| *key == "0xa1b4");
                    declared.pixel_inputs_of_all = pair.and_then(|[_, value]| hexadecimal(value));
                }
                ".set" => {
                    if let Some((name, value)) = rest.split_once(',') {
                        declared.assignments.insert(name, value);
                    }
                }
                ".long" if is_in_config => match register.take() {
                    None => register = Some(rest),
                    Some(PIXEL_INPUT_REGISTER) => pixel_inputs = Some(rest),
                    Some(_) => {}
                },
                ";" if is_in_fields => {
                    if let Some((name, value)) = rest.split_once(": ") {
                        declared.add(function, name, value.trim_end_matches(LDS_UNIT));
                    }
                }
                _ if word.ends_with(':') && !word.starts_with(".LBB") => {
                    declared
                        .labels
                        .insert(unquoted(&word[..word.len() - 1]), &text[end..]);
                }
                _ if is_in_fields => declared.add(function, word, rest.trim_start_matches('=')),
                _ => {}
            }
        }
        declared
    }

    fn add(&mut self, function: &'a str, name: &'a str, value: &'a str) {
        self.fields.entry(function).or_default().push((name, value));
    }

    /// Each field of a function, with its expression.
    pub fn fields(&self, function: &str) -> &[(&'a str, &'a str)] {
        self.fields.get(function).map_or(&[], Vec::as_slice)
    }

    /// The expression that a field has.
    pub fn field(&self, function: &str, name: &str) -> Option<&'a str> {
        let (_, value) = self.fields(function).iter().find(|(own, _)| *own == name)?;
        Some(value)
    }

    /// `other` gives the values of the symbols that no `.set` defines, and of the functions that
    /// depend on the GPU.
    pub fn evaluate(&self, text: &str, other: &dyn Fn(&str, &[i64]) -> Option<i64>) -> Option<i64> {
        // This ends symbols that are defined by each other.
        let lookups_left = Cell::new(500);
        self.evaluate_within(text, other, &lookups_left)
    }

    fn evaluate_within(
        &self,
        text: &str,
        other: &dyn Fn(&str, &[i64]) -> Option<i64>,
        lookups_left: &Cell<u32>,
    ) -> Option<i64> {
        evaluate_with(
            text,
            &|name, arguments| match (name, self.assignments.get(name)) {
                ("max", _) if !arguments.is_empty() => arguments.iter().copied().max(),
                ("or", _) if !arguments.is_empty() => {
                    arguments.iter().copied().reduce(|a, b| a | b)
                }
                (_, Some(value)) => {
                    lookups_left.set(lookups_left.get().checked_sub(1)?);
                    self.evaluate_within(value, other, lookups_left)
                }
                (_, None) => other(name, arguments),
            },
        )
    }

    /// The data between a label and its `.size`, or `None` if anything else is there.
    pub fn table(&self, label: &str) -> Option<Vec<Datum<'a>>> {
        let mut table = Vec::new();
        for line in self.labels.get(label)?.lines() {
            if line.trim_ascii().starts_with(".size") {
                return Some(table);
            }
            table.push(Datum::of_line(line)?);
        }
        None
    }
}

const LDS_UNIT: &str = " bytes/workgroup (compile time only)";

fn unquoted(name: &str) -> &str {
    name.trim_matches('"')
}
