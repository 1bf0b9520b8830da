//! SM9's operations on CPU lanes.

use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Element, Isa, PerLane, Scalar, pairing_each};
use smaccel_sm9::Scheme;
use smaccel_sm9::group::{GroupElement, Gt};
use smaccel_sm9::internals::{self as protocol, Wraps};
use zeroize::Zeroizing;

use super::{CpuOperation, map};
use crate::Error;
use crate::operation::Outcome;
use crate::ops::*;

fn wrap_all<G: Wraps>(elements: PerLane<G::Inner>) -> PerLane<Result<G, Error>> {
    map(&elements, |element| Ok(G::wrap(element)))
}

impl<S: Scheme> CpuOperation for Sm9Extract<S> {
    fn run_lanes(&self, isa: Isa, items: &[&[u8]], _: Streams<'_>) -> PerLane<Outcome<Self>> {
        protocol::extract_each(isa, &self.master, &protocol::detached(self.master.public_key()), items)
    }
}

impl CpuOperation for Sm9Sign {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> PerLane<Outcome<Self>> {
        let (keys, messages) =
            (map(items, |item| item.0), protocol::read_messages(isa, &map(items, |item| item.1)));
        let signatures = protocol::sign_each(isa, &self.master, &keys, &messages, streams);
        let checked =
            |(signature, key)| self.has_issued(key).then_some(signature).ok_or(Error::WrongMasterKey);
        signatures.into_iter().zip(keys).map(checked).collect()
    }
}

impl CpuOperation for Sm9Encapsulate {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> PerLane<Outcome<Self>> {
        protocol::encapsulate_each(isa, &self.master, items, streams)
    }
}

impl CpuOperation for Sm9Decapsulate {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> PerLane<Outcome<Self>> {
        protocol::decapsulate_each(isa, items)
    }
}

impl CpuOperation for Sm9Encrypt {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> PerLane<Outcome<Self>> {
        protocol::encrypt_each(isa, &self.master, self.cipher, items, streams)
    }
}

impl CpuOperation for Sm9Decrypt {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> PerLane<Outcome<Self>> {
        protocol::decrypt_each(isa, items, self.message_len)
    }
}

impl CpuOperation for Sm9Initiate {
    fn run_lanes(&self, isa: Isa, items: &[&[u8]], streams: Streams<'_>) -> PerLane<Outcome<Self>> {
        protocol::initiate_each(isa, &self.master, items, streams)
    }
}

impl CpuOperation for Sm9Respond {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> PerLane<Outcome<Self>> {
        protocol::respond_each(isa, &self.master, items, streams)
    }
}

impl CpuOperation for Sm9Finish {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> PerLane<Outcome<Self>> {
        protocol::finish_each(isa, &self.master, items)
    }
}

impl CpuOperation for Sm9Pairing {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> PerLane<Outcome<Self>> {
        wrap_all::<Gt>(pairing_each(
            isa,
            &map(items, |item| *item.0.inner()),
            &map(items, |item| *item.1.inner()),
        ))
    }
}

fn scalars<T: Copy>(items: &[T], scalar: impl Fn(T) -> Scalar) -> Zeroizing<PerLane<Scalar>> {
    Zeroizing::new(map(items, scalar))
}

impl<G: GroupElement> CpuOperation for Sm9Mul<G> {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> PerLane<Outcome<Self>> {
        let scalars = scalars(items, |item| *protocol::scalar_value(item.1));
        wrap_all(Element::mul_each(isa, &map(items, |item| *item.0.inner()), &scalars))
    }
}

impl<G: GroupElement> CpuOperation for Sm9MulFixed<G> {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> PerLane<Outcome<Self>> {
        wrap_all(
            protocol::fixed_base(&self.base)
                .mul_each(isa, &scalars(items, |item| *protocol::scalar_value(item))),
        )
    }
}
