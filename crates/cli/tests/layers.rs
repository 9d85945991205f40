//! The engine's and the command line's modules import only from the layers below them.

use std::fs;
use std::path::{Path, PathBuf};

/// The `mod` lines of a crate's root, in their groups.
fn layers(root: &Path) -> Vec<Vec<String>> {
    let text = fs::read_to_string(root).unwrap();
    let modules = |group: &str| {
        let names = group.lines().filter_map(|line| line.trim().strip_prefix("mod ")?.strip_suffix(';'));
        names.map(str::to_owned).collect::<Vec<_>>()
    };
    text.replace('\r', "").split("\n\n").map(modules).filter(|group| !group.is_empty()).collect()
}

/// Each file of a top-level module, with the number of `super`s that lead from it to the crate's root.
fn files(module: &Path, depth: usize) -> Vec<(PathBuf, usize)> {
    if !module.is_dir() {
        let file = module.with_extension("rs");
        return if file.is_file() { vec![(file, depth)] } else { Vec::new() };
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(module).unwrap() {
        let path = entry.unwrap().path();
        if path.ends_with("mod.rs") {
            found.push((path, depth));
        } else if path.is_dir() || path.extension().is_some_and(|extension| extension == "rs") {
            found.extend(files(&path, depth + 1));
        }
    }
    found
}

/// The name that each path from the crate's root starts with. It is empty for `crate::{…}`.
fn roots_named(code: &str, depth: usize) -> Vec<String> {
    // A file's own tests may use the whole crate.
    let code = code.split("#[cfg(test)]").next().unwrap();
    let code = code.lines().filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n");
    let code = code.replace(&"super::".repeat(depth), "crate::");
    let first_name = |rest: &str| rest.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    code.split("crate::").skip(1).map(first_name).collect()
}

fn wrong_way(root: &Path) -> Vec<String> {
    let mut faults = Vec::new();
    let mut below = Vec::new();
    for layer in layers(root) {
        for module in &layer {
            let files = files(&root.with_file_name(module), 1);
            assert!(!files.is_empty(), "{module} has no files");
            for (file, depth) in files {
                for name in roots_named(&fs::read_to_string(&file).unwrap(), depth) {
                    if name != *module && !below.contains(&name) {
                        faults.push(format!("{} uses crate::{name}", file.display()));
                    }
                }
            }
        }
        below.extend(layer);
    }
    faults
}

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("crates").join(path)
}

#[test]
fn the_engine_has_few_layers_and_they_point_one_way() {
    let root = source("engine/src/lib.rs");
    assert!((2..=12).contains(&layers(&root).concat().len()));
    assert_eq!(wrong_way(&root), Vec::<String>::new());
}

#[test]
fn the_command_lines_layers_point_one_way() {
    assert_eq!(wrong_way(&source("cli/src/lib.rs")), Vec::<String>::new());
}

#[test]
fn an_import_from_above_or_through_the_root_is_found() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("low")).unwrap();
    for (path, code) in [
        ("lib.rs", "mod low;\n\nmod high;\n"),
        ("low/mod.rs", "use crate::high::Thing;"),
        ("low/inner.rs", "use super::Own;\nuse super::super::high::Other;"),
        ("high.rs", "use crate::low::Own;\nuse crate::Thing;"),
    ] {
        fs::write(folder.path().join(path), code).unwrap();
    }
    assert_eq!(wrong_way(&folder.path().join("lib.rs")).len(), 3);
}
