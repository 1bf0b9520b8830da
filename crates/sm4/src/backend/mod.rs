//! The cipher on each instruction set, behind one table of functions.

#[macro_use]
mod interface;

#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod arm;
mod bitsliced;
mod cbc_encrypt;
mod job;
mod multi_key;
mod rounds;
mod sbox;
mod wordsliced;
#[cfg(target_arch = "x86_64")]
mod x86;

use cipher::inout::InOutBuf;

pub use job::{Job, JobKeys};
pub use multi_key::{Column, KeyTable, Slots};
pub use rounds::{KEY_CONSTANTS, KEY_MASKS};
#[cfg(target_arch = "x86_64")]
pub use x86::{REVERSE_BYTES, first_bytes};

use crate::raw_mode::RawMode;
use crate::{Block, BlockBuffer, Error, Sm4};

pub type RoundKeys = [u32; 32];

type CryptJobs = unsafe fn(RawMode, JobKeys<'_>, &mut [Job<'_>]);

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
    crypt_jobs: CryptJobs,
    /// A faster way for many blocks. It leaves in the jobs what it does not take.
    crypt_bytesliced: Option<CryptJobs>,
    cbc_encrypt_one: unsafe fn(Column<'_>, &mut Block, InOutBuf<'_, '_, u8>),
    cbc_encrypt_many: unsafe fn(&KeyTable, &BlockBuffer, &mut [InOutBuf<'_, '_, u8>]),
    expand_many: unsafe fn(&BlockBuffer, usize, bool, &mut KeyTable),
    crypt_multi_key: unsafe fn(&KeyTable, &Slots, &mut BlockBuffer, usize),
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

    /// Does the jobs, in any mode but [`RawMode::CbcEncrypt`].
    pub(crate) fn crypt_jobs(self, mode: RawMode, keys: JobKeys<'_>, jobs: &mut [Job<'_>]) {
        for crypt in self.0.crypt_bytesliced.into_iter().chain([self.0.crypt_jobs]) {
            if jobs.iter().any(|job| !job.data.is_empty()) {
                // SAFETY: a `Backend` exists only for functions that are available.
                unsafe { crypt(mode, keys, jobs) }
            }
        }
    }

    /// CBC encryption of up to 64 packets, a packet a lane. The longest must come first.
    pub(crate) fn cbc_encrypt_many(
        self,
        table: &KeyTable,
        ivs: &BlockBuffer,
        packets: &mut [InOutBuf<'_, '_, u8>],
    ) {
        // SAFETY: a `Backend` exists only for functions that are available.
        unsafe { (self.0.cbc_encrypt_many)(table, ivs, packets) }
    }

    /// Expands the first `count` keys, one a lane.
    pub(crate) fn expand_many(self, keys: &BlockBuffer, count: usize, decrypts: bool, table: &mut KeyTable) {
        // SAFETY: a `Backend` exists only for functions that are available.
        unsafe { (self.0.expand_many)(keys, count, decrypts, table) }
    }

    /// Runs the rounds on the first `count` blocks, each under the key that its slot names. It may change the rest.
    pub(crate) fn crypt_multi_key(
        self,
        table: &KeyTable,
        slots: &Slots,
        blocks: &mut BlockBuffer,
        count: usize,
    ) {
        // SAFETY: a `Backend` exists only for functions that are available.
        unsafe { (self.0.crypt_multi_key)(table, slots, blocks, count) }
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
    pub fn apply(self, mode: RawMode, state: &mut Block, mut data: InOutBuf<'_, '_, u8>) {
        match mode {
            // SAFETY: a `Backend` exists only for functions that are available.
            RawMode::CbcEncrypt => unsafe { (self.backend.0.cbc_encrypt_one)(self.keys, state, data) },
            _ => {
                let job = Job { key: 0, state, data: data.reborrow() };
                self.backend.crypt_jobs(mode, JobKeys::Shared(self.keys), &mut [job]);
            }
        }
    }

    /// Runs the rounds on each of the whole blocks of `data`.
    pub fn crypt(self, data: InOutBuf<'_, '_, u8>) {
        self.apply(RawMode::Ecb, &mut Block::default(), data);
    }

    pub fn crypted(self, mut block: Block) -> Block {
        self.crypt(block.as_mut_slice().into());
        block
    }
}

/// The standard's S-box, for generating the kernels' table.
pub fn substitute(byte: u8) -> u8 {
    use rounds::Substitution;
    let substituted = bitsliced::Bitsliced::substitute(interface::Words::splat(byte.into()));
    bytemuck::must_cast::<_, [u32; 16]>(substituted)[0] as u8
}
