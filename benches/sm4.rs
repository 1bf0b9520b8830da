//! SM4's modes on one 16 KiB stream, and its key schedule, on each back end that this CPU has.

use criterion::{Criterion, Throughput, criterion_main};
use smaccel::sm4::{CbcEncryptor, Ctr, Gcm};
use smaccel_sm4::internals::Backend;

const STREAM_LEN: usize = 16 << 10;
const KEY: &[u8] = &[1; 16];
const IV: &[u8] = &[2; 16];

fn benchmarks() {
    let criterion = &mut Criterion::default().configure_from_args();
    let (mut data, mut tag) = (vec![0; STREAM_LEN], [0; 16]);
    for backend in Backend::all().filter_map(|(_, backend)| backend) {
        let key = backend.key(KEY).unwrap();
        let (gcm, mut group) =
            (Gcm::from(key.clone()), criterion.benchmark_group(format!("sm4-{}", backend.name())));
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
}

criterion_main!(benchmarks);
