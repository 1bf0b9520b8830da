//! `smaccel sm3`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use smaccel::sm3::{Digest, Sm3};

use crate::input::Input;
use crate::output::{Output, Secrecy};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    output: Output,

    /// The files, of any size, or - for standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
}

/// One line a file, as `sha256sum` writes it.
pub fn run(options: &Options) -> Result<()> {
    options.output.write_with(Secrecy::Public, |writer| {
        for path in &options.files {
            let mut hasher = Sm3::new();
            Input::at(path).stream(|piece| hasher.update(piece))?;
            let name = path.to_string_lossy();
            let name =
                if name.contains(char::is_control) { name.escape_debug().to_string().into() } else { name };
            writeln!(writer, "{}  {name}", base16ct::lower::encode_string(&hasher.finalize()))?;
        }
        Ok(())
    })
}
