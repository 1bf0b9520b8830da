use std::net::SocketAddr;
use std::time::Duration;

use smaccel::Engine;
use smaccel_server::proto::{Answer, Item, Operation, Request, Response, Status};
use smaccel_server::tonic::Streaming;
use smaccel_server::{Client, Config, Reloader, Server, StartError};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

const ANY_PORT: &str = "127.0.0.1:0";

pub struct Rig {
    pub address: SocketAddr,
    pub stop: oneshot::Sender<()>,
    pub stopped: JoinHandle<()>,
    pub folder: TempDir,
    pub reloader: Reloader,
}

fn folder_with(text: &str, files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files.iter().chain([&("config", text.as_bytes())]) {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

async fn bind_in(folder: &TempDir, address: &str) -> Result<Server, StartError> {
    Server::bind(Config::load(folder.path().join("config"))?.listen_on(address.parse().unwrap()), engine())
        .await
}

pub async fn bind(text: &str, files: &[(&str, &[u8])], address: &str) -> Result<Server, StartError> {
    bind_in(&folder_with(text, files), address).await
}

fn engine() -> Engine {
    Engine::builder().cpu_only().build().unwrap()
}

impl Rig {
    pub async fn dev() -> Self {
        let server = Server::bind(Config::dev().listen_on(ANY_PORT.parse().unwrap()), engine()).await;
        Self::run(server.unwrap(), folder_with("", &[]))
    }

    pub async fn new(text: &str, files: &[(&str, &[u8])]) -> Self {
        let folder = folder_with(text, files);
        Self::run(bind_in(&folder, ANY_PORT).await.unwrap(), folder)
    }

    fn run(server: Server, folder: TempDir) -> Self {
        let ((stop, stopping), address, reloader) = (oneshot::channel(), server.address(), server.reloader());
        Self {
            address,
            stop,
            stopped: tokio::spawn(server.run(async { _ = stopping.await })),
            folder,
            reloader,
        }
    }

    /// Writes these files, of which the configuration is `config`, and reloads.
    pub async fn reload(&self, files: &[(&str, &[u8])]) -> Result<(), StartError> {
        for (name, bytes) in files {
            std::fs::write(self.folder.path().join(name), bytes).unwrap();
        }
        let path = self.folder.path().join("config");
        self.reloader.reload(|| Ok(Config::load(path)?.listen_on(ANY_PORT.parse().unwrap()))).await
    }

    pub async fn client(&self) -> Client {
        Client::builder().connect(&format!("http://{}", self.address)).await.unwrap()
    }

    pub async fn client_with(&self, token: &str) -> Client {
        Client::builder().token(token).connect(&format!("http://{}", self.address)).await.unwrap()
    }

    pub async fn metrics(&self) -> String {
        http1(self.address, "GET /metrics HTTP/1.0\r\n\r\n").await
    }

    pub async fn wait_for_metric(&self, name: &str, is_reached: impl Fn(f64) -> bool) {
        for _ in 0..1500 {
            let text = self.metrics().await;
            if text.lines().filter_map(|line| line.strip_prefix(name)?.trim().parse().ok()).any(&is_reached) {
                return;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        panic!("{name} was not reached:\n{}", self.metrics().await);
    }
}

/// The whole response.
pub async fn http1(address: SocketAddr, request: &str) -> String {
    let (mut stream, mut text) = (tokio::net::TcpStream::connect(address).await.unwrap(), String::new());
    stream.write_all(request.as_bytes()).await.unwrap();
    stream.read_to_string(&mut text).await.unwrap();
    text
}

pub fn data(bytes: impl AsRef<[u8]>) -> Item {
    Item { data: bytes.as_ref().to_vec().into(), ..Item::default() }
}

pub fn from(identity: &'static str, item: Item) -> Item {
    Item { identity: Some(identity.into()), ..item }
}

pub async fn ask(client: &Client, operation: Operation, key: &str, item: Item) -> Answer {
    let answer = client.call(Request::new(operation, key, vec![item])).await.unwrap().answers.remove(0);
    assert_eq!(answer.status(), Status::Ok, "{operation:?}: {answer:?}");
    answer
}

pub async fn statuses(client: &Client, request: Request) -> Vec<Status> {
    client.call(request).await.unwrap().answers.iter().map(Answer::status).collect()
}

pub struct Conversation {
    pub requests: mpsc::UnboundedSender<Request>,
    pub responses: Streaming<Response>,
}

impl Conversation {
    pub async fn open(client: &Client, is_exchange: bool) -> Result<Self, smaccel_server::tonic::Status> {
        let (requests, mut outgoing) = mpsc::unbounded_channel();
        let outgoing = futures_util::stream::poll_fn(move |context| outgoing.poll_recv(context));
        let responses =
            if is_exchange { client.exchange(outgoing).await } else { client.stream(outgoing).await }?;
        Ok(Self { requests, responses })
    }

    pub async fn say(&mut self, request: Request) -> Response {
        self.requests.send(request).unwrap();
        self.responses.message().await.unwrap().unwrap()
    }
}
