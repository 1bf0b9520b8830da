//! A key in the configuration file.

use std::path::PathBuf;

use serde::Deserialize;
use smaccel::sm9::encrypt::Cipher;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub kind: Kind,
    pub file: Option<PathBuf>,
    pub password_file: Option<PathBuf>,
    pub password_env: Option<String>,
    pub identity: Option<String>,
    pub hid: Option<u8>,
    pub master: Option<PathBuf>,
    pub keystream_bytes: Option<usize>,
    pub cipher: Option<CipherName>,
    pub length: Option<usize>,
    pub versions: Option<Vec<Version>>,
    pub current: Option<u32>,
    pub packet_limit: Option<u64>,
    pub packets_elsewhere: Option<u64>,
}

/// What differs between a key's versions.
#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Version {
    pub version: u32,
    pub file: Option<PathBuf>,
    pub password_file: Option<PathBuf>,
    pub password_env: Option<String>,
    pub master: Option<PathBuf>,
    pub packets_elsewhere: Option<u64>,
}

impl Entry {
    /// A key that lists no versions is its own first.
    pub fn first_version(&self) -> Version {
        Version {
            version: 1,
            file: self.file.clone(),
            password_file: self.password_file.clone(),
            password_env: self.password_env.clone(),
            master: self.master.clone(),
            packets_elsewhere: self.packets_elsewhere,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CipherName {
    Stream,
    StreamHmac,
    Sm4Ecb,
    Sm4Cbc,
    Sm4Ofb,
    Sm4Cfb,
}

impl CipherName {
    pub fn cipher(self) -> Cipher {
        match self {
            Self::Stream => Cipher::Stream,
            Self::StreamHmac => Cipher::StreamHmac,
            Self::Sm4Ecb => Cipher::Sm4Ecb,
            Self::Sm4Cbc => Cipher::Sm4Cbc,
            Self::Sm4Ofb => Cipher::Sm4Ofb,
            Self::Sm4Cfb => Cipher::Sm4Cfb,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Sm2,
    Sm9Sign,
    Sm9Encrypt,
    Sm9Exchange,
    Sm4Gcm,
    Sm4Ctr,
    Sm4Cbc,
    Sm4CbcPadded,
    Sm4Ecb,
    Sm4EcbPadded,
}
