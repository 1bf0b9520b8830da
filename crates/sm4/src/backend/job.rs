//! The unit of work of the parallel modes.

use cipher::inout::InOutBuf;

use super::{Column, KeyTable};
use crate::Block;

/// Consecutive blocks under one key.
pub struct Job<'a> {
    /// Its column, if it has a key of its own. These rise from job to job.
    pub key: usize,
    /// The [mode's state](crate::raw_mode::RawMode), which is moved past the job.
    pub state: &'a mut Block,
    /// Whole blocks, except under a counter.
    pub data: InOutBuf<'a, 'a, u8>,
}

#[derive(Clone, Copy)]
pub enum JobKeys<'k> {
    Shared(Column<'k>),
    Own(&'k KeyTable),
}

impl<'k> JobKeys<'k> {
    #[inline(always)]
    pub fn column(self, key: usize) -> Column<'k> {
        match self {
            Self::Shared(keys) => keys,
            Self::Own(table) => table.column(key),
        }
    }
}
