//! Issues the keys of a list of identities, in bounded memory.

pub mod charset;

mod header;
mod identity;
mod lines;
mod rows;
mod table;
mod totals;
mod warnings;

use std::io::{BufRead, BufReader, Read, Write};
use std::panic::resume_unwind;
use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::{Context, Result, ensure};
use charset::Decoded;
use encoding_rs::Encoding;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lines::Lines;
use smaccel::interop::{KeyFile, Profile};
use smaccel::ops::Sm9Extract;
use smaccel::sm9::{MasterKey, Scheme, UserKey};
use smaccel::{Engine, Error};
use table::Table;
use warnings::Warnings;
use zeroize::Zeroizing;

use crate::input::Input;
use crate::{notice, signals};

const BATCH_ITEMS: usize = 1 << 16;
const BATCH_BYTES: usize = 8 << 20;

/// Output is written once there is this much. The buffer never grows, which would leave keys behind.
const WRITE_LEN: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum KeyText {
    Hex,
    Pem(Profile),
}

/// Where the identities are.
pub struct Source<'a> {
    pub list: Input,
    pub column: Option<&'a str>,
    pub charset: Option<&'static Encoding>,
}

enum List<R> {
    Lines(Lines<R>),
    Table(Box<Table<R>>),
}

impl<R: BufRead> List<R> {
    /// The next identities, and none at the end.
    fn next_batch(&mut self, warnings: &mut Warnings) -> Result<Vec<String>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_ITEMS && bytes < BATCH_BYTES {
            let next = match self {
                Self::Lines(lines) => lines.next_filled()?,
                Self::Table(table) => table.next_identity(warnings)?,
            };
            let Some((line, identity)) = next else { break };
            identity::check(&identity).with_context(|| format!("line {line}"))?;
            if totals::may_be_label(&identity) {
                warnings.add(line, format_args!("{identity:?} gets a key, but may be a row of totals"));
            }
            bytes += identity.len();
            batch.push(identity);
        }
        Ok(batch)
    }
}

/// Returns the number of keys.
pub fn run<S: Scheme>(
    master: &MasterKey<S>,
    Source { list, column, charset }: &Source<'_>,
    text: KeyText,
    output: &mut (dyn Write + Send),
) -> Result<usize> {
    let (reader, len) = list.open()?;
    let progress = progress_bar(len)?;
    let reader: Box<dyn Read> = match charset {
        Some(charset) => Box::new(Decoded::new(BufReader::new(progress.wrap_read(reader)), charset)),
        None => Box::new(progress.wrap_read(reader)),
    };
    let lines = Lines::new(BufReader::new(reader), charset.map(Encoding::name));
    let (mut warnings, reading) = (Warnings::default(), || format!("reading {list}"));
    let mut identities = match column {
        Some(name) => List::Table(Box::new(Table::new(lines, name, &mut warnings).with_context(reading)?)),
        None => List::Lines(lines),
    };
    let mut next_batch = || {
        let batch = identities.next_batch(&mut warnings).with_context(reading);
        for warning in warnings.take() {
            progress.suspend(|| notice::warn(format_args!("{list}, {warning}")));
        }
        batch
    };
    let mut batch = next_batch()?;
    ensure!(!batch.is_empty(), "{list} has no identities");
    if column.is_none() && batch[0].contains([',', ';', '\t']) {
        let note =
            format!("note: each whole line is an identity, such as {:?}; for a CSV, give --column", batch[0]);
        progress.suspend(|| notice::tell(note));
    }

    let (engine, extract, (sender, issued)) =
        (signals::held(Engine::new), Sm9Extract::new(master), sync_channel(0));
    let count = std::thread::scope(|scope| {
        let writer = signals::held(|| scope.spawn(move || write_keys(issued, text, output)));
        let (sender, mut count) = (sender, 0);
        while !batch.is_empty() {
            let keys = engine.run(&extract, &batch);
            count += keys.len();
            progress.set_message(format!("{count} keys"));
            if sender.send((batch, keys)).is_err() {
                break;
            }
            batch = next_batch()?;
        }
        drop(sender);
        writer.join().unwrap_or_else(|panic| resume_unwind(panic)).map(|()| count)
    })?;
    progress.finish_and_clear();
    if warnings.left_out() > 0 {
        notice::warn(format_args!("{list} has {} more such lines", warnings.left_out()));
    }
    Ok(count)
}

/// It draws only on a terminal.
fn progress_bar(len: Option<u64>) -> Result<ProgressBar> {
    let (bar, template) = match len {
        Some(len) => (ProgressBar::new(len), "{wide_bar} {msg}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {msg}"),
    };
    Ok(bar.with_style(ProgressStyle::with_template(template)?).with_finish(ProgressFinish::Abandon))
}

type Issued<S> = (Vec<String>, Vec<Result<UserKey<S>, Error>>);

fn write_keys<S: Scheme>(batches: Receiver<Issued<S>>, text: KeyText, output: &mut dyn Write) -> Result<()> {
    let mut lines = Zeroizing::new(Vec::with_capacity(2 * WRITE_LEN));
    let mut digits = Zeroizing::new([0; 258]);
    for (identity, key) in batches.into_iter().flat_map(|(identities, keys)| identities.into_iter().zip(keys))
    {
        let key = key.with_context(|| format!("issuing the key of {identity:?}"))?;
        lines.extend(b"{\"id\":");
        serde_json::to_writer(&mut *lines, &identity)?;
        lines.extend(b",\"key\":");
        match text {
            KeyText::Hex => {
                let hex =
                    base16ct::lower::encode(&key.to_bytes(), &mut *digits).map_err(|_| Error::WrongLength)?;
                [b"\"", hex, b"\""].into_iter().for_each(|part| lines.extend(part));
            }
            KeyText::Pem(profile) => {
                serde_json::to_writer(&mut *lines, &*KeyFile::new(&key, profile).to_text())?
            }
        }
        lines.extend(b"}\n");
        if lines.len() >= WRITE_LEN {
            output.write_all(&lines)?;
            lines.clear();
        }
    }
    Ok(output.write_all(&lines)?)
}
