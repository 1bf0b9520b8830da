//! An operation unlike any that is registered: sixteen lanes, and no kernel.

use smaccel_base::internals::Streams;
use smaccel_curve::internals::Isa;

use super::{assert_all_covered, operation, sealed};
use crate::cpu::{CpuOperation, Outcomes};
use crate::scheduler::Always;
use crate::{BackendKind, Engine};

operation! {
    /// Gives each item's first byte, and the size of the group that it ran in.
    #[derive(Default)]
    pub struct Wide {}

    new: without_shared_state,
    name: "wide",
    lanes: 16,
    item: (bytes: B as AsRef<[u8]>),
    output: (u8, usize),
}

impl sealed::Sealed for Wide {}

impl CpuOperation for Wide {
    fn run_lanes(&self, _: Isa, items: &[Self::Item<'_>], _: Streams<'_>) -> impl Outcomes<Self> {
        items.iter().map(|item| Ok((item[0], items.len())))
    }
}

#[test]
fn an_operation_without_a_kernel_runs_on_the_cpu_in_groups_of_its_own_width() {
    let builder = Engine::builder().threads(2).host_kernels();
    let engine = builder.scheduler(Always::new(BackendKind::Cuda)).build().unwrap();
    let items: Vec<_> = (0..165).map(|index| [index]).collect();
    let expected: Vec<_> = (0..165).map(|index| Ok((index, if index < 160 { 16 } else { 5 }))).collect();
    assert_eq!(engine.run(&Wide::new(), &items), expected);
    assert_eq!(engine.queue(Wide::new()).submit_many(items).wait(), Ok(expected));
    assert_eq!([0, 1].map(|backend| engine.backends()[backend].items), [330, 0]);
}

#[test]
#[should_panic(expected = "sm2-sign lacks a test")]
fn a_gap_with_no_excuse_fails() {
    assert_all_covered("a test", |operation| operation.name != "sm2-sign", &[]);
}

#[test]
#[should_panic(expected = "sm2-sign needs no excuse")]
fn an_excuse_with_no_gap_fails() {
    assert_all_covered("a test", |_| true, &[("sm2-sign", "it had none")]);
}
