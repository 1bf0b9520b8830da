//! Makes the endpoints that clients are granted. Making them starts no work, so a reload may throw them away.

use std::collections::BTreeMap;
use std::sync::Arc;

use smaccel::{Engine, queue};

use super::sm4::{self, Purpose};
use super::versions::{Router, Rule};
use super::{Endpoint, Handler, Queues, rewrap, sm2, sm9};
use crate::config::{Limits, StartError, ensure};
use crate::keys::{Key, Versions};
use crate::metrics::Metrics;
use crate::proto::{Bytes, Operation};

/// No endpoint exists but those that it is asked for.
pub struct Catalogue<'a> {
    engine: &'a Engine,
    limits: queue::Limits,
    unqueued_bytes: usize,
    keys: BTreeMap<String, Versions>,
    /// The identity of each SM9 user key that the server holds, and its master public key.
    stored_users: Vec<(Bytes, Vec<u8>)>,
    metrics: &'a Metrics,
    endpoints: Vec<Arc<Endpoint>>,
}

impl<'a> Catalogue<'a> {
    pub fn new(
        engine: &'a Engine,
        limits: &Limits,
        keys: BTreeMap<String, Versions>,
        metrics: &'a Metrics,
    ) -> Self {
        // A queue refuses a request and keeps its stream, so it fills before the server's memory does.
        let bytes = (limits.memory_bytes / 4).max(2 * limits.message_bytes);
        let unqueued_bytes = limits.unqueued_bytes;
        let limits = (queue::Limits::default().items(limits.queue_items).bytes(bytes))
            .client_items(limits.share(limits.queue_items, limits.items))
            .client_bytes(limits.share(bytes, 2 * limits.message_bytes));
        let stored_users = (keys.values().flat_map(Versions::keys))
            .filter_map(|key| Some((key.user_identity()?, key.master_public_key()?)))
            .collect();
        Self { engine, limits, unqueued_bytes, keys, stored_users, metrics, endpoints: Vec::new() }
    }

    pub fn endpoint(&mut self, operation: Operation, name: &str) -> Result<Arc<Endpoint>, StartError> {
        if let Some(known) =
            self.endpoints.iter().find(|known| known.operation == operation && known.key == name)
        {
            return Ok(Arc::clone(known));
        }
        let Self { engine, limits, unqueued_bytes, .. } = *self;
        let mut queues = Queues { engine, limits, unqueued_bytes, probes: Vec::new() };
        let handler = match self.keys.get(name) {
            None if name.is_empty() => sm2::without_key(operation, &mut queues)
                .or_else(|| sm4::without_key(operation, &mut queues))
                .and_then(|handler| Router::without_key(operation, handler)),
            None => return Err(StartError::new(format_args!("there is no key {name:?}"))),
            Some(key) => (self.under(operation, name, key, &mut queues))
                .map_err(|error| error.within(format_args!("key {name:?}")))?,
        };
        let handler = handler.ok_or_else(|| match name {
            "" => StartError::new(format_args!("{} needs a key", operation.name())),
            _ => StartError::new(format_args!(
                "the key {name:?} cannot do {}: see its kind, file and identity",
                operation.name()
            )),
        })?;
        let metrics = self.metrics.watch(operation, name, queues.probes);
        self.endpoints.push(Arc::new(Endpoint { operation, key: name.into(), handler, metrics }));
        Ok(Arc::clone(&self.endpoints[self.endpoints.len() - 1]))
    }

    fn under(
        &self,
        operation: Operation,
        name: &str,
        key: &Versions,
        queues: &mut Queues<'_>,
    ) -> Result<Option<Handler>, StartError> {
        if let Key::Encryption(_, form) = key.current_key()
            && matches!(operation, Operation::Sm9Decrypt | Operation::Sm9Rewrap)
        {
            ensure(
                operation == Operation::Sm9Decrypt || !form.leaks(),
                "sm9-rewrap needs a block cipher or a length: with neither, its statuses reveal plaintext",
            )?;
            sm9::warn_of_leaks(name, key, *form, &self.keys);
        }
        let mut step = |operation, purpose| self.step(operation, purpose, name, key, queues);
        let (open, seal) = match operation {
            Operation::Sm2Rewrap => (Operation::Sm2Decrypt, Operation::Sm2Encrypt),
            Operation::Sm4Rewrap => (Operation::Sm4Decrypt, Operation::Sm4Encrypt),
            Operation::Sm9Rewrap => (Operation::Sm9Decrypt, Operation::Sm9Encrypt),
            _ => return step(operation, Purpose::Answer),
        };
        let steps = step(open, Purpose::Rewrap)?.zip(step(seal, Purpose::Rewrap)?);
        Ok(steps.and_then(|(open, seal)| rewrap::joining(open, seal, key.current_key().user_identity())))
    }

    /// One operation, over the versions that it may use.
    fn step(
        &self,
        operation: Operation,
        purpose: Purpose,
        name: &str,
        versions: &Versions,
        queues: &mut Queues<'_>,
    ) -> Result<Option<Handler>, StartError> {
        let (rule, mut handlers) = (Rule::of(operation, versions.current_key()), Vec::new());
        let is_tried = rule == Rule::Tried && versions.by_number.len() > 1;
        let purpose = if is_tried && purpose == Purpose::Answer { Purpose::Attempt } else { purpose };
        let reserved = self.reserved(versions);
        for (number, key) in
            versions.likeliest_first().filter(|(number, _)| rule.allows(*number, versions.current))
        {
            let handler = match key {
                Key::Sm2(key) => sm2::under(operation, key, queues),
                Key::Sm4(key) => sm4::under(operation, purpose, key, queues)?,
                Key::Signing(key) => sm9::common(operation, key, &reserved, queues)
                    .or_else(|| sm9::signing(operation, key, queues)),
                Key::Encryption(key, form) => sm9::common(operation, key, &reserved, queues)
                    .or_else(|| sm9::encryption(operation, key, *form, queues)),
                Key::Exchange(key) => sm9::common(operation, key, &reserved, queues)
                    .or_else(|| sm9::exchange(operation, key, queues)),
            };
            handlers.extend(handler.map(|handler| (number, handler)));
        }
        let handler = Router::under(operation, rule, versions, handlers);
        Ok(match operation {
            Operation::Sm4Encrypt => {
                handler.and_then(|handler| sm4::metered(handler, name, versions, &self.metrics.usage))
            }
            _ => handler,
        })
    }

    /// Extracting one of these would return a stored key, or the one that will be stored once it is rotated too.
    fn reserved(&self, key: &Versions) -> Vec<Bytes> {
        let masters: Vec<_> = key.keys().filter_map(Key::master_public_key).collect();
        self.stored_users.iter().filter(|user| masters.contains(&user.1)).map(|user| user.0.clone()).collect()
    }
}
