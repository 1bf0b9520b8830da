//! The rounds on byte planes, with GFNI and AVX-512.
//!
//! A square is one vector from each of sixteen sets. Transposed, each of its vectors holds one byte of every block, so
//! a rotation by whole bytes only renames vectors. The four squares stay in memory, and hide each other's latency.

use core::arch::x86_64::*;

use bytemuck::must_cast;

use super::gfni::Gfni512;
use super::registers::Zmm;
use crate::backend::driver::Words;
use crate::backend::mixed::KeyVectors;
use crate::backend::sliced::Substitution;
use crate::backend::{Column, KeyTable};

pub const SETS: usize = 16;

/// Four vectors of blocks for each set. During the rounds, the four squares' vectors for each plane.
pub type Sheet = [[Zmm; 4]; SETS];

type Square = [Zmm; SETS];

/// The planes of one word, from its most significant byte.
type Word = [Zmm; 4];

pub trait PlaneKeys {
    fn planes(&self, round: usize) -> Word;
}

impl PlaneKeys for Column<'_> {
    #[inline(always)]
    fn planes(&self, round: usize) -> Word {
        let key = detected!(Zmm::splat(self.round(round)).hidden());
        let mut planes = [key; 4];
        for (plane, byte) in planes.iter_mut().zip([3, 2, 1, 0]) {
            *plane = Zmm(detected!(_mm512_shuffle_epi8(key.0, _mm512_set1_epi8(byte))));
        }
        planes
    }
}

/// A key for each set.
pub struct SetKeys<'k> {
    vectors: KeyVectors<'k>,
    /// Where each plane's bytes are in a vector of the table.
    indices: Word,
}

impl<'k> SetKeys<'k> {
    /// The columns must lie in the same vector as the first.
    #[inline(always)]
    pub fn new(table: &'k KeyTable, columns: [u8; SETS]) -> Self {
        let starts = Zmm(detected!(_mm512_slli_epi32::<2>(Zmm::in_every_group(columns).0)));
        let mut indices = [starts; 4];
        for (indices, byte) in indices.iter_mut().zip([3, 2, 1, 0]) {
            *indices = indices.add(Zmm::splat(0x0101_0101 * byte));
        }
        Self { vectors: table.vectors(columns[0].into()), indices }
    }
}

impl PlaneKeys for SetKeys<'_> {
    #[inline(always)]
    fn planes(&self, round: usize) -> Word {
        let (keys, mut planes) = (self.vectors.round::<Zmm>(round), self.indices);
        for plane in &mut planes {
            *plane = Zmm(detected!(_mm512_permutexvar_epi8(plane.0, keys.0)));
        }
        planes
    }
}

/// Replaces each block by its cipher.
#[target_feature(enable = "gfni,avx512f,avx512bw,avx512vbmi")]
pub fn crypt(keys: &impl PlaneKeys, sheet: &mut Sheet) {
    for square in 0..4 {
        for (i, plane) in transposed(read(sheet, 0, square)).into_iter().enumerate() {
            sheet[i][square] = Gfni512::to_own_form(plane);
        }
    }
    for four in 0..8 {
        two_rounds::<0>([keys.planes(4 * four), keys.planes(4 * four + 1)], sheet);
        two_rounds::<2>([keys.planes(4 * four + 2), keys.planes(4 * four + 3)], sheet);
    }
    for square in 0..4 {
        let [a, b, c, d]: [Word; 4] = must_cast(read::<SETS>(sheet, 0, square));
        for (i, blocks) in transposed(must_cast([d, c, b, a])).into_iter().enumerate() {
            sheet[i][square] = Gfni512::from_own_form(blocks);
        }
    }
}

#[inline(always)]
fn read<const COUNT: usize>(sheet: &Sheet, first: usize, square: usize) -> [Zmm; COUNT] {
    let mut vectors = [sheet[0][0]; COUNT];
    for (i, vector) in vectors.iter_mut().enumerate() {
        *vector = sheet[first + i][square];
    }
    vectors
}

/// Transposes the 16 × 16 bytes in each group.
#[inline(always)]
fn transposed(square: Square) -> Square {
    interleaved(interleaved(interleaved(interleaved(square))))
}

#[inline(always)]
fn interleaved(square: Square) -> Square {
    let mut result = square;
    for i in 0..SETS / 2 {
        let (a, b) = (square[i].0, square[i + SETS / 2].0);
        result[2 * i] = Zmm(detected!(_mm512_unpacklo_epi8(a, b)));
        result[2 * i + 1] = Zmm(detected!(_mm512_unpackhi_epi8(a, b)));
    }
    result
}

/// They share two of their three words.
#[inline(always)]
fn two_rounds<const I: usize>(keys: [Word; 2], sheet: &mut Sheet) {
    for square in 0..4 {
        let [oldest, old]: [Word; 2] = must_cast(read::<8>(sheet, 4 * I, square));
        let [mut shared, newest]: [Word; 2] = must_cast(read::<8>(sheet, 8 - 4 * I, square));
        for (shared, newest) in shared.iter_mut().zip(newest) {
            *shared = shared.xor(newest);
        }
        let first = add_round_function(oldest, sum(old, keys[0], shared));
        let second = add_round_function(old, sum(shared, keys[1], first));
        for i in 0..4 {
            (sheet[4 * I + i][square], sheet[4 * I + 4 + i][square]) = (first[i], second[i]);
        }
        // Otherwise the compiler tries to hold all four squares in registers, and spills far more.
        zeroize::optimization_barrier(sheet);
    }
}

#[inline(always)]
fn sum(mut first: Word, second: Word, third: Word) -> Word {
    for i in 0..4 {
        first[i] = first[i].xor3(second[i], third[i]);
    }
    first
}

/// The third diffusion is the sum of the others, so a byte gets the first from itself and from the one above it,
/// and the second from all but itself.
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
