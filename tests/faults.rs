//! Failures injected into the device layer, over the host build of the kernels and any real GPU.

mod common;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, Once};
use std::thread::{self, ThreadId};

use common::{noise, on_gpu, on_host_kernels, real_gpu, with_seed};
use smaccel::ops::{self, Sm4Packets};
use smaccel::scheduler::Learning;
use smaccel::sm4::{Gcm, Mode, Packet};
use smaccel::sm9::encrypt::MasterKey;
use smaccel::test_hooks::{Failure, Faults, Step};
use smaccel::{BuildError, DevicePacket, Engine, EngineBuilder, GpuError};

/// Keeps warnings, by the thread that gave them.
struct Warnings(Mutex<Vec<(ThreadId, String)>>);

static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0.lock().unwrap().push((thread::current().id(), record.args().to_string()));
    }

    fn flush(&self) {}
}

fn take_warnings() -> Vec<String> {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        log::set_logger(&WARNINGS).map(|()| log::set_max_level(log::LevelFilter::Warn)).unwrap()
    });
    let all = &mut WARNINGS.0.lock().unwrap();
    all.extract_if(.., |warning| warning.0 == thread::current().id()).map(|warning| warning.1).collect()
}

/// Fails each step of a batch in turn, in both ways. `batch` must call its second argument when its buffers are
/// ready. Returns the kinds of step that there were.
fn fail_every_step<T: PartialEq>(
    builder: impl Fn() -> EngineBuilder,
    batch: impl Fn(&Engine, &dyn Fn()) -> T,
) -> BTreeSet<Step> {
    let expected = batch(&Engine::builder().cpu_only().build().unwrap(), &|| ());
    let run = |failure: Failure, sound_steps: usize| {
        let faults = Arc::new(Faults::default());
        let engine = builder().threads(1).inject(&faults).build().unwrap();
        take_warnings();
        assert!(
            batch(&engine, &|| faults.plan(failure, sound_steps)) == expected,
            "{failure:?} at {sound_steps}"
        );
        (engine, faults)
    };
    let (sound, faults) = run(Failure::Refusal, 1 << 20);
    assert_eq!((sound.backends()[0].items, sound.backends()[1].fallbacks, take_warnings().len()), (0, 0, 0));

    let steps = faults.steps();
    for (failure, step) in (0..steps.len()).flat_map(|step| [(Failure::Refusal, step), (Failure::Loss, step)])
    {
        let (engine, faults) = run(failure, step);
        let (gpu, warnings) = (engine.backends().remove(1), take_warnings());
        assert_eq!((gpu.fallbacks, gpu.items, engine.backends()[0].items), (1, 0, sound.backends()[1].items));
        assert!(
            matches!(&warnings[..], [line] if line.contains("cuda:0") && line.contains(&gpu.fault.unwrap()))
        );

        // The device would work again now, and is not asked.
        assert!(batch(&engine, &|| faults.plan(failure, 1 << 20)) == expected);
        assert_eq!((faults.steps(), engine.backends()[1].fallbacks), (Vec::new(), 1));
    }
    println!("{} steps, each failed in two ways", steps.len());
    steps.into_iter().collect()
}

fn fail_a_batch_of_items(device: fn() -> EngineBuilder) {
    let encrypt = ops::Sm9Encrypt::new(MasterKey::generate().public_key());
    let items: Vec<_> = (0..8).map(|i| ([i], b"close")).collect();
    let steps = fail_every_step(
        || device().chunk_items(2),
        |engine, start| {
            start();
            with_seed([1; 32], || engine.run(&encrypt, &items))
        },
    );
    use Step::*;
    assert_eq!(steps, [CreateStream, Allocate, Wait, Upload, Launch, Download, Wipe].into());
}

fn fail_a_batch_of_packets(device: fn() -> EngineBuilder, operation: Sm4Packets, is_in_place: bool) {
    let (operation, message) = (operation.with_key(&[5; 16]).unwrap(), noise(2, 1600));
    let steps = fail_every_step(
        || device().chunk_items(15),
        |engine, start| {
            let [mut input, mut output] = [(); 2].map(|()| engine.pinned_buffer(message.len()).unwrap());
            input.copy_from_slice(&message);
            let pairs = input.chunks_mut(400).zip(output.chunks_mut(400));
            let packets = pairs.map(|(input, output)| match is_in_place {
                true => Packet::in_place(input).iv(&[0xFF; 16]),
                false => Packet::new(input, output).iv(&[0xFF; 16]),
            });
            start();
            (
                engine.run_packets(&operation, &mut packets.collect::<Vec<_>>()),
                input.to_vec(),
                output.to_vec(),
            )
        },
    );
    assert!(steps.is_superset(&[Step::CreateStream, Step::Allocate, Step::Copy, Step::Launch].into()));
}

/// The second packet is forged. `room` is each output's, so more than its result leaves gaps; 0 is in place.
fn fail_a_batch_of_gcm(device: fn() -> EngineBuilder, new: fn(Mode) -> Sm4Packets, room: usize) {
    let (operation, gcm) = (new(Mode::Gcm).with_key(&[5; 16]).unwrap(), Gcm::from_bytes(&[5; 16]).unwrap());
    let mut sealed: Vec<u8> = (0..5).flat_map(|i| gcm.seal(&[1; 12], b"", &noise(i, 128)).unwrap()).collect();
    sealed[200] ^= 1;
    fail_every_step(
        || device().chunk_items(20),
        |engine, start| {
            let [mut input, mut output] = [(); 2].map(|()| engine.pinned_buffer(5 * 176).unwrap());
            input
                .chunks_mut(176)
                .zip(sealed.chunks(144))
                .for_each(|(slot, sealed)| slot[..144].copy_from_slice(sealed));
            output.fill(0xEE);
            let pairs = input.chunks_mut(176).zip(output.chunks_mut(room.max(1)));
            let packets = pairs.map(|(input, output)| match room {
                0 => Packet::with_room(input, 144).iv(&[1; 12]),
                _ => Packet::new(&input[..144], output).iv(&[1; 12]),
            });
            start();
            (
                engine.run_packets(&operation, &mut packets.collect::<Vec<_>>()),
                input.to_vec(),
                output.to_vec(),
            )
        },
    );
}

#[test]
fn gcm_loses_no_packet_and_releases_no_forgery() {
    for room in [0, 160, 176] {
        fail_a_batch_of_gcm(on_host_kernels, Sm4Packets::encrypt, room);
    }
    for room in [0, 128, 176] {
        fail_a_batch_of_gcm(on_host_kernels, Sm4Packets::decrypt, room);
    }
}

#[test]
fn several_feeders_lose_nothing_to_a_fault() {
    let (message, cpu) = (noise(4, 60 * 48), Engine::builder().cpu_only().build().unwrap());
    for (mode, step) in
        [Mode::Ctr, Mode::Gcm].into_iter().flat_map(|mode| [0, 7, 20, 45].map(|step| (mode, step)))
    {
        let (operation, faults) =
            (Sm4Packets::encrypt(mode).with_key(&[5; 16]).unwrap(), Arc::new(Faults::default()));
        let run = |engine: &Engine| {
            let mut data = message.clone();
            let packets = data.chunks_mut(48).map(|data| Packet::with_room(data, 32).iv(&[1; 16]));
            (engine.run_packets(&operation, &mut packets.collect::<Vec<_>>()), data)
        };
        let engine = on_host_kernels().threads(6).chunk_items(4).inject(&faults).build().unwrap();
        faults.plan(Failure::Loss, step);
        assert!(run(&engine) == run(&cpu), "{mode:?} at {step}");
        assert_eq!(engine.backends()[1].fallbacks, 1);
    }
}

#[test]
fn the_cpu_finishes_a_batch_of_items_after_any_failure() {
    fail_a_batch_of_items(on_host_kernels);
}

#[test]
fn packets_lose_no_byte_and_none_is_encrypted_twice() {
    for operation in
        [Sm4Packets::encrypt(Mode::Cbc), Sm4Packets::decrypt(Mode::Cbc), Sm4Packets::encrypt(Mode::Ctr)]
    {
        fail_a_batch_of_packets(on_host_kernels, operation.clone(), true);
        fail_a_batch_of_packets(on_host_kernels, operation, false);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_same_holds_with_a_real_gpus_work_in_flight() {
    // This engine also keeps the driver's context alive between the others.
    let Some(_engine) = real_gpu(on_gpu()) else { return };
    fail_a_batch_of_items(on_gpu);
    fail_a_batch_of_packets(on_gpu, Sm4Packets::encrypt(Mode::Ctr), false);
    fail_a_batch_of_gcm(on_gpu, Sm4Packets::decrypt, 128);
}

#[test]
fn a_device_that_fails_its_known_answers_gets_no_job() {
    let build = |builder: EngineBuilder, failure, step| {
        let faults = Arc::new(Faults::default());
        faults.plan(failure, step);
        builder.inject(&faults).build()
    };
    for (download, name) in [
        "SM2 verification",
        "SM9 key extraction",
        "SM9 verification",
        "SM4",
        "SM4-GCM encryption",
        "SM4-GCM decryption",
    ]
    .iter()
    .enumerate()
    {
        let engine =
            build(on_host_kernels().scheduler(Learning::new()), Failure::WrongAnswer, download).unwrap();
        assert_eq!(engine.backends().len(), 1);
        assert_eq!(
            engine.missing_backends()[0].reason,
            format!("cuda:0 failed its self-test: {name} gave a wrong answer")
        );
    }
    assert!(build(on_host_kernels(), Failure::WrongAnswer, 6).is_ok());
    assert!(matches!(build(on_host_kernels(), Failure::Loss, 4), Err(BuildError::Missing(_))));
}

#[test]
fn calls_on_a_devices_own_memory_report_each_failure() {
    let faults = Arc::new(Faults::default());
    let engine = on_host_kernels().inject(&faults).build().unwrap();
    let (gpu, ecb) = (engine.gpus().remove(0), Sm4Packets::encrypt(Mode::Ecb).with_key(&[5; 16]).unwrap());
    let round_trip = || {
        let mut buffer = gpu.buffer(64)?;
        buffer.upload(&[1; 64])?;
        gpu.run_in_place(&ecb, &[DevicePacket::new(0..64)], &mut buffer)?;
        buffer.download(&mut [0; 64])
    };
    let is_reported = |step: &usize| {
        faults.plan(Failure::Refusal, *step);
        let outcome = round_trip();
        assert_eq!(matches!(outcome, Err(GpuError::Failed(_))), faults.steps().len() > *step);
        outcome.is_err()
    };
    assert!((0..).take_while(is_reported).count() >= 11);

    faults.plan(Failure::Refusal, 0);
    assert!(!engine.pinned_buffer(64).unwrap().is_pinned());
}
