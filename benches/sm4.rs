//! SM4's modes on one 16 KiB stream, on batches of packets, and its key schedule, on each back end that this CPU has.

use criterion::{Criterion, Throughput, criterion_main};
use smaccel::Engine;
use smaccel::ops::Sm4Packets;
use smaccel::sm4::{CbcEncryptor, Ctr, Gcm, Mode, Packet};
use smaccel_sm4::internals::Backend;

const STREAM_LEN: usize = 16 << 10;
const KEY: &[u8] = &[1; 16];
const IV: &[u8] = &[2; 16];

fn benchmarks() {
    let criterion = &mut Criterion::default().configure_from_args();
    let (mut data, mut tag) = (vec![0; STREAM_LEN], [0; 16]);
    for backend in Backend::all().filter_map(|(_, backend)| backend) {
        let key = backend.key(KEY).unwrap();
        let (gcm, mut group) = (Gcm::new(&key), criterion.benchmark_group(format!("sm4-{}", backend.name())));
        group.bench_function("key-schedule", |bench| bench.iter(|| backend.key(KEY)));
        group.throughput(Throughput::BytesDecimal(STREAM_LEN as u64));
        group.bench_function("ctr", |bench| bench.iter(|| Ctr::new(&key, IV)?.apply(&mut data)));
        group.bench_function("gcm", |bench| {
            bench.iter(|| gcm.seal_detached(&IV[..12], b"", &mut data, &mut tag))
        });
        group.bench_function("cbc-encrypt", |bench| {
            bench.iter(|| CbcEncryptor::new(&key, IV)?.encrypt(&mut data))
        });
    }
    packets(criterion);
}

/// 256 packets on one thread, each with its own key.
fn packets(criterion: &mut Criterion) {
    let engine = Engine::builder().cpu_only().threads(1).build().unwrap();
    let keys: Vec<[u8; 16]> = (0..256u128).map(u128::to_be_bytes).collect();
    let mut group = criterion.benchmark_group("sm4-packets");
    for len in [64, 1440] {
        let mut buffers = vec![0; keys.len() * (len + 16)];
        group.throughput(Throughput::BytesDecimal((keys.len() * len) as u64));
        for (mode, iv) in [(Mode::Ctr, IV), (Mode::Cbc, IV), (Mode::Gcm, &IV[..12])] {
            group.bench_function(format!("{mode:?}-{len}"), |bench| {
                bench.iter(|| {
                    let packets = buffers.chunks_mut(len + 16).zip(&keys);
                    let packets = packets.map(|(buffer, key)| Packet::with_room(buffer, len).key(key).iv(iv));
                    engine.run_packets(&Sm4Packets::encrypt(mode), &mut packets.collect::<Vec<_>>())
                })
            });
        }
    }
}

criterion_main!(benchmarks);
