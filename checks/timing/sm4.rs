//! SM4's modes. Keys and messages are secret.

use smaccel::ops::Sm4Packets;
use smaccel::sm4::cipher::{Block, BlockCipherDecrypt, BlockCipherEncrypt};
use smaccel::sm4::{CbcDecryptor, CbcEncryptor, Ctr, Ecb, Gcm, Mode, Packet, Sm4, Xts, XtsStandard};

use crate::case::{Case, Run, Setting};
use crate::secrets::Secrets;

pub const CASES: &[Case] = &[
    ("sm4-ecb", |secrets, setting| packets(Mode::EcbPadded, secrets, setting)),
    ("sm4-cbc", |secrets, setting| packets(Mode::CbcPadded, secrets, setting)),
    ("sm4-ctr", |secrets, setting| packets(Mode::Ctr, secrets, setting)),
    ("sm4-gcm", |secrets, setting| packets(Mode::Gcm, secrets, setting)),
    ("sm4-gcm-associated", associated),
    ("sm4-xts-gb", |secrets, setting| packets(Mode::Xts(XtsStandard::Gb), secrets, setting)),
    ("sm4-xts-ieee", |secrets, setting| packets(Mode::Xts(XtsStandard::Ieee), secrets, setting)),
    ("sm4-single-calls", single_calls),
];

const IV: [u8; 16] = [7; 16];

/// Short and long packets take different paths. A lone packet is long enough for threads to share.
fn message_lens(setting: &Setting) -> impl Iterator<Item = usize> {
    let is_shared = setting.items == 1 && setting.engine.backends()[0].description != "1 thread";
    let lens = if is_shared { [300_007; 4] } else { [1_447, 17, 64, 203] };
    lens.into_iter().cycle().take(setting.items)
}

/// Encrypts and decrypts, under a key a packet and then under one for all.
fn packets<'s>(mode: Mode, secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let key_len = if matches!(mode, Mode::Xts(_)) { 32 } else { 16 };
    let iv: &[u8] = if mode == Mode::EcbPadded { &[] } else { &IV };
    let keys = setting.each(|| secrets.bytes(key_len));
    let mut buffers: Vec<_> = message_lens(setting).map(|len| (secrets.bytes(len + 16), len)).collect();
    Box::new(move || {
        for (has_own_keys, decrypts) in [(true, false), (true, true), (false, false), (false, true)] {
            let operation = Sm4Packets::on_backend(setting.sm4, mode, decrypts).with_key(&keys[0]).unwrap();
            let packets = buffers.iter_mut().zip(&keys).map(|((buffer, len), key)| {
                let packet = Packet::with_room(buffer, *len).iv(iv);
                if has_own_keys { packet.key(key) } else { packet }
            });
            let lens = setting.engine.run_packets(&operation, &mut packets.collect::<Vec<_>>());
            buffers.iter_mut().zip(lens).for_each(|(buffer, len)| buffer.1 = len.unwrap());
        }
        buffers[0].0[..16].to_vec()
    })
}

/// GCM with the usual nonce and associated data, opened once in vain.
fn associated<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let keys = setting.each(|| secrets.bytes(16));
    let mut buffers: Vec<_> = message_lens(setting).map(|len| (secrets.bytes(len + 16), len)).collect();
    Box::new(move || {
        for (decrypts, header) in
            [(false, "a packet's own header"), (true, "another"), (true, "a packet's own header")]
        {
            let operation = Sm4Packets::on_backend(setting.sm4, Mode::Gcm, decrypts);
            let packets = buffers.iter_mut().zip(&keys).map(|((buffer, len), key)| {
                Packet::with_room(buffer, *len).key(key).iv(&IV[..12]).associated(header.as_bytes())
            });
            let lens = setting.engine.run_packets(&operation, &mut packets.collect::<Vec<_>>());
            assert!(lens.iter().all(|len| len.is_err() == (header == "another")));
            buffers.iter_mut().zip(lens).for_each(|(buffer, len)| buffer.1 = len.unwrap_or(buffer.1));
        }
        buffers[0].0[..16].to_vec()
    })
}

fn single_calls<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    // With AVX-512, the first 4 KiB run as byte planes and the rest as words.
    let (keys, mut message) = (secrets.bytes(32), secrets.bytes(4_096 + 1_447));
    Box::new(move || {
        let [key, tweak_key] = [&keys[..16], &keys[16..]].map(|key| setting.sm4.key(key).unwrap());
        let block: &mut Block<Sm4> = message.first_chunk_mut::<16>().unwrap().into();
        key.encrypt_block(block);
        key.decrypt_block(block);
        message = Ecb::new(&key).decrypt_padded(&Ecb::new(&key).encrypt_padded(&message)).unwrap();
        let chained = CbcEncryptor::new(&key, &IV).unwrap().finish_padded(&message);
        message = CbcDecryptor::new(&key, &IV).unwrap().finish_padded(&chained).unwrap();

        let mut stream = Ctr::new(&key, &IV).unwrap();
        stream.seek(5);
        stream.apply(&mut message).unwrap();
        for xts in [XtsStandard::Gb, XtsStandard::Ieee].map(|standard| Xts::new(&key, &tweak_key, standard)) {
            xts.encrypt(&IV, &mut message).and_then(|()| xts.decrypt(&IV, &mut message)).unwrap();
        }
        let gcm = Gcm::new(&key);
        let sealed = gcm.seal(&IV[..12], b"header", &message).unwrap();
        assert!(gcm.open(&IV[..12], b"another", &sealed).is_err());
        gcm.open(&IV[..12], b"header", &sealed).unwrap()
    })
}
