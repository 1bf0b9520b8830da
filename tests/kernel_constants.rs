//! Generates `kernels/constants.cuh` from the Rust constants, and checks that the committed file is fresh.
//!
//! To rewrite it: `SMACCEL_BLESS=1 cargo test --workspace --test kernel_constants`.

use smaccel_curve::internals::constants::{
    COMB_COLUMNS, COMB_TEETH, COMBS, ENCODING_ORDER, ENTRIES, GAMMA, GLS, GLV, HASH_MODULUS, HASH_RECIPROCAL,
    Lattice, N, POWER_OF_W, Q, STEPS, T_DIGITS, WINDOW_BITS, WINDOWS,
};
use smaccel_curve::internals::{Modulus, sm2};
use smaccel_hash::internals::{INITIAL_STATE, ROUND_CONSTANTS};
use smaccel_sm4::internals as sm4;

fn list<T>(items: impl IntoIterator<Item = T>, separator: &str, show: impl Fn(T) -> String) -> String {
    format!("{{{}}}", items.into_iter().map(show).collect::<Vec<_>>().join(separator))
}

fn words(words: &[u32]) -> String {
    let line = |line: &[u32]| line.iter().map(|word| format!("0x{word:08X}")).collect::<Vec<_>>().join(", ");
    format!("{{{}}}", list(words.chunks(8), ",\n    ", line))
}

fn limbs(limbs: &[u64]) -> String {
    words(&limbs.iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]).collect::<Vec<_>>())
}

fn modulus<M: Modulus>(name: &str) -> String {
    let (mut constants, mut accessors) = (String::new(), String::new());
    for (accessor, value) in
        [("prime", M::P), ("radix", M::R), ("radix_squared", M::R2), ("radix_cubed", M::R3)]
    {
        let constant = format!("{name}_{}", accessor.to_uppercase());
        constants += &format!("CONSTANT Limbs<8> {constant} =\n    {};\n", limbs(&value));
        accessors += &format!("  static INLINE const Limbs<8> &{accessor}() {{ return {constant}; }}\n");
    }
    format!(
        "{constants}struct {name} {{
  static constexpr u32 NEG_INVERSE = 0x{:08X};
  static constexpr u32 RECIPROCAL = 0x{:08X}; // 2^287 / P
{accessors}}};",
        M::NEG_INVERSE as u32,
        M::RECIPROCAL >> 32,
    )
}

fn lattice<const D: usize>(name: &str, lattice: &Lattice<D>) -> String {
    let all_columns: [u64; 3] =
        std::array::from_fn(|i| ((1u128 << lattice.columns.saturating_sub(64 * i).min(64)) - 1) as u64);
    format!(
        "CONSTANT Lattice<{D}> {name} = {{\n    {},\n    {},\n    {},\n    {}}};",
        list(&lattice.basis, ",\n    ", |vector| list(vector, ",\n    ", |entry| limbs(entry))),
        list(&lattice.rounding, ",\n    ", |entry| limbs(entry)),
        limbs(&all_columns),
        lattice.columns,
    )
}

fn array<T>(declaration: &str, items: &[T], per_line: usize, show: impl Fn(&T) -> String) -> String {
    let line = |line: &[T]| line.iter().map(&show).collect::<Vec<_>>().join(", ");
    format!(
        "CONSTANT {declaration}[{}] =\n    {};",
        items.len(),
        list(items.chunks(per_line), ",\n    ", line)
    )
}

/// A byte string as little-endian words, which is how the kernels find it in memory.
fn bytes(name: &str, bytes: &[u8]) -> String {
    let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    let values: Vec<u32> = bytes.chunks(4).map(word).collect();
    format!(
        "constexpr u32 {name}_LEN = {};\nCONSTANT Limbs<{}> {name} =\n    {};",
        bytes.len(),
        values.len(),
        words(&values)
    )
}

/// The standard's L, of the S-box of a word's lowest byte.
fn sm4_round_table() -> [u32; 256] {
    std::array::from_fn(|byte| {
        let word = u32::from(sm4::substitute(byte as u8));
        [2, 10, 18, 24].iter().fold(word, |sum, &bits| sum ^ word.rotate_left(bits))
    })
}

fn header() -> String {
    let sections = [
        "// Generated from the Rust constants by tests/kernel_constants.rs. Do not edit.\n// clang-format off".into(),
        "#pragma once\n\n#include \"limbs.cuh\"".into(),
        modulus::<Q>("Q"),
        modulus::<N>("N"),
        format!("CONSTANT Limbs<8> HASH_MODULUS =\n    {};", limbs(&HASH_MODULUS)),
        format!("CONSTANT Limbs<3> HASH_RECIPROCAL = {};", words(&[HASH_RECIPROCAL as u32, (HASH_RECIPROCAL >> 32) as u32, 1])),
        array("Limbs<8> GAMMA", &GAMMA, 1, |power| limbs(&bytemuck::cast::<_, [u64; 4]>(*power))),
        array("u8 POWER_OF_W", &POWER_OF_W, 12, usize::to_string),
        array("u8 ENCODING_ORDER", &ENCODING_ORDER, 12, usize::to_string),
        format!("constexpr int WINDOW_BITS = {WINDOW_BITS}, WINDOWS = {WINDOWS}, ENTRIES = {ENTRIES};"),
        format!("constexpr int COMBS = {COMBS}, COMB_TEETH = {COMB_TEETH}, COMB_COLUMNS = {COMB_COLUMNS};"),
        "template <int D> struct Lattice {
  Limbs<6> basis[D][D];
  Limbs<8> rounding[D];
  Limbs<6> all_columns;
  int columns;
};"
        .into(),
        lattice("GLV", &GLV),
        lattice("GLS", &GLS),
        format!("constexpr int T_DIGIT_COUNT = {}, STEP_COUNT = {};", T_DIGITS.len(), STEPS.len()),
        array("int8_t T_DIGITS", &T_DIGITS, 31, i8::to_string),
        "enum class Step : u8 { Double, Add, Subtract, AddFrobenius, SubtractFrobeniusSquared };".into(),
        array("Step STEPS", &STEPS, 7, |step| format!("Step::{step:?}")),
        format!("CONSTANT Limbs<8> SM3_INITIAL_STATE =\n    {};", words(&INITIAL_STATE)),
        format!("CONSTANT Limbs<64> SM3_ROUND_CONSTANTS =\n    {};", words(&ROUND_CONSTANTS)),
        bytes("SM9_NONCE_DOMAIN", smaccel_sm9::internals::NONCE_DOMAIN),
        modulus::<sm2::P>("SM2_P"),
        modulus::<sm2::N>("SM2_N"),
        bytes("SM2_NONCE_DOMAIN", smaccel_sm2::internals::NONCE_DOMAIN),
        bytes("SM2_DEFAULT_PREFIX", &smaccel_sm2::internals::identity_prefix(smaccel_sm2::DEFAULT_IDENTITY)),
        format!("CONSTANT Limbs<4> SM4_KEY_MASKS = {};", words(&sm4::KEY_MASKS)),
        format!("CONSTANT Limbs<32> SM4_KEY_CONSTANTS =\n    {};", words(&sm4::KEY_CONSTANTS)),
        format!("CONSTANT Limbs<256> SM4_ROUND_TABLE =\n    {};", words(&sm4_round_table())),
    ];
    sections.join("\n\n") + "\n"
}

#[test]
fn the_kernels_constants_are_fresh() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../kernels/constants.cuh");
    if std::env::var_os("SMACCEL_BLESS").is_some() {
        std::fs::write(path, header()).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    assert!(committed.lines().eq(header().lines()), "run this test with SMACCEL_BLESS=1 to rewrite {path}");
}
