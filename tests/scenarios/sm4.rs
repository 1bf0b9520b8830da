use smaccel::Engine;
use smaccel::ops::Sm4Packets;
use smaccel::sm4::{Mode, Packet, XtsStandard};
use smaccel_curve::internals::sm2::P;

use super::{Fleet, Scenario, Step};

pub const SCENARIOS: &[Scenario] = &[packets, gcm];

/// The IVs are such that counters carry, and most of what is decrypted is badly padded, or fails its tag.
pub fn packets(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let keys_and_ivs = fleet.integers::<P>(1);
    let run = |(mode, new): (Mode, fn(Mode) -> Sm4Packets)| {
        let key_len = if matches!(mode, Mode::Xts(_)) { 32 } else { 16 };
        let mut outputs = fleet.each(|i| vec![0; fleet.messages[i].len() + 16]);
        let packets = outputs.iter_mut().enumerate().map(|(i, output)| {
            let packet = Packet::new(&fleet.messages[i], output).key(&fleet.key(&keys_and_ivs, i)[..key_len]);
            if mode == Mode::EcbPadded { packet } else { packet.iv(&keys_and_ivs[i][16..]) }
        });
        let lens = engine.run_packets(&new(mode), &mut packets.collect::<Vec<_>>());
        ("packets", lens.into_iter().zip(outputs).map(|(len, output)| Ok(output[..len?].to_vec())).collect())
    };
    let directions: [fn(Mode) -> Sm4Packets; 2] = [Sm4Packets::encrypt, Sm4Packets::decrypt];
    let mut modes = vec![Mode::EcbPadded, Mode::Cbc, Mode::CbcPadded, Mode::Ctr, Mode::Gcm];
    if engine.gpus().is_empty() {
        modes.push(Mode::Xts(XtsStandard::Gb));
    }
    modes.into_iter().flat_map(|mode| directions.map(|new| (mode, new))).map(run).collect()
}

/// Seals in place, with nonces of several lengths, and opens again. Every third packet is altered on the way.
pub fn gcm(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let keys_and_nonces = fleet.integers::<P>(2);
    let mut buffers = fleet.each(|i| ([&fleet.messages[i][..], &[0; 16]].concat(), fleet.messages[i].len()));
    let mut run = |name: &'static str, operation: Sm4Packets| -> Step {
        let operation = operation.with_tag_len(12 + usize::from(fleet.seed[0]) % 5).unwrap();
        let packets = buffers.iter_mut().enumerate().map(|(i, (buffer, len))| {
            let nonce = &keys_and_nonces[i][..[12, 12, 1, 32][i % 4]];
            let packet = Packet::with_room(buffer, *len).key(&fleet.key(&keys_and_nonces, i)[16..]);
            packet.iv(nonce).associated(&fleet.identities[i])
        });
        let lens = engine.run_packets(&operation, &mut packets.collect::<Vec<_>>());
        let results = lens.into_iter().zip(&mut buffers).enumerate().map(|(i, (result, (buffer, len)))| {
            *len = result?;
            let bytes = buffer.clone();
            buffer[i % (*len).max(1)] ^= u8::from(i % 3 == 1);
            Ok(bytes)
        });
        (name, results.collect())
    };
    vec![run("sealing", Sm4Packets::encrypt(Mode::Gcm)), run("opening", Sm4Packets::decrypt(Mode::Gcm))]
}
