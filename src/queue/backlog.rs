//! The requests that a queue holds, the room that they take, and the turns of their clients.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use super::order::Ending;
use super::pace::Plan;
use super::request::{Client, Request, Size, Slice};
use super::turns::Turns;
use super::{Limits, QueueStatus};
use crate::Error;

/// What one client has here. It goes with the client's last request.
#[derive(Default)]
struct Account {
    held: Size,
    /// Accepted, with items that have not started.
    ready: BTreeSet<u64>,
    waiting: BTreeSet<u64>,
}

/// Requests are numbered as they arrive.
#[derive(Default)]
pub struct Backlog {
    limits: Limits,
    requests: BTreeMap<u64, Request>,
    accounts: BTreeMap<Client, Account>,
    ready_clients: Turns<Client>,
    /// Those whose first waiting request fits their own share, and lacks only the queue's room.
    wanting_room: Turns<Client>,
    /// Of the requests that are ready or waiting.
    deadlines: BTreeSet<(Instant, u64)>,
    last_number: u64,
    /// The items that are accepted, and have not started.
    pub ready_items: usize,
    /// The clients that have become ready, or ceased to be, for the engine's line to follow.
    pub changes: Vec<(Client, bool)>,
    pub status: QueueStatus,
}

impl Backlog {
    pub fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty()
    }

    pub fn has_ready(&self) -> bool {
        !self.ready_clients.is_empty()
    }

    /// The request's client, if there is no other request.
    pub fn client_if_alone(&self, number: u64) -> Option<Client> {
        self.requests.get(&number).filter(|_| self.requests.len() == 1).map(|request| request.client)
    }

    fn has_room_for(&self, size: Size) -> bool {
        size.fits(self.limits.capacity - Size { items: self.status.items, bytes: self.status.bytes })
    }

    fn can_accept(&self, request: &Request) -> bool {
        let is_in_share = |account: &Account| {
            account.waiting.is_empty() && request.size.fits(self.limits.share - account.held)
        };
        self.wanting_room.is_empty()
            && self.has_room_for(request.size)
            && self.accounts.get(&request.client).is_none_or(is_in_share)
    }

    pub fn check(&mut self, request: &Request, may_wait: bool) -> Result<(), Error> {
        if !request.size.fits(self.limits.capacity.min(self.limits.share)) {
            Err(Error::RequestTooLarge)
        } else if may_wait || self.can_accept(request) {
            Ok(())
        } else {
            self.status.refused += request.size.items as u64;
            Err(Error::QueueFull)
        }
    }

    pub fn push(&mut self, request: Request) -> u64 {
        self.last_number += 1;
        let (number, client, size) = (self.last_number, request.client, request.size);
        self.deadlines.extend(request.deadline.map(|deadline| (deadline, number)));
        let is_accepted = self.can_accept(&request);
        self.requests.insert(number, request);
        if is_accepted {
            self.accept(client, number, size);
        } else {
            self.status.waiting += size.items;
            self.account(client).waiting.insert(number);
            self.review(client);
        }
        number
    }

    fn account(&mut self, client: Client) -> &mut Account {
        self.accounts.entry(client).or_default()
    }

    fn accept(&mut self, client: Client, number: u64, size: Size) {
        self.status.items += size.items;
        self.status.bytes += size.bytes;
        self.ready_items += size.items;
        let account = self.account(client);
        account.held += size;
        account.ready.insert(number);
        if account.ready.len() == 1 || !account.waiting.is_empty() {
            self.review(client);
        }
    }

    /// Brings the client's places in line up to date with its account.
    fn review(&mut self, client: Client) {
        let account = self.accounts.entry(client).or_default();
        let is_in_share = |number| self.requests[number].size.fits(self.limits.share - account.held);
        self.wanting_room.set(client, account.waiting.first().is_some_and(is_in_share));
        let is_ready = !account.ready.is_empty();
        if self.ready_clients.set(client, is_ready) {
            self.changes.push((client, is_ready));
        }
        if !is_ready && account.waiting.is_empty() && account.held == Size::default() {
            self.accounts.remove(&client);
        }
    }

    /// Frees room, and gives it to the clients that wait, a request each. None overtakes another, or a large
    /// request might wait for ever.
    fn release(&mut self, client: Client, size: Size) {
        self.status.items -= size.items;
        self.status.bytes -= size.bytes;
        self.account(client).held -= size;
        self.review(client);
        while let Some(client) = self.wanting_room.first()
            && let Some(&number) = self.account(client).waiting.first()
            && let size = self.requests[&number].size
            && self.has_room_for(size)
        {
            self.account(client).waiting.remove(&number);
            self.status.waiting -= size.items;
            self.wanting_room.leave(client);
            self.accept(client, number, size);
        }
    }

    /// Gives up the items that have not started, if there are any. The others keep their room while a slice runs.
    pub fn stop(&mut self, number: u64, error: Error) -> Option<Ending> {
        let request = self.requests.get_mut(&number)?;
        let (client, account) = (request.client, self.accounts.get_mut(&request.client)?);
        let unrun = request.size - request.started;
        let freed = if account.ready.remove(&number) {
            self.ready_items -= unrun.items;
            if request.running_slices == 0 { request.size } else { unrun }
        } else if account.waiting.remove(&number) {
            self.status.waiting -= unrun.items;
            Size::default()
        } else {
            return None;
        };
        self.status.abandoned += unrun.items as u64;
        (request.size, request.is_stopped) = (request.started, true);
        if let Some(deadline) = request.deadline {
            self.deadlines.remove(&(deadline, number));
        }
        let ending = Ending { order: Arc::clone(&request.order), outcome: Err(error) };
        if request.running_slices == 0 {
            self.requests.remove(&number);
        }
        self.release(client, freed);
        Some(ending)
    }

    pub fn stop_expired(&mut self) -> Vec<Ending> {
        let mut endings = Vec::new();
        while self.deadlines.first().is_some_and(|(deadline, _)| *deadline <= Instant::now())
            && let Some((_, number)) = self.deadlines.pop_first()
        {
            endings.extend(self.stop(number, Error::DeadlinePassed));
        }
        endings
    }

    pub fn refuse_waiting(&mut self) -> Vec<Ending> {
        let waiting = self.accounts.values_mut().flat_map(|account| std::mem::take(&mut account.waiting));
        let refused: Vec<_> = waiting.filter_map(|number| self.requests.remove_entry(&number)).collect();
        self.status.waiting = 0;
        let end = |(number, request): (u64, Request)| {
            if let Some(deadline) = request.deadline {
                self.deadlines.remove(&(deadline, number));
            }
            self.review(request.client);
            Ending { order: request.order, outcome: Err(Error::QueueClosed) }
        };
        refused.into_iter().map(end).collect()
    }

    /// Fills a batch with an equal part from each client in turn, starting with `leader`.
    pub fn take_batch(&mut self, leader: Client, plan: &Plan) -> (Vec<Slice>, Size) {
        let (mut batch, mut size) = (Vec::new(), Size::default());
        let (part, mut next) = (plan.part(self.ready_clients.len()), Some(leader));
        while let Some(client) = next {
            let mut taken = Size::default();
            while taken.items < part.items
                && taken.bytes < part.bytes
                && let Some(room) = plan.room(size)
                && let Some((slice, cut)) = self.cut(client, room.min(part - taken))
            {
                batch.push(slice);
                (size, taken) = (size + cut, taken + cut);
            }
            self.ready_clients.send_back(client);
            self.review(client);
            next = plan.room(size).and(self.ready_clients.first());
        }
        self.ready_items -= size.items;
        (batch, size)
    }

    /// A slice of the client's oldest request.
    fn cut(&mut self, client: Client, room: Size) -> Option<(Slice, Size)> {
        let ready = &mut self.accounts.get_mut(&client)?.ready;
        let number = *ready.first()?;
        let request = self.requests.get_mut(&number)?;
        let size = request.cut(room);
        if request.started == request.size {
            ready.pop_first();
            if let Some(deadline) = request.deadline {
                self.deadlines.remove(&(deadline, number));
            }
        }
        Some((Slice { number, items: size.items, order: Arc::clone(&request.order) }, size))
    }

    /// Takes back a batch that has run or panicked, and returns the requests that this ends.
    pub fn finish(&mut self, batch: &[Slice], has_panicked: bool) -> Vec<Ending> {
        let (mut endings, mut freed) = (Vec::with_capacity(batch.len()), Vec::<(Client, Size)>::new());
        for slice in batch {
            if has_panicked {
                let aborted = Ending { order: Arc::clone(&slice.order), outcome: Err(Error::BatchAborted) };
                endings.push(self.stop(slice.number, Error::BatchAborted).unwrap_or(aborted));
            }
            self.status.completed += slice.items as u64;
            let Entry::Occupied(mut entry) = self.requests.entry(slice.number) else {
                unreachable!("a request stays while its slices run")
            };
            let request = entry.get_mut();
            request.running_slices -= 1;
            request.is_stopped |= has_panicked;
            if request.running_slices == 0 && request.started == request.size {
                // The slice holds the order too, so this cannot be what drops it.
                let Request { client, size, order, is_stopped, .. } = entry.remove();
                endings.extend((!is_stopped).then_some(Ending { order, outcome: Ok(()) }));
                match freed.last_mut() {
                    Some((last, sum)) if *last == client => *sum += size,
                    _ => freed.push((client, size)),
                }
            }
        }
        freed.into_iter().for_each(|(client, size)| self.release(client, size));
        self.status.batches += 1;
        endings
    }
}

#[cfg(test)]
mod tests {
    use futures_channel::oneshot;

    use super::super::order::{Order, Reply};
    use super::super::pace::{Pace, Width};
    use super::super::request::measure;
    use super::*;

    #[test]
    fn nothing_is_kept_of_clients_that_have_gone() {
        let limits = Limits::default().items(100).client_items(20);
        let (mut backlog, pace) = (Backlog::new(limits), Pace::new(1, false, Width::of(8), 100));
        let far = Instant::now() + std::time::Duration::from_secs(3600);
        for client in (0..100).chain(0..100) {
            let order = Arc::new(Order::<(), ()>::new(vec![(); 15], Reply::Many(oneshot::channel().0)));
            backlog.push(Request::new(Some(client), Some(far), measure([1; 15].into_iter()), order));
        }
        for round in 1.. {
            let Some(leader) = backlog.ready_clients.first() else { break };
            let (batch, _) = backlog.take_batch(leader, &pace.plan());
            backlog.stop(3 * round, Error::BatchAborted);
            backlog.finish(&batch, round % 7 == 0);
            if round == 50 {
                assert!(!backlog.refuse_waiting().is_empty());
            }
        }
        assert!(backlog.is_empty() && backlog.accounts.is_empty() && backlog.deadlines.is_empty());
        assert!(backlog.wanting_room.is_empty());
        let status = backlog.status;
        assert_eq!([status.items, status.bytes, status.waiting, backlog.ready_items], [0; 4]);
    }
}
