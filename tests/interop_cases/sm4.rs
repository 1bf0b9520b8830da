//! SM4, on each CPU back end in turn. CFB, OFB and CCM come from RustCrypto's crates, over our cipher.

use ccm::aead::{Aead, Payload};
use ccm::consts::*;
use smaccel::ops::Sm4Packets;
use smaccel::sm4::cipher::{InnerIvInit, StreamCipher};
use smaccel::sm4::{CbcDecryptor, CbcEncryptor, Ctr, Ecb, Gcm, Mode, Packet, Sm4, Xts, XtsStandard};
use smaccel::{Engine, Error};
use smaccel_sm4::internals::Backend;

use super::{Case, Outputs, filler};

/// Decrypts the case's ciphertext, and encrypts the result again.
pub fn modes(case: &Case<'_>, backend: Backend) -> Result<Outputs, Error> {
    let (mode, keys, ciphertext) = (case.text("mode").unwrap(), case.bytes("key"), case.bytes("ct"));
    let iv = if case.has("iv") { case.bytes("iv") } else { Vec::new() };
    let (key, tweak_key) = keys.split_at(if mode.starts_with("xts") { keys.len() / 2 } else { keys.len() });
    let (key, is_padded) = (backend.key(key)?, case.text("padding") == Some("pkcs7"));
    let (mut message, mut again, mut outputs) = (ciphertext.clone(), ciphertext.clone(), Outputs::new());
    again.fill(0);

    match mode {
        "ecb" if is_padded => {
            message = Ecb::new(&key).decrypt_padded(&ciphertext)?;
            again = Ecb::new(&key).encrypt_padded(&message);
        }
        "ecb" => {
            Ecb::new(&key).decrypt(&mut message)?;
            Ecb::new(&key).encrypt((&message, &mut again))?;
        }
        "cbc" if is_padded => {
            message = CbcDecryptor::new(&key, &iv)?.finish_padded(&ciphertext)?;
            again = CbcEncryptor::new(&key, &iv)?.finish_padded(&message);
        }
        "cbc" => {
            CbcDecryptor::new(&key, &iv)?.decrypt(&mut message)?;
            CbcEncryptor::new(&key, &iv)?.encrypt((&message, &mut again))?;
        }
        "ctr" => {
            Ctr::new(&key, &iv)?.apply(&mut message)?;
            Ctr::new(&key, &iv)?.apply((&message, &mut again))?;
        }
        "xts" | "xts_gb" => {
            let xts = Xts::new(
                &key,
                &backend.key(tweak_key)?,
                if mode == "xts" { XtsStandard::Ieee } else { XtsStandard::Gb },
            );
            xts.decrypt(&iv, &mut message)?;
            xts.encrypt(&iv, (&message, &mut again))?;
        }
        "cfb" => {
            cfb_mode::Decryptor::inner_iv_init(key.clone(), iv[..].try_into().unwrap()).decrypt(&mut message);
            cfb_mode::Encryptor::inner_iv_init(key.clone(), iv[..].try_into().unwrap())
                .encrypt_b2b(&message, &mut again)
                .unwrap();
        }
        "ofb" => {
            let stream =
                || ofb::Ofb::from_core(ofb::OfbCore::inner_iv_init(key.clone(), iv[..].try_into().unwrap()));
            stream().apply_keystream(&mut message);
            stream().apply_keystream_b2b(&message, &mut again);
        }
        "gcm" | "ccm" => {
            let (sealed, aad, tag_len) =
                ([ciphertext, case.bytes("tag")].concat(), case.bytes("aad"), case.number("tag_len"));
            (message, again) = if mode == "ccm" {
                ccm_round_trip(&key, &iv, &aad, &sealed, tag_len)?
            } else {
                let gcm = Gcm::new(&key).with_tag_len(tag_len)?;
                let message = gcm.open(&iv, &aad, &sealed)?;
                (message.clone(), gcm.seal(&iv, &aad, &message)?)
            };
            outputs.push(("tag", again.split_off(message.len())));
        }
        other => panic!("unknown mode {other}"),
    }

    if case.has("ct_after_1000000") {
        let (ecb, mut block) = (Ecb::new(&key), message.clone());
        (0..1_000_000).try_for_each(|_| ecb.encrypt(&mut block))?;
        outputs.push(("ct_after_1000000", block));
    }
    outputs.extend([("msg", message), ("ct", again)]);
    Ok(outputs)
}

/// `None` for the modes that have only single calls.
pub fn packet_mode(case: &Case<'_>) -> Option<Mode> {
    Some(match (case.text("mode")?, case.text("padding") == Some("pkcs7")) {
        ("ecb", false) => Mode::Ecb,
        ("ecb", true) => Mode::EcbPadded,
        ("cbc", false) => Mode::Cbc,
        ("cbc", true) => Mode::CbcPadded,
        ("ctr", _) => Mode::Ctr,
        ("gcm", _) => Mode::Gcm,
        ("xts", _) => Mode::Xts(XtsStandard::Ieee),
        ("xts_gb", _) => Mode::Xts(XtsStandard::Gb),
        _ => return None,
    })
}

/// [`modes`] in a batch: with the batch's key, or with its own in the middle of other packets.
pub fn packets(
    case: &Case<'_>,
    engine: &Engine,
    backend: Backend,
    shares_key: bool,
) -> Result<Outputs, Error> {
    let (mode, key, place) = (packet_mode(case).unwrap(), case.bytes("key"), case.number("id") % 9);
    let [iv, aad, tag] =
        ["iv", "aad", "tag"].map(|field| if case.has(field) { case.bytes(field) } else { Vec::new() });
    let run = |decrypts: bool, input: &[u8]| {
        let mut operation = Sm4Packets::on_backend(backend, mode, decrypts);
        if mode == Mode::Gcm {
            operation = operation.with_tag_len(case.number("tag_len"))?;
        }
        let mut output = vec![0; operation.output_len(input.len())];
        let packet = Packet::new(input, &mut output).iv(&iv).associated(&aad);
        let len = if shares_key {
            engine.run_packet(&operation.with_key(&key)?, packet)?
        } else {
            let (other_key, mut others) = (vec![9; key.len()], [[0; 256]; 8]);
            let other =
                |(n, output): (usize, _)| Packet::new(&filler(9)[..16 * n], output).key(&other_key).iv(&iv);
            let mut batch: Vec<_> =
                others.iter_mut().map(|output| &mut output[..]).enumerate().map(other).collect();
            batch.insert(place, packet.key(&key));
            engine.run_packets(&operation, &mut batch)[place]?
        };
        output.truncate(len);
        Ok(output)
    };
    let message = run(true, &[case.bytes("ct"), tag.clone()].concat())?;
    let mut again = run(false, &message)?;
    let mut outputs = vec![("tag", again.split_off(again.len() - tag.len())), ("ct", again)];
    if case.has("ct_after_1000000") && shares_key && !engine.gpus().is_empty() {
        outputs.push(("ct_after_1000000", million_rounds(engine, backend, &key, &message)?));
    }
    outputs.push(("msg", message));
    Ok(outputs)
}

/// Chaining zeros encrypts the IV again and again. Each packet is short enough for a GPU.
fn million_rounds(engine: &Engine, backend: Backend, key: &[u8], block: &[u8]) -> Result<Vec<u8>, Error> {
    let chain = Sm4Packets::on_backend(backend, Mode::Cbc, false);
    (0..250).try_fold(block.to_vec(), |block, _| {
        let mut zeros = vec![0; 4000 * 16];
        engine.run_packet(&chain, Packet::in_place(&mut zeros).key(key).iv(&block))?;
        Ok(zeros.split_off(3999 * 16))
    })
}

/// The message, and its encryption with the tag. The `ccm` crate takes both lengths as types.
fn ccm_round_trip(
    key: &Sm4,
    nonce: &[u8],
    aad: &[u8],
    sealed: &[u8],
    tag_len: usize,
) -> Result<(Vec<u8>, Vec<u8>), Error> {
    fn run(ccm: impl Aead, nonce: &[u8], aad: &[u8], sealed: &[u8]) -> Result<(Vec<u8>, Vec<u8>), Error> {
        let nonce = nonce.try_into().unwrap();
        let message =
            ccm.decrypt(nonce, Payload { msg: sealed, aad }).map_err(|_| Error::DecryptionFailed)?;
        Ok((message.clone(), ccm.encrypt(nonce, Payload { msg: &message, aad }).unwrap()))
    }
    macro_rules! by_length {
        ($len:expr, $name:ident in [$($value:literal => $type:ident),+], $body:expr) => {
            match $len {
                $($value => { type $name = $type; $body })+
                _ => Err(Error::WrongLength),
            }
        };
    }
    by_length!(
        tag_len,
        Tag in [4 => U4, 6 => U6, 8 => U8, 10 => U10, 12 => U12, 14 => U14, 16 => U16],
        by_length!(
            nonce.len(),
            Nonce in [7 => U7, 8 => U8, 9 => U9, 10 => U10, 11 => U11, 12 => U12, 13 => U13],
            run(ccm::Ccm::<Sm4, Tag, Nonce>::from(key.clone()), nonce, aad, sealed)
        )
    )
}
