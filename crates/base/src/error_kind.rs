//! What a caller can do about an error.

use crate::Error;

/// The class of an [`Error`]. New errors join these classes, so a program that matches on them needs no change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input was well formed, and a signature, a tag, padding or a confirmation is wrong.
    FailedCheck,
    /// The input is unusable, and will be again.
    InvalidInput,
    /// The request can never fit. Split it.
    TooLarge,
    /// There is no room now. Try later.
    Busy,
    /// The request's deadline passed.
    DeadlinePassed,
    /// The fault is the process's, and another could answer.
    Unavailable,
}

impl Error {
    /// Its class.
    ///
    /// ```
    /// # use smaccel_base::{Error, ErrorKind};
    /// assert_eq!(Error::BadSignature.kind(), ErrorKind::FailedCheck);
    /// assert_eq!(Error::MalformedDer.kind(), ErrorKind::InvalidInput);
    /// ```
    pub fn kind(self) -> ErrorKind {
        match self {
            Self::BadSignature | Self::DecryptionFailed | Self::BadConfirmation | Self::BadPadding => {
                ErrorKind::FailedCheck
            }
            Self::RequestTooLarge => ErrorKind::TooLarge,
            Self::QueueFull => ErrorKind::Busy,
            Self::DeadlinePassed => ErrorKind::DeadlinePassed,
            Self::QueueClosed | Self::BatchAborted | Self::NoRandomness | Self::Forked => {
                ErrorKind::Unavailable
            }
            _ => ErrorKind::InvalidInput,
        }
    }
}
