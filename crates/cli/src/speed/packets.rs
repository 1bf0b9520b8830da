//! The SM4 rows that go through the engine: one long stream, or packets with a key and an IV each.

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use smaccel::ops::Sm4Packets;
use smaccel::sm4::{CbcDecryptor, CbcEncryptor, Ctr, Ecb, Gcm, Mode, Packet, Sm4, Xts};
use smaccel::{DevicePacket, Engine, Error, Gpu, PinnedBuffer};

use super::link::Link;
use super::timer::Timer;
use crate::wrong_result;

/// Where SM4's data is.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Memory {
    /// In place, in ordinary memory
    Heap,
    /// From one pinned buffer to another
    Pinned,
    /// From one of the GPU's buffers to another
    Device,
}

/// What a row does to each packet.
#[derive(Clone, Copy)]
pub struct Cipher {
    pub mode: Mode,
    pub decrypts: bool,
}

struct Batch {
    cipher: Cipher,
    operation: Sm4Packets,
    /// Each packet's key, of up to 32 bytes, and its IV.
    secrets: Vec<([u8; 32], [u8; 16])>,
    len: usize,
    stride: usize,
}

impl Batch {
    fn new(cipher: Cipher, count: usize, len: usize, alignment: usize) -> Self {
        let operation = if cipher.decrypts { Sm4Packets::decrypt } else { Sm4Packets::encrypt }(cipher.mode);
        let secret = |number: usize| {
            let byte = |i: usize| (number >> (8 * (i % 3))) as u8 ^ i as u8;
            (std::array::from_fn(byte), std::array::from_fn(|i| !byte(i)))
        };
        let stride = operation.output_len(len).next_multiple_of(alignment);
        Self { cipher, operation, secrets: (0..count).map(secret).collect(), len, stride }
    }

    fn keys_and_ivs(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let (key_len, iv_len) = match self.cipher.mode {
            Mode::Ecb => (16, 0),
            Mode::Gcm => (16, 12),
            Mode::Xts(_) => (32, 16),
            _ => (16, 16),
        };
        self.secrets.iter().map(move |(key, iv)| (&key[..key_len], &iv[..iv_len]))
    }

    fn messages(&self) -> Vec<u8> {
        let pattern: Vec<u8> = (0..251).collect();
        let mut bytes = pattern.repeat((self.secrets.len() * self.stride).div_ceil(pattern.len()));
        bytes.truncate(self.secrets.len() * self.stride);
        bytes
    }

    fn run<'a>(&'a self, engine: &Engine, packets: impl Iterator<Item = Packet<'a>>) -> Result<()> {
        let packets = packets.zip(self.keys_and_ivs()).map(|(packet, (key, iv))| packet.key(key).iv(iv));
        let results = engine.run_packets(&self.operation, &mut packets.collect::<Vec<_>>());
        Ok(results.into_iter().try_for_each(|result| result.map(drop))?)
    }

    /// Compares the first and the last packet, and two between, with the single calls.
    fn check(&self, input: &[u8], output: &[u8]) -> Result<()> {
        let last = self.secrets.len() - 1;
        let sampled =
            self.keys_and_ivs().enumerate().filter(|(i, _)| [0, last / 3, last / 2, last].contains(i));
        for (index, (key, iv)) in sampled {
            let expected = self.by_single_call(key, iv, &input[index * self.stride..][..self.len])?;
            ensure!(
                output[index * self.stride..].starts_with(&expected),
                wrong_result(format!("packet {index}"))
            );
        }
        Ok(())
    }

    fn by_single_call(&self, key: &[u8], iv: &[u8], input: &[u8]) -> Result<Vec<u8>, Error> {
        let (expanded, mut data) = (Sm4::from_bytes(&key[..16])?, input.to_vec());
        match self.cipher.mode {
            Mode::Gcm => return Gcm::from(expanded).seal(iv, b"", input),
            Mode::Xts(standard) => Xts::from_bytes(key, standard)?.encrypt(iv, &mut data)?,
            Mode::Ctr => Ctr::new(&expanded, iv)?.apply(&mut data)?,
            Mode::Cbc if self.cipher.decrypts => CbcDecryptor::new(&expanded, iv)?.decrypt(&mut data)?,
            Mode::Cbc => CbcEncryptor::new(&expanded, iv)?.encrypt(&mut data)?,
            _ => Ecb::new(&expanded).encrypt(&mut data)?,
        }
        Ok(data)
    }
}

/// Returns the link's rate, if a GPU could take the data from pinned memory.
pub fn time(
    timer: &mut Timer<'_>,
    cipher: Cipher,
    memory: Memory,
    count: usize,
    len: usize,
) -> Result<Option<f64>> {
    let (engine, batch) =
        (timer.engine, Batch::new(cipher, count, len, if memory == Memory::Device { 16 } else { 1 }));
    let messages = batch.messages();
    match memory {
        Memory::Heap => {
            let run = |data: &mut [u8]| {
                batch.run(engine, data.chunks_mut(batch.stride).map(|data| Packet::with_room(data, len)))
            };
            let mut room = Vec::new();
            let data = aligned(&messages, &mut room);
            timer.repeat(count, || run(data))?;
            data.copy_from_slice(&messages);
            timer.once(count, || run(data))?;
            batch.check(&messages, data).map(|()| None)
        }
        Memory::Pinned => {
            let (mut input, mut output) =
                (engine.pinned_buffer(messages.len())?, engine.pinned_buffer(messages.len())?);
            input.copy_from_slice(&messages);
            let run = |output: &mut PinnedBuffer| {
                let pairs = input.chunks(batch.stride).zip(output.chunks_mut(batch.stride));
                batch.run(engine, pairs.map(|(input, output)| Packet::new(&input[..len], output)))
            };
            let mut link = engine.gpus().first().map(|gpu| Link::new(gpu, messages.len())).transpose()?;
            match &mut link {
                Some(link) => {
                    run(&mut output)?;
                    while !timer.has_enough() {
                        link.time(&input, &mut output)?;
                        timer.once(count, || run(&mut output))?;
                    }
                }
                None => timer.repeat(count, || run(&mut output))?,
            }
            output.fill(0);
            timer.once(count, || run(&mut output))?;
            batch.check(&input, &output).map(|()| link.map(|link| link.rate()))
        }
        Memory::Device => {
            let gpu = first_gpu(engine)?;
            let (mut input, mut output) = (gpu.buffer(messages.len())?, gpu.buffer(messages.len())?);
            input.upload(&messages)?;
            let packets = (0..).step_by(batch.stride).zip(batch.keys_and_ivs());
            let packets: Vec<_> =
                packets.map(|(at, (key, iv))| DevicePacket::new(at..at + len).key(key).iv(iv)).collect();
            timer.repeat(count, || {
                Ok(gpu
                    .run(&batch.operation, &packets, &input, &mut output)?
                    .into_iter()
                    .try_for_each(|result| result)?)
            })?;
            let mut results = vec![0; messages.len()];
            output.download(&mut results)?;
            batch.check(&messages, &results).map(|()| None)
        }
    }
}

/// A copy that starts on a cache line, so that a figure does not depend on the allocator's luck.
pub fn aligned<'a>(bytes: &[u8], room: &'a mut Vec<u8>) -> &'a mut [u8] {
    const LINE: usize = 64;
    *room = vec![0; bytes.len() + LINE];
    let start = room.as_ptr().addr().wrapping_neg() % LINE;
    room[start..][..bytes.len()].copy_from_slice(bytes);
    &mut room[start..][..bytes.len()]
}

fn first_gpu(engine: &Engine) -> Result<Gpu> {
    engine
        .gpus()
        .into_iter()
        .next()
        .context("--memory device needs a GPU; `smaccel devices` says why there is none")
}
