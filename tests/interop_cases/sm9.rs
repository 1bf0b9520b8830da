use smaccel::sm9::encrypt::{Cipher, Ciphertext, Encapsulation};
use smaccel::sm9::exchange::{Confirmation, EphemeralPoint};
use smaccel::sm9::group::{FixedBase, G1, G2, GroupElement, Gt, Scalar, pairing};
use smaccel::sm9::sign::Signature;
use smaccel::sm9::{Encryption, Exchange, MasterKey, MasterPublicKey, Scheme, Signing, UserKey};
use smaccel::{Error, ops};

use super::{Case, Outputs, Route, filler};

fn public_key<S: Scheme>(case: &Case<'_>) -> Result<MasterPublicKey<S>, Error> {
    Ok(MasterPublicKey::from_bytes(&case.bytes("master_public"))?.with_hid(case.number("hid") as u8))
}

fn other_scalar(n: usize) -> Scalar {
    Scalar::from_bytes(&[n as u8 + 1; 32]).unwrap()
}

fn other_g1(n: usize) -> G1 {
    G1::GENERATOR.mul(&other_scalar(n))
}

pub fn group(case: &Case<'_>, route: &Route<'_>) -> Result<Outputs, Error> {
    let (p, q) = (|| G1::from_bytes(&case.bytes("p")), || G2::from_bytes(&case.bytes("q")));
    let outputs: Vec<Vec<u8>> = match case.text("op").unwrap() {
        "g1_decode" => vec![p()?.to_bytes().into()],
        "g2_decode" => vec![q()?.to_bytes().into()],
        "g1_mul" => multiples(p()?, case, route)?.map(|point| point.to_bytes().into()).into(),
        "g2_mul" => multiples(q()?, case, route)?.map(|point| point.to_bytes().into()).into(),
        "gt_pow" => {
            multiples(Gt::from_bytes(&case.bytes("base"))?, case, route)?.map(|g| g.to_bytes().into()).into()
        }
        "pairing" => {
            let (other, single) = (|n| (other_g1(n), G2::GENERATOR), |(p, q)| Ok(pairing(&p, &q)));
            let value = route.call(None, (p()?, q()?), other, single, |engine, items| {
                engine.run(&ops::Sm9Pairing::new(), &items)
            })?;
            vec![value.to_bytes().into()]
        }
        other => panic!("unknown op {other}"),
    };
    Ok(outputs.into_iter().map(|bytes| ("out", bytes)).collect())
}

/// With a variable base, and with a fixed one.
fn multiples<G: GroupElement>(base: G, case: &Case<'_>, route: &Route<'_>) -> Result<[G; 2], Error> {
    let (k, fixed) = (Scalar::from_bytes(&case.bytes("k"))?, FixedBase::new(&base));
    Ok([
        route.call(
            None,
            (base, k.clone()),
            |n| (base, other_scalar(n)),
            |(base, k)| Ok(base.mul(&k)),
            |engine, items| engine.run(&ops::Sm9Mul::<G>::new(), &items),
        )?,
        route.call(
            None,
            k,
            other_scalar,
            |k| Ok(fixed.mul(&k)),
            |engine, items| engine.run(&ops::Sm9MulFixed::new(&fixed), &items),
        )?,
    ])
}

pub fn keygen(case: &Case<'_>, route: &Route<'_>) -> Result<Outputs, Error> {
    fn extract<S: Scheme>(case: &Case<'_>, route: &Route<'_>) -> Result<Outputs, Error> {
        let master =
            MasterKey::<S>::from_bytes(&case.bytes("master_private"))?.with_hid(case.number("hid") as u8);
        let (uid, operation) = (case.bytes("uid"), ops::Sm9Extract::new(&master));
        let key = route.call(
            None,
            &uid[..],
            |n| filler(n),
            |uid| master.extract(uid),
            |engine, items| engine.run(&operation, &items),
        )?;
        Ok(vec![("master_public", master.public_key().to_bytes()), ("user_private", key.to_bytes().to_vec())])
    }
    match (case.text("type"), case.number("hid")) {
        (Some("sign"), _) => extract::<Signing>(case, route),
        (_, 2) => extract::<Exchange>(case, route),
        _ => extract::<Encryption>(case, route),
    }
}

pub fn sign(case: &Case<'_>, route: &Route<'_>) -> Result<Outputs, Error> {
    let (public, uid, message) = (public_key::<Signing>(case)?, case.bytes("uid"), case.bytes("msg"));
    let is_der = case.text("format") == Some("der");
    let signature = if is_der { Signature::from_der } else { Signature::from_bytes }(&case.bytes("sig"))?;
    let encode = |signature: Signature| {
        vec![("sig", if is_der { signature.to_der() } else { signature.to_bytes().into() })]
    };
    route.call(
        None,
        (&uid[..], &message[..], signature),
        |n| (filler(n), filler(8 - n), signature),
        |(uid, message, signature)| public.verify(uid, message, &signature),
        |engine, items| engine.run(&ops::Sm9Verify::new(&public), &items),
    )?;
    if !case.has("r") {
        return Ok(encode(signature));
    }

    let key = UserKey::from_bytes(&case.bytes("user_private"), &public)?;
    let other_key = UserKey::from_bytes(&G1::GENERATOR.to_bytes(), &public)?;
    let made = route.call(
        case.nonce("r"),
        (&key, &message[..]),
        |n| (if n % 2 == 0 { &other_key } else { &key }, filler(n)),
        |(key, message)| Ok(key.sign(message)),
        |engine, items| engine.run(&ops::Sm9Sign::new(&public), &items),
    )?;
    Ok(encode(made))
}

pub fn kem(case: &Case<'_>, route: &Route<'_>) -> Result<Outputs, Error> {
    let (public, uid, key_len) = (public_key::<Encryption>(case)?, case.bytes("uid"), case.number("key_len"));
    let key = UserKey::from_bytes(&case.bytes("user_private"), &public)?;
    let encapsulation = Encapsulation::from_bytes(&case.bytes("c"))?;
    let received = route.call(
        None,
        (&key, &uid[..], encapsulation, key_len),
        |n| (&key, filler(n), encapsulation, 11 * n),
        |(key, uid, encapsulation, key_len)| key.decapsulate(uid, &encapsulation, key_len),
        |engine, items| engine.run(&ops::Sm9Decapsulate::new(), &items),
    )?;
    let mut outputs = vec![("key", received.as_bytes().to_vec())];
    if case.has("r") {
        let (sent, made) = route.call(
            case.nonce("r"),
            (&uid[..], key_len),
            |n| (filler(n), 11 * n),
            |(uid, key_len)| public.encapsulate(uid, key_len),
            |engine, items| engine.run(&ops::Sm9Encapsulate::new(&public), &items),
        )?;
        outputs.extend([("key", sent.as_bytes().to_vec()), ("c", made.to_bytes().into())]);
    }
    if case.has("package") {
        outputs.push(("package", encapsulation.to_key_package(&received).to_vec()));
        assert_eq!(Encapsulation::from_key_package(&case.bytes("package"))?, (received, encapsulation));
    }
    Ok(outputs)
}

pub fn encrypt(case: &Case<'_>, route: &Route<'_>) -> Result<Outputs, Error> {
    let (public, uid) = (public_key::<Encryption>(case)?, case.bytes("uid"));
    let key = UserKey::from_bytes(&case.bytes("user_private"), &public)?;
    let cipher = match case.text("mode") {
        Some("ecb") => Cipher::Sm4Ecb,
        Some("cbc") => Cipher::Sm4Cbc,
        Some("ofb") => Cipher::Sm4Ofb,
        Some("cfb") => Cipher::Sm4Cfb,
        _ if case.has("mac") => Cipher::StreamHmac,
        _ => Cipher::Stream,
    };
    let is_der = case.text("format") == Some("der");
    let read = if is_der { Ciphertext::from_der_with_cipher } else { Ciphertext::from_bytes_with_cipher };
    let write = if is_der { Ciphertext::to_der } else { Ciphertext::to_bytes };
    let ciphertext = read(&case.bytes("ct"), cipher)?;
    let as_stream = Ciphertext::from_bytes(&ciphertext.to_bytes())?;
    let message = route.call(
        None,
        (&key, &uid[..], &ciphertext),
        |n| (&key, filler(n), if n % 2 == 0 { &ciphertext } else { &as_stream }),
        |(key, uid, ciphertext)| key.decrypt(uid, ciphertext),
        |engine, items| engine.run(&ops::Sm9Decrypt::new(), &items),
    )?;
    let mut outputs = vec![("msg", message.clone()), ("ct", write(&ciphertext))];
    if case.has("r") {
        let made = route.call(
            case.nonce("r"),
            (&uid[..], &message[..]),
            |n| (filler(8 - n), filler(n)),
            |(uid, message)| public.encrypt_with_cipher(cipher, uid, message),
            |engine, items| engine.run(&ops::Sm9Encrypt::new(&public).with_cipher(cipher), &items),
        )?;
        if matches!(cipher, Cipher::Sm4Cbc | Cipher::Sm4Ofb | Cipher::Sm4Cfb) {
            // The IV is ours, so only C1 can match.
            assert_eq!(made.to_bytes()[..64], ciphertext.to_bytes()[..64]);
            outputs.push(("msg", key.decrypt(&uid, &made)?));
        } else {
            outputs.push(("ct", write(&made)));
        }
    }
    Ok(outputs)
}

pub fn exchange(case: &Case<'_>, route: &Route<'_>) -> Result<Outputs, Error> {
    let (public, key_len) = (public_key::<Exchange>(case)?, case.number("key_len"));
    let (a_uid, b_uid) = (&case.bytes("a_uid")[..], &case.bytes("b_uid")[..]);
    let confirmation =
        |field| case.has(field).then(|| Confirmation::from_bytes(&case.bytes(field))).transpose();
    let mut outputs = Outputs::new();

    if case.text("side") != Some("b") {
        let key = UserKey::from_bytes(&case.bytes("a_private"), &public)?;
        let point = EphemeralPoint::from_bytes(&case.bytes("b_point"))?;
        let initiator = route.call(
            case.nonce("a_nonce"),
            b_uid,
            |n| filler(n),
            |peer| public.initiate(peer),
            |engine, items| engine.run(&ops::Sm9Initiate::new(&public), &items),
        )?;
        outputs.push(("a_point", initiator.point().to_bytes().into()));
        let finished = route.call(
            None,
            (initiator, &key, a_uid, point, key_len),
            |n| (public.initiate(filler(n)).unwrap(), &key, filler(8 - n), point, 11 * n),
            |(initiator, key, uid, point, key_len)| initiator.finish(key, uid, &point, key_len),
            |engine, items| engine.run_owned(&ops::Sm9Finish::new(&public), items),
        )?;
        outputs.extend(super::initiator_outputs(finished, confirmation("b_confirm")?)?);
    }

    if case.text("side") != Some("a") {
        let key = UserKey::from_bytes(&case.bytes("b_private"), &public)?;
        let point = EphemeralPoint::from_bytes(&case.bytes("a_point"))?;
        let responder = route.call(
            case.nonce("b_nonce"),
            (&key, b_uid, a_uid, point, key_len),
            |n| (&key, filler(n), filler(8 - n), point, 11 * n),
            |(key, uid, peer, point, key_len)| key.respond(uid, peer, &point, key_len),
            |engine, items| engine.run(&ops::Sm9Respond::new(&public), &items),
        )?;
        outputs.push(("b_point", responder.point().to_bytes().into()));
        outputs.extend(super::responder_outputs(responder, confirmation("a_confirm")?)?);
    }
    Ok(outputs)
}
