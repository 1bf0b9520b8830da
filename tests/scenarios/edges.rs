//! Integers that make carries run: limbs of all zeros or all ones, and neighbours of the modulus.

use proptest::test_runner::TestRng;
use rand_core::Rng;
use smaccel_curve::internals::{Modulus, Residue, Ring};

/// The limb widths of the kernels, NEON, the lanes and the portable field.
const WIDTHS: [usize; 4] = [32, 26, 52, 64];

fn pick<T: Copy>(rng: &mut TestRng, choices: &[T]) -> T {
    choices[rng.next_u32() as usize % choices.len()]
}

fn limb_pattern(rng: &mut TestRng) -> [u64; 4] {
    let (width, mut words) = (pick(rng, &WIDTHS), [0; 5]);
    let (full, half) = (u64::MAX >> (64 - width), 1 << (width - 1));
    for start in (0..256).step_by(width) {
        let any = rng.next_u64() & full;
        let placed =
            u128::from(pick(rng, &[0, 0, 1, half - 1, half, full - 1, full, full, any])) << (start % 64);
        words[start / 64] |= placed as u64;
        words[start / 64 + 1] |= (placed >> 64) as u64;
    }
    [words[0], words[1], words[2], words[3]]
}

/// Big-endian integers from 1 to the modulus less one. Each has its edge as it is written, or in a field's
/// Montgomery form. A quarter are uniform.
pub fn integers<M: Modulus>(rng: &mut TestRng, count: usize) -> Vec<[u8; 32]> {
    let over_2_256 = Residue::<M>::from_wide_integer(&[0, 0, 0, 0, 1, 0, 0, 0]).invert();
    let forms = [Residue::ONE, over_2_256, over_2_256.mul(&Residue::from_integer(&[16, 0, 0, 0]).invert())];
    let integer = |_| {
        let small = Residue::from_integer(&[rng.next_u64() % 64, 0, 0, 0]);
        let edge = match rng.next_u32() % 8 {
            0 => pick(rng, &[small, small.neg()]),
            1 => Residue::from_integer(&limb_pattern(rng)).neg(),
            2 | 3 => Residue::from_integer(&[(); 4].map(|()| rng.next_u64())),
            _ => Residue::from_integer(&limb_pattern(rng)),
        };
        if edge.is_zero() { Residue::ONE } else { edge.mul(&pick(rng, &forms)) }.to_bytes()
    };
    (0..count).map(integer).collect()
}

/// Points whose x is such an integer, as `parse` reads them from the compressed form. They repeat after a few,
/// since each costs a square root.
pub fn points<M: Modulus, P: Clone, E>(
    rng: &mut TestRng,
    count: usize,
    parse: impl Fn(&[u8]) -> Result<P, E>,
) -> Vec<P> {
    let mut points = Vec::new();
    while points.len() < count.div_ceil(8) {
        let abscissas = integers::<M>(rng, count.div_ceil(8));
        points.extend(abscissas.iter().filter_map(|x| parse(&[&[pick(rng, &[2, 3])][..], x].concat()).ok()));
    }
    points.into_iter().cycle().take(count).collect()
}
