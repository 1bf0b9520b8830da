//! SM9's groups and pairing, for protocols beyond the standard's.
//!
//! No value here is zero or the identity, so no operation can fail.
//!
//! ```
//! use smaccel_sm9::group::{G1, G2, GroupElement, Scalar, pairing};
//!
//! let k = Scalar::generate();
//! assert_eq!(pairing(&G1::GENERATOR.mul(&k), &G2::GENERATOR), pairing(&G1::GENERATOR, &G2::GENERATOR).mul(&k));
//! # Ok::<(), smaccel_sm9::Error>(())
//! ```

use alloc::sync::Arc;
use core::fmt;
use core::slice::from_ref;

use rand_core::CryptoRng;
use smaccel_base::internals::{Seed, declassify};
use smaccel_curve::internals::{self as curve, Element, Isa, draw_nonce};
use zeroize::{Zeroize, ZeroizeOnDrop, Zeroizing};

use crate::Error;
use crate::protocol::only;
use crate::scheme::MASTER_TABLES;
use crate::wire::Wraps;

/// An integer from 1 to N − 1, where N is the order of the groups. Wiped on drop, and not shown by `Debug`.
#[derive(Clone, PartialEq, Eq)]
pub struct Scalar(pub(crate) curve::Scalar);

impl Scalar {
    /// A random scalar.
    ///
    /// # Panics
    ///
    /// If the operating system gives no random bytes.
    #[cfg(feature = "std")]
    pub fn generate() -> Self {
        Self::from_seed(&Seed::from_os().expect("the operating system must give random bytes"))
    }

    /// A scalar drawn from `rng`.
    pub fn generate_with_rng<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        Self::from_seed(&Seed::from_rng(rng))
    }

    pub(crate) fn from_seed(seed: &Seed) -> Self {
        Self(draw_nonce(seed.streams(0), 0, 0))
    }

    /// Reads a 32-byte big-endian integer.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let scalar = curve::Scalar::from_bytes(bytes.try_into().map_err(|_| Error::WrongLength)?);
        scalar.filter(|scalar| !declassify(scalar.is_zero())).map(Self).ok_or(Error::OutOfRange)
    }

    /// The big-endian integer.
    pub fn to_bytes(&self) -> Zeroizing<[u8; 32]> {
        Zeroizing::new(self.0.to_bytes())
    }
}

impl Drop for Scalar {
    #[inline]
    fn drop(&mut self) {
        self.0.zeroize();
    }
}

impl ZeroizeOnDrop for Scalar {}

impl fmt::Debug for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scalar").finish_non_exhaustive()
    }
}

element_type!(
    /// A point of the curve over Fq.
    G1(curve::G1), 65, "`04 ‖ x ‖ y`, or `02` or `03` and `x`"
);
element_type!(
    /// A point of order N on the twist over Fq2.
    G2(curve::G2), 129, "`04 ‖ x1 ‖ x0 ‖ y1 ‖ y0`"
);
element_type!(
    /// An element of order N in Fq12: a value of the pairing.
    Gt(curve::Gt), 384, "twelve coordinates, in the order of the standard's 1-2-4-12 tower"
);

impl G1 {
    /// The standard's P1.
    pub const GENERATOR: Self = Self(curve::G1::GENERATOR);
}

impl G2 {
    /// The standard's P2.
    pub const GENERATOR: Self = Self(curve::G2::GENERATOR);
}

/// One of [`G1`], [`G2`] and [`Gt`]. No other type can implement it.
pub trait GroupElement: Wraps + Eq + fmt::Debug {
    /// The multiple of a point, or the power of an element of GT, in constant time.
    #[must_use]
    fn mul(&self, scalar: &Scalar) -> Self {
        Self::wrap(only(Element::mul_each(Isa::best(), from_ref(self.inner()), from_ref(&scalar.0))))
    }
}

impl GroupElement for G1 {}
impl GroupElement for G2 {}
impl GroupElement for Gt {}

/// The R-ate pairing of GM/T 0044.1, in constant time.
pub fn pairing(p: &G1, q: &G2) -> Gt {
    Gt(only(curve::pairing_each(Isa::best(), from_ref(&p.0), from_ref(&q.0))))
}

/// A base for many multiplications. It builds a table when it is used often, and clones share the table.
#[derive(Clone)]
pub struct FixedBase<G: GroupElement>(pub(crate) Arc<curve::FixedBase<G::Inner>>);

impl<G: GroupElement> FixedBase<G> {
    /// Prepares `base`.
    pub fn new(base: &G) -> Self {
        Self(Arc::new(curve::FixedBase::new(*base.inner(), &MASTER_TABLES)))
    }

    /// The same as [`GroupElement::mul`] on the base.
    pub fn mul(&self, scalar: &Scalar) -> G {
        G::wrap(only(self.0.mul_each(Isa::best(), from_ref(&scalar.0))))
    }
}

impl<G: GroupElement> fmt::Debug for FixedBase<G> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("FixedBase").finish_non_exhaustive()
    }
}
