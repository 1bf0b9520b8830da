//! Multi-key SM4, for any back end: each block of a set may have a key of its own.
//!
//! Keys are expanded one a lane. A set of blocks then draws on one vector of those keys, and one permutation a
//! round hands each block its own. So packets of any lengths lie end to end, and leave no lane idle.

use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use smaccel_base::internals::wipe_value;

use super::RoundKeys;
use super::interface::{
    Cipher, Set, Words, block_numbers, lanes, load, to_blocks, to_set, to_words, transposed_order,
};
use super::rounds::KEY_MASKS;
use crate::{BUFFER_BLOCKS, BlockBuffer};

/// The columns of the widest vector.
const BANK_KEYS: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Bank([[u32; BANK_KEYS]; 32]);

/// The round keys of up to 64 keys: a row for each round, and a column for each key.
///
/// It grows by banks of columns, so that a small batch clears and wipes only what it uses.
pub struct KeyTable(ArrayVec<Bank, { BUFFER_BLOCKS / BANK_KEYS }>);

impl KeyTable {
    #[inline(always)]
    pub fn new() -> Self {
        Self(ArrayVec::new())
    }

    pub fn column(&self, key: usize) -> Column<'_> {
        Column { words: &self.0[key / BANK_KEYS].0.as_flattened()[key % BANK_KEYS..], stride: BANK_KEYS }
    }

    #[inline(always)]
    pub fn vectors(&self, column: usize) -> KeyVectors<'_> {
        KeyVectors { bank: &self.0[column / BANK_KEYS], column }
    }

    /// Gives every column the same keys.
    pub fn fill(&mut self, keys: Column<'_>) {
        self.reserve(BUFFER_BLOCKS);
        for bank in &mut self.0 {
            (0..32).zip(&mut bank.0).for_each(|(round, row)| row.fill(keys.round(round)));
        }
    }

    #[inline(always)]
    fn reserve(&mut self, columns: usize) {
        while self.0.len() * BANK_KEYS < columns {
            self.0.push(Bank::zeroed());
        }
    }
}

impl Drop for KeyTable {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(wipe_value);
    }
}

/// For each round, the vector of keys that holds a column.
#[derive(Clone, Copy)]
pub struct KeyVectors<'k> {
    bank: &'k Bank,
    column: usize,
}

impl KeyVectors<'_> {
    #[inline(always)]
    pub fn round<W: Words>(self, round: usize) -> W {
        read(&self.bank.0[round % 32][self.column & (BANK_KEYS - lanes::<W>())..])
    }
}

/// One key's round keys, in a table or by themselves. They are in their back end's round basis.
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
pub type Slots = [u32; BUFFER_BLOCKS];

/// The keys of one set.
#[derive(Clone, Copy)]
pub struct LaneKeys<'k, W> {
    vectors: KeyVectors<'k>,
    indices: W,
}

impl<'k, W: Words> LaneKeys<'k, W> {
    #[inline(always)]
    pub fn new(table: &'k KeyTable, first_column: usize, indices: W) -> Self {
        Self { vectors: table.vectors(first_column), indices }
    }

    #[inline(always)]
    pub fn round(&self, round: usize) -> W {
        self.vectors.round::<W>(round).permute(self.indices)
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
        let column = self.first_column + set * lanes::<W>();
        let row = &mut self.table.0[column / BANK_KEYS].0[if self.decrypts { 31 - round } else { round }];
        cast_slice_mut(&mut row[column % BANK_KEYS..][..lanes::<W>()]).copy_from_slice(bytes_of(&keys));
    }
}

#[inline(always)]
fn read<W: Words>(words: &[u32]) -> W {
    pod_read_unaligned(cast_slice(&words[..lanes::<W>()]))
}

#[inline(always)]
pub fn expand<C: Cipher>(keys: &BlockBuffer, count: usize, decrypts: bool, table: &mut KeyTable) {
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
fn expand_sets<C: Cipher, const SETS: usize>(keys: &BlockBuffer, rows: Rows<'_>) {
    let lanes = lanes::<C::Words>();
    rows.table.reserve(rows.first_column + SETS * lanes);
    // Undoes the order that loading gives, so that key i is in column i.
    let lane_of_key = transposed_order(lanes / 4);
    let mut sets = [Set::<C::Words>::zeroed(); SETS];
    for (i, set) in sets.iter_mut().enumerate() {
        *set = to_words(load(keys[rows.first_column + i * lanes..].as_flattened()));
        for (words, mask) in set.iter_mut().zip(KEY_MASKS) {
            *words = words.permute(lane_of_key).xor(Words::splat(mask));
        }
    }
    C::expand_lanes(sets, rows);
}

#[inline(always)]
pub fn crypt<C: Cipher>(table: &KeyTable, slots: &Slots, blocks: &mut BlockBuffer, count: usize) {
    for first in (0..count).step_by(4 * lanes::<C::Words>()) {
        let (slots, bytes) = (&slots[first..], blocks[first..].as_flattened_mut());
        match (count - first).div_ceil(lanes::<C::Words>()) {
            1 => crypt_sets::<C, 1>(table, slots, bytes),
            2 => crypt_sets::<C, 2>(table, slots, bytes),
            _ => crypt_sets::<C, 4>(table, slots, bytes),
        }
    }
}

#[inline(always)]
fn crypt_sets<C: Cipher, const SETS: usize>(table: &KeyTable, slots: &[u32], bytes: &mut [u8]) {
    let (lanes, set_len) = (lanes::<C::Words>(), size_of::<Set<C::Words>>());
    let mut keys = [LaneKeys::new(table, 0, C::Words::zeroed()); SETS];
    let mut sets = [Set::<C::Words>::zeroed(); SETS];
    for i in 0..SETS {
        let indices = read::<C::Words>(&slots[i * lanes..]).permute(block_numbers());
        keys[i] = LaneKeys::new(table, slots[i * lanes] as usize, indices);
        sets[i] = to_set::<C>(load(&bytes[i * set_len..]));
    }
    C::multi_key_rounds(&keys, &mut sets);
    for (i, &set) in sets.iter().enumerate() {
        bytes[i * set_len..][..set_len].copy_from_slice(bytes_of(&to_blocks::<C>(set)));
    }
}
