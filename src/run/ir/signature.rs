//! Reads a function's interface, and its promises, from its attributes.

use super::layout;
use super::routine::Promises;
use super::target::Target;
use crate::run::signature::{
    self, Convention, Extension, FloatMode, Parameter, Passing, Shape, Signature,
};
use crate::syntax::ir::{Attributes, Type};

/// No value of more bytes than this is run.
const LARGEST_VALUE: u64 = 16384;

/// The value of a string attribute that is a number.
pub fn number(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

pub fn check_size(ty: &Type) -> Result<(), String> {
    if layout::size(ty) > LARGEST_VALUE || layout::member_count(ty) > LARGEST_VALUE {
        return Err("a very large value".into());
    }
    Ok(())
}

fn laid_out(ty: &Type) -> signature::Type {
    let shape = match ty {
        Type::Primitive(primitive) => Shape::Scalar(layout::scalar(*primitive)),
        Type::Vector(count, element) => Shape::Vector(layout::scalar(*element), *count),
        _ => {
            let member = |index| {
                Some((
                    layout::member_offset(ty, index),
                    laid_out(&ty.member(index)?),
                ))
            };
            Shape::Aggregate((0..layout::member_count(ty)).filter_map(member).collect())
        }
    };
    signature::Type {
        shape,
        size: layout::size(ty),
        alignment: layout::alignment(ty),
    }
}

pub fn parameter(ty: &Type, attributes: &Attributes) -> Result<Parameter, String> {
    let passed = attributes.pointee.as_ref().unwrap_or(ty);
    check_size(passed)?;
    let passing = match &attributes.pointee {
        Some(pointee) => Passing::InMemory {
            alignment: attributes
                .number("align")
                .unwrap_or(layout::alignment(pointee)),
        },
        None => Passing::Value,
    };
    let extension = if attributes.has("zeroext") {
        Extension::Zero
    } else if attributes.has("signext") {
        Extension::Sign
    } else {
        Extension::Junk
    };
    Ok(Parameter {
        name: String::new(),
        ty: laid_out(passed),
        passing,
        in_sgprs: attributes.has("inreg"),
        extension,
        is_used: true,
    })
}

/// `prefix` has the convention and the result's attributes, and `attributes` the function's.
pub fn signature<'t, 'a: 't>(
    prefix: &Attributes,
    result: &Type,
    parameters: impl Iterator<Item = (&'t Type, &'t Attributes<'a>)>,
    attributes: &Attributes,
    target: &Target,
) -> Result<Signature, String> {
    let convention = match prefix.convention() {
        "amdgpu_kernel" | "spir_kernel" => Convention::Kernel,
        "ccc" | "fastcc" | "coldcc" => Convention::Callable,
        "amdgpu_gfx" => Convention::GraphicsCallable,
        "amdgpu_ps" => Convention::PixelShader,
        "amdgpu_cs" => Convention::ComputeShader,
        "amdgpu_vs" | "amdgpu_gs" | "amdgpu_hs" | "amdgpu_es" | "amdgpu_ls" => {
            Convention::GeometryShader
        }
        other => return Err(format!("the calling convention `{other}`")),
    };
    let mut passed = Vec::new();
    for (ty, attributes) in parameters {
        // Only in a kernel does `byref` put the bytes among the arguments.
        let mut attributes = attributes.clone();
        if attributes.has("byref") && convention != Convention::Kernel {
            attributes.pointee = None;
        }
        passed.push(parameter(ty, &attributes)?);
    }
    let strings = attributes.strings.iter();
    Ok(Signature {
        convention,
        parameters: passed,
        result: match result {
            Type::Void => None,
            _ => Some(parameter(result, prefix)?),
        },
        attributes: strings
            .map(|(key, value)| (key.to_string(), value.to_string()))
            .collect(),
        float_mode: float_mode(convention, attributes, target),
        has_known_callers: (prefix.has("internal") || prefix.has("private"))
            && attributes.has("norecurse"),
        writes_idle_lanes: false,
    })
}

/// Any mode for denormals but IEEE's counts as flushing.
fn float_mode(convention: Convention, attributes: &Attributes, target: &Target) -> FloatMode {
    // LLVM 23 writes both of the older attributes as `denormal_fpenv(MODE, float: MODE)`.
    let both = attributes.argument("denormal_fpenv").unwrap_or("");
    let (general, single) = match both.split_once("float:") {
        Some((general, single)) => (general, Some(single)),
        None => (both, None),
    };
    let quoted = |key| {
        if target.heeds_quoted_denormal_modes {
            attributes.string(key)
        } else {
            None
        }
    };
    let general = quoted("denormal-fp-math").unwrap_or(general);
    let single = quoted("denormal-fp-math-f32").or(single);
    let flushes = |mode: &str| {
        mode.split([',', '|'])
            .any(|part| !matches!(part.trim(), "" | "ieee"))
    };
    let is_compute = !matches!(
        convention,
        Convention::PixelShader | Convention::ComputeShader | Convention::GeometryShader
    );
    let switch = |key, default| {
        attributes
            .string(key)
            .map_or(default, |value| value == "true")
    };
    FloatMode {
        flushes_f32: flushes(single.unwrap_or(general)),
        flushes_f16_and_f64: flushes(general),
        ieee: switch("amdgpu-ieee", is_compute),
        dx10_clamp: switch("amdgpu-dx10-clamp", true),
    }
}

pub fn promises(attributes: &Attributes) -> Promises {
    const CLASSES: [(&str, u16); 16] = [
        ("all", 0x3ff),
        ("nan", 0x3),
        ("snan", 0x1),
        ("qnan", 0x2),
        ("inf", 0x204),
        ("ninf", 0x4),
        ("pinf", 0x200),
        ("norm", 0x108),
        ("nnorm", 0x8),
        ("pnorm", 0x100),
        ("sub", 0x90),
        ("nsub", 0x10),
        ("psub", 0x80),
        ("zero", 0x60),
        ("nzero", 0x20),
        ("pzero", 0x40),
    ];
    let mut excluded_classes = 0;
    for word in attributes
        .argument("nofpclass")
        .unwrap_or("")
        .split_whitespace()
    {
        let named = CLASSES.iter().find(|(name, _)| *name == word);
        excluded_classes |= named.map_or_else(|| word.parse().unwrap_or(0x3ff), |(_, mask)| *mask);
    }
    let non_null = attributes.has("nonnull").then_some((1, 0));
    Promises {
        range: attributes
            .range()
            .map(|(low, end)| (low as u64, end as u64))
            .or(non_null),
        alignment: attributes
            .number("align")
            .filter(|alignment| *alignment > 0),
        excluded_classes,
    }
}
