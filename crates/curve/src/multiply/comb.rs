//! Signed combs, for public scalars.
//!
//! An odd scalar is Σ ±2^i, and its terms are laid out in rows. A comb has a tooth in each of several rows, and holds the
//! sums of its teeth in which the top one is positive. A column of those rows is then one entry, or its negative.

use alloc::vec::Vec;
use core::ops::Range;

use super::Group;
use crate::field::{Modulus, Residue};
use crate::limbs;

/// The signs of a scalar's terms.
pub struct Rows<const ROWS: usize> {
    positive: [u64; ROWS],
    flip: bool,
}

impl<const ROWS: usize> Rows<ROWS> {
    pub const COLUMNS: usize = 256usize.div_ceil(ROWS);

    /// For an even k this recodes P − k, and flips every sign.
    pub fn of_vartime<M: Modulus>(scalar: &Residue<M>) -> Self {
        let (integer, top_bit) = (scalar.to_integer(), ROWS * Self::COLUMNS - 1);
        let flip = integer[0] & 1 == 0;
        let odd = if flip { limbs::sub(&M::P, &integer).0 } else { integer };
        let mut signs: [u64; 5] = limbs::split(&odd, 1, 64);
        signs[top_bit / 64] |= 1 << (top_bit % 64);
        Self { positive: limbs::split(&signs, 0, Self::COLUMNS), flip }
    }

    /// The index of the entry for these rows of `column`, and whether to negate it.
    #[inline(always)]
    pub fn digit(&self, rows: Range<usize>, column: usize) -> (usize, bool) {
        let top = self.positive[rows.end - 1];
        let lower = self.positive[rows.start..rows.end - 1].iter().rev();
        let index = lower.fold(0, |index, row| index << 1 | !(row ^ top) >> column & 1);
        (index as usize, (top >> column & 1 == 0) != self.flip)
    }

    /// The entries of consecutive combs of `teeth` teeth. Bit j of an entry's index is set if tooth j is positive.
    pub fn entries<G: Group>(base: &G, teeth: usize) -> Vec<G> {
        let mut rows = [*base; ROWS];
        for row in 1..ROWS {
            rows[row] = (0..Self::COLUMNS).fold(rows[row - 1], |multiple, _| multiple.double());
        }
        let mut entries = Vec::with_capacity((ROWS / teeth) << (teeth - 1));
        for comb in rows.chunks(teeth) {
            let (first, lower) = (entries.len(), &comb[..teeth - 1]);
            entries.push(lower.iter().fold(comb[teeth - 1], |sum, tooth| sum.add(&tooth.neg())));
            for step in lower.iter().map(G::double) {
                for index in first..entries.len() {
                    entries.push(entries[index].add(&step));
                }
            }
        }
        entries
    }
}
