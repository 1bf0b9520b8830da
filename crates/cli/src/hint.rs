//! What to try after an error.

use smaccel::Error;

pub fn of(error: &anyhow::Error) -> Option<&'static str> {
    Some(match error.downcast_ref()? {
        Error::BadSignature => {
            "`smaccel inspect` with the same key, signature and file tries other identities"
        }
        Error::ExpectedDer | Error::UnexpectedDer | Error::SwappedLayout | Error::WrongCipher => {
            "`smaccel inspect --key KEY FILE` says which options fit"
        }
        Error::MasterPublicKeyNeeded => "give it with --master FILE",
        _ => return None,
    })
}
