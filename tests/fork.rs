//! What a forked child inherits. This is the program's only test, so no other holds a lock at the fork.

#![cfg(unix)]

#[cfg(feature = "cuda")]
#[allow(dead_code)]
#[path = "common/hardware.rs"]
mod hardware;

use std::io::{Read, Write};

use smaccel::sm2::PrivateKey;
use smaccel::sm4::{Mode, Packet};
use smaccel::{Engine, Error, ops};

/// Runs `child` in a forked process, and returns the bytes that it made.
fn in_child(child: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    let (mut reader, mut writer) = std::io::pipe().unwrap();
    // SAFETY: the child leaves by `_exit`, and the alarm ends it if it hangs.
    unsafe {
        if libc::fork() == 0 {
            libc::alarm(60);
            let bytes = std::panic::catch_unwind(std::panic::AssertUnwindSafe(child)).unwrap_or_default();
            libc::_exit(writer.write_all(&bytes).is_err().into());
        }
    }
    drop(writer);
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

#[cfg(feature = "cuda")]
fn a_child_says_why_it_has_no_gpu_and_leaves_its_parents_alone() {
    use smaccel::{BackendKind, scheduler::Always};

    let parent = match Engine::builder().scheduler(Always::new(BackendKind::Cuda)).build() {
        Ok(engine) => engine,
        Err(error) => return hardware::lacking("cuda", &error.to_string()),
    };
    let key = PrivateKey::generate();
    let signs =
        |engine: &Engine| engine.run(&ops::Sm2Sign::new(), &[(&key, "text"); 100]).iter().all(Result::is_ok);
    let reason = in_child(|| {
        let engine = Engine::new();
        assert!(engine.gpus().is_empty() && signs(&engine));
        engine.missing_backends()[0].reason.clone().into_bytes()
    });
    let reason = String::from_utf8(reason).unwrap();
    assert!(reason.contains("CUDA does not survive a fork"), "{reason:?}");
    assert!(signs(&parent));
    assert_eq!((parent.backends()[1].items, parent.backends()[1].fallbacks), (100, 0));
}

#[test]
fn a_child_repeats_no_nonce_or_key_stream_and_an_inherited_engine_refuses() {
    let build = || Engine::builder().cpu_only().build().unwrap();
    let (key, mut inherited) = (PrivateKey::generate(), Some(build()));
    let (sign, items) = (ops::Sm2Sign::new(), [(&key, "same"); 100]);
    let signatures =
        |engine: &Engine| [key.sign(b"same").to_bytes(), engine.run(&sign, &items)[0].unwrap().to_bytes()];
    let before = signatures(inherited.as_ref().unwrap());

    let pool = inherited.as_ref().unwrap().keystream_pool(&[1; 16], 1 << 16).unwrap();
    while pool.status().ready_bytes == 0 {
        std::thread::yield_now();
    }
    let child_iv = in_child(|| {
        let iv = pool.encrypt(&mut [0; 16]).unwrap();
        assert_eq!((pool.status().prepared, pool.status().computed), (0, 1));
        let (engine, ecb) = (inherited.as_ref().unwrap(), ops::Sm4Packets::encrypt(Mode::Ecb));
        assert_eq!(engine.run_packet(&ecb, Packet::in_place(&mut [0; 16]).key(&[1; 16])), Err(Error::Forked));
        let mut block = [0; 16];
        let here = engine.run_packets_here(&ecb, &mut [Packet::in_place(&mut block).key(&[1; 16])]);
        assert_eq!(here, [Err(Error::Forked)]);
        assert_eq!(engine.keystream_pool(&[1; 16], 1 << 16).err(), Some(Error::Forked));
        iv.to_vec()
    });
    assert_eq!(child_iv.len(), 16, "the child failed or hung");
    assert_ne!(child_iv, pool.encrypt(&mut [0; 16]).unwrap());
    assert_eq!(pool.status().prepared, 1);

    let mut queue = Some(inherited.as_ref().unwrap().queue(ops::Sm2Generate::new()));
    let from_child = in_child(|| {
        for queue in [queue.take().unwrap(), inherited.as_ref().unwrap().queue(ops::Sm2Generate::new())] {
            assert_eq!(queue.for_client(1).submit(()).wait().err(), Some(Error::Forked));
        }
        assert_eq!(inherited.take().unwrap().run(&sign, &items), [Err(Error::Forked); 100]);
        signatures(&build()).concat()
    });
    assert_eq!(from_child.len(), 128, "the child failed or hung");

    let all = [&before, from_child.as_chunks().0, &signatures(&inherited.unwrap())].concat();
    assert_eq!(all.iter().collect::<std::collections::HashSet<_>>().len(), 6);

    #[cfg(feature = "cuda")]
    a_child_says_why_it_has_no_gpu_and_leaves_its_parents_alone();
}
