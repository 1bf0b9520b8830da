//! Moves data through vectors, for any back end.
//!
//! A set is four vectors: word i of each of its blocks is in vector i, one block a lane. Everything here is
//! inlined, and uses no closures, so that it takes on its caller's instruction set.

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut, cast_slice_mut, pod_read_unaligned};
use cipher::inout::InOutBuf;

use super::RoundKeys;
use super::mixed::{LaneKeys, Rows};
use crate::Block;

/// A vector of 32-bit words, in groups of four.
pub trait Words: Pod {
    fn splat(word: u32) -> Self;
    fn xor(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn rotate(self, bits: u32) -> Self;

    /// Changes big-endian bytes into words, or back.
    fn swap_bytes(self) -> Self;

    /// Transposes the 4 × 4 matrix in each group.
    fn transpose(rows: [Self; 4]) -> [Self; 4];

    /// Each lane takes the one that its index names, modulo the number of lanes. The indices are public.
    fn pick(self, indices: Self) -> Self;
}

pub const fn lanes<W: Words>() -> usize {
    size_of::<W>() / 4
}

pub type Set<W> = [W; 4];

pub trait Cipher {
    type Words: Words;

    fn expand(key: &Block) -> RoundKeys;

    /// All 32 rounds, without the final reversal. Independent sets hide each other's latency.
    fn rounds<const SETS: usize>(keys: &RoundKeys, sets: &mut [Set<Self::Words>; SETS]);

    /// [`rounds`](Self::rounds), with a key for each lane.
    fn mixed_rounds<const SETS: usize>(
        keys: &[LaneKeys<'_, Self::Words>; SETS],
        sets: &mut [Set<Self::Words>; SETS],
    );

    /// Expands a key in each lane. `words` are the keys plus the standard's FK.
    fn expand_lanes<const SETS: usize>(words: [Set<Self::Words>; SETS], rows: Rows<'_>);
}

/// Where a pass takes its blocks from: the data itself, or a counter whose stream is added to the data.
pub type Counter = Option<u128>;

#[inline(always)]
pub fn run<C: Cipher>(keys: &RoundKeys, mut counter: Counter, mut data: InOutBuf<'_, '_, u8>) {
    let set_len = size_of::<Set<C::Words>>();
    while data.len() >= 4 * set_len {
        let tile;
        (tile, data) = data.split_at(4 * set_len);
        pass::<C, 4>(keys, &mut counter, tile);
    }
    // The rest in one pass, which costs less than two short ones.
    match data.len().div_ceil(set_len) {
        0 => {}
        1 => padded_pass::<C, 1>(keys, &mut counter, data),
        2 => padded_pass::<C, 2>(keys, &mut counter, data),
        _ => padded_pass::<C, 4>(keys, &mut counter, data),
    }
}

#[inline(always)]
fn padded_pass<C: Cipher, const SETS: usize>(
    keys: &RoundKeys,
    counter: &mut Counter,
    mut data: InOutBuf<'_, '_, u8>,
) {
    let (mut staged, len) = ([Set::<C::Words>::zeroed(); SETS], data.len());
    bytes_of_mut(&mut staged)[..len].copy_from_slice(data.get_in());
    pass::<C, SETS>(keys, counter, bytes_of_mut(&mut staged).into());
    data.get_out().copy_from_slice(&bytes_of(&staged)[..len]);
}

#[inline(always)]
fn pass<C: Cipher, const SETS: usize>(
    keys: &RoundKeys,
    counter: &mut Counter,
    mut data: InOutBuf<'_, '_, u8>,
) {
    let vector_len = size_of::<C::Words>();
    let mut sets = [Set::<C::Words>::zeroed(); SETS];
    for (i, set) in sets.iter_mut().enumerate() {
        *set = match counter {
            Some(counter) => counter_set(counter),
            None => load_set(&data.get_in()[4 * i * vector_len..]),
        };
    }
    C::rounds(keys, &mut sets);
    for (i, &set) in sets.iter().enumerate() {
        for (j, mut bytes) in output_blocks(set).into_iter().enumerate() {
            let start = (4 * i + j) * vector_len;
            if counter.is_some() {
                bytes = bytes.xor(pod_read_unaligned(&data.get_in()[start..][..vector_len]));
            }
            data.get_out()[start..][..vector_len].copy_from_slice(bytes_of(&bytes));
        }
    }
}

/// The set at the start of `bytes`.
#[inline(always)]
pub fn load_set<W: Words>(bytes: &[u8]) -> Set<W> {
    let [a, b, c, d]: Set<W> = pod_read_unaligned(&bytes[..size_of::<Set<W>>()]);
    W::transpose([a.swap_bytes(), b.swap_bytes(), c.swap_bytes(), d.swap_bytes()])
}

/// The bytes of a set that has been through the rounds.
#[inline(always)]
pub fn output_blocks<W: Words>([a, b, c, d]: Set<W>) -> [W; 4] {
    let [a, b, c, d] = W::transpose([d, c, b, a]);
    [a.swap_bytes(), b.swap_bytes(), c.swap_bytes(), d.swap_bytes()]
}

/// Lane i is the place of entry i when a matrix of this many columns is transposed.
#[inline(always)]
pub fn transposed_order<W: Words>(columns: usize) -> W {
    let mut order = [W::zeroed()];
    for (lane, place) in cast_slice_mut::<_, u32>(&mut order).iter_mut().enumerate() {
        *place = (lane % columns * (lanes::<W>() / columns) + lane / columns) as u32;
    }
    order[0]
}

/// The number of the block that [`load_set`] puts in each lane.
#[inline(always)]
pub fn block_numbers<W: Words>() -> W {
    transposed_order(4)
}

/// The next set of counter blocks, already in the order that transposing data would give.
#[inline(always)]
fn counter_set<W: Words>(counter: &mut u128) -> Set<W> {
    let [a, b, c, low] =
        [(*counter >> 96) as u32, (*counter >> 64) as u32, (*counter >> 32) as u32, *counter as u32];
    *counter = *counter >> 32 << 32 | u128::from(low.wrapping_add(lanes::<W>() as u32));
    [W::splat(a), W::splat(b), W::splat(c), W::splat(low).add(block_numbers())]
}

/// The function table of a [`Cipher`], compiled with the given attributes.
macro_rules! functions {
    ($name:literal, $cipher:ty, $is_available:expr $(, #[$features:meta])?) => {{
        use cipher::inout::InOutBuf;

        use super::driver::{Cipher, lanes, run};
        use super::{KeyTable, RoundKeys, Slots, mixed};
        use crate::Tile;

        $(#[$features])?
        fn expand(key: &crate::Block) -> RoundKeys {
            <$cipher>::expand(key)
        }

        $(#[$features])?
        fn crypt(keys: &RoundKeys, data: InOutBuf<'_, '_, u8>) {
            run::<$cipher>(keys, None, data);
        }

        $(#[$features])?
        fn add_counter_stream(keys: &RoundKeys, counter: u128, data: InOutBuf<'_, '_, u8>) {
            run::<$cipher>(keys, Some(counter), data);
        }

        $(#[$features])?
        fn expand_many(keys: &Tile, count: usize, decrypts: bool, table: &mut KeyTable) {
            mixed::expand::<$cipher>(keys, count, decrypts, table);
        }

        $(#[$features])?
        fn crypt_mixed(table: &KeyTable, slots: &Slots, blocks: &mut Tile, count: usize) {
            mixed::crypt::<$cipher>(table, slots, blocks, count);
        }

        super::Functions {
            name: $name,
            is_available: $is_available,
            lanes: lanes::<<$cipher as Cipher>::Words>(),
            expand,
            crypt,
            add_counter_stream,
            expand_many,
            crypt_mixed,
        }
    }};
}
