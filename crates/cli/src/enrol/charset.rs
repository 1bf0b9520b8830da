//! Text in another encoding, read as UTF-8.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding};

/// No UTF-8 has this byte. It stands where the input is malformed, so that the refusal can name the line.
const MALFORMED: u8 = 0xFF;

pub fn parse(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("try gbk, gb18030, big5, utf-16 or windows-1252")
}

/// Each read must have room for a few characters, as a `BufReader`'s has.
pub struct Decoded<R> {
    reader: R,
    /// None after the end.
    decoder: Option<Decoder>,
}

impl<R> Decoded<R> {
    pub fn new(reader: R, charset: &'static Encoding) -> Self {
        Self { reader, decoder: Some(charset.new_decoder()) }
    }
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, text: &mut [u8]) -> io::Result<usize> {
        let room = text.len() - 1;
        while let Some(decoder) = &mut self.decoder {
            let bytes = self.reader.fill_buf()?;
            let is_last = bytes.is_empty();
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut text[..room], is_last);
            self.reader.consume(read);
            if let DecoderResult::Malformed(..) = result {
                (text[written], self.decoder) = (MALFORMED, None);
                return Ok(written + 1);
            }
            if is_last && result == DecoderResult::InputEmpty {
                self.decoder = None;
            }
            if written > 0 {
                return Ok(written);
            }
        }
        Ok(0)
    }
}
