//! Every parallel mode, on runs of blocks that each have one key.
//!
//! A run goes through four sets at a time. What is left of it shares a pass with the next runs, a set each.

use bytemuck::{Zeroable, bytes_of, cast_slice, cast_slice_mut};
use cipher::inout::InOutBuf;

use super::driver::{Cipher, Set, Words, block_numbers, lanes, load, to_blocks, to_set};
use super::{Column, KeyTable};
use crate::packets::Walk;
use crate::{BLOCK_LEN, Block};

const SETS: usize = 4;

#[derive(Clone, Copy)]
pub enum RunKeys<'k> {
    Shared(Column<'k>),
    Own(&'k KeyTable),
}

impl<'k> RunKeys<'k> {
    #[inline(always)]
    pub fn column(self, key: usize) -> Column<'k> {
        match self {
            Self::Shared(keys) => keys,
            Self::Own(table) => table.column(key),
        }
    }
}

pub struct Run<'a> {
    /// Its column, if it has a key of its own. These rise from run to run.
    pub key: usize,
    /// The next block's counter or mask, or the ciphertext before it. It is moved past the run.
    pub state: &'a mut Block,
    /// Whole blocks, except under a counter.
    pub data: InOutBuf<'a, 'a, u8>,
}

/// Turns input into the sets to encrypt, and the vectors to add to them afterwards.
struct Feed<C: Cipher> {
    walk: Walk,
    counter: u128,
    /// The counter's first three words, ready for the rounds.
    high_words: [C::Words; 3],
    /// The vector of ciphertext before the next, the next vector's masks, or the next set's last counter words.
    carried: C::Words,
}

type Fed<C> = (Set<<C as Cipher>::Words>, [<C as Cipher>::Words; 4]);

impl<C: Cipher> Feed<C> {
    /// It moves `state` past `input` now, except in XTS.
    #[inline(always)]
    fn start(walk: Walk, state: &mut Block, input: &[u8]) -> Self {
        let (counter, mut carried) = (u128::from_be_bytes(*state), [C::Words::zeroed()]);
        match walk {
            Walk::Alone => {}
            Walk::Chain => unreachable!("CBC encryption takes a lane"),
            Walk::Unchain => {
                cast_slice_mut(&mut carried).fill(*state);
                *state = *input.last_chunk().unwrap_or(state);
            }
            Walk::Count128 | Walk::Count32 => *state = walk.count(state, input.len() / BLOCK_LEN),
            Walk::Xts(standard) => standard.fill(cast_slice_mut(&mut carried), &mut { *state }),
        }
        let mut feed = Self { walk, counter, high_words: Zeroable::zeroed(), carried: carried[0] };
        if matches!(walk, Walk::Count128 | Walk::Count32) {
            feed.spread_counter();
        }
        feed
    }

    /// Counters are made in the order that transposing would give.
    #[inline(always)]
    fn spread_counter(&mut self) {
        for (words, shift) in self.high_words.iter_mut().zip([96, 64, 32]) {
            *words = C::enter(Words::splat((self.counter >> shift) as u32));
        }
        self.carried = C::Words::splat(self.counter as u32).add(block_numbers());
    }

    #[inline(always)]
    fn next(&mut self, [a, b, c, d]: [C::Words; 4]) -> Fed<C> {
        match self.walk {
            Walk::Unchain => {
                let before = core::mem::replace(&mut self.carried, d);
                (to_set::<C>([a, b, c, d]), [a.after(before), b.after(a), c.after(b), d.after(c)])
            }
            Walk::Count128 | Walk::Count32 => (self.counters(), [a, b, c, d]),
            Walk::Xts(standard) => {
                let mut masks = [self.carried; 4];
                for mask in &mut masks {
                    (*mask, self.carried) = (self.carried, self.carried.next_masks(standard));
                }
                (to_set::<C>([a.xor(masks[0]), b.xor(masks[1]), c.xor(masks[2]), d.xor(masks[3])]), masks)
            }
            _ => (to_set::<C>([a, b, c, d]), Zeroable::zeroed()),
        }
    }

    /// GCM's counter may be secret, but it never carries out of its last word.
    #[inline(always)]
    fn counters(&mut self) -> Set<C::Words> {
        let (first, lanes) = (self.counter, lanes::<C::Words>());
        self.counter = first.wrapping_add(lanes as u128);
        if self.walk == Walk::Count128 && (self.counter as u32) < first as u32 {
            let mut vectors = [C::Words::zeroed(); 4];
            write_counters(first, cast_slice_mut(&mut vectors));
            self.spread_counter();
            return to_set::<C>(vectors);
        }
        let ([a, b, c], last) = (self.high_words, self.carried);
        self.carried = last.add(Words::splat(lanes as u32));
        [a, b, c, C::enter(last)]
    }
}

#[cold]
pub fn write_counters(first: u128, blocks: &mut [Block]) {
    (0..).zip(blocks).for_each(|(offset, block)| *block = first.wrapping_add(offset).to_be_bytes());
}

/// The sets that wait for a pass.
struct Waiting<'a, C: Cipher> {
    keys: [Column<'a>; SETS],
    fed: [Fed<C>; SETS],
    outputs: [&'a mut [u8]; SETS],
    count: usize,
}

#[inline(always)]
pub fn crypt<C: Cipher>(walk: Walk, keys: RunKeys<'_>, runs: &mut [Run<'_>]) {
    let set_len = size_of::<Set<C::Words>>();
    let fed = [(Zeroable::zeroed(), Zeroable::zeroed()); SETS];
    let mut waiting =
        Waiting::<C> { keys: [Column::EMPTY; SETS], fed, outputs: Default::default(), count: 0 };
    for Run { key, state, data } in runs.iter_mut().filter(|run| !run.data.is_empty()) {
        let (keys, mut data) = (keys.column(*key), data.reborrow());
        let mut feed = Feed::<C>::start(walk, state, data.get_in());
        while data.len() >= SETS * set_len {
            let tile;
            (tile, data) = data.split_at(SETS * set_len);
            whole_pass(keys, &mut feed, tile);
        }
        let last_blocks = data.len() % set_len / BLOCK_LEN;
        while !data.is_empty() {
            if waiting.count == SETS {
                waiting.pass::<SETS>();
            }
            let (len, part);
            len = data.len().min(set_len);
            (part, data) = data.split_at(len);
            let place = waiting.count % SETS;
            let vectors = load_part(part.get_in());
            (waiting.keys[place], waiting.fed[place], waiting.outputs[place]) =
                (keys, feed.next(vectors), part.into_out());
            waiting.count += 1;
        }
        if let Walk::Xts(_) = walk {
            **state = match last_blocks {
                0 => cast_slice(&[feed.carried])[0],
                _ => cast_slice(&waiting.fed[waiting.count - 1].1)[last_blocks],
            };
        }
    }
    match waiting.count {
        0 => {}
        1 => waiting.pass::<1>(),
        2 => waiting.pass::<2>(),
        _ => waiting.pass::<SETS>(),
    }
}

#[inline(always)]
fn load_part<W: Words>(bytes: &[u8]) -> [W; 4] {
    if bytes.len() == size_of::<Set<W>>() {
        return load(bytes);
    }
    let mut vectors = [W::zeroed(); 4];
    for (i, vector) in vectors.iter_mut().enumerate() {
        *vector = W::load_part(&bytes[bytes.len().min(i * size_of::<W>())..]);
    }
    vectors
}

#[inline(always)]
fn store_part<W: Words>(vectors: [W; 4], bytes: &mut [u8]) {
    if bytes.len() == size_of::<Set<W>>() {
        return bytes.copy_from_slice(bytes_of(&vectors));
    }
    for (i, vector) in vectors.into_iter().enumerate() {
        let start = bytes.len().min(i * size_of::<W>());
        vector.store_part(&mut bytes[start..]);
    }
}

#[inline(always)]
fn whole_pass<C: Cipher>(keys: Column<'_>, feed: &mut Feed<C>, mut tile: InOutBuf<'_, '_, u8>) {
    let (input, set_len) = (tile.get_in(), size_of::<Set<C::Words>>());
    let (a, b) = (feed.next(load(input)), feed.next(load(&input[set_len..])));
    let (c, d) = (feed.next(load(&input[2 * set_len..])), feed.next(load(&input[3 * set_len..])));
    let mut sets = [a.0, b.0, c.0, d.0];
    C::rounds(&[keys; SETS], &mut sets);
    for (i, addends) in [a.1, b.1, c.1, d.1].into_iter().enumerate() {
        tile.get_out()[i * set_len..][..set_len].copy_from_slice(bytes_of(&finished::<C>(sets[i], addends)));
    }
}

#[inline(always)]
fn finished<C: Cipher>(set: Set<C::Words>, addends: [C::Words; 4]) -> [C::Words; 4] {
    let [a, b, c, d] = to_blocks::<C>(set);
    [a.xor(addends[0]), b.xor(addends[1]), c.xor(addends[2]), d.xor(addends[3])]
}

impl<C: Cipher> Waiting<'_, C> {
    /// A place that is not in use has no output.
    #[inline(always)]
    fn pass<const USED: usize>(&mut self) {
        let (mut keys, mut sets) = ([Column::EMPTY; USED], [Set::<C::Words>::zeroed(); USED]);
        for i in 0..USED {
            (keys[i], sets[i]) = (self.keys[i], self.fed[i].0);
        }
        C::rounds(&keys, &mut sets);
        for (i, set) in sets.into_iter().enumerate() {
            store_part(finished::<C>(set, self.fed[i].1), core::mem::take(&mut self.outputs[i]));
        }
        self.count = 0;
    }
}
