//! Multiples of a base from its table: one addition a window, and no doubling.

use alloc::vec::Vec;

use super::Group;
use super::recode::odd_windows;
use crate::field::{COLUMN_LEN, Columns, Coords, Field, Indices, Modulus, Residue};
use crate::wiped::Wiped;

/// A sign, and the index of one entry in a column.
pub const WINDOW_BITS: usize = 1 + ENTRIES.ilog2() as usize;
pub const WINDOWS: usize = 256usize.div_ceil(WINDOW_BITS);
pub const ENTRIES: usize = COLUMN_LEN;

/// A group element in the compact form that tables hold.
pub trait Entry: Coords {
    type Sum;

    fn neg(&self) -> Self;
    fn to_sum(&self) -> Self::Sum;

    /// Adds to a sum of lower windows, which is neither this entry, nor its negative, nor the identity.
    fn add_to(&self, sum: &Self::Sum) -> Self::Sum;

    /// Adds to any sum. In the top window, multiples wrap around the group's order and may meet.
    fn add_to_any(&self, sum: &Self::Sum) -> Self::Sum {
        self.add_to(sum)
    }
}

/// Entry `i` of window `j` is `[(2i + 1) · 64^j]base`. Stored by window, then coordinate, then entry.
pub struct Table<M: Modulus> {
    pub(super) columns: Columns<M>,
}

impl<M: Modulus> Table<M> {
    /// `compact` turns one window's multiples into entries.
    pub fn new<G: Group, E: Coords<Field = Residue<M>>>(base: &G, compact: impl Fn(&[G]) -> Vec<E>) -> Self {
        let mut columns = Vec::with_capacity(WINDOWS * E::COUNT);
        let mut multiples = Wiped(alloc::vec![*base; ENTRIES]);
        for _ in 0..WINDOWS {
            let step = multiples[0].double();
            for i in 1..ENTRIES {
                multiples[i] = multiples[i - 1].add(&step);
            }
            let entries = Wiped(compact(&multiples));
            columns.extend((0..E::COUNT).map(|i| core::array::from_fn(|entry| entries[entry].coords()[i])));
            multiples[0] = multiples[ENTRIES - 1].add(&multiples[0]);
        }
        Self { columns: Columns::new(columns) }
    }

    /// The table as the kernels read it.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self.columns.plain())
    }

    /// `start + [k]base`, with one scalar a lane. A `start` needs entries whose `add_to` is complete.
    pub(crate) fn sum<E, Order>(&self, start: Option<E::Sum>, scalars: &[Residue<Order>]) -> E::Sum
    where
        E: Entry<Field: Field<Modulus = M>>,
        Order: Modulus,
    {
        let columns = E::Field::columns(&self.columns);
        sum_entries(start, scalars, |window, indices| {
            let mut entry = E::zeroed();
            E::Field::lookup(&columns[window * E::COUNT..], indices, entry.coords_mut());
            entry
        })
    }

    /// `[k]base` for public scalars. One lane reads only its own entry; for several, a lookup is faster than that.
    pub(crate) fn sum_vartime<E, Order>(&self, scalars: &[Residue<Order>]) -> E::Sum
    where
        E: Entry<Field: Field<Modulus = M>>,
        Order: Modulus,
    {
        if E::Field::LANES > 1 {
            return self.sum::<E, _>(None, scalars);
        }
        let columns = self.columns.plain();
        sum_entries(None, scalars, |window, indices| {
            E::from_coords(|i| E::Field::broadcast(&columns[window * E::COUNT + i][usize::from(indices[0])]))
        })
    }
}

fn sum_entries<E: Entry, Order: Modulus>(
    start: Option<E::Sum>,
    scalars: &[Residue<Order>],
    entry: impl Fn(usize, &Indices) -> E,
) -> E::Sum {
    let digits = odd_windows::<_, WINDOW_BITS, WINDOWS>(scalars);
    let signed_entry = |window: usize| {
        let digit = &digits.0[window];
        let entry = entry(window, &digit.indices);
        entry.select(&entry.neg(), digit.negative)
    };
    let first = signed_entry(0);
    let mut sum = start.map_or_else(|| first.to_sum(), |start| first.add_to(&start));
    for window in 1..WINDOWS - 1 {
        sum = signed_entry(window).add_to(&sum);
    }
    signed_entry(WINDOWS - 1).add_to_any(&sum)
}
