//! The tables of a chunk's keys. Each travels once, after the byte strings, and is the second input string of every item
//! that uses it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::DeviceOperation;
use super::plan::Piece;
use crate::backend::Job;
use crate::cpu::Workers;
use crate::cuda::abi::Span;

/// A chunk whose tables come to more sends none: copying them would take about as long as they save, and a warp in which
/// only some threads had one would run both ways.
const MAX_BYTES: usize = 32 << 20;

const ALIGNMENT: usize = 128;
const TABLES_PER_TASK: usize = 64;

/// A hash set of tables, by address, that threads fill together.
#[derive(Default)]
pub struct KeyTables<'a> {
    /// Each table, with its number. There are none, or a power of two.
    slots: Vec<OnceLock<(&'a [u8], usize)>>,
    count: AtomicUsize,
    table_len: usize,
    /// Where the first lies in the input.
    start: usize,
}

impl<'a> KeyTables<'a> {
    /// Finds the tables of `pieces`, and makes room for them at the end of an input of `input_len` bytes.
    pub fn of<O: DeviceOperation>(
        job: &Job<'_, 'a, O>,
        workers: &Workers,
        pieces: &[Piece],
        input_len: &mut usize,
    ) -> Self {
        let Some(first) = O::key_table((job.item)(pieces[0].items.start)) else { return Self::default() };
        let items: usize = pieces.iter().map(|piece| piece.items.len()).sum();
        let limit = items.min(MAX_BYTES / first.len());
        // Each piece may add one table past the limit before it stops.
        let slots = vec![OnceLock::new(); (2 * limit).max(limit + pieces.len()).next_power_of_two()];
        let start = input_len.next_multiple_of(ALIGNMENT);
        let tables = Self { slots, count: AtomicUsize::new(0), table_len: first.len(), start };
        workers.for_each_chunk(&mut pieces.iter().collect::<Vec<_>>(), 1, |_, piece| {
            let indices = piece[0].items.clone().take_while(|_| tables.count() <= limit);
            indices
                .filter_map(|index| O::key_table((job.item)(index)))
                .for_each(|table| tables.insert(table));
        });
        if tables.count() > limit {
            return Self::default();
        }
        *input_len = start + tables.count() * tables.table_len;
        tables
    }

    fn count(&self) -> usize {
        self.count.load(Relaxed)
    }

    /// Every slot, from the one where `table` belongs.
    #[inline]
    fn probe(&self, table: &[u8]) -> impl Iterator<Item = &OnceLock<(&'a [u8], usize)>> {
        let hash = ((table.as_ptr().addr() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize;
        (hash..hash + self.slots.len()).map(|slot| &self.slots[slot & (self.slots.len() - 1)])
    }

    #[inline]
    fn insert(&self, table: &'a [u8]) {
        let numbered = || (table, self.count.fetch_add(1, Relaxed));
        self.probe(table).find(|slot| std::ptr::eq(slot.get_or_init(numbered).0, table));
    }

    /// Where `table` lies in the input, if it is sent.
    #[inline]
    pub fn span(&self, table: &[u8]) -> Option<Span> {
        let (_, number) =
            self.probe(table).map_while(OnceLock::get).find(|sent| std::ptr::eq(sent.0, table))?;
        Some(Span { offset: (self.start + number * self.table_len) as u32, length: self.table_len as u32 })
    }

    /// Copies the tables to the end of `input`, which may be any tail of the input that holds them.
    pub fn write(&self, workers: &Workers, input: &mut [u8]) {
        if self.count() == 0 {
            return;
        }
        let mut in_order = vec![&[][..]; self.count()];
        self.slots.iter().filter_map(OnceLock::get).for_each(|&(table, number)| in_order[number] = table);
        let padding = input.len() - in_order.len() * self.table_len;
        workers.for_each_chunk(&mut input[padding..], TABLES_PER_TASK * self.table_len, |task, room| {
            for (room, table) in room.chunks_mut(self.table_len).zip(&in_order[task * TABLES_PER_TASK..]) {
                room.copy_from_slice(table);
            }
        });
    }
}
