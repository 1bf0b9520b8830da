use std::sync::Arc;

use arrayvec::ArrayVec;
use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES, StoredLines};
use smaccel_sm9::internals as protocol;
use smaccel_sm9::sign::{MasterPublicKey, Signature};

use crate::Operation;
use crate::cpu::{CpuBackend, CpuOperation, Outcomes, TASK_ITEMS, map};
use crate::identity_cache::{IdentityCache, Key, Known};
use crate::operation::{Outcome, Payload, operation};

operation! {
    /// [`MasterPublicKey::verify`](crate::sm9::MasterPublicKey::verify) for each `(identity, message, signature)`.
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm9};
    ///
    /// let master = sm9::sign::MasterKey::generate();
    /// let key = master.extract(b"meter-0017")?;
    /// let readings = [("meter-0017", "42 kWh", key.sign(b"42 kWh"))];
    /// assert_eq!(Engine::new().run(&ops::Sm9Verify::new(master.public_key()), &readings), [Ok(())]);
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Debug)]
    pub struct Sm9Verify {
        master: MasterPublicKey,
    }

    new: under_master_key,
    name: "sm9-verify",
    kernel: c"sm9_verify",
    lanes: MAX_LANES,
    holds_secrets: false,
    item: (identity: I as AsRef<[u8]>, message: M as AsRef<[u8]>, signature: S as Borrow<Signature>),
    output: (),
    payload: |_, (identity, message, _)| Payload::new(identity, message, 0),
}

impl CpuOperation for Sm9Verify {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        let messages = protocol::read_messages(isa, &map(items, |item| item.1));
        protocol::verify_each(
            isa,
            &self.master,
            &map(items, |item| item.0),
            &messages,
            &map(items, |item| item.2),
        )
    }

    fn run_task(
        &self,
        cpu: &CpuBackend,
        items: &[Item<'_>],
        streams: Streams<'_>,
        results: &mut [Outcome<Self>],
    ) {
        let (mut keys, mut known) = (PerTask::new(), PerTask::new());
        if cpu.cache.is_enabled() {
            for group in items.chunks(MAX_LANES) {
                keys.extend(IdentityCache::keys(cpu.isa, &self.master, &map(group, |item| item.0)));
            }
            cpu.cache.find(&keys, |signer| known.push(signer));
        }

        // The lanes of a group all take one path. Give up a few hits rather than add a group.
        let lines_of = |index: usize| match known.get(index) {
            Some(Known::Lines(lines)) => Some((index, &**lines)),
            _ => None,
        };
        let mut hits: PerTask<(usize, &StoredLines)> = (0..items.len()).filter_map(lines_of).collect();
        let groups = |count: usize| count.div_ceil(MAX_LANES);
        if groups(hits.len()) + groups(items.len() - hits.len()) > groups(items.len()) {
            hits.truncate(hits.len() - hits.len() % MAX_LANES);
        }
        let last_hit = hits.last().map(|hit| hit.0);
        let misses: PerTask<usize> =
            (0..items.len()).filter(|&index| Some(index) > last_hit || lines_of(index).is_none()).collect();

        for group in hits.chunks(MAX_LANES) {
            let messages = protocol::read_messages(cpu.isa, &map(group, |hit| items[hit.0].1));
            let (lines, signatures) = (map(group, |hit| hit.1), map(group, |hit| items[hit.0].2));
            let verdicts = protocol::verify_known_each(cpu.isa, &self.master, &lines, &messages, &signatures);
            group.iter().zip(verdicts).for_each(|(hit, verdict)| results[hit.0] = verdict);
        }
        for group in misses.chunks(MAX_LANES) {
            let missed = map(group, |index| items[index]);
            let verdicts = self.run_lanes(cpu.isa, &missed, streams);
            group.iter().zip(verdicts).for_each(|(&index, verdict)| results[index] = verdict);
        }

        // Only valid signatures count, so a forger cannot push real signers out.
        let valid = || (0..known.len()).filter(|&index| results[index].is_ok());
        cpu.cache
            .remember(valid().filter(|&i| matches!(known[i], Known::Never)).map(|i| (keys[i], Known::Once)));
        let mut returning: PerTask<(Key, &[u8])> = PerTask::new();
        for index in valid().filter(|&index| matches!(known[index], Known::Once)) {
            if returning.iter().all(|signer| signer.0 != keys[index]) {
                returning.push((keys[index], items[index].0));
            }
        }
        for group in returning.chunks(MAX_LANES) {
            let lines = protocol::identity_lines_each(cpu.isa, &self.master, &map(group, |signer| signer.1));
            cpu.cache.remember(
                group.iter().zip(lines).map(|(signer, lines)| (signer.0, Known::Lines(Arc::new(lines)))),
            );
        }
    }
}

type PerTask<T> = ArrayVec<T, TASK_ITEMS>;
type Item<'a> = <Sm9Verify as Operation>::Item<'a>;

#[cfg(kernels)]
mod device {
    use bytemuck::must_cast;
    use smaccel_sm9::internals::{P1, P2_ARGUMENT};

    use super::*;
    use crate::Error;
    use crate::cuda::abi::*;
    use crate::cuda::items::{DeviceOperation, Items, Launch};

    impl DeviceOperation for Sm9Verify {
        type InputRecord = AbiSignature;
        type OutputRecord = u32;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            Launch::new()
                .table(TABLE_BASE, P1.table_bytes())
                .table(TABLE_BASE_LINES, P2_ARGUMENT.lines().as_bytes())
                .table(TABLE_PUBLIC, protocol::public_point(&self.master).lines().as_bytes())
                .header(|header| header.hid = self.master.hid().into())
        }

        fn pack((_, _, signature): Self::Item<'_>) -> AbiSignature {
            let (h, s) = protocol::signature_parts(signature);
            AbiSignature { h: must_cast(*h), s: must_cast(*s) }
        }

        fn verdict(valid: &u32) -> Result<(), Error> {
            (*valid == 1).then_some(()).ok_or(Error::BadSignature)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
            |_, _, _| Ok(())
        }
    }
}
