//! Montgomery's ladder for one scalar, with each step's products side by side in eight lanes.
//!
//! The step is equations 9 and 10 of Izu and Takagi, "A fast parallel elliptic curve multiplication resistant against
//! side channel attacks". The recovery of y is equation 8 of Brier and Joye, "Weierstrass Elliptic Curves and
//! Side-Channel Attacks". Both are as OpenSSL's `ecp_smpl.c` gives them.

use super::affine::Point;
use super::jacobian::Jacobian;
use super::{B, Base, Fp, Scalar};
use crate::field::{Coords, CrossLane, Indices, Ring};
use crate::items::MAX_LANES;
use crate::limbs;
use crate::multiply::fixed_base::Entry;

/// The ladder runs on x alone, and has no exceptional case. A step's seventeen products take three rounds of lanes.
pub fn mul<F: Base + CrossLane>(base: &Point, scalar: &Scalar) -> Jacobian<Fp> {
    let integer = zeroize::Zeroizing::new(scalar.to_integer());
    let (x, four_b) = (F::broadcast(&base.x), F::broadcast(&B.times(4)));
    // Lanes 0 to 3: infinity as (1 : 0), then the base as (x : 1).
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

/// `from`, or if `swap` is 1 the same permutation with the two points exchanged: lanes 0 and 1 for lanes 2 and 3.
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
fn ladder_step<F: CrossLane>(pair: &F, swap: u64, x: &F, four_b: &F) -> F {
    const ONES: [i8; MAX_LANES] = [1; MAX_LANES];
    // p: X1X2, Z1Z2, X1Z2, X2Z1, X1², Z1², X1Z1, 4b.
    let [left, right] = [swapped([0, 1, 0, 2, 0, 1, 0, 0], swap), swapped([2, 3, 3, 1, 0, 1, 1, 0], swap)];
    let p = pair.permute(&left).mul_inline(&pair.permute(&right)).blend(four_b, 1 << 7);

    // left:  p2 + p3,   p2 − p3,  p4 + 3p5,  p6,        p1,  p5
    // right: p0 − 3p1,  p2 − p3,  p4 + 3p5,  p4 − 3p5,  4b,  4b
    // Their product q1 is the sum's Z.
    let left = F::mix([
        (&p, [2, 2, 4, 6, 1, 5, 0, 0], ONES),
        (&p, [3, 3, 5, 0, 0, 0, 0, 0], [1, -1, 3, 0, 0, 0, 0, 0]),
    ]);
    let right = F::mix([
        (&p, [0, 2, 4, 4, 7, 7, 0, 0], ONES),
        (&p, [1, 3, 5, 5, 0, 0, 0, 0], [-3, -1, 3, -3, 0, 0, 0, 0]),
    ]);
    let q = left.mul_inline(&right);

    // r: q5·p6 = 4b·X1·Z1³, q5·p5 = 4b·Z1⁴, q4·p1 = 4b(Z1Z2)², q1·x.
    let r = q
        .permute(&[5, 5, 4, 1, 0, 0, 0, 0])
        .mul_inline(&p.permute(&[6, 5, 1, 0, 0, 0, 0, 0]).blend(x, 1 << 3));
    // The double (q2 − 2r0 : 4q3 + r1), then the sum (2q0 + r2 − r3 : q1).
    F::mix([
        (&q, [2, 3, 0, 1, 0, 0, 0, 0], [1, 4, 2, 1, 0, 0, 0, 0]),
        (&r, [0, 1, 2, 3, 4, 5, 6, 7], [-2, 1, 1, 0, 0, 0, 0, 0]),
        (&r, [3; MAX_LANES], [0, 0, -1, 0, 0, 0, 0, 0]),
    ])
}

/// The point (X1 : Z1), whose sum with `base` is (X2 : Z2). In affine terms, for a base (x, y),
/// 2y·y1 = 2b + (x·x1 − 3)(x + x1) − x2(x − x1)².
fn recover(base: &Point, [x1, z1]: [Fp; 2], [x2, z2]: [Fp; 2]) -> Jacobian<Fp> {
    let scaled_x = base.x.mul(&z1);
    let product = base.x.mul(&x1).sub(&z1.times(3)).mul(&scaled_x.add(&x1));
    let y = B.double().mul(&z1.square()).add(&product).mul(&z2).sub(&scaled_x.sub(&x1).square().mul(&x2));
    let denominator = base.y.double().mul(&z2);
    let scale = denominator.square().mul(&z1);
    let point = Jacobian { x: x1.mul(&scale), y: y.mul(&scale), z: denominator.mul(&z1) };
    point.select(&base.neg().to_sum(), z2.is_zero().into())
}
