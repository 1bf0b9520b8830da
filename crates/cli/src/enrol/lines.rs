//! Numbered lines of UTF-8, ended by LF, CRLF or CR.

use std::io::BufRead;

use anyhow::{Context, Result, ensure};

/// For a line, and for a row of a table.
pub const MAX_LINE_LEN: usize = 64 << 10;

/// A line's number, from 1, and its text without the ending.
pub type Line = (u64, String);

pub struct Lines<R> {
    reader: R,
    number: u64,
    follows_return: bool,
    /// What the text was decoded from, if it was.
    charset: Option<&'static str>,
}

impl<R: BufRead> Lines<R> {
    pub fn new(reader: R, charset: Option<&'static str>) -> Self {
        Self { reader, number: 0, follows_return: false, charset }
    }

    /// The next line that is not blank.
    pub fn next_filled(&mut self) -> Result<Option<Line>> {
        loop {
            match self.next()? {
                Some((_, text)) if text.trim().is_empty() => {}
                line => return Ok(line),
            }
        }
    }

    pub fn next(&mut self) -> Result<Option<Line>> {
        self.number += 1;
        let (number, Some(bytes)) = (self.number, self.next_bytes()?) else { return Ok(None) };
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.with_context(|| match self.charset {
            Some(charset) => format!("line {number} is not {charset}, which --charset says it is"),
            None => format!(
                "line {number} is not UTF-8; save the file as UTF-8, or name its encoding: \
                 --charset gbk for Chinese Excel's CSV, or --charset utf-16 for \"Unicode text\""
            ),
        })?;
        // Files that were joined have a byte-order mark where each began.
        Ok(Some((number, text.strip_prefix('\u{FEFF}').map(str::to_owned).unwrap_or(text))))
    }

    fn next_bytes(&mut self) -> Result<Option<Vec<u8>>> {
        if std::mem::take(&mut self.follows_return) && self.reader.fill_buf()?.starts_with(b"\n") {
            self.reader.consume(1);
        }
        let mut line = Vec::new();
        loop {
            let available = self.reader.fill_buf()?;
            let len =
                available.iter().position(|byte| matches!(byte, b'\r' | b'\n')).unwrap_or(available.len());
            let ending = available.get(len).copied();
            line.extend_from_slice(&available[..len]);
            ensure!(line.len() <= MAX_LINE_LEN, "line {} is longer than {MAX_LINE_LEN} bytes", self.number);
            self.reader.consume(len + usize::from(ending.is_some()));
            if ending.is_some() || len == 0 {
                self.follows_return = ending == Some(b'\r');
                return Ok((ending.is_some() || !line.is_empty()).then_some(line));
            }
        }
    }
}
