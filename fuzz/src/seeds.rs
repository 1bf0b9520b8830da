//! A target's first inputs. Random bytes are never a point or DER.

use std::path::Path;

/// Writes the seeds to the folder that `fuzz/run` names. Replaying an input names none, and makes none.
pub fn plant(make: impl FnOnce() -> Vec<Vec<u8>>) {
    let Some(folder) = std::env::var_os("SMACCEL_FUZZ_SEEDS") else { return };
    for (number, seed) in make().iter().enumerate() {
        std::fs::write(Path::new(&folder).join(format!("seed-{number}")), seed).unwrap();
    }
}
