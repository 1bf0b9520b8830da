//! Times RustCrypto's `sm2` and `sm4`, and `sm9_core`, with the work of `smaccel speed`: `rust-peers SECONDS OP`.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use sm2::SecretKey;
use sm2::dsa::signature::{Signer, Verifier};
use sm2::dsa::{Signature, SigningKey, VerifyingKey};
use sm2::elliptic_curve::Generate;
use sm2::pke::{DecryptingKey, EncryptingKey};
use sm4::cipher::{BlockCipherEncrypt, KeyInit};
use sm9_core::{G1, G2, Group, fast_pairing};

const IDENTITY: &str = "1234567812345678";
const MESSAGE: &[u8] = &[7; 32];
const STREAM_BLOCKS: usize = 1024;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, seconds, operation] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: rust-peers SECONDS OP".into());
    };
    let wanted = Duration::try_from_secs_f64(seconds.parse()?)?;

    // They keep nothing between calls, so one key stands for many.
    let secret = SecretKey::generate();
    let (signer, decrypter) = (SigningKey::new(IDENTITY, &secret)?, DecryptingKey::new(secret.clone()));
    let (public, encrypter) = (secret.public_key(), EncryptingKey::new(secret.public_key()));
    let (signature, ciphertext): (Signature, _) =
        (signer.sign(MESSAGE), encrypter.encrypt(&mut getrandom::SysRng, MESSAGE)?);
    let (cipher, mut stream) = (sm4::Sm4::new(&[7; 16].into()), vec![Default::default(); STREAM_BLOCKS]);

    let (start, mut count) = (Instant::now(), 0u32);
    while count == 0 || start.elapsed() < wanted {
        match &**operation {
            "sm2-keygen" => _ = black_box(SecretKey::generate().public_key()),
            "sm2-sign" => _ = black_box::<Signature>(signer.sign(MESSAGE)),
            "sm2-verify" => VerifyingKey::new(IDENTITY, black_box(public))?.verify(MESSAGE, &signature)?,
            "sm2-encrypt" => _ = black_box(encrypter.encrypt(&mut getrandom::SysRng, MESSAGE)?),
            "sm2-decrypt" => _ = black_box(decrypter.decrypt(&ciphertext)?),
            "sm4-ecb" => cipher.encrypt_blocks(black_box(&mut stream)),
            "sm9-pairing" => _ = black_box(fast_pairing(black_box(G1::one()), black_box(G2::one()))),
            _ => return Err(format!("unknown operation {operation:?}").into()),
        }
        count += 1;
    }
    println!("{{\"ops_per_sec\": {}}}", f64::from(count) / start.elapsed().as_secs_f64());
    Ok(())
}
