//! The server, and a client that sends any bytes. A panic on any of the server's threads ends the process.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Mutex;

use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use hyper::client::conn::http2::{SendRequest, handshake};
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use smaccel_fuzz::server_folder::{ServerFolder, engine, runtime};
use smaccel_server::Server;
use smaccel_server::proto::{Bytes, Response};
use smaccel_server::tonic::Code;
use smaccel_server::tonic::body::Body;
use smaccel_server::tonic::codegen::tokio_stream;
use tokio::net::TcpStream;
use tokio::runtime::Runtime;

use crate::call::{Call, split_messages};

/// The limits are low, so that inputs pass them.
pub const MAX_ITEMS: usize = 20;
pub const MAX_MESSAGE_LEN: usize = 2048;

/// The HTTP/2 library closes a connection once some 8,000 small frames have gone unread, as a refused call's do.
const FRAMES_PER_CONNECTION: usize = 4096;

pub struct Rig {
    runtime: Runtime,
    address: SocketAddr,
    connection: Mutex<Connection>,
}

struct Connection {
    sender: SendRequest<Body>,
    frames: usize,
}

impl Connection {
    async fn open(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let (sender, connection) = handshake(TokioExecutor::new(), TokioIo::new(stream)).await.unwrap();
        tokio::spawn(connection);
        Self { sender, frames: 0 }
    }
}

impl Rig {
    pub fn start() -> Self {
        // Rust's `main` does this, and libFuzzer's does not: a closed socket would end the process with no report.
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
        let (runtime, folder) = (runtime(), ServerFolder::create());
        let config = format!(
            "{}[limits]\nitems = {MAX_ITEMS}\nmessage_bytes = {MAX_MESSAGE_LEN}\n\
             memory_bytes = 8_000_000\nstreams = 16",
            folder.dev_config
        );
        let server =
            runtime.block_on(Server::bind(folder.load(config.as_bytes()).unwrap(), engine())).unwrap();
        let address = server.address();
        runtime.spawn(server.run(std::future::pending()));
        Self { connection: runtime.block_on(Connection::open(address)).into(), runtime, address }
    }

    fn sender_for(&self, frames: usize) -> SendRequest<Body> {
        let mut connection = self.connection.lock().unwrap();
        if connection.frames + frames > FRAMES_PER_CONNECTION {
            *connection = self.runtime.block_on(Connection::open(self.address));
        }
        connection.frames += frames;
        connection.sender.clone()
    }

    /// The responses, and the status that the call ended with.
    pub fn send(&self, call: &Call<'_>) -> (Vec<Response>, Code) {
        let frame = |piece| Ok::<_, Infallible>(Frame::data(Bytes::copy_from_slice(piece)));
        let frames: Vec<_> = call.pieces().map(frame).collect();
        let mut sender = self.sender_for(frames.len());
        let request =
            hyper::Request::post(format!("http://{}/smaccel.v1.Crypto/{:?}", self.address, call.method))
                .header("content-type", "application/grpc")
                .body(Body::new(StreamBody::new(tokio_stream::iter(frames))))
                .unwrap();
        let (head, body) = self.runtime.block_on(async {
            let (head, body) = sender.send_request(request).await.unwrap().into_parts();
            (head, body.collect().await.unwrap())
        });
        let code = Code::from_bytes(body.trailers().unwrap_or(&head.headers)["grpc-status"].as_bytes());
        let body = body.to_bytes();
        let (messages, rest) = split_messages(&body, usize::MAX);
        assert!(head.status.is_success() && rest.is_empty());
        (messages.into_iter().map(|message| Response::decode(message).unwrap()).collect(), code)
    }
}
