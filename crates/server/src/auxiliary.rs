//! Health and reflection. Their calls have a budget of their own, so that they neither escape every limit nor can be
//! locked out.

use std::convert::Infallible;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt};
use http_body_util::{BodyStream, Limited, StreamBody};
use hyper::body::Incoming;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::Service;

use crate::budget::Budget;
use crate::config::StartError;
use crate::lobby::Lobby;
use crate::proto::DESCRIPTORS;
use crate::routes::{HttpRequest, HttpResponse};
use crate::setup::Shared;
use crate::{calls, framing};

/// For the whole of a call.
const REQUEST_LEN: usize = 16 << 10;

const CALLS_PER_CONNECTION: usize = 32;

/// One connection's calls.
pub struct Calls {
    lobby: Lobby,
    /// An evicted call lingers for as long as its caller will not read, so those count here too.
    open: Budget,
}

impl Default for Calls {
    fn default() -> Self {
        Self { lobby: Lobby::default(), open: Budget::new(2 * CALLS_PER_CONNECTION) }
    }
}

/// One of tonic's ready-made services.
pub struct Auxiliary(Box<dyn Fn(HttpRequest) -> BoxFuture<'static, HttpResponse> + Send + Sync>);

impl Auxiliary {
    pub fn new<S>(service: S) -> Self
    where
        S: Service<http::Request<Limited<Incoming>>, Response = HttpResponse, Error = Infallible>,
        S: Clone + Send + Sync + 'static,
        S::Future: Send,
    {
        Self(Box::new(move |request| {
            let response = service.clone().call(request.map(|body| Limited::new(body, REQUEST_LEN)));
            response.map(|Ok(response)| response).boxed()
        }))
    }

    /// Version 1, and the alpha that many tools still ask for.
    pub fn reflection() -> Result<[Self; 2], StartError> {
        let builder = || {
            (tonic_reflection::server::Builder::configure().register_encoded_file_descriptor_set(DESCRIPTORS))
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let (current, alpha) = (builder().build_v1(), builder().build_v1alpha());
        Ok([Self::new(current.map_err(StartError::new)?), Self::new(alpha.map_err(StartError::new)?)])
    }

    pub async fn answer(
        &self,
        request: HttpRequest,
        shared: &Shared,
        all: &Lobby,
        own: &Calls,
    ) -> HttpResponse {
        let crowded_out = || Status::unavailable("the server has too many health and reflection calls open");
        let Some(slot) = own.open.try_charge(1) else {
            shared.metrics.count_refusal("auxiliary_calls");
            return crowded_out().into_http();
        };
        let eviction = CancellationToken::new();
        let held = (
            slot,
            own.lobby.enter(CALLS_PER_CONNECTION, &eviction),
            all.enter(shared.limits().auxiliary_calls, &eviction),
        );
        let evictions = shared.metrics.refusals_for("auxiliary_calls");
        let mut evicted =
            (eviction.cancelled_owned().map(move |()| (evictions.inc(), crowded_out()).1)).boxed();
        let response = tokio::select! {
            biased;
            response = self.0(request) => response,
            status = &mut evicted => return status.into_http(),
        };
        // A refusal is whole in its headers.
        if response.headers().contains_key("grpc-status") {
            return response;
        }
        response.map(|body| {
            let frames = BodyStream::new(body).inspect(move |_| _ = &held).boxed();
            Body::new(StreamBody::new(calls::cut_short(
                frames,
                evicted.map(|status| Ok(framing::trailers(&status))).boxed(),
            )))
        })
    }
}
