//! What an operation tells the CUDA backend.

use bytemuck::{Pod, Zeroable};
use smaccel_base::internals::{Agreement, key_of, wipe_value};

use crate::Error;
use crate::cpu::CpuOperation;
use crate::cuda::abi::{ExchangeOutput, Header, TABLE_COUNT};
use crate::operation::{Outcome, Payload};

/// The items of one launch.
pub trait Items<T>: ExactSizeIterator<Item = T> {}

impl<T, I: ExactSizeIterator<Item = T>> Items<T> for I {}

/// An operation with a kernel. The backend itself packs each item's payload as its byte strings.
pub trait DeviceOperation: CpuOperation {
    type InputRecord: Pod;
    type OutputRecord: Pod;

    /// Gives the kernel what the items share.
    fn launch<'s, 'a: 's>(&'s self, _items: impl Items<Self::Item<'a>>) -> Launch<'s> {
        Launch::new()
    }

    /// Whether the kernel may have this item. If not, the CPU gives its error.
    #[inline]
    fn accepts(&self, _item: Self::Item<'_>) -> bool {
        true
    }

    #[inline]
    fn pack(_item: Self::Item<'_>) -> Self::InputRecord {
        Zeroable::zeroed()
    }

    /// Gives `put` the item's record and strings. An encoded item is parsed here, once: its strings may be shorter
    /// than its payload said, and if `put` is not called, the CPU gives its result.
    #[inline]
    fn stage(&self, item: Self::Item<'_>, put: impl FnOnce(&Self::InputRecord, Payload<'_>)) {
        put(&Self::pack(item), self.payload(item));
    }

    /// Whether two items are known to have the same record, as when they borrow one key. It is then sent only once.
    #[inline]
    fn has_same_record(_first: Self::Item<'_>, _other: Self::Item<'_>) -> bool {
        false
    }

    /// A table that items may share, of one length for all. The kernel gets it, or nothing, as its second input string.
    #[inline]
    fn key_table<'a>(_item: Self::Item<'a>) -> Option<&'a [u8]> {
        None
    }

    /// The kernel's verdict on an item. Nothing is unpacked of one that fails.
    #[inline]
    fn verdict(_record: &Self::OutputRecord) -> Result<(), Error> {
        Ok(())
    }

    /// A function, for one thread's use, from an item, its record and its output string to its result.
    fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Self::OutputRecord, &[u8]) -> Outcome<Self>;
}

pub struct Launch<'a> {
    pub header: Header,
    /// Tables travel with each chunk: they are small beside it, and so are wiped with it.
    pub tables: [&'a [u8]; TABLE_COUNT as usize],
}

impl<'a> Launch<'a> {
    pub fn new() -> Self {
        Self { header: Header::zeroed(), tables: Default::default() }
    }

    pub fn table(mut self, which: u32, bytes: &'a [u8]) -> Self {
        self.tables[which as usize] = bytes;
        self
    }

    pub fn header(mut self, change: impl FnOnce(&mut Header)) -> Self {
        change(&mut self.header);
        self
    }
}

impl Drop for Launch<'_> {
    fn drop(&mut self) {
        wipe_value(&mut self.header);
    }
}

/// The end of either algorithm's key exchange.
pub fn agreement(output: &ExchangeOutput, key: &[u8]) -> Agreement {
    Agreement::new(key_of(key), output.own_confirmation.bytes, output.peer_confirmation.bytes)
}
