//! The cipher on each instruction set, behind one table of functions.

#[macro_use]
mod driver;

#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod arm;
mod bitsliced;
mod chain;
mod mixed;
mod runs;
mod sbox;
mod sliced;
#[cfg(target_arch = "x86_64")]
mod x86;

use cipher::inout::InOutBuf;

pub use mixed::{Column, KeyTable, Slots};
pub use runs::{Run, RunKeys};
pub use sliced::{KEY_CONSTANTS, KEY_MASKS};
#[cfg(target_arch = "x86_64")]
pub use x86::{REVERSE_BYTES, first_bytes};

use crate::packets::Walk;
use crate::{Block, Error, Sm4, Tile};

pub type RoundKeys = [u32; 32];

type CryptRuns = unsafe fn(Walk, RunKeys<'_>, &mut [Run<'_>]);

/// An implementation that this CPU can run.
#[derive(Clone, Copy)]
pub struct Backend(&'static Functions);

/// Each function needs the instructions that `is_available` tests for.
struct Functions {
    name: &'static str,
    is_available: fn() -> bool,
    /// The blocks in a set.
    lanes: usize,
    expand: unsafe fn(&Block) -> RoundKeys,
    crypt_runs: CryptRuns,
    /// A faster way for many blocks. It leaves in the runs what it does not take.
    crypt_sheets: Option<CryptRuns>,
    chain_one: unsafe fn(Column<'_>, &mut Block, InOutBuf<'_, '_, u8>),
    chain_many: unsafe fn(&KeyTable, &Tile, &mut [InOutBuf<'_, '_, u8>]),
    expand_many: unsafe fn(&Tile, usize, bool, &mut KeyTable),
    crypt_mixed: unsafe fn(&KeyTable, &Slots, &mut Tile, usize),
}

/// Fastest first.
static ALL: &[&Functions] = &[
    #[cfg(target_arch = "x86_64")]
    &x86::GFNI_AVX512,
    #[cfg(target_arch = "x86_64")]
    &x86::GFNI_AVX2,
    #[cfg(target_arch = "x86_64")]
    &x86::VAES_AVX2,
    #[cfg(target_arch = "x86_64")]
    &x86::AES_AVX2,
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    &arm::SM4_INSTRUCTIONS,
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    &arm::AES_NEON,
    &bitsliced::BITSLICED,
];

impl Backend {
    /// Every back end of this architecture by name, with itself if this CPU can run it.
    pub fn all() -> impl Iterator<Item = (&'static str, Option<Self>)> {
        ALL.iter().map(|functions| (functions.name, (functions.is_available)().then_some(Self(functions))))
    }

    pub fn best() -> Self {
        Self::all().find_map(|(_, backend)| backend).unwrap_or(Self(&bitsliced::BITSLICED))
    }

    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// A key that runs on this back end.
    pub fn key(self, bytes: &[u8]) -> Result<Sm4, Error> {
        Ok(Sm4::on(self, bytes.try_into().map_err(|_| Error::CipherKeyLength)?))
    }

    pub(crate) fn expand(self, key: &Block) -> RoundKeys {
        // SAFETY: a `Backend` exists only for functions that are available.
        unsafe { (self.0.expand)(key) }
    }

    pub(crate) fn lanes(self) -> usize {
        self.0.lanes
    }

    /// Runs any walk but [`Walk::Chain`].
    pub(crate) fn crypt_runs(self, walk: Walk, keys: RunKeys<'_>, runs: &mut [Run<'_>]) {
        for crypt in self.0.crypt_sheets.into_iter().chain([self.0.crypt_runs]) {
            if runs.iter().any(|run| !run.data.is_empty()) {
                // SAFETY: a `Backend` exists only for functions that are available.
                unsafe { crypt(walk, keys, runs) }
            }
        }
    }

    /// CBC encryption of up to a tile of packets, a packet a lane. The longest must come first.
    pub(crate) fn chain_many(self, table: &KeyTable, ivs: &Tile, packets: &mut [InOutBuf<'_, '_, u8>]) {
        // SAFETY: a `Backend` exists only for functions that are available.
        unsafe { (self.0.chain_many)(table, ivs, packets) }
    }

    /// Expands the first `count` keys, one a lane.
    pub(crate) fn expand_many(self, keys: &Tile, count: usize, decrypts: bool, table: &mut KeyTable) {
        // SAFETY: a `Backend` exists only for functions that are available.
        unsafe { (self.0.expand_many)(keys, count, decrypts, table) }
    }

    /// Runs the rounds on the first `count` blocks, each under the key that its slot names. It may change the rest.
    pub(crate) fn crypt_mixed(self, table: &KeyTable, slots: &Slots, blocks: &mut Tile, count: usize) {
        // SAFETY: a `Backend` exists only for functions that are available.
        unsafe { (self.0.crypt_mixed)(table, slots, blocks, count) }
    }
}

/// One key's rounds, in one direction.
#[derive(Clone, Copy)]
pub struct Schedule<'k> {
    pub backend: Backend,
    pub keys: Column<'k>,
}

impl Schedule<'_> {
    /// Runs a mode over `data`, and moves `state` past it.
    pub fn walk(self, walk: Walk, state: &mut Block, mut data: InOutBuf<'_, '_, u8>) {
        match walk {
            // SAFETY: a `Backend` exists only for functions that are available.
            Walk::Chain => unsafe { (self.backend.0.chain_one)(self.keys, state, data) },
            _ => {
                let run = Run { key: 0, state, data: data.reborrow() };
                self.backend.crypt_runs(walk, RunKeys::Shared(self.keys), &mut [run]);
            }
        }
    }

    /// Runs the rounds on each of the whole blocks of `data`.
    pub fn crypt(self, data: InOutBuf<'_, '_, u8>) {
        self.walk(Walk::Alone, &mut Block::default(), data);
    }

    pub fn crypted(self, mut block: Block) -> Block {
        self.crypt(block.as_mut_slice().into());
        block
    }
}

/// The standard's S-box, for generating the kernels' table.
pub fn substitute(byte: u8) -> u8 {
    use sliced::Substitution;
    let substituted = bitsliced::Bitsliced::substitute(driver::Words::splat(byte.into()));
    bytemuck::must_cast::<_, [u32; 16]>(substituted)[0] as u8
}
