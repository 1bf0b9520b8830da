//! Runs the known-answer files of `tests/vectors/`, or of the folder that `SMACCEL_VECTORS` names.
//!
//! Each case runs as single calls, then on every backend both alone and in the middle of a mixed batch. SM4's
//! cases run in the same ways on each of its CPU back ends, and on the kernels. No case is skipped.

mod common;
mod interop_cases;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use common::{BACKENDS, SM4_ROUTES, Sm4Route, assert_ran_on_its_own_backend, say};
use interop_cases::{Case, Outputs, Route, Runner, keys, sm2, sm3, sm4, sm9};
use serde_json::Value;
use smaccel::Error;

/// The code for a case, or the name of what it asks for.
fn runner(algorithm: &str, case: &Case<'_>) -> Result<Runner, String> {
    Ok(match (algorithm, case.text("op")) {
        ("sm2_sign", _) => sm2::sign,
        ("sm2_encrypt", _) => sm2::encrypt,
        ("sm2_exchange", _) => sm2::exchange,
        ("sm3", Some("sm3")) => sm3::digest,
        ("sm3", Some("kdf")) => sm3::kdf,
        ("sm3", Some("hmac")) => sm3::hmac,
        ("sm2_keys", _) => keys::sm2,
        ("sm9_keys", _) => keys::sm9,
        ("sm3", Some(other)) => return Err(format!("sm3 with op {other}")),
        ("sm9_pairing", _) => sm9::group,
        ("sm9_keygen", _) => sm9::keygen,
        ("sm9_sign", _) => sm9::sign,
        ("sm9_kem", _) => sm9::kem,
        ("sm9_encrypt" | "sm9_encrypt_gmssl", _) => sm9::encrypt,
        ("sm9_exchange", _) => sm9::exchange,
        _ => return Err(algorithm.into()),
    })
}

/// Why this result fails the case, if it does.
fn failure(result: Result<Outputs, Error>, case: &Case<'_>) -> Option<String> {
    match (result, case.text("result") == Some("valid")) {
        (Ok(outputs), true) if outputs.iter().all(|(field, _)| !case.has(field)) => {
            Some("has nothing to compare".into())
        }
        (Ok(outputs), true) => {
            let wrong = outputs.iter().find(|(field, bytes)| case.has(field) && case.bytes(field) != *bytes);
            wrong.map(|(field, bytes)| format!("gives {field} = {}", hex::encode(bytes)))
        }
        (Ok(_), false) => Some("is accepted".into()),
        (Err(error), true) => Some(format!("is refused: {error}")),
        (Err(_), false) => None,
    }
}

fn read(path: &Path) -> Value {
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

#[test]
fn known_answers() {
    let folder = std::env::var_os("SMACCEL_VECTORS").map_or("vectors".into(), PathBuf::from);
    let entries = std::fs::read_dir(&folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let paths = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|e| e == "json"));
    let files: BTreeMap<String, Value> =
        paths.map(|path| (path.file_stem().unwrap().display().to_string(), read(&path))).collect();

    let (mut runnable, mut ciphers) = (Vec::new(), Vec::new());
    for (name, file) in &files {
        for test in file["tests"].as_array().unwrap_or_else(|| panic!("{name}.json has no list of tests")) {
            let case = Case(test);
            let algorithm = test["algorithm"].as_str().or(file["algorithm"].as_str()).unwrap_or(name);
            match runner(algorithm, &case) {
                _ if algorithm == "sm4" => ciphers.push((name, case)),
                Ok(runner) => runnable.push((name, case, runner)),
                Err(what) => panic!("{name}.json {} asks for {what}, which is unknown", test["id"]),
            }
        }
    }

    let failures_of = |(number, (name, case, runner)): (usize, &(&String, Case<'_>, Runner))| {
        // A key file is not read on a backend.
        let backends = BACKENDS.iter().filter(|_| !case.has("format") || case.has("ct") || case.has("sig"));
        let batches = backends.flat_map(|backend| [Route::alone(backend), Route::mixed(backend, number)]);
        let describe = |route: Route<'_>| {
            failure(runner(case, &route), case)
                .map(|why| format!("{name}.json {} ({}), {route}: {why}", case.0["id"], case.0["comment"]))
        };
        batches.chain([Route::Single]).filter_map(describe).collect::<Vec<_>>()
    };
    let names: Vec<&str> = BACKENDS.iter().map(|backend| &*backend.name).collect();
    let threads = std::thread::available_parallelism().unwrap().get();
    let share =
        |thread| runnable.iter().enumerate().skip(thread).step_by(threads).flat_map(failures_of).collect();
    let mut failures: Vec<String> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|thread| scope.spawn(move || share(thread))).collect();
        workers.into_iter().flat_map(|worker| -> Vec<String> { worker.join().unwrap() }).collect()
    });

    say(&format!("ran {} cases as single calls and on {}", runnable.len(), names.join(", ")));
    let failures_on = |route: &Sm4Route| {
        let mut failures = Vec::new();
        for (name, case) in &ciphers {
            let single = route.engine.gpus().is_empty().then(|| sm4::modes(case, route.backend));
            let batches = [true, false].into_iter().filter(|_| sm4::packet_mode(case).is_some());
            let batches =
                batches.map(|shares_key| sm4::packets(case, &route.engine, route.backend, shares_key));
            let wrong = single.into_iter().chain(batches).filter_map(|result| failure(result, case));
            failures
                .extend(wrong.map(|why| format!("{name}.json {} on {}: {why}", case.0["id"], route.name)));
        }
        let status = route.engine.backends().pop().unwrap();
        assert!(status.fault.is_none() && (status.items > 0 || ciphers.len() < 10), "{status:?}");
        say(&format!("ran {} SM4 cases with {}", ciphers.len(), route.name));
        failures
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = SM4_ROUTES.iter().map(|route| scope.spawn(|| failures_on(route))).collect();
        failures.extend(workers.into_iter().flat_map(|worker| worker.join().unwrap()));
    });
    assert!(runnable.len() + ciphers.len() > 0, "{} has no cases", folder.display());
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
    BACKENDS.iter().for_each(|backend| assert_ran_on_its_own_backend(&backend.engine));
}
