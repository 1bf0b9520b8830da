//! SM2 from the field up: each reduction, the point formulas, the recodings, and whole calls.

use criterion::{Criterion, Throughput, criterion_main};
use smaccel::sm2::PrivateKey;
use smaccel::{Engine, ops};
use smaccel_curve::internals::sm2::steps::{Recoding, Step, multiple, repeat};
use smaccel_curve::internals::sm2::{Point, Scalar};
use smaccel_curve::internals::{Isa, Role};

const CHAIN: usize = 1000;
const BATCH: usize = 256;
const MESSAGE: &[u8] = &[7; 32];

/// `portable` is Montgomery's reduction. Lanes run every lane at once, and count as one step.
fn fields() -> impl Iterator<Item = Isa> {
    Isa::all().filter_map(|(_, role, isa)| isa.filter(|_| role != Role::Twin))
}

fn steps(criterion: &mut Criterion) {
    for step in [Step::FieldMultiplication, Step::MixedAddition, Step::Doubling] {
        let mut group = criterion.benchmark_group(format!("sm2-{step:?}"));
        group.throughput(Throughput::Elements(CHAIN as u64));
        for isa in fields() {
            group.bench_function(isa.name(), |bench| bench.iter(|| repeat(isa, step, CHAIN)));
        }
    }
}

fn recodings(criterion: &mut Criterion) {
    let scalar =
        Scalar::from_any_bytes(&PrivateKey::from_bytes(&[1; 32]).unwrap().public_key().identity_hash());
    let mut group = criterion.benchmark_group("sm2-multiple");
    for recoding in [Recoding::Binary, Recoding::Naf, Recoding::WidthFiveNaf, Recoding::ConstantTimeWindows] {
        group.bench_function(format!("{recoding:?}"), |bench| {
            bench.iter(|| multiple(Isa::PORTABLE, recoding, &Point::GENERATOR, &scalar))
        });
    }
}

fn single_calls(criterion: &mut Criterion) {
    let key = PrivateKey::generate();
    let (signature, ciphertext) = (key.sign(MESSAGE), key.public_key().encrypt(MESSAGE).unwrap());
    let mut group = criterion.benchmark_group("sm2-single");
    group.bench_function("keygen", |bench| bench.iter(PrivateKey::generate));
    group.bench_function("sign", |bench| bench.iter(|| key.sign(MESSAGE)));
    group.bench_function("verify", |bench| bench.iter(|| key.public_key().verify(MESSAGE, &signature)));
    group.bench_function("encrypt", |bench| bench.iter(|| key.public_key().encrypt(MESSAGE)));
    group.bench_function("decrypt", |bench| bench.iter(|| key.decrypt(&ciphertext)));
}

fn batches(criterion: &mut Criterion) {
    let key = PrivateKey::generate();
    let mut group = criterion.benchmark_group("sm2-batch-sign");
    group.throughput(Throughput::Elements(BATCH as u64));
    for isa in fields() {
        let engine = Engine::builder().cpu_only().threads(1).force_isa(isa).build().unwrap();
        group.bench_function(isa.name(), |bench| {
            bench.iter(|| engine.run(&ops::Sm2Sign::new(), &[(&key, MESSAGE); BATCH]))
        });
    }
}

fn benchmarks() {
    let criterion = &mut Criterion::default().configure_from_args();
    steps(criterion);
    recodings(criterion);
    single_calls(criterion);
    batches(criterion);
}

criterion_main!(benchmarks);
