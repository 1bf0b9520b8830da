//! A batch of SM4 packets with any lengths. Each must end as a single call does, or else be left as it was.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use smaccel::ops::Sm4Packets;
use smaccel::sm4::{CbcDecryptor, CbcEncryptor, Ctr, Ecb, Gcm, Mode, Packet, Sm4, Xts, XtsStandard};
use smaccel::{Engine, Error};
use smaccel_fuzz::seeds;

const MODES: [Mode; 8] = [
    Mode::Gcm,
    Mode::Ctr,
    Mode::Cbc,
    Mode::CbcPadded,
    Mode::Ecb,
    Mode::EcbPadded,
    Mode::Xts(XtsStandard::Gb),
    Mode::Xts(XtsStandard::Ieee),
];

static ENGINE: LazyLock<Engine> = LazyLock::new(|| Engine::builder().cpu_only().threads(1).build().unwrap());

#[derive(Arbitrary, Debug)]
struct Batch {
    mode: u8,
    decrypts: bool,
    tag_cut: u8,
    has_key: bool,
    packets: Vec<Recipe>,
}

/// Random bytes would seldom have the right lengths, and never the right tag.
#[derive(Arbitrary, Debug)]
struct Recipe {
    key: Option<Field>,
    iv: Field,
    associated: Option<Vec<u8>>,
    data: Vec<u8>,
    more_blocks: u8,
    is_encrypted_first: bool,
    flipped_from_end: Option<u8>,
    spare_room: i8,
    is_in_place: bool,
}

#[derive(Arbitrary, Debug)]
enum Field {
    Fitting(u8),
    Any(Vec<u8>),
}

impl Field {
    fn bytes(&self, fitting_len: usize) -> Vec<u8> {
        match self {
            Self::Fitting(byte) => vec![*byte; fitting_len],
            Self::Any(bytes) => bytes.clone(),
        }
    }
}

struct Case {
    key: Option<Vec<u8>>,
    iv: Vec<u8>,
    associated: Vec<u8>,
    input: Vec<u8>,
    is_in_place: bool,
}

impl Case {
    fn packet<'a>(&'a self, buffer: &'a mut [u8]) -> Packet<'a> {
        let packet = match self.is_in_place {
            true => Packet::with_room(buffer, self.input.len()),
            false => Packet::new(&self.input, buffer),
        };
        let packet = packet.iv(&self.iv).associated(&self.associated);
        match &self.key {
            Some(key) => packet.key(key),
            None => packet,
        }
    }
}

impl Batch {
    fn mode(&self) -> Mode {
        MODES[usize::from(self.mode) % MODES.len()]
    }

    fn tag_len(&self) -> usize {
        16 - usize::from(self.tag_cut % 5)
    }

    fn key_len(&self) -> usize {
        if matches!(self.mode(), Mode::Xts(_)) { 32 } else { 16 }
    }

    fn key(&self) -> Option<&[u8]> {
        self.has_key.then(|| &b"a 16-byte secret, and a second.."[..self.key_len()])
    }

    fn operation(&self) -> Result<Sm4Packets, Error> {
        let mut operation =
            if self.decrypts { Sm4Packets::decrypt } else { Sm4Packets::encrypt }(self.mode());
        if self.mode() == Mode::Gcm {
            operation = operation.with_tag_len(self.tag_len())?;
        }
        self.key().into_iter().try_fold(operation, Sm4Packets::with_key)
    }

    fn case(&self, recipe: &Recipe) -> Case {
        let iv_len = match self.mode() {
            Mode::Gcm => 12,
            Mode::Ecb | Mode::EcbPadded => 0,
            _ => 16,
        };
        let blocks = (0..recipe.more_blocks).flat_map(|number| [number; 16]);
        let mut case = Case {
            key: recipe.key.as_ref().map(|key| key.bytes(self.key_len())),
            iv: recipe.iv.bytes(iv_len),
            associated: recipe.associated.clone().unwrap_or_default(),
            input: blocks.chain(recipe.data.iter().copied()).collect(),
            is_in_place: recipe.is_in_place,
        };
        if recipe.is_encrypted_first
            && let Ok(ciphertext) = self.single_call(&case, false)
        {
            let message = std::mem::replace(&mut case.input, ciphertext);
            assert_eq!(self.single_call(&case, true), Ok(message));
        }
        if let Some(byte) = recipe.flipped_from_end.and_then(|at| case.input.iter_mut().nth_back(at.into())) {
            *byte ^= 1;
        }
        case
    }

    fn single_call(&self, case: &Case, decrypts: bool) -> Result<Vec<u8>, Error> {
        let Case { iv, associated, input, .. } = case;
        let (mode, key) = (self.mode(), case.key.as_deref().or(self.key()).ok_or(Error::CipherKeyLength)?);
        let is_ecb = matches!(mode, Mode::Ecb | Mode::EcbPadded);
        if is_ecb && !iv.is_empty() || mode != Mode::Gcm && !associated.is_empty() {
            return Err(Error::UnusedInput);
        }
        let (sm4, gcm) = (|| Sm4::from_bytes(key), || Gcm::from_bytes(key)?.with_tag_len(self.tag_len()));
        let mut data = input.clone();
        match (mode, decrypts) {
            (Mode::Gcm, false) => data = gcm()?.seal(iv, associated, input)?,
            (Mode::Gcm, true) => data = gcm()?.open(iv, associated, input)?,
            (Mode::Ctr, _) => Ctr::new(&sm4()?, iv)?.apply(&mut data)?,
            (Mode::Cbc, false) => CbcEncryptor::new(&sm4()?, iv)?.encrypt(&mut data)?,
            (Mode::Cbc, true) => CbcDecryptor::new(&sm4()?, iv)?.decrypt(&mut data)?,
            (Mode::CbcPadded, false) => data = CbcEncryptor::new(&sm4()?, iv)?.finish_padded(input),
            (Mode::CbcPadded, true) => data = CbcDecryptor::new(&sm4()?, iv)?.finish_padded(input)?,
            (Mode::Ecb, false) => Ecb::new(&sm4()?).encrypt(&mut data)?,
            (Mode::Ecb, true) => Ecb::new(&sm4()?).decrypt(&mut data)?,
            (Mode::EcbPadded, false) => data = Ecb::new(&sm4()?).encrypt_padded(input),
            (Mode::EcbPadded, true) => data = Ecb::new(&sm4()?).decrypt_padded(input)?,
            (Mode::Xts(standard), false) => Xts::from_bytes(key, standard)?.encrypt(iv, &mut data)?,
            (Mode::Xts(standard), true) => Xts::from_bytes(key, standard)?.decrypt(iv, &mut data)?,
            _ => unreachable!("MODES has no other"),
        }
        Ok(data)
    }
}

fuzz_target!(init: seeds::plant(make_seeds), |batch: Batch| check(&batch));

fn check(batch: &Batch) {
    let operation = batch.operation().unwrap();
    let cases: Vec<Case> = batch.packets.iter().map(|recipe| batch.case(recipe)).collect();
    let buffer = |(case, recipe): (&Case, &Recipe)| {
        let room = operation.output_len(case.input.len()).saturating_add_signed(recipe.spare_room.into());
        let mut buffer = if case.is_in_place { case.input.clone() } else { Vec::new() };
        buffer.resize(room, 0xA5);
        buffer
    };
    let before: Vec<Vec<u8>> = cases.iter().zip(&batch.packets).map(buffer).collect();
    let mut after = before.clone();
    let mut packets: Vec<_> =
        cases.iter().zip(&mut after).map(|(case, buffer)| case.packet(buffer)).collect();
    let lens = ENGINE.run_packets(&operation, &mut packets);

    assert_eq!(lens.len(), cases.len());
    for (index, case) in cases.iter().enumerate() {
        let (before, after, output_len) =
            (&before[index], &after[index], operation.output_len(case.input.len()));
        let fits = before.len() >= output_len && (!case.is_in_place || before.len() >= case.input.len());
        let expected = batch.single_call(case, batch.decrypts).ok().filter(|_| fits);
        assert_eq!(lens[index].ok().map(|len| &after[..len]), expected.as_deref(), "packet {index}");
        let untouched = if expected.is_some() { output_len } else { 0 };
        assert_eq!(after[untouched..], before[untouched..], "packet {index}");
    }
}

/// Any bytes are a batch, but few are a long one. These fill the lanes, in each mode and direction.
fn make_seeds() -> Vec<Vec<u8>> {
    // As `Arbitrary` reads a recipe: a key and an IV that fit, and some blocks that are encrypted first.
    let packet = |number: u8| [1, 1, 0, 0, 0, 0, number, 0, 0, 0, 0, 0, 0, 0, number % 5, 1, 0, 16, number];
    let full =
        (0..16).map(|kind| [kind / 2, kind, 0, 1].into_iter().chain((0..80).flat_map(packet)).collect());
    full.collect()
}
