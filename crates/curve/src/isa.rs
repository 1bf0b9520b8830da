//! The choice of field implementation, made at run time.

use arrayvec::ArrayVec;

/// The most items that one `_each` call takes.
pub const MAX_LANES: usize = 8;

/// One value for each item of an `_each` call.
pub type PerLane<T> = ArrayVec<T, MAX_LANES>;

/// A field implementation that this CPU can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(pub(crate) Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Ifma,
    #[cfg(feature = "test-hooks")]
    Array,
}

impl Isa {
    pub const PORTABLE: Self = Self(Kind::Portable);

    /// The lane code over plain arrays, with its bounds asserted.
    #[cfg(feature = "test-hooks")]
    pub const ARRAY: Self = Self(Kind::Array);

    /// Eight lanes of AVX-512 IFMA, if this CPU has them.
    pub fn ifma() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if crate::field::ifma::is_available() {
            return Some(Self(Kind::Ifma));
        }
        None
    }

    /// The fastest on this CPU. IFMA beats the portable field even with one lane in use.
    pub fn best() -> Self {
        Self::ifma().unwrap_or(Self::PORTABLE)
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Kind::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Kind::Ifma => "avx512-ifma",
            #[cfg(feature = "test-hooks")]
            Kind::Array => "array",
        }
    }
}

/// Evaluates `$body` for items `0..$count`, as many at a time as the field `$field` has lanes.
///
/// This is the only place that names the IFMA field, and an `Isa` proves that the CPU has it.
macro_rules! across_lanes {
    ($isa:expr, $modulus:ty, $count:expr, |$field:ident, $items:ident| $body:expr) => {{
        use crate::isa::Kind;
        let count: usize = $count;
        match $isa.0 {
            _ if count == 0 => crate::isa::PerLane::new(),
            Kind::Portable => {
                type $field = crate::field::Residue<$modulus>;
                let mut results = crate::isa::PerLane::new();
                for $items in (0..count).map(|item| item..item + 1) {
                    results.extend($body);
                }
                results
            }
            #[cfg(target_arch = "x86_64")]
            Kind::Ifma => {
                type $field = crate::field::lanes::Lanes<crate::field::ifma::Ifma, $modulus>;
                let $items = 0..count;
                $body
            }
            #[cfg(feature = "test-hooks")]
            Kind::Array => {
                type $field = crate::field::lanes::Lanes<crate::field::array::Array, $modulus>;
                let $items = 0..count;
                $body
            }
        }
    }};
}
