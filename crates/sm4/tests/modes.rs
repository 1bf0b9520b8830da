//! Every mode on every back end, against RustCrypto's `sm4` and its mode crates.

use std::io::Write;
use std::sync::LazyLock;

use aes_gcm::AesGcm;
use cipher::block_padding::Pkcs7;
use cipher::consts::U12;
use cipher::{
    Array, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, KeyInit, KeyIvInit,
    StreamCipher,
};
use cmac::{Cmac, Mac};
use proptest::prelude::*;
use rustcrypto_sm4::Sm4 as Reference;
use smaccel_sm4::aead::{Aead, Payload};
use smaccel_sm4::internals::Backend;
use smaccel_sm4::{CbcDecryptor, CbcEncryptor, Ctr, Ecb, Error, Gcm, Sm4, Xts, XtsStandard};

const LONGEST: usize = 8_300;

/// Every short length, then those around the change to bytesliced rounds, and around one and two of their buffers.
fn lens() -> impl Iterator<Item = usize> {
    (0..=1_100).chain(3_050..3_350).chain(4_070..4_200).chain((8_180..=LONGEST).step_by(3))
}

/// Every back end that this CPU can run. One that it lacks is reported, or fails if `SMACCEL_REQUIRE` names it.
static BACKENDS: LazyLock<Vec<Backend>> = LazyLock::new(|| {
    let required = std::env::var("SMACCEL_REQUIRE").unwrap_or_default();
    for (name, _) in Backend::all().filter(|(_, backend)| backend.is_none()) {
        assert!(
            !required.split(',').any(|wanted| wanted == name),
            "{name} is required, but this CPU lacks it"
        );
        // Straight to the stream, which the test harness does not capture.
        writeln!(std::io::stderr().lock(), "NOT RUN on {name}: this CPU lacks its instructions").unwrap();
    }
    Backend::all().filter_map(|(_, backend)| backend).collect()
});

/// Calls `test` for every back end and every length, on messages at every alignment.
fn for_every_length(key: &[u8; 16], test: impl Fn(&Sm4, &[u8])) {
    let bytes: Vec<u8> = (0..LONGEST + 64).map(|i| key[i % 16].wrapping_mul((i / 16) as u8 | 1)).collect();
    for backend in BACKENDS.iter() {
        println!("on {}", backend.name());
        let key = backend.key(key).unwrap();
        lens().for_each(|len| test(&key, &bytes[len % 61..][..len]));
    }
}

/// What `$call` makes of `$input` in place, which it must also make from one misaligned buffer to another.
macro_rules! both_ways {
    ($input:expr, |$data:ident| $call:expr) => {{
        let input: &[u8] = $input;
        let (mut in_place, mut output) = ([&[0; 3], input].concat(), vec![0xEE; input.len() + 1]);
        let $data = &mut in_place[3..];
        $call.unwrap();
        let $data = (input, &mut output[1..]);
        $call.unwrap();
        assert_eq!(in_place[3..], output[1..]);
        output.split_off(1)
    }};
}

/// XTS from its definition, a block at a time.
fn plain_xts(keys: [&[u8; 16]; 2], standard: XtsStandard, tweak: [u8; 16], sector: &[u8]) -> Vec<u8> {
    let encrypt = |key: &[u8; 16], block: u128| {
        let mut block = block.to_be_bytes().into();
        Reference::new(key.into()).encrypt_block(&mut block);
        u128::from_be_bytes(block.into())
    };
    let (mut mask, mut output) = (encrypt(keys[1], u128::from_be_bytes(tweak)), Vec::<u8>::new());
    for chunk in sector.chunks(16) {
        let stolen = output.split_off(output.len() - if chunk.len() < 16 { 16 } else { 0 });
        let block = [chunk, stolen.get(chunk.len()..).unwrap_or_default()].concat();
        output.extend(
            (encrypt(keys[0], u128::from_be_bytes(block.try_into().unwrap()) ^ mask) ^ mask).to_be_bytes(),
        );
        output.extend(stolen.iter().take(chunk.len()));
        mask = match standard {
            XtsStandard::Gb => (mask >> 1) ^ ((mask & 1) * (0xE1 << 120)),
            _ => ((mask.swap_bytes() << 1) ^ ((mask.swap_bytes() >> 127) * 0x87)).swap_bytes(),
        };
    }
    output
}

proptest! {
    // Each case covers every length, and there is nothing smaller to shrink it to.
    #![proptest_config(ProptestConfig { cases: 1, max_shrink_iters: 0, failure_persistence: None, ..Default::default() })]

    #[test]
    fn ecb_agrees(key: [u8; 16]) {
        for_every_length(&key, |ours, message| {
            let padding = 16 - message.len() % 16;
            let padded = [message, &vec![padding as u8; padding]].concat();
            let (ecb, mut expected) = (Ecb::new(ours), padded.clone());
            Reference::new(&key.into()).encrypt_blocks(Array::slice_as_chunks_mut(&mut expected).0);
            assert_eq!((ecb.encrypt_padded(message), ecb.decrypt_padded(&expected).unwrap()), (expected.clone(), message.to_vec()));
            let whole = message.len() / 16 * 16;
            assert_eq!(both_ways!(&message[..whole], |data| ecb.encrypt(data)), expected[..whole]);
            assert_eq!(both_ways!(&expected[..whole], |data| ecb.decrypt(data)), message[..whole]);

            let mut by_traits = vec![0; padded.len()];
            ours.encrypt_blocks_b2b(Array::slice_as_chunks(&padded).0, Array::slice_as_chunks_mut(&mut by_traits).0).unwrap();
            assert_eq!(by_traits, expected);
            ours.decrypt_blocks(Array::slice_as_chunks_mut(&mut by_traits).0);
            assert_eq!(by_traits, padded);
        });
    }

    #[test]
    fn cbc_agrees_wherever_the_stream_is_cut(key: [u8; 16], iv: [u8; 16]) {
        for_every_length(&key, |ours, message| {
            let expected = cbc::Encryptor::<Reference>::new(&key.into(), &iv.into()).encrypt_padded_vec::<Pkcs7>(message);
            let cut = 16 * (message.len() % 67).min(message.len() / 16);
            let (mut encryptor, mut decryptor) = (CbcEncryptor::new(ours, &iv).unwrap(), CbcDecryptor::new(ours, &iv).unwrap());
            let (mut sealed, mut opened) = (vec![0; cut], vec![0; cut]);
            encryptor.encrypt((&message[..cut], &mut sealed)).unwrap();
            decryptor.decrypt((&expected[..cut], &mut opened)).unwrap();
            assert_eq!([sealed, encryptor.finish_padded(&message[cut..])].concat(), expected);
            assert_eq!([opened, decryptor.finish_padded(&expected[cut..]).unwrap()].concat(), message);
            assert_eq!(cbc::Decryptor::<Sm4>::new(&key.into(), &iv.into()).decrypt_padded_vec::<Pkcs7>(&expected).unwrap(), message);
        });
    }

    #[test]
    fn ctr_agrees_across_carries_cuts_and_seeks(key: [u8; 16], random_iv: u128) {
        for_every_length(&key, |ours, message| {
            // The counter carries out of 0, 32, 64, 96 or all 128 bits, part way through.
            let ones = u128::MAX.checked_shr(128 - 32 * (message.len() as u32 % 5)).unwrap_or(0);
            let iv = (random_iv | ones).wrapping_sub(message.len() as u128 % 67).to_be_bytes();
            let mut expected = message.to_vec();
            ctr::Ctr128BE::<Reference>::new(&key.into(), &iv.into()).apply_keystream(&mut expected);
            assert_eq!(both_ways!(message, |data| Ctr::new(ours, &iv).unwrap().apply(data)), expected);

            let (mut stream, mut pieces) = (Ctr::new(ours, &iv).unwrap(), message.to_vec());
            let (head, tail) = pieces.split_at_mut(message.len() / 3);
            stream.seek(head.len() as u128);
            tail.chunks_mut(1 + message.len() / 4).for_each(|piece| stream.apply(piece).unwrap());
            assert_eq!(stream.position(), message.len() as u128);
            stream.seek(0);
            stream.apply(head).unwrap();
            assert_eq!(pieces, expected);
        });
    }

    #[test]
    fn gcm_agrees(key: [u8; 16], nonce: [u8; 12]) {
        for_every_length(&key, |ours, message| {
            let (gcm, aad) = (Gcm::new(ours), &message[..message.len() % 97]);
            let expected = AesGcm::<Reference, U12>::new(&key.into()).encrypt(&nonce.into(), Payload { msg: message, aad }).unwrap();
            let (body, expected_tag) = expected.split_at(message.len());
            let mut tag = [0; 16];
            assert_eq!(both_ways!(message, |data| gcm.seal_detached(&nonce, aad, data, &mut tag)), body);
            assert_eq!(tag, expected_tag);
            assert_eq!(both_ways!(body, |data| gcm.open_detached(&nonce, aad, data, &tag)), message);
            assert_eq!(gcm.encrypt(&nonce.into(), Payload { msg: message, aad }).unwrap(), expected);
            assert_eq!(gcm.decrypt(&nonce.into(), Payload { msg: &expected, aad }).unwrap(), message);
        });
    }

    #[test]
    fn xts_agrees_in_both_forms(key: [u8; 16], tweak_key: [u8; 16], tweak: [u8; 16]) {
        for_every_length(&key, |ours, sector| {
            for standard in [XtsStandard::Gb, XtsStandard::Ieee].into_iter().filter(|_| sector.len() >= 16) {
                let (xts, expected) = (Xts::new(ours, &Sm4::new(&tweak_key.into()), standard), plain_xts([&key, &tweak_key], standard, tweak, sector));
                assert_eq!(both_ways!(sector, |data| xts.encrypt(&tweak, data)), expected);
                assert_eq!(both_ways!(&expected, |data| xts.decrypt(&tweak, data)), sector);
            }
        });
    }

    #[test]
    fn long_messages_agree(key: [u8; 16], nonce: [u8; 12]) {
        let message: Vec<u8> = (0..70_001u32).map(|i| (i % 251) as u8).collect();
        let expected = AesGcm::<Reference, U12>::new(&key.into()).encrypt(&nonce.into(), &message[..]).unwrap();
        for backend in BACKENDS.iter() {
            assert!(Gcm::from(backend.key(&key).unwrap()).seal(&nonce, b"", &message).unwrap() == expected);
        }
        let ours = <Cmac<Sm4> as KeyInit>::new(&key.into()).chain_update(&message).finalize();
        assert_eq!(ours.into_bytes(), <Cmac<Reference> as KeyInit>::new(&key.into()).chain_update(&message).finalize().into_bytes());
    }
}

#[test]
fn a_failed_gcm_check_releases_nothing() {
    for backend in BACKENDS.iter() {
        let gcm = Gcm::from(backend.key(&[1; 16]).unwrap());
        let sealed = gcm.seal(&[2; 12], b"header", b"twenty bytes of text").unwrap();
        for place in 0..sealed.len() {
            let mut altered = sealed.clone();
            altered[place] ^= 1;
            let (body, tag) = altered.split_at(20);
            let (mut in_place, mut output) = (body.to_vec(), [0; 20]);
            assert_eq!(
                gcm.open_detached(&[2; 12], b"header", &mut in_place, tag),
                Err(Error::DecryptionFailed)
            );
            assert_eq!(
                gcm.open_detached(&[2; 12], b"header", (body, &mut output), tag),
                Err(Error::DecryptionFailed)
            );
            assert_eq!((&in_place[..], output), (body, [0; 20]));
        }
    }
}

#[test]
fn wrong_lengths_get_their_own_errors_and_change_nothing() {
    let (key, mut data) = (Sm4::from_bytes(&[1; 16]).unwrap(), [7; 17]);
    let (gcm, xts) = (Gcm::new(&key), Xts::new(&key, &key, XtsStandard::Gb));
    assert_eq!(Sm4::from_bytes(&[1; 15]).err(), Some(Error::CipherKeyLength));
    assert_eq!(Xts::from_bytes(&[1; 33], XtsStandard::Gb).err(), Some(Error::CipherKeyLength));
    assert_eq!(Ctr::new(&key, &[0; 12]).err(), Some(Error::IvLength));
    assert_eq!(CbcEncryptor::new(&key, &[]).err(), Some(Error::IvLength));
    assert_eq!(xts.encrypt(&[0; 8], &mut data), Err(Error::IvLength));
    assert_eq!(gcm.seal_detached(&[], b"", &mut data, &mut [0; 16]), Err(Error::IvLength));
    assert_eq!(gcm.open_detached(&[0; 12], b"", &mut data, &[0; 12]), Err(Error::TagLength));
    assert_eq!(gcm.clone().with_tag_len(11).err(), Some(Error::TagLength));
    assert_eq!(gcm.open(&[0; 12], b"", &[0; 15]), Err(Error::DataLength));
    assert_eq!(Ecb::new(&key).encrypt(&mut data), Err(Error::DataLength));
    assert_eq!(Ecb::new(&key).encrypt((&[0; 32], &mut data[..16])), Err(Error::DataLength));
    assert_eq!(CbcDecryptor::new(&key, &[0; 16]).unwrap().finish_padded(&[]), Err(Error::DataLength));
    assert_eq!(xts.decrypt(&[0; 16], &mut data[..15]), Err(Error::DataLength));
    let mut stream = Ctr::new(&key, &[0; 16]).unwrap();
    stream.seek(u128::MAX);
    assert_eq!(stream.apply(&mut data), Err(Error::DataLength));
    assert_eq!(data, [7; 17]);
    assert_eq!(format!("{key:?} {gcm:?}"), "Sm4 { .. } Gcm { tag_len: 16, .. }");
}
