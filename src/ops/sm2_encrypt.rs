use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES};
use smaccel_sm2::internals as protocol;
use smaccel_sm2::{Ciphertext, PrivateKey, PublicKey};

use crate::cpu::{CpuOperation, Outcomes};
use crate::operation::{Payload, operation};

operation! {
    /// [`PublicKey::encrypt`] for each `(key, message)`.
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm2};
    ///
    /// let key = sm2::PrivateKey::generate();
    /// let mut sent = Engine::new().run(&ops::Sm2Encrypt::new(), &[(key.public_key(), "card number")]);
    /// assert_eq!(key.decrypt(&sent.remove(0)?)?, b"card number");
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    #[non_exhaustive]
    pub struct Sm2Encrypt {}

    new: without_shared_state,
    name: "sm2-encrypt",
    kernel: c"sm2_encrypt",
    lanes: MAX_LANES,
    draws_nonces: true,
    item: (key: K as Borrow<PublicKey>, message: M as AsRef<[u8]>),
    output: Ciphertext,
    payload: |_, (_, message)| Payload::new(message, &[], message.len()),
}

impl CpuOperation for Sm2Encrypt {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        protocol::encrypt_each(isa, items, streams)
    }
}

operation! {
    /// [`PrivateKey::decrypt`] for each `(key, ciphertext)`.
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm2};
    ///
    /// let key = sm2::PrivateKey::generate();
    /// let sent = key.public_key().encrypt(b"card number")?;
    /// assert_eq!(Engine::new().run(&ops::Sm2Decrypt::new(), &[(&key, sent)]), [Ok(b"card number".into())]);
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    #[non_exhaustive]
    pub struct Sm2Decrypt {}

    new: without_shared_state,
    name: "sm2-decrypt",
    kernel: c"sm2_decrypt",
    lanes: MAX_LANES,
    item: (key: K as Borrow<PrivateKey>, ciphertext: C as Borrow<Ciphertext>),
    output: Vec<u8>,
    payload: |_, (_, ciphertext)| {
        let (_, c2_and_c3, _) = protocol::ciphertext_parts(ciphertext);
        Payload::new(c2_and_c3, &[], c2_and_c3.len() - 32)
    },
}

impl CpuOperation for Sm2Decrypt {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        protocol::decrypt_each(isa, items)
    }
}

#[cfg(kernels)]
mod device {
    use bytemuck::{must_cast, pod_read_unaligned};
    use smaccel_sm2::Layout;

    use super::*;
    use crate::Error;
    use crate::cuda::abi::*;
    use crate::cuda::items::sm2::{private_record, public_record, with_generator};
    use crate::cuda::items::{DeviceOperation, Items, Launch};
    use crate::operation::Outcome;

    impl DeviceOperation for Sm2Encrypt {
        type InputRecord = AbiG1;
        type OutputRecord = Encapsulated;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_generator(&[])
        }

        fn accepts(&self, (_, message): Self::Item<'_>) -> bool {
            protocol::check_message_len(message.len()).is_ok()
        }

        fn pack((key, _): Self::Item<'_>) -> AbiG1 {
            public_record(key).point
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Encapsulated, &[u8]) -> Outcome<Self> {
            |_, sent, c2| Ok(protocol::ciphertext_from_parts(must_cast(sent.point), c2, &sent.tag.bytes))
        }
    }

    impl DeviceOperation for Sm2Decrypt {
        type InputRecord = Sm2DecryptInput;
        type OutputRecord = u32;

        fn pack((key, ciphertext): Self::Item<'_>) -> Sm2DecryptInput {
            let (c1, body, layout) = protocol::ciphertext_parts(ciphertext);
            let (mut c3, mut c2_offsets) =
                ([&body[..32], &body[body.len() - 32..]].map(pod_read_unaligned), [32, 0]);
            if layout == Layout::C1C2C3 {
                c3.reverse();
                c2_offsets.reverse();
            }
            let layouts = if layout == Layout::Der { 1 } else { 2 };
            Sm2DecryptInput {
                d: private_record(key).d,
                c1: must_cast(*c1),
                c3,
                c2_offsets,
                layouts,
                unused: 0,
            }
        }

        fn verdict(fitting_layout: &u32) -> Result<(), Error> {
            match fitting_layout {
                1 => Ok(()),
                2 => Err(Error::SwappedLayout),
                _ => Err(Error::DecryptionFailed),
            }
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
            |_, _, message| Ok(message.to_vec())
        }
    }
}
