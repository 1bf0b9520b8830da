//! `smaccel devices`.

use std::io::Write;

use anyhow::Result;
use smaccel::Engine;

pub fn list(output: &mut impl Write) -> Result<()> {
    let engine = Engine::new();
    for backend in engine.backends() {
        writeln!(output, "{:<8}{} ({})", backend.name, backend.description, backend.isa)?;
    }
    for missing in engine.missing_backends() {
        writeln!(output, "{:<8}missing: {}", missing.kind, missing.reason)?;
    }
    Ok(())
}
