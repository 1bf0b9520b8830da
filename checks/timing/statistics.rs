//! Times the code that valgrind cannot run, on fixed and on random secrets, by the method of dudect (Reparaz,
//! Balasch and Verbauwhede, 2017).

use std::time::{Duration, Instant};

use smaccel_curve::internals::sm2::lanes;
use smaccel_curve::internals::{Isa, MAX_LANES, Role};
use smaccel_sm4::internals::Backend as Sm4Backend;

use crate::case::{Case, Setting, with_prepared};
use crate::common::{isas, lacking, on_cpu};
use crate::secrets::{Class, Secrets};
use crate::{planted, sm2, sm4, sm9};

/// Beyond this value of Welch's t, the two classes differ.
const LEAK: f64 = 10.0;

/// Interrupts lengthen some runs, so the test is repeated on these fastest fractions of them.
const CROPS: [f64; 4] = [0.25, 0.5, 0.75, 0.95];

const MIN_SAMPLES: usize = 500;

fn sample((_, prepare): Case, setting: &Setting) -> (Class, f64) {
    let class = [Class::Fixed, Class::Random][getrandom::u32().unwrap() as usize % 2];
    with_prepared(prepare, &Secrets(class), setting, |run| {
        let start = Instant::now();
        std::hint::black_box(run());
        (class, start.elapsed().as_nanos() as f64)
    })
}

/// The mean of a class's times, and that mean's variance.
fn mean_of(samples: &[(Class, f64)], class: Class) -> (f64, f64) {
    let times: Vec<f64> = samples.iter().filter(|sample| sample.0 == class).map(|sample| sample.1).collect();
    let count = times.len() as f64;
    let mean = times.iter().sum::<f64>() / count;
    (mean, times.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / (count * (count - 1.0)))
}

/// Prints a row, and says whether the classes differ.
fn leaks(case: Case, backend: &str, setting: &Setting, duration: Duration) -> bool {
    let (start, mut samples) = (Instant::now(), Vec::new());
    while start.elapsed() < duration || samples.len() < MIN_SAMPLES {
        samples.push(sample(case, setting));
    }
    samples.sort_by(|a, b| a.1.total_cmp(&b.1));
    let tests = CROPS.map(|crop| {
        let kept = &samples[..(crop * samples.len() as f64) as usize];
        let [fixed, random] = [Class::Fixed, Class::Random].map(|class| mean_of(kept, class));
        // A class that has all the fastest runs to itself leaves the other no mean. A wider crop shows that.
        ((fixed.0 - random.0).abs() / (fixed.1 + random.1).sqrt()).max(0.0)
    });
    let (t, median) = (tests.into_iter().fold(0.0, f64::max), samples[samples.len() / 2].1 / 1e3);
    let (name, items, count, verdict) =
        (case.0, setting.items, samples.len(), if t > LEAK { "  LEAK" } else { "" });
    println!("{name:26}{backend:13}{items:6}{count:9}{median:11.1}{t:7.1}{verdict}");
    t > LEAK
}

/// Times each case that `names` has, or all, for `duration`.
pub fn check(duration: Duration, names: &[&str]) -> bool {
    let setting = |isa, sm4, items| Setting::new(on_cpu(isa).threads(1), sm4, items);
    let is_clean = |cases: &[Case], backend: &str, setting: Setting| {
        let chosen = cases.iter().filter(|case| names.is_empty() || names.contains(&case.0));
        chosen.filter(|&&case| leaks(case, backend, &setting, duration)).count() == 0
    };
    println!("{:26}{:13}{:>6}{:>9}{:>11}{:>7}", "case", "back end", "items", "samples", "median µs", "t");
    let mut passed =
        leaks(planted::BRANCH, Isa::best().name(), &setting(Isa::best(), Sm4Backend::best(), 1), duration);
    if !passed {
        println!("the planted leak was MISSED: give it more seconds, or a quieter machine");
    }
    let curves = [sm2::CASES, sm9::CASES].concat();
    for isa in isas(|role| matches!(role, Role::General | Role::Batches)) {
        // A field of one lane runs the same code for a group as for one item.
        for items in [1, MAX_LANES].into_iter().filter(|&items| items == 1 || lanes(isa) > 1) {
            passed &= is_clean(&curves, isa.name(), setting(isa, Sm4Backend::best(), items));
        }
    }
    for (name, backend) in Sm4Backend::all() {
        match backend {
            Some(backend) => passed &= is_clean(sm4::CASES, name, setting(Isa::best(), backend, 16)),
            None => lacking(name, "this CPU lacks its instructions"),
        }
    }
    passed
}
