use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES};
use smaccel_sm2::exchange::{EphemeralPoint, FinishedInitiator, Initiator, Responder};
use smaccel_sm2::internals as protocol;
use smaccel_sm2::{PrivateKey, PublicKey};

use crate::cpu::{CpuOperation, Outcomes, all_ok};
use crate::operation::{Payload, operation};

operation! {
    /// [`Initiator::generate`] for each `()`.
    ///
    /// ```
    /// let mut initiators = smaccel::Engine::new().run(&smaccel::ops::Sm2Initiate::new(), &[(); 100]);
    /// let hello: [u8; 65] = initiators.remove(0)?.point().to_bytes();
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[derive(Clone, Copy, Debug, Default)]
    #[non_exhaustive]
    pub struct Sm2Initiate {}

    new: without_shared_state,
    name: "sm2-initiate",
    released_as: "sm2-exchange-message",
    kernel: c"sm2_initiate",
    lanes: MAX_LANES,
    draws_nonces: true,
    item: (),
    output: Initiator,
}

impl CpuOperation for Sm2Initiate {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        all_ok(protocol::initiate_each(isa, items.len(), streams))
    }
}

operation! {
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
    #[derive(Clone, Copy, Debug, Default)]
    #[non_exhaustive]
    pub struct Sm2Respond {}

    new: without_shared_state,
    name: "sm2-respond",
    released_as: "sm2-exchange-respond",
    kernel: c"sm2_exchange_key",
    lanes: MAX_LANES,
    draws_nonces: true,
    item: (
        key: K as Borrow<PrivateKey>,
        peer: P as Borrow<PublicKey>,
        point: R as Borrow<EphemeralPoint>;
        key_len: usize
    ),
    output: Responder,
    payload: |_, (.., key_len)| Payload::new(&[], &[], key_len),
}

impl CpuOperation for Sm2Respond {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        protocol::respond_each(isa, items, streams)
    }
}

operation! {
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
    #[derive(Clone, Copy, Debug, Default)]
    #[non_exhaustive]
    pub struct Sm2Finish {}

    new: without_shared_state,
    name: "sm2-finish",
    released_as: "sm2-exchange-key",
    kernel: c"sm2_exchange_key",
    lanes: MAX_LANES,
    spends: (initiator: Initiator),
    item: (
        key: K as Borrow<PrivateKey>,
        peer: P as Borrow<PublicKey>,
        point: R as Borrow<EphemeralPoint>;
        key_len: usize
    ),
    output: FinishedInitiator,
    payload: |_, (.., key_len)| Payload::new(&[], &[], key_len),
}

impl CpuOperation for Sm2Finish {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        protocol::finish_each(isa, items)
    }
}

#[cfg(kernels)]
mod device {
    use bytemuck::{Zeroable, must_cast};
    use smaccel_base::internals::usable_key_len;
    use smaccel_curve::internals::sm2::Point;

    use super::*;
    use crate::Error;
    use crate::cuda::abi::*;
    use crate::cuda::items::sm2::{private_record, public_record, with_generator};
    use crate::cuda::items::{DeviceOperation, Items, Launch, agreement};
    use crate::operation::Outcome;

    impl DeviceOperation for Sm2Initiate {
        type InputRecord = ();
        type OutputRecord = Ephemeral;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_generator(&[])
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Ephemeral, &[u8]) -> Outcome<Self> {
            |(), own, _| Ok(protocol::initiator_from_parts(must_cast(own.nonce), must_cast(own.point)))
        }
    }

    impl DeviceOperation for Sm2Respond {
        type InputRecord = Sm2ExchangeInput;
        type OutputRecord = ExchangeOutput;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_generator(&[(MODE_RESPONDER, true)])
        }

        fn accepts(&self, (.., key_len): Self::Item<'_>) -> bool {
            usable_key_len(key_len).is_ok()
        }

        fn pack((key, peer, point, _): Self::Item<'_>) -> Sm2ExchangeInput {
            exchange_input(key, peer, point, Ephemeral::zeroed())
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &ExchangeOutput, &[u8]) -> Outcome<Self> {
            |_, output, key| own_point(output).map(|point| agreement(output, key).into_responder(point))
        }
    }

    impl DeviceOperation for Sm2Finish {
        type InputRecord = Sm2ExchangeInput;
        type OutputRecord = ExchangeOutput;

        fn accepts(&self, (.., key_len): Self::Item<'_>) -> bool {
            usable_key_len(key_len).is_ok()
        }

        fn pack((initiator, key, peer, point, _): Self::Item<'_>) -> Sm2ExchangeInput {
            let (nonce, own_point) =
                (protocol::initiator_nonce(initiator), protocol::ephemeral_point(initiator.point()));
            exchange_input(
                key,
                peer,
                point,
                Ephemeral { nonce: must_cast(*nonce), point: must_cast(*own_point) },
            )
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &ExchangeOutput, &[u8]) -> Outcome<Self> {
            |_, output, key| own_point(output).map(|_| agreement(output, key).into_initiator())
        }
    }

    fn exchange_input(
        key: &PrivateKey,
        peer: &PublicKey,
        point: &EphemeralPoint,
        own: Ephemeral,
    ) -> Sm2ExchangeInput {
        Sm2ExchangeInput {
            key: private_record(key),
            peer_key: public_record(peer),
            peer_point: must_cast(*protocol::ephemeral_point(point)),
            own,
        }
    }

    /// This side's point, unless the shared one was infinite.
    fn own_point(output: &ExchangeOutput) -> Result<EphemeralPoint, Error> {
        let point: Point = must_cast(output.point);
        if point.is_infinite() {
            Err(Error::Infinity)
        } else {
            Ok(protocol::ephemeral_point_from_parts(point))
        }
    }
}
