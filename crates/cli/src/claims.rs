//! Checks the files of a command line against each other, before any is read.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ArgMatches, Command};

use crate::input::Input;
use crate::streams::{self, FileId};

/// What only one option can read.
#[derive(PartialEq)]
enum Stream {
    Standard,
    Pipe(FileId),
}

fn stream_of(input: &Input) -> Option<Stream> {
    if input.reads_standard() {
        return Some(Stream::Standard);
    }
    let identify = |path| streams::identify(path, streams::INPUT);
    let (pipe, _) = identify(&input.path).filter(|(_, about)| streams::is_pipe(about))?;
    let is_standard = identify("-".as_ref()).is_some_and(|(standard, _)| standard == pipe);
    Some(if is_standard { Stream::Standard } else { Stream::Pipe(pipe) })
}

/// Every path but `--out` is an input. A password file counts even if the key turns out to need none.
pub fn check(command: &Command, matches: &ArgMatches) -> Result<()> {
    if let Some((name, matches)) = matches.subcommand() {
        return command.find_subcommand(name).map_or(Ok(()), |command| check(command, matches));
    }
    let mut claimed: Vec<(Stream, String)> = Vec::new();
    for argument in command.get_arguments().filter(|argument| argument.get_long() != Some("out")) {
        let Ok(Some(paths)) = matches.try_get_many::<PathBuf>(argument.get_id().as_str()) else { continue };
        let option = argument.get_long().map_or("the input".into(), |long| format!("--{long}"));
        for input in paths.map(|path| Input::at(path)) {
            if option.ends_with("password-file") {
                input.protect();
            }
            let Some(stream) = stream_of(&input) else { continue };
            let source = if stream == Stream::Standard { "standard input".into() } else { input.to_string() };
            for (other, first) in &claimed {
                ensure!(
                    *other != stream,
                    "only one file can come from {source}, but {first} and {option} both do"
                );
            }
            claimed.push((stream, option.clone()));
        }
    }
    Ok(())
}
