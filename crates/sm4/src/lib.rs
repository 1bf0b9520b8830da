//! SM4 (GM/T 0002) and its modes. Every back end is constant time, the key schedule too, and the fastest that
//! the CPU has is chosen at run time.
//!
//! **Use [`Gcm`] unless a partner dictates otherwise.** [`Ecb`], CBC, [`Ctr`] and [`Xts`] do not authenticate:
//! altered ciphertext decrypts, without an error, to altered plaintext.
//!
//! ```
//! use smaccel_sm4::Gcm;
//!
//! let cipher = Gcm::from_bytes(b"a 16-byte secret")?;
//! let nonce = [0; 12]; // never use one twice with the same key
//! let sealed = cipher.seal(&nonce, b"header", b"payload")?;
//! assert_eq!(cipher.open(&nonce, b"header", &sealed)?, b"payload");
//! # Ok::<(), smaccel_sm4::Error>(())
//! ```
//!
//! [`Sm4`] has the `cipher` crate's traits, so it replaces RustCrypto's `sm4::Sm4`, and CFB, OFB, CCM and CMAC
//! come from their own crates. [`Gcm`] has the `aead` crate's.

#![no_std]

extern crate alloc;

#[allow(missing_docs)]
mod backend;
mod cbc;
mod ctr;
mod data;
mod ecb;
mod gcm;
mod gf128;
#[cfg(target_arch = "x86_64")]
mod ghash_wide;
mod hash_key;
mod key;
mod packets;
mod padding;
mod raw_mode;
mod traits;
mod xts;

pub use cbc::{CbcDecryptor, CbcEncryptor};
pub use ctr::Ctr;
pub use data::Data;
pub use ecb::Ecb;
pub use gcm::Gcm;
pub use key::Sm4;
pub use packets::{Mode, Packet};
pub use smaccel_base::{Error, ErrorKind};
pub use xts::{Xts, XtsStandard};
pub use {aead, cipher};

#[doc(hidden)]
pub mod internals {
    pub use crate::backend::{Backend, KEY_CONSTANTS, KEY_MASKS, substitute};
    pub use crate::gcm::check_lens as check_gcm_lens;
    pub use crate::packets::{Checked, Outcome, PacketCipher, Segment, Task, Threads};
    pub use crate::raw_mode::RawMode;
}

/// The cipher's block, and an IV, in bytes.
pub const BLOCK_LEN: usize = 16;

type Block = [u8; BLOCK_LEN];

/// Modes that staging blocks on the stack take this many at once: the widest back end's stride.
const BUFFER_BLOCKS: usize = 64;
const BUFFER_LEN: usize = BUFFER_BLOCKS * BLOCK_LEN;

type BlockBuffer = [Block; BUFFER_BLOCKS];
