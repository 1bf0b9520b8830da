use std::ffi::CStr;
use std::fmt;

use smaccel_sm4::Mode;
use smaccel_sm4::internals::{Backend, PacketCipher};

use crate::Error;
use crate::cuda::sm4::Sm4Kernel;
use crate::operation::Descriptor;

/// One mode in one direction. A scheduler and the registry count each as an operation.
struct Declared {
    descriptor: Descriptor,
    pinned_label: &'static str,
}

impl Declared {
    const fn new(name: &'static str, labels: [&'static str; 2], kernel: Option<&'static CStr>) -> Self {
        Self {
            descriptor: Descriptor { label: labels[0], kernel, ..Descriptor::named(name) },
            pinned_label: labels[1],
        }
    }
}

/// Declares the modes and lists them, so that the registry lacks none.
macro_rules! modes {
    ($($mode:ident: $name:literal, $labels:expr, $kernel:expr;)*) => {
        $(const $mode: Declared = Declared::new($name, $labels, $kernel);)*

        pub(super) const DESCRIPTORS: &[Descriptor] = &[$($mode.descriptor),*];
    };
}

modes! {
    ECB_ENCRYPT: "sm4-ecb-encrypt", ["sm4-ecb", "sm4-ecb-pinned"], Some(c"sm4_ecb_encrypt");
    ECB_DECRYPT: "sm4-ecb-decrypt", ["sm4-ecb", "sm4-ecb-pinned"], Some(c"sm4_ecb_decrypt");
    CBC_ENCRYPT: "sm4-cbc-encrypt", ["sm4-cbc-encrypt", "sm4-cbc-encrypt-pinned"], Some(c"sm4_cbc_encrypt");
    CBC_DECRYPT: "sm4-cbc-decrypt", ["sm4-cbc-decrypt", "sm4-cbc-decrypt-pinned"], Some(c"sm4_cbc_decrypt");
    CTR: "sm4-ctr", ["sm4-ctr", "sm4-ctr-pinned"], Some(c"sm4_ctr");
    GCM_ENCRYPT: "sm4-gcm", ["sm4-gcm", "sm4-gcm-pinned"], Some(c"sm4_gcm_encrypt");
    GCM_DECRYPT: "sm4-gcm-decrypt", ["sm4-gcm", "sm4-gcm-pinned"], Some(c"sm4_gcm_decrypt");
    XTS: "sm4-xts", ["sm4-xts"; 2], None;
}

/// SM4 in one mode and direction, for [`Engine::run_packets`](crate::Engine::run_packets).
///
/// ```
/// use smaccel::sm4::{Mode, Packet};
/// use smaccel::{Engine, ops::Sm4Packets};
///
/// let (engine, key, nonce) = (Engine::new(), b"a 16-byte secret", [0; 12]);
/// let (mut sealed, mut other) = ([0; 64], [0; 64]);
/// let mut packets = [
///     Packet::new(b"hello", &mut sealed).iv(&nonce),
///     Packet::new(b"hi", &mut other).iv(&nonce).key(b"a key of its own"),
/// ];
/// let lens = engine.run_packets(&Sm4Packets::encrypt(Mode::Gcm).with_key(key)?, &mut packets);
/// assert_eq!(lens, [Ok(5 + 16), Ok(2 + 16)]);
///
/// let packet = Packet::in_place(&mut sealed[..21]).iv(&nonce).key(key);
/// let len = engine.run_packet(&Sm4Packets::decrypt(Mode::Gcm), packet)?;
/// assert_eq!(&sealed[..len], b"hello");
/// # Ok::<(), smaccel::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Sm4Packets(pub(crate) PacketCipher);

impl Sm4Packets {
    /// Encrypts packets that bring their own keys.
    pub fn encrypt(mode: Mode) -> Self {
        Self(PacketCipher::new(Backend::best(), mode, false))
    }

    /// Decrypts packets that bring their own keys.
    pub fn decrypt(mode: Mode) -> Self {
        Self(PacketCipher::new(Backend::best(), mode, true))
    }

    /// Sets the key of the packets that bring none.
    ///
    /// # Errors
    ///
    /// [`Error::CipherKeyLength`] unless it has 16 bytes, or 32 for XTS.
    pub fn with_key(self, key: &[u8]) -> Result<Self, Error> {
        self.0.with_key(key).map(Self)
    }

    /// Cuts GCM's tags from 16 bytes to `len`.
    ///
    /// # Errors
    ///
    /// [`Error::TagLength`] unless the mode is GCM, and the length from 12 to 16.
    pub fn with_tag_len(self, len: usize) -> Result<Self, Error> {
        self.0.with_tag_len(len).map(Self)
    }

    /// The room that the result of `input_len` bytes needs. Decryption needs room for any padding too.
    pub fn output_len(&self, input_len: usize) -> usize {
        self.0.output_len(input_len)
    }

    fn declared(&self) -> &'static Declared {
        match (self.0.mode(), self.0.decrypts()) {
            (Mode::Ecb | Mode::EcbPadded, false) => &ECB_ENCRYPT,
            (Mode::Ecb | Mode::EcbPadded, true) => &ECB_DECRYPT,
            (Mode::Cbc | Mode::CbcPadded, false) => &CBC_ENCRYPT,
            (Mode::Cbc | Mode::CbcPadded, true) => &CBC_DECRYPT,
            (Mode::Ctr, _) => &CTR,
            (Mode::Gcm, false) => &GCM_ENCRYPT,
            (Mode::Gcm, true) => &GCM_DECRYPT,
            _ => &XTS,
        }
    }

    /// A GPU's cost differs severalfold with the kind of memory, so a scheduler sees two operations.
    pub(crate) fn label(&self, is_pinned: bool) -> &'static str {
        let Declared { descriptor, pinned_label } = self.declared();
        if is_pinned { pinned_label } else { descriptor.label }
    }

    pub(crate) fn kernel(&self) -> Option<Sm4Kernel> {
        self.declared().descriptor.kernel.map(|name| Sm4Kernel::new(name, self.0.raw_mode()))
    }

    #[cfg(feature = "test-hooks")]
    #[doc(hidden)]
    pub fn on_backend(backend: Backend, mode: Mode, decrypts: bool) -> Self {
        Self(PacketCipher::new(backend, mode, decrypts))
    }
}

impl fmt::Debug for Sm4Packets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Sm4Packets");
        fields.field("mode", &self.0.mode()).field("decrypts", &self.0.decrypts()).finish_non_exhaustive()
    }
}
