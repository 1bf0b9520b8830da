//! Counter mode.

use cipher::inout::InOutBuf;
use zeroize::Zeroizing;

use crate::data::read_iv;
use crate::raw_mode::RawMode;
use crate::{BLOCK_LEN, Data, Error, Sm4};

/// CTR, with a 128-bit big-endian counter as in OpenSSL. It does not authenticate.
///
/// Encrypting and decrypting are the same call, and a stream may be cut anywhere.
///
/// ```
/// use smaccel_sm4::{Ctr, Sm4};
///
/// let mut stream = Ctr::new(&Sm4::from_bytes(b"a 16-byte secret")?, &[7; 16])?;
/// let mut data = *b"hello, world";
/// stream.apply(&mut data)?;
///
/// stream.seek(7);
/// stream.apply(&mut data[7..])?;
/// assert_eq!(&data[7..], b"world");
/// # Ok::<(), smaccel_sm4::Error>(())
/// ```
#[derive(Debug)]
pub struct Ctr {
    key: Sm4,
    iv: u128,
    position: u128,
}

impl Ctr {
    /// Starts a stream. The IV must have 16 bytes, and no two streams of one key may share a counter value.
    pub fn new(key: &Sm4, iv: &[u8]) -> Result<Self, Error> {
        Ok(Self { key: key.clone(), iv: u128::from_be_bytes(read_iv(iv)?), position: 0 })
    }

    /// The offset, in bytes, that the next call starts from.
    pub fn position(&self) -> u128 {
        self.position
    }

    /// Moves to an offset in bytes.
    pub fn seek(&mut self, position: u128) {
        self.position = position;
    }

    /// Adds the next bytes of the key stream.
    pub fn apply(&mut self, mut data: impl Data) -> Result<(), Error> {
        let data = data.buffers()?;
        let end = self.position.checked_add(data.len() as u128).ok_or(Error::DataLength)?;
        self.add_stream(data);
        self.position = end;
        Ok(())
    }

    fn add_stream(&self, mut data: InOutBuf<'_, '_, u8>) {
        let mut counter = self.iv.wrapping_add(self.position / BLOCK_LEN as u128);
        let skipped = (self.position % BLOCK_LEN as u128) as usize;
        if skipped > 0 {
            let stream = Zeroizing::new(self.key.forward().crypted(counter.to_be_bytes()));
            let (mut head, len);
            len = data.len().min(BLOCK_LEN - skipped);
            (head, data) = data.split_at(len);
            head.xor_in2out(&stream[skipped..][..len]);
            counter = counter.wrapping_add(1);
        }
        self.key.forward().apply(RawMode::Ctr, &mut counter.to_be_bytes(), data);
    }
}
