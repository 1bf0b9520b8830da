//! Reads requests within the limits. Their bytes are charged as they arrive.

use std::sync::{Arc, Mutex, PoisonError};

use bytes::Buf;
use futures_util::TryStreamExt;
use http_body_util::StreamBody;
use prost::Message;
use tonic::codec::{DecodeBuf, Decoder};
use tonic::{Code, Streaming};

use crate::budget::{BYTES_PER_ITEM, Budget, Charge};
use crate::buffers::with_leads;
use crate::config::Limits;
use crate::proto::{Bytes, Request, Status};
use crate::refusal::Refusal;

/// gRPC's flag and length, before each message.
const FRAMING_LEN: usize = 5;

pub const OUT_OF_MEMORY: &str = "the server has no memory to spare now";

/// A request without its contents. Two bytes of an empty item would decode to hundreds.
#[derive(Message)]
struct Outline {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(message, repeated, tag = "4")]
    items: Vec<()>,
}

pub struct Received {
    pub id: u64,
    pub request: Result<Request, Refusal>,
    pub charge: Charge,
}

/// The request's `id`, and the request if `admit` takes its number of items.
fn decode(bytes: Bytes, admit: impl FnOnce(usize) -> Result<(), Refusal>) -> (u64, Result<Request, Refusal>) {
    let malformed = |_| Refusal::invalid("the message is not a Request");
    match Outline::decode(&*bytes) {
        Ok(outline) => {
            (outline.id, admit(outline.items.len()).and_then(|()| Request::decode(bytes).map_err(malformed)))
        }
        Err(error) => (0, Err(malformed(error))),
    }
}

struct RequestDecoder {
    max_items: usize,
    arrived: Arc<Mutex<Charge>>,
}

impl Decoder for RequestDecoder {
    type Item = Received;
    type Error = tonic::Status;

    fn decode(&mut self, source: &mut DecodeBuf<'_>) -> Result<Option<Received>, tonic::Status> {
        let (bytes, max_items) = (source.copy_to_bytes(source.remaining()), self.max_items);
        let len = bytes.len();
        let mut charge =
            self.arrived.lock().unwrap_or_else(PoisonError::into_inner).split_off(FRAMING_LEN + len);
        let (id, request) = decode(bytes, |items| {
            if items > max_items {
                Err(Refusal::new(Status::TooLarge, format!("a request has at most {max_items} items")))
            } else if charge.try_add(len + items * BYTES_PER_ITEM) {
                Ok(())
            } else {
                Err(Refusal::new(Status::Busy, OUT_OF_MEMORY))
            }
        });
        Ok(Some(Received { id, request, charge }))
    }
}

pub struct Requests {
    messages: Streaming<Received>,
    limits: Limits,
}

impl Requests {
    pub fn new(body: hyper::body::Incoming, memory: &Budget, limits: Limits) -> Self {
        let arrived = Arc::new(Mutex::new(memory.charge(0)));
        let decoder = RequestDecoder { max_items: limits.items, arrived: Arc::clone(&arrived) };
        let frames = with_leads(body).map_err(|error| tonic::Status::from_error(error.into()));
        let charged = frames.and_then(move |frame| {
            let len = frame.data_ref().map_or(0, Bytes::len);
            let fits = arrived.lock().unwrap_or_else(PoisonError::into_inner).try_add(len);
            std::future::ready(if fits {
                Ok(frame)
            } else {
                Err(tonic::Status::resource_exhausted(OUT_OF_MEMORY))
            })
        });
        Self {
            messages: Streaming::new_request(
                decoder,
                StreamBody::new(charged),
                None,
                Some(limits.message_bytes),
            ),
            limits,
        }
    }

    /// The next request, which must arrive whole in the time that a client has.
    pub async fn next(&mut self) -> Result<Option<Received>, tonic::Status> {
        match tokio::time::timeout(self.limits.client_time(), self.messages.message()).await {
            Ok(Err(status)) if status.code() == Code::OutOfRange => Err(tonic::Status::resource_exhausted(
                format!("a message has at most {} bytes", self.limits.message_bytes),
            )),
            Ok(message) => message,
            Err(_) => Err(tonic::Status::deadline_exceeded(format!(
                "no request came in {} s",
                self.limits.client_seconds
            ))),
        }
    }

    pub async fn required(&mut self) -> Result<Received, tonic::Status> {
        self.next().await?.ok_or_else(|| tonic::Status::invalid_argument("the call ended before its request"))
    }
}
