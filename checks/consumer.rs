//! The program of a new project that depends on smaccel. `checks/release` builds it outside the checkout.

use smaccel::{Engine, Error, ops, sm2, sm4, sm9};

fn main() -> Result<(), Error> {
    let engine = Engine::new();

    let master = sm9::sign::MasterKey::generate();
    let signature = master.extract(b"meter-0017")?.sign(b"42 kWh");
    let readings = [("meter-0017", "42 kWh", signature), ("meter-0017", "24 kWh", signature)];
    let verdicts = engine.run(&ops::Sm9Verify::new(master.public_key()), &readings);
    assert_eq!(verdicts, [Ok(()), Err(Error::BadSignature)]);

    let key = sm2::PrivateKey::generate();
    let sent = engine.queue(ops::Sm2Encrypt::new()).submit((*key.public_key(), "card number")).wait()?;
    assert_eq!(key.decrypt(&sent)?, b"card number");

    let gcm = sm4::Gcm::from_bytes(b"a 16-byte secret")?;
    assert_eq!(gcm.open(&[0; 12], b"", &gcm.seal(&[0; 12], b"", b"payload")?)?, b"payload");

    println!("SM9, SM2 and SM4 work");
    engine.missing_backends().iter().for_each(|missing| println!("{missing}"));
    Ok(())
}
