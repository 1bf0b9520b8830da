//! The audit trail: who received which keys, who was denied, and each reload.

mod line;
mod writer;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;
use line::{Identity, Line};
use tokio::time::timeout;
use writer::Writer;

use crate::access::operation_named;
use crate::account::Account;
use crate::config::{self, Files, StartError};
use crate::proto::{Answer, Item, Operation, Status};
use crate::refusal::Refusal;
use crate::throttle::Throttle;

/// How long a line that releases nothing may hold up its caller.
const PATIENCE: Duration = Duration::from_secs(1);

/// A denied request can name a key of any length.
const LONGEST_NAME: usize = 256;

pub struct Policy {
    path: PathBuf,
    operations: Vec<Operation>,
}

impl Policy {
    pub fn new(audit: &config::Audit, files: &Files) -> Result<Self, StartError> {
        let named =
            audit.operations.iter().map(|name| operation_named(name).map_err(|error| error.within("audit")));
        let operations = named.chain([Ok(Operation::Sm9Extract)]).collect::<Result<_, _>>()?;
        Ok(Self { path: files.path(&audit.file), operations })
    }

    pub fn covers(&self, operation: Operation) -> bool {
        self.operations.contains(&operation)
    }

    pub fn open(&self) -> Result<File, StartError> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        // Holding a pipe open for reading too would hide that its reader has gone.
        options.append(true).create(true).read(self.path.is_file());
        options.open(&self.path).map_err(|error| self.unusable(error))
    }

    /// As `open`, but it makes no file, and does not wait for a pipe's reader.
    pub fn check(&self) -> Result<(), StartError> {
        match self.path.metadata() {
            Ok(about) if about.is_file() || about.is_dir() => self.open().map(drop),
            Ok(_) => Ok(()),
            Err(_) => {
                self.path.with_file_name(".").metadata().map(drop).map_err(|error| self.unusable(error))
            }
        }
    }

    fn unusable(&self, error: std::io::Error) -> StartError {
        StartError::new(format_args!("audit: opening {:?}: {error}", self.path))
    }
}

fn ends_within_a_line(mut file: &File) -> bool {
    let mut last = [b'\n'];
    _ = file.seek(SeekFrom::End(-1)).and_then(|_| file.read(&mut last));
    last != [b'\n']
}

/// What the trail needs of a request, which is taken before it runs.
pub struct Subject {
    operation: Operation,
    key: String,
    identities: Vec<Option<Bytes>>,
}

impl Subject {
    pub fn new(operation: Operation, key: &str, items: &[Item]) -> Self {
        let identities = items.iter().map(|item| item.identity.clone()).collect();
        Self { operation, key: key.chars().take(LONGEST_NAME).collect(), identities }
    }

    /// A line for each group of items that ended alike. A refusal of the whole request is every item's outcome.
    fn lines(&self, client: &str, outcome: Result<&[Answer], &Refusal>) -> String {
        let mut groups = BTreeMap::<_, (usize, Vec<Identity<'_>>)>::new();
        if let Err(refusal) = outcome {
            groups.entry((refusal.status, 0, &refusal.reason)).or_default();
        }
        for (index, identity) in self.identities.iter().enumerate() {
            let ending = match outcome {
                Ok(answers) => (answers[index].status(), answers[index].version, &answers[index].error),
                Err(refusal) => (refusal.status, 0, &refusal.reason),
            };
            let (items, identities) = groups.entry(ending).or_default();
            *items += 1;
            identities.extend(identity.as_ref().map(Identity));
        }
        let (mut lines, event) = (String::new(), self.operation.name());
        for ((status, version, reason), (items, identities)) in groups {
            let outcome = match status {
                Status::Ok => "granted",
                Status::Denied => "denied",
                _ => "failed",
            };
            let (version, reason) =
                ((version > 0).then_some(version), (status != Status::Ok).then_some(&reason[..]));
            let (client, key, items) = (Some(client), Some(&self.key[..]), Some(items));
            Line {
                event: &event,
                outcome,
                client,
                key,
                version,
                items,
                identities,
                reason,
                ..Line::default()
            }
            .append_to(&mut lines);
        }
        lines
    }
}

pub struct Trail {
    writer: Writer,
    /// Anyone can fail to authenticate, and must not be able to fill the disk by it.
    strangers: Throttle,
}

impl Trail {
    pub fn start() -> Result<Self, StartError> {
        Ok(Self { writer: Writer::start().map_err(StartError::new)?, strangers: Throttle::default() })
    }

    /// Without a new file, the old one stays open for the requests that began under it.
    pub fn switch_to(&self, file: Option<File>) {
        file.into_iter().for_each(|file| self.writer.switch_to(file));
    }

    /// Whether its lines are safely written, within `patience`. Until they are, they count as the client's memory.
    pub async fn record(
        &self,
        account: &Account,
        subject: &Subject,
        outcome: Result<&[Answer], &Refusal>,
        patience: Duration,
    ) -> bool {
        let lines = subject.lines(&account.name, outcome);
        let lines = account.budgets.memory.charge(lines.capacity()).attached_to(lines.into());
        timeout(patience, self.writer.append(lines)).await.unwrap_or(false)
    }

    pub async fn record_stranger(&self, peer: SocketAddr, reason: &str) {
        let Some(left_out) = self.strangers.take_line() else { return };
        let (peer, reason, left_out) =
            (Some(peer.to_string()), Some(reason), (left_out > 0).then_some(left_out));
        self.note(Line {
            event: "authentication",
            outcome: "denied",
            peer,
            reason,
            left_out,
            ..Line::default()
        })
        .await;
    }

    pub async fn record_reload(&self, error: Option<&StartError>) {
        let (outcome, reason) =
            (if error.is_some() { "failed" } else { "done" }, error.map(ToString::to_string));
        self.note(Line { event: "reload", outcome, reason: reason.as_deref(), ..Line::default() }).await;
    }

    async fn note(&self, line: Line<'_>) {
        let mut text = String::new();
        line.append_to(&mut text);
        _ = timeout(PATIENCE, self.writer.append(text.into())).await;
    }
}
