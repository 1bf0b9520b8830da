//! `smaccel serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args};
use smaccel::Engine;
use smaccel_server::{Config, Server};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::options::Backend;
use crate::output::say;
use crate::signals;

#[derive(Args)]
#[command(group(ArgGroup::new("source").required(true)))]
pub struct Options {
    /// The keys, clients and limits, in TOML
    #[arg(long, value_name = "FILE", group = "source")]
    config: Option<PathBuf>,

    /// Serve throw-away keys to anyone on this machine
    #[arg(long, group = "source")]
    dev: bool,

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

pub fn run(options: &Options) -> Result<()> {
    let runtime = super::runtime()?;
    // At their finer levels, the HTTP libraries would log headers, and so tokens.
    let own = Targets::new().with_target("smaccel", options.log);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
        .with(own)
        .init();

    let mut config = options.config.as_ref().map_or_else(|| Ok(Config::dev()), Config::load)?;
    if let Some(address) = options.listen {
        config = config.listen_on(address);
    }
    if matches!(options.backend, Backend::Cuda) {
        config = config.queue_everything();
    }
    let builder = Engine::builder();
    let engine = options.backend.engine(if options.keep_secrets_off_gpus {
        builder.keep_secrets_off_gpus()
    } else {
        builder
    })?;
    for backend in engine.backends() {
        tracing::info!(backend.name, backend.description, backend.isa, "backend");
    }

    let (signalled, mut stops) = tokio::sync::mpsc::unbounded_channel();
    signals::on_stop(move || _ = signalled.send(()))?;
    runtime.block_on(async {
        let server = Server::bind(config, engine.clone()).await?;
        say(&format!("listening on {}", server.address()))?;
        server.run(async { _ = stops.recv().await }).await;
        engine.backends().iter().for_each(|backend| tracing::info!(backend.name, backend.items, "total"));
        Ok(())
    })
}
