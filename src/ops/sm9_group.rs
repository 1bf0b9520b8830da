use std::marker::PhantomData;

use smaccel_base::internals::Streams;
use smaccel_curve::internals::{self as curve, Element, Isa, MAX_LANES, PerLane, pairing_each};
use smaccel_sm9::group::{FixedBase, G1, G2, GroupElement, Gt, Scalar};
use smaccel_sm9::internals::{self as protocol, Wraps};
use zeroize::Zeroizing;

use crate::Error;
use crate::cpu::{CpuOperation, Outcomes, map};
use crate::operation::operation;

operation! {
    /// [`pairing`](crate::sm9::group::pairing) for each `(p, q)`.
    ///
    /// ```
    /// use smaccel::sm9::group::{G1, G2, pairing};
    /// use smaccel::{Engine, ops};
    ///
    /// let values = Engine::new().run(&ops::Sm9Pairing::new(), &[(G1::GENERATOR, G2::GENERATOR)]);
    /// assert_eq!(values, [Ok(pairing(&G1::GENERATOR, &G2::GENERATOR))]);
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    #[non_exhaustive]
    pub struct Sm9Pairing {}

    new: without_shared_state,
    name: "sm9-pairing",
    kernel: c"sm9_pairing",
    lanes: MAX_LANES,
    item: (p: P as Borrow<G1>, q: Q as Borrow<G2>),
    output: Gt,
}

impl CpuOperation for Sm9Pairing {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        wrap_all::<Gt>(pairing_each(
            isa,
            &map(items, |item| *item.0.inner()),
            &map(items, |item| *item.1.inner()),
        ))
    }
}

operation! {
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
    pub struct Sm9Mul<G> {
        group: PhantomData<G>,
    }

    each: G: GroupElement,
    name: ["sm9-g1-mul", "sm9-g2-mul", "sm9-gt-mul"][G::Inner::GROUP],
    kernel: [c"sm9_g1_mul", c"sm9_g2_mul", c"sm9_gt_mul"][G::Inner::GROUP],
    lanes: MAX_LANES,
    item: (base: B as Borrow<G>, scalar: K as Borrow<Scalar>),
    output: G,
}

impl<G: GroupElement> Sm9Mul<G> {
    /// The operation in the group of `G`.
    pub fn new() -> Self {
        Self { group: PhantomData }
    }
}

impl<G: GroupElement> Default for Sm9Mul<G> {
    fn default() -> Self {
        Self::new()
    }
}

impl<G: GroupElement> CpuOperation for Sm9Mul<G> {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        let scalars = scalars(items, |item| *protocol::scalar_value(item.1));
        wrap_all(Element::mul_each(isa, &map(items, |item| *item.0.inner()), &scalars))
    }
}

operation! {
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
        base: FixedBase<G>,
    }

    each: G: GroupElement,
    name: ["sm9-g1-mul-fixed", "sm9-g2-mul-fixed", "sm9-gt-mul-fixed"][G::Inner::GROUP],
    kernel: [c"sm9_g1_mul_fixed", c"sm9_g2_mul_fixed", c"sm9_gt_mul_fixed"][G::Inner::GROUP],
    lanes: MAX_LANES,
    item: (scalar: K as Borrow<Scalar>),
    output: G,
}

impl<G: GroupElement> Sm9MulFixed<G> {
    /// The operation on `base`, whose table it shares.
    pub fn new(base: &FixedBase<G>) -> Self {
        Self { base: base.clone() }
    }
}

impl<G: GroupElement> CpuOperation for Sm9MulFixed<G> {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        wrap_all(
            protocol::fixed_base(&self.base)
                .mul_each(isa, &scalars(items, |item| *protocol::scalar_value(item))),
        )
    }
}

fn wrap_all<G: Wraps>(elements: PerLane<G::Inner>) -> PerLane<Result<G, Error>> {
    map(&elements, |element| Ok(G::wrap(element)))
}

fn scalars<T: Copy>(items: &[T], scalar: impl Fn(T) -> curve::Scalar) -> Zeroizing<PerLane<curve::Scalar>> {
    Zeroizing::new(map(items, scalar))
}

#[cfg(kernels)]
mod device {
    use bytemuck::{Pod, Zeroable, must_cast};

    use super::*;
    use crate::cuda::abi::*;
    use crate::cuda::items::{DeviceOperation, Items, Launch};
    use crate::operation::Outcome;

    impl DeviceOperation for Sm9Pairing {
        type InputRecord = PairingInput;
        type OutputRecord = AbiGt;

        fn pack((p, q): Self::Item<'_>) -> PairingInput {
            PairingInput { p: must_cast(*p.inner()), q: must_cast(*q.inner()) }
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &AbiGt, &[u8]) -> Outcome<Self> {
            |_, value, _| Ok(Gt::wrap(must_cast(*value)))
        }
    }

    impl<G: GroupElement> DeviceOperation for Sm9Mul<G> {
        type InputRecord = ScalarAndBase<G::Inner>;
        type OutputRecord = G::Inner;

        fn pack((base, scalar): Self::Item<'_>) -> Self::InputRecord {
            ScalarAndBase(*protocol::scalar_value(scalar), *base.inner())
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &G::Inner, &[u8]) -> Outcome<Self> {
            |_, multiple, _| Ok(G::wrap(*multiple))
        }
    }

    impl<G: GroupElement> DeviceOperation for Sm9MulFixed<G> {
        type InputRecord = AbiField;
        type OutputRecord = G::Inner;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            Launch::new().table(TABLE_BASE, protocol::fixed_base(&self.base).table_bytes())
        }

        fn pack(scalar: Self::Item<'_>) -> AbiField {
            must_cast(*protocol::scalar_value(scalar))
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &G::Inner, &[u8]) -> Outcome<Self> {
            |_, multiple, _| Ok(G::wrap(*multiple))
        }
    }

    /// The input of a variable-base kernel. C has no templates, so `abi.h` lacks it.
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C, packed)]
    pub struct ScalarAndBase<E>(curve::Scalar, E);
}
