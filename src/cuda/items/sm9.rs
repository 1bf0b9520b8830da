//! The tables and records that SM9's kernels share. `kernels/sm9/` says what each kernel takes and gives.

use bytemuck::{Zeroable, must_cast};
use smaccel_curve::internals::{self as curve, Element};
use smaccel_sm9::internals::{self as parts, P1};
use smaccel_sm9::{MasterPublicKey, Scheme, UserKey};

use super::{Items, Launch};
use crate::Error;
use crate::cuda::abi::{AbiDigest, DecapsulateInput, Encapsulated, TABLE_BASE, TABLE_G, TABLE_PUBLIC};

/// The user key that all items borrow, with the number of them.
pub fn shared_key<'a, S: Scheme>(mut keys: impl Items<&'a UserKey<S>>) -> Option<(&'a UserKey<S>, u32)> {
    let (count, first) = (keys.len() as u32, keys.next()?);
    keys.all(|key| std::ptr::eq(key, first)).then_some((first, count))
}

/// The lines of the key that all items borrow, or nothing.
pub fn shared_lines<'a, S: Scheme<User = curve::G2>>(keys: impl Items<&'a UserKey<S>>) -> &'a [u8] {
    let lines = shared_key(keys).and_then(|(key, uses)| parts::user_point(key).lines_after_uses(uses));
    lines.map_or(&[], |lines| lines.as_bytes())
}

/// Adds what forming `[r]Q` for an identity takes.
pub fn with_identity_points<'a, S: Scheme<Public = curve::G1>>(
    launch: Launch<'a>,
    master: &'a MasterPublicKey<S>,
) -> Launch<'a> {
    launch
        .table(TABLE_BASE, P1.table_bytes())
        .table(TABLE_PUBLIC, parts::public_point(master).table_bytes())
        .header(|header| header.hid = master.hid().into())
}

pub fn with_g<'a, S: Scheme>(launch: Launch<'a>, master: &'a MasterPublicKey<S>) -> Launch<'a> {
    launch.table(TABLE_G, parts::public_g(master).table_bytes())
}

/// Refuses the zeros that stand for infinity, which only an identity with t1 = 0 gives.
pub fn finite<E: Element>(point: E) -> Result<E, Error> {
    if point.equals(&E::zeroed()) { Err(Error::UnusableIdentity) } else { Ok(point) }
}

pub fn decapsulate_input(
    key: &smaccel_sm9::encrypt::UserKey,
    point: &curve::G1,
    tag: [u8; 32],
) -> DecapsulateInput {
    let received = Encapsulated { point: must_cast(*point), tag: AbiDigest { bytes: tag } };
    DecapsulateInput { key: must_cast(*parts::user_point(key).point()), received, ..Zeroable::zeroed() }
}
