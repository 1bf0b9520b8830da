//! Key exchange (GM/T 0044.3), with optional confirmation.
//!
//! ```
//! use smaccel_sm9::exchange::MasterKey;
//!
//! let master = MasterKey::generate();
//! let (alice, bob) = (master.extract(b"alice")?, master.extract(b"bob")?);
//!
//! // Alice sends `initiator.point()`.
//! let initiator = master.public_key().initiate(b"bob")?;
//!
//! // Bob sends `responder.point()` and `responder.confirmation()`.
//! let responder = bob.respond(b"bob", b"alice", initiator.point(), 16)?;
//!
//! // Alice sends her confirmation.
//! let finished = initiator.finish(&alice, b"alice", responder.point(), 16)?;
//! let (alice_key, confirmation) = finished.confirm(responder.confirmation())?;
//!
//! assert_eq!(responder.confirm(&confirmation)?, alice_key);
//! # Ok::<(), smaccel_sm9::Error>(())
//! ```
//!
//! Each step consumes the state before it, and no state can be cloned, so a nonce serves one exchange:
//!
//! ```compile_fail,E0382
//! # let master = smaccel_sm9::exchange::MasterKey::generate();
//! # let alice = master.extract(b"alice").unwrap();
//! let initiator = master.public_key().initiate(b"bob").unwrap();
//! # let point = *initiator.point();
//! let first = initiator.finish(&alice, b"alice", &point, 16);
//! let second = initiator.finish(&alice, b"alice", &point, 16);
//! ```

use core::fmt;

use rand_core::CryptoRng;
use smaccel_base::internals::Seed;
pub use smaccel_base::{Confirmation, FinishedInitiator};
use smaccel_curve::internals::{G1, Isa};
use smallvec::SmallVec;

use crate::group::Scalar;
use crate::protocol::{exchange as protocol, only};
use crate::{Error, Exchange};

/// The master key for key exchange. Its `hid` is 2, as in the standard's annex; some partners use 3.
pub type MasterKey = crate::MasterKey<Exchange>;

/// The key that starts an exchange with any user.
pub type MasterPublicKey = crate::MasterPublicKey<Exchange>;

/// The key that one user exchanges with, in either role.
pub type UserKey = crate::UserKey<Exchange>;

element_type!(
    /// The standard's R_A or R_B: the point that each side sends.
    EphemeralPoint(G1), 65, "`04 ‖ x ‖ y`, or `02` or `03` and `x`"
);

/// The initiator, after sending its point.
pub struct Initiator {
    pub(crate) nonce: Scalar,
    pub(crate) point: EphemeralPoint,
    pub(crate) peer: SmallVec<[u8; 32]>,
}

/// The responder, after deriving the key.
pub type Responder = smaccel_base::Responder<EphemeralPoint>;

impl MasterPublicKey {
    /// Starts an exchange with the user `peer` (steps A1 to A4).
    #[cfg(feature = "std")]
    pub fn initiate(&self, peer: &[u8]) -> Result<Initiator, Error> {
        only(protocol::initiate_each(Isa::best(), self, &[peer], Seed::from_os()?.streams(0)))
    }

    /// Starts an exchange with randomness from `rng`.
    pub fn initiate_with_rng<R: CryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        peer: &[u8],
    ) -> Result<Initiator, Error> {
        only(protocol::initiate_each(Isa::best(), self, &[peer], Seed::from_rng(rng).streams(0)))
    }
}

impl UserKey {
    /// Answers, as `identity`, the point that the user `peer` sent (steps B1 to B7).
    ///
    /// # Errors
    ///
    /// [`Error::SharedKeyLength`] unless `key_len` is from 1 to [`SharedKey::MAX_LEN`](crate::SharedKey::MAX_LEN).
    #[cfg(feature = "std")]
    pub fn respond(
        &self,
        identity: &[u8],
        peer: &[u8],
        point: &EphemeralPoint,
        key_len: usize,
    ) -> Result<Responder, Error> {
        self.respond_with_seed(&Seed::from_os()?, (self, identity, peer, point, key_len))
    }

    /// Answers with randomness from `rng`.
    pub fn respond_with_rng<R: CryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        identity: &[u8],
        peer: &[u8],
        point: &EphemeralPoint,
        key_len: usize,
    ) -> Result<Responder, Error> {
        self.respond_with_seed(&Seed::from_rng(rng), (self, identity, peer, point, key_len))
    }

    fn respond_with_seed(&self, seed: &Seed, item: protocol::RespondItem<'_>) -> Result<Responder, Error> {
        only(protocol::respond_each(Isa::best(), self.master_public_key(), &[item], seed.streams(0)))
    }
}

impl Initiator {
    /// R_A, to send.
    pub fn point(&self) -> &EphemeralPoint {
        &self.point
    }

    /// Derives the key, as `identity` with its `key`, from the point that came back (steps A5 to A7).
    ///
    /// # Errors
    ///
    /// [`Error::SharedKeyLength`] unless `key_len` is from 1 to [`SharedKey::MAX_LEN`](crate::SharedKey::MAX_LEN).
    pub fn finish(
        self,
        key: &UserKey,
        identity: &[u8],
        point: &EphemeralPoint,
        key_len: usize,
    ) -> Result<FinishedInitiator, Error> {
        only(protocol::finish_each(
            Isa::best(),
            key.master_public_key(),
            &[(&self, key, identity, point, key_len)],
        ))
    }
}

impl fmt::Debug for Initiator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Initiator").field("point", &self.point).finish_non_exhaustive()
    }
}
