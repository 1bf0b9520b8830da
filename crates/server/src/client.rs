//! The Rust client.

use std::fmt;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt, stream};
use http_body_util::StreamBody;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use tonic::body::Body;
use tonic::codegen::Service;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Code, Status, Streaming, TimeoutExpired};

use crate::buffers::with_leads;
use crate::proto::generated::crypto_client::CryptoClient;
use crate::proto::{Request, Response};

const STREAM_WINDOW: u32 = 4 << 20;
const CONNECTION_WINDOW: u32 = 16 << 20;
const MAX_FRAME_LEN: u32 = 256 << 10;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const KEEP_ALIVE: (Duration, Duration) = (Duration::from_secs(30), Duration::from_secs(20));

/// Longer times are cut to this, so that a clock and `grpc-timeout` can hold them.
const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// One connection to a server, which it makes again if it breaks. Clones share it.
#[derive(Clone)]
pub struct Client {
    stub: CryptoClient<Connection>,
    authorization: Option<AsciiMetadataValue>,
    timeout: Option<Duration>,
    stream_timeout: Option<Duration>,
}

/// A request's extension, which tells the connection when to give up on the response's body.
#[derive(Clone, Copy)]
struct Deadline(Instant);

fn deadline_passed() -> Status {
    Status::deadline_exceeded("the call's deadline passed")
}

fn until(deadline: Option<Deadline>, body: Body) -> Body {
    let Some(Deadline(deadline)) = deadline else { return Body::new(StreamBody::new(with_leads(body))) };
    let (mut frames, mut passed) = (with_leads(body), Box::pin(sleep_until(deadline)));
    Body::new(StreamBody::new(stream::poll_fn(move |context| match frames.poll_next_unpin(context) {
        Poll::Pending => passed.poll_unpin(context).map(|()| Some(Err(deadline_passed()))),
        ready => ready,
    })))
}

#[derive(Clone)]
struct Connection(Channel);

impl Service<http::Request<Body>> for Connection {
    type Response = http::Response<Body>;
    type Error = tonic::transport::Error;
    type Future = BoxFuture<'static, Result<Self::Response, Self::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let deadline = request.extensions().get().copied();
        self.0.call(request).map_ok(move |response| response.map(|body| until(deadline, body))).boxed()
    }
}

/// A client's credentials, whom it trusts, and how long it waits.
#[derive(Clone, Default)]
#[must_use]
pub struct ClientBuilder {
    token: Option<String>,
    tls: Option<ClientTlsConfig>,
    connect_timeout: Option<Duration>,
    keep_alive: Option<(Duration, Duration)>,
    timeout: Option<Duration>,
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

    /// Gives up on connecting after this long, with `UNAVAILABLE`. The default is 20 s.
    pub fn connect_timeout(self, timeout: Duration) -> Self {
        Self { connect_timeout: Some(timeout.min(FOREVER)), ..self }
    }

    /// While a call is open, pings a server that has been silent for `interval`. If no reply comes within `timeout`,
    /// the connection's calls fail with `UNAVAILABLE`. The defaults are 30 s and 20 s.
    pub fn keep_alive(self, interval: Duration, timeout: Duration) -> Self {
        Self { keep_alive: Some((interval.min(FOREVER), timeout.min(FOREVER))), ..self }
    }

    /// Gives each [`call`](Client::call) and [`exchange`](Client::exchange) this long, after which it fails with
    /// `DEADLINE_EXCEEDED`. The server is told, and drops the work. By default there is no deadline. A stream
    /// has one only from [`Client::with_timeout`].
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout.min(FOREVER)), ..self }
    }

    /// Connects to an address such as `https://kms.example:50051`.
    pub async fn connect(&self, address: &str) -> Result<Client, Status> {
        let unusable =
            |error: tonic::transport::Error| Status::invalid_argument(format!("{address:?}: {error:?}"));
        let connect_timeout = self.connect_timeout.unwrap_or(CONNECT_TIMEOUT);
        let (ping_interval, ping_timeout) = self.keep_alive.unwrap_or(KEEP_ALIVE);
        // The endpoint's own timeouts cover the connections that replace the first.
        let mut endpoint = (Endpoint::from_shared(address.to_owned()).map_err(unusable)?)
            .connect_timeout(connect_timeout)
            .http2_keep_alive_interval(ping_interval)
            .keep_alive_timeout(ping_timeout)
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_frame_size(MAX_FRAME_LEN);
        if self.tls.is_some() != (endpoint.uri().scheme_str() == Some("https")) {
            return Err(Status::invalid_argument(
                "an https address needs an authority to trust, and an http one takes none",
            ));
        }
        if let Some(tls) = self.tls.clone() {
            endpoint = endpoint.tls_config(tls.timeout(connect_timeout)).map_err(unusable)?;
        }
        let authorization = self.token.as_deref().map(str::parse::<AsciiMetadataValue>).transpose();
        let mut authorization =
            authorization.map_err(|_| Status::invalid_argument("a token is one line of ASCII"))?;
        authorization.iter_mut().for_each(|value| value.set_sensitive(true));
        let channel = (timeout(connect_timeout, endpoint.connect()).await)
            .map_err(|_| Status::unavailable(format!("no connection to {address:?} in {connect_timeout:?}")))?
            .map_err(|error| Status::from_error(error.into()))?;
        Ok(Client {
            stub: CryptoClient::new(Connection(channel)).max_decoding_message_size(usize::MAX),
            authorization,
            timeout: self.timeout,
            stream_timeout: None,
        })
    }
}

impl Client {
    /// Options for a client.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }

    /// A client on the same connection, whose calls, exchanges and whole streams each have this long.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        let timeout = Some(timeout.min(FOREVER));
        Self { timeout, stream_timeout: timeout, ..self.clone() }
    }

    /// Sends one request. Check the status of each of its answers.
    pub async fn call(&self, request: Request) -> Result<Response, Status> {
        let (request, deadline) = self.prepared(request, self.timeout);
        within(deadline, self.stub.clone().call(request)).await
    }

    /// Sends many requests. Their responses come in any order, with their `id`.
    pub async fn stream(
        &self,
        requests: impl Stream<Item = Request> + Send + 'static,
    ) -> Result<Streaming<Response>, Status> {
        let (request, deadline) = self.prepared(requests, self.stream_timeout);
        within(deadline, self.stub.clone().stream(request)).await
    }

    /// Sends the two requests of a key exchange. The second depends on the first response, so feed them from a
    /// channel.
    pub async fn exchange(
        &self,
        requests: impl Stream<Item = Request> + Send + 'static,
    ) -> Result<Streaming<Response>, Status> {
        let (request, deadline) = self.prepared(requests, self.timeout);
        within(deadline, self.stub.clone().exchange(request)).await
    }

    fn prepared<T>(&self, message: T, timeout: Option<Duration>) -> (tonic::Request<T>, Option<Deadline>) {
        let mut request = tonic::Request::new(message);
        if let Some(value) = &self.authorization {
            request.metadata_mut().insert("authorization", value.clone());
        }
        let deadline = timeout.map(|timeout| {
            let deadline = Deadline(Instant::now() + timeout);
            request.set_timeout(timeout);
            request.extensions_mut().insert(deadline);
            deadline
        });
        (request, deadline)
    }
}

async fn within<T>(
    deadline: Option<Deadline>,
    call: impl Future<Output = Result<tonic::Response<T>, Status>>,
) -> Result<T, Status> {
    let outcome = match deadline {
        Some(Deadline(deadline)) => timeout_at(deadline, call).await.map_err(|_| deadline_passed())?,
        None => call.await,
    };
    // tonic has a timer of its own for the response's headers, and calls that a cancellation.
    outcome.map(tonic::Response::into_inner).map_err(|status| match status.code() {
        Code::Cancelled if status.message() == TimeoutExpired(()).to_string() => deadline_passed(),
        _ => status,
    })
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
