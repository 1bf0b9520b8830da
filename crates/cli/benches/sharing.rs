//! What one client of `smaccel serve` feels of another, of reloads and of the audit trail. It needs Linux.
//!
//! `cargo bench -p smaccel-cli --bench sharing` measures. `cargo test` runs each part once, at a small size.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use smaccel::sm9::sign::MasterKey;
use smaccel_server::Client;
use smaccel_server::proto::{Item, Mode, Operation, Request, Status};
use tempfile::TempDir;
use tokio::task::JoinSet;
use tokio::time::sleep;

const SECRET: [u8; 32] = [0x17; 32];
const CLIENTS: [&str; 2] = ["the-flooding-client", "the-waiting-client"];
const GRANTS: &str =
    "[{ key = 'fleet', extract_prefix = '', operations = ['sm9-verify'] }, { operations = ['sm4-encrypt'] }]";

struct Server {
    process: Child,
    address: String,
    _folder: TempDir,
}

impl Server {
    fn start(more: &str) -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
        let mut config = format!("keys.fleet = {{ kind = 'sm9-sign', file = 'master' }}\n{more}\n");
        for name in CLIENTS {
            write(name, name.as_bytes());
            config += &format!("clients.{name} = {{ token_file = '{name}', grants = {GRANTS} }}\n");
        }
        write("master", &SECRET);
        write("config", config.as_bytes());
        let mut command = Command::new(env!("CARGO_BIN_EXE_smaccel"));
        command.args("serve --config config --listen 127.0.0.1:0".split(' ')).current_dir(&folder);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, address: line.replace("listening on ", "http://"), _folder: folder }
    }

    async fn client(&self, index: usize) -> Client {
        Client::builder().token(CLIENTS[index]).connect(&self.address).await.unwrap()
    }

    fn mib(&self, field: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let kib = status.lines().find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB"));
        kib.unwrap().parse::<u64>().unwrap() >> 10
    }

    /// Keeps `depth` calls open until the tasks are dropped, and counts the items that succeed and that do not.
    async fn flood(&self, request: &Request, depth: usize) -> (JoinSet<()>, Arc<[AtomicU64; 2]>) {
        let (client, mut tasks, counts) =
            (self.client(0).await, JoinSet::new(), Arc::<[AtomicU64; 2]>::default());
        for _ in 0..depth {
            let (client, request, counts) = (client.clone(), request.clone(), Arc::clone(&counts));
            tasks.spawn(async move {
                loop {
                    let answers = client.call(request.clone()).await.unwrap_or_default().answers;
                    let succeeded = answers.iter().filter(|answer| answer.status() == Status::Ok).count();
                    counts[0].fetch_add(succeeded as u64, Relaxed);
                    counts[1].fetch_add((request.items.len() - succeeded) as u64, Relaxed);
                }
            });
        }
        (tasks, counts)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn verifications(count: usize) -> Request {
    let signature = MasterKey::from_bytes(&SECRET).unwrap().extract(b"meter").unwrap().sign(b"").to_der();
    let item = Item { identity: Some("meter".into()), signature: signature.into(), ..Item::default() };
    Request::new(Operation::Sm9Verify, "fleet", vec![item; count])
}

async fn lone_verification(samples: usize) {
    let server = Server::start("");
    let (client, request) = (server.client(1).await, verifications(1));
    for (setting, depth) in [("alone", 0), ("behind ten requests of 4,096", 10)] {
        let (_flood, mut waits) = (server.flood(&verifications(4096), depth).await, Vec::new());
        for _ in 0..samples {
            sleep(Duration::from_millis(23)).await;
            let began = Instant::now();
            assert_eq!(client.call(request.clone()).await.unwrap().answers[0].status(), Status::Ok);
            waits.push(began.elapsed());
        }
        waits.sort();
        println!(
            "a lone SM9 verification, {setting}: median {:.1?}, longest {:.1?}",
            waits[samples / 2],
            waits[samples - 1]
        );
    }
}

async fn idle_streams(count: usize, rest: Duration) {
    let server = Server::start("");
    let item = Item { key: vec![1; 16].into(), data: vec![0; (4 << 20) - 64].into(), ..Item::default() };
    let request = Request { mode: Mode::Ecb.into(), ..Request::new(Operation::Sm4Encrypt, "", vec![item]) };
    let mut clients = Vec::new();
    for _ in 0..10 {
        clients.push(server.client(0).await);
    }
    let open = async |index: usize| {
        let requests = stream::iter([request.clone()]).chain(stream::pending());
        let mut responses = clients[index % clients.len()].stream(requests).await.unwrap();
        assert_eq!(responses.message().await.unwrap().unwrap().answers[0].status(), Status::Ok);
        responses
    };
    let idle: Vec<_> = stream::iter(0..count).map(open).buffer_unordered(64).collect().await;
    sleep(rest).await;
    let (now, peak) = (server.mib("VmRSS:"), server.mib("VmHWM:"));
    println!("{} idle streams that each carried 4 MiB: {now} MiB, after a peak of {peak}", idle.len());
}

async fn reloads(count: usize) {
    let mut server = Server::start("audit.file = 'audit.jsonl'");
    let (_flood, counts) = server.flood(&verifications(16), 8).await;
    let (log, id) = (server.process.stderr.take().unwrap(), server.process.id() as libc::pid_t);
    let reloading = tokio::task::spawn_blocking(move || {
        let mut lines = BufReader::new(log).lines().map(Result::unwrap);
        for _ in 0..count {
            // SAFETY: it only signals the child, which is not yet reaped.
            unsafe { libc::kill(id, libc::SIGHUP) };
            assert!(lines.any(|line| line.contains("reloaded")));
            std::thread::sleep(Duration::from_millis(30));
        }
    });
    reloading.await.unwrap();
    println!(
        "{count} reloads under load: {} items succeeded, and {} failed",
        counts[0].load(Relaxed),
        counts[1].load(Relaxed)
    );
}

async fn extraction(time: Duration) {
    for (items, depth) in [(1024, 8), (1, 64)] {
        let identity =
            |number| Item { identity: Some(format!("meter-{number:08}").into()), ..Item::default() };
        let request = Request::new(Operation::Sm9Extract, "fleet", (0..items).map(identity).collect());
        for (setting, more) in [("off", ""), ("on", "audit.file = 'audit.jsonl'")] {
            let server = Server::start(more);
            let (_flood, counts) = server.flood(&request, depth).await;
            sleep(time / 4).await;
            let before = counts[0].load(Relaxed);
            sleep(time).await;
            let rate = (counts[0].load(Relaxed) - before) as f64 / time.as_secs_f64();
            println!("extraction, {items} a request, audit trail {setting}: {rate:.0} keys a second");
        }
    }
}

#[tokio::main]
async fn main() {
    let is_measuring = std::env::args().any(|argument| argument == "--bench");
    let size = |full: usize| if is_measuring { full } else { 2 };
    let time = Duration::from_millis(if is_measuring { 4000 } else { 50 });
    lone_verification(size(100)).await;
    idle_streams(size(300), time).await;
    reloads(size(100)).await;
    extraction(time).await;
}
