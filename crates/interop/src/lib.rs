//! Key files, and the dialects that other SM2 and SM9 libraries speak.
//!
//! A [`KeyFile`] reads a key in any common form, and writes one as a partner expects it. A [`Profile`] names the
//! partner.
//!
//! ```
//! use smaccel_interop::{KeyFile, Profile};
//! use smaccel_sm2::{PrivateKey, PublicKey};
//!
//! let partner = Profile::OpenSsl3;
//! let key = PrivateKey::generate().with_identity(partner.sm2_identity())?;
//! let pem = KeyFile::new(key.public_key(), partner).to_text();
//! let signature = partner.write_sm2_signature(&key.sign(b"pay 42"));
//!
//! let public: PublicKey = KeyFile::parse(pem.as_bytes())?.key()?;
//! public.with_identity(partner.sm2_identity())?.verify(b"pay 42", &partner.read_sm2_signature(&signature)?)?;
//! # Ok::<(), smaccel_interop::Error>(())
//! ```
//!
//! The `smaccel` crate includes this one as `smaccel::interop`.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod describe;
mod doubt;
mod encoded_signature;
mod key_file;
mod outline;
mod password;
mod pem;
mod profile;
mod sdf;
mod sm2_keys;
mod sm4_key;
mod sm9_keys;
mod structure;
mod text;

pub use describe::describe;
pub use doubt::Doubt;
pub use encoded_signature::EncodedSignature;
pub use key_file::{Key, KeyFile};
pub use profile::{Profile, SignatureFormat};
pub use sm4_key::Sm4KeyFile;
pub use smaccel_base::{Error, ErrorKind};
pub use structure::KeyForm;
pub use text::{decode_base64, decode_hex, decode_hex_integer, unarmor};

#[doc(hidden)]
pub mod internals {
    pub use crate::encoded_signature::{encode_sm2, inline_signature};
    pub use crate::outline::{Defect, mended};
}

/// Bytes that may be secret.
type Bytes = zeroize::Zeroizing<alloc::vec::Vec<u8>>;

const ALWAYS_ENCODES: &str = "a key is short, and its fields are valid";

fn malformed<E>(_: E) -> Error {
    Error::MalformedDer
}
