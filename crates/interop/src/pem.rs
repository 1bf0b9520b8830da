//! Finds the PEM block that holds a file's key.

use alloc::string::String;
use alloc::vec::Vec;

use der::pem::{Decoder, LineEnding, encode_string};
use zeroize::Zeroizing;

use crate::{ALWAYS_ENCODES, Bytes, Error};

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

    /// The decoder is strict, so it gets the block without the white space that editors and YAML add.
    fn decode(&self) -> Result<Bytes, Error> {
        if self.body.contains("Proc-Type") {
            return Err(Error::UnsupportedEncryption);
        }
        let mut clean = Zeroizing::new(String::with_capacity(self.body.len() + 64));
        clean.push_str("-----BEGIN KEY-----\n");
        clean.extend(self.body.split_whitespace());
        clean.push_str("\n-----END KEY-----");
        let mut der = Bytes::default();
        let decoded = Decoder::new_detect_wrap(clean.as_bytes())
            .and_then(|mut decoder| decoder.decode_to_end(&mut der).map(drop));
        decoded.map(|()| der).map_err(|_| Error::MalformedText)
    }
}

pub fn is_pem(text: &str) -> bool {
    text.contains("-----BEGIN ")
}

/// The label and the contents of the key's block. Of a chain of certificates, that is the first.
pub fn read(text: &str) -> Result<(&str, Bytes), Error> {
    let mut blocks = Vec::new();
    for begun in text.split("-----BEGIN ").skip(1) {
        let (label, rest) = begun.split_once(DASHES).ok_or(Error::MalformedText)?;
        let (body, _) = rest.split_once("-----END ").ok_or(Error::MalformedText)?;
        blocks.push(Block { label, body });
    }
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
