//! The round by GFNI, which inverts bytes in AES's field and maps them in one instruction.
//!
//! The plain S-box is an affine map into that field, then an inversion with the map back, as in libgcrypt's
//! `cipher/sm4-gfni-avx512-amd64.S`. The rounds fold both maps into L; see [`basis`](super::basis).

use core::arch::x86_64::*;

use bytemuck::must_cast;

use super::basis::{DIFFUSIONS, ROUND_BASIS, byte_rotation};
use super::registers::{Ymm, Zmm};
use crate::backend::interface::Words;
use crate::backend::rounds::Substitution;
use crate::backend::sbox::Affine;
use crate::backend::sbox::aes::AROUND_INVERSION;

/// GFNI takes row i of a matrix in byte 7 − i.
const fn gfni_matrix(map: Affine) -> u64 {
    let (mut matrix, mut i) = (0, 0);
    while i < 64 {
        matrix |= ((map.columns[i % 8] >> (i / 8) & 1) as u64) << (8 * (7 - i / 8) + i % 8);
        i += 1;
    }
    matrix
}

/// A linear map on bytes, and then a constant.
macro_rules! affine {
    ($words:ident.$method:ident($map:expr)) => {
        $words.$method::<{ $map.constant as i32 }>(const { gfni_matrix($map) })
    };
}

macro_rules! gfni {
    ($name:ident, $words:ident, $groups:literal, $class:ident, $features:literal, $map:ident, $map_inverse:ident, $shuffle:ident) => {
        pub struct $name;

        impl $words {
            #[inline(always)]
            pub fn map<const CONSTANT: i32>(self, matrix: u64) -> Self {
                Self(detected!($map::<CONSTANT>(self.0, must_cast([matrix; 2 * $groups]))))
            }

            #[inline(always)]
            fn map_inverse<const CONSTANT: i32>(self, matrix: u64) -> Self {
                Self(detected!($map_inverse::<CONSTANT>(self.0, must_cast([matrix; 2 * $groups]))))
            }

            #[inline(always)]
            pub fn first_diffusion(self) -> Self {
                affine!(self.map_inverse(DIFFUSIONS[0]))
            }

            #[inline(always)]
            pub fn second_diffusion(self) -> Self {
                affine!(self.map_inverse(DIFFUSIONS[1]))
            }

            #[inline(always)]
            fn rotate_bytes<const BYTES: usize>(self) -> Self {
                let from = detected!(Self(must_cast([const { byte_rotation(BYTES) }; $groups])).opaque());
                Self(detected!($shuffle(self.0, from.0)))
            }

            /// Hides a value from the compiler. It would turn a constant shuffle into a rotation, which on Intel's
            /// cores competes with GFNI for one port.
            #[target_feature(enable = $features)]
            #[inline]
            pub fn opaque(mut self) -> Self {
                // SAFETY: the block holds no instruction.
                unsafe { core::arch::asm!("/* {0} */", inout($class) self.0, options(pure, nomem, nostack, preserves_flags)) };
                self
            }
        }

        impl Substitution for $name {
            type Words = $words;

            #[inline(always)]
            fn substitute(bytes: $words) -> $words {
                let mapped = affine!(bytes.map(AROUND_INVERSION[0]));
                affine!(mapped.map_inverse(AROUND_INVERSION[1]))
            }

            #[inline(always)]
            fn to_round_basis(words: $words) -> $words {
                affine!(words.map(ROUND_BASIS))
            }

            #[inline(always)]
            fn from_round_basis(words: $words) -> $words {
                affine!(words.map(ROUND_BASIS.inverse()))
            }

            #[inline(always)]
            fn key_to_round_basis(key: $words) -> $words {
                affine!(key.map(AROUND_INVERSION[0]))
            }

            #[inline(always)]
            fn add_round_function(sum: $words, input: $words) -> $words {
                let next = input.second_diffusion();
                let (last, own) = (affine!(input.map_inverse(DIFFUSIONS[2])), input.first_diffusion());
                sum.xor3(own, next.rotate_bytes::<1>()).xor3(next.rotate_bytes::<2>(), last.rotate_bytes::<3>())
            }
        }
    };
}

gfni! {
    Gfni512, Zmm, 4, zmm_reg, "avx512f", _mm512_gf2p8affine_epi64_epi8, _mm512_gf2p8affineinv_epi64_epi8, _mm512_shuffle_epi8
}
gfni! {
    Gfni256, Ymm, 2, ymm_reg, "avx2", _mm256_gf2p8affine_epi64_epi8, _mm256_gf2p8affineinv_epi64_epi8, _mm256_shuffle_epi8
}
