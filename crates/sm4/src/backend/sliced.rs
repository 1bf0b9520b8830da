//! The rounds and the key schedule, for back ends that supply only the S-box.

use bytemuck::{bytes_of, pod_read_unaligned};

use super::RoundKeys;
use super::driver::{Cipher, Set, Words};
use crate::Block;

/// The standard's FK.
const KEY_MASKS: [u32; 4] = [0xA3B1_BAC6, 0x56AA_3350, 0x677D_9197, 0xB270_22DC];

/// The standard's CK: byte i is 7i.
pub const KEY_CONSTANTS: [u32; 32] = {
    let mut constants = [0; 32];
    let mut i = 0;
    while i < 128 {
        constants[i / 4] = constants[i / 4] << 8 | (7 * i as u32 % 256);
        i += 1;
    }
    constants
};

/// The words that the key schedule starts from.
pub fn masked_key(key: &Block) -> [u32; 4] {
    core::array::from_fn(|i| u32::from_be_bytes(key.as_chunks().0[i]) ^ KEY_MASKS[i])
}

pub trait Substitution {
    type Words: Words;

    /// The S-box, on every byte.
    fn substitute(bytes: Self::Words) -> Self::Words;
}

impl<S: Substitution> Cipher for S {
    type Words = S::Words;

    #[inline(always)]
    fn expand(key: &Block) -> RoundKeys {
        let [a, b, c, d] = masked_key(key);
        let mut words = [S::Words::splat(a), Words::splat(b), Words::splat(c), Words::splat(d)];
        let mut keys = [0; 32];
        for (key, constant) in keys.iter_mut().zip(KEY_CONSTANTS) {
            let [a, b, c, d] = words;
            let t = S::substitute(b.xor(c).xor(Words::splat(constant)).xor(d));
            words = [b, c, d, a.xor(t).xor(t.rotate(13)).xor(t.rotate(23))];
            *key = pod_read_unaligned(&bytes_of(&words[3])[..4]);
        }
        keys
    }

    #[inline(always)]
    fn rounds<const SETS: usize>(keys: &RoundKeys, sets: &mut [Set<S::Words>; SETS]) {
        for keys in keys.as_chunks::<4>().0 {
            round::<S, SETS, 0>(keys, sets);
            round::<S, SETS, 1>(keys, sets);
            round::<S, SETS, 2>(keys, sets);
            round::<S, SETS, 3>(keys, sets);
        }
    }
}

#[inline(always)]
fn round<S: Substitution, const SETS: usize, const I: usize>(
    keys: &[u32; 4],
    sets: &mut [Set<S::Words>; SETS],
) {
    let key = S::Words::splat(keys[I]);
    for x in sets {
        let t = S::substitute(key.xor(x[(I + 1) % 4]).xor(x[(I + 2) % 4]).xor(x[(I + 3) % 4]));
        // L's rotations by 2, 10 and 18 share one, which leaves the rest to byte shuffles.
        x[I] = x[I].xor(t).xor(t.rotate(24)).xor(t.xor(t.rotate(8)).xor(t.rotate(16)).rotate(2));
    }
}
