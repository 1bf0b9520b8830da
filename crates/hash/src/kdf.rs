//! The key derivation function of GM/T 0003 and 0044: SM3(Z ‖ 1) ‖ SM3(Z ‖ 2) ‖ ...

use arrayvec::ArrayVec;
use smaccel_base::internals::wipe;

use crate::LANES;
use crate::hasher::{Hasher, finalize_each, update_each};

/// The counter has 32 bits, and starts at one.
pub const MAX_DERIVED_LEN: u64 = u32::MAX as u64 * 32;

/// Fills each output, of at most [`MAX_DERIVED_LEN`] bytes, from the hasher that has read its Z.
///
/// Lanes take blocks, not outputs, so one long output fills them too.
pub fn derive_each<'a>(secrets: &[Hasher], outputs: impl IntoIterator<Item = &'a mut [u8]>) {
    let mut blocks = secrets.iter().zip(outputs).flat_map(|(secret, output)| {
        output
            .chunks_mut(32)
            .zip(1..=u32::MAX)
            .map(move |(block, counter)| (secret, counter.to_be_bytes(), block))
    });
    loop {
        let mut lanes: ArrayVec<Block<'_>, LANES> = ArrayVec::new();
        lanes.extend(blocks.by_ref().take(LANES).map(|(secret, counter, output)| Block {
            secret,
            counter,
            output,
        }));
        if lanes.is_empty() {
            return;
        }
        derive_blocks(&mut lanes);
    }
}

struct Block<'a> {
    secret: &'a Hasher,
    counter: [u8; 4],
    output: &'a mut [u8],
}

fn derive_blocks(blocks: &mut [Block<'_>]) {
    let mut hashers: ArrayVec<Hasher, LANES> = blocks.iter().map(|block| block.secret.clone()).collect();
    update_each(&mut hashers, |i| &blocks[i].counter);
    let mut digests = finalize_each(hashers);
    for (block, digest) in blocks.iter_mut().zip(&digests) {
        block.output.copy_from_slice(&digest[..block.output.len()]);
    }
    wipe(&mut digests);
}

#[cfg(test)]
mod tests {
    use sm3::{Digest, Sm3};

    use super::*;
    use crate::backend::PRESENT;

    fn plain_kdf(secret: &[u8], len: usize) -> Vec<u8> {
        (1u32..)
            .flat_map(|counter| Sm3::digest([secret, &counter.to_be_bytes()].concat()).0)
            .take(len)
            .collect()
    }

    #[test]
    fn every_block_edge_matches_the_plain_function() {
        let bytes: Vec<u8> = (0..=255).collect();
        let output_lens = [0, 1, 31, 32, 33, 97, 300];
        for (&backend, shortest) in
            PRESENT.iter().flat_map(|backend| (0..=128).map(move |len| (backend, len)))
        {
            let mut secrets = Hasher::many(backend, output_lens.len(), &[]);
            update_each(&mut secrets, |i| &bytes[..shortest + i]);
            let mut outputs = output_lens.map(|len| vec![0; len]);
            derive_each(&secrets, outputs.iter_mut().map(Vec::as_mut_slice));
            for (i, output) in outputs.iter().enumerate() {
                assert_eq!(*output, plain_kdf(&bytes[..shortest + i], output_lens[i]));
            }
        }
    }
}
