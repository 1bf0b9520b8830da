//! One client cannot hurt another.

use smaccel_server::proto::{Item, Mode, Operation, Request, Status};
use smaccel_server::tonic::Code;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;

use crate::raw::{CALL, CHECK, Raw, STREAM, WATCH, ending, framed, post};
use crate::rig::{Conversation, Rig, ask, data, from};

const GREEDY: &str = "the-greedy-client's-token";
const VERIFIED: &str = "smaccel_batch_items_total{operation=\"sm9-verify\",key=\"fleet\"}";
const ABANDONED: &str = "smaccel_abandoned_items_total{operation=\"sm9-verify\",key=\"fleet\"}";
const FLOOD: usize = 60_000;

/// The anonymous client is the modest one.
async fn shared(more: &str) -> Rig {
    let grants =
        "[{ operations = ['sm2-generate', 'sm4-encrypt'] }, { key = 'fleet', operations = ['sm9-verify'] }]";
    let config = format!(
        "keys.fleet = {{ kind = 'sm9-sign', file = 'master' }}
        clients.greedy.token_file = 'token'\nclients.greedy.grants = {grants}
        clients.modest = {{ anonymous = true, grants = {grants} }}\n{more}"
    );
    Rig::new(&config, &[("token", GREEDY.as_bytes()), ("master", &[0x17; 32])]).await
}

fn signed() -> Item {
    let key = smaccel::sm9::sign::MasterKey::from_bytes(&[0x17; 32]).unwrap().extract(b"meter").unwrap();
    Item { signature: key.sign(b"").to_der().into(), ..from("meter", data("")) }
}

fn verify(count: usize) -> Request {
    Request::new(Operation::Sm9Verify, "fleet", vec![signed(); count])
}

fn greedy(path: &str) -> http::request::Builder {
    post(path).header("authorization", format!("Bearer {GREEDY}"))
}

async fn reading(rig: &Rig, name: &str) -> f64 {
    rig.metrics().await.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap()
}

#[tokio::test]
async fn a_lone_item_overtakes_a_flood_which_stops_when_it_is_cancelled() {
    let rig = shared(&format!("limits = {{ items = {FLOOD}, message_bytes = 16_000_000 }}")).await;
    let flood = Raw::connect(rig.address).await.open(greedy(CALL), framed(&verify(FLOOD)), true).await;
    rig.wait_for_metric(VERIFIED, |items| items > 0.0).await;
    ask(&rig.client().await, Operation::Sm9Verify, "fleet", signed()).await;
    drop(flood);
    rig.wait_for_metric(ABANDONED, |items| items > 0.0).await;
    assert!(reading(&rig, VERIFIED).await < FLOOD as f64);
}

#[tokio::test]
async fn work_stops_when_its_deadline_passes() {
    let rig = shared(&format!("limits = {{ items = {FLOOD}, message_bytes = 16_000_000 }}")).await;
    let raw = Raw::connect(rig.address).await;
    for path in [CALL, STREAM] {
        let (_, status) = raw.call(greedy(path).header("grpc-timeout", "100m"), framed(&verify(FLOOD))).await;
        assert_eq!(status.code(), Code::DeadlineExceeded);
    }
    rig.wait_for_metric("smaccel_queue_items{operation=\"sm9-verify\",key=\"fleet\"}", |items| items == 0.0)
        .await;
    assert!(reading(&rig, VERIFIED).await < FLOOD as f64);
    for (timeout, code) in [("1H", Code::Ok), ("99999999H", Code::Ok), ("1", Code::InvalidArgument)] {
        assert_eq!(
            raw.call(greedy(CALL).header("grpc-timeout", timeout), framed(&verify(1))).await.1.code(),
            code
        );
    }
}

#[tokio::test]
async fn a_client_gets_most_of_each_limit_and_not_all() {
    let rig = shared("limits = { streams = 8, connections = 8, message_bytes = 1_000_000, items = 1, memory_bytes = 8_000_000 }").await;
    let mut held = Vec::new();
    for _ in 0..6 {
        let client = rig.client_with(GREEDY).await;
        held.push((Conversation::open(&client, false).await.unwrap(), client));
    }
    let refused = |status: Option<smaccel_server::tonic::Status>| status.unwrap().message().to_owned();
    assert!(refused(Conversation::open(&held[0].1, false).await.err()).contains("8 calls"));
    assert!(refused(rig.client_with(GREEDY).await.call(verify(1)).await.err()).contains("8 connections"));
    ask(&rig.client().await, Operation::Sm2Generate, "", data("")).await;
    drop(held);
    rig.wait_for_metric("smaccel_client_in_use{client=\"greedy\",limit=\"connections\"}", |count| {
        count == 0.0
    })
    .await;

    let item = Item { key: vec![0; 16].into(), ..data(vec![0; 960_000]) };
    let large = Request { mode: Mode::Ecb.into(), ..Request::new(Operation::Sm4Encrypt, "", vec![item]) };
    let (raw, mut stalled) = (Raw::connect(rig.address).await, Vec::new());
    for _ in 0..5 {
        stalled.push(raw.open(greedy(STREAM), framed(&large)[..9].into(), false).await);
    }
    rig.wait_for_metric("smaccel_in_use{limit=\"memory_bytes\"}", |bytes| bytes > 4_800_000.0).await;
    assert!(raw.call(greedy(CALL), framed(&large)).await.1.message().contains("no memory"));
    assert_eq!(rig.client().await.call(large).await.unwrap().answers[0].status(), Status::Ok);
}

#[tokio::test]
async fn a_client_leaves_room_in_a_queue() {
    let rig = shared("limits = { items = 20_000, queue_items = 40_000 }").await;
    let mut flood = Conversation::open(&rig.client_with(GREEDY).await, false).await.unwrap();
    flood.requests.send(verify(20_000)).unwrap();
    assert_eq!(flood.say(verify(20_000)).await.status(), Status::Busy);
    ask(&rig.client().await, Operation::Sm9Verify, "fleet", signed()).await;
}

#[tokio::test]
async fn a_rate_holds_back_only_its_client() {
    let rig = shared("clients.greedy.items_per_second = 1").await;
    let greedy = rig.client_with(GREEDY).await;
    assert_eq!(greedy.call(verify(100)).await.unwrap().answers.len(), 100);
    assert!(greedy.call(verify(1)).await.unwrap_err().message().contains("1 items a second"));
    ask(&rig.client().await, Operation::Sm2Generate, "", data("")).await;
    assert_eq!(reading(&rig, "smaccel_refusals_total{reason=\"items_per_second\"}").await, 1.0);
}

#[tokio::test]
async fn silent_sockets_lock_nobody_out() {
    let rig = shared("limits = { connections = 4, unauthenticated_connections = 8 }").await;
    let mut early = Conversation::open(&rig.client_with(GREEDY).await, false).await.unwrap();
    let mut silent = Vec::new();
    for _ in 0..100 {
        silent.push(TcpStream::connect(rig.address).await.unwrap());
    }
    assert_eq!(Raw::connect(rig.address).await.call(post(CHECK), framed(&())).await.1.code(), Code::Ok);
    ask(&rig.client().await, Operation::Sm2Generate, "", data("")).await;
    assert_eq!(early.say(verify(1)).await.status(), Status::Ok);
    assert_eq!(silent[0].read(&mut [0]).await.unwrap(), 0);
    assert!(reading(&rig, "smaccel_refusals_total{reason=\"unauthenticated_connections\"}").await > 90.0);
}

#[tokio::test]
async fn the_oldest_health_watch_makes_room() {
    for (limit, open) in [(8, 8.0), (256, 32.0)] {
        let rig = shared(&format!("limits.auxiliary_calls = {limit}")).await;
        let (raw, mut watches) = (Raw::connect(rig.address).await, Vec::new());
        for _ in 0..60 {
            watches.push(raw.open(post(WATCH), framed(&()), true).await.0);
        }
        assert_eq!(ending(watches.remove(0)).await.1.code(), Code::Unavailable);
        rig.wait_for_metric("smaccel_refusals_total{reason=\"auxiliary_calls\"}", |count| {
            count == 60.0 - open
        })
        .await;
        assert_eq!(reading(&rig, "smaccel_in_use{limit=\"auxiliary_calls\"}").await, open);
        assert_eq!(raw.call(post(CHECK), framed(&())).await.1.code(), Code::Ok);
    }
}
