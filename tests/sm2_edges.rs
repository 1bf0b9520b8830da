//! Hostile and unusual SM2 input: what goes wrong for users of other libraries.

mod common;

use std::collections::HashSet;

use common::{BACKENDS, errors, on_every_backend, with_seed};
use smaccel::sm2::exchange::Initiator;
use smaccel::sm2::{
    Ciphertext, Layout, MAX_IDENTITY_LEN, MessageStream, PointForm, PrivateKey, PublicKey, Signature,
};
use smaccel::{Error, SharedKey, ops};
use smaccel_base::internals::Seed;
use smaccel_curve::internals::Ring;
use smaccel_curve::internals::sm2::Scalar;

const LAYOUTS: [Layout; 3] = [Layout::C1C3C2, Layout::C1C2C3, Layout::Der];

fn key() -> PrivateKey {
    PrivateKey::from_bytes(&[0x42; 32]).unwrap()
}

/// The first of many results, under one seed, for which `wanted` holds.
fn first_where<T>(results: impl FnOnce() -> Vec<Result<T, Error>>, wanted: impl Fn(&T) -> bool) -> T {
    with_seed([4; 32], results).into_iter().flatten().find(wanted).expect("the seed must give such a value")
}

#[test]
fn private_keys_are_from_one_to_n_minus_two() {
    let from_top = |below: u8| PrivateKey::from_bytes(&Scalar::ONE.times(below).neg().to_bytes());
    let mut n = Scalar::ONE.neg().to_bytes();
    n[31] += 1;
    assert_eq!([from_top(0), from_top(1), PrivateKey::from_bytes(&n)], [const { Err(Error::OutOfRange) }; 3]);
    let keys = [from_top(2).unwrap(), PrivateKey::from_integer_bytes(&[1]).unwrap()];
    on_every_backend(|engine| {
        let signatures = engine.run(&ops::Sm2Sign::new(), &keys.each_ref().map(|key| (key, "edge")));
        let claims = [0, 1].map(|i| (keys[i].public_key(), "edge", signatures[i].unwrap()));
        assert_eq!(engine.run(&ops::Sm2Verify::new(), &claims), [Ok(()); 2]);
    });
}

#[test]
fn short_and_long_integers_come_out_at_fixed_width() {
    let short = PrivateKey::from_integer_bytes(&[7; 31]).unwrap();
    assert_eq!(short.to_bytes()[..2], [0, 7]);
    assert_eq!(
        PrivateKey::from_integer_bytes(&[&[0][..], &[0x90; 32]].concat()),
        PrivateKey::from_bytes(&[0x90; 32])
    );
    for bytes in [&[][..], &[1; 33], &[0; 34]] {
        assert_eq!(PrivateKey::from_integer_bytes(bytes), Err(Error::WrongLength));
    }
    assert_eq!(PrivateKey::from_bytes(&[7; 31]), Err(Error::WrongLength));

    let mut raw = [0; 64];
    (raw[31], raw[32]) = (1, 0x80);
    let signature = Signature::from_bytes(&raw).unwrap();
    assert_eq!(signature.to_der()[..8], [0x30, 38, 2, 1, 1, 2, 33, 0]);
    assert_eq!(Signature::from_der(&signature.to_der()).unwrap().to_bytes(), raw);
}

#[test]
fn a_missing_form_byte_is_never_judged_by_the_first_byte() {
    let (engine, key) = (smaccel::Engine::new(), key());
    for first in [0, 2, 4, 0x30] {
        let keys = || engine.run(&ops::Sm2Generate::new(), &[(); 2000]);
        let public = *first_where(keys, |key| key.public_key().to_bytes()[1] == first).public_key();
        assert_eq!(PublicKey::from_bytes(&public.to_bytes()[1..]), Ok(public));

        let ciphertexts = || engine.run(&ops::Sm2Encrypt::new(), &[(key.public_key(), "hello"); 2000]);
        let ciphertext =
            first_where(ciphertexts, |ciphertext| ciphertext.to_bytes(Layout::C1C3C2)[1] == first);
        for layout in LAYOUTS {
            for form in [PointForm::Bare, PointForm::Uncompressed, PointForm::Compressed] {
                let parsed =
                    Ciphertext::from_bytes(&ciphertext.to_bytes_with_form(layout, form), layout).unwrap();
                assert_eq!(key.decrypt(&parsed).unwrap(), b"hello");
            }
        }
    }
}

#[test]
fn a_layout_that_was_misnamed_is_named_in_the_error() {
    let key = key();
    let signature = key.sign(b"");
    assert_eq!(Signature::from_bytes(&signature.to_der()), Err(Error::UnexpectedDer));
    assert_eq!(Signature::from_der(&signature.to_bytes()), Err(Error::ExpectedDer));

    let mut items = Vec::new();
    for message in [&[1][..], &[2; 32], &[3; 45]] {
        let ciphertext = key.public_key().encrypt(message).unwrap();
        let read = |written, named| Ciphertext::from_bytes(&ciphertext.to_bytes(written), named);
        for (raw, other) in [(Layout::C1C3C2, Layout::C1C2C3), (Layout::C1C2C3, Layout::C1C3C2)] {
            assert_eq!(
                (read(Layout::Der, raw), read(raw, Layout::Der)),
                (Err(Error::UnexpectedDer), Err(Error::ExpectedDer))
            );
            items.extend([(&key, read(raw, other).unwrap()), (&key, read(raw, raw).unwrap())]);
        }
    }
    let expected = [Some(Error::SwappedLayout), None].repeat(6);
    on_every_backend(|engine| assert_eq!(errors(&engine.run(&ops::Sm2Decrypt::new(), &items)), expected));
}

#[test]
fn the_signer_identity_has_a_default_and_a_limit() {
    let (key, parsed) = (key(), PublicKey::from_bytes(&key().public_key().to_bytes()).unwrap());
    assert_eq!(parsed.with_identity(b"1234567812345678"), Ok(parsed));
    for len in [0, 1, MAX_IDENTITY_LEN] {
        let identity = vec![b'x'; len];
        let signature = key.clone().with_identity(&identity).unwrap().sign(b"hi");
        assert_eq!(parsed.with_identity(&identity).unwrap().verify(b"hi", &signature), Ok(()));
        assert_eq!(parsed.verify(b"hi", &signature), Err(Error::BadSignature));
    }
    assert_eq!(parsed.with_identity(&[0; MAX_IDENTITY_LEN + 1]), Err(Error::IdentityTooLong));
}

#[test]
fn an_all_zero_key_stream_draws_a_new_nonce_for_that_item_alone() {
    let key = key();
    let encrypt = |engine: &smaccel::Engine, message: &[u8]| -> Vec<Vec<u8>> {
        let sent =
            with_seed([9; 32], || engine.run(&ops::Sm2Encrypt::new(), &[(key.public_key(), message); 700]));
        sent.into_iter().map(|ciphertext| ciphertext.unwrap().to_bytes(Layout::C1C2C3)).collect()
    };
    // Longer messages are never retried, so their C2 shows each item's first stream.
    let first_tries = encrypt(&BACKENDS[0].engine, &[0; 8]);
    assert!(first_tries.iter().any(|bytes| bytes[65] == 0), "this seed must need a retry");
    on_every_backend(|engine| {
        for (bytes, first_try) in encrypt(engine, &[0]).iter().zip(&first_tries) {
            assert!(bytes[65] != 0 && (bytes[..65] != first_try[..65]) == (first_try[65] == 0));
        }
    });
}

#[test]
fn a_nonce_that_gives_r_or_s_of_zero_is_drawn_again() {
    // With k = 1, r = e + x(G). So e can make r zero, make r + k zero, or make s zero by r = 1/d.
    let (key, mut one) = (key(), [0; 32]);
    one[31] = 1;
    let x = Scalar::from_any_bytes(
        PrivateKey::from_bytes(&one).unwrap().public_key().to_bytes()[1..33].try_into().unwrap(),
    );
    let d = Scalar::from_any_bytes(&key.to_bytes());
    let items = [Scalar::ZERO, Scalar::ONE.neg(), d.invert(), d].map(|r| (&key, r.sub(&x).to_bytes()));
    on_every_backend(|engine| {
        let signatures =
            Seed::with_chosen([0; 32], &[one; 4], || engine.run(&ops::Sm2Sign::new().over_digests(), &items));
        for ((_, digest), signature) in items.iter().zip(&signatures) {
            let parsed = Signature::from_bytes(&signature.unwrap().to_bytes()).unwrap();
            assert_eq!(key.public_key().verify_digest(digest, &parsed), Ok(()));
        }
        assert_eq!(signatures[3].unwrap().to_bytes()[..32], d.to_bytes());
    });
}

#[test]
fn messages_of_every_size_share_a_batch() {
    let key = key();
    let messages = [1, 256, 0, 4096, 65_536, 3, 1_100_000]
        .map(|len| (0..len).map(|i| (i % 253) as u8).collect::<Vec<u8>>());
    on_every_backend(|engine| {
        let signatures = engine
            .run(&ops::Sm2Sign::new().deterministic(), &messages.each_ref().map(|message| (&key, message)));
        assert_eq!(signatures, messages.each_ref().map(|message| Ok(key.sign_deterministic(message))));

        let sent = engine
            .run(&ops::Sm2Encrypt::new(), &messages.each_ref().map(|message| (key.public_key(), message)));
        assert_eq!(
            errors(&sent),
            messages.each_ref().map(|message| message.is_empty().then_some(Error::EmptyMessage))
        );
        let opened = engine.run(
            &ops::Sm2Decrypt::new(),
            &sent.iter().flatten().map(|ciphertext| (&key, ciphertext)).collect::<Vec<_>>(),
        );
        assert!(opened.iter().flatten().eq(messages.iter().filter(|message| !message.is_empty())));
    });
}

#[test]
fn key_and_digest_lengths_past_the_limits_fail_alone() {
    let (key, point) = (key(), *Initiator::generate().point());
    let lens = [0, 1, SharedKey::MAX_LEN, SharedKey::MAX_LEN + 1, usize::MAX];
    let expected = [
        Some(Error::SharedKeyLength),
        None,
        None,
        Some(Error::SharedKeyLength),
        Some(Error::SharedKeyLength),
    ];
    let digests = [31, 32, 33].map(|len| (key.public_key(), vec![5; len], key.sign_digest(&[5; 32])));
    on_every_backend(|engine| {
        assert_eq!(
            errors(
                &engine.run(&ops::Sm2Respond::new(), &lens.map(|len| (&key, key.public_key(), point, len)))
            ),
            expected
        );
        let replies = lens.map(|len| (Initiator::generate(), &key, key.public_key(), point, len));
        assert_eq!(errors(&engine.run_owned(&ops::Sm2Finish::new(), replies.into())), expected);
        assert_eq!(
            engine.run(&ops::Sm2Verify::new().over_digests(), &digests),
            [Err(Error::WrongLength), Ok(()), Err(Error::WrongLength)]
        );
    });
}

#[test]
fn every_truncation_of_every_encoding_is_an_error() {
    let key = key();
    let (signature, ciphertext) = (key.sign_deterministic(b""), key.public_key().encrypt(b"hello").unwrap());
    let all_fail = |bytes: &[u8], parses: &dyn Fn(&[u8]) -> bool| {
        assert!(parses(bytes) && (0..bytes.len()).all(|len| !parses(&bytes[..len])));
    };
    all_fail(&signature.to_bytes(), &|bytes| Signature::from_bytes(bytes).is_ok());
    all_fail(&signature.to_der(), &|bytes| Signature::from_der(bytes).is_ok());
    all_fail(&key.public_key().to_bytes(), &|bytes| PublicKey::from_bytes(bytes).is_ok());
    all_fail(&key.public_key().to_compressed_bytes(), &|bytes| PublicKey::from_bytes(bytes).is_ok());
    for layout in LAYOUTS {
        all_fail(&ciphertext.to_bytes(layout), &|bytes| {
            Ciphertext::from_bytes(bytes, layout).and_then(|c| key.decrypt(&c)).is_ok()
        });
    }
}

#[test]
fn repeated_randomness_repeats_no_signing_nonce() {
    // k = s(1 + d) + rd.
    let nonce = |d: u8, identity: &[u8], message: &[u8]| {
        let key = PrivateKey::from_bytes(&[d; 32]).unwrap().with_identity(identity).unwrap();
        let bytes = with_seed([0; 32], || key.sign(message)).to_bytes();
        let [r, s, d] = [&bytes[..32], &bytes[32..], &[d; 32]]
            .map(|bytes| Scalar::from_any_bytes(bytes.try_into().unwrap()));
        r.add(&s).mul(&d).add(&s).to_bytes()
    };
    assert_eq!(nonce(1, b"a", b"m"), nonce(1, b"a", b"m"));
    assert_eq!(
        HashSet::from([
            nonce(1, b"a", b"m"),
            nonce(2, b"a", b"m"),
            nonce(1, b"b", b"m"),
            nonce(1, b"a", b"n")
        ])
        .len(),
        4
    );
    let top_bytes: HashSet<u8> = (0..1000u32).map(|i| nonce(1, b"", &i.to_be_bytes())[0]).collect();
    assert!(top_bytes.len() > 230, "nonces must fill their range");
}

#[test]
fn deterministic_signatures_stay_the_same_and_others_never_do() {
    let key = key();
    // Computed apart from this code, from the derivation in docs/security.md.
    assert_eq!(
        hex::encode(&key.sign_deterministic(b"abc").to_bytes()[..32]),
        "45848ad343f60805aa7fa1c08dc9bf57f33f9eb31c7a9247b7b4f30f55612aeb"
    );
    let signatures: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..64).map(|_| scope.spawn(|| key.sign(b"same"))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(signatures.iter().all(|signature| key.public_key().verify(b"same", signature).is_ok()));
    assert_eq!(signatures.iter().map(Signature::to_bytes).collect::<HashSet<_>>().len(), 64);
}

#[test]
fn a_stream_has_the_whole_messages_digest() {
    let (key, message) = (key(), [0xC3; 1000]);
    let mut stream = MessageStream::new(key.public_key());
    message.chunks(37).for_each(|piece| stream.update(piece));
    assert_eq!(key.sign_digest_deterministic(&stream.digest()), key.sign_deterministic(&message));
}

#[test]
fn debug_shows_no_secret() {
    let (key, initiator) = (key(), Initiator::generate());
    assert_eq!(format!("{key:?}"), format!("PrivateKey {{ public: {:?}, .. }}", key.public_key()));
    assert_eq!(format!("{initiator:?}"), format!("Initiator {{ point: {:?}, .. }}", initiator.point()));
}
