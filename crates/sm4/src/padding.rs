//! PKCS#7.

use alloc::vec::Vec;

use smaccel_base::internals::declassify;
use subtle::{ConstantTimeEq, ConstantTimeGreater};
use zeroize::Zeroize;

use crate::{BLOCK_LEN, Block, Error};

pub fn padding_len(message_len: usize) -> usize {
    BLOCK_LEN - message_len % BLOCK_LEN
}

pub fn padded(message: &[u8]) -> Vec<u8> {
    let count = padding_len(message.len());
    [message, &[count as u8; BLOCK_LEN][..count]].concat()
}

/// The padding's length. It takes the same time wherever the padding is wrong.
pub fn read_padding(last: &Block) -> Result<usize, Error> {
    let count = last[BLOCK_LEN - 1];
    let mut is_right = count.ct_gt(&0) & !count.ct_gt(&(BLOCK_LEN as u8));
    for (byte, from_end) in last.iter().rev().zip(0..) {
        is_right &= !count.ct_gt(&from_end) | byte.ct_eq(&count);
    }
    declassify(bool::from(is_right)).then(|| declassify(count).into()).ok_or(Error::BadPadding)
}

pub fn unpadded(mut blocks: Vec<u8>) -> Result<Vec<u8>, Error> {
    let count =
        read_padding(blocks.last_chunk().ok_or(Error::DataLength)?).inspect_err(|_| blocks.zeroize())?;
    blocks.truncate(blocks.len() - count);
    Ok(blocks)
}
