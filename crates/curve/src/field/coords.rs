//! Tower elements and points as flat arrays of field elements, so that moving them into and out of lanes,
//! and selecting between them, is written once.

use bytemuck::{Pod, Zeroable};

use super::{Field, Mask, Residue};
use crate::items::PerLane;

/// The one-lane field with the same modulus as `T`'s.
type Single<T> = Residue<<<T as Coords>::Field as Field>::Modulus>;

/// A value made of field elements and nothing else.
pub trait Coords: Pod {
    type Field: Field;
    const COUNT: usize = size_of::<Self>() / size_of::<Self::Field>();

    #[inline(always)]
    fn coords(&self) -> &[Self::Field] {
        bytemuck::cast_slice(core::slice::from_ref(self))
    }

    #[inline(always)]
    fn coords_mut(&mut self) -> &mut [Self::Field] {
        bytemuck::cast_slice_mut(core::slice::from_mut(self))
    }

    #[inline(always)]
    fn from_coords(mut coordinate: impl FnMut(usize) -> Self::Field) -> Self {
        let mut out = Self::zeroed();
        for (i, slot) in out.coords_mut().iter_mut().enumerate() {
            *slot = coordinate(i);
        }
        out
    }

    /// `other` in the lanes of `mask`, and `self` in the rest.
    #[inline(always)]
    fn select(&self, other: &Self, mask: Mask) -> Self {
        Self::Field::inline(
            #[inline(always)]
            || {
                Self::from_coords(
                    #[inline(always)]
                    |i| self.coords()[i].blend(&other.coords()[i], mask),
                )
            },
        )
    }

    /// The same value in every lane.
    #[inline(always)]
    fn splat<S: Coords<Field = Single<Self>>>(value: &S) -> Self {
        const { assert!(S::COUNT == Self::COUNT) };
        Self::from_coords(|i| Self::Field::broadcast(&value.coords()[i]))
    }

    /// One value a lane. Spare lanes repeat the last value, so that they too hold valid input.
    fn pack<S: Coords<Field = Single<Self>>>(values: &[S]) -> Self {
        const { assert!(S::COUNT == Self::COUNT) };
        let last = values.len() - 1;
        Self::from_coords(|i| Self::Field::gather(|lane| &values[lane.min(last)].coords()[i]))
    }

    /// The values of the first `count` lanes.
    fn unpack<S: Coords<Field = Single<Self>>>(&self, count: usize) -> PerLane<S> {
        const { assert!(S::COUNT == Self::COUNT) };
        let mut values: PerLane<S> = (0..count).map(|_| Zeroable::zeroed()).collect();
        for (i, coordinate) in self.coords().iter().enumerate() {
            coordinate.scatter(count, |lane, element| values[lane].coords_mut()[i] = element);
        }
        values
    }
}

impl<F: Field> Coords for F {
    type Field = F;
}

/// Declares that a `#[repr(C)]` struct holds only values of its parameter's field.
macro_rules! made_of_field_elements {
    ($name:ident<$parameter:ident: $bound:path>) => {
        // SAFETY: all fields are `Pod` and of one alignment, so there is no padding.
        unsafe impl<$parameter: $bound> bytemuck::Zeroable for $name<$parameter> {}
        // SAFETY: as above.
        unsafe impl<$parameter: $bound> bytemuck::Pod for $name<$parameter> {}

        impl<$parameter: $bound> crate::field::Coords for $name<$parameter> {
            type Field = <$parameter as crate::field::Coords>::Field;
        }

        impl<$parameter: $bound> zeroize::Zeroize for $name<$parameter> {
            fn zeroize(&mut self) {
                smaccel_base::internals::wipe_value(self);
            }
        }
    };
}

/// Runs a block as a function of its own, with the instruction set of the field `$field` switched on.
macro_rules! outlined {
    ($field:ty, $body:expr) => {
        <$field as crate::field::Field>::outline(
            #[inline(always)]
            || $body,
        )
    };
}

/// As [`outlined`], but the compiler may inline it into a caller that has the instruction set.
macro_rules! inlined {
    ($field:ty, $body:expr) => {
        <$field as crate::field::Field>::inline(
            #[inline(always)]
            || $body,
        )
    };
}
