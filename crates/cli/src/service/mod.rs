//! `smaccel serve` and `smaccel load`.

pub mod load;
pub mod serve;

mod heap;
mod log;
mod workloads;

use anyhow::Result;
use tokio::runtime::Runtime;

fn runtime() -> Result<Runtime> {
    heap::keep_freed_memory();
    Ok(Runtime::new()?)
}
