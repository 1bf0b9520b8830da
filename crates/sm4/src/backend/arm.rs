//! The Arm back ends: the SM4 instructions, or AES's S-box between two maps.

use core::arch::aarch64::*;
use core::arch::asm;

use bytemuck::{Pod, Zeroable, must_cast};

use super::interface::{Cipher, Set, Words};
use super::multi_key::{Column, LaneKeys, Rows};
use super::rounds::{KEY_CONSTANTS, Substitution, masked_key};
use super::sbox::aes::{AFTER_SBOX, BEFORE_SBOX, UNSHIFT_ROWS};
use super::{Functions, RoundKeys};
use crate::Block;

cpufeatures::new!(has_sm4, "sm4");
cpufeatures::new!(has_aes, "aes");

pub(super) static SM4_INSTRUCTIONS: Functions =
    functions!("arm-sm4", Instructions, has_sm4::get, #[target_feature(enable = "sm4")]);
pub(super) static AES_NEON: Functions =
    functions!("neon-aes", Aes, has_aes::get, #[target_feature(enable = "aes")]);

macro_rules! detected {
    ($call:expr) => {
        // SAFETY: these types are private, and used only by the tables above, which test for the instructions.
        unsafe { $call }
    };
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Neon(uint32x4_t);

impl Words for Neon {
    #[inline(always)]
    fn splat(word: u32) -> Self {
        must_cast([word; 4])
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(detected!(veorq_u32(self.0, other.0)))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(detected!(vaddq_u32(self.0, other.0)))
    }

    #[inline(always)]
    fn rotate(self, bits: u32) -> Self {
        let (left, right) = (must_cast([bits as i32; 4]), must_cast([bits as i32 - 32; 4]));
        Self(detected!(vorrq_u32(vshlq_u32(self.0, left), vshlq_u32(self.0, right))))
    }

    #[inline(always)]
    fn swap_bytes(self) -> Self {
        must_cast(detected!(vrev32q_u8(must_cast(self))))
    }

    #[inline(always)]
    fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        detected!({
            // ac is [a0 c0 a1 c1], [a2 c2 a3 c3], and bd likewise.
            let (ac, bd) = (vzipq_u32(a.0, c.0), vzipq_u32(b.0, d.0));
            must_cast([
                vzip1q_u32(ac.0, bd.0),
                vzip2q_u32(ac.0, bd.0),
                vzip1q_u32(ac.1, bd.1),
                vzip2q_u32(ac.1, bd.1),
            ])
        })
    }

    #[inline(always)]
    fn permute(self, indices: Self) -> Self {
        detected!({
            // Word index i becomes the byte indices 4i to 4i + 3.
            let bytes =
                vmlaq_n_u32(vdupq_n_u32(0x0302_0100), vandq_u32(indices.0, vdupq_n_u32(3)), 0x0404_0404);
            must_cast(vqtbl1q_u8(must_cast(self), must_cast(bytes)))
        })
    }
}

struct Aes;

#[inline(always)]
fn map_by_nibbles(bytes: uint8x16_t, [low, high]: [[u8; 16]; 2]) -> uint8x16_t {
    detected!({
        let from_low = vqtbl1q_u8(must_cast(low), vandq_u8(bytes, vdupq_n_u8(0x0F)));
        veorq_u8(from_low, vqtbl1q_u8(must_cast(high), vshrq_n_u8::<4>(bytes)))
    })
}

#[target_feature(enable = "aes")]
#[inline]
fn substitute_and_shift(bytes: uint8x16_t) -> uint8x16_t {
    vaeseq_u8(bytes, vdupq_n_u8(0))
}

impl Substitution for Aes {
    type Words = Neon;

    #[inline(always)]
    fn substitute(bytes: Neon) -> Neon {
        let shifted = detected!(substitute_and_shift(map_by_nibbles(must_cast(bytes), BEFORE_SBOX)));
        must_cast(detected!(vqtbl1q_u8(map_by_nibbles(shifted, AFTER_SBOX), must_cast(UNSHIFT_ROWS))))
    }
}

// The intrinsics for SM4E and SM4EKEY are not stable.

#[target_feature(enable = "sm4")]
#[inline]
fn four_rounds(mut block: uint32x4_t, keys: uint32x4_t) -> uint32x4_t {
    // SAFETY: one instruction, on registers.
    unsafe {
        asm!("sm4e {0:v}.4s, {1:v}.4s", inout(vreg) block, in(vreg) keys, options(pure, nomem, nostack))
    };
    block
}

#[target_feature(enable = "sm4")]
#[inline]
fn four_keys(mut keys: uint32x4_t, constants: uint32x4_t) -> uint32x4_t {
    // SAFETY: one instruction, on registers.
    unsafe {
        asm!("sm4ekey {0:v}.4s, {0:v}.4s, {1:v}.4s", inout(vreg) keys, in(vreg) constants, options(pure, nomem, nostack))
    };
    keys
}

struct Instructions;

impl Cipher for Instructions {
    type Words = Neon;

    #[inline(always)]
    fn expand(key: &Block) -> RoundKeys {
        let (mut keys, mut last): ([uint32x4_t; 8], _) =
            (must_cast(KEY_CONSTANTS), must_cast(masked_key(key)));
        for four in &mut keys {
            last = detected!(four_keys(last, *four));
            *four = last;
        }
        must_cast(keys)
    }

    /// The instruction takes a whole block in a register, so the sets are transposed around it.
    #[inline(always)]
    fn rounds<const SETS: usize>(keys: &[Column<'_>; SETS], sets: &mut [Set<Neon>; SETS]) {
        sets.iter_mut().for_each(|set| *set = Neon::transpose(*set));
        for first in (0..32).step_by(4) {
            for (set, keys) in sets.iter_mut().zip(keys) {
                let keys = must_cast([0, 1, 2, 3].map(|round| keys.round(first + round)));
                for block in set {
                    block.0 = detected!(four_rounds(block.0, keys));
                }
            }
        }
        sets.iter_mut().for_each(|set| *set = Neon::transpose(*set));
    }

    #[inline(always)]
    fn multi_key_rounds<const SETS: usize>(keys: &[LaneKeys<'_, Neon>; SETS], sets: &mut [Set<Neon>; SETS]) {
        sets.iter_mut().for_each(|set| *set = Neon::transpose(*set));
        for first in (0..32).step_by(4) {
            for (set, keys) in sets.iter_mut().zip(keys) {
                let by_block = Neon::transpose([0, 1, 2, 3].map(|round| keys.round(first + round)));
                for (block, keys) in set.iter_mut().zip(by_block) {
                    block.0 = detected!(four_rounds(block.0, keys.0));
                }
            }
        }
        sets.iter_mut().for_each(|set| *set = Neon::transpose(*set));
    }

    #[inline(always)]
    fn expand_lanes<const SETS: usize>(sets: [Set<Neon>; SETS], mut rows: Rows<'_>) {
        let mut sets = sets.map(Neon::transpose);
        for (four, constants) in must_cast::<_, [uint32x4_t; 8]>(KEY_CONSTANTS).into_iter().enumerate() {
            for (set, keys) in sets.iter_mut().enumerate() {
                for key in keys.iter_mut() {
                    key.0 = detected!(four_keys(key.0, constants));
                }
                for (round, words) in Neon::transpose(*keys).into_iter().enumerate() {
                    rows.store(4 * four + round, set, words);
                }
            }
        }
    }
}
