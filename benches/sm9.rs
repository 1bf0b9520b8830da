//! SM9's single calls and one-thread batches, and returning identities against new ones.

use criterion::{Criterion, Throughput, criterion_main};
use smaccel::sm9::group::{G1, G2, pairing};
use smaccel::sm9::{encrypt, sign};
use smaccel::{Engine, ops};
use smaccel_curve::internals::{Isa, Role};

const BATCH: usize = 256;
const MESSAGE: &[u8] = &[7; 32];

fn identities() -> Vec<String> {
    (0..BATCH).map(|number| format!("device-{number}")).collect()
}

fn one_thread(cached_identities: usize) -> Engine {
    Engine::builder().cpu_only().threads(1).cached_identities(cached_identities).build().unwrap()
}

fn single_calls(criterion: &mut Criterion) {
    let (signing, encryption) = (sign::MasterKey::generate(), encrypt::MasterKey::generate());
    let (signer, reader) = (signing.extract(b"id").unwrap(), encryption.extract(b"id").unwrap());
    let (signature, (_, c)) = (signer.sign(MESSAGE), encryption.public_key().encapsulate(b"id", 32).unwrap());

    let mut group = criterion.benchmark_group("sm9-single");
    group.bench_function("pairing", |bench| bench.iter(|| pairing(&G1::GENERATOR, &G2::GENERATOR)));
    group.bench_function("sign-keygen", |bench| bench.iter(|| signing.extract(b"id")));
    group.bench_function("sign", |bench| bench.iter(|| signer.sign(MESSAGE)));
    group.bench_function("verify", |bench| {
        bench.iter(|| signing.public_key().verify(b"id", MESSAGE, &signature))
    });
    group.bench_function("encap", |bench| bench.iter(|| encryption.public_key().encapsulate(b"id", 32)));
    group.bench_function("decap", |bench| bench.iter(|| reader.decapsulate(b"id", &c, 32)));
}

fn batches(criterion: &mut Criterion) {
    let (engine, identities, master) = (one_thread(0), identities(), sign::MasterKey::generate());
    let keys: Vec<_> =
        engine.run(&ops::Sm9Extract::new(&master), &identities).into_iter().flatten().collect();
    let one_key = vec![(&keys[0], MESSAGE); BATCH];
    let many_keys: Vec<_> = keys.iter().map(|key| (key, MESSAGE)).collect();
    let (extract, sign) = (ops::Sm9Extract::new(&master), ops::Sm9Sign::new(master.public_key()));

    let mut group = criterion.benchmark_group("sm9-batch");
    group.throughput(Throughput::Elements(BATCH as u64));
    group.bench_function("sign-keygen", |bench| bench.iter(|| engine.run(&extract, &identities)));
    group.bench_function("sign-one-key", |bench| bench.iter(|| engine.run(&sign, &one_key)));
    group.bench_function("sign-many-keys", |bench| bench.iter(|| engine.run(&sign, &many_keys)));
}

fn fields(criterion: &mut Criterion) {
    let pairs = [(G1::GENERATOR, G2::GENERATOR); BATCH];
    let mut group = criterion.benchmark_group("sm9-batch-pairing");
    group.throughput(Throughput::Elements(BATCH as u64));
    for (name, role, isa) in Isa::all() {
        let (Role::General | Role::Batches, Some(isa)) = (role, isa) else { continue };
        let engine = Engine::builder().cpu_only().threads(1).force_isa(isa).build().unwrap();
        group.bench_function(name, |bench| bench.iter(|| engine.run(&ops::Sm9Pairing::new(), &pairs)));
    }
}

fn identity_cache(criterion: &mut Criterion) {
    let master = sign::MasterKey::generate();
    let signed = |identity: String| {
        let signature = master.extract(identity.as_bytes()).unwrap().sign(MESSAGE);
        (identity, MESSAGE, signature)
    };
    let readings: Vec<_> = identities().into_iter().map(signed).collect();
    let verify = ops::Sm9Verify::new(master.public_key());

    let mut group = criterion.benchmark_group("sm9-verify");
    group.throughput(Throughput::Elements(BATCH as u64));
    // A cache smaller than the fleet has forgotten each signer by its next visit.
    for (name, capacity, hits) in [("new-identities", 16, 0), ("returning-identities", BATCH, BATCH as u64)] {
        let engine = one_thread(capacity);
        (0..3).for_each(|_| drop(engine.run(&verify, &readings)));
        assert_eq!(engine.identity_cache().hits, hits);
        group.bench_function(name, |bench| bench.iter(|| engine.run(&verify, &readings)));
    }
}

fn benchmarks() {
    let criterion = &mut Criterion::default().configure_from_args();
    single_calls(criterion);
    batches(criterion);
    fields(criterion);
    identity_cache(criterion);
}

criterion_main!(benchmarks);
