//! The portable field: one element in four 64-bit limbs, in Montgomery form, always fully reduced.

use core::marker::PhantomData;

use smaccel_base::Error;
use smaccel_base::internals::{declassify, wipe_value};
use zeroize::Zeroize;

use super::{COLUMN_LEN, Columns, Field, Indices, Mask, Modulus, PlainColumn, Ring, Wide, inverse};
use crate::limbs;

/// The residue `x`, stored as `x · 2^256 mod P`. The kernels use the same form.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Residue<M>(pub(crate) [u64; 4], PhantomData<M>);

// SAFETY: a transparent wrapper of an integer array.
unsafe impl<M: Modulus> bytemuck::Zeroable for Residue<M> {}
// SAFETY: as above. Limbs out of range give wrong results, never undefined behaviour.
unsafe impl<M: Modulus> bytemuck::Pod for Residue<M> {}

/// Nine limbs in two's complement, of magnitude below `64 · P · 2^256`.
#[derive(Clone, Copy)]
pub struct WideResidue([u64; 9]);

impl<M: Modulus> Residue<M> {
    pub const ZERO: Self = Self::from_montgomery([0; 4]);
    pub const ONE: Self = Self::from_montgomery(M::R);

    pub(crate) const fn from_montgomery(limbs: [u64; 4]) -> Self {
        Self(limbs, PhantomData)
    }

    /// Any 256-bit integer, reduced.
    pub fn from_integer(integer: &[u64; 4]) -> Self {
        Self::from_montgomery(*integer).mul(&Self::from_montgomery(M::R2))
    }

    /// Any 512-bit integer, reduced.
    pub fn from_wide_integer(integer: &[u64; 8]) -> Self {
        let high = Self::from_montgomery(limbs::resize(&integer[4..]));
        Self::from_integer(&limbs::resize(integer)).add(&high.mul(&Self::from_montgomery(M::R3)))
    }

    pub fn to_integer(self) -> [u64; 4] {
        // The quotient reaches P only for a non-zero multiple of P, which no reduced value is.
        divide_by_radix::<M>(&self.0)
    }

    /// Reads a big-endian integer below the modulus.
    pub fn from_bytes(bytes: &[u8; 32]) -> Option<Self> {
        let integer = limbs::from_be_bytes(bytes);
        declassify(limbs::sub(&integer, &M::P).1).then(|| Self::from_integer(&integer))
    }

    pub fn to_bytes(self) -> [u8; 32] {
        let [a, b, c, d] = self.to_integer();
        bytemuck::must_cast([d, c, b, a].map(u64::to_be_bytes))
    }

    pub fn is_zero(&self) -> bool {
        limbs::opaque(self.0.iter().fold(0, |any, limb| any | limb)) == 0
    }

    /// The power for a public exponent.
    pub(crate) fn pow_vartime(&self, exponent: &[u64; 4]) -> Self {
        (0..256).rev().fold(Self::ONE, |power, bit| {
            if limbs::bits(exponent, bit) & 1 == 1 { power.square().mul(self) } else { power.square() }
        })
    }

    /// A constant from its hexadecimal digits.
    pub(crate) const fn from_hex(text: &str) -> Self {
        Self::from_montgomery(limbs::from_hex(text)).mul_vartime(&Self::from_montgomery(M::R2))
    }

    /// Multiplication for constants.
    pub(crate) const fn mul_vartime(&self, other: &Self) -> Self {
        let product: [u64; 8] = limbs::mul(&self.0, &other.0);
        let (sum, carry) =
            limbs::add(&divide_by_radix::<M>(&limbs::resize(&product)), &limbs::split(&product, 256, 64));
        let (reduced, borrow) = limbs::sub(&sum, &M::P);
        Self::from_montgomery(if carry || !borrow { reduced } else { sum })
    }

    /// Reduces `carry · 2^256 + value`, which is below 2P.
    #[inline(always)]
    pub(crate) fn from_below_double(value: &[u64; 4], carry: bool) -> Self {
        let (reduced, borrow) = limbs::sub(value, &M::P);
        Self::from_montgomery(limbs::select(&reduced, value, limbs::mask(borrow & !carry)))
    }

    /// The quotient by P of a value below 2^264, or one less.
    #[inline(always)]
    pub(super) fn small_quotient(value: &[u64; 5]) -> u64 {
        if M::IS_SPARSE {
            // 2^256 − P is below 2^225.
            return value[4];
        }
        ((u128::from(limbs::bits(value, 200)) * u128::from(M::RECIPROCAL)) >> 119) as u64
    }

    /// Reduces a value below 2^264.
    #[inline(always)]
    pub(super) fn from_small_multiple(value: &[u64; 5]) -> Self {
        let (rest, _) = limbs::sub(value, &limbs::mul(&M::P, &[Self::small_quotient(value)]));
        Self::from_below_double(&limbs::resize(&rest), rest[4] != 0)
    }

    #[inline(always)]
    fn from_product(product: &[u64; 8]) -> Self {
        let low = divide_by_radix::<M>(&limbs::resize(product));
        let (sum, carry) = limbs::add(&low, &limbs::resize(&product[4..]));
        Self::from_below_double(&sum, carry)
    }
}

/// Reads `N` big-endian coordinates.
pub fn read_coordinates<M: Modulus, const N: usize>(bytes: &[u8]) -> Result<[Residue<M>; N], Error> {
    if bytes.len() != 32 * N {
        return Err(Error::WrongLength);
    }
    let mut coordinates = [Residue::ZERO; N];
    for (coordinate, bytes) in coordinates.iter_mut().zip(bytes.as_chunks().0) {
        *coordinate = Residue::from_bytes(bytes).ok_or(Error::OutOfRange)?;
    }
    Ok(coordinates)
}

/// Montgomery's step: a value congruent to `value / 2^256`, and at most P. Each round adds m·P, for the
/// m = −value/P mod 2^64 that clears the low limb, and drops that limb.
#[inline(always)]
const fn divide_by_radix<M: Modulus>(value: &[u64; 4]) -> [u64; 4] {
    let mut rest = *value;
    let mut round = 0;
    while round < 4 {
        rest = if M::IS_SPARSE {
            // The multiple is rest[0] itself, and (P + 1)/2^64 = 2^192 − 2^160 − 2^32 + 1.
            let [m, a, b, c] = rest;
            let (multiple, _) = limbs::sub(&[m, 0, 0, m], &[m << 32, m >> 32, m << 32, m >> 32]);
            limbs::add(&[a, b, c, 0], &multiple).0
        } else {
            let multiple: [u64; 5] = limbs::mul(&M::P, &[rest[0].wrapping_mul(M::NEG_INVERSE)]);
            let ([_, a, b, c, d], _) = limbs::add(&multiple, &limbs::resize(&rest));
            [a, b, c, d]
        };
        round += 1;
    }
    rest
}

/// Compares in constant time.
impl<M: Modulus> PartialEq for Residue<M> {
    fn eq(&self, other: &Self) -> bool {
        Self::from_montgomery(core::array::from_fn(|i| self.0[i] ^ other.0[i])).is_zero()
    }
}

impl<M: Modulus> Eq for Residue<M> {}

impl<M: Modulus> Zeroize for Residue<M> {
    fn zeroize(&mut self) {
        wipe_value(self);
    }
}

impl Wide for WideResidue {
    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        Self(limbs::add(&self.0, &other.0).0)
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        Self(limbs::sub(&self.0, &other.0).0)
    }
}

impl<M: Modulus> Ring for Residue<M> {
    type Wide = WideResidue;

    #[inline(always)]
    fn one() -> Self {
        Self::ONE
    }

    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        let (sum, carry) = limbs::add(&self.0, &other.0);
        Self::from_below_double(&sum, carry)
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        let (difference, borrow) = limbs::sub(&self.0, &other.0);
        Self::from_montgomery(limbs::add(&difference, &limbs::select(&[0; 4], &M::P, limbs::mask(borrow))).0)
    }

    #[inline(always)]
    fn times(&self, factor: u8) -> Self {
        Self::from_small_multiple(&limbs::mul(&self.0, &[factor.into()]))
    }

    #[inline(always)]
    fn add_unreduced(&self, other: &Self) -> Self {
        // The prime leaves no spare bit.
        self.add(other)
    }

    #[inline(always)]
    fn mul_wide(&self, other: &Self) -> WideResidue {
        WideResidue(limbs::mul(&self.0, &other.0))
    }

    #[inline(always)]
    fn square_wide(&self) -> WideResidue {
        WideResidue(limbs::resize(&limbs::square(&self.0)))
    }

    #[inline(always)]
    fn widen(&self) -> WideResidue {
        let [a, b, c, d] = self.0;
        WideResidue([0, 0, 0, 0, a, b, c, d, 0])
    }

    #[inline(always)]
    fn reduce(wide: &WideResidue) -> Self {
        let low = divide_by_radix::<M>(&limbs::resize(&wide.0));
        let (high, _) = limbs::add(&limbs::resize(&wide.0[4..]), &const { limbs::mul(&M::P, &[64]) });
        Self::from_small_multiple(&limbs::add(&high, &limbs::resize(&low)).0)
    }

    fn invert(&self) -> Self {
        inverse::invert(self)
    }

    #[inline]
    fn mul(&self, other: &Self) -> Self {
        Self::from_product(&limbs::mul(&self.0, &other.0))
    }

    #[inline]
    fn square(&self) -> Self {
        Self::from_product(&limbs::square(&self.0))
    }
}

impl<M: Modulus> Field for Residue<M> {
    type Modulus = M;
    type Column = PlainColumn<M>;

    const LANES: usize = 1;

    #[inline(never)]
    fn outline<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    #[inline]
    fn inline<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    #[inline(always)]
    fn broadcast(value: &Self) -> Self {
        *value
    }

    #[inline(always)]
    fn gather<'a>(value: impl Fn(usize) -> &'a Self) -> Self {
        *value(0)
    }

    #[inline(always)]
    fn scatter(&self, _count: usize, mut store: impl FnMut(usize, Self)) {
        store(0, *self);
    }

    #[inline(always)]
    fn blend(&self, other: &Self, mask: Mask) -> Self {
        Self::from_montgomery(limbs::select(&self.0, &other.0, limbs::mask(mask & 1 == 1)))
    }

    fn columns(columns: &Columns<M>) -> &[Self::Column] {
        columns.plain()
    }

    fn lookup(columns: &[Self::Column], indices: &Indices, out: &mut [Self]) {
        let masks: [u64; COLUMN_LEN] = core::array::from_fn(|entry| limbs::mask(entry as u8 == indices[0]));
        for (column, out) in columns.iter().zip(out) {
            let mut found = [0; 4];
            for (entry, mask) in column.iter().zip(masks) {
                found = core::array::from_fn(|i| found[i] | (entry.0[i] & mask));
            }
            out.0 = found;
        }
    }
}
