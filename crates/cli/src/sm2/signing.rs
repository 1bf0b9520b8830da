//! `smaccel sm2 sign` and `verify`.

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use smaccel::interop::SignatureFormat;
use smaccel::sm2::{MessageStream, PublicKey};
use smaccel::sm3::{Digest, Sm3};

use crate::digest::GivenDigest;
use crate::hint;
use crate::input::{Input, SMALL_LIMIT};
use crate::key_options::KeySource;
use crate::notice::warn;
use crate::options::{EncodedOutput, Identity, Partner, SIGNATURE_FORMATS};
use crate::output::say;

#[derive(Args)]
pub struct Signing {
    #[command(flatten)]
    key: KeySource,
    #[command(flatten)]
    identity: Identity,
    /// The file is the digest e itself: 32 bytes, as they are or in hexadecimal or Base64
    #[arg(long, conflicts_with_all = ["id", "id_hex"])]
    digest: bool,
    /// e is SM3 of the file alone, without the signer's Z
    #[arg(long, conflicts_with_all = ["id", "id_hex", "digest"])]
    without_z: bool,
    #[command(flatten)]
    partner: Partner,
    /// The signature's layout [default: the profile's]
    #[arg(long, value_parser = SIGNATURE_FORMATS.parser())]
    layout: Option<SignatureFormat>,
    #[command(flatten)]
    input: Input,
}

impl Signing {
    pub fn sign(&self, is_deterministic: bool, output: &EncodedOutput) -> Result<()> {
        let key = self.key.open()?.sm2_private()?.with_identity(self.identity())?;
        let GivenDigest::Whole(e) = self.e(key.public_key())? else { bail!(self.not_a_digest()) };
        let signature =
            if is_deterministic { key.sign_digest_deterministic(&e) } else { key.sign_digest(&e) };
        output.write(self.partner.profile, &self.format().write_sm2(&signature))
    }

    pub fn verify(&self, signature: &Input) -> Result<()> {
        let key = self.key.open()?.sm2_public(self.partner.profile)?;
        let key = key.with_identity(self.identity())?;
        let signature = signature.parse(SMALL_LIMIT, |bytes| self.format().read_sm2(bytes))?;
        match self.e(&key)? {
            GivenDigest::Whole(e) => {
                key.verify_digest(&e, &signature).map_err(anyhow::Error::new).map_err(hint::adding(
                    |error| {
                        let options =
                            "if the signer left out Z, give --without-z, or --digest for a file that is e";
                        Some(format!("{}; {options}", hint::toward_inspect(error)?))
                    },
                ))?;
            }
            GivenDigest::Unhashed(e) => {
                ensure!(key.verify_digest(&e, &signature).is_ok(), self.not_a_digest());
                warn(
                    "the signer took the message itself for e, unhashed, and such a signature can be forged",
                );
            }
        }
        say("the signature is valid")
    }

    fn identity(&self) -> &[u8] {
        self.identity.given().unwrap_or(self.partner.profile.sm2_identity())
    }

    fn format(&self) -> SignatureFormat {
        self.layout.unwrap_or(self.partner.profile.sm2_signature_format())
    }

    fn e(&self, signer: &PublicKey) -> Result<GivenDigest> {
        if self.digest {
            let file = self.input.read(SMALL_LIMIT).with_context(|| self.not_a_digest())?;
            return Ok(GivenDigest::of(&file));
        }
        let e = if self.without_z {
            let mut message = Sm3::new();
            self.input.stream(|piece| message.update(piece)).map(|()| message.finalize().0)
        } else {
            let mut message = MessageStream::new(signer);
            self.input.stream(|piece| message.update(piece)).map(|()| message.digest())
        };
        e.map(GivenDigest::Whole)
    }

    fn not_a_digest(&self) -> String {
        format!(
            "--digest takes 32 bytes, as they are or in hexadecimal or Base64, and {} is not that",
            self.input
        )
    }
}
