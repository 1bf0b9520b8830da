//! Serves one connection, and closes it if its client is idle or does not read.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::access::Caller;
use crate::budget::{Budget, Charge};
use crate::routes::{HttpRequest, Routes};

/// What a client may send before the server reads it.
const STREAM_WINDOW: u32 = 2 << 20;
const CONNECTION_WINDOW: u32 = 4 << 20;
const MAX_FRAME_LEN: u32 = 256 << 10;

/// Calls past the server's limit must get far enough to be told so.
const SPARE_STREAMS: usize = 64;

const WATCH_INTERVAL: Duration = Duration::from_millis(250);

/// A connection past the limit stays open this long, to refuse its calls.
const REFUSING_TIME: Duration = Duration::from_secs(1);

/// For calls that a client sent before it heard that the connection is closing.
const LAST_CALLS_TIME: Duration = Duration::from_secs(1);

struct Activity {
    /// When each piece of a response that is not yet sent was ready, in that order.
    unsent: BTreeMap<u64, Instant>,
    next_piece: u64,
    last_used: Instant,
}

#[derive(Clone)]
struct Watch {
    activity: Arc<Mutex<Activity>>,
    open_calls: Budget,
}

/// A piece of a response. HTTP/2 drops it only once it is written, however it buffers it meanwhile.
struct Unsent {
    bytes: Bytes,
    number: u64,
    watch: Watch,
    _memory: Charge,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Unsent {
    fn drop(&mut self) {
        self.watch.activity().unsent.remove(&self.number);
    }
}

impl Watch {
    fn new() -> Self {
        let activity = Activity { unsent: BTreeMap::new(), next_piece: 0, last_used: Instant::now() };
        Self { activity: Arc::new(Mutex::new(activity)), open_calls: Budget::new(usize::MAX) }
    }

    fn activity(&self) -> MutexGuard<'_, Activity> {
        self.activity.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open_call(&self) -> Charge {
        self.activity().last_used = Instant::now();
        self.open_calls.charge(1)
    }

    fn until_sent(&self, bytes: Bytes, memory: &Budget) -> Bytes {
        let mut activity = self.activity();
        let number = activity.next_piece;
        activity.next_piece += 1;
        activity.unsent.insert(number, Instant::now());
        Bytes::from_owner(Unsent { _memory: memory.charge(bytes.len()), bytes, number, watch: self.clone() })
    }

    /// How long it has had no authenticated call, and how long its oldest response has waited.
    fn ages(&self) -> (Duration, Duration) {
        let mut activity = self.activity();
        if self.open_calls.used() > 0 {
            activity.last_used = Instant::now();
        }
        (
            activity.last_used.elapsed(),
            activity.unsent.values().next().map(Instant::elapsed).unwrap_or_default(),
        )
    }
}

pub async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    routes: Arc<Routes>,
    certified: Option<Arc<Caller>>,
    is_admitted: bool,
) {
    let (watch, limits) = (Watch::new(), routes.limits);
    let service = service_fn(|request: HttpRequest| {
        let (routes, watch, certified) = (Arc::clone(&routes), watch.clone(), certified.clone());
        async move {
            let response = match is_admitted {
                true => routes.answer(request, certified.as_ref(), || watch.open_call()).await,
                false => tonic::Status::resource_exhausted(format!(
                    "the server has at most {} connections",
                    limits.connections
                ))
                .into_http(),
            };
            let memory = routes.memory.clone();
            let tracked = move |frame: hyper::body::Frame<Bytes>| {
                frame.map_data(|bytes| watch.until_sent(bytes, &memory))
            };
            Ok::<_, Infallible>(response.map(|body| body.map_frame(tracked)))
        }
    });

    let mut builder = Builder::new(TokioExecutor::new());
    (builder.http2().timer(TokioTimer::new()))
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(MAX_FRAME_LEN)
        .max_concurrent_streams((limits.streams + SPARE_STREAMS) as u32);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));

    let patience = if is_admitted { limits.client_time() } else { REFUSING_TIME };
    let (mut ticks, mut closing_since) = (tokio::time::interval(WATCH_INTERVAL), None::<Instant>);
    loop {
        tokio::select! {
            _ = &mut connection => return,
            _ = ticks.tick() => {}
            () = routes.draining.cancelled(), if closing_since.is_none() => {}
        }
        let (idle, unsent) = watch.ages();
        if unsent > patience {
            tracing::info!("closing a connection whose client does not read its responses");
            return routes.metrics.count_refusal("slow_client");
        }
        match closing_since {
            // With no call open, what is left is a health watch, or a client that never spoke.
            Some(since) if idle.min(since.elapsed()) > LAST_CALLS_TIME && unsent.is_zero() => return,
            None if idle > patience || routes.draining.is_cancelled() => {
                closing_since = Some(Instant::now());
                connection.as_mut().graceful_shutdown();
            }
            _ => {}
        }
    }
}
