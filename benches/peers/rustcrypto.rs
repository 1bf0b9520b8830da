//! Times RustCrypto's `sm2` on one thread, with the work of `smaccel speed`: `rustcrypto_peer SECONDS OP`.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use rustcrypto_sm2::SecretKey;
use rustcrypto_sm2::dsa::signature::{Signer, Verifier};
use rustcrypto_sm2::dsa::{Signature, SigningKey, VerifyingKey};
use rustcrypto_sm2::elliptic_curve::Generate;
use rustcrypto_sm2::pke::{DecryptingKey, EncryptingKey};

const IDENTITY: &str = "1234567812345678";
const MESSAGE: &[u8] = &[7; 32];

fn main() -> Result<(), Box<dyn Error>> {
    let [_, seconds, operation] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: rustcrypto_peer SECONDS OP".into());
    };
    let wanted = Duration::try_from_secs_f64(seconds.parse()?)?;

    // It keeps nothing between calls, so one key stands for many.
    let secret = SecretKey::generate();
    let (signer, decrypter) = (SigningKey::new(IDENTITY, &secret)?, DecryptingKey::new(secret.clone()));
    let (public, encrypter) = (secret.public_key(), EncryptingKey::new(secret.public_key()));
    let (signature, ciphertext): (Signature, _) =
        (signer.sign(MESSAGE), encrypter.encrypt(&mut getrandom::SysRng, MESSAGE)?);

    let (start, mut count) = (Instant::now(), 0u32);
    while count == 0 || start.elapsed() < wanted {
        match &**operation {
            "sm2-keygen" => _ = black_box(SecretKey::generate().public_key()),
            "sm2-sign" => _ = black_box::<Signature>(signer.sign(MESSAGE)),
            "sm2-verify" => VerifyingKey::new(IDENTITY, black_box(public))?.verify(MESSAGE, &signature)?,
            "sm2-encrypt" => _ = black_box(encrypter.encrypt(&mut getrandom::SysRng, MESSAGE)?),
            "sm2-decrypt" => _ = black_box(decrypter.decrypt(&ciphertext)?),
            _ => return Err(format!("unknown operation {operation:?}").into()),
        }
        count += 1;
    }
    println!(
        "{}",
        serde_json::json!({ "op": operation, "ops_per_sec": f64::from(count) / start.elapsed().as_secs_f64() })
    );
    Ok(())
}
