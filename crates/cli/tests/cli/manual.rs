//! The manual's Python client, run as it is printed.

use crate::folder::{Folder, installed, succeeds};
use crate::service::serve;

const PAGE: &str = include_str!("../../../../docs/service.md");

const CONFIG: &str = "
keys.tunnel = { kind = 'sm4-gcm', file = 'key' }
clients.billing = { token_file = 'billing.token', grants = [{ key = 'tunnel', operations = ['sm4-encrypt', 'sm4-decrypt'] }] }
";

fn block(language: &str, holding: &str) -> &'static str {
    let mut blocks = PAGE.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    blocks.find(|block| block.contains(holding)).unwrap()
}

#[test]
#[ignore = "needs Python's grpcio, and OpenSSL"]
fn the_python_client_runs_with_and_without_tls() {
    let folder = Folder::new();
    folder.write("key", "5a".repeat(16));
    folder.write("billing.token", "a-token-of-sufficient-length\r\nthe-token-that-it-replaces\r\n");
    folder.write("wrong.token", "a-token-that-no-client-has");
    folder.write("smaccel.proto", include_str!("../../../server/proto/smaccel.proto"));
    folder.write("client.py", block("python", "CryptoStub"));
    let python = |arguments: &str| {
        let mut command = folder.command(&installed("python/bin/python"), arguments);
        command.env("no_grpc_proxy", "127.0.0.1");
        command
    };
    let generate = block("sh", "grpc_tools").lines().find(|line| line.contains("grpc_tools.protoc")).unwrap();
    succeeds(python(generate.strip_prefix("python ").unwrap()));
    succeeds(python("-m ruff check --isolated --no-cache client.py"));
    succeeds(folder.command(
        "openssl",
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=kms -keyout tls.key -out tls.crt \
         -addext subjectAltName=IP:127.0.0.1",
    ));

    for (tls, trust) in [("", ""), ("tls = { certificate = 'tls.crt', key = 'tls.key' }", "--ca tls.crt")] {
        folder.write("config", format!("{CONFIG}{tls}"));
        let (_server, address) = serve(&folder, "--config config");
        let output = succeeds(python(&format!("client.py {address} billing.token {trust}")));
        assert_eq!(String::from_utf8(output).unwrap(), block("text", "STATUS_FAILED_CHECK"));
        let refused = python(&format!("client.py {address} wrong.token {trust}")).output().unwrap();
        assert!(!refused.status.success() && refused.stderr.starts_with(b"UNAUTHENTICATED"), "{refused:?}");
    }
}
