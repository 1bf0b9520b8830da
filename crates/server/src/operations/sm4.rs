//! SM4's operations.

use std::sync::{Arc, Once, OnceLock};

use bytes::BytesMut;
use futures_util::FutureExt;
use smaccel::ops::Sm4Packets;
use smaccel::queue::OwnedPacket;
use smaccel::sm4::{self, BLOCK_LEN, Packet};
use smaccel::{Engine, Error, KeystreamPool, Queue};
use zeroize::Zeroizing;

use super::batch::{Outcome, data, ready, run};
use super::{Handler, Queues, Running, Turn, Work};
use crate::keys::{Key, Sm4Key, Versions};
use crate::proto::{Answer, Bytes, Item, Mode, Operation, Status};
use crate::refusal::{Refusal, require};
use crate::usage::Usage;

const MODES: [(Mode, sm4::Mode); 6] = [
    (Mode::Gcm, sm4::Mode::Gcm),
    (Mode::Ctr, sm4::Mode::Ctr),
    (Mode::Cbc, sm4::Mode::Cbc),
    (Mode::CbcPadded, sm4::Mode::CbcPadded),
    (Mode::Ecb, sm4::Mode::Ecb),
    (Mode::EcbPadded, sm4::Mode::EcbPadded),
];

/// A packet's checks and key schedule take about as long as this much data.
const BYTES_PER_PACKET: usize = 256;

/// What becomes of a cipher's output.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It is sent, so a request's packets share one buffer.
    Answer,
    /// It may be under the wrong version. Each packet has its own buffer, so that those that fail free theirs.
    Attempt,
    /// It is half of a rewrap, which leaves padding as it is, and wipes its buffers.
    Rewrap,
}

enum Output {
    Sent(BytesMut),
    Wiped(Zeroizing<Vec<u8>>),
}

struct QueuedPacket {
    item: Item,
    output: Output,
    has_servers_iv: bool,
}

impl OwnedPacket for QueuedPacket {
    type Output = Answer;

    fn packet(&mut self) -> Packet<'_> {
        let Item { data, key, iv, associated, .. } = &self.item;
        let output = match &mut self.output {
            Output::Sent(output) => &mut output[..],
            Output::Wiped(output) => &mut output[..],
        };
        let packet = Packet::new(data, output).iv(iv).associated(associated);
        if key.is_empty() { packet } else { packet.key(key) }
    }

    fn into_output(self, len: usize) -> Answer {
        let mut output = match self.output {
            Output::Sent(output) => output.freeze(),
            Output::Wiped(output) => Bytes::from_owner(output),
        };
        output.truncate(len);
        Answer { iv: if self.has_servers_iv { self.item.iv } else { Bytes::new() }, ..data(output) }
    }
}

struct Cipher {
    operation: Arc<Sm4Packets>,
    queue: Queue<Sm4Packets, QueuedPacket>,
    engine: Engine,
    purpose: Purpose,
    /// Up to this size, a request costs more to hand to another core than to run where it was decoded.
    unqueued_bytes: usize,
}

impl Cipher {
    fn new(operation: Sm4Packets, is_chained: bool, purpose: Purpose, queues: &mut Queues<'_>) -> Self {
        let unqueued_bytes = if is_chained { 0 } else { queues.unqueued_bytes };
        Self {
            queue: queues.of(operation.clone()),
            operation: operation.into(),
            engine: queues.engine.clone(),
            purpose,
            unqueued_bytes,
        }
    }

    /// It draws IVs of `drawn_len` bytes, if that is not 0.
    fn run(
        &self,
        turn: Turn,
        items: Vec<Item>,
        drawn_len: usize,
        check: impl Fn(&Item) -> Outcome<()> + Send + 'static,
    ) -> Result<Running, Refusal> {
        let (operation, purpose) = (Arc::clone(&self.operation), self.purpose);
        let mut outputs = BytesMut::zeroed(match purpose {
            Purpose::Answer => items.iter().map(|item| operation.output_len(item.data.len())).sum(),
            _ => 0,
        });
        let mut ivs = vec![0; drawn_len * items.len()];
        getrandom::fill(&mut ivs).map_err(|_| Error::NoRandomness)?;
        let (mut ivs, has_servers_iv) = (Bytes::from(ivs), drawn_len > 0);
        let read = move |mut item: Item| {
            check(&item)?;
            if has_servers_iv {
                item.iv = ivs.split_to(drawn_len);
            }
            let len = operation.output_len(item.data.len());
            let output = match purpose {
                Purpose::Answer => Output::Sent(outputs.split_to(len)),
                Purpose::Attempt => Output::Sent(BytesMut::zeroed(len)),
                Purpose::Rewrap => Output::Wiped(vec![0; len].into()),
            };
            Ok(QueuedPacket { item, output, has_servers_iv })
        };
        let cost = |item: &Item| item.data.len() + item.associated.len() + item.iv.len() + BYTES_PER_PACKET;
        if items.iter().map(cost).sum::<usize>() <= self.unqueued_bytes {
            return self.run_here(items.into_iter().map(read).collect());
        }
        run(&self.queue, turn, items, read, |answer| answer)
    }

    fn run_here(&self, mut packets: Vec<Outcome<QueuedPacket>>) -> Result<Running, Refusal> {
        let mut usable: Vec<_> = packets.iter_mut().flatten().map(QueuedPacket::packet).collect();
        let mut lens = self.engine.run_packets_here(&self.operation, &mut usable).into_iter();
        let mut next_len = || lens.next().unwrap_or(Err(Error::BatchAborted));
        ready(packets.into_iter().map(|packet| Ok(packet?.into_output(next_len()?))))
    }
}

/// CBC encryption is slow unless a queue gathers packets to fill its lanes.
fn is_chained(operation: Operation, mode: sm4::Mode) -> bool {
    operation == Operation::Sm4Encrypt && matches!(mode, sm4::Mode::Cbc | sm4::Mode::CbcPadded)
}

fn direction(operation: Operation) -> Option<fn(sm4::Mode) -> Sm4Packets> {
    match operation {
        Operation::Sm4Encrypt => Some(Sm4Packets::encrypt),
        Operation::Sm4Decrypt => Some(Sm4Packets::decrypt),
        _ => None,
    }
}

pub fn without_key(operation: Operation, queues: &mut Queues<'_>) -> Option<Handler> {
    let direction = direction(operation)?;
    let ciphers = MODES.map(|(named, mode)| {
        (named, Cipher::new(direction(mode), is_chained(operation, mode), Purpose::Answer, queues))
    });
    Handler::call(move |work| {
        let cipher = ciphers.iter().find(|(named, _)| *named == work.mode);
        cipher.ok_or_else(|| Refusal::invalid("the request needs a mode, or a named key"))?.1.run(
            work.turn,
            work.items,
            0,
            |_| Ok(()),
        )
    })
}

pub fn under(
    operation: Operation,
    purpose: Purpose,
    key: &Sm4Key,
    queues: &mut Queues<'_>,
) -> Result<Option<Handler>, Error> {
    let (own_mode, encrypts) = (key.mode, operation == Operation::Sm4Encrypt);
    let (Some(direction), Some((_, mode))) =
        (direction(operation), MODES.into_iter().find(|mode| mode.0 == own_mode))
    else {
        return Ok(None);
    };
    // Whoever learns which ciphertexts are well padded can decrypt any.
    let mode = match (mode, encrypts && purpose != Purpose::Rewrap) {
        (sm4::Mode::CbcPadded, false) => sm4::Mode::Cbc,
        (sm4::Mode::EcbPadded, false) => sm4::Mode::Ecb,
        _ => mode,
    };
    let drawn_len = match (mode, encrypts) {
        (sm4::Mode::Ecb | sm4::Mode::EcbPadded, _) | (_, false) => 0,
        (sm4::Mode::Gcm, true) => 12,
        (_, true) => BLOCK_LEN,
    };
    let packets = direction(mode).with_key(&key.bytes)?;
    let cipher = Cipher::new(packets, is_chained(operation, mode), purpose, queues);
    let pool = key.keystream_bytes.filter(|_| encrypts && purpose == Purpose::Answer).map(|capacity| {
        let (engine, key) = (queues.engine.clone(), key.bytes.clone());
        Arc::new(LazyPool { engine, key, capacity, asked: Once::new(), pool: OnceLock::new() })
    });
    let check = move |item: &Item| {
        require(item.key.is_empty(), "give key, or name one, but not both")?;
        require(item.iv.is_empty() || !encrypts, "under a named key, the server chooses the IV")
    };
    Ok(Handler::call(move |Work { items, mode, turn, .. }| {
        require(mode == Mode::Unspecified || mode == own_mode, "a named key has one mode")?;
        match pool.as_ref().and_then(LazyPool::get) {
            Some(pool) if is_stocked(pool, &items) => from_pool(pool, items, check),
            _ => cipher.run(turn, items, drawn_len, check),
        }
    }))
}

/// Counts a GCM key's ciphertexts as they are released, and withholds those past its limit. A nonce that no one sees
/// does no harm, so work that fails or is abandoned costs nothing.
pub fn metered(encrypt: Handler, name: &str, versions: &Versions, usage: &Usage) -> Option<Handler> {
    let meter = |(number, key): (u32, &Key)| {
        let Key::Sm4(key) = key else { return None };
        Some(usage.meter(name, number, &key.bytes, key.allowance?))
    };
    // The current version's is first. The others are held so that they show in the metrics.
    let meters: Arc<[_]> = versions.likeliest_first().filter_map(meter).collect();
    let start = match encrypt {
        Handler::Call(start) if !meters.is_empty() => start,
        unmetered => return Some(unmetered),
    };
    Handler::call(move |work| {
        let (running, meter) = (start(work)?, Arc::clone(&meters[0]));
        Ok(async move {
            let mut answers = running.await?;
            let is_ok = |answer: &Answer| answer.status() == Status::Ok;
            let made = answers.iter().filter(|answer| is_ok(answer)).count();
            for withheld in answers.iter_mut().filter(|answer| is_ok(answer)).skip(meter.take(made)) {
                let reason = "this version of the key has reached its packet limit, and needs a successor";
                *withheld = Refusal::new(Status::Unavailable, reason).into();
            }
            Ok(answers)
        }
        .boxed())
    })
}

/// It starts on first use, so that checking a configuration prepares no key stream.
struct LazyPool {
    engine: Engine,
    key: Zeroizing<Vec<u8>>,
    capacity: usize,
    asked: Once,
    pool: OnceLock<KeystreamPool>,
}

impl LazyPool {
    fn get(self: &Arc<Self>) -> Option<&KeystreamPool> {
        self.asked.call_once(|| {
            let lazy = Arc::clone(self);
            tokio::task::spawn_blocking(move || match lazy.engine.keystream_pool(&lazy.key, lazy.capacity) {
                Ok(pool) => _ = lazy.pool.set(pool),
                Err(error) => tracing::warn!(%error, "could not prepare key stream"),
            });
        });
        self.pool.get()
    }
}

/// A pool that has run dry computes a packet at a time, which is slower than the queue's batches.
fn is_stocked(pool: &KeystreamPool, items: &[Item]) -> bool {
    items.iter().map(|item| item.data.len()).sum::<usize>() <= pool.status().ready_bytes
}

/// Adding the key stream costs as much as the copy that decoded the request, so it needs no queue.
fn from_pool(
    pool: &KeystreamPool,
    items: Vec<Item>,
    check: impl Fn(&Item) -> Outcome<()>,
) -> Result<Running, Refusal> {
    let mut outputs = BytesMut::zeroed(items.iter().map(|item| item.data.len() + BLOCK_LEN).sum());
    let encrypt = |item: Item| {
        check(&item)?;
        item.associated.is_empty().then_some(()).ok_or(Error::UnusedInput)?;
        let (mut output, mut iv) = (outputs.split_to(item.data.len()), outputs.split_to(BLOCK_LEN));
        iv.copy_from_slice(&pool.encrypt((&item.data[..], &mut output[..]))?);
        Ok(Answer { iv: iv.freeze(), ..data(output) })
    };
    ready(items.into_iter().map(encrypt))
}
