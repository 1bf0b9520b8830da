//! The form that words keep between rounds, which folds the maps around the inversion into the linear layer.

use crate::backend::sbox::Affine;
use crate::backend::sbox::aes::AROUND_INVERSION;

/// Words are kept under the linear part of the map that precedes the inversion, and round keys under all of it.
pub const OWN_FORM: Affine = Affine::linear(AROUND_INVERSION[0].columns);

/// L sends each byte of the S-box to all four bytes of the word: through the first map to its own, the second to
/// the next two, and the third to the last. Each map here includes the S-box's end, and returns to the own form.
pub const DIFFUSIONS: [Affine; 3] =
    [diffusion(true, true, false), diffusion(false, true, true), diffusion(true, false, true)];

/// The sum of a choice of three parts: the byte, its rotation by two within the byte, and what that carries out.
const fn diffusion(itself: bool, within: bool, carried: bool) -> Affine {
    let (mut columns, mut i) = ([0; 8], 0);
    while i < 8 {
        let bit = 1u8 << i;
        columns[i] = (bit * itself as u8) ^ ((bit << 2) * within as u8) ^ ((bit >> 6) * carried as u8);
        i += 1;
    }
    AROUND_INVERSION[1].then(Affine::linear(columns)).then(OWN_FORM)
}

/// The shuffle that rotates each word left by whole bytes.
pub const fn byte_rotation(bytes: usize) -> [u8; 16] {
    let (mut from, mut i) = ([0; 16], 0);
    while i < 16 {
        from[i] = (i / 4 * 4 + (i + 4 - bytes) % 4) as u8;
        i += 1;
    }
    from
}
