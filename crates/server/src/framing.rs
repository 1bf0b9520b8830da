//! gRPC's messages within HTTP/2 bodies. Each has a buffer of its own size, which is charged while it exists, so
//! that an idle stream holds nothing.

use std::convert::Infallible;
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures_util::{Stream, StreamExt, stream};
use http::HeaderMap;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use prost::Message;
use tonic::Status;
use tonic::body::Body;

use crate::budget::{Budget, Charge};
use crate::proto::Response;

/// A flag for compression, and a length.
const PREFIX_LEN: usize = 5;

/// Enough for a request's `id`, which encoders write first.
const KEPT_LEN: usize = 11;

pub enum Arrival {
    Whole(Bytes, Charge),
    /// There was no room for it, so only its start was kept.
    Skipped(Vec<u8>),
    TooLong,
}

pub struct Messages {
    body: Incoming,
    memory: Budget,
    /// The rest of the last frame.
    unread: Option<(Bytes, Charge)>,
}

impl Messages {
    pub fn new(body: Incoming, memory: &Budget) -> Self {
        Self { body, memory: memory.clone(), unread: None }
    }

    pub async fn next(&mut self, longest: usize) -> Result<Option<Arrival>, Status> {
        let mut prefix = Vec::with_capacity(PREFIX_LEN);
        let len = match (self.read(PREFIX_LEN, &mut prefix).await?, &prefix[..]) {
            (false, []) => return Ok(None),
            (true, &[0, a, b, c, d]) => u32::from_be_bytes([a, b, c, d]) as usize,
            (true, [1, ..]) => return Err(compressed()),
            _ => return Err(Status::internal("the body is not in gRPC's framing")),
        };
        if len > longest {
            return Ok(Some(Arrival::TooLong));
        }
        let charge = self.memory.try_charge(len);
        let mut message = Vec::with_capacity(if charge.is_some() { len } else { KEPT_LEN });
        if !self.read(len, &mut message).await? {
            return Err(Status::internal("the body ended within a message"));
        }
        Ok(Some(match charge {
            Some(charge) => Arrival::Whole(message.into(), charge),
            None => Arrival::Skipped(message),
        }))
    }

    /// Reads `len` bytes, and keeps as many as `kept` has room for. False if the body ends first.
    async fn read(&mut self, mut len: usize, kept: &mut Vec<u8>) -> Result<bool, Status> {
        while len > 0 {
            let (mut frame, charge) = match self.unread.take() {
                Some((frame, charge)) => (frame, Some(charge)),
                None => match self
                    .body
                    .frame()
                    .await
                    .transpose()
                    .map_err(|error| Status::from_error(error.into()))?
                {
                    Some(frame) => (frame.into_data().unwrap_or_default(), None),
                    None => return Ok(false),
                },
            };
            let (whole_len, taken) = (frame.len(), frame.len().min(len));
            kept.extend_from_slice(&frame[..taken.min(kept.capacity() - kept.len())]);
            frame.advance(taken);
            len -= taken;
            self.unread =
                (!frame.is_empty()).then(|| (frame, charge.unwrap_or_else(|| self.memory.charge(whole_len))));
        }
        Ok(true)
    }
}

pub fn compressed() -> Status {
    let mut status = Status::unimplemented("the server takes no compressed requests");
    status
        .metadata_mut()
        .insert("grpc-accept-encoding", tonic::metadata::MetadataValue::from_static("identity"));
    status
}

/// The time that the caller allows, from `grpc-timeout`.
pub fn timeout(headers: &HeaderMap) -> Result<Option<Duration>, Status> {
    let parse = |value: &http::HeaderValue| {
        let (unit, digits) = value.as_bytes().split_last().filter(|(_, digits)| digits.len() <= 8)?;
        let nanoseconds = [3_600_000_000_000, 60_000_000_000, 1_000_000_000, 1_000_000, 1000, 1];
        let unit = Duration::from_nanos(nanoseconds[b"HMSmun".iter().position(|known| known == unit)?]);
        Some(unit * str::from_utf8(digits).ok()?.parse::<u32>().ok()?)
    };
    let malformed = || Status::invalid_argument("grpc-timeout is not up to eight digits and a unit");
    headers.get("grpc-timeout").map(|value| parse(value).ok_or_else(malformed)).transpose()
}

pub fn trailers(status: &Status) -> Frame<Bytes> {
    let mut trailers = HeaderMap::new();
    status.add_header(&mut trailers).expect("a status's message is escaped, and its metadata are headers");
    Frame::trailers(trailers)
}

/// The responses, up to the first error, and then the call's status.
pub fn body(
    responses: impl Stream<Item = Result<Response, Status>> + Unpin + Send + 'static,
    memory: Budget,
) -> Body {
    let frames = stream::unfold(Some((responses, memory)), async |open| {
        let (mut responses, memory) = open?;
        Some(match responses.next().await {
            Some(Ok(response)) => (Frame::data(framed(&response, &memory)), Some((responses, memory))),
            Some(Err(status)) => (trailers(&status), None),
            None => (trailers(&Status::ok("")), None),
        })
    });
    Body::new(StreamBody::new(frames.map(Ok::<_, Infallible>)))
}

fn framed(response: &Response, memory: &Budget) -> Bytes {
    let len = response.encoded_len();
    let mut bytes = Vec::with_capacity(PREFIX_LEN + len);
    bytes.push(0);
    bytes.extend((len as u32).to_be_bytes());
    response.encode_raw(&mut bytes);
    memory.charge(bytes.len()).attached_to(bytes)
}
