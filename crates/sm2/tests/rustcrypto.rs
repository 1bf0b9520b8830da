//! Keys, signatures and ciphertexts go both ways with RustCrypto's `sm2`.

use rustcrypto_sm2::dsa::{SigningKey, VerifyingKey};
use rustcrypto_sm2::pkcs8::{
    DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, LineEnding,
};
use rustcrypto_sm2::pke::{DecryptingKey, EncryptingKey, Mode};
use rustcrypto_sm2::{PublicKey as TheirPublicKey, SecretKey};
use smaccel_sm2::signature::hazmat::{PrehashSigner, PrehashVerifier};
use smaccel_sm2::signature::{Keypair, RandomizedSigner, SignatureEncoding, Signer, Verifier};
use smaccel_sm2::{Ciphertext, Layout, PrivateKey, PublicKey, Signature};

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

#[test]
fn keys_go_both_ways_through_the_pkcs8_traits() {
    let ours = PrivateKey::generate();
    let theirs = SecretKey::from_pkcs8_pem(&ours.to_pkcs8_pem(LineEnding::LF).unwrap()).unwrap();
    assert_eq!(PrivateKey::from_pkcs8_der(theirs.to_pkcs8_der().unwrap().as_bytes()).unwrap(), ours);

    let public = ours.public_key().to_public_key_der().unwrap();
    assert_eq!(TheirPublicKey::from_public_key_der(public.as_bytes()).unwrap(), theirs.public_key());
    let pem = theirs.public_key().to_public_key_pem(LineEnding::CRLF).unwrap();
    assert_eq!(PublicKey::from_public_key_pem(&pem).unwrap(), *ours.public_key());
}
