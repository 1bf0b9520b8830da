//! Loads the named keys.

mod entry;
mod versions;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use entry::Entry;
use entry::{CipherName, Kind, Version};
use smaccel::interop::{Doubt, KeyFile, KeyForm, Sm4KeyFile, describe};
use smaccel::sm9::encrypt::Cipher;
use smaccel::sm9::{Encryption, Exchange, MasterKey, MasterPublicKey, Scheme, Signing, UserKey};
use smaccel::{Error, KeystreamPool, sm2};
use subtle::ConstantTimeEq;
pub use versions::Versions;
use zeroize::Zeroizing;

use crate::config::{Config, Files, StartError, ensure};
use crate::proto::{Bytes, Mode};
use crate::usage::{Allowance, MAX_PACKETS};

pub enum Key {
    Sm2(Sm2Key),
    Sm4(Sm4Key),
    Signing(Sm9Key<Signing>),
    Encryption(Sm9Key<Encryption>, MessageForm),
    Exchange(Sm9Key<Exchange>),
}

#[derive(Clone)]
pub struct Sm2Key {
    pub private: Option<Arc<sm2::PrivateKey>>,
    pub public: sm2::PublicKey,
    /// Without one, a request's profile decides.
    pub identity: Option<Bytes>,
}

pub struct Sm4Key {
    pub bytes: Zeroizing<Vec<u8>>,
    pub mode: Mode,
    pub keystream_bytes: Option<usize>,
    /// For GCM.
    pub allowance: Option<Allowance>,
}

pub struct Sm9Key<S: Scheme> {
    pub master: Option<MasterKey<S>>,
    pub public: MasterPublicKey<S>,
    pub user: Option<User<S>>,
}

/// What an SM9 encryption key insists on, in both directions.
#[derive(Clone, Copy, PartialEq)]
pub struct MessageForm {
    /// Without one, a request's profile chooses between the two stream ciphers.
    pub cipher: Option<Cipher>,
    pub length: Option<usize>,
}

impl MessageForm {
    /// Whether a caller could move the tag's key along the key stream, by cutting a ciphertext short.
    pub fn leaks(self) -> bool {
        self.length.is_none() && matches!(self.cipher, None | Some(Cipher::Stream | Cipher::StreamHmac))
    }
}

/// A user key, and its identity.
pub type User<S> = (Arc<UserKey<S>>, Bytes);

impl Key {
    /// The identity of its SM9 user key.
    pub fn user_identity(&self) -> Option<Bytes> {
        match self {
            Self::Signing(key) => key.user.as_ref().map(|user| user.1.clone()),
            Self::Encryption(key, _) => key.user.as_ref().map(|user| user.1.clone()),
            Self::Exchange(key) => key.user.as_ref().map(|user| user.1.clone()),
            Self::Sm2(_) | Self::Sm4(_) => None,
        }
    }

    pub fn master_public_key(&self) -> Option<Vec<u8>> {
        match self {
            Self::Signing(key) => Some(key.public.to_bytes()),
            Self::Encryption(key, _) => Some(key.public.to_bytes()),
            Self::Exchange(key) => Some(key.public.to_bytes()),
            Self::Sm2(_) | Self::Sm4(_) => None,
        }
    }

    fn is_twin_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Sm4(own), Self::Sm4(other)) => own.bytes.ct_eq(&other.bytes).into(),
            (Self::Sm2(own), Self::Sm2(other)) => own.public == other.public,
            _ => self.master_public_key().is_some_and(|own| Some(own) == other.master_public_key()),
        }
    }
}

pub fn load_all(config: &Config) -> Result<BTreeMap<String, Versions>, StartError> {
    let mut keys = BTreeMap::new();
    for (name, entry) in &config.keys {
        let checked = check_name(name).and_then(|()| Versions::load(entry, &config.files)).and_then(|key| {
            // Decrypting in one mode would undo what another protects.
            let is_twin =
                |other: &Key| matches!(other, Key::Sm4(_)) && key.keys().any(|own| other.is_twin_of(own));
            let has_twin = matches!(key.current_key(), Key::Sm4(_))
                && keys.values().flat_map(Versions::keys).any(is_twin);
            ensure(!has_twin, "this SM4 key already has another name").map(|()| key)
        });
        keys.insert(name.clone(), checked.map_err(|error| error.within(format_args!("key {name:?}")))?);
    }
    Ok(keys)
}

/// Names are labels in metrics and logs.
pub fn check_name(name: &str) -> Result<(), StartError> {
    let is_plain =
        !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
    ensure(is_plain, "a name has only letters, digits, '-', '_' and '.'")
}

/// Those that all of a key's versions share.
fn check_settings(entry: &Entry) -> Result<(), StartError> {
    ensure(
        entry.kind == Kind::Sm4Ctr || entry.keystream_bytes.is_none(),
        "only sm4-ctr takes keystream_bytes",
    )?;
    ensure(
        entry.kind == Kind::Sm9Encrypt || entry.cipher.is_none() && entry.length.is_none(),
        "only sm9-encrypt takes cipher or length",
    )?;
    // The pool starts on first use, which is too late to refuse.
    if entry.keystream_bytes.is_some_and(|bytes| !KeystreamPool::CAPACITIES.contains(&bytes)) {
        return Err(StartError::from(Error::BufferSize).within("keystream_bytes"));
    }
    ensure(
        entry.packet_limit.is_none_or(|limit| (1..=MAX_PACKETS).contains(&limit)),
        "packet_limit must be from 1 to 2^32",
    )?;
    ensure(entry.length != Some(0), "length must be at least 1")
}

fn load(entry: &Entry, version: &Version, files: &Files) -> Result<Key, StartError> {
    let is_sm9 = matches!(entry.kind, Kind::Sm9Sign | Kind::Sm9Encrypt | Kind::Sm9Exchange);
    ensure(version.file.is_some() || files.is_dev, "it needs a file")?;
    ensure(is_sm9 || entry.hid.is_none() && version.master.is_none(), "only SM9 keys take hid or master")?;
    ensure(
        entry.kind == Kind::Sm4Gcm || entry.packet_limit.is_none() && version.packets_elsewhere.is_none(),
        "only sm4-gcm takes packet_limit or packets_elsewhere",
    )?;
    let mode = match entry.kind {
        Kind::Sm2 => return load_sm2(entry, version, files).map(Key::Sm2),
        Kind::Sm9Sign => return load_sm9(entry, version, files).map(Key::Signing),
        Kind::Sm9Encrypt => {
            let form = MessageForm { cipher: entry.cipher.map(CipherName::cipher), length: entry.length };
            return load_sm9(entry, version, files).map(|key| Key::Encryption(key, form));
        }
        Kind::Sm9Exchange => return load_sm9(entry, version, files).map(Key::Exchange),
        Kind::Sm4Gcm => Mode::Gcm,
        Kind::Sm4Ctr => Mode::Ctr,
        Kind::Sm4Cbc => Mode::Cbc,
        Kind::Sm4CbcPadded => Mode::CbcPadded,
        Kind::Sm4Ecb => Mode::Ecb,
        Kind::Sm4EcbPadded => Mode::EcbPadded,
    };
    let is_plain =
        entry.identity.is_none() && version.password_file.is_none() && version.password_env.is_none();
    ensure(is_plain, "an SM4 key takes no identity or password")?;
    let mut bytes = Zeroizing::new(vec![0; 16]);
    match &version.file {
        Some(path) => {
            let stored = files.read(path)?;
            let key = Sm4KeyFile::parse(&stored).map_err(|error| refusal(&stored, error))?;
            warn_of(key.doubt(), path);
            bytes.copy_from_slice(key.as_bytes());
        }
        None => getrandom::fill(&mut bytes).map_err(StartError::new)?,
    }
    let allowance = (mode == Mode::Gcm).then(|| Allowance {
        limit: entry.packet_limit.unwrap_or(MAX_PACKETS),
        elsewhere: version.packets_elsewhere.unwrap_or(0),
    });
    Ok(Key::Sm4(Sm4Key { bytes, mode, keystream_bytes: entry.keystream_bytes, allowance }))
}

/// The error, with what the file is if that can be known.
fn refusal(file: &[u8], error: Error) -> StartError {
    match describe(file).filter(|_| error != Error::ShortTextKey) {
        Some(description) => StartError::new(format_args!("this is {description}: {error}")),
        None => error.into(),
    }
}

fn warn_of(doubt: Option<Doubt>, file: &Path) {
    if let Some(doubt) = doubt {
        tracing::warn!(?file, "{doubt}");
    }
}

fn parse(path: &Path, files: &Files) -> Result<KeyFile, StartError> {
    let stored = files.read(path)?;
    KeyFile::parse(&stored).map_err(|error| refusal(&stored, error))
}

fn open(entry: &Entry, version: &Version, files: &Files) -> Result<Option<KeyFile>, StartError> {
    let Some(path) = &version.file else { return Ok(None) };
    let file = parse(path, files)?;
    warn_of(file.doubt().filter(|doubt| entry.kind == Kind::Sm2 || *doubt != Doubt::TjfocPublicKey), path);
    let password = match (&version.password_file, &version.password_env) {
        (Some(path), _) => files.first_line(path)?,
        (_, Some(name)) => std::env::var(name)
            .map_err(|_| StartError::new(format_args!("{name:?} is not set to text")))?
            .into(),
        _ => return Ok(Some(file)),
    };
    Ok(Some(file.decrypt(password.as_bytes())?))
}

fn load_sm2(entry: &Entry, version: &Version, files: &Files) -> Result<Sm2Key, StartError> {
    let file = open(entry, version, files)?;
    let private = file.as_ref().map_or_else(|| Ok(sm2::PrivateKey::generate()), KeyFile::key);
    let public = match (&private, file) {
        (Ok(key), _) => *key.public_key(),
        (Err(error), Some(file)) => file.key().map_err(|_| refusal(file.to_text().as_bytes(), *error))?,
        (Err(error), None) => return Err((*error).into()),
    };
    let identity = entry.identity.clone().map(Bytes::from);
    public.with_identity(identity.as_deref().unwrap_or_default())?;
    Ok(Sm2Key { private: private.ok().map(Arc::new), public, identity })
}

fn load_sm9<S: Scheme>(entry: &Entry, version: &Version, files: &Files) -> Result<Sm9Key<S>, StartError> {
    let (hid, identity) = (entry.hid.unwrap_or(S::DEFAULT_HID), entry.identity.clone().map(Bytes::from));
    let file = open(entry, version, files)?
        .unwrap_or_else(|| KeyFile::new(&MasterKey::<S>::generate(), Default::default()));
    let refused = |error| refusal(file.to_text().as_bytes(), error);
    let master = match file.key::<MasterKey<S>>() {
        // No point is this short, so the file is no other kind of key either.
        Err(error) if file.form() == KeyForm::Bare && file.to_bytes().len() <= 32 => {
            return Err(refused(error));
        }
        master => master.ok().map(|master| master.with_hid(hid)),
    };
    let stated = master.as_ref().map_or_else(|| file.key(), |master| Ok(master.public_key().clone()));
    let public: MasterPublicKey<S> = match &version.master {
        Some(path) => {
            let given: MasterPublicKey<S> = parse(path, files)
                .and_then(|file| file.key().map_err(|error| refusal(file.to_text().as_bytes(), error)))
                .map_err(|error| error.within("master"))?;
            let differs = stated.is_ok_and(|stated| stated.to_bytes() != given.to_bytes());
            ensure(!differs, "its master is another master key than the one in its file")?;
            given
        }
        None => stated.map_err(refused)?,
    };
    let public = public.with_hid(hid);
    let user = |identity: Bytes| -> Result<User<S>, StartError> {
        let key = match &master {
            Some(master) => master.extract(&identity)?,
            None => checked(file.user_key_under(&public).map_err(refused)?, &identity)?,
        };
        Ok((Arc::new(key), identity))
    };
    ensure(identity.is_some() || file.user_key_under(&public).is_err(), "a user key needs its identity")?;
    Ok(Sm9Key { user: identity.map(user).transpose()?, master, public })
}

/// The key, if it is `identity`'s. No file records `hid`, so a refusal says if another of the standard's would fit.
fn checked<S: Scheme>(key: UserKey<S>, identity: &[u8]) -> Result<UserKey<S>, StartError> {
    let Err(error) = key.check(identity) else { return Ok(key) };
    let public = key.master_public_key();
    let fits = |hid: &u8| {
        let other = UserKey::from_bytes(&key.to_bytes(), &public.clone().with_hid(*hid));
        other.and_then(|other| other.check(identity)).is_ok()
    };
    Err(match [Signing::DEFAULT_HID, Exchange::DEFAULT_HID, Encryption::DEFAULT_HID].into_iter().find(fits) {
        Some(hid) => StartError::new(format_args!("the key was issued with another hid: set hid = {hid}")),
        None => StartError::new(format_args!(
            "{error}: see its identity ({:?}), hid ({}) and master",
            String::from_utf8_lossy(identity),
            public.hid()
        )),
    })
}
