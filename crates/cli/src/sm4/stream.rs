//! The modes that need only constant memory.

use std::io::{Read, Write};

use anyhow::{Context, Result};
use smaccel::Error;
use smaccel::sm4::cipher::{BlockModeDecrypt, BlockModeEncrypt, InnerIvInit, StreamCipher, inout::InOutBuf};
use smaccel::sm4::{BLOCK_LEN, CbcDecryptor, CbcEncryptor, Ctr, Ecb, Sm4};

use super::options::{Mode, Options, Padding};
use crate::input::{PIECE_LEN, fill};
use crate::notice::warn;

pub struct Stream {
    cipher: Cipher,
    padding: Padding,
}

enum Cipher {
    Ctr(Ctr),
    Ofb(ofb::Ofb<Sm4>),
    CfbEncrypt(cfb_mode::Encryptor<Sm4>),
    CfbDecrypt(cfb_mode::Decryptor<Sm4>),
    CbcEncrypt(CbcEncryptor),
    CbcDecrypt(CbcDecryptor),
    EcbEncrypt(Ecb),
    EcbDecrypt(Ecb),
}

impl Stream {
    pub fn new(options: &Options, key: &[u8], iv: &[u8], decrypts: bool) -> Result<Self, Error> {
        fn feedback<M: InnerIvInit<Inner = Sm4>>(key: Sm4, iv: &[u8]) -> Result<M, Error> {
            M::inner_iv_slice_init(key, iv).map_err(|_| Error::IvLength)
        }
        let key = Sm4::from_bytes(key)?;
        let cipher = match (options.mode, decrypts) {
            (Mode::Cbc, false) => Cipher::CbcEncrypt(CbcEncryptor::new(&key, iv)?),
            (Mode::Cbc, true) => Cipher::CbcDecrypt(CbcDecryptor::new(&key, iv)?),
            (Mode::Ecb, false) => Cipher::EcbEncrypt(Ecb::new(&key)),
            (Mode::Ecb, true) => Cipher::EcbDecrypt(Ecb::new(&key)),
            (Mode::Cfb, false) => Cipher::CfbEncrypt(feedback(key, iv)?),
            (Mode::Cfb, true) => Cipher::CfbDecrypt(feedback(key, iv)?),
            (Mode::Ofb, _) => Cipher::Ofb(ofb::Ofb::from_core(feedback(key, iv)?)),
            _ => Cipher::Ctr(Ctr::new(&key, iv)?),
        };
        Ok(Self { cipher, padding: options.padding() })
    }

    pub fn run(mut self, mut reader: impl Read, writer: &mut dyn Write) -> Result<()> {
        let mut piece = Vec::with_capacity(PIECE_LEN);
        loop {
            fill(&mut reader, &mut piece).context("reading the input")?;
            if piece.len() < PIECE_LEN {
                return Ok(writer.write_all(&self.finish(piece)?)?);
            }
            // The last block may turn out to be the padding.
            let ready = &mut piece[..PIECE_LEN - BLOCK_LEN];
            self.apply(ready)?;
            writer.write_all(ready)?;
            piece.drain(..PIECE_LEN - BLOCK_LEN);
        }
    }

    /// CFB gets only whole blocks here.
    fn apply(&mut self, data: &mut [u8]) -> Result<(), Error> {
        match &mut self.cipher {
            Cipher::Ctr(cipher) => return cipher.apply(data),
            Cipher::CbcEncrypt(cipher) => return cipher.encrypt(data),
            Cipher::CbcDecrypt(cipher) => return cipher.decrypt(data),
            Cipher::EcbEncrypt(cipher) => return cipher.encrypt(data),
            Cipher::EcbDecrypt(cipher) => return cipher.decrypt(data),
            Cipher::Ofb(cipher) => cipher.apply_keystream(data),
            Cipher::CfbEncrypt(cipher) => cipher.encrypt_blocks_inout(InOutBuf::from(data).into_chunks().0),
            Cipher::CfbDecrypt(cipher) => cipher.decrypt_blocks_inout(InOutBuf::from(data).into_chunks().0),
        }
        Ok(())
    }

    fn finish(mut self, mut rest: Vec<u8>) -> Result<Vec<u8>, Error> {
        match (self.cipher, self.padding) {
            (Cipher::CbcEncrypt(cipher), Padding::Pkcs7) => return Ok(cipher.finish_padded(&rest)),
            (Cipher::CbcDecrypt(cipher), Padding::Pkcs7) => return cipher.finish_padded(&rest),
            (Cipher::EcbEncrypt(cipher), Padding::Pkcs7) => return Ok(cipher.encrypt_padded(&rest)),
            (Cipher::EcbDecrypt(cipher), Padding::Pkcs7) => return cipher.decrypt_padded(&rest),
            (Cipher::CfbEncrypt(cipher), _) => cipher.encrypt(&mut rest),
            (Cipher::CfbDecrypt(cipher), _) => cipher.decrypt(&mut rest),
            (cipher, padding) => {
                let encrypts = matches!(cipher, Cipher::CbcEncrypt(_) | Cipher::EcbEncrypt(_));
                self.cipher = cipher;
                if padding == Padding::Zero && encrypts {
                    pad_with_zeros(&mut rest);
                }
                self.apply(&mut rest)?;
                if padding == Padding::Zero && !encrypts {
                    rest.truncate(rest.len() - zeros_ending_last_block(&rest));
                }
            }
        }
        Ok(rest)
    }
}

fn pad_with_zeros(message: &mut Vec<u8>) {
    if zeros_ending_last_block(message) > 0 {
        warn(
            "the message ends in a zero byte, which decryption will take for padding; --padding pkcs7 keeps it",
        );
    }
    message.resize(message.len().next_multiple_of(BLOCK_LEN), 0);
}

/// It reads the whole block, whatever it holds.
fn zeros_ending_last_block(data: &[u8]) -> usize {
    data[data.len().saturating_sub(BLOCK_LEN)..]
        .iter()
        .fold(0, |run, byte| (run + 1) * usize::from(*byte == 0))
}
