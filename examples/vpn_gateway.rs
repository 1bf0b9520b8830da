//! A VPN gateway on SM4: bursts of packets from many tunnels, each with its own key, and a trunk with prepared
//! key stream.
//!
//! `cargo run --release --example vpn_gateway [TUNNELS]`, with `--features cuda` for a GPU.

mod common;

use std::process::ExitCode;

use common::{Result, all, confirm, stage};
use smaccel::ops::Sm4Packets;
use smaccel::sm4::{Ctr, Mode, Packet, Sm4};
use smaccel::{Engine, Error};

/// The most tunnels whose packets are held at once.
const MAX_TUNNELS: usize = 100_000;

/// Each tunnel sends one packet of each of these lengths.
const PAYLOAD_LENS: [usize; 4] = [64, 576, 1440, 64];

/// The tunnel's number and the packet's. Together they never repeat, so they are also the nonce.
const HEADER_LEN: usize = 12;
const TAG_LEN: usize = 16;

type Key = [u8; 16];

fn random_key() -> Result<Key> {
    let mut key = [0; 16];
    getrandom::fill(&mut key)?;
    Ok(key)
}

/// A header and a payload, with room for the tag.
fn frame(tunnel: usize, sequence: usize) -> Vec<u8> {
    let payload = vec![(tunnel + sequence) as u8; PAYLOAD_LENS[sequence]];
    [&(tunnel as u32).to_be_bytes()[..], &(sequence as u64).to_be_bytes(), &payload, &[0; TAG_LEN]].concat()
}

/// A frame's body under its tunnel's key, less `spare` bytes at the end. An unknown tunnel has no key, so the
/// engine refuses its packet.
fn packet<'a>(keys: &'a [Key], frame: &'a mut [u8], spare: usize) -> Packet<'a> {
    let (header, body) = frame.split_at_mut(HEADER_LEN);
    let (tunnel, len) =
        (header[..4].iter().fold(0, |number, &byte| number << 8 | usize::from(byte)), body.len() - spare);
    Packet::with_room(body, len).key(keys.get(tunnel).map_or(&[], |key| key)).iv(header).associated(header)
}

fn tunnels(engine: &Engine, count: usize) -> Result<()> {
    let keys = (0..count).map(|_| random_key()).collect::<Result<Vec<Key>>>()?;
    let sent: Vec<_> =
        (0..PAYLOAD_LENS.len()).flat_map(|i| (0..count).map(move |tunnel| frame(tunnel, i))).collect();
    let mut wire = sent.clone();

    let mut packets: Vec<_> = wire.iter_mut().map(|frame| packet(&keys, frame, TAG_LEN)).collect();
    all(stage(engine, "seal packets", || engine.run_packets(&Sm4Packets::encrypt(Mode::Gcm), &mut packets)))?;

    wire[0][HEADER_LEN] ^= 1;
    wire[1][0] = 0xFF;
    let mut packets: Vec<_> = wire.iter_mut().map(|frame| packet(&keys, frame, 0)).collect();
    let lens =
        stage(engine, "open packets", || engine.run_packets(&Sm4Packets::decrypt(Mode::Gcm), &mut packets));
    confirm(
        lens[..2] == [Err(Error::DecryptionFailed), Err(Error::CipherKeyLength)],
        "an altered packet, and one for an unknown tunnel, are dropped",
    )?;
    let arrived =
        |i: usize| lens[i].is_ok_and(|len| wire[i][..HEADER_LEN + len] == sent[i][..sent[i].len() - TAG_LEN]);
    confirm((2..sent.len()).all(arrived), "every other packet arrives whole")
}

/// CTR does not authenticate: a real trunk adds a MAC over each IV and packet.
fn trunk(engine: &Engine, count: usize) -> Result<()> {
    let key = random_key()?;
    let pool = engine.keystream_pool(&key, 16 << 20)?;
    let mut packets = vec![[0x45; 1440]; count];
    // The pool fills while the line is quiet.
    std::thread::sleep(std::time::Duration::from_millis(100));

    let start = std::time::Instant::now();
    let ivs = all(packets.iter_mut().map(|packet| pool.encrypt(packet)).collect())?;
    let rate = count as f64 / start.elapsed().as_secs_f64();
    println!(
        "{:<22}{rate:>12.0} a second on one thread, {} prepared",
        "trunk packets",
        pool.status().prepared
    );

    let far_end = Sm4::from_bytes(&key)?;
    packets.iter_mut().zip(ivs).try_for_each(|(packet, iv)| Ctr::new(&far_end, &iv)?.apply(packet))?;
    confirm(packets.iter().all(|packet| *packet == [0x45; 1440]), "plain CTR decrypts the trunk")
}

fn main() -> ExitCode {
    common::run("tunnels", |engine, count| {
        if count > MAX_TUNNELS {
            return Err(format!(
                "this example holds every packet in memory, so it takes at most {MAX_TUNNELS} tunnels"
            )
            .into());
        }
        tunnels(engine, count).and_then(|()| trunk(engine, count))
    })
}
