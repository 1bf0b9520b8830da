//! The cipher on each instruction set, behind one table of functions.

#[macro_use]
mod driver;

#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod arm;
mod bitsliced;
mod mixed;
mod sbox;
mod sliced;
#[cfg(target_arch = "x86_64")]
mod x86;

use cipher::inout::InOutBuf;

pub use mixed::{KeyTable, Slots};
pub use sliced::{KEY_CONSTANTS, KEY_MASKS};

use crate::{Block, Error, Sm4, Tile};

pub type RoundKeys = [u32; 32];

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
    crypt: unsafe fn(&RoundKeys, InOutBuf<'_, '_, u8>),
    add_counter_stream: unsafe fn(&RoundKeys, u128, InOutBuf<'_, '_, u8>),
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
    pub keys: &'k RoundKeys,
}

impl Schedule<'_> {
    /// Runs the rounds on each of the whole blocks of `data`.
    pub fn crypt(self, data: InOutBuf<'_, '_, u8>) {
        // SAFETY: a `Backend` exists only for functions that are available.
        unsafe { (self.backend.0.crypt)(self.keys, data) }
    }

    pub fn crypted(self, mut block: Block) -> Block {
        self.crypt(block.as_mut_slice().into());
        block
    }

    /// Adds the encryptions of `counter` and its successors. Only the low 32 bits count, and they wrap.
    pub fn add_counter_stream(self, counter: u128, data: InOutBuf<'_, '_, u8>) {
        // SAFETY: a `Backend` exists only for functions that are available.
        unsafe { (self.backend.0.add_counter_stream)(self.keys, counter, data) }
    }
}

/// The standard's S-box, for generating the kernels' table.
pub fn substitute(byte: u8) -> u8 {
    use sliced::Substitution;
    let substituted = bitsliced::Bitsliced::substitute(driver::Words::splat(byte.into()));
    bytemuck::must_cast::<_, [u32; 16]>(substituted)[0] as u8
}
