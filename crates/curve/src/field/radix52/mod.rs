//! A field element in each lane of a vector, in five limbs of 52 bits, in Montgomery form for 2^260.
//!
//! A reduced element is below 1.5 P and its limbs are below 2^52. A wide value has signed limbs, and a
//! magnitude below 200 P². SM2's prime is larger, and its bounds are 2 P and 80 P².

#[cfg(feature = "test-hooks")]
pub mod array;
#[cfg(target_arch = "x86_64")]
pub mod ifma;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
pub mod neon;

use core::array::from_fn;
use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::{
    COLUMN_LEN, Columns, CrossLane, Field, Indices, Mask, Modulus, PlainColumn, Residue, Ring, Term, Wide,
    invert_lanes,
};
use crate::items::MAX_LANES;
use crate::limbs;

const LIMB_BITS: usize = 52;
const LIMB_MASK: u64 = (1 << LIMB_BITS) - 1;

/// SM2's prime is SPARSE_HIGH · 2^208 − SPARSE_LOW · 2^52 − 1.
const SPARSE_HIGH: u64 = (1 << 48) - (1 << 16);
const SPARSE_LOW: u64 = (1 << 44) - (1 << 12);

/// A 64-bit word for each lane. The methods may be called only under `outline` or `inline`.
pub trait Vector: Pod {
    const LANES: usize = size_of::<Self>() / 8;

    fn outline<T>(body: impl FnOnce() -> T) -> T;
    fn inline<T>(body: impl FnOnce() -> T) -> T;

    fn splat(word: u64) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn times(self, factor: u8) -> Self;

    /// The low 52 bits.
    fn low_limb(self) -> Self;

    /// The signed rest above the low 52 bits.
    fn carry(self) -> Self;

    /// Adds the low, or the high, half of the product of the low 52 bits of `a` and `b`. The low half may keep
    /// one carry that belongs to the high.
    fn add_low_product(self, a: Self, b: Self) -> Self;
    fn add_high_product(self, a: Self, b: Self) -> Self;

    /// `other` in the lanes of `mask`, and `self` in the rest.
    fn blend(self, other: Self, mask: Mask) -> Self;

    /// Lane i takes `entries[indices[i]]`. The indices are secret.
    fn lookup(entries: &[u64; COLUMN_LEN], indices: &Indices) -> Self;

    /// Lets the test stand-in assert that a word which must fit a limb does.
    #[inline(always)]
    fn expect_limb(self) -> Self {
        self
    }
}

/// A vector of eight lanes.
#[cfg_attr(not(any(target_arch = "x86_64", feature = "test-hooks")), allow(dead_code))]
pub trait CrossLaneVector: Vector {
    /// Lane i takes lane `from[i]`.
    fn permute(self, from: &Indices) -> Self;

    fn times_each(self, factors: [i8; MAX_LANES]) -> Self;
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Lanes<V, M>([V; 5], PhantomData<M>);

// SAFETY: a transparent wrapper of an array of `Pod`.
unsafe impl<V: Vector, M: Modulus> Zeroable for Lanes<V, M> {}
// SAFETY: as above.
unsafe impl<V: Vector, M: Modulus> Pod for Lanes<V, M> {}

#[derive(Clone, Copy)]
pub struct WideLanes<V>([V; 10]);

/// A column, limb by limb, aligned for whole-register loads.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct LimbColumn([[u64; COLUMN_LEN]; 5]);

impl LimbColumn {
    fn new<M: Modulus>(entries: &PlainColumn<M>) -> Self {
        let entries = entries.map(|entry| to_limbs(&entry));
        Self(from_fn(|limb| from_fn(|entry| entries[entry][limb])))
    }
}

/// Moves from the radix 2^256 to 2^260.
#[inline(always)]
fn to_limbs<M: Modulus>(value: &Residue<M>) -> [u64; 5] {
    limbs::split(&value.times(16).0, 0, LIMB_BITS)
}

const fn multiple_of_prime<M: Modulus>(factor: u64) -> [u64; 5] {
    limbs::split(&limbs::mul::<4, 1, 5>(&M::P, &[factor]), 0, LIMB_BITS)
}

/// Applies `$body` to each limb index, unrolled: closures would not inherit the instruction set.
macro_rules! each_limb {
    ($i:ident < $count:literal => $body:expr) => {{
        let mut out = [V::zeroed(); $count];
        let mut $i = 0;
        while $i < $count {
            out[$i] = $body;
            $i += 1;
        }
        out
    }};
}

impl<V: Vector, M: Modulus> Lanes<V, M> {
    const PRIME: [u64; 5] = multiple_of_prime::<M>(1);

    /// 2^260 − P.
    const COMPLEMENT: [u64; 5] = limbs::split(&limbs::sub(&[0; 5], &limbs::resize(&M::P)).0, 0, LIMB_BITS);

    /// 2^260 / P, rounded down.
    const RECIPROCAL: u64 = M::RECIPROCAL >> 59;

    #[inline(always)]
    fn constant(limbs: [u64; 5]) -> Self {
        Self(each_limb!(i < 5 => V::splat(limbs[i])), PhantomData)
    }

    #[inline(always)]
    fn carried(mut limbs: [V; 5]) -> Self {
        for i in 0..4 {
            limbs[i + 1] = limbs[i + 1].add(limbs[i].carry());
            limbs[i] = limbs[i].low_limb();
        }
        Self(limbs, PhantomData)
    }

    /// Reduces a value in `0..2^260` with uncarried limbs, by a quotient estimated from the top limb.
    #[inline(always)]
    fn from_small_multiple(mut limbs: [V; 5]) -> Self {
        let quotient = V::zeroed().add_high_product(limbs[4].expect_limb(), V::splat(Self::RECIPROCAL));
        if M::IS_SPARSE {
            limbs[0] = limbs[0].add(quotient);
            limbs[1] = limbs[1].add_low_product(quotient, V::splat(SPARSE_LOW));
            limbs[4] = limbs[4].sub(V::zeroed().add_low_product(quotient, V::splat(SPARSE_HIGH)));
            return Self::carried(limbs);
        }
        for i in 0..5 {
            let complement = V::splat(Self::COMPLEMENT[i]);
            limbs[i] = limbs[i].add_low_product(quotient, complement);
            if i < 4 {
                limbs[i + 1] = limbs[i + 1].add_high_product(quotient, complement);
            }
        }
        let mut reduced = Self::carried(limbs);
        reduced.0[4] = reduced.0[4].low_limb();
        reduced
    }

    /// Montgomery's step: uncarried limbs congruent to `wide / 2^260`, and at most P above it.
    #[inline(always)]
    fn divide_by_radix(wide: &WideLanes<V>) -> [V; 5] {
        let mut t = wide.0;
        for i in 0..5 {
            if M::IS_SPARSE {
                // The multiple is the limb itself: four products in place of eleven.
                let (multiple, low, high) = (t[i], V::splat(SPARSE_LOW), V::splat(SPARSE_HIGH));
                t[i + 1] = t[i + 1].add(multiple.carry()).sub(V::zeroed().add_low_product(multiple, low));
                t[i + 2] = t[i + 2].sub(V::zeroed().add_high_product(multiple, low));
                t[i + 4] = t[i + 4].add_low_product(multiple, high);
                t[i + 5] = t[i + 5].add_high_product(multiple, high);
                continue;
            }
            let multiple = V::zeroed().add_low_product(t[i], V::splat(M::NEG_INVERSE & LIMB_MASK));
            for j in 0..5 {
                t[i + j] = t[i + j].add_low_product(multiple, V::splat(Self::PRIME[j]));
                t[i + j + 1] = t[i + j + 1].add_high_product(multiple, V::splat(Self::PRIME[j]));
            }
            t[i + 1] = t[i + 1].add(t[i].carry());
        }
        each_limb!(i < 5 => t[i + 5])
    }
}

impl<V: Vector> Wide for WideLanes<V> {
    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        Self(each_limb!(i < 10 => self.0[i].add(other.0[i])))
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        Self(each_limb!(i < 10 => self.0[i].sub(other.0[i])))
    }
}

impl<V: Vector, M: Modulus> Ring for Lanes<V, M> {
    type Wide = WideLanes<V>;

    #[inline(always)]
    fn one() -> Self {
        Self::broadcast(&Residue::ONE)
    }

    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        inlined!(Self, Self::from_small_multiple(each_limb!(i < 5 => self.0[i].add(other.0[i]))))
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        inlined!(Self, {
            let offset = Self::constant(const { multiple_of_prime::<M>(2) });
            Self::from_small_multiple(each_limb!(i < 5 => self.0[i].add(offset.0[i]).sub(other.0[i])))
        })
    }

    #[inline(always)]
    fn times(&self, factor: u8) -> Self {
        inlined!(Self, Self::from_small_multiple(each_limb!(i < 5 => self.0[i].times(factor))))
    }

    /// Carried, as the multiplier reads only 52 bits of a limb.
    #[inline(always)]
    fn add_unreduced(&self, other: &Self) -> Self {
        inlined!(Self, Self::carried(each_limb!(i < 5 => self.0[i].add(other.0[i]))))
    }

    /// Each operand must be below 2^260. Eight terms of SM9's are below 12 P, and 2^260 is 22.4 P; two of SM2's are
    /// below 4 P, and 2^260 is 16 P.
    #[inline(always)]
    fn mul_wide(&self, other: &Self) -> WideLanes<V> {
        let mut t = [V::zeroed(); 10];
        for i in 0..5 {
            for j in 0..5 {
                let (a, b) = (self.0[j].expect_limb(), other.0[i].expect_limb());
                t[i + j] = t[i + j].add_low_product(a, b);
                t[i + j + 1] = t[i + j + 1].add_high_product(a, b);
            }
        }
        WideLanes(t)
    }

    #[inline(always)]
    fn square_wide(&self) -> WideLanes<V> {
        let a = each_limb!(i < 5 => self.0[i].expect_limb());
        let mut t = [V::zeroed(); 10];
        for i in 0..5 {
            for j in 0..5 {
                if j > i {
                    t[i + j] = t[i + j].add_low_product(a[i], a[j]);
                    t[i + j + 1] = t[i + j + 1].add_high_product(a[i], a[j]);
                }
            }
        }
        for i in 0..5 {
            t[2 * i] = t[2 * i].add(t[2 * i]).add_low_product(a[i], a[i]);
            t[2 * i + 1] = t[2 * i + 1].add(t[2 * i + 1]).add_high_product(a[i], a[i]);
        }
        WideLanes(t)
    }

    #[inline(always)]
    fn widen(&self) -> WideLanes<V> {
        WideLanes(each_limb!(i < 10 => if i < 5 { V::zeroed() } else { self.0[i - 5] }))
    }

    /// The bound on wide values puts the quotient between −9 P and 10 P, so 10 P more is positive and fits.
    #[inline(always)]
    fn reduce(wide: &WideLanes<V>) -> Self {
        let offset = Self::constant(const { multiple_of_prime::<M>(10) });
        let quotient = Self::divide_by_radix(wide);
        Self::from_small_multiple(each_limb!(i < 5 => quotient[i].add(offset.0[i])))
    }

    fn invert(&self) -> Self {
        invert_lanes(self)
    }

    /// With at most one lazy operand, the product is below 4.5 P² for SM9 and 8 P² for SM2. Montgomery's step alone
    /// then leaves less than 1.5 P.
    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        outlined!(Self, Self::carried(Self::divide_by_radix(&self.mul_wide(other))))
    }

    #[inline(always)]
    fn square(&self) -> Self {
        outlined!(Self, Self::carried(Self::divide_by_radix(&self.square_wide())))
    }
}

impl<V: Vector, M: Modulus> Field for Lanes<V, M> {
    type Modulus = M;
    type Column = LimbColumn;

    const LANES: usize = V::LANES;

    #[inline(always)]
    fn outline<T>(body: impl FnOnce() -> T) -> T {
        V::outline(body)
    }

    #[inline(always)]
    fn inline<T>(body: impl FnOnce() -> T) -> T {
        V::inline(body)
    }

    #[inline(always)]
    fn broadcast(value: &Residue<M>) -> Self {
        inlined!(Self, Self::constant(to_limbs(value)))
    }

    fn gather<'a>(value: impl Fn(usize) -> &'a Residue<M>) -> Self {
        let mut gathered = Self::zeroed();
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut gathered.0);
        for lane in 0..V::LANES {
            for (i, limb) in limbs::split::<5>(&value(lane).0, 0, LIMB_BITS).into_iter().enumerate() {
                words[i * V::LANES + lane] = limb;
            }
        }
        // Each lane is below P, so even sixteen times it fits.
        gathered.times(16)
    }

    fn scatter(&self, count: usize, mut store: impl FnMut(usize, Residue<M>)) {
        let old_radix = inlined!(Self, Self::constant(const { limbs::split(&M::R, 0, LIMB_BITS) }));
        let converted = self.mul(&old_radix);
        let words: &[u64] = bytemuck::cast_slice(&converted.0);
        for lane in 0..count {
            let integer = limbs::join(&from_fn(|i| words[i * V::LANES + lane]), LIMB_BITS);
            store(lane, Residue::from_below_double(&limbs::resize(&integer), integer[4] != 0));
        }
    }

    #[inline(always)]
    fn blend(&self, other: &Self, mask: Mask) -> Self {
        Self(each_limb!(i < 5 => self.0[i].blend(other.0[i], mask)), PhantomData)
    }

    fn columns(columns: &Columns<M>) -> &[LimbColumn] {
        columns.converted(LimbColumn::new)
    }

    fn lookup(columns: &[LimbColumn], indices: &Indices, out: &mut [Self]) {
        outlined!(Self, {
            for (column, out) in columns.iter().zip(out) {
                out.0 = each_limb!(i < 5 => V::lookup(&column.0[i], indices));
            }
        })
    }
}

impl<V: CrossLaneVector, M: Modulus> CrossLane for Lanes<V, M> {
    #[inline(always)]
    fn permute(&self, from: &Indices) -> Self {
        Self(each_limb!(i < 5 => self.0[i].permute(from)), PhantomData)
    }

    /// Terms are below 1.5 P, so with the factors' limits, 5 P more keeps the sum between 0 and 12.5 P.
    #[inline(always)]
    fn mix<const N: usize>(terms: [Term<'_, Self>; N]) -> Self {
        let mut sum = Self::constant(const { multiple_of_prime::<M>(5) }).0;
        for (source, from, factors) in terms {
            sum = each_limb!(i < 5 => sum[i].add(source.0[i].permute(&from).times_each(factors)));
        }
        Self::from_small_multiple(sum)
    }

    #[inline(always)]
    fn mul_inline(&self, other: &Self) -> Self {
        Self::carried(Self::divide_by_radix(&self.mul_wide(other)))
    }
}
