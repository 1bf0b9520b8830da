//! An engine's options.

use std::fmt;

use smaccel_curve::internals::Isa;

use crate::cpu::CpuBackend;
use crate::dispatch::Dispatcher;
use crate::identity_cache::IdentityCache;
use crate::scheduler::{Learning, Scheduler};
use crate::{BackendKind, Engine, MissingBackend};

/// Options for an [`Engine`].
///
/// ```
/// use smaccel::{Engine, scheduler::Threshold};
///
/// let engine = Engine::builder().threads(4).scheduler(Threshold::new(10_000)).build()?;
/// # Ok::<(), smaccel::BuildError>(())
/// ```
#[must_use]
pub struct EngineBuilder {
    threads: usize,
    scheduler: Box<dyn Scheduler>,
    use_gpus: bool,
    secrets_on_gpus: bool,
    cached_identities: usize,
    isa: Isa,
    gpus: crate::cuda::Options,
}

/// Why an engine could not be built.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildError {
    /// The scheduler names a kind of backend that is not here.
    Missing(MissingBackend),
    /// The threads that were asked for did not start.
    Threads(String),
}

impl fmt::Display for BuildError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(backend) => backend.fmt(formatter),
            Self::Threads(reason) => write!(formatter, "the engine's threads did not start: {reason}"),
        }
    }
}

impl std::error::Error for BuildError {}

impl Default for EngineBuilder {
    fn default() -> Self {
        Self {
            threads: 0,
            scheduler: Box::new(Learning::new()),
            use_gpus: true,
            secrets_on_gpus: true,
            cached_identities: 4096,
            isa: crate::cpu::batch_isa(),
            gpus: Default::default(),
        }
    }
}

impl fmt::Debug for EngineBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("EngineBuilder").field("threads", &self.threads).finish_non_exhaustive()
    }
}

impl EngineBuilder {
    /// The most threads that an engine can have.
    pub const MAX_THREADS: usize = 4096;

    /// Runs CPU work on a pool of this many threads. With 1 it runs on the caller's thread, and with 0, the
    /// default, on rayon's current pool.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// Places batches with `scheduler`, in place of [`Learning`].
    pub fn scheduler(mut self, scheduler: impl Scheduler + 'static) -> Self {
        self.scheduler = Box::new(scheduler);
        self
    }

    /// Looks for no GPU.
    pub fn cpu_only(mut self) -> Self {
        self.use_gpus = false;
        self
    }

    /// Runs every operation that touches a private key, a nonce or a plaintext on the CPU, whatever the
    /// scheduler. That leaves verification to the GPUs.
    pub fn keep_secrets_off_gpus(mut self) -> Self {
        self.secrets_on_gpus = false;
        self
    }

    /// Remembers this many signers, at about 10 kB each, to verify them faster on the CPU when they return.
    /// The default is 4,096, and 0 switches the cache off.
    pub fn cached_identities(mut self, capacity: usize) -> Self {
        self.cached_identities = capacity;
        self
    }

    /// For `smaccel speed --phases`, and not a stable interface: makes GPUs wait after every step, and adds their
    /// time in copies and in kernels to `phases`.
    #[doc(hidden)]
    pub fn time_gpu_phases(mut self, phases: crate::cuda::Phases) -> Self {
        self.gpus.watcher = Some(phases);
        self
    }

    /// Starts the engine.
    ///
    /// # Errors
    ///
    /// [`BuildError::Missing`] if the scheduler names CUDA and no GPU is usable: never a quiet fallback.
    pub fn build(self) -> Result<Engine, BuildError> {
        if self.threads > Self::MAX_THREADS {
            return Err(BuildError::Threads(format!("{} is more than {}", self.threads, Self::MAX_THREADS)));
        }
        let cache = IdentityCache::new(self.cached_identities);
        let cpu = CpuBackend::new(self.isa, self.threads, cache)
            .map_err(|error| BuildError::Threads(error.to_string()))?;
        let required = self.scheduler.requires();
        let found = match self.use_gpus {
            true => crate::cuda::discover(&self.gpus, &cpu, self.threads),
            false => vec![Err("the engine was built for the CPU only".into())],
        };
        let engine = Engine::with(Dispatcher::new(cpu, found, self.scheduler, self.secrets_on_gpus));

        match required {
            Some(kind @ BackendKind::Cuda)
                if engine.backends().iter().all(|backend| backend.kind != kind) =>
            {
                let reasons: Vec<_> =
                    engine.missing_backends().iter().map(|missing| &*missing.reason).collect();
                Err(BuildError::Missing(MissingBackend { kind, reason: reasons.join("; ") }))
            }
            _ => Ok(engine),
        }
    }
}

#[cfg(feature = "test-hooks")]
#[doc(hidden)]
impl EngineBuilder {
    pub fn force_isa(mut self, isa: Isa) -> Self {
        self.isa = isa;
        self
    }

    /// Stands the host build of the kernels in for the GPUs.
    pub fn host_kernels(mut self) -> Self {
        self.gpus.host_kernels = true;
        self
    }

    pub fn inject(mut self, faults: &std::sync::Arc<crate::test_hooks::Faults>) -> Self {
        self.gpus.watcher = Some(faults.clone());
        self
    }

    pub fn chunk_items(mut self, items: usize) -> Self {
        self.gpus.chunk_items = Some(items);
        self
    }
}
