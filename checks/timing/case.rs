//! One operation on secrets, in a form that all three checks can run.

use smaccel::{Engine, EngineBuilder, Error};
use smaccel_sm4::internals::Backend as Sm4Backend;

use crate::secrets::Secrets;

/// Where a case runs, and on how many items.
pub struct Setting {
    pub engine: Engine,
    pub sm4: Sm4Backend,
    pub items: usize,
}

impl Setting {
    pub fn new(builder: EngineBuilder, sm4: Sm4Backend, items: usize) -> Self {
        Self { engine: builder.build().unwrap(), sm4, items }
    }

    pub fn each<T>(&self, mut item: impl FnMut() -> T) -> Vec<T> {
        (0..self.items).map(|_| item()).collect()
    }
}

/// The operation, ready to run. It gives bytes that came from its secrets.
pub type Run<'s> = Box<dyn FnMut() -> Vec<u8> + 's>;

pub type Prepare = for<'s> fn(&Secrets, &'s Setting) -> Run<'s>;

pub type Case = (&'static str, Prepare);

/// Prepares a case, and lends it to `body` with the seed and the nonces chosen.
pub fn with_prepared<T>(
    prepare: Prepare,
    secrets: &Secrets,
    setting: &Setting,
    body: impl FnOnce(&mut Run<'_>) -> T,
) -> T {
    let mut run = prepare(secrets, setting);
    secrets.as_randomness(setting.items, || body(&mut run))
}

/// The bytes of every result that succeeded.
pub fn joined<T, B: AsRef<[u8]>>(results: Vec<Result<T, Error>>, bytes: impl Fn(T) -> B) -> Vec<u8> {
    let mut joined = Vec::new();
    results.into_iter().flatten().for_each(|result| joined.extend(bytes(result).as_ref()));
    assert!(!joined.is_empty(), "no item succeeded");
    joined
}
