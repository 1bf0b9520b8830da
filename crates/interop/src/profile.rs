//! Partners' dialects.

use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use smaccel_sm2::{self as sm2, DEFAULT_IDENTITY, Layout, PointForm};
use smaccel_sm9::encrypt::Cipher;
use smaccel_sm9::{encrypt, sign};

use crate::encoded_signature::encode_sm2;
use crate::{Bytes, Error, sdf};

/// What a partner's library does by default. One that lacks SM9 has the standard's there.
///
/// ```
/// use smaccel_interop::Profile;
///
/// let partner: Profile = "sm-crypto".parse()?;
/// let key = smaccel_sm2::PrivateKey::generate();
/// let sent = partner.write_sm2_ciphertext(&key.public_key().encrypt(b"card number")?);
/// assert_eq!(key.decrypt(&partner.read_sm2_ciphertext(&sent)?)?, b"card number");
/// # Ok::<(), smaccel_interop::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// `standard`, or `gmsm`: GM/T 0003, 0009 and 0080, which the Go library gmsm follows.
    #[default]
    Standard,
    /// `openssl3`, or `openssl`: OpenSSL 3, whose signer identity is empty.
    OpenSsl3,
    /// `openssl4`.
    OpenSsl4,
    /// `gmssl`: GmSSL 3.2, which tags SM9's ciphertexts with HMAC.
    GmSsl,
    /// `gmssl3.1`: the same, with older labels on encrypted SM9 keys.
    GmSsl31,
    /// `bouncycastle`, or `bc`.
    BouncyCastle,
    /// `sm-crypto`, the JavaScript library.
    SmCrypto,
    /// `sdf`, or `skf`: the structures of HSMs (GM/T 0018) and tokens (GM/T 0016).
    Sdf,
    /// `tjfoc`: the Go library tjfoc/gmsm, whose compressed public keys begin with `00` or `01`.
    Tjfoc,
}

/// How a signature is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SignatureFormat {
    /// As `to_der` does.
    Der,
    /// As `to_bytes` does.
    Raw,
    /// SM2's r and s, each right-aligned in 64 bytes, as in GM/T 0016 and 0018.
    Sdf,
}

impl SignatureFormat {
    /// Reads an SM2 signature in this format.
    pub fn read_sm2(self, bytes: &[u8]) -> Result<sm2::Signature, Error> {
        match self {
            Self::Der => sm2::Signature::from_der(bytes),
            Self::Raw => sm2::Signature::from_bytes(bytes),
            Self::Sdf => sdf::read_signature(bytes),
        }
    }

    /// Writes an SM2 signature in this format.
    pub fn write_sm2(self, signature: &sm2::Signature) -> Vec<u8> {
        encode_sm2(self, signature).to_vec()
    }
}

impl Profile {
    /// Every profile.
    pub const ALL: &[Self] = &[
        Self::Standard,
        Self::OpenSsl3,
        Self::OpenSsl4,
        Self::GmSsl,
        Self::GmSsl31,
        Self::BouncyCastle,
        Self::SmCrypto,
        Self::Sdf,
        Self::Tjfoc,
    ];

    /// The name that it is shown by, then any others that parse as it.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Standard => &["standard", "gmsm"],
            Self::OpenSsl3 => &["openssl3", "openssl"],
            Self::OpenSsl4 => &["openssl4"],
            Self::GmSsl => &["gmssl"],
            Self::GmSsl31 => &["gmssl3.1"],
            Self::BouncyCastle => &["bouncycastle", "bouncy-castle", "bc"],
            Self::SmCrypto => &["sm-crypto"],
            Self::Sdf => &["sdf", "skf"],
            Self::Tjfoc => &["tjfoc"],
        }
    }

    /// The signer identity, for a key's `with_identity`.
    pub fn sm2_identity(self) -> &'static [u8] {
        if self == Self::OpenSsl3 { b"" } else { DEFAULT_IDENTITY }
    }

    /// How it writes an SM2 signature. Every partner writes SM9's in DER.
    pub fn sm2_signature_format(self) -> SignatureFormat {
        match self {
            Self::SmCrypto => SignatureFormat::Raw,
            Self::Sdf => SignatureFormat::Sdf,
            _ => SignatureFormat::Der,
        }
    }

    /// The order and framing of an SM2 ciphertext.
    pub fn sm2_layout(self) -> Layout {
        match self {
            Self::Standard | Self::SmCrypto | Self::Tjfoc => Layout::C1C3C2,
            Self::Sdf => Layout::Sdf,
            Self::BouncyCastle => Layout::C1C2C3,
            Self::OpenSsl3 | Self::OpenSsl4 | Self::GmSsl | Self::GmSsl31 => Layout::Der,
        }
    }

    /// The form of an SM2 ciphertext's point.
    pub fn sm2_point_form(self) -> PointForm {
        if self == Self::SmCrypto { PointForm::Bare } else { PointForm::Uncompressed }
    }

    /// The cipher to give SM9's `encrypt_with_cipher`. It is one of the
    /// [stream ciphers, which leak](smaccel_sm9::encrypt#the-stream-ciphers-leak) unless the reader insists on a length.
    pub fn sm9_cipher(self) -> Cipher {
        if matches!(self, Self::GmSsl | Self::GmSsl31) { Cipher::StreamHmac } else { Cipher::Stream }
    }

    /// Reads an SM2 public key from this partner: a point in any standard form, or a token's structure.
    pub fn read_sm2_public_key(self, bytes: &[u8]) -> Result<sm2::PublicKey, Error> {
        match bytes {
            [parity @ (0 | 1), x @ ..] if self == Self::Tjfoc && x.len() == 32 => {
                sm2::PublicKey::from_bytes(&Bytes::new([&[2 + parity], x].concat()))
            }
            _ if sdf::is_key(bytes) => sdf::read_public_key(bytes),
            _ => sm2::PublicKey::from_bytes(bytes),
        }
    }

    /// Reads an SM2 signature from this partner.
    pub fn read_sm2_signature(self, bytes: &[u8]) -> Result<sm2::Signature, Error> {
        self.sm2_signature_format().read_sm2(bytes)
    }

    /// Writes an SM2 signature for this partner.
    pub fn write_sm2_signature(self, signature: &sm2::Signature) -> Vec<u8> {
        self.sm2_signature_format().write_sm2(signature)
    }

    /// Reads an SM2 ciphertext from this partner.
    pub fn read_sm2_ciphertext(self, bytes: &[u8]) -> Result<sm2::Ciphertext, Error> {
        sm2::Ciphertext::from_bytes(bytes, self.sm2_layout())
    }

    /// Writes an SM2 ciphertext for this partner.
    pub fn write_sm2_ciphertext(self, ciphertext: &sm2::Ciphertext) -> Vec<u8> {
        ciphertext.to_bytes_with_form(self.sm2_layout(), self.sm2_point_form())
    }

    /// Reads an SM9 signature from this partner.
    pub fn read_sm9_signature(self, bytes: &[u8]) -> Result<sign::Signature, Error> {
        sign::Signature::from_der(bytes)
    }

    /// Writes an SM9 signature for this partner.
    pub fn write_sm9_signature(self, signature: &sign::Signature) -> Vec<u8> {
        signature.to_der()
    }

    /// Reads an SM9 ciphertext from this partner, with [its cipher](Self::sm9_cipher). Give it to `decrypt_exact`.
    pub fn read_sm9_ciphertext(self, bytes: &[u8]) -> Result<encrypt::Ciphertext, Error> {
        encrypt::Ciphertext::from_der_with_cipher(bytes, self.sm9_cipher())
    }

    /// Writes an SM9 ciphertext for this partner.
    ///
    /// # Errors
    ///
    /// [`Error::WrongCipher`] unless it was made with [`sm9_cipher`](Self::sm9_cipher).
    pub fn write_sm9_ciphertext(self, ciphertext: &encrypt::Ciphertext) -> Result<Vec<u8>, Error> {
        (ciphertext.cipher() == self.sm9_cipher()).then(|| ciphertext.to_der()).ok_or(Error::WrongCipher)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.names()[0])
    }
}

/// In either case.
impl FromStr for Profile {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let is_named = |profile: &&Self| profile.names().iter().any(|known| known.eq_ignore_ascii_case(name));
        Self::ALL.iter().find(is_named).copied().ok_or(Error::UnknownProfile)
    }
}
