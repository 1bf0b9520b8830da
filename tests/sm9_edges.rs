//! Hostile and unusual SM9 input, on every backend.

mod common;

use common::{BACKENDS, errors, on_every_backend, on_host_kernels, with_seed};
use smaccel::sm9::group::{G1, GroupElement, Scalar};
use smaccel::sm9::{MasterKey, Scheme, encrypt, exchange, sign};
use smaccel::{Engine, Error, SharedKey, ops};
use smaccel_curve::internals::{self as curve, Element, Ring};
use smaccel_hash::internals::{Hasher, derive_each};

/// H1 or H2.
fn hash_to_scalar(parts: &[&[u8]]) -> curve::Scalar {
    let mut hash = [0; 40];
    derive_each(&Hasher::many(curve::Isa::best().sm3(), 1, &parts.concat()), [&mut hash[..]]);
    curve::Scalar::from_hash(&hash)
}

#[test]
fn signatures_forged_for_a_degenerate_w_are_refused() {
    let master = sign::MasterKey::generate();
    let (public, genuine) = (master.public_key(), master.extract(b"victim").unwrap().sign(b"pay"));
    let mut items = vec![];
    for w in [[0; 384], curve::Gt::one().to_bytes()] {
        let h = hash_to_scalar(&[&[2], b"pay", &w]);
        for multiple in [h, h.neg()] {
            let s = G1::GENERATOR.mul(&Scalar::from_bytes(&multiple.to_bytes()).unwrap());
            let forged = sign::Signature::from_bytes(&[&h.to_bytes()[..], &s.to_bytes()].concat()).unwrap();
            assert_eq!(public.verify(b"victim", b"pay", &forged), Err(Error::BadSignature));
            items.extend([("victim", "pay", forged), ("victim", "pay", genuine)]);
        }
    }
    let expected = [Err(Error::BadSignature), Ok(())].repeat(4);
    on_every_backend(|engine| assert_eq!(engine.run(&ops::Sm9Verify::new(public), &items), expected));

    let caching = Engine::builder().cpu_only().build().unwrap();
    (0..3).for_each(|_| assert_eq!(caching.run(&ops::Sm9Verify::new(public), &items), expected));
    assert!(caching.identity_cache().hits > 0);
}

/// The master key under which `identity` has t1 = 0.
fn master_without<S: Scheme>(identity: &str) -> MasterKey<S> {
    MasterKey::from_bytes(&hash_to_scalar(&[&[1], identity.as_bytes(), &[S::DEFAULT_HID]]).neg().to_bytes())
        .unwrap()
}

#[test]
fn an_identity_with_no_key_fails_alone() {
    let identities = ["before", "cursed", "after"];
    let expected = [None, Some(Error::UnusableIdentity), None];
    let (signing, encryption, exchange): (sign::MasterKey, encrypt::MasterKey, exchange::MasterKey) =
        (master_without("cursed"), master_without("cursed"), master_without("cursed"));
    assert_eq!(signing.extract(b"after").unwrap().check(b"cursed"), Err(Error::WrongIdentity));
    let (server, point) =
        (exchange.extract(b"server").unwrap(), *exchange.public_key().initiate(b"server").unwrap().point());
    on_every_backend(|engine| {
        let keys = engine.run(&ops::Sm9Extract::new(&signing), &identities);
        assert_eq!(keys, identities.map(|identity| signing.extract(identity.as_bytes())));
        assert_eq!(errors(&keys), expected);
        assert_eq!(errors(&engine.run(&ops::Sm9Extract::new(&encryption), &identities)), expected);

        let public = encryption.public_key();
        assert_eq!(
            errors(&engine.run(&ops::Sm9Encapsulate::new(public), &identities.map(|id| (id, 16)))),
            expected
        );
        let sent = engine.run(&ops::Sm9Encrypt::new(public), &identities.map(|id| (id, "hello")));
        assert_eq!(errors(&sent), expected);
        assert_eq!(
            encryption.extract(b"after").unwrap().decrypt(b"after", sent[2].as_ref().unwrap()).unwrap(),
            b"hello"
        );

        let public = exchange.public_key();
        assert_eq!(errors(&engine.run(&ops::Sm9Initiate::new(public), &identities)), expected);
        let hellos = identities.map(|peer| (&server, "server", peer, point, 16));
        assert_eq!(errors(&engine.run(&ops::Sm9Respond::new(public), &hellos)), expected);
    });
}

#[test]
fn an_all_zero_key_stream_draws_a_new_nonce_for_that_item_alone() {
    let master = encrypt::MasterKey::from_bytes(&[3; 32]).unwrap();
    let (key, operation) = (master.extract(b"id").unwrap(), ops::Sm9Encapsulate::new(master.public_key()));
    // Longer keys are never retried, so they show what each item's first nonce gives.
    let first_tries = with_seed([9; 32], || BACKENDS[0].engine.run(&operation, &[("id", 8); 300]));
    let first_tries: Vec<_> = first_tries.into_iter().map(Result::unwrap).collect();
    assert!(first_tries.iter().any(|(key, _)| key.as_bytes()[0] == 0), "this seed must need a retry");

    on_every_backend(|engine| {
        for (result, (long_key, first_c)) in
            with_seed([9; 32], || engine.run(&operation, &[("id", 1); 300])).into_iter().zip(&first_tries)
        {
            let (short_key, c) = result.unwrap();
            assert_eq!(c != *first_c, long_key.as_bytes()[0] == 0);
            if c != *first_c {
                assert_eq!(key.decapsulate(b"id", &c, 1), Ok(short_key));
                assert_eq!(key.decapsulate(b"id", first_c, 1), Err(Error::DecryptionFailed));
            }
        }
    });
}

#[test]
fn messages_of_every_size_share_a_batch() {
    let (signing, encryption) = (sign::MasterKey::generate(), encrypt::MasterKey::generate());
    let (signer, reader) = (signing.extract(b"id").unwrap(), encryption.extract(b"id").unwrap());
    // The last is too long for a GPU, and the ones before it are too many for one piece.
    let lens = [1, 256, 0, 4096, 65_536, 500_000, 500_001, 500_002, 3, 1_100_000];
    let messages = lens.map(|len| (0..len).map(|i| (i % 253) as u8).collect::<Vec<u8>>());
    on_every_backend(|engine| {
        let signatures =
            engine.run(&ops::Sm9Sign::new(signing.public_key()), &messages.each_ref().map(|m| (&signer, m)));
        let ciphertexts = engine
            .run(&ops::Sm9Encrypt::new(encryption.public_key()), &messages.each_ref().map(|m| ("id", m)));
        for ((message, signature), ciphertext) in messages.iter().zip(signatures).zip(&ciphertexts) {
            assert_eq!(signing.public_key().verify(b"id", message, &signature.unwrap()), Ok(()));
            let opened = ciphertext.clone().and_then(|ciphertext| reader.decrypt(b"id", &ciphertext));
            assert!(
                opened == if message.is_empty() { Err(Error::EmptyMessage) } else { Ok(message.clone()) }
            );
        }
        let received: Vec<_> =
            ciphertexts.iter().flatten().map(|ciphertext| (&reader, "id", ciphertext)).collect();
        let opened = engine.run(&ops::Sm9Decrypt::new(), &received);
        assert!(opened.iter().flatten().eq(messages.iter().filter(|message| !message.is_empty())));
    });
}

#[test]
fn items_left_to_the_cpu_are_counted_there() {
    let (engine, master) = (on_host_kernels().build().unwrap(), sign::MasterKey::generate());
    let identities = [vec![1; 10], vec![2; 2 << 20], vec![3; 10]];
    let keys = engine.run(&ops::Sm9Extract::new(&master), &identities);
    assert_eq!(keys, identities.map(|identity| master.extract(&identity)));
    assert_eq!(engine.backends().iter().map(|backend| backend.items).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn key_lengths_past_the_limits_fail_alone() {
    let lens = [0, 1, SharedKey::MAX_LEN, SharedKey::MAX_LEN + 1, usize::MAX];
    let expected = [
        Some(Error::SharedKeyLength),
        None,
        None,
        Some(Error::SharedKeyLength),
        Some(Error::SharedKeyLength),
    ];
    let (encryption, exchange) = (encrypt::MasterKey::generate(), exchange::MasterKey::generate());
    let (reader, (_, c)) =
        (encryption.extract(b"id").unwrap(), encryption.public_key().encapsulate(b"id", 1).unwrap());
    let (party, public) = (exchange.extract(b"id").unwrap(), exchange.public_key());
    let point = *public.initiate(b"id").unwrap().point();
    on_every_backend(|engine| {
        assert_eq!(
            errors(
                &engine.run(&ops::Sm9Encapsulate::new(encryption.public_key()), &lens.map(|len| ("id", len)))
            ),
            expected
        );
        assert_eq!(
            errors(&engine.run(&ops::Sm9Decapsulate::new(), &lens.map(|len| (&reader, "id", c, len)))),
            expected
        );
        assert_eq!(
            errors(
                &engine.run(&ops::Sm9Respond::new(public), &lens.map(|len| (&party, "id", "id", point, len)))
            ),
            expected
        );
        let replies = lens.map(|len| (public.initiate(b"id").unwrap(), &party, "id", point, len));
        assert_eq!(errors(&engine.run_owned(&ops::Sm9Finish::new(public), replies.into())), expected);
    });
}

#[test]
fn a_key_from_another_master_fails_alone() {
    let signing = [(); 2].map(|()| sign::MasterKey::generate());
    let signers = signing.each_ref().map(|master| master.extract(b"id").unwrap());
    let exchange = exchange::MasterKey::generate();
    let parties = [exchange.clone(), exchange::MasterKey::generate(), exchange.clone().with_hid(3)]
        .map(|master| master.extract(b"id").unwrap());
    let (public, wrong) = (exchange.public_key(), Some(Error::WrongMasterKey));
    let point = *public.initiate(b"id").unwrap().point();
    on_every_backend(|engine| {
        let signatures = engine
            .run(&ops::Sm9Sign::new(signing[1].public_key()), &signers.each_ref().map(|key| (key, "hi")));
        assert_eq!(errors(&signatures), [wrong, None]);
        assert_eq!(signing[1].public_key().verify(b"id", b"hi", &signatures[1].unwrap()), Ok(()));

        let hellos = parties.each_ref().map(|key| (key, "id", "id", point, 16));
        assert_eq!(errors(&engine.run(&ops::Sm9Respond::new(public), &hellos)), [None, wrong, wrong]);
        let replies =
            parties.iter().map(|key| (public.initiate(b"id").unwrap(), key, "id", point, 16)).collect();
        assert_eq!(errors(&engine.run_owned(&ops::Sm9Finish::new(public), replies)), [None, wrong, wrong]);
    });
}

#[test]
fn all_ciphers_share_a_batch_and_give_the_same_bytes_everywhere() {
    use encrypt::Cipher::{Sm4Cbc, Sm4Ecb, Stream};
    let master = encrypt::MasterKey::generate();
    let (key, items) = (master.extract(b"id").unwrap(), [0, 1, 16, 100].map(|len| ("id", vec![9; len])));
    let encrypt_all = |engine: &Engine| -> Vec<_> {
        let operation = |cipher| ops::Sm9Encrypt::new(master.public_key()).with_cipher(cipher);
        let sent = [Sm4Ecb, Stream, Sm4Cbc]
            .map(|cipher| with_seed([6; 32], || engine.run(&operation(cipher), &items)));
        sent.into_iter().flatten().flatten().collect()
    };
    let expected = encrypt_all(&BACKENDS[0].engine);
    let c2_lens: Vec<_> = expected.iter().map(|ciphertext| ciphertext.to_bytes().len() - 96).collect();
    assert_eq!(c2_lens, [16, 16, 32, 112, 1, 16, 100, 32, 32, 48, 128]);
    let received: Vec<_> = expected.iter().map(|ciphertext| (&key, "id", ciphertext)).collect();
    let messages = [0, 1, 16, 100, 1, 16, 100, 0, 1, 16, 100].map(|len| Ok(vec![9; len]));
    on_every_backend(|engine| {
        assert_eq!(encrypt_all(engine), expected);
        assert_eq!(engine.run(&ops::Sm9Decrypt::new(), &received), messages);
    });
}

#[test]
fn an_altered_ciphertext_is_refused_wherever_it_was_altered() {
    let master = encrypt::MasterKey::generate();
    let key = master.extract(b"id").unwrap();
    let bytes = master.public_key().encrypt(b"id", b"seven b").unwrap().to_bytes();
    let altered = |place: usize| {
        let mut bytes = bytes.clone();
        bytes[place] ^= 0x80;
        (&key, "id", encrypt::Ciphertext::from_bytes(&bytes).unwrap())
    };
    let items: Vec<_> = (64..bytes.len()).map(altered).collect();
    on_every_backend(|engine| {
        assert_eq!(errors(&engine.run(&ops::Sm9Decrypt::new(), &items)), [Some(Error::DecryptionFailed); 39]);
    });
}
