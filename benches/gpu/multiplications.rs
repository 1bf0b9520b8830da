//! Counts the field multiplications in each kernel, on the kernels' host build, and prints them as JSON.

use smaccel::scheduler::Always;
use smaccel::sm9::group::{G1, G2};
use smaccel::sm9::{encrypt, exchange, sign};
use smaccel::{BackendKind, Engine, Error, ops};

unsafe extern "C" {
    /// For this thread.
    safe fn smaccel_half_multiplications() -> u64;
}

/// One whole chunk, so that no thread is padding.
const ITEMS: usize = 256;

#[derive(Default)]
struct Counts(serde_json::Map<String, serde_json::Value>);

impl Counts {
    fn of<T>(&mut self, name: &str, batch: impl FnOnce() -> Vec<Result<T, Error>>) -> Result<Vec<T>, Error> {
        let (before, results) = (smaccel_half_multiplications(), batch());
        self.0.insert(name.into(), ((smaccel_half_multiplications() - before) / (2 * ITEMS as u64)).into());
        results.into_iter().collect()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let engine =
        Engine::builder().threads(1).host_kernels().scheduler(Always::new(BackendKind::Cuda)).build()?;
    let (mut counts, users, message) = (Counts::default(), [b"user"; ITEMS], [7; 32]);

    let key = smaccel::sm2::PrivateKey::generate();
    let signed = counts.of("sm2-sign", || engine.run(&ops::Sm2Sign::new(), &[(&key, message); ITEMS]))?;
    counts.of("sm2-verify", || {
        engine.run(&ops::Sm2Verify::new(), &[(key.public_key(), message, signed[0]); ITEMS])
    })?;
    let prepared = smaccel::sm2::PreparedPublicKey::new(key.public_key());
    counts.of("sm2-verify-returning", || {
        engine.run(&ops::Sm2VerifyPrepared::new(), &[(&prepared, message, signed[0]); ITEMS])
    })?;
    counts.of("sm9-pairing", || {
        engine.run(&ops::Sm9Pairing::new(), &[(G1::GENERATOR, G2::GENERATOR); ITEMS])
    })?;

    let master = sign::MasterKey::generate();
    let keys = counts.of("sm9-sign-keygen", || engine.run(&ops::Sm9Extract::new(&master), &users))?;
    let (signing, verifying) =
        (ops::Sm9Sign::new(master.public_key()), ops::Sm9Verify::new(master.public_key()));
    let signed = counts.of("sm9-sign", || engine.run(&signing, &[(&keys[0], message); ITEMS]))?;
    counts.of("sm9-verify", || engine.run(&verifying, &[(users[0], message, signed[0]); ITEMS]))?;

    let master = encrypt::MasterKey::generate();
    let keys = counts.of("sm9-enc-keygen", || engine.run(&ops::Sm9Extract::new(&master), &users))?;
    let sending = ops::Sm9Encapsulate::new(master.public_key());
    let sent = counts.of("sm9-encap", || engine.run(&sending, &[(users[0], 32); ITEMS]))?;
    let received = [(&keys[0], users[0], sent[0].1, 32); ITEMS];
    counts.of("sm9-decap", || engine.run(&ops::Sm9Decapsulate::new(), &received))?;

    let master = exchange::MasterKey::generate();
    let (key, public) = (master.extract(users[0])?, master.public_key());
    let started = counts.of("sm9-exchange-message", || engine.run(&ops::Sm9Initiate::new(public), &users))?;
    let point = *started[0].point();
    let items = started.into_iter().map(|initiator| (initiator, &key, users[0], point, 32)).collect();
    counts.of("sm9-exchange-key", || engine.run_owned(&ops::Sm9Finish::new(public), items))?;

    println!("{:#}", serde_json::Value::Object(counts.0));
    Ok(())
}
