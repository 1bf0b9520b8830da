//! Multiples of a base from its table: one addition a window, and no doubling.

use alloc::vec::Vec;

use crate::coords::{Coords, Wiped};
use crate::field::{Field, Modulus, Residue};
use crate::recode;
use crate::variable_base::Group;

/// Six bits give 32 entries: four AVX-512 registers, or one for each thread of a warp.
pub const WINDOW_BITS: usize = 6;
pub const WINDOWS: usize = 256usize.div_ceil(WINDOW_BITS);
pub const ENTRIES: usize = 1 << (WINDOW_BITS - 1);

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
    columns: Wiped<[Residue<M>; ENTRIES]>,
    #[cfg(any(
        target_arch = "x86_64",
        all(target_arch = "aarch64", target_feature = "neon"),
        feature = "test-hooks"
    ))]
    lane_columns: once_cell::race::OnceBox<Wiped<crate::field::lanes::LaneColumn>>,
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
        Self {
            columns: Wiped(columns),
            #[cfg(any(
                target_arch = "x86_64",
                all(target_arch = "aarch64", target_feature = "neon"),
                feature = "test-hooks"
            ))]
            lane_columns: Default::default(),
        }
    }

    pub fn columns(&self) -> &[[Residue<M>; ENTRIES]] {
        &self.columns
    }

    #[cfg(any(
        target_arch = "x86_64",
        all(target_arch = "aarch64", target_feature = "neon"),
        feature = "test-hooks"
    ))]
    pub(crate) fn lane_columns(&self) -> &[crate::field::lanes::LaneColumn] {
        self.lane_columns.get_or_init(|| {
            alloc::boxed::Box::new(Wiped(
                self.columns.iter().map(crate::field::lanes::LaneColumn::new).collect(),
            ))
        })
    }

    /// `start + [k]base`, with one scalar a lane. A `start` needs entries whose `add_to` is complete.
    pub(crate) fn sum<E, Order>(&self, start: Option<E::Sum>, scalars: &[Residue<Order>]) -> E::Sum
    where
        E: Entry<Field: Field<Modulus = M>>,
        Order: Modulus,
    {
        let digits = recode::odd_windows::<_, WINDOW_BITS, WINDOWS>(scalars);
        let columns = E::Field::columns(self);
        let signed_entry = |window: usize| {
            let (digit, mut entry) = (&digits.0[window], E::zeroed());
            E::Field::lookup(&columns[window * E::COUNT..], &digit.indices, entry.coords_mut());
            entry.select(&entry.neg(), digit.negative)
        };
        let first = signed_entry(0);
        let mut sum = start.map_or_else(|| first.to_sum(), |start| first.add_to(&start));
        for window in 1..WINDOWS - 1 {
            sum = signed_entry(window).add_to(&sum);
        }
        signed_entry(WINDOWS - 1).add_to_any(&sum)
    }
}
