//! How each file's cases are run. `tests/vectors/README.md` describes the fields.

pub mod keys;
pub mod sm2;
pub mod sm3;
pub mod sm4;
pub mod sm9;

use std::fmt;

use serde_json::Value;
use smaccel::{Engine, Error};
use smaccel_base::internals::Seed;
use smaccel_base::{Confirmation, FinishedInitiator, Responder};

use crate::common::Backend;

/// Fields of the case, as they were computed.
pub type Outputs = Vec<(&'static str, Vec<u8>)>;
pub type Runner = fn(&Case<'_>, &Route<'_>) -> Result<Outputs, Error>;

pub struct Case<'a>(pub &'a Value);

impl Case<'_> {
    pub fn has(&self, field: &str) -> bool {
        !self.0[field].is_null()
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.0[field].as_str()
    }

    pub fn bytes(&self, field: &str) -> Vec<u8> {
        let bytes = self.text(field).and_then(|text| hex::decode(text).ok());
        bytes.unwrap_or_else(|| panic!("case {} lacks the hexadecimal field {field}", self.0["id"]))
    }

    pub fn number(&self, field: &str) -> usize {
        self.0[field].as_u64().unwrap_or_else(|| panic!("case {} lacks the number {field}", self.0["id"]))
            as usize
    }

    pub fn nonce(&self, field: &str) -> Option<[u8; 32]> {
        self.has(field).then(|| self.bytes(field).try_into().unwrap())
    }
}

/// One more than the lanes, so that a mixed batch has two groups.
const MIXED_ITEMS: usize = 9;

pub enum Route<'a> {
    Single,
    Batch { backend: &'a Backend, items: usize, place: usize },
}

impl<'a> Route<'a> {
    pub fn alone(backend: &'a Backend) -> Self {
        Self::Batch { backend, items: 1, place: 0 }
    }

    pub fn mixed(backend: &'a Backend, number: usize) -> Self {
        Self::Batch { backend, items: MIXED_ITEMS, place: number % MIXED_ITEMS }
    }

    /// The number of items, and the case's place among them.
    pub fn shape(&self) -> (usize, usize) {
        match *self {
            Self::Single => (1, 0),
            Self::Batch { items, place, .. } => (items, place),
        }
    }

    /// Runs one step with the given nonce. `other(n)` makes the rest of a mixed batch.
    pub fn call<I, O>(
        &self,
        nonce: Option<[u8; 32]>,
        item: I,
        other: impl Fn(usize) -> I,
        single: impl FnOnce(I) -> Result<O, Error>,
        batch: impl FnOnce(&Engine, Vec<I>) -> Vec<Result<O, Error>>,
    ) -> Result<O, Error> {
        let (count, place) = self.shape();
        let mut nonces = vec![[1; 32]; place];
        nonces.extend(nonce);
        Seed::with_chosen([7; 32], &nonces, || {
            let Self::Batch { backend, .. } = self else { return single(item) };
            let mut items: Vec<I> = (1..count).map(|n| other(n - 1)).collect();
            items.insert(place, item);
            batch(&backend.engine, items).remove(place)
        })
    }
}

impl fmt::Display for Route<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single => write!(formatter, "single calls"),
            Self::Batch { backend, items, place } => {
                write!(formatter, "item {place} of {items} on {}", backend.name)
            }
        }
    }
}

/// Ends either algorithm's exchange, with confirmation if the case has one.
pub fn initiator_outputs(
    finished: FinishedInitiator,
    received: Option<Confirmation>,
) -> Result<Outputs, Error> {
    let Some(received) = received else {
        return Ok(vec![("key", finished.without_confirmation().as_bytes().into())]);
    };
    let (key, own) = finished.confirm(&received)?;
    Ok(vec![("key", key.as_bytes().into()), ("a_confirm", own.to_bytes().into())])
}

pub fn responder_outputs<P>(
    responder: Responder<P>,
    received: Option<Confirmation>,
) -> Result<Outputs, Error> {
    let own = responder.confirmation().to_bytes();
    let key = match received {
        Some(received) => responder.confirm(&received)?,
        None => responder.without_confirmation(),
    };
    Ok(vec![("key", key.as_bytes().into()), ("b_confirm", own.into())])
}

/// Bytes of a different length for each `n`, and none for 0.
pub fn filler(n: usize) -> &'static [u8] {
    &[0x5A; 256][..n * 23]
}
