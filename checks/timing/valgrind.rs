//! Runs every case under valgrind, which reports each branch and address that a secret decides.

use smaccel_base::internals::memcheck;
use smaccel_curve::internals::{Isa, MAX_LANES, Role};
use smaccel_sm4::internals::Backend as Sm4Backend;

use crate::case::{Case, Setting, with_prepared};
use crate::common::{lacking, on_cpu};
use crate::secrets::{Class, Secrets};
use crate::{planted, sm2, sm4, sm9};

/// The leaks in preparing and running a case.
fn leaks_of((name, prepare): Case, setting: &Setting) -> usize {
    let before = memcheck::leaks();
    let mut output = with_prepared(prepare, &Secrets(Class::Random), setting, |run| run());
    assert!(memcheck::is_secret(&mut output), "{name} shows no secret: run this under valgrind, on x86-64");
    memcheck::leaks() - before
}

/// One item and a full group take different code.
fn is_clean(cases: &[Case], isa: Isa, sm4: Sm4Backend, backend: &str) -> bool {
    let mut is_clean = true;
    for items in [1, MAX_LANES] {
        let setting = Setting::new(on_cpu(isa).threads(2), sm4, items);
        assert!([&setting.engine.backends()[0].isa, sm4.key(&[0; 16]).unwrap().isa()].contains(&backend));
        for &case in cases.iter().filter(|&&case| leaks_of(case, &setting) > 0) {
            println!("LEAK in {} of {items} on {backend}", case.0);
            is_clean = false;
        }
    }
    println!("{backend}: {} cases, {}", cases.len(), if is_clean { "no leak" } else { "LEAKS" });
    is_clean
}

pub fn check() -> bool {
    let (mut passed, curves) = (true, [sm2::CASES, sm9::CASES].concat());
    for (name, role, isa) in Isa::all() {
        match isa {
            _ if role == Role::Comparison => {}
            Some(isa) => passed &= is_clean(&curves, isa, Sm4Backend::best(), name),
            None if name.starts_with("avx512") => {
                println!("{name}: valgrind cannot run it; `statistics` times it")
            }
            None => lacking(name, "this CPU lacks its instructions"),
        }
    }
    for (name, backend) in Sm4Backend::all() {
        match backend {
            Some(backend) => passed &= is_clean(sm4::CASES, Isa::PORTABLE, backend, name),
            None => lacking(name, "valgrind hides its instructions, or this CPU lacks them"),
        }
    }

    println!("valgrind must report the planted leaks:");
    let setting = Setting::new(on_cpu(Isa::PORTABLE), Sm4Backend::best(), 1);
    for case in [planted::BRANCH, planted::LOOKUP] {
        let is_found = leaks_of(case, &setting) > 0;
        println!("{}: {}", case.0, if is_found { "found" } else { "MISSED" });
        passed &= is_found;
    }
    passed
}
