//! Every parallel mode, on runs that lie end to end in a [sheet](super::planes), each from the start of a set.

use core::mem::replace;

use arrayvec::ArrayVec;
use bytemuck::{Zeroable, bytes_of, cast_slice_mut, must_cast, pod_read_unaligned};
use cipher::inout::InOutBuf;

use super::masks::Masks;
use super::planes::{self, SETS, SetKeys, Sheet};
use super::registers::Zmm;
use crate::backend::driver::Words;
use crate::backend::runs::write_counters;
use crate::backend::{Run, RunKeys};
use crate::packets::Walk;
use crate::{BLOCK_LEN, Block, wipe};

const VECTOR_LEN: usize = size_of::<Zmm>();
const SET_LEN: usize = 4 * VECTOR_LEN;

/// A sheet takes as long however full it is. Fewer sets than this are faster as words.
const FEWEST_SETS: usize = 13;

/// The sets that wait for the rounds.
struct Pass<'a> {
    sheet: Sheet,
    /// A byte for each set, from the lowest.
    columns: u128,
    used: usize,
    /// The state before each part of a run, and its bytes.
    parts: ArrayVec<(Block, InOutBuf<'a, 'a, u8>), SETS>,
}

/// Takes from the front of the runs what fills sheets, and leaves the rest in them.
///
/// # Safety
///
/// The CPU must have the instructions of `fill_sheets`.
pub unsafe fn crypt(walk: Walk, keys: RunKeys<'_>, runs: &mut [Run<'_>]) {
    if sets_in(runs) >= FEWEST_SETS {
        // SAFETY: the caller's promise.
        unsafe { fill_sheets(walk, keys, runs) }
    }
}

fn sets_in(runs: &[Run<'_>]) -> usize {
    runs.iter().map(|run| run.data.len().div_ceil(SET_LEN)).sum()
}

#[target_feature(enable = "gfni,avx512f,avx512bw,avx512vbmi,vpclmulqdq")]
fn fill_sheets(walk: Walk, keys: RunKeys<'_>, runs: &mut [Run<'_>]) {
    let mut pass = Pass { sheet: Zeroable::zeroed(), columns: 0, used: 0, parts: ArrayVec::new() };
    // A sheet draws on one vector of keys.
    let is_shared = matches!(keys, RunKeys::Shared(_));
    for runs in runs.chunk_by_mut(|run, next| is_shared || run.key / SETS == next.key / SETS) {
        let sets = sets_in(runs);
        let mut wanted = if sets % SETS < FEWEST_SETS { sets - sets % SETS } else { sets };
        for run in runs {
            while wanted > 0 && !run.data.is_empty() {
                wanted -= pass.add(walk, run);
                if pass.used == SETS || wanted == 0 {
                    pass.flush(walk, keys);
                }
            }
        }
    }
    wipe(&mut pass.sheet);
}

impl<'a> Pass<'a> {
    /// Takes as much of the run as there is room for, and returns its number of sets.
    #[inline(always)]
    fn add(&mut self, walk: Walk, run: &mut Run<'a>) -> usize {
        let (len, part) = (run.data.len().min((SETS - self.used) * SET_LEN), InOutBuf::from(&mut [][..]));
        let (mut part, rest) = replace(&mut run.data, part).split_at(len);
        let (before, sets) = (*run.state, len.div_ceil(SET_LEN));
        feed(walk, run.state, part.reborrow(), self.sheet[self.used..].as_flattened_mut());
        let unused = u128::MAX << (8 * self.used);
        self.columns = self.columns & !unused | u128::from_le_bytes([run.key as u8; SETS]) & unused;
        self.parts.push((before, part));
        (run.data, self.used) = (rest, self.used + sets);
        sets
    }

    #[inline(always)]
    fn flush(&mut self, walk: Walk, keys: RunKeys<'_>) {
        detected!(match keys {
            RunKeys::Shared(keys) => planes::crypt(&keys, &mut self.sheet),
            RunKeys::Own(table) =>
                planes::crypt(&SetKeys::new(table, self.columns.to_le_bytes()), &mut self.sheet),
        });
        let mut sets = &mut self.sheet[..];
        for (before, part) in &mut self.parts {
            finish(walk, *before, sets.as_flattened_mut(), part.reborrow());
            sets = &mut sets[part.len().div_ceil(SET_LEN)..];
            wipe(before);
        }
        self.parts.clear();
        self.used = 0;
    }
}

/// Sets the vectors to encrypt, and moves `state` past the data. XTS's masks wait in the output.
#[inline(always)]
fn feed(walk: Walk, state: &mut Block, data: InOutBuf<'_, '_, u8>, vectors: &mut [Zmm]) {
    let input = data.get_in();
    match walk {
        Walk::Alone => load(input, vectors),
        Walk::Chain => unreachable!("CBC encryption takes a lane"),
        Walk::Unchain => {
            load(input, vectors);
            *state = *input.last_chunk().unwrap_or(state);
        }
        Walk::Count128 | Walk::Count32 => {
            count(walk, u128::from_be_bytes(*state), &mut vectors[..input.len().div_ceil(VECTOR_LEN)]);
            *state = walk.count(state, input.len() / BLOCK_LEN);
        }
        Walk::Xts(standard) => {
            let (mut masks, mut last) = (Masks::new(standard, *state), Zmm::zeroed());
            let place = input.len() % VECTOR_LEN / BLOCK_LEN;
            rewrite(
                vectors,
                data,
                #[inline(always)]
                |vector, blocks| {
                    last = masks.next();
                    *vector = blocks.xor(last);
                    last
                },
            );
            *state = must_cast::<_, [Block; 4]>(if place == 0 { masks.next() } else { last })[place];
        }
    }
}

/// Writes the output, given the encrypted vectors and the state that they were made from.
#[inline(always)]
fn finish(walk: Walk, state: Block, vectors: &mut [Zmm], data: InOutBuf<'_, '_, u8>) {
    match walk {
        Walk::Alone | Walk::Chain => rewrite(vectors, data, |blocks, _| *blocks),
        Walk::Unchain => {
            let mut before = Zmm::in_every_group(state);
            rewrite(
                vectors,
                data,
                #[inline(always)]
                |blocks, input| blocks.xor(input.after(replace(&mut before, input))),
            );
        }
        Walk::Count128 | Walk::Count32 => rewrite(vectors, data, add),
        Walk::Xts(_) => rewrite(vectors, data.into_out().into(), add),
    }
}

#[inline(always)]
fn add(blocks: &mut Zmm, addend: Zmm) -> Zmm {
    blocks.xor(addend)
}

#[inline(always)]
fn load(input: &[u8], vectors: &mut [Zmm]) {
    let (whole, rest) = input.as_chunks::<VECTOR_LEN>();
    for (vector, bytes) in vectors.iter_mut().zip(whole) {
        *vector = pod_read_unaligned(bytes);
    }
    if !rest.is_empty() {
        vectors[whole.len()] = Zmm::load_part(rest);
    }
}

/// `output` is given each of the vectors, and the input in its place.
#[inline(always)]
fn rewrite(
    vectors: &mut [Zmm],
    mut data: InOutBuf<'_, '_, u8>,
    mut output: impl FnMut(&mut Zmm, Zmm) -> Zmm,
) {
    let whole = data.len() / VECTOR_LEN;
    for (i, vector) in vectors[..whole].iter_mut().enumerate() {
        let input = pod_read_unaligned(&data.get_in().as_chunks::<VECTOR_LEN>().0[i]);
        data.get_out().as_chunks_mut::<VECTOR_LEN>().0[i].copy_from_slice(bytes_of(&output(vector, input)));
    }
    let start = whole * VECTOR_LEN;
    if start < data.len() {
        output(&mut vectors[whole], Zmm::load_part(&data.get_in()[start..]))
            .store_part(&mut data.get_out()[start..]);
    }
}

/// GCM's counter may be secret, but it never carries out of its last word.
#[inline(always)]
fn count(walk: Walk, first: u128, vectors: &mut [Zmm]) {
    if walk == Walk::Count128 && (first as u32).checked_add(4 * vectors.len() as u32).is_none() {
        return write_counters(first, cast_slice_mut(vectors));
    }
    let mut counters = Zmm::in_every_group(first.to_le_bytes()).add(must_cast([0u128, 1, 2, 3]));
    for vector in vectors {
        *vector = counters.reverse_groups();
        counters = counters.add(must_cast([4u128; 4]));
    }
}
