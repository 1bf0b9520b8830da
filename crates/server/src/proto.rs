//! The messages of `smaccel.proto`. Later releases may add fields and values, so build messages with
//! `..Default::default()`, and give matches a wildcard.

use std::fmt;

#[allow(missing_docs, clippy::all, reason = "generated")]
pub(crate) mod generated {
    include!(concat!(env!("OUT_DIR"), "/smaccel.v1.rs"));
}

pub use bytes::Bytes;
pub use generated::{Answer, Item, Mode, Operation, Request, Response, Status};

pub(crate) const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors"));

impl Request {
    /// A request under the key of this name, or under none if it is empty.
    pub fn new(operation: Operation, key: &str, items: Vec<Item>) -> Self {
        Self { operation: operation.into(), key: key.into(), items, ..Self::default() }
    }
}

impl Operation {
    /// Its name in grants and metrics, such as `sm9-verify`.
    pub(crate) fn name(self) -> String {
        self.as_str_name().trim_start_matches("OPERATION_").to_lowercase().replace('_', "-")
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::from_str_name(&format!("OPERATION_{}", name.to_uppercase().replace('-', "_")))
    }
}

/// It shows no bytes, which may be secret.
impl fmt::Debug for Item {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Item").field("data_len", &self.data.len()).finish_non_exhaustive()
    }
}

/// It shows no bytes, which may be secret.
impl fmt::Debug for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Answer")
            .field("status", &self.status())
            .field("error", &self.error)
            .finish_non_exhaustive()
    }
}
