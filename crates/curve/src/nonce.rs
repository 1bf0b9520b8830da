//! Nonces: 512 bits of ChaCha20, reduced modulo a group's order, and never zero.

use smaccel_base::internals::{Streams, chacha20_block};
use zeroize::Zeroizing;

use crate::field::{Coords, Modulus, Residue};

/// From block `attempt` of the item's own stream.
pub fn draw_nonce<M: Modulus>(streams: Streams<'_>, item: usize, attempt: u32) -> Residue<M> {
    fixed(streams, item, attempt).unwrap_or_else(|| from_block(&streams.block(item, attempt)))
}

/// From block `attempt` under `binding`, a key that depends on the item's stream and on what is signed.
pub fn draw_bound_nonce<M: Modulus>(
    streams: Streams<'_>,
    item: usize,
    attempt: u32,
    binding: &[u8; 32],
) -> Residue<M> {
    fixed(streams, item, attempt).unwrap_or_else(|| from_block(&chacha20_block(binding, 0, attempt)))
}

fn from_block<M: Modulus>(block: &[u8; 64]) -> Residue<M> {
    let integer = Zeroizing::new(bytemuck::must_cast::<_, [[u8; 8]; 8]>(*block).map(u64::from_le_bytes));
    let nonce = Residue::from_wide_integer(&integer);
    nonce.select(&Residue::ONE, nonce.is_zero().into())
}

#[cfg(feature = "test-hooks")]
fn fixed<M: Modulus>(streams: Streams<'_>, item: usize, attempt: u32) -> Option<Residue<M>> {
    streams.fixed_nonce(item, attempt).and_then(Residue::from_bytes)
}

#[cfg(not(feature = "test-hooks"))]
fn fixed<M: Modulus>(_: Streams<'_>, _: usize, _: u32) -> Option<Residue<M>> {
    None
}
