//! Compiles `kernels/`: to a fatbin for the `cuda` feature, and for the host in this workspace's tests.

use std::env;
use std::path::PathBuf;
use std::process::{Command, exit};

/// Pairs of a virtual architecture and the code made from it: machine code for the A100's family and the H100, and PTX
/// for any other card from the T4 on. The A100's comes from that PTX, so the source is compiled only twice.
const DEFAULT_TARGETS: [(&str, &str); 3] =
    [("compute_75", "compute_75"), ("compute_75", "sm_80"), ("compute_90", "sm_90")];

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

    command
        .args(targets()?.iter().map(|(source, code)| format!("--generate-code=arch={source},code={code}")));

    let status = command.status().map_err(|error| {
        format!(
            "smaccel's `cuda` feature needs nvcc, and `{nvcc}` did not start: {error}.\n\
             Install a CUDA toolkit that is no newer than your driver, and put nvcc on PATH or name it in NVCC.\n\
             Without the feature, smaccel runs on the CPU and needs no toolkit."
        )
    })?;
    status.success().then_some(()).ok_or(format!("{nvcc} failed ({status}); its output is above"))
}

fn targets() -> Result<Vec<(String, String)>, String> {
    let Some(list) = setting("SMACCEL_CUDA_ARCH") else {
        return Ok(DEFAULT_TARGETS.map(|(source, code)| (source.into(), code.into())).into());
    };
    let architectures: Vec<u32> = list
        .split([',', ';'])
        .map(|name| name.trim().trim_start_matches("sm_").replace('.', "").parse())
        .collect::<Result<_, _>>()
        .map_err(|_| {
            format!("SMACCEL_CUDA_ARCH is {list:?}; it takes compute capabilities, such as \"80,90\"")
        })?;
    // Machine code for each architecture, and the newest one's PTX for later cards.
    let target = |kind: &str, number: &u32| (format!("compute_{number}"), format!("{kind}_{number}"));
    let ptx = architectures.iter().max().map(|newest| target("compute", newest));
    Ok(architectures.iter().map(|number| target("sm", number)).chain(ptx).collect())
}
