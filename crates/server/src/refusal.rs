//! Why a request or an item failed, as the client is told.

use smaccel::queue::Refused;
use smaccel::{Error, ErrorKind};
use tonic::Code;

use crate::proto::{Answer, Response, Status};

#[derive(Clone, Debug)]
pub struct Refusal {
    pub status: Status,
    pub reason: String,
    /// For a whole call, if its status has no code of its own.
    code: Option<Code>,
}

impl Refusal {
    pub fn new(status: Status, reason: impl Into<String>) -> Self {
        Self { status, reason: reason.into(), code: None }
    }

    pub fn withdrawn() -> Self {
        Self {
            code: Some(Code::Unauthenticated),
            ..Self::new(Status::Denied, "the credential was withdrawn")
        }
    }

    pub fn invalid(reason: &str) -> Self {
        Self::new(Status::Invalid, reason)
    }

    pub fn into_response(self, id: u64) -> Response {
        Response { id, status: self.status.into(), error: self.reason, answers: Vec::new() }
    }
}

/// Refuses as invalid unless `holds`.
pub fn require(holds: bool, reason: &str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal::invalid(reason)) }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::FailedCheck => Status::FailedCheck,
            ErrorKind::InvalidInput => Status::Invalid,
            ErrorKind::TooLarge => Status::TooLarge,
            ErrorKind::Busy => Status::Busy,
            ErrorKind::DeadlinePassed => {
                let late = Self::new(Status::Unavailable, "the deadline passed");
                return Self { code: Some(Code::DeadlineExceeded), ..late };
            }
            _ => Status::Unavailable,
        };
        Self::new(status, error.to_string())
    }
}

impl<T> From<Refused<T>> for Refusal {
    fn from(refused: Refused<T>) -> Self {
        refused.error().into()
    }
}

impl From<Refusal> for Answer {
    fn from(refusal: Refusal) -> Self {
        Self { status: refusal.status.into(), error: refusal.reason, ..Self::default() }
    }
}

impl From<Refusal> for tonic::Status {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal.status {
            Status::Denied => Code::PermissionDenied,
            Status::Busy | Status::TooLarge => Code::ResourceExhausted,
            Status::Unavailable => Code::Unavailable,
            _ => Code::InvalidArgument,
        };
        let mut status = Self::new(refusal.code.unwrap_or(code), refusal.reason);
        // It shares its code with a busy server, and this is how gRPC says "do not retry".
        if refusal.status == Status::TooLarge {
            status.metadata_mut().insert("grpc-retry-pushback-ms", (-1).into());
        }
        status
    }
}
