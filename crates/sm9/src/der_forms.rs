//! The DER of GM/T 0080.

use alloc::vec::Vec;

use der::asn1::{BitStringRef, OctetStringRef, UintRef};
use der::{Decode, Encode, Sequence};
use smaccel_base::internals::{key_of, usable_key_len};
use zeroize::Zeroizing;

use crate::encrypt::{Cipher, Ciphertext, Encapsulation};
use crate::sign::Signature;
use crate::{Error, MasterKey, MasterPublicKey, Scheme, SharedKey, UserKey};

const ALWAYS_ENCODES: &str = "every value of this type is short enough for DER";

/// A signature's (h, S), or a key package's (K, C).
#[derive(Sequence)]
struct BytesAndPoint<'a> {
    bytes: &'a OctetStringRef,
    point: BitStringRef<'a>,
}

impl<'a> BytesAndPoint<'a> {
    fn read(der: &'a [u8]) -> Result<(&'a [u8], &'a [u8]), Error> {
        let fields = Self::from_der(der).map_err(|_| Error::MalformedDer)?;
        Ok((fields.bytes.as_bytes(), whole_bytes(fields.point)?))
    }

    fn new(bytes: &'a [u8], point: &'a [u8]) -> der::Result<Self> {
        Ok(Self { bytes: OctetStringRef::new(bytes)?, point: point.try_into()? })
    }
}

#[derive(Sequence)]
struct DerCiphertext<'a> {
    cipher: u8,
    c1: BitStringRef<'a>,
    c3: &'a OctetStringRef,
    c2: &'a OctetStringRef,
}

fn whole_bytes(bits: BitStringRef<'_>) -> Result<&[u8], Error> {
    bits.as_bytes().ok_or(Error::MalformedDer)
}

fn read_point(der: &[u8]) -> Result<&[u8], Error> {
    whole_bytes(BitStringRef::from_der(der).map_err(|_| Error::MalformedDer)?)
}

fn write_point(point: &[u8]) -> Vec<u8> {
    BitStringRef::from_bytes(point).and_then(|bits| bits.to_der()).expect(ALWAYS_ENCODES)
}

pub fn is_signature(bytes: &[u8]) -> bool {
    BytesAndPoint::read(bytes).is_ok()
}

pub fn is_ciphertext(bytes: &[u8]) -> bool {
    DerCiphertext::from_der(bytes).is_ok()
}

/// The DER form, without an allocation.
pub fn signature_der(signature: &Signature) -> [u8; 104] {
    let (bytes, mut der) = (signature.to_bytes(), [0; 104]);
    let fields = BytesAndPoint::new(&bytes[..32], &bytes[32..]);
    fields.and_then(|fields| fields.encode_to_slice(&mut der)).expect(ALWAYS_ENCODES);
    der
}

impl Signature {
    /// Reads and validates `SEQUENCE { h OCTET STRING, S BIT STRING }`, in strict DER.
    pub fn from_der(der: &[u8]) -> Result<Self, Error> {
        match BytesAndPoint::read(der) {
            Ok((h, s)) => Self::from_fields(h, s),
            Err(_) if Self::from_bytes(der).is_ok() => Err(Error::ExpectedDer),
            Err(error) => Err(error),
        }
    }

    /// The DER form, of 104 bytes, which gmsm and GmSSL use.
    pub fn to_der(&self) -> Vec<u8> {
        signature_der(self).into()
    }
}

impl Cipher {
    /// The standard's EnType.
    fn number(self) -> u8 {
        match self {
            Self::Stream | Self::StreamHmac => 0,
            Self::Sm4Ecb => 1,
            Self::Sm4Cbc => 2,
            Self::Sm4Ofb => 4,
            Self::Sm4Cfb => 8,
        }
    }
}

impl Ciphertext {
    /// Reads `SEQUENCE { EnType INTEGER, C1 BIT STRING, C3 OCTET STRING, C2 OCTET STRING }`, and validates the
    /// point. The cipher must be the stream, **which [leaks](crate::encrypt#the-stream-ciphers-leak)** unless it goes
    /// to [`decrypt_exact`](crate::UserKey::decrypt_exact).
    pub fn from_der(der: &[u8]) -> Result<Self, Error> {
        Self::from_der_with_cipher(der, Cipher::Stream)
    }

    /// The same for any cipher. A stream cipher [leaks](crate::encrypt#the-stream-ciphers-leak) unless the
    /// length is fixed too.
    ///
    /// # Errors
    ///
    /// [`Error::WrongCipher`] if EnType names another. The tag does not cover EnType, so it is never trusted.
    pub fn from_der_with_cipher(der: &[u8], cipher: Cipher) -> Result<Self, Error> {
        let Ok(fields) = DerCiphertext::from_der(der) else {
            return Err(Self::read_raw(der, cipher).map_or(Error::MalformedDer, |_| Error::ExpectedDer));
        };
        if fields.cipher != cipher.number() {
            return Err(Error::WrongCipher);
        }
        let c1 = Encapsulation::from_bytes(whole_bytes(fields.c1)?)?;
        Self::from_fields(c1, fields.c2.as_bytes(), fields.c3.as_bytes(), cipher)
    }

    /// The DER form.
    pub fn to_der(&self) -> Vec<u8> {
        let (cipher, c1) = (self.cipher.number(), self.c1.to_bytes());
        let encode = || {
            let (c3, c2) = (OctetStringRef::new(&self.c3)?, OctetStringRef::new(&self.c2)?);
            DerCiphertext { cipher, c1: BitStringRef::from_bytes(&c1)?, c3, c2 }.to_der()
        };
        encode().expect(ALWAYS_ENCODES)
    }
}

impl Encapsulation {
    /// Reads and validates a `BIT STRING`.
    pub fn from_der(der: &[u8]) -> Result<Self, Error> {
        Self::from_bytes(read_point(der)?)
    }

    /// The point, in a `BIT STRING`.
    pub fn to_der(&self) -> Vec<u8> {
        write_point(&self.to_bytes())
    }

    /// Reads a key package: `SEQUENCE { K OCTET STRING, C BIT STRING }`.
    pub fn from_key_package(der: &[u8]) -> Result<(SharedKey, Self), Error> {
        let (key, point) = BytesAndPoint::read(der)?;
        usable_key_len(key.len())?;
        Ok((key_of(key), Self::from_bytes(point)?))
    }

    /// The key package that a cryptographic module hands to its caller. **It holds `key` in the clear**: send a
    /// peer only the encapsulation.
    pub fn to_key_package(&self, key: &SharedKey) -> Zeroizing<Vec<u8>> {
        let point = self.to_bytes();
        BytesAndPoint::new(key.as_bytes(), &point)
            .and_then(|fields| fields.to_der())
            .expect(ALWAYS_ENCODES)
            .into()
    }
}

impl<S: Scheme> MasterKey<S> {
    /// Reads an `INTEGER`.
    pub fn from_der(der: &[u8]) -> Result<Self, Error> {
        let digits = UintRef::from_der(der).map_err(|_| Error::MalformedDer)?.as_bytes();
        let mut padded = Zeroizing::new([0; 32]);
        padded[32usize.checked_sub(digits.len()).ok_or(Error::OutOfRange)?..].copy_from_slice(digits);
        Self::from_bytes(&*padded)
    }

    /// The secret, as an `INTEGER`.
    pub fn to_der(&self) -> Zeroizing<Vec<u8>> {
        UintRef::new(&*self.to_bytes()).and_then(|integer| integer.to_der()).expect(ALWAYS_ENCODES).into()
    }
}

impl<S: Scheme> MasterPublicKey<S> {
    /// Reads and validates a `BIT STRING`.
    pub fn from_der(der: &[u8]) -> Result<Self, Error> {
        Self::from_bytes(read_point(der)?)
    }

    /// The point, in a `BIT STRING`.
    pub fn to_der(&self) -> Vec<u8> {
        write_point(&self.to_bytes())
    }
}

impl<S: Scheme> UserKey<S> {
    /// Reads and validates a `BIT STRING` that was issued under `master`.
    pub fn from_der(der: &[u8], master: &MasterPublicKey<S>) -> Result<Self, Error> {
        Self::from_bytes(read_point(der)?, master)
    }

    /// The point, in a `BIT STRING`.
    pub fn to_der(&self) -> Zeroizing<Vec<u8>> {
        write_point(&self.to_bytes()).into()
    }
}
