//! A day in the life of an IoT cloud: enrol a fleet, verify its readings, command it, and agree session keys.
//!
//! `cargo run --release --example iot_fleet [DEVICES]`, with `--features cuda` for a GPU. One engine plays the
//! cloud and all the devices.

mod common;

use std::process::ExitCode;

use common::{Result, all, confirm, stage};
use smaccel::sm9::encrypt::{Cipher, Ciphertext};
use smaccel::sm9::{encrypt, exchange, sign};
use smaccel::{Engine, ops};

const CLOUD: &str = "cloud.example";
const SESSION_KEY_LEN: usize = 16;

/// Both sides fix it. The default, the stream cipher, would leak commands to anyone who saw which a device accepts.
const CIPHER: Cipher = Cipher::Sm4Cbc;

fn main() -> ExitCode {
    common::run("devices", |engine, count| {
        let devices: Vec<String> = (0..count).map(|number| format!("meter-{number:07}")).collect();
        verify_readings(engine, &devices)?;
        send_commands(engine, &devices)?;
        agree_session_keys(engine, &devices)
    })
}

fn verify_readings(engine: &Engine, devices: &[String]) -> Result<()> {
    let master = sign::MasterKey::generate();
    let keys =
        all(stage(engine, "enrol for signing", || engine.run(&ops::Sm9Extract::new(&master), devices)))?;

    let mut readings: Vec<String> =
        (0..devices.len()).map(|number| format!("{} kWh", 1 + number % 977)).collect();
    let to_sign: Vec<_> = keys.iter().zip(&readings).collect();
    let signatures = all(stage(engine, "sign readings", || {
        engine.run(&ops::Sm9Sign::new(master.public_key()), &to_sign)
    }))?;

    // Someone on the network lowers a few bills.
    let forged: Vec<usize> = (0..devices.len()).step_by(devices.len().div_ceil(5)).collect();
    forged.iter().for_each(|&number| readings[number] = "0 kWh".into());

    let received: Vec<_> = (0..devices.len()).map(|i| (&devices[i], &readings[i], &signatures[i])).collect();
    let verdicts =
        stage(engine, "verify readings", || engine.run(&ops::Sm9Verify::new(master.public_key()), &received));
    let refused: Vec<usize> = (0..devices.len()).filter(|&number| verdicts[number].is_err()).collect();
    confirm(refused == forged, &format!("caught all {} forged readings, and refused no other", forged.len()))
}

fn send_commands(engine: &Engine, devices: &[String]) -> Result<()> {
    let master = encrypt::MasterKey::generate();
    let keys =
        all(stage(engine, "enrol for encryption", || engine.run(&ops::Sm9Extract::new(&master), devices)))?;

    let commands: Vec<_> =
        devices.iter().map(|device| (device, format!("{device}: report every 15 minutes"))).collect();
    let sent = all(stage(engine, "encrypt commands", || {
        engine.run(&ops::Sm9Encrypt::new(master.public_key()).with_cipher(CIPHER), &commands)
    }))?;

    let receive = |i: usize| {
        Ok((&keys[i], &devices[i], Ciphertext::from_bytes_with_cipher(&sent[i].to_bytes(), CIPHER)?))
    };
    let received = all((0..devices.len()).map(receive).collect())?;
    let opened = all(stage(engine, "decrypt commands", || engine.run(&ops::Sm9Decrypt::new(), &received)))?;
    let intact = opened.iter().zip(&commands).all(|(opened, (_, command))| opened == command.as_bytes());
    confirm(intact, "every device read its own command")
}

fn agree_session_keys(engine: &Engine, devices: &[String]) -> Result<()> {
    let master = exchange::MasterKey::generate();
    let (public, cloud_key) = (master.public_key(), master.extract(CLOUD.as_bytes())?);
    let keys =
        all(stage(engine, "enrol for exchange", || engine.run(&ops::Sm9Extract::new(&master), devices)))?;

    let initiators =
        all(stage(engine, "cloud initiates", || engine.run(&ops::Sm9Initiate::new(public), devices)))?;

    let hellos: Vec<_> = (0..devices.len())
        .map(|i| (&keys[i], &devices[i], CLOUD, initiators[i].point(), SESSION_KEY_LEN))
        .collect();
    let responders =
        all(stage(engine, "devices respond", || engine.run(&ops::Sm9Respond::new(public), &hellos)))?;

    let replies = initiators.into_iter().zip(&responders);
    let replies = replies
        .map(|(initiator, responder)| (initiator, &cloud_key, CLOUD, responder.point(), SESSION_KEY_LEN))
        .collect();
    let finished =
        all(stage(engine, "cloud finishes", || engine.run_owned(&ops::Sm9Finish::new(public), replies)))?;

    let mut agreed = 0;
    for (cloud, device) in finished.into_iter().zip(responders) {
        let (session_key, confirmation) = cloud.confirm(device.confirmation())?;
        agreed += usize::from(device.confirm(&confirmation)? == session_key);
    }
    confirm(agreed == devices.len(), "every device and the cloud confirmed the same session key")
}
