//! The `smaccel` program.

mod devices;
mod speed;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// SM2, SM4 and SM9 on CPU lanes and CUDA GPUs.
#[derive(Parser)]
#[command(name = "smaccel", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the backends, and why any is missing.
    Devices,
    /// Time the public API, and check a sample of the results.
    Speed(speed::Options),
}

fn main() -> ExitCode {
    let output = &mut io::stdout().lock();
    let outcome = match Arguments::parse().command {
        Command::Devices => devices::list(output),
        Command::Speed(options) => speed::run(&options, output),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("smaccel: {error:#}");
            ExitCode::FAILURE
        }
    }
}
