//! SM2's operations as kernels. `kernels/sm2/` says what each kernel takes and gives.

use std::ffi::CStr;

use bytemuck::{Zeroable, must_cast, pod_read_unaligned};
use smaccel_base::internals::usable_key_len;
use smaccel_curve::internals::sm2::{Point, generator_table_bytes};
use smaccel_sm2::exchange::EphemeralPoint;
use smaccel_sm2::internals::{self as parts, Entropy};
use smaccel_sm2::{Layout, PrivateKey, PublicKey};

use super::operation::{DeviceOperation, Items, Launch, agreement};
use crate::Error;
use crate::cuda::abi::*;
use crate::operation::Outcome;
use crate::ops::*;

fn with_generator(kernel: &'static CStr, modes: &[(u32, bool)]) -> Launch<'static> {
    let mode = modes.iter().filter(|mode| mode.1).map(|mode| mode.0).sum();
    Launch::of(kernel).table(TABLE_BASE, generator_table_bytes()).header(|header| header.mode = mode)
}

fn public_record(key: &PublicKey) -> Sm2PublicKey {
    let (point, z) = parts::public_key_parts(key);
    Sm2PublicKey { point: must_cast(*point), z: AbiDigest { bytes: z.copied().unwrap_or_default() } }
}

fn private_record(key: &PrivateKey) -> Sm2PrivateKey {
    let (d, signing_factor) = parts::private_key_parts(key);
    Sm2PrivateKey {
        d: must_cast(*d),
        signing_factor: must_cast(*signing_factor),
        public_key: public_record(key.public_key()),
    }
}

impl DeviceOperation for Sm2Generate {
    type InputRecord = ();
    type OutputRecord = Sm2PrivateKey;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        with_generator(c"sm2_generate", &[])
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Sm2PrivateKey, &[u8]) -> Outcome<Self> {
        |(), key, _| {
            let Sm2PublicKey { point, z } = key.public_key;
            Ok(parts::private_key_from_parts(
                must_cast(key.d),
                must_cast(key.signing_factor),
                must_cast(point),
                z.bytes,
            ))
        }
    }
}

impl DeviceOperation for Sm2Sign {
    type InputRecord = Sm2PrivateKey;
    type OutputRecord = Sm2Signature;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        with_generator(
            c"sm2_sign",
            &[(MODE_DIGESTS, self.over_digests), (MODE_DETERMINISTIC, self.entropy == Entropy::None)],
        )
    }

    fn accepts(&self, (_, message): Self::Item<'_>) -> bool {
        !self.over_digests || message.len() == 32
    }

    fn pack((key, _): Self::Item<'_>) -> Sm2PrivateKey {
        private_record(key)
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Sm2Signature, &[u8]) -> Outcome<Self> {
        |_, signature, _| Ok(parts::signature_from_parts(must_cast(*signature)))
    }
}

impl DeviceOperation for Sm2Verify {
    type InputRecord = Sm2VerifyInput;
    type OutputRecord = u32;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        with_generator(c"sm2_verify", &[(MODE_DIGESTS, self.over_digests)])
    }

    fn accepts(&self, (_, message, _): Self::Item<'_>) -> bool {
        !self.over_digests || message.len() == 32
    }

    fn pack((key, _, signature): Self::Item<'_>) -> Sm2VerifyInput {
        Sm2VerifyInput { key: public_record(key), signature: must_cast(parts::signature_parts(signature)) }
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
        |_, valid, _| (*valid == 1).then_some(()).ok_or(Error::BadSignature)
    }
}

impl DeviceOperation for Sm2Encrypt {
    type InputRecord = AbiG1;
    type OutputRecord = Encapsulated;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        with_generator(c"sm2_encrypt", &[])
    }

    fn accepts(&self, (_, message): Self::Item<'_>) -> bool {
        parts::check_message_len(message.len()).is_ok()
    }

    fn pack((key, _): Self::Item<'_>) -> AbiG1 {
        public_record(key).point
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Encapsulated, &[u8]) -> Outcome<Self> {
        |_, sent, c2| Ok(parts::ciphertext_from_parts(must_cast(sent.point), c2, &sent.tag.bytes))
    }
}

impl DeviceOperation for Sm2Decrypt {
    type InputRecord = Sm2DecryptInput;
    type OutputRecord = u32;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        Launch::of(c"sm2_decrypt")
    }

    fn pack((key, ciphertext): Self::Item<'_>) -> Sm2DecryptInput {
        let (c1, body, layout) = parts::ciphertext_parts(ciphertext);
        let (mut c3, mut c2_offsets) =
            ([&body[..32], &body[body.len() - 32..]].map(pod_read_unaligned), [32, 0]);
        if layout == Layout::C1C2C3 {
            c3.reverse();
            c2_offsets.reverse();
        }
        let layouts = if layout == Layout::Der { 1 } else { 2 };
        Sm2DecryptInput { d: private_record(key).d, c1: must_cast(*c1), c3, c2_offsets, layouts, unused: 0 }
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
        |_, fitting_layout, message| match fitting_layout {
            1 => Ok(message.to_vec()),
            2 => Err(Error::SwappedLayout),
            _ => Err(Error::DecryptionFailed),
        }
    }
}

impl DeviceOperation for Sm2Initiate {
    type InputRecord = ();
    type OutputRecord = Ephemeral;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        with_generator(c"sm2_exchange_message", &[])
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Ephemeral, &[u8]) -> Outcome<Self> {
        |(), own, _| Ok(parts::initiator_from_parts(must_cast(own.nonce), must_cast(own.point)))
    }
}

fn exchange_input(
    key: &PrivateKey,
    peer: &PublicKey,
    point: &EphemeralPoint,
    own: Ephemeral,
) -> Sm2ExchangeInput {
    Sm2ExchangeInput {
        key: private_record(key),
        peer_key: public_record(peer),
        peer_point: must_cast(*parts::ephemeral_point(point)),
        own,
    }
}

/// This side's point, unless the shared one was infinite.
fn own_point(output: &ExchangeOutput) -> Result<EphemeralPoint, Error> {
    let point: Point = must_cast(output.point);
    if point.is_infinite() { Err(Error::Infinity) } else { Ok(parts::ephemeral_point_from_parts(point)) }
}

impl DeviceOperation for Sm2Respond {
    type InputRecord = Sm2ExchangeInput;
    type OutputRecord = ExchangeOutput;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        with_generator(c"sm2_exchange_key", &[(MODE_RESPONDER, true)])
    }

    fn accepts(&self, (.., key_len): Self::Item<'_>) -> bool {
        usable_key_len(key_len).is_ok()
    }

    fn pack((key, peer, point, _): Self::Item<'_>) -> Sm2ExchangeInput {
        exchange_input(key, peer, point, Ephemeral::zeroed())
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &ExchangeOutput, &[u8]) -> Outcome<Self> {
        |_, output, key| own_point(output).map(|point| agreement(output, key).into_responder(point))
    }
}

impl DeviceOperation for Sm2Finish {
    type InputRecord = Sm2ExchangeInput;
    type OutputRecord = ExchangeOutput;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        Launch::of(c"sm2_exchange_key")
    }

    fn accepts(&self, (.., key_len): Self::Item<'_>) -> bool {
        usable_key_len(key_len).is_ok()
    }

    fn pack((initiator, key, peer, point, _): Self::Item<'_>) -> Sm2ExchangeInput {
        let (nonce, own_point) =
            (parts::initiator_nonce(initiator), parts::ephemeral_point(initiator.point()));
        exchange_input(key, peer, point, Ephemeral { nonce: must_cast(*nonce), point: must_cast(*own_point) })
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &ExchangeOutput, &[u8]) -> Outcome<Self> {
        |_, output, key| own_point(output).map(|_| agreement(output, key).into_initiator())
    }
}
