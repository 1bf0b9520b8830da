//! Finds what a signature was made over.

use anyhow::{Context, Result};
use smaccel::Error;
use smaccel::interop::{Profile, SignatureFormat};
use smaccel::sm2::{self, DEFAULT_IDENTITY};
use smaccel::sm3::{Digest, Sm3};
use smaccel::sm9::sign;

use super::fits::profiles;
use crate::digest::GivenDigest;
use crate::input::{Input, SMALL_LIMIT};
use crate::key_options::OpenedKey;
use crate::options::SIGNATURE_FORMATS;

/// Something that takes in a message, and can be copied before the message's end.
trait Absorb: Clone {
    fn absorb(&mut self, piece: &[u8]);
}

/// The state after the message as it is, and after those that a shell or an editor turns into it, each with the
/// words for that.
fn endings<A: Absorb>(message: &Input, mut state: A) -> Result<Vec<(A, &'static str)>> {
    let mut end = Vec::new();
    message.stream(|piece| {
        end.extend(piece);
        state.absorb(end.drain(..end.len().saturating_sub(2)).as_slice());
    })?;
    let after = |end: &[u8], words| {
        let mut state = state.clone();
        state.absorb(end);
        (state, words)
    };
    let other = match end.strip_suffix(b"\r\n").or(end.strip_suffix(b"\n")) {
        Some(rest) => after(rest, ", for the message without its last newline"),
        None => after(&[&end[..], b"\n"].concat(), ", for the message with a newline added"),
    };
    Ok(vec![after(&end, ""), other])
}

/// Every way to SM2's e at once, so that the message is read only once.
#[derive(Clone)]
struct Digests<'a> {
    with_z: Vec<(&'a [u8], sm2::MessageStream)>,
    without_z: Sm3,
    /// The message, while it is short enough for `--digest`.
    whole: Option<Vec<u8>>,
}

impl Absorb for Digests<'_> {
    fn absorb(&mut self, piece: &[u8]) {
        self.with_z.iter_mut().for_each(|(_, stream)| stream.update(piece));
        self.without_z.update(piece);
        self.whole.take_if(|whole| (whole.len() + piece.len()) as u64 > SMALL_LIMIT);
        self.whole.iter_mut().for_each(|whole| whole.extend(piece));
    }
}

impl Absorb for sign::MessageStream {
    fn absorb(&mut self, piece: &[u8]) {
        self.update(piece);
    }
}

pub fn fit_sm2(
    signature: &sm2::Signature,
    format: SignatureFormat,
    key: &OpenedKey,
    given: Option<&[u8]>,
    message: &Input,
) -> Result<String> {
    let is_tjfoc = key.sm2_public_reading(Profile::Standard).is_err();
    let key = key.sm2_public(Profile::Tjfoc)?;
    let start = |identity| Ok((identity, sm2::MessageStream::new(&key.with_identity(identity)?)));
    let with_z = [DEFAULT_IDENTITY, b""].into_iter().chain(given).map(start).collect::<Result<_>>()?;
    let layout = format!(
        "{}--layout {}",
        if is_tjfoc { "--profile tjfoc " } else { "" },
        SIGNATURE_FORMATS.of(format)
    );

    let is_signed = |e: &[u8; 32]| key.verify_digest(e, signature).is_ok();
    for (digests, ending) in
        endings(message, Digests { with_z, without_z: Sm3::new(), whole: Some(Vec::new()) })?
    {
        let signer = digests.with_z.into_iter().find(|(_, stream)| is_signed(&stream.clone().digest()));
        let options = match (signer, digests.whole.as_deref().map(GivenDigest::of)) {
            (Some((identity, _)), _) => {
                let fits = |profile: Profile| {
                    (profile.sm2_signature_format(), profile.sm2_identity()) == (format, identity)
                };
                let named = if is_tjfoc {
                    fits(Profile::Tjfoc).then(|| "--profile tjfoc".into())
                } else {
                    profiles(fits)
                };
                named.unwrap_or_else(|| format!("{layout} --id {:?}", String::from_utf8_lossy(identity)))
            }
            _ if is_signed(&digests.without_z.finalize().0) => {
                format!("{layout} --without-z (it is valid without Z: e is SM3 of the message)")
            }
            (_, Some(GivenDigest::Whole(e))) if is_signed(&e) => {
                format!("{layout} --digest (it is valid without Z: the file is e)")
            }
            (_, Some(GivenDigest::Unhashed(e))) if is_signed(&e) => {
                format!("{layout} --digest (it is valid without Z: the message itself is e, unhashed)")
            }
            _ => continue,
        };
        return Ok(options + ending);
    }
    Err(Error::BadSignature).context("no known identity fits, nor any form without Z; --id adds one")
}

pub fn fit_sm9(
    signature: &sign::Signature,
    format: SignatureFormat,
    key: &OpenedKey,
    identity: &[u8],
    message: &Input,
) -> Result<String> {
    let key: sign::MasterPublicKey = key.key("an SM9 signing master public key")?;
    for (stream, ending) in endings(message, sign::MessageStream::new())? {
        let verifies =
            |hid: &u8| key.clone().with_hid(*hid).verify_stream(identity, stream.clone(), signature).is_ok();
        match (format, (1..=3).find(verifies)) {
            (SignatureFormat::Der, Some(1)) => return Ok(format!("every profile{ending}")),
            (_, Some(hid)) => {
                return Ok(format!("--layout {} --hid {hid}{ending}", SIGNATURE_FORMATS.of(format)));
            }
            _ => {}
        }
    }
    Err(Error::BadSignature).context("no hid from 1 to 3 fits")
}
