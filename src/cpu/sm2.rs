//! SM2's operations on CPU lanes.

use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, PerLane, each};
use smaccel_sm2::{PublicKey, internals as protocol};

use super::{CpuOperation, map};
use crate::Error;
use crate::operation::Outcome;
use crate::ops::*;

/// Runs `work` on each message's digest. A ready digest of the wrong length fails its item alone.
fn with_digests<T>(
    isa: Isa,
    are_digests: bool,
    keys: &[&PublicKey],
    messages: &[&[u8]],
    work: impl FnOnce(&[[u8; 32]]) -> PerLane<Result<T, Error>>,
) -> PerLane<Result<T, Error>> {
    if !are_digests {
        return work(&protocol::digest_each(isa, keys, messages));
    }
    let results = work(&map(messages, |digest| digest.try_into().unwrap_or_default()));
    results
        .into_iter()
        .zip(messages)
        .map(|(result, digest)| if digest.len() == 32 { result } else { Err(Error::WrongLength) })
        .collect()
}

fn all_ok<T>(values: PerLane<T>) -> PerLane<Result<T, Error>> {
    values.into_iter().map(Ok).collect()
}

impl CpuOperation for Sm2Generate {
    fn run_lanes(&self, isa: Isa, items: &[()], streams: Streams<'_>) -> PerLane<Outcome<Self>> {
        all_ok(protocol::generate_each(isa, items.len(), streams))
    }
}

impl CpuOperation for Sm2Sign {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> PerLane<Outcome<Self>> {
        let keys = map(items, |item| item.0);
        with_digests(
            isa,
            self.over_digests,
            &each(keys.len(), |i| keys[i].public_key()),
            &map(items, |item| item.1),
            |digests| all_ok(protocol::sign_each(isa, &keys, digests, self.entropy, streams)),
        )
    }
}

impl CpuOperation for Sm2Verify {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> PerLane<Outcome<Self>> {
        let keys = map(items, |item| item.0);
        with_digests(isa, self.over_digests, &keys, &map(items, |item| item.1), |digests| {
            protocol::verify_each(isa, &keys, digests, &map(items, |item| item.2))
        })
    }
}

impl CpuOperation for Sm2Encrypt {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> PerLane<Outcome<Self>> {
        protocol::encrypt_each(isa, items, streams)
    }
}

impl CpuOperation for Sm2Decrypt {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> PerLane<Outcome<Self>> {
        protocol::decrypt_each(isa, items)
    }
}

impl CpuOperation for Sm2Initiate {
    fn run_lanes(&self, isa: Isa, items: &[()], streams: Streams<'_>) -> PerLane<Outcome<Self>> {
        all_ok(protocol::initiate_each(isa, items.len(), streams))
    }
}

impl CpuOperation for Sm2Respond {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> PerLane<Outcome<Self>> {
        protocol::respond_each(isa, items, streams)
    }
}

impl CpuOperation for Sm2Finish {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> PerLane<Outcome<Self>> {
        protocol::finish_each(isa, items)
    }
}
