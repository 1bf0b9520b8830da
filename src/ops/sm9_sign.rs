use std::borrow::Borrow;

use smaccel_sm9::internals::fingerprint;
use smaccel_sm9::sign::{MasterPublicKey, Signature, UserKey};

use super::under_master_key;
use crate::Input;
use crate::operation::{Described, Payload, operation};

under_master_key!(
    /// [`UserKey::sign`](crate::sm9::UserKey::sign) for each `(key, message)`.
    ///
    /// A key that another master key issued gets [`Error::WrongMasterKey`](crate::Error::WrongMasterKey).
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm9};
    ///
    /// let master = sm9::sign::MasterKey::generate();
    /// let key = master.extract(b"meter-0017")?;
    /// let signatures = Engine::new().run(&ops::Sm9Sign::new(master.public_key()), &[(&key, "42 kWh")]);
    /// master.public_key().verify(b"meter-0017", b"42 kWh", &signatures[0]?)?;
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    Sm9Sign
);

operation!(Sm9Sign, (&'a UserKey, &'a [u8]) => Signature);

impl<K: Borrow<UserKey> + Sync, M: AsRef<[u8]> + Sync> Input<Sm9Sign> for (K, M) {
    fn item(&self) -> (&UserKey, &[u8]) {
        (self.0.borrow(), self.1.as_ref())
    }
}

impl Described for Sm9Sign {
    const DRAWS_NONCES: bool = true;

    fn name(&self) -> &'static str {
        "sm9-sign"
    }

    fn payload<'a>(&self, (_, message): Self::Item<'a>) -> Payload<'a> {
        Payload::new(message, &[], 0)
    }
}

impl Sm9Sign {
    /// Signing does not use `hid`, so that may differ.
    pub(crate) fn has_issued(&self, key: &UserKey) -> bool {
        fingerprint(key.master_public_key()) == fingerprint(&self.master)
    }
}

under_master_key!(
    /// [`MasterPublicKey::verify`](crate::sm9::MasterPublicKey::verify) for each `(identity, message, signature)`.
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm9};
    ///
    /// let master = sm9::sign::MasterKey::generate();
    /// let key = master.extract(b"meter-0017")?;
    /// let readings = [("meter-0017", "42 kWh", key.sign(b"42 kWh"))];
    /// assert_eq!(Engine::new().run(&ops::Sm9Verify::new(master.public_key()), &readings), [Ok(())]);
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    Sm9Verify
);

operation!(Sm9Verify, (&'a [u8], &'a [u8], &'a Signature) => ());

impl<I: AsRef<[u8]> + Sync, M: AsRef<[u8]> + Sync, S: Borrow<Signature> + Sync> Input<Sm9Verify>
    for (I, M, S)
{
    fn item(&self) -> (&[u8], &[u8], &Signature) {
        (self.0.as_ref(), self.1.as_ref(), self.2.borrow())
    }
}

impl Described for Sm9Verify {
    const HOLDS_SECRETS: bool = false;

    fn name(&self) -> &'static str {
        "sm9-verify"
    }

    fn payload<'a>(&self, (identity, message, _): Self::Item<'a>) -> Payload<'a> {
        Payload::new(identity, message, 0)
    }
}
