//! Generates the messages and the client from the `.proto`, with no `protoc`.

use std::error::Error;
use std::path::PathBuf;

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(["smaccel.proto"], ["proto"])?;
    std::fs::write(
        PathBuf::from(std::env::var("OUT_DIR")?).join("descriptors"),
        descriptors.encode_to_vec(),
    )?;
    tonic_prost_build::configure()
        .build_server(false)
        .codec_path("crate::buffers::SizingCodec")
        .bytes(".")
        .skip_debug([".smaccel.v1.Item", ".smaccel.v1.Answer"])
        .compile_fds(descriptors)?;
    Ok(())
}
