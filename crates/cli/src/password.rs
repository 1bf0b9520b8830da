//! Passwords, from a file, the environment or a prompt. None is an argument, which other users could read.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use zeroize::Zeroizing;

use crate::input::Input;

const DEFAULT_VARIABLE: &str = "SMACCEL_PASSWORD";

#[derive(Args, Default)]
pub struct Password {
    /// The key's password is this file's first line
    #[arg(long, value_name = "FILE")]
    pub password_file: Option<PathBuf>,

    /// The key's password is in this variable [default: SMACCEL_PASSWORD, or else a prompt]
    #[arg(long, value_name = "NAME", conflicts_with = "password_file")]
    pub password_env: Option<String>,
}

impl Password {
    pub fn is_named(&self) -> bool {
        self.password_file.is_some() || self.password_env.is_some()
    }

    pub fn is_at_hand(&self) -> bool {
        self.is_named() || env::var_os(DEFAULT_VARIABLE).is_some()
    }

    pub fn existing(&self, prompt: &str) -> Result<Zeroizing<String>> {
        if let Some(path) = &self.password_file {
            let bytes = Input::at(path).read_secret()?;
            let text = str::from_utf8(&bytes).with_context(|| format!("{path:?} is not UTF-8"))?;
            let first_line = text.trim_start_matches('\u{FEFF}').split(['\r', '\n']).next();
            return Ok(first_line.unwrap_or_default().to_owned().into());
        }
        if self.is_at_hand() {
            let name = self.password_env.as_deref().unwrap_or(DEFAULT_VARIABLE);
            // The error for a value that is not Unicode would print it.
            return Ok(env::var(name).ok().with_context(|| format!("{name:?} is not set to text"))?.into());
        }
        ensure!(
            io::stderr().is_terminal(),
            "a password is needed: give --password-file or --password-env, or set {DEFAULT_VARIABLE}"
        );
        Ok(rpassword::prompt_password(prompt)?.into())
    }

    pub fn chosen(&self) -> Result<Zeroizing<String>> {
        let password = self.existing("New password: ")?;
        ensure!(!password.is_empty(), "the password is empty");
        ensure!(self.is_at_hand() || password == self.existing("Again: ")?, "the passwords differ");
        Ok(password)
    }
}
