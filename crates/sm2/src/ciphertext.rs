//! Ciphertexts, in the layouts that partners use.

use alloc::vec::Vec;
use core::fmt;

use der::asn1::{OctetStringRef, UintRef};
use der::{Decode, Encode, Sequence};
use smaccel_base::internals::{debug_bytes, is_all_zero};
use smaccel_curve::internals::sm2::Point;

use crate::protocol::encrypt::check_message_len;
use crate::signature_format::fixed_width;
use crate::{Error, sdf};

pub(crate) const TAG_LEN: usize = 32;

/// The order and framing of a ciphertext's point C1, masked message C2 and tag C3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// The standard's.
    C1C3C2,
    /// The 2010 draft's, and Bouncy Castle's default.
    C1C2C3,
    /// GM/T 0009's `SEQUENCE { x, y, C3, C2 }`, which OpenSSL and GmSSL use.
    Der,
    /// `SEQUENCE { x, y, C2, C3 }`, as sm-crypto-v2 writes the 2010 draft's order.
    DerC1C2C3,
    /// The structure of tokens and HSMs (GM/T 0016 and 0018): x and y, each right-aligned in 64 bytes, C3, the
    /// length of C2 in four little-endian bytes, and C2. Reading also takes a big-endian length, and the zeros
    /// that fill a device's buffer.
    Sdf,
}

/// How a raw layout writes C1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PointForm {
    /// `04 ‖ x ‖ y`.
    Uncompressed,
    /// `02` or `03`, then `x`.
    Compressed,
    /// `x ‖ y`, as sm-crypto writes it.
    Bare,
}

/// An encrypted message.
///
/// ```
/// use smaccel_sm2::{Ciphertext, Layout, PrivateKey};
///
/// let key = PrivateKey::generate();
/// let from_java = key.public_key().encrypt(b"card number")?.to_bytes(Layout::C1C2C3);
/// let for_openssl = Ciphertext::from_bytes(&from_java, Layout::C1C2C3)?.to_der();
/// assert_eq!(key.decrypt(&Ciphertext::from_der(&for_openssl)?)?, b"card number");
/// # Ok::<(), smaccel_sm2::Error>(())
/// ```
#[derive(Clone)]
pub struct Ciphertext {
    pub(crate) c1: Point,
    /// C2 and C3 in the order that they were read, so that decryption can recognise the other order.
    pub(crate) body: Vec<u8>,
    /// The body's order. `Der` stands for C3 first, where the framing rules out the other order.
    pub(crate) layout: Layout,
}

#[derive(Sequence)]
struct DerCiphertext<'a> {
    x: UintRef<'a>,
    y: UintRef<'a>,
    first: &'a OctetStringRef,
    second: &'a OctetStringRef,
}

impl Ciphertext {
    /// Reads a ciphertext, and validates its point. In a raw layout the point may have any form: the curve's
    /// equation tells whether it lacks its first byte.
    ///
    /// # Errors
    ///
    /// [`Error::ExpectedDer`], [`Error::UnexpectedDer`] or [`Error::SwappedLayout`] if the bytes plainly have
    /// another layout. The two raw layouts look alike until they are decrypted, as do the two in DER when the
    /// message has 32 bytes.
    pub fn from_bytes(bytes: &[u8], layout: Layout) -> Result<Self, Error> {
        let misnamed =
            |error| if DerCiphertext::from_der(bytes).is_ok() { Error::UnexpectedDer } else { error };
        let ciphertext = match layout {
            Layout::Der | Layout::DerC1C2C3 => read_der(bytes, layout)
                .map_err(|error| if read_raw(bytes).is_ok() { Error::ExpectedDer } else { error })?,
            Layout::Sdf => read_sdf(bytes).map_err(misnamed)?,
            Layout::C1C3C2 | Layout::C1C2C3 => {
                read_raw(bytes).map(|(c1, body)| Self { c1, body: body.into(), layout }).map_err(misnamed)?
            }
        };
        let message_len = ciphertext.body.len().checked_sub(TAG_LEN).filter(|&len| len > 0);
        check_message_len(message_len.ok_or(Error::WrongLength)?).map(|_| ciphertext)
    }

    /// The ciphertext in `layout`, with an uncompressed point.
    pub fn to_bytes(&self, layout: Layout) -> Vec<u8> {
        self.to_bytes_with_form(layout, PointForm::Uncompressed)
    }

    /// The ciphertext in `layout`. Only the raw layouts have more than one `form` of point.
    pub fn to_bytes_with_form(&self, layout: Layout, form: PointForm) -> Vec<u8> {
        let (c2, c3) = self.c2_and_c3();
        let c1 = match form {
            PointForm::Uncompressed => &self.c1.to_bytes()[..],
            PointForm::Compressed => &self.c1.to_compressed_bytes(),
            PointForm::Bare => &self.c1.to_bytes()[1..],
        };
        match layout {
            Layout::C1C3C2 => [c1, c3, c2].concat(),
            Layout::C1C2C3 => [c1, c2, c3].concat(),
            Layout::Der => write_der(&self.c1, c3, c2),
            Layout::DerC1C2C3 => write_der(&self.c1, c2, c3),
            Layout::Sdf => {
                let point = sdf::widened(self.c1.to_coordinates());
                [&point[..], c3, &(c2.len() as u32).to_le_bytes(), c2].concat()
            }
        }
    }

    /// Reads [`Layout::Der`].
    pub fn from_der(der: &[u8]) -> Result<Self, Error> {
        Self::from_bytes(der, Layout::Der)
    }

    /// The ciphertext in [`Layout::Der`].
    pub fn to_der(&self) -> Vec<u8> {
        self.to_bytes(Layout::Der)
    }

    pub(crate) fn c2_and_c3(&self) -> (&[u8], &[u8]) {
        self.split(self.layout != Layout::C1C2C3)
    }

    /// C2 and C3, if the other order was meant.
    pub(crate) fn swapped(&self) -> Option<(&[u8], &[u8])> {
        (self.layout != Layout::Der).then(|| self.split(self.layout == Layout::C1C2C3))
    }

    fn split(&self, tag_is_first: bool) -> (&[u8], &[u8]) {
        match tag_is_first {
            true => (&self.body[TAG_LEN..], &self.body[..TAG_LEN]),
            false => self.body.split_at(self.body.len() - TAG_LEN),
        }
    }
}

fn read_raw(bytes: &[u8]) -> Result<(Point, &[u8]), Error> {
    let read = |len| {
        bytes
            .split_at_checked(len)
            .ok_or(Error::WrongLength)
            .and_then(|(c1, body)| Ok((Point::from_bytes(c1)?, body)))
    };
    // A bare x may begin with any byte, but misread bytes never satisfy the curve's equation.
    read(64).or_else(|as_bare| match bytes.first() {
        Some(2 | 3) => read(33),
        Some(4 | 6 | 7) => read(65),
        _ => Err(as_bare),
    })
}

fn read_der(bytes: &[u8], layout: Layout) -> Result<Ciphertext, Error> {
    let DerCiphertext { x, y, first, second } =
        DerCiphertext::from_der(bytes).map_err(|_| Error::MalformedDer)?;
    let (c3, c2) = if layout == Layout::Der { (first, second) } else { (second, first) };
    let (c3, c2) = (c3.as_bytes(), c2.as_bytes());
    let layout = match (c3.len(), c2.len()) {
        (TAG_LEN, TAG_LEN) => Layout::C1C3C2,
        (TAG_LEN, _) => Layout::Der,
        (1.., TAG_LEN) => return Err(Error::SwappedLayout),
        _ => return Err(Error::MalformedDer),
    };
    let c1 = Point::from_bytes([fixed_width(x)?, fixed_width(y)?].as_flattened())?;
    Ok(Ciphertext { c1, body: [c3, c2].concat(), layout })
}

fn write_der(c1: &Point, first: &[u8], second: &[u8]) -> Vec<u8> {
    let [x, y] = c1.to_coordinates();
    let encode = || {
        DerCiphertext {
            x: UintRef::new(&x)?,
            y: UintRef::new(&y)?,
            first: OctetStringRef::new(first)?,
            second: OctetStringRef::new(second)?,
        }
        .to_der()
    };
    encode().expect("every message is short enough for DER")
}

fn read_sdf(bytes: &[u8]) -> Result<Ciphertext, Error> {
    let (point, rest) = bytes.split_first_chunk().ok_or(Error::WrongLength)?;
    let (c3, rest) = rest.split_first_chunk::<TAG_LEN>().ok_or(Error::WrongLength)?;
    let (len, rest) = rest.split_first_chunk().ok_or(Error::WrongLength)?;
    let c1 = Point::from_bytes(sdf::narrowed(point)?.as_flattened())?;
    let c2 = [u32::from_le_bytes(*len), u32::from_be_bytes(*len)].into_iter().find_map(|len| {
        let (c2, filling) = rest.split_at_checked(len as usize)?;
        is_all_zero(filling).then_some(c2)
    });
    Ok(Ciphertext { c1, body: [c3, c2.ok_or(Error::WrongLength)?].concat(), layout: Layout::Der })
}

/// The layout that either was read from does not count.
impl PartialEq for Ciphertext {
    fn eq(&self, other: &Self) -> bool {
        self.c1 == other.c1 && self.c2_and_c3() == other.c2_and_c3()
    }
}

impl Eq for Ciphertext {}

impl fmt::Debug for Ciphertext {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_bytes(formatter, "Ciphertext", &self.to_bytes(Layout::C1C3C2))
    }
}
