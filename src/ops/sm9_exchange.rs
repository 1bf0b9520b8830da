use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES};
use smaccel_sm9::exchange::{
    EphemeralPoint, FinishedInitiator, Initiator, MasterPublicKey, Responder, UserKey,
};
use smaccel_sm9::internals as protocol;

use crate::cpu::{CpuOperation, Outcomes};
use crate::operation::{Payload, operation};

operation! {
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
    #[derive(Clone, Debug)]
    pub struct Sm9Initiate {
        master: MasterPublicKey,
    }

    new: under_master_key,
    name: "sm9-initiate",
    released_as: "sm9-exchange-message",
    kernel: c"sm9_initiate",
    lanes: MAX_LANES,
    draws_nonces: true,
    item: (peer: P as AsRef<[u8]>),
    output: Initiator,
    payload: |_, peer| Payload::new(peer, &[], 0),
}

impl CpuOperation for Sm9Initiate {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        protocol::initiate_each(isa, &self.master, items, streams)
    }
}

operation! {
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
    #[derive(Clone, Debug)]
    pub struct Sm9Respond {
        master: MasterPublicKey,
    }

    new: under_master_key,
    name: "sm9-respond",
    released_as: "sm9-exchange-respond",
    kernel: c"sm9_exchange_key",
    lanes: MAX_LANES,
    draws_nonces: true,
    item: (
        key: K as Borrow<UserKey>,
        identity: I as AsRef<[u8]>,
        peer: P as AsRef<[u8]>,
        point: R as Borrow<EphemeralPoint>;
        key_len: usize
    ),
    output: Responder,
    payload: |_, (_, identity, peer, _, key_len)| Payload::new(peer, identity, key_len),
}

impl CpuOperation for Sm9Respond {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self> {
        protocol::respond_each(isa, &self.master, items, streams)
    }
}

operation! {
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
    #[derive(Clone, Debug)]
    pub struct Sm9Finish {
        master: MasterPublicKey,
    }

    new: under_master_key,
    name: "sm9-finish",
    released_as: "sm9-exchange-key",
    kernel: c"sm9_exchange_key",
    lanes: MAX_LANES,
    spends: (initiator: Initiator),
    item: (
        key: K as Borrow<UserKey>,
        identity: I as AsRef<[u8]>,
        point: R as Borrow<EphemeralPoint>;
        key_len: usize
    ),
    output: FinishedInitiator,
    payload: |_, (initiator, _, identity, _, key_len)| {
        Payload::new(identity, protocol::initiator_parts(initiator).2, key_len)
    },
}

impl CpuOperation for Sm9Finish {
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        protocol::finish_each(isa, &self.master, items)
    }
}

#[cfg(kernels)]
mod device {
    use bytemuck::{Zeroable, must_cast};
    use smaccel_base::internals::usable_key_len;
    use smaccel_sm9::internals::Wraps;

    use super::*;
    use crate::cuda::abi::*;
    use crate::cuda::items::sm9::{finite, shared_lines, with_g, with_identity_points};
    use crate::cuda::items::{DeviceOperation, Items, Launch, agreement};
    use crate::operation::Outcome;

    impl DeviceOperation for Sm9Initiate {
        type InputRecord = ();
        type OutputRecord = Ephemeral;

        fn launch<'s, 'a: 's>(&'s self, _: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_identity_points(Launch::new(), &self.master)
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &Ephemeral, &[u8]) -> Outcome<Self> {
            |peer, own, _| {
                finite(must_cast(own.point))
                    .map(|point| protocol::initiator_from_parts(must_cast(own.nonce), point, peer))
            }
        }
    }

    impl DeviceOperation for Sm9Respond {
        type InputRecord = ExchangeInput;
        type OutputRecord = ExchangeOutput;

        fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_g(with_identity_points(Launch::new(), &self.master), &self.master)
                .table(TABLE_KEY, shared_lines(items.map(|item| item.0)))
                .header(|header| header.mode = MODE_RESPONDER)
        }

        fn accepts(&self, (key, .., key_len): Self::Item<'_>) -> bool {
            *key.master_public_key() == self.master && usable_key_len(key_len).is_ok()
        }

        fn pack((key, _, _, point, _): Self::Item<'_>) -> ExchangeInput {
            exchange_input(key, point, Ephemeral::zeroed())
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &ExchangeOutput, &[u8]) -> Outcome<Self> {
            |_, output, key| {
                finite(must_cast(output.point))
                    .map(|point| agreement(output, key).into_responder(Wraps::wrap(point)))
            }
        }
    }

    impl DeviceOperation for Sm9Finish {
        type InputRecord = ExchangeInput;
        type OutputRecord = ExchangeOutput;

        fn launch<'s, 'a: 's>(&'s self, items: impl Items<Self::Item<'a>>) -> Launch<'s> {
            with_g(Launch::new(), &self.master).table(TABLE_KEY, shared_lines(items.map(|item| item.1)))
        }

        fn accepts(&self, (_, key, .., key_len): Self::Item<'_>) -> bool {
            *key.master_public_key() == self.master && usable_key_len(key_len).is_ok()
        }

        fn pack((initiator, key, _, point, _): Self::Item<'_>) -> ExchangeInput {
            let (nonce, own_point, _) = protocol::initiator_parts(initiator);
            exchange_input(key, point, Ephemeral { nonce: must_cast(*nonce), point: must_cast(*own_point) })
        }

        fn unpacker(&self) -> impl Fn(Self::Item<'_>, &ExchangeOutput, &[u8]) -> Outcome<Self> {
            |_, output, key| Ok(agreement(output, key).into_initiator())
        }
    }

    fn exchange_input(key: &UserKey, peer_point: &EphemeralPoint, own: Ephemeral) -> ExchangeInput {
        ExchangeInput {
            key: must_cast(*protocol::user_point(key).point()),
            peer_point: must_cast(*peer_point.inner()),
            own,
        }
    }
}
