//! An HTTP service whose handlers each verify one SM9 signature. A queue gathers them into batches.
//!
//! It listens on a free loopback port, sends itself readings from many connections, and reports.
//! `cargo run --release -p smaccel-checks --example axum_service`: that package has axum.

use std::error::Error;
use std::net::SocketAddr;
use std::time::Instant;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use smaccel::ops::Sm9Verify;
use smaccel::sm9::sign::{MasterKey, Signature};
use smaccel::{Engine, Queue};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

const METERS: usize = 200;
const READINGS_EACH: usize = 20;
const SIGNATURE_LEN: usize = 97;

type Verifier = Queue<Sm9Verify, (String, Bytes, Signature)>;

/// The body is a signature, then the reading that it signs.
async fn receive(State(verifier): State<Verifier>, Path(meter): Path<String>, mut body: Bytes) -> StatusCode {
    let Ok(signature) = Signature::from_bytes(&body.split_to(SIGNATURE_LEN.min(body.len()))) else {
        return StatusCode::BAD_REQUEST;
    };
    // If the client goes away, axum drops this future, and the request leaves the queue.
    match verifier.try_submit((meter, body, signature)) {
        Ok(verdict) => verdict.await.map_or(StatusCode::FORBIDDEN, |()| StatusCode::NO_CONTENT),
        Err(_) => StatusCode::SERVICE_UNAVAILABLE,
    }
}

/// How many times the service accepted the reading.
async fn send_readings(address: SocketAddr, meter: String, body: Vec<u8>) -> std::io::Result<usize> {
    let head =
        format!("POST /readings/{meter} HTTP/1.1\r\nhost: meters\r\ncontent-length: {}\r\n\r\n", body.len());
    let (request, mut connection) = ([head.as_bytes(), &body].concat(), TcpStream::connect(address).await?);
    let mut accepted = 0;
    for _ in 0..READINGS_EACH {
        connection.write_all(&request).await?;
        let mut response = Vec::new();
        while !response.ends_with(b"\r\n\r\n") && connection.read_buf(&mut response).await? > 0 {}
        accepted += usize::from(response.starts_with(b"HTTP/1.1 204"));
    }
    Ok(accepted)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let master = MasterKey::generate();
    let verifier: Verifier = Engine::new().queue(Sm9Verify::new(master.public_key()));
    let app = Router::new().route("/readings/{meter}", post(receive)).with_state(verifier.clone());
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(axum::serve(listener, app).into_future());

    let (mut meters, start) = (JoinSet::new(), Instant::now());
    for number in 0..METERS {
        let meter = format!("meter-{number}");
        let signature = master.extract(meter.as_bytes())?.sign(b"42 kWh").to_bytes();
        let reading = if number == 0 { b"24 kWh" } else { b"42 kWh" };
        meters.spawn(send_readings(address, meter, [&signature[..], reading].concat()));
    }
    let accepted = meters.join_all().await.into_iter().sum::<Result<usize, _>>()?;
    verifier.shutdown().await?;

    let (status, seconds) = (verifier.status(), start.elapsed().as_secs_f64());
    assert_eq!(accepted, (METERS - 1) * READINGS_EACH, "only the forged readings are refused");
    println!(
        "accepted {accepted} of {} readings in {seconds:.2} s, in {} batches",
        status.completed, status.batches
    );
    Ok(())
}
