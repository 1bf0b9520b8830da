//! The bytesliced rounds, with GFNI and AVX-512.
//!
//! A *slice* is a vector with the same byte of 64 blocks, so rotating words by whole bytes only renames slices. The
//! buffer's 256 blocks make four quarters of sixteen slices. They stay in memory, and hide each other's latency.

use core::arch::x86_64::*;

use bytemuck::must_cast;

use super::gfni::Gfni512;
use super::registers::Zmm;
use crate::backend::interface::Words;
use crate::backend::multi_key::KeyVectors;
use crate::backend::rounds::Substitution;
use crate::backend::{Column, KeyTable};

pub const SETS: usize = 16;

/// Outside the rounds `[i]` is a set of sixteen blocks. Inside them `[i][q]` is the slice of byte i of quarter q.
pub type Buffer = [[Zmm; 4]; SETS];

/// One vector from each set: a 16 × 16 matrix of bytes in each 128 bits.
type Matrix = [Zmm; SETS];

/// The slices of one word, from its most significant byte.
type Word = [Zmm; 4];

pub trait SlicedKeys {
    /// A round's keys: slice i has byte i, from the most significant, of each block's key.
    fn slices(&self, round: usize) -> Word;
}

impl SlicedKeys for Column<'_> {
    #[inline(always)]
    fn slices(&self, round: usize) -> Word {
        let key = detected!(Zmm::splat(self.round(round)).opaque());
        let mut slices = [key; 4];
        for (slice, byte) in slices.iter_mut().zip([3, 2, 1, 0]) {
            *slice = Zmm(detected!(_mm512_shuffle_epi8(key.0, _mm512_set1_epi8(byte))));
        }
        slices
    }
}

/// A key for each set.
pub struct SetKeys<'k> {
    vectors: KeyVectors<'k>,
    /// Where each slice's bytes are in a vector of the table.
    indices: Word,
}

impl<'k> SetKeys<'k> {
    /// The columns must lie in the same vector as the first.
    #[inline(always)]
    pub fn new(table: &'k KeyTable, columns: [u8; SETS]) -> Self {
        let starts = Zmm(detected!(_mm512_slli_epi32::<2>(Zmm::broadcast_block(columns).0)));
        let mut indices = [starts; 4];
        for (indices, byte) in indices.iter_mut().zip([3, 2, 1, 0]) {
            *indices = indices.add(Zmm::splat(0x0101_0101 * byte));
        }
        Self { vectors: table.vectors(columns[0].into()), indices }
    }
}

impl SlicedKeys for SetKeys<'_> {
    #[inline(always)]
    fn slices(&self, round: usize) -> Word {
        let (keys, mut slices) = (self.vectors.round::<Zmm>(round), self.indices);
        for slice in &mut slices {
            *slice = Zmm(detected!(_mm512_permutexvar_epi8(slice.0, keys.0)));
        }
        slices
    }
}

/// Replaces each block by its cipher.
#[target_feature(enable = "gfni,avx512f,avx512bw,avx512vbmi")]
pub fn crypt(keys: &impl SlicedKeys, buffer: &mut Buffer) {
    for quarter in 0..4 {
        for (i, slice) in transposed(read(buffer, 0, quarter)).into_iter().enumerate() {
            buffer[i][quarter] = Gfni512::to_round_basis(slice);
        }
    }
    for four in 0..8 {
        two_rounds::<0>([keys.slices(4 * four), keys.slices(4 * four + 1)], buffer);
        two_rounds::<2>([keys.slices(4 * four + 2), keys.slices(4 * four + 3)], buffer);
    }
    for quarter in 0..4 {
        let [a, b, c, d]: [Word; 4] = must_cast(read::<SETS>(buffer, 0, quarter));
        for (i, blocks) in transposed(must_cast([d, c, b, a])).into_iter().enumerate() {
            buffer[i][quarter] = Gfni512::from_round_basis(blocks);
        }
    }
}

#[inline(always)]
fn read<const COUNT: usize>(buffer: &Buffer, first: usize, quarter: usize) -> [Zmm; COUNT] {
    let mut vectors = [buffer[0][0]; COUNT];
    for (i, vector) in vectors.iter_mut().enumerate() {
        *vector = buffer[first + i][quarter];
    }
    vectors
}

/// In each 128 bits, byte j of row i becomes byte i of row j.
#[inline(always)]
fn transposed(rows: Matrix) -> Matrix {
    interleaved(interleaved(interleaved(interleaved(rows))))
}

/// Rows `a` = i and `b` = i + 8 give rows 2i, `[a0 b0 … a7 b7]`, and 2i + 1, `[a8 b8 … a15 b15]`. That rotates the
/// eight bits of a byte's row and column left by one, so four of these exchange the row and the column.
#[inline(always)]
fn interleaved(rows: Matrix) -> Matrix {
    let mut result = rows;
    for i in 0..SETS / 2 {
        let (a, b) = (rows[i].0, rows[i + SETS / 2].0);
        result[2 * i] = Zmm(detected!(_mm512_unpacklo_epi8(a, b)));
        result[2 * i + 1] = Zmm(detected!(_mm512_unpackhi_epi8(a, b)));
    }
    result
}

/// Rounds i and i + 1, for i = `I` modulo 4. Both inputs contain `X[i+2] ^ X[i+3]`, which is computed once.
#[inline(always)]
fn two_rounds<const I: usize>(keys: [Word; 2], buffer: &mut Buffer) {
    for quarter in 0..4 {
        let [oldest, old]: [Word; 2] = must_cast(read::<8>(buffer, 4 * I, quarter));
        let [mut shared, newest]: [Word; 2] = must_cast(read::<8>(buffer, 8 - 4 * I, quarter));
        for (shared, newest) in shared.iter_mut().zip(newest) {
            *shared = shared.xor(newest);
        }
        let first = add_round_function(oldest, sum(old, keys[0], shared));
        let second = add_round_function(old, sum(shared, keys[1], first));
        for i in 0..4 {
            (buffer[4 * I + i][quarter], buffer[4 * I + 4 + i][quarter]) = (first[i], second[i]);
        }
        // Otherwise the compiler tries to hold all four quarters in registers, and spills far more.
        zeroize::optimization_barrier(buffer);
    }
}

#[inline(always)]
fn sum(mut first: Word, second: Word, third: Word) -> Word {
    for i in 0..4 {
        first[i] = first[i].xor3(second[i], third[i]);
    }
    first
}

/// `word ^ T(input)`, with L as in [`DIFFUSIONS`](super::basis::DIFFUSIONS). Since D2 = D0 ^ D1, a byte gets D0 of
/// itself and of the next more significant byte, cyclically, and D1 of the other three.
#[inline(always)]
fn add_round_function(mut word: Word, input: Word) -> Word {
    let (mut first, mut second) = (input, input);
    for i in 0..4 {
        [second[i], first[i]] = [input[i].second_diffusion(), input[i].first_diffusion()];
    }
    let all = second[0].xor3(second[1], second[2]).xor(second[3]);
    for i in 0..4 {
        word[i] = word[i].xor3(second[i], first[i]).xor3(first[(i + 3) % 4], all);
    }
    word
}
