//! GM/T 0003.4, sections 6 and 7.

use alloc::vec;
use alloc::vec::Vec;

use smaccel_base::internals::{Streams, declassify, is_all_zero, xor};
use smaccel_curve::internals::sm2::{Point, Scalar, base_mul_each, mul_each};
use smaccel_curve::internals::{Isa, PerLane, Secrets, draw_nonce, each, secrets, with_retries};
use smaccel_hash::internals::{Hasher, derive_each, finalize_each, update_each};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::ciphertext::TAG_LEN;
use crate::{Ciphertext, Error, Layout, PrivateKey, PublicKey};

/// Far below the KDF's limit, and within what every layout can hold on every target.
const MAX_MESSAGE_LEN: usize = 1 << 30;

pub type EncryptItem<'a> = (&'a PublicKey, &'a [u8]);
pub type DecryptItem<'a> = (&'a PrivateKey, &'a Ciphertext);

/// The shared point's x2 and y2.
type Shared = [[u8; 32]; 2];

pub fn check_message_len(len: usize) -> Result<usize, Error> {
    match len {
        0 => Err(Error::EmptyMessage),
        1..=MAX_MESSAGE_LEN => Ok(len),
        _ => Err(Error::MessageTooLong),
    }
}

fn shared_points(isa: Isa, points: &[Point], scalars: &[Scalar]) -> Secrets<Shared> {
    let shared = Zeroizing::new(mul_each(isa, points, scalars));
    secrets(points.len(), |i| shared[i].to_coordinates())
}

/// t = KDF(x2 ‖ y2).
fn derive_streams<'a>(isa: Isa, shared: &[Shared], outputs: impl IntoIterator<Item = &'a mut [u8]>) {
    let mut hashers = Hasher::many(isa.sm3(), shared.len(), &[]);
    update_each(&mut hashers, |i| shared[i].as_flattened());
    derive_each(&hashers, outputs);
}

/// C3 = SM3(x2 ‖ M ‖ y2).
fn tags<'a>(isa: Isa, shared: &[Shared], message: impl Fn(usize) -> &'a [u8]) -> Secrets<[u8; 32]> {
    let mut hashers = Hasher::many(isa.sm3(), shared.len(), &[]);
    update_each(&mut hashers, |i| &shared[i][0]);
    update_each(&mut hashers, message);
    update_each(&mut hashers, |i| &shared[i][1]);
    Zeroizing::new(finalize_each(hashers))
}

pub fn encrypt_each(
    isa: Isa,
    items: &[EncryptItem<'_>],
    streams: Streams<'_>,
) -> PerLane<Result<Ciphertext, Error>> {
    let lens = each(items.len(), |i| check_message_len(items[i].1.len()));
    with_retries(items.len(), |pending, attempt| {
        let count = pending.len();
        let message = |i: usize| &items[pending[i]].1[..lens[pending[i]].unwrap_or(0)];
        let k = secrets(count, |i| draw_nonce(streams, pending[i], attempt)); // A1
        let c1 = base_mul_each(isa, &k); // A2
        let shared = shared_points(isa, &each(count, |i| items[pending[i]].0.point), &k); // A4
        let mut bodies = each(count, |i| vec![0; TAG_LEN + message(i).len()]);
        derive_streams(isa, &shared, bodies.iter_mut().map(|body| &mut body[TAG_LEN..])); // A5
        let c3 = tags(isa, &shared, message); // A7
        let finish = |(i, mut body): (usize, Vec<u8>)| match lens[pending[i]] {
            Err(error) => Some(Err(error)),
            Ok(_) if declassify(is_all_zero(&body[TAG_LEN..])) => None,
            Ok(_) => {
                body[..TAG_LEN].copy_from_slice(&c3[i]);
                xor(&mut body[TAG_LEN..], message(i)); // A6
                Some(Ok(Ciphertext { c1: c1[i], body, layout: Layout::C1C3C2 }))
            }
        };
        bodies.into_iter().enumerate().map(finish).collect()
    })
}

pub fn decrypt_each(isa: Isa, items: &[DecryptItem<'_>]) -> PerLane<Result<Vec<u8>, Error>> {
    // B1, B2: parsing has checked C1.
    let count = items.len();
    let shared = shared_points(isa, &each(count, |i| items[i].1.c1), &secrets(count, |i| items[i].0.d)); // B3
    let parts = each(count, |i| items[i].1.c2_and_c3());
    let mut messages = each(count, |i| Zeroizing::new(vec![0; parts[i].0.len()]));
    derive_streams(isa, &shared, messages.iter_mut().map(|stream| &mut stream[..])); // B4
    let unmasked = each(count, |i| is_all_zero(&messages[i]));
    messages.iter_mut().zip(&parts).for_each(|(message, (c2, _))| xor(message, c2)); // B5

    let expected = tags(isa, &shared, |i| &messages[i]); // B6
    each(count, |i| {
        if declassify(!unmasked[i] & bool::from(expected[i].ct_eq(parts[i].1))) {
            return Ok(core::mem::take(&mut *messages[i]));
        }
        let is_swapped = items[i].1.swapped().is_some_and(|(c2, c3)| {
            xor(&mut messages[i], parts[i].0);
            xor(&mut messages[i], c2);
            declassify(!unmasked[i] & bool::from(tags(isa, &shared[i..=i], |_| &messages[i])[0].ct_eq(c3)))
        });
        Err(if is_swapped { Error::SwappedLayout } else { Error::DecryptionFailed })
    })
}
