//! A running server's state: what a configuration makes, and what outlasts it.

use std::fs::File;
use std::net::SocketAddr;
use std::sync::Arc;

use smaccel::Engine;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::access::{Callers, Credential};
use crate::account::Accounts;
use crate::audit::{self, Trail};
use crate::config::{Config, StartError, ensure};
use crate::keys;
use crate::limits::Limits;
use crate::metrics::Metrics;
use crate::operations::Catalogue;
use crate::throttle::Throttle;
use crate::tls::Tls;

/// All that one configuration gives. A reload replaces it whole.
pub struct Setup {
    pub callers: Callers,
    pub tls: Option<Tls>,
    pub limits: Limits,
    pub audit: Option<audit::Policy>,
}

impl Setup {
    /// It changes nothing that a running server can see, so it may be thrown away.
    pub fn new(
        config: &Config,
        address: SocketAddr,
        engine: &Engine,
        metrics: &Metrics,
        accounts: &Accounts,
    ) -> Result<Self, StartError> {
        let limits = config.limits.among(config.clients.len());
        limits.check()?;
        let mut catalogue = Catalogue::new(engine, &limits, keys::load_all(config)?, metrics);
        let callers = Callers::new(config, &mut catalogue, accounts)?;
        let tls =
            config.tls.as_ref().map(|tls| Tls::new(tls, &config.files).map_err(|error| error.within("tls")));
        let audit = config.audit.as_ref().map(|audit| audit::Policy::new(audit, &config.files));
        let (tls, audit) = (tls.transpose()?, audit.transpose()?);
        ensure(
            address.ip().is_loopback() || tls.is_some() && callers.find(&Credential::Anonymous).is_none(),
            "listening beyond loopback needs TLS, and a credential for every client",
        )?;
        Ok(Self { callers, tls, limits, audit })
    }

    pub fn open_audit_file(&self) -> Result<Option<File>, StartError> {
        self.audit.as_ref().map(audit::Policy::open).transpose()
    }
}

pub struct Shared {
    pub current: watch::Sender<Arc<Setup>>,
    pub engine: Engine,
    pub metrics: Metrics,
    pub accounts: Arc<Accounts>,
    pub trail: Trail,
    /// For the log's lines about refusals, which a caller could otherwise make without end.
    pub refusal_lines: Throttle,
    /// First health says so, and then no more work is taken.
    pub stopping: CancellationToken,
    pub draining: CancellationToken,
}

impl Shared {
    pub fn setup(&self) -> Arc<Setup> {
        Arc::clone(&self.current.borrow())
    }

    pub fn limits(&self) -> Limits {
        self.current.borrow().limits
    }

    /// Counts, logs and audits a peer that could not authenticate.
    pub async fn refuse_stranger(&self, peer: SocketAddr, metric: &str, reason: &str) {
        self.metrics.count_refusal(metric);
        if let Some(left_out) = self.refusal_lines.take_line() {
            tracing::info!(%peer, reason, left_out, "could not authenticate");
        }
        if self.setup().audit.is_some() {
            self.trail.record_stranger(peer, reason).await;
        }
    }
}

impl Config {
    /// Finds whatever [`Server::bind`](crate::Server::bind) would refuse, short of its port. It writes nothing.
    pub fn check(&self, engine: &Engine) -> Result<(), StartError> {
        let setup = Setup::new(self, self.listen, engine, &Metrics::new(engine), &Accounts::default())?;
        setup.audit.as_ref().map_or(Ok(()), audit::Policy::check)
    }
}
