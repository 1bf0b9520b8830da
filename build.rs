//! Compiles `kernels/`: to a fatbin for the `cuda` feature, and for the host in this workspace's tests.

use std::env;
use std::path::PathBuf;
use std::process::{Command, exit};

/// A100 and its successors in the same family, and H100.
const DEFAULT_ARCHITECTURES: &str = "80,90";

fn main() {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rustc-check-cfg=cfg(kernels)");
    if cfg!(any(feature = "cuda", feature = "test-hooks")) {
        println!("cargo::rustc-cfg=kernels");
    }
    if cfg!(feature = "cuda")
        && let Err(message) = build_fatbin()
    {
        eprintln!("error: {message}");
        exit(1);
    }
    #[cfg(feature = "test-hooks")]
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(2)
        .debug(false)
        .flag_if_supported("-fno-strict-aliasing")
        .define("SMACCEL_TEST_HOOKS", None)
        .file("kernels/host.cpp")
        .compile("smaccel_host_kernels");
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok()
}

fn build_fatbin() -> Result<(), String> {
    let fatbin =
        PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?).join("kernels.fatbin");
    if setting("DOCS_RS").is_some() {
        // Documentation is built without a toolkit, and never run.
        return std::fs::write(fatbin, []).map_err(|error| error.to_string());
    }
    let nvcc = setting("NVCC").unwrap_or_else(|| "nvcc".into());
    let mut command = Command::new(&nvcc);
    command.args(["--fatbin", "--std=c++17", "--threads=0", "kernels/device.cu", "-o"]).arg(fatbin);
    if cfg!(feature = "test-hooks") {
        command.arg("-DSMACCEL_TEST_HOOKS");
    }

    // Machine code for each architecture, and the newest one's PTX for later cards.
    let architectures = architectures()?;
    for architecture in &architectures {
        command.arg(format!("--generate-code=arch=compute_{architecture},code=sm_{architecture}"));
    }
    command.args(
        architectures
            .iter()
            .max()
            .map(|newest| format!("--generate-code=arch=compute_{newest},code=compute_{newest}")),
    );

    let status = command.status().map_err(|error| {
        format!(
            "smaccel's `cuda` feature needs nvcc, and `{nvcc}` did not start: {error}.\n\
             Install a CUDA toolkit that is no newer than your driver, and put nvcc on PATH or name it in NVCC.\n\
             Without the feature, smaccel runs on the CPU and needs no toolkit."
        )
    })?;
    status.success().then_some(()).ok_or(format!("{nvcc} failed ({status}); its output is above"))
}

fn architectures() -> Result<Vec<u32>, String> {
    let list = setting("SMACCEL_CUDA_ARCH").unwrap_or_else(|| DEFAULT_ARCHITECTURES.into());
    list.split([',', ';'])
        .map(|name| name.trim().trim_start_matches("sm_").replace('.', "").parse())
        .collect::<Result<_, _>>()
        .map_err(|_| {
            format!("SMACCEL_CUDA_ARCH is {list:?}; it takes compute capabilities, such as \"80,90\"")
        })
}
