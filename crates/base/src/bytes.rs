//! Small operations on byte strings.

use core::fmt;

use subtle::ConstantTimeEq;

pub fn debug_bytes(formatter: &mut fmt::Formatter<'_>, name: &str, bytes: &[u8]) -> fmt::Result {
    write!(formatter, "{name}(")?;
    bytes.iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))?;
    write!(formatter, ")")
}

/// Reads every byte, whatever their values.
pub fn is_all_zero(bytes: &[u8]) -> bool {
    bytes.iter().fold(0, |any, byte| any | byte).ct_eq(&0).into()
}

/// Adds `source` to the start of `target`.
#[inline]
pub fn xor(target: &mut [u8], source: &[u8]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target ^= source);
}
