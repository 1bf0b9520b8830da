//! [smaccel](https://docs.rs/smaccel) as a gRPC service, and its client. `proto/smaccel.proto` is the contract, and
//! `smaccel serve` runs it.
//!
//! ```
//! use smaccel_server::proto::{Item, Operation, Request, Status};
//! use smaccel_server::{Client, Config, Server};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let server = Server::bind(Config::dev().listen_on("127.0.0.1:0".parse()?), smaccel::Engine::new()).await?;
//! let address = format!("http://{}", server.address());
//! tokio::spawn(server.run(std::future::pending()));
//!
//! let client = Client::builder().connect(&address).await?;
//! let items = vec![Item { data: "pay 42".into(), ..Item::default() }];
//! let response = client.call(Request::new(Operation::Sm2Sign, "sm2", items)).await?;
//! assert_eq!(response.answers[0].status(), Status::Ok);
//! # Ok(()) }
//! ```

#![forbid(unsafe_code)]

pub mod proto;

mod access;
mod account;
mod activity;
mod audit;
mod auxiliary;
mod budget;
mod buffers;
mod calls;
mod client;
mod codec;
mod config;
mod connection;
mod framing;
mod keys;
mod limits;
mod lobby;
mod metrics;
mod operations;
mod refusal;
mod reload;
mod routes;
mod server;
mod session;
mod setup;
mod step;
mod throttle;
mod tls;
mod usage;

pub use client::{Client, ClientBuilder};
pub use config::{Config, StartError};
pub use reload::Reloader;
pub use server::Server;
pub use tonic;

/// No lock here guards anything that a panic could leave half done.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
