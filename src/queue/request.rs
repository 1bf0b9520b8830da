//! A request, and the slices that are cut from it.

use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::sync::Arc;
use std::time::Instant;

use super::order::AnyOrder;

/// Plain handles are the client `None`.
pub type Client = Option<u64>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub items: usize,
    pub bytes: usize,
}

impl Size {
    pub const MAX: Self = Self { items: usize::MAX, bytes: usize::MAX };

    pub fn fits(self, room: Self) -> bool {
        self.items <= room.items && self.bytes <= room.bytes
    }

    pub fn min(self, other: Self) -> Self {
        Self { items: self.items.min(other.items), bytes: self.bytes.min(other.bytes) }
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { items: self.items + other.items, bytes: self.bytes + other.bytes }
    }
}

impl Sub for Size {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { items: self.items - other.items, bytes: self.bytes - other.bytes }
    }
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Size {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

pub struct Request {
    pub client: Client,
    pub deadline: Option<Instant>,
    pub order: Arc<dyn AnyOrder>,
    pub size: Size,
    /// The part that has gone into slices.
    pub started: Size,
    pub running_slices: usize,
    /// It gets no results: its caller has gone, or has had an error.
    pub is_stopped: bool,
    /// The bytes before each item but the first.
    offsets: Vec<usize>,
}

/// Consecutive items of one request.
pub struct Slice {
    pub number: u64,
    pub items: usize,
    pub order: Arc<dyn AnyOrder>,
}

/// The size of items with these bytes, and the bytes before each but the first.
pub fn measure(item_bytes: impl ExactSizeIterator<Item = usize>) -> (Size, Vec<usize>) {
    let (mut size, mut offsets) = (Size::default(), Vec::with_capacity(item_bytes.len().saturating_sub(1)));
    for bytes in item_bytes {
        offsets.extend((size.items > 0).then_some(size.bytes));
        size = Size { items: size.items + 1, bytes: size.bytes.saturating_add(bytes) };
    }
    (size, offsets)
}

impl Request {
    pub fn new(
        client: Client,
        deadline: Option<Instant>,
        (size, offsets): (Size, Vec<usize>),
        order: Arc<dyn AnyOrder>,
    ) -> Self {
        let started = Size::default();
        Self { client, deadline, order, size, started, running_slices: 0, is_stopped: false, offsets }
    }

    /// Starts its next items, up to the one that reaches either bound of `room`.
    pub fn cut(&mut self, room: Size) -> Size {
        let (from, enough) = (self.started, self.started.bytes.saturating_add(room.bytes));
        let ends = &self.offsets[from.items..];
        let last = ends.partition_point(|&end| end < enough).min(room.items - 1);
        self.started =
            ends.get(last).map_or(self.size, |&bytes| Size { items: from.items + last + 1, bytes });
        self.running_slices += 1;
        self.started - from
    }
}
