use smaccel::sm2::exchange::{Confirmation, EphemeralPoint, Initiator};
use smaccel::sm2::{Ciphertext, Layout, PointForm, PrivateKey, PublicKey, Signature};
use smaccel::{Error, ops};

use super::{Case, Outputs, Route, filler};

fn other_key() -> PrivateKey {
    PrivateKey::from_bytes(&[0x11; 32]).unwrap()
}

/// A key with the default identity is left as it was parsed, so that the backend computes its Z.
fn public_key(case: &Case<'_>, field: &str, uid: &str) -> Result<PublicKey, Error> {
    let key = PublicKey::from_bytes(&case.bytes(field))?;
    match case.has(uid).then(|| case.bytes(uid)) {
        Some(uid) if uid != smaccel::sm2::DEFAULT_IDENTITY => key.with_identity(&uid),
        _ => Ok(key),
    }
}

pub fn sign(case: &Case<'_>, route: &Route<'_>) -> Result<Outputs, Error> {
    let (public, other, is_der) =
        (public_key(case, "public", "uid")?, other_key(), case.text("format") == Some("der"));
    let signature = if is_der {
        Signature::from_der(&case.bytes("sig"))
    } else {
        Signature::from_bytes(&case.bytes("sig"))
    }?;
    let encode =
        |signature: Signature| ("sig", if is_der { signature.to_der() } else { signature.to_bytes().into() });

    let is_digest = !case.has("msg");
    let (input, mut outputs) = (case.bytes(if is_digest { "e" } else { "msg" }), vec![encode(signature)]);
    let (mut signing, mut verifying) = (ops::Sm2Sign::new(), ops::Sm2Verify::new());
    if is_digest {
        (signing, verifying) = (signing.over_digests(), verifying.over_digests());
    } else {
        outputs.extend([("z", public.identity_hash().into()), ("e", public.digest(&input).into())]);
    }

    route.call(
        None,
        (&public, &input[..], signature),
        |n| (other.public_key(), filler(n), signature),
        |(key, input, signature)| {
            if is_digest {
                key.verify_digest(input.try_into().unwrap(), &signature)
            } else {
                key.verify(input, &signature)
            }
        },
        |engine, items| engine.run(&verifying, &items),
    )?;
    if case.has("k") {
        let key = PrivateKey::from_bytes(&case.bytes("private"))?;
        let key = if is_digest { key } else { key.with_identity(&case.bytes("uid"))? };
        let made = route.call(
            case.nonce("k"),
            (&key, &input[..]),
            |n| (&other, filler(n)),
            |(key, input)| {
                Ok(if is_digest { key.sign_digest(input.try_into().unwrap()) } else { key.sign(input) })
            },
            |engine, items| engine.run(&signing, &items),
        )?;
        outputs.extend([encode(made), ("public", key.public_key().to_bytes().into())]);
    }
    Ok(outputs)
}

pub fn encrypt(case: &Case<'_>, route: &Route<'_>) -> Result<Outputs, Error> {
    let format = case.text("format").unwrap();
    let layout = match format.trim_end_matches("_bare") {
        "c1c3c2" => Layout::C1C3C2,
        "c1c2c3" => Layout::C1C2C3,
        "der" => Layout::Der,
        other => panic!("unknown format {other}"),
    };
    let (key, other) = (PrivateKey::from_bytes(&case.bytes("private"))?, other_key());
    let ciphertext = Ciphertext::from_bytes(&case.bytes("ct"), layout)?;
    let message = route.call(
        None,
        (&key, &ciphertext),
        |n| (if n % 2 == 0 { &other } else { &key }, &ciphertext),
        |(key, ciphertext)| key.decrypt(ciphertext),
        |engine, items| engine.run(&ops::Sm2Decrypt::new(), &items),
    )?;
    let mut outputs = vec![("msg", message.clone())];
    if case.has("k") {
        let made = route.call(
            case.nonce("k"),
            (PublicKey::from_bytes(&case.bytes("public"))?, &message[..]),
            |n| (*other.public_key(), filler(n)),
            |(key, message)| key.encrypt(message),
            |engine, items| engine.run(&ops::Sm2Encrypt::new(), &items),
        )?;
        let form = match case.text("c1_form") {
            Some("compressed") => PointForm::Compressed,
            _ if format.ends_with("_bare") => PointForm::Bare,
            _ => PointForm::Uncompressed,
        };
        outputs.push(("ct", made.to_bytes_with_form(layout, form)));
    }
    Ok(outputs)
}

pub fn exchange(case: &Case<'_>, route: &Route<'_>) -> Result<Outputs, Error> {
    let private_key =
        |field, uid| PrivateKey::from_bytes(&case.bytes(field))?.with_identity(&case.bytes(uid));
    let confirmation =
        |field| case.has(field).then(|| Confirmation::from_bytes(&case.bytes(field))).transpose();
    let (key_len, other, mut outputs) = (case.number("key_len"), other_key(), Outputs::new());

    if case.text("side") != Some("b") {
        let (key, peer) = (private_key("a_private", "a_uid")?, public_key(case, "b_public", "b_uid")?);
        let point = EphemeralPoint::from_bytes(&case.bytes("b_point"))?;
        let initiator = route.call(
            case.nonce("a_nonce"),
            (),
            |_| (),
            |()| Ok(Initiator::generate()),
            |engine, items| engine.run(&ops::Sm2Initiate::new(), &items),
        )?;
        outputs.push(("a_point", initiator.point().to_bytes().into()));
        let finished = route.call(
            None,
            (initiator, &key, peer, point, key_len),
            |n| (Initiator::generate(), &other, *key.public_key(), point, 11 * n),
            |(initiator, key, peer, point, key_len)| initiator.finish(key, &peer, &point, key_len),
            |engine, items| engine.run_owned(&ops::Sm2Finish::new(), items),
        )?;
        outputs.extend(super::initiator_outputs(finished, confirmation("b_confirm")?)?);
    }

    if case.text("side") != Some("a") {
        let (key, peer) = (private_key("b_private", "b_uid")?, public_key(case, "a_public", "a_uid")?);
        let point = EphemeralPoint::from_bytes(&case.bytes("a_point"))?;
        let responder = route.call(
            case.nonce("b_nonce"),
            (&key, peer, point, key_len),
            |n| (&other, *key.public_key(), point, 11 * n),
            |(key, peer, point, key_len)| key.respond(&peer, &point, key_len),
            |engine, items| engine.run(&ops::Sm2Respond::new(), &items),
        )?;
        outputs.push(("b_point", responder.point().to_bytes().into()));
        outputs.extend(super::responder_outputs(responder, confirmation("a_confirm")?)?);
    }
    Ok(outputs)
}
