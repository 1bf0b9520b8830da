//! The program, as a user runs it.

mod enrol;
mod folder;
mod inspect;
mod partners;
mod released;
#[cfg(all(unix, feature = "service"))]
mod service;
#[cfg(target_os = "linux")]
mod shell;
mod sm2;
mod sm4;
mod sm9;
mod speed;
