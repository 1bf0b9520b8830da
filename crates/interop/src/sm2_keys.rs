//! SM2's keys in files.

use der::Decode;
use pkcs8::{EncodePrivateKey, EncodePublicKey, PrivateKeyInfoRef};
use smaccel_sm2::internals::{read_pkcs8, read_sec1, read_spki, write_sec1};
use smaccel_sm2::{PrivateKey, PublicKey};

use crate::key_file::Stored;
use crate::structure::public_key_info;
use crate::{ALWAYS_ENCODES, Error, KeyFile, KeyForm, Profile, malformed, sdf};

impl KeyFile {
    /// An SM2 private key in SEC1, labelled `EC PRIVATE KEY`.
    pub fn sec1(key: &PrivateKey) -> Self {
        Self::of(write_sec1(key).expect(ALWAYS_ENCODES).to_bytes())
    }
}

impl Stored for PrivateKey {
    fn read(file: &KeyFile) -> Result<Self, Error> {
        match file.form {
            KeyForm::Pkcs8 => read_pkcs8(&PrivateKeyInfoRef::from_der(&file.bytes).map_err(malformed)?),
            KeyForm::Sec1 => read_sec1(&file.bytes),
            KeyForm::Sdf => Self::from_bytes(sdf::private_integer(&file.bytes).ok_or(Error::WrongKeyType)?),
            KeyForm::Bare => {
                let integer = file.integer()?;
                file.check_is_whole().and_then(|()| Self::from_bytes(&*integer))
            }
            _ => Err(Error::WrongKeyType),
        }
    }

    fn write(&self, profile: Profile) -> KeyFile {
        KeyFile::of(match profile {
            Profile::SmCrypto => self.to_bytes().to_vec().into(),
            _ => self.to_pkcs8_der().expect(ALWAYS_ENCODES).to_bytes(),
        })
    }
}

impl Stored for PublicKey {
    fn read(file: &KeyFile) -> Result<Self, Error> {
        match file.form {
            KeyForm::Spki | KeyForm::Certificate => read_spki(&public_key_info(&file.bytes, file.form)?),
            KeyForm::Bare => Self::from_bytes(&file.bytes),
            KeyForm::Sdf if sdf::private_integer(&file.bytes).is_none() => sdf::read_public_key(&file.bytes),
            _ => PrivateKey::read(file).map(|key| *key.public_key()),
        }
    }

    fn write(&self, profile: Profile) -> KeyFile {
        KeyFile::of(match profile {
            Profile::SmCrypto => self.to_bytes().to_vec().into(),
            Profile::Sdf => sdf::write_public_key(self).into(),
            _ => self.to_public_key_der().expect(ALWAYS_ENCODES).into_vec().into(),
        })
    }
}
