//! Finds a table's header among its first lines, and makes sure that no rows are above it.

use anyhow::{Context, Result, bail, ensure};

use super::identity::is_unseen;
use super::lines::Line;
use super::rows::Splitter;
use super::warnings::Warnings;

/// The header must be among this many lines.
pub const HEAD_LINES: usize = 100;

const DELIMITERS: [u8; 4] = *b",;\t|";

pub struct Header {
    /// The lines above it.
    start: usize,
    /// The lines up to its end.
    pub lines: usize,
    pub delimiter: u8,
    pub cells: Vec<String>,
}

fn is_named(cell: &str, name: &str) -> bool {
    let [cell, name] =
        [cell, name].map(|text| text.trim_matches(is_unseen).chars().flat_map(char::to_lowercase));
    cell.eq(name)
}

pub fn is_filled(cell: &str) -> bool {
    !cell.trim().is_empty()
}

fn filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| is_filled(cell)).count()
}

pub fn has_digit(cell: &str) -> bool {
    cell.bytes().any(|byte| byte.is_ascii_digit())
}

/// What `meter-17` shares with `relay-204`.
fn shape(cell: &str) -> Vec<char> {
    let class = |character: char| match character {
        _ if character.is_numeric() => '0',
        _ if character.is_uppercase() => 'A',
        _ if character.is_lowercase() => 'a',
        _ if character.is_alphabetic() => '字',
        _ => character,
    };
    let mut classes: Vec<char> = cell.chars().map(class).collect();
    classes.dedup();
    classes
}

/// The row that starts below `start` lines, and the number of lines up to its end.
fn row_at(head: &[Line], start: usize, splitter: &mut Splitter) -> Option<(usize, Vec<String>)> {
    let mut rows = (start + 1..).zip(&head[start..]).map(|(end, line)| (end, splitter.split(&line.1)));
    let (lines, cells) = rows.find(|(_, row)| !matches!(row, Ok(None)))?;
    Some((lines, cells.ok()??))
}

impl Header {
    /// The widest reading of the row that starts below `start` lines, if it has the column.
    fn at(head: &[Line], start: usize, name: &str) -> Option<Self> {
        let read = |delimiter| {
            let (lines, cells) = row_at(head, start, &mut Splitter::new(delimiter))?;
            Some(Self { start, lines, delimiter, cells })
        };
        let readings = DELIMITERS.into_iter().rev().filter_map(read);
        readings.filter(|header| header.has(name)).max_by_key(|header| header.cells.len())
    }

    pub fn find(head: &[Line], name: &str) -> Result<Self> {
        let starts = (0..head.len()).filter(|&start| !head[start].1.is_empty());
        let mut headers = starts.filter_map(|start| Self::at(head, start, name));
        let first = headers.next().with_context(|| {
            let first = head.iter().map(|line| line.1.as_str()).find(|text| is_filled(text));
            let first: String = first.unwrap_or_default().chars().take(200).collect();
            format!("none of the first {HEAD_LINES} lines is a header with the column {name:?}; the first is {first:?}")
        })?;
        // A title may be the column's name.
        let is_lone = filled(&first.cells) == 1;
        let Some(second) = headers.take_while(|_| is_lone).find(|header| filled(&header.cells) > 1) else {
            return Ok(first);
        };
        let is_blank = |line: &Line| line.1.chars().all(|c| c.is_whitespace() || ",;|\"".contains(c));
        ensure!(
            head.iter().take(second.start).skip(first.lines).all(is_blank),
            "line {}: the header is repeated, with rows under the one on line {}; keep one header",
            second.start + 1,
            first.start + 1
        );
        Ok(second)
    }

    fn has(&self, name: &str) -> bool {
        self.cells.iter().any(|cell| is_named(cell, name))
    }

    /// The number of cells, without any blank ones at the end.
    pub fn filled_width(&self) -> usize {
        self.cells.iter().rposition(|cell| is_filled(cell)).map_or(0, |last| last + 1)
    }

    pub fn column(&self, name: &str) -> Result<usize> {
        let columns: Vec<usize> = (0..self.cells.len()).filter(|&i| is_named(&self.cells[i], name)).collect();
        let exact: Vec<usize> = columns.iter().copied().filter(|&i| self.cells[i].trim() == name).collect();
        let (([column], _) | (_, [column])) = (&columns[..], &exact[..]) else {
            bail!("line {}: more than one column is named {name:?}", self.lines)
        };
        Ok(*column)
    }

    /// Refuses a header that hides rows: in a quoted cell of its own, or above it, where they pass for titles.
    pub fn check_nothing_hidden(&self, head: &[Line], column: usize, warnings: &mut Warnings) -> Result<()> {
        let (mut splitter, line) = (Splitter::new(self.delimiter), self.start + 1);
        row_at(head, self.start, &mut splitter);
        splitter
            .check_quotes(&self.cells, column, self.cells.len())
            .with_context(|| format!("line {line}"))?;

        let width = self.filled_width();
        let full_row = |start: usize| {
            let (_, cells) = row_at(head, start, &mut Splitter::new(self.delimiter))?;
            let fits = (width..=self.cells.len()).contains(&cells.len()) && filled(&cells) >= width.min(2);
            (fits && is_filled(&head[start].1) && is_filled(cells.get(column)?)).then_some((start + 1, cells))
        };
        let below: Vec<_> = (self.lines..head.len()).filter_map(full_row).collect();
        for (above, cells) in (0..self.start).filter_map(full_row) {
            let identity = &cells[column];
            let is_alike = |(_, row): &(usize, Vec<String>)| {
                let has_form = identity.len() == row[column].len() && shape(identity) == shape(&row[column]);
                has_form && has_digit(identity)
                    || width > 1
                        && cells.iter().map(|cell| shape(cell)).eq(row.iter().map(|cell| shape(cell)))
            };
            ensure!(
                !below.iter().any(is_alike),
                "line {line}: the header is below line {above}, which looks like one of its rows; \
                 move the header up, or delete what is above it"
            );
            warnings.add(above as u64, format_args!("{identity:?} is above the header, and gets no key"));
        }
        Ok(())
    }

    /// Whether a row is a header too, with its columns in any order. Elsewhere, the column's name may be a value.
    pub fn is_repeated_by(&self, cells: &[String], column: usize, identities_have_digits: bool) -> bool {
        let name = &self.cells[column];
        if let ([_], [cell]) = (&self.cells[..], cells) {
            return cell.split(DELIMITERS.map(char::from)).any(|part| is_named(part, name));
        }
        let Some(position) = cells.iter().position(|cell| is_named(cell, name)) else { return false };
        position == column
            || cells.iter().any(|cell| is_filled(cell) && !is_named(cell, name) && self.has(cell))
            || cells.get(column).is_some_and(|cell| is_named(cell, name))
            || identities_have_digits && !cells.iter().any(|cell| has_digit(cell))
    }
}
