//! PKCS#7.

use alloc::vec::Vec;

use subtle::{ConstantTimeEq, ConstantTimeGreater};
use zeroize::Zeroize;

use crate::{BLOCK_LEN, Error};

pub fn padded(message: &[u8]) -> Vec<u8> {
    let count = BLOCK_LEN - message.len() % BLOCK_LEN;
    [message, &[count as u8; BLOCK_LEN][..count]].concat()
}

/// Takes the same time wherever the padding is wrong.
pub fn unpadded(mut blocks: Vec<u8>) -> Result<Vec<u8>, Error> {
    let last: &[u8; BLOCK_LEN] = blocks.last_chunk().ok_or(Error::DataLength)?;
    let count = last[BLOCK_LEN - 1];
    let mut is_right = count.ct_gt(&0) & !count.ct_gt(&(BLOCK_LEN as u8));
    for (byte, from_end) in last.iter().rev().zip(0..) {
        is_right &= !count.ct_gt(&from_end) | byte.ct_eq(&count);
    }
    if !bool::from(is_right) {
        blocks.zeroize();
        return Err(Error::BadPadding);
    }
    blocks.truncate(blocks.len() - usize::from(count));
    Ok(blocks)
}
