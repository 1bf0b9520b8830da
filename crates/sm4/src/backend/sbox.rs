//! SM4's S-box is A(A(x)⁻¹), for an affine map A and inversion modulo x⁸ + x⁷ + x⁶ + x⁵ + x⁴ + x² + 1.
//!
//! All fields of 256 elements are isomorphic, so any inverter serves, between two affine maps derived here.
//! For AES's instructions this is Markku-Juhani O. Saarinen's method: <https://github.com/mjosaarinen/sm4ni>.

/// An affine map on bytes.
#[derive(Clone, Copy)]
pub struct Affine {
    /// The linear part's images of bits 0 to 7.
    pub columns: [u8; 8],
    pub constant: u8,
}

impl Affine {
    pub const fn linear(columns: [u8; 8]) -> Self {
        Self { columns, constant: 0 }
    }

    /// Bit i adds `first` rotated left by i.
    pub const fn circulant(first: u8, constant: u8) -> Self {
        let (mut columns, mut i) = ([0; 8], 0);
        while i < 8 {
            columns[i] = first.rotate_left(i as u32);
            i += 1;
        }
        Self { columns, constant }
    }

    pub const fn apply(self, byte: u8) -> u8 {
        let (mut image, mut i) = (self.constant, 0);
        while i < 8 {
            image ^= self.columns[i] * (byte >> i & 1);
            i += 1;
        }
        image
    }

    /// This map, then `next`.
    pub const fn then(self, next: Self) -> Self {
        let (mut columns, mut i) = ([0; 8], 0);
        while i < 8 {
            columns[i] = next.apply(self.columns[i]) ^ next.constant;
            i += 1;
        }
        Self { columns, constant: next.apply(self.constant) }
    }

    pub const fn inverse(self) -> Self {
        const fn preimage(map: Affine, image: u8) -> u8 {
            let mut byte = 0;
            while map.apply(byte) != image {
                byte += 1;
            }
            byte
        }
        let (mut columns, mut i) = ([0; 8], 0);
        while i < 8 {
            columns[i] = preimage(self, 1 << i) ^ preimage(self, 0);
            i += 1;
        }
        Self { columns, constant: preimage(self, 0) }
    }
}

/// The maps before and after an inversion in another field. `powers` are those, from 0 to 7, of a root of
/// SM4's polynomial in that field.
pub const fn around_inversion(powers: [u8; 8]) -> [Affine; 2] {
    let (a, isomorphism) = (Affine::circulant(0xCB, 0xD3), Affine::linear(powers));
    [a.then(isomorphism), isomorphism.inverse().then(a)]
}

/// For the CPUs whose instructions invert in AES's field.
#[cfg(any(
    target_arch = "x86_64",
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")
))]
pub mod aes {
    use super::{Affine, around_inversion};

    pub const AROUND_INVERSION: [Affine; 2] =
        around_inversion([0x01, 0x23, 0x69, 0x34, 0x86, 0xFA, 0x67, 0xFD]);

    /// From AES's S-box back to the inverse inside it.
    pub const UNDO_AFFINE: Affine = Affine::circulant(0x1F, 0x63).inverse();

    /// The maps before and after AES's S-box, as [`nibble_tables`].
    pub const BEFORE_SBOX: [[u8; 16]; 2] = nibble_tables(AROUND_INVERSION[0]);
    pub const AFTER_SBOX: [[u8; 16]; 2] = nibble_tables(UNDO_AFFINE.then(AROUND_INVERSION[1]));

    /// Undoes the ShiftRows that the instructions do with the S-box: byte i of the result is byte `UNSHIFT_ROWS[i]`.
    pub const UNSHIFT_ROWS: [u8; 16] = [0, 13, 10, 7, 4, 1, 14, 11, 8, 5, 2, 15, 12, 9, 6, 3];

    /// Two tables for byte shuffles, such that `map(byte) = tables[0][byte & 15] ^ tables[1][byte >> 4]`.
    pub const fn nibble_tables(map: Affine) -> [[u8; 16]; 2] {
        let (mut tables, mut nibble) = ([[0; 16]; 2], 0);
        while nibble < 16 {
            tables[0][nibble as usize] = map.apply(nibble);
            tables[1][nibble as usize] = map.apply(nibble << 4) ^ map.constant;
            nibble += 1;
        }
        tables
    }
}
