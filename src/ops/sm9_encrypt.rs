use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES};
use smaccel_sm9::encrypt::{Cipher, Ciphertext, MasterPublicKey, UserKey};
use smaccel_sm9::internals as protocol;

use crate::cpu::{CpuOperation, Outcomes};
use crate::operation::{Payload, operation};

operation! {
    /// [`MasterPublicKey::encrypt`](crate::sm9::MasterPublicKey::encrypt) for each `(identity, message)`.
    ///
    /// **Its default, the stream cipher, [leaks](crate::sm9::encrypt#the-stream-ciphers-leak)** unless the reader insists
    /// on one length. Prefer a block cipher:
    ///
    /// ```
    /// use smaccel::sm9::encrypt::{Cipher, MasterKey};
    /// use smaccel::{Engine, ops};
    ///
    /// let master = MasterKey::generate();
    /// let key = master.extract(b"valve-3")?;
    /// let encrypt = ops::Sm9Encrypt::new(master.public_key()).with_cipher(Cipher::Sm4Cbc);
    /// let mut sent = Engine::new().run(&encrypt, &[("valve-3", "close")]);
    /// assert_eq!(key.decrypt(b"valve-3", &sent.remove(0)?)?, b"close");
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Debug)]
    pub struct Sm9Encrypt {
        master: MasterPublicKey,
        cipher: Cipher,
    }

    name: "sm9-encrypt",
    kernel: c"sm9_encapsulate",
    lanes: MAX_LANES,
    draws_nonces: true,
    item: (identity: I as AsRef<[u8]>, message: M as AsRef<[u8]>),
    output: Ciphertext,
    payload: |operation, (identity, message)| payload_for(operation.cipher, identity, message),
}

impl Sm9Encrypt {
    /// The operation under `master`, whose tables it shares, with the stream cipher, **which
    /// [leaks](crate::sm9::encrypt#the-stream-ciphers-leak)** unless the reader insists on one length.
    pub fn new(master: &MasterPublicKey) -> Self {
        Self { master: master.clone(), cipher: Cipher::Stream }
    }

    /// The same with another cipher. For SM4 a GPU derives the keys, and the host encrypts. GmSSL's dialect runs on
    /// the CPU.
    #[must_use]
    pub fn with_cipher(self, cipher: Cipher) -> Self {
        Self { cipher, ..self }
    }
}

impl CpuOperation for Sm9Encrypt {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        protocol::encrypt_each(isa, &self.master, self.cipher, items, streams)
    }
}

operation! {
    /// [`UserKey::decrypt`](crate::sm9::UserKey::decrypt) for each `(key, identity, ciphertext)`.
    ///
    /// **With a stream cipher, this [leaks messages](crate::sm9::encrypt#the-stream-ciphers-leak)** to anyone who can see
    /// whether an item succeeds. Parse the ciphertexts as a block cipher's, or use
    /// [`with_message_len`](Self::with_message_len).
    ///
    /// ```
    /// use smaccel::sm9::encrypt::{Cipher, Ciphertext, MasterKey};
    /// use smaccel::{Engine, ops};
    ///
    /// let master = MasterKey::generate();
    /// let key = master.extract(b"valve-3")?;
    /// let bytes = master.public_key().encrypt_with_cipher(Cipher::Sm4Cbc, b"valve-3", b"close")?.to_bytes();
    /// let received = [(&key, "valve-3", Ciphertext::from_bytes_with_cipher(&bytes, Cipher::Sm4Cbc)?)];
    /// assert_eq!(Engine::new().run(&ops::Sm9Decrypt::new(), &received), [Ok(b"close".into())]);
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    #[non_exhaustive]
    pub struct Sm9Decrypt {
        message_len: Option<usize>,
    }

    name: "sm9-decrypt",
    kernel: c"sm9_decapsulate",
    lanes: MAX_LANES,
    item: (key: K as Borrow<UserKey>, identity: I as AsRef<[u8]>, ciphertext: C as Borrow<Ciphertext>),
    output: Vec<u8>,
    payload: |_, (_, identity, ciphertext)| {
        payload_for(ciphertext.cipher(), identity, protocol::ciphertext_parts(ciphertext).1)
    },
}

impl Sm9Decrypt {
    /// The operation, for messages of any length.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same with [`UserKey::decrypt_exact`](crate::sm9::UserKey::decrypt_exact) for each item. One of another
    /// length fails alone, and with the same error whether or not its tag is right.
    ///
    /// ```
    /// use smaccel::{Engine, Error, ops, sm9};
    ///
    /// let master = sm9::encrypt::MasterKey::generate();
    /// let (key, public) = (master.extract(b"till-9")?, master.public_key());
    /// let sent = [public.encrypt(b"till-9", b"4711")?, public.encrypt(b"till-9", b"471")?];
    /// let received = sent.map(|ciphertext| (&key, "till-9", ciphertext));
    /// let opened = Engine::new().run(&ops::Sm9Decrypt::new().with_message_len(4), &received);
    /// assert_eq!(opened, [Ok(b"4711".into()), Err(Error::UnexpectedLength)]);
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    pub fn with_message_len(self, message_len: usize) -> Self {
        Self { message_len: Some(message_len) }
    }
}

impl CpuOperation for Sm9Decrypt {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        protocol::decrypt_each(isa, items, self.message_len)
    }
}

fn payload_for<'a>(cipher: Cipher, identity: &'a [u8], text: &'a [u8]) -> Payload<'a> {
    match cipher {
        Cipher::Stream | Cipher::StreamHmac => Payload::new(identity, text, text.len()),
        _ => Payload::new(identity, &[], protocol::BLOCK_KEYS_LEN),
    }
}

#[cfg(kernels)]
mod device {
    use bytemuck::must_cast;
    use smaccel_sm9::internals::Wraps;

    use super::*;
    use crate::Error;
    use crate::cuda::abi::*;
    use crate::cuda::items::sm9::{decapsulate_input, finite, shared_lines, with_g, with_identity_points};
    use crate::cuda::items::{DeviceOperation, Items, Launch};
    use crate::operation::Outcome;

    impl DeviceOperation for Sm9Encrypt {
        type InputRecord = ();
        type OutputRecord = Encapsulated;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_g(with_identity_points(Launch::new(), &self.master), &self.master).header(|header| {
                header.mode = if self.cipher == Cipher::Stream { MODE_STREAM_CIPHER } else { 0 }
            })
        }

        fn accepts(&self, (_, message): Self::Item<'_>) -> bool {
            self.cipher != Cipher::StreamHmac && !message.is_empty()
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Encapsulated, &[u8]) -> Outcome<Self> {
            |(_, message), sent, output| match (finite(must_cast(sent.point))?, self.cipher) {
                (c1, Cipher::Stream) => {
                    Ok(protocol::ciphertext_from_parts(c1, output.to_vec(), sent.tag.bytes))
                }
                (c1, cipher) => protocol::seal_blocks(cipher, Wraps::wrap(c1), output, message),
            }
        }
    }

    impl DeviceOperation for Sm9Decrypt {
        type InputRecord = DecapsulateInput;
        type OutputRecord = u32;

        fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
            Launch::new().table(TABLE_KEY, shared_lines(items.map(|item| item.0)))
        }

        fn accepts(&self, (.., ciphertext): Self::Item<'_>) -> bool {
            ciphertext.cipher() != Cipher::StreamHmac
                && protocol::check_expected_len(ciphertext, self.message_len).is_ok()
        }

        fn pack((key, _, ciphertext): Self::Item<'_>) -> DecapsulateInput {
            let (c1, _, c3) = protocol::ciphertext_parts(ciphertext);
            DecapsulateInput {
                is_stream_cipher: (ciphertext.cipher() == Cipher::Stream).into(),
                ..decapsulate_input(key, c1, *c3)
            }
        }

        fn verdict(valid: &u32) -> Result<(), Error> {
            (*valid == 1).then_some(()).ok_or(Error::DecryptionFailed)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &u32, &[u8]) -> Outcome<Self> {
            |(_, _, ciphertext), _, output| match ciphertext.cipher() {
                Cipher::Stream => Ok(output.to_vec()),
                _ => protocol::open_blocks(ciphertext, output, self.message_len),
            }
        }
    }
}
