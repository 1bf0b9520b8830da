//! Where the cases get their secrets.

use std::hint::black_box;

use smaccel_base::internals::{Seed, memcheck};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Every secret is the integer 1, which any shortcut favours.
    Fixed,
    Random,
}

pub struct Secrets(pub Class);

impl Secrets {
    /// Both classes take the same steps here, and so leave the CPU in the same state.
    pub fn bytes(&self, len: usize) -> Vec<u8> {
        let (mut bytes, mask) = (vec![0; len], black_box(u8::from(self.0 == Class::Random).wrapping_neg()));
        getrandom::fill(&mut bytes).unwrap();
        bytes.iter_mut().for_each(|byte| *byte &= mask);
        bytes[len - 1] |= 1 & !mask;
        memcheck::mark_secret(&mut bytes[..]);
        bytes
    }

    /// An integer below both curves' orders.
    pub fn scalar(&self) -> [u8; 32] {
        let mut scalar: [u8; 32] = self.bytes(32).try_into().unwrap();
        scalar[0] &= 0x7F;
        memcheck::mark_secret(&mut scalar);
        scalar
    }

    /// Runs `body` under a secret seed. A fixed seed still gives dense nonces, so half the items get theirs
    /// from here.
    pub fn as_randomness<T>(&self, items: usize, body: impl FnOnce() -> T) -> T {
        let nonces: Vec<_> = (0..items.div_ceil(2)).map(|_| self.scalar()).collect();
        Seed::with_chosen(self.scalar(), &nonces, body)
    }
}
