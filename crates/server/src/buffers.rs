//! Has tonic size its buffers before it fills them, in the client. A buffer that grows is copied, and
//! copies are most of what a large message costs.

use std::marker::PhantomData;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http_body_util::BodyStream;
use hyper::body::{Body, Frame};
use prost::Message;
use tonic::Status;
use tonic::codec::{BufferSettings, Codec, EncodeBuf, Encoder};
use tonic_prost::ProstDecoder;

/// It fits the buffer that tonic starts with.
const LEAD_LEN: usize = 1024;

/// Sends `T`, and receives `U`.
pub struct SizingCodec<T, U>(PhantomData<(T, U)>);

impl<T, U> Default for SizingCodec<T, U> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T: Message + 'static, U: Message + Default + 'static> Codec for SizingCodec<T, U> {
    type Encode = T;
    type Decode = U;
    type Encoder = Self;
    type Decoder = ProstDecoder<U>;

    fn encoder(&mut self) -> Self {
        Self::default()
    }

    fn decoder(&mut self) -> Self::Decoder {
        ProstDecoder::new(BufferSettings::default())
    }
}

impl<T: Message, U> Encoder for SizingCodec<T, U> {
    type Item = T;
    type Error = Status;

    fn encode(&mut self, message: T, target: &mut EncodeBuf<'_>) -> Result<(), Status> {
        target.reserve(message.encoded_len());
        message.encode(target).map_err(|error| Status::from_error(error.into()))
    }
}

/// The body's frames, each long one after a short lead. tonic copies a whole frame before it reads the length in it.
pub fn with_leads<B: Body<Data = Bytes>>(body: B) -> impl Stream<Item = Result<Frame<Bytes>, B::Error>> {
    BodyStream::new(body).flat_map(|mut frame| {
        let data = frame.as_mut().ok().and_then(Frame::data_mut);
        let lead =
            data.filter(|data| data.len() > LEAD_LEN).map(|data| Ok(Frame::data(data.split_to(LEAD_LEN))));
        stream::iter(lead.into_iter().chain([frame]))
    })
}
