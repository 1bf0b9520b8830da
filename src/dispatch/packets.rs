//! Batches of SM4 packets.

use std::time::Instant;

use smaccel_sm4::Packet;
use smaccel_sm4::internals::{Outcome, PacketCipher, Segment};

use super::{CPU, Dispatcher, Share, mean_bytes};
use crate::Error;
use crate::backend::Fault;
use crate::cpu::{CpuBackend, Workers};
use crate::cuda::CudaBackend;
use crate::cuda::sm4::Sm4Kernel;
use crate::ops::Sm4Packets;
use crate::pinned::pinned_bytes_from;
use crate::scheduler::Batch;

/// The packets that one thread checks for a GPU.
const CHECKED_PER_TASK: usize = 4096;

struct Packets<'s, 'p> {
    cipher: &'s PacketCipher,
    kernel: Option<Sm4Kernel>,
    mean_len: usize,
    packets: &'s mut [Packet<'p>],
    results: &'s mut [Outcome],
}

impl<'s> Share for Packets<'s, '_> {
    /// Packets may be changed in place, so only what the GPU did not commit may run again.
    type Unfinished = (&'s PacketCipher, Vec<Segment<'s>>);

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
        let kernel = self.kernel.expect("only a mode with a kernel is offered a GPU");
        let mut left = segments(&gpu.packers, self.cipher, self.packets, self.results);
        if let Err(fault) = gpu.run_segments(kernel, &mut left) {
            return Err((fault, (self.cipher, left)));
        }
        // Long packets to chain. They run here, so that the scheduler learns what the whole share costs.
        gpu.packers.run_segments(self.cipher, &mut left);
        Ok(left.len())
    }

    fn finish_on_cpu((cipher, mut segments): Self::Unfinished, cpu: &CpuBackend) {
        cpu.workers.run_segments(cipher, &mut segments);
    }
}

impl Dispatcher {
    pub fn run_packets(&self, operation: &Sm4Packets, packets: &mut [Packet<'_>]) -> Vec<Outcome> {
        let (cipher, count) = (&operation.0, packets.len());
        let mut results = vec![Err(Error::Forked); count];
        if count == 0 || !self.process.is_current() {
            return results;
        }
        let kernel = operation.kernel().filter(|_| self.secrets_on_gpus && !self.gpus.is_empty());
        let label = operation.label(kernel.is_some() && is_between_pinned_buffers(&packets[0]));
        let mean_len = mean_bytes(count, |index| packets[index].input().len());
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

fn segments<'a>(
    workers: &Workers,
    cipher: &'a PacketCipher,
    packets: &'a mut [Packet<'_>],
    results: &'a mut [Outcome],
) -> Vec<Segment<'a>> {
    let mut all = Vec::with_capacity(packets.len());
    let tasks = packets.chunks_mut(CHECKED_PER_TASK).zip(results.chunks_mut(CHECKED_PER_TASK));
    let mut tasks: Vec<_> = tasks.map(|task| (Some(task), Vec::new())).collect();
    workers.for_each_chunk(&mut tasks, 1, |_, task| {
        if let Some((packets, results)) = task[0].0.take() {
            task[0].1 = cipher.segments(packets, results);
        }
    });
    tasks.iter_mut().for_each(|(_, segments)| all.append(segments));
    all
}
