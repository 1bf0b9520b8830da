//! A key as it is stored.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use rand_core::CryptoRng;
use smaccel_base::internals::Seed;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use crate::outline::{is_cut_short, may_be_cut_short};
use crate::{Bytes, Doubt, Error, KeyForm, Profile, password, pem, sm9_keys, text};

/// One key in 2^32 has more leading zeros than this leaves room for.
const FEWEST_DIGITS: usize = 56;

/// A type of key that a [`KeyFile`] can hold: SM2's private and public keys, and SM9's master, master public and
/// user keys. No other type can implement it.
pub trait Key: Stored {}

impl<K: Stored> Key for K {}

pub trait Stored: Sized {
    fn read(file: &KeyFile) -> Result<Self, Error>;
    fn write(&self, profile: Profile) -> KeyFile;
}

/// A key as it is stored. It is wiped on drop, and not shown by `Debug`.
///
/// ```
/// use smaccel_interop::{KeyFile, Profile};
/// use smaccel_sm9::sign::MasterKey;
///
/// let master = MasterKey::generate();
/// let pem = KeyFile::new(&master, Profile::GmSsl).encrypt(b"a long passphrase", Profile::GmSsl)?.to_text();
///
/// let loaded: MasterKey = KeyFile::parse(pem.as_bytes())?.decrypt(b"a long passphrase")?.key()?;
/// assert_eq!(loaded.public_key(), master.public_key());
/// # Ok::<(), smaccel_interop::Error>(())
/// ```
///
/// No file records an SM2 signer identity or an SM9 `hid`: a key that is read has the defaults.
#[derive(Clone)]
pub struct KeyFile {
    pub(crate) bytes: Bytes,
    pub(crate) form: KeyForm,
    /// Set where a partner's differs from the form's own.
    pub(crate) label: Option<&'static str>,
    /// Its length in hexadecimal, if it was text. An integer may be short there; raw bytes may not.
    pub(crate) digits: Option<usize>,
}

impl KeyFile {
    /// The most bytes that [`parse`](Self::parse) takes.
    pub const MAX_LEN: usize = 1 << 20;

    /// Finds the key in a file: in PEM, DER, Base64, hexadecimal or raw bytes. Text may have CRLF, a byte-order
    /// mark, quotation marks, JSON's escapes, and other text around it. Of several PEM blocks it takes the private key, or else the public key, or
    /// else the first certificate.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        if file.len() > Self::MAX_LEN {
            return Err(Error::FileTooLarge);
        }
        // Comments around a PEM block may be in any encoding.
        let lossy = Zeroizing::new(String::from_utf8_lossy(file).into_owned());
        if pem::is_pem(&lossy) {
            let (label, der) = pem::read(&lossy)?;
            let found =
                Self { label: sm9_keys::LABELS.into_iter().find(|known| *known == label), ..Self::of(der) };
            return match found.form {
                KeyForm::Bare if crate::structure::fields(&found.bytes).is_ok() => Err(Error::WrongKeyType),
                KeyForm::Bare => Err(Error::MalformedDer),
                _ => Ok(found),
            };
        }
        let found = match text::as_text(file) {
            Some(text) => match text::decode(text, true) {
                Ok(decoded) => Self { digits: Some(decoded.digits), ..Self::of(decoded.bytes) },
                Err(Error::MalformedText) => return Err(Error::NoKey),
                Err(error) => return Err(error),
            },
            None if text::is_utf16(file) => return Err(Error::NoKey),
            None => Self::of(file.to_vec().into()),
        };
        match (found.form, found.bytes.len()) {
            (KeyForm::Bare, 0 | 134..) => Err(Error::NoKey),
            _ => Ok(found),
        }
    }

    pub(crate) fn of(bytes: Bytes) -> Self {
        Self { form: KeyForm::of(&bytes), bytes, label: None, digits: None }
    }

    /// Refuses a bare secret that is plainly the start of something longer.
    pub(crate) fn check_is_whole(&self) -> Result<(), Error> {
        match self.digits {
            _ if self.bytes.len() <= 32 && is_cut_short(&self.bytes) => Err(Error::TruncatedDer),
            Some(..FEWEST_DIGITS) => Err(Error::ShortKey),
            _ => Ok(()),
        }
    }

    /// A bare secret's 32 bytes: with its leading zeros, and without Java's extra one.
    pub(crate) fn integer(&self) -> Result<Zeroizing<[u8; 32]>, Error> {
        let digits = match &self.bytes[..] {
            [0, digits @ ..] if digits.len() == 32 => digits,
            digits if digits.len() == 32 || digits.len() < 32 && self.digits.is_some() => digits,
            _ => return Err(Error::WrongLength),
        };
        let mut padded = Zeroizing::new([0; 32]);
        padded[32 - digits.len()..].copy_from_slice(digits);
        Ok(padded)
    }

    /// Another reading of a file that reads as a private or a master key, if it has one. Only bare keys do.
    ///
    /// ```
    /// use smaccel_interop::{Doubt, KeyFile};
    ///
    /// assert_eq!(KeyFile::parse("7".repeat(62).as_bytes())?.doubt(), Some(Doubt::ShortInteger));
    /// # Ok::<(), smaccel_interop::Error>(())
    /// ```
    pub fn doubt(&self) -> Option<Doubt> {
        self.check_is_whole().and_then(|()| self.integer()).ok().filter(|_| self.form == KeyForm::Bare)?;
        match self.bytes.len() {
            33 => Profile::Tjfoc.read_sm2_public_key(&self.bytes).ok().map(|_| Doubt::TjfocPublicKey),
            _ if self.digits.is_some_and(|digits| digits < 64) => Some(Doubt::ShortInteger),
            _ => may_be_cut_short(&self.bytes).then_some(Doubt::StartOfDer),
        }
    }

    /// `key`, in the form that `profile` reads: PKCS#8 for a private key, and SubjectPublicKeyInfo or GmSSL's
    /// form for a public one. sm-crypto's keys are bare, and a token's public key is in its own structure.
    pub fn new<K: Key>(key: &K, profile: Profile) -> Self {
        key.write(profile)
    }

    /// The key, validated. A public key can also be taken from the file of a private one, unless that is bare.
    ///
    /// # Errors
    ///
    /// [`Error::PasswordNeeded`], [`Error::WrongKeyType`], or [`Error::MasterPublicKeyNeeded`] for an SM9 user key
    /// that needs [`user_key_under`](Self::user_key_under); otherwise, why the key is invalid.
    pub fn key<K: Key>(&self) -> Result<K, Error> {
        self.check_is_plain()?;
        K::read(self)
    }

    pub(crate) fn check_is_plain(&self) -> Result<(), Error> {
        if self.is_encrypted() { Err(Error::PasswordNeeded) } else { Ok(()) }
    }

    /// The structure that holds the key.
    pub fn form(&self) -> KeyForm {
        self.form
    }

    /// Whether it needs [`decrypt`](Self::decrypt).
    pub fn is_encrypted(&self) -> bool {
        self.form == KeyForm::EncryptedPkcs8
    }

    /// The same key without its password. A file that has none is returned as it is.
    ///
    /// # Errors
    ///
    /// [`Error::WrongPassword`], [`Error::UnsupportedEncryption`] or [`Error::TooManyIterations`].
    pub fn decrypt(&self, password: &[u8]) -> Result<Self, Error> {
        if !self.is_encrypted() {
            return Ok(self.clone());
        }
        let plain = Self::of(password::decrypt(&self.bytes, password)?);
        (plain.form == KeyForm::Pkcs8).then_some(plain).ok_or(Error::WrongPassword)
    }

    /// The same key under a password, by 600,000 iterations of PBKDF2: with AES-256 and SHA-256 for OpenSSL and
    /// Bouncy Castle, and otherwise with SM4 and SM3.
    ///
    /// # Errors
    ///
    /// [`Error::WrongKeyType`] unless the form is PKCS#8.
    #[cfg(feature = "std")]
    pub fn encrypt(&self, password: &[u8], profile: Profile) -> Result<Self, Error> {
        self.encrypt_with_seed(&Seed::from_os()?, password, profile)
    }

    /// Encrypts with a salt and an IV from `rng`.
    pub fn encrypt_with_rng<R: CryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        password: &[u8],
        profile: Profile,
    ) -> Result<Self, Error> {
        self.encrypt_with_seed(&Seed::from_rng(rng), password, profile)
    }

    fn encrypt_with_seed(&self, seed: &Seed, password: &[u8], profile: Profile) -> Result<Self, Error> {
        if self.form != KeyForm::Pkcs8 {
            return Err(Error::WrongKeyType);
        }
        let random = seed.streams(0).block(0, 0);
        let salt_and_iv = [random.as_chunks().0[0], random.as_chunks().0[1]];
        let label = sm9_keys::older_label(self).filter(|_| profile == Profile::GmSsl31);
        Ok(Self { label, ..Self::of(password::encrypt(&self.bytes, password, profile, salt_and_iv).into()) })
    }

    /// The DER, or the bytes of a key that has none.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        self.bytes.clone()
    }

    /// PEM, or a line of hexadecimal for a form that has no PEM label.
    #[doc(alias = "to_pem")]
    pub fn to_text(&self) -> Zeroizing<String> {
        match self.label.or(self.form.label()) {
            Some(label) => pem::write(label, &self.bytes),
            None => [&Zeroizing::new(base16ct::lower::encode_string(&self.bytes)), "\n"].concat().into(),
        }
    }
}

impl fmt::Debug for KeyFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("KeyFile").field("form", &self.form).finish_non_exhaustive()
    }
}

impl ZeroizeOnDrop for KeyFile {}
