//! `serve` as an operator runs it: checks, signals, logs and memory.

use std::io::{BufRead, BufReader};

use smaccel_server::Client;
use smaccel_server::proto::{Item, Mode, Operation, Request};

use crate::folder::{Folder, succeeds};
use crate::service::{Process, serve};

const CONFIG: &str = "audit.file = 'audit.jsonl'
    clients.app = { token_file = 'token', grants = [{ operations = ['sm2-generate', 'sm4-encrypt'] }] }";
const TOKEN: &str = "a-token-of-sufficient-length";

fn configured() -> Folder {
    let folder = Folder::new();
    folder.write("config", CONFIG);
    folder.write("token", TOKEN);
    folder
}

async fn client(address: &str, token: &str) -> Client {
    Client::builder().token(token).connect(&format!("http://{address}")).await.unwrap()
}

fn signal(folder: &Folder, server: &Process, name: &str) {
    let mut kill = folder.command("sh", "-c");
    kill.arg(format!("kill -{name} {}", server.0.id()));
    succeeds(kill);
}

fn generate() -> Request {
    Request::new(Operation::Sm2Generate, "", vec![Item::default()])
}

#[test]
fn check_validates_and_writes_nothing() {
    let folder = configured();
    assert_eq!(folder.text("serve --config config --check"), "the configuration is valid\n");
    assert_eq!(folder.names(), ["config", "token"]);
    folder.write("config", CONFIG.replace("'audit.jsonl'", "'absent/audit.jsonl'"));
    folder.fails(2, "serve --config config --check", "audit");
    folder.write("token", "short");
    folder.fails(2, "serve --config config --check", "at least 16");
}

#[tokio::test]
async fn sighup_reloads_and_a_bad_file_changes_nothing() {
    let (folder, next) = (configured(), "the-next-token-of-the-app");
    let (mut server, address) = serve(&folder, "--config config");
    let mut log = BufReader::new(server.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    for (token, logged) in [(next, "reloaded"), ("short", "at least 16")] {
        folder.write("token", token);
        signal(&folder, &server, "HUP");
        assert!(log.any(|line| line.contains(logged)));
        client(&address, next).await.call(generate()).await.unwrap();
        client(&address, TOKEN).await.call(generate()).await.unwrap_err();
    }
}

#[tokio::test]
async fn a_log_that_nobody_reads_stops_nothing() {
    let folder = configured();
    let (mut server, address) = serve(&folder, "--config config --log debug");
    let client = client(&address, TOKEN).await;
    // Their lines fill the pipe, and then the log's own buffer.
    let requests = futures_util::stream::repeat(Request::new(Operation::Sm2Generate, "", Vec::new()));
    let mut responses = client.stream(futures_util::StreamExt::take(requests, 6000)).await.unwrap();
    for _ in 0..6000 {
        responses.message().await.unwrap().unwrap();
    }
    signal(&folder, &server, "TERM");
    assert!(tokio::task::spawn_blocking(move || server.0.wait().unwrap().success()).await.unwrap());
}

#[tokio::test]
async fn denials_get_few_lines() {
    let folder = configured();
    folder.write("config", CONFIG.replace("audit.file = 'audit.jsonl'", ""));
    let ((mut server, address), began) = (serve(&folder, "--config config"), std::time::Instant::now());
    let (client, denied) = (client(&address, TOKEN).await, Request::new(Operation::Sm2Sign, "", Vec::new()));
    futures_util::future::join_all((0..1000).map(|_| client.call(denied.clone()))).await;
    let most = 20.0 + 20.0 * began.elapsed().as_secs_f64();
    signal(&folder, &server, "TERM");
    let log = BufReader::new(server.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!((1.0..=most).contains(&(log.filter(|line| line.contains("denied")).count() as f64)));
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[tokio::test]
async fn idle_streams_give_their_memory_back() {
    use futures_util::{StreamExt, stream};

    let folder = configured();
    let (server, address) = serve(&folder, "--config config");
    let resident_mib = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.0.id())).unwrap();
        let kib = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB"));
        kib.unwrap().parse::<u64>().unwrap() >> 10
    };
    let item = Item { key: vec![1; 16].into(), data: vec![0; 4_000_000].into(), ..Item::default() };
    let request = Request { mode: Mode::Ecb.into(), ..Request::new(Operation::Sm4Encrypt, "", vec![item]) };
    let (client, mut idle) = (client(&address, TOKEN).await, Vec::new());
    for _ in 0..64 {
        let mut responses =
            client.stream(stream::iter([request.clone()]).chain(stream::pending())).await.unwrap();
        assert_eq!(responses.message().await.unwrap().unwrap().answers[0].data.len(), 4_000_000);
        idle.push(responses);
    }
    for _ in 0..100 {
        if resident_mib() < 128 {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    panic!("64 idle streams hold {} MiB", resident_mib());
}
