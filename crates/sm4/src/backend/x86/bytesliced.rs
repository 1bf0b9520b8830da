//! The parallel modes on the [bytesliced rounds](super::bytesliced_rounds), 256 blocks at a time.
//!
//! Jobs lie end to end in the rounds' buffer, each from the start of a set of sixteen blocks.

use core::mem::replace;

use arrayvec::ArrayVec;
use bytemuck::{Zeroable, bytes_of, must_cast};
use cipher::inout::InOutBuf;
use smaccel_base::internals::wipe_value;

use super::bytesliced_rounds::{self, Buffer, SETS, SetKeys};
use super::registers::Zmm;
use super::tweaks::Tweaks;
use crate::backend::interface::{Words, load, load_part, store_part};
use crate::backend::{Job, JobKeys};
use crate::raw_mode::{Blocks, Cursor, Layout, RawMode};
use crate::{Block, XtsStandard};

/// Sixteen blocks, in the order of memory.
type Set = [Zmm; 4];

const SET_LEN: usize = size_of::<Set>();

/// The rounds take as long however full the buffer is. Fewer sets than this are faster wordsliced.
const FEWEST_SETS: usize = 13;

/// The rounds transpose the whole buffer themselves, so blocks go in as they are.
struct Bytesliced;

impl Layout for Bytesliced {
    type Blocks = Set;
    /// The next four, little-endian.
    type Counters = Zmm;
    type Tweaks = Tweaks;

    #[inline(always)]
    fn counters(first: u128) -> Zmm {
        Zmm::broadcast_block(first.to_le_bytes()).add(must_cast([0u128, 1, 2, 3]))
    }

    #[inline(always)]
    fn next_counters(next: &mut Zmm) -> Set {
        let mut counters = [*next; 4];
        for vector in &mut counters {
            (*vector, *next) = (next.reverse_blocks(), next.add(must_cast([4u128; 4])));
        }
        counters
    }

    #[inline(always)]
    fn tweaks(standard: XtsStandard, first: Block) -> Tweaks {
        Tweaks::new(standard, first)
    }

    #[inline(always)]
    fn next_tweaks(standard: XtsStandard, tweaks: &mut Tweaks) -> Set {
        tweaks.next(standard)
    }
}

/// The sets that wait for the rounds.
struct Pending<'a> {
    buffer: Buffer,
    /// The column of each set's key: a byte a set, from the lowest.
    columns: u128,
    used: usize,
    /// The state before each part of a job, and its bytes.
    parts: ArrayVec<(Block, InOutBuf<'a, 'a, u8>), SETS>,
}

/// Takes from the front of the jobs as much as fills buffers, and leaves the rest in them.
///
/// # Safety
///
/// The CPU must have the instructions of `crypt_buffers`.
pub unsafe fn crypt(mode: RawMode, keys: JobKeys<'_>, jobs: &mut [Job<'_>]) {
    if sets_in(jobs) >= FEWEST_SETS {
        // SAFETY: the caller's promise.
        unsafe { crypt_buffers(mode, keys, jobs) }
    }
}

fn sets_in(jobs: &[Job<'_>]) -> usize {
    jobs.iter().map(|job| job.data.len().div_ceil(SET_LEN)).sum()
}

#[target_feature(enable = "gfni,avx512f,avx512bw,avx512vbmi,vpclmulqdq")]
fn crypt_buffers(mode: RawMode, keys: JobKeys<'_>, jobs: &mut [Job<'_>]) {
    let mut pending = Pending { buffer: Zeroable::zeroed(), columns: 0, used: 0, parts: ArrayVec::new() };
    // A buffer's keys must all lie in one vector of the table.
    let is_shared = matches!(keys, JobKeys::Shared(_));
    for jobs in jobs.chunk_by_mut(|job, next| is_shared || job.key / SETS == next.key / SETS) {
        let sets = sets_in(jobs);
        let mut wanted = if sets % SETS < FEWEST_SETS { sets - sets % SETS } else { sets };
        for job in jobs {
            while wanted > 0 && !job.data.is_empty() {
                wanted -= pending.add(mode, job);
                if pending.used == SETS || wanted == 0 {
                    pending.flush(mode, keys);
                }
            }
        }
    }
    wipe_value(&mut pending.buffer);
}

impl<'a> Pending<'a> {
    /// Takes as much of the job as there is room for, and returns its number of sets.
    #[inline(always)]
    fn add(&mut self, mode: RawMode, job: &mut Job<'a>) -> usize {
        let (len, part) = (job.data.len().min((SETS - self.used) * SET_LEN), InOutBuf::from(&mut [][..]));
        let (mut part, rest) = replace(&mut job.data, part).split_at(len);
        let (before, sets) = (*job.state, len.div_ceil(SET_LEN));
        mode.specialize(
            #[inline(always)]
            |mode| read_input(mode, job.state, part.reborrow(), &mut self.buffer[self.used..]),
        );
        // Unused sets take this key too, so that every column lies in the same vector.
        let unused = u128::MAX << (8 * self.used);
        self.columns = self.columns & !unused | u128::from_le_bytes([job.key as u8; SETS]) & unused;
        self.parts.push((before, part));
        (job.data, self.used) = (rest, self.used + sets);
        sets
    }

    #[inline(always)]
    fn flush(&mut self, mode: RawMode, keys: JobKeys<'_>) {
        detected!(match keys {
            JobKeys::Shared(keys) => bytesliced_rounds::crypt(&keys, &mut self.buffer),
            JobKeys::Own(table) =>
                bytesliced_rounds::crypt(&SetKeys::new(table, self.columns.to_le_bytes()), &mut self.buffer),
        });
        let mut sets = &mut self.buffer[..];
        for (before, part) in &mut self.parts {
            mode.specialize(
                #[inline(always)]
                |mode| write_output(mode, *before, sets, part.reborrow()),
            );
            sets = &mut sets[part.len().div_ceil(SET_LEN)..];
            wipe_value(before);
        }
        self.parts.clear();
        self.used = 0;
    }
}

/// Fills `sets` with the cipher's input, and moves `state` past the data.
///
/// No buffer holds the addends. XTS's are costly to make, so they wait in the output; the others are made again.
#[inline(always)]
fn read_input(mode: RawMode, state: &mut Block, data: InOutBuf<'_, '_, u8>, sets: &mut [Set]) {
    let (len, mut addend) = (data.len(), Set::zeroed());
    let mut cursor = Cursor::<Bytesliced>::start(mode, state, data.get_in());
    for_each_set(
        sets,
        data,
        #[inline(always)]
        |set, input| {
            let step = cursor.step(input);
            (*set, addend) = (step.cipher_input, step.addend);
            matches!(mode, RawMode::Xts(_)).then_some(addend)
        },
    );
    cursor.finish(state, len, &{ addend });
}

/// `sets` have been through the cipher, and `state` is the one that they were made from.
#[inline(always)]
fn write_output(mode: RawMode, state: Block, sets: &mut [Set], data: InOutBuf<'_, '_, u8>) {
    let (mut cursor, is_xts) = (Cursor::<Bytesliced>::new(mode, state), matches!(mode, RawMode::Xts(_)));
    for_each_set(
        sets,
        if is_xts { data.into_out().into() } else { data },
        #[inline(always)]
        |set, input| Some(set.xor(if is_xts { input } else { cursor.step(input).addend })),
    );
}

/// Gives `work` each set and the input in its place. What it returns goes to the output in that place.
#[inline(always)]
fn for_each_set(
    sets: &mut [Set],
    mut data: InOutBuf<'_, '_, u8>,
    mut work: impl FnMut(&mut Set, Set) -> Option<Set>,
) {
    let whole = data.len() / SET_LEN;
    for (i, set) in sets[..whole].iter_mut().enumerate() {
        if let Some(output) = work(set, load(&data.get_in().as_chunks::<SET_LEN>().0[i])) {
            data.get_out().as_chunks_mut::<SET_LEN>().0[i].copy_from_slice(bytes_of(&output));
        }
    }
    let start = whole * SET_LEN;
    if start < data.len()
        && let Some(output) = work(&mut sets[whole], load_part(&data.get_in()[start..]))
    {
        store_part(output, &mut data.get_out()[start..]);
    }
}
