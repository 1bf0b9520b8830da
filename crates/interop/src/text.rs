//! Hexadecimal and Base64, as people save them.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use base64ct::{Base64, Encoding};
use zeroize::Zeroizing;

use crate::{Bytes, Error};

/// Among other text, a shorter run of digits is taken for a word or a date.
const SHORTEST_VALUE_IN_TEXT: usize = 32;

/// Reads hexadecimal in either case, with any white space, colons, a leading `0x` or a byte-order mark. Other
/// text may surround it, if the value has at least 32 digits and is the only one.
///
/// ```
/// assert_eq!(*smaccel_interop::decode_hex("0x01AB\r\n")?, [0x01, 0xAB]);
/// # Ok::<(), smaccel_interop::Error>(())
/// ```
pub fn decode_hex(text: &str) -> Result<Zeroizing<Vec<u8>>, Error> {
    decode_digits(&digit_runs(text)?, false)
}

/// [`decode_hex`] for an integer, which may lack its leading zero digit, as Java's `BigInteger` writes it.
pub fn decode_hex_integer(text: &str) -> Result<Zeroizing<Vec<u8>>, Error> {
    decode_digits(&digit_runs(text)?, true)
}

/// The bytes of a signature or a ciphertext that was saved as they are, in hexadecimal or in Base64. Neither is
/// ever text by chance.
pub fn unarmor(file: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    match as_text(file) {
        Some(text) => decode(text, false).map(|mut bytes| core::mem::take(&mut *bytes).into()),
        None => Ok(file.into()),
    }
}

pub(crate) fn as_text(file: &[u8]) -> Option<&str> {
    let text = str::from_utf8(file).ok().filter(|text| !text.is_empty())?;
    text.chars().all(|character| !character.is_control() | character.is_whitespace()).then_some(text)
}

/// Hexadecimal, or else Base64.
pub(crate) fn decode(text: &str, is_integer: bool) -> Result<Bytes, Error> {
    digit_runs(text).and_then(|runs| decode_digits(&runs, is_integer)).or_else(|error| {
        let lines: Vec<&str> = without_mark(text).split_whitespace().collect();
        let joined = Zeroizing::new(lines.concat());
        let is_base64 = joined.len() >= SHORTEST_VALUE_IN_TEXT
            && !is_hex(&joined)
            && !without_mark(text).trim().contains(' ');
        Base64::decode_vec(&joined).ok().filter(|_| is_base64).map(Bytes::new).ok_or(error)
    })
}

fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{FEFF}')
}

fn without_prefix(word: &str) -> &str {
    word.strip_prefix("0x").or(word.strip_prefix("0X")).unwrap_or(word)
}

fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The pieces of the one value in `text`.
fn digit_runs(text: &str) -> Result<Vec<&str>, Error> {
    let pieces = without_mark(text).split(|character: char| character.is_whitespace() || character == ':');
    let pieces: Vec<&str> = pieces.filter(|piece| !piece.is_empty()).map(without_prefix).collect();
    if pieces.iter().all(|piece| is_hex(piece))
        && pieces.first().is_some_and(|first| is_wrapped(first, &pieces))
    {
        return Ok(pieces);
    }

    let lines: Vec<&str> =
        without_mark(text).split(['\r', '\n']).map(str::trim).filter(|l| !l.is_empty()).collect();
    let (mut values, mut rest) = (Vec::new(), &lines[..]);
    while let [line, following @ ..] = rest {
        rest = following;
        let words = line.split(|character: char| !character.is_ascii_alphanumeric()).map(without_prefix);
        for word in words.filter(|word| word.len() >= SHORTEST_VALUE_IN_TEXT && is_hex(word)) {
            let mut runs = Vec::from([word]);
            while let [next, following @ ..] = rest
                && line.ends_with(word)
                && runs[runs.len() - 1].len() == word.len()
                && next.len() <= word.len()
                && is_hex(next)
            {
                runs.push(next);
                rest = following;
            }
            values.push(runs);
        }
    }
    match values.len() {
        0 => Err(Error::MalformedText),
        1 => Ok(values.remove(0)),
        _ => Err(Error::AmbiguousFile),
    }
}

/// Whether the pieces are one value that was cut at a fixed width.
fn is_wrapped(first: &str, pieces: &[&str]) -> bool {
    let (last, others) = (pieces[pieces.len() - 1], &pieces[..pieces.len() - 1]);
    last.len() <= first.len() && others.iter().all(|piece| piece.len() == first.len())
}

fn decode_digits(runs: &[&str], is_integer: bool) -> Result<Bytes, Error> {
    let len: usize = runs.iter().map(|run| run.len()).sum();
    let mut digits = Zeroizing::new(String::with_capacity(len + 1));
    if is_integer && len % 2 == 1 && len < 64 {
        digits.push('0');
    }
    digits.extend(runs.iter().copied());
    base16ct::mixed::decode_vec(&*digits).map(Bytes::new).map_err(|_| Error::MalformedText)
}
