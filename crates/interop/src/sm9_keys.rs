//! SM9's keys in files. gmsm and GmSSL share one dialect, and Bouncy Castle has another.

use alloc::vec::Vec;

use der::asn1::{AnyRef, BitStringRef, ObjectIdentifier as Oid, OctetStringRef};
use der::{Decode, Encode, Tag, Tagged};
use pkcs8::PrivateKeyInfoRef;
use pkcs8::spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};
use smaccel_sm9::{MasterKey, MasterPublicKey, Scheme, UserKey};

use crate::key_file::Stored;
use crate::structure::{fields, public_key_info};
use crate::{ALWAYS_ENCODES, Bytes, Error, KeyFile, KeyForm, Profile, malformed};

const SM9: Oid = Oid::new_unwrap("1.2.156.10197.1.302");
const SIGNING: Oid = Oid::new_unwrap("1.2.156.10197.1.302.1");
const EXCHANGE: Oid = Oid::new_unwrap("1.2.156.10197.1.302.2");
const ENCRYPTION: Oid = Oid::new_unwrap("1.2.156.10197.1.302.3");

/// GmSSL's, for signing and then for encryption. From 3.2 on it keeps only the first pair.
pub const LABELS: [&str; 6] = [
    "SM9 SIGN MASTER PUBLIC KEY",
    "SM9 ENC MASTER PUBLIC KEY",
    "ENCRYPTED SM9 SIGN MASTER KEY",
    "ENCRYPTED SM9 ENC MASTER KEY",
    "ENCRYPTED SM9 SIGN PRIVATE KEY",
    "ENCRYPTED SM9 ENC PRIVATE KEY",
];

/// A scheme's default `hid` is also the last arc of its identifier.
fn own_oid<S: Scheme>() -> Oid {
    [SIGNING, EXCHANGE, ENCRYPTION][usize::from(S::DEFAULT_HID) - 1]
}

/// Partners have no keys just for exchange, and use encryption's.
fn written_oid<S: Scheme>(profile: Profile) -> Oid {
    if own_oid::<S>() == EXCHANGE && profile != Profile::Standard { ENCRYPTION } else { own_oid::<S>() }
}

/// The scheme: by itself, or as the parameter of SM9.
fn named_scheme(algorithm: AlgorithmIdentifierRef<'_>) -> Oid {
    algorithm.parameters_oid().ok().filter(|_| algorithm.oid == SM9).unwrap_or(algorithm.oid)
}

fn check_scheme<S: Scheme>(algorithm: AlgorithmIdentifierRef<'_>) -> Result<(), Error> {
    let accepted = [own_oid::<S>(), written_oid::<S>(Profile::GmSsl)];
    accepted.contains(&named_scheme(algorithm)).then_some(()).ok_or(Error::WrongKeyType)
}

/// The label that GmSSL 3.1 gives this PKCS#8 once it is encrypted.
pub fn older_label(file: &KeyFile) -> Option<&'static str> {
    let algorithm = PrivateKeyInfoRef::from_der(&file.bytes).ok()?.algorithm;
    let scheme = [SIGNING, ENCRYPTION].into_iter().position(|oid| oid == named_scheme(algorithm))?;
    Some(LABELS[if algorithm.oid == SM9 { 2 } else { 4 } + scheme])
}

/// What a PKCS#8 holds.
enum Private<'a, S: Scheme> {
    Master(MasterKey<S>),
    User(&'a [u8], Option<MasterPublicKey<S>>),
}

fn bits(field: AnyRef<'_>) -> Result<&[u8], Error> {
    field.decode_as().ok().and_then(|bits: BitStringRef<'_>| bits.as_bytes()).ok_or(Error::MalformedDer)
}

/// PKCS#8's version 2 states a master public key beside the one in the private key's own structure.
fn read_private<S: Scheme>(der: &[u8]) -> Result<Private<'_, S>, Error> {
    let info = PrivateKeyInfoRef::from_der(der).map_err(malformed)?;
    check_scheme::<S>(info.algorithm)?;
    let private = read_private_field(&info)?;
    let Some(stated) = info.public_key else { return Ok(private) };
    let own = match &private {
        Private::Master(master) => master.public_key(),
        Private::User(_, Some(public)) => public,
        Private::User(_, None) => return Ok(private),
    };
    let stated = MasterPublicKey::from_bytes(stated.raw_bytes());
    stated.is_ok_and(|stated| stated == *own).then_some(private).ok_or(Error::KeyMismatch)
}

fn read_private_field<'a, S: Scheme>(info: &PrivateKeyInfoRef<'a>) -> Result<Private<'a, S>, Error> {
    if let Ok(raw) = <&OctetStringRef>::from_der(info.private_key.as_bytes()) {
        return match raw.as_bytes() {
            secret if secret.len() == 32 => MasterKey::from_bytes(secret).map(Private::Master),
            point => Ok(Private::User(point, None)),
        };
    }
    let [secret, public] = fields(info.private_key.as_bytes())?[..] else { return Err(Error::MalformedDer) };
    let public = MasterPublicKey::from_bytes(bits(public)?)?;
    if secret.tag() != Tag::Integer {
        return Ok(Private::User(bits(secret)?, Some(public)));
    }
    let master = MasterKey::from_der(&Bytes::new(secret.to_der().map_err(malformed)?))?;
    (*master.public_key() == public).then_some(Private::Master(master)).ok_or(Error::KeyMismatch)
}

/// Bare bytes may be raw, or the DER of GM/T 0080.
fn either<K>(raw: Result<K, Error>, der: Result<K, Error>) -> Result<K, Error> {
    match (raw, der) {
        (Ok(_), Ok(_)) => Err(Error::AmbiguousFile),
        (raw, Err(Error::MalformedDer)) | (raw @ Ok(_), _) => raw,
        (_, der) => der,
    }
}

fn encoded(encode: impl FnOnce() -> der::Result<Vec<u8>>) -> Bytes {
    encode().expect(ALWAYS_ENCODES).into()
}

fn sequence(fields: &[&[u8]]) -> Bytes {
    encoded(|| fields.iter().map(|der| AnyRef::from_der(der)).collect::<der::Result<Vec<_>>>()?.to_der())
}

fn octets(raw: &[u8]) -> Bytes {
    encoded(|| OctetStringRef::new(raw)?.to_der())
}

fn pkcs8(oid: Oid, parameter: Option<&Oid>, key: &[u8]) -> KeyFile {
    let algorithm = AlgorithmIdentifierRef { oid, parameters: parameter.map(Into::into) };
    KeyFile::of(encoded(|| PrivateKeyInfoRef::new(algorithm, OctetStringRef::new(key)?).to_der()))
}

impl<S: Scheme> Stored for MasterKey<S> {
    fn read(file: &KeyFile) -> Result<Self, Error> {
        match file.form {
            KeyForm::Pkcs8 => match read_private(&file.bytes)? {
                Private::Master(master) => Ok(master),
                Private::User(..) => Err(Error::WrongKeyType),
            },
            KeyForm::Bare => {
                file.check_is_whole()?;
                let raw = file.integer().and_then(|integer| Self::from_bytes(&*integer));
                // An INTEGER's header accounts for missing bytes, so it is the better reading of a short file.
                match Self::from_der(&file.bytes) {
                    Ok(_) if file.bytes.len() < 28 => Err(Error::ShortKey),
                    der @ Ok(_) if file.bytes.len() < 32 => der,
                    der => either(raw, der),
                }
            }
            _ => Err(Error::WrongKeyType),
        }
    }

    fn write(&self, profile: Profile) -> KeyFile {
        let scheme = written_oid::<S>(profile);
        match profile {
            Profile::BouncyCastle => pkcs8(scheme, None, &octets(&*self.to_bytes())),
            _ => pkcs8(SM9, Some(&scheme), &sequence(&[&self.to_der(), &self.public_key().to_der()])),
        }
    }
}

impl<S: Scheme> Stored for MasterPublicKey<S> {
    fn read(file: &KeyFile) -> Result<Self, Error> {
        match file.form {
            KeyForm::Pkcs8 => match read_private(&file.bytes)? {
                Private::Master(master) => Ok(master.public_key().clone()),
                Private::User(_, public) => public.ok_or(Error::MasterPublicKeyNeeded),
            },
            KeyForm::Spki | KeyForm::Certificate => {
                let info = public_key_info(&file.bytes, file.form)?;
                check_scheme::<S>(info.algorithm)?;
                Self::from_bytes(info.subject_public_key.as_bytes().ok_or(Error::MalformedDer)?)
            }
            // Only the point's length tells signing from encryption.
            KeyForm::Sequence => Self::from_bytes(bits(fields(&file.bytes)?[0])?)
                .map_err(|error| if error == Error::WrongLength { Error::WrongKeyType } else { error }),
            KeyForm::Bare => either(Self::from_bytes(&file.bytes), Self::from_der(&file.bytes)),
            _ => Err(Error::WrongKeyType),
        }
    }

    fn write(&self, profile: Profile) -> KeyFile {
        let (oid, point) = (written_oid::<S>(profile), self.to_bytes());
        if profile == Profile::BouncyCastle || oid == EXCHANGE {
            let algorithm = AlgorithmIdentifierRef { oid, parameters: None };
            return KeyFile::of(encoded(|| {
                SubjectPublicKeyInfoRef { algorithm, subject_public_key: BitStringRef::from_bytes(&point)? }
                    .to_der()
            }));
        }
        KeyFile {
            label: Some(LABELS[usize::from(oid == ENCRYPTION)]),
            ..KeyFile::of(sequence(&[&self.to_der()]))
        }
    }
}

impl<S: Scheme> Stored for UserKey<S> {
    fn read(file: &KeyFile) -> Result<Self, Error> {
        read_user_key(file, None)
    }

    fn write(&self, profile: Profile) -> KeyFile {
        let key = match profile {
            Profile::BouncyCastle => octets(&self.to_bytes()),
            _ => sequence(&[&self.to_der(), &self.master_public_key().to_der()]),
        };
        pkcs8(written_oid::<S>(profile), None, &key)
    }
}

impl KeyFile {
    /// The SM9 user key, issued under `master`. Bouncy Castle's files and bare keys do not hold their own.
    ///
    /// # Errors
    ///
    /// [`Error::WrongMasterKey`] if the file names another; otherwise as for [`key`](Self::key).
    pub fn user_key_under<S: Scheme>(&self, master: &MasterPublicKey<S>) -> Result<UserKey<S>, Error> {
        self.check_is_plain()?;
        read_user_key(self, Some(master))
    }
}

fn read_user_key<S: Scheme>(file: &KeyFile, given: Option<&MasterPublicKey<S>>) -> Result<UserKey<S>, Error> {
    match file.form {
        KeyForm::Pkcs8 => match (read_private::<S>(&file.bytes)?, given) {
            (Private::Master(_), _) => Err(Error::WrongKeyType),
            (Private::User(_, Some(stated)), Some(given)) if stated.to_bytes() != given.to_bytes() => {
                Err(Error::WrongMasterKey)
            }
            (Private::User(point, stated), _) => {
                UserKey::from_bytes(point, given.or(stated.as_ref()).ok_or(Error::MasterPublicKeyNeeded)?)
            }
        },
        KeyForm::Bare => {
            let master = given.ok_or(Error::MasterPublicKeyNeeded)?;
            either(UserKey::from_bytes(&file.bytes, master), UserKey::from_der(&file.bytes, master))
        }
        _ => Err(Error::WrongKeyType),
    }
}
