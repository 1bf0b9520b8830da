//! Secrets are cleared before their memory is freed or pooled. The allocator here searches every freed block.

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::HashSet;
use std::fmt::Debug;
use std::hint::black_box;
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;
use std::time::Duration;

use bytemuck::bytes_of;
use common::{gpus, noise, on_host_kernels};
use smaccel::interop::{KeyFile, Profile};
use smaccel::ops::{self, Sm4Packets};
use smaccel::queue::OwnedPacket;
use smaccel::sm4::{CbcDecryptor, CbcEncryptor, Ctr, Ecb, Gcm, Mode, Packet, Sm4, Xts, XtsStandard};
use smaccel::test_hooks::take_pooled_bytes;
use smaccel::{DevicePacket, Engine, sm2, sm9};
use smaccel_sm2::internals::{initiator_nonce, private_key_parts};
use smaccel_sm9::internals::{initiator_parts, master_secret, scalar_value, user_point};

type Needle = [u8; 16];

thread_local! {
    /// What to look for in the blocks that this thread frees, and whether one has held it.
    static SEARCH: Cell<Option<(Needle, bool)>> = const { Cell::new(None) };
}

/// One test counts on getting back the block of a GPU's memory that it has just freed.
static GPU_MEMORY: Mutex<()> = Mutex::new(());

struct Searching;

#[global_allocator]
static ALLOCATOR: Searching = Searching;

// SAFETY: it passes every call to the system's allocator. Reallocation goes through these two.
unsafe impl GlobalAlloc for Searching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on. Zeros keep an earlier block's bytes out of the search.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if let Some((needle, false)) = SEARCH.get() {
            // SAFETY: the block is still allocated, and began as zeros.
            SEARCH.set(Some((
                needle,
                holds(unsafe { std::slice::from_raw_parts(block, layout.size()) }, &needle),
            )));
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(block, layout) }
    }
}

fn holds(bytes: &[u8], needle: &Needle) -> bool {
    bytes.windows(needle.len()).any(|window| window == needle)
}

fn needle(secret: &[u8]) -> Needle {
    *secret.last_chunk().unwrap()
}

/// The library does not wipe the stack, and an unwritten field would carry an earlier case's secret from there.
#[inline(never)]
fn clear_stack() {
    black_box(&mut [0u8; 256 << 10]);
}

fn is_freed_by<T>(needle: Needle, body: impl FnOnce() -> T) -> bool {
    clear_stack();
    SEARCH.set(Some((needle, false)));
    drop(black_box(body()));
    SEARCH.take().unwrap().1
}

/// The value's own bytes.
fn inside<T>(value: &T) -> &[u8] {
    // SAFETY: they are only compared, and `black_box` keeps the compiler from knowing which are padding.
    unsafe { std::slice::from_raw_parts(black_box(std::ptr::from_ref(value)).cast(), size_of::<T>()) }
}

/// For a value that holds its secret in its own bytes.
#[track_caller]
fn assert_wiped_in_place<T: Debug>(value: T, secret: Needle) {
    let boxed = Box::new(value);
    assert!(holds(inside(&*boxed), &secret), "{boxed:?} does not hold the needle");
    assert!(!is_freed_by(secret, || boxed));
}

#[test]
fn the_search_finds_what_is_not_wiped() {
    let secret = noise(1, 32);
    assert!(is_freed_by(needle(&secret), || secret.clone()));
}

#[test]
fn sm2s_secrets_are_wiped() {
    let (key, initiator) = (sm2::PrivateKey::generate(), sm2::exchange::Initiator::generate());
    for part in <[_; 2]>::from(private_key_parts(&key)) {
        assert_wiped_in_place(key.clone(), needle(bytes_of(part)));
    }
    let file = KeyFile::new(&key, Profile::Standard);
    assert!(!is_freed_by(needle(&*key.to_bytes()), || KeyFile::parse(file.to_text().as_bytes())?
        .key::<sm2::PrivateKey>()));
    assert!(!is_freed_by(needle(&*key.to_bytes()), || (KeyFile::parse(&file.to_bytes()), file)));

    for key_len in [32, 100] {
        let (respond, point) =
            (|point| key.respond(key.public_key(), point, key_len).unwrap(), initiator.point());
        let shared = common::with_seed([1; 32], || respond(point)).without_confirmation();
        let secret = needle(shared.as_bytes());
        assert!(!is_freed_by(secret, || Box::new(common::with_seed([1; 32], || respond(point)))));
        assert!(!is_freed_by(secret, || Box::new(shared)));
    }
    let nonce = needle(bytes_of(initiator_nonce(&initiator)));
    assert_wiped_in_place(initiator, nonce);
}

#[test]
fn sm9s_secrets_and_their_tables_are_wiped() {
    let (signing, exchange) = (sm9::sign::MasterKey::generate(), sm9::exchange::MasterKey::generate());
    let (signer, user) = (signing.extract(b"a").unwrap(), exchange.extract(b"a").unwrap());
    assert_wiped_in_place(signing.clone(), needle(bytes_of(master_secret(&signing))));
    assert_wiped_in_place(ops::Sm9Extract::new(&signing), needle(bytes_of(master_secret(&signing))));
    assert_wiped_in_place(signer.clone(), needle(bytes_of(user_point(&signer).base())));
    assert_wiped_in_place(user.clone(), needle(bytes_of(user_point(&user).point())));
    assert!(!is_freed_by(needle(user_point(&signer).table_bytes()), || signer));
    assert!(!is_freed_by(needle(user_point(&user).lines().as_bytes()), || user));

    let (scalar, initiator) = (sm9::group::Scalar::generate(), exchange.public_key().initiate(b"a").unwrap());
    assert_wiped_in_place(scalar.clone(), needle(bytes_of(scalar_value(&scalar))));
    let nonce = needle(bytes_of(initiator_parts(&initiator).0));
    assert_wiped_in_place(initiator, nonce);
}

#[test]
fn sm4s_keys_are_wiped() {
    let (bytes, iv) = (noise(2, 16), [0; 16]);
    let key = Sm4::from_bytes(&bytes).unwrap();
    // Both lie in round keys, wherever the compiler has put the one pointer.
    for secret in [&inside(&key)[..64], &inside(&key)[..224]].map(needle) {
        assert_wiped_in_place(key.clone(), secret);
        assert_wiped_in_place(Ecb::new(&key), secret);
        assert_wiped_in_place(CbcEncryptor::new(&key, &iv).unwrap(), secret);
        assert_wiped_in_place(CbcDecryptor::new(&key, &iv).unwrap(), secret);
        assert_wiped_in_place(Ctr::new(&key, &iv).unwrap(), secret);
        assert_wiped_in_place(Gcm::new(&key), secret);
        assert_wiped_in_place(Xts::new(&key, &key, XtsStandard::Gb), secret);
        for mode in [Mode::Gcm, Mode::Ctr] {
            assert!(!is_freed_by(secret, || Sm4Packets::encrypt(mode).with_key(&bytes)));
        }
    }
    assert!(!is_freed_by(needle(&bytes), || Sm4Packets::encrypt(Mode::Gcm).with_key(&bytes)));
}

/// Sends keys, seeds and plaintexts through every path to a device.
fn run_secrets(engine: &Engine, key: &sm2::PrivateKey, message: &[u8]) {
    let sent = engine.run(&ops::Sm2Encrypt::new(), &[(key.public_key(), message); 3]).remove(0).unwrap();
    let mut opened = engine.run(&ops::Sm2Decrypt::new(), &[(key, &sent); 3]);
    opened.iter_mut().for_each(|message| zeroize::Zeroize::zeroize(message.as_mut().unwrap()));
    let master = sm9::sign::MasterKey::generate();
    let signer = engine.run(&ops::Sm9Extract::new(&master), &["a"]).remove(0).unwrap();
    assert!(engine.run(&ops::Sm9Sign::new(master.public_key()), &[(&signer, message); 20])[0].is_ok());

    let ecb = Sm4Packets::encrypt(Mode::Ecb).with_key(&message[message.len() - 16..]).unwrap();
    let mut pinned = engine.pinned_buffer(message.len()).unwrap();
    engine.run_packet(&ecb, Packet::new(message, &mut pinned)).unwrap();
    pinned.copy_from_slice(message);
    engine.run_packet(&ecb, Packet::new(&pinned, &mut vec![0; message.len()])).unwrap();
    for gpu in engine.gpus() {
        let mut buffer = gpu.buffer(message.len()).unwrap();
        buffer.upload(message).unwrap();
        gpu.run_in_place(&ecb, &[DevicePacket::new(0..16)], &mut buffer).unwrap();
    }
}

#[test]
fn batches_and_buffers_free_no_secret() {
    let (key, message) = (sm2::PrivateKey::generate(), noise(3, 64));
    for secret in [needle(&message), needle(bytes_of(private_key_parts(&key).0))] {
        for builder in [Engine::builder().cpu_only(), on_host_kernels()] {
            assert!(!is_freed_by(secret, || run_secrets(
                &builder.threads(1).build().unwrap(),
                &key,
                &message
            )));
        }
    }
}

#[test]
fn a_batch_that_threads_drop_leaves_no_nonce() {
    let (engine, key) = (Engine::builder().cpu_only().build().unwrap(), sm2::PrivateKey::generate());
    let initiators = engine.run(&ops::Sm2Initiate::new(), &[(); 1 << 15]).into_iter().flatten();
    let point = *sm2::exchange::Initiator::generate().point();
    let items: Vec<_> = initiators.map(|initiator| (initiator, &key, key.public_key(), &point, 16)).collect();
    let nonce = needle(bytes_of(initiator_nonce(&items[9].0)));
    assert!(!is_freed_by(nonce, || engine.run_owned(&ops::Sm2Finish::new(), items)));
}

#[test]
fn a_queue_frees_no_copy_of_an_item_or_an_answer() {
    let (engine, key) =
        (Engine::builder().cpu_only().threads(1).build().unwrap(), sm2::PrivateKey::generate());
    let (signing, generating) = (engine.queue(ops::Sm2Sign::new()), engine.queue(ops::Sm2Generate::new()));
    let generate = || common::with_seed([1; 32], || generating.submit(()).wait().unwrap());
    let generated = common::with_seed([1; 32], sm2::PrivateKey::generate);
    // A lone request mostly runs on the thread that waits, where the search is.
    for _ in 0..50 {
        assert!(!is_freed_by(needle(bytes_of(private_key_parts(&key).0)), || signing
            .submit((key.clone(), "m"))
            .wait()));
        assert!(!is_freed_by(needle(bytes_of(private_key_parts(&generated).0)), generate));
    }
}

#[test]
fn a_message_that_nobody_collects_is_wiped() {
    let (key, message) = (sm2::PrivateKey::generate(), noise(7, 64));
    let item = (key.clone(), key.public_key().encrypt(&message).unwrap());
    let queue = Engine::builder().cpu_only().threads(1).build().unwrap().queue(ops::Sm2Decrypt::new());
    let (one, many, read) =
        (queue.submit(item.clone()), queue.submit_many(vec![item.clone(); 3]), queue.submit(item));
    queue.shutdown().wait().unwrap();
    assert!(!is_freed_by(needle(&message), || (one, many)));
    assert!(
        is_freed_by(needle(&message), || read.wait()),
        "a message that is collected is the caller's to wipe"
    );
}

/// A queue's threads free a sliced request's memory, so each searches from its first item on.
#[test]
fn a_queue_frees_no_copy_of_a_sliced_request() {
    static FOUND: Mutex<Vec<bool>> = Mutex::new(Vec::new());
    struct Report;
    impl Drop for Report {
        fn drop(&mut self) {
            let (_, is_found) = SEARCH.take().unwrap();
            FOUND.lock().unwrap().push(is_found);
        }
    }
    thread_local!(static REPORT: Report = const { Report });

    /// It is both the item and the answer.
    struct Secret(Needle, [u8; 16], Arc<Mutex<HashSet<ThreadId>>>);
    impl OwnedPacket for Secret {
        type Output = Self;

        fn packet(&mut self) -> Packet<'_> {
            if std::thread::current().name() == Some("smaccel-queue") && SEARCH.get().is_none() {
                self.2.lock().unwrap().insert(std::thread::current().id());
                SEARCH.set(Some((self.0, false)));
                // Slow first slices end out of order.
                REPORT.with(|_| std::thread::sleep(Duration::from_millis(5)));
            }
            Packet::in_place(&mut self.1).key(&self.0)
        }

        fn into_output(self, _: usize) -> Self {
            self
        }
    }

    let (key, searchers) = (needle(&noise(9, 16)), Arc::default());
    let engine = Engine::builder().cpu_only().threads(1).build().unwrap();
    let secrets = (0..1000).map(|_| Secret(key, [0; 16], Arc::clone(&searchers))).collect();
    let pending = engine.queue(Sm4Packets::encrypt(Mode::Ecb)).submit_many(secrets);
    assert_eq!(pollster::block_on(pending).unwrap().iter().flatten().count(), 1000);
    while FOUND.lock().unwrap().len() < searchers.lock().unwrap().len() {
        std::thread::yield_now();
    }
    assert_eq!(FOUND.lock().unwrap().iter().max(), Some(&false));
}

#[test]
fn pooled_buffers_hold_nothing_after_secrets() {
    let _alone = GPU_MEMORY.lock();
    for engine in gpus(|builder| builder) {
        // The host build fills new buffers with one byte.
        let is_blank =
            |bytes: Vec<u8>| !bytes.is_empty() && bytes.iter().all(|byte| [0, 0xA5].contains(byte));
        take_pooled_bytes(&engine).unwrap();
        let (key, message) = (sm2::PrivateKey::generate(), noise(4, 64));
        run_secrets(&engine, &key, &message);
        assert!(is_blank(take_pooled_bytes(&engine).unwrap()), "{engine:?}");

        // Verification is not wiped, so its message shows that the buffers can be read.
        engine.run(&ops::Sm2Verify::new(), &[(key.public_key(), &message, key.sign(&message))]);
        let left = take_pooled_bytes(&engine).unwrap();
        assert_eq!(left.windows(message.len()).filter(|window| *window == message).count(), 2);
    }
}

/// The driver hands small blocks out again as they were freed, which shows what a drop left in them.
#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs a GPU"]
fn a_real_gpus_memory_is_wiped_before_it_is_freed() {
    use cudarc::driver::{CudaContext, result, sys};
    const LEN: usize = 4096;
    let _alone = GPU_MEMORY.lock();
    let Some(engine) = common::real_gpu(common::on_gpu()) else { return };
    let (gpu, secret) = (engine.gpus().remove(0), noise(5, LEN));
    let _keeps_the_pages =
        (gpu.buffer(LEN).unwrap(), engine.pinned_buffer(LEN).unwrap(), CudaContext::new(0).unwrap());

    // Takes a block, reads it, leaves the secret in it, and frees it.
    let swap_on_device = || {
        let mut found = vec![0u8; LEN];
        // SAFETY: the block has this length, and is freed once.
        unsafe {
            let block = result::malloc_sync(LEN).unwrap();
            result::memcpy_dtoh_sync(&mut found, block)
                .and(result::memcpy_htod_sync(block, &secret))
                .unwrap();
            result::free_sync(block).map(|()| (block, found == secret)).unwrap()
        }
    };
    let swap_pinned = || {
        // SAFETY: the block has this length, and is freed once.
        unsafe {
            let block = result::malloc_host(LEN, sys::CU_MEMHOSTALLOC_PORTABLE).unwrap();
            let found = std::mem::replace(&mut *block.cast::<[u8; LEN]>(), secret[..].try_into().unwrap());
            result::free_host(block).map(|()| (block.addr() as u64, found[..] == secret)).unwrap()
        }
    };

    let (mut on_device, mut pinned) = (gpu.buffer(LEN).unwrap(), engine.pinned_buffer(LEN).unwrap());
    on_device.upload(&secret).unwrap();
    pinned.copy_from_slice(&secret);
    let addresses = [on_device.address(), pinned.as_ptr().addr() as u64];
    drop((on_device, pinned));
    assert_eq!([swap_on_device(), swap_pinned()], addresses.map(|address| (address, false)));
    assert_eq!([swap_on_device(), swap_pinned()], addresses.map(|address| (address, true)));
}
