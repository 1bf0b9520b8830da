use std::borrow::Borrow;

use smaccel_sm9::exchange::{
    EphemeralPoint, FinishedInitiator, Initiator, MasterPublicKey, Responder, UserKey,
};
use smaccel_sm9::internals::initiator_parts;

use super::under_master_key;
use crate::operation::sealed::Sealed;
use crate::operation::{Described, Payload, operation};
use crate::{Input, OwnedInput};

under_master_key!(
    /// [`MasterPublicKey::initiate`](crate::sm9::MasterPublicKey::initiate) for each peer.
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm9};
    ///
    /// let master = sm9::exchange::MasterKey::generate();
    /// let mut initiators = Engine::new().run(&ops::Sm9Initiate::new(master.public_key()), &["bob", "carol"]);
    /// let hello_to_bob: [u8; 65] = initiators.remove(0)?.point().to_bytes();
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    Sm9Initiate
);

operation!(Sm9Initiate, &'a [u8] => Initiator);

impl<P: AsRef<[u8]> + Sync> Input<Sm9Initiate> for P {
    fn item(&self) -> &[u8] {
        self.as_ref()
    }
}

impl Described for Sm9Initiate {
    const DRAWS_NONCES: bool = true;

    fn name(&self) -> &'static str {
        "sm9-exchange-message"
    }

    fn payload<'a>(&self, peer: Self::Item<'a>) -> Payload<'a> {
        Payload::new(peer, &[], 0)
    }
}

under_master_key!(
    /// [`UserKey::respond`](crate::sm9::UserKey::respond) for each `(key, identity, peer, point, key_len)`.
    ///
    /// A key under another master key or `hid` gets [`Error::WrongMasterKey`](crate::Error::WrongMasterKey).
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm9};
    ///
    /// let master = sm9::exchange::MasterKey::generate();
    /// let (alice, bob) = (master.extract(b"alice")?, master.extract(b"bob")?);
    /// let initiator = master.public_key().initiate(b"bob")?;
    /// let hellos = [(&bob, "bob", "alice", initiator.point(), 16)];
    /// let responder = Engine::new().run(&ops::Sm9Respond::new(master.public_key()), &hellos).remove(0)?;
    /// initiator.finish(&alice, b"alice", responder.point(), 16)?.confirm(responder.confirmation())?;
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    Sm9Respond
);

operation!(Sm9Respond, (&'a UserKey, &'a [u8], &'a [u8], &'a EphemeralPoint, usize) => Responder);

impl<K, I, P, R> Input<Sm9Respond> for (K, I, P, R, usize)
where
    K: Borrow<UserKey> + Sync,
    I: AsRef<[u8]> + Sync,
    P: AsRef<[u8]> + Sync,
    R: Borrow<EphemeralPoint> + Sync,
{
    fn item(&self) -> (&UserKey, &[u8], &[u8], &EphemeralPoint, usize) {
        (self.0.borrow(), self.1.as_ref(), self.2.as_ref(), self.3.borrow(), self.4)
    }
}

impl Described for Sm9Respond {
    const DRAWS_NONCES: bool = true;

    fn name(&self) -> &'static str {
        "sm9-exchange-respond"
    }

    fn payload<'a>(&self, (_, identity, peer, _, key_len): Self::Item<'a>) -> Payload<'a> {
        Payload::new(peer, identity, key_len)
    }
}

under_master_key!(
    /// [`Initiator::finish`] for each `(initiator, key, identity, point, key_len)`.
    ///
    /// A key under another master key or `hid` gets [`Error::WrongMasterKey`](crate::Error::WrongMasterKey).
    /// Finishing uses an initiator up, so this takes [`Engine::run_owned`](crate::Engine::run_owned), and
    /// cannot borrow its items:
    ///
    /// ```compile_fail,E0277
    /// # use smaccel::{Engine, ops, sm9};
    /// # let master = sm9::exchange::MasterKey::generate();
    /// # let key = master.extract(b"alice").unwrap();
    /// # let initiator = master.public_key().initiate(b"bob").unwrap();
    /// # let point = *initiator.point();
    /// Engine::new().run(&ops::Sm9Finish::new(master.public_key()), &[(initiator, &key, "alice", point, 16)]);
    /// ```
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm9};
    ///
    /// let master = sm9::exchange::MasterKey::generate();
    /// let (alice, bob) = (master.extract(b"alice")?, master.extract(b"bob")?);
    /// let initiator = master.public_key().initiate(b"bob")?;
    /// let responder = bob.respond(b"bob", b"alice", initiator.point(), 16)?;
    /// let replies = vec![(initiator, &alice, "alice", responder.point(), 16)];
    /// let finished = Engine::new().run_owned(&ops::Sm9Finish::new(master.public_key()), replies).remove(0)?;
    /// finished.confirm(responder.confirmation())?;
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    Sm9Finish
);

operation!(once Sm9Finish, (&'a Initiator, &'a UserKey, &'a [u8], &'a EphemeralPoint, usize) => FinishedInitiator);

impl<K, I, R> Input<Sm9Finish> for (Initiator, K, I, R, usize)
where
    K: Borrow<UserKey> + Sync,
    I: AsRef<[u8]> + Sync,
    R: Borrow<EphemeralPoint> + Sync,
{
    fn item(&self) -> (&Initiator, &UserKey, &[u8], &EphemeralPoint, usize) {
        (&self.0, self.1.borrow(), self.2.as_ref(), self.3.borrow(), self.4)
    }
}

impl<K, I, R> Sealed for (Initiator, K, I, R, usize) {}

impl<K: Send, I: Send, R: Send> OwnedInput<Sm9Finish> for (Initiator, K, I, R, usize) where
    Self: Input<Sm9Finish>
{
}

impl Described for Sm9Finish {
    fn name(&self) -> &'static str {
        "sm9-exchange-key"
    }

    fn payload<'a>(&self, (initiator, _, identity, _, key_len): Self::Item<'a>) -> Payload<'a> {
        Payload::new(identity, initiator_parts(initiator).2, key_len)
    }
}
