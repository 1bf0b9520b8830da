//! The configuration of `--dev`, with its keys in files, so that seeds can be made for them and findings replayed.

use std::path::PathBuf;

use smaccel::sm3::{Digest, Sm3};
use smaccel::{Engine, KeystreamPool};
use smaccel_server::{Config, StartError};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

const DEV_CONFIG: &str = include_str!("../../crates/server/src/dev.toml");

pub struct ServerFolder {
    folder: TempDir,
    pub dev_config: String,
}

/// The secret of the key of this name.
pub fn secret(name: &str) -> Vec<u8> {
    let mut secret = Sm3::digest(name).to_vec();
    // Below the order of either curve.
    secret[0] &= 0x7F;
    secret.truncate(if name.starts_with("sm4") { 16 } else { 32 });
    secret
}

pub fn engine() -> Engine {
    Engine::builder().cpu_only().threads(1).build().unwrap()
}

pub fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

impl ServerFolder {
    pub fn create() -> Self {
        let mut created = Self { folder: tempfile::tempdir().unwrap(), dev_config: String::new() };
        for line in DEV_CONFIG.replace("67_108_864", &KeystreamPool::CAPACITIES.start().to_string()).lines() {
            created.dev_config += &match line.split_once(" = { kind") {
                Some((name, rest)) => {
                    created.write(name, hex::encode(secret(name)).as_bytes());
                    format!("{name} = {{ file = {name:?}, kind{rest}\n")
                }
                None => format!("{line}\n"),
            };
        }
        created
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }

    /// Whatever address `text` has, the result has a free port on loopback.
    pub fn load(&self, text: &[u8]) -> Result<Config, StartError> {
        Ok(Config::load(self.write("config", text))?.listen_on(([127, 0, 0, 1], 0).into()))
    }
}
