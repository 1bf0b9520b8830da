//! What the examples share: reading a count, and printing rates.

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use smaccel::Engine;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

const DEFAULT_COUNT: usize = 10_000;
const MAX_COUNT: usize = 10_000_000;

/// Lists the engine's backends, and runs `example` for the number of `things` that the argument gives.
pub fn run(things: &str, example: impl FnOnce(&Engine, usize) -> Result<()>) -> ExitCode {
    let outcome = count(things).and_then(|count| {
        let engine = Engine::new();
        for backend in engine.backends() {
            println!("{}: {} ({})", backend.name, backend.description, backend.isa);
        }
        engine.missing_backends().iter().for_each(|missing| println!("{missing}"));
        println!("\n{count} {things}");
        example(&engine, count)
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn count(things: &str) -> Result<usize> {
    let Some(argument) = std::env::args_os().nth(1) else { return Ok(DEFAULT_COUNT) };
    let count = argument.to_string_lossy().replace([',', '_'], "").parse().ok();
    count
        .filter(|count| (1..=MAX_COUNT).contains(count))
        .ok_or(format!("{argument:?} is not a number of {things} from 1 to {MAX_COUNT}").into())
}

/// Runs one batch, and prints its rate and the backends whose counters moved.
pub fn stage<T>(engine: &Engine, name: &str, batch: impl FnOnce() -> Vec<T>) -> Vec<T> {
    let (before, start) = (engine.backends(), Instant::now());
    let results = batch();
    let rate = results.len() as f64 / start.elapsed().as_secs_f64();
    let used = engine.backends().into_iter().zip(before).filter(|(after, before)| after.items > before.items);
    println!(
        "{name:<22}{rate:>12.0} a second on {}",
        used.map(|(backend, _)| backend.name).collect::<Vec<_>>().join(" + ")
    );
    results
}

pub fn all<T>(results: Vec<std::result::Result<T, smaccel::Error>>) -> Result<Vec<T>> {
    Ok(results.into_iter().collect::<std::result::Result<_, _>>()?)
}

pub fn confirm(holds: bool, claim: &str) -> Result<()> {
    if !holds {
        return Err(format!("it is not true that {claim}").into());
    }
    println!("  {claim}");
    Ok(())
}
