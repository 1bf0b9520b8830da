//! Leaks that the checks must find, to show that they can fail.

use std::hint::black_box;

use smaccel_curve::internals::Ring;
use smaccel_curve::internals::sm2::B;
use smaccel_sm4::internals::substitute;

use crate::case::{Case, Run, Setting};
use crate::secrets::Secrets;

pub const BRANCH: Case = ("planted-branch", branch);
pub const LOOKUP: Case = ("planted-lookup", lookup);

/// A real signature, then one field multiplication for each set bit in four bytes of the key.
fn branch<'s>(secrets: &Secrets, _: &Setting) -> Run<'s> {
    let key = crate::sm2::key(secrets);
    Box::new(move || {
        let (signature, mut product) = (key.sign(b"pay 42"), B);
        let word = u32::from_be_bytes(key.to_bytes().as_chunks().0[1]);
        for _ in (0..32).filter(|bit| word >> bit & 1 == 1) {
            product = black_box(product.mul(&B));
        }
        signature.to_bytes().into()
    })
}

/// SM4's S-box as a table. Valgrind takes what is loaded for public, so the key is added back.
fn lookup<'s>(secrets: &Secrets, _: &Setting) -> Run<'s> {
    let (key, table): (_, Vec<u8>) = (secrets.bytes(16), (0..=255).map(substitute).collect());
    Box::new(move || key.iter().map(|&byte| table[usize::from(byte)] ^ byte).collect())
}
