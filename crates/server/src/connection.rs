//! Serves one connection, from its first byte to its end.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use http_body_util::BodyExt;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::rustls;

use crate::account::Account;
use crate::activity::Watch;
use crate::budget::{Budget, Charge};
use crate::lobby::Seat;
use crate::routes::{HttpRequest, Routes};
use crate::session::Certified;
use crate::{auxiliary, lock};

/// What a client may send before the server reads it: on a connection, half that on a stream, and a sixteenth in a
/// frame. No budget counts those bytes, so only a few connections get the wide window.
const WIDE_WINDOW: u32 = 4 << 20;
const NARROW_WINDOW: u32 = 512 << 10;
pub const WIDE_CONNECTIONS: usize = 32;

const HTTP1_BUFFER_LEN: usize = 32 << 10;

/// Calls past the server's limit must get far enough to be told so.
const SPARE_STREAMS: usize = 64;

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
const WATCH_INTERVAL: Duration = Duration::from_millis(250);

/// For calls that a client sent before it heard that the connection is closing.
const LAST_CALLS_TIME: Duration = Duration::from_secs(1);

/// A connection waits in the lobby until a client that has room for it authenticates on it.
pub struct Place(Mutex<Standing>);

enum Standing {
    Waiting { _seat: Seat, was_refused: bool },
    Charged { _slot: Charge },
}

impl Place {
    pub fn new(seat: Seat) -> Self {
        Self(Mutex::new(Standing::Waiting { _seat: seat, was_refused: false }))
    }

    pub fn charge_to(&self, account: &Account) -> bool {
        let mut standing = lock(&self.0);
        if let Standing::Waiting { was_refused, .. } = &mut *standing {
            let Some(slot) = account.budgets.connections.try_charge(1) else {
                *was_refused = true;
                return false;
            };
            *standing = Standing::Charged { _slot: slot };
        }
        true
    }

    fn was_refused(&self) -> bool {
        matches!(*lock(&self.0), Standing::Waiting { was_refused: true, .. })
    }
}

pub struct Peer {
    pub address: SocketAddr,
    pub certified: Option<Arc<Certified>>,
    pub place: Place,
    pub watch: Watch,
    pub auxiliary_calls: auxiliary::Calls,
}

pub async fn greet(stream: TcpStream, address: SocketAddr, place: Place, routes: Arc<Routes>, wide: Budget) {
    let shared = &routes.shared;
    let mut peer =
        Peer { address, certified: None, place, watch: Watch::new(), auxiliary_calls: Default::default() };
    // Until it speaks, it gets no buffers.
    let spoken =
        shared.draining.run_until_cancelled(timeout(shared.limits().client_time(), stream.readable()));
    let Some(Ok(Ok(()))) = spoken.await else { return };

    let setup = shared.setup();
    let Some(tls) = &setup.tls else {
        drop(setup);
        return serve(stream, peer, &routes, &wide).await;
    };
    let handshake = timeout(HANDSHAKE_TIME.min(setup.limits.client_time()), tls.acceptor.accept(stream));
    match shared.draining.run_until_cancelled(handshake).await {
        Some(Ok(Ok(stream))) => {
            peer.certified =
                stream.get_ref().1.peer_certificates().and_then(|chain| Certified::new(chain, &setup));
            if let Some(caller) = peer.certified.as_ref().and_then(|certified| certified.caller(&setup)) {
                peer.place.charge_to(&caller.account);
            }
            drop(setup);
            serve(stream, peer, &routes, &wide).await;
        }
        Some(Ok(Err(error))) => match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(refused @ rustls::Error::InvalidCertificate(_)) => {
                shared.refuse_stranger(address, "certificate", &refused.to_string()).await;
            }
            _ => {
                shared.metrics.count_refusal("handshake");
                if let Some(left_out) = shared.refusal_lines.take_line() {
                    tracing::info!(%error, left_out, "a TLS handshake failed");
                }
            }
        },
        Some(Err(_)) => shared.metrics.count_refusal("handshake"),
        None => {}
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    peer: Peer,
    routes: &Arc<Routes>,
    wide: &Budget,
) {
    let (peer, shared) = (Arc::new(peer), &routes.shared);
    let service = service_fn(|request: HttpRequest| {
        let (routes, peer) = (Arc::clone(routes), Arc::clone(&peer));
        async move {
            let (response, watch) = (routes.answer(request, &peer).await, peer.watch.clone());
            let tracked = move |frame: hyper::body::Frame<_>| frame.map_data(|bytes| watch.until_sent(bytes));
            Ok::<_, Infallible>(response.map(|body| body.map_frame(tracked)))
        }
    });

    let (mut builder, wide) = (Builder::new(TokioExecutor::new()), wide.try_charge(1));
    let window = if wide.is_some() { WIDE_WINDOW } else { NARROW_WINDOW };
    builder.http1().max_buf_size(HTTP1_BUFFER_LEN);
    (builder.http2().timer(TokioTimer::new()))
        .initial_connection_window_size(window)
        .initial_stream_window_size(window / 2)
        .max_frame_size(window / 16)
        .max_concurrent_streams((shared.limits().streams + SPARE_STREAMS) as u32);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));

    let (mut ticks, mut closing_since) = (tokio::time::interval(WATCH_INTERVAL), None::<Instant>);
    loop {
        tokio::select! {
            _ = &mut connection => return,
            _ = ticks.tick() => {}
            () = shared.draining.cancelled(), if closing_since.is_none() => {}
        }
        let ((idle, unsent), patience) = (peer.watch.ages(), shared.limits().client_time());
        if unsent > patience {
            if let Some(left_out) = shared.refusal_lines.take_line() {
                tracing::info!(left_out, "closing a connection whose client does not read its responses");
            }
            return shared.metrics.count_refusal("slow_client");
        }
        // One that was refused is closed, so that its client or its balancer tries another server.
        let is_done = idle > patience
            || shared.draining.is_cancelled()
            || idle > LAST_CALLS_TIME && peer.place.was_refused();
        match closing_since {
            // With no call open, what is left is a health watch, or a client that never made a call.
            Some(since) if idle.min(since.elapsed()) > LAST_CALLS_TIME && unsent.is_zero() => return,
            None if is_done => {
                closing_since = Some(Instant::now());
                connection.as_mut().graceful_shutdown();
            }
            _ => {}
        }
    }
}
