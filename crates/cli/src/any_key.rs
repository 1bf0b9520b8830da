//! Every key that a file could hold.

use std::fmt;

use smaccel::interop::{KeyFile, KeyForm};
use smaccel::sm9::{Encryption, Exchange, MasterKey, MasterPublicKey, Scheme, Signing, UserKey};
use smaccel::{Error, sm2};

pub enum AnyKey {
    Sm2Private(sm2::PrivateKey),
    Sm2Public(sm2::PublicKey),
    Signing(Sm9Key<Signing>),
    Encryption(Sm9Key<Encryption>),
    Exchange(Sm9Key<Exchange>),
}

pub enum Sm9Key<S: Scheme> {
    Master(MasterKey<S>),
    MasterPublic(MasterPublicKey<S>),
    User(UserKey<S>),
    /// Stored without its master public key, so it is under a made-up one. That is enough to decrypt.
    LoneUser(UserKey<S>),
}

impl AnyKey {
    /// A bare key has several readings, and any other has one.
    pub fn all_in(file: &KeyFile) -> Vec<Self> {
        let sm2 = file.key().map(Self::Sm2Private).or_else(|_| file.key().map(Self::Sm2Public));
        let readings = (sm2.into_iter())
            .chain(Sm9Key::all_in(file).map(Self::Signing))
            .chain(Sm9Key::all_in(file).map(Self::Encryption));
        let mut keys: Vec<Self> = readings.collect();
        if keys.is_empty() {
            keys.extend(Sm9Key::all_in(file).map(Self::Exchange));
        }
        keys.truncate(if file.form() == KeyForm::Bare { usize::MAX } else { 1 });
        keys
    }

    /// The public key that it is, or belongs under.
    pub fn public_bytes(&self) -> Option<Vec<u8>> {
        match self {
            Self::Sm2Private(key) => Some(key.public_key().to_bytes().into()),
            Self::Sm2Public(key) => Some(key.to_bytes().into()),
            Self::Signing(key) => key.master_public_key().map(MasterPublicKey::to_bytes),
            Self::Encryption(key) => key.master_public_key().map(MasterPublicKey::to_bytes),
            Self::Exchange(key) => key.master_public_key().map(MasterPublicKey::to_bytes),
        }
    }
}

/// A user key for decrypting, which does not use the master public key.
pub fn user_key_under_any_master<S: Scheme>(file: &KeyFile) -> Result<UserKey<S>, Error> {
    match file.key() {
        Err(Error::MasterPublicKeyNeeded) => {
            file.user_key_under(MasterKey::from_bytes(&[1; 32])?.public_key())
        }
        key => key,
    }
}

/// No file records a `hid`.
pub fn with_hid<S: Scheme>(key: &UserKey<S>, hid: u8) -> Result<UserKey<S>, Error> {
    UserKey::from_bytes(&key.to_bytes(), &key.master_public_key().clone().with_hid(hid))
}

impl<S: Scheme> Sm9Key<S> {
    fn all_in(file: &KeyFile) -> impl Iterator<Item = Self> {
        let user =
            file.key().map(Self::User).or_else(|_| user_key_under_any_master(file).map(Self::LoneUser));
        [file.key().map(Self::Master), user, file.key().map(Self::MasterPublic)].into_iter().flatten()
    }

    pub fn master_public_key(&self) -> Option<&MasterPublicKey<S>> {
        match self {
            Self::Master(key) => Some(key.public_key()),
            Self::MasterPublic(key) => Some(key),
            Self::User(key) => Some(key.master_public_key()),
            Self::LoneUser(_) => None,
        }
    }

    fn role(&self) -> &'static str {
        match self {
            Self::Master(_) => "master key",
            Self::MasterPublic(_) => "master public key",
            Self::User(_) => "user key",
            Self::LoneUser(_) => "user key without its master public key",
        }
    }
}

impl fmt::Display for AnyKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sm2Private(_) => write!(formatter, "an SM2 private key"),
            Self::Sm2Public(_) => write!(formatter, "an SM2 public key"),
            Self::Signing(key) => write!(formatter, "an SM9 signing {}", key.role()),
            Self::Encryption(key) => write!(formatter, "an SM9 encryption {}", key.role()),
            Self::Exchange(key) => write!(formatter, "an SM9 exchange {}", key.role()),
        }
    }
}
