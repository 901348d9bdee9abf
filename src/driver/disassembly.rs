//! The functions of a code object, and the assembly that stands for them.

use std::fmt::Write;

use crate::gpu::{Feature, Subtarget};
use crate::llvm::{Disassembler, Error};
use crate::syntax::asm::{self, Body, CodeObject, Function, MachineCode};

/// Hands `visit` each group of functions that may jump into each other, if some piece of it `is_wanted`.
pub(super) fn each_group(
    object: &CodeObject,
    subtarget: &Subtarget,
    is_wanted: impl Fn(&MachineCode) -> bool,
    mut visit: impl FnMut(Vec<Function>),
) -> Result<(), Error> {
    let disassembler =
        |is_wave64| Disassembler::new(object.gpu, is_wave64).map_err(Error::Rejected);
    let disassemblers = [disassembler(false)?, disassembler(true)?];
    // A compiled function stands alone, so a large library is never in memory as text all at once.
    let may_connect = |a: &MachineCode, b: &MachineCode| !a.is_compiled && !b.is_compiled;
    for pieces in object.pieces.chunk_by(may_connect) {
        if !pieces.iter().any(&is_wanted) {
            continue;
        }
        let listing = |piece: &MachineCode| {
            let is_wave64 = piece.is_wave64.unwrap_or(subtarget.wave_size() == 64);
            disassemblers[usize::from(is_wave64)].listing(&piece.bytes, piece.address)
        };
        let listings: Vec<String> = pieces.iter().map(listing).collect();
        let functions = pieces
            .iter()
            .zip(&listings)
            .flat_map(|(piece, listing)| piece.functions(listing));
        let mut functions = asm::join_connected(functions.collect());
        for function in &mut functions {
            let labels = object.labels.get(&function.section);
            function.add_labels(labels.map_or(&[], Vec::as_slice));
        }
        visit(functions);
    }
    Ok(())
}

/// The object as a compiler would have printed it, with each kernel's descriptor.
pub(super) fn as_assembly(
    object: &CodeObject,
    kernels: &asm::Kernels,
    subtarget: &Subtarget,
    is_wanted: impl Fn(&MachineCode) -> bool,
) -> Result<String, Error> {
    let mode = if object.rules_out_xnack {
        ":xnack-"
    } else {
        ""
    };
    let mut text = format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{}{mode}\"\n",
        object.gpu.name
    );
    if let Some(major) = object.llvm_major {
        let _ = writeln!(text, ".ident \"clang version {major}.0.0\"");
    }
    let mut count = 0;
    each_group(object, subtarget, is_wanted, |functions| {
        for function in &functions {
            count += 1;
            write_function(function, count, &mut text);
            let has_shared_file = subtarget.has(Feature::Gfx90aInsts);
            text +=
                &kernels.printed_descriptor(function.name, object.gpu.generation, has_shared_file);
        }
    })?;
    Ok(text)
}

fn write_function(function: &Function, number: usize, text: &mut String) {
    let name = function.name;
    let _ = writeln!(text, ".type \"{name}\",@function\n\"{name}\":");
    // The first statement is the label of the entry.
    for statement in function.statements.iter().skip(1) {
        let _ = match (&statement.body, statement.address) {
            (Body::Label, _) => writeln!(text, "{}:", statement.text),
            // Computed jumps go by the addresses, which a disassembler gives in this form.
            (_, Some(address)) => writeln!(text, "{} // {address:012X}:", statement.text),
            _ => writeln!(text, "{}", statement.text),
        };
    }
    if function.is_compiled {
        let _ = writeln!(
            text,
            ".Lfunc_end{number}:\n.size \"{name}\", .Lfunc_end{number}-\"{name}\""
        );
    }
    if function.is_called {
        *text += "; Function info:\n";
    }
}
