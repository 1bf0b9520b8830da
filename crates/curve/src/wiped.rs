//! Tables and scratch space that clear themselves.

use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};

use bytemuck::Pod;
use smaccel_base::internals::wipe;

/// A vector of values that may be secret, cleared on drop.
pub struct Wiped<T: Pod>(pub Vec<T>);

impl<T: Pod> Deref for Wiped<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Pod> DerefMut for Wiped<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Pod> Drop for Wiped<T> {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}
