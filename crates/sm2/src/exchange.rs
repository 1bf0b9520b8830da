//! Key exchange (GM/T 0003.3), with optional confirmation. Each side's key carries its identity.
//!
//! ```
//! use smaccel_sm2::PrivateKey;
//! use smaccel_sm2::exchange::Initiator;
//!
//! let (alice, bob) = (PrivateKey::generate(), PrivateKey::generate());
//!
//! // Alice sends `initiator.point()`.
//! let initiator = Initiator::generate();
//!
//! // Bob sends `responder.point()` and `responder.confirmation()`.
//! let responder = bob.respond(alice.public_key(), initiator.point(), 16)?;
//!
//! // Alice sends her confirmation.
//! let finished = initiator.finish(&alice, bob.public_key(), responder.point(), 16)?;
//! let (alice_key, confirmation) = finished.confirm(responder.confirmation())?;
//!
//! assert_eq!(responder.confirm(&confirmation)?, alice_key);
//! # Ok::<(), smaccel_sm2::Error>(())
//! ```
//!
//! Each step consumes the state before it, and no state can be cloned, so a nonce serves one exchange.

use core::fmt;

use rand_core::CryptoRng;
use smaccel_base::internals::{Seed, debug_bytes};
pub use smaccel_base::{Confirmation, FinishedInitiator};
use smaccel_curve::internals::sm2::{Point, Scalar};
use smaccel_curve::internals::{Isa, only};
use zeroize::Zeroizing;

use crate::protocol::exchange as protocol;
use crate::{Error, PrivateKey, PublicKey};

/// The standard's R_A or R_B: the point that each side sends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct EphemeralPoint(pub(crate) Point);

impl EphemeralPoint {
    /// Reads and validates a point, in any form that [`PublicKey::from_bytes`] takes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Point::from_bytes(bytes).map(Self)
    }

    /// `04 ‖ x ‖ y`.
    pub fn to_bytes(&self) -> [u8; 65] {
        self.0.to_bytes()
    }

    /// `02` or `03`, then `x`.
    pub fn to_compressed_bytes(&self) -> [u8; 33] {
        self.0.to_compressed_bytes()
    }
}

impl fmt::Debug for EphemeralPoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_bytes(formatter, "EphemeralPoint", &self.to_bytes())
    }
}

/// The initiator, after sending its point.
pub struct Initiator {
    pub(crate) nonce: Zeroizing<Scalar>,
    pub(crate) point: EphemeralPoint,
}

/// The responder, after deriving the key.
pub type Responder = smaccel_base::Responder<EphemeralPoint>;

impl Initiator {
    /// Starts an exchange (steps A1 to A3).
    ///
    /// # Panics
    ///
    /// If the operating system gives no random bytes.
    #[cfg(feature = "std")]
    pub fn generate() -> Self {
        let seed = Seed::from_os().expect("the operating system must give random bytes");
        only(protocol::initiate_each(Isa::best(), 1, seed.streams(0)))
    }

    /// Starts an exchange with randomness from `rng`.
    pub fn generate_with_rng<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        only(protocol::initiate_each(Isa::best(), 1, Seed::from_rng(rng).streams(0)))
    }

    /// R_A, to send.
    pub fn point(&self) -> &EphemeralPoint {
        &self.point
    }

    /// Derives the key, as the holder of `key`, from the point that `peer` sent back (steps A4 to A8).
    ///
    /// # Errors
    ///
    /// As for [`PrivateKey::respond_with_rng`].
    pub fn finish(
        self,
        key: &PrivateKey,
        peer: &PublicKey,
        point: &EphemeralPoint,
        key_len: usize,
    ) -> Result<FinishedInitiator, Error> {
        only(protocol::finish_each(Isa::best(), &[(&self, key, peer, point, key_len)]))
    }
}

impl fmt::Debug for Initiator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Initiator").field("point", &self.point).finish_non_exhaustive()
    }
}

impl PrivateKey {
    /// Answers the point that `peer` sent (steps B1 to B9).
    #[cfg(feature = "std")]
    pub fn respond(
        &self,
        peer: &PublicKey,
        point: &EphemeralPoint,
        key_len: usize,
    ) -> Result<Responder, Error> {
        only(protocol::respond_each(
            Isa::best(),
            &[(self, peer, point, key_len)],
            Seed::from_os()?.streams(0),
        ))
    }

    /// Answers with randomness from `rng`.
    ///
    /// # Errors
    ///
    /// [`Error::SharedKeyLength`] unless `key_len` is from 1 to [`SharedKey::MAX_LEN`](crate::SharedKey::MAX_LEN), or
    /// [`Error::Infinity`] if the peer's key and point were made to cancel.
    pub fn respond_with_rng<R: CryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        peer: &PublicKey,
        point: &EphemeralPoint,
        key_len: usize,
    ) -> Result<Responder, Error> {
        only(protocol::respond_each(
            Isa::best(),
            &[(self, peer, point, key_len)],
            Seed::from_rng(rng).streams(0),
        ))
    }
}
