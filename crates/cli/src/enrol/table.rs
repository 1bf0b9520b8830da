//! One column of a CSV, as spreadsheets save it.

use std::collections::VecDeque;
use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};

use super::header::{HEAD_LINES, Header, has_digit, is_filled};
use super::lines::{Line, Lines};
use super::rows::Splitter;
use super::totals;
use super::warnings::Warnings;

pub struct Table<R> {
    head: VecDeque<Line>,
    rest: Lines<R>,
    splitter: Splitter,
    header: Header,
    name: String,
    column: usize,
    /// The rows so far, and whether each of their identities has a digit.
    rows: u64,
    have_digits: bool,
}

impl<R: BufRead> Table<R> {
    pub fn new(mut rest: Lines<R>, name: &str, warnings: &mut Warnings) -> Result<Self> {
        let head =
            std::iter::from_fn(|| rest.next().transpose()).take(HEAD_LINES).collect::<Result<Vec<_>>>()?;
        let header = Header::find(&head, name)?;
        let column = header.column(name)?;
        header.check_nothing_hidden(&head, column, warnings)?;
        Ok(Self {
            head: head.into_iter().skip(header.lines).collect(),
            rest,
            splitter: Splitter::new(header.delimiter),
            header,
            name: name.into(),
            column,
            rows: 0,
            have_digits: true,
        })
    }

    pub fn next_identity(&mut self, warnings: &mut Warnings) -> Result<Option<Line>> {
        while let Some((line, mut cells)) = self.next_row()? {
            let Some(last_filled) = cells.iter().rposition(|cell| is_filled(cell)) else { continue };
            self.check_row(&cells, last_filled).with_context(|| format!("line {line}"))?;
            let (len, width) = (cells.len(), self.header.filled_width());
            if len < width {
                warnings.add(
                    line,
                    format_args!("the row is shorter than the header, with {len} cells of {width}"),
                );
            }
            let delimiter = char::from(self.header.delimiter);
            if cells
                .iter()
                .any(|cell| cell.split_once('\n').is_some_and(|(_, below)| below.contains(delimiter)))
            {
                warnings.add(line, format_args!("a quoted cell goes on below it; those lines get no keys"));
            }
            if self.column > 0 && totals::may_be_label(&cells[0]) {
                warnings.add(line, format_args!("the row gets a key, but {:?} may mark totals", cells[0]));
            }
            self.rows += 1;
            self.have_digits &= has_digit(&cells[self.column]);
            return Ok(Some((line, cells.swap_remove(self.column))));
        }
        Ok(None)
    }

    fn check_row(&self, cells: &[String], last_filled: usize) -> Result<()> {
        let (name, width) = (&self.name, self.header.cells.len());
        // A line break in the identity has a refusal of its own.
        if !cells.get(self.column).is_some_and(|identity| identity.contains('\n')) {
            self.splitter.check_quotes(cells, self.column, width)?;
        }
        ensure!(
            !self.header.is_repeated_by(cells, self.column, self.rows > 0 && self.have_digits),
            "the header is repeated"
        );
        if let Some(label) = totals::label_in(cells, self.column, self.rows) {
            bail!("{label:?} looks like a row of totals; delete it, or issue its key with --id");
        }
        // A lone cell under a wider header is a footer, or has another delimiter.
        let fits = last_filled < width && (cells.len() > 1 || width == 1);
        ensure!(fits, "the row has {} cells, but the header has {width}", cells.len());
        let identity = cells.get(self.column).filter(|cell| is_filled(cell));
        let identity = identity.with_context(|| format!("the row has nothing in the column {name:?}"))?;
        ensure!(
            !(identity.starts_with("=\"") && identity.ends_with('"')),
            "{identity:?} is a spreadsheet's formula"
        );
        ensure!(
            !identity.contains('\n'),
            "the identity {:?} has a line break, or a stray quote takes in the rows below it",
            identity.chars().take(200).collect::<String>()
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
