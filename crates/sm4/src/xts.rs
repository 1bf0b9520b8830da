//! XTS, with ciphertext stealing.
//!
//! Block j is `cipher(block ^ t) ^ t`, where its tweak t is the sector's encrypted tweak times xʲ, modulo
//! x¹²⁸ + x⁷ + x² + x + 1. IEEE 1619 reads t little-endian, so a step shifts left and reduces by 0x87. GB/T 17964 reads
//! it as GCM does, so a step shifts right and reduces by 0xE1; compare OpenSSL's `crypto/modes/xts128gb.c`.

use cipher::inout::InOutBuf;
use smaccel_base::internals::{wipe_value, xor};

use crate::backend::Schedule;
use crate::data::read_iv;
use crate::raw_mode::RawMode;
use crate::{BLOCK_LEN, Block, Data, Error, Sm4, gf128};

/// IEEE 1619's limit. Only encryption keeps to it, so that whatever was written can be read.
pub const MAX_SECTOR_LEN: usize = BLOCK_LEN << 20;

/// How the tweak steps from one block to the next. The two agree only on a sector's first block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum XtsStandard {
    /// GB/T 17964, OpenSSL's default for SM4.
    Gb,
    /// IEEE 1619, as in AES-XTS and the Linux kernel.
    Ieee,
}

impl XtsStandard {
    /// Writes the tweaks of consecutive blocks, and leaves `next` at the one after them.
    #[inline(always)]
    pub(crate) fn fill(self, tweaks: &mut [Block], next: &mut Block) {
        match self {
            Self::Gb => {
                let mut value = u128::from_be_bytes(*next);
                for tweak in tweaks {
                    *tweak = value.to_be_bytes();
                    value = value >> 1 ^ u128::from(reduction(value as u64 & 1, 0xE1 << 56)) << 64;
                }
                *next = value.to_be_bytes();
            }
            Self::Ieee => {
                let mut value = u128::from_le_bytes(*next);
                for tweak in tweaks {
                    *tweak = value.to_le_bytes();
                    value = value << 1 ^ u128::from(reduction((value >> 127) as u64, 0x87));
                }
                *next = value.to_le_bytes();
            }
        }
    }

    /// The tweak some blocks later. `factor` is x to the power of their number.
    pub(crate) fn skip(self, tweak: Block, factor: u128) -> Block {
        match self {
            Self::Gb => gf128::mul_reflected(u128::from_be_bytes(tweak), factor).to_be_bytes(),
            Self::Ieee => gf128::mul(u128::from_le_bytes(tweak), factor).to_le_bytes(),
        }
    }

    /// The tweaks for the two encryptions that end a sector with a short block, in their order of use.
    pub(crate) fn stealing_tweaks(self, mut next: Block, decrypts: bool) -> [Block; 2] {
        let mut tweaks = [[0; BLOCK_LEN]; 2];
        self.fill(&mut tweaks, &mut next);
        [tweaks[usize::from(decrypts)], tweaks[usize::from(!decrypts)]]
    }
}

/// The bytes that ciphertext stealing handles: none, or the short block and its neighbour.
pub fn stolen_len(sector_len: usize) -> usize {
    if sector_len.is_multiple_of(BLOCK_LEN) { 0 } else { BLOCK_LEN + sector_len % BLOCK_LEN }
}

fn crypt_tweaked(key: Schedule<'_>, tweaks: &[u8], blocks: &mut [u8]) {
    xor(blocks, tweaks);
    key.crypt(blocks.into());
    xor(blocks, tweaks);
}

#[inline(always)]
fn reduction(carry: u64, polynomial: u64) -> u64 {
    carry.wrapping_neg() & polynomial
}

/// XTS, for disk sectors: ciphertext as long as the plaintext. It does not authenticate.
///
/// ```
/// use smaccel_sm4::{Xts, XtsStandard};
///
/// let xts = Xts::from_bytes(b"a key for data, one for tweaks..", XtsStandard::Gb)?;
/// let (sector, mut stored, tweak) = ([7; 512], [0; 512], 42u128.to_le_bytes());
/// xts.encrypt(&tweak, (&sector, &mut stored))?;
/// xts.decrypt(&tweak, &mut stored)?;
/// assert_eq!(stored, sector);
/// # Ok::<(), smaccel_sm4::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Xts {
    data_key: Sm4,
    tweak_key: Sm4,
    standard: XtsStandard,
}

impl Xts {
    /// The mode under two independent keys.
    pub fn new(data_key: &Sm4, tweak_key: &Sm4, standard: XtsStandard) -> Self {
        Self { data_key: data_key.clone(), tweak_key: tweak_key.clone(), standard }
    }

    /// The mode under 32 bytes: the data key, then the tweak key.
    pub fn from_bytes(keys: &[u8], standard: XtsStandard) -> Result<Self, Error> {
        let (data_key, tweak_key) = keys.split_at(keys.len() / 2);
        Ok(Self { data_key: Sm4::from_bytes(data_key)?, tweak_key: Sm4::from_bytes(tweak_key)?, standard })
    }

    /// Encrypts one sector of 16 bytes to 16 MiB, under its 16-byte tweak.
    ///
    /// # Errors
    ///
    /// [`Error::SectorTooLong`] past 2²⁰ blocks, the limit of IEEE 1619. Divide longer data into sectors.
    pub fn encrypt(&self, tweak: &[u8], mut sector: impl Data) -> Result<(), Error> {
        self.crypt(tweak, sector.buffers()?, false)
    }

    /// Decrypts one sector of 16 bytes or more, under its 16-byte tweak.
    pub fn decrypt(&self, tweak: &[u8], mut sector: impl Data) -> Result<(), Error> {
        self.crypt(tweak, sector.buffers()?, true)
    }

    fn crypt(&self, tweak: &[u8], sector: InOutBuf<'_, '_, u8>, decrypts: bool) -> Result<(), Error> {
        let (key, len) = (self.data_key.schedule(decrypts), sector.len());
        let mut next = self.tweak_key.forward().crypted(read_iv(tweak)?);
        if len < BLOCK_LEN {
            return Err(Error::DataLength);
        }
        if !decrypts && len > MAX_SECTOR_LEN {
            return Err(Error::SectorTooLong);
        }
        let (whole, stolen) = sector.split_at(len - stolen_len(len));
        key.apply(RawMode::Xts(self.standard), &mut next, whole);

        // The short block borrows the end of its neighbour's output, and they change places.
        if !stolen.is_empty() {
            let mut tweaks = self.standard.stealing_tweaks(next, decrypts);
            let (block, short) = stolen.into_out_with_copied_in().split_at_mut(BLOCK_LEN);
            crypt_tweaked(key, &tweaks[0], block);
            short.swap_with_slice(&mut block[..short.len()]);
            crypt_tweaked(key, &tweaks[1], block);
            wipe_value(&mut tweaks);
        }
        Ok(())
    }
}
