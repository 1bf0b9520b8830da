//! Finds the PEM block that holds a file's key.

use alloc::string::String;
use alloc::vec::Vec;

use der::pem::{LineEnding, encode_string};
use zeroize::Zeroizing;

use crate::{ALWAYS_ENCODES, Bytes, Error, text};

const DASHES: &str = "-----";

struct Block<'a> {
    label: &'a str,
    body: &'a str,
}

impl Block<'_> {
    /// Private keys come first, then public keys, then certificates. Other blocks hold no key.
    fn rank(&self) -> Option<u8> {
        match self.label {
            label if label.ends_with("PUBLIC KEY") => Some(1),
            label if label.ends_with("KEY") => Some(0),
            "CERTIFICATE" | "X509 CERTIFICATE" => Some(2),
            _ => None,
        }
    }

    fn decode(&self) -> Result<Bytes, Error> {
        if self.body.contains("Proc-Type") {
            return Err(Error::UnsupportedEncryption);
        }
        text::decode_base64(self.body)
    }
}

pub fn is_pem(text: &str) -> bool {
    text.contains("-----BEGIN ")
}

fn blocks(text: &str) -> Result<Vec<Block<'_>>, Error> {
    let block = |begun| {
        let (label, rest) = str::split_once(begun, DASHES)?;
        Some(Block { label, body: rest.split_once("-----END ")?.0 })
    };
    text.split("-----BEGIN ").skip(1).map(block).collect::<Option<_>>().ok_or(Error::MalformedText)
}

/// The contents of the key's block, or else of the first.
pub fn read_any(text: &str) -> Result<Bytes, Error> {
    match read(text) {
        Err(Error::NoKey) => blocks(text)?.first().ok_or(Error::NoKey)?.decode(),
        read => read.map(|(_, der)| der),
    }
}

/// The label and the contents of the key's block. Of a chain of certificates, that is the first.
pub fn read(text: &str) -> Result<(&str, Bytes), Error> {
    let mut blocks = blocks(text)?;
    let best = blocks.iter().filter_map(Block::rank).min().ok_or(Error::NoKey)?;
    blocks.retain(|block| block.rank() == Some(best));
    if blocks.len() > 1 && blocks[0].label.ends_with("KEY") {
        return Err(Error::AmbiguousFile);
    }
    Ok((blocks[0].label, blocks[0].decode()?))
}

pub fn write(label: &str, der: &[u8]) -> Zeroizing<String> {
    encode_string(label, LineEnding::LF, der).expect(ALWAYS_ENCODES).into()
}
