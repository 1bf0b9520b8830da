//! A client that sends what the Rust client would not.

use std::net::SocketAddr;

use h2::SendStream;
use h2::client::{ResponseFuture, SendRequest};
use prost::Message;
use smaccel_server::proto::Bytes;
use smaccel_server::tonic::{Code, Status};
use tokio::net::TcpStream;

pub const CALL: &str = "/smaccel.v1.Crypto/Call";
pub const STREAM: &str = "/smaccel.v1.Crypto/Stream";
pub const CHECK: &str = "/grpc.health.v1.Health/Check";
pub const WATCH: &str = "/grpc.health.v1.Health/Watch";

pub struct Raw(SendRequest<Bytes>);

pub fn framed(message: &impl Message) -> Vec<u8> {
    [&[0][..], &(message.encoded_len() as u32).to_be_bytes(), &message.encode_to_vec()].concat()
}

pub fn post(path: &str) -> http::request::Builder {
    http::Request::post(format!("http://localhost{path}")).header("content-type", "application/grpc")
}

impl Raw {
    pub async fn connect(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let (sender, connection) = h2::client::handshake(stream).await.unwrap();
        tokio::spawn(connection);
        Self(sender)
    }

    pub async fn open(
        &self,
        head: http::request::Builder,
        body: Vec<u8>,
        ends: bool,
    ) -> (ResponseFuture, SendStream<Bytes>) {
        let mut sender = self.0.clone().ready().await.unwrap();
        let (response, mut stream) = sender.send_request(head.body(()).unwrap(), false).unwrap();
        stream.send_data(body.into(), ends).unwrap();
        (response, stream)
    }

    pub async fn call(&self, head: http::request::Builder, body: Vec<u8>) -> (Vec<u8>, Status) {
        ending(self.open(head, body, true).await.0).await
    }
}

/// A call's body, and its status.
pub async fn ending(response: ResponseFuture) -> (Vec<u8>, Status) {
    let ((head, mut body), mut bytes) = (response.await.unwrap().into_parts(), Vec::new());
    if let Some(status) = Status::from_header_map(&head.headers) {
        return (bytes, status);
    }
    while let Some(piece) = body.data().await {
        let piece = piece.unwrap();
        body.flow_control().release_capacity(piece.len()).unwrap();
        bytes.extend(piece);
    }
    let status = body.trailers().await.unwrap().and_then(|trailers| Status::from_header_map(&trailers));
    (bytes, status.unwrap_or(Status::new(Code::Unknown, head.status.as_str())))
}
