//! Servers on loopback, called as a client would.

mod access;
mod audit;
mod client;
mod limits;
mod operations;
mod protocol;
mod raw;
mod registry;
mod reload;
mod rig;
mod sharing;
mod sm9_keys;
mod versions;
