//! Issues the keys of a list of identities, in bounded memory.

mod lines;
mod table;

use std::io::{BufReader, Read, Write};
use std::panic::resume_unwind;
use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lines::Lines;
use smaccel::interop::{KeyFile, Profile};
use smaccel::ops::Sm9Extract;
use smaccel::sm9::{MasterKey, Scheme, UserKey};
use smaccel::{Engine, Error};
use table::Table;
use zeroize::Zeroizing;

use crate::input::Input;

const BATCH_ITEMS: usize = 1 << 16;
const BATCH_BYTES: usize = 8 << 20;

/// Output is written once there is this much. The buffer never grows, which would leave keys behind.
const WRITE_LEN: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum KeyText {
    Hex,
    Pem(Profile),
}

enum List<R> {
    Lines(Lines<R>),
    Table(Box<Table<R>>),
}

impl<R: Read> List<BufReader<R>> {
    /// The next identities, and none at the end.
    fn next_batch(&mut self) -> Result<Vec<String>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_ITEMS && bytes < BATCH_BYTES {
            let next = match self {
                Self::Lines(lines) => lines.next_filled()?,
                Self::Table(table) => table.next_identity()?,
            };
            let Some((line, identity)) = next else { break };
            check_identity(&identity).with_context(|| format!("line {line}"))?;
            bytes += identity.len();
            batch.push(identity);
        }
        Ok(batch)
    }
}

/// An identity is exact bytes, so anything that a person would not see in it is refused.
fn check_identity(identity: &str) -> Result<()> {
    let is_blank = |character: char| {
        character.is_whitespace()
            || matches!(character, '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}' | '\u{FEFF}')
    };
    if identity.starts_with(is_blank) || identity.ends_with(is_blank) {
        bail!("the identity {identity:?} has a space or an invisible character around it");
    }
    let is_control = |character: char| character.is_control() && character != '\t';
    ensure!(
        !identity.contains(is_control),
        "the identity {identity:?} has a line break or a control character"
    );
    Ok(())
}

pub fn run<S: Scheme>(
    master: &MasterKey<S>,
    list: &Input,
    column: Option<&str>,
    text: KeyText,
    output: &mut (dyn Write + Send),
) -> Result<()> {
    let (reader, len) = list.open()?;
    let progress = progress_bar(len)?;
    let (lines, reading) =
        (Lines::new(BufReader::new(progress.wrap_read(reader))), || format!("reading {list}"));
    let mut identities = match column {
        Some(name) => List::Table(Box::new(Table::new(lines, name).with_context(reading)?)),
        None => List::Lines(lines),
    };
    let mut batch = identities.next_batch().with_context(reading)?;
    ensure!(!batch.is_empty(), "{list} has no identities");
    if column.is_none() && batch[0].contains([',', ';', '\t']) {
        progress.suspend(|| {
            eprintln!(
                "note: each whole line is an identity, such as {:?}; for a CSV, give --column",
                batch[0]
            )
        });
    }

    let (engine, extract, (sender, issued)) = (Engine::new(), Sm9Extract::new(master), sync_channel(0));
    std::thread::scope(move |scope| {
        let writer = scope.spawn(move || write_keys(issued, text, output));
        let mut count = 0;
        while !batch.is_empty() {
            let keys = engine.run(&extract, &batch);
            count += keys.len();
            progress.set_message(format!("{count} keys"));
            if sender.send((batch, keys)).is_err() {
                break;
            }
            batch = identities.next_batch().with_context(reading)?;
        }
        drop(sender);
        writer.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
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
