//! Shares packets between threads. A long packet is shared again, in parts.

use smaccel_sm4::Packet;
use smaccel_sm4::internals::{Checked, Outcome, PacketCipher, RawMode, Segment, Task};

use super::Workers;

/// Some tens of microseconds of work: less would not pay for waking a thread.
const TASK_BYTES: usize = 128 << 10;

/// The packets that share a key schedule's vectors.
const GROUP_PACKETS: usize = 64;

fn task_packets(cipher: &PacketCipher, mean_len: usize) -> usize {
    let packets = TASK_BYTES.div_ceil(mean_len + 64);
    // Chaining takes as long for a group as for one packet, and other modes fill vectors from a few long ones.
    if packets > 16 || cipher.raw_mode() == RawMode::CbcEncrypt {
        packets.next_multiple_of(GROUP_PACKETS)
    } else {
        packets
    }
}

fn run_tasks(workers: &Workers, tasks: &mut [Task<'_>]) {
    workers.for_each_chunk(tasks, 1, |_, task| task[0]());
}

impl Workers {
    pub fn run_packets(
        &self,
        cipher: &PacketCipher,
        mean_len: usize,
        packets: &mut [Packet<'_>],
        results: &mut [Outcome],
    ) {
        let threads = |tasks: &mut [Task<'_>]| run_tasks(self, tasks);
        let threads = (self.count() > 1).then_some(&threads as _);
        let size = task_packets(cipher, mean_len);
        if packets.len() <= size {
            return cipher.run(packets, results, threads);
        }
        let mut tasks: Vec<_> = packets.chunks_mut(size).zip(results.chunks_mut(size)).collect();
        self.for_each_chunk(&mut tasks, 1, |_, task| cipher.run(task[0].0, task[0].1, threads));
    }

    /// Runs what a GPU has left.
    pub fn run_segments(&self, cipher: &PacketCipher, segments: &mut [Segment<'_>]) {
        let threads = |tasks: &mut [Task<'_>]| run_tasks(self, tasks);
        let bytes: usize = segments.iter().map(|segment| segment.input().len()).sum();
        let size = task_packets(cipher, bytes / segments.len().max(1));
        self.for_each_chunk(segments, size, |_, segments| cipher.crypt(segments, Some(&threads)));
    }

    /// Runs the GCM packets that a GPU has left.
    pub fn run_gcm(&self, cipher: &PacketCipher, packets: &mut [Checked<'_>]) {
        let threads = |tasks: &mut [Task<'_>]| run_tasks(self, tasks);
        let bytes: usize = packets.iter().map(|packet| packet.segment.input().len()).sum();
        let size = task_packets(cipher, bytes / packets.len().max(1));
        self.for_each_chunk(packets, size, |_, packets| cipher.run_gcm(packets, Some(&threads)));
    }
}
