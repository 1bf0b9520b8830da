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
