//! Cuts a batch into pieces, which one thread packs, and joins pieces into chunks, which one launch runs.

use std::ops::Range;

use super::DeviceOperation;
use crate::backend::Job;
use crate::cpu::Workers;
use crate::cuda::device::Sizes;
use crate::operation::Payload;

/// An item with a larger payload runs on the CPU: one GPU thread would hash it slowly, while the rest wait.
const MAX_ITEM_BYTES: usize = 1 << 20;

const PIECE_ITEMS: usize = 1024;
const PIECE_BYTES: usize = 2 * MAX_ITEM_BYTES;
const CHUNK_BYTES: usize = 32 << 20;

pub struct Piece {
    pub items: Range<usize>,
    /// The room that its byte strings take.
    pub strings: Sizes,
    /// Whether each of its items has the record of the first item of all.
    pub shares_record: bool,
}

impl Piece {
    fn at(first: usize) -> Self {
        Self { items: first..first, strings: Sizes::default(), shares_record: true }
    }

    fn bytes(&self) -> usize {
        self.strings.input + self.strings.output
    }
}

/// The item's payload, unless the item is left to the CPU.
#[inline]
pub fn device_payload<'a, O: DeviceOperation>(operation: &O, item: O::Item<'a>) -> Option<Payload<'a>> {
    Some(operation.payload(item))
        .filter(|payload| payload.bytes() <= MAX_ITEM_BYTES && operation.accepts(item))
}

/// Kernels read and write strings by whole words.
#[inline]
pub fn room_for(len: usize) -> usize {
    len.next_multiple_of(4)
}

pub fn pieces<O: DeviceOperation>(
    job: &Job<'_, '_, O>,
    workers: &Workers,
    items: Range<usize>,
    chunk_items: usize,
) -> Vec<Piece> {
    let task_items = PIECE_ITEMS.min(chunk_items);
    let mut tasks: Vec<Vec<Piece>> = items.clone().step_by(task_items).map(|_| Vec::new()).collect();
    workers.for_each_chunk(&mut tasks, 1, |task, pieces| {
        let first = items.start + task * task_items;
        let (mut piece, first_of_all) = (Piece::at(first), (job.item)(items.start));
        for index in first..items.end.min(first + task_items) {
            if piece.bytes() >= PIECE_BYTES {
                pieces[0].push(std::mem::replace(&mut piece, Piece::at(index)));
            }
            let item = (job.item)(index);
            let payload = device_payload(job.operation, item).unwrap_or_default();
            piece.shares_record &= O::has_same_record(first_of_all, item);
            piece.items.end += 1;
            piece.strings.input += room_for(payload.inputs[0].len()) + room_for(payload.inputs[1].len());
            piece.strings.output += room_for(payload.output_len);
        }
        pieces[0].push(piece);
    });
    tasks.into_iter().flatten().collect()
}

/// Takes the pieces of the next chunk, if any are left.
pub fn next_chunk<'p>(pieces: &mut &'p [Piece], chunk_items: usize) -> Option<&'p [Piece]> {
    let (mut items, mut bytes) = (0, 0);
    let fitting = pieces.iter().take_while(|piece| {
        (items, bytes) = (items + piece.items.len(), bytes + piece.bytes());
        items <= chunk_items && bytes <= CHUNK_BYTES
    });
    pieces.split_off(..fitting.count().max(1))
}
