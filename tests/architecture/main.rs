//! The prohibitions of docs/architecture.md.

mod tree;

use regex::Regex;
use tree::{TREE, imports};

/// A module may import only from those before it.
#[rustfmt::skip]
const LAYERS: &[&str] = &[
    "gpu", "isa", "syntax", "graph", "code", "finding", "ir", "llvm", "passes", "rng", "run", "checks",
    "driver", "generate", "triage", "reduce", "fuzz", "report", "cli",
];

/// Each module with those before it that it must not know either.
const KEPT_APART: &[(&str, &[&str])] = &[
    ("graph", &["gpu", "isa", "syntax"]),
    ("run", &["llvm", "passes"]),
    ("checks", &["llvm", "passes"]),
    ("generate", &["passes", "checks"]),
];

fn assert_none(problems: &[String]) {
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

#[test]
fn imports_point_up_the_layers() {
    let layer = |name: &str| LAYERS.iter().position(|layer| *layer == name);
    let mut problems = Vec::new();
    for (module, source) in TREE.iter() {
        let own = module[0].as_str();
        if own == "lib" || own == "main" {
            continue;
        }
        assert!(layer(own).is_some(), "{own} has no place among the layers");
        let apart = KEPT_APART.iter().find(|(name, _)| *name == own);
        for imported in imports(module) {
            let other = imported[0].as_str();
            if layer(other) > layer(own) || apart.is_some_and(|(_, names)| names.contains(&other)) {
                problems.push(format!("{} imports {other}", source.path));
            }
        }
    }
    assert_none(&problems);
}

#[test]
fn only_a_parent_and_its_children_import_each_other() {
    let all: std::collections::BTreeMap<_, _> = TREE
        .keys()
        .map(|module| (module, imports(module)))
        .collect();
    let mut problems = Vec::new();
    for (&module, imported) in &all {
        // A parent sorts before its children, so each pair is seen once, from the parent's side.
        for other in imported.iter().filter(|other| *other > module) {
            if !other.starts_with(module) && all[other].contains(module) {
                problems.push(format!("{} and {}", TREE[module].path, TREE[other].path));
            }
        }
    }
    assert_none(&problems);
}

#[test]
fn instructions_are_known_by_name_only_in_isa_syntax_and_passes() {
    let families =
        "s|v|g|si|ds|buffer|tbuffer|global|flat|scratch|image|tensor|wave_reduce|atomic_fence";
    // Text that is only printed or generated has an operand or a placeholder in it, or is made a
    // `String`. FLAT_SCRATCH is a register.
    let name = Regex::new(&format!(
        r#"(?i)"({families})_\w*"(?<printed>\.to_owned\(\))?"#
    ))
    .unwrap();
    let comparison = Regex::new(
        r"\.(opcode|mnemonic)(\(\))?\s*(== \x22|!= \x22|\.(starts_with|ends_with|contains|strip_))",
    )
    .unwrap();
    let mut problems = Vec::new();
    for (module, source) in TREE.iter() {
        if ["isa", "syntax", "passes"].contains(&module[0].as_str()) {
            continue;
        }
        let tested = name
            .captures_iter(&source.code)
            .filter(|found| found.name("printed").is_none() && !found[0].starts_with("\"flat_scr"));
        for found in tested.chain(comparison.captures_iter(&source.code)) {
            problems.push(format!("{}: {}", source.path, &found[0]));
        }
    }
    assert_none(&problems);
}

#[test]
fn only_a_comparison_can_see_llvms_answer() {
    let is_comparison = |module: &[String]| module.iter().any(|part| part == "compare");
    for (module, source) in TREE.iter() {
        if module[0] == "passes" && module.len() > 1 && !is_comparison(module) {
            for imported in imports(module) {
                assert!(
                    imported[0] != "llvm" && !is_comparison(&imported),
                    "{}",
                    source.path
                );
            }
        }
    }
}

#[test]
fn the_checks_do_not_trust_llvms_opcode_flags() {
    for (module, source) in TREE.iter() {
        if ["code", "run", "checks"].contains(&module[0].as_str()) {
            let code = &source.code;
            assert!(
                !code.contains("facts.opcodes") && !code.contains("OpcodeTable"),
                "{}",
                source.path
            );
        }
    }
}

#[test]
fn only_the_files_that_call_c_may_be_unsafe() {
    let mut permitted: Vec<_> = TREE
        .values()
        .filter(|source| source.code.contains("allow(unsafe_code)"))
        .map(|source| source.path.clone())
        .collect();
    permitted.sort();
    let calling_c = [
        "assemble",
        "disassemble",
        "expand",
        "ffi",
        "ir_api",
        "isolate/ffi",
        "lines",
        "live",
        "samples",
        "selection/read",
        "session",
        "tables",
    ];
    assert_eq!(
        permitted,
        calling_c.map(|name| format!("src/llvm/{name}.rs"))
    );
}
