//! The `cipher` and `aead` crates' traits.

use core::fmt;

use aead::{AeadCore, AeadInOut, Nonce, Tag, TagPosition};
use cipher::consts::{U12, U16, U64};
use cipher::inout::{InOut, InOutBuf};
use cipher::{
    AlgorithmName, Array, Block, BlockCipherDecBackend, BlockCipherDecClosure, BlockCipherDecrypt,
    BlockCipherEncBackend, BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, Key, KeyInit,
    KeySizeUser, ParBlocks, ParBlocksSizeUser,
};

use crate::backend::Backend;
use crate::{Gcm, Sm4};

impl KeySizeUser for Sm4 {
    type KeySize = U16;
}

impl KeyInit for Sm4 {
    fn new(key: &Key<Self>) -> Self {
        Self::on(Backend::best(), &key.0)
    }
}

impl BlockSizeUser for Sm4 {
    type BlockSize = U16;
}

impl ParBlocksSizeUser for Sm4 {
    type ParBlocksSize = U64;
}

impl AlgorithmName for Sm4 {
    fn write_alg_name(formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Sm4")
    }
}

fn flattened<'out>(blocks: InOutBuf<'_, 'out, Block<Sm4>>) -> InOutBuf<'out, 'out, u8> {
    Array::slice_as_flattened_mut(blocks.into_out_with_copied_in()).into()
}

macro_rules! direction {
    ($cipher:ident::$with_backend:ident($closure:ident), $backend:ident::{$one:ident, $many:ident, $tail:ident}, $schedule:ident) => {
        impl $cipher for Sm4 {
            fn $with_backend(&self, closure: impl $closure<BlockSize = U16>) {
                closure.call(self);
            }
        }

        impl $backend for Sm4 {
            fn $one(&self, block: InOut<'_, '_, Block<Self>>) {
                self.$schedule().crypt(block.into_buf());
            }

            fn $many(&self, blocks: InOut<'_, '_, ParBlocks<Self>>) {
                self.$schedule().crypt(flattened(blocks.into_buf()));
            }

            fn $tail(&self, blocks: InOutBuf<'_, '_, Block<Self>>) {
                self.$schedule().crypt(flattened(blocks));
            }
        }
    };
}

direction! {
    BlockCipherEncrypt::encrypt_with_backend(BlockCipherEncClosure),
    BlockCipherEncBackend::{encrypt_block, encrypt_par_blocks, encrypt_tail_blocks},
    forward
}
direction! {
    BlockCipherDecrypt::decrypt_with_backend(BlockCipherDecClosure),
    BlockCipherDecBackend::{decrypt_block, decrypt_par_blocks, decrypt_tail_blocks},
    backward
}

impl KeySizeUser for Gcm {
    type KeySize = U16;
}

impl KeyInit for Gcm {
    fn new(key: &Key<Self>) -> Self {
        Sm4::new(key).into()
    }
}

impl AeadCore for Gcm {
    type NonceSize = U12;
    type TagSize = U16;

    const TAG_POSITION: TagPosition = TagPosition::Postfix;
}

impl AeadInOut for Gcm {
    fn encrypt_inout_detached(
        &self,
        nonce: &Nonce<Self>,
        associated: &[u8],
        data: InOutBuf<'_, '_, u8>,
    ) -> aead::Result<Tag<Self>> {
        self.encrypt_and_tag(nonce, associated, data).map(Array).map_err(|_| aead::Error)
    }

    fn decrypt_inout_detached(
        &self,
        nonce: &Nonce<Self>,
        associated: &[u8],
        data: InOutBuf<'_, '_, u8>,
        tag: &Tag<Self>,
    ) -> aead::Result<()> {
        self.check_and_decrypt(nonce, associated, data, tag).map_err(|_| aead::Error)
    }
}
