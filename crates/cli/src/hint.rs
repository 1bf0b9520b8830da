//! What a refused file is, and what to try after an error.

use std::fmt;

use smaccel::Error;
use smaccel::interop::describe;

/// Rides on an error as its context, and is shown on a line of its own.
#[derive(Debug)]
struct Hint(String);

impl fmt::Display for Hint {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

/// The error and its causes, without its hint.
pub fn message(error: &anyhow::Error) -> String {
    let causes: Vec<String> =
        error.chain().map(ToString::to_string).filter(|cause| !cause.is_empty()).collect();
    causes.join(": ")
}

pub fn of(error: &anyhow::Error) -> Option<&str> {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Hint(hint)), _) => Some(hint),
        (_, Some(Error::MasterPublicKeyNeeded)) => Some("give it with --master FILE"),
        _ => None,
    }
}

/// Adds the hint that `choose` has for the library's error. One from nearer the cause stays.
pub fn adding<T: Into<String>>(
    choose: impl FnOnce(Error) -> Option<T>,
) -> impl FnOnce(anyhow::Error) -> anyhow::Error {
    |error| match error.downcast_ref().copied().filter(|_| !error.is::<Hint>()).and_then(choose) {
        Some(hint) => error.context(Hint(hint.into())),
        None => error,
    }
}

/// For every command but `inspect` itself.
pub fn toward_inspect(error: Error) -> Option<&'static str> {
    Some(match error {
        Error::BadSignature => {
            "`smaccel inspect --key KEY --signature SIGNATURE FILE` tries other identities and options"
        }
        Error::ExpectedDer | Error::UnexpectedDer | Error::SwappedLayout | Error::WrongCipher => {
            "`smaccel inspect --key KEY FILE` says which options fit"
        }
        _ => return None,
    })
}

/// The error, with what the file is if that can be known.
pub fn naming(file: &[u8], error: Error) -> anyhow::Error {
    let error = anyhow::Error::new(error);
    let Some(description) = describe(file) else { return error };
    let hint = description.split_once("for the profile ").map(|(_, name)| format!("give --profile {name}"));
    adding(|_| hint)(error.context(format!("this is {description}")))
}
