//! `smaccel speed`.

mod link;
mod packets;
mod report;
mod returning;
mod sm2;
mod sm4;
mod sm9;
mod timer;
mod wire;

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use packets::{Cipher, Memory};
use report::Row;
use smaccel::internals::operations;
use smaccel::sm4::Mode;
use smaccel::{BackendKind, Engine, EngineBuilder};
use timer::{Bench, Timer};

use crate::options::{Backend, count_up_to, parse_seconds};

/// The length of derived keys.
const KEY_LEN: usize = 32;

/// The most that XTS encrypts under one tweak.
const MAX_SECTOR_BYTES: usize = 16 << 20;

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

    /// Items a batch, or a list of sizes; a lone 1 times the single-call API [default: 1024 a thread, or 1048576 with a GPU; for SM4, 1]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = count_up_to(MAX_BATCH))]
    batch: Vec<usize>,

    /// Bytes a message; XTS takes no more than 16 MiB of them [default: 32; for SM4, 16384 a call, 1440 a packet, or 256 MiB for a stream in the engine]
    #[arg(long, value_name = "BYTES", value_parser = count_up_to(MAX_BATCH_BYTES))]
    size: Option<usize>,

    /// Where SM4's data is [default: pinned with a GPU, or else heap]
    #[arg(long, value_enum)]
    memory: Option<Memory>,

    /// Time to spend inside the timed calls, for each OP
    #[arg(long, value_name = "S", default_value = "1", value_parser = parse_seconds)]
    seconds: Duration,

    /// Run a GPU's steps one at a time, which is slower, and say how long each takes
    #[arg(long)]
    phases: bool,

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

/// A name, and the function that makes its keys and then runs rounds until the timer has enough.
type Workload = (&'static str, fn(&mut Timer<'_>) -> Result<()>);

fn workloads() -> impl Iterator<Item = &'static Workload> {
    [sm2::WORKLOADS, sm4::WORKLOADS, sm9::WORKLOADS, wire::WORKLOADS, returning::WORKLOADS]
        .into_iter()
        .flatten()
}

fn unwrapped<T>(results: Vec<Result<T, smaccel::Error>>) -> Result<Vec<T>> {
    Ok(results.into_iter().collect::<Result<_, _>>()?)
}

pub fn run(options: &Options, output: &mut impl Write) -> Result<()> {
    let is_alone = options.batch == [1] && options.backend != Backend::Cuda;
    let threads = options.threads.unwrap_or(std::thread::available_parallelism()?.get());
    let backend = if is_alone && options.memory.is_none() { Backend::Cpu } else { options.backend };
    let (builder, phases) = (Engine::builder().threads(threads), Arc::default());
    let builder = if options.phases { builder.time_gpu_phases(Arc::clone(&phases)) } else { builder };
    let bench = &Bench { engine: backend.engine(builder)?, phases };

    let needs_kernel = options.backend == Backend::Cuda || options.memory == Some(Memory::Device);
    let can_run = |name: &str| {
        !needs_kernel || operations().all(|operation| operation.label != name || operation.kernel.is_some())
    };
    let chosen: Vec<&Workload> = match &options.operations[..] {
        [] => workloads().filter(|workload| can_run(workload.0)).collect(),
        names => names.iter().filter_map(|name| workloads().find(|workload| workload.0 == name)).collect(),
    };
    for (name, _) in &chosen {
        ensure!(can_run(name), "{name} runs only on the CPU");
    }

    let batches: Vec<_> =
        if options.batch.is_empty() { vec![None] } else { options.batch.iter().copied().map(Some).collect() };
    for (workload, &batch) in
        chosen.into_iter().flat_map(|workload| batches.iter().map(move |batch| (workload, batch)))
    {
        let row = match sm4::cipher(workload.0) {
            Some(cipher) => time_cipher(options, bench, threads, workload, batch, cipher),
            None if is_alone => time_workload(options, bench, 1, workload, None, options.size.unwrap_or(32)),
            None => {
                let size = options.size.unwrap_or(32);
                let batch = batch_size(batch, &bench.engine, threads, size)?;
                time_workload(options, bench, threads, workload, Some(batch), size)
            }
        };
        let row = row.with_context(|| format!("timing {}", workload.0))?;
        writeln!(output, "{}", if options.json { row.to_json().to_string() } else { row.to_string() })?;
    }
    Ok(())
}

fn time_workload(
    options: &Options,
    bench: &Bench,
    threads: usize,
    (name, rounds): &Workload,
    batch: Option<usize>,
    size: usize,
) -> Result<Row> {
    let mut timer = Timer::new(bench, batch, size, options.seconds);
    rounds(&mut timer)?;
    timer.row(name, threads)
}

fn time_cipher(
    options: &Options,
    bench: &Bench,
    threads: usize,
    workload: &Workload,
    batch: Option<usize>,
    cipher: Cipher,
) -> Result<Row> {
    let engine = &bench.engine;
    let needs_engine =
        options.backend == Backend::Cuda || options.threads > Some(1) || options.memory.is_some();
    // CBC encryption is parallel only across packets, and so is GCM on a GPU.
    let needs_gpu = options.backend == Backend::Cuda || options.memory == Some(Memory::Device);
    let is_serial = cipher.mode == Mode::Cbc && !cipher.decrypts || cipher.mode == Mode::Gcm && needs_gpu;
    let batch = batch.unwrap_or(if is_serial && needs_engine { 1 << 16 } else { 1 });
    let size = options.size.unwrap_or(match batch {
        1 if needs_engine && !is_serial => 256 << 20,
        1 => 16384,
        _ => 1440,
    });
    let size = if matches!(cipher.mode, Mode::Xts(_)) { size.min(MAX_SECTOR_BYTES) } else { size };
    check_fits(batch, size)?;
    let memory =
        options.memory.unwrap_or(if engine.gpus().is_empty() { Memory::Heap } else { Memory::Pinned });

    let (mut row, memory) = if batch == 1 && !needs_engine {
        (time_workload(options, bench, 1, workload, None, size)?, Memory::Heap)
    } else {
        let mut timer = Timer::new(bench, Some(batch), size, options.seconds);
        let link_rate = packets::time(&mut timer, cipher, memory, batch, size)?;
        (Row { link_rate, ..timer.row(workload.0, threads)? }, memory)
    };
    row.memory = memory.to_possible_value().map(|value| value.get_name().into());
    if row.backends[0].kind == BackendKind::Cpu {
        (row.isa, row.link_rate) = (sm4::isa()?.into(), None);
    }
    Ok(row)
}

fn check_fits(batch: usize, size: usize) -> Result<()> {
    ensure!(
        batch as u64 * size as u64 <= MAX_BATCH_BYTES,
        "--batch times --size must not exceed {MAX_BATCH_BYTES} bytes"
    );
    Ok(())
}

fn batch_size(chosen: Option<usize>, engine: &Engine, threads: usize, size: usize) -> Result<usize> {
    let fitting = (MAX_BATCH_BYTES / size as u64) as usize;
    let usual = if engine.backends().len() > 1 { 1 << 20 } else { 1024 * threads };
    let batch = chosen.unwrap_or(usual.min(fitting / 8).max(1));
    check_fits(batch, size).map(|()| batch)
}
