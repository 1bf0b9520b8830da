//! `smaccel speed`.

mod sm2;
mod sm4;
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

    /// Bytes a message [default: 32, or 16384 for SM4]
    #[arg(long, value_name = "BYTES", value_parser = count_up_to(MAX_BATCH_BYTES))]
    size: Option<usize>,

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
    sm2::WORKLOADS.iter().chain(sm4::WORKLOADS).chain(sm9::WORKLOADS)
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

    // SM4 has no batch operations, so a run of everything leaves it out unless single calls can serve.
    let allows_sm4 = options.backend != Backend::Cuda && options.batch.is_none_or(|batch| batch == 1);
    let chosen: Vec<&Workload> = match &options.operations[..] {
        [] => workloads().filter(|workload| allows_sm4 || !is_sm4(workload)).collect(),
        names => names.iter().filter_map(|name| workloads().find(|workload| workload.0 == name)).collect(),
    };
    ensure!(
        allows_sm4 || !chosen.iter().copied().any(is_sm4),
        "SM4 runs as one stream on the CPU: use --batch 1"
    );

    for workload @ (name, rounds) in chosen {
        let (single_calls, size) = (
            single_calls || is_sm4(workload),
            options.size.unwrap_or(if is_sm4(workload) { 16384 } else { 32 }),
        );
        let (batch, threads) =
            if single_calls { (1, 1) } else { (batch_size(options, &engine, threads, size)?, threads) };
        let mut timer = Timer::new(&engine, (!single_calls).then_some(batch), size, options.seconds);
        rounds(&mut timer).with_context(|| format!("timing {name}"))?;

        let (rate, used) = (timer.rate(), timer.backends_used());
        let names: Vec<&str> = used.iter().map(|backend| &*backend.name).collect();
        let isa = if is_sm4(workload) { sm4::isa()? } else { &used[0].isa };
        let bytes_per_sec = is_sm4(workload).then_some(rate * size as f64);
        if options.json {
            let mut line = serde_json::json!({
                "op": name, "backend": used[0].kind.to_string(), "isa": isa, "threads": threads, "batch": batch,
                "size": size, "ops_per_sec": rate, "ran_on": names, "device": used[0].description,
            });
            if let Some(bytes_per_sec) = bytes_per_sec {
                line["bytes_per_sec"] = bytes_per_sec.into();
            }
            writeln!(output, "{line}")?;
        } else {
            let figure =
                bytes_per_sec.map_or(format!("{rate:.0} ops/s"), |bytes| format!("{:.3}  GB/s", bytes / 1e9));
            writeln!(
                output,
                "{name:<22}{figure:>18}  {} ({isa}), batch {batch}, threads {threads}",
                names.join(" + ")
            )?;
        }
    }
    Ok(())
}

fn is_sm4(workload: &Workload) -> bool {
    workload.0.starts_with("sm4-")
}

fn batch_size(options: &Options, engine: &Engine, threads: usize, size: usize) -> Result<usize> {
    let fitting = (MAX_BATCH_BYTES / size as u64) as usize;
    let usual = if engine.backends().len() > 1 { 1 << 20 } else { 1024 * threads };
    let batch = options.batch.unwrap_or(usual.min(fitting / 8).max(1));
    ensure!(batch <= fitting, "--batch times --size must not exceed {MAX_BATCH_BYTES} bytes");
    Ok(batch)
}
