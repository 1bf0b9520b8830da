use core::fmt;

use smallvec::{SmallVec, smallvec};
use subtle::ConstantTimeEq;

use crate::Error;

/// A key that two parties share after an encapsulation or an exchange.
///
/// It is wiped on drop, compares in constant time, and is not shown by `Debug`.
#[derive(Clone)]
pub struct SharedKey(SmallVec<[u8; 32]>);

impl SharedKey {
    /// The longest key that can be asked for, in bytes.
    pub const MAX_LEN: usize = 1 << 16;

    /// The key's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

pub fn usable_key_len(len: usize) -> Result<usize, Error> {
    (1..=SharedKey::MAX_LEN).contains(&len).then_some(len).ok_or(Error::SharedKeyLength)
}

#[inline]
pub fn zeroed_key(len: usize) -> SharedKey {
    SharedKey(smallvec![0; len])
}

#[inline]
pub fn key_of(bytes: &[u8]) -> SharedKey {
    SharedKey(SmallVec::from_slice(bytes))
}

#[inline]
pub fn key_bytes_mut(key: &mut SharedKey) -> &mut [u8] {
    &mut key.0
}

impl AsRef<[u8]> for SharedKey {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl PartialEq for SharedKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl Eq for SharedKey {}

impl fmt::Debug for SharedKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SharedKey").field("len", &self.0.len()).finish_non_exhaustive()
    }
}

impl Drop for SharedKey {
    #[inline]
    fn drop(&mut self) {
        self.0.fill(0);
        zeroize::optimization_barrier(self.0.as_slice());
    }
}

impl zeroize::ZeroizeOnDrop for SharedKey {}
