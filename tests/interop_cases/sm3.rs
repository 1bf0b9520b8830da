//! SM3 and the KDF, on the CPU. The kernels' copies are checked through SM9.

use smaccel::Error;
use smaccel_curve::internals::Isa;
use smaccel_hash::internals::{Hasher, Hashers, derive_each, finalize_each, update_each};

use super::{Case, Outputs, Route, filler};

/// Hashers that have read `input` in one lane and other messages in the rest, and that lane.
fn read(input: &[u8], route: &Route<'_>) -> (Hashers, usize) {
    let (count, place) = route.shape();
    let forced = match route {
        Route::Batch { backend, .. } => Isa::all().find(|row| row.0 == backend.name).and_then(|row| row.2),
        Route::Single => None,
    };
    let (mut hashers, lane) =
        (Hasher::many(forced.unwrap_or_else(Isa::best).sm3(), count.min(8), &[]), place % 8);
    update_each(&mut hashers, |i| if i == lane { input } else { filler(i) });
    (hashers, lane)
}

pub fn digest(case: &Case<'_>, route: &Route<'_>) -> Result<Outputs, Error> {
    let (hashers, lane) = read(&case.bytes("msg"), route);
    Ok(vec![("digest", finalize_each(hashers)[lane].to_vec())])
}

pub fn kdf(case: &Case<'_>, route: &Route<'_>) -> Result<Outputs, Error> {
    let (hashers, lane) = read(&case.bytes("z"), route);
    let mut keys: Vec<_> =
        (0..8).map(|i| vec![0; if i == lane { case.number("key_len") } else { 19 * i }]).collect();
    derive_each(&hashers, keys.iter_mut().map(Vec::as_mut_slice));
    Ok(vec![("key", keys.remove(lane))])
}

pub fn hmac(case: &Case<'_>, _: &Route<'_>) -> Result<Outputs, Error> {
    Ok(vec![("tag", smaccel::sm9::internals::hmac_sm3(&case.bytes("key"), &case.bytes("msg")).into())])
}
