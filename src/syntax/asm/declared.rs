//! What assembly says beside its instructions: how to start each kernel, the values of symbols, and
//! tables of numbers.

use std::borrow::Cow;
use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::comments::{Comments, joined};
use super::data::Datum;
use super::expression::{Names, evaluate_with};
use super::name::name_length;
use super::parse::{lower_case, split_label};
use super::pixel_inputs;

/// A driver without HSA fills these in with the first two words of the scratch resource.
pub const SCRATCH_RESOURCE_SYMBOLS: [&str; 2] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"];

/// What the assembler takes for a field that `.amdhsa_kernel` leaves out, where that is the same on
/// all GPUs. Source: ".amdhsa_kernel" in AMDGPUUsage.
const DEFAULTS: [(&str, i64); 21] = [
    (".amdhsa_group_segment_fixed_size", 0),
    (".amdhsa_private_segment_fixed_size", 0),
    (".amdhsa_user_sgpr_private_segment_buffer", 0),
    (".amdhsa_user_sgpr_dispatch_ptr", 0),
    (".amdhsa_user_sgpr_queue_ptr", 0),
    (".amdhsa_user_sgpr_kernarg_segment_ptr", 0),
    (".amdhsa_user_sgpr_dispatch_id", 0),
    (".amdhsa_user_sgpr_flat_scratch_init", 0),
    (".amdhsa_user_sgpr_private_segment_size", 0),
    (".amdhsa_user_sgpr_kernarg_preload_length", 0),
    (".amdhsa_user_sgpr_kernarg_preload_offset", 0),
    (".amdhsa_system_sgpr_private_segment_wavefront_offset", 0),
    (".amdhsa_system_sgpr_workgroup_id_x", 1),
    (".amdhsa_system_sgpr_workgroup_id_y", 0),
    (".amdhsa_system_sgpr_workgroup_id_z", 0),
    (".amdhsa_system_sgpr_workgroup_info", 0),
    (".amdhsa_system_vgpr_workitem_id", 0),
    (".amdhsa_float_round_mode_32", 0),
    (".amdhsa_float_round_mode_16_64", 0),
    (".amdhsa_float_denorm_mode_32", 0),
    (".amdhsa_float_denorm_mode_16_64", 3),
];

const LDS_UNIT: &str = " bytes/workgroup (compile time only)";

#[derive(Debug, Default)]
pub struct Declared<'a> {
    /// For each function, the lines of its `.amdhsa_kernel` or `.amd_kernel_code_t`, and those of
    /// the comments that describe it.
    fields: FxHashMap<&'a str, Vec<(&'a str, Value<'a>)>>,
    /// A symbol that has several values in the course of the file is not here.
    symbols: FxHashMap<&'a str, Value<'a>>,
    /// The text that follows each label.
    labels: FxHashMap<&'a str, &'a str>,
    /// As `PIXEL_INPUTS`, from PAL's metadata, which has one for all of a file's pixel shaders.
    pub pixel_inputs_of_all: Option<u64>,
}

/// As for the assembler, a symbol means what it was last set to, or else what it is set to later.
#[derive(Debug, PartialEq)]
enum Value<'a> {
    Known(i64),
    /// An expression that could not be worked out where it stands.
    Deferred(Cow<'a, str>),
}

impl<'a> Declared<'a> {
    /// The field that has one bit for each input of a pixel shader that gets registers.
    pub const PIXEL_INPUTS: &'static str = "SPI_PS_INPUT_ADDR";

    pub fn read(text: &'a str) -> Declared<'a> {
        let (mut reader, mut rest) = (Reader::default(), text);
        for line in text.split_inclusive('\n') {
            reader.read_line(line.trim_ascii(), rest.trim_ascii_start());
            rest = &rest[line.len()..];
        }
        for name in reader.changing_symbols {
            reader.declared.symbols.remove(name);
        }
        reader.declared
    }

    pub fn field_names(&self, function: &str) -> impl Iterator<Item = &'a str> + Clone {
        let fields = self.fields.get(function).into_iter().flatten();
        fields.map(|(name, _)| *name)
    }

    pub fn has_field(&self, function: &str, name: &str) -> bool {
        self.value(function, name).is_some()
    }

    /// `None` if the function lacks the field, or its value cannot be worked out.
    pub fn field(&self, function: &str, name: &str, other: Names) -> Option<i64> {
        match self.value(function, name)? {
            Value::Known(value) => Some(*value),
            Value::Deferred(text) => self.evaluate(text, other),
        }
    }

    /// The expression of a field that could not be worked out where it stands.
    pub fn formula(&self, function: &str, name: &str) -> Option<&str> {
        match self.value(function, name)? {
            Value::Known(_) => None,
            Value::Deferred(text) => Some(text),
        }
    }

    fn value(&self, function: &str, name: &str) -> Option<&Value<'a>> {
        let mut fields = self.fields.get(function)?.iter();
        fields.find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// `other` gives the values of the symbols that the file does not set, and of the functions that
    /// depend on the GPU.
    pub fn evaluate(&self, text: &str, other: Names) -> Option<i64> {
        // This ends symbols that are defined by each other.
        let lookups_left = Cell::new(500);
        self.evaluate_within(text, other, &lookups_left)
    }

    fn evaluate_within(&self, text: &str, other: Names, lookups_left: &Cell<u32>) -> Option<i64> {
        evaluate_with(
            text,
            &|name, arguments| match (name, self.symbols.get(name)) {
                ("max", _) if !arguments.is_empty() => arguments.iter().copied().max(),
                ("or", _) if !arguments.is_empty() => {
                    arguments.iter().copied().reduce(|a, b| a | b)
                }
                ("alignto", _) if !arguments.is_empty() => match *arguments {
                    [value, unit @ (1..)] => Some(value.checked_add(unit - 1)? / unit * unit),
                    _ => None,
                },
                (_, Some(Value::Known(value))) => Some(*value),
                (_, Some(Value::Deferred(text))) => {
                    lookups_left.set(lookups_left.get().checked_sub(1)?);
                    self.evaluate_within(text, other, lookups_left)
                }
                (_, None) => other(name, arguments),
            },
        )
    }

    /// The data between a label and its `.size`, or `None` if anything else is there.
    pub fn table(&self, label: &str) -> Option<Vec<Datum<'a>>> {
        let (mut table, mut comments) = (Vec::new(), Comments::default());
        for line in self.labels.get(label)?.lines() {
            match comments.code_of(line) {
                Cow::Borrowed("") => {}
                code if code.starts_with(".size") => return Some(table),
                Cow::Borrowed(code) => table.extend(Datum::of_directive(code)?),
                Cow::Owned(_) => return None,
            }
        }
        None
    }
}

/// The part of a file that a line is in.
#[derive(Clone, Copy, Default, PartialEq)]
enum Part {
    #[default]
    Other,
    Descriptor,
    /// The comments in which LLVM describes a function.
    Description,
    /// Pairs of a hardware register and its value.
    Config,
    /// YAML, which has neither labels nor the assembler's comments.
    Metadata,
}

#[derive(Default)]
struct Reader<'a> {
    declared: Declared<'a>,
    comments: Comments,
    part: Part,
    function: &'a str,
    /// The first of a pair in `Part::Config`.
    register: Option<&'a str>,
    /// They come before the function that they belong to.
    pixel_inputs: Option<&'a str>,
    changing_symbols: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    /// `from_here` is the text from the start of the line to the end of the file.
    fn read_line(&mut self, line: &'a str, from_here: &'a str) {
        if self.part == Part::Metadata {
            if line.starts_with(".end_amd") {
                self.part = Part::Other;
            } else if let Some(inputs) = pixel_inputs::in_metadata(line, from_here) {
                self.declared.pixel_inputs_of_all = Some(inputs);
            }
            return;
        }
        let (code, continued, comment) = self.comments.split(line);
        let code = self.note_labels(code, from_here);
        let (word, rest) = code.split_at(name_length(code));
        let rest = rest.trim_ascii();
        let value = |text| joined(text, &continued);
        match &*lower_case(word) {
            "" if self.part == Part::Description && code.is_empty() => {
                if let Some((name, text)) = comment.trim_start_matches("; ").split_once(": ") {
                    self.add(name, text.trim_end_matches(LDS_UNIT).into());
                }
            }
            ".type" if rest.ends_with("@function") => {
                self.function = unquoted(rest.rsplit_once(',').map_or(rest, |(name, _)| name));
                if let Some(inputs) = self.pixel_inputs.take() {
                    self.add(Declared::PIXEL_INPUTS, inputs.into());
                }
            }
            ".section" if rest.starts_with(".AMDGPU.csdata") => self.part = Part::Description,
            ".section" if rest.starts_with(".AMDGPU.config") => self.part = Part::Config,
            ".section" | ".text" | ".end_amd_kernel_code_t" => self.part = Part::Other,
            ".amdhsa_kernel" => (self.function, self.part) = (unquoted(rest), Part::Descriptor),
            ".end_amdhsa_kernel" => self.end_descriptor(),
            ".amd_kernel_code_t" => self.part = Part::Descriptor,
            ".amdgpu_metadata" | ".amdgpu_pal_metadata" | ".amd_amdgpu_hsa_metadata" => {
                self.part = Part::Metadata
            }
            ".amd_amdgpu_pal_metadata" => {
                self.declared.pixel_inputs_of_all = pixel_inputs::in_register_list(rest)
            }
            ".set" | ".equ" | ".equiv" => {
                if let Some((name, text)) = rest.split_once(',') {
                    self.assign(name.trim_ascii(), value(text));
                }
            }
            ".long" if self.part == Part::Config => match self.register.take() {
                None => self.register = Some(rest),
                Some(pixel_inputs::REGISTER) => self.pixel_inputs = Some(rest),
                Some(_) => {}
            },
            _ if self.part == Part::Descriptor && !word.is_empty() => {
                self.add(word, value(rest.trim_start_matches('=')))
            }
            _ if rest.starts_with('=') => self.assign(word, value(&rest[1..])),
            _ => {}
        }
    }

    /// Takes the labels at the start of `code`, and returns the rest.
    fn note_labels(&mut self, mut code: &'a str, from_here: &'a str) -> &'a str {
        while let Some((label, rest)) = split_label(code) {
            if !label.starts_with(".LBB")
                && let Some(following) = from_here.strip_prefix(&code[..code.len() - rest.len()])
            {
                self.declared.labels.insert(label, following);
            }
            code = rest.trim_ascii_start();
        }
        code
    }

    fn value_here(&self, text: Cow<'a, str>) -> Value<'a> {
        match self.declared.evaluate(&text, &|_, _| None) {
            Some(value) => Value::Known(value),
            None => Value::Deferred(text),
        }
    }

    fn add(&mut self, name: &'a str, text: Cow<'a, str>) {
        let field = (name, self.value_here(text));
        let fields = self.declared.fields.entry(self.function).or_default();
        fields.push(field);
    }

    fn assign(&mut self, name: &'a str, text: Cow<'a, str>) {
        let value = self.value_here(text);
        if self
            .declared
            .symbols
            .get(name)
            .is_some_and(|old| *old != value)
        {
            self.changing_symbols.push(name);
        }
        self.declared.symbols.insert(name, value);
    }

    fn end_descriptor(&mut self) {
        self.part = Part::Other;
        let fields = self.declared.fields.entry(self.function).or_default();
        for (name, value) in DEFAULTS {
            if !fields.iter().any(|(own, _)| *own == name) {
                fields.push((name, Value::Known(value)));
            }
        }
    }
}

fn unquoted(name: &str) -> &str {
    name.trim_ascii().trim_matches('"')
}
