//! Every way that the crates clear secrets from memory, beyond `zeroize`'s own.

use alloc::vec::{Drain, Vec};
use core::mem::MaybeUninit;
use core::ops::Deref;

use bytemuck::Pod;

/// Clears at the speed of `memset`, where `Zeroize` would store a byte at a time.
#[inline]
pub fn wipe<T: Pod>(values: &mut [T]) {
    bytemuck::fill_zeroes(values);
    zeroize::optimization_barrier(values);
}

#[inline]
pub fn wipe_value<T: Pod>(value: &mut T) {
    wipe(core::slice::from_mut(value));
}

/// Moving a key out of the heap leaves a copy there, which its own drop never sees. This wipes that copy.
pub fn take_all<T, R>(mut values: Vec<T>, take: impl FnOnce(Drain<'_, T>) -> R) -> R {
    let taken = take(values.drain(..));
    // A vector of `()` has room for `usize::MAX`, and an unoptimised build would visit each.
    if size_of::<T>() > 0 {
        let left = values.spare_capacity_mut();
        left.fill_with(MaybeUninit::zeroed);
        zeroize::optimization_barrier(left);
    }
    taken
}

/// A holder for an enum whose variants differ in size. Moves fill its unused bytes from the stack, where keys have
/// just been, and the variant's own wipe does not reach them. After dropping its value, this clears every byte.
pub struct Scrubbed<T>(MaybeUninit<T>);

impl<T> From<T> for Scrubbed<T> {
    fn from(value: T) -> Self {
        Self(MaybeUninit::new(value))
    }
}

impl<T> Deref for Scrubbed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: there is a value until `drop`.
        unsafe { self.0.assume_init_ref() }
    }
}

impl<T: Clone> Clone for Scrubbed<T> {
    fn clone(&self) -> Self {
        T::clone(self).into()
    }
}

impl<T> Drop for Scrubbed<T> {
    fn drop(&mut self) {
        // SAFETY: the value is dropped once, and a `MaybeUninit` may then hold any bytes.
        unsafe {
            self.0.assume_init_drop();
            self.0.as_mut_ptr().write_bytes(0, 1);
        }
        zeroize::optimization_barrier(self);
    }
}
