//! Public types that wrap one group element.

pub use smaccel_base::internals::debug_bytes;
use smaccel_curve::internals::Element;

/// A public type around a value that is known to be valid.
pub trait Wraps: Copy + Send + Sync + 'static {
    type Inner: Element;

    fn wrap(inner: Self::Inner) -> Self;
    fn inner(&self) -> &Self::Inner;
}

macro_rules! element_type {
    ($(#[$doc:meta])* $name:ident($inner:ty), $len:literal, $encoding:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name(pub(crate) $inner);

        impl $name {
            #[doc = concat!("Reads and validates ", $encoding, ".")]
            pub fn from_bytes(bytes: &[u8]) -> Result<Self, crate::Error> {
                smaccel_curve::internals::Element::from_bytes(bytes).map(Self)
            }

            /// The uncompressed encoding.
            pub fn to_bytes(&self) -> [u8; $len] {
                smaccel_curve::internals::Element::to_bytes(&self.0)
            }
        }

        impl crate::wire::Wraps for $name {
            type Inner = $inner;

            #[inline]
            fn wrap(inner: $inner) -> Self {
                Self(inner)
            }

            #[inline]
            fn inner(&self) -> &$inner {
                &self.0
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                smaccel_curve::internals::Element::equals(&self.0, &other.0)
            }
        }

        impl Eq for $name {}

        impl core::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                crate::wire::debug_bytes(formatter, stringify!($name), &self.to_bytes())
            }
        }
    };
}
