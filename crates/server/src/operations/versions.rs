//! Sends each item to a version of its key, and puts the answers back in order.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::try_join_all;

use super::batch::Outcome;
use super::{Finish, Handler, Running, Start, Work};
use crate::keys::{Key, Versions};
use crate::proto::{Answer, Item, Mode, Operation, Status};
use crate::refusal::{Refusal, require};

/// Which versions an operation may use, and which it takes when an item names none.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// Only the current one.
    Current,
    /// The current one, or a staged one by name, so that users have their keys before these are needed.
    CurrentOrStaged,
    /// The current one, or any by name.
    Any,
    /// Each in turn, until the check passes.
    Tried,
    /// A wrong one would go unnoticed, so items name theirs unless the key has only ever had one.
    Named,
}

impl Rule {
    pub fn of(operation: Operation, key: &Key) -> Self {
        use Operation::*;
        match (operation, key) {
            (Sm4Decrypt, Key::Sm4(key)) if key.mode != Mode::Gcm => Self::Named,
            (Sm9Decapsulate, _) => Self::Named,
            (Sm2Verify | Sm2Decrypt | Sm4Decrypt | Sm9Verify | Sm9Decrypt, _) => Self::Tried,
            (PublicKey | Sm2Initiate | Sm2Respond | Sm9Initiate | Sm9Respond, _) => Self::Any,
            (Sm9Extract, _) => Self::CurrentOrStaged,
            _ => Self::Current,
        }
    }

    pub fn allows(self, version: u32, current: u32) -> bool {
        match self {
            Self::Current => version == current,
            Self::CurrentOrStaged => version >= current,
            Self::Any | Self::Tried | Self::Named => true,
        }
    }
}

/// Finds an item's place among an endpoint's versions.
pub struct Router {
    operation: Operation,
    rule: Rule,
    /// Those that can serve, the likeliest first. Without a named key it is 0.
    serving: Vec<u32>,
    listed: Vec<u32>,
    current: u32,
}

/// For each item, the index of its version in `serving`.
type Places = Vec<Outcome<usize>>;

impl Router {
    pub fn without_key(operation: Operation, handler: Handler) -> Option<Handler> {
        Self { operation, rule: Rule::Current, serving: vec![0], listed: Vec::new(), current: 0 }
            .over(vec![handler])
    }

    /// There is none unless a version can serve, which for all but opening and verifying is the current one.
    pub fn under(
        operation: Operation,
        rule: Rule,
        key: &Versions,
        handlers: Vec<(u32, Handler)>,
    ) -> Option<Handler> {
        let (serving, handlers): (Vec<_>, Vec<_>) = handlers.into_iter().unzip();
        if *serving.first()? != key.current && !matches!(rule, Rule::Tried | Rule::Named) {
            return None;
        }
        let listed = key.by_number.keys().copied().collect();
        Self { operation, rule, serving, listed, current: key.current }.over(handlers)
    }

    fn over(self, handlers: Vec<Handler>) -> Option<Handler> {
        let (router, mut calls, mut exchanges) = (Arc::new(self), Vec::new(), Vec::new());
        for handler in handlers {
            match handler {
                Handler::Call(start) => calls.push(start),
                Handler::Exchange(start) => exchanges.push(start),
            }
        }
        if calls.is_empty() {
            return Some(Handler::Exchange(Box::new(move |work| router.exchange(&exchanges, work))));
        }
        let calls: Arc<[_]> = calls.into();
        Handler::call(move |work| match router.rule {
            Rule::Tried if calls.len() > 1 => router.call_each(&calls, work),
            _ => router.call(&calls, work),
        })
    }

    /// SM4's modes check their own.
    fn check_associated(&self, item: &Item) -> Outcome<()> {
        let is_sm4 = matches!(self.operation, Operation::Sm4Encrypt | Operation::Sm4Decrypt);
        require(is_sm4 || item.associated.is_empty(), "only SM4-GCM authenticates associated data")
    }

    fn place(&self, item: &Item) -> Outcome<usize> {
        self.check_associated(item)?;
        let (version, current) = (item.version, self.current);
        if version == 0 {
            let is_clear = self.rule != Rule::Named || self.listed == [1];
            return require(is_clear, "the item needs a version: nothing would show a wrong one").map(|()| 0);
        }
        self.serving.iter().position(|serving| *serving == version).ok_or_else(|| {
            let reason = if self.listed.is_empty() {
                "only a named key has versions".into()
            } else if !self.listed.contains(&version) {
                format!("the key has no version {version}")
            } else if !self.rule.allows(version, current) {
                format!("version {version} is not the current one, which is {current}")
            } else {
                format!("version {version} lacks the private key for this")
            };
            Refusal::new(Status::Invalid, reason)
        })
    }

    /// Starts each version that has items, and gives its index.
    fn start<T>(
        &self,
        starts: &[Start<T>],
        work: Work<'_>,
    ) -> Outcome<(Places, Vec<usize>, Vec<Running<T>>)> {
        let places: Places = work.items.iter().map(|item| self.place(item)).collect();
        let (mut used, mut running) = (Vec::new(), Vec::new());
        for (index, items) in self.split(&places, work.items).into_iter().enumerate() {
            // The first also checks the request itself, so it runs even with none.
            if index == 0 || !items.is_empty() {
                used.push(index);
                running.push(starts[index](Work { items, ..work })?);
            }
        }
        Ok((places, used, running))
    }

    fn split(&self, places: &Places, items: Vec<Item>) -> Vec<Vec<Item>> {
        let mut groups = vec![Vec::new(); self.serving.len()];
        for (place, item) in places.iter().zip(items) {
            if let Ok(index) = place {
                groups[*index].push(item);
            }
        }
        groups
    }

    fn merge(&self, places: &Places, used: &[usize], groups: Vec<Vec<Answer>>) -> Vec<Answer> {
        let mut groups: Vec<_> = groups.into_iter().map(Vec::into_iter).collect();
        let mut next = |index: usize| {
            let mut answer = groups[used.binary_search(&index).ok()?].next()?;
            self.stamp(&mut answer, index);
            Some(answer)
        };
        let answer = |place: &Outcome<usize>| match place {
            Ok(index) => next(*index).unwrap_or_else(|| Refusal::from(smaccel::Error::BatchAborted).into()),
            Err(refusal) => refusal.clone().into(),
        };
        places.iter().map(answer).collect()
    }

    fn stamp(&self, answer: &mut Answer, index: usize) {
        if answer.status() == Status::Ok {
            answer.version = self.serving[index];
        }
    }

    fn call(self: &Arc<Self>, starts: &[Start<Vec<Answer>>], work: Work<'_>) -> Outcome<Running> {
        let router = Arc::clone(self);
        // Nearly every request is for one version, and need not be taken apart.
        if work.items.iter().all(|item| matches!(self.place(item), Ok(0))) {
            let running = starts[0](work)?;
            return Ok(async move {
                let mut answers = running.await?;
                answers.iter_mut().for_each(|answer| router.stamp(answer, 0));
                Ok(answers)
            }
            .boxed());
        }
        let (places, used, running) = self.start(starts, work)?;
        Ok(async move { Ok(router.merge(&places, &used, try_join_all(running).await?)) }.boxed())
    }

    /// Items that name no version, and fail their check, go on to the next.
    fn call_each(self: &Arc<Self>, starts: &Arc<[Start<Vec<Answer>>]>, work: Work<'_>) -> Outcome<Running> {
        let mut open: Vec<(usize, Item)> =
            work.items.iter().cloned().enumerate().filter(|(_, item)| item.version == 0).collect();
        let (router, starts, again) = (Arc::clone(self), Arc::clone(starts), work.follow_up());
        let first = self.call(&starts, work)?;
        Ok(async move {
            let mut answers = first.await?;
            for index in 1..starts.len() {
                open.retain(|(place, _)| answers[*place].status() == Status::FailedCheck);
                if open.is_empty() {
                    break;
                }
                // Short SM4 requests run on this worker.
                tokio::task::yield_now().await;
                let retried = starts[index](again(open.iter().map(|(_, item)| item.clone()).collect()))?;
                for ((place, _), mut answer) in open.iter().zip(retried.await?) {
                    router.stamp(&mut answer, index);
                    answers[*place] = answer;
                }
            }
            Ok(answers)
        }
        .boxed())
    }

    fn exchange(
        self: &Arc<Self>,
        starts: &[Start<(Vec<Answer>, Finish)>],
        work: Work<'_>,
    ) -> Outcome<Running<(Vec<Answer>, Finish)>> {
        let (router, (places, used, running)) = (Arc::clone(self), self.start(starts, work)?);
        Ok(async move {
            let (groups, finishes) = try_join_all(running).await?.into_iter().unzip();
            let answers = router.merge(&places, &used, groups);
            let finish: Finish =
                Box::new(move |items, is_waived| router.finish(places, used, finishes, items, is_waived));
            Ok((answers, finish))
        }
        .boxed())
    }

    fn finish(
        self: Arc<Self>,
        places: Places,
        used: Vec<usize>,
        finishes: Vec<Finish>,
        items: Vec<Item>,
        is_waived: bool,
    ) -> Outcome<Running> {
        require(items.len() == places.len(), "the second request must have as many items as the first")?;
        let check = |(place, item): (&Outcome<usize>, &Item)| {
            let is_same = [0, self.serving[place.clone()?]].contains(&item.version);
            require(is_same, "an exchange keeps the version of its first step")?;
            self.check_associated(item)
        };
        let checks: Vec<_> = places.iter().zip(&items).map(check).collect();
        let mut groups = self.split(&places, items);
        let running = (used.iter().zip(finishes))
            .map(|(index, finish)| finish(std::mem::take(&mut groups[*index]), is_waived))
            .collect::<Outcome<Vec<_>>>()?;
        Ok(async move {
            let answers = self.merge(&places, &used, try_join_all(running).await?).into_iter().zip(checks);
            Ok(answers.map(|(answer, check)| check.map_or_else(Answer::from, |()| answer)).collect())
        }
        .boxed())
    }
}
