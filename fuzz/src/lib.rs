//! What the targets share.

pub mod round_trip;
pub mod seeds;
pub mod server_folder;
pub mod vectors;
