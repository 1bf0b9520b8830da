//! What a queue can run.

use smaccel_base::internals::take_all;
use smaccel_sm4::Packet;
use smaccel_sm4::internals::RawMode;

use super::Results;
use super::pace::Width;
use crate::operation::sealed::Repeatable;
use crate::ops::Sm4Packets;
use crate::{Engine, Input, Operation};

/// The packets that the CPU chains side by side.
const CHAINED_LANES: usize = 64;

/// The packets that count as work for one core.
const GROUP_PACKETS: usize = 8;

/// An operation that a queue can run on owned items of type `T`: any [`Operation`] on its [`Input`]s, and
/// [`Sm4Packets`] on [`OwnedPacket`]s. No type outside this crate can implement it.
pub trait Queued<T>: Sealed<T> + Send + Sync + 'static {
    /// What a successful item gives.
    type Answer: Send + 'static;

    #[doc(hidden)]
    fn bytes(&self, item: &mut T) -> usize;

    #[doc(hidden)]
    fn width(&self) -> Width;

    #[doc(hidden)]
    fn gpus(&self, engine: &Engine) -> usize;

    #[doc(hidden)]
    fn run(&self, engine: &Engine, requests: Vec<Vec<T>>) -> Results<Self::Answer>;
}

pub trait Sealed<T> {}

/// Lets a queue run an [`Operation`]. One that uses up its items needs a call of its own, which `operation!` makes.
macro_rules! queued {
    ($operation:ty, $($bounds:tt)*) => {
        impl<$($bounds)*> crate::queue::work::Sealed<T> for $operation {}

        impl<$($bounds)*> crate::queue::Queued<T> for $operation {
            type Answer = <Self as crate::Operation>::Output;

            fn bytes(&self, item: &mut T) -> usize {
                crate::Operation::bytes_of(self, item.item())
            }

            fn width(&self) -> crate::queue::Width {
                crate::queue::Width::of(<Self as crate::Operation>::GROUP_ITEMS)
            }

            fn gpus(&self, engine: &crate::Engine) -> usize {
                <Self as crate::Operation>::usable_gpus(engine)
            }

            fn run(&self, engine: &crate::Engine, requests: Vec<Vec<T>>) -> crate::queue::Results<Self::Answer> {
                let items: Vec<&T> = requests.iter().flatten().collect();
                crate::Operation::run_on(self, engine, items.len(), &|index| items[index].item())
            }
        }
    };
}

pub(crate) use queued;

queued!(O, O: Operation<Output: 'static> + Repeatable + 'static, T: Input<O>);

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
    fn width(&self) -> Width {
        let lanes = if self.0.raw_mode() == RawMode::CbcEncrypt { CHAINED_LANES } else { 1 };
        Width { lanes, group: GROUP_PACKETS }
    }

    fn gpus(&self, engine: &Engine) -> usize {
        self.kernel().map_or(0, |_| engine.dispatcher.usable_gpus(true))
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
