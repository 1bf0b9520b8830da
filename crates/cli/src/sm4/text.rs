//! Ciphertexts that come as text.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, bail};
use smaccel::Error;
use smaccel::interop::{decode_base64, decode_hex};

use crate::hint::naming;
use crate::input::{CIPHERTEXT_LIMIT, Input, fill};
use crate::options::Encoding;

/// One ciphertext in 10^14 of this length passes for Base64.
const SHORTEST_TEXT: usize = 24;

/// The ciphertext's bytes. Without an encoding, text is refused: most modes would decrypt its characters.
pub fn open(input: &Input, encoding: Option<Encoding>) -> Result<Box<dyn Read + Send>> {
    let decode = match encoding {
        Some(Encoding::Binary) => return Ok(input.open()?.0),
        Some(Encoding::Hex) => decode_hex,
        Some(Encoding::Base64) => decode_base64,
        None => {
            let (mut reader, mut start) = (input.open()?.0, Vec::new());
            fill(&mut reader, &mut start).with_context(|| format!("reading {input}"))?;
            if let Some(name) = encoding_of(&start) {
                bail!("{input} is text: give --encoding {name}, or --encoding binary if these are its bytes");
            }
            return Ok(Box::new(Cursor::new(start).chain(reader)));
        }
    };
    let file = input.read(CIPHERTEXT_LIMIT)?;
    let decoded = match str::from_utf8(&file) {
        Ok(text) if text.trim().is_empty() => Ok(Vec::new()),
        Ok(text) => decode(text).map(|mut bytes| std::mem::take(&mut *bytes)),
        Err(_) => Err(Error::MalformedText),
    };
    if encoding == Some(Encoding::Base64) && encoding_of(&file) == Some("hex") {
        bail!("{input} is all hexadecimal digits, which also pass for Base64: give --encoding hex");
    }
    let decoded =
        decoded.map_err(|error| naming(&file, error)).with_context(|| format!("reading {input}"))?;
    Ok(Box::new(Cursor::new(decoded)))
}

fn encoding_of(start: &[u8]) -> Option<&'static str> {
    if let [0xFF, 0xFE, units @ ..] = start
        && units.len() >= 2 * SHORTEST_TEXT
        && units.as_chunks().0.iter().all(|&[low, high]| low.is_ascii() && high == 0)
    {
        return Some("hex or --encoding base64 once it is saved as UTF-8, not UTF-16");
    }
    let text = str::from_utf8(start).ok()?.trim_start_matches('\u{FEFF}').trim().trim_matches(['"', '\'']);
    let is_long = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).nth(SHORTEST_TEXT - 1).is_some();
    let is_all = |text: &str, is_digit: fn(&u8) -> bool, marks: &[u8]| {
        text.lines().flat_map(|line| line.trim().bytes()).all(|byte| is_digit(&byte) || marks.contains(&byte))
    };
    match is_long {
        true if is_all(text.trim_start_matches("0x"), u8::is_ascii_hexdigit, b" :\r") => Some("hex"),
        true if is_all(text, u8::is_ascii_alphanumeric, b"+/-_=\\\r") => Some("base64"),
        _ => None,
    }
}
