//! Signatures (GM/T 0044.2).
//!
//! ```
//! use smaccel_sm9::sign::{MasterKey, MessageStream, Signature};
//!
//! let master = MasterKey::generate();
//! let key = master.extract(b"build-server")?;
//!
//! // A message that arrives in pieces is signed like a whole one.
//! let mut firmware = MessageStream::new();
//! std::io::copy(&mut &b"a large image"[..], &mut firmware)?;
//! let bytes = key.sign_stream(firmware).to_bytes();
//!
//! master.public_key().verify(b"build-server", b"a large image", &Signature::from_bytes(&bytes)?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use core::fmt;

use rand_core::CryptoRng;
use smaccel_base::internals::Seed;
use smaccel_curve::internals::{Element, G1, Isa, Scalar};
use smaccel_hash::internals::Hasher;

use crate::protocol::{only, sign as protocol};
use crate::{Error, Signing, der_forms, group, wire};

/// The master key for signatures.
pub type MasterKey = crate::MasterKey<Signing>;

/// The key that verifies every user's signatures.
pub type MasterPublicKey = crate::MasterPublicKey<Signing>;

/// The key that one user signs with.
pub type UserKey = crate::UserKey<Signing>;

/// The standard's (h, S).
#[derive(Clone, Copy)]
pub struct Signature {
    pub(crate) h: Scalar,
    pub(crate) s: G1,
}

impl Signature {
    /// Reads and validates `h ‖ 04 ‖ x ‖ y`. S may also be compressed.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (h, s) = bytes.split_at_checked(32).ok_or(Error::WrongLength)?;
        Self::from_fields(h, s)
            .map_err(|error| if der_forms::is_signature(bytes) { Error::UnexpectedDer } else { error })
    }

    pub(crate) fn from_fields(h: &[u8], s: &[u8]) -> Result<Self, Error> {
        let s = G1::from_bytes(s)?;
        Ok(Self { h: group::Scalar::from_bytes(h)?.0, s })
    }

    /// `h ‖ 04 ‖ x ‖ y`.
    pub fn to_bytes(&self) -> [u8; 97] {
        let mut bytes = [0; 97];
        bytes[..32].copy_from_slice(&self.h.to_bytes());
        bytes[32..].copy_from_slice(&self.s.to_bytes());
        bytes
    }
}

impl PartialEq for Signature {
    fn eq(&self, other: &Self) -> bool {
        self.h == other.h && self.s.equals(&other.s)
    }
}

impl Eq for Signature {}

impl fmt::Debug for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        wire::debug_bytes(formatter, "Signature", &self.to_bytes())
    }
}

/// A message that is hashed as it arrives, in constant memory.
#[derive(Clone)]
pub struct MessageStream(Hasher);

impl MessageStream {
    /// An empty message.
    pub fn new() -> Self {
        Self::of(&[])
    }

    fn of(message: &[u8]) -> Self {
        Self(only(protocol::read_messages(Isa::best(), &[message])))
    }

    /// Appends `bytes`.
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }
}

impl Default for MessageStream {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for MessageStream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("MessageStream").finish_non_exhaustive()
    }
}

#[cfg(feature = "std")]
impl std::io::Write for MessageStream {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl UserKey {
    /// Signs a message of any length. The nonce depends on the key and the message as well as on fresh
    /// randomness, so randomness that repeats does not leak the key.
    ///
    /// # Panics
    ///
    /// If the operating system gives no random bytes.
    #[cfg(feature = "std")]
    pub fn sign(&self, message: &[u8]) -> Signature {
        self.sign_stream(MessageStream::of(message))
    }

    /// [`sign`](Self::sign) for a message that came in pieces.
    #[cfg(feature = "std")]
    pub fn sign_stream(&self, message: MessageStream) -> Signature {
        self.sign_with_seed(&Seed::from_os().expect("the operating system must give random bytes"), message)
    }

    /// Signs with randomness from `rng`.
    pub fn sign_with_rng<R: CryptoRng + ?Sized>(&self, rng: &mut R, message: &[u8]) -> Signature {
        self.sign_stream_with_rng(rng, MessageStream::of(message))
    }

    /// [`sign_with_rng`](Self::sign_with_rng) for a message that came in pieces.
    pub fn sign_stream_with_rng<R: CryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        message: MessageStream,
    ) -> Signature {
        self.sign_with_seed(&Seed::from_rng(rng), message)
    }

    fn sign_with_seed(&self, seed: &Seed, message: MessageStream) -> Signature {
        only(protocol::sign_each(
            Isa::best(),
            self.master_public_key(),
            &[self],
            &[message.0],
            seed.streams(0),
        ))
    }
}

impl MasterPublicKey {
    /// Checks that `identity` signed `message`.
    ///
    /// # Errors
    ///
    /// [`Error::BadSignature`] if not.
    pub fn verify(&self, identity: &[u8], message: &[u8], signature: &Signature) -> Result<(), Error> {
        self.verify_stream(identity, MessageStream::of(message), signature)
    }

    /// [`verify`](Self::verify) for a message that came in pieces.
    pub fn verify_stream(
        &self,
        identity: &[u8],
        message: MessageStream,
        signature: &Signature,
    ) -> Result<(), Error> {
        only(protocol::verify_each(Isa::best(), self, &[identity], &[message.0], &[signature]))
    }
}
