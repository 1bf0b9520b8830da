//! XTS, with ciphertext stealing.

use cipher::inout::InOutBuf;
use smaccel_base::internals::xor;

use crate::data::{in_parts, read_iv};
use crate::{BLOCK_LEN, Block, Data, Error, Sm4, TILE_BLOCKS};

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
    /// Writes the masks of consecutive blocks, and leaves `next` at the one after them.
    fn fill(self, masks: &mut [Block], next: &mut Block) {
        match self {
            Self::Gb => {
                let mut value = u128::from_be_bytes(*next);
                for mask in masks {
                    *mask = value.to_be_bytes();
                    value = value >> 1 ^ u128::from(reduction(value as u64 & 1, 0xE1 << 56)) << 64;
                }
                *next = value.to_be_bytes();
            }
            Self::Ieee => {
                let mut value = u128::from_le_bytes(*next);
                for mask in masks {
                    *mask = value.to_le_bytes();
                    value = value << 1 ^ u128::from(reduction((value >> 127) as u64, 0x87));
                }
                *next = value.to_le_bytes();
            }
        }
    }
}

#[inline(always)]
fn reduction(carry: u64, polynomial: u64) -> u64 {
    carry.wrapping_neg() & polynomial
}

/// XTS, for disk sectors: ciphertext as long as the plaintext. It does not authenticate.
#[derive(Clone, Debug)]
pub struct Xts {
    data_key: Sm4,
    tweak_key: Sm4,
    standard: XtsStandard,
}

type Direction = fn(&Sm4, InOutBuf<'_, '_, u8>);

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

    /// Encrypts one sector of 16 bytes or more, under its 16-byte tweak.
    pub fn encrypt(&self, tweak: &[u8], mut sector: impl Data) -> Result<(), Error> {
        self.run(tweak, sector.buffers()?, false)
    }

    /// Decrypts one sector of 16 bytes or more, under its 16-byte tweak.
    pub fn decrypt(&self, tweak: &[u8], mut sector: impl Data) -> Result<(), Error> {
        self.run(tweak, sector.buffers()?, true)
    }

    fn run(&self, tweak: &[u8], sector: InOutBuf<'_, '_, u8>, decrypts: bool) -> Result<(), Error> {
        let direction: Direction = if decrypts { Sm4::decrypt_whole } else { Sm4::encrypt_whole };
        let (len, partial) = (sector.len(), sector.len() % BLOCK_LEN);
        let mut next = self.tweak_key.encrypted(read_iv(tweak)?);
        if len < BLOCK_LEN {
            return Err(Error::DataLength);
        }

        let (whole, stolen) = sector.split_at(if partial == 0 { len } else { len - partial - BLOCK_LEN });
        let mut masks = [[0; BLOCK_LEN]; TILE_BLOCKS];
        in_parts(whole, TILE_BLOCKS * BLOCK_LEN, |tile| {
            let masks = &mut masks[..tile.len() / BLOCK_LEN];
            self.standard.fill(masks, &mut next);
            self.masked(direction, masks.as_flattened(), tile);
        });

        // The short block borrows the end of its neighbour's output, and they change places.
        if partial > 0 {
            self.standard.fill(&mut masks[..2], &mut next);
            let (block, short) = stolen.into_out_with_copied_in().split_at_mut(BLOCK_LEN);
            self.masked(direction, &masks[usize::from(decrypts)], block.into());
            short.swap_with_slice(&mut block[..partial]);
            self.masked(direction, &masks[usize::from(!decrypts)], block.into());
        }
        masks.fill([0; BLOCK_LEN]);
        zeroize::optimization_barrier(&masks);
        Ok(())
    }

    fn masked(&self, direction: Direction, masks: &[u8], blocks: InOutBuf<'_, '_, u8>) {
        let output = blocks.into_out_with_copied_in();
        xor(output, masks);
        direction(&self.data_key, output.into());
        xor(output, masks);
    }
}
