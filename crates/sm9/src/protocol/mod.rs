//! The standard's algorithms, each for up to eight items at once. A single call is a group of one.
//!
//! An item that must be refused still runs, with nothing to derive, and gets its error at the end. So it
//! changes neither its neighbours' results nor their nonces.

pub mod block_forms;
pub mod encrypt;
pub mod exchange;
pub mod extract;
pub mod parts;
pub mod sign;

mod steps;

pub use smaccel_curve::internals::only;
use smaccel_curve::internals::{each, with_retries};
