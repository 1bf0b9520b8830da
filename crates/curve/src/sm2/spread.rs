//! One scalar multiplication, spread over eight lanes.

use super::affine::{Affine, Point};
use super::jacobian::Jacobian;
use super::{B, Base, Fp, P, Scalar};
use crate::coords::Coords;
use crate::field::{Indices, Ring, Spreadable};
use crate::fixed_base::{Entry, Table};
use crate::isa::MAX_LANES;
use crate::limbs;
use crate::variable_base::Group;
use crate::window_runs::{run_sums, totals};

/// A sum of neighbouring runs of windows is smaller than the next run's, so only the last addition can wrap around the
/// order and meet an exceptional case.
pub fn base_mul<F: Base + Spreadable>(table: &Table<P>, scalar: &Scalar) -> Jacobian<Fp> {
    let sums = run_sums::<Affine<F>, _, _>(table, scalar);
    let halves = totals(sums, MAX_LANES / 2, Jacobian::add_distinct).unpack::<Jacobian<Fp>>(5);
    halves[0].add(&halves[4])
}

/// Montgomery's ladder on x alone, by Izu and Takagi's formulas, which have no exceptional case. A step's
/// seventeen products take three rounds of lanes.
pub fn mul<F: Base + Spreadable>(base: &Point, scalar: &Scalar) -> Jacobian<Fp> {
    let integer = zeroize::Zeroizing::new(scalar.to_integer());
    let (x, four_b) = (F::broadcast(&base.x), F::broadcast(&B.times(4)));
    let start = F::pack(&[Fp::ONE, Fp::ZERO, base.x, Fp::ONE]);
    let end = outlined!(F, {
        let (mut pair, mut is_swapped) = (start, 0);
        for place in (0..256).rev() {
            let bit = limbs::bits(&*integer, place) & 1;
            pair = ladder_step(&pair, bit ^ is_swapped, &x, &four_b);
            is_swapped = bit;
        }
        pair.permute(&swapped([0, 1, 2, 3, 0, 0, 0, 0], is_swapped))
    });
    let ends = zeroize::Zeroizing::new(end.unpack::<Fp>(4));
    recover(base, [ends[0], ends[1]], [ends[2], ends[3]])
}

#[inline(always)]
fn swapped(from: Indices, swap: u64) -> Indices {
    (u64::from_le_bytes(from) ^ limbs::mask(swap == 1) & 0x0202_0202_0202_0202).to_le_bytes()
}

/// From the lanes X1, Z1, X2, Z2 of two points that differ by one whose abscissa is `x`, those of twice the first
/// and of their sum. With a = −3:
///
/// ```text
/// X = (X1² + 3Z1²)² − 8b·X1·Z1³                       Z = 4X1·Z1(X1² − 3Z1²) + 4b·Z1⁴
/// X = 2(X1Z2 + X2Z1)(X1X2 − 3Z1Z2) + 4b(Z1Z2)² − x·Z   Z = (X1Z2 − X2Z1)²
/// ```
#[inline(always)]
fn ladder_step<F: Spreadable>(pair: &F, swap: u64, x: &F, four_b: &F) -> F {
    const ONES: [i8; MAX_LANES] = [1; MAX_LANES];
    // X1X2, Z1Z2, X1Z2, X2Z1, X1², Z1², X1Z1, and the constant.
    let [left, right] = [swapped([0, 1, 0, 2, 0, 1, 0, 0], swap), swapped([2, 3, 3, 1, 0, 1, 1, 0], swap)];
    let p = pair.permute(&left).mul_inline(&pair.permute(&right)).blend(four_b, 1 << 7);

    // The sum's first product and its Z; the double's square and its first product; 4b·Z1Z2; 4b·Z1².
    let left = F::mix([
        (&p, [2, 2, 4, 6, 1, 5, 0, 0], ONES),
        (&p, [3, 3, 5, 0, 0, 0, 0, 0], [1, -1, 3, 0, 0, 0, 0, 0]),
    ]);
    let right = F::mix([
        (&p, [0, 2, 4, 4, 7, 7, 0, 0], ONES),
        (&p, [1, 3, 5, 5, 0, 0, 0, 0], [-3, -1, 3, -3, 0, 0, 0, 0]),
    ]);
    let q = left.mul_inline(&right);

    // 4b·X1·Z1³, 4b·Z1⁴, 4b(Z1Z2)², x·Z.
    let r = q
        .permute(&[5, 5, 4, 1, 0, 0, 0, 0])
        .mul_inline(&p.permute(&[6, 5, 1, 0, 0, 0, 0, 0]).blend(x, 1 << 3));
    F::mix([
        (&q, [2, 3, 0, 1, 0, 0, 0, 0], [1, 4, 2, 1, 0, 0, 0, 0]),
        (&r, [0, 1, 2, 3, 4, 5, 6, 7], [-2, 1, 1, 0, 0, 0, 0, 0]),
        (&r, [3; MAX_LANES], [0, 0, -1, 0, 0, 0, 0, 0]),
    ])
}

/// The point (X1 : Z1), whose sum with `base` is (X2 : Z2), by Okeya and Sakurai's formula for y.
fn recover(base: &Point, [x1, z1]: [Fp; 2], [x2, z2]: [Fp; 2]) -> Jacobian<Fp> {
    let scaled_x = base.x.mul(&z1);
    let product = base.x.mul(&x1).sub(&z1.times(3)).mul(&scaled_x.add(&x1));
    let y = B.double().mul(&z1.square()).add(&product).mul(&z2).sub(&scaled_x.sub(&x1).square().mul(&x2));
    let denominator = base.y.double().mul(&z2);
    let scale = denominator.square().mul(&z1);
    let point = Jacobian { x: x1.mul(&scale), y: y.mul(&scale), z: denominator.mul(&z1) };
    point.select(&base.neg().to_sum(), z2.is_zero().into())
}
