//! CBC encryption, of one message or of a message a lane (multi-buffer).
//!
//! Each block waits for the ciphertext before it, so that stays in registers, wordsliced and in the rounds' basis.

use core::cmp::Reverse;

use bytemuck::{Zeroable, bytes_of, cast_slice, cast_slice_mut};
use cipher::inout::InOutBuf;

use super::interface::{Cipher, Set, Words, block_numbers, lanes, load, to_blocks, to_set};
use super::multi_key::LaneKeys;
use super::{Column, KeyTable};
use crate::{BLOCK_LEN, Block, BlockBuffer};

/// The rounds' next input, from their last output and the next plaintext.
#[inline(always)]
fn chained<W: Words>([d, c, b, a]: Set<W>, plain: Set<W>) -> Set<W> {
    [a.xor(plain[0]), b.xor(plain[1]), c.xor(plain[2]), d.xor(plain[3])]
}

#[inline(always)]
fn reversed<W>([a, b, c, d]: Set<W>) -> Set<W> {
    [d, c, b, a]
}

#[inline(always)]
fn in_every_lane<C: Cipher>(block: &[u8]) -> Set<C::Words> {
    let mut set = Set::<C::Words>::zeroed();
    for (words, bytes) in set.iter_mut().zip(block[..BLOCK_LEN].as_chunks().0) {
        *words = C::enter(Words::splat(u32::from_be_bytes(*bytes)));
    }
    set
}

#[inline(always)]
pub fn one<C: Cipher>(keys: Column<'_>, previous: &mut Block, mut blocks: InOutBuf<'_, '_, u8>) {
    let mut state = [reversed(in_every_lane::<C>(previous))];
    for place in (0..blocks.len()).step_by(BLOCK_LEN) {
        state[0] = chained(state[0], in_every_lane::<C>(&blocks.get_in()[place..]));
        C::rounds(&[keys], &mut state);
        previous.copy_from_slice(&bytes_of(&to_blocks::<C>(state[0]))[..BLOCK_LEN]);
        blocks.get_out()[place..][..BLOCK_LEN].copy_from_slice(previous);
    }
}

/// Packet i has column i of the table, and starts from `ivs[i]`. The longest must come first.
#[inline(always)]
pub fn many<C: Cipher>(table: &KeyTable, ivs: &BlockBuffer, packets: &mut [InOutBuf<'_, '_, u8>]) {
    let lanes = lanes::<C::Words>();
    for (group, packets) in packets.chunks_mut(4 * lanes).enumerate() {
        match packets.len().div_ceil(lanes) {
            1 => in_sets::<C, 1>(table, ivs, 4 * lanes * group, packets),
            2 => in_sets::<C, 2>(table, ivs, 4 * lanes * group, packets),
            _ => in_sets::<C, 4>(table, ivs, 4 * lanes * group, packets),
        }
    }
}

#[inline(always)]
fn in_sets<C: Cipher, const SETS: usize>(
    table: &KeyTable,
    ivs: &BlockBuffer,
    first: usize,
    mut packets: &mut [InOutBuf<'_, '_, u8>],
) {
    let lanes = lanes::<C::Words>();
    let (mut keys, mut states) =
        ([LaneKeys::new(table, 0, block_numbers()); SETS], [Set::<C::Words>::zeroed(); SETS]);
    for i in 0..SETS {
        keys[i] = LaneKeys::new(table, first + i * lanes, block_numbers());
        states[i] = reversed(to_set::<C>(load(ivs[first + i * lanes..].as_flattened())));
    }
    // Sorted, every packet that `having_block` keeps has the block. Checking each would slow the rounds.
    assert!(packets.is_sorted_by_key(|packet| Reverse(packet.len())));

    // Blocks are gathered a step ahead. A vector that is read at once from separate writes would stall.
    let mut plain = [[C::Words::zeroed(); 4]; SETS];
    packets = having_block(packets, 0);
    // SAFETY: the packets are sorted, and `having_block` has dropped those without this block.
    unsafe { gather(packets, 0, cast_slice_mut(&mut plain)) };
    let mut index = 0;
    while !packets.is_empty() {
        for i in 0..SETS {
            states[i] = chained(states[i], to_set::<C>(plain[i]));
        }
        // SAFETY: the packets are sorted, and `having_block` has dropped those without this block.
        unsafe { gather(having_block(packets, index + 1), index + 1, cast_slice_mut(&mut plain)) };
        C::multi_key_rounds(&keys, &mut states);
        let mut encrypted = [[C::Words::zeroed(); 4]; SETS];
        for i in 0..SETS {
            encrypted[i] = to_blocks::<C>(states[i]);
        }
        for (packet, block) in packets.iter_mut().zip(cast_slice::<_, Block>(&encrypted)) {
            // SAFETY: the packets are sorted, and `having_block` has dropped those without this block.
            unsafe { *packet.get_out().as_chunks_mut().0.get_unchecked_mut(index) = *block };
        }
        index += 1;
        packets = having_block(packets, index);
    }
}

#[inline(always)]
fn having_block<'p, 'i, 'o>(
    mut packets: &'p mut [InOutBuf<'i, 'o, u8>],
    index: usize,
) -> &'p mut [InOutBuf<'i, 'o, u8>] {
    while packets.last().is_some_and(|shortest| shortest.len() / BLOCK_LEN <= index) {
        packets.split_off_last_mut();
    }
    packets
}

/// # Safety
///
/// Every packet must have a block at `index`.
#[inline(always)]
unsafe fn gather(packets: &[InOutBuf<'_, '_, u8>], index: usize, blocks: &mut [Block]) {
    for (block, packet) in blocks.iter_mut().zip(packets) {
        // SAFETY: the caller's promise.
        *block = unsafe { *packet.get_in().as_chunks().0.get_unchecked(index) };
    }
}
