//! SM4's operations.

use bytes::BytesMut;
use smaccel::ops::Sm4Packets;
use smaccel::queue::OwnedPacket;
use smaccel::sm4::{self, BLOCK_LEN, Packet};
use smaccel::{Engine, Error, KeystreamPool, Queue};

use super::batch::{Outcome, data, ready, run};
use super::{Handler, Queues, Running, Work};
use crate::keys::Sm4Key;
use crate::proto::{Answer, Bytes, Item, Mode, Operation};
use crate::refusal::{Refusal, require};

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

struct QueuedPacket {
    item: Item,
    output: BytesMut,
    has_servers_iv: bool,
}

impl OwnedPacket for QueuedPacket {
    type Output = Answer;

    fn packet(&mut self) -> Packet<'_> {
        let Item { data, key, iv, associated, .. } = &self.item;
        let packet = Packet::new(data, &mut self.output).iv(iv).associated(associated);
        if key.is_empty() { packet } else { packet.key(key) }
    }

    fn into_output(mut self, len: usize) -> Answer {
        self.output.truncate(len);
        Answer { iv: if self.has_servers_iv { self.item.iv } else { Bytes::new() }, ..data(self.output) }
    }
}

struct Cipher {
    operation: Sm4Packets,
    queue: Queue<Sm4Packets, QueuedPacket>,
    engine: Engine,
    /// Up to this size, a request costs more to hand to another core than to run where it was decoded.
    unqueued_bytes: usize,
}

impl Cipher {
    fn new(operation: Sm4Packets, is_chained: bool, queues: &mut Queues<'_>) -> Self {
        let unqueued_bytes = if is_chained { 0 } else { queues.unqueued_bytes };
        Self { queue: queues.of(operation.clone()), operation, engine: queues.engine.clone(), unqueued_bytes }
    }

    /// It draws IVs of `drawn_len` bytes, if that is not 0.
    fn run(
        &self,
        items: Vec<Item>,
        drawn_len: usize,
        check: impl Fn(&Item) -> Outcome<()>,
    ) -> Result<Running, Refusal> {
        let mut outputs =
            BytesMut::zeroed(items.iter().map(|item| self.operation.output_len(item.data.len())).sum());
        let mut ivs = vec![0; drawn_len * items.len()];
        getrandom::fill(&mut ivs).map_err(|_| Error::NoRandomness)?;
        let (mut ivs, has_servers_iv) = (Bytes::from(ivs), drawn_len > 0);
        let read = |mut item: Item| {
            check(&item)?;
            if has_servers_iv {
                item.iv = ivs.split_to(drawn_len);
            }
            Ok(QueuedPacket {
                output: outputs.split_to(self.operation.output_len(item.data.len())),
                item,
                has_servers_iv,
            })
        };
        let cost = |item: &Item| item.data.len() + item.associated.len() + item.iv.len() + BYTES_PER_PACKET;
        if items.iter().map(cost).sum::<usize>() <= self.unqueued_bytes {
            return self.run_here(items.into_iter().map(read).collect());
        }
        run(&self.queue, items, read, |answer| answer)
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
    let ciphers =
        MODES.map(|(named, mode)| (named, Cipher::new(direction(mode), is_chained(operation, mode), queues)));
    Handler::call(move |work| {
        let cipher = ciphers.iter().find(|(named, _)| *named == work.mode);
        cipher.ok_or_else(|| Refusal::invalid("the request needs a mode, or a named key"))?.1.run(
            work.items,
            0,
            |_| Ok(()),
        )
    })
}

pub fn under(operation: Operation, key: &Sm4Key, queues: &mut Queues<'_>) -> Result<Option<Handler>, Error> {
    let (own_mode, encrypts) = (key.mode, operation == Operation::Sm4Encrypt);
    let (Some(direction), Some((_, mode))) =
        (direction(operation), MODES.into_iter().find(|mode| mode.0 == own_mode))
    else {
        return Ok(None);
    };
    let (mode, drawn_len) = match (mode, encrypts) {
        // Whoever learns which ciphertexts are well padded can decrypt any.
        (sm4::Mode::CbcPadded, false) => (sm4::Mode::Cbc, 0),
        (sm4::Mode::EcbPadded, false) => (sm4::Mode::Ecb, 0),
        (sm4::Mode::Ecb | sm4::Mode::EcbPadded, _) | (_, false) => (mode, 0),
        (sm4::Mode::Gcm, true) => (mode, 12),
        (_, true) => (mode, BLOCK_LEN),
    };
    let cipher = Cipher::new(direction(mode).with_key(&key.bytes)?, is_chained(operation, mode), queues);
    let capacity = key.keystream_bytes.filter(|_| encrypts);
    let pool = capacity.map(|capacity| queues.engine.keystream_pool(&key.bytes, capacity)).transpose()?;
    let check = move |item: &Item| {
        require(item.key.is_empty(), "give key, or name one, but not both")?;
        require(item.iv.is_empty() || !encrypts, "under a named key, the server chooses the IV")
    };
    Ok(Handler::call(move |Work { items, mode, .. }| {
        require(mode == Mode::Unspecified || mode == own_mode, "a named key has one mode")?;
        match &pool {
            Some(pool) if is_stocked(pool, &items) => from_pool(pool, items, check),
            _ => cipher.run(items, drawn_len, check),
        }
    }))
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
