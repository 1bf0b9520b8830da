use std::borrow::Borrow;
use std::marker::PhantomData;

use smaccel_curve::internals::Element;
use smaccel_sm9::group::{FixedBase, G1, G2, GroupElement, Gt, Scalar};

use super::without_shared_state;
use crate::Input;
use crate::operation::{Described, operation};

without_shared_state!(
    /// [`pairing`](crate::sm9::group::pairing) for each `(p, q)`.
    ///
    /// ```
    /// use smaccel::sm9::group::{G1, G2, pairing};
    /// use smaccel::{Engine, ops};
    ///
    /// let values = Engine::new().run(&ops::Sm9Pairing::new(), &[(G1::GENERATOR, G2::GENERATOR)]);
    /// assert_eq!(values, [Ok(pairing(&G1::GENERATOR, &G2::GENERATOR))]);
    /// ```
    Sm9Pairing
);

operation!(Sm9Pairing, (&'a G1, &'a G2) => Gt);

impl<P: Borrow<G1> + Sync, Q: Borrow<G2> + Sync> Input<Sm9Pairing> for (P, Q) {
    fn item(&self) -> (&G1, &G2) {
        (self.0.borrow(), self.1.borrow())
    }
}

impl Described for Sm9Pairing {
    fn name(&self) -> &'static str {
        "sm9-pairing"
    }
}

/// [`GroupElement::mul`] for each `(base, scalar)`.
///
/// ```
/// use smaccel::sm9::group::{G2, GroupElement, Scalar};
/// use smaccel::{Engine, ops};
///
/// let k = Scalar::generate();
/// let multiples = Engine::new().run(&ops::Sm9Mul::<G2>::new(), &[(G2::GENERATOR, &k)]);
/// assert_eq!(multiples, [Ok(G2::GENERATOR.mul(&k))]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Sm9Mul<G>(PhantomData<G>);

impl<G: GroupElement> Sm9Mul<G> {
    /// The operation in the group of `G`.
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl<G: GroupElement> Default for Sm9Mul<G> {
    fn default() -> Self {
        Self::new()
    }
}

operation!(Sm9Mul<G: GroupElement>, (&'a G, &'a Scalar) => G);

impl<G: GroupElement, B: Borrow<G> + Sync, K: Borrow<Scalar> + Sync> Input<Sm9Mul<G>> for (B, K) {
    fn item(&self) -> (&G, &Scalar) {
        (self.0.borrow(), self.1.borrow())
    }
}

impl<G: GroupElement> Described for Sm9Mul<G> {
    fn name(&self) -> &'static str {
        ["sm9-g1-mul", "sm9-g2-mul", "sm9-gt-mul"][G::Inner::GROUP]
    }
}

/// [`FixedBase::mul`] for each scalar.
///
/// ```
/// use smaccel::sm9::group::{FixedBase, G1, Scalar};
/// use smaccel::{Engine, ops};
///
/// let (base, scalars) = (FixedBase::new(&G1::GENERATOR), [Scalar::generate(), Scalar::generate()]);
/// let multiples = Engine::new().run(&ops::Sm9MulFixed::new(&base), &scalars);
/// assert_eq!(multiples[1], Ok(base.mul(&scalars[1])));
/// ```
#[derive(Clone, Debug)]
pub struct Sm9MulFixed<G: GroupElement> {
    pub(crate) base: FixedBase<G>,
}

impl<G: GroupElement> Sm9MulFixed<G> {
    /// The operation on `base`, whose table it shares.
    pub fn new(base: &FixedBase<G>) -> Self {
        Self { base: base.clone() }
    }
}

operation!(Sm9MulFixed<G: GroupElement>, &'a Scalar => G);

impl<G: GroupElement, K: Borrow<Scalar> + Sync> Input<Sm9MulFixed<G>> for K {
    fn item(&self) -> &Scalar {
        self.borrow()
    }
}

impl<G: GroupElement> Described for Sm9MulFixed<G> {
    fn name(&self) -> &'static str {
        ["sm9-g1-mul-fixed", "sm9-g2-mul-fixed", "sm9-gt-mul-fixed"][G::Inner::GROUP]
    }
}
