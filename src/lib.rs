//! SM2, SM4 and SM9 for services. A lone call runs on a CPU core, a batch across SIMD lanes and threads, and a large batch
//! on a CUDA GPU. A scheduler chooses, and the bytes are the same.
//!
//! ```
//! use smaccel::{Engine, Error, ops, sm9};
//!
//! // One call needs no engine, and starts no thread.
//! let master = sm9::sign::MasterKey::generate();
//! let key = master.extract(b"meter-0017")?;
//! let signature = key.sign(b"42 kWh");
//! master.public_key().verify(b"meter-0017", b"42 kWh", &signature)?;
//!
//! // A batch gives one result an item, in order.
//! let engine = Engine::new();
//! let readings = [("meter-0017", "42 kWh", signature), ("meter-0017", "24 kWh", signature)];
//! let verdicts = engine.run(&ops::Sm9Verify::new(master.public_key()), &readings);
//! assert_eq!(verdicts, [Ok(()), Err(Error::BadSignature)]);
//! # Ok::<(), Error>(())
//! ```
//!
//! [`sm2`], [`sm4`] and [`sm9`] have the keys and the single calls, [`ops`] the batch operations, [`queue`] the
//! gathering of single requests into batches, and [`scheduler`] the policies that
//! place batches. [`interop`] has key files and partners' dialects. The `cuda` feature adds the GPU backend, and
//! `serde` serialises public values.
//!
//! The code has not been audited.

pub mod ops;
pub mod queue;
pub mod scheduler;

mod backend;
mod builder;
mod cpu;
mod cuda;
mod dispatch;
mod engine;
mod gpu;
mod identity_cache;
mod keystream;
mod operation;
mod pinned;
mod process;
mod status;

pub use builder::{BuildError, EngineBuilder};
pub use engine::Engine;
pub use gpu::{DeviceBuffer, DevicePacket, Gpu, GpuError};
pub use identity_cache::IdentityCacheStatus;
pub use keystream::{KeystreamPool, KeystreamStatus};
pub use operation::{Input, Operation, OwnedInput};
pub use pinned::PinnedBuffer;
pub use queue::Queue;
pub use sm3;
pub use smaccel_base::{Error, ErrorKind, SharedKey};
pub use smaccel_interop as interop;
pub use smaccel_sm2 as sm2;
pub use smaccel_sm4 as sm4;
pub use smaccel_sm9 as sm9;
pub use status::{BackendKind, BackendStatus, MissingBackend};

/// For this workspace's other crates, and not a stable interface.
#[doc(hidden)]
pub mod internals {
    pub use crate::operation::{Descriptor, assert_all_covered, operations};
}

#[cfg(feature = "test-hooks")]
#[doc(hidden)]
pub mod test_hooks {
    pub use crate::cuda::faults::{Failure, Faults};
    pub use crate::cuda::watched::Step;

    /// Empties the first GPU's pool of buffers, and gives all that they held.
    pub fn take_pooled_bytes(engine: &crate::Engine) -> Result<Vec<u8>, String> {
        engine.dispatcher.gpus[0].take_pooled_bytes()
    }
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../README.zh-CN.md")]
struct Readme;
