//! Reads the sources of this crate and of the kernels, and fails on an import that points the wrong way.

use std::fs;
use std::path::{Path, PathBuf};

/// Lowest first. A module may import itself and those in earlier rows.
const MODULES: &[&[&str]] =
    &[&["items", "limbs", "wiped"], &["field"], &["isa", "nonce"], &["multiply"], &["sm2", "sm9"]];

const KERNELS: &[&[&str]] = &[&["field"], &["multiply"], &["sm2", "sm4", "sm9"]];

fn row(layers: &[&[&str]], name: &str) -> Option<usize> {
    layers.iter().position(|row| row.contains(&name))
}

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

/// The word after each `marker`. It is empty for `crate::{...}`, which is then in no layer.
fn words_after(marker: &str, file: &Path) -> Vec<String> {
    let word = |rest: &str| rest.chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    fs::read_to_string(file).unwrap().split(marker).skip(1).map(word).collect()
}

#[test]
fn modules_import_only_lower_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in files(&root) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<_> =
            path.iter().map(|part| part.to_str().unwrap()).filter(|&part| part != "mod").collect();
        if parts == ["lib"] || parts.contains(&"tests") {
            continue;
        }
        let own = row(MODULES, parts[0]).unwrap_or_else(|| panic!("{path:?} is in no layer"));
        // Enough `super`s reach the crate's root too.
        for used in
            ["crate::", &"super::".repeat(parts.len())].iter().flat_map(|root| words_after(root, &file))
        {
            let is_lower = row(MODULES, &used).is_some_and(|row| row < own);
            assert!(used == parts[0] || is_lower, "{path:?} imports `{used}`");
        }
    }
}

#[test]
fn kernels_include_only_lower_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../kernels");
    for folder in KERNELS.concat() {
        for file in files(&root.join(folder)) {
            for used in words_after("#include \"../", &file) {
                assert!(row(KERNELS, &used) < row(KERNELS, folder), "{file:?} includes `{used}`");
            }
        }
    }
}
