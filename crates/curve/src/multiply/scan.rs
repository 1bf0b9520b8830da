//! Constant-time lookup in a table that has its own entries in each lane.

use super::recode::Digit;
use crate::field::{Coords, Field};

/// In each lane, the entry at that lane's index in `digit`. It reads every entry.
pub fn scan<G: Coords, const N: usize>(table: &[G; N], digit: &Digit) -> G {
    let masks: [_; N] = core::array::from_fn(|index| digit.lanes_at(index as u8, G::Field::LANES));
    outlined!(G::Field, {
        let mut entry = table[0];
        for (i, found) in entry.coords_mut().iter_mut().enumerate() {
            for index in 1..N {
                *found = found.blend(&table[index].coords()[i], masks[index]);
            }
        }
        entry
    })
}
