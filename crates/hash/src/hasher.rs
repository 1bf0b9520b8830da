//! Up to eight messages of any lengths, hashed side by side.

use arrayvec::ArrayVec;
use smaccel_base::internals::wipe;

use crate::LANES;
use crate::backend::Backend;
use crate::compress::{INITIAL_STATE, Pending};

/// One message, part way through. Wiped on drop.
#[derive(Clone)]
pub struct Hasher {
    state: [u32; 8],
    block: [u8; 64],
    length: u64,
    /// A group of hashers runs on its first one's.
    backend: Backend,
}

pub type Hashers = ArrayVec<Hasher, LANES>;

impl Drop for Hasher {
    #[inline]
    fn drop(&mut self) {
        wipe(&mut self.state);
        wipe(&mut self.block);
    }
}

impl Hasher {
    /// `count` hashers that have each read `prefix`.
    pub fn many(backend: Backend, count: usize, prefix: &[u8]) -> Hashers {
        let mut hasher = Self { state: INITIAL_STATE, block: [0; 64], length: 0, backend };
        hasher.update(prefix);
        core::iter::repeat_n(hasher, count).collect()
    }

    /// `count` hashers that have each read what this one has.
    #[inline]
    pub fn copies(&self, backend: Backend, count: usize) -> Hashers {
        core::iter::repeat_n(Self { backend, ..*self }, count).collect()
    }

    pub fn update(&mut self, bytes: &[u8]) {
        absorb(core::slice::from_mut(self), &mut [bytes]);
    }

    /// Moves bytes into the block, and says whether that filled it.
    #[inline]
    fn fill(&mut self, bytes: &mut &[u8]) -> bool {
        let used = (self.length % 64) as usize;
        let (taken, rest) = bytes.split_at(bytes.len().min(64 - used));
        self.block[used..used + taken.len()].copy_from_slice(taken);
        self.length += taken.len() as u64;
        *bytes = rest;
        used + taken.len() == 64
    }
}

/// Appends `input(i)` to message `i`.
#[inline]
pub fn update_each<'a>(hashers: &mut [Hasher], input: impl Fn(usize) -> &'a [u8]) {
    absorb(hashers, &mut (0..hashers.len()).map(input).collect::<ArrayVec<_, LANES>>());
}

fn absorb(hashers: &mut [Hasher], inputs: &mut [&[u8]]) {
    let Some(backend) = hashers.first().map(|hasher| hasher.backend) else { return };
    while inputs.iter().any(|input| !input.is_empty()) {
        let mut full: ArrayVec<Pending<'_>, LANES> = ArrayVec::new();
        for (hasher, input) in hashers.iter_mut().zip(&mut *inputs) {
            if hasher.fill(input) {
                full.push((&mut hasher.state, &hasher.block));
            }
        }
        backend.compress_each(&mut full);
    }
}

pub fn finalize_each(mut hashers: Hashers) -> ArrayVec<[u8; 32], LANES> {
    const PADDING: [u8; 64] = {
        let mut padding = [0; 64];
        padding[0] = 0x80;
        padding
    };
    let lengths: ArrayVec<u64, LANES> = hashers.iter().map(|hasher| hasher.length).collect();
    let bit_counts: ArrayVec<[u8; 8], LANES> =
        lengths.iter().map(|length| (length << 3).to_be_bytes()).collect();
    update_each(&mut hashers, |i| &PADDING[..=(55u64.wrapping_sub(lengths[i]) % 64) as usize]);
    update_each(&mut hashers, |i| &bit_counts[i]);
    hashers.iter().map(|hasher| bytemuck::must_cast(hasher.state.map(u32::to_be_bytes))).collect()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use sm3::{Digest, Sm3};

    use super::*;

    proptest! {
        #[test]
        fn lanes_match_the_sm3_crate(messages in vec((vec(any::<u8>(), 0..200), vec(any::<u8>(), 0..200)), 0..=8)) {
            for &backend in crate::backend::PRESENT.iter() {
                let mut hashers = Hasher::many(backend, messages.len(), b"prefix");
                update_each(&mut hashers, |i| &messages[i].0);
                update_each(&mut hashers, |i| &messages[i].1);
                let expected = messages.iter().map(|(a, b)| Sm3::digest([b"prefix", &a[..], b].concat()).0);
                prop_assert_eq!(finalize_each(hashers).to_vec(), expected.collect::<Vec<_>>(), "{:?}", backend);
            }
        }
    }
}
