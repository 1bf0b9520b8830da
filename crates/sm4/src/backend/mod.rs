//! The cipher on each instruction set, behind one table of functions.

#[macro_use]
mod driver;

#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod arm;
mod bitsliced;
mod sbox;
mod sliced;
#[cfg(target_arch = "x86_64")]
mod x86;

use cipher::inout::InOutBuf;

use crate::{Block, Error, Sm4};

pub type RoundKeys = [u32; 32];

/// An implementation that this CPU can run.
#[derive(Clone, Copy)]
pub struct Backend(&'static Functions);

/// Each function needs the instructions that `is_available` tests for.
struct Functions {
    name: &'static str,
    is_available: fn() -> bool,
    expand: unsafe fn(&Block) -> RoundKeys,
    crypt: unsafe fn(&RoundKeys, InOutBuf<'_, '_, u8>),
    add_counter_stream: unsafe fn(&RoundKeys, u128, InOutBuf<'_, '_, u8>),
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

    /// Runs the rounds on each of the whole blocks of `data`.
    pub(crate) fn crypt(self, keys: &RoundKeys, data: InOutBuf<'_, '_, u8>) {
        // SAFETY: a `Backend` exists only for functions that are available.
        unsafe { (self.0.crypt)(keys, data) }
    }

    /// Adds the encryptions of `counter` and its successors. Only the low 32 bits count, and they wrap.
    pub(crate) fn add_counter_stream(self, keys: &RoundKeys, counter: u128, data: InOutBuf<'_, '_, u8>) {
        // SAFETY: a `Backend` exists only for functions that are available.
        unsafe { (self.0.add_counter_stream)(keys, counter, data) }
    }
}
