//! What a queue can run.

use smaccel_curve::internals::MAX_LANES;
use smaccel_sm4::Packet;
use smaccel_sm4::internals::RawMode;

use super::Results;
use super::parcel::take_all;
use crate::operation::sealed::Repeatable;
use crate::ops::{Sm2Finish, Sm4Packets, Sm9Finish};
use crate::{Engine, Input, Operation, OwnedInput};

/// The packets that the CPU chains side by side.
const CHAINED_LANES: usize = 64;

/// An operation that a queue can run on owned items of type `T`: any [`Operation`] on its [`Input`]s, and
/// [`Sm4Packets`] on [`OwnedPacket`]s. No type outside this crate can implement it.
pub trait Queued<T>: Sealed<T> + Send + Sync + 'static {
    /// What a successful item gives.
    type Answer: Send + 'static;

    #[doc(hidden)]
    fn bytes(&self, item: &mut T) -> usize;

    /// How many items take about as long as one, however long they are.
    #[doc(hidden)]
    fn lanes(&self) -> usize {
        MAX_LANES
    }

    #[doc(hidden)]
    fn run(&self, engine: &Engine, requests: Vec<Vec<T>>) -> Results<Self::Answer>;
}

pub trait Sealed<T> {}

macro_rules! queued {
    ($operation:ty, $($bounds:tt)*) => {
        impl<$($bounds)*> Sealed<T> for $operation {}

        impl<$($bounds)*> Queued<T> for $operation {
            type Answer = <Self as Operation>::Output;

            fn bytes(&self, item: &mut T) -> usize {
                self.bytes_of(item.item())
            }

            fn run(&self, engine: &Engine, requests: Vec<Vec<T>>) -> Results<Self::Answer> {
                let items: Vec<&T> = requests.iter().flatten().collect();
                self.run_on(engine, items.len(), &|index| items[index].item())
            }
        }
    };
}

queued!(O, O: Operation<Output: 'static> + Repeatable + 'static, T: Input<O>);
queued!(Sm2Finish, T: OwnedInput<Sm2Finish>);
queued!(Sm9Finish, T: OwnedInput<Sm9Finish>);

/// A packet that owns its buffers, so that it can wait in a queue.
///
/// ```
/// use smaccel::sm4::{Mode, Packet};
/// use smaccel::{Engine, ops::Sm4Packets, queue::OwnedPacket};
///
/// struct Datagram {
///     iv: [u8; 16],
///     data: Vec<u8>,
/// }
///
/// impl OwnedPacket for Datagram {
///     type Output = Vec<u8>;
///
///     fn packet(&mut self) -> Packet<'_> {
///         Packet::in_place(&mut self.data).iv(&self.iv)
///     }
///
///     fn into_output(self, _len: usize) -> Vec<u8> {
///         self.data
///     }
/// }
///
/// let queue = Engine::new().queue(Sm4Packets::encrypt(Mode::Ctr).with_key(b"a 16-byte secret")?);
/// let encrypted = queue.submit(Datagram { iv: [7; 16], data: b"hello".into() }).wait()?;
/// assert_eq!(queue.submit(Datagram { iv: [7; 16], data: encrypted }).wait()?, b"hello");
/// # Ok::<(), smaccel::Error>(())
/// ```
pub trait OwnedPacket {
    /// What the caller gets.
    type Output: Send + 'static;

    /// Lends its buffers. It may be called more than once.
    fn packet(&mut self) -> Packet<'_>;

    /// Takes the result, which is the first `len` bytes of the packet's output.
    fn into_output(self, len: usize) -> Self::Output;
}

impl<T: OwnedPacket> Sealed<T> for Sm4Packets {}

impl<T: OwnedPacket> Queued<T> for Sm4Packets {
    type Answer = T::Output;

    fn bytes(&self, item: &mut T) -> usize {
        item.packet().output().len()
    }

    /// A packet fills vectors by itself, unless its blocks are chained.
    fn lanes(&self) -> usize {
        if self.0.raw_mode() == RawMode::CbcEncrypt { CHAINED_LANES } else { 1 }
    }

    fn run(&self, engine: &Engine, mut requests: Vec<Vec<T>>) -> Results<T::Output> {
        let mut packets: Vec<Packet<'_>> = requests.iter_mut().flatten().map(T::packet).collect();
        let mut lens = engine.run_packets(self, &mut packets).into_iter();
        let mut outputs = Vec::with_capacity(lens.len());
        for items in requests {
            take_all(items, |items| {
                outputs.extend(items.zip(&mut lens).map(|(item, len)| Ok(item.into_output(len?))))
            });
        }
        outputs
    }
}
