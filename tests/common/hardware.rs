//! What a test does about hardware that this machine lacks. The crates' own tests include this file too.

use std::io::Write;

/// Shorter names that `SMACCEL_REQUIRE` also takes.
const ALIASES: [(&str, &str); 2] = [("ifma", "avx512-ifma"), ("mulx", "mulx-adx")];

/// Writes past the test harness's capture.
pub fn say(line: &str) {
    std::io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}

/// Says that hardware is missing, or fails if `SMACCEL_REQUIRE` names it.
pub fn lacking(hardware: &str, reason: &str) {
    let required = std::env::var("SMACCEL_REQUIRE").unwrap_or_default();
    let is_required = required.split(',').any(|name| name == hardware || ALIASES.contains(&(name, hardware)));
    assert!(!is_required, "{hardware} is required, but {reason}");
    say(&format!("NOT RUN on {hardware}: {reason}"));
}

/// The back ends of a list that this CPU can run. The rest are [`lacking`].
pub fn present<T>(all: impl Iterator<Item = (&'static str, Option<T>)>) -> Vec<T> {
    let checked = |(name, backend): (&str, Option<T>)| {
        if backend.is_none() {
            lacking(name, "this CPU lacks its instructions");
        }
        backend
    };
    all.filter_map(checked).collect()
}
