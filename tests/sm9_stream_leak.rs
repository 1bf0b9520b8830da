//! The attack on SM9's stream ciphers, and the forms that stop it.

mod common;

use common::{BACKENDS, errors};
use smaccel::sm3::{Digest, Sm3};
use smaccel::sm4::Gcm;
use smaccel::sm9::encrypt::{Cipher, Ciphertext, Encapsulation, MasterKey, UserKey};
use smaccel::{Error, ops};
use smaccel_sm9::internals::hmac_sm3;

const READER: &[u8] = b"till-9";
const MESSAGE: &[u8] = br#"{"type":"payment","v":1,"pin":  4711"#;
const KNOWN_LEN: usize = 32;
const STREAMS: [Cipher; 2] = [Cipher::Stream, Cipher::StreamHmac];
const BLOCK_CIPHERS: [Cipher; 4] = [Cipher::Sm4Ecb, Cipher::Sm4Cbc, Cipher::Sm4Ofb, Cipher::Sm4Cfb];

fn reader() -> UserKey {
    MasterKey::generate().extract(READER).unwrap()
}

fn send(key: &UserKey, cipher: Cipher, message: &[u8]) -> Vec<u8> {
    key.master_public_key().encrypt_with_cipher(cipher, READER, message).unwrap().to_bytes()
}

fn parse(bytes: &[u8], cipher: Cipher) -> Ciphertext {
    Ciphertext::from_bytes_with_cipher(bytes, cipher).unwrap()
}

/// `sent`, cut so that the tag's key lies on the last 32 bytes of `guess`. Its tag is right if they are.
fn forge(sent: &[u8], cipher: Cipher, guess: &[u8]) -> Vec<u8> {
    let (point, body, cut) = (&sent[..64], &sent[96..], guess.len() - 32);
    let tag_key: Vec<u8> = body.iter().zip(guess).skip(cut).map(|(hidden, plain)| hidden ^ plain).collect();
    let tag = match cipher {
        Cipher::StreamHmac => hmac_sm3(&tag_key, &body[..cut]),
        _ => Sm3::new().chain_update(&body[..cut]).chain_update(tag_key).finalize().0,
    };
    [point, &tag, &body[..cut]].concat()
}

/// The digits that someone learns who has `sent`, knows how the message starts, and sees what the reader accepts.
fn attack(sent: &[u8], cipher: Cipher, mut accepts: impl FnMut(&[u8]) -> bool) -> String {
    let mut known = MESSAGE[..KNOWN_LEN].to_vec();
    while known.len() < MESSAGE.len() {
        let mut guesses = (b'0'..=b'9').map(|digit| [&known[..], &[digit]].concat());
        let Some(right) = guesses.find(|guess| accepts(&forge(sent, cipher, guess))) else { break };
        known = right;
    }
    String::from_utf8(known.split_off(KNOWN_LEN)).unwrap()
}

#[test]
fn the_stream_ciphers_give_up_a_pin_through_decrypt() {
    let key = reader();
    for cipher in STREAMS {
        let mut calls = 0;
        let pin = attack(&send(&key, cipher, MESSAGE), cipher, |forged| {
            calls += 1;
            key.decrypt(READER, &parse(forged, cipher)).is_ok()
        });
        assert!(pin == "4711" && calls <= 40, "{cipher:?}: {pin:?} in {calls} calls");
    }
}

#[test]
fn an_exact_length_stops_it() {
    let key = reader();
    for cipher in STREAMS {
        let sent = send(&key, cipher, MESSAGE);
        let open = |bytes: &[u8]| key.decrypt_exact(READER, &parse(bytes, cipher), MESSAGE.len());
        assert_eq!(open(&sent).unwrap(), MESSAGE);
        assert_eq!(attack(&sent, cipher, |forged| open(forged) != Err(Error::UnexpectedLength)), "");
    }
}

#[test]
fn an_exact_length_stops_it_in_batches_and_queues() {
    let key = std::sync::Arc::new(reader());
    let exact = ops::Sm9Decrypt::new().with_message_len(MESSAGE.len());
    for cipher in STREAMS {
        let sent = send(&key, cipher, MESSAGE);
        // Each guess at the first digit, beside the real ciphertext.
        let guesses =
            (b'0'..=b'9').map(|digit| forge(&sent, cipher, &[&MESSAGE[..KNOWN_LEN], &[digit]].concat()));
        let items: Vec<_> = guesses
            .flat_map(|forged| [&forged, &sent].map(|bytes| (key.clone(), READER, parse(bytes, cipher))))
            .collect();
        let expected = vec![[Err(Error::UnexpectedLength), Ok(MESSAGE.to_vec())]; 10].concat();
        for backend in BACKENDS.iter() {
            let leaked = backend.engine.run(&ops::Sm9Decrypt::new(), &items);
            assert_eq!(leaked.iter().step_by(2).position(Result::is_ok), Some(4), "on {}", backend.name);
            assert_eq!(backend.engine.run(&exact, &items), expected, "on {}", backend.name);
            let queued = backend.engine.queue(exact).submit_many(items.clone()).wait().unwrap();
            assert_eq!(queued, expected, "on {}", backend.name);
        }
    }
}

#[test]
fn each_block_cipher_stops_it() {
    let key = reader();
    for cipher in BLOCK_CIPHERS {
        let sent = send(&key, cipher, MESSAGE);
        let open = |bytes: &[u8]| key.decrypt(READER, &parse(bytes, cipher));
        assert_eq!(open(&sent).unwrap(), MESSAGE);

        // Whether or not the attacker drops an IV, and even if the reader would take a stream too.
        let without_iv = [&sent[..96], &sent[96 + if cipher == Cipher::Sm4Ecb { 0 } else { 16 }..]].concat();
        let accepts = |forged: &[u8]| {
            open(forged) != Err(Error::DecryptionFailed)
                || key.decrypt(READER, &parse(forged, Cipher::Stream)).is_ok()
        };
        assert_eq!([&sent, &without_iv].map(|sent| attack(sent, Cipher::Stream, accepts)), ["", ""]);

        // Nor is padding an oracle: no change to the IV or a block gets past the tag.
        for place in 96..sent.len() {
            let mut altered = sent.clone();
            altered[place] ^= 1;
            assert_eq!(open(&altered), Err(Error::DecryptionFailed));
        }
    }
}

#[test]
fn encapsulation_with_gcm_stops_it() {
    const NONCE: [u8; 12] = [0; 12];
    let key = reader();
    let (shared, point) = key.master_public_key().encapsulate(READER, 16).unwrap();
    let sealed = Gcm::from_bytes(shared.as_bytes()).unwrap().seal(&NONCE, b"", MESSAGE).unwrap();

    // Laid out as a ciphertext is, with GCM's tag in the first half of C3.
    let (body, tag) = sealed.split_at(MESSAGE.len());
    let sent = [&point.to_bytes()[1..], tag, &[0; 16], body].concat();
    let open = |bytes: &[u8]| {
        let shared =
            key.decapsulate(READER, &Encapsulation::from_bytes(&[&[4], &bytes[..64]].concat())?, 16)?;
        Gcm::from_bytes(shared.as_bytes())?.open(&NONCE, b"", &[&bytes[96..], &bytes[64..80]].concat())
    };
    assert_eq!(open(&sent).unwrap(), MESSAGE);
    assert_eq!(attack(&sent, Cipher::Stream, |forged| open(forged) != Err(Error::DecryptionFailed)), "");
}

/// Why the manual asks for one form an identity.
#[test]
fn a_safe_reader_confirms_guesses_at_a_stream_ciphertext_of_another_form() {
    let (key, message) = (reader(), [&[b' '; 12], MESSAGE].concat());
    let sent = send(&key, Cipher::Stream, &message);
    for (guess, is_right) in [(message.clone(), true), ([&message[..47], b"2"].concat(), false)] {
        let forged = forge(&sent, Cipher::Stream, &guess);
        assert_eq!(key.decrypt(READER, &parse(&forged, Cipher::Sm4Ofb)).is_ok(), is_right);
        assert_eq!(key.decrypt_exact(READER, &parse(&forged, Cipher::Stream), 16).is_ok(), is_right);
    }
}

#[test]
fn in_every_cipher_a_wrong_length_gets_one_error_whatever_the_tag() {
    let key = reader();
    for cipher in STREAMS.into_iter().chain(BLOCK_CIPHERS) {
        let pads = matches!(cipher, Cipher::Sm4Ecb | Cipher::Sm4Cbc);
        let sent = send(&key, cipher, &[7; 32]);
        let mut mistagged = sent.clone();
        mistagged[64] ^= 1;
        let items = [&sent, &mistagged].map(|bytes| (&key, READER, parse(bytes, cipher)));
        for len in [0, 31, 32, 33, 47, 48, usize::MAX] {
            let expected = match len {
                32 => [None, Some(Error::DecryptionFailed)],
                33..48 if pads => [Some(Error::DecryptionFailed); 2],
                _ => [Some(Error::UnexpectedLength); 2],
            };
            let singly = items.each_ref().map(|item| key.decrypt_exact(READER, &item.2, len));
            assert_eq!(errors(&singly), expected, "{cipher:?}, {len}");
            for backend in BACKENDS.iter() {
                let opened = backend.engine.run(&ops::Sm9Decrypt::new().with_message_len(len), &items);
                assert_eq!(opened, singly, "{cipher:?}, {len}, on {}", backend.name);
            }
        }
    }
}
