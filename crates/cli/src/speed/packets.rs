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
    /// In ordinary memory: in place, except for sm4-gcm-decrypt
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
    input_len: usize,
    input_stride: usize,
    output_stride: usize,
}

impl Cipher {
    fn opens(self) -> bool {
        self.mode == Mode::Gcm && self.decrypts
    }
}

impl Batch {
    fn new(cipher: Cipher, count: usize, len: usize, memory: Memory) -> Self {
        let operation = if cipher.decrypts { Sm4Packets::decrypt } else { Sm4Packets::encrypt }(cipher.mode);
        let secret = |number: usize| {
            let byte = |i: usize| (number >> (8 * (i % 3))) as u8 ^ i as u8;
            (std::array::from_fn(byte), std::array::from_fn(|i| !byte(i)))
        };
        let input_len = if cipher.opens() { Sm4Packets::encrypt(Mode::Gcm).output_len(len) } else { len };
        let lens = [input_len, operation.output_len(input_len)];
        let [input_stride, output_stride] = match memory {
            Memory::Pinned => lens,
            Memory::Heap => [lens[0].max(lens[1]); 2],
            Memory::Device => [lens[0].max(lens[1]).next_multiple_of(16); 2],
        };
        Self {
            cipher,
            operation,
            secrets: (0..count).map(secret).collect(),
            input_len,
            input_stride,
            output_stride,
        }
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

    fn inputs(&self) -> Result<Vec<u8>> {
        let (pattern, len): (Vec<u8>, _) = ((0..251).collect(), self.secrets.len() * self.input_stride);
        let mut bytes = pattern.repeat(len.div_ceil(pattern.len()));
        bytes.truncate(len);
        if self.cipher.opens() {
            let message_len = self.operation.output_len(self.input_len);
            for (packet, (key, iv)) in bytes.chunks_mut(self.input_stride).zip(self.keys_and_ivs()) {
                let (message, tag) = packet[..self.input_len].split_at_mut(message_len);
                Gcm::from_bytes(key)?.seal_detached(iv, b"", message, tag)?;
            }
        }
        Ok(bytes)
    }

    fn run_apart(&self, engine: &Engine, input: &[u8], output: &mut [u8]) -> Result<()> {
        let pairs = input.chunks(self.input_stride).zip(output.chunks_mut(self.output_stride));
        self.run(engine, pairs.map(|(input, output)| Packet::new(&input[..self.input_len], output)))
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
            let expected =
                self.by_single_call(key, iv, &input[index * self.input_stride..][..self.input_len])?;
            ensure!(
                output[index * self.output_stride..].starts_with(&expected),
                wrong_result(format!("packet {index}"))
            );
        }
        Ok(())
    }

    fn by_single_call(&self, key: &[u8], iv: &[u8], input: &[u8]) -> Result<Vec<u8>, Error> {
        let (expanded, mut data) = (Sm4::from_bytes(&key[..16])?, input.to_vec());
        match self.cipher.mode {
            Mode::Gcm if self.cipher.decrypts => return Gcm::from(expanded).open(iv, b"", input),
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
    let (engine, batch) = (timer.engine, Batch::new(cipher, count, len, memory));
    let messages = batch.inputs()?;
    match memory {
        // Each call needs the ciphertexts again.
        Memory::Heap if cipher.opens() => {
            let mut output = vec![0; messages.len()];
            timer.repeat(count, || batch.run_apart(engine, &messages, &mut output))?;
            batch.check(&messages, &output).map(|()| None)
        }
        Memory::Heap => {
            let run = |data: &mut [u8]| {
                batch
                    .run(engine, data.chunks_mut(batch.input_stride).map(|data| Packet::with_room(data, len)))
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
                (engine.pinned_buffer(messages.len())?, engine.pinned_buffer(count * batch.output_stride)?);
            input.copy_from_slice(&messages);
            let run = |output: &mut PinnedBuffer| batch.run_apart(engine, &input, output);
            let mut link = engine.gpus().first().map(|gpu| Link::new(gpu, count * len)).transpose()?;
            match &mut link {
                Some(link) => {
                    run(&mut output)?;
                    while !timer.has_enough() {
                        link.time(&input[..count * len], &mut output[..count * len])?;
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
            let packets = (0..).step_by(batch.input_stride).zip(batch.keys_and_ivs());
            let packets: Vec<_> = packets
                .map(|(at, (key, iv))| DevicePacket::new(at..at + batch.input_len).key(key).iv(iv))
                .collect();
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
