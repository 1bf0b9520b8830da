//! One column of a CSV, as spreadsheets save it.

use std::collections::VecDeque;
use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::lines::{Line, Lines, MAX_LINE_LEN};

/// The header must be among this many lines.
const HEAD_LINES: usize = 100;

const DELIMITERS: [u8; 4] = *b",;\t|";

/// Splits lines into cells. It is given a line at a time, so that errors can name theirs.
struct Splitter {
    reader: Reader,
    text: Vec<u8>,
    ends: Vec<usize>,
    text_len: usize,
    cells: usize,
}

impl Splitter {
    fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self {
            reader,
            text: vec![0; MAX_LINE_LEN + 1],
            ends: vec![0; MAX_LINE_LEN + 1],
            text_len: 0,
            cells: 0,
        }
    }

    /// The row, unless a quoted cell goes on in the next line.
    fn split(&mut self, line: &str) -> Result<Option<Vec<String>>> {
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
}

struct Header {
    /// The lines up to its end.
    lines: usize,
    delimiter: u8,
    cells: Vec<String>,
}

impl Header {
    fn filled_cells(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}

pub struct Table<R> {
    head: VecDeque<Line>,
    rest: Lines<R>,
    splitter: Splitter,
    name: String,
    column: usize,
    width: usize,
}

fn is_named(cell: &str, name: &str) -> bool {
    cell.trim().chars().flat_map(char::to_lowercase).eq(name.trim().chars().flat_map(char::to_lowercase))
}

/// The widest reading of the row that starts on line `start`, if it has the column.
fn header_at(head: &[Line], start: usize, name: &str) -> Option<Header> {
    let read = |delimiter| {
        let mut splitter = Splitter::new(delimiter);
        let mut rows = (start + 1..).zip(&head[start..]).map(|(end, line)| (end, splitter.split(&line.1)));
        let (lines, cells) = rows.find(|(_, row)| !matches!(row, Ok(None)))?;
        Some(Header { lines, delimiter, cells: cells.ok()?? })
    };
    let readings = DELIMITERS.into_iter().rev().filter_map(read);
    readings
        .filter(|header| header.cells.iter().any(|cell| is_named(cell, name)))
        .max_by_key(|header| header.cells.len())
}

fn find_header(head: &[Line], name: &str) -> Option<Header> {
    let mut headers = (0..head.len()).filter_map(|start| header_at(head, start, name));
    match headers.next()? {
        // A title may be the column's name.
        first if first.filled_cells() == 1 => {
            headers.find(|header| header.filled_cells() > 1).or(Some(first))
        }
        first => Some(first),
    }
}

impl<R: BufRead> Table<R> {
    pub fn new(mut rest: Lines<R>, name: &str) -> Result<Self> {
        let head =
            std::iter::from_fn(|| rest.next().transpose()).take(HEAD_LINES).collect::<Result<Vec<_>>>()?;
        let header = find_header(&head, name).with_context(|| {
            let first = head.iter().map(|line| line.1.as_str()).find(|text| !text.trim().is_empty());
            let first: String = first.unwrap_or_default().chars().take(200).collect();
            format!("none of the first {HEAD_LINES} lines is a header with the column {name:?}; the first is {first:?}")
        })?;
        let columns: Vec<usize> =
            (0..header.cells.len()).filter(|&i| is_named(&header.cells[i], name)).collect();
        let exact: Vec<usize> = columns.iter().copied().filter(|&i| header.cells[i].trim() == name).collect();
        let (([column], _) | (_, [column])) = (&columns[..], &exact[..]) else {
            bail!("line {}: more than one column is named {name:?}", header.lines)
        };
        Ok(Self {
            head: head.into_iter().skip(header.lines).collect(),
            rest,
            splitter: Splitter::new(header.delimiter),
            name: name.into(),
            column: *column,
            width: header.cells.len(),
        })
    }

    pub fn next_identity(&mut self) -> Result<Option<Line>> {
        while let Some((line, mut cells)) = self.next_row()? {
            if let Some(last_filled) = cells.iter().rposition(|cell| !cell.trim().is_empty()) {
                self.check_row(&cells, last_filled).with_context(|| format!("line {line}"))?;
                return Ok(Some((line, cells.swap_remove(self.column))));
            }
        }
        Ok(None)
    }

    fn check_row(&self, cells: &[String], last_filled: usize) -> Result<()> {
        let Self { name, width, .. } = self;
        // A lone cell under a wider header is a footer, or has another delimiter.
        let fits = last_filled < *width && (cells.len() > 1 || *width == 1);
        ensure!(fits, "the row has {} cells, but the header has {width}", cells.len());
        let identity = cells.get(self.column).filter(|cell| !cell.trim().is_empty());
        let identity = identity.with_context(|| format!("the row has nothing in the column {name:?}"))?;
        let is_total =
            ["total", "totals", "grand total", "合计", "总计"].iter().any(|word| is_named(identity, word));
        ensure!(!is_total, "{identity:?} looks like a row of totals; delete it, or issue its key with --id");
        ensure!(!is_named(identity, name), "the header is repeated");
        ensure!(
            !is_rounded(identity),
            "{identity:?} is a number that a spreadsheet has rounded; save the column as text"
        );
        ensure!(
            !(identity.starts_with("=\"") && identity.ends_with('"')),
            "{identity:?} is a spreadsheet's formula"
        );
        Ok(())
    }

    fn next_row(&mut self) -> Result<Option<(u64, Vec<String>)>> {
        let mut start = None;
        loop {
            let Some((number, text)) =
                self.head.pop_front().map_or_else(|| self.rest.next(), |line| Ok(Some(line)))?
            else {
                return start.map_or(Ok(None), |line| bail!("line {line}: a quote is not closed"));
            };
            if start.is_some() || !text.is_empty() {
                let line = *start.get_or_insert(number);
                if let Some(cells) = self.splitter.split(&text).with_context(|| format!("line {line}"))? {
                    return Ok(Some((line, cells)));
                }
            }
        }
    }
}

/// Such as 8.61234E+14, which is what becomes of an IMEI.
fn is_rounded(cell: &str) -> bool {
    cell.contains("E+") && cell.replace(',', ".").parse::<f64>().is_ok()
}
