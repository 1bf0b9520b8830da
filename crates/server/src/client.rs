//! The Rust client.

use std::fmt;
use std::task::{Context, Poll};

use futures_util::future::MapOk;
use futures_util::{Stream, TryFutureExt};
use http_body_util::StreamBody;
use tonic::body::Body;
use tonic::codegen::Service;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Status, Streaming};

use crate::buffers::with_leads;
use crate::proto::generated::crypto_client::CryptoClient;
use crate::proto::{Request, Response};

const STREAM_WINDOW: u32 = 4 << 20;
const CONNECTION_WINDOW: u32 = 16 << 20;
const MAX_FRAME_LEN: u32 = 256 << 10;

/// One connection to a server, which it makes again if it breaks. Clones share it.
#[derive(Clone)]
pub struct Client {
    stub: CryptoClient<Connection>,
    authorization: Option<AsciiMetadataValue>,
}

#[derive(Clone)]
struct Connection(Channel);

impl Service<http::Request<Body>> for Connection {
    type Response = http::Response<Body>;
    type Error = tonic::transport::Error;
    type Future = MapOk<tonic::transport::channel::ResponseFuture, fn(Self::Response) -> Self::Response>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        self.0
            .call(request)
            .map_ok(|response| response.map(|body| Body::new(StreamBody::new(with_leads(body)))))
    }
}

/// A client's credentials, and whom it trusts.
#[derive(Clone, Default)]
#[must_use]
pub struct ClientBuilder {
    token: Option<String>,
    tls: Option<ClientTlsConfig>,
}

impl ClientBuilder {
    /// Authenticates with a bearer token.
    pub fn token(self, token: &str) -> Self {
        Self { token: Some(format!("Bearer {token}")), ..self }
    }

    /// Uses TLS, and trusts the authority of this PEM certificate.
    pub fn trust(self, certificate: &[u8]) -> Self {
        Self {
            tls: Some(self.tls.unwrap_or_default().ca_certificate(Certificate::from_pem(certificate))),
            ..self
        }
    }

    /// Authenticates with a PEM certificate and its key.
    pub fn identity(self, certificate: &[u8], key: &[u8]) -> Self {
        Self {
            tls: Some(self.tls.unwrap_or_default().identity(Identity::from_pem(certificate, key))),
            ..self
        }
    }

    /// Connects to an address such as `https://kms.example:50051`.
    pub async fn connect(&self, address: &str) -> Result<Client, Status> {
        let unusable =
            |error: tonic::transport::Error| Status::invalid_argument(format!("{address:?}: {error:?}"));
        let mut endpoint = (Endpoint::from_shared(address.to_owned()).map_err(unusable)?)
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_frame_size(MAX_FRAME_LEN);
        if self.tls.is_some() != (endpoint.uri().scheme_str() == Some("https")) {
            return Err(Status::invalid_argument(
                "an https address needs an authority to trust, and an http one takes none",
            ));
        }
        if let Some(tls) = self.tls.clone() {
            endpoint = endpoint.tls_config(tls).map_err(unusable)?;
        }
        let authorization = self.token.as_deref().map(str::parse::<AsciiMetadataValue>).transpose();
        let mut authorization =
            authorization.map_err(|_| Status::invalid_argument("a token is one line of ASCII"))?;
        authorization.iter_mut().for_each(|value| value.set_sensitive(true));
        let channel = endpoint.connect().await.map_err(|error| Status::from_error(error.into()))?;
        Ok(Client {
            stub: CryptoClient::new(Connection(channel)).max_decoding_message_size(usize::MAX),
            authorization,
        })
    }
}

impl Client {
    /// Options for a client.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }

    /// Sends one request. Check the status of each of its answers.
    pub async fn call(&self, request: Request) -> Result<Response, Status> {
        self.stub.clone().call(self.authorized(request)).await.map(tonic::Response::into_inner)
    }

    /// Sends many requests. Their responses come in any order, with their `id`.
    pub async fn stream(
        &self,
        requests: impl Stream<Item = Request> + Send + 'static,
    ) -> Result<Streaming<Response>, Status> {
        self.stub.clone().stream(self.authorized(requests)).await.map(tonic::Response::into_inner)
    }

    /// Sends the two requests of a key exchange. The second depends on the first response, so feed them from a
    /// channel.
    pub async fn exchange(
        &self,
        requests: impl Stream<Item = Request> + Send + 'static,
    ) -> Result<Streaming<Response>, Status> {
        self.stub.clone().exchange(self.authorized(requests)).await.map(tonic::Response::into_inner)
    }

    fn authorized<T>(&self, message: T) -> tonic::Request<T> {
        let mut request = tonic::Request::new(message);
        if let Some(value) = &self.authorization {
            request.metadata_mut().insert("authorization", value.clone());
        }
        request
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Client").finish_non_exhaustive()
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ClientBuilder").finish_non_exhaustive()
    }
}
