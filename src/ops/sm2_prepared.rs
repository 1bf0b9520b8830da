use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES};
use smaccel_sm2::internals as protocol;
use smaccel_sm2::{PreparedPublicKey, Signature};

use super::sm2_sign::with_digests;
use crate::cpu::{CpuOperation, Outcomes, map};
use crate::operation::{Payload, operation};

operation! {
    /// [`PreparedPublicKey::verify`] for each `(key, message, signature)`.
    ///
    /// Prepare each key once, and borrow or clone it: a GPU then gets its table once for many items.
    ///
    /// ```
    /// use smaccel::{Engine, Error, ops, sm2};
    ///
    /// let key = sm2::PrivateKey::generate();
    /// let (known, signature) = (sm2::PreparedPublicKey::new(key.public_key()), key.sign(b"pay 42"));
    /// let claims = [(&known, "pay 42", signature), (&known, "pay 7", signature)];
    /// assert_eq!(Engine::new().run(&ops::Sm2VerifyPrepared::new(), &claims), [Ok(()), Err(Error::BadSignature)]);
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Sm2VerifyPrepared {
        over_digests: bool,
    }

    name: "sm2-verify-returning",
    kernel: c"sm2_verify_prepared",
    lanes: MAX_LANES,
    holds_secrets: false,
    item: (key: K as Borrow<PreparedPublicKey>, message: M as AsRef<[u8]>, signature: S as Borrow<Signature>),
    output: (),
    payload: |_, (_, message, _)| Payload::new(message, &[], 0),
}

impl Sm2VerifyPrepared {
    /// The operation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes each message as a ready digest, as [`PreparedPublicKey::verify_digest`] does. One that is not 32 bytes
    /// gets [`Error::WrongLength`](crate::Error::WrongLength).
    #[must_use]
    pub fn over_digests(self) -> Self {
        Self { over_digests: true }
    }
}

impl CpuOperation for Sm2VerifyPrepared {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        let (keys, messages) = (map(items, |item| item.0), map(items, |item| item.1));
        with_digests(isa, self.over_digests, &map(&keys, |key| key.public_key()), &messages, |digests| {
            protocol::verify_prepared_each(isa, &keys, digests, &map(items, |item| item.2))
        })
    }
}

#[cfg(kernels)]
mod device {
    use super::*;
    use crate::Error;
    use crate::cuda::abi::*;
    use crate::cuda::items::sm2::with_generator;
    use crate::cuda::items::{DeviceOperation, Items, Launch};
    use crate::operation::Outcome;
    use crate::ops::Sm2Verify;

    impl DeviceOperation for Sm2VerifyPrepared {
        type InputRecord = Sm2VerifyInput;
        type OutputRecord = u32;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_generator(&[(MODE_DIGESTS, self.over_digests)])
        }

        fn accepts(&self, (_, message, _): Self::Item<'_>) -> bool {
            !self.over_digests || message.len() == 32
        }

        fn pack((key, message, signature): Self::Item<'_>) -> Sm2VerifyInput {
            Sm2Verify::pack((key.public_key(), message, signature))
        }

        #[inline]
        fn key_table<'a>((key, _, _): Self::Item<'a>) -> Option<&'a [u8]> {
            Some(protocol::key_table(key).as_bytes())
        }

        fn verdict(valid: &u32) -> Result<(), Error> {
            Sm2Verify::verdict(valid)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
            |_, _, _| Ok(())
        }
    }
}
