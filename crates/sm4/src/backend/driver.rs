//! What a back end supplies, and how blocks lie in its vectors.
//!
//! A set is four vectors: word i of each of its blocks is in vector i, one block a lane. Everything here and
//! in the neighbouring files is inlined, and uses no closures, so that it takes on its caller's instruction set.

use bytemuck::{Pod, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::RoundKeys;
use super::mixed::{Column, LaneKeys, Rows};
use crate::{BLOCK_LEN, Block, XtsStandard};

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

    #[inline(always)]
    fn xor3(self, second: Self, third: Self) -> Self {
        self.xor(second).xor(third)
    }

    /// Reads as much of a vector as `bytes` has.
    #[inline(always)]
    fn load_part(bytes: &[u8]) -> Self {
        if let Some(whole) = bytes.get(..size_of::<Self>()) {
            return pod_read_unaligned(whole);
        }
        let mut vector = Self::zeroed();
        bytes_of_mut(&mut vector)[..bytes.len()].copy_from_slice(bytes);
        vector
    }

    /// Writes as much of the vector as `bytes` has room for.
    #[inline(always)]
    fn store_part(self, bytes: &mut [u8]) {
        match bytes.get_mut(..size_of::<Self>()) {
            Some(whole) => whole.copy_from_slice(bytes_of(&self)),
            None => bytes.copy_from_slice(&bytes_of(&self)[..bytes.len()]),
        }
    }

    /// The last block of `before`, then all but the last of these.
    #[inline(always)]
    fn after(self, before: Self) -> Self {
        pod_read_unaligned(&cast_slice(&[before, self])[size_of::<Self>() - BLOCK_LEN..][..size_of::<Self>()])
    }

    /// From the XTS masks of a vector's blocks, those of the next vector's.
    #[inline(always)]
    fn next_masks(self, standard: XtsStandard) -> Self {
        let mut masks = [self];
        let blocks: &mut [Block] = cast_slice_mut(&mut masks);
        let mut next = blocks[blocks.len() - 1];
        standard.fill(&mut [[0; BLOCK_LEN]], &mut next);
        standard.fill(blocks, &mut next);
        masks[0]
    }
}

pub const fn lanes<W: Words>() -> usize {
    size_of::<W>() / 4
}

pub type Set<W> = [W; 4];

pub trait Cipher {
    type Words: Words;

    fn expand(key: &Block) -> RoundKeys;

    /// Moves words into the form that the rounds work in. The map is linear.
    #[inline(always)]
    fn enter(words: Self::Words) -> Self::Words {
        words
    }

    #[inline(always)]
    fn leave(words: Self::Words) -> Self::Words {
        words
    }

    /// All 32 rounds, without the final reversal. Independent sets hide each other's latency.
    fn rounds<const SETS: usize>(keys: &[Column<'_>; SETS], sets: &mut [Set<Self::Words>; SETS]);

    /// [`rounds`](Self::rounds), with a key for each lane.
    fn mixed_rounds<const SETS: usize>(
        keys: &[LaneKeys<'_, Self::Words>; SETS],
        sets: &mut [Set<Self::Words>; SETS],
    );

    /// Expands a key in each lane. `words` are the keys plus the standard's FK.
    fn expand_lanes<const SETS: usize>(words: [Set<Self::Words>; SETS], rows: Rows<'_>);
}

/// The set of these vectors of blocks, ready for the rounds.
#[inline(always)]
pub fn to_set<C: Cipher>([a, b, c, d]: [C::Words; 4]) -> Set<C::Words> {
    let [a, b, c, d] = to_words([a, b, c, d]);
    [C::enter(a), C::enter(b), C::enter(c), C::enter(d)]
}

#[inline(always)]
pub fn to_words<W: Words>([a, b, c, d]: [W; 4]) -> Set<W> {
    W::transpose([a.swap_bytes(), b.swap_bytes(), c.swap_bytes(), d.swap_bytes()])
}

/// The four vectors at the start of `bytes`.
#[inline(always)]
pub fn load<W: Words>(bytes: &[u8]) -> [W; 4] {
    pod_read_unaligned(&bytes[..size_of::<Set<W>>()])
}

/// The blocks of a set that has been through the rounds.
#[inline(always)]
pub fn to_blocks<C: Cipher>([a, b, c, d]: Set<C::Words>) -> [C::Words; 4] {
    let [a, b, c, d] = Words::transpose([C::leave(d), C::leave(c), C::leave(b), C::leave(a)]);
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

/// The number of the block that [`to_set`] puts in each lane.
#[inline(always)]
pub fn block_numbers<W: Words>() -> W {
    transposed_order(4)
}

/// The function table of a [`Cipher`], compiled with the given attributes.
macro_rules! functions {
    ($name:literal, $cipher:ty, $is_available:expr $(, #[$features:meta])?) => {{
        use cipher::inout::InOutBuf;

        use crate::backend::driver::{Cipher, lanes};
        use crate::backend::{Column, KeyTable, RoundKeys, Run, RunKeys, Slots, chain, mixed, runs};
        use crate::packets::Walk;
        use crate::{Block, Tile};

        $(#[$features])?
        fn expand(key: &Block) -> RoundKeys {
            <$cipher>::expand(key)
        }

        $(#[$features])?
        fn crypt_runs(walk: Walk, keys: RunKeys<'_>, all: &mut [Run<'_>]) {
            runs::crypt::<$cipher>(walk, keys, all);
        }

        $(#[$features])?
        fn chain_one(keys: Column<'_>, previous: &mut Block, blocks: InOutBuf<'_, '_, u8>) {
            chain::one::<$cipher>(keys, previous, blocks);
        }

        $(#[$features])?
        fn chain_many(table: &KeyTable, previous: &Tile, packets: &mut [InOutBuf<'_, '_, u8>]) {
            chain::many::<$cipher>(table, previous, packets);
        }

        $(#[$features])?
        fn expand_many(keys: &Tile, count: usize, decrypts: bool, table: &mut KeyTable) {
            mixed::expand::<$cipher>(keys, count, decrypts, table);
        }

        $(#[$features])?
        fn crypt_mixed(table: &KeyTable, slots: &Slots, blocks: &mut Tile, count: usize) {
            mixed::crypt::<$cipher>(table, slots, blocks, count);
        }

        crate::backend::Functions {
            name: $name,
            is_available: $is_available,
            lanes: lanes::<<$cipher as Cipher>::Words>(),
            expand,
            crypt_runs,
            crypt_sheets: None,
            chain_one,
            chain_many,
            expand_many,
            crypt_mixed,
        }
    }};
}
