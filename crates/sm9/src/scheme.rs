//! What sets the three schemes' keys apart: which group holds which key, and `hid`.

use smaccel_curve::internals::{Budget, Element, FixedArgument, FixedBase, G1, G2, Gt, Isa, pairing_each};

static GENERATOR_TABLES: Budget = Budget::of_tables(usize::MAX);
pub static MASTER_TABLES: Budget = Budget::of_tables(256);
pub static USER_TABLES: Budget = Budget::of_tables(256);

pub static P1: FixedBase<G1> = FixedBase::new(G1::GENERATOR, &GENERATOR_TABLES);
pub static P2: FixedBase<G2> = FixedBase::new(G2::GENERATOR, &GENERATOR_TABLES);
pub static P2_ARGUMENT: FixedArgument = FixedArgument::new(G2::GENERATOR, &GENERATOR_TABLES);

/// A key's point. The protocols multiply keys in G1, and pair keys in G2.
pub trait KeyPoint: Element {
    type Prepared: Send + Sync;

    fn generator() -> &'static FixedBase<Self>;
    fn prepare(self, budget: &'static Budget) -> Self::Prepared;
    fn of(prepared: &Self::Prepared) -> &Self;

    /// The pairing with the other group's generator.
    fn pair_with_generator(&self) -> Gt;
}

impl KeyPoint for G1 {
    type Prepared = FixedBase<G1>;

    fn generator() -> &'static FixedBase<Self> {
        &P1
    }

    #[inline]
    fn prepare(self, budget: &'static Budget) -> Self::Prepared {
        FixedBase::new(self, budget)
    }

    #[inline]
    fn of(prepared: &Self::Prepared) -> &Self {
        prepared.base()
    }

    fn pair_with_generator(&self) -> Gt {
        pairing_each(Isa::best(), &[*self], &[G2::GENERATOR])[0]
    }
}

impl KeyPoint for G2 {
    type Prepared = FixedArgument;

    fn generator() -> &'static FixedBase<Self> {
        &P2
    }

    #[inline]
    fn prepare(self, budget: &'static Budget) -> Self::Prepared {
        FixedArgument::new(self, budget)
    }

    #[inline]
    fn of(prepared: &Self::Prepared) -> &Self {
        prepared.point()
    }

    fn pair_with_generator(&self) -> Gt {
        pairing_each(Isa::best(), &[G1::GENERATOR], &[*self])[0]
    }
}

pub trait Layout {
    type Public: KeyPoint;
    type User: KeyPoint;

    /// The name of key extraction, in counters and benchmarks.
    const EXTRACTION: &'static str;

    fn in_pairing_order(public: Self::Public, user: Self::User) -> (G1, G2);
}

/// One of [`Signing`], [`Encryption`] and [`Exchange`]. No other type can implement it.
pub trait Scheme: Layout + Send + Sync + 'static {
    /// The byte that follows an identity when it is hashed, unless a key is given another.
    const DEFAULT_HID: u8;
}

macro_rules! scheme {
    ($(#[$doc:meta])* $name:ident, $hid:literal, $public:ty, $user:ty, $extraction:literal, $order:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}

        impl Layout for $name {
            type Public = $public;
            type User = $user;

            const EXTRACTION: &'static str = $extraction;

            fn in_pairing_order(public: $public, user: $user) -> (G1, G2) {
                $order(public, user)
            }
        }

        impl Scheme for $name {
            const DEFAULT_HID: u8 = $hid;
        }
    };
}

scheme!(
    /// Marks the keys of [`sign`](crate::sign).
    Signing, 1, G2, G1, "sm9-sign-keygen", |public, user| (user, public)
);
scheme!(
    /// Marks the keys of [`encrypt`](crate::encrypt).
    Encryption, 3, G1, G2, "sm9-enc-keygen", |public, user| (public, user)
);
scheme!(
    /// Marks the keys of [`exchange`](crate::exchange).
    Exchange, 2, G1, G2, "sm9-exchange-keygen", |public, user| (public, user)
);
