//! One multiple from a table, shared among eight lanes. Each sums consecutive windows, and a tree adds their sums.

use super::fixed_base::{Entry, Table, WINDOW_BITS, WINDOWS};
use super::recode::{Digit, odd_windows};
use crate::field::{Coords, CrossLane, Field, Indices, Modulus, Residue};
use crate::items::MAX_LANES;

/// Lane i takes the windows from `FIRST_WINDOWS[i]` up to `FIRST_WINDOWS[i + 1]`.
const FIRST_WINDOWS: [usize; MAX_LANES + 1] = [0, 6, 12, 18, 23, 28, 33, 38, WINDOWS];
const MOST_WINDOWS: usize = 6;

/// Each lane's part of `[k]base`.
pub fn partial_sums<E, M, Order>(table: &Table<M>, scalar: &Residue<Order>) -> E::Sum
where
    E: Entry<Field: CrossLane<Modulus = M>, Sum: Coords>,
    M: Modulus,
    Order: Modulus,
{
    let digits = odd_windows::<_, WINDOW_BITS, WINDOWS>(core::slice::from_ref(scalar));
    let columns = E::Field::columns(&table.columns);
    let entries = |step: usize| {
        let (mut entries, mut found, mut negative, mut lanes) = (E::zeroed(), E::zeroed(), 0, 0);
        for lane in (0..MAX_LANES).filter(|&lane| FIRST_WINDOWS[lane] + step < FIRST_WINDOWS[lane + 1]) {
            let window = FIRST_WINDOWS[lane] + step;
            let Digit { indices, negative: sign } = digits.0[window];
            E::Field::lookup(&columns[window * E::COUNT..], &[indices[0]; MAX_LANES], found.coords_mut());
            entries = entries.select(&found, 1 << lane);
            (negative, lanes) = (negative | sign << lane, lanes | 1 << lane);
        }
        (entries.select(&entries.neg(), negative), lanes)
    };
    let mut sums = entries(0).0.to_sum();
    for (entries, lanes) in (1..MOST_WINDOWS).map(entries) {
        sums = sums.select(&entries.add_to(&sums), lanes);
    }
    sums
}

/// Every lane gets the total of its group of `group_lanes`, which is a power of two.
pub fn totals<S: Coords<Field: CrossLane>>(sums: S, group_lanes: usize, add: impl Fn(&S, &S) -> S) -> S {
    (0..group_lanes.ilog2()).fold(sums, |sums, level| {
        // Lane i meets lane i XOR 2^level: its neighbour, then the next pair, then the other half.
        let from: Indices = core::array::from_fn(|lane| lane as u8 ^ 1 << level);
        let others = inlined!(
            S::Field,
            S::from_coords(
                #[inline(always)]
                |i| sums.coords()[i].permute(&from)
            )
        );
        add(&sums, &others)
    })
}

/// `[k]base` in every lane, given an addition that is complete.
pub fn multiple<E, M, Order>(
    table: &Table<M>,
    scalar: &Residue<Order>,
    add: impl Fn(&E::Sum, &E::Sum) -> E::Sum,
) -> E::Sum
where
    E: Entry<Field: CrossLane<Modulus = M>, Sum: Coords<Field = E::Field>>,
    M: Modulus,
    Order: Modulus,
{
    totals(partial_sums::<E, _, _>(table, scalar), MAX_LANES, add)
}
