//! Many keys at once, for any back end.
//!
//! Keys are expanded one a lane. A set of blocks then draws on one vector of those keys, and one permutation a
//! round hands each block its own. So packets of any lengths lie end to end, and leave no lane idle.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::RoundKeys;
use super::driver::{
    Cipher, Set, Words, block_numbers, lanes, load, to_blocks, to_set, to_words, transposed_order,
};
use super::sliced::KEY_MASKS;
use crate::{TILE_BLOCKS, Tile};

/// The round keys of up to a tile of keys: a row for each round, and a column for each key.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct KeyTable([[u32; TILE_BLOCKS]; 32]);

impl KeyTable {
    pub fn column(&self, key: usize) -> Column<'_> {
        Column { words: &self.0.as_flattened()[key % TILE_BLOCKS..], stride: TILE_BLOCKS }
    }

    /// One round's keys, from the vector that holds this column.
    #[inline(always)]
    pub fn vector<W: Words>(&self, round: usize, column: usize) -> W {
        read(&self.0[round % 32][column & (TILE_BLOCKS - lanes::<W>())..])
    }

    /// Gives every column the same keys.
    pub fn fill(&mut self, keys: Column<'_>) {
        (0..32).zip(&mut self.0).for_each(|(round, row)| row.fill(keys.round(round)));
    }
}

/// One key's round keys, in a table or by themselves. They are in their back end's own form.
#[derive(Clone, Copy)]
pub struct Column<'k> {
    words: &'k [u32],
    stride: usize,
}

impl<'k> Column<'k> {
    pub const EMPTY: Self = Self::of(&[0; 32]);

    pub const fn of(keys: &'k RoundKeys) -> Self {
        Self { words: keys, stride: 1 }
    }

    #[inline(always)]
    pub fn round(self, round: usize) -> u32 {
        // SAFETY: both constructors give more than 31 strides of words.
        unsafe { *self.words.get_unchecked(round % 32 * self.stride) }
    }
}

/// The column of each block's key. Those of one set must lie in the same vector as its first.
pub type Slots = [u32; TILE_BLOCKS];

/// The keys of one set.
#[derive(Clone, Copy)]
pub struct LaneKeys<'k, W> {
    table: &'k KeyTable,
    first_column: usize,
    indices: W,
}

impl<'k, W: Words> LaneKeys<'k, W> {
    #[inline(always)]
    pub fn new(table: &'k KeyTable, first_column: usize, indices: W) -> Self {
        Self { table, first_column, indices }
    }

    #[inline(always)]
    pub fn round(&self, round: usize) -> W {
        self.table.vector::<W>(round, self.first_column).pick(self.indices)
    }
}

/// Where the round keys of consecutive sets go.
pub struct Rows<'k> {
    table: &'k mut KeyTable,
    first_column: usize,
    decrypts: bool,
}

impl Rows<'_> {
    #[inline(always)]
    pub fn store<W: Words>(&mut self, round: usize, set: usize, keys: W) {
        let row = &mut self.table.0[if self.decrypts { 31 - round } else { round }];
        cast_slice_mut(&mut row[self.first_column + set * lanes::<W>()..][..lanes::<W>()])
            .copy_from_slice(bytes_of(&keys));
    }
}

#[inline(always)]
fn read<W: Words>(words: &[u32]) -> W {
    pod_read_unaligned(cast_slice(&words[..lanes::<W>()]))
}

#[inline(always)]
pub fn expand<C: Cipher>(keys: &Tile, count: usize, decrypts: bool, table: &mut KeyTable) {
    for first_column in (0..count).step_by(4 * lanes::<C::Words>()) {
        let rows = Rows { table: &mut *table, first_column, decrypts };
        if count - first_column <= lanes::<C::Words>() {
            expand_sets::<C, 1>(keys, rows);
        } else {
            expand_sets::<C, 4>(keys, rows);
        }
    }
}

#[inline(always)]
fn expand_sets<C: Cipher, const SETS: usize>(keys: &Tile, rows: Rows<'_>) {
    let lanes = lanes::<C::Words>();
    // Undoes the order that loading gives, so that key i is in column i.
    let lane_of_key = transposed_order(lanes / 4);
    let mut sets = [Set::<C::Words>::zeroed(); SETS];
    for (i, set) in sets.iter_mut().enumerate() {
        *set = to_words(load(keys[rows.first_column + i * lanes..].as_flattened()));
        for (words, mask) in set.iter_mut().zip(KEY_MASKS) {
            *words = words.pick(lane_of_key).xor(Words::splat(mask));
        }
    }
    C::expand_lanes(sets, rows);
}

#[inline(always)]
pub fn crypt<C: Cipher>(table: &KeyTable, slots: &Slots, blocks: &mut Tile, count: usize) {
    for first in (0..count).step_by(4 * lanes::<C::Words>()) {
        let (slots, bytes) = (&slots[first..], blocks[first..].as_flattened_mut());
        match (count - first).div_ceil(lanes::<C::Words>()) {
            1 => pass::<C, 1>(table, slots, bytes),
            2 => pass::<C, 2>(table, slots, bytes),
            _ => pass::<C, 4>(table, slots, bytes),
        }
    }
}

#[inline(always)]
fn pass<C: Cipher, const SETS: usize>(table: &KeyTable, slots: &[u32], bytes: &mut [u8]) {
    let (lanes, set_len) = (lanes::<C::Words>(), size_of::<Set<C::Words>>());
    let mut keys = [LaneKeys::new(table, 0, C::Words::zeroed()); SETS];
    let mut sets = [Set::<C::Words>::zeroed(); SETS];
    for i in 0..SETS {
        let indices = read::<C::Words>(&slots[i * lanes..]).pick(block_numbers());
        keys[i] = LaneKeys::new(table, slots[i * lanes] as usize, indices);
        sets[i] = to_set::<C>(load(&bytes[i * set_len..]));
    }
    C::mixed_rounds(&keys, &mut sets);
    for (i, &set) in sets.iter().enumerate() {
        bytes[i * set_len..][..set_len].copy_from_slice(bytes_of(&to_blocks::<C>(set)));
    }
}
