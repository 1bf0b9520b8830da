//! The parallel modes on wordsliced [sets](super::interface), each set under one key.
//!
//! The rounds interleave four sets. A job's last sets, if fewer, are interleaved with those of the next jobs.

use core::marker::PhantomData;

use bytemuck::{Zeroable, bytes_of, cast_slice_mut};
use cipher::inout::InOutBuf;

use super::interface::{
    Cipher, Set, Words, block_numbers, lanes, load, load_part, store_part, to_blocks, to_set,
};
use super::{Column, Job, JobKeys};
use crate::raw_mode::{Blocks, Cursor, Layout, RawMode, Step};
use crate::{Block, XtsStandard};

const SETS: usize = 4;

struct Wordsliced<C>(PhantomData<C>);

impl<C: Cipher> Layout for Wordsliced<C> {
    type Blocks = [C::Words; 4];
    /// Made already transposed, which saves the shuffles: three words that every lane shares, in the rounds' basis,
    /// and each lane's last word.
    type Counters = Set<C::Words>;
    /// The next vector's.
    type Tweaks = C::Words;

    #[inline(always)]
    fn arrange(blocks: Self::Blocks) -> Set<C::Words> {
        to_set::<C>(blocks)
    }

    #[inline(always)]
    fn counters(first: u128) -> Self::Counters {
        let mut counters = [C::Words::splat(first as u32).add(block_numbers()); 4];
        for (words, shift) in counters.iter_mut().zip([96, 64, 32]) {
            *words = C::enter(Words::splat((first >> shift) as u32));
        }
        counters
    }

    #[inline(always)]
    fn next_counters(counters: &mut Self::Counters) -> Set<C::Words> {
        let [a, b, c, last] = *counters;
        counters[3] = last.add(Words::splat(lanes::<C::Words>() as u32));
        [a, b, c, C::enter(last)]
    }

    #[inline(always)]
    fn tweaks(standard: XtsStandard, mut first: Block) -> C::Words {
        let mut tweaks = [C::Words::zeroed()];
        standard.fill(cast_slice_mut(&mut tweaks), &mut first);
        tweaks[0]
    }

    #[inline(always)]
    fn next_tweaks(standard: XtsStandard, next: &mut C::Words) -> Self::Blocks {
        let mut tweaks = [*next; 4];
        for vector in &mut tweaks {
            (*vector, *next) = (*next, next.next_tweaks(standard));
        }
        tweaks
    }
}

/// Sets that wait until there are enough to interleave. A place that is not in use has no output.
struct Pending<'a, C: Cipher> {
    keys: [Column<'a>; SETS],
    steps: [Step<Set<C::Words>>; SETS],
    outputs: [&'a mut [u8]; SETS],
    count: usize,
}

#[inline(always)]
pub fn crypt<C: Cipher>(mode: RawMode, keys: JobKeys<'_>, jobs: &mut [Job<'_>]) {
    let (set_len, steps) = (size_of::<Set<C::Words>>(), [Step::zeroed(); SETS]);
    let mut pending =
        Pending::<C> { keys: [Column::EMPTY; SETS], steps, outputs: Default::default(), count: 0 };
    for Job { key, state, data } in jobs.iter_mut().filter(|job| !job.data.is_empty()) {
        let (keys, len, mut data) = (keys.column(*key), data.len(), data.reborrow());
        let mut cursor = Cursor::<Wordsliced<C>>::start(mode, state, data.get_in());
        while data.len() >= SETS * set_len {
            let sets;
            (sets, data) = data.split_at(SETS * set_len);
            crypt_four_sets(keys, &mut cursor, sets);
        }
        while !data.is_empty() {
            if pending.count == SETS {
                pending.flush::<SETS>();
            }
            let (taken, set);
            taken = data.len().min(set_len);
            (set, data) = data.split_at(taken);
            let place = pending.count % SETS;
            let input = load_part(set.get_in());
            (pending.keys[place], pending.steps[place], pending.outputs[place]) =
                (keys, cursor.step(input), set.into_out());
            pending.count += 1;
        }
        cursor.finish(state, len, &pending.steps[pending.count.wrapping_sub(1) % SETS].addend);
    }
    match pending.count {
        0 => {}
        1 => pending.flush::<1>(),
        2 => pending.flush::<2>(),
        _ => pending.flush::<SETS>(),
    }
}

#[inline(always)]
fn crypt_four_sets<C: Cipher>(
    keys: Column<'_>,
    cursor: &mut Cursor<Wordsliced<C>>,
    mut data: InOutBuf<'_, '_, u8>,
) {
    let (input, set_len) = (data.get_in(), size_of::<Set<C::Words>>());
    let (a, b) = (cursor.step(load(input)), cursor.step(load(&input[set_len..])));
    let (c, d) = (cursor.step(load(&input[2 * set_len..])), cursor.step(load(&input[3 * set_len..])));
    let mut sets = [a.cipher_input, b.cipher_input, c.cipher_input, d.cipher_input];
    C::rounds(&[keys; SETS], &mut sets);
    for (i, addend) in [a.addend, b.addend, c.addend, d.addend].into_iter().enumerate() {
        let output = to_blocks::<C>(sets[i]).xor(addend);
        data.get_out()[i * set_len..][..set_len].copy_from_slice(bytes_of(&output));
    }
}

impl<C: Cipher> Pending<'_, C> {
    #[inline(always)]
    fn flush<const USED: usize>(&mut self) {
        let (mut keys, mut sets) = ([Column::EMPTY; USED], [Set::<C::Words>::zeroed(); USED]);
        for i in 0..USED {
            (keys[i], sets[i]) = (self.keys[i], self.steps[i].cipher_input);
        }
        C::rounds(&keys, &mut sets);
        for (i, set) in sets.into_iter().enumerate() {
            store_part(to_blocks::<C>(set).xor(self.steps[i].addend), core::mem::take(&mut self.outputs[i]));
        }
        self.count = 0;
    }
}
