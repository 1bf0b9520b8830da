//! An encoded item gets, on every backend, exactly what the parsers and the single call give it.

mod common;

use std::collections::BTreeSet;
use std::fmt::Debug;

use common::{gpus, noise, on_every_backend, with_seed};
use smaccel::interop::{Profile, SignatureFormat};
use smaccel::queue::Limits;
use smaccel::sm2::{self, DEFAULT_IDENTITY, Layout, MAX_IDENTITY_LEN, PointForm, PrivateKey};
use smaccel::sm9::encrypt::{self, Cipher};
use smaccel::sm9::sign;
use smaccel::{Engine, Error, ops};
use smaccel_curve::internals::Modulus;
use smaccel_curve::internals::sm2::{N, P};

const USER: &[u8] = b"meter-0017";

/// The bytes themselves, then cut, lengthened, and changed at the start and at some places after it.
fn variants(bytes: &[u8]) -> Vec<Vec<u8>> {
    let last = bytes.len() - 1;
    let flipped = [0, 1, 2, 3, 4, 20, last / 2, last - 16, last].map(|place| {
        let mut changed = bytes.to_vec();
        changed[place] ^= 1;
        changed
    });
    let resized = [bytes, &[], &bytes[1..], &bytes[..last], &[bytes, &[0]].concat()].map(<[u8]>::to_vec);
    resized.into_iter().chain(flipped).collect()
}

fn assert_backends_give<T: PartialEq + Debug>(
    expected: &[Result<T, Error>],
    run: impl Fn(&Engine) -> Vec<Result<T, Error>>,
) {
    assert!(expected.iter().any(Result::is_ok), "no item is sound");
    on_every_backend(|engine| {
        let results = run(engine);
        assert_eq!(results.len(), expected.len());
        for (index, (result, expected)) in results.iter().zip(expected).enumerate() {
            assert_eq!(result, expected, "item {index}");
        }
    });
}

fn assert_has_errors<T>(results: &[Result<T, Error>], wanted: &[Error]) {
    let found: BTreeSet<_> =
        results.iter().filter_map(|result| result.as_ref().err()).map(Error::to_string).collect();
    for error in wanted {
        assert!(found.contains(&error.to_string()), "no item gives {error:?}");
    }
}

fn modulus<M: Modulus>() -> Vec<u8> {
    M::P.iter().rev().flat_map(|limb| limb.to_be_bytes()).collect()
}

type Claim = (Vec<u8>, Vec<u8>, Vec<u8>, Vec<u8>, Profile);

fn assert_sm2_verdicts(claims: &[Claim], errors: &[Error]) {
    let single = |(key, identity, message, signature, profile): &Claim| {
        let key = profile.read_sm2_public_key(key)?.with_identity(identity)?;
        key.verify(message, &profile.read_sm2_signature(signature)?)
    };
    let expected: Vec<_> = claims.iter().map(single).collect();
    assert_has_errors(&expected, errors);
    assert_backends_give(&expected, |engine| engine.run(&ops::Sm2VerifyWire::new(), claims));
}

#[test]
fn sm2_keys_and_signatures_in_every_partners_form() {
    let mut claims = Vec::new();
    for profile in [Profile::Standard, Profile::OpenSsl3, Profile::SmCrypto, Profile::Sdf, Profile::Tjfoc] {
        let key = PrivateKey::generate().with_identity(profile.sm2_identity()).unwrap();
        let (point, signature) = (key.public_key().to_bytes(), key.sign(b"pay 42"));
        let (x, y, parity) = (&point[1..33], &point[33..], point[64] & 1);
        let keys = variants(&point).into_iter().chain([
            [&[2 + parity], x].concat(),
            [&[3 - parity], x].concat(),
            [&[parity], x].concat(),
            [&[6 + parity], x, y].concat(),
            [&[7 - parity], x, y].concat(),
            [&256u32.to_le_bytes()[..], &[0; 32], x, &[0; 32], y].concat(),
            [&modulus::<P>(), y].concat(),
            [x, &modulus::<P>()].concat(),
            vec![0; 64],
        ]);
        let own = profile.write_sm2_signature(&signature);
        let formats = [SignatureFormat::Der, SignatureFormat::Raw, SignatureFormat::Sdf];
        let signatures = variants(&own).into_iter().chain(formats.map(|format| format.write_sm2(&signature)));
        let claim =
            |key, signature| (key, profile.sm2_identity().into(), b"pay 42".into(), signature, profile);
        // The key's error comes first.
        claims.extend(keys.flat_map(|key| [claim(key.clone(), own.clone()), claim(key, vec![1])]));
        claims.extend(signatures.map(|signature| claim(point.into(), signature)));
    }
    use Error::*;
    assert_sm2_verdicts(
        &claims,
        &[
            BadSignature,
            NotOnCurve,
            Infinity,
            OutOfRange,
            UnknownPointForm,
            MalformedDer,
            ExpectedDer,
            UnexpectedDer,
        ],
    );
}

#[test]
fn sm2_integers_are_checked_before_they_are_reduced() {
    let key = PrivateKey::generate();
    let (point, raw) = (key.public_key().to_bytes().to_vec(), key.sign(b"").to_bytes());
    let claim = |key, signature| (key, DEFAULT_IDENTITY.into(), Vec::new(), signature, Profile::SmCrypto);
    let mut claims = vec![claim(point.clone(), raw.into())];
    let mut largest = modulus::<N>();
    largest[31] -= 1;
    for edge in [vec![0; 32], largest, modulus::<N>(), vec![0xFF; 32]] {
        claims.push(claim(point.clone(), [&edge, &raw[32..]].concat()));
        claims.push(claim(point.clone(), [&raw[..32], &edge].concat()));
    }
    // x = 0 is on the curve, so x = p would pass the curve's equation.
    let on_axis = sm2::PublicKey::from_bytes(&[&[2][..], &[0; 32]].concat()).unwrap().to_bytes();
    claims.push(claim(on_axis.into(), raw.into()));
    claims.push(claim([&modulus::<P>(), &on_axis[33..]].concat(), raw.into()));
    assert_sm2_verdicts(&claims, &[Error::OutOfRange, Error::BadSignature]);
}

#[test]
fn sm2_identities_of_any_length() {
    let claim = |len: usize| {
        let (identity, message) = (noise(len as u64, len), noise(1, len % 150));
        let key = PrivateKey::generate().with_identity(&identity[..len.min(MAX_IDENTITY_LEN)]).unwrap();
        let signature = key.sign(&message).to_der();
        (key.public_key().to_bytes().into(), identity, message, signature, Profile::Standard)
    };
    let claims: Vec<_> =
        (0..70).chain([255, 256, MAX_IDENTITY_LEN, MAX_IDENTITY_LEN + 1]).map(claim).collect();
    assert_sm2_verdicts(&claims, &[Error::IdentityTooLong]);
}

#[test]
fn a_gpu_keeps_the_sound_items_of_unusual_form() {
    let key = PrivateKey::generate();
    let (point, signature) = (key.public_key().to_compressed_bytes(), key.sign(b""));
    let claims = [Profile::Standard, Profile::Sdf]
        .map(|profile| (point, DEFAULT_IDENTITY, "", profile.write_sm2_signature(&signature), profile));
    for engine in gpus(|builder| builder) {
        assert_eq!(engine.run(&ops::Sm2VerifyWire::new(), &claims), [Ok(()); 2]);
        assert_eq!((engine.backends()[0].items, engine.backends()[1].items), (0, 2));
    }
}

#[test]
fn sm2_ciphertexts_in_every_layout() {
    let layouts = [Layout::C1C3C2, Layout::C1C2C3, Layout::Der, Layout::DerC1C2C3, Layout::Sdf];
    let (key, mut items) = (PrivateKey::generate(), Vec::new());
    for (len, form) in [(1, PointForm::Compressed), (32, PointForm::Uncompressed), (67, PointForm::Bare)] {
        let sent = key.public_key().encrypt(&noise(7, len)).unwrap();
        for layout in layouts {
            let bytes = sent.to_bytes_with_form(layout, form);
            items.extend(variants(&bytes).into_iter().map(|bytes| (&key, bytes, layout)));
            items.extend(layouts.map(|other| (&key, bytes.clone(), other)));
        }
    }
    let expected: Vec<_> = items
        .iter()
        .map(|(_, bytes, layout)| key.decrypt(&sm2::Ciphertext::from_bytes(bytes, *layout)?))
        .collect();
    use Error::*;
    assert_has_errors(&expected, &[DecryptionFailed, SwappedLayout, NotOnCurve, ExpectedDer, UnexpectedDer]);
    assert_backends_give(&expected, |engine| engine.run(&ops::Sm2DecryptWire::new(), &items));
}

#[test]
fn sm9_signatures_in_either_form() {
    let master = sign::MasterKey::generate();
    let (public, signature) = (master.public_key(), master.extract(USER).unwrap().sign(b"42 kWh"));
    let raw = signature.to_bytes();
    let compressed = [&raw[..32], &[2 + (raw[96] & 1)], &raw[33..65]].concat();
    let forms = [variants(&signature.to_der()), variants(&raw), vec![compressed]].concat();
    let items: Vec<_> = forms.iter().map(|bytes| (USER, "42 kWh", bytes)).collect();
    for is_raw in [false, true] {
        let read = if is_raw { sign::Signature::from_bytes } else { sign::Signature::from_der };
        let expected: Vec<_> =
            forms.iter().map(|bytes| public.verify(USER, b"42 kWh", &read(bytes)?)).collect();
        assert_has_errors(&expected, &[Error::BadSignature, Error::NotOnCurve]);
        let operation = ops::Sm9VerifyWire::new(public);
        let operation = if is_raw { operation.raw() } else { operation };
        assert_backends_give(&expected, |engine| engine.run(&operation, &items));
    }
}

#[test]
fn sm9_ciphertexts_keep_to_the_cipher_and_the_length() {
    let master = encrypt::MasterKey::generate();
    let key = master.extract(USER).unwrap();
    let seal = |cipher, len| master.public_key().encrypt_with_cipher(cipher, USER, &noise(3, len)).unwrap();
    for (cipher, len, is_raw) in [
        (Cipher::Stream, None, false),
        (Cipher::Stream, Some(21), true),
        (Cipher::StreamHmac, Some(21), false),
        (Cipher::Sm4Cbc, Some(21), false),
        (Cipher::Sm4Ofb, None, true),
    ] {
        let write = if is_raw { encrypt::Ciphertext::to_bytes } else { encrypt::Ciphertext::to_der };
        let mut forms = variants(&write(&seal(cipher, 21)));
        forms.extend([seal(cipher, 1), seal(cipher, 22), seal(Cipher::Sm4Ecb, 21)].iter().map(write));
        let single = |bytes: &Vec<u8>| {
            let ciphertext = match is_raw {
                true => encrypt::Ciphertext::from_bytes_with_cipher(bytes, cipher)?,
                false => encrypt::Ciphertext::from_der_with_cipher(bytes, cipher)?,
            };
            len.map_or_else(
                || key.decrypt(USER, &ciphertext),
                |len| key.decrypt_exact(USER, &ciphertext, len),
            )
        };
        let expected: Vec<_> = forms.iter().map(single).collect();
        assert_has_errors(&expected, &[Error::DecryptionFailed]);
        assert_has_errors(&expected, len.map(|_| Error::UnexpectedLength).as_slice());
        assert_has_errors(&expected, (!is_raw).then_some(Error::WrongCipher).as_slice());

        let operation = ops::Sm9DecryptWire::new(cipher);
        let operation = len.map_or(operation, |len| operation.with_message_len(len));
        let operation = if is_raw { operation.raw() } else { operation };
        let items: Vec<_> = forms.iter().map(|bytes| (&key, USER, bytes)).collect();
        assert_backends_give(&expected, |engine| engine.run(&operation, &items));
    }
}

fn bytes_of(results: Vec<Result<impl AsRef<[u8]>, Error>>) -> Vec<Result<Vec<u8>, Error>> {
    results.into_iter().map(|result| Ok(result?.as_ref().into())).collect()
}

#[test]
fn sm2_signatures_are_written_as_single_calls_write_them() {
    let (key, formats) =
        (PrivateKey::generate(), [SignatureFormat::Der, SignatureFormat::Raw, SignatureFormat::Sdf]);
    let items: Vec<_> = (0..60).map(|i| (&key, noise(i as u64, 32 + i / 59), formats[i % 3])).collect();
    let single = |(_, digest, format): &(_, Vec<u8>, SignatureFormat)| {
        let digest = digest[..].try_into().map_err(|_| Error::WrongLength)?;
        Ok(format.write_sm2(&key.sign_digest_deterministic(digest)))
    };
    let operation = ops::Sm2SignWire::new().deterministic().over_digests();
    let expected: Vec<_> = items.iter().map(single).collect();
    assert_backends_give(&expected, |engine| bytes_of(engine.run(&operation, &items)));
}

#[test]
fn sm9_signatures_are_written_as_single_calls_write_them() {
    let [master, other] = [(); 2].map(|()| sign::MasterKey::generate());
    let items = [&master, &other, &master].map(|master| (master.extract(USER).unwrap(), "42 kWh"));
    let operation = ops::Sm9SignWire::new(master.public_key());
    on_every_backend(|engine| {
        let plain = with_seed([5; 32], || engine.run(&ops::Sm9Sign::new(master.public_key()), &items));
        assert_eq!(plain[1], Err(Error::WrongMasterKey));
        let written = |operation| bytes_of(with_seed([5; 32], || engine.run(&operation, &items)));
        assert_eq!(written(operation.clone()), bytes_of(plain.iter().map(|&it| Ok(it?.to_der())).collect()));
        assert_eq!(
            written(operation.clone().raw()),
            bytes_of(plain.iter().map(|&it| Ok(it?.to_bytes())).collect())
        );
    });
}

#[test]
fn a_queue_counts_the_bytes_that_only_the_parser_reads() {
    let engine = Engine::builder().cpu_only().build().unwrap();
    let queue = engine.queue_with(ops::Sm2VerifyWire::new(), Limits::default().bytes(1000));
    let verdict = |len| queue.submit(([4; 65], "", "", vec![0; len], Profile::Standard)).wait();
    assert_eq!([verdict(900), verdict(1000)], [Err(Error::NotOnCurve), Err(Error::RequestTooLarge)]);
}
