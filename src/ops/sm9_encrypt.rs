use std::borrow::Borrow;

use smaccel_sm9::encrypt::{Cipher, Ciphertext, Encapsulation, MasterPublicKey, UserKey};
use smaccel_sm9::internals::{BLOCK_KEYS_LEN, ciphertext_parts};

use super::{under_master_key, without_shared_state};
use crate::operation::{Described, Payload, operation};
use crate::{Input, SharedKey};

under_master_key!(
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
    Sm9Encapsulate
);

operation!(Sm9Encapsulate, (&'a [u8], usize) => (SharedKey, Encapsulation));

impl<I: AsRef<[u8]> + Sync> Input<Sm9Encapsulate> for (I, usize) {
    fn item(&self) -> (&[u8], usize) {
        (self.0.as_ref(), self.1)
    }
}

impl Described for Sm9Encapsulate {
    const DRAWS_NONCES: bool = true;

    fn name(&self) -> &'static str {
        "sm9-encap"
    }

    fn payload<'a>(&self, (identity, key_len): Self::Item<'a>) -> Payload<'a> {
        Payload::new(identity, &[], key_len)
    }
}

without_shared_state!(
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
    Sm9Decapsulate
);

operation!(Sm9Decapsulate, (&'a UserKey, &'a [u8], &'a Encapsulation, usize) => SharedKey);

impl<K, I, E> Input<Sm9Decapsulate> for (K, I, E, usize)
where
    K: Borrow<UserKey> + Sync,
    I: AsRef<[u8]> + Sync,
    E: Borrow<Encapsulation> + Sync,
{
    fn item(&self) -> (&UserKey, &[u8], &Encapsulation, usize) {
        (self.0.borrow(), self.1.as_ref(), self.2.borrow(), self.3)
    }
}

impl Described for Sm9Decapsulate {
    fn name(&self) -> &'static str {
        "sm9-decap"
    }

    fn payload<'a>(&self, (_, identity, _, key_len): Self::Item<'a>) -> Payload<'a> {
        Payload::new(identity, &[], key_len)
    }
}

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
    pub(crate) master: MasterPublicKey,
    pub(crate) cipher: Cipher,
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

operation!(Sm9Encrypt, (&'a [u8], &'a [u8]) => Ciphertext);

impl<I: AsRef<[u8]> + Sync, M: AsRef<[u8]> + Sync> Input<Sm9Encrypt> for (I, M) {
    fn item(&self) -> (&[u8], &[u8]) {
        (self.0.as_ref(), self.1.as_ref())
    }
}

impl Described for Sm9Encrypt {
    const DRAWS_NONCES: bool = true;

    fn name(&self) -> &'static str {
        "sm9-encrypt"
    }

    fn payload<'a>(&self, (identity, message): Self::Item<'a>) -> Payload<'a> {
        payload_for(self.cipher, identity, message)
    }
}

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
    pub(crate) message_len: Option<usize>,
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

operation!(Sm9Decrypt, (&'a UserKey, &'a [u8], &'a Ciphertext) => Vec<u8>);

impl<K: Borrow<UserKey> + Sync, I: AsRef<[u8]> + Sync, C: Borrow<Ciphertext> + Sync> Input<Sm9Decrypt>
    for (K, I, C)
{
    fn item(&self) -> (&UserKey, &[u8], &Ciphertext) {
        (self.0.borrow(), self.1.as_ref(), self.2.borrow())
    }
}

impl Described for Sm9Decrypt {
    fn name(&self) -> &'static str {
        "sm9-decrypt"
    }

    fn payload<'a>(&self, (_, identity, ciphertext): Self::Item<'a>) -> Payload<'a> {
        payload_for(ciphertext.cipher(), identity, ciphertext_parts(ciphertext).1)
    }
}

fn payload_for<'a>(cipher: Cipher, identity: &'a [u8], text: &'a [u8]) -> Payload<'a> {
    match cipher {
        Cipher::Stream | Cipher::StreamHmac => Payload::new(identity, text, text.len()),
        _ => Payload::new(identity, &[], BLOCK_KEYS_LEN),
    }
}
