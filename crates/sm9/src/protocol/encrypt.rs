//! GM/T 0044.4, sections 6 and 7.

use alloc::vec;
use alloc::vec::Vec;

use hmac::{Hmac, KeyInit, Mac};
use smaccel_base::internals::{
    Streams, declassify, is_all_zero, key_bytes_mut, usable_key_len, xor, zeroed_key,
};
use smaccel_curve::internals::{G1, Gt, Isa, PerLane, draw_nonce};
use smaccel_hash::internals::{Hasher, Hashers, Sm3, derive_each, finalize_each, update_each};
use smaccel_sm4::BLOCK_LEN;
use subtle::ConstantTimeEq;
use zeroize::{Zeroize, Zeroizing};

use super::block_forms::{BLOCK_KEYS_LEN, open_blocks, seal_blocks};
use super::steps::{encode, finite, hash_identities, mul_identity_points, pair_with_keys, secrets};
use super::{each, with_retries};
use crate::encrypt::{Cipher, Ciphertext, Encapsulation, MasterPublicKey, UserKey};
use crate::{Error, SharedKey};

/// The length of K2, which follows the key stream K1.
const TAG_KEY_LEN: usize = 32;

/// As in SM2, so that every ciphertext has a DER form.
const MAX_MESSAGE_LEN: usize = 1 << 30;

/// An identity and a key length.
pub type EncapsulateItem<'a> = (&'a [u8], usize);
pub type DecapsulateItem<'a> = (&'a UserKey, &'a [u8], &'a Encapsulation, usize);
/// An identity and a message.
pub type EncryptItem<'a> = (&'a [u8], &'a [u8]);
pub type DecryptItem<'a> = (&'a UserKey, &'a [u8], &'a Ciphertext);

pub fn check_message_len(len: usize) -> Result<usize, Error> {
    match len {
        0 => Err(Error::EmptyMessage),
        1..=MAX_MESSAGE_LEN => Ok(len),
        _ => Err(Error::MessageTooLong),
    }
}

/// Refuses a C2 that no message of the expected length gives. It reads nothing secret.
pub fn check_expected_len(ciphertext: &Ciphertext, expected_len: Option<usize>) -> Result<(), Error> {
    let Some(len) = expected_len else { return Ok(()) };
    let whole_blocks = len - len % BLOCK_LEN;
    let c2_len = match ciphertext.cipher {
        Cipher::Stream | Cipher::StreamHmac => Some(len),
        Cipher::Sm4Ofb | Cipher::Sm4Cfb => len.checked_add(BLOCK_LEN),
        Cipher::Sm4Ecb => whole_blocks.checked_add(BLOCK_LEN),
        Cipher::Sm4Cbc => whole_blocks.checked_add(2 * BLOCK_LEN),
    };
    (c2_len == Some(ciphertext.c2.len())).then_some(()).ok_or(Error::UnexpectedLength)
}

/// GmSSL's tag.
pub fn hmac_sm3(key: &[u8], message: &[u8]) -> [u8; 32] {
    let mac = Hmac::<Sm3>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(message).finalize().into_bytes().0
}

/// The tag of each C2 under its K2.
fn tags<'a>(
    isa: Isa,
    count: usize,
    item: impl Fn(usize) -> (Cipher, &'a [u8], &'a [u8]),
) -> PerLane<[u8; 32]> {
    let (items, mut hashers) = (each(count, item), Hasher::many(isa.sm3(), count, &[]));
    update_each(&mut hashers, |i| if items[i].0 == Cipher::Stream { items[i].1 } else { &[] });
    update_each(&mut hashers, |i| items[i].2);
    let mut tags = finalize_each(hashers);
    for (tag, &(cipher, c2, k2)) in tags.iter_mut().zip(&items) {
        if cipher == Cipher::StreamHmac {
            *tag = hmac_sm3(k2, c2);
        }
    }
    tags
}

/// Hashers that have read the KDF's input C ‖ w ‖ ID.
fn kdf_inputs(isa: Isa, points: &[G1], w: PerLane<Gt>, identities: &[&[u8]]) -> Hashers {
    let (points, w) = (each(points.len(), |i| points[i].to_coordinates()), encode(w));
    let mut hashers = Hasher::many(isa.sm3(), points.len(), &[]);
    update_each(&mut hashers, |i| &points[i]);
    update_each(&mut hashers, |i| &w[i]);
    update_each(&mut hashers, |i| identities[i]);
    hashers
}

/// Fills each of `keys`, and draws a new nonce while all but its last `spare` bytes are zero.
fn encapsulate_into(
    isa: Isa,
    master: &MasterPublicKey,
    identities: &[&[u8]],
    keys: &mut [&mut [u8]],
    spare: usize,
    streams: Streams<'_>,
) -> PerLane<G1> {
    let h1 = hash_identities(isa, identities, master.hid()); // A1
    with_retries(keys.len(), |items, attempt| {
        let count = items.len();
        let r = secrets(count, |i| draw_nonce(streams, items[i], attempt)); // A2
        let c = mul_identity_points(isa, master, &each(count, |i| h1[items[i]]), &r); // A3
        let w = master.g().mul_each(isa, &r); // A4, A5
        let pending = keys.iter_mut().enumerate().filter(|(item, _)| items.contains(item));
        let inputs = kdf_inputs(isa, &c, w, &each(count, |i| identities[items[i]]));
        derive_each(&inputs, pending.map(|(_, key)| &mut **key)); // A6
        each(count, |i| {
            let checked = &keys[items[i]][..keys[items[i]].len() - spare];
            (checked.is_empty() || !declassify(is_all_zero(checked))).then_some(c[i])
        })
    })
}

pub fn encapsulate_each(
    isa: Isa,
    master: &MasterPublicKey,
    items: &[EncapsulateItem<'_>],
    streams: Streams<'_>,
) -> PerLane<Result<(SharedKey, Encapsulation), Error>> {
    let lens = each(items.len(), |i| usable_key_len(items[i].1));
    let mut keys = each(items.len(), |i| zeroed_key(lens[i].unwrap_or(0)));
    let identities = each(items.len(), |i| items[i].0);
    let mut outputs: PerLane<_> = keys.iter_mut().map(key_bytes_mut).collect();
    let c = encapsulate_into(isa, master, &identities, &mut outputs, 0, streams);
    drop(outputs);
    let result = |(i, key): (usize, SharedKey)| lens[i].and(finite(c[i])).map(|c| (key, Encapsulation(c)));
    keys.into_iter().enumerate().map(result).collect()
}

pub fn encrypt_each(
    isa: Isa,
    master: &MasterPublicKey,
    cipher: Cipher,
    items: &[EncryptItem<'_>],
    streams: Streams<'_>,
) -> PerLane<Result<Ciphertext, Error>> {
    if !cipher.is_stream() {
        let sent =
            encapsulate_each(isa, master, &each(items.len(), |i| (items[i].0, BLOCK_KEYS_LEN)), streams);
        let seal = |sent: Result<(SharedKey, _), _>, message| {
            sent.and_then(|(keys, c1)| seal_blocks(cipher, c1, keys.as_bytes(), message))
        };
        return sent.into_iter().zip(items).map(|(sent, item)| seal(sent, item.1)).collect();
    }
    let lens = each(items.len(), |i| check_message_len(items[i].1.len()));
    let mut bodies = each(items.len(), |i| vec![0; lens[i].unwrap_or(0) + TAG_KEY_LEN]);
    let identities = each(items.len(), |i| items[i].0);
    let mut outputs: PerLane<_> = bodies.iter_mut().map(Vec::as_mut_slice).collect();
    let c1 = encapsulate_into(isa, master, &identities, &mut outputs, TAG_KEY_LEN, streams);
    drop(outputs);

    // K1 ‖ K2 becomes C2 ‖ K2, which is what the tag hashes.
    for (i, body) in bodies.iter_mut().enumerate() {
        xor(body, &items[i].1[..lens[i].unwrap_or(0)]);
    }
    let c3 = tags(isa, items.len(), |i| {
        let (c2, k2) = bodies[i].split_at(bodies[i].len() - TAG_KEY_LEN);
        (cipher, c2, k2)
    }); // A7
    let result = |(i, body): (usize, Vec<u8>)| {
        let c2 = without_tag_key(body);
        lens[i].and(finite(c1[i])).map(|c1| Ciphertext { c1: Encapsulation(c1), c2, c3: c3[i], cipher })
    };
    bodies.into_iter().enumerate().map(result).collect()
}

pub fn decapsulate_each(isa: Isa, items: &[DecapsulateItem<'_>]) -> PerLane<Result<SharedKey, Error>> {
    // B1: parsing has checked C.
    let count = items.len();
    let lens = each(count, |i| usable_key_len(items[i].3));
    let c = each(count, |i| items[i].2.0);
    let w = pair_with_keys(isa, &c, &each(count, |i| &items[i].0.point)); // B2
    let mut keys = each(count, |i| zeroed_key(lens[i].unwrap_or(0)));
    derive_each(&kdf_inputs(isa, &c, w, &each(count, |i| items[i].1)), keys.iter_mut().map(key_bytes_mut)); // B3
    let checked = |key: SharedKey| {
        if declassify(is_all_zero(key.as_bytes())) { Err(Error::DecryptionFailed) } else { Ok(key) }
    };
    keys.into_iter().zip(lens).map(|(key, len)| len.and(checked(key))).collect()
}

pub fn decrypt_each(
    isa: Isa,
    items: &[DecryptItem<'_>],
    expected_len: Option<usize>,
) -> PerLane<Result<Vec<u8>, Error>> {
    // B1: parsing has checked C1.
    let count = items.len();
    let fits = each(count, |i| check_expected_len(items[i].2, expected_len));
    // The tag of an item that does not fit is never computed.
    let is_stream = |i: usize| items[i].2.cipher.is_stream() && fits[i].is_ok();
    let (c1, c2) = (
        each(count, |i| items[i].2.c1.0),
        each(count, |i| if is_stream(i) { &items[i].2.c2[..] } else { &[] }),
    );
    let w = pair_with_keys(isa, &c1, &each(count, |i| &items[i].0.point)); // B2
    let mut keys = each(count, |i| {
        Zeroizing::new(vec![0; if is_stream(i) { c2[i].len() + TAG_KEY_LEN } else { BLOCK_KEYS_LEN }])
    });
    derive_each(
        &kdf_inputs(isa, &c1, w, &each(count, |i| items[i].1)),
        keys.iter_mut().map(|key| &mut key[..]),
    ); // B3

    let tags = Zeroizing::new(tags(isa, count, |i| (items[i].2.cipher, c2[i], &keys[i][c2[i].len()..]))); // B4
    each(count, |i| {
        fits[i]?;
        if !is_stream(i) {
            return open_blocks(items[i].2, &keys[i], expected_len);
        }
        if declassify(is_all_zero(&keys[i][..c2[i].len()]) | !bool::from(tags[i].ct_eq(&items[i].2.c3))) {
            return Err(Error::DecryptionFailed);
        }
        xor(&mut keys[i], c2[i]);
        Ok(without_tag_key(core::mem::take(&mut keys[i])))
    })
}

fn without_tag_key(mut body: Vec<u8>) -> Vec<u8> {
    let len = body.len() - TAG_KEY_LEN;
    body[len..].zeroize();
    body.truncate(len);
    body
}
