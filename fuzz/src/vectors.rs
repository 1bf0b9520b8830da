//! Fields of the repository's interoperability vectors, valid and invalid.

use std::collections::BTreeSet;

use serde_json::Value;

/// The distinct values of `fields` in `tests/vectors/{file}.json`.
pub fn texts(file: &str, fields: &[&str]) -> BTreeSet<String> {
    let path = format!("{}/../tests/vectors/{file}.json", env!("CARGO_MANIFEST_DIR"));
    let vectors: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let tests = vectors["tests"].as_array().unwrap().iter();
    let values = tests.flat_map(|test| fields.iter().filter_map(|field| test[field].as_str()));
    values.map(str::to_owned).collect()
}

/// The same for fields in hexadecimal.
pub fn bytes(file: &str, fields: &[&str]) -> Vec<Vec<u8>> {
    texts(file, fields).iter().map(|digits| hex::decode(digits).unwrap()).collect()
}
