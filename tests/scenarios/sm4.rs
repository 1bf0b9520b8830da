use smaccel::Engine;
use smaccel::ops::Sm4Packets;
use smaccel::sm4::{Mode, Packet, XtsStandard};
use smaccel_curve::internals::sm2::P;

use super::{Fleet, Scenario, Step};

pub const SCENARIOS: &[Scenario] = &[packets];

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
    let mut modes = vec![Mode::EcbPadded, Mode::Cbc, Mode::CbcPadded, Mode::Ctr];
    if engine.gpus().is_empty() {
        modes.extend([Mode::Gcm, Mode::Xts(XtsStandard::Gb)]);
    }
    modes.into_iter().flat_map(|mode| directions.map(|new| (mode, new))).map(run).collect()
}
