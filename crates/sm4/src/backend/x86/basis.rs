//! The basis that words keep between rounds, which folds the maps around the inversion into the linear layer.
//!
//! The S-box is `post(inverse(pre(x)))`. With words kept under M, the linear part of `pre`, and round keys under all of
//! `pre`, a round's XORs give the inversion's input directly. What follows it, `M(L(post(·)))`, is again affine.

use crate::backend::sbox::Affine;
use crate::backend::sbox::aes::AROUND_INVERSION;

/// M, the linear part of the map that precedes the inversion.
pub const ROUND_BASIS: Affine = Affine::linear(AROUND_INVERSION[0].columns);

/// L by bytes: `L(t) = D0(t) ^ D1(t)<<<8 ^ D1(t)<<<16 ^ D2(t)<<<24`, where on each byte b, `D0 = b ^ b<<2`,
/// `D1 = b<<2 ^ b>>6` and `D2 = b ^ b>>6 = D0 ^ D1`. Each map here is `post`, then that D, then M.
pub const DIFFUSIONS: [Affine; 3] =
    [diffusion(true, true, false), diffusion(false, true, true), diffusion(true, false, true)];

/// The map whose D is the sum of the chosen ones of `b`, `b<<2` and `b>>6`.
const fn diffusion(itself: bool, within: bool, carried: bool) -> Affine {
    let (mut columns, mut i) = ([0; 8], 0);
    while i < 8 {
        let bit = 1u8 << i;
        columns[i] = (bit * itself as u8) ^ ((bit << 2) * within as u8) ^ ((bit >> 6) * carried as u8);
        i += 1;
    }
    AROUND_INVERSION[1].then(Affine::linear(columns)).then(ROUND_BASIS)
}

/// The shuffle that rotates each word left by whole bytes. By one, `[b0 b1 b2 b3]` in memory becomes `[b3 b0 b1 b2]`.
pub const fn byte_rotation(bytes: usize) -> [u8; 16] {
    let (mut from, mut i) = ([0; 16], 0);
    while i < 16 {
        from[i] = (i / 4 * 4 + (i + 4 - bytes) % 4) as u8;
        i += 1;
    }
    from
}
