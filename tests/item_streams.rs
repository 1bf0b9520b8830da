//! The nonces that the manual describes are the ones that every backend draws.

mod common;

use common::{on_every_backend, with_seed};
use num_bigint::BigUint;
use rand_chacha::ChaCha20Rng;
use rand_core::{Rng, SeedableRng};
use smaccel::ops;
use smaccel_base::internals::chacha20_block;

const SEED: [u8; 32] = *b"thirty-two bytes of a test seed.";
const SM2_ORDER: &[u8] = b"fffffffeffffffffffffffffffffffff7203df6b21c6052b53bbf40939d54123";

fn reference_block(item: u64, attempt: u32) -> [u8; 64] {
    let (mut generator, mut block) = (ChaCha20Rng::from_seed(SEED), [0; 64]);
    generator.set_stream(item);
    generator.set_word_pos(16 * u128::from(attempt));
    generator.fill_bytes(&mut block);
    block
}

#[test]
fn blocks_are_those_of_rand_chacha() {
    for item in [0, 1, 1 << 32, u64::MAX] {
        for attempt in [0, 1, 5, u32::MAX] {
            assert_eq!(*chacha20_block(&SEED, item, attempt), reference_block(item, attempt));
        }
    }
}

#[test]
fn an_items_key_is_its_first_block_modulo_the_order() {
    let order = BigUint::parse_bytes(SM2_ORDER, 16).unwrap();
    on_every_backend(|engine| {
        let keys = with_seed(SEED, || engine.run(&ops::Sm2Generate::new(), &[(); common::CHUNK_ITEMS + 3]));
        for (item, key) in (0..).zip(keys) {
            let expected = BigUint::from_bytes_le(&reference_block(item, 0)) % &order;
            assert_eq!(BigUint::from_bytes_be(&*key.unwrap().to_bytes()), expected, "item {item}");
        }
    });
}
