//! What G1, G2 and GT have in common, as the protocols see them.

use bytemuck::Pod;
use smaccel_base::Error;
use zeroize::Zeroize;

use super::fq::{Fq, Q};
use super::scalar::Scalar;
use crate::isa::Isa;
use crate::items::PerLane;
use crate::multiply::fixed_base::Table;
use crate::multiply::precomputed::{Budget, Precomputed};

/// An element of order N. A zero scalar gives (0, 0), or one in GT, which is no valid input.
pub trait Element: Pod + Zeroize + Send + Sync {
    type Bytes: AsRef<[u8]> + Zeroize;

    /// The group's place among G1, G2 and GT.
    const GROUP: usize;

    fn from_bytes(bytes: &[u8]) -> Result<Self, Error>;
    fn to_bytes(&self) -> Self::Bytes;
    fn mul_each(isa: Isa, bases: &[Self], scalars: &[Scalar]) -> PerLane<Self>;
    fn table(&self) -> Table<Q>;
    fn mul_table_each(isa: Isa, table: &Table<Q>, scalars: &[Scalar]) -> PerLane<Self>;

    /// Compares in constant time.
    fn equals(&self, other: &Self) -> bool {
        let words = |element| bytemuck::cast_slice::<Self, u64>(core::slice::from_ref(element));
        crate::limbs::opaque(words(self).iter().zip(words(other)).fold(0, |any, (a, b)| any | (a ^ b))) == 0
    }
}

pub(crate) fn write_coordinates(coordinates: &[Fq], bytes: &mut [u8]) {
    for (coordinate, bytes) in coordinates.iter().zip(bytes.as_chunks_mut().0) {
        *bytes = coordinate.to_bytes();
    }
}

/// A base that grows a table when it is used often.
pub struct FixedBase<E: Element> {
    base: E,
    table: Precomputed<Table<Q>>,
}

impl<E: Element> FixedBase<E> {
    pub const fn new(base: E, budget: &'static Budget) -> Self {
        Self { base, table: Precomputed::new(budget) }
    }

    pub fn base(&self) -> &E {
        &self.base
    }

    pub fn mul_each(&self, isa: Isa, scalars: &[Scalar]) -> PerLane<E> {
        match self.table_after_uses(1) {
            Some(table) => E::mul_table_each(isa, table, scalars),
            None => E::mul_each(isa, &self.repeated(scalars.len()), scalars),
        }
    }

    /// The table as the kernels read it.
    pub fn table_bytes(&self) -> &[u8] {
        self.table.force(|| self.base.table()).as_bytes()
    }

    /// Counts `uses`, and returns those bytes if the table exists or is now worth building.
    pub fn table_bytes_after_uses(&self, uses: u32) -> Option<&[u8]> {
        self.table_after_uses(uses).map(Table::as_bytes)
    }

    pub(crate) fn table_after_uses(&self, uses: u32) -> Option<&Table<Q>> {
        self.table.after_uses(uses, || self.base.table())
    }

    pub(crate) fn repeated(&self, count: usize) -> zeroize::Zeroizing<PerLane<E>> {
        zeroize::Zeroizing::new(core::iter::repeat_n(self.base, count).collect())
    }
}

impl<E: Element> Drop for FixedBase<E> {
    fn drop(&mut self) {
        self.base.zeroize();
    }
}
