//! The instruction sets that hash several messages at once. The curve crate's `Isa` names one for each field.

use crate::compress::{Pending, compress, words};

/// Slowest first. It is as wide as a hasher's alignment, which leaves that no padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u64)]
pub enum Level {
    Portable,
    Avx2,
    Avx512,
}

/// A level that this CPU can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backend(Level);

/// Fastest first.
const ALL: [(&str, Level); 3] =
    [("sm3-avx512", Level::Avx512), ("sm3-avx2", Level::Avx2), ("sm3-portable", Level::Portable)];

impl Level {
    fn is_available(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => crate::x86::has_avx2(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => crate::x86::has_avx512(),
            _ => self == Self::Portable,
        }
    }
}

impl Backend {
    pub const PORTABLE: Self = Self(Level::Portable);

    /// Every level by name, with its back end if this CPU can run it.
    pub fn all() -> impl Iterator<Item = (&'static str, Option<Self>)> {
        ALL.into_iter().map(|(name, level)| (name, level.is_available().then_some(Self(level))))
    }

    /// The fastest on this CPU that needs no more than `limit`.
    pub fn up_to(limit: Level) -> Self {
        Self::all()
            .find_map(|(_, backend)| backend.filter(|backend| backend.0 <= limit))
            .unwrap_or(Self::PORTABLE)
    }

    pub fn best() -> Self {
        Self::up_to(ALL[0].1)
    }

    /// Compresses one block into each of up to eight states. A lone block is faster without lanes.
    pub(crate) fn compress_each(self, pending: &mut [Pending<'_>]) {
        match (self.0, pending.len()) {
            // SAFETY: a `Backend` exists only for a level that is available.
            #[cfg(target_arch = "x86_64")]
            (Level::Avx512, 2..) => unsafe { crate::x86::compress_avx512(pending) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            (Level::Avx2, 2..) => unsafe { crate::x86::compress_avx2(pending) },
            (_, 0) => {}
            _ => pending.iter_mut().for_each(|(state, block)| compress(state, &words(block))),
        }
    }
}

/// Those that tests can run here.
#[cfg(test)]
pub static PRESENT: std::sync::LazyLock<Vec<Backend>> =
    std::sync::LazyLock::new(|| crate::hardware::present(Backend::all()));
