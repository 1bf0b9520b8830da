//! Every registered operation has a scenario, a timing case and the kernel that it names, or says why not. The
//! program's tests ask the same of speed rows, and the server's of routes.

#![allow(dead_code, reason = "the scenarios and the timing check use more of their modules than this does")]

#[path = "../checks/timing/case.rs"]
mod case;
mod common;
mod scenarios;
#[path = "../checks/timing/secrets.rs"]
mod secrets;
#[path = "../checks/timing/sm2.rs"]
mod timing_sm2;
#[path = "../checks/timing/sm4.rs"]
mod timing_sm4;
#[path = "../checks/timing/sm9.rs"]
mod timing_sm9;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use case::{Setting, with_prepared};
use scenarios::Fleet;
use secrets::{Class, Secrets};
use smaccel::internals::{assert_all_covered, operations};
use smaccel::scheduler::{Batch, Load, Placement, Scheduler};
use smaccel::{Engine, EngineBuilder};
use smaccel_sm4::internals::Backend as Sm4Backend;

struct Recorder(Arc<Mutex<BTreeSet<&'static str>>>);

impl Scheduler for Recorder {
    fn place(&self, batch: &Batch, _: &[Load]) -> Placement {
        self.0.lock().unwrap().insert(batch.operation);
        Placement::on(0)
    }
}

/// The names of the operations that `body` really runs on the engine that it builds.
fn operations_run_by(body: impl FnOnce(EngineBuilder)) -> BTreeSet<&'static str> {
    let labels = Arc::default();
    body(Engine::builder().cpu_only().threads(1).scheduler(Recorder(Arc::clone(&labels))));
    let labels = labels.lock().unwrap();
    operations()
        .filter(|operation| labels.contains(operation.label))
        .map(|operation| operation.name)
        .collect()
}

#[test]
fn every_operation_has_a_scenario() {
    let run = operations_run_by(|builder| {
        let (engine, fleet) = (builder.build().unwrap(), Fleet::new(3, false, [1; 32]));
        scenarios::all().for_each(|scenario| drop(scenario(&fleet, &engine)));
    });
    assert_all_covered("a scenario", |operation| run.contains(operation.name), &[]);
}

#[test]
fn every_operation_on_secrets_has_a_timing_case() {
    let run = operations_run_by(|builder| {
        let setting = Setting::new(builder, Sm4Backend::best(), 2);
        for (_, prepare) in [timing_sm2::CASES, timing_sm4::CASES, timing_sm9::CASES].concat() {
            with_prepared(prepare, &Secrets(Class::Random), &setting, |run| run());
        }
    });
    assert_all_covered(
        "a timing case",
        |operation| !operation.holds_secrets || run.contains(operation.name),
        &[],
    );
}

#[test]
fn the_kernels_are_those_that_operations_name() {
    let entries = include_str!("../kernels/entry_points.cuh").lines();
    let listed = entries.filter_map(|line| line.trim().strip_prefix("KERNEL(")?.split(',').next());
    let named = operations().filter_map(|operation| operation.kernel?.to_str().ok());
    assert_eq!(listed.collect::<BTreeSet<_>>(), named.collect());
}

/// Users' schedulers match on these.
#[test]
fn schedulers_still_see_the_released_names() {
    let released = "sm2-keygen sm2-sign sm2-verify sm2-encrypt sm2-decrypt sm2-exchange-message sm2-exchange-respond
        sm2-exchange-key sm9-sign-keygen sm9-enc-keygen sm9-exchange-keygen sm9-sign sm9-verify sm9-encap sm9-decap
        sm9-encrypt sm9-decrypt sm9-exchange-message sm9-exchange-respond sm9-exchange-key sm9-pairing sm9-g1-mul
        sm9-g2-mul sm9-gt-mul sm9-g1-mul-fixed sm9-g2-mul-fixed sm9-gt-mul-fixed sm4-ecb sm4-cbc-encrypt
        sm4-cbc-decrypt sm4-ctr sm4-gcm sm4-xts";
    for label in released.split_whitespace() {
        assert!(operations().any(|operation| operation.label == label), "{label}");
    }
}

/// Otherwise one could pass for another in the tests above. A scheduler counts ECB's directions as one, and GCM's.
#[test]
fn no_two_operations_share_a_label() {
    let mut labels = BTreeSet::new();
    let repeated = operations().filter(|operation| !labels.insert(operation.label));
    assert_eq!(
        repeated.map(|operation| operation.name).collect::<Vec<_>>(),
        ["sm4-ecb-decrypt", "sm4-gcm-decrypt"]
    );
}
