//! What a mode works on.

use cipher::inout::InOutBuf;

use crate::{BLOCK_LEN, Block, Error};

/// Bytes to encrypt or decrypt: `&mut buffer` to work in place, or `(&input, &mut output)` of equal lengths.
/// A call that gives an error has changed neither.
///
/// No type outside this crate can implement it.
pub trait Data: Buffers {}

pub trait Buffers {
    fn buffers(&mut self) -> Result<InOutBuf<'_, '_, u8>, Error>;

    fn whole_blocks(&mut self) -> Result<InOutBuf<'_, '_, u8>, Error> {
        self.buffers().and_then(|data| {
            if data.len().is_multiple_of(BLOCK_LEN) { Ok(data) } else { Err(Error::DataLength) }
        })
    }
}

impl<T: AsMut<[u8]> + ?Sized> Data for &mut T {}

impl<T: AsMut<[u8]> + ?Sized> Buffers for &mut T {
    fn buffers(&mut self) -> Result<InOutBuf<'_, '_, u8>, Error> {
        Ok((**self).as_mut().into())
    }
}

impl<I: AsRef<[u8]> + ?Sized, O: AsMut<[u8]> + ?Sized> Data for (&I, &mut O) {}

impl<I: AsRef<[u8]> + ?Sized, O: AsMut<[u8]> + ?Sized> Buffers for (&I, &mut O) {
    fn buffers(&mut self) -> Result<InOutBuf<'_, '_, u8>, Error> {
        InOutBuf::new(self.0.as_ref(), self.1.as_mut()).map_err(|_| Error::DataLength)
    }
}

pub fn read_iv(iv: &[u8]) -> Result<Block, Error> {
    iv.try_into().map_err(|_| Error::IvLength)
}

/// Calls `work` on consecutive parts of at most `len` bytes.
#[inline]
pub fn in_parts(mut data: InOutBuf<'_, '_, u8>, len: usize, mut work: impl FnMut(InOutBuf<'_, '_, u8>)) {
    while !data.is_empty() {
        let (part, taken);
        taken = len.min(data.len());
        (part, data) = data.split_at(taken);
        work(part);
    }
}
