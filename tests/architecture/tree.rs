//! The source tree: which module each file is, and which others it imports from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

/// The parts of a path below the crate, such as `["checks", "waits"]`.
pub type Module = Vec<String>;

pub struct Source {
    pub path: String,
    /// Without its comments and its unit tests.
    pub code: String,
}

pub static TREE: LazyLock<BTreeMap<Module, Source>> = LazyLock::new(|| {
    let mut tree = BTreeMap::new();
    for entry in walkdir::WalkDir::new("src") {
        let path = entry.expect("readable").path().display().to_string();
        let Some(stem) = path.strip_suffix(".rs") else {
            continue;
        };
        let parts = stem.trim_end_matches("/mod").split('/').skip(1);
        let module: Module = parts.map(str::to_owned).collect();
        if module.iter().all(|part| part != "tests") {
            let text = std::fs::read_to_string(&path).expect("readable");
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            let code = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//")))
                .join("\n");
            tree.insert(module, Source { path, code });
        }
    }
    tree
});

/// Turns `a::{b, c::{d, e}}` into `a::b`, `a::c::d` and `a::c::e`.
fn flatten(tree: &str) -> Vec<String> {
    let (mut paths, mut prefixes, mut current) = (Vec::new(), vec![String::new()], String::new());
    for character in tree.chars().chain([',']) {
        let prefix = prefixes.last().expect("the braces match").clone();
        match character {
            '{' => prefixes.push(prefix + std::mem::take(&mut current).trim()),
            ',' | '}' => {
                paths.extend(current.split_whitespace().next().map(|name| prefix + name));
                current.clear();
                if character == '}' {
                    prefixes.pop();
                }
            }
            _ => current.push(character),
        }
    }
    paths
}

/// The paths in a file's `use` declarations.
fn used_paths(source: &Source) -> Vec<String> {
    static USE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^ *(?:pub\S* )?use ([^;]+);").unwrap());
    USE.captures_iter(&source.code)
        .flat_map(|found| flatten(&found[1]))
        .collect()
}

/// The module that defines what `path` names in `from`, through any re-exports. `None` for another crate.
fn resolve(from: &Module, path: &str) -> Option<Module> {
    let mut module = from.clone();
    for (position, part) in path.split("::").enumerate() {
        let child = [&module[..], &[part.to_owned()]].concat();
        match part {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if TREE.contains_key(&child) => module = child,
            _ if position == 0 => return None,
            _ => {
                let paths = used_paths(TREE.get(&module)?);
                let origin = paths
                    .iter()
                    .find(|path| path.ends_with(&format!("::{part}")));
                return origin.map_or(Some(module.clone()), |origin| resolve(&module, origin));
            }
        }
    }
    Some(module)
}

pub fn imports(module: &Module) -> BTreeSet<Module> {
    static INLINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(crate|super)(::\w+)+[^:\w]").unwrap());
    let source = &TREE[module];
    let inline = INLINE
        .find_iter(&source.code)
        .map(|found| &source.code[found.start()..found.end() - 1]);
    let used = used_paths(source);
    let paths = used.iter().map(String::as_str).chain(inline);
    paths.filter_map(|path| resolve(module, path)).collect()
}

#[test]
fn an_import_is_traced_to_the_file_that_defines_it() {
    let module = |path: &str| Module::from_iter(path.split('/').map(str::to_owned));
    let found = imports(&module("checks/waits/op"));
    for expected in ["code/function/item", "gpu/span", "checks/waits/hardware"] {
        assert!(found.contains(&module(expected)), "{expected}: {found:?}");
    }
}
