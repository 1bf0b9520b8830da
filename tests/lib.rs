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

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/sm2.md")]
    struct Sm2;
    #[doc = include_str!("../docs/sm4.md")]
    struct Sm4;
    #[doc = include_str!("../docs/sm9.md")]
    struct Sm9;
    #[doc = include_str!("../docs/rustcrypto.md")]
    struct RustCrypto;
}
