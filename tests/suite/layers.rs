//! Imports in `decomp` point down one list of layers, so none is part of a cycle.

use std::fs;
use std::path::Path;

/// From the top down.
const LAYERS: [&str; 16] = [
    "lent",
    "low_rank",
    "truncated",
    "least_squares",
    "pseudo_inverse",
    "sparse",
    "auto",
    "drivers",
    "jacobi",
    "small",
    "condensed",
    "reduce",
    "factor",
    "transform",
    "door",
    "tuning",
];

/// The code of a module's files, less its comments.
fn code_of(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| code_of(&entry.unwrap().path()))
            .collect(),
        Err(_) => {
            let text = fs::read_to_string(path.with_extension("rs")).unwrap();
            text.lines()
                .filter(|line| !line.trim_start().starts_with("//"))
                .collect()
        }
    }
}

#[test]
fn each_layer_imports_only_those_below_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/decomp/src");
    assert_eq!(
        fs::read_dir(&source).unwrap().count(),
        LAYERS.len() + 1,
        "a module is not in the list"
    );
    for (depth, layer) in LAYERS.iter().enumerate() {
        for path in code_of(&source.join(layer)).split("crate::").skip(1) {
            let name = path
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
                .unwrap();
            assert!(
                LAYERS[depth..].contains(&name),
                "{layer} imports crate::{name}"
            );
        }
    }
}
