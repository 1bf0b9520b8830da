//! The program, as a user runs it.

mod enrol;
mod folder;
mod inspect;
#[cfg(all(unix, feature = "service"))]
mod manual;
mod mistaken;
#[cfg(all(unix, feature = "service"))]
mod operating;
mod partners;
mod released;
mod reports;
#[cfg(all(unix, feature = "service"))]
mod service;
#[cfg(target_os = "linux")]
mod shell;
mod sm2;
mod sm4;
mod sm9;
mod speed;
