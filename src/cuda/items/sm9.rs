//! SM9's operations as kernels. `kernels/sm9/` says what each kernel takes and gives.

use bytemuck::{Pod, Zeroable, must_cast};
use smaccel_base::internals::{key_of, usable_key_len};
use smaccel_curve::internals::{self as curve, Element, Scalar};
use smaccel_sm9::encrypt::Cipher;
use smaccel_sm9::group::{GroupElement, Gt};
use smaccel_sm9::internals::{self as parts, KeyPoint, P1, P2_ARGUMENT, Wraps};
use smaccel_sm9::{MasterPublicKey, Scheme, UserKey, exchange};

use super::operation::{DeviceOperation, Items, Launch, agreement};
use crate::Error;
use crate::cuda::abi::*;
use crate::operation::Outcome;
use crate::ops::*;

/// The user key that all items borrow, with the number of them.
fn shared_key<'a, S: Scheme>(mut keys: impl Items<&'a UserKey<S>>) -> Option<(&'a UserKey<S>, u32)> {
    let (count, first) = (keys.len() as u32, keys.next()?);
    keys.all(|key| std::ptr::eq(key, first)).then_some((first, count))
}

/// The lines of the key that all items borrow, or nothing.
fn shared_lines<'a, S: Scheme<User = curve::G2>>(keys: impl Items<&'a UserKey<S>>) -> &'a [u8] {
    let lines = shared_key(keys).and_then(|(key, uses)| parts::user_point(key).lines_after_uses(uses));
    lines.map_or(&[], |lines| lines.as_bytes())
}

/// Adds what forming `[r]Q` for an identity takes.
fn with_identity_points<'a, S: Scheme<Public = curve::G1>>(
    launch: Launch<'a>,
    master: &'a MasterPublicKey<S>,
) -> Launch<'a> {
    launch
        .table(TABLE_BASE, P1.table_bytes())
        .table(TABLE_PUBLIC, parts::public_point(master).table_bytes())
        .header(|header| header.hid = master.hid().into())
}

fn with_g<'a, S: Scheme>(launch: Launch<'a>, master: &'a MasterPublicKey<S>) -> Launch<'a> {
    launch.table(TABLE_G, parts::public_g(master).table_bytes())
}

/// Refuses the zeros that stand for infinity, which only an identity with t1 = 0 gives.
fn finite<E: Element>(point: E) -> Result<E, Error> {
    if point.equals(&E::zeroed()) { Err(Error::UnusableIdentity) } else { Ok(point) }
}

impl<S: Scheme> DeviceOperation for Sm9Extract<S> {
    type InputRecord = ();
    type OutputRecord = S::User;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        let launch = Launch::of([c"sm9_g1_extract", c"sm9_g2_extract"][S::User::GROUP]);
        launch.table(TABLE_BASE, S::User::generator().table_bytes()).header(|header| {
            header.master_secret = must_cast(*parts::master_secret(&self.master));
            header.hid = self.master.public_key().hid().into();
        })
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &S::User, &[u8]) -> Outcome<Self> {
        let public = parts::detached(self.master.public_key());
        move |_, point, _| finite(*point).map(|point| parts::user_key_from_parts(point, &public))
    }
}

impl DeviceOperation for Sm9Sign {
    type InputRecord = AbiG1;
    type OutputRecord = AbiSignature;

    fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
        let key = shared_key(items.map(|item| item.0));
        let table = key.and_then(|(key, uses)| parts::user_point(key).table_bytes_after_uses(uses));
        with_g(Launch::of(c"sm9_sign"), &self.master)
            .table(TABLE_KEY, table.unwrap_or_default())
            .header(|header| header.master_fingerprint.bytes = *parts::fingerprint(&self.master))
    }

    fn accepts(&self, (key, _): Self::Item<'_>) -> bool {
        self.has_issued(key)
    }

    fn pack((key, _): Self::Item<'_>) -> AbiG1 {
        must_cast(*parts::user_point(key).base())
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &AbiSignature, &[u8]) -> Outcome<Self> {
        |_, signature, _| Ok(parts::signature_from_parts(must_cast(signature.h), must_cast(signature.s)))
    }
}

impl DeviceOperation for Sm9Verify {
    type InputRecord = AbiSignature;
    type OutputRecord = u32;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        Launch::of(c"sm9_verify")
            .table(TABLE_BASE, P1.table_bytes())
            .table(TABLE_BASE_LINES, P2_ARGUMENT.lines().as_bytes())
            .table(TABLE_PUBLIC, parts::public_point(&self.master).lines().as_bytes())
            .header(|header| header.hid = self.master.hid().into())
    }

    fn pack((_, _, signature): Self::Item<'_>) -> AbiSignature {
        let (h, s) = parts::signature_parts(signature);
        AbiSignature { h: must_cast(*h), s: must_cast(*s) }
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
        |_, valid, _| (*valid == 1).then_some(()).ok_or(Error::BadSignature)
    }
}

impl DeviceOperation for Sm9Encapsulate {
    type InputRecord = ();
    type OutputRecord = Encapsulated;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        with_g(with_identity_points(Launch::of(c"sm9_encapsulate"), &self.master), &self.master)
    }

    fn accepts(&self, (_, key_len): Self::Item<'_>) -> bool {
        usable_key_len(key_len).is_ok()
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Encapsulated, &[u8]) -> Outcome<Self> {
        |_, sent, key| finite(must_cast(sent.point)).map(|c| (key_of(key), Wraps::wrap(c)))
    }
}

impl DeviceOperation for Sm9Encrypt {
    type InputRecord = ();
    type OutputRecord = Encapsulated;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        with_g(with_identity_points(Launch::of(c"sm9_encapsulate"), &self.master), &self.master)
            .header(|header| header.mode = if self.cipher == Cipher::Stream { MODE_STREAM_CIPHER } else { 0 })
    }

    fn accepts(&self, (_, message): Self::Item<'_>) -> bool {
        self.cipher != Cipher::StreamHmac && !message.is_empty()
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Encapsulated, &[u8]) -> Outcome<Self> {
        |(_, message), sent, output| match (finite(must_cast(sent.point))?, self.cipher) {
            (c1, Cipher::Stream) => Ok(parts::ciphertext_from_parts(c1, output.to_vec(), sent.tag.bytes)),
            (c1, cipher) => parts::seal_blocks(cipher, Wraps::wrap(c1), output, message),
        }
    }
}

fn decapsulate_input(
    key: &smaccel_sm9::encrypt::UserKey,
    point: &curve::G1,
    tag: [u8; 32],
) -> DecapsulateInput {
    let received = Encapsulated { point: must_cast(*point), tag: AbiDigest { bytes: tag } };
    DecapsulateInput { key: must_cast(*parts::user_point(key).point()), received, ..Zeroable::zeroed() }
}

impl DeviceOperation for Sm9Decapsulate {
    type InputRecord = DecapsulateInput;
    type OutputRecord = u32;

    fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
        Launch::of(c"sm9_decapsulate").table(TABLE_KEY, shared_lines(items.map(|item| item.0)))
    }

    fn accepts(&self, (.., key_len): Self::Item<'_>) -> bool {
        usable_key_len(key_len).is_ok()
    }

    fn pack((key, _, encapsulation, _): Self::Item<'_>) -> DecapsulateInput {
        decapsulate_input(key, encapsulation.inner(), [0; 32])
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
        |_, valid, key| (*valid == 1).then(|| key_of(key)).ok_or(Error::DecryptionFailed)
    }
}

impl DeviceOperation for Sm9Decrypt {
    type InputRecord = DecapsulateInput;
    type OutputRecord = u32;

    fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
        Launch::of(c"sm9_decapsulate").table(TABLE_KEY, shared_lines(items.map(|item| item.0)))
    }

    fn accepts(&self, (.., ciphertext): Self::Item<'_>) -> bool {
        ciphertext.cipher() != Cipher::StreamHmac
            && parts::check_expected_len(ciphertext, self.message_len).is_ok()
    }

    fn pack((key, _, ciphertext): Self::Item<'_>) -> DecapsulateInput {
        let (c1, _, c3) = parts::ciphertext_parts(ciphertext);
        DecapsulateInput {
            is_stream_cipher: (ciphertext.cipher() == Cipher::Stream).into(),
            ..decapsulate_input(key, c1, *c3)
        }
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
        |(_, _, ciphertext), valid, output| match (valid, ciphertext.cipher()) {
            (1, Cipher::Stream) => Ok(output.to_vec()),
            (1, _) => parts::open_blocks(ciphertext, output, self.message_len),
            _ => Err(Error::DecryptionFailed),
        }
    }
}

impl DeviceOperation for Sm9Initiate {
    type InputRecord = ();
    type OutputRecord = Ephemeral;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        with_identity_points(Launch::of(c"sm9_exchange_message"), &self.master)
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Ephemeral, &[u8]) -> Outcome<Self> {
        |peer, own, _| {
            finite(must_cast(own.point))
                .map(|point| parts::initiator_from_parts(must_cast(own.nonce), point, peer))
        }
    }
}

fn exchange_input(
    key: &exchange::UserKey,
    peer_point: &exchange::EphemeralPoint,
    own: Ephemeral,
) -> ExchangeInput {
    ExchangeInput {
        key: must_cast(*parts::user_point(key).point()),
        peer_point: must_cast(*peer_point.inner()),
        own,
    }
}

impl DeviceOperation for Sm9Respond {
    type InputRecord = ExchangeInput;
    type OutputRecord = ExchangeOutput;

    fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
        with_g(with_identity_points(Launch::of(c"sm9_exchange_key"), &self.master), &self.master)
            .table(TABLE_KEY, shared_lines(items.map(|item| item.0)))
            .header(|header| header.mode = MODE_RESPONDER)
    }

    fn accepts(&self, (key, .., key_len): Self::Item<'_>) -> bool {
        *key.master_public_key() == self.master && usable_key_len(key_len).is_ok()
    }

    fn pack((key, _, _, point, _): Self::Item<'_>) -> ExchangeInput {
        exchange_input(key, point, Ephemeral::zeroed())
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &ExchangeOutput, &[u8]) -> Outcome<Self> {
        |_, output, key| {
            finite(must_cast(output.point))
                .map(|point| agreement(output, key).into_responder(Wraps::wrap(point)))
        }
    }
}

impl DeviceOperation for Sm9Finish {
    type InputRecord = ExchangeInput;
    type OutputRecord = ExchangeOutput;

    fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
        with_g(Launch::of(c"sm9_exchange_key"), &self.master)
            .table(TABLE_KEY, shared_lines(items.map(|item| item.1)))
    }

    fn accepts(&self, (_, key, .., key_len): Self::Item<'_>) -> bool {
        *key.master_public_key() == self.master && usable_key_len(key_len).is_ok()
    }

    fn pack((initiator, key, _, point, _): Self::Item<'_>) -> ExchangeInput {
        let (nonce, own_point, _) = parts::initiator_parts(initiator);
        exchange_input(key, point, Ephemeral { nonce: must_cast(*nonce), point: must_cast(*own_point) })
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &ExchangeOutput, &[u8]) -> Outcome<Self> {
        |_, output, key| Ok(agreement(output, key).into_initiator())
    }
}

impl DeviceOperation for Sm9Pairing {
    type InputRecord = PairingInput;
    type OutputRecord = AbiGt;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        Launch::of(c"sm9_pairing")
    }

    fn pack((p, q): Self::Item<'_>) -> PairingInput {
        PairingInput { p: must_cast(*p.inner()), q: must_cast(*q.inner()) }
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &AbiGt, &[u8]) -> Outcome<Self> {
        |_, value, _| Ok(Gt::wrap(must_cast(*value)))
    }
}

/// The input of a variable-base kernel. C has no templates, so `abi.h` lacks it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct ScalarAndBase<E>(Scalar, E);

impl<G: GroupElement> DeviceOperation for Sm9Mul<G> {
    type InputRecord = ScalarAndBase<G::Inner>;
    type OutputRecord = G::Inner;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        Launch::of([c"sm9_g1_mul", c"sm9_g2_mul", c"sm9_gt_mul"][G::Inner::GROUP])
    }

    fn pack((base, scalar): Self::Item<'_>) -> Self::InputRecord {
        ScalarAndBase(*parts::scalar_value(scalar), *base.inner())
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &G::Inner, &[u8]) -> Outcome<Self> {
        |_, multiple, _| Ok(G::wrap(*multiple))
    }
}

impl<G: GroupElement> DeviceOperation for Sm9MulFixed<G> {
    type InputRecord = AbiField;
    type OutputRecord = G::Inner;

    fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
        Launch::of([c"sm9_g1_mul_fixed", c"sm9_g2_mul_fixed", c"sm9_gt_mul_fixed"][G::Inner::GROUP])
            .table(TABLE_BASE, parts::fixed_base(&self.base).table_bytes())
    }

    fn pack(scalar: Self::Item<'_>) -> AbiField {
        must_cast(*parts::scalar_value(scalar))
    }

    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &G::Inner, &[u8]) -> Outcome<Self> {
        |_, multiple, _| Ok(G::wrap(*multiple))
    }
}
