//! The Miller loop's lines for a point of G2 that is paired again and again.

use alloc::vec;
use alloc::vec::Vec;

use bytemuck::Zeroable;
use zeroize::Zeroize;

use super::fq::{Base, Fq, Q};
use super::fq2::Fq2;
use super::g2::G2;
use super::line::{LineWalk, MonicLine, STEPS};
use super::point::Affine;
use crate::field::{Coords, Ring, invert_nonzero};
use crate::isa::Isa;
use crate::items::PerLane;
use crate::multiply::precomputed::{Budget, Precomputed};
use crate::wiped::Wiped;

/// One monic line for each step: 9,856 bytes.
pub struct StoredLines(pub(crate) Wiped<MonicLine<Fq>>);

impl StoredLines {
    pub fn new(point: &G2) -> Self {
        Self::of_lanes::<Fq>(*point, 1).remove(0)
    }

    pub fn of_each(isa: Isa, points: &[G2]) -> PerLane<Self> {
        across_lanes!(isa, Q, points.len(), |F, items| {
            Self::of_lanes::<F>(Affine::pack(&points[items.clone()]), items.len())
        })
    }

    fn of_lanes<F: Base>(point: Affine<Fq2<F>>, count: usize) -> PerLane<Self> {
        let mut walk = LineWalk::new(point);
        let lines = Wiped(STEPS.iter().map(|&step| walk.next(step)).collect());
        let mut inverses = Wiped(lines.iter().map(|line| line.w3).collect());
        invert_nonzero(&mut inverses, &mut vec![Fq2::zeroed(); STEPS.len()]);

        let mut stored: PerLane<Self> =
            (0..count).map(|_| Self(Wiped(Vec::with_capacity(STEPS.len())))).collect();
        for (line, inverse) in lines.iter().zip(inverses.iter()) {
            let monic = MonicLine { w0: line.w0.mul(inverse), w2: line.w2.mul(inverse) };
            for (stored, line) in stored.iter_mut().zip(monic.unpack(count)) {
                stored.0.0.push(line);
            }
        }
        stored
    }

    /// The lines as the kernels read them.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

/// A point of G2 that stores its lines when it is paired often.
pub struct FixedArgument {
    point: G2,
    lines: Precomputed<StoredLines>,
}

impl FixedArgument {
    pub const fn new(point: G2, budget: &'static Budget) -> Self {
        Self { point, lines: Precomputed::new(budget) }
    }

    pub fn point(&self) -> &G2 {
        &self.point
    }

    pub fn lines(&self) -> &StoredLines {
        self.lines.force(|| StoredLines::new(&self.point))
    }

    /// Counts `uses`, and returns the lines if they exist or are now worth storing.
    pub fn lines_after_uses(&self, uses: u32) -> Option<&StoredLines> {
        self.lines.after_uses(uses, || StoredLines::new(&self.point))
    }
}

impl Drop for FixedArgument {
    fn drop(&mut self) {
        self.point.zeroize();
    }
}
