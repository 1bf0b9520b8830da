use std::borrow::Borrow;

use smaccel_sm2::internals::Entropy;
use smaccel_sm2::{PrivateKey, PublicKey, Signature};

use super::without_shared_state;
use crate::Input;
use crate::operation::{Described, Payload, operation};

without_shared_state!(
    /// [`PrivateKey::generate`] for each `()`.
    ///
    /// ```
    /// let keys = smaccel::Engine::new().run(&smaccel::ops::Sm2Generate::new(), &vec![(); 1000]);
    /// assert_ne!(keys[0], keys[1]);
    /// ```
    Sm2Generate
);

operation!(Sm2Generate, () => PrivateKey);

impl Input<Sm2Generate> for () {
    fn item(&self) {}
}

impl Described for Sm2Generate {
    const DRAWS_NONCES: bool = true;

    fn name(&self) -> &'static str {
        "sm2-keygen"
    }
}

/// [`PrivateKey::sign`] for each `(key, message)`.
///
/// ```
/// use smaccel::{Engine, ops, sm2};
///
/// let key = sm2::PrivateKey::generate();
/// let signatures = Engine::new().run(&ops::Sm2Sign::new(), &[(&key, "pay 42"), (&key, "pay 7")]);
/// key.public_key().verify(b"pay 7", &signatures[1]?)?;
/// # Ok::<(), smaccel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Sm2Sign {
    pub(crate) entropy: Entropy,
    pub(crate) over_digests: bool,
}

impl Sm2Sign {
    /// The operation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Signs as [`PrivateKey::sign_deterministic`] does.
    #[must_use]
    pub fn deterministic(self) -> Self {
        Self { entropy: Entropy::None, ..self }
    }

    /// Takes each message as a ready digest, as [`PrivateKey::sign_digest`] does. One that is not 32 bytes
    /// gets [`Error::WrongLength`](crate::Error::WrongLength).
    #[must_use]
    pub fn over_digests(self) -> Self {
        Self { over_digests: true, ..self }
    }
}

operation!(Sm2Sign, (&'a PrivateKey, &'a [u8]) => Signature);

impl<K: Borrow<PrivateKey> + Sync, M: AsRef<[u8]> + Sync> Input<Sm2Sign> for (K, M) {
    fn item(&self) -> (&PrivateKey, &[u8]) {
        (self.0.borrow(), self.1.as_ref())
    }
}

impl Described for Sm2Sign {
    const DRAWS_NONCES: bool = true;

    fn name(&self) -> &'static str {
        "sm2-sign"
    }

    fn payload<'a>(&self, (_, message): Self::Item<'a>) -> Payload<'a> {
        Payload::new(message, &[], 0)
    }
}

/// [`PublicKey::verify`] for each `(key, message, signature)`.
///
/// ```
/// use smaccel::{Engine, Error, ops, sm2};
///
/// let key = sm2::PrivateKey::generate();
/// let (public, signature) = (key.public_key(), key.sign(b"pay 42"));
/// let claims = [(public, "pay 42", signature), (public, "pay 7", signature)];
/// assert_eq!(Engine::new().run(&ops::Sm2Verify::new(), &claims), [Ok(()), Err(Error::BadSignature)]);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Sm2Verify {
    pub(crate) over_digests: bool,
}

impl Sm2Verify {
    /// The operation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes each message as a ready digest, as [`PublicKey::verify_digest`] does. One that is not 32 bytes
    /// gets [`Error::WrongLength`](crate::Error::WrongLength).
    #[must_use]
    pub fn over_digests(self) -> Self {
        Self { over_digests: true }
    }
}

operation!(Sm2Verify, (&'a PublicKey, &'a [u8], &'a Signature) => ());

impl<K: Borrow<PublicKey> + Sync, M: AsRef<[u8]> + Sync, S: Borrow<Signature> + Sync> Input<Sm2Verify>
    for (K, M, S)
{
    fn item(&self) -> (&PublicKey, &[u8], &Signature) {
        (self.0.borrow(), self.1.as_ref(), self.2.borrow())
    }
}

impl Described for Sm2Verify {
    const HOLDS_SECRETS: bool = false;

    fn name(&self) -> &'static str {
        "sm2-verify"
    }

    fn payload<'a>(&self, (_, message, _): Self::Item<'a>) -> Payload<'a> {
        Payload::new(message, &[], 0)
    }
}
