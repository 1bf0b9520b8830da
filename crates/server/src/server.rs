//! Starts, accepts connections, and drains.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use smaccel::Engine;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::access::Callers;
use crate::budget::Budget;
use crate::config::{Config, StartError, ensure};
use crate::metrics::Metrics;
use crate::operations::Catalogue;
use crate::routes::{Auxiliary, Routes, SERVICE_NAME};
use crate::{connection, keys, tls};

/// This many connections past the limit are told so. Further ones are closed at once.
const REFUSED_CONNECTIONS: usize = 64;

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

/// For when the process is out of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// A server that has its keys and its port.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
    routes: Arc<Routes>,
    health: HealthReporter,
    connections: Budget,
}

impl Server {
    /// Loads the keys, checks the grants, and listens.
    ///
    /// # Errors
    ///
    /// Among others, if the address is not loopback and there is no TLS, or a client needs no credential.
    pub async fn bind(config: Config, engine: Engine) -> Result<Self, StartError> {
        let (limits, mut metrics) = (config.limits, Metrics::new(&engine));
        limits.check()?;
        let callers =
            Callers::new(&config, &mut Catalogue::new(&engine, &limits, keys::load_all(&config)?, &metrics))?;
        let tls = config
            .tls
            .as_ref()
            .map(|tls| tls::acceptor(tls, &config.files))
            .transpose()
            .map_err(|error| error.within("tls"))?;
        ensure(
            config.listen.ip().is_loopback() || tls.is_some() && !callers.has_anonymous(),
            "listening beyond loopback needs TLS, and a credential for every client",
        )?;

        let [memory, streams, connections] =
            [limits.memory_bytes, limits.streams, limits.connections].map(Budget::new);
        metrics.watch_budgets([
            ("memory_bytes", &memory),
            ("streams", &streams),
            ("connections", &connections),
        ]);
        let (health, service) = tonic_health::server::health_reporter();
        health.set_service_status(SERVICE_NAME, ServingStatus::Serving).await;
        let (reflection, draining) = (Auxiliary::reflection()?, CancellationToken::new());
        let routes = Routes {
            callers,
            limits,
            memory,
            streams,
            metrics,
            health: Auxiliary::new(service),
            reflection,
            draining,
        };

        let listening = |error| StartError::new(format_args!("listening on {}: {error}", config.listen));
        let listener = TcpListener::bind(config.listen).await.map_err(listening)?;
        let address = listener.local_addr().map_err(listening)?;
        Ok(Self { listener, address, tls, routes: Arc::new(routes), health, connections })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` is ready. Then it takes no more work, answers what it has taken, and returns.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let (mut tasks, refused) = (JoinSet::new(), Budget::new(REFUSED_CONNECTIONS));
        let mut stop = std::pin::pin!(stop);
        loop {
            tokio::select! {
                () = &mut stop => break,
                Some(_) = tasks.join_next() => {}
                accepted = self.listener.accept() => match accepted {
                    Ok((stream, _)) => self.admit(stream, &refused, &mut tasks),
                    Err(error) => {
                        tracing::warn!(%error, "could not accept a connection");
                        tokio::time::sleep(ACCEPT_PAUSE).await;
                    }
                },
            }
        }

        tracing::info!("draining");
        drop(self.listener);
        for service in ["", SERVICE_NAME] {
            self.health.set_service_status(service, ServingStatus::NotServing).await;
        }
        self.routes.draining.cancel();
        let drain_time = Duration::from_secs(self.routes.limits.drain_seconds.into());
        match timeout(drain_time, async { while tasks.join_next().await.is_some() {} }).await {
            Ok(()) => tracing::info!("drained"),
            Err(_) => tracing::warn!(connections = tasks.len(), "out of time to drain"),
        }
    }

    fn admit(&self, stream: TcpStream, refused: &Budget, tasks: &mut JoinSet<()>) {
        let slot = self.connections.try_charge(1);
        let is_admitted = slot.is_some();
        if !is_admitted {
            self.routes.metrics.count_refusal("connections");
        }
        let (Some(slot), Ok(())) = (slot.or_else(|| refused.try_charge(1)), stream.set_nodelay(true)) else {
            return;
        };
        let (routes, tls) = (Arc::clone(&self.routes), self.tls.clone());
        tasks.spawn(async move {
            let _held = slot;
            let Some(tls) = tls else { return connection::serve(stream, routes, None, is_admitted).await };
            let handshake = timeout(HANDSHAKE_TIME.min(routes.limits.client_time()), tls.accept(stream));
            match routes.draining.run_until_cancelled(handshake).await {
                Some(Ok(Ok(stream))) => {
                    let certificate = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
                    let certified =
                        certificate.and_then(|certificate| routes.callers.by_certificate(certificate));
                    connection::serve(stream, routes, certified, is_admitted).await;
                }
                Some(Ok(Err(error))) => tracing::info!(%error, "a TLS handshake failed"),
                _ => {}
            }
        });
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
