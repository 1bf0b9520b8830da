//! SM4's keys in files.

use core::fmt;

use smaccel_sm4::BLOCK_LEN;
use zeroize::ZeroizeOnDrop;

use crate::outline::is_cut_short;
use crate::{Bytes, Doubt, Error, KeyFile, text};

/// An SM4 key as it is stored. It is wiped on drop, and not shown by `Debug`.
///
/// ```
/// use smaccel_interop::Sm4KeyFile;
///
/// for file in ["k3Yq7wPz9LmN2xRb\r\n", "azNZcTd3UHo5TG1OMnhSYg==", "6b3359713777507a394c6d4e32785262\n"] {
///     assert_eq!(Sm4KeyFile::parse(file.as_bytes())?.as_bytes(), b"k3Yq7wPz9LmN2xRb");
/// }
/// # Ok::<(), smaccel_interop::Error>(())
/// ```
#[derive(Clone)]
pub struct Sm4KeyFile {
    key: Bytes,
    /// The file's own characters are the key.
    is_literal: bool,
}

impl Sm4KeyFile {
    /// Reads 16 raw bytes, a line of 16 characters, 32 hexadecimal digits, or Base64.
    ///
    /// # Errors
    ///
    /// [`Error::ShortTextKey`] or [`Error::TruncatedDer`] for 16 bytes that are plainly not a key;
    /// [`Error::CipherKeyLength`], [`Error::AmbiguousFile`] or [`Error::FileTooLarge`].
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        read(file, BLOCK_LEN)
    }

    /// Reads the 32 bytes of XTS's two keys, in the same forms. 32 hexadecimal digits are one key, and are refused.
    pub fn parse_xts(file: &[u8]) -> Result<Self, Error> {
        let keys = read(file, 2 * BLOCK_LEN)?;
        if keys.doubt().is_some() { Err(Error::CipherKeyLength) } else { Ok(keys) }
    }

    /// The key.
    pub fn as_bytes(&self) -> &[u8] {
        &self.key
    }

    /// Another reading of the file, if it has one.
    pub fn doubt(&self) -> Option<Doubt> {
        let is_hex = self.key.iter().fold(self.is_literal, |so_far, byte| so_far & byte.is_ascii_hexdigit());
        is_hex.then_some(Doubt::HalfSm4Key)
    }
}

fn read(file: &[u8], len: usize) -> Result<Sm4KeyFile, Error> {
    if file.len() > KeyFile::MAX_LEN {
        return Err(Error::FileTooLarge);
    }
    let (key, is_literal) = match text::as_text(file) {
        Some(text) if text.starts_with("-----BEGIN") => return Err(Error::WrongKeyType),
        Some(text) if file.len() == len && (text.ends_with(['\r', '\n']) || text.starts_with('\u{FEFF}')) => {
            return Err(Error::ShortTextKey);
        }
        Some(text) if file.len() != len => match text::unquoted(text) {
            line if line.len() == len && !line.contains(['\r', '\n']) => {
                (line.as_bytes().to_vec().into(), true)
            }
            _ => match text::decode(text, false) {
                Err(Error::MalformedText) => return Err(Error::CipherKeyLength),
                decoded => (decoded?.bytes, false),
            },
        },
        _ => (Bytes::new(file.into()), true),
    };
    match key.len() == len && !text::is_utf16(file) {
        true if is_cut_short(&key) => Err(Error::TruncatedDer),
        true => Ok(Sm4KeyFile { key, is_literal }),
        false => Err(Error::CipherKeyLength),
    }
}

impl fmt::Debug for Sm4KeyFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Sm4KeyFile").finish_non_exhaustive()
    }
}

impl ZeroizeOnDrop for Sm4KeyFile {}
