//! Batches of SM4 packets on every back end and kernel, against the single calls.

mod common;

use common::{SM4_ROUTES, noise};
use smaccel::Error;
use smaccel::ops::Sm4Packets;
use smaccel::sm4::{CbcEncryptor, Ctr, Ecb, Gcm, Mode, Packet, Sm4, Xts, XtsStandard};

const MODES: [Mode; 8] = [
    Mode::Gcm,
    Mode::Ctr,
    Mode::Cbc,
    Mode::CbcPadded,
    Mode::Ecb,
    Mode::EcbPadded,
    Mode::Xts(XtsStandard::Gb),
    Mode::Xts(XtsStandard::Ieee),
];

struct Sample {
    key: Vec<u8>,
    iv: Vec<u8>,
    associated: Vec<u8>,
    message: Vec<u8>,
}

impl Sample {
    /// `len` is rounded to one that the mode takes.
    fn new(mode: Mode, seed: u64, key_seed: u64, len: usize) -> Self {
        let mut iv = noise(seed + 1, 16);
        // A third of the counters carry through 32, 64 or all 128 bits.
        if seed.is_multiple_of(3) {
            iv[[12, 8, 0][seed as usize / 3 % 3]..15].fill(0xFF);
        }
        let (iv_len, associated_len) = match mode {
            Mode::Ecb | Mode::EcbPadded => (0, 0),
            Mode::Gcm => ([12, 12, 16, 1][seed as usize % 4], seed as usize % 41),
            _ => (16, 0),
        };
        let (key_len, len) = match mode {
            Mode::Xts(_) => (32, len.max(16)),
            Mode::Ecb | Mode::Cbc => (16, len / 16 * 16),
            _ => (16, len),
        };
        iv.truncate(iv_len);
        Self {
            key: noise(key_seed, key_len),
            iv,
            associated: noise(seed + 2, associated_len),
            message: noise(seed + 3, len),
        }
    }

    fn by_single_call(&self, mode: Mode) -> Vec<u8> {
        let (key, mut data) = (Sm4::from_bytes(&self.key[..16]).unwrap(), self.message.clone());
        match mode {
            Mode::Gcm => return Gcm::from(key).seal(&self.iv, &self.associated, &data).unwrap(),
            Mode::CbcPadded => return CbcEncryptor::new(&key, &self.iv).unwrap().finish_padded(&data),
            Mode::EcbPadded => return Ecb::new(&key).encrypt_padded(&data),
            Mode::Ctr => Ctr::new(&key, &self.iv).unwrap().apply(&mut data),
            Mode::Cbc => CbcEncryptor::new(&key, &self.iv).unwrap().encrypt(&mut data),
            Mode::Xts(standard) => Xts::from_bytes(&self.key, standard).unwrap().encrypt(&self.iv, &mut data),
            _ => Ecb::new(&key).encrypt(&mut data),
        }
        .unwrap();
        data
    }
}

/// Both directions, on every route. Packets alternate between in place and apart, at odd alignments, and those for
/// which `shares_key` holds use the batch's key.
fn check(mode: Mode, lens: &[usize], shares_key: fn(usize) -> bool) {
    let sample = |(i, &len): (usize, &usize)| {
        Sample::new(mode, i as u64, if shares_key(i) { 7777 } else { !(i as u64) }, len)
    };
    let samples: Vec<Sample> = lens.iter().enumerate().map(sample).collect();
    let messages: Vec<Vec<u8>> = samples.iter().map(|sample| sample.message.clone()).collect();
    let ciphertexts: Vec<Vec<u8>> = samples.iter().map(|sample| sample.by_single_call(mode)).collect();

    for route in SM4_ROUTES.iter() {
        for (decrypts, inputs, expected) in
            [(false, &messages, &ciphertexts), (true, &ciphertexts, &messages)]
        {
            let shared = Sample::new(mode, 0, 7777, 0).key;
            let operation = Sm4Packets::on_backend(route.backend, mode, decrypts).with_key(&shared).unwrap();
            let is_in_place = |i: usize| (i + usize::from(decrypts)).is_multiple_of(2);
            let buffer = |(i, input): (usize, &Vec<u8>)| {
                let mut buffer = vec![0xEE; 1 + input.len().max(operation.output_len(input.len())) + 3];
                if is_in_place(i) {
                    buffer[1..][..input.len()].copy_from_slice(input);
                }
                buffer
            };
            let mut buffers: Vec<Vec<u8>> = inputs.iter().enumerate().map(buffer).collect();
            let mut packets = Vec::new();
            for (i, (buffer, sample)) in buffers.iter_mut().zip(&samples).enumerate() {
                let packet = match is_in_place(i) {
                    true => Packet::with_room(&mut buffer[1..], inputs[i].len()),
                    false => Packet::new(&inputs[i], &mut buffer[1..]),
                };
                let packet = packet.iv(&sample.iv).associated(&sample.associated);
                packets.push(if shares_key(i) { packet } else { packet.key(&sample.key) });
            }
            let results = route.engine.run_packets(&operation, &mut packets);
            for (i, (result, buffer)) in results.into_iter().zip(buffers).enumerate() {
                let place = format!(
                    "{mode:?}, decrypting {decrypts}, packet {i} of {} bytes on {}",
                    lens[i], route.name
                );
                assert_eq!(result, Ok(expected[i].len()), "{place}");
                assert!(buffer[1..].starts_with(&expected[i]), "{place}");
                assert!(buffer[0] == 0xEE && buffer.ends_with(&[0xEE; 3]), "{place} wrote outside its room");
            }
        }
        assert_eq!(route.engine.backends().pop().unwrap().fault, None);
    }
}

#[test]
fn every_length_agrees_with_own_shared_and_mixed_keys() {
    let shuffled: Vec<usize> = (0..=1100).map(|i| i * 389 % 1101).collect();
    for mode in MODES {
        check(mode, &shuffled, |_| false);
        check(mode, &shuffled[..300], |_| true);
        check(mode, &shuffled[..100], |i| i % 3 == 0);
    }
}

#[test]
fn short_packets_fill_every_lane() {
    for mode in MODES {
        for count in [1, 3, 4, 5, 8, 9, 16, 17, 33, 63, 64, 65] {
            check(mode, &vec![64; count], |_| false);
            check(mode, &(0..count).map(|i| i % 3 * 17).collect::<Vec<_>>(), |_| false);
        }
    }
}

#[test]
fn packets_run_here_are_the_cpus_whatever_the_scheduler() {
    let engine = common::on_host_kernels().build().unwrap();
    for mode in MODES {
        let samples = [0, 17, 1440, 200_000].map(|len| Sample::new(mode, len as u64, !(len as u64), len));
        let expected = samples.each_ref().map(|sample| sample.by_single_call(mode));
        let (mut outputs, mut keyless) = (expected.each_ref().map(|bytes| vec![0; bytes.len()]), [0; 32]);
        let mut packets = vec![Packet::with_room(&mut keyless, 16).iv(&samples[0].iv)];
        packets.extend(samples.iter().zip(&mut outputs).map(|(sample, output)| {
            Packet::new(&sample.message, output)
                .key(&sample.key)
                .iv(&sample.iv)
                .associated(&sample.associated)
        }));
        let lens = engine.run_packets_here(&Sm4Packets::encrypt(mode), &mut packets);
        assert!(lens[0].is_err());
        assert_eq!(lens[1..], expected.each_ref().map(|bytes| Ok(bytes.len())));
        assert!(outputs == expected, "{mode:?}");
    }
    let items: Vec<_> = engine.backends().iter().map(|backend| backend.items).collect();
    assert_eq!(items, [5 * MODES.len() as u64, 0]);
}

#[test]
fn long_packets_are_shared_between_threads() {
    for mode in MODES {
        // CBC encryption is slow alone, and never cut. Its long packet is just too long for a GPU.
        let long = if matches!(mode, Mode::Cbc | Mode::CbcPadded) { 65_552 } else { 400_007 };
        check(mode, &[long, 256, 4096, 65_536, 2048 + 17], |i| i == 1);
    }
    check(Mode::Gcm, &[2 << 17], |_| true);
}

#[test]
fn long_cbc_decryption_is_cut_between_blocks() {
    let (key, iv, ciphertext) = ([3; 16], [4; 16], noise(1, 600_000));
    let mut expected = ciphertext.clone();
    smaccel::sm4::CbcDecryptor::new(&Sm4::from_bytes(&key).unwrap(), &iv)
        .unwrap()
        .decrypt(&mut expected)
        .unwrap();
    for route in SM4_ROUTES.iter() {
        let (operation, mut data) =
            (Sm4Packets::on_backend(route.backend, Mode::Cbc, true), ciphertext.clone());
        assert_eq!(
            route.engine.run_packet(&operation, Packet::in_place(&mut data).key(&key).iv(&iv)),
            Ok(600_000)
        );
        assert!(data == expected, "on {}", route.name);
    }
}

#[test]
fn a_bad_packet_is_left_as_it_was_and_harms_no_other() {
    type Spoil = fn(&mut Sample, &mut Vec<u8>);
    let cases: [(Mode, Spoil, Error); 14] = [
        (Mode::Ctr, |sample, _| sample.key.push(0), Error::CipherKeyLength),
        (Mode::Xts(XtsStandard::Gb), |sample, _| sample.key.truncate(16), Error::CipherKeyLength),
        (Mode::Ctr, |sample, _| sample.iv.truncate(12), Error::IvLength),
        (Mode::Gcm, |sample, _| sample.iv.clear(), Error::IvLength),
        (Mode::Ecb, |sample, _| sample.iv.push(0), Error::UnusedInput),
        (Mode::Cbc, |sample, _| sample.associated.push(0), Error::UnusedInput),
        (Mode::Cbc, |_, data| data.push(0), Error::DataLength),
        (Mode::CbcPadded, |_, data| data.clear(), Error::DataLength),
        (Mode::Gcm, |_, data| data.truncate(15), Error::DataLength),
        (Mode::Xts(XtsStandard::Ieee), |_, data| data.truncate(15), Error::DataLength),
        (Mode::CbcPadded, |_, data| data[31] ^= 0x40, Error::BadPadding),
        (Mode::EcbPadded, |_, data| data[47] ^= 1, Error::BadPadding),
        (Mode::Gcm, |_, data| data[0] ^= 1, Error::DecryptionFailed),
        (Mode::Gcm, |sample, _| sample.associated.push(0), Error::DecryptionFailed),
    ];
    for route in SM4_ROUTES.iter() {
        for (mode, spoil, error) in cases {
            let mut samples = [0, 1, 2].map(|seed| Sample::new(mode, seed, seed, 40));
            let mut buffers = samples.each_ref().map(|sample| sample.by_single_call(mode));
            spoil(&mut samples[1], &mut buffers[1]);
            let (spoilt, mut apart) = (buffers[1].clone(), [0; 64]);

            let packets = buffers
                .iter_mut()
                .map(|buffer| Packet::in_place(buffer))
                .chain([Packet::new(&spoilt, &mut apart)]);
            let packets = packets.zip([0, 1, 2, 1].map(|i| &samples[i]));
            let packets = packets.map(|(packet, sample)| {
                packet.key(&sample.key).iv(&sample.iv).associated(&sample.associated)
            });
            let operation = Sm4Packets::on_backend(route.backend, mode, true);
            let len = samples[0].message.len();
            assert_eq!(
                route.engine.run_packets(&operation, &mut packets.collect::<Vec<_>>()),
                [Ok(len), Err(error), Ok(len), Err(error)]
            );
            assert_eq!((&buffers[1], apart), (&spoilt, [0; 64]), "{mode:?} on {}", route.name);
            assert!([0, 2].iter().all(|&i| buffers[i].starts_with(&samples[i].message)));
        }
    }
}

#[test]
fn a_packet_without_room_or_a_key_is_refused() {
    let (engine, mut buffer) = (&SM4_ROUTES[0].engine, [7; 32]);
    for mode in [Mode::Gcm, Mode::CbcPadded] {
        let operation = Sm4Packets::encrypt(mode);
        assert_eq!(
            engine.run_packet(&operation, Packet::with_room(&mut buffer, 16).iv(&[0; 16])),
            Err(Error::CipherKeyLength)
        );
        let operation = operation.with_key(&[1; 16]).unwrap();
        for len in [32, 33, usize::MAX] {
            assert_eq!(
                engine.run_packet(&operation, Packet::with_room(&mut buffer, len).iv(&[0; 16])),
                Err(Error::DataLength)
            );
        }
        assert_eq!(
            engine.run_packet(&operation, Packet::new(&[0; 32], &mut buffer).iv(&[0; 16])),
            Err(Error::DataLength)
        );
        assert!(!format!("{operation:?}").contains('1'));
    }
    assert_eq!(buffer, [7; 32]);
    assert_eq!(Sm4Packets::encrypt(Mode::Ctr).with_key(&[0; 32]).err(), Some(Error::CipherKeyLength));
    assert_eq!(Sm4Packets::encrypt(Mode::Ctr).with_tag_len(12).err(), Some(Error::TagLength));
    assert_eq!(engine.run_packets(&Sm4Packets::encrypt(Mode::Ctr), &mut []), []);
}

#[test]
fn xts_encrypts_at_most_a_million_blocks_and_decrypts_more() {
    const LIMIT: usize = 16 << 20;
    let (key, tweak, message) = (noise(1, 32), [9; 16], noise(2, LIMIT + 16));
    let engine = smaccel::Engine::builder().cpu_only().threads(2).build().unwrap();
    for standard in [XtsStandard::Gb, XtsStandard::Ieee] {
        let (xts, mode) = (Xts::from_bytes(&key, standard).unwrap(), Mode::Xts(standard));
        let [encrypt, decrypt] = [Sm4Packets::encrypt(mode), Sm4Packets::decrypt(mode)]
            .map(|operation| operation.with_key(&key).unwrap());

        let (mut longest, mut long) = (message[..LIMIT].to_vec(), message.clone());
        assert_eq!(xts.encrypt(&tweak, &mut long[..=LIMIT]), Err(Error::SectorTooLong));
        let mut packets = [&mut long[..=LIMIT], &mut longest].map(|data| Packet::in_place(data).iv(&tweak));
        assert_eq!(engine.run_packets_here(&encrypt, &mut packets[..1]), [Err(Error::SectorTooLong)]);
        assert_eq!(engine.run_packets(&encrypt, &mut packets), [Err(Error::SectorTooLong), Ok(LIMIT)]);
        assert!(long == message);
        xts.encrypt(&tweak, &mut long[..LIMIT]).unwrap();
        assert!(long[..LIMIT] == longest);

        // A whole block more changes none before it.
        let mut again = long.clone();
        xts.decrypt(&tweak, &mut long).unwrap();
        assert_eq!(engine.run_packet(&decrypt, Packet::in_place(&mut again).iv(&tweak)), Ok(LIMIT + 16));
        assert!(long[..LIMIT] == message[..LIMIT] && again == long);
    }
}
