//! Launches every kernel on one class of secrets, for `checks/counters.py` and `checks/sanitize`.

use smaccel_sm4::internals::Backend as Sm4Backend;

use crate::case::{Setting, with_prepared};
use crate::common::on_gpu;
use crate::secrets::{Class, Secrets};
use crate::{sm2, sm4, sm9};

/// A whole block, and part of a warp in the next.
const ITEMS: usize = 150;

/// The two kernels that take no secret run in the device's self-test.
pub fn launch_all(class: Class) -> bool {
    let start = std::time::Instant::now();
    let setting = Setting::new(on_gpu().threads(1), Sm4Backend::best(), ITEMS);
    eprintln!("the GPU opened and passed its self-test in {:.2?}", start.elapsed());
    for (_, prepare) in [sm2::CASES, sm9::CASES, sm4::CASES].concat() {
        with_prepared(prepare, &Secrets(class), &setting, |run| run());
    }
    let gpu = setting.engine.backends().remove(1);
    eprintln!("{} ran {} items; fault: {:?}", gpu.description, gpu.items, gpu.fault);
    gpu.fault.is_none()
}
