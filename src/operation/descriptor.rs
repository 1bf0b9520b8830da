//! The registry: what is known of each operation without its type.

use std::ffi::CStr;

/// What an operation's declaration says of it.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    /// Its name in this code, its checks and its server route.
    pub name: &'static str,
    /// What schedulers and `smaccel speed` call it: its name, unless it was released under another.
    pub label: &'static str,
    /// Its entry in `kernels/entry_points.cuh`. Without one it is never offered a GPU.
    pub kernel: Option<&'static CStr>,
    /// The items that one core runs side by side.
    pub lanes: usize,
    /// Whether items, results or the operation itself hold a secret.
    pub holds_secrets: bool,
    /// Whether a batch needs a fresh seed.
    pub draws_nonces: bool,
}

impl Descriptor {
    pub(crate) const fn named(name: &'static str) -> Self {
        Self { name, label: name, kernel: None, lanes: 1, holds_secrets: true, draws_nonces: false }
    }
}

/// Every operation. A generic one comes once for each of its types, and SM4 once for each mode.
pub fn operations() -> impl Iterator<Item = Descriptor> {
    crate::ops::descriptors()
}

/// Panics unless each operation either has `what` or is excused, by its name and with a reason. An excuse that is not
/// needed panics too.
#[track_caller]
pub fn assert_all_covered(what: &str, has_it: impl Fn(&Descriptor) -> bool, excuses: &[(&str, &str)]) {
    let lacking: Vec<_> =
        operations().filter(|operation| !has_it(operation)).map(|operation| operation.name).collect();
    for name in &lacking {
        let is_excused = excuses.iter().any(|(excused, reason)| excused == name && !reason.is_empty());
        assert!(is_excused, "{name} lacks {what}: add one, or say why it needs none");
    }
    for (name, _) in excuses {
        assert!(lacking.contains(name), "{name} needs no excuse for lacking {what}");
    }
}
