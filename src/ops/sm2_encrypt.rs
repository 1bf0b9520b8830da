use std::borrow::Borrow;

use smaccel_sm2::internals::ciphertext_parts;
use smaccel_sm2::{Ciphertext, PrivateKey, PublicKey};

use super::without_shared_state;
use crate::Input;
use crate::operation::{Described, Payload, operation};

without_shared_state!(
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
    Sm2Encrypt
);

operation!(Sm2Encrypt, (&'a PublicKey, &'a [u8]) => Ciphertext);

impl<K: Borrow<PublicKey> + Sync, M: AsRef<[u8]> + Sync> Input<Sm2Encrypt> for (K, M) {
    fn item(&self) -> (&PublicKey, &[u8]) {
        (self.0.borrow(), self.1.as_ref())
    }
}

impl Described for Sm2Encrypt {
    const DRAWS_NONCES: bool = true;

    fn name(&self) -> &'static str {
        "sm2-encrypt"
    }

    fn payload<'a>(&self, (_, message): Self::Item<'a>) -> Payload<'a> {
        Payload::new(message, &[], message.len())
    }
}

without_shared_state!(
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
    Sm2Decrypt
);

operation!(Sm2Decrypt, (&'a PrivateKey, &'a Ciphertext) => Vec<u8>);

impl<K: Borrow<PrivateKey> + Sync, C: Borrow<Ciphertext> + Sync> Input<Sm2Decrypt> for (K, C) {
    fn item(&self) -> (&PrivateKey, &Ciphertext) {
        (self.0.borrow(), self.1.borrow())
    }
}

impl Described for Sm2Decrypt {
    fn name(&self) -> &'static str {
        "sm2-decrypt"
    }

    fn payload<'a>(&self, (_, ciphertext): Self::Item<'a>) -> Payload<'a> {
        let (_, c2_and_c3, _) = ciphertext_parts(ciphertext);
        Payload::new(c2_and_c3, &[], c2_and_c3.len() - 32)
    }
}
