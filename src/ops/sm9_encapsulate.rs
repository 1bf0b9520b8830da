use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES};
use smaccel_sm9::encrypt::{Encapsulation, MasterPublicKey, UserKey};
use smaccel_sm9::internals as protocol;

use crate::SharedKey;
use crate::cpu::{CpuOperation, Outcomes};
use crate::operation::{Payload, operation};

operation! {
    /// [`MasterPublicKey::encapsulate`](crate::sm9::MasterPublicKey::encapsulate) for each `(identity, key_len)`.
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm9};
    ///
    /// let master = sm9::encrypt::MasterKey::generate();
    /// let key = master.extract(b"valve-3")?;
    /// let mut sent = Engine::new().run(&ops::Sm9Encapsulate::new(master.public_key()), &[("valve-3", 16)]);
    /// let (shared, encapsulation) = sent.remove(0)?;
    /// assert_eq!(key.decapsulate(b"valve-3", &encapsulation, 16)?, shared);
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Debug)]
    pub struct Sm9Encapsulate {
        master: MasterPublicKey,
    }

    new: under_master_key,
    name: "sm9-encapsulate",
    released_as: "sm9-encap",
    kernel: c"sm9_encapsulate",
    lanes: MAX_LANES,
    draws_nonces: true,
    item: (identity: I as AsRef<[u8]>; key_len: usize),
    output: (SharedKey, Encapsulation),
    payload: |_, (identity, key_len)| Payload::new(identity, &[], key_len),
}

impl CpuOperation for Sm9Encapsulate {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        protocol::encapsulate_each(isa, &self.master, items, streams)
    }
}

operation! {
    /// [`UserKey::decapsulate`](crate::sm9::UserKey::decapsulate) for each
    /// `(key, identity, encapsulation, key_len)`.
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm9};
    ///
    /// let master = sm9::encrypt::MasterKey::generate();
    /// let key = master.extract(b"valve-3")?;
    /// let (shared, encapsulation) = master.public_key().encapsulate(b"valve-3", 16)?;
    /// let received = [(&key, "valve-3", encapsulation, 16)];
    /// assert_eq!(Engine::new().run(&ops::Sm9Decapsulate::new(), &received), [Ok(shared)]);
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    #[non_exhaustive]
    pub struct Sm9Decapsulate {}

    new: without_shared_state,
    name: "sm9-decapsulate",
    released_as: "sm9-decap",
    kernel: c"sm9_decapsulate",
    lanes: MAX_LANES,
    item: (
        key: K as Borrow<UserKey>,
        identity: I as AsRef<[u8]>,
        encapsulation: E as Borrow<Encapsulation>;
        key_len: usize
    ),
    output: SharedKey,
    payload: |_, (_, identity, _, key_len)| Payload::new(identity, &[], key_len),
}

impl CpuOperation for Sm9Decapsulate {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        protocol::decapsulate_each(isa, items)
    }
}

#[cfg(kernels)]
mod device {
    use bytemuck::must_cast;
    use smaccel_base::internals::{key_of, usable_key_len};
    use smaccel_sm9::internals::Wraps;

    use super::*;
    use crate::Error;
    use crate::cuda::abi::*;
    use crate::cuda::items::sm9::{decapsulate_input, finite, shared_lines, with_g, with_identity_points};
    use crate::cuda::items::{DeviceOperation, Items, Launch};
    use crate::operation::Outcome;

    impl DeviceOperation for Sm9Encapsulate {
        type InputRecord = ();
        type OutputRecord = Encapsulated;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_g(with_identity_points(Launch::new(), &self.master), &self.master)
        }

        fn accepts(&self, (_, key_len): Self::Item<'_>) -> bool {
            usable_key_len(key_len).is_ok()
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Encapsulated, &[u8]) -> Outcome<Self> {
            |_, sent, key| finite(must_cast(sent.point)).map(|c| (key_of(key), Wraps::wrap(c)))
        }
    }

    impl DeviceOperation for Sm9Decapsulate {
        type InputRecord = DecapsulateInput;
        type OutputRecord = u32;

        fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
            Launch::new().table(TABLE_KEY, shared_lines(items.map(|item| item.0)))
        }

        fn accepts(&self, (.., key_len): Self::Item<'_>) -> bool {
            usable_key_len(key_len).is_ok()
        }

        fn pack((key, _, encapsulation, _): Self::Item<'_>) -> DecapsulateInput {
            decapsulate_input(key, encapsulation.inner(), [0; 32])
        }

        fn verdict(valid: &u32) -> Result<(), Error> {
            (*valid == 1).then_some(()).ok_or(Error::DecryptionFailed)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
            |_, _, key| Ok(key_of(key))
        }
    }
}
