//! GCM's hash: the `ghash` crate's, or a wider one beside the AVX-512 cipher, which would outrun it.

use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use smaccel_base::internals::{wipe_value, xor};

use crate::backend::{Backend, Schedule};
#[cfg(target_arch = "x86_64")]
use crate::ghash_wide::WideKey;
use crate::{BLOCK_LEN, Block};

/// A message's state is a block, read big-endian. It starts at 0.
#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "a box would cost an allocation for each packet")]
pub enum HashKey {
    Narrow(GHash),
    #[cfg(target_arch = "x86_64")]
    Wide(WideKey),
}

impl HashKey {
    pub fn of(key: Schedule<'_>) -> Self {
        let mut encrypted_zeros = key.crypted([0; BLOCK_LEN]);
        let hash_key = Self::new(key.backend, &encrypted_zeros);
        wipe_value(&mut encrypted_zeros);
        hash_key
    }

    pub fn new(_backend: Backend, encrypted_zeros: &Block) -> Self {
        #[cfg(target_arch = "x86_64")]
        if _backend.name().ends_with("avx512")
            && let Some(wide) = WideKey::new(encrypted_zeros)
        {
            return Self::Wide(wide);
        }
        Self::Narrow(GHash::new(encrypted_zeros.into()))
    }

    /// The state after `bytes`, and zeros up to a whole block.
    pub fn update(&self, state: u128, bytes: &[u8]) -> u128 {
        match self {
            _ if bytes.is_empty() => state,
            Self::Narrow(fresh) => {
                // The crate always starts from 0, so the state goes in with the first block.
                let (mut hash, mut first) = (fresh.clone(), state.to_be_bytes());
                xor(&mut first, bytes);
                hash.update(&[first.into()]);
                hash.update_padded(bytes.get(BLOCK_LEN..).unwrap_or_default());
                u128::from_be_bytes(hash.finalize().into())
            }
            #[cfg(target_arch = "x86_64")]
            Self::Wide(key) => key.update(state, bytes),
        }
    }

    /// The standard's J0, for a nonce of other than 12 bytes.
    pub fn first_counter(&self, nonce: &[u8]) -> u128 {
        self.finish(self.update(0, nonce), [0, nonce.len()])
    }

    /// `lens` are those of the associated data and the ciphertext, and `mask` is J0, encrypted.
    pub fn tag(&self, state: u128, lens: [usize; 2], mask: Block) -> Block {
        (self.finish(state, lens) ^ u128::from_be_bytes(mask)).to_be_bytes()
    }

    fn finish(&self, state: u128, lens: [usize; 2]) -> u128 {
        let [first, second] = lens.map(|len| u128::from((len as u64) << 3));
        let block = first << 64 | second;
        match self {
            Self::Narrow(_) => self.update(state, &block.to_be_bytes()),
            #[cfg(target_arch = "x86_64")]
            Self::Wide(key) => key.absorb(state, block),
        }
    }
}
