//! Moving a key out of the heap leaves a copy there, which its own drop never sees. These wipe that copy.

use std::mem::MaybeUninit;
use std::vec::Drain;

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

pub fn take_only<T>(values: Vec<T>) -> T {
    take_all(values, |mut values| values.next().expect("there is one value"))
}

/// A value on its way through a channel, whose own slot is not wiped.
pub struct Parcel<T>(Vec<T>);

impl<T> Parcel<T> {
    pub fn new(value: T) -> Self {
        Self(vec![value])
    }

    pub fn open(self) -> T {
        take_only(self.0)
    }
}
