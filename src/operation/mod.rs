//! What an operation is, to users and to backends.

mod declare;
mod descriptor;
#[cfg(all(test, feature = "test-hooks"))]
mod tests;

pub(crate) use declare::{operation, register};
pub use descriptor::{Descriptor, assert_all_covered, operations};

use crate::{Engine, Error};

/// Work that an [`Engine`] can run in batches. It holds what its items share; see [`ops`](crate::ops).
///
/// No type outside this crate can implement it.
pub trait Operation: sealed::Sealed + Send + Sync {
    /// One item, borrowed: the arguments of the matching single call.
    type Item<'a>: Copy + Send + Sync;

    /// What a successful item gives.
    type Output: Send;

    /// Not generic over the caller's item type, so that the backends are compiled once, in this crate.
    #[doc(hidden)]
    fn run_on<'a>(&self, engine: &Engine, count: usize, item: &ItemAt<'_, 'a, Self>) -> Results<Self>;

    /// The bytes of the item's parts whose sizes vary.
    #[doc(hidden)]
    fn bytes_of(&self, item: Self::Item<'_>) -> usize;

    /// The items that one core runs side by side.
    #[doc(hidden)]
    const GROUP_ITEMS: usize;

    /// How many of the engine's GPUs can expect its batches.
    #[doc(hidden)]
    fn usable_gpus(engine: &Engine) -> usize;
}

pub(crate) mod sealed {
    /// An operation gets it from `register!`, so one that the registry lacks does not compile.
    pub trait Sealed {}

    /// An operation whose items may be run twice.
    #[diagnostic::on_unimplemented(
        message = "this operation uses up its items: pass them to `Engine::run_owned`"
    )]
    pub trait Repeatable {}
}

/// Anything that can lend an item to the operation `O`.
///
/// Tuples of the single call's arguments do, owned or borrowed, with any `AsRef<[u8]>` for bytes. So can
/// your own types:
///
/// ```
/// use smaccel::{Input, ops::Sm9Verify, sm9::sign::Signature};
///
/// struct Reading {
///     meter: String,
///     payload: Vec<u8>,
///     signature: Signature,
/// }
///
/// impl Input<Sm9Verify> for Reading {
///     fn item(&self) -> (&[u8], &[u8], &Signature) {
///         (self.meter.as_bytes(), &self.payload, &self.signature)
///     }
/// }
/// ```
pub trait Input<O: Operation>: Sync {
    /// The item. It may be asked for more than once, and must be the same each time.
    fn item(&self) -> O::Item<'_>;
}

/// An item that holds a state which its operation uses up, for [`Engine::run_owned`].
///
/// No type outside this crate can implement it.
pub trait OwnedInput<O: Operation>: Input<O> + sealed::Sealed + Send {}

pub type ItemAt<'f, 'a, O> = dyn Fn(usize) -> <O as Operation>::Item<'a> + Sync + 'f;
pub type Outcome<O> = Result<<O as Operation>::Output, Error>;
pub type Results<O> = Vec<Outcome<O>>;

/// The parts of an item whose sizes vary.
#[derive(Clone, Copy, Default)]
pub(crate) struct Payload<'a> {
    pub inputs: [&'a [u8]; 2],
    pub output_len: usize,
    /// The bytes that only the host reads.
    pub unsent_len: usize,
}

impl<'a> Payload<'a> {
    #[inline]
    pub fn new(first: &'a [u8], second: &'a [u8], output_len: usize) -> Self {
        Self { inputs: [first, second], output_len, unsent_len: 0 }
    }

    #[inline]
    pub fn with_unsent(self, unsent_len: usize) -> Self {
        Self { unsent_len, ..self }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        [self.inputs[0].len(), self.inputs[1].len(), self.unsent_len]
            .into_iter()
            .fold(self.output_len, usize::saturating_add)
    }
}

/// What the engine and every backend need to know of an operation. `operation!` implements it.
pub(crate) trait Described: Operation + Sized {
    const DESCRIPTOR: Descriptor;

    #[inline]
    fn payload<'a>(&self, _item: Self::Item<'a>) -> Payload<'a> {
        Payload::default()
    }
}

/// The traits by which an item's fields may be lent.
pub(crate) mod lenders {
    pub use std::borrow::Borrow;
    pub use std::convert::AsRef;
}
