//! An engine's queues, and which of them runs next.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::backlog::Backlog;
use super::order::{Sender, despite_panics};
use super::pace::Pace;
use super::request::{Client, Slice};
use super::turns::Turns;
use super::wiping::WipingBox;

pub type QueueId = u64;

/// It holds the operation and the engine.
pub type RunBatch = Arc<dyn Fn(&[Slice]) + Send + Sync>;

pub struct Member {
    pub run: RunBatch,
    pub backlog: Backlog,
    pub pace: Pace,
    pub is_closed: bool,
    pub has_handles: bool,
    pub await_draining: Vec<Sender<()>>,
}

/// What a queue leaves when it has drained, to be seen to once the lock is free.
#[must_use]
pub struct Drained(Vec<Sender<()>>, Option<RunBatch>);

impl Drained {
    pub fn announce(self) {
        despite_panics(move || {
            drop(self.1);
            self.0.into_iter().for_each(|sender| _ = sender.send(Ok(WipingBox::new((), |()| ()))));
        });
    }
}

#[derive(Default)]
pub struct Roster {
    members: BTreeMap<QueueId, Member>,
    last_id: QueueId,
    /// The clients that have work, each with its queues. So a client gains no turns by using many queues.
    line: Turns<Client, Turns<QueueId>>,
    /// The queues in that line.
    ready: BTreeSet<QueueId>,
}

impl Roster {
    pub fn add(&mut self, run: RunBatch, backlog: Backlog, pace: Pace) -> QueueId {
        self.last_id += 1;
        let member =
            Member { run, backlog, pace, is_closed: false, has_handles: true, await_draining: Vec::new() };
        self.members.insert(self.last_id, member);
        self.last_id
    }

    pub fn find(&mut self, id: QueueId) -> Option<&mut Member> {
        self.members.get_mut(&id)
    }

    pub fn member(&mut self, id: QueueId) -> &mut Member {
        self.find(id).expect("a queue stays while it has a handle or a batch")
    }

    /// Follows a change to the queue's backlog.
    pub fn update(&mut self, id: QueueId) {
        let Some(Member { backlog, .. }) = self.members.get_mut(&id) else { return };
        if backlog.changes.is_empty() {
            return;
        }
        for (client, is_ready) in backlog.changes.drain(..) {
            if is_ready {
                self.line.join(client).join(id);
            } else if self
                .line
                .get_mut(client)
                .is_some_and(|queues| queues.set(id, false) && queues.is_empty())
            {
                self.line.leave(client);
            }
        }
        if backlog.has_ready() {
            self.ready.insert(id);
        } else {
            self.ready.remove(&id);
        }
    }

    /// If the queue has nothing left to do, takes those who wait for that. One with no handles then goes.
    pub fn take_drained(&mut self, id: QueueId) -> Option<Drained> {
        let member = self.find(id).filter(|member| member.backlog.is_empty() && member.pace.is_idle())?;
        let senders = std::mem::take(&mut member.await_draining);
        let run = if member.has_handles { None } else { self.members.remove(&id).map(|member| member.run) };
        (run.is_some() || !senders.is_empty()).then_some(Drained(senders, run))
    }

    fn should_start(&self, id: QueueId, may_be_blocked: bool) -> bool {
        let member = &self.members[&id];
        member.pace.should_start(member.backlog.ready_items, may_be_blocked)
    }

    /// It is quick however many queues are ready: only those with a running batch can say no.
    pub fn has_work(&self, may_be_blocked: bool) -> bool {
        self.ready.iter().any(|&id| self.should_start(id, may_be_blocked))
    }

    /// The first client in line that can start a batch, and its queue. Both go to the back.
    pub fn next_turn(&mut self, may_be_blocked: bool) -> Option<(Client, QueueId)> {
        if !self.has_work(may_be_blocked) {
            return None;
        }
        let mut turns =
            self.line.iter().flat_map(|(client, queues)| queues.iter().map(move |(id, ())| (client, id)));
        let (client, id) = turns.find(|&(_, id)| self.should_start(id, may_be_blocked))?;
        drop(turns);
        self.line.send_back(client)?.send_back(id);
        Some((client, id))
    }
}
