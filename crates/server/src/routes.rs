//! Checks and authenticates each HTTP request, and sends it to its service.

use std::sync::Arc;
use std::time::Instant;

use futures_util::{FutureExt, StreamExt};
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method, StatusCode, Version};
use http_body_util::Full;
use hyper::body::Incoming;
use tonic::Status;
use tonic::body::Body;

use crate::auxiliary::Auxiliary;
use crate::budget::Charge;
use crate::codec::Requests;
use crate::connection::Peer;
use crate::lobby::Lobby;
use crate::session::Session;
use crate::setup::Shared;
use crate::{calls, framing};

pub const SERVICE_NAME: &str = "smaccel.v1.Crypto";
const HEALTH_NAME: &str = "grpc.health.v1.Health";
const REFLECTION_NAMES: [&str; 2] =
    ["grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection"];

const METRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub type HttpRequest = http::Request<Incoming>;
pub type HttpResponse = http::Response<Body>;

pub struct Routes {
    pub shared: Arc<Shared>,
    pub health: Auxiliary,
    pub reflection: [Auxiliary; 2],
    pub auxiliary_calls: Lobby,
}

impl Routes {
    pub async fn answer(&self, request: HttpRequest, peer: &Peer) -> HttpResponse {
        let uri = request.uri().clone();
        let (service, method) = uri.path().trim_start_matches('/').split_once('/').unwrap_or_default();
        if let Some((status, reason)) = misuse(&request, service) {
            self.shared.metrics.count_refusal("protocol");
            return plain(&request, status, reason);
        }
        match uri.path() {
            "/healthz" if self.shared.stopping.is_cancelled() => {
                plain(&request, StatusCode::SERVICE_UNAVAILABLE, "stopping")
            }
            "/healthz" => plain(&request, StatusCode::OK, "serving"),
            "/metrics" => self.metrics(&request, peer).await,
            _ => self.grpc(service, method, request, peer).await.unwrap_or_else(Status::into_http),
        }
    }

    async fn metrics(&self, request: &HttpRequest, peer: &Peer) -> HttpResponse {
        let session = match self.admit(request, peer).await {
            Ok((session, _)) => session,
            Err(status) if status.code() == tonic::Code::Unauthenticated => {
                return plain(request, StatusCode::UNAUTHORIZED, "give a known token or client certificate");
            }
            Err(_) => {
                return plain(
                    request,
                    StatusCode::SERVICE_UNAVAILABLE,
                    "the server has too many connections",
                );
            }
        };
        let text = self.shared.metrics.render().into_bytes();
        match session.account.budgets.memory.try_charge(text.capacity()) {
            Some(charge) => typed(Body::new(Full::new(charge.attached_to(text))), METRICS_TYPE),
            None => plain(
                request,
                StatusCode::SERVICE_UNAVAILABLE,
                "the server has no memory to spare for this client now",
            ),
        }
    }

    async fn grpc(
        &self,
        service: &str,
        method: &str,
        request: HttpRequest,
        peer: &Peer,
    ) -> Result<HttpResponse, Status> {
        let refused = |status| (self.shared.metrics.count_refusal("protocol"), status).1;
        if request.headers().get("grpc-encoding").is_some_and(|encoding| encoding != "identity") {
            return Err(refused(framing::compressed()));
        }
        // A load balancer has no credentials.
        if service == HEALTH_NAME {
            return Ok(self
                .health
                .answer(request, &self.shared, &self.auxiliary_calls, &peer.auxiliary_calls)
                .await);
        }
        let (session, in_use) = self.admit(&request, peer).await?;
        if let Some(version) = REFLECTION_NAMES.iter().position(|name| *name == service) {
            return Ok(self.reflection[version]
                .answer(request, &self.shared, &self.auxiliary_calls, &peer.auxiliary_calls)
                .await);
        }
        if service != SERVICE_NAME || !["Call", "Stream", "Exchange"].contains(&method) {
            return Err(refused(Status::unimplemented("there is no such service or method")));
        }
        let timeout = framing::timeout(request.headers()).map_err(refused)?;
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        self.serve(method, Arc::new(session.until(deadline)), request, in_use).await
    }

    /// The caller, and a charge that keeps its connection from counting as idle.
    async fn admit(&self, request: &HttpRequest, peer: &Peer) -> Result<(Session, Charge), Status> {
        let shared = &self.shared;
        let Some(session) = Session::authenticate(shared, request.headers(), peer.certified.as_ref()) else {
            shared
                .refuse_stranger(peer.address, "unauthenticated", "no known token or client certificate")
                .await;
            return Err(Status::unauthenticated("give a known token or client certificate"));
        };
        if !peer.place.charge_to(&session.account) {
            shared.metrics.count_refusal("connections");
            return Err(self.over_share(shared.limits().connections, "connections"));
        }
        Ok((session, peer.watch.open_call()))
    }

    fn over_share(&self, limit: usize, what: &str) -> Status {
        Status::resource_exhausted(format!(
            "the server has at most {limit} {what}, and none to spare for this client"
        ))
    }

    async fn serve(
        &self,
        method: &str,
        session: Arc<Session>,
        request: HttpRequest,
        in_use: Charge,
    ) -> Result<HttpResponse, Status> {
        let budgets = &session.account.budgets;
        let Some(slot) = budgets.streams.try_charge(1) else {
            self.shared.metrics.count_refusal("streams");
            return Err(self.over_share(self.shared.limits().streams, "calls open"));
        };
        let (requests, mut ended) =
            (Requests::new(request.into_body(), &session), Arc::clone(&session).ended().boxed());
        let responses = match method {
            "Call" => tokio::select! {
                biased;
                status = &mut ended => return Err(status),
                responses = calls::call(&session, requests) => responses?,
            },
            "Stream" => {
                calls::cut_short(calls::stream(Arc::clone(&session), requests), ended.map(Err).boxed())
            }
            _ => calls::cut_short(calls::exchange(Arc::clone(&session), requests), ended.map(Err).boxed()),
        };
        let held = (slot, in_use);
        let responses = responses.inspect(move |_| _ = &held);
        Ok(typed(framing::body(responses, budgets.memory.clone()), "application/grpc"))
    }
}

/// Why a request is neither gRPC nor a plain look at one of the two pages. A browser can be made to send an
/// HTTP/1.1 POST anywhere, loopback too.
fn misuse(request: &HttpRequest, service: &str) -> Option<(StatusCode, &'static str)> {
    if ["/healthz", "/metrics"].contains(&request.uri().path()) {
        return (![Method::GET, Method::HEAD].contains(request.method()))
            .then_some((StatusCode::METHOD_NOT_ALLOWED, "use GET"));
    }
    let media_type =
        request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    let refusal = match media_type.map(str::trim) {
        _ if request.version() != Version::HTTP_2 => {
            (StatusCode::HTTP_VERSION_NOT_SUPPORTED, "gRPC needs HTTP/2")
        }
        _ if request.method() != Method::POST => (StatusCode::METHOD_NOT_ALLOWED, "gRPC needs POST"),
        Some("application/grpc" | "application/grpc+proto") => return None,
        _ => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "gRPC needs the content type application/grpc"),
    };
    let is_known = [SERVICE_NAME, HEALTH_NAME].iter().chain(&REFLECTION_NAMES).any(|name| *name == service);
    Some(if is_known { refusal } else { (StatusCode::NOT_FOUND, "there is no such page") })
}

/// HTTP/2 gets no body: it would keep one, and its stream, for a stranger who does not read.
fn plain(request: &HttpRequest, status: StatusCode, reason: &str) -> HttpResponse {
    let body =
        if request.version() == Version::HTTP_2 { Body::empty() } else { Body::new(format!("{reason}\n")) };
    let mut response = typed(body, "text/plain");
    *response.status_mut() = status;
    response
}

fn typed(body: Body, content_type: &'static str) -> HttpResponse {
    let mut response = HttpResponse::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
