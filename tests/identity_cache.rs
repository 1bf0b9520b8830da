//! The cache of returning signers.

mod common;

use common::on_cpu;
use smaccel::sm9::sign::{MasterKey, MasterPublicKey, Signature};
use smaccel::{Engine, Error, ops};

type Reading = (String, &'static str, Signature);

fn engine(capacity: usize) -> Engine {
    Engine::builder().cpu_only().threads(1).cached_identities(capacity).build().unwrap()
}

fn readings(master: &MasterKey, numbers: impl IntoIterator<Item = usize>) -> Vec<Reading> {
    let reading =
        |identity: String| (identity.clone(), "on", master.extract(identity.as_bytes()).unwrap().sign(b"on"));
    numbers.into_iter().map(|number| reading(format!("device-{number}"))).collect()
}

/// How many were accepted, and how many hit the cache.
fn verify(engine: &Engine, public: &MasterPublicKey, readings: &[Reading]) -> (usize, u64) {
    let before = engine.identity_cache().hits;
    let verdicts = engine.run(&ops::Sm9Verify::new(public), readings);
    (verdicts.iter().flatten().count(), engine.identity_cache().hits - before)
}

#[test]
fn a_signer_hits_from_its_third_visit() {
    let (engine, master) = (engine(100), MasterKey::generate());
    let readings = readings(&master, 0..10);
    assert_eq!(
        [(); 4].map(|()| verify(&engine, master.public_key(), &readings)),
        [(10, 0), (10, 0), (10, 10), (10, 10)]
    );
    let status = engine.identity_cache();
    assert_eq!((status.len, status.misses, status.evictions), (10, 20, 0));
}

#[test]
fn the_least_recently_used_signer_is_evicted() {
    let (engine, master) = (engine(2), MasterKey::generate());
    let readings = readings(&master, 0..3);
    let hit = |signer: usize| verify(&engine, master.public_key(), &readings[signer..=signer]) == (1, 1);
    assert_eq!([0, 0, 1, 1, 1, 0].map(hit), [false, false, false, false, true, true]);
    assert!(!hit(2));
    assert_eq!((engine.identity_cache().len, engine.identity_cache().evictions), (2, 1));
    assert_eq!([0, 1].map(hit), [true, false]);
}

#[test]
fn master_keys_and_hids_are_kept_apart() {
    let (engine, first) = (engine(100), MasterKey::generate());
    let known = readings(&first, 0..4);
    assert_eq!([(); 3].map(|()| verify(&engine, first.public_key(), &known))[2], (4, 4));
    for other in [MasterKey::generate(), first.clone().with_hid(9)] {
        assert_eq!(verify(&engine, other.public_key(), &known), (0, 0));
        assert_eq!(verify(&engine, other.public_key(), &readings(&other, 0..4)), (4, 0));
    }
    // The key's value counts, not its address.
    assert_eq!(
        verify(&engine, &MasterPublicKey::from_bytes(&first.public_key().to_bytes()).unwrap(), &known),
        (4, 4)
    );
}

#[test]
fn forgeries_take_no_room_and_a_capacity_of_zero_keeps_nothing() {
    let (master, impostor) = (MasterKey::generate(), MasterKey::generate());
    for (engine, signer, accepted) in [(engine(100), &impostor, 0), (engine(0), &master, 4)] {
        let readings = readings(signer, 0..4);
        assert_eq!([(); 3].map(|()| verify(&engine, master.public_key(), &readings)), [(accepted, 0); 3]);
        assert_eq!(engine.identity_cache().len, 0);
    }
}

/// A master key's comb is built within sixteen groups of hits.
#[test]
fn hits_give_the_same_verdicts_before_and_after_the_master_key_has_its_comb() {
    let master = MasterKey::generate();
    let valid = readings(&master, 0..11);
    let mut mixed = valid.clone();
    mixed.iter_mut().step_by(3).for_each(|reading| reading.1 = "off");
    let expected: Vec<_> =
        (0..11).map(|i| if i % 3 == 0 { Err(Error::BadSignature) } else { Ok(()) }).collect();
    for isa in common::isas(|_| true) {
        let engine = on_cpu(isa).threads(1).build().unwrap();
        let public = MasterPublicKey::from_bytes(&master.public_key().to_bytes()).unwrap();
        assert_eq!([(); 11].map(|()| verify(&engine, &public, &valid))[2..], [(11, 11); 9]);
        for count in [1, 2, 3, 11] {
            assert_eq!(
                engine.run(&ops::Sm9Verify::new(&public), &mixed[11 - count..]),
                expected[11 - count..]
            );
        }
    }
}

#[test]
fn hits_and_misses_mix_in_one_batch_on_every_field() {
    let master = MasterKey::generate();
    let mut batch = readings(&master, (0..70).map(|i| if i % 3 == 0 { 100 + i } else { i % 20 }));
    batch.iter_mut().step_by(7).for_each(|reading| reading.1 = "off");
    let expected: Vec<_> =
        (0..70).map(|i| if i % 7 == 0 { Err(Error::BadSignature) } else { Ok(()) }).collect();
    for isa in common::isas(|_| true) {
        let engine = on_cpu(isa).threads(1).build().unwrap();
        (0..3).for_each(|_| {
            assert_eq!(engine.run(&ops::Sm9Verify::new(master.public_key()), &batch), expected)
        });
        assert!(engine.identity_cache().hits > 70);
    }
}
