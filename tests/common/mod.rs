//! Every backend that this machine can run, for tests that compare them.

#![allow(dead_code, reason = "each test program uses a part of this")]

mod hardware;

use std::sync::LazyLock;

#[allow(unused_imports, reason = "each test program uses a part of this")]
pub use hardware::{lacking, present, say};
use smaccel::scheduler::Always;
use smaccel::{BackendKind, Engine, EngineBuilder};
use smaccel_base::internals::Seed;
use smaccel_curve::internals::{Isa, Role};
use smaccel_sm4::internals::Backend as Sm4Backend;

/// Small, so that tests cross chunk boundaries cheaply. It is not a multiple of a warp.
pub const CHUNK_ITEMS: usize = 130;

/// The instruction sets of this CPU whose role is `wanted`, the portable one first.
pub fn isas(wanted: impl Fn(Role) -> bool) -> Vec<Isa> {
    let mut isas = present(Isa::all().filter(|row| wanted(row.1)).map(|(name, _, isa)| (name, isa)));
    isas.sort_by_key(|&isa| isa != Isa::PORTABLE);
    isas
}

pub fn on_cpu(isa: Isa) -> EngineBuilder {
    Engine::builder().cpu_only().force_isa(isa)
}

pub fn on_gpu() -> EngineBuilder {
    Engine::builder().scheduler(Always::new(BackendKind::Cuda))
}

pub fn on_host_kernels() -> EngineBuilder {
    on_gpu().host_kernels()
}

pub fn real_gpu(builder: EngineBuilder) -> Option<Engine> {
    builder.build().map_err(|error| lacking("cuda", &error.to_string())).ok()
}

pub struct Backend {
    pub name: String,
    pub engine: Engine,
}

pub static BACKENDS: LazyLock<Vec<Backend>> =
    LazyLock::new(|| backends(|builder| builder.threads(2).chunk_items(CHUNK_ITEMS)));

/// The portable field comes first. The CPU backends have no identity cache, which has tests of its own.
/// `SMACCEL_BACKENDS` may name the only ones to use.
pub fn backends(configured: fn(EngineBuilder) -> EngineBuilder) -> Vec<Backend> {
    let builders =
        isas(|_| true).into_iter().map(|isa| on_cpu(isa).cached_identities(0)).chain([on_host_kernels()]);
    let engines =
        builders.map(|builder| configured(builder).build().unwrap()).chain(real_gpu(configured(on_gpu())));
    let backends =
        engines.map(|engine| Backend { name: engine.backends().last().unwrap().isa.clone(), engine });
    let only = std::env::var("SMACCEL_BACKENDS").ok();
    let chosen: Vec<_> = backends
        .filter(|backend| only.as_ref().is_none_or(|only| only.split(',').any(|name| name == backend.name)))
        .collect();
    assert!(!chosen.is_empty(), "SMACCEL_BACKENDS names no backend that is here");
    chosen
}

/// An engine, and the back end for the SM4 that its CPU runs.
pub struct Sm4Route {
    pub name: String,
    pub engine: Engine,
    pub backend: Sm4Backend,
}

/// Each SM4 back end of this CPU, then the kernels.
pub static SM4_ROUTES: LazyLock<Vec<Sm4Route>> = LazyLock::new(|| {
    let cpu = Engine::builder().cpu_only().threads(2).build().unwrap();
    let on_cpu = Sm4Backend::all().filter_map(|(name, backend)| {
        if backend.is_none() {
            lacking(name, "this CPU lacks its instructions");
        }
        Some(Sm4Route { name: name.into(), engine: cpu.clone(), backend: backend? })
    });
    let gpus = gpus(|builder| builder.chunk_items(CHUNK_ITEMS)).into_iter();
    let on_gpu = |engine: Engine| Sm4Route {
        name: engine.backends()[1].isa.clone(),
        engine,
        backend: Sm4Backend::best(),
    };
    on_cpu.chain(gpus.map(on_gpu)).collect()
});

/// The host build of the kernels, and a real GPU if there is one.
pub fn gpus(configure: impl Fn(EngineBuilder) -> EngineBuilder) -> Vec<Engine> {
    let host = configure(on_host_kernels().threads(2)).build().unwrap();
    [host].into_iter().chain(real_gpu(configure(on_gpu().threads(2)))).collect()
}

/// Bytes that differ with `seed`, and repeat no block.
pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let word = |i: u64| (i ^ seed << 32).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
    (0..).flat_map(|i| word(i).to_le_bytes()).take(len).collect()
}

/// A GPU that fails is replaced by the CPU, and would otherwise pass every test.
pub fn assert_ran_on_its_own_backend(engine: &Engine) {
    let status = engine.backends();
    assert!(status.iter().all(|backend| backend.fault.is_none()), "{status:?}");
    assert!(status[1..].iter().all(|_| status[0].batches == 0), "{status:?}");
}

pub fn on_every_backend(test: impl Fn(&Engine)) {
    for backend in BACKENDS.iter() {
        println!("on {}", backend.name);
        test(&backend.engine);
        assert_ran_on_its_own_backend(&backend.engine);
    }
}

pub fn errors<T>(results: &[Result<T, smaccel::Error>]) -> Vec<Option<smaccel::Error>> {
    results.iter().map(|result| result.as_ref().err().copied()).collect()
}

pub fn with_seed<T>(seed: [u8; 32], body: impl FnOnce() -> T) -> T {
    Seed::with_chosen(seed, &[], body)
}
