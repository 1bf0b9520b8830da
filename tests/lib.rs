//! Runs the manual's code, and sees that no test file is left out of `Cargo.toml`.

#[test]
fn every_test_and_benchmark_is_listed() {
    for folder in ["", "../benches/"] {
        for entry in std::fs::read_dir(format!("{}/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let is_listed = include_str!("Cargo.toml").contains(&format!("path = \"{folder}{name}\""));
            assert!(is_listed || !name.ends_with(".rs"), "{folder}{name} is not in tests/Cargo.toml");
        }
    }
}
