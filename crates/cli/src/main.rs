//! The `smaccel` program.

mod any_key;
mod claims;
mod devices;
mod digest;
mod enrol;
mod hint;
mod input;
mod inspect;
mod key_options;
mod memory;
mod notice;
mod options;
mod output;
mod password;
#[cfg(feature = "service")]
mod service;
mod signals;
mod sm2;
mod sm3;
mod sm4;
mod sm9;
mod speed;
mod streams;
mod unfinished;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use smaccel::{Error, ErrorKind};

/// SM2, SM4 and SM9 on CPU lanes and CUDA GPUs
#[derive(Parser)]
#[command(name = "smaccel", version)]
#[command(
    after_help = "The exit status is 0 for success, 1 for a failed check, and 2 for unusable input or output."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Keys, signatures and encryption
    #[command(subcommand)]
    Sm2(sm2::Command),
    /// Hash files
    Sm3(sm3::Options),
    /// Encrypt under a shared key
    #[command(subcommand)]
    Sm4(sm4::Command),
    /// Identity-based keys, signatures and encryption
    #[command(subcommand)]
    Sm9(sm9::Command),
    /// Say what a key, a signature or a ciphertext is, and which profile fits it
    Inspect(inspect::Options),
    /// Run the gRPC service
    #[cfg(feature = "service")]
    Serve(service::serve::Options),
    /// Put load on a service, check its answers, and report its rate and latency
    #[cfg(feature = "service")]
    Load(service::load::Options),
    /// List the backends, and why any is missing
    Devices,
    /// Time the public API, and check a sample of the results
    Speed(speed::Options),
}

const FAILED_CHECK: u8 = 1;
const UNUSABLE_INPUT: u8 = 2;

/// A result that the program checked, and found wrong.
#[derive(Debug)]
struct WrongResult(String);

impl std::fmt::Display for WrongResult {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} is wrong", self.0)
    }
}

impl std::error::Error for WrongResult {}

fn wrong_result(what: impl Into<String>) -> WrongResult {
    WrongResult(what.into())
}

fn run() -> Result<()> {
    let mut grammar = Arguments::command();
    let matches = match grammar.try_get_matches_from_mut(std::env::args_os()) {
        Ok(matches) => matches,
        Err(misuse) if misuse.use_stderr() => misuse.exit(),
        Err(help) => return output::report(|_| help.print().context("writing standard output")),
    };
    claims::check(&grammar, &matches)?;
    match Arguments::from_arg_matches(&matches)?.command {
        Command::Sm2(command) => sm2::run(command),
        Command::Sm3(options) => sm3::run(&options),
        Command::Sm4(command) => sm4::run(command),
        Command::Sm9(command) => sm9::run(command),
        Command::Inspect(options) => inspect::run(&options),
        #[cfg(feature = "service")]
        Command::Serve(options) => service::serve::run(&options),
        #[cfg(feature = "service")]
        Command::Load(options) => service::load::run(options),
        Command::Devices => output::report(|writer| devices::list(writer)),
        Command::Speed(options) => output::report(|writer| speed::run(&options, writer)),
    }
}

fn main() -> ExitCode {
    memory::report_failed_threads();
    let Err(error) = run() else { return ExitCode::SUCCESS };
    notice::tell(format_args!("smaccel: {}", hint::message(&error)));
    if let Some(hint) = hint::of(&error) {
        notice::tell(format_args!("hint: {hint}"));
    }
    ExitCode::from(match error.downcast_ref().copied().map(Error::kind) {
        Some(ErrorKind::FailedCheck) => FAILED_CHECK,
        _ if error.is::<WrongResult>() => FAILED_CHECK,
        _ => UNUSABLE_INPUT,
    })
}
