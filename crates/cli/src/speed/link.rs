//! Times a GPU's link both ways at once. Its rate drifts, and depends on where a buffer's pages are, so it is timed
//! between the cipher's calls and on the cipher's own buffers.

use std::panic::resume_unwind;
use std::time::{Duration, Instant};

use anyhow::Result;
use smaccel::{DeviceBuffer, Gpu};

pub struct Link {
    up: DeviceBuffer,
    down: DeviceBuffer,
    bytes: usize,
    elapsed: Duration,
}

impl Link {
    pub fn new(gpu: &Gpu, len: usize) -> Result<Self> {
        Ok(Self { up: gpu.buffer(len)?, down: gpu.buffer(len)?, bytes: 0, elapsed: Duration::ZERO })
    }

    pub fn time(&mut self, source: &[u8], target: &mut [u8]) -> Result<()> {
        let start = Instant::now();
        std::thread::scope(|scope| {
            let upload = scope.spawn(|| self.up.upload(source));
            self.down.download(target).and(upload.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })?;
        self.elapsed += start.elapsed();
        self.bytes += source.len();
        Ok(())
    }

    /// Bytes a second, each way.
    pub fn rate(&self) -> f64 {
        self.bytes as f64 / self.elapsed.as_secs_f64()
    }
}
