//! Servers on loopback, called as a client would.

mod access;
mod limits;
mod operations;
mod rig;
mod sm9_keys;
