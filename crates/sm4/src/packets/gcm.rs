//! GCM for a group of packets.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::check::Checked;
use super::group::{Keys, Wiped};
use super::{PART_LEN, PacketCipher, Task, Threads};
use crate::gcm::{advanced, check_tag, usual_first_counter};
use crate::hash_key::HashKey;
use crate::raw_mode::RawMode;
use crate::{BLOCK_LEN, Block, BlockBuffer, gf128};

impl PacketCipher {
    pub(super) fn seal_or_open(&self, keys: Keys<'_>, packets: &mut [Checked<'_>], threads: Threads<'_>) {
        let (mut encrypted_zeros, mut masks) =
            (Wiped::<BlockBuffer>::default(), Wiped::<BlockBuffer>::default());
        let shared = self.shared.as_ref().and_then(|shared| shared.hash.as_ref());
        let shared = shared.filter(|_| matches!(keys, Keys::Shared(_)));
        if shared.is_none() {
            keys.crypt_each(&mut encrypted_zeros.0, packets.len());
        }
        let own = |index: usize| HashKey::new(self.backend, &encrypted_zeros.0[index]);

        for (index, (packet, mask)) in packets.iter_mut().zip(&mut masks.0).enumerate() {
            let first = usual_first_counter(packet.iv).unwrap_or_else(|| match shared {
                Some(hash) => hash.first_counter(packet.iv),
                None => own(index).first_counter(packet.iv),
            });
            (*mask, packet.segment.state) = (first.to_be_bytes(), advanced(first, 1).to_be_bytes());
        }
        keys.crypt_each(&mut masks.0, packets.len());

        let tag = |index: usize, associated: &[u8], ciphertext: &[u8]| match shared {
            Some(hash) => tag(hash, associated, ciphertext, masks.0[index], threads),
            None => tag(&own(index), associated, ciphertext, masks.0[index], threads),
        };
        if self.decrypts {
            for (index, packet) in packets.iter_mut().enumerate() {
                let expected = tag(index, packet.associated, packet.segment.input());
                if let Err(error) = check_tag(expected, packet.tag.input()) {
                    packet.refuse(error);
                }
            }
        }
        keys.crypt_parallel(RawMode::Ctr32, packets, threads);
        if !self.decrypts {
            for (index, packet) in packets.iter_mut().enumerate() {
                let tag = tag(index, packet.associated, packet.segment.output);
                packet.tag.room().copy_from_slice(&tag[..self.tag_len]);
            }
        }
    }
}

fn tag(hash: &HashKey, associated: &[u8], ciphertext: &[u8], mask: Block, threads: Threads<'_>) -> Block {
    let (mut state, mut rest) = (hash.update(0, associated), ciphertext);
    if let Some(threads) = threads.filter(|_| ciphertext.len() >= 2 * PART_LEN) {
        let parts;
        (parts, rest) = ciphertext.as_chunks::<PART_LEN>();
        let mut sums = vec![0; parts.len()];
        let tasks = sums
            .iter_mut()
            .zip(parts)
            .map(|(sum, part)| -> Task<'_> { Box::new(move || *sum = hash.update(0, part)) });
        threads(&mut tasks.collect::<Vec<_>>());

        // GHASH is a polynomial in its key H, so a part of n blocks takes the state s to s · Hⁿ + its own sum.
        // A block of zeros takes the state 1 to H.
        let key = hash.update(1u128.reverse_bits(), &[0; BLOCK_LEN]).reverse_bits();
        let factor = gf128::pow_vartime(key, PART_LEN / BLOCK_LEN);
        state = sums.iter().fold(state, |state, sum| gf128::mul_reflected(state, factor) ^ sum);
        zeroize::Zeroize::zeroize(&mut sums);
    }
    hash.tag(hash.update(state, rest), [associated.len(), ciphertext.len()], mask)
}
