use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES, PerLane};
use smaccel_interop::internals::encode_sm2;
use smaccel_interop::{EncodedSignature, Profile, SignatureFormat};
use smaccel_sm2::{Ciphertext, DEFAULT_IDENTITY, Layout, PrivateKey, PublicKey, Signature};

use super::wire::{PerTask, run_parsed, verdicts};
use super::{Sm2Decrypt, Sm2Sign, Sm2Verify};
use crate::cpu::{CpuBackend, CpuOperation, Outcomes, map};
use crate::operation::{Outcome, Payload, operation};
use crate::{Error, Operation};

operation! {
    /// [`Sm2Sign`], then [`SignatureFormat::write_sm2`], for each `(key, message, format)`. No item allocates.
    ///
    /// ```
    /// use smaccel::{Engine, interop::SignatureFormat, ops, sm2};
    ///
    /// let key = sm2::PrivateKey::generate();
    /// let signatures = Engine::new().run(&ops::Sm2SignWire::new(), &[(&key, "pay 42", SignatureFormat::Der)]);
    /// key.public_key().verify(b"pay 42", &sm2::Signature::from_der(&signatures[0]?)?)?;
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Sm2SignWire {
        sign: Sm2Sign,
    }

    name: "sm2-sign-wire",
    kernel: c"sm2_sign",
    lanes: MAX_LANES,
    draws_nonces: true,
    item: (key: K as Borrow<PrivateKey>, message: M as AsRef<[u8]>, format: F as Borrow<SignatureFormat>),
    output: EncodedSignature,
    payload: |_, (_, message, _)| Payload::new(message, &[], 0),
}

impl Sm2SignWire {
    /// The operation.
    pub fn new() -> Self {
        Self::default()
    }

    /// See [`Sm2Sign::deterministic`].
    #[must_use]
    pub fn deterministic(self) -> Self {
        Self { sign: self.sign.deterministic() }
    }

    /// See [`Sm2Sign::over_digests`].
    #[must_use]
    pub fn over_digests(self) -> Self {
        Self { sign: self.sign.over_digests() }
    }
}

impl CpuOperation for Sm2SignWire {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        let requests = map(items, |(key, message, _)| (key, message));
        let signatures = self.sign.run_lanes(isa, &requests, streams).into_iter().zip(items);
        signatures.map(|(signature, item)| Ok(encode_sm2(*item.2, &signature?))).collect::<PerLane<_>>()
    }
}

operation! {
    /// [`Sm2Verify`] for each `(key, identity, message, signature, profile)`, whose key and signature are bytes.
    ///
    /// A malformed item gets the first error of [`Profile::read_sm2_public_key`], [`PublicKey::with_identity`] and
    /// [`Profile::read_sm2_signature`].
    ///
    /// ```
    /// use smaccel::{Engine, Error, interop::Profile, ops, sm2};
    ///
    /// let (key, partner) = (sm2::PrivateKey::generate(), Profile::Standard);
    /// let (public, der) = (key.public_key().to_bytes(), key.sign(b"pay 42").to_der());
    /// let claims = [&der[..], &der[..9]].map(|der| (public, partner.sm2_identity(), "pay 42", der, partner));
    /// assert_eq!(Engine::new().run(&ops::Sm2VerifyWire::new(), &claims), [Ok(()), Err(Error::MalformedDer)]);
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    #[non_exhaustive]
    pub struct Sm2VerifyWire {}

    new: without_shared_state,
    name: "sm2-verify-wire",
    kernel: c"sm2_verify_wire",
    lanes: MAX_LANES,
    holds_secrets: false,
    item: (
        key: K as AsRef<[u8]>,
        identity: I as AsRef<[u8]>,
        message: M as AsRef<[u8]>,
        signature: S as AsRef<[u8]>,
        profile: P as Borrow<Profile>
    ),
    output: (),
    payload: |_, (key, identity, message, signature, _)| {
        Payload::new(message, identity, 0).with_unsent(key.len() + signature.len())
    },
}

type Claim<'a> = (PublicKey, &'a [u8], Signature);

fn read_claim<'a>(item: <Sm2VerifyWire as Operation>::Item<'a>) -> Result<Claim<'a>, Error> {
    let (key, identity, message, signature, profile) = item;
    let key = profile.read_sm2_public_key(key)?;
    // With the default identity, Z is hashed across lanes.
    let key = if identity == DEFAULT_IDENTITY { key } else { key.with_identity(identity)? };
    Ok((key, message, profile.read_sm2_signature(signature)?))
}

fn lend<'a>(claims: &'a [Claim<'_>]) -> PerTask<(&'a PublicKey, &'a [u8], &'a Signature)> {
    claims.iter().map(|(key, message, signature)| (key, *message, signature)).collect()
}

impl CpuOperation for Sm2VerifyWire {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        run_parsed(items, read_claim, |claims| {
            Sm2Verify::new().run_lanes(isa, &lend(claims), streams).into_iter().collect()
        })
    }

    fn run_task(
        &self,
        cpu: &CpuBackend,
        items: &[Self::Item<'_>],
        streams: Streams<'_>,
        results: &mut [Outcome<Self>],
    ) {
        let verify = |claims: &[Claim<'_>]| verdicts(&Sm2Verify::new(), cpu, &lend(claims), streams);
        results.copy_from_slice(&run_parsed(items, read_claim, verify));
    }
}

operation! {
    /// [`Ciphertext::from_bytes`], then [`Sm2Decrypt`], for each `(key, ciphertext, layout)`.
    ///
    /// ```
    /// use smaccel::{Engine, interop::Profile, ops, sm2};
    ///
    /// let (key, partner) = (sm2::PrivateKey::generate(), Profile::BouncyCastle);
    /// let sent = partner.write_sm2_ciphertext(&key.public_key().encrypt(b"card number")?);
    /// let opened = Engine::new().run(&ops::Sm2DecryptWire::new(), &[(&key, sent, partner.sm2_layout())]);
    /// assert_eq!(opened, [Ok(b"card number".into())]);
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    #[non_exhaustive]
    pub struct Sm2DecryptWire {}

    new: without_shared_state,
    name: "sm2-decrypt-wire",
    kernel: c"sm2_decrypt",
    lanes: MAX_LANES,
    item: (key: K as Borrow<PrivateKey>, ciphertext: C as AsRef<[u8]>, layout: L as Borrow<Layout>),
    output: Vec<u8>,
    // Every layout has a tag of 32 bytes beside the message.
    payload: |_, (_, ciphertext, _)| Payload::new(ciphertext, &[], ciphertext.len().saturating_sub(32)),
}

impl CpuOperation for Sm2DecryptWire {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        run_parsed(
            items,
            |(key, bytes, layout)| Ok((key, Ciphertext::from_bytes(bytes, *layout)?)),
            |parsed| {
                let items: PerLane<_> = parsed.iter().map(|(key, ciphertext)| (*key, ciphertext)).collect();
                Sm2Decrypt::new().run_lanes(isa, &items, streams).into_iter().collect()
            },
        )
    }
}

#[cfg(kernels)]
mod device {
    use bytemuck::must_cast;
    use smaccel_sm2::MAX_IDENTITY_LEN;
    use smaccel_sm2::internals::der_integers;

    use super::*;
    use crate::cuda::abi::*;
    use crate::cuda::items::sm2::with_generator;
    use crate::cuda::items::{DeviceOperation, Items, Launch};
    use crate::operation::Described;

    impl DeviceOperation for Sm2SignWire {
        type InputRecord = Sm2PrivateKey;
        type OutputRecord = Sm2Signature;

        fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
            self.sign.launch(items.map(|(key, message, _)| (key, message)))
        }

        fn accepts(&self, (key, message, _): Self::Item<'_>) -> bool {
            self.sign.accepts((key, message))
        }

        fn pack((key, message, _): Self::Item<'_>) -> Sm2PrivateKey {
            Sm2Sign::pack((key, message))
        }

        fn has_same_record(first: Self::Item<'_>, other: Self::Item<'_>) -> bool {
            std::ptr::eq(first.0, other.0)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Sm2Signature, &[u8]) -> Outcome<Self> {
            let unpack = self.sign.unpacker();
            move |(key, message, format), record, _| {
                Ok(encode_sm2(*format, &unpack((key, message), record, &[])?))
            }
        }
    }

    /// x and y. Only an unusual form, such as a compressed point, takes any arithmetic.
    fn coordinates(key: &[u8], profile: Profile) -> Option<[u8; 64]> {
        match (key.len(), key) {
            (64, coordinates) | (65, [4, coordinates @ ..]) => coordinates.try_into().ok(),
            _ => profile.read_sm2_public_key(key).ok()?.to_bytes().last_chunk().copied(),
        }
    }

    /// r and s.
    fn integers(signature: &[u8], profile: Profile) -> Option<[u8; 64]> {
        match profile.sm2_signature_format() {
            SignatureFormat::Der => der_integers(signature).ok().map(must_cast),
            SignatureFormat::Raw => signature.try_into().ok(),
            format => Some(format.read_sm2(signature).ok()?.to_bytes()),
        }
    }

    impl DeviceOperation for Sm2VerifyWire {
        type InputRecord = Sm2WireInput;
        type OutputRecord = u32;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_generator(&[])
        }

        fn accepts(&self, (_, identity, ..): Self::Item<'_>) -> bool {
            identity.len() <= MAX_IDENTITY_LEN
        }

        fn stage(&self, item: Self::Item<'_>, put: impl FnOnce(&Sm2WireInput, Payload<'_>)) {
            let (key, _, _, signature, &profile) = item;
            if let (Some(key), Some(signature)) = (coordinates(key, profile), integers(signature, profile)) {
                put(&must_cast([key, signature]), self.payload(item));
            }
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
            |item, verdict, _| match *verdict {
                WIRE_VALID => Ok(()),
                WIRE_FORGED => Err(Error::BadSignature),
                // The parsers say what is wrong with it.
                _ => read_claim(item).and_then(|(key, message, signature)| key.verify(message, &signature)),
            }
        }
    }

    impl DeviceOperation for Sm2DecryptWire {
        type InputRecord = Sm2DecryptInput;
        type OutputRecord = u32;

        fn stage(
            &self,
            (key, bytes, layout): Self::Item<'_>,
            put: impl FnOnce(&Sm2DecryptInput, Payload<'_>),
        ) {
            if let Ok(ciphertext) = Ciphertext::from_bytes(bytes, *layout) {
                Sm2Decrypt::new().stage((key, &ciphertext), put);
            }
        }

        fn verdict(fitting_layout: &u32) -> Result<(), Error> {
            Sm2Decrypt::verdict(fitting_layout)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
            |_, _, message| Ok(message.to_vec())
        }
    }
}
