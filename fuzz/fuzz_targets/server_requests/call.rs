//! An input: a byte for the method, a byte for the size of the body's pieces, and the body.

use prost::Message;
use smaccel_server::proto::Request;

use crate::rig::{MAX_ITEMS, MAX_MESSAGE_LEN};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Call,
    Stream,
    Exchange,
}

pub struct Call<'a> {
    pub method: Method,
    piece_len: u8,
    body: &'a [u8],
}

impl<'a> Call<'a> {
    pub fn read(input: &'a [u8]) -> Option<Self> {
        let (&[method, piece_len], body) = input.split_first_chunk()?;
        let method = [Method::Call, Method::Stream, Method::Exchange][usize::from(method % 3)];
        Some(Self { method, piece_len, body })
    }

    /// The input that sends `requests`.
    pub fn write(method: Method, requests: &[Request]) -> Vec<u8> {
        let framed = requests
            .iter()
            .map(Message::encode_to_vec)
            .flat_map(|message| [0].into_iter().chain((message.len() as u32).to_be_bytes()).chain(message));
        [method as u8, u8::MAX].into_iter().chain(framed).collect()
    }

    /// Each goes in an HTTP/2 frame of its own.
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        self.body.chunks(4 * usize::from(self.piece_len) + 3)
    }

    /// Each message that the server should take, if it is a request, and whether those are the whole body.
    pub fn requests(&self) -> (Vec<Option<Request>>, bool) {
        let (messages, rest) = split_messages(self.body, MAX_MESSAGE_LEN);
        (messages.into_iter().map(|message| Request::decode(message).ok()).collect(), rest.is_empty())
    }

    /// Whether it has a message that is short enough only if it holds ciphertexts.
    pub fn may_be_too_long(&self) -> bool {
        let longest = MAX_MESSAGE_LEN + MAX_ITEMS * 256;
        split_messages(self.body, longest).0.iter().any(|message| message.len() > MAX_MESSAGE_LEN)
    }
}

/// The messages in gRPC's framing, and what follows the last that is whole, uncompressed and short enough.
pub fn split_messages(mut body: &[u8], max_len: usize) -> (Vec<&[u8]>, &[u8]) {
    let mut messages = Vec::new();
    while let Some((&[0, len @ ..], rest)) = body.split_first_chunk::<5>()
        && let Some((message, rest)) = rest.split_at_checked(u32::from_be_bytes(len) as usize)
        && message.len() <= max_len
    {
        messages.push(message);
        body = rest;
    }
    (messages, body)
}
