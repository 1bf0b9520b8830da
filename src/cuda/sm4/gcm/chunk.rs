//! One chunk of GCM packets in the host's memory.

use std::marker::PhantomData;

use smaccel_sm4::BLOCK_LEN;
use smaccel_sm4::internals::Checked;

use super::Direction;
use super::preamble::{Described, Preamble};
use super::route::{Route, Target};
use crate::Error;
use crate::backend::Fault;
use crate::cpu::Workers;
use crate::cuda::device::Sizes;
use crate::cuda::pipeline::{Buffers, Staged, Staging, Transfer, Work};
use crate::cuda::sm4::{COPIED_PER_TASK, Sm4Kernel};

pub struct Chunk<'a, D> {
    pub packets: Vec<Checked<'a>>,
    tag_len: usize,
    preamble: Preamble,
    route: Route,
    /// Staged packets have the same slot in the input's data and the output's, with room for a tag.
    slots_len: usize,
    direction: PhantomData<D>,
}

#[inline]
fn slot_len(packet: &Checked<'_>, tag_len: usize) -> usize {
    (packet.segment.input().len() + tag_len).next_multiple_of(BLOCK_LEN)
}

#[inline]
fn described<'a>(packet: &Checked<'a>) -> Described<'a> {
    let (key, len) = (packet.segment.key, packet.segment.input().len());
    Described { key, nonce: packet.iv, associated: packet.associated, len }
}

#[inline]
fn addresses(packet: &mut Checked<'_>) -> [usize; 2] {
    [
        packet.segment.input().as_ptr().expose_provenance(),
        packet.segment.output().as_mut_ptr().expose_provenance(),
    ]
}

impl<'a, D: Direction> Chunk<'a, D> {
    pub fn new(tag_len: usize, capacity: usize) -> Self {
        let (preamble, route) = Default::default();
        Self {
            packets: Vec::with_capacity(capacity),
            tag_len,
            preamble,
            route,
            slots_len: 0,
            direction: PhantomData,
        }
    }

    /// No less than it needs in either direction, or 0 if it is empty.
    #[inline]
    pub fn bytes(&self) -> usize {
        let data_len = self.slots_len.max(self.route.source.map_or(0, |span| span.bytes()));
        if self.packets.is_empty() { 0 } else { self.preamble.bytes() + data_len }
    }

    #[inline]
    pub fn route_with(&self, next: &mut Checked<'_>) -> Route {
        let ([input, output], len) = (addresses(next), next.segment.input().len());
        let [input_tag, output_tag] = if D::OPENS { [self.tag_len, 0] } else { [0, self.tag_len] };
        let route = match self.packets.is_empty() {
            true => Route::starting(input, output),
            false => self.route,
        };
        let output = (!next.segment.is_in_place()).then_some(output..output + len + output_tag);
        route.with(input..input + len + input_tag, output)
    }

    #[inline]
    pub fn keeps_to(&self, route: &Route) -> bool {
        route.source.is_some() == self.route.source.is_some() && route.target() == self.route.target()
    }

    #[inline]
    pub fn push(&mut self, packet: Checked<'a>, route: Route) {
        self.preamble.add(&described(&packet));
        (self.route, self.slots_len) = (route, self.slots_len + slot_len(&packet, self.tag_len));
        self.packets.push(packet);
    }

    fn packets_per_task(&self) -> usize {
        self.packets.len().div_ceil(self.slots_len.div_ceil(COPIED_PER_TASK))
    }

    pub fn pack(
        &mut self,
        kernel: Sm4Kernel,
        workers: &Workers,
        staging: Staging<'_>,
    ) -> Result<Transfer, Fault> {
        let (source, target, tag_len) = (self.route.source, self.route.target(), self.tag_len);
        let mirrored = self.route.outputs.filter(|_| target == Target::Mirrored);
        let before_data = Sizes { input: self.preamble.bytes(), output: D::records_len(self.packets.len()) };
        let staged = Sizes {
            input: before_data.input + if source.is_none() { self.slots_len } else { 0 },
            output: before_data.output + if target == Target::Staged { self.slots_len } else { 0 },
        };
        let on_device = Sizes {
            input: staged.input + source.map_or(0, |span| span.bytes()),
            output: staged.output + mirrored.map_or(0, |span| span.bytes()),
        };
        let Buffers { input: buffer, on_device: (input, output) } = staging.reserve(on_device)?;
        let (input, output) = (input + before_data.input as u64, output + before_data.output as u64);
        let (preamble, slots) = buffer[..staged.input].split_at_mut(before_data.input);

        let mut slot = 0;
        let placed = self.packets.iter_mut().map(|packet| {
            let [from, to] = addresses(packet);
            let from = input + source.map_or(slot, |span| from - span.start) as u64;
            let to = match target {
                Target::Scattered => to as u64,
                _ => output + mirrored.map_or(slot, |span| to - span.start) as u64,
            };
            slot += slot_len(packet, tag_len);
            (described(packet), [from, to])
        });
        let mirror = mirrored.map_or(0, |span| (span.start as u64).wrapping_sub(output));
        self.preamble.write(preamble, (tag_len, mirror), placed);
        if source.is_none() {
            self.gather(workers, slots);
        }

        let [source, target] = [source, mirrored].map(|span| span.map(|span| span.start as u64));
        Ok(Transfer {
            staged,
            source,
            target,
            ..Transfer::staged(kernel.kernel, self.preamble.threads(), on_device)
        })
    }

    fn gather(&self, workers: &Workers, mut slots: &mut [u8]) {
        let tasks = self.packets.chunks(self.packets_per_task()).map(|packets| {
            let len = packets.iter().map(|packet| slot_len(packet, self.tag_len)).sum();
            (packets, slots.split_off_mut(..len).expect("each packet has a slot"))
        });
        workers.for_each_chunk(&mut tasks.collect::<Vec<_>>(), 1, |_, task| {
            let ((packets, slots), mut slot) = (&mut task[0], 0);
            for packet in *packets {
                let (body, tag) = slots[slot..].split_at_mut(packet.segment.input().len());
                body.copy_from_slice(packet.segment.input());
                if D::OPENS {
                    tag[..self.tag_len].copy_from_slice(packet.tag.input());
                }
                slot += slot_len(packet, self.tag_len);
            }
        });
    }

    /// Refuses the packets that failed, and copies out any staged results. Only this changes data in place.
    pub fn commit<W: Work<Refusal = Error>>(mut self, workers: &Workers, staged: &Staged<'_, W>) {
        if self.route.target() != Target::Staged {
            for (index, packet) in self.packets.iter_mut().enumerate() {
                if let Err(error) = staged.release(index, 0, 0) {
                    packet.refuse(error);
                }
            }
            return;
        }
        let (per_task, tag_len) = (self.packets_per_task(), self.tag_len);
        let mut next_slot = D::records_len(self.packets.len());
        let tasks = self.packets.chunks_mut(per_task).map(|packets| {
            let first_slot = next_slot;
            next_slot += packets.iter().map(|packet| slot_len(packet, tag_len)).sum::<usize>();
            (packets, first_slot)
        });
        workers.for_each_chunk(&mut tasks.collect::<Vec<_>>(), 1, |number, task| {
            let (packets, slot) = &mut task[0];
            for (index, packet) in (number * per_task..).zip(packets.iter_mut()) {
                let len = slot_len(packet, tag_len);
                match staged.release(index, *slot, len) {
                    Ok((_, bytes)) => {
                        let (body, tag) = bytes.split_at(packet.segment.input().len());
                        packet.segment.output().copy_from_slice(body);
                        if !D::OPENS {
                            packet.tag.room().copy_from_slice(&tag[..tag_len]);
                        }
                    }
                    Err(error) => packet.refuse(error),
                }
                *slot += len;
            }
        });
    }
}
