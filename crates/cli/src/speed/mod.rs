//! `smaccel speed`.

mod sm2;
mod sm9;
mod timer;

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, RangedU64ValueParser};
use clap::{Args, ValueEnum};
use smaccel::scheduler::Always;
use smaccel::{BackendKind, Engine, EngineBuilder};
use timer::Timer;

/// The length of derived keys.
const KEY_LEN: usize = 32;

const MAX_BATCH: u64 = 1 << 24;

/// The most bytes of messages in one batch.
const MAX_BATCH_BYTES: u64 = 1 << 31;

#[derive(Args)]
pub struct Options {
    /// What to time [default: everything]
    #[arg(value_name = "OP", value_parser = PossibleValuesParser::new(workloads().map(|workload| workload.0)))]
    operations: Vec<String>,

    /// Where batches run
    #[arg(long, value_enum, default_value_t = Backend::Auto)]
    backend: Backend,

    /// CPU threads [default: one a core]
    #[arg(long, value_name = "N", value_parser = count_up_to(EngineBuilder::MAX_THREADS as u64))]
    threads: Option<usize>,

    /// Items a batch; 1 times the single-call API [default: 1024 a thread, or 1048576 with a GPU]
    #[arg(long, value_name = "N", value_parser = count_up_to(MAX_BATCH))]
    batch: Option<usize>,

    /// Bytes a message
    #[arg(long, value_name = "BYTES", default_value_t = 32, value_parser = count_up_to(MAX_BATCH_BYTES))]
    size: usize,

    /// Time to spend inside the timed calls, for each OP
    #[arg(long, value_name = "S", default_value = "1", value_parser = parse_seconds)]
    seconds: Duration,

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Backend {
    Cpu,
    Cuda,
    Auto,
}

/// A name, and the function that makes its keys and then runs rounds until the timer has enough.
type Workload = (&'static str, fn(&mut Timer<'_>) -> Result<()>);

fn workloads() -> impl Iterator<Item = &'static Workload> {
    sm2::WORKLOADS.iter().chain(sm9::WORKLOADS)
}

fn unwrapped<T>(results: Vec<Result<T, smaccel::Error>>) -> Result<Vec<T>> {
    Ok(results.into_iter().collect::<Result<_, _>>()?)
}

fn count_up_to(limit: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=limit)
}

fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

pub fn run(options: &Options, output: &mut impl Write) -> Result<()> {
    let single_calls = options.batch == Some(1) && options.backend != Backend::Cuda;
    let threads =
        if single_calls { 1 } else { options.threads.unwrap_or(std::thread::available_parallelism()?.get()) };
    let builder = Engine::builder().threads(threads);
    let engine = match options.backend {
        Backend::Cuda => builder.scheduler(Always::new(BackendKind::Cuda)),
        Backend::Auto if !single_calls => builder,
        _ => builder.cpu_only(),
    }
    .build()?;

    let fitting = (MAX_BATCH_BYTES / options.size as u64) as usize;
    let usual = if engine.backends().len() > 1 { 1 << 20 } else { 1024 * threads };
    let batch = options.batch.unwrap_or(usual.min(fitting / 8).max(1));
    ensure!(batch <= fitting, "--batch times --size must not exceed {MAX_BATCH_BYTES} bytes");

    let chosen: Vec<&Workload> = match &options.operations[..] {
        [] => workloads().collect(),
        names => names.iter().filter_map(|name| workloads().find(|workload| workload.0 == name)).collect(),
    };
    for (name, workload) in chosen {
        let mut timer = Timer::new(&engine, (!single_calls).then_some(batch), options.size, options.seconds);
        workload(&mut timer).with_context(|| format!("timing {name}"))?;
        let (rate, used) = (timer.rate(), timer.backends_used());
        let names: Vec<&str> = used.iter().map(|backend| &*backend.name).collect();
        let (backend, isa) = (used[0].kind.to_string(), &used[0].isa);
        if options.json {
            let line = serde_json::json!({
                "op": name, "backend": backend, "isa": isa, "threads": threads, "batch": batch,
                "size": options.size, "ops_per_sec": rate, "ran_on": names, "device": used[0].description,
            });
            writeln!(output, "{line}")?;
        } else {
            writeln!(
                output,
                "{name:<22}{rate:>12.0} ops/s  {} ({isa}), batch {batch}, threads {threads}",
                names.join(" + ")
            )?;
        }
    }
    Ok(())
}
