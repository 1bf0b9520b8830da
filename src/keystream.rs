//! CTR key stream, prepared ahead of the packets that will use it.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::{fmt, mem};

use smaccel_sm4::{BLOCK_LEN, Ctr, Data, Mode, Packet, Sm4};

use crate::ops::Sm4Packets;
use crate::process::Process;
use crate::status::lock;
use crate::{Engine, Error, PinnedBuffer};

/// A sixteenth of the capacity, within these bounds. Long blocks suit a GPU's link.
const BLOCK_LENS: RangeInclusive<usize> = 16 << 10..=1 << 20;

/// The most blocks that one batch refills, so that the first of them need not wait long.
const REFILL_BLOCKS: usize = 32;

type Iv = [u8; BLOCK_LEN];

/// Encrypts in CTR with key stream that a background thread has prepared, on a GPU or the CPU, so that a caller only
/// adds it. **CTR does not authenticate.** See [`Engine::keystream_pool`].
///
/// ```
/// use smaccel::{Engine, sm4};
///
/// let key = b"a 16-byte secret";
/// let pool = Engine::new().keystream_pool(key, 1 << 20)?;
/// let mut data = *b"hello";
/// let iv = pool.encrypt(&mut data)?;
///
/// // Any CTR implementation decrypts it.
/// sm4::Ctr::new(&sm4::Sm4::from_bytes(key)?, &iv)?.apply(&mut data)?;
/// assert_eq!(&data, b"hello");
/// # Ok::<(), smaccel::Error>(())
/// ```
///
/// Each block of key stream starts from a fresh random 128-bit IV, and no byte of it is given out twice. A forked
/// child never uses its parent's blocks. **A virtual machine that is restored from a snapshot does**, and so
/// reveals plaintext: make pools after the restore.
pub struct KeystreamPool {
    shared: Arc<Shared>,
    key: Sm4,
    process: Process,
}

/// A pool's counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeystreamStatus {
    /// The bytes of key stream in blocks that no packet has begun.
    pub ready_bytes: usize,
    /// The packets that used prepared key stream.
    pub prepared: u64,
    /// The packets that found none, or were longer than a block.
    pub computed: u64,
}

struct Block {
    iv: u128,
    stream: PinnedBuffer,
    used: usize,
}

/// A block in use. Threads keep to their own, and so to their own cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Desk {
    block: Mutex<Option<Block>>,
    /// Outside the lock, so that asking for the status never waits for a caller, or turns one away.
    prepared: AtomicU64,
}

#[derive(Default)]
struct Stock {
    ready: Vec<Block>,
    spent: Vec<PinnedBuffer>,
    is_closed: bool,
}

struct Shared {
    block_len: usize,
    desks: Vec<Desk>,
    stock: Mutex<Stock>,
    has_work: Condvar,
    computed: AtomicU64,
}

impl KeystreamPool {
    /// The capacities that a pool can have, in bytes. It takes one more block, of at most 1 MiB.
    pub const CAPACITIES: RangeInclusive<usize> = 64 << 10..=1 << 30;

    pub(crate) fn start(engine: &Engine, key: &[u8], capacity: usize) -> Result<Self, Error> {
        let refill = Sm4Packets::encrypt(Mode::Ctr).with_key(key)?;
        if !engine.dispatcher.process.is_current() {
            return Err(Error::Forked);
        }
        if !Self::CAPACITIES.contains(&capacity) {
            return Err(Error::BufferSize);
        }
        let block_len = (capacity / 16 / BLOCK_LEN * BLOCK_LEN).clamp(*BLOCK_LENS.start(), *BLOCK_LENS.end());
        let (blocks, zeros) = (capacity / block_len, engine.pinned_buffer(block_len)?);
        let spent = (0..blocks).map(|_| engine.pinned_buffer(block_len)).collect::<Result<_, _>>()?;
        let desks = std::thread::available_parallelism().map_or(1, usize::from).min(blocks / 2);
        let shared = Arc::new(Shared {
            block_len,
            desks: (0..desks).map(|_| Desk::default()).collect(),
            stock: Mutex::new(Stock { spent, ..Stock::default() }),
            has_work: Condvar::new(),
            computed: AtomicU64::new(0),
        });
        let (engine, stock) = (engine.clone(), Arc::clone(&shared));
        let worker = std::thread::Builder::new().name("smaccel-keystream".into());
        // Without its thread the pool stays empty, which is slower and still right.
        let _ = worker.spawn(move || stock.keep_filled(&engine, &refill, &zeros));
        Ok(Self { shared, key: Sm4::from_bytes(key)?, process: Process::current() })
    }

    /// Encrypts one packet, and returns the IV to send with it. It never waits: if no key stream is ready, it
    /// computes some under a fresh random IV.
    pub fn encrypt(&self, mut data: impl Data) -> Result<Iv, Error> {
        let mut buffers = data.buffers()?;
        let len = buffers.len();
        if self.process.is_current()
            && let Some(iv) = self.shared.lend(len, |stream| buffers.xor_in2out(stream))
        {
            return Ok(iv);
        }
        let iv = fresh_iv()?;
        self.shared.computed.fetch_add(1, Relaxed);
        Ctr::new(&self.key, &iv)?.apply(data).map(|()| iv)
    }

    /// The counters. In a forked child, only `computed` is not 0.
    pub fn status(&self) -> KeystreamStatus {
        let mut status =
            KeystreamStatus { ready_bytes: 0, prepared: 0, computed: self.shared.computed.load(Relaxed) };
        if self.process.is_current() {
            status.ready_bytes = lock(&self.shared.stock).ready.len() * self.shared.block_len;
            status.prepared = self.shared.desks.iter().map(|desk| desk.prepared.load(Relaxed)).sum();
        }
        status
    }
}

fn fresh_iv() -> Result<Iv, Error> {
    let mut iv = [0; BLOCK_LEN];
    getrandom::fill(&mut iv).map(|()| iv).map_err(|_| Error::NoRandomness)
}

impl Shared {
    /// Gives `len` unused bytes to `add`, and returns their IV.
    fn lend(&self, len: usize, add: impl FnOnce(&[u8])) -> Option<Iv> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static NUMBER: usize = THREADS.fetch_add(1, Relaxed));
        // An empty packet gets an IV of its own too.
        let room = len.max(1).checked_next_multiple_of(BLOCK_LEN).filter(|&room| room <= self.block_len)?;
        let (before, from_own) = self.desks.split_at(NUMBER.with(|number| number % self.desks.len()));
        let (desk, mut block) =
            from_own.iter().chain(before).find_map(|desk| Some((desk, desk.block.try_lock().ok()?)))?;

        if block.as_ref().is_none_or(|block| block.used + room > self.block_len) {
            let mut stock = lock(&self.stock);
            if let Some(spent) = mem::replace(&mut *block, stock.ready.pop()) {
                stock.spent.push(spent.stream);
                self.has_work.notify_one();
            }
        }
        let block = block.as_mut()?;
        let start = block.used;
        block.used += room;
        desk.prepared.fetch_add(1, Relaxed);
        add(&block.stream[start..][..len]);
        Some(block.iv.wrapping_add((start / BLOCK_LEN) as u128).to_be_bytes())
    }

    /// Stops when the pool is dropped, or if there is no randomness. Callers then meet that error themselves.
    fn keep_filled(&self, engine: &Engine, refill: &Sm4Packets, zeros: &[u8]) {
        while let Some(mut streams) = self.wait_for_spent() {
            let Ok(ivs) = streams.iter().map(|_| fresh_iv()).collect::<Result<Vec<Iv>, _>>() else { return };
            let packets = streams.iter_mut().zip(&ivs).map(|(stream, iv)| Packet::new(zeros, stream).iv(iv));
            if engine.run_packets(refill, &mut packets.collect::<Vec<_>>()).iter().any(Result::is_err) {
                return;
            }
            let blocks = streams.into_iter().zip(ivs);
            lock(&self.stock).ready.extend(blocks.map(|(stream, iv)| Block {
                iv: u128::from_be_bytes(iv),
                stream,
                used: 0,
            }));
        }
    }

    fn wait_for_spent(&self) -> Option<Vec<PinnedBuffer>> {
        let stock =
            self.has_work.wait_while(lock(&self.stock), |stock| stock.spent.is_empty() && !stock.is_closed);
        let Stock { spent, is_closed, .. } = &mut *stock.unwrap_or_else(PoisonError::into_inner);
        (!*is_closed).then(|| spent.split_off(spent.len().saturating_sub(REFILL_BLOCKS)))
    }
}

impl Drop for KeystreamPool {
    fn drop(&mut self) {
        // The thread is not waited for: its batch may need the rayon thread that is dropping the pool. A forked child
        // lacks it, and it may have held the lock at the fork.
        if self.process.is_current() {
            lock(&self.shared.stock).is_closed = true;
            self.shared.has_work.notify_one();
        }
    }
}

impl fmt::Debug for KeystreamPool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("KeystreamPool").field(&self.status()).finish()
    }
}
