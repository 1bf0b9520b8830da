//! The requests that a queue holds, and the room that they take.

use std::collections::BTreeMap;
use std::time::Instant;

use super::QueueStatus;
use super::order::AnyOrder;
use crate::Error;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub items: usize,
    pub bytes: usize,
}

pub struct Request {
    pub size: Size,
    pub deadline: Option<Instant>,
    pub order: Box<dyn AnyOrder>,
}

/// Requests are numbered as they arrive. Those that leave unrun are returned, to be answered or dropped once the
/// lock is free: either may run a caller's code.
pub struct Backlog {
    capacity: Size,
    accepted: BTreeMap<u64, Request>,
    waiting: BTreeMap<u64, Request>,
    next_number: u64,
    /// No request's is earlier.
    earliest_deadline: Option<Instant>,
    /// The items that are accepted, and not yet running.
    pub ready_items: usize,
    pub status: QueueStatus,
}

impl Backlog {
    pub fn new(capacity: Size) -> Self {
        let (accepted, waiting, status) = Default::default();
        Self { capacity, accepted, waiting, next_number: 0, earliest_deadline: None, ready_items: 0, status }
    }

    pub fn has_ready(&self) -> bool {
        !self.accepted.is_empty()
    }

    pub fn holds_only(&self, number: u64) -> bool {
        let is_due = |request: &Request| request.deadline.is_none_or(|deadline| Instant::now() < deadline);
        self.accepted.len() == 1 && self.waiting.is_empty() && self.accepted.get(&number).is_some_and(is_due)
    }

    fn has_room_for(&self, size: Size) -> bool {
        size.items <= self.capacity.items - self.status.items
            && size.bytes <= self.capacity.bytes - self.status.bytes
    }

    pub fn check(&mut self, size: Size, may_wait: bool) -> Result<(), Error> {
        if size.items > self.capacity.items || size.bytes > self.capacity.bytes {
            Err(Error::RequestTooLarge)
        } else if may_wait || self.waiting.is_empty() && self.has_room_for(size) {
            Ok(())
        } else {
            self.status.refused += size.items as u64;
            Err(Error::QueueFull)
        }
    }

    pub fn push(&mut self, request: Request) -> u64 {
        self.next_number += 1;
        self.earliest_deadline = self.earliest_deadline.into_iter().chain(request.deadline).min();
        if self.waiting.is_empty() && self.has_room_for(request.size) {
            self.accept(self.next_number, request);
        } else {
            self.status.waiting += request.size.items;
            self.waiting.insert(self.next_number, request);
        }
        self.next_number
    }

    fn accept(&mut self, number: u64, request: Request) {
        self.status.items += request.size.items;
        self.status.bytes += request.size.bytes;
        self.ready_items += request.size.items;
        self.accepted.insert(number, request);
    }

    /// Frees room, and gives it to those that wait.
    pub fn release(&mut self, size: Size) {
        self.status.items -= size.items;
        self.status.bytes -= size.bytes;
        while self.waiting.first_key_value().is_some_and(|(_, first)| self.has_room_for(first.size))
            && let Some((number, request)) = self.waiting.pop_first()
        {
            self.status.waiting -= request.size.items;
            self.accept(number, request);
        }
    }

    pub fn abandon(&mut self, number: u64) -> Option<Request> {
        let (request, held) = if let Some(request) = self.accepted.remove(&number) {
            self.ready_items -= request.size.items;
            let held = request.size;
            (request, held)
        } else {
            let request = self.waiting.remove(&number)?;
            self.status.waiting -= request.size.items;
            (request, Size::default())
        };
        self.status.abandoned += request.size.items as u64;
        self.release(held);
        Some(request)
    }

    pub fn take_expired(&mut self) -> Vec<Request> {
        let Some(now) =
            self.earliest_deadline.map(|_| Instant::now()).filter(|now| Some(*now) >= self.earliest_deadline)
        else {
            return Vec::new();
        };
        let deadlines = self
            .accepted
            .iter()
            .chain(&self.waiting)
            .filter_map(|(number, request)| Some((*number, request.deadline?)));
        let (expired, later): (Vec<_>, Vec<_>) = deadlines.partition(|(_, deadline)| *deadline <= now);
        self.earliest_deadline = later.into_iter().map(|(_, deadline)| deadline).min();
        expired.into_iter().filter_map(|(number, _)| self.abandon(number)).collect()
    }

    pub fn take_waiting(&mut self) -> Vec<Request> {
        self.status.waiting = 0;
        std::mem::take(&mut self.waiting).into_values().collect()
    }

    /// The oldest requests, until they have `items` items. They keep their room until it is released.
    pub fn take_batch(&mut self, items: usize) -> (Vec<Request>, Size) {
        let (mut batch, mut size) = (Vec::new(), Size::default());
        while size.items < items
            && let Some((_, request)) = self.accepted.pop_first()
        {
            size = Size { items: size.items + request.size.items, bytes: size.bytes + request.size.bytes };
            batch.push(request);
        }
        self.ready_items -= size.items;
        (batch, size)
    }
}
