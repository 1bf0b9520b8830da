//! Changes a running server's configuration.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use tokio::sync::Mutex;

use crate::config::{Config, StartError};
use crate::setup::{Setup, Shared};

/// Gives a running server new keys, clients, tokens, certificates and limits. Clones are the same handle.
///
/// ```no_run
/// # async fn on_change(reloader: smaccel_server::Reloader) -> Result<(), smaccel_server::StartError> {
/// reloader.reload(|| smaccel_server::Config::load("kms.toml")).await
/// # }
/// ```
#[derive(Clone)]
pub struct Reloader {
    pub(crate) shared: Arc<Shared>,
    /// As it was configured, which for port 0 is not as it was bound.
    pub(crate) listen: SocketAddr,
    pub(crate) one_at_a_time: Arc<Mutex<()>>,
}

impl Reloader {
    /// Calls `load` where it may block, and puts its configuration in force for every later request. Calls under a
    /// credential that it lacks are ended, and no other is disturbed. The address cannot change.
    ///
    /// # Errors
    ///
    /// Why the old configuration stays. Either way the audit file is opened again, and records the attempt.
    pub async fn reload(
        &self,
        load: impl FnOnce() -> Result<Config, StartError> + Send + 'static,
    ) -> Result<(), StartError> {
        let (this, turn) = (self.clone(), Arc::clone(&self.one_at_a_time).lock_owned().await);
        let reloading = tokio::task::spawn_blocking(move || {
            let (_turn, shared) = (turn, &this.shared);
            let was_audited = shared.setup().audit.is_some();
            let outcome = load().and_then(|config| this.replace(&config));
            match &outcome {
                Ok(()) => tracing::info!("reloaded"),
                Err(error) => {
                    tracing::error!(%error, "could not reload; the old configuration stays");
                    match shared.setup().open_audit_file() {
                        Ok(file) => shared.trail.switch_to(file),
                        Err(error) => tracing::error!(%error, "the old audit file stays open"),
                    }
                }
            }
            shared.metrics.count_reload(outcome.is_ok());
            (outcome, was_audited || shared.setup().audit.is_some())
        });
        let (outcome, is_audited) = reloading.await.map_err(StartError::new)?;
        if is_audited {
            self.shared.trail.record_reload(outcome.as_ref().err()).await;
        }
        outcome
    }

    fn replace(&self, config: &Config) -> Result<(), StartError> {
        let Shared { engine, metrics, accounts, trail, current, .. } = &*self.shared;
        let setup = Setup::new(config, self.listen, engine, metrics, accounts)?;
        trail.switch_to(setup.open_audit_file()?);
        if config.listen != self.listen {
            tracing::warn!("a new address to listen on takes a restart");
        }
        accounts.budgets.set(&setup.limits);
        current.send_replace(Arc::new(setup));
        Ok(())
    }
}

impl fmt::Debug for Reloader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Reloader").finish_non_exhaustive()
    }
}
