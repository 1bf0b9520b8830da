//! Starts, accepts connections, and drains.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use smaccel::Engine;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::account::Accounts;
use crate::audit::Trail;
use crate::auxiliary::Auxiliary;
use crate::budget::Budget;
use crate::config::{Config, StartError};
use crate::connection::{self, Place, WIDE_CONNECTIONS};
use crate::lobby::Lobby;
use crate::metrics::Metrics;
use crate::reload::Reloader;
use crate::routes::{Routes, SERVICE_NAME};
use crate::setup::{Setup, Shared};

/// For when the process is out of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// A server that has its keys and its port.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    routes: Arc<Routes>,
    health: HealthReporter,
    reloader: Reloader,
    unauthenticated: Lobby,
    wide_windows: Budget,
}

impl Server {
    /// Loads the keys, checks the grants, opens the audit file, and listens.
    ///
    /// # Errors
    ///
    /// Among others, if the address is not loopback and there is no TLS, or a client needs no credential.
    pub async fn bind(config: Config, engine: Engine) -> Result<Self, StartError> {
        let (mut metrics, accounts) = (Metrics::new(&engine), Arc::<Accounts>::default());
        let (setup, trail) =
            (Setup::new(&config, config.listen, &engine, &metrics, &accounts)?, Trail::start()?);
        trail.switch_to(setup.open_audit_file()?);
        accounts.budgets.set(&setup.limits);
        let (unauthenticated, auxiliary_calls) = (Lobby::default(), Lobby::default());
        metrics.watch_limits(
            &accounts,
            [("unauthenticated_connections", &unauthenticated), ("auxiliary_calls", &auxiliary_calls)],
        );
        let shared = Arc::new(Shared {
            current: watch::Sender::new(Arc::new(setup)),
            engine,
            metrics,
            accounts,
            trail,
            refusal_lines: Default::default(),
            stopping: CancellationToken::new(),
            draining: CancellationToken::new(),
        });

        let (health, service) = tonic_health::server::health_reporter();
        health.set_service_status(SERVICE_NAME, ServingStatus::Serving).await;
        let reloader =
            Reloader { shared: Arc::clone(&shared), listen: config.listen, one_at_a_time: Arc::default() };
        let routes = Arc::new(Routes {
            shared,
            health: Auxiliary::new(service),
            reflection: Auxiliary::reflection()?,
            auxiliary_calls,
        });

        let listening = |error| StartError::new(format_args!("listening on {}: {error}", config.listen));
        let listener = TcpListener::bind(config.listen).await.map_err(listening)?;
        let (address, wide_windows) =
            (listener.local_addr().map_err(listening)?, Budget::new(WIDE_CONNECTIONS));
        Ok(Self { listener, address, routes, health, reloader, unauthenticated, wide_windows })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A handle that changes its configuration while it runs.
    pub fn reloader(&self) -> Reloader {
        self.reloader.clone()
    }

    /// Serves until `stop` is ready, and for `notice_seconds` more while health says that it is not serving. Then it
    /// takes no more work, answers what it has taken, and returns.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let (mut tasks, shared) = (JoinSet::new(), &self.routes.shared);
        let seconds = |count: u32| Duration::from_secs(count.into());
        let mut notice_given = std::pin::pin!(async {
            stop.await;
            tracing::info!("stopping");
            shared.stopping.cancel();
            for service in ["", SERVICE_NAME] {
                self.health.set_service_status(service, ServingStatus::NotServing).await;
            }
            sleep(seconds(shared.limits().notice_seconds)).await;
        });
        loop {
            tokio::select! {
                () = &mut notice_given => break,
                Some(_) = tasks.join_next() => {}
                accepted = self.listener.accept() => match accepted {
                    Ok((stream, address)) => self.admit(stream, address, &mut tasks),
                    Err(error) => {
                        tracing::warn!(%error, "could not accept a connection");
                        sleep(ACCEPT_PAUSE).await;
                    }
                },
            }
        }

        tracing::info!("draining");
        drop(self.listener);
        shared.draining.cancel();
        let drained = async { while tasks.join_next().await.is_some() {} };
        match timeout(seconds(shared.limits().drain_seconds), drained).await {
            Ok(()) => tracing::info!("drained"),
            Err(_) => tracing::warn!(connections = tasks.len(), "out of time to drain"),
        }
    }

    fn admit(&self, stream: TcpStream, address: SocketAddr, tasks: &mut JoinSet<()>) {
        let Ok(()) = stream.set_nodelay(true) else { return };
        let (shared, eviction) = (Arc::clone(&self.routes.shared), CancellationToken::new());
        let place =
            Place::new(self.unauthenticated.enter(shared.limits().unauthenticated_connections, &eviction));
        let served =
            connection::greet(stream, address, place, Arc::clone(&self.routes), self.wide_windows.clone());
        tasks.spawn(async move {
            if eviction.run_until_cancelled(served).await.is_none() {
                shared.metrics.count_refusal("unauthenticated_connections");
            }
        });
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
