//! Signing and verifying (GM/T 0003.2).

use core::fmt;

use rand_core::CryptoRng;
use smaccel_base::internals::Seed;
use smaccel_curve::internals::{Isa, only};
use smaccel_hash::internals::{Hasher, finalize_each};

use crate::protocol::sign::{self as protocol, Entropy};
use crate::{Error, PrivateKey, PublicKey, Signature};

/// A message that is hashed as it arrives, in constant memory.
///
/// ```
/// use smaccel_sm2::{MessageStream, PrivateKey};
///
/// let key = PrivateKey::generate().with_identity(b"build-server")?;
/// let mut firmware = MessageStream::new(key.public_key());
/// std::io::copy(&mut &b"a large image"[..], &mut firmware)?;
/// let signature = key.sign_stream(firmware);
/// key.public_key().verify(b"a large image", &signature)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct MessageStream(Hasher);

impl MessageStream {
    /// An empty message, from the holder of `signer`.
    pub fn new(signer: &PublicKey) -> Self {
        Self(only(Hasher::many(Isa::best().sm3(), 1, &signer.identity_hash())))
    }

    /// Appends `bytes`.
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    /// The standard's e = SM3(Z ‖ message), for the `_digest` calls.
    pub fn digest(self) -> [u8; 32] {
        only(finalize_each([self.0].into_iter().collect()))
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

impl PrivateKey {
    /// Signs a message of any length. The nonce depends on the key and the message as well as on fresh
    /// randomness, so randomness that repeats does not leak the key.
    ///
    /// # Panics
    ///
    /// If the operating system gives no random bytes.
    #[cfg(feature = "std")]
    pub fn sign(&self, message: &[u8]) -> Signature {
        self.sign_digest(&self.public.digest(message))
    }

    /// [`sign`](Self::sign) for a message that came in pieces.
    #[cfg(feature = "std")]
    pub fn sign_stream(&self, message: MessageStream) -> Signature {
        self.sign_digest(&message.digest())
    }

    /// [`sign`](Self::sign) for a ready e = SM3(Z ‖ message). Anything else makes a signature that partners
    /// cannot verify against a message.
    #[cfg(feature = "std")]
    pub fn sign_digest(&self, digest: &[u8; 32]) -> Signature {
        self.sign_with(
            &Seed::from_os().expect("the operating system must give random bytes"),
            Entropy::Fresh,
            digest,
        )
    }

    /// Signs with randomness from `rng`.
    pub fn sign_with_rng<R: CryptoRng + ?Sized>(&self, rng: &mut R, message: &[u8]) -> Signature {
        self.sign_digest_with_rng(rng, &self.public.digest(message))
    }

    /// [`sign_with_rng`](Self::sign_with_rng) for a message that came in pieces.
    pub fn sign_stream_with_rng<R: CryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        message: MessageStream,
    ) -> Signature {
        self.sign_digest_with_rng(rng, &message.digest())
    }

    /// [`sign_with_rng`](Self::sign_with_rng) for a ready digest.
    pub fn sign_digest_with_rng<R: CryptoRng + ?Sized>(&self, rng: &mut R, digest: &[u8; 32]) -> Signature {
        self.sign_with(&Seed::from_rng(rng), Entropy::Fresh, digest)
    }

    /// Signs with no randomness: the same key and message always give the same signature. It is not
    /// RFC 6979's, and is more exposed to fault attacks than the default.
    pub fn sign_deterministic(&self, message: &[u8]) -> Signature {
        self.sign_digest_deterministic(&self.public.digest(message))
    }

    /// [`sign_deterministic`](Self::sign_deterministic) for a ready digest.
    pub fn sign_digest_deterministic(&self, digest: &[u8; 32]) -> Signature {
        self.sign_with(&Seed::default(), Entropy::None, digest)
    }

    pub(crate) fn sign_with(&self, seed: &Seed, entropy: Entropy, digest: &[u8; 32]) -> Signature {
        only(protocol::sign_each(Isa::best(), &[self], &[*digest], entropy, seed.streams(0)))
    }
}

impl PublicKey {
    /// The standard's e = SM3(Z ‖ message), for the `_digest` calls.
    pub fn digest(&self, message: &[u8]) -> [u8; 32] {
        only(protocol::digest_each(Isa::best(), &[self], &[message]))
    }

    /// Checks that this key, with its identity, signed `message`.
    ///
    /// # Errors
    ///
    /// [`Error::BadSignature`] if not.
    pub fn verify(&self, message: &[u8], signature: &Signature) -> Result<(), Error> {
        self.verify_digest(&self.digest(message), signature)
    }

    /// [`verify`](Self::verify) for a message that came in pieces.
    pub fn verify_stream(&self, message: MessageStream, signature: &Signature) -> Result<(), Error> {
        self.verify_digest(&message.digest(), signature)
    }

    /// [`verify`](Self::verify) for a ready digest. Compute it yourself: anyone can make up a digest with a
    /// signature that matches it.
    pub fn verify_digest(&self, digest: &[u8; 32], signature: &Signature) -> Result<(), Error> {
        only(protocol::verify_each(Isa::best(), &[self], &[*digest], &[signature]))
    }
}
