//! The x86 back ends: GFNI inverts bytes directly, and AES-NI does so inside its last round.

macro_rules! detected {
    ($call:expr) => {
        // SAFETY: this module's types are used only by the tables below, which test for the instructions.
        unsafe { $call }
    };
}

mod aes;
mod basis;
mod bytesliced;
mod bytesliced_rounds;
mod gfni;
mod registers;
mod tweaks;

use aes::{Aes, ByHalves, Whole};
use gfni::{Gfni256, Gfni512};
pub use registers::{REVERSE_BYTES, first_bytes};

use super::Functions;

cpufeatures::new!(gfni_avx512, "gfni", "avx512f", "avx512bw", "avx512vbmi", "vpclmulqdq");
cpufeatures::new!(gfni_avx2, "gfni", "avx2");
cpufeatures::new!(vaes_avx2, "vaes", "aes", "avx2");
cpufeatures::new!(aes_avx2, "aes", "avx2");

pub(super) static GFNI_AVX512: Functions = Functions {
    crypt_bytesliced: Some(bytesliced::crypt),
    ..functions!("gfni-avx512", Gfni512, gfni_avx512::get, #[target_feature(enable = "gfni,avx512f,avx512bw")])
};
pub(super) static GFNI_AVX2: Functions =
    functions!("gfni-avx2", Gfni256, gfni_avx2::get, #[target_feature(enable = "gfni,avx2")]);
pub(super) static VAES_AVX2: Functions =
    functions!("vaes-avx2", Aes<Whole>, vaes_avx2::get, #[target_feature(enable = "vaes,aes,avx2")]);
pub(super) static AES_AVX2: Functions =
    functions!("aesni-avx2", Aes<ByHalves>, aes_avx2::get, #[target_feature(enable = "aes,avx2")]);
