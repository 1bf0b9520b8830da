//! What a back end supplies, and how blocks lie in its vectors.
//!
//! Blocks are *wordsliced*: a set is four vectors, and vector i holds word i of every block, one block a lane.
//!
//! Code that is generic over a back end, closures too, is `#[inline(always)]`, so that it is compiled with
//! the instruction set of the function that `functions!` makes.

use bytemuck::{Pod, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::RoundKeys;
use super::multi_key::{Column, LaneKeys, Rows};
use crate::raw_mode::Blocks;
use crate::{BLOCK_LEN, Block, XtsStandard};

/// A vector of 32-bit words, one a lane. Each 128 bits of it can hold a block.
pub trait Words: Pod {
    fn splat(word: u32) -> Self;
    fn xor(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn rotate(self, bits: u32) -> Self;

    /// Changes big-endian bytes into words, or back.
    fn swap_bytes(self) -> Self;

    /// In each 128 bits, takes `[a0 a1 a2 a3]` to `[d0 d1 d2 d3]`, and gives `[a0 b0 c0 d0]` to `[a3 b3 c3 d3]`.
    fn transpose(rows: [Self; 4]) -> [Self; 4];

    /// Lane i of the result is lane `indices[i]` of `self`, modulo the number of lanes. The indices are public.
    fn permute(self, indices: Self) -> Self;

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
    fn previous_blocks(self, before: Self) -> Self {
        pod_read_unaligned(&cast_slice(&[before, self])[size_of::<Self>() - BLOCK_LEN..][..size_of::<Self>()])
    }

    /// From the XTS tweaks of a vector's blocks, those of the next vector's.
    #[inline(always)]
    fn next_tweaks(self, standard: XtsStandard) -> Self {
        let mut tweaks = [self];
        let blocks: &mut [Block] = cast_slice_mut(&mut tweaks);
        let mut next = blocks[blocks.len() - 1];
        standard.fill(&mut [[0; BLOCK_LEN]], &mut next);
        standard.fill(blocks, &mut next);
        tweaks[0]
    }
}

pub const fn lanes<W: Words>() -> usize {
    size_of::<W>() / 4
}

pub type Set<W> = [W; 4];

impl<W: Words> Blocks for [W; 4] {
    #[inline(always)]
    fn xor(self, [a, b, c, d]: Self) -> Self {
        [self[0].xor(a), self[1].xor(b), self[2].xor(c), self[3].xor(d)]
    }

    #[inline(always)]
    fn previous_blocks(self, before: Self) -> Self {
        let [a, b, c, d] = self;
        [a.previous_blocks(before[3]), b.previous_blocks(a), c.previous_blocks(b), d.previous_blocks(c)]
    }
}

pub trait Cipher {
    type Words: Words;

    fn expand(key: &Block) -> RoundKeys;

    /// Moves words into the basis that the rounds work in. The map is linear.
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
    fn multi_key_rounds<const SETS: usize>(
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

/// As much of four vectors as `bytes` has, and then zeros.
#[inline(always)]
pub fn load_part<W: Words>(bytes: &[u8]) -> [W; 4] {
    if bytes.len() == size_of::<Set<W>>() {
        return load(bytes);
    }
    let mut vectors = [W::zeroed(); 4];
    for (i, vector) in vectors.iter_mut().enumerate() {
        *vector = W::load_part(&bytes[bytes.len().min(i * size_of::<W>())..]);
    }
    vectors
}

/// Writes as much of four vectors as `bytes` has room for.
#[inline(always)]
pub fn store_part<W: Words>(vectors: [W; 4], bytes: &mut [u8]) {
    if bytes.len() == size_of::<Set<W>>() {
        return bytes.copy_from_slice(bytes_of(&vectors));
    }
    for (i, vector) in vectors.into_iter().enumerate() {
        let start = bytes.len().min(i * size_of::<W>());
        vector.store_part(&mut bytes[start..]);
    }
}

/// The blocks of a set that has been through the rounds.
#[inline(always)]
pub fn to_blocks<C: Cipher>([a, b, c, d]: Set<C::Words>) -> [C::Words; 4] {
    let [a, b, c, d] = Words::transpose([C::leave(d), C::leave(c), C::leave(b), C::leave(a)]);
    [a.swap_bytes(), b.swap_bytes(), c.swap_bytes(), d.swap_bytes()]
}

/// The indices that transpose a vector, read as a matrix with this many columns. For eight lanes and four columns
/// they are `[0 2 4 6 1 3 5 7]`.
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

        use crate::backend::interface::{Cipher, lanes};
        use crate::backend::{Column, KeyTable, RoundKeys, Job, JobKeys, Slots, cbc_encrypt, multi_key, wordsliced};
        use crate::raw_mode::RawMode;
        use crate::{Block, BlockBuffer};

        $(#[$features])?
        fn expand(key: &Block) -> RoundKeys {
            <$cipher>::expand(key)
        }

        $(#[$features])?
        fn crypt_jobs(mode: RawMode, keys: JobKeys<'_>, jobs: &mut [Job<'_>]) {
            wordsliced::crypt::<$cipher>(mode, keys, jobs);
        }

        $(#[$features])?
        fn cbc_encrypt_one(keys: Column<'_>, previous: &mut Block, blocks: InOutBuf<'_, '_, u8>) {
            cbc_encrypt::one::<$cipher>(keys, previous, blocks);
        }

        $(#[$features])?
        fn cbc_encrypt_many(table: &KeyTable, previous: &BlockBuffer, packets: &mut [InOutBuf<'_, '_, u8>]) {
            cbc_encrypt::many::<$cipher>(table, previous, packets);
        }

        $(#[$features])?
        fn expand_many(keys: &BlockBuffer, count: usize, decrypts: bool, table: &mut KeyTable) {
            multi_key::expand::<$cipher>(keys, count, decrypts, table);
        }

        $(#[$features])?
        fn crypt_multi_key(table: &KeyTable, slots: &Slots, blocks: &mut BlockBuffer, count: usize) {
            multi_key::crypt::<$cipher>(table, slots, blocks, count);
        }

        crate::backend::Functions {
            name: $name,
            is_available: $is_available,
            lanes: lanes::<<$cipher as Cipher>::Words>(),
            expand,
            crypt_jobs,
            crypt_bytesliced: None,
            cbc_encrypt_one,
            cbc_encrypt_many,
            expand_many,
            crypt_multi_key,
        }
    }};
}
