//! Waits after every step, and adds up where the time goes. It is for `smaccel speed --phases`.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::device::Stream;
use super::watched::{Step, Watcher};
use crate::backend::Fault;
use crate::status::lock;

/// The time in copies and wipes, and the time in kernels.
pub type Phases = Arc<Mutex<[Duration; 2]>>;

impl Watcher for Mutex<[Duration; 2]> {
    fn after(&self, step: Step, start: Instant, stream: &mut dyn Stream) -> Result<(), Fault> {
        stream.host_buffers()?;
        lock(self)[usize::from(step == Step::Launch)] += start.elapsed();
        Ok(())
    }
}
