use smaccel::interop::Profile;
use smaccel::sm2::exchange::EphemeralPoint;
use smaccel::sm2::{Layout, PreparedPublicKey, PrivateKey, PublicKey, Signature};
use smaccel::{Engine, Error, ops};
use smaccel_curve::internals::sm2::{N, P};

use super::{Fleet, Scenario, Step, confirmed, damaged, step};

pub const SCENARIOS: &[Scenario] = &[signatures, encryption, key_exchange, chosen_points, encoded_items];

/// Every other key has an identity of its own. The rest leave their public key's Z to the backend.
fn key_pairs(fleet: &Fleet, engine: &Engine, steps: &mut Vec<Step>) -> (Vec<PrivateKey>, Vec<PublicKey>) {
    let keys = fleet.with_nonces::<N, _>(1, || engine.run(&ops::Sm2Generate::new(), &fleet.each(|_| ())));
    steps.push(step("generate", &keys, |key| {
        [&key.to_bytes()[..], &key.public_key().identity_hash()].concat()
    }));
    let pair = |(i, key): (usize, PrivateKey)| {
        if i % 2 == 0 {
            let parsed = PublicKey::from_bytes(&key.public_key().to_bytes()).unwrap();
            return (key, parsed);
        }
        let key = key.with_identity(&fleet.identities[i]).unwrap();
        (key.clone(), *key.public_key())
    };
    keys.into_iter().map(Result::unwrap).enumerate().map(pair).unzip()
}

pub fn signatures(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let mut steps = Vec::new();
    let (keys, public) = key_pairs(fleet, engine, &mut steps);
    let items = fleet.each(|i| (fleet.key(&keys, i), &fleet.messages[i]));
    let signed = fleet.with_nonces::<N, _>(2, || engine.run(&ops::Sm2Sign::new(), &items));
    let claims = fleet.each(|i| {
        (
            fleet.key(&public, i),
            if i % 5 == 4 { &[0; 141][..] } else { &fleet.messages[i] },
            signed[i].unwrap(),
        )
    });
    let verdicts = engine.run(&ops::Sm2Verify::new(), &claims);
    assert!(verdicts == fleet.each(|i| if i % 5 == 4 { Err(Error::BadSignature) } else { Ok(()) }));
    let prepared: Vec<_> = public.iter().map(PreparedPublicKey::new).collect();
    let claims = fleet.each(|i| (fleet.key(&prepared, i), claims[i].1, claims[i].2));
    assert!(engine.run(&ops::Sm2VerifyPrepared::new(), &claims) == verdicts);
    steps.push(step("sign", &signed, |signature| signature.to_bytes()));

    // Short messages make digests of the wrong length.
    let digests = fleet.each(|i| (items[i].0, &items[i].1[..items[i].1.len().min(32)]));
    let signed = engine.run(&ops::Sm2Sign::new().deterministic().over_digests(), &digests);
    steps.push(step("sign digests", &signed, |signature| signature.to_bytes()));
    steps
}

pub fn encryption(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let mut steps = Vec::new();
    let (keys, public) = key_pairs(fleet, engine, &mut steps);
    let items = fleet.each(|i| (fleet.key(&public, i), &fleet.messages[i]));
    let sent = fleet.with_nonces::<N, _>(2, || engine.run(&ops::Sm2Encrypt::new(), &items));
    let stranger = PrivateKey::generate();
    let spare = stranger.public_key().encrypt(b"spare").unwrap();
    let received = fleet.each(|i| {
        (
            if i % 5 == 4 && sent[i].is_ok() { &stranger } else { fleet.key(&keys, i) },
            sent[i].as_ref().unwrap_or(&spare),
        )
    });
    let expected = |i: usize| {
        if i % 5 == 4 || sent[i].is_err() {
            Err(Error::DecryptionFailed)
        } else {
            Ok(fleet.messages[i].clone())
        }
    };
    assert!(engine.run(&ops::Sm2Decrypt::new(), &received) == fleet.each(expected));
    steps.push(step("encrypt", &sent, |ciphertext| ciphertext.to_bytes(Layout::C1C3C2)));
    steps
}

pub fn key_exchange(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let mut steps = Vec::new();
    let (keys, public) = key_pairs(fleet, engine, &mut steps);
    let (peer, key_len) = (|i: usize| keys.len() - 1 - i, |i: usize| fleet.messages[i].len() + 1);

    let initiators =
        fleet.with_nonces::<N, _>(2, || engine.run(&ops::Sm2Initiate::new(), &fleet.each(|_| ())));
    steps.push(step("initiate", &initiators, |initiator| initiator.point().to_bytes()));
    let hellos =
        fleet.each(|i| (&keys[peer(i)], &public[i], initiators[i].as_ref().unwrap().point(), key_len(i)));
    let responders = fleet.with_nonces::<N, _>(3, || engine.run(&ops::Sm2Respond::new(), &hellos));
    steps.push(step("respond", &responders, |responder| responder.point().to_bytes()));

    let mut initiators = initiators.into_iter().map(Result::unwrap);
    let replies = fleet.each(|i| {
        (
            initiators.next().unwrap(),
            &keys[i],
            &public[peer(i)],
            *responders[i].as_ref().unwrap().point(),
            key_len(i),
        )
    });
    steps.push(confirmed(engine.run_owned(&ops::Sm2Finish::new(), replies), responders));
    steps
}

/// Points, digests and signatures as a peer may choose them.
pub fn chosen_points(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let mut steps = Vec::new();
    let (keys, _) = key_pairs(fleet, engine, &mut steps);
    let (peers, points) =
        (fleet.points::<P, _>(2, PublicKey::from_bytes), fleet.points::<P, _>(3, EphemeralPoint::from_bytes));
    let [digests, r, s] = [4, 5, 6].map(|purpose| fleet.integers::<N>(purpose));

    let items = fleet.each(|i| (&keys[i], digests[i]));
    let signed = fleet.with_nonces::<N, _>(7, || engine.run(&ops::Sm2Sign::new().over_digests(), &items));
    steps.push(step("sign chosen digests", &signed, |signature| signature.to_bytes()));
    let claims = fleet.each(|i| match i % 2 {
        0 => (keys[i].public_key(), digests[i], signed[i].unwrap()),
        _ => (&peers[i], digests[i], Signature::from_bytes([r[i], s[i]].as_flattened()).unwrap()),
    });
    steps.push(step(
        "verify chosen values",
        &engine.run(&ops::Sm2Verify::new().over_digests(), &claims),
        |()| [],
    ));
    let claims = fleet.each(|i| (PreparedPublicKey::new(claims[i].0), claims[i].1, claims[i].2));
    let verdicts = engine.run(&ops::Sm2VerifyPrepared::new().over_digests(), &claims);
    steps.push(step("verify chosen values under prepared keys", &verdicts, |()| []));

    let items = fleet.each(|i| (&peers[i], &fleet.messages[i]));
    let sent = fleet.with_nonces::<N, _>(8, || engine.run(&ops::Sm2Encrypt::new(), &items));
    steps.push(step("encrypt to chosen keys", &sent, |ciphertext| ciphertext.to_bytes(Layout::C1C3C2)));
    let hellos = fleet.each(|i| (&keys[i], &peers[i], &points[i], 16));
    let responders = fleet.with_nonces::<N, _>(9, || engine.run(&ops::Sm2Respond::new(), &hellos));
    steps
        .push(step("respond to chosen points", &responders, |responder| responder.confirmation().to_bytes()));
    steps
}

/// Every partner's forms in one batch, some of them damaged.
pub fn encoded_items(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let mut steps = Vec::new();
    let (keys, _) = key_pairs(fleet, engine, &mut steps);
    let partner = |i: usize| Profile::ALL[i % Profile::ALL.len()];
    let items = fleet.each(|i| (&keys[i], &fleet.messages[i], partner(i).sm2_signature_format()));
    let signed = fleet.with_nonces::<N, _>(2, || engine.run(&ops::Sm2SignWire::new(), &items));
    steps.push(step("sign to bytes", &signed, |signature| signature.to_vec()));

    let claims = fleet.each(|i| {
        let identity = if i % 2 == 0 { smaccel::sm2::DEFAULT_IDENTITY } else { &fleet.identities[i] };
        let (key, signature) = (keys[i].public_key().to_bytes().into(), signed[i].unwrap().to_vec());
        (damaged(key, i, 7), identity, &fleet.messages[i], damaged(signature, i, 5), partner(i))
    });
    let verdicts = engine.run(&ops::Sm2VerifyWire::new(), &claims);
    assert!(fleet.each(|i| verdicts[i].is_ok()) == fleet.each(|i| i % 7 != 6 && i % 5 != 4));
    steps.push(step("verify bytes", &verdicts, |()| []));

    let sent =
        engine.run(&ops::Sm2Encrypt::new(), &fleet.each(|i| (keys[i].public_key(), &fleet.messages[i])));
    let received = fleet.each(|i| {
        let bytes = sent[i].as_ref().map(|sent| partner(i).write_sm2_ciphertext(sent)).unwrap_or_default();
        (&keys[i], damaged(bytes, i, 5), partner(i).sm2_layout())
    });
    steps.push(step("decrypt bytes", &engine.run(&ops::Sm2DecryptWire::new(), &received), Vec::clone));
    steps
}
