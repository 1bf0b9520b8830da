//! Loads the named keys.

mod entry;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use entry::Entry;
use entry::{CipherName, Kind};
use smaccel::interop::{Doubt, KeyFile, KeyForm, Sm4KeyFile, describe};
use smaccel::sm9::encrypt::Cipher;
use smaccel::sm9::{Encryption, Exchange, MasterKey, MasterPublicKey, Scheme, Signing, UserKey};
use smaccel::{Error, sm2};
use zeroize::Zeroizing;

use crate::config::{Config, Files, StartError, ensure};
use crate::proto::{Bytes, Mode};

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
    /// The identity of its SM9 user key, and the master public key that that is under.
    pub fn stored_user(&self) -> Option<(Bytes, Vec<u8>)> {
        fn of<S: Scheme>(key: &Sm9Key<S>) -> Option<(Bytes, Vec<u8>)> {
            key.user.as_ref().map(|(_, identity)| (identity.clone(), key.public.to_bytes()))
        }
        match self {
            Self::Signing(key) => of(key),
            Self::Encryption(key, _) => of(key),
            Self::Exchange(key) => of(key),
            Self::Sm2(_) | Self::Sm4(_) => None,
        }
    }
}

pub fn load_all(config: &Config) -> Result<BTreeMap<String, Key>, StartError> {
    let mut keys = BTreeMap::new();
    for (name, entry) in &config.keys {
        let checked = check_name(name).and_then(|()| load(entry, &config.files)).and_then(|key| {
            // Decrypting in one mode would undo what another protects.
            let is_twin =
                |other: &Key| matches!((other, &key), (Key::Sm4(a), Key::Sm4(b)) if a.bytes == b.bytes);
            ensure(!keys.values().any(is_twin), "this SM4 key already has another name").map(|()| key)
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

fn load(entry: &Entry, files: &Files) -> Result<Key, StartError> {
    let is_sm9 = matches!(entry.kind, Kind::Sm9Sign | Kind::Sm9Encrypt | Kind::Sm9Exchange);
    ensure(entry.file.is_some() || files.is_dev, "it needs a file")?;
    ensure(is_sm9 || entry.hid.is_none() && entry.master.is_none(), "only SM9 keys take hid or master")?;
    ensure(
        entry.kind == Kind::Sm4Ctr || entry.keystream_bytes.is_none(),
        "only sm4-ctr takes keystream_bytes",
    )?;
    ensure(
        entry.kind == Kind::Sm9Encrypt || entry.cipher.is_none() && entry.length.is_none(),
        "only sm9-encrypt takes cipher or length",
    )?;
    ensure(entry.length != Some(0), "length must be at least 1")?;
    let mode = match entry.kind {
        Kind::Sm2 => return load_sm2(entry, files).map(Key::Sm2),
        Kind::Sm9Sign => return load_sm9(entry, files).map(Key::Signing),
        Kind::Sm9Encrypt => {
            let form = MessageForm { cipher: entry.cipher.map(CipherName::cipher), length: entry.length };
            return load_sm9(entry, files).map(|key| Key::Encryption(key, form));
        }
        Kind::Sm9Exchange => return load_sm9(entry, files).map(Key::Exchange),
        Kind::Sm4Gcm => Mode::Gcm,
        Kind::Sm4Ctr => Mode::Ctr,
        Kind::Sm4Cbc => Mode::Cbc,
        Kind::Sm4CbcPadded => Mode::CbcPadded,
        Kind::Sm4Ecb => Mode::Ecb,
        Kind::Sm4EcbPadded => Mode::EcbPadded,
    };
    let is_plain = entry.identity.is_none() && entry.password_file.is_none() && entry.password_env.is_none();
    ensure(is_plain, "an SM4 key takes no identity or password")?;
    let mut bytes = Zeroizing::new(vec![0; 16]);
    match &entry.file {
        Some(path) => {
            let stored = files.read(path)?;
            let key = Sm4KeyFile::parse(&stored).map_err(|error| refusal(&stored, error))?;
            warn_of(key.doubt(), path);
            bytes.copy_from_slice(key.as_bytes());
        }
        None => getrandom::fill(&mut bytes).map_err(StartError::new)?,
    }
    Ok(Key::Sm4(Sm4Key { bytes, mode, keystream_bytes: entry.keystream_bytes }))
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

fn open(entry: &Entry, files: &Files) -> Result<Option<KeyFile>, StartError> {
    let Some(path) = &entry.file else { return Ok(None) };
    let file = parse(path, files)?;
    warn_of(file.doubt().filter(|doubt| entry.kind == Kind::Sm2 || *doubt != Doubt::TjfocPublicKey), path);
    let password = match (&entry.password_file, &entry.password_env) {
        (Some(path), _) => files.first_line(path)?,
        (_, Some(name)) => std::env::var(name)
            .map_err(|_| StartError::new(format_args!("{name:?} is not set to text")))?
            .into(),
        _ => return Ok(Some(file)),
    };
    Ok(Some(file.decrypt(password.as_bytes())?))
}

fn load_sm2(entry: &Entry, files: &Files) -> Result<Sm2Key, StartError> {
    let file = open(entry, files)?;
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

fn load_sm9<S: Scheme>(entry: &Entry, files: &Files) -> Result<Sm9Key<S>, StartError> {
    let (hid, identity) = (entry.hid.unwrap_or(S::DEFAULT_HID), entry.identity.clone().map(Bytes::from));
    let file =
        open(entry, files)?.unwrap_or_else(|| KeyFile::new(&MasterKey::<S>::generate(), Default::default()));
    let refused = |error| refusal(file.to_text().as_bytes(), error);
    let master = match file.key::<MasterKey<S>>() {
        // No point is this short, so the file is no other kind of key either.
        Err(error) if file.form() == KeyForm::Bare && file.to_bytes().len() <= 32 => {
            return Err(refused(error));
        }
        master => master.ok().map(|master| master.with_hid(hid)),
    };
    let stated = master.as_ref().map_or_else(|| file.key(), |master| Ok(master.public_key().clone()));
    let public: MasterPublicKey<S> = match &entry.master {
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
