use std::borrow::Borrow;

use smaccel_sm2::exchange::{EphemeralPoint, FinishedInitiator, Initiator, Responder};
use smaccel_sm2::{PrivateKey, PublicKey};

use super::without_shared_state;
use crate::operation::sealed::Sealed;
use crate::operation::{Described, Payload, operation};
use crate::{Input, OwnedInput};

without_shared_state!(
    /// [`Initiator::generate`] for each `()`.
    ///
    /// ```
    /// let mut initiators = smaccel::Engine::new().run(&smaccel::ops::Sm2Initiate::new(), &[(); 100]);
    /// let hello: [u8; 65] = initiators.remove(0)?.point().to_bytes();
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    Sm2Initiate
);

operation!(Sm2Initiate, () => Initiator);

impl Input<Sm2Initiate> for () {
    fn item(&self) {}
}

impl Described for Sm2Initiate {
    const DRAWS_NONCES: bool = true;

    fn name(&self) -> &'static str {
        "sm2-exchange-message"
    }
}

without_shared_state!(
    /// [`PrivateKey::respond`] for each `(key, peer, point, key_len)`.
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm2};
    ///
    /// let (server, client) = (sm2::PrivateKey::generate(), sm2::PrivateKey::generate());
    /// let initiator = sm2::exchange::Initiator::generate();
    /// let hellos = [(&server, client.public_key(), initiator.point(), 16)];
    /// let responder = Engine::new().run(&ops::Sm2Respond::new(), &hellos).remove(0)?;
    /// initiator.finish(&client, server.public_key(), responder.point(), 16)?.confirm(responder.confirmation())?;
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    Sm2Respond
);

operation!(Sm2Respond, (&'a PrivateKey, &'a PublicKey, &'a EphemeralPoint, usize) => Responder);

impl<K, P, R> Input<Sm2Respond> for (K, P, R, usize)
where
    K: Borrow<PrivateKey> + Sync,
    P: Borrow<PublicKey> + Sync,
    R: Borrow<EphemeralPoint> + Sync,
{
    fn item(&self) -> (&PrivateKey, &PublicKey, &EphemeralPoint, usize) {
        (self.0.borrow(), self.1.borrow(), self.2.borrow(), self.3)
    }
}

impl Described for Sm2Respond {
    const DRAWS_NONCES: bool = true;

    fn name(&self) -> &'static str {
        "sm2-exchange-respond"
    }

    fn payload<'a>(&self, (.., key_len): Self::Item<'a>) -> Payload<'a> {
        Payload::new(&[], &[], key_len)
    }
}

without_shared_state!(
    /// [`Initiator::finish`] for each `(initiator, key, peer, point, key_len)`. Finishing uses an initiator up,
    /// so this takes [`Engine::run_owned`](crate::Engine::run_owned).
    ///
    /// ```
    /// use smaccel::{Engine, ops, sm2};
    ///
    /// let (server, client) = (sm2::PrivateKey::generate(), sm2::PrivateKey::generate());
    /// let initiator = sm2::exchange::Initiator::generate();
    /// let responder = server.respond(client.public_key(), initiator.point(), 16)?;
    /// let replies = vec![(initiator, &client, server.public_key(), responder.point(), 16)];
    /// let finished = Engine::new().run_owned(&ops::Sm2Finish::new(), replies).remove(0)?;
    /// finished.confirm(responder.confirmation())?;
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    Sm2Finish
);

operation!(once Sm2Finish, (&'a Initiator, &'a PrivateKey, &'a PublicKey, &'a EphemeralPoint, usize) => FinishedInitiator);

impl<K, P, R> Input<Sm2Finish> for (Initiator, K, P, R, usize)
where
    K: Borrow<PrivateKey> + Sync,
    P: Borrow<PublicKey> + Sync,
    R: Borrow<EphemeralPoint> + Sync,
{
    fn item(&self) -> (&Initiator, &PrivateKey, &PublicKey, &EphemeralPoint, usize) {
        (&self.0, self.1.borrow(), self.2.borrow(), self.3.borrow(), self.4)
    }
}

impl<K, P, R> Sealed for (Initiator, K, P, R, usize) {}

impl<K: Send, P: Send, R: Send> OwnedInput<Sm2Finish> for (Initiator, K, P, R, usize) where
    Self: Input<Sm2Finish>
{
}

impl Described for Sm2Finish {
    fn name(&self) -> &'static str {
        "sm2-exchange-key"
    }

    fn payload<'a>(&self, (.., key_len): Self::Item<'a>) -> Payload<'a> {
        Payload::new(&[], &[], key_len)
    }
}
