//! The list of instruction sets, and the choice among them at run time.

use smaccel_hash::internals::{Backend as Sm3Backend, Level as Sm3Level};

/// A field, and lanes for SM3, that this CPU can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa {
    pub(crate) kind: Kind,
    name: &'static str,
    sm3: Sm3Backend,
}

/// What an instruction set is chosen for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Single calls and batches.
    General,
    /// Batches, on a CPU where it measures faster than the choice for single calls.
    Batches,
    /// Tests: a lane field over plain arrays, which asserts its bounds and runs under valgrind.
    Twin,
    /// Benchmarks: a method that measures slower.
    Comparison,
}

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

struct Row {
    name: &'static str,
    role: Role,
    /// The most that SM3 may use when this row is forced.
    sm3: Sm3Level,
    /// The field, if this CPU has its instructions.
    detect: fn() -> Option<Kind>,
}

/// Fastest in batches first. Tests, benchmarks and timing checks all read this list, through [`Isa::all`].
const ALL: &[Row] = &[
    Row { name: "avx512-ifma", role: Role::General, sm3: Sm3Level::Avx512, detect: ifma },
    Row { name: "mulx-adx", role: Role::General, sm3: Sm3Level::Avx2, detect: mulx },
    Row { name: "neon", role: Role::Batches, sm3: Sm3Level::Portable, detect: neon },
    Row {
        name: Isa::PORTABLE.name,
        role: Role::General,
        sm3: Sm3Level::Portable,
        detect: || Some(Kind::Portable),
    },
    #[cfg(feature = "test-hooks")]
    Row { name: "array", role: Role::Twin, sm3: Sm3Level::Portable, detect: || Some(Kind::Array) },
    #[cfg(feature = "test-hooks")]
    Row { name: "solinas", role: Role::Comparison, sm3: Sm3Level::Portable, detect: || Some(Kind::Solinas) },
];

fn ifma() -> Option<Kind> {
    #[cfg(target_arch = "x86_64")]
    if crate::field::radix52::ifma::is_available() {
        return Some(Kind::Ifma);
    }
    None
}

fn mulx() -> Option<Kind> {
    #[cfg(target_arch = "x86_64")]
    if crate::field::mulx::is_available() {
        return Some(Kind::Mulx);
    }
    None
}

fn neon() -> Option<Kind> {
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    return Some(Kind::Neon);
    #[cfg(not(all(target_arch = "aarch64", target_feature = "neon")))]
    None
}

impl Row {
    fn isa(&self, sm3: Sm3Backend) -> Option<Isa> {
        (self.detect)().map(|kind| Isa { kind, name: self.name, sm3 })
    }
}

impl Isa {
    pub const PORTABLE: Self = Self { kind: Kind::Portable, name: "portable", sm3: Sm3Backend::PORTABLE };

    /// Every instruction set by name and role, with itself if this CPU can run it.
    pub fn all() -> impl Iterator<Item = (&'static str, Role, Option<Self>)> {
        ALL.iter().map(|row| (row.name, row.role, row.isa(Sm3Backend::up_to(row.sm3))))
    }

    /// The choice for single calls.
    pub fn best() -> Self {
        Self::first_of(&[Role::General])
    }

    /// The choice for batches. Where that depends on the core, `faster` decides between two.
    pub fn for_batches(faster: impl FnOnce([Self; 2]) -> Self) -> Self {
        let (general, lanes) = (Self::best(), Self::first_of(&[Role::General, Role::Batches]));
        if lanes == general { general } else { faster([general, lanes]) }
    }

    /// With the best SM3, as a CPU may have its instructions and lack the matching field's.
    fn first_of(roles: &[Role]) -> Self {
        let mut rows = ALL.iter().filter(|row| roles.contains(&row.role));
        rows.find_map(|row| row.isa(Sm3Backend::best())).unwrap_or(Self::PORTABLE)
    }

    /// For work that lanes cannot share: MULX is faster than one of IFMA's lanes.
    pub(crate) fn for_items(self, count: usize) -> Self {
        match mulx() {
            Some(kind) if count == 1 && ifma() == Some(self.kind) => Self { kind, ..self },
            _ => self,
        }
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn sm3(self) -> Sm3Backend {
        self.sm3
    }
}

/// Evaluates `$body` for items `0..$count`, as many at a time as the field `$field` has lanes.
///
/// Only this and `if_few!` name the x86 fields, and an `Isa` proves that the CPU has their instructions.
macro_rules! across_lanes {
    (@on $type:ty, $count:ident, $field:ident, $items:ident, $body:expr) => {{
        type $field = $type;
        let lanes = <$field as crate::field::Field>::LANES;
        let mut results = crate::items::PerLane::new();
        for $items in (0..$count).step_by(lanes).map(|first| first..$count.min(first + lanes)) {
            results.extend($body);
        }
        results
    }};
    ($isa:expr, $modulus:ty, solinas = $solinas:ty, $count:expr, |$field:ident, $items:ident| $body:expr) => {{
        use crate::field as fields;
        use crate::isa::Kind;
        let count: usize = $count;
        match $isa.kind {
            Kind::Portable => across_lanes!(@on fields::Residue<$modulus>, count, $field, $items, $body),
            #[cfg(target_arch = "x86_64")]
            Kind::Mulx => across_lanes!(@on fields::mulx::Mulx<$modulus>, count, $field, $items, $body),
            #[cfg(target_arch = "x86_64")]
            Kind::Ifma => across_lanes!(@on fields::radix52::Lanes<fields::radix52::ifma::Ifma, $modulus>, count, $field, $items, $body),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Kind::Neon => across_lanes!(@on fields::radix52::Lanes<fields::radix52::neon::Neon, $modulus>, count, $field, $items, $body),
            #[cfg(feature = "test-hooks")]
            Kind::Array => across_lanes!(@on fields::radix52::Lanes<fields::radix52::array::Array, $modulus>, count, $field, $items, $body),
            #[cfg(feature = "test-hooks")]
            Kind::Solinas => across_lanes!(@on $solinas, count, $field, $items, $body),
        }
    }};
    ($isa:expr, $modulus:ty, $count:expr, |$field:ident, $items:ident| $body:expr) => {
        across_lanes!($isa, $modulus, solinas = crate::field::Residue<$modulus>, $count, |$field, $items| $body)
    };
}

/// Up to this many items are faster one after another, each shared among the lanes, than with a lane each.
#[cfg(any(target_arch = "x86_64", feature = "test-hooks"))]
pub const FEW: usize = 2;

/// `$body` for each `$item`, if they are few and the field `$field` has eight lanes to share its work among.
macro_rules! if_few {
    ($isa:expr, $modulus:ty, $count:expr, |$field:ident, $item:ident| $body:expr) => {
        match ($isa.kind, $count) {
            #[cfg(target_arch = "x86_64")]
            (crate::isa::Kind::Ifma, count @ ..=crate::isa::FEW) => {
                type $field = crate::field::radix52::Lanes<crate::field::radix52::ifma::Ifma, $modulus>;
                Some(crate::items::each(count, |$item| $body))
            }
            #[cfg(feature = "test-hooks")]
            (crate::isa::Kind::Array, count @ ..=crate::isa::FEW) => {
                type $field = crate::field::radix52::Lanes<crate::field::radix52::array::Array, $modulus>;
                Some(crate::items::each(count, |$item| $body))
            }
            _ => None,
        }
    };
}
