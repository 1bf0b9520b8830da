use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES};
use smaccel_sm2::PrivateKey;
use smaccel_sm2::internals as protocol;

use crate::cpu::{CpuOperation, Outcomes, all_ok};
use crate::operation::operation;

operation! {
    /// [`PrivateKey::generate`] for each `()`.
    ///
    /// ```
    /// let keys = smaccel::Engine::new().run(&smaccel::ops::Sm2Generate::new(), &vec![(); 1000]);
    /// assert_ne!(keys[0], keys[1]);
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    #[non_exhaustive]
    pub struct Sm2Generate {}

    new: without_shared_state,
    name: "sm2-generate",
    released_as: "sm2-keygen",
    kernel: c"sm2_generate",
    lanes: MAX_LANES,
    draws_nonces: true,
    item: (),
    output: PrivateKey,
}

impl CpuOperation for Sm2Generate {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        all_ok(protocol::generate_each(isa, items.len(), streams))
    }
}

#[cfg(kernels)]
mod device {
    use bytemuck::must_cast;

    use super::*;
    use crate::cuda::abi::*;
    use crate::cuda::items::sm2::with_generator;
    use crate::cuda::items::{DeviceOperation, Items, Launch};
    use crate::operation::Outcome;

    impl DeviceOperation for Sm2Generate {
        type InputRecord = ();
        type OutputRecord = Sm2PrivateKey;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_generator(&[])
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Sm2PrivateKey, &[u8]) -> Outcome<Self> {
            |(), key, _| {
                let Sm2PublicKey { point, z } = key.public_key;
                Ok(protocol::private_key_from_parts(
                    must_cast(key.d),
                    must_cast(key.signing_factor),
                    must_cast(point),
                    z.bytes,
                ))
            }
        }
    }
}
