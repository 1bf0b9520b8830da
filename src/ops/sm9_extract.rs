use std::fmt;

use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Element, Isa, MAX_LANES};
use smaccel_sm9::internals as protocol;
use smaccel_sm9::{MasterKey, Scheme, UserKey};

use crate::cpu::{CpuOperation, Outcomes};
use crate::operation::{Payload, operation};

operation! {
    /// [`MasterKey::extract`] for each identity, in any of the three schemes.
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm9};
    ///
    /// let master = sm9::encrypt::MasterKey::generate();
    /// let keys = Engine::new().run(&ops::Sm9Extract::new(&master), &["meter-1", "meter-2"]);
    /// assert_eq!(keys[1], master.extract(b"meter-2"));
    /// ```
    pub struct Sm9Extract<S: Scheme> {
        master: MasterKey<S>,
    }

    each: S: Scheme,
    name: ["sm9-g1-extract", "sm9-g2-extract"][S::User::GROUP],
    released_as: S::EXTRACTION,
    kernel: [c"sm9_g1_extract", c"sm9_g2_extract"][S::User::GROUP],
    lanes: MAX_LANES,
    item: (identity: I as AsRef<[u8]>),
    output: UserKey<S>,
    payload: |_, identity| Payload::new(identity, &[], 0),
}

impl<S: Scheme> Sm9Extract<S> {
    /// The operation, with a copy of `master`.
    pub fn new(master: &MasterKey<S>) -> Self {
        Self { master: master.clone() }
    }
}

impl<S: Scheme> Clone for Sm9Extract<S> {
    fn clone(&self) -> Self {
        Self::new(&self.master)
    }
}

impl<S: Scheme> fmt::Debug for Sm9Extract<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Sm9Extract").field("master", &self.master).finish()
    }
}

impl<S: Scheme> CpuOperation for Sm9Extract<S> {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        protocol::extract_each(isa, &self.master, &protocol::detached(self.master.public_key()), items)
    }
}

#[cfg(kernels)]
mod device {
    use bytemuck::must_cast;
    use smaccel_sm9::internals::KeyPoint;

    use super::*;
    use crate::cuda::abi::*;
    use crate::cuda::items::sm9::finite;
    use crate::cuda::items::{DeviceOperation, Items, Launch};
    use crate::operation::Outcome;

    impl<S: Scheme> DeviceOperation for Sm9Extract<S> {
        type InputRecord = ();
        type OutputRecord = S::User;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            Launch::new().table(TABLE_BASE, S::User::generator().table_bytes()).header(|header| {
                header.master_secret = must_cast(*protocol::master_secret(&self.master));
                header.hid = self.master.public_key().hid().into();
            })
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &S::User, &[u8]) -> Outcome<Self> {
            let public = protocol::detached(self.master.public_key());
            move |_, point, _| finite(*point).map(|point| protocol::user_key_from_parts(point, &public))
        }
    }
}
