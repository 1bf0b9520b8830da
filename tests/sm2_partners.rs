//! Signatures and ciphertexts go both ways with RustCrypto's `sm2`, and with the `openssl` program.

use std::path::Path;
use std::process::Command;

use rustcrypto_sm2::dsa::{SigningKey, VerifyingKey};
use rustcrypto_sm2::pkcs8::{DecodePrivateKey, EncodePublicKey};
use rustcrypto_sm2::pke::{DecryptingKey, EncryptingKey, Mode};
use rustcrypto_sm2::{PublicKey as TheirPublicKey, SecretKey};
use smaccel::sm2::signature::hazmat::{PrehashSigner, PrehashVerifier};
use smaccel::sm2::signature::{Keypair, RandomizedSigner, SignatureEncoding, Signer, Verifier};
use smaccel::sm2::{Ciphertext, Layout, PrivateKey, PublicKey, Signature};

const IDENTITIES: [&str; 3] = ["1234567812345678", "", "alice@example.com"];

fn messages() -> impl Iterator<Item = Vec<u8>> {
    [1, 31, 32, 33, 200].into_iter().map(|len| (0..len).map(|i| (i * 7) as u8).collect())
}

/// Through the `signature` traits alone, as generic code would.
fn passes<A: SignatureEncoding, B: SignatureEncoding>(
    signer: &impl Signer<A>,
    verifier: &impl Verifier<B>,
    message: &[u8],
) -> bool {
    let signature = B::try_from(signer.sign(message).to_bytes().as_ref()).ok().unwrap();
    verifier.verify(message, &signature).is_ok() && verifier.verify(b"another message", &signature).is_err()
}

#[test]
fn signatures_go_both_ways_with_rustcrypto() {
    for (identity, message) in IDENTITIES.into_iter().cycle().zip(messages()) {
        let ours = PrivateKey::generate().with_identity(identity.as_bytes()).unwrap();
        let their_signer = SigningKey::from_slice(identity, &*ours.to_bytes()).unwrap();
        let their_verifier =
            VerifyingKey::from_sec1_bytes(identity, &ours.public_key().to_compressed_bytes()).unwrap();
        assert!(passes::<Signature, rustcrypto_sm2::dsa::Signature>(&ours, &their_verifier, &message));
        assert!(passes::<rustcrypto_sm2::dsa::Signature, Signature>(
            &their_signer,
            &ours.verifying_key(),
            &message
        ));

        let digest = ours.public_key().digest(&message);
        let signatures = [
            ours.sign_prehash(&digest).unwrap(),
            ours.try_sign_with_rng(&mut getrandom::SysRng, &message).unwrap(),
        ];
        for signature in signatures {
            ours.public_key().verify_prehash(&digest, &signature).unwrap();
            their_verifier
                .verify(&message, &rustcrypto_sm2::dsa::Signature::from_slice(&signature.to_bytes()).unwrap())
                .unwrap();
        }
        assert!(ours.sign_prehash(&digest[1..]).is_err());
    }
}

#[test]
fn ciphertexts_go_both_ways_with_rustcrypto() {
    for (layout, mode) in [(Layout::C1C3C2, Mode::C1C3C2), (Layout::C1C2C3, Mode::C1C2C3)] {
        for message in messages() {
            let ours = PrivateKey::generate();
            let secret = SecretKey::from_slice(&*ours.to_bytes()).unwrap();
            let sent = ours.public_key().encrypt(&message).unwrap().to_bytes(layout);
            assert_eq!(
                DecryptingKey::new_with_mode(secret.to_nonzero_scalar(), mode).decrypt(&sent).unwrap(),
                message
            );
            let received = EncryptingKey::new_with_mode(secret.public_key(), mode)
                .encrypt(&mut getrandom::SysRng, &message)
                .unwrap();
            assert_eq!(ours.decrypt(&Ciphertext::from_bytes(&received, layout).unwrap()).unwrap(), message);
        }
    }
}

/// Its standard output, if it succeeded.
fn openssl(folder: &Path, arguments: &str) -> Option<Vec<u8>> {
    let output = Command::new("openssl")
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .expect("openssl must be installed");
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    output.status.success().then_some(output.stdout)
}

#[test]
#[ignore = "needs the openssl program"]
fn signatures_and_ciphertexts_go_both_ways_with_openssl() {
    let folder = tempfile::tempdir().unwrap();
    let (run, write) = (
        |arguments: &str| openssl(folder.path(), arguments),
        |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap(),
    );
    for (identity, message) in IDENTITIES.into_iter().cycle().zip(messages()) {
        // RustCrypto only carries the keys in and out of OpenSSL's files.
        let pem = run("genpkey -algorithm EC -pkeyopt ec_paramgen_curve:SM2").unwrap();
        let secret = SecretKey::from_pkcs8_pem(str::from_utf8(&pem).unwrap()).unwrap();
        let ours =
            PrivateKey::from_bytes(&secret.to_bytes()).unwrap().with_identity(identity.as_bytes()).unwrap();
        let public: &PublicKey = ours.public_key();
        write("key.pem", &pem);
        write(
            "public.der",
            TheirPublicKey::from_sec1_bytes(&public.to_bytes())
                .unwrap()
                .to_public_key_der()
                .unwrap()
                .as_bytes(),
        );
        write("message", &message);

        let signing = format!("pkeyutl -rawin -digest sm3 -pkeyopt distid:{identity} -in message");
        let theirs = run(&format!("{signing} -sign -inkey key.pem")).unwrap();
        assert_eq!(public.verify(&message, &Signature::from_der(&theirs).unwrap()), Ok(()));
        for (signed, is_valid) in [(&message[..], true), (b"another message", false)] {
            write("signature", &ours.sign(signed).to_der());
            assert_eq!(
                run(&format!("{signing} -verify -pubin -keyform DER -inkey public.der -sigfile signature"))
                    .is_some(),
                is_valid
            );
        }

        let theirs = run("pkeyutl -encrypt -pubin -keyform DER -inkey public.der -in message").unwrap();
        assert_eq!(ours.decrypt(&Ciphertext::from_bytes(&theirs, Layout::Der).unwrap()).unwrap(), message);
        write("ciphertext", &public.encrypt(&message).unwrap().to_bytes(Layout::Der));
        assert_eq!(run("pkeyutl -decrypt -inkey key.pem -in ciphertext"), Some(message));
    }
}
