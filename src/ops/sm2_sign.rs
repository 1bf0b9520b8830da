use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES, PerLane, each};
use smaccel_sm2::internals::{self as protocol, Entropy};
use smaccel_sm2::{PrivateKey, PublicKey, Signature};

use crate::Error;
use crate::cpu::{CpuOperation, Outcomes, all_ok, map};
use crate::operation::{Payload, operation};

operation! {
    /// [`PrivateKey::sign`] for each `(key, message)`.
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm2};
    ///
    /// let key = sm2::PrivateKey::generate();
    /// let signatures = Engine::new().run(&ops::Sm2Sign::new(), &[(&key, "pay 42"), (&key, "pay 7")]);
    /// key.public_key().verify(b"pay 7", &signatures[1]?)?;
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Sm2Sign {
        entropy: Entropy,
        over_digests: bool,
    }

    name: "sm2-sign",
    kernel: c"sm2_sign",
    lanes: MAX_LANES,
    draws_nonces: true,
    item: (key: K as Borrow<PrivateKey>, message: M as AsRef<[u8]>),
    output: Signature,
    payload: |_, (_, message)| Payload::new(message, &[], 0),
}

impl Sm2Sign {
    /// The operation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Signs as [`PrivateKey::sign_deterministic`] does.
    #[must_use]
    pub fn deterministic(self) -> Self {
        Self { entropy: Entropy::None, ..self }
    }

    /// Takes each message as a ready digest, as [`PrivateKey::sign_digest`] does. One that is not 32 bytes
    /// gets [`Error::WrongLength`](crate::Error::WrongLength).
    #[must_use]
    pub fn over_digests(self) -> Self {
        Self { over_digests: true, ..self }
    }
}

impl CpuOperation for Sm2Sign {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        let keys = map(items, |item| item.0);
        with_digests(
            isa,
            self.over_digests,
            &each(keys.len(), |i| keys[i].public_key()),
            &map(items, |item| item.1),
            |digests| all_ok(protocol::sign_each(isa, &keys, digests, self.entropy, streams)),
        )
    }
}

operation! {
    /// [`PublicKey::verify`] for each `(key, message, signature)`.
    ///
    /// ```
    /// use smaccel::{Engine, Error, ops, sm2};
    ///
    /// let key = sm2::PrivateKey::generate();
    /// let (public, signature) = (key.public_key(), key.sign(b"pay 42"));
    /// let claims = [(public, "pay 42", signature), (public, "pay 7", signature)];
    /// assert_eq!(Engine::new().run(&ops::Sm2Verify::new(), &claims), [Ok(()), Err(Error::BadSignature)]);
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Sm2Verify {
        over_digests: bool,
    }

    name: "sm2-verify",
    kernel: c"sm2_verify",
    lanes: MAX_LANES,
    holds_secrets: false,
    item: (key: K as Borrow<PublicKey>, message: M as AsRef<[u8]>, signature: S as Borrow<Signature>),
    output: (),
    payload: |_, (_, message, _)| Payload::new(message, &[], 0),
}

impl Sm2Verify {
    /// The operation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes each message as a ready digest, as [`PublicKey::verify_digest`] does. One that is not 32 bytes
    /// gets [`Error::WrongLength`](crate::Error::WrongLength).
    #[must_use]
    pub fn over_digests(self) -> Self {
        Self { over_digests: true }
    }
}

impl CpuOperation for Sm2Verify {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        let keys = map(items, |item| item.0);
        with_digests(isa, self.over_digests, &keys, &map(items, |item| item.1), |digests| {
            protocol::verify_each(isa, &keys, digests, &map(items, |item| item.2))
        })
    }
}

/// Runs `work` on each message's digest. A ready digest of the wrong length fails its item alone.
pub(super) fn with_digests<T>(
    isa: Isa,
    are_digests: bool,
    keys: &[&PublicKey],
    messages: &[&[u8]],
    work: impl FnOnce(&[[u8; 32]]) -> PerLane<Result<T, Error>>,
) -> PerLane<Result<T, Error>> {
    if !are_digests {
        return work(&protocol::digest_each(isa, keys, messages));
    }
    let results = work(&map(messages, |digest| digest.try_into().unwrap_or_default()));
    results
        .into_iter()
        .zip(messages)
        .map(|(result, digest)| if digest.len() == 32 { result } else { Err(Error::WrongLength) })
        .collect()
}

#[cfg(kernels)]
mod device {
    use bytemuck::must_cast;

    use super::*;
    use crate::cuda::abi::*;
    use crate::cuda::items::sm2::{private_record, public_record, with_generator};
    use crate::cuda::items::{DeviceOperation, Items, Launch};
    use crate::operation::Outcome;

    impl DeviceOperation for Sm2Sign {
        type InputRecord = Sm2PrivateKey;
        type OutputRecord = Sm2Signature;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_generator(&[
                (MODE_DIGESTS, self.over_digests),
                (MODE_DETERMINISTIC, self.entropy == Entropy::None),
            ])
        }

        fn accepts(&self, (_, message): Self::Item<'_>) -> bool {
            !self.over_digests || message.len() == 32
        }

        fn pack((key, _): Self::Item<'_>) -> Sm2PrivateKey {
            private_record(key)
        }

        fn has_same_record(first: Self::Item<'_>, other: Self::Item<'_>) -> bool {
            std::ptr::eq(first.0, other.0)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Sm2Signature, &[u8]) -> Outcome<Self> {
            |_, signature, _| Ok(protocol::signature_from_parts(must_cast(*signature)))
        }
    }

    impl DeviceOperation for Sm2Verify {
        type InputRecord = Sm2VerifyInput;
        type OutputRecord = u32;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_generator(&[(MODE_DIGESTS, self.over_digests)])
        }

        fn accepts(&self, (_, message, _): Self::Item<'_>) -> bool {
            !self.over_digests || message.len() == 32
        }

        fn pack((key, _, signature): Self::Item<'_>) -> Sm2VerifyInput {
            Sm2VerifyInput {
                key: public_record(key),
                signature: must_cast(protocol::signature_parts(signature)),
            }
        }

        fn verdict(valid: &u32) -> Result<(), Error> {
            (*valid == 1).then_some(()).ok_or(Error::BadSignature)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
            |_, _, _| Ok(())
        }
    }
}
