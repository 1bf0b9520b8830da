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
    Mulx,
    #[cfg(target_arch = "x86_64")]
    Ifma,
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    Neon,
    #[cfg(feature = "test-hooks")]
    Array,
    #[cfg(feature = "test-hooks")]
    Solinas,
}

impl Isa {
    pub const PORTABLE: Self = Self(Kind::Portable);

    /// The lane code over plain arrays, with its bounds asserted.
    #[cfg(feature = "test-hooks")]
    pub const ARRAY: Self = Self(Kind::Array);

    /// The portable field, but with SM2's prime reduced by sums in place of Montgomery's method.
    #[cfg(feature = "test-hooks")]
    pub const SOLINAS: Self = Self(Kind::Solinas);

    /// Two lanes of NEON, on 64-bit Arm. Whether they beat the portable field depends on the core.
    pub fn neon() -> Option<Self> {
        #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
        return Some(Self(Kind::Neon));
        #[cfg(not(all(target_arch = "aarch64", target_feature = "neon")))]
        None
    }

    /// One lane, with MULX, ADX and AVX2, if this CPU has them.
    pub fn mulx() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if crate::field::mulx::is_available() {
            return Some(Self(Kind::Mulx));
        }
        None
    }

    /// As [`mulx`](Self::mulx), or under valgrind, which runs ADX but does not admit to it.
    #[cfg(feature = "test-hooks")]
    pub fn mulx_under_valgrind() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if smaccel_base::internals::memcheck::is_running() && crate::field::mulx::lacks_at_most_adx() {
            return Some(Self(Kind::Mulx));
        }
        Self::mulx()
    }

    /// Eight lanes of AVX-512 IFMA, if this CPU has them.
    pub fn ifma() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if crate::field::ifma::is_available() {
            return Some(Self(Kind::Ifma));
        }
        None
    }

    /// The fastest on this CPU.
    pub fn best() -> Self {
        Self::ifma().or_else(Self::mulx).unwrap_or(Self::PORTABLE)
    }

    /// For work that cannot be spread: MULX is faster than one of IFMA's lanes.
    pub(crate) fn for_items(self, count: usize) -> Self {
        Self::mulx().filter(|_| count == 1 && Self::ifma() == Some(self)).unwrap_or(self)
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Kind::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Kind::Mulx => "mulx-adx",
            #[cfg(target_arch = "x86_64")]
            Kind::Ifma => "avx512-ifma",
            #[cfg(feature = "test-hooks")]
            Kind::Array => "array",
            #[cfg(feature = "test-hooks")]
            Kind::Solinas => "solinas",
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Kind::Neon => "neon",
        }
    }
}

/// Evaluates `$body` for items `0..$count`, as many at a time as the field `$field` has lanes.
///
/// Only this and `if_few!` name the x86 fields, and an `Isa` proves that the CPU has their instructions.
macro_rules! across_lanes {
    (@on $type:ty, $count:ident, $field:ident, $items:ident, $body:expr) => {{
        type $field = $type;
        let lanes = <$field as crate::field::Field>::LANES;
        let mut results = crate::isa::PerLane::new();
        for $items in (0..$count).step_by(lanes).map(|first| first..$count.min(first + lanes)) {
            results.extend($body);
        }
        results
    }};
    ($isa:expr, $modulus:ty, solinas = $solinas:ty, $count:expr, |$field:ident, $items:ident| $body:expr) => {{
        use crate::field as fields;
        use crate::isa::Kind;
        let count: usize = $count;
        match $isa.0 {
            Kind::Portable => across_lanes!(@on fields::Residue<$modulus>, count, $field, $items, $body),
            #[cfg(target_arch = "x86_64")]
            Kind::Mulx => across_lanes!(@on fields::mulx::Mulx<$modulus>, count, $field, $items, $body),
            #[cfg(target_arch = "x86_64")]
            Kind::Ifma => across_lanes!(@on fields::lanes::Lanes<fields::ifma::Ifma, $modulus>, count, $field, $items, $body),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Kind::Neon => across_lanes!(@on fields::lanes::Lanes<fields::neon::Neon, $modulus>, count, $field, $items, $body),
            #[cfg(feature = "test-hooks")]
            Kind::Array => across_lanes!(@on fields::lanes::Lanes<fields::array::Array, $modulus>, count, $field, $items, $body),
            #[cfg(feature = "test-hooks")]
            Kind::Solinas => across_lanes!(@on $solinas, count, $field, $items, $body),
        }
    }};
    ($isa:expr, $modulus:ty, $count:expr, |$field:ident, $items:ident| $body:expr) => {
        across_lanes!($isa, $modulus, solinas = crate::field::Residue<$modulus>, $count, |$field, $items| $body)
    };
}

/// Up to this many items are faster one after another, each spread over the lanes, than with a lane each.
#[cfg(any(target_arch = "x86_64", feature = "test-hooks"))]
pub const FEW: usize = 2;

/// `$body` for each `$item`, if they are few and the field `$field` has eight lanes to spread its work over.
macro_rules! if_few {
    ($isa:expr, $modulus:ty, $count:expr, |$field:ident, $item:ident| $body:expr) => {
        match ($isa.0, $count) {
            #[cfg(target_arch = "x86_64")]
            (crate::isa::Kind::Ifma, count @ ..=crate::isa::FEW) => {
                type $field = crate::field::lanes::Lanes<crate::field::ifma::Ifma, $modulus>;
                Some(crate::items::each(count, |$item| $body))
            }
            #[cfg(feature = "test-hooks")]
            (crate::isa::Kind::Array, count @ ..=crate::isa::FEW) => {
                type $field = crate::field::lanes::Lanes<crate::field::array::Array, $modulus>;
                Some(crate::items::each(count, |$item| $body))
            }
            _ => None,
        }
    };
}
