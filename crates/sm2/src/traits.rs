//! The `signature` crate's traits.

use rand_core::TryCryptoRng;
use signature::hazmat::{PrehashVerifier, RandomizedPrehashSigner};
use signature::{KeypairRef, RandomizedSigner, SignatureEncoding, Verifier};
use smaccel_base::internals::Seed;

use crate::protocol::sign::Entropy;
use crate::{Error, PreparedPublicKey, PrivateKey, PublicKey, Signature};

type Result<T> = core::result::Result<T, signature::Error>;

fn opaque<E>(_: E) -> signature::Error {
    signature::Error::new()
}

#[cfg(feature = "std")]
impl signature::Signer<Signature> for PrivateKey {
    fn try_sign(&self, message: &[u8]) -> Result<Signature> {
        signature::hazmat::PrehashSigner::sign_prehash(self, &self.public.digest(message))
    }
}

#[cfg(feature = "std")]
impl signature::hazmat::PrehashSigner<Signature> for PrivateKey {
    fn sign_prehash(&self, digest: &[u8]) -> Result<Signature> {
        Ok(self.sign_with(
            &Seed::from_os().map_err(opaque)?,
            Entropy::Fresh,
            digest.try_into().map_err(opaque)?,
        ))
    }
}

impl RandomizedSigner<Signature> for PrivateKey {
    fn try_sign_with_rng<R: TryCryptoRng + ?Sized>(&self, rng: &mut R, message: &[u8]) -> Result<Signature> {
        self.sign_prehash_with_rng(rng, &self.public.digest(message))
    }
}

impl RandomizedPrehashSigner<Signature> for PrivateKey {
    fn sign_prehash_with_rng<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        digest: &[u8],
    ) -> Result<Signature> {
        Ok(self.sign_with(
            &Seed::try_from_rng(rng).map_err(opaque)?,
            Entropy::Fresh,
            digest.try_into().map_err(opaque)?,
        ))
    }
}

impl Verifier<Signature> for PublicKey {
    fn verify(&self, message: &[u8], signature: &Signature) -> Result<()> {
        PublicKey::verify(self, message, signature).map_err(opaque)
    }
}

impl PrehashVerifier<Signature> for PublicKey {
    fn verify_prehash(&self, digest: &[u8], signature: &Signature) -> Result<()> {
        self.verify_digest(digest.try_into().map_err(opaque)?, signature).map_err(opaque)
    }
}

impl Verifier<Signature> for PreparedPublicKey {
    fn verify(&self, message: &[u8], signature: &Signature) -> Result<()> {
        PreparedPublicKey::verify(self, message, signature).map_err(opaque)
    }
}

impl PrehashVerifier<Signature> for PreparedPublicKey {
    fn verify_prehash(&self, digest: &[u8], signature: &Signature) -> Result<()> {
        self.verify_digest(digest.try_into().map_err(opaque)?, signature).map_err(opaque)
    }
}

impl AsRef<PublicKey> for PrivateKey {
    fn as_ref(&self) -> &PublicKey {
        &self.public
    }
}

impl KeypairRef for PrivateKey {
    type VerifyingKey = PublicKey;
}

impl SignatureEncoding for Signature {
    type Repr = [u8; 64];
}

impl TryFrom<&[u8]> for Signature {
    type Error = Error;

    fn try_from(bytes: &[u8]) -> core::result::Result<Self, Error> {
        Self::from_bytes(bytes)
    }
}

impl From<Signature> for [u8; 64] {
    fn from(signature: Signature) -> Self {
        signature.to_bytes()
    }
}
