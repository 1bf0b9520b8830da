//! Launches every kernel on one class of secrets, for `checks/counters.py` and `checks/sanitize`.

use smaccel::interop::Profile;
use smaccel::sm2::{PreparedPublicKey, PrivateKey};
use smaccel::{Engine, ops};
use smaccel_sm4::internals::Backend as Sm4Backend;

use crate::case::{Setting, with_prepared};
use crate::common::on_gpu;
use crate::secrets::{Class, Secrets};
use crate::{sm2, sm4, sm9};

/// A whole block, and part of a warp in the next.
const ITEMS: usize = 150;

/// The kernels that take no secret, apart from the two that run in the device's self-test.
fn launch_public(engine: &Engine) -> bool {
    let (key, message) = (PrivateKey::from_bytes(&[1; 32]).expect("it is in range"), b"pay 42");
    let (public, signature) = (key.public_key(), key.sign_deterministic(message));
    let (prepared, profile) = (PreparedPublicKey::new(public), Profile::Standard);
    let encoded = (public.to_bytes(), profile.sm2_identity(), message, signature.to_der(), profile);
    let verdicts = [
        engine.run(&ops::Sm2VerifyPrepared::new(), &[(&prepared, message, &signature); ITEMS]),
        engine.run(&ops::Sm2VerifyWire::new(), &vec![encoded; ITEMS]),
    ];
    verdicts.iter().flatten().all(Result::is_ok)
}

pub fn launch_all(class: Class) -> bool {
    let start = std::time::Instant::now();
    let setting = Setting::new(on_gpu().threads(1), Sm4Backend::best(), ITEMS);
    eprintln!("the GPU opened and passed its self-test in {:.2?}", start.elapsed());
    for (_, prepare) in [sm2::CASES, sm9::CASES, sm4::CASES].concat() {
        with_prepared(prepare, &Secrets(class), &setting, |run| run());
    }
    let verified = launch_public(&setting.engine);
    let gpu = setting.engine.backends().remove(1);
    eprintln!("{} ran {} items; fault: {:?}", gpu.description, gpu.items, gpu.fault);
    verified && gpu.fault.is_none()
}
