//! Warnings about a list. However long it is, they are few.

use std::fmt::Arguments;

const MAX_SHOWN: u64 = 10;

#[derive(Default)]
pub struct Warnings {
    waiting: Vec<String>,
    count: u64,
}

impl Warnings {
    pub fn add(&mut self, line: u64, text: Arguments<'_>) {
        self.count += 1;
        if self.count <= MAX_SHOWN {
            self.waiting.push(format!("line {line}: {text}"));
        }
    }

    /// Those that are new since the last call.
    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.waiting)
    }

    pub fn left_out(&self) -> u64 {
        self.count.saturating_sub(MAX_SHOWN)
    }
}
