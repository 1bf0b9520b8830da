//! The Rust client, against servers that stop answering.

use std::time::Duration;

use smaccel_server::Client;
use smaccel_server::proto::{Bytes, Operation, Request};
use smaccel_server::tonic::Code;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::rig::{Conversation, Rig, ask, data};

const SOON: Duration = Duration::from_millis(200);
/// Shorter than the client's defaults.
const PATIENCE: Duration = Duration::from_secs(15);

fn request() -> Request {
    Request::new(Operation::Sm2Sign, "sm2", vec![data("m")])
}

/// The kernel accepts its connections, and nothing reads them.
async fn silent(scheme: &str) -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("{scheme}://{}", listener.local_addr().unwrap());
    (listener, address)
}

/// It speaks HTTP/2, reports each call's `grpc-timeout`, and sends no message.
async fn stalling(sends_headers: bool) -> (String, mpsc::UnboundedReceiver<Option<http::HeaderValue>>) {
    let ((listener, address), (report, timeouts)) = (silent("http").await, mpsc::unbounded_channel());
    tokio::spawn(async move {
        let socket = listener.accept().await.unwrap().0;
        let mut connection = h2::server::Builder::new().handshake::<_, Bytes>(socket).await.unwrap();
        let mut held = Vec::new();
        while let Some(Ok((request, mut reply))) = connection.accept().await {
            report.send(request.headers().get("grpc-timeout").cloned()).unwrap();
            let headers = http::Response::builder().header("content-type", "application/grpc").body(());
            let body = sends_headers.then(|| reply.send_response(headers.unwrap(), false));
            held.push((request, reply, body));
        }
    });
    (address, timeouts)
}

#[tokio::test]
async fn a_deadline_is_sent_and_kept_before_and_after_the_headers() {
    for sends_headers in [false, true] {
        let (address, mut timeouts) = stalling(sends_headers).await;
        let client = Client::builder().timeout(SOON).connect(&address).await.unwrap();
        let failure = timeout(PATIENCE, client.call(request())).await.unwrap().unwrap_err();
        assert_eq!(failure.code(), Code::DeadlineExceeded);
        assert_eq!(timeouts.recv().await.unwrap().unwrap(), "200000u");

        for (client, is_exchange) in [(client.with_timeout(SOON), false), (client, true)] {
            let ended = async { Conversation::open(&client, is_exchange).await?.responses.message().await };
            assert_eq!(timeout(PATIENCE, ended).await.unwrap().unwrap_err().code(), Code::DeadlineExceeded);
        }
    }
}

#[tokio::test]
async fn a_stream_has_no_deadline_unless_it_is_given_one() {
    let (address, mut timeouts) = stalling(true).await;
    let client = Client::builder().timeout(SOON).connect(&address).await.unwrap();
    let mut stream = Conversation::open(&client, false).await.unwrap();
    assert_eq!(timeouts.recv().await.unwrap(), None);
    assert!(timeout(2 * SOON, stream.responses.message()).await.is_err());
}

#[tokio::test]
async fn connecting_gives_up_on_a_handshake_that_never_ends() {
    let (_listener, address) = silent("https").await;
    let authority = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap().cert.pem();
    let builder = Client::builder().trust(authority.as_bytes()).connect_timeout(SOON);
    let failure = timeout(PATIENCE, builder.connect(&address)).await.unwrap().unwrap_err();
    assert_eq!(failure.code(), Code::Unavailable);
}

#[tokio::test]
async fn keep_alive_notices_a_dead_server() {
    let (_listener, address) = silent("http").await;
    let client = Client::builder().keep_alive(SOON, SOON).connect(&address).await.unwrap();
    let failure = timeout(PATIENCE, client.call(request())).await.unwrap().unwrap_err();
    assert_eq!(failure.code(), Code::Unavailable);
}

#[tokio::test]
async fn the_longest_times_mean_no_limit() {
    let (rig, forever) = (Rig::dev().await, Duration::MAX);
    let builder = Client::builder().connect_timeout(forever).keep_alive(forever, forever).timeout(forever);
    let client = builder.connect(&format!("http://{}", rig.address)).await.unwrap();
    ask(&client, Operation::Sm2Sign, "sm2", data("m")).await;
    ask(&client.with_timeout(forever), Operation::Sm2Sign, "sm2", data("m")).await;
}
