//! Batches of SM4 packets.

use std::time::Instant;

use smaccel_sm4::Packet;
use smaccel_sm4::internals::{Checked, Outcome, PacketCipher, Segment};

use super::{CPU, Dispatcher, Share, mean_bytes};
use crate::Error;
use crate::backend::Fault;
use crate::cpu::{CpuBackend, Workers};
use crate::cuda::CudaBackend;
use crate::cuda::sm4::Sm4Kernel;
use crate::ops::Sm4Packets;
use crate::pinned::pinned_bytes_from;
use crate::scheduler::Batch;

struct Packets<'s, 'p> {
    cipher: &'s PacketCipher,
    kernel: Option<Sm4Kernel>,
    mean_len: usize,
    packets: &'s mut [Packet<'p>],
    results: &'s mut [Outcome],
}

/// What a GPU leaves to the CPU.
struct Left<'s> {
    cipher: &'s PacketCipher,
    segments: Vec<Segment<'s>>,
    gcm: Vec<Checked<'s>>,
}

impl Left<'_> {
    fn run(mut self, workers: &Workers) -> usize {
        workers.run_segments(self.cipher, &mut self.segments);
        workers.run_gcm(self.cipher, &mut self.gcm);
        self.segments.len() + self.gcm.len()
    }
}

impl<'s> Share for Packets<'s, '_> {
    /// Packets may be changed in place, so only what the GPU did not commit may run again.
    type Unfinished = Left<'s>;

    fn len(&self) -> usize {
        self.packets.len()
    }

    fn split_front(&mut self, items: usize) -> Self {
        let front = self.packets.split_off_mut(..items).zip(self.results.split_off_mut(..items));
        let (packets, results) = front.expect("the shares sum to the count");
        Self { packets, results, ..*self }
    }

    fn run_on_cpu(self, cpu: &CpuBackend) {
        cpu.workers.run_packets(self.cipher, self.mean_len, self.packets, self.results);
    }

    fn run_on_gpu(self, gpu: &CudaBackend, _: &CpuBackend) -> Result<usize, (Fault, Self::Unfinished)> {
        let Self { cipher, kernel, mean_len, packets, results } = self;
        let kernel = kernel.expect("only a mode with a kernel is offered a GPU");
        let mut left = Left { cipher, segments: Vec::new(), gcm: Vec::new() };
        let outcome = match kernel.is_gcm() {
            true => gpu.run_gcm((cipher, kernel), mean_len, packets, results, &mut left.gcm),
            false => gpu.run_segments((cipher, kernel), mean_len, packets, results, &mut left.segments),
        };
        match outcome {
            // Long packets that cannot be cut. They run here, so that the scheduler learns what the whole share costs.
            Ok(()) => Ok(left.run(&gpu.packers)),
            Err(fault) => Err((fault, left)),
        }
    }

    fn finish_on_cpu(left: Left<'s>, cpu: &CpuBackend) {
        left.run(&cpu.workers);
    }
}

impl Dispatcher {
    pub fn run_packets(&self, operation: &Sm4Packets, packets: &mut [Packet<'_>]) -> Vec<Outcome> {
        let (cipher, count) = (&operation.0, packets.len());
        let mut results = vec![Err(Error::Forked); count];
        if count == 0 || !self.process.is_current() {
            return results;
        }
        let mean_len = mean_bytes(count, |index| packets[index].input().len());
        let has_gpus = self.secrets_on_gpus && !self.gpus.is_empty();
        let kernel = operation.kernel().filter(|kernel| has_gpus && kernel.suits(mean_len as usize));
        let label = operation.label(kernel.is_some() && is_between_pinned_buffers(&packets[0]));
        let whole = Packets { cipher, kernel, mean_len: mean_len as usize, packets, results: &mut results };
        self.run(whole, kernel.is_some(), |items| {
            Batch::bulk(label, items, (mean_len * items as f64) as usize)
        });
        results
    }

    /// The scheduler does not hear of it, as one thread's time is not the CPU backend's.
    pub fn run_packets_here(&self, operation: &Sm4Packets, packets: &mut [Packet<'_>]) -> Vec<Outcome> {
        let (mut results, start) = (vec![Err(Error::Forked); packets.len()], Instant::now());
        if !packets.is_empty() && self.process.is_current() {
            operation.0.run(packets, &mut results, None);
            let elapsed = start.elapsed();
            self.ledgers[CPU].update(|status| status.count(packets.len(), elapsed));
        }
        results
    }
}

fn is_between_pinned_buffers(packet: &Packet<'_>) -> bool {
    let buffers = [packet.input(), packet.output()];
    buffers[0].as_ptr() != buffers[1].as_ptr()
        && buffers.into_iter().all(|bytes| pinned_bytes_from(bytes).is_some())
}
