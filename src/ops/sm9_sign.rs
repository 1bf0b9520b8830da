use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES, PerLane};
use smaccel_sm9::internals as protocol;
use smaccel_sm9::sign::{MasterPublicKey, Signature, UserKey};

use crate::Error;
use crate::cpu::{CpuOperation, Outcomes, map};
use crate::operation::{Payload, operation};

operation! {
    /// [`UserKey::sign`](crate::sm9::UserKey::sign) for each `(key, message)`.
    ///
    /// A key that another master key issued gets [`Error::WrongMasterKey`](crate::Error::WrongMasterKey).
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm9};
    ///
    /// let master = sm9::sign::MasterKey::generate();
    /// let key = master.extract(b"meter-0017")?;
    /// let signatures = Engine::new().run(&ops::Sm9Sign::new(master.public_key()), &[(&key, "42 kWh")]);
    /// master.public_key().verify(b"meter-0017", b"42 kWh", &signatures[0]?)?;
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Debug)]
    pub struct Sm9Sign {
        master: MasterPublicKey,
    }

    new: under_master_key,
    name: "sm9-sign",
    kernel: c"sm9_sign",
    lanes: MAX_LANES,
    draws_nonces: true,
    item: (key: K as Borrow<UserKey>, message: M as AsRef<[u8]>),
    output: Signature,
    payload: |_, (_, message)| Payload::new(message, &[], 0),
}

impl Sm9Sign {
    /// Signing does not use `hid`, so that may differ.
    fn has_issued(&self, key: &UserKey) -> bool {
        protocol::fingerprint(key.master_public_key()) == protocol::fingerprint(&self.master)
    }
}

impl CpuOperation for Sm9Sign {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        let (keys, messages) =
            (map(items, |item| item.0), protocol::read_messages(isa, &map(items, |item| item.1)));
        let signatures = protocol::sign_each(isa, &self.master, &keys, &messages, streams);
        let checked =
            |(signature, key)| self.has_issued(key).then_some(signature).ok_or(Error::WrongMasterKey);
        signatures.into_iter().zip(keys).map(checked).collect::<PerLane<_>>()
    }
}

#[cfg(kernels)]
mod device {
    use bytemuck::must_cast;

    use super::*;
    use crate::cuda::abi::*;
    use crate::cuda::items::sm9::{shared_key, with_g};
    use crate::cuda::items::{DeviceOperation, Items, Launch};
    use crate::operation::Outcome;

    impl DeviceOperation for Sm9Sign {
        type InputRecord = AbiG1;
        type OutputRecord = AbiSignature;

        fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
            let key = shared_key(items.map(|item| item.0));
            let table = key.and_then(|(key, uses)| protocol::user_point(key).table_bytes_after_uses(uses));
            with_g(Launch::new(), &self.master)
                .table(TABLE_KEY, table.unwrap_or_default())
                .header(|header| header.master_fingerprint.bytes = *protocol::fingerprint(&self.master))
        }

        fn accepts(&self, (key, _): Self::Item<'_>) -> bool {
            self.has_issued(key)
        }

        fn pack((key, _): Self::Item<'_>) -> AbiG1 {
            must_cast(*protocol::user_point(key).base())
        }

        fn has_same_record(first: Self::Item<'_>, other: Self::Item<'_>) -> bool {
            std::ptr::eq(first.0, other.0)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &AbiSignature, &[u8]) -> Outcome<Self> {
            |_, signature, _| {
                Ok(protocol::signature_from_parts(must_cast(signature.h), must_cast(signature.s)))
            }
        }
    }
}
