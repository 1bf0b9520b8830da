//! Packs chunks of items for the pipeline, and unpacks their results. The layout is `kernels/abi.h`'s.

use std::mem::MaybeUninit;
use std::ops::Range;

use bytemuck::{Zeroable, bytes_of, cast_slice, cast_slice_mut};

use super::DeviceOperation;
use super::key_tables::KeyTables;
use super::operation::Launch;
use super::plan::{Piece, device_payload, next_chunk, room_for};
use crate::Error;
use crate::backend::{Fault, Job};
use crate::cpu::{CpuBackend, Workers};
use crate::cuda::abi::{AbiDigest, BLOCK_THREADS, Header, Span, Spans, WARP_THREADS};
use crate::cuda::device::{Kernel, Sizes};
use crate::cuda::pipeline::{Staged, Staging, Transfer, Work};
use crate::operation::{Outcome, Payload};

/// Where each part of a chunk lies in the two buffers.
struct Layout {
    shares_record: bool,
    spans: usize,
    records: usize,
    input_strings: usize,
    output_strings: usize,
    total: Sizes,
}

impl Layout {
    fn new<O: DeviceOperation>(launch: &Launch<'_>, pieces: &[Piece], items: usize) -> Self {
        // The device chooses the size of its blocks.
        let threads = items.next_multiple_of(WARP_THREADS as usize) + (BLOCK_THREADS - WARP_THREADS) as usize;
        let shares_record = pieces.iter().all(|piece| piece.shares_record);
        let record_count = if shares_record { 1 } else { threads };
        let spans = size_of::<Header>() + launch.tables.iter().map(|table| table.len()).sum::<usize>();
        let records = spans + threads * size_of::<Spans>();
        let (input_strings, output_strings) =
            (records + record_count * size_of::<O::InputRecord>(), threads * size_of::<O::OutputRecord>());
        let total = Sizes {
            input: input_strings + pieces.iter().map(|piece| piece.strings.input).sum::<usize>(),
            output: output_strings + pieces.iter().map(|piece| piece.strings.output).sum::<usize>(),
        };
        Self { shares_record, spans, records, input_strings, output_strings, total }
    }
}

/// Takes the first `len` values, which the layout has made room for.
fn take<'a, T>(rest: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    rest.split_off_mut(..len).expect("an item must be the same each time that it is asked for")
}

/// One piece's parts of the input buffer.
struct Packer<'a> {
    piece: &'a Piece,
    spans: &'a mut [Spans],
    /// Empty if the items share one.
    records: &'a mut [u8],
    strings: &'a mut [u8],
    /// Where its next strings go, in each buffer.
    offsets: Sizes,
}

impl Packer<'_> {
    fn pack<O: DeviceOperation>(&mut self, job: &Job<'_, '_, O>, key_tables: &KeyTables<'_>) {
        let output_end = self.offsets.output + self.piece.strings.output;
        let record_len = if self.records.is_empty() { 0 } else { size_of::<O::InputRecord>() };
        for (index, spans) in self.piece.items.clone().zip(std::mem::take(&mut self.spans)) {
            let (item, record) = ((job.item)(index), take(&mut self.records, record_len));
            *spans = Spans::zeroed();
            match device_payload(job.operation, item) {
                Some(payload) if record.is_empty() => *spans = self.place(payload),
                Some(_) => job.operation.stage(item, |packed, payload| {
                    record.copy_from_slice(bytes_of(packed));
                    *spans = self.place(payload);
                }),
                None => {}
            }
            if is_left_to_cpu(spans) {
                record.fill(0);
            } else if let Some(span) = O::key_table(item).and_then(|table| key_tables.span(table)) {
                spans.inputs[1] = span;
            }
        }
        assert!(self.offsets.output <= output_end, "an item must be the same each time that it is asked for");
    }

    /// Copies an item's strings, and sets room aside for its output.
    #[inline]
    fn place(&mut self, payload: Payload<'_>) -> Spans {
        let next_span = |offset: &mut usize, len: usize| {
            let span = Span { offset: *offset as u32, length: len as u32 };
            *offset += room_for(len);
            span
        };
        let inputs = payload.inputs.map(|bytes| {
            take(&mut self.strings, room_for(bytes.len()))[..bytes.len()].copy_from_slice(bytes);
            next_span(&mut self.offsets.input, bytes.len())
        });
        Spans { inputs, output: next_span(&mut self.offsets.output, payload.output_len) }
    }
}

/// Such an item's thread is zeroed, as padding is. No other has a string where the header lies.
#[inline]
fn is_left_to_cpu(spans: &Spans) -> bool {
    spans.inputs[0].offset == 0
}

/// One GPU's share of a batch of items.
pub struct ItemWork<'w, 'j, 'a, O: DeviceOperation> {
    pub job: &'w Job<'j, 'a, O>,
    pub workers: &'w Workers,
    pub cpu: &'w CpuBackend,
    pub chunk_items: usize,
    /// Those that are in no chunk yet.
    pub pieces: &'w [Piece],
    /// Those that are not committed yet.
    pub results: &'w mut [MaybeUninit<Outcome<O>>],
    pub left_to_cpu: usize,
}

pub struct Chunk<'w> {
    pieces: &'w [Piece],
    /// Where its spans lie in the input, once it is packed.
    spans: Range<usize>,
}

// SAFETY: `pack` lays the input out as `kernels/abi.h` says, for the kernel that the operation names.
unsafe impl<'w, O: DeviceOperation> Work for ItemWork<'w, '_, '_, O> {
    type Chunk = Chunk<'w>;
    type Record = O::OutputRecord;
    type Refusal = Error;

    /// One being packed, one running, and one to take its place.
    const CHUNKS_IN_FLIGHT: usize = 3;
    const HOLDS_SECRETS: bool = O::DESCRIPTOR.holds_secrets;

    fn next_chunk(&mut self) -> Option<Chunk<'w>> {
        next_chunk(&mut self.pieces, self.chunk_items).map(|pieces| Chunk { pieces, spans: 0..0 })
    }

    fn pack(&self, chunk: &mut Chunk<'w>, staging: Staging<'_>) -> Result<Transfer, Fault> {
        let (job, workers, pieces) = (self.job, self.workers, chunk.pieces);
        let items = pieces[0].items.start..pieces[pieces.len() - 1].items.end;
        let launch = job.operation.launch(items.clone().map(job.item));
        #[cfg(feature = "test-hooks")]
        let nonces: Vec<[u8; 32]> =
            job.seed.fixed_nonces().iter().take(items.end).skip(items.start).copied().collect();
        #[cfg(feature = "test-hooks")]
        let launch = launch
            .table(crate::cuda::abi::TABLE_NONCES, cast_slice(&nonces))
            .header(|header| header.fixed_nonces = nonces.len() as u32);

        let mut layout = Layout::new::<O>(&launch, pieces, items.len());
        let key_tables = KeyTables::of(job, workers, pieces, &mut layout.total.input);
        let mut input = &mut staging.reserve(layout.total)?.input[..layout.total.input];
        write_preamble(take(&mut input, layout.spans), &launch, &layout, &items, job.seed.key());

        let mut spans = cast_slice_mut(take(&mut input, layout.records - layout.spans));
        let mut records = take(&mut input, layout.input_strings - layout.records);
        let mut record_len = size_of::<O::InputRecord>();
        if layout.shares_record {
            let shared = O::pack((job.item)(items.start));
            take(&mut records, std::mem::take(&mut record_len)).copy_from_slice(bytes_of(&shared));
        }
        let mut offsets = Sizes { input: layout.input_strings, output: layout.output_strings };
        let packer = |piece: &'w Piece| {
            let next = Sizes {
                input: offsets.input + piece.strings.input,
                output: offsets.output + piece.strings.output,
            };
            Packer {
                piece,
                spans: take(&mut spans, piece.items.len()),
                records: take(&mut records, piece.items.len() * record_len),
                strings: take(&mut input, piece.strings.input),
                offsets: std::mem::replace(&mut offsets, next),
            }
        };
        workers.for_each_chunk(&mut pieces.iter().map(packer).collect::<Vec<_>>(), 1, |_, packer| {
            packer[0].pack(job, &key_tables)
        });
        key_tables.write(workers, input);
        // The threads that pad the last block.
        spans.fill(Spans::zeroed());
        records.fill(0);

        chunk.spans = layout.spans..layout.records;
        let name = const { O::DESCRIPTOR.kernel.expect("the declaration must name a kernel") };
        let kernel = Kernel { name, block_threads: BLOCK_THREADS, may_narrow: true, shared_bytes: 0 };
        Ok(Transfer::staged(kernel, items.len(), layout.total))
    }

    #[inline]
    fn verdict(record: &O::OutputRecord) -> Result<(), Error> {
        O::verdict(record)
    }

    fn commit(&mut self, chunk: Chunk<'w>, staged: &Staged<'_, Self>) {
        let (job, cpu, first) = (self.job, self.cpu, chunk.pieces[0].items.start);
        let spans: &[Spans] = cast_slice(&staged.input[chunk.spans]);
        let mut tasks: Vec<_> =
            chunk.pieces.iter().map(|piece| (piece, take(&mut self.results, piece.items.len()), 0)).collect();
        self.workers.for_each_chunk(&mut tasks, 1, |_, task| {
            let (piece, results, left_to_cpu) = &mut task[0];
            let unpack = job.operation.unpacker();
            for (index, result) in piece.items.clone().zip(results.iter_mut()) {
                let (item, thread) = ((job.item)(index), index - first);
                if !is_left_to_cpu(&spans[thread]) {
                    let Span { offset, length } = spans[thread].output;
                    let released = staged.release(thread, offset as usize, length as usize);
                    result.write(released.and_then(|(record, bytes)| unpack(item, &record, bytes)));
                } else {
                    job.operation.run_task(
                        cpu,
                        &[item],
                        job.seed.streams(index),
                        std::slice::from_mut(result.write(Err(Error::BatchAborted))),
                    );
                    *left_to_cpu += 1;
                }
            }
        });
        self.left_to_cpu += tasks.iter().map(|task| task.2).sum::<usize>();
    }
}

/// Writes the header and the tables.
fn write_preamble(
    mut buffer: &mut [u8],
    launch: &Launch<'_>,
    layout: &Layout,
    items: &Range<usize>,
    seed: &[u8; 32],
) {
    let header: &mut Header = bytemuck::from_bytes_mut(take(&mut buffer, size_of::<Header>()));
    *header = launch.header;
    header.seed = AbiDigest { bytes: *seed };
    header.record_step = (!layout.shares_record).into();
    header.first_item = items.start as u64;
    (header.spans, header.records) = (layout.spans as u32, layout.records as u32);
    for (offset, table) in header.tables.iter_mut().zip(launch.tables).filter(|(_, table)| !table.is_empty())
    {
        *offset = (layout.spans - buffer.len()) as u32;
        take(&mut buffer, table.len()).copy_from_slice(table);
    }
}
