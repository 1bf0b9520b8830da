//! The field for batches. Some lanes, such as NEON's two, beat the scalar multiplier on one core and lose on
//! another, so they are timed once.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use smaccel_curve::internals::Isa;
use smaccel_curve::internals::sm2::{Point, Scalar, lanes, mul_each};

const TRIALS: usize = 3;

pub fn batch_isa() -> Isa {
    static CHOSEN: LazyLock<Isa> = LazyLock::new(|| {
        Isa::for_batches(|candidates| {
            let count = lanes(candidates[0]).max(lanes(candidates[1]));
            faster(candidates, |isa| time_multiples(isa, count))
        })
    });
    *CHOSEN
}

fn time_multiples(isa: Isa, count: usize) -> Duration {
    let (bases, scalars) = (vec![Point::GENERATOR; count], vec![Scalar::ONE; count]);
    let start = Instant::now();
    black_box(mul_each(isa, &bases, black_box(&scalars)));
    start.elapsed()
}

/// Compares the best of several alternating trials, so that one interruption decides nothing.
fn faster<T: Copy>(candidates: [T; 2], mut time: impl FnMut(T) -> Duration) -> T {
    let mut best = [Duration::MAX; 2];
    for trial in 0..2 * TRIALS {
        best[trial % 2] = best[trial % 2].min(time(candidates[trial % 2]));
    }
    candidates[usize::from(best[1] < best[0])]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_trial_decides() {
        for (trials, winner) in [([5, 4, 5, 900, 5, 900], "neon"), ([900, 6, 5, 6, 900, 6], "portable")] {
            let mut trials = trials.into_iter().map(Duration::from_micros);
            assert_eq!(faster(["portable", "neon"], |_| trials.next().unwrap()), winner);
        }
    }
}
