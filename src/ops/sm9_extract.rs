use std::fmt;

use smaccel_sm9::{MasterKey, Scheme, UserKey};

use crate::Input;
use crate::operation::{Described, Payload, operation};

/// [`MasterKey::extract`] for each identity, in any of the three schemes.
///
/// ```
/// use smaccel::{Engine, ops, sm9};
///
/// let master = sm9::encrypt::MasterKey::generate();
/// let keys = Engine::new().run(&ops::Sm9Extract::new(&master), &["meter-1", "meter-2"]);
/// assert_eq!(keys[1], master.extract(b"meter-2"));
/// ```
pub struct Sm9Extract<S: Scheme> {
    pub(crate) master: MasterKey<S>,
}

impl<S: Scheme> Sm9Extract<S> {
    /// The operation, with a copy of `master`.
    pub fn new(master: &MasterKey<S>) -> Self {
        Self { master: master.clone() }
    }
}

operation!(Sm9Extract<S: Scheme>, &'a [u8] => UserKey<S>);

impl<S: Scheme, I: AsRef<[u8]> + Sync> Input<Sm9Extract<S>> for I {
    fn item(&self) -> &[u8] {
        self.as_ref()
    }
}

impl<S: Scheme> Described for Sm9Extract<S> {
    fn name(&self) -> &'static str {
        S::EXTRACTION
    }

    fn payload<'a>(&self, identity: Self::Item<'a>) -> Payload<'a> {
        Payload::new(identity, &[], 0)
    }
}

impl<S: Scheme> Clone for Sm9Extract<S> {
    fn clone(&self) -> Self {
        Self::new(&self.master)
    }
}

impl<S: Scheme> fmt::Debug for Sm9Extract<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Sm9Extract").field("master", &self.master).finish()
    }
}
