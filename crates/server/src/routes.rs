//! Authenticates each HTTP request, and sends it to its service.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt};
use http::header::CONTENT_TYPE;
use http::{HeaderValue, StatusCode};
use http_body_util::Limited;
use hyper::body::Incoming;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::body::Body;
use tonic::codec::EncodeBody;
use tonic::codegen::Service;

use crate::access::{Caller, Callers};
use crate::budget::{Budget, Charge};
use crate::buffers::SizingCodec;
use crate::calls::{self, Responses};
use crate::codec::Requests;
use crate::config::{Limits, StartError};
use crate::metrics::Metrics;
use crate::proto::DESCRIPTORS;

pub const SERVICE_NAME: &str = "smaccel.v1.Crypto";

/// For the whole of a call to health or to reflection.
const AUXILIARY_REQUEST_LEN: usize = 16 << 10;

pub type HttpRequest = http::Request<Incoming>;
pub type HttpResponse = http::Response<Body>;

/// One of tonic's ready-made services.
pub struct Auxiliary(Box<dyn Fn(HttpRequest) -> BoxFuture<'static, HttpResponse> + Send + Sync>);

impl Auxiliary {
    pub fn new<S>(service: S) -> Self
    where
        S: Service<
                http::Request<Limited<Incoming>>,
                Response = HttpResponse,
                Error = std::convert::Infallible,
            >,
        S: Clone + Send + Sync + 'static,
        S::Future: Send,
    {
        Self(Box::new(move |request| {
            let response =
                service.clone().call(request.map(|body| Limited::new(body, AUXILIARY_REQUEST_LEN)));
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
}

pub struct Routes {
    pub callers: Callers,
    pub limits: Limits,
    pub memory: Budget,
    pub streams: Budget,
    pub metrics: Metrics,
    pub health: Auxiliary,
    pub reflection: [Auxiliary; 2],
    pub draining: CancellationToken,
}

impl Routes {
    /// `on_authenticated` is called if the caller is known, and its charge is held for as long as the call is open.
    pub async fn answer(
        &self,
        request: HttpRequest,
        certified: Option<&Arc<Caller>>,
        on_authenticated: impl FnOnce() -> Charge,
    ) -> HttpResponse {
        let uri = request.uri().clone();
        let (service, method) =
            uri.path().trim_start_matches('/').split_once('/').unwrap_or((uri.path(), ""));
        // A load balancer has no credentials.
        if service == "grpc.health.v1.Health" {
            return self.health.0(request).await;
        }
        let Some(caller) = self.callers.authenticate(request.headers(), certified) else {
            self.metrics.count_refusal("unauthenticated");
            let mut response =
                Status::unauthenticated("give a known token or client certificate").into_http();
            *response.status_mut() =
                if service == "/metrics" { StatusCode::UNAUTHORIZED } else { StatusCode::OK };
            return response;
        };
        let in_use = on_authenticated();
        match service {
            SERVICE_NAME => {
                self.serve(method, caller, request, in_use).await.unwrap_or_else(Status::into_http)
            }
            "grpc.reflection.v1.ServerReflection" => self.reflection[0].0(request).await,
            "grpc.reflection.v1alpha.ServerReflection" => self.reflection[1].0(request).await,
            "/metrics" => typed(
                Body::new(self.metrics.render()),
                "application/openmetrics-text; version=1.0.0; charset=utf-8",
            ),
            _ => Status::unimplemented("there is no such service").into_http(),
        }
    }

    async fn serve(
        &self,
        method: &str,
        caller: Arc<Caller>,
        request: HttpRequest,
        in_use: Charge,
    ) -> Result<HttpResponse, Status> {
        let Some(slot) = self.streams.try_charge(1) else {
            self.metrics.count_refusal("streams");
            return Err(Status::resource_exhausted(format!(
                "the server has at most {} calls open",
                self.limits.streams
            )));
        };
        let requests = Requests::new(request.into_body(), &self.memory, self.limits);
        let responses: Responses = match method {
            "Call" => calls::call(&caller, requests).await?,
            "Stream" => calls::stream(caller, requests, self.draining.clone()),
            "Exchange" => calls::exchange(caller, requests),
            _ => return Err(Status::unimplemented("there is no such method")),
        };
        let held = (slot, in_use);
        let responses = responses.inspect(move |_| _ = &held);
        let encoder = SizingCodec::<_, ()>::default();
        Ok(typed(
            Body::new(EncodeBody::new_server(encoder, responses, None, Default::default(), None)),
            "application/grpc",
        ))
    }
}

fn typed(body: Body, content_type: &'static str) -> HttpResponse {
    let mut response = HttpResponse::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
