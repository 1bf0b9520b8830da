//! The standard's algorithms, each for up to eight items at once. A single call is a group of one.
//!
//! An item that must be refused still runs, with nothing to derive, and gets its error at the end.

pub mod encrypt;
pub mod exchange;
pub mod keys;
pub mod parts;
pub mod sign;
