//! Lines on standard error.

use std::fmt::Display;
use std::io::{self, Write};

/// Unlike `eprintln`, it does not panic when standard error is full or closed.
pub fn tell(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}

pub fn warn(text: impl Display) {
    tell(format_args!("smaccel: warning: {text}"));
}
