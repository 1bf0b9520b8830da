//! A holder for an enum whose variants differ in size. Moves fill its unused bytes from the stack, where round keys
//! have just been, and the variant's own wipe does not reach them.

use core::mem::MaybeUninit;
use core::ops::Deref;

/// Always holds a value. After dropping it, it clears every byte.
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
