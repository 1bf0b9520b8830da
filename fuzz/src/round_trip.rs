//! What parses must be written as something that parses to the same value.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use smaccel::Error;

/// For a form that has several encodings of a value.
#[track_caller]
pub fn same_value<T: PartialEq + Debug, B: AsRef<[u8]>>(
    input: &[u8],
    read: impl Fn(&[u8]) -> Result<T, Error>,
    write: impl Fn(&T) -> B,
) {
    if let Ok(value) = read(input) {
        assert_eq!(read(write(&value).as_ref()), Ok(value));
    }
}

/// For a form that has one encoding of a value.
#[track_caller]
pub fn same_bytes<T, B: AsRef<[u8]>>(
    input: &[u8],
    read: impl Fn(&[u8]) -> Result<T, Error>,
    write: impl Fn(&T) -> B,
) {
    if let Ok(value) = read(input) {
        assert_eq!(write(&value).as_ref(), input);
    }
}

/// Reads `input` as the bytes of a binary format, and as a JSON document.
#[track_caller]
pub fn through_serde<T: Serialize + DeserializeOwned + PartialEq + Debug>(input: &[u8]) {
    if let Ok(value) = postcard::from_bytes::<T>(&postcard::to_allocvec(input).unwrap()) {
        assert_eq!(serde_json::from_slice::<T>(&serde_json::to_vec(&value).unwrap()).unwrap(), value);
    }
    if let Ok(value) = serde_json::from_slice::<T>(input) {
        assert_eq!(postcard::from_bytes(&postcard::to_allocvec(&value).unwrap()), Ok(value));
    }
}
