//! The prohibitions of docs/architecture.md.

use regex::Regex;

/// Each module with those that it may import.
const ALLOWED: &[(&str, &[&str])] = &[
    ("gpu", &[]),
    ("isa", &["gpu"]),
    ("syntax", &["gpu"]),
    ("graph", &[]),
    ("code", &["gpu", "isa", "syntax", "graph"]),
    ("ir", &[]),
    ("finding", &["gpu", "syntax", "code"]),
    ("llvm", &["gpu", "isa", "syntax", "ir"]),
    ("verify", &["gpu", "syntax", "ir", "finding"]),
    (
        "passes",
        &[
            "gpu", "isa", "syntax", "graph", "ir", "finding", "llvm", "verify",
        ],
    ),
    ("run", &["gpu", "isa", "syntax", "graph", "code"]),
    (
        "checks",
        &["gpu", "isa", "syntax", "graph", "code", "run", "finding"],
    ),
    ("generate", &["gpu", "llvm"]),
    (
        "driver",
        &[
            "gpu", "isa", "syntax", "code", "finding", "llvm", "passes", "checks",
        ],
    ),
];

/// Each source file's module, path and text, without its unit tests.
fn sources() -> impl Iterator<Item = (String, String, String)> {
    let entries = walkdir::WalkDir::new("src")
        .into_iter()
        .map(|entry| entry.expect("readable").into_path());
    entries
        .filter(|path| {
            path.extension().is_some_and(|extension| extension == "rs")
                && path
                    .iter()
                    .all(|part| part != "tests" && part != "tests.rs")
        })
        .map(|path| {
            let text = std::fs::read_to_string(&path).expect("readable");
            let path = path.display().to_string();
            let module = path.split(['/', '.']).nth(1).expect("under src").to_owned();
            (
                module,
                path,
                text.split("#[cfg(test)]\nmod tests {")
                    .next()
                    .unwrap_or_default()
                    .to_owned(),
            )
        })
}

#[test]
fn imports_point_up_the_layers() {
    let import = Regex::new(r"crate::(\w+|\{)").expect("valid pattern");
    for (module, path, text) in sources() {
        let Some((_, allowed)) = ALLOWED.iter().find(|(name, _)| *name == module) else {
            continue;
        };
        for found in import.captures_iter(&text) {
            assert!(
                found[1] == module || allowed.contains(&&found[1]),
                "{path} imports {}",
                &found[1]
            );
        }
    }
}

#[test]
fn only_a_comparison_can_see_llvms_answer() {
    for (module, path, text) in sources() {
        if module == "passes" && !path.contains("/compare") && path != "src/passes/mod.rs" {
            assert!(
                !text.contains("llvm::") && !text.contains("compare::"),
                "{path}"
            );
        }
    }
}

#[test]
fn the_checker_does_not_trust_llvms_opcode_flags() {
    for (_, path, text) in sources().filter(|(_, path, _)| path.starts_with("src/checks/waits")) {
        assert!(
            !text.contains(".opcodes") && !text.contains("OpcodeTable"),
            "{path}"
        );
    }
}

#[test]
fn only_the_files_that_call_c_may_be_unsafe() {
    let mut permitted: Vec<_> = sources()
        .filter(|(.., text)| text.contains("allow(unsafe_code)"))
        .map(|(_, path, _)| path)
        .collect();
    permitted.sort();
    let calling_c = [
        "disassemble",
        "ffi",
        "ir_api",
        "isolate/ffi",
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
