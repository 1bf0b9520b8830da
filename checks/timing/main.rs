//! Looks for branches, addresses and times that secrets decide. `docs/testing.md` has the commands.

mod case;
#[path = "../../tests/common/mod.rs"]
mod common;
mod kernels;
mod planted;
mod secrets;
mod sm2;
mod sm4;
mod sm9;
mod statistics;
mod valgrind;

use std::process::ExitCode;
use std::time::Duration;

use secrets::Class;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let passed = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["valgrind"] => Some(valgrind::check()),
        ["statistics", seconds, ref names @ ..] => {
            seconds.parse().ok().map(|seconds| statistics::check(Duration::from_secs(seconds), names))
        }
        ["kernels", "fixed"] => Some(kernels::launch_all(Class::Fixed)),
        ["kernels", "random"] => Some(kernels::launch_all(Class::Random)),
        _ => None,
    };
    let Some(passed) = passed else {
        eprintln!("usage: timing valgrind | statistics SECONDS [CASE...] | kernels fixed|random");
        return ExitCode::from(2);
    };
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
