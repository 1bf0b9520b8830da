//! Says what a key file holds, and whose it is.

use anyhow::{Context, Result};
use smaccel::Error;
use smaccel::interop::{Doubt, KeyFile, Profile};
use smaccel::sm2::PublicKey;
use smaccel::sm9::{MasterPublicKey, Scheme, encrypt, sign};

use crate::any_key::{AnyKey, Sm9Key, with_hid};
use crate::hint::naming;
use crate::key_options::OpenedKey;
use crate::notice::warn;
use crate::output::say;
use crate::wrong_result;

/// Prints each reading of a file that has no password.
pub fn describe(file: &KeyFile) -> Result<Vec<AnyKey>> {
    let (keys, form) = (AnyKey::all_in(file), file.form());
    let mut readings: Vec<_> =
        keys.iter().map(|key| (format!("{key}, in {form}"), key.public_bytes())).collect();
    if let (Err(_), Ok(key)) = (file.key::<PublicKey>(), Profile::Tjfoc.read_sm2_public_key(&file.to_bytes()))
    {
        readings.push((
            "an SM2 public key as tjfoc compresses it, for --profile tjfoc".into(),
            Some(key.to_bytes().into()),
        ));
    }
    for (index, (name, public)) in readings.iter().enumerate() {
        say(&format!("{}{name}", if index > 0 { "or " } else { "" }))?;
        if let Some(public) = public {
            say(&format!("  public key: {}", base16ct::lower::encode_string(public)))?;
        }
    }
    file.doubt().filter(|doubt| *doubt != Doubt::TjfocPublicKey).inspect(|doubt| warn(doubt));
    if readings.is_empty() {
        // The most telling reason is any but that the key is of another type.
        let reasons = [
            file.key::<smaccel::sm2::PrivateKey>().err().filter(|reason| *reason != Error::WrongLength),
            file.key::<PublicKey>().err(),
            file.key::<sign::MasterPublicKey>().err(),
            file.key::<encrypt::MasterPublicKey>().err(),
        ];
        let reason = reasons.into_iter().flatten().find(|reason| *reason != Error::WrongKeyType);
        return Err(naming(file.to_text().as_bytes(), reason.unwrap_or(Error::WrongKeyType)));
    }
    Ok(keys)
}

/// Proves an SM9 user key to be this identity's, under `master` or else the master public key in its file.
pub fn check_owner(
    file: &KeyFile,
    keys: &[AnyKey],
    identity: &[u8],
    master: Option<&OpenedKey>,
) -> Result<()> {
    let verdict = keys.iter().find_map(|key| match key {
        AnyKey::Signing(key) => issuing_hid(file, key, identity, master),
        AnyKey::Encryption(key) => issuing_hid(file, key, identity, master),
        AnyKey::Exchange(key) => issuing_hid(file, key, identity, master),
        AnyKey::Sm2Private(_) | AnyKey::Sm2Public(_) => None,
    });
    verdict.map_or(Ok(()), |hid| {
        say(&format!("it was issued to this identity under this master key, with --hid {}", hid?))
    })
}

fn issuing_hid<S: Scheme>(
    file: &KeyFile,
    key: &Sm9Key<S>,
    identity: &[u8],
    master: Option<&OpenedKey>,
) -> Option<Result<u8>> {
    let find = || {
        let key = match master {
            Some(master) => {
                file.user_key_under(&master.key::<MasterPublicKey<S>>("the user key's master public key")?)
            }
            None => file.key(),
        };
        let key = match key {
            Err(Error::MasterPublicKeyNeeded) => {
                None.context("checking --id needs the master public key: give --key FILE")?
            }
            Err(Error::WrongMasterKey) => None.context(wrong_result("the master key"))?,
            key => key?,
        };
        let is_issuing = |hid: &u8| with_hid(&key, *hid).is_ok_and(|key| key.check(identity).is_ok());
        [S::DEFAULT_HID, 1, 2, 3]
            .into_iter()
            .find(is_issuing)
            .ok_or(Error::WrongIdentity)
            .context(wrong_result("the identity or the key"))
    };
    matches!(key, Sm9Key::User(_) | Sm9Key::LoneUser(_)).then(find)
}
