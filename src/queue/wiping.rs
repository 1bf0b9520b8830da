//! Clears the answers that a queue carries or drops.

use std::any::Any;
use std::mem::take;

use smaccel_base::internals::{take_all, wipe};

use super::Results;

pub fn take_only<T>(values: Vec<T>) -> T {
    take_all(values, |mut values| values.next().expect("there is one value"))
}

/// Keys wipe themselves on drop. A decrypted message is a plain `Vec<u8>`, which does not.
pub fn wipe_message<A: 'static>(answer: &mut A) {
    if let Some(message) = (answer as &mut dyn Any).downcast_mut::<Vec<u8>>() {
        message.resize(message.capacity(), 0);
        wipe(message);
    }
}

pub fn wipe_results<A: 'static>(results: &mut Results<A>) {
    results.iter_mut().flatten().for_each(wipe_message);
}

/// A box for a value on its way through a channel, whose own slot is not wiped. It leaves no copy of a value that is
/// taken out, and wipes one that nobody takes.
pub struct WipingBox<T> {
    value: Vec<T>,
    wipe: fn(&mut T),
}

impl<T> WipingBox<T> {
    pub fn new(value: T, wipe: fn(&mut T)) -> Self {
        Self { value: vec![value], wipe }
    }

    pub fn into_inner(mut self) -> T {
        take_only(take(&mut self.value))
    }
}

impl<T> Drop for WipingBox<T> {
    fn drop(&mut self) {
        self.value.iter_mut().for_each(self.wipe);
    }
}
