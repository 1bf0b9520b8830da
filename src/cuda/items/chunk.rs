//! One chunk's trip: packed into a stream's buffers, launched, and unpacked. The layout is `kernels/abi.h`'s.

use std::ops::Range;

use bytemuck::{Zeroable, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::DeviceOperation;
use super::operation::Launch;
use super::plan::{Piece, device_payload, room_for};
use crate::backend::{Fault, Job, Runnable};
use crate::cpu::{CpuBackend, Workers};
use crate::cuda::abi::{AbiDigest, BLOCK_THREADS, Header, Span, Spans};
use crate::cuda::device::{Kernel, Sizes, Stream};
use crate::operation::Outcome;

/// Where each part of a chunk lies in the two buffers.
struct Layout {
    spans: usize,
    records: usize,
    input_strings: usize,
    output_strings: usize,
    total: Sizes,
}

impl Layout {
    fn new<O: DeviceOperation>(launch: &Launch<'_>, pieces: &[Piece], items: usize) -> Self {
        let threads = items.next_multiple_of(BLOCK_THREADS as usize);
        let spans = size_of::<Header>() + launch.tables.iter().map(|table| table.len()).sum::<usize>();
        let records = spans + threads * size_of::<Spans>();
        let (input_strings, output_strings) =
            (records + threads * size_of::<O::InputRecord>(), threads * size_of::<O::OutputRecord>());
        let total = Sizes {
            input: input_strings + pieces.iter().map(|piece| piece.strings.input).sum::<usize>(),
            output: output_strings + pieces.iter().map(|piece| piece.strings.output).sum::<usize>(),
        };
        Self { spans, records, input_strings, output_strings, total }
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
    records: &'a mut [u8],
    strings: &'a mut [u8],
    /// Where its next strings go, in each buffer.
    offsets: Sizes,
}

impl Packer<'_> {
    fn pack<O: DeviceOperation>(&mut self, job: &Job<'_, '_, O>) {
        let output_end = self.offsets.output + self.piece.strings.output;
        let next_span = |offset: &mut usize, len: usize| {
            let span = Span { offset: *offset as u32, length: len as u32 };
            *offset += room_for(len);
            span
        };
        for (index, spans) in self.piece.items.clone().zip(&mut *self.spans) {
            let item = (job.item)(index);
            let payload = device_payload(job.operation, item);
            let record = if payload.is_some() { O::pack(item) } else { Zeroable::zeroed() };
            take(&mut self.records, size_of_val(&record)).copy_from_slice(bytes_of(&record));
            let payload = payload.unwrap_or_default();
            for (span, bytes) in spans.inputs.iter_mut().zip(payload.inputs) {
                take(&mut self.strings, room_for(bytes.len()))[..bytes.len()].copy_from_slice(bytes);
                *span = next_span(&mut self.offsets.input, bytes.len());
            }
            spans.output = next_span(&mut self.offsets.output, payload.output_len);
        }
        assert!(self.offsets.output <= output_end, "an item must be the same each time that it is asked for");
    }
}

pub struct InFlight<'p> {
    pieces: &'p [Piece],
    layout: Layout,
    stream: Box<dyn Stream>,
}

impl<'p> InFlight<'p> {
    pub fn start<O: DeviceOperation>(
        job: &Job<'_, '_, O>,
        workers: &Workers,
        pieces: &'p [Piece],
        mut stream: Box<dyn Stream>,
    ) -> Result<Self, Fault> {
        let items = pieces[0].items.start..pieces[pieces.len() - 1].items.end;
        let launch = job.operation.launch(items.clone().map(job.item));
        #[cfg(feature = "test-hooks")]
        let nonces: Vec<[u8; 32]> =
            job.seed.fixed_nonces().iter().take(items.end).skip(items.start).copied().collect();
        #[cfg(feature = "test-hooks")]
        let launch = launch
            .table(crate::cuda::abi::TABLE_NONCES, cast_slice(&nonces))
            .header(|header| header.fixed_nonces = nonces.len() as u32);

        let layout = Layout::new::<O>(&launch, pieces, items.len());
        stream.reserve(layout.total)?;
        let mut input = &mut stream.host_buffers()?.0[..layout.total.input];
        write_preamble(take(&mut input, layout.spans), &launch, &layout, &items, job.seed.key());

        let mut spans = cast_slice_mut(take(&mut input, layout.records - layout.spans));
        let mut records = take(&mut input, layout.input_strings - layout.records);
        let mut offsets = Sizes { input: layout.input_strings, output: layout.output_strings };
        let packer = |piece: &'p Piece| {
            let next = Sizes {
                input: offsets.input + piece.strings.input,
                output: offsets.output + piece.strings.output,
            };
            Packer {
                piece,
                spans: take(&mut spans, piece.items.len()),
                records: take(&mut records, piece.items.len() * size_of::<O::InputRecord>()),
                strings: take(&mut input, piece.strings.input),
                offsets: std::mem::replace(&mut offsets, next),
            }
        };
        workers.for_each_chunk(&mut pieces.iter().map(packer).collect::<Vec<_>>(), 1, |_, packer| {
            packer[0].pack(job)
        });
        // The threads that pad the last block.
        spans.fill(Spans::zeroed());
        records.fill(0);

        stream.upload(layout.total.input)?;
        let kernel = Kernel { name: launch.kernel, block_threads: BLOCK_THREADS, shared_bytes: 0 };
        // SAFETY: the input was just laid out for this kernel, inside the sizes that were reserved.
        unsafe { stream.launch(kernel, items.len())? };
        stream.download(layout.total.output)?;
        if O::HOLDS_SECRETS {
            stream.wipe_device(layout.total)?;
        }
        Ok(Self { pieces, layout, stream })
    }

    /// Fills the first of `results`, and moves past them. Returns how many items it left to the CPU.
    pub fn finish<O: Runnable>(
        &mut self,
        job: &Job<'_, '_, O>,
        workers: &Workers,
        cpu: &CpuBackend,
        results: &mut &mut [Outcome<O>],
    ) -> Result<usize, Fault> {
        let (input, output) = self.stream.host_buffers()?;
        let spans: &[Spans] = cast_slice(&input[self.layout.spans..self.layout.records]);
        let first = self.pieces[0].items.start;
        let mut tasks: Vec<_> =
            self.pieces.iter().map(|piece| (piece, take(results, piece.items.len()), 0)).collect();
        workers.for_each_chunk(&mut tasks, 1, |_, task| {
            let (piece, results, left_to_cpu) = &mut task[0];
            let unpack = job.operation.unpacker();
            for (index, result) in piece.items.clone().zip(results.iter_mut()) {
                let (item, thread) = ((job.item)(index), index - first);
                if device_payload(job.operation, item).is_some() {
                    let record_len = size_of::<O::OutputRecord>();
                    let record = pod_read_unaligned(&output[thread * record_len..][..record_len]);
                    let Span { offset, length } = spans[thread].output;
                    *result = unpack(item, &record, &output[offset as usize..][..length as usize]);
                } else {
                    job.operation.run_task(
                        cpu,
                        &[item],
                        job.seed.streams(index),
                        std::slice::from_mut(result),
                    );
                    *left_to_cpu += 1;
                }
            }
        });
        let left_to_cpu = tasks.iter().map(|task| task.2).sum();

        if O::HOLDS_SECRETS {
            workers.wipe([&mut input[..self.layout.total.input], &mut output[..self.layout.total.output]]);
        }
        Ok(left_to_cpu)
    }

    pub fn into_stream(self) -> Box<dyn Stream> {
        self.stream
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
    header.first_item = items.start as u64;
    (header.spans, header.records) = (layout.spans as u32, layout.records as u32);
    for (offset, table) in header.tables.iter_mut().zip(launch.tables).filter(|(_, table)| !table.is_empty())
    {
        *offset = (layout.spans - buffer.len()) as u32;
        take(&mut buffer, table.len()).copy_from_slice(table);
    }
}
