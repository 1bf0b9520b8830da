//! Batches of SM4 packets.

use std::time::Instant;

use smaccel_sm4::Packet;
use smaccel_sm4::internals::{Outcome, PacketCipher, Segment};

use super::{CPU, Dispatcher, mean_bytes, together};
use crate::Error;
use crate::cpu::Workers;
use crate::cuda::sm4::Sm4Kernel;
use crate::ops::Sm4Packets;
use crate::pinned::pinned_bytes_from;
use crate::scheduler::Batch;

/// The packets that one thread checks for a GPU.
const CHECKED_PER_TASK: usize = 4096;

impl Dispatcher {
    pub fn run_packets(&self, operation: &Sm4Packets, mut packets: &mut [Packet<'_>]) -> Vec<Outcome> {
        let (cipher, count) = (&operation.0, packets.len());
        let mut results = vec![Err(Error::Forked); count];
        if count == 0 || !self.process.is_current() {
            return results;
        }
        let kernel = Sm4Kernel::of(cipher).filter(|_| self.secrets_on_gpus && !self.gpus.is_empty());
        let name = operation.name(kernel.is_some() && is_between_pinned_buffers(&packets[0]));
        let mean_len = mean_bytes(count, |index| packets[index].input().len());
        let batch_of = |items: usize| Batch::bulk(name, items, (mean_len * items as f64) as usize);

        let mut rest = &mut results[..];
        let shares = self.place(&batch_of(count), kernel.is_some()).into_iter().map(|(backend, items)| {
            let share = packets.split_off_mut(..items).zip(rest.split_off_mut(..items));
            (backend, share.expect("the shares sum to the count"))
        });
        let left = together(shares, |(backend, (packets, results))| {
            let batch = batch_of(packets.len());
            let (Some(kernel), true) = (kernel, backend != CPU) else {
                self.record_on_cpu(batch, || {
                    self.cpu.workers.run_packets(cipher, mean_len as usize, packets, results)
                });
                return None;
            };
            let (gpu, mut left) = (&self.gpus[backend - 1], Vec::new());
            let is_done = self.record(backend, batch, || {
                left = segments(&gpu.packers, cipher, packets, results);
                gpu.run_segments(kernel, &mut left)?;
                // Long packets to chain. They run here, so that the scheduler learns what the whole share costs.
                gpu.packers.run_segments(cipher, &mut left);
                Ok(left.len())
            });
            (!is_done).then_some((batch, left))
        });
        for (batch, mut segments) in left {
            self.record_on_cpu(batch, || self.cpu.workers.run_segments(cipher, &mut segments));
        }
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
