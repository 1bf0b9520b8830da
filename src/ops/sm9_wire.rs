use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES, PerLane};
use smaccel_interop::EncodedSignature;
use smaccel_interop::internals::inline_signature;
use smaccel_sm9::encrypt::{Cipher, Ciphertext};
use smaccel_sm9::sign::{MasterPublicKey, Signature};
use smaccel_sm9::{encrypt, internals as protocol, sign};

use super::wire::{PerTask, run_parsed, verdicts};
use super::{Sm9Decrypt, Sm9Sign, Sm9Verify};
use crate::cpu::{CpuBackend, CpuOperation, Outcomes};
use crate::operation::{Outcome, Payload, operation};
use crate::{Error, Operation};

operation! {
    /// [`Sm9Sign`], then [`Signature::to_der`], for each `(key, message)`. No item allocates.
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm9::sign};
    ///
    /// let master = sign::MasterKey::generate();
    /// let key = master.extract(b"meter-0017")?;
    /// let signatures = Engine::new().run(&ops::Sm9SignWire::new(master.public_key()), &[(&key, "42 kWh")]);
    /// master.public_key().verify(b"meter-0017", b"42 kWh", &sign::Signature::from_der(&signatures[0]?)?)?;
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Debug)]
    pub struct Sm9SignWire {
        sign: Sm9Sign,
        is_raw: bool,
    }

    name: "sm9-sign-wire",
    kernel: c"sm9_sign",
    lanes: MAX_LANES,
    draws_nonces: true,
    item: (key: K as Borrow<sign::UserKey>, message: M as AsRef<[u8]>),
    output: EncodedSignature,
    payload: |_, (_, message)| Payload::new(message, &[], 0),
}

impl Sm9SignWire {
    /// The operation under `master`, whose tables it shares. It writes DER, as every partner does.
    pub fn new(master: &MasterPublicKey) -> Self {
        Self { sign: Sm9Sign::new(master), is_raw: false }
    }

    /// Writes as [`Signature::to_bytes`] does instead.
    #[must_use]
    pub fn raw(self) -> Self {
        Self { is_raw: true, ..self }
    }

    fn encode(&self, signature: &Signature) -> EncodedSignature {
        match self.is_raw {
            true => inline_signature(&signature.to_bytes()),
            false => inline_signature(&protocol::signature_der(signature)),
        }
    }
}

impl CpuOperation for Sm9SignWire {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        let signatures = self.sign.run_lanes(isa, items, streams).into_iter();
        signatures.map(|signature| Ok(self.encode(&signature?))).collect::<PerLane<_>>()
    }
}

operation! {
    /// [`Signature::from_der`], then [`Sm9Verify`], for each `(identity, message, signature)`.
    ///
    /// ```
    /// use smaccel::{Engine, Error, ops, sm9};
    ///
    /// let master = sm9::sign::MasterKey::generate();
    /// let der = master.extract(b"meter-0017")?.sign(b"42 kWh").to_der();
    /// let readings = [&der[..], &der[..9]].map(|der| ("meter-0017", "42 kWh", der));
    /// let verdicts = Engine::new().run(&ops::Sm9VerifyWire::new(master.public_key()), &readings);
    /// assert_eq!(verdicts, [Ok(()), Err(Error::MalformedDer)]);
    /// # Ok::<(), Error>(())
    /// ```
    #[derive(Clone, Debug)]
    pub struct Sm9VerifyWire {
        verify: Sm9Verify,
        is_raw: bool,
    }

    name: "sm9-verify-wire",
    kernel: c"sm9_verify",
    lanes: MAX_LANES,
    holds_secrets: false,
    item: (identity: I as AsRef<[u8]>, message: M as AsRef<[u8]>, signature: S as AsRef<[u8]>),
    output: (),
    payload: |_, (identity, message, signature)| Payload::new(identity, message, 0).with_unsent(signature.len()),
}

type Claim<'a> = (&'a [u8], &'a [u8], Signature);

impl Sm9VerifyWire {
    /// The operation under `master`, whose tables it shares. It reads DER, as every partner writes.
    pub fn new(master: &MasterPublicKey) -> Self {
        Self { verify: Sm9Verify::new(master), is_raw: false }
    }

    /// Reads as [`Signature::from_bytes`] does instead.
    #[must_use]
    pub fn raw(self) -> Self {
        Self { is_raw: true, ..self }
    }

    fn read<'a>(
        &self,
        (identity, message, bytes): <Self as Operation>::Item<'a>,
    ) -> Result<Claim<'a>, Error> {
        let signature = if self.is_raw { Signature::from_bytes(bytes) } else { Signature::from_der(bytes) };
        Ok((identity, message, signature?))
    }
}

fn lend<'a>(claims: &'a [Claim<'_>]) -> PerTask<(&'a [u8], &'a [u8], &'a Signature)> {
    claims.iter().map(|(identity, message, signature)| (*identity, *message, signature)).collect()
}

impl CpuOperation for Sm9VerifyWire {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        run_parsed(
            items,
            |item| self.read(item),
            |claims| self.verify.run_lanes(isa, &lend(claims), streams).into_iter().collect(),
        )
    }

    fn run_task(
        &self,
        cpu: &CpuBackend,
        items: &[Self::Item<'_>],
        streams: Streams<'_>,
        results: &mut [Outcome<Self>],
    ) {
        let verify = |claims: &[Claim<'_>]| verdicts(&self.verify, cpu, &lend(claims), streams);
        results.copy_from_slice(&run_parsed(items, |item| self.read(item), verify));
    }
}

operation! {
    /// [`Ciphertext::from_der_with_cipher`], then [`Sm9Decrypt`], for each `(key, identity, ciphertext)`.
    ///
    /// ```
    /// use smaccel::sm9::encrypt::{Cipher, MasterKey};
    /// use smaccel::{Engine, ops};
    ///
    /// let master = MasterKey::generate();
    /// let key = master.extract(b"valve-3")?;
    /// let der = master.public_key().encrypt_with_cipher(Cipher::Sm4Cbc, b"valve-3", b"close")?.to_der();
    /// let opened = Engine::new().run(&ops::Sm9DecryptWire::new(Cipher::Sm4Cbc), &[(&key, "valve-3", der)]);
    /// assert_eq!(opened, [Ok(b"close".into())]);
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Copy, Debug)]
    pub struct Sm9DecryptWire {
        cipher: Cipher,
        message_len: Option<usize>,
        is_raw: bool,
    }

    name: "sm9-decrypt-wire",
    kernel: c"sm9_decapsulate",
    lanes: MAX_LANES,
    item: (key: K as Borrow<encrypt::UserKey>, identity: I as AsRef<[u8]>, ciphertext: C as AsRef<[u8]>),
    output: Vec<u8>,
    payload: |operation, (_, identity, ciphertext)| match operation.cipher {
        // The point and the tag take more than 64 bytes in any form.
        Cipher::Stream | Cipher::StreamHmac => {
            Payload::new(identity, ciphertext, ciphertext.len().saturating_sub(64))
        }
        _ => Payload::new(identity, &[], protocol::BLOCK_KEYS_LEN).with_unsent(ciphertext.len()),
    },
}

impl Sm9DecryptWire {
    /// The operation for this cipher alone, which the sender must not choose. **A stream cipher
    /// [leaks messages](crate::sm9::encrypt#the-stream-ciphers-leak)** without
    /// [`with_message_len`](Self::with_message_len).
    pub fn new(cipher: Cipher) -> Self {
        Self { cipher, message_len: None, is_raw: false }
    }

    /// See [`Sm9Decrypt::with_message_len`].
    #[must_use]
    pub fn with_message_len(self, message_len: usize) -> Self {
        Self { message_len: Some(message_len), ..self }
    }

    /// Reads as [`Ciphertext::from_bytes_with_cipher`] does instead.
    #[must_use]
    pub fn raw(self) -> Self {
        Self { is_raw: true, ..self }
    }

    fn read(&self, bytes: &[u8]) -> Result<Ciphertext, Error> {
        match self.is_raw {
            true => Ciphertext::from_bytes_with_cipher(bytes, self.cipher),
            false => Ciphertext::from_der_with_cipher(bytes, self.cipher),
        }
    }

    fn decrypt(&self) -> Sm9Decrypt {
        self.message_len.map_or(Sm9Decrypt::new(), |len| Sm9Decrypt::new().with_message_len(len))
    }
}

impl CpuOperation for Sm9DecryptWire {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        run_parsed(
            items,
            |(key, identity, bytes)| Ok((key, identity, self.read(bytes)?)),
            |parsed| {
                let items: PerLane<_> = parsed.iter().map(|item| (item.0, item.1, &item.2)).collect();
                self.decrypt().run_lanes(isa, &items, streams).into_iter().collect()
            },
        )
    }
}

/// The host validates these, in parallel: a point's check is little beside the pairing that follows it.
#[cfg(kernels)]
mod device {
    use super::*;
    use crate::cuda::abi::*;
    use crate::cuda::items::sm9::shared_lines;
    use crate::cuda::items::{DeviceOperation, Items, Launch};

    impl DeviceOperation for Sm9SignWire {
        type InputRecord = AbiG1;
        type OutputRecord = AbiSignature;

        fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
            self.sign.launch(items)
        }

        fn accepts(&self, item: Self::Item<'_>) -> bool {
            self.sign.accepts(item)
        }

        fn pack(item: Self::Item<'_>) -> AbiG1 {
            Sm9Sign::pack(item)
        }

        fn has_same_record(first: Self::Item<'_>, other: Self::Item<'_>) -> bool {
            Sm9Sign::has_same_record(first, other)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &AbiSignature, &[u8]) -> Outcome<Self> {
            let unpack = self.sign.unpacker();
            move |item, record, _| Ok(self.encode(&unpack(item, record, &[])?))
        }
    }

    impl DeviceOperation for Sm9VerifyWire {
        type InputRecord = <Sm9Verify as DeviceOperation>::InputRecord;
        type OutputRecord = u32;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            self.verify.launch(std::iter::empty())
        }

        fn stage(&self, item: Self::Item<'_>, put: impl FnOnce(&Self::InputRecord, Payload<'_>)) {
            if let Ok((identity, message, signature)) = self.read(item) {
                self.verify.stage((identity, message, &signature), put);
            }
        }

        fn verdict(valid: &u32) -> Result<(), Error> {
            Sm9Verify::verdict(valid)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
            |_, _, _| Ok(())
        }
    }

    impl DeviceOperation for Sm9DecryptWire {
        type InputRecord = DecapsulateInput;
        type OutputRecord = u32;

        fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
            Launch::new().table(TABLE_KEY, shared_lines(items.map(|item| item.0)))
        }

        fn stage(
            &self,
            (key, identity, bytes): Self::Item<'_>,
            put: impl FnOnce(&DecapsulateInput, Payload<'_>),
        ) {
            if let Ok(ciphertext) = self.read(bytes)
                && self.decrypt().accepts((key, identity, &ciphertext))
            {
                self.decrypt().stage((key, identity, &ciphertext), put);
            }
        }

        fn verdict(valid: &u32) -> Result<(), Error> {
            Sm9Decrypt::verdict(valid)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
            |(_, _, bytes), _, output| match self.cipher {
                Cipher::Stream => Ok(output.to_vec()),
                _ => protocol::open_blocks(&self.read(bytes)?, output, self.message_len),
            }
        }
    }
}
