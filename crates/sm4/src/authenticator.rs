//! GCM's hash: the `ghash` crate's, or a wider one beside the AVX-512 cipher, which would outrun it.

use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use zeroize::Zeroizing;

#[cfg(target_arch = "x86_64")]
use crate::ghash_wide::WideKey;
use crate::{BLOCK_LEN, Block, Sm4};

/// The hash key, and the state of one message.
#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "a box would cost an allocation for each message")]
pub enum Authenticator {
    Narrow(GHash),
    #[cfg(target_arch = "x86_64")]
    Wide(WideKey, Zeroizing<u128>),
}

impl Authenticator {
    pub fn new(key: &Sm4) -> Self {
        let hash_key = Zeroizing::new(key.encrypted([0; BLOCK_LEN]));
        #[cfg(target_arch = "x86_64")]
        if key.isa().ends_with("avx512")
            && let Some(wide) = WideKey::new(&hash_key)
        {
            return Self::Wide(wide, Zeroizing::new(0));
        }
        Self::Narrow(GHash::new((&*hash_key).into()))
    }

    /// Reads `bytes`, and zeros up to a whole block.
    pub fn update_padded(&mut self, bytes: &[u8]) {
        match self {
            Self::Narrow(hash) => hash.update_padded(bytes),
            #[cfg(target_arch = "x86_64")]
            Self::Wide(key, state) => **state = key.update(**state, bytes),
        }
    }

    /// Reads the lengths of the associated data and the ciphertext, and gives the hash.
    pub fn finish(mut self, lens: [usize; 2]) -> Block {
        self.update_padded(lens.map(|len| ((len as u64) << 3).to_be_bytes()).as_flattened());
        match self {
            Self::Narrow(hash) => hash.finalize().into(),
            #[cfg(target_arch = "x86_64")]
            Self::Wide(_, state) => state.to_be_bytes(),
        }
    }
}
