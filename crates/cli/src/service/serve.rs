//! `smaccel serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args};
use smaccel::Engine;
use smaccel_server::{Config, Reloader, Server, StartError};
use tracing::Level;

use super::{heap, log};
use crate::options::Backend;
use crate::output::say;

#[derive(Args, Clone)]
#[command(group(ArgGroup::new("source").required(true)))]
pub struct Options {
    /// The keys, clients and limits, in TOML. SIGHUP reads it again
    #[arg(long, value_name = "FILE", group = "source")]
    config: Option<PathBuf>,

    /// Serve throw-away keys to anyone on this machine
    #[arg(long, group = "source")]
    dev: bool,

    /// Only check that file, and all that it names
    #[arg(long)]
    check: bool,

    /// [default: the file's, or 127.0.0.1:50051]
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,

    /// Where batches run
    #[arg(long, value_enum, default_value_t = Backend::Auto)]
    backend: Backend,

    /// Leave only verification to the GPUs
    #[arg(long)]
    keep_secrets_off_gpus: bool,

    /// error, warn, info, or debug for a line a request
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log: Level,
}

impl Options {
    fn config(&self) -> Result<Config, StartError> {
        let mut config = self.config.as_ref().map_or_else(|| Ok(Config::dev()), Config::load)?;
        if let Some(address) = self.listen {
            config = config.listen_on(address);
        }
        Ok(if self.backend == Backend::Cuda { config.queue_everything() } else { config })
    }
}

pub fn run(options: &Options) -> Result<()> {
    let (runtime, _log) = (super::runtime()?, log::start(options.log)?);
    let (config, builder) = (options.config()?, Engine::builder());
    if options.check {
        config.check(&Backend::Cpu.engine(builder)?)?;
        return say("the configuration is valid");
    }
    let builder = if options.keep_secrets_off_gpus { builder.keep_secrets_off_gpus() } else { builder };
    let engine = options.backend.engine(builder)?;
    for backend in engine.backends() {
        tracing::info!(backend.name, backend.description, backend.isa, "backend");
    }

    heap::trim_from_now_on()?;
    let served = runtime.block_on(async {
        let server = Server::bind(config, engine.clone()).await?;
        let stop = obey_signals(options, server.reloader())?;
        say(&format!("listening on {}", server.address()))?;
        server.run(stop).await;
        engine.backends().iter().for_each(|backend| tracing::info!(backend.name, backend.items, "total"));
        Ok(())
    });
    // A reload may be stuck on a file.
    runtime.shutdown_background();
    served
}

/// Reloads on SIGHUP from now on. The result is ready on SIGINT or SIGTERM.
#[cfg(unix)]
fn obey_signals(options: &Options, reloader: Reloader) -> Result<impl Future<Output = ()> + use<>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut hang_ups, options) = (signal(SignalKind::hangup())?, options.clone());
    tokio::spawn(async move {
        while hang_ups.recv().await.is_some() {
            let options = options.clone();
            match options.config {
                // It logs its own outcome.
                Some(_) => _ = reloader.reload(move || options.config()).await,
                None => tracing::info!("--dev has no file to reload"),
            }
        }
    });
    let (mut interrupts, mut terminations) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupts.recv() => {}
            _ = terminations.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn obey_signals(_: &Options, _: Reloader) -> Result<impl Future<Output = ()> + use<>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
