//! Public values in `serde`: hexadecimal in formats for people, and bytes in the others.

use crate::Confirmation;

/// Implements `Serialize` and `Deserialize` through a value's bytes. Reading validates.
#[doc(hidden)]
#[macro_export]
macro_rules! serde_as_bytes {
    ($type:ident) => {
        $crate::serde_as_bytes!(<> $type, $type::to_bytes, $type::from_bytes);
    };
    (<$($parameter:ident: $bound:ident)?> $type:ty, $write:expr, $read:expr) => {
        const _: () = {
            use $crate::internals::serdect::{serde, slice};

            impl<$($parameter: $bound)?> serde::Serialize for $type {
                fn serialize<Format: serde::Serializer>(&self, format: Format) -> Result<Format::Ok, Format::Error> {
                    slice::serialize_hex_lower_or_bin(&$write(self), format)
                }
            }

            impl<'de, $($parameter: $bound)?> serde::Deserialize<'de> for $type {
                fn deserialize<Format: serde::Deserializer<'de>>(format: Format) -> Result<Self, Format::Error> {
                    $read(&slice::deserialize_hex_or_bin_vec(format)?[..]).map_err(serde::de::Error::custom)
                }
            }
        };
    };
}

serde_as_bytes!(Confirmation);
