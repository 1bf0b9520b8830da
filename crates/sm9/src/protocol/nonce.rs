//! Nonces: 512 bits of ChaCha20, reduced modulo N.

use smaccel_base::internals::{Streams, chacha20_block};
use smaccel_curve::internals::{Coords, Scalar};
use zeroize::Zeroizing;

/// From block `attempt` of the item's own stream.
pub fn draw(streams: Streams<'_>, item: usize, attempt: u32) -> Scalar {
    fixed(streams, item, attempt).unwrap_or_else(|| from_block(&streams.block(item, attempt)))
}

/// From block `attempt` under `binding`, a key that depends on the item's stream and on what is signed.
pub fn draw_bound(streams: Streams<'_>, item: usize, attempt: u32, binding: &[u8; 32]) -> Scalar {
    fixed(streams, item, attempt).unwrap_or_else(|| from_block(&chacha20_block(binding, 0, attempt)))
}

fn from_block(block: &[u8; 64]) -> Scalar {
    let integer = Zeroizing::new(bytemuck::must_cast::<_, [[u8; 8]; 8]>(*block).map(u64::from_le_bytes));
    let nonce = Scalar::from_wide_integer(&integer);
    nonce.select(&Scalar::ONE, nonce.is_zero().into())
}

#[cfg(feature = "test-hooks")]
fn fixed(streams: Streams<'_>, item: usize, attempt: u32) -> Option<Scalar> {
    streams.fixed_nonce(item, attempt).and_then(Scalar::from_bytes)
}

#[cfg(not(feature = "test-hooks"))]
fn fixed(_: Streams<'_>, _: usize, _: u32) -> Option<Scalar> {
    None
}
