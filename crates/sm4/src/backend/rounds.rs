//! The rounds and the key schedule, for back ends that supply only the S-box.
//!
//! Round i is `X[i+4] = X[i] ^ T(X[i+1] ^ X[i+2] ^ X[i+3] ^ rk[i])`, where T is the S-box on each byte and then
//! `L(t) = t ^ t<<<2 ^ t<<<10 ^ t<<<18 ^ t<<<24`. A set keeps `X[i]` in its vector i mod 4.

use bytemuck::{bytes_of, pod_read_unaligned};

use super::RoundKeys;
use super::interface::{Cipher, Set, Words};
use super::multi_key::{Column, LaneKeys, Rows};
use crate::Block;

/// The standard's FK.
pub const KEY_MASKS: [u32; 4] = [0xA3B1_BAC6, 0x56AA_3350, 0x677D_9197, 0xB270_22DC];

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

    /// A back end may keep words in another basis between rounds. It then supplies this and the next three.
    #[inline(always)]
    fn to_round_basis(words: Self::Words) -> Self::Words {
        words
    }

    #[inline(always)]
    fn from_round_basis(words: Self::Words) -> Self::Words {
        words
    }

    #[inline(always)]
    fn key_to_round_basis(key: Self::Words) -> Self::Words {
        key
    }

    /// `sum` plus the standard's T of `input`.
    #[inline(always)]
    fn add_round_function(sum: Self::Words, input: Self::Words) -> Self::Words {
        // L(t) = t ^ t<<<24 ^ (t ^ t<<<8 ^ t<<<16)<<<2, in which all but one rotation are byte shuffles.
        let t = Self::substitute(input);
        sum.xor(t).xor(t.rotate(24)).xor(t.xor(t.rotate(8)).xor(t.rotate(16)).rotate(2))
    }
}

impl<S: Substitution> Cipher for S {
    type Words = S::Words;

    #[inline(always)]
    fn expand(key: &Block) -> RoundKeys {
        let [a, b, c, d] = masked_key(key);
        let mut words = [S::Words::splat(a), Words::splat(b), Words::splat(c), Words::splat(d)];
        let mut keys = [0; 32];
        for (key, constant) in keys.iter_mut().zip(KEY_CONSTANTS) {
            words = next_key_words::<S>(words, constant);
            *key = pod_read_unaligned(&bytes_of(&S::key_to_round_basis(words[3]))[..4]);
        }
        keys
    }

    #[inline(always)]
    fn enter(words: S::Words) -> S::Words {
        S::to_round_basis(words)
    }

    #[inline(always)]
    fn leave(words: S::Words) -> S::Words {
        S::from_round_basis(words)
    }

    #[inline(always)]
    fn rounds<const SETS: usize>(keys: &[Column<'_>; SETS], sets: &mut [Set<S::Words>; SETS]) {
        all_rounds::<S, SETS>(keys, sets);
    }

    #[inline(always)]
    fn multi_key_rounds<const SETS: usize>(
        keys: &[LaneKeys<'_, S::Words>; SETS],
        sets: &mut [Set<S::Words>; SETS],
    ) {
        all_rounds::<S, SETS>(keys, sets);
    }

    #[inline(always)]
    fn expand_lanes<const SETS: usize>(mut sets: [Set<S::Words>; SETS], mut rows: Rows<'_>) {
        for (round, constant) in KEY_CONSTANTS.into_iter().enumerate() {
            for (set, words) in sets.iter_mut().enumerate() {
                *words = next_key_words::<S>(*words, constant);
                rows.store(round, set, S::key_to_round_basis(words[3]));
            }
        }
    }
}

/// From `K[i]` to `K[i+3]`, gives `K[i+1]` to `K[i+4]`. The last is round key i.
#[inline(always)]
fn next_key_words<S: Substitution>([a, b, c, d]: Set<S::Words>, constant: u32) -> Set<S::Words> {
    let t = S::substitute(b.xor(c).xor(Words::splat(constant)).xor(d));
    [b, c, d, a.xor(t).xor(t.rotate(13)).xor(t.rotate(23))]
}

trait KeySource<W> {
    fn key(&self, set: usize, round: usize) -> W;
}

impl<W: Words, const SETS: usize> KeySource<W> for [Column<'_>; SETS] {
    #[inline(always)]
    fn key(&self, set: usize, round: usize) -> W {
        W::splat(self[set].round(round))
    }
}

impl<W: Words, const SETS: usize> KeySource<W> for [LaneKeys<'_, W>; SETS] {
    #[inline(always)]
    fn key(&self, set: usize, round: usize) -> W {
        self[set].round(round)
    }
}

#[inline(always)]
fn all_rounds<S: Substitution, const SETS: usize>(
    keys: &impl KeySource<S::Words>,
    sets: &mut [Set<S::Words>; SETS],
) {
    if SETS <= 2 {
        return low_latency_rounds::<S, SETS>(keys, sets);
    }
    for four in 0..8 {
        two_rounds::<S, SETS, 0>(keys, four, sets);
        two_rounds::<S, SETS, 2>(keys, four, sets);
    }
}

/// Rounds i = 4 · `four` + `I` and i + 1. Both inputs contain `X[i+2] ^ X[i+3]`, which is computed once.
#[inline(always)]
fn two_rounds<S: Substitution, const SETS: usize, const I: usize>(
    keys: &impl KeySource<S::Words>,
    four: usize,
    sets: &mut [Set<S::Words>; SETS],
) {
    let mut shared = [sets[0][0]; SETS];
    for (set, x) in sets.iter_mut().enumerate() {
        let (key, older, newest) = (keys.key(set, 4 * four + I), x[(I + 2) % 4], x[(I + 3) % 4]);
        shared[set] = older.xor(newest);
        x[I] = S::add_round_function(x[I], key.xor3(x[I + 1], shared[set]));
    }
    for (set, x) in sets.iter_mut().enumerate() {
        x[I + 1] = S::add_round_function(x[I + 1], keys.key(set, 4 * four + I + 1).xor3(shared[set], x[I]));
    }
}

/// For one or two sets, where the time is the latency from one S-box to the next.
///
/// Round i + 1's input is `known ^ T(input)`, where `known = X[i] ^ X[i+2] ^ X[i+3] ^ rk[i+1]` does not wait for T.
/// The new word, `X[i] ^ known ^` that input, is computed off the critical path.
#[inline(always)]
fn low_latency_rounds<S: Substitution, const SETS: usize>(
    keys: &impl KeySource<S::Words>,
    sets: &mut [Set<S::Words>; SETS],
) {
    let mut inputs = [sets[0][0]; SETS];
    for (set, [_, b, c, d]) in sets.iter().enumerate() {
        inputs[set] = keys.key(set, 0).xor3(*b, *c).xor(*d);
    }
    for four in 0..8 {
        low_latency_round::<S, SETS, 0>(keys, four, sets, &mut inputs);
        low_latency_round::<S, SETS, 1>(keys, four, sets, &mut inputs);
        low_latency_round::<S, SETS, 2>(keys, four, sets, &mut inputs);
        low_latency_round::<S, SETS, 3>(keys, four, sets, &mut inputs);
    }
}

/// The last round has no next key. Any will do, as it cancels out of the new word.
#[inline(always)]
fn low_latency_round<S: Substitution, const SETS: usize, const I: usize>(
    keys: &impl KeySource<S::Words>,
    four: usize,
    sets: &mut [Set<S::Words>; SETS],
    inputs: &mut [S::Words; SETS],
) {
    for (set, (x, input)) in sets.iter_mut().zip(inputs).enumerate() {
        let known = keys.key(set, (4 * four + I + 1) % 32).xor3(x[I], x[(I + 2) % 4]).xor(x[(I + 3) % 4]);
        *input = S::add_round_function(known, *input);
        x[I] = x[I].xor3(known, *input);
    }
}
