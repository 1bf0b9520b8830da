//! Reads requests within the limits.

use std::sync::Arc;

use prost::Message;

use crate::budget::Charge;
use crate::framing::{Arrival, Messages};
use crate::limits::{BYTES_PER_ITEM, CIPHERTEXT_OVERHEAD, Limits};
use crate::proto::{Bytes, Operation, Request, Status};
use crate::refusal::Refusal;
use crate::session::Session;

/// A request without its contents. Two bytes of an empty item would decode to hundreds.
#[derive(Message)]
struct Outline {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(enumeration = "Operation", tag = "2")]
    operation: i32,
    #[prost(message, repeated, tag = "4")]
    items: Vec<()>,
}

impl Outline {
    fn longest(&self, limits: &Limits) -> usize {
        let name = self.operation().as_str_name();
        let has_ciphertexts = name.ends_with("DECRYPT") || name.ends_with("REWRAP");
        limits.message_bytes + if has_ciphertexts { self.items.len() * CIPHERTEXT_OVERHEAD } else { 0 }
    }
}

pub struct Received {
    pub id: u64,
    pub request: Result<(Request, Charge), Refusal>,
}

pub struct Requests {
    messages: Messages,
    session: Arc<Session>,
}

impl Requests {
    pub fn new(body: hyper::body::Incoming, session: &Arc<Session>) -> Self {
        Self { messages: Messages::new(body, &session.account.budgets.memory), session: Arc::clone(session) }
    }

    /// The next request, which must arrive whole in the time that a client has.
    pub async fn next(&mut self) -> Result<Option<Received>, tonic::Status> {
        let limits = self.session.shared.limits();
        match tokio::time::timeout(limits.client_time(), self.messages.next(limits.longest_message())).await {
            Ok(Ok(None)) => Ok(None),
            Ok(Ok(Some(Arrival::Whole(bytes, charge)))) => self.decode(bytes, charge, &limits).map(Some),
            Ok(Ok(Some(Arrival::Skipped(start)))) => {
                // Merging stops where the bytes do, and keeps the fields before that.
                let mut outline = Outline::default();
                _ = outline.merge(&start[..]);
                Ok(Some(Received { id: outline.id, request: Err(self.out_of_memory()) }))
            }
            Ok(Ok(Some(Arrival::TooLong))) => Err(self.too_long(&limits)),
            Ok(Err(status)) => Err(self.counted("protocol", status)),
            Err(_) => {
                let reason = format!("no request came in {} s", limits.client_seconds);
                Err(self.counted("client_seconds", tonic::Status::deadline_exceeded(reason)))
            }
        }
    }

    pub async fn required(&mut self) -> Result<Received, tonic::Status> {
        let ended = tonic::Status::invalid_argument;
        self.next().await?.ok_or_else(|| self.counted("protocol", ended("the call ended before its request")))
    }

    fn decode(&self, bytes: Bytes, mut charge: Charge, limits: &Limits) -> Result<Received, tonic::Status> {
        let malformed = |_| self.counted("invalid", Refusal::invalid("the message is not a Request"));
        let outline = Outline::decode(&*bytes);
        if bytes.len() > outline.as_ref().map_or(limits.message_bytes, |outline| outline.longest(limits)) {
            return Err(self.too_long(limits));
        }
        let (id, items) = match outline {
            Ok(outline) => (outline.id, outline.items.len()),
            Err(error) => return Ok(Received { id: 0, request: Err(malformed(error)) }),
        };
        let request = if items > limits.items {
            let reason = format!("a request has at most {} items", limits.items);
            Err(self.counted("items", Refusal::new(Status::TooLarge, reason)))
        } else if charge.try_add(bytes.len() + items * BYTES_PER_ITEM) {
            Request::decode(bytes).map(|request| (request, charge)).map_err(malformed)
        } else {
            Err(self.out_of_memory())
        };
        Ok(Received { id, request })
    }

    fn too_long(&self, limits: &Limits) -> tonic::Status {
        let reason = format!("a message has at most {} bytes", limits.message_bytes);
        self.counted("message_bytes", Refusal::new(Status::TooLarge, reason).into())
    }

    fn out_of_memory(&self) -> Refusal {
        self.counted(
            "memory_bytes",
            Refusal::new(Status::Busy, "the server has no memory to spare for this client now"),
        )
    }

    fn counted<T>(&self, reason: &str, refusal: T) -> T {
        self.session.shared.metrics.count_refusal(reason);
        refusal
    }
}
