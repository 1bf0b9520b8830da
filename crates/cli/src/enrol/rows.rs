//! The cells of a CSV's rows.

use anyhow::{Result, bail, ensure};
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::lines::MAX_LINE_LEN;

/// Splits lines into cells. It is given a line at a time, so that errors can name theirs.
pub struct Splitter {
    delimiter: char,
    /// The row so far, as it is written.
    written: String,
    reader: Reader,
    text: Vec<u8>,
    ends: Vec<usize>,
    text_len: usize,
    cells: usize,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self {
            delimiter: delimiter.into(),
            written: String::new(),
            reader,
            text: vec![0; MAX_LINE_LEN + 1],
            ends: vec![0; MAX_LINE_LEN + 1],
            text_len: 0,
            cells: 0,
        }
    }

    /// The row, unless a quoted cell goes on in the next line.
    pub fn split(&mut self, line: &str) -> Result<Option<Vec<String>>> {
        if (self.text_len, self.cells) == (0, 0) {
            self.written.clear();
        }
        self.written.extend([line, "\n"]);
        for piece in [line.as_bytes(), b"\n"].into_iter().filter(|piece| !piece.is_empty()) {
            let (text, ends) = (&mut self.text[self.text_len..], &mut self.ends[self.cells..]);
            let (result, _, text_len, cells) = self.reader.read_record(piece, text, ends);
            (self.text_len, self.cells) = (self.text_len + text_len, self.cells + cells);
            match result {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::Record => return self.take_row().map(Some),
                _ => bail!("the row is longer than {MAX_LINE_LEN} bytes, or has a quote that is not closed"),
            }
        }
        Ok(None)
    }

    fn take_row(&mut self) -> Result<Vec<String>> {
        let ends = &self.ends[..self.cells];
        (self.text_len, self.cells) = (0, 0);
        let ranges = [&0].into_iter().chain(ends).zip(ends);
        ranges.map(|(&start, &end)| Ok(str::from_utf8(&self.text[start..end])?.to_owned())).collect()
    }

    /// Refuses the row that was just split if a stray quote may have joined rows or cells, or changed the identity.
    pub fn check_quotes(&self, cells: &[String], column: usize, width: usize) -> Result<()> {
        if !self.written.contains('"') {
            return Ok(());
        }
        // The reader takes text after a closing quote as more of the cell, so only the written row shows it.
        let mut rest = self.written.as_str();
        for (index, cell) in cells.iter().enumerate() {
            let is_quoted = rest.starts_with('"');
            let whole = if is_quoted { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.clone() };
            let is_sound = rest.starts_with(&whole);
            ensure!(
                !cell.contains('\n') || is_sound && !self.holds_rows(cells, index, width),
                "a quote opens a cell that takes in the lines below it, which may be rows; \
                 remove the quote, or the cell's line breaks"
            );
            ensure!(
                is_sound || index != column && !cell.contains(self.delimiter),
                "cell {} has a stray quote",
                index + 1
            );
            rest = if is_sound {
                &rest[whole.len()..]
            } else {
                rest.trim_start_matches(|c| c != self.delimiter)
            };
            rest = rest.get(1..).unwrap_or_default();
        }
        Ok(())
    }

    /// Whether the lines of a quoted cell would be rows of the table, were its quotes only text.
    fn holds_rows(&self, cells: &[String], index: usize, width: usize) -> bool {
        let delimiters: Vec<usize> =
            cells[index].split('\n').map(|line| line.matches(self.delimiter).count()).collect();
        let [first, middle @ .., last] = &delimiters[..] else { return false };
        delimiters.iter().any(|count| *count > 0)
            && (cells.len() != width
                || middle.contains(&(width - 1))
                || *last == index && first + index + 1 >= width)
    }
}
