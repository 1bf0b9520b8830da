//! One seed a batch, and one ChaCha20 stream an item, so that every backend draws the same nonces.

use chacha20::ChaCha20Rng;
use rand_core::{CryptoRng, Rng, SeedableRng, TryCryptoRng};
use zeroize::Zeroizing;

#[derive(Clone, Default)]
pub struct Seed {
    key: Zeroizing<[u8; 32]>,
    /// Big-endian first nonces for the leading items.
    #[cfg(feature = "test-hooks")]
    fixed_nonces: Vec<[u8; 32]>,
}

impl Seed {
    pub fn from_rng<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        let Ok(seed) = Self::try_from_rng(rng);
        seed
    }

    pub fn try_from_rng<R: TryCryptoRng + ?Sized>(rng: &mut R) -> Result<Self, R::Error> {
        let mut seed = Self::default();
        rng.try_fill_bytes(&mut *seed.key).map(|()| seed)
    }

    /// Nothing is kept between calls, so a forked process repeats no seed.
    #[cfg(feature = "std")]
    pub fn from_os() -> Result<Self, crate::Error> {
        #[cfg(feature = "test-hooks")]
        if let Some(seed) = CHOSEN.with_borrow(Option::clone) {
            return Ok(seed);
        }
        let mut seed = Self::default();
        getrandom::fill(&mut *seed.key).map_err(|_| crate::Error::NoRandomness)?;
        Ok(seed)
    }

    pub fn key(&self) -> &[u8; 32] {
        &self.key
    }

    /// The streams of the items from `first` on.
    pub fn streams(&self, first: usize) -> Streams<'_> {
        Streams { seed: self, first }
    }
}

#[cfg(feature = "test-hooks")]
thread_local! {
    static CHOSEN: core::cell::RefCell<Option<Seed>> = const { core::cell::RefCell::new(None) };
}

#[cfg(feature = "test-hooks")]
impl Seed {
    /// Runs `body` with this seed, and these first nonces, in place of the operating system's randomness.
    pub fn with_chosen<T>(key: [u8; 32], fixed_nonces: &[[u8; 32]], body: impl FnOnce() -> T) -> T {
        let outer = CHOSEN.replace(Some(Self { key: key.into(), fixed_nonces: fixed_nonces.to_vec() }));
        let result = body();
        CHOSEN.set(outer);
        result
    }

    pub fn fixed_nonces(&self) -> &[[u8; 32]] {
        &self.fixed_nonces
    }
}

/// The streams of consecutive items.
#[derive(Clone, Copy)]
pub struct Streams<'a> {
    seed: &'a Seed,
    first: usize,
}

impl Streams<'_> {
    pub fn skip(self, items: usize) -> Self {
        Self { first: self.first + items, ..self }
    }

    /// Block `attempt` of an item's stream.
    pub fn block(self, item: usize, attempt: u32) -> Zeroizing<[u8; 64]> {
        chacha20_block(&self.seed.key, (self.first + item) as u64, attempt)
    }

    /// The big-endian nonce that a test has fixed for this attempt, if any.
    #[cfg(feature = "test-hooks")]
    pub fn fixed_nonce(&self, item: usize, attempt: u32) -> Option<&[u8; 32]> {
        self.seed.fixed_nonces.get(self.first + item).filter(|_| attempt == 0)
    }
}

/// ChaCha20 with a 64-bit block counter and a 64-bit stream number.
pub fn chacha20_block(key: &[u8; 32], stream: u64, block: u32) -> Zeroizing<[u8; 64]> {
    let mut generator = ChaCha20Rng::from_seed(*key);
    generator.set_stream(stream);
    generator.set_block_pos(block.into());
    let mut bytes = Zeroizing::new([0; 64]);
    generator.fill_bytes(&mut *bytes);
    bytes
}
