//! Keys in SEC1, PKCS#8 and SubjectPublicKeyInfo.

use der::asn1::{AnyRef, BitStringRef, ObjectIdentifier, OctetStringRef, UintRef};
use der::{Decode, Document, SecretDocument, Sequence};
use pkcs8::spki::{self, AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};
use pkcs8::{EncodePrivateKey, EncodePublicKey, PrivateKeyInfoRef};
use sec1::{EcParameters, EcPrivateKey};
use smaccel_curve::internals::Ring;
use smaccel_curve::internals::sm2::{B, Fp, Point, Scalar};

use crate::signature_format::fixed_width;
use crate::{Error, PrivateKey, PublicKey};

const EC_PUBLIC_KEY: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
const PRIME_FIELD: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.1.1");
const SM2: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.156.10197.1.301");

/// `sec1`'s type reads only named curves, and Bouncy Castle may spell the curve out.
#[derive(Sequence)]
struct AnyCurvePrivateKey<'a> {
    version: u8,
    private_key: &'a OctetStringRef,
    #[asn1(context_specific = "0", optional = "true")]
    curve: Option<AnyRef<'a>>,
    #[asn1(context_specific = "1", optional = "true")]
    public_key: Option<BitStringRef<'a>>,
}

#[derive(Sequence)]
struct ExplicitCurve<'a> {
    version: u8,
    field: PrimeField<'a>,
    equation: Equation<'a>,
    generator: &'a OctetStringRef,
    order: UintRef<'a>,
    cofactor: Option<u8>,
}

#[derive(Sequence)]
struct PrimeField<'a> {
    kind: ObjectIdentifier,
    prime: UintRef<'a>,
}

#[derive(Sequence)]
struct Equation<'a> {
    a: &'a OctetStringRef,
    b: &'a OctetStringRef,
    seed: Option<BitStringRef<'a>>,
}

impl ExplicitCurve<'_> {
    fn is_sm2(&self) -> bool {
        // Both moduli are odd, so setting the last bit of their −1 gives them.
        let modulus = |mut minus_one: [u8; 32]| {
            minus_one[31] |= 1;
            Ok(minus_one)
        };
        self.field.kind == PRIME_FIELD
            && fixed_width(self.field.prime) == modulus(Fp::ONE.neg().to_bytes())
            && self.equation.a.as_bytes() == Fp::ONE.times(3).neg().to_bytes()
            && self.equation.b.as_bytes() == B.to_bytes()
            && Point::from_bytes(self.generator.as_bytes()).is_ok_and(|point| point == Point::GENERATOR)
            && fixed_width(self.order) == modulus(Scalar::ONE.neg().to_bytes())
            && self.cofactor.unwrap_or(1) == 1
    }
}

fn check_curve(curve: AnyRef<'_>) -> Result<(), Error> {
    let is_sm2 =
        curve.decode_as() == Ok(SM2) || curve.decode_as().is_ok_and(|c: ExplicitCurve<'_>| c.is_sm2());
    is_sm2.then_some(()).ok_or(Error::WrongKeyType)
}

/// Some tools name the curve as the algorithm too.
fn check_algorithm(algorithm: AlgorithmIdentifierRef<'_>) -> Result<(), Error> {
    match (algorithm.oid, algorithm.parameters) {
        (EC_PUBLIC_KEY | SM2, Some(curve)) => check_curve(curve),
        _ => Err(Error::WrongKeyType),
    }
}

fn algorithm() -> AlgorithmIdentifierRef<'static> {
    AlgorithmIdentifierRef { oid: EC_PUBLIC_KEY, parameters: Some((&SM2).into()) }
}

fn read_point(bits: BitStringRef<'_>) -> Result<PublicKey, Error> {
    PublicKey::from_bytes(bits.as_bytes().ok_or(Error::MalformedDer)?)
}

pub fn read_sec1(der: &[u8]) -> Result<PrivateKey, Error> {
    let fields = AnyCurvePrivateKey::from_der(der).ok().filter(|fields| fields.version == 1);
    let fields = fields.ok_or(Error::MalformedDer)?;
    fields.curve.map_or(Ok(()), check_curve)?;
    let key = PrivateKey::from_integer_bytes(fields.private_key.as_bytes())?;
    with_stated_point(key, fields.public_key)
}

fn with_stated_point(key: PrivateKey, stated: Option<BitStringRef<'_>>) -> Result<PrivateKey, Error> {
    match stated.map(read_point).transpose()? {
        Some(stated) if stated.point != key.public.point => Err(Error::KeyMismatch),
        _ => Ok(key),
    }
}

/// Version 2 states a public key of its own, beside SEC1's.
pub fn read_pkcs8(info: &PrivateKeyInfoRef<'_>) -> Result<PrivateKey, Error> {
    check_algorithm(info.algorithm)?;
    with_stated_point(read_sec1(info.private_key.as_bytes())?, info.public_key)
}

pub fn read_spki(info: &SubjectPublicKeyInfoRef<'_>) -> Result<PublicKey, Error> {
    check_algorithm(info.algorithm)?;
    read_point(info.subject_public_key)
}

/// It names the curve inside PKCS#8 too, which GmSSL needs.
pub fn write_sec1(key: &PrivateKey) -> der::Result<SecretDocument> {
    SecretDocument::encode_msg(&EcPrivateKey {
        private_key: &*key.to_bytes(),
        parameters: Some(EcParameters::NamedCurve(SM2)),
        public_key: Some(&key.public.to_bytes()),
    })
}

impl EncodePrivateKey for PrivateKey {
    fn to_pkcs8_der(&self) -> pkcs8::Result<SecretDocument> {
        PrivateKeyInfoRef::new(algorithm(), OctetStringRef::new(write_sec1(self)?.as_bytes())?).try_into()
    }
}

impl EncodePublicKey for PublicKey {
    fn to_public_key_der(&self) -> spki::Result<Document> {
        let point = self.to_bytes();
        let subject_public_key = BitStringRef::from_bytes(&point)?;
        SubjectPublicKeyInfoRef { algorithm: algorithm(), subject_public_key }.try_into()
    }
}

impl TryFrom<PrivateKeyInfoRef<'_>> for PrivateKey {
    type Error = pkcs8::Error;

    fn try_from(info: PrivateKeyInfoRef<'_>) -> pkcs8::Result<Self> {
        read_pkcs8(&info).map_err(|_| pkcs8::KeyError::Invalid.into())
    }
}

impl TryFrom<SubjectPublicKeyInfoRef<'_>> for PublicKey {
    type Error = spki::Error;

    fn try_from(info: SubjectPublicKeyInfoRef<'_>) -> spki::Result<Self> {
        read_spki(&info).map_err(|_| spki::Error::KeyMalformed)
    }
}
