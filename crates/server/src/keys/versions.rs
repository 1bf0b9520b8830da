//! The versions of a named key.

use std::collections::BTreeMap;

use super::entry::{Entry, Version};
use super::{Key, check_settings, load};
use crate::config::{Files, StartError, ensure};

/// An item that names no version may be tried under each.
const MAX_VERSIONS: usize = 64;

pub struct Versions {
    /// The one that encrypts, signs and extracts. Those above it are staged.
    pub current: u32,
    pub by_number: BTreeMap<u32, Key>,
}

impl Versions {
    pub(super) fn load(entry: &Entry, files: &Files) -> Result<Self, StartError> {
        check_settings(entry)?;
        let (only, mut by_number) = (entry.first_version(), BTreeMap::new());
        match &entry.versions {
            None => _ = by_number.insert(only.version, load(entry, &only, files)?),
            Some(listed) => {
                ensure(
                    only == Version { version: 1, ..Version::default() },
                    "with versions, file, password_file, password_env, master and packets_elsewhere go in each",
                )?;
                ensure((1..=MAX_VERSIONS).contains(&listed.len()), "it needs from 1 to 64 versions")?;
                for version in listed {
                    let key = load_beside(&by_number, entry, version, files)
                        .map_err(|error| error.within(format_args!("version {}", version.version)))?;
                    by_number.insert(version.version, key);
                }
            }
        }
        let current = entry.current.or(by_number.keys().copied().max());
        let current = current.filter(|current| by_number.contains_key(current));
        Ok(Self {
            current: current.ok_or_else(|| StartError::new("current is not one of its versions"))?,
            by_number,
        })
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.by_number.values()
    }

    pub fn current_key(&self) -> &Key {
        &self.by_number[&self.current]
    }

    /// The current one, then the others from the newest.
    pub fn likeliest_first(&self) -> impl Iterator<Item = (u32, &Key)> {
        let others = self.by_number.iter().rev().filter(|(number, _)| **number != self.current);
        [(self.current, self.current_key())].into_iter().chain(others.map(|(number, key)| (*number, key)))
    }
}

fn load_beside(
    others: &BTreeMap<u32, Key>,
    entry: &Entry,
    version: &Version,
    files: &Files,
) -> Result<Key, StartError> {
    ensure(version.version > 0, "versions are numbered from 1")?;
    ensure(!others.contains_key(&version.version), "it is listed twice")?;
    let key = load(entry, version, files)?;
    ensure(!others.values().any(|other| other.is_twin_of(&key)), "another version is the same key")?;
    Ok(key)
}
