//! The integers of tokens and HSMs (GM/T 0016 and 0018), each right-aligned in 64 bytes.

use crate::Error;

/// Reads x and y, or r and s.
pub fn narrowed(wide: &[u8; 128]) -> Result<[[u8; 32]; 2], Error> {
    let [high_first, first, high_second, second]: [[u8; 32]; 4] = bytemuck::must_cast(*wide);
    ([high_first, high_second] == [[0; 32]; 2]).then_some([first, second]).ok_or(Error::OutOfRange)
}

/// Writes x and y, or r and s.
pub fn widened([first, second]: [[u8; 32]; 2]) -> [u8; 128] {
    bytemuck::must_cast([[0; 32], first, [0; 32], second])
}
