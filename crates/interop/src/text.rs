//! Hexadecimal and Base64, as people save them.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use base64ct::{Base64Unpadded, Base64UrlUnpadded, Encoding};
use zeroize::Zeroizing;

use crate::{Bytes, Error};

/// Among other text, a shorter run of digits is taken for a word or a date.
const SHORTEST_VALUE_IN_TEXT: usize = 32;

/// An SM4 key's, without padding.
const SHORTEST_BASE64: usize = 22;

/// Zeros in Base64, which would pass for hexadecimal.
const ZEROS: &str = "AAAAAAAAAAAAAAAA";

const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

/// What JSON writers put for the characters of PEM and Base64.
const ESCAPES: [(&str, char); 9] = [
    ("n", '\n'),
    ("r", '\r'),
    ("t", '\t'),
    ("/", '/'),
    ("\"", '"'),
    ("u002B", '+'),
    ("u002b", '+'),
    ("u003D", '='),
    ("u003d", '='),
];

pub struct Decoded {
    pub bytes: Bytes,
    /// In hexadecimal, as it was written.
    pub digits: usize,
}

/// Reads hexadecimal in either case, with any white space, colons, a leading `0x`, quotation marks or a
/// byte-order mark. Other text may surround it, if the value has at least 32 digits and is the only one.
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

/// Reads Base64 in either alphabet, padded or not. It may be wrapped, in quotation marks, and escaped as in JSON.
///
/// ```
/// assert_eq!(*smaccel_interop::decode_base64("\"-_8\"\r\n")?, [0xFB, 0xFF]);
/// # Ok::<(), smaccel_interop::Error>(())
/// ```
pub fn decode_base64(text: &str) -> Result<Zeroizing<Vec<u8>>, Error> {
    let text = unescaped(unquoted(text));
    let mut joined = Zeroizing::new(String::with_capacity(text.len()));
    joined.extend(text.split_whitespace());
    let letters = joined.trim_end_matches('=');
    if ![letters.len(), letters.len().next_multiple_of(4)].contains(&joined.len()) {
        return Err(Error::MalformedText);
    }
    let mut bytes = Bytes::new(alloc::vec![0; letters.len() * 3 / 4]);
    let is_read = Base64Unpadded::decode(letters, &mut bytes).is_ok()
        || Base64UrlUnpadded::decode(letters, &mut bytes).is_ok();
    is_read.then_some(bytes).ok_or(Error::MalformedText)
}

/// The bytes of a signature or a ciphertext that was saved as they are, in hexadecimal or in Base64. Neither is
/// ever text by chance.
pub fn unarmor(file: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    match as_text(file) {
        Some(text) => decode(text, false).map(|mut decoded| core::mem::take(&mut *decoded.bytes).into()),
        None => Ok(file.into()),
    }
}

pub(crate) fn as_text(file: &[u8]) -> Option<&str> {
    let text = str::from_utf8(file).ok().filter(|text| !text.is_empty())?;
    text.chars().all(|character| !character.is_control() | character.is_whitespace()).then_some(text)
}

/// Whether it is ASCII in UTF-16, with or without a byte-order mark.
pub(crate) fn is_utf16(file: &[u8]) -> bool {
    let is_ascii = |unit: u16| matches!(unit, 0xFEFF | 9 | 10 | 13 | 32..127);
    let units = file.as_chunks().0.iter().take(16);
    units.len() >= 8
        && [u16::from_le_bytes, u16::from_be_bytes]
            .iter()
            .any(|read| units.clone().all(|unit| is_ascii(read(*unit))))
}

/// Hexadecimal, or else Base64.
pub(crate) fn decode(text: &str, is_integer: bool) -> Result<Decoded, Error> {
    let base64 = || {
        let bytes = decode_base64(base64_value(text)?)?;
        Ok(Decoded { digits: 2 * bytes.len(), bytes })
    };
    match digit_runs(text) {
        Ok(runs) if !runs.iter().any(|run| run.contains(ZEROS)) || base64().is_err() => {
            let digits = runs.iter().map(|run| run.len()).sum();
            decode_digits(&runs, is_integer).map(|bytes| Decoded { bytes, digits })
        }
        Err(Error::AmbiguousFile) if !text.contains(ZEROS) => Err(Error::AmbiguousFile),
        _ => base64(),
    }
}

/// The whole text, or else its one quoted value, as in a JSON reply.
fn base64_value(text: &str) -> Result<&str, Error> {
    let is_value = |value: &str, shortest| {
        let is_hex = value.split_whitespace().all(|word| is_hex(without_prefix(word)));
        value.len() >= shortest && !is_hex && value.lines().all(|line| !line.trim().contains(' '))
    };
    let whole = unquoted(text);
    if !whole.contains(QUOTES) {
        return is_value(whole, SHORTEST_BASE64).then_some(whole).ok_or(Error::MalformedText);
    }
    // A reply's other strings include UUIDs, which are Base64 too.
    let is_uuid = |value: &str| value.len() == 36 && value.split('-').all(is_hex);
    let mut values = (text.split(QUOTES).skip(1).step_by(2))
        .filter(|value| is_value(value, SHORTEST_BASE64) && !is_uuid(value) && decode_base64(value).is_ok());
    match (values.next(), values.next()) {
        (Some(value), None) => Ok(value),
        (Some(_), Some(_)) => Err(Error::AmbiguousFile),
        _ => Err(Error::MalformedText),
    }
}

/// Without a byte-order mark, the white space around it, and a pair of quotation marks.
pub(crate) fn unquoted(text: &str) -> &str {
    let text = without_mark(text).trim();
    let inside =
        text.strip_prefix(QUOTES).and_then(|rest| rest.trim_end_matches([',', ';']).strip_suffix(QUOTES));
    inside.unwrap_or(text)
}

/// With `\n` and the like turned back into characters, however many times they were escaped.
pub(crate) fn unescaped(text: &str) -> Zeroizing<String> {
    let (mut plain, mut pieces) = (Zeroizing::new(String::with_capacity(text.len())), text.split('\\'));
    plain.extend(pieces.next());
    for piece in pieces.filter(|piece| !piece.is_empty()) {
        let escape = ESCAPES.iter().find_map(|(name, meant)| Some((*meant, piece.strip_prefix(name)?)));
        let (meant, rest) = escape.unwrap_or(('\\', piece));
        plain.push(meant);
        plain.push_str(rest);
    }
    plain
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
    let pieces = unquoted(text).split(|character: char| character.is_whitespace() || character == ':');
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
