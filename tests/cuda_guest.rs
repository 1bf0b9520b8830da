//! An engine leaves a process's own CUDA code undisturbed.

#![cfg(all(feature = "cuda", target_os = "linux"))]

mod common;

use std::ptr;
use std::time::{Duration, Instant};

use common::{on_gpu, real_gpu};
use cudarc::driver::{CudaContext, DriverError, result, sys};
use smaccel::ops::{Sm2Sign, Sm4Packets};
use smaccel::sm2::PrivateKey;
use smaccel::sm4::Mode;
use smaccel::{DevicePacket, GpuError};

const KEY: &[u8] = b"a 16-byte secret";

fn primary_flags() -> u32 {
    let (mut flags, mut is_active) = (0, 0);
    // SAFETY: the driver writes only these two.
    unsafe { sys::cuDevicePrimaryCtxGetState(result::device::get(0).unwrap(), &mut flags, &mut is_active) }
        .result()
        .unwrap();
    flags
}

/// Takes every way into the driver, and sees after each that the thread's context is the one that it had.
fn use_an_engine() {
    let before = (result::ctx::get_current().unwrap(), primary_flags());
    let check =
        |step: &str| assert_eq!((result::ctx::get_current().unwrap(), primary_flags()), before, "{step}");

    let engine = on_gpu().build().unwrap();
    check("building");
    let key = PrivateKey::generate();
    for items in [1, 200_000] {
        assert!(engine.run(&Sm2Sign::new(), &vec![(&key, "text"); items]).iter().all(Result::is_ok));
        check("a batch");
    }
    let gpu = engine.gpus().remove(0);
    let (mut pinned, mut buffer) = (engine.pinned_buffer(4096).unwrap(), gpu.buffer(4096).unwrap());
    check("allocating");
    assert!(matches!(gpu.buffer(1 << 50), Err(GpuError::Failed(_))));
    check("a failure");
    buffer.upload(&pinned).unwrap();
    let ecb = Sm4Packets::encrypt(Mode::Ecb).with_key(KEY).unwrap();
    assert_eq!(gpu.run_in_place(&ecb, &[DevicePacket::new(0..4096)], &mut buffer).unwrap(), [Ok(())]);
    buffer.download(&mut pinned).unwrap();
    check("resident data");
    assert_eq!((engine.backends()[0].items, engine.backends()[1].fallbacks), (0, 0));
    drop(buffer);
    check("dropping a device buffer");
    drop((gpu, engine));
    check("dropping the engine");
    drop(pinned);
    check("dropping a pinned buffer");
}

#[test]
fn a_thread_keeps_its_own_context_or_none() {
    let Some(_engine) = real_gpu(on_gpu()) else { return };
    // SAFETY: this only takes away a context that an earlier test may have left on the thread.
    unsafe { result::ctx::set_current(ptr::null_mut()) }.unwrap();
    use_an_engine();

    let mut own = ptr::null_mut();
    // SAFETY: the driver writes only `own`, which it also makes current.
    unsafe { sys::cuCtxCreate_v4(&mut own, ptr::null_mut(), 0, result::device::get(0).unwrap()) }
        .result()
        .unwrap();
    assert_eq!(result::ctx::get_current(), Ok(Some(own)));
    use_an_engine();
    // SAFETY: nothing was made in it.
    unsafe { sys::cuCtxDestroy_v2(own) }.result().unwrap();
    assert_eq!(result::ctx::get_current(), Ok(None), "something was left under it on the stack");
}

fn thread_cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only `time`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[test]
fn a_thread_sleeps_while_a_kernel_runs() {
    const LEN: usize = 8 << 20;
    let Some(engine) = real_gpu(on_gpu()) else { return };
    let gpu = engine.gpus().remove(0);
    let (cbc, mut buffer) = (Sm4Packets::encrypt(Mode::Cbc).with_key(KEY).unwrap(), gpu.buffer(LEN).unwrap());
    // One of the card's threads chains the whole packet.
    let mut chain =
        |len| gpu.run_in_place(&cbc, &[DevicePacket::new(0..len).iv(&[7; 16])], &mut buffer).unwrap();
    chain(16);

    let (start, cpu_before) = (Instant::now(), thread_cpu_time());
    assert_eq!(chain(LEN), [Ok(())]);
    let (waited, worked) = (start.elapsed(), thread_cpu_time() - cpu_before);
    assert!(worked < waited / 2, "the thread ran for {worked:?} of {waited:?}");
}

#[test]
fn a_copy_is_waited_for_after_errors() {
    const LEN: usize = 256 << 20;
    let Some(engine) = real_gpu(on_gpu()) else { return };
    let (gpu, theirs) = (engine.gpus().remove(0), CudaContext::new(0).unwrap());
    let (mut pinned, mut buffer) = (engine.pinned_buffer(LEN).unwrap(), gpu.buffer(LEN).unwrap());
    pinned.fill(0xA5);
    buffer.upload(&pinned).unwrap();
    pinned.fill(0);

    let recorded = Err::<(), _>(DriverError(sys::CUresult::CUDA_ERROR_INVALID_VALUE));
    theirs.record_err(recorded);
    assert!(gpu.buffer(1 << 50).is_err());
    buffer.download(&mut pinned).unwrap();
    assert_eq!(pinned[LEN - 1], 0xA5, "the copy had not ended");
    assert_eq!(theirs.check_err(), recorded);
}
