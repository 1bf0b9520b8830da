//! The configuration file.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use smaccel::interop::KeyFile;
use zeroize::Zeroizing;

pub(crate) use crate::limits::Limits;

const DEFAULT_PORT: u16 = 50051;

/// Why a server could not start, or could not take a new configuration.
#[derive(Debug)]
pub struct StartError(String);

impl StartError {
    pub(crate) fn new(reason: impl fmt::Display) -> Self {
        Self(reason.to_string())
    }

    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

impl fmt::Display for StartError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for StartError {}

impl From<smaccel::Error> for StartError {
    fn from(error: smaccel::Error) -> Self {
        Self::new(error)
    }
}

pub fn ensure(holds: bool, reason: &str) -> Result<(), StartError> {
    if holds { Ok(()) } else { Err(StartError::new(reason)) }
}

/// A server's address, keys, clients and limits. `docs/service.md` describes the file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(default = "default_address")]
    pub(crate) listen: SocketAddr,
    pub(crate) tls: Option<Tls>,
    #[serde(default)]
    pub(crate) keys: BTreeMap<String, crate::keys::Entry>,
    #[serde(default)]
    pub(crate) clients: BTreeMap<String, Client>,
    #[serde(default)]
    pub(crate) limits: Limits,
    pub(crate) audit: Option<Audit>,
    #[serde(skip)]
    pub(crate) files: Files,
}

fn default_address() -> SocketAddr {
    (Ipv4Addr::LOCALHOST, DEFAULT_PORT).into()
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
    pub client_ca: Option<PathBuf>,
    pub client_crl: Option<PathBuf>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Client {
    pub token_file: Option<PathBuf>,
    pub certificate_name: Option<String>,
    #[serde(default)]
    pub anonymous: bool,
    pub items_per_second: Option<NonZeroU32>,
    #[serde(default)]
    pub grants: Vec<Grant>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    #[serde(default)]
    pub key: String,
    #[serde(default)]
    pub operations: Vec<String>,
    pub extract_prefix: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Audit {
    pub file: PathBuf,
    /// Those to record beside extraction.
    #[serde(default)]
    pub operations: Vec<String>,
}

/// Reads the files that a configuration names.
#[derive(Debug, Default)]
pub struct Files {
    folder: PathBuf,
    /// Keys that have no file are made up.
    pub is_dev: bool,
}

impl Files {
    pub fn path(&self, name: &Path) -> PathBuf {
        self.folder.join(name)
    }

    pub fn read(&self, name: &Path) -> Result<Zeroizing<Vec<u8>>, StartError> {
        let (path, mut bytes) = (self.path(name), Zeroizing::new(Vec::with_capacity(1 << 14)));
        let read = std::fs::File::open(&path)
            .and_then(|file| file.take(KeyFile::MAX_LEN as u64 + 1).read_to_end(&mut bytes));
        let checked =
            read.map_err(StartError::new).and_then(|len| ensure(len <= KeyFile::MAX_LEN, "it is over 1 MiB"));
        checked.map(|()| bytes).map_err(|error| error.within(format_args!("reading {path:?}")))
    }

    /// Without a byte-order mark.
    pub fn text(&self, name: &Path) -> Result<Zeroizing<String>, StartError> {
        let bytes = self.read(name)?;
        let text = str::from_utf8(&bytes).map_err(|_| StartError(format!("{name:?} is not UTF-8")))?;
        Ok(text.trim_start_matches('\u{FEFF}').to_owned().into())
    }

    pub fn first_line(&self, name: &Path) -> Result<Zeroizing<String>, StartError> {
        Ok(self.text(name)?.lines().next().unwrap_or_default().to_owned().into())
    }
}

impl Config {
    /// Reads a TOML file. The paths in it are relative to its folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, StartError> {
        let (path, folder) = (path.as_ref(), path.as_ref().parent().unwrap_or(Path::new("")).into());
        let config = Self::parse(&Files::default().text(path)?)
            .map_err(|error| error.within(format_args!("{path:?}")))?;
        Ok(Self { files: Files { folder, is_dev: false }, ..config })
    }

    /// The error does not quote the line, in case someone wrote a secret there.
    fn parse(text: &str) -> Result<Self, StartError> {
        toml::from_str(text).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            StartError(format!("line {}: {}", before.split(|byte| *byte == b'\n').count(), error.message()))
        })
    }

    /// Throw-away keys, named after their kinds, which anyone on this machine may use. The identity of its SM9
    /// user keys is `server`.
    pub fn dev() -> Self {
        let config = Self::parse(include_str!("dev.toml")).expect("a test starts this configuration");
        Self { files: Files { is_dev: true, ..Files::default() }, ..config }
    }

    /// The same with another address. Port 0 takes any that is free.
    #[must_use]
    pub fn listen_on(self, listen: SocketAddr) -> Self {
        Self { listen, ..self }
    }

    /// The same with `unqueued_bytes = 0`, so that the engine's scheduler places even short SM4 requests.
    #[must_use]
    pub fn queue_everything(self) -> Self {
        Self { limits: Limits { unqueued_bytes: 0, ..self.limits }, ..self }
    }
}
