//! Servers on loopback, called as a client would.

mod access;
mod client;
mod limits;
mod operations;
mod rig;
mod sm9_keys;
mod versions;
