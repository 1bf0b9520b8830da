//! The end of a key exchange, which is the same in SM2 and SM9.

use core::fmt;

use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::bytes::debug_bytes;
use crate::secrecy::declassify;
use crate::{Error, SharedKey};

/// The standard's S_A or S_B: proof that the sender has the key.
#[derive(Clone, Copy)]
pub struct Confirmation([u8; 32]);

impl Confirmation {
    /// Reads 32 bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        bytes.try_into().map(Self).map_err(|_| Error::WrongLength)
    }

    /// The 32 bytes.
    pub fn to_bytes(&self) -> [u8; 32] {
        self.0
    }
}

/// Compares in constant time.
impl PartialEq for Confirmation {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl Eq for Confirmation {}

impl fmt::Debug for Confirmation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_bytes(formatter, "Confirmation", &self.0)
    }
}

/// A key that one side has derived, and what it expects from a peer who has the same.
pub struct Agreement {
    key: SharedKey,
    own: Confirmation,
    expected: Zeroizing<[u8; 32]>,
}

impl Agreement {
    pub fn new(key: SharedKey, own: [u8; 32], expected: [u8; 32]) -> Self {
        Self { key, own: Confirmation(own), expected: expected.into() }
    }

    pub fn into_initiator(self) -> FinishedInitiator {
        FinishedInitiator(self)
    }

    pub fn into_responder<P>(self, point: P) -> Responder<P> {
        Responder { point, agreement: self }
    }

    fn confirm(self, received: &Confirmation) -> Result<SharedKey, Error> {
        declassify(bool::from(self.expected.ct_eq(&received.0)))
            .then_some(self.key)
            .ok_or(Error::BadConfirmation)
    }
}

/// The initiator, after deriving the key.
pub struct FinishedInitiator(Agreement);

/// The responder, after deriving the key. `P` is the algorithm's ephemeral point.
pub struct Responder<P> {
    point: P,
    agreement: Agreement,
}

impl FinishedInitiator {
    /// Checks S_B, and gives the key with S_A to send.
    ///
    /// # Errors
    ///
    /// [`Error::BadConfirmation`] if the responder has another key.
    pub fn confirm(self, received: &Confirmation) -> Result<(SharedKey, Confirmation), Error> {
        let own = self.0.own;
        self.0.confirm(received).map(|key| (key, own))
    }

    /// The key, for protocols that leave confirmation out. Only the named peer can know it, but nothing
    /// shows that they do.
    pub fn without_confirmation(self) -> SharedKey {
        self.0.key
    }
}

impl<P> Responder<P> {
    /// R_B, to send.
    pub fn point(&self) -> &P {
        &self.point
    }

    /// S_B, to send if the protocol has confirmation.
    pub fn confirmation(&self) -> &Confirmation {
        &self.agreement.own
    }

    /// Checks S_A, and gives the key.
    ///
    /// # Errors
    ///
    /// [`Error::BadConfirmation`] if the initiator has another key.
    pub fn confirm(self, received: &Confirmation) -> Result<SharedKey, Error> {
        self.agreement.confirm(received)
    }

    /// The key, for protocols that leave confirmation out. Only the named peer can know it, but nothing
    /// shows that they do.
    pub fn without_confirmation(self) -> SharedKey {
        self.agreement.key
    }
}

impl fmt::Debug for FinishedInitiator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("FinishedInitiator").finish_non_exhaustive()
    }
}

impl<P: fmt::Debug> fmt::Debug for Responder<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Responder").field("point", &self.point).finish_non_exhaustive()
    }
}
