//! `serve` and `load`, as processes on loopback.

use std::io::{BufRead, BufReader, Read};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::Value;
use smaccel::interop::KeyFile;
use smaccel::sm2::{PublicKey, Signature};
use smaccel_server::Client;
use smaccel_server::proto::{Item, Operation, Request};

use crate::folder::{Folder, PARTNERS, installed, succeeds};
use crate::sm2::with_keys;

const TOKEN: &str = "a-token-of-sufficient-length";

const CONFIG: &str = "
keys.signer = { kind = 'sm2', file = 'key' }
clients.app = { token_file = 'token', grants = [{ key = 'signer', operations = ['sm2-sign', 'public-key'] }] }
";

/// It is killed on drop.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// The server, and its address.
pub fn serve(folder: &Folder, options: &str) -> (Process, String) {
    let mut command = folder.smaccel(&format!("serve --listen 127.0.0.1:0 {options}"));
    let (mut child, mut line) =
        (command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(), String::new());
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
    (Process(child), line.trim().strip_prefix("listening on ").unwrap().to_owned())
}

fn configured() -> Folder {
    let folder = with_keys();
    folder.write("token", TOKEN);
    folder.write("config", CONFIG);
    folder
}

#[test]
fn the_dev_server_bears_every_load() {
    let folder = Folder::new();
    let (_server, address) = serve(&folder, "--dev");
    for load in
        ["sm9-verify", "sm9-extract", "sm2-verify", "sm2-sign", "sm4-gcm", "sm4-ctr --key sm4-ctr-prepared"]
    {
        let shape = "--size 65536 --items 4 --connections 2 --depth 2 --seconds 1 --json";
        let report: Value =
            serde_json::from_slice(&folder.ok(&format!("load {load} --address http://{address} {shape}")))
                .unwrap();
        assert!(
            report["items_per_sec"].as_f64() > Some(0.0)
                && report["p99_ms"].as_f64() >= report["p50_ms"].as_f64()
        );
    }
    folder.fails(2, &format!("load sm4-ctr --key sm4-gcm --address http://{address}"), "one mode");
    // No interface has this address.
    folder.fails(2, "serve --dev --listen 192.0.2.1:0", "beyond loopback");
}

#[test]
fn load_notices_a_wrong_answer() {
    let folder = configured();
    folder.write("config", CONFIG.replace("file = 'key'", "file = 'key', identity = 'not the default'"));
    let (_server, address) = serve(&folder, "--config config");
    let load =
        format!("load sm2-sign --key signer --token-file token --seconds 1 --address http://{address}");
    folder.fails(1, &load, "is wrong");
}

#[test]
fn sigterm_drains_and_no_secret_is_logged() {
    let folder = configured();
    let (mut server, address) = serve(&folder, "--config config --log trace");
    let load =
        format!("load sm2-sign --key signer --seconds 1 --rate 100 --items 4 --address http://{address}");
    folder.ok(&format!("{load} --token-file token"));
    folder.fails(2, &load, "known token");

    assert!(
        folder.command("sh", "-c").arg(format!("kill -TERM {}", server.0.id())).status().unwrap().success()
    );
    let mut log = String::new();
    server.0.stderr.take().unwrap().read_to_string(&mut log).unwrap();
    assert!(
        server.0.wait().unwrap().success()
            && log.contains("drained")
            && log.contains("operation=\"sm2-sign\""),
        "{log}"
    );
    let secret = folder.text("sm2 convert --key key --format hex");
    assert!(!log.contains(TOKEN) && !log.contains(secret.trim()));
}

#[test]
#[ignore = "needs Python's grpcio"]
fn python_calls_the_service_with_health_and_reflection() {
    let folder = Folder::new();
    let (_server, address) = serve(&folder, "--dev");
    let proto = concat!(env!("CARGO_MANIFEST_DIR"), "/../server/proto");
    let mut generate = folder
        .command(&installed("python/bin/python"), "-m grpc_tools.protoc --python_out=. --grpc_python_out=.");
    generate.args(["-I", proto, "smaccel.proto"]);
    succeeds(generate);
    let mut call = folder.command(&installed("python/bin/python"), "");
    call.args([format!("{PARTNERS}/grpc_client.py"), address]).env("PYTHONPATH", folder.path(""));
    succeeds(call);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs HAProxy"]
async fn behind_haproxy_a_killed_replica_costs_only_retries() {
    const CALLS: usize = 6000;
    let folder = configured();
    let [(first, first_address), (_second, second_address)] =
        [(); 2].map(|()| serve(&folder, "--config config"));
    let front = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    // The manual's configuration, on free ports.
    let manual = include_str!("../../../../docs/service.md")
        .split("```haproxy")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let addresses = [
        ("127.0.0.1:50050", &front),
        ("127.0.0.1:50051", &first_address),
        ("127.0.0.1:50052", &second_address),
    ];
    let lines = manual.lines().map(|line| match addresses.iter().find(|(shown, _)| line.contains(shown)) {
        Some((shown, real)) => line.replace(shown, real) + "\n",
        None => format!("{line}\n"),
    });
    folder.write("haproxy.cfg", lines.collect::<String>());
    let _proxy = Process(
        folder.command("/usr/sbin/haproxy", "-db -f haproxy.cfg").stderr(Stdio::null()).spawn().unwrap(),
    );
    assert!((0..500).any(|_| {
        TcpStream::connect(&front).inspect_err(|_| std::thread::sleep(Duration::from_millis(20))).is_ok()
    }));

    let key: PublicKey = KeyFile::parse(&folder.read("pub")).unwrap().key().unwrap();
    let client = Client::builder().token(TOKEN).connect(&format!("http://{front}")).await.unwrap();
    let (started, mut callers) = (Arc::new(AtomicUsize::new(0)), tokio::task::JoinSet::new());
    for _ in 0..64 {
        let (client, started) = (client.clone(), Arc::clone(&started));
        callers.spawn(async move {
            let mut retries = 0;
            while let number @ ..CALLS = started.fetch_add(1, SeqCst) {
                let item = Item { data: number.to_string().into(), ..Item::default() };
                let response = loop {
                    match client.call(Request::new(Operation::Sm2Sign, "signer", vec![item.clone()])).await {
                        Ok(response) => break response,
                        Err(status) => assert!(retries < 100, "{status}"),
                    }
                    retries += 1;
                    tokio::time::sleep(Duration::from_millis(50)).await;
                };
                key.verify(&item.data, &Signature::from_der(&response.answers[0].data).unwrap()).unwrap();
            }
            retries
        });
    }
    while started.load(SeqCst) < CALLS / 3 {
        std::thread::yield_now();
    }
    // Stopping it first makes sure that it has calls in hand.
    assert!(
        folder.command("sh", "-c").arg(format!("kill -STOP {}", first.0.id())).status().unwrap().success()
    );
    std::thread::sleep(Duration::from_millis(200));
    drop(first);
    assert!(callers.join_all().await.into_iter().sum::<usize>() > 0, "no call was cut off");
}

#[test]
fn the_server_reads_keys_as_the_program_does() {
    let folder = configured();
    let configure = |kind: &str, key: &[u8]| {
        folder.write("doubtful", key);
        folder.write("config", format!("keys.doubtful = {{ kind = '{kind}', file = 'doubtful' }}{CONFIG}"));
    };
    let (digits, der) = ("7".repeat(64), folder.ok("sm2 convert --key key --format der"));
    for (kind, key, cause) in [
        ("sm2", &digits.as_bytes()[..32], "perhaps an SM4 key"),
        ("sm9-sign", &digits.as_bytes()[..55], "too short"),
        ("sm2", &der[..32], "cut short"),
        ("sm2", include_bytes!("../reports/wrong-key-kind/p256.pem"), "P-256"),
        ("sm9-sign", include_bytes!("../reports/sm9-gmssl2-key/master-public.pem"), "GmSSL 2"),
        ("sm4-gcm", b"k3Yq7wPz9LmN2xR\n", "newline"),
        ("sm4-gcm", &digits.as_bytes()[..30], "16 bytes"),
    ] {
        configure(kind, key);
        folder.fails(2, "serve --config config --listen 127.0.0.1:0", cause);
    }
    for (kind, key, doubt) in [
        ("sm2", &digits.as_bytes()[..60], "leading zeros"),
        ("sm9-sign", &digits.as_bytes()[..60], "leading zeros"),
        ("sm2", include_bytes!("../reports/tjfoc-compressed-public-key/pub.hex"), "tjfoc"),
        ("sm4-gcm", b"0123456789abcdef\r\n", "half of an SM4 key"),
    ] {
        configure(kind, key);
        let (mut server, _) = serve(&folder, "--config config --log warn");
        let line = BufReader::new(server.0.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        assert!(line.contains("WARN") && line.contains(doubt) && line.contains("doubtful"), "{line}");
    }
}
