use smaccel_server::proto::{Bytes, Item, Mode, Operation, Request, Status};
use smaccel_server::tonic::Code;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;

use crate::raw::{Raw, STREAM, framed, post};
use crate::rig::{Conversation, Rig, ask, data};

const MEMORY: &str = "smaccel_in_use{limit=\"memory_bytes\"}";
const STREAMS: &str = "smaccel_in_use{limit=\"streams\"}";

async fn limited(limits: &str) -> Rig {
    let clients =
        "clients.all = { anonymous = true, grants = [{ operations = ['sm2-generate', 'sm4-encrypt'] }] }";
    Rig::new(&format!("{clients}\nlimits = {{ {limits} }}"), &[]).await
}

fn generate(id: u64, count: usize) -> Request {
    Request { id, ..Request::new(Operation::Sm2Generate, "", vec![Item::default(); count]) }
}

#[tokio::test]
async fn each_limit_gives_its_status() {
    let rig = limited("message_bytes = 10000, items = 3, streams = 1, connections = 2").await;
    let client = rig.client().await;
    let large = Request::new(Operation::Sm2Generate, "", vec![data([0; 10_000])]);
    for (request, cause) in [(large, "at most 10000 bytes"), (generate(0, 4), "at most 3 items")] {
        let status = client.call(request).await.unwrap_err();
        assert!(status.code() == Code::ResourceExhausted && status.message().contains(cause), "{status}");
        assert_eq!(status.metadata().get("grpc-retry-pushback-ms").unwrap(), "-1");
    }

    let mut stream = Conversation::open(&client, false).await.unwrap();
    assert_eq!(stream.say(generate(7, 4)).await.status(), Status::TooLarge);
    assert_eq!(stream.say(generate(8, 3)).await.answers.len(), 3);
    assert!(client.call(generate(0, 1)).await.unwrap_err().message().contains("at most 1 calls"));
    let (second, third) = (rig.client().await, rig.client().await);
    assert!(
        second.call(generate(0, 1)).await.unwrap_err().metadata().get("grpc-retry-pushback-ms").is_none()
    );
    let status = third.call(generate(0, 1)).await.unwrap_err();
    assert!(
        status.code() == Code::ResourceExhausted && status.message().contains("2 connections"),
        "{status}"
    );
}

#[tokio::test]
async fn a_flood_is_refused_in_part_and_then_leaves_nothing_behind() {
    let rig = limited("items = 256, queue_items = 256").await;
    let mut stream = Conversation::open(&rig.client().await, false).await.unwrap();
    (0..200).for_each(|id| stream.requests.send(generate(id, 256)).unwrap());
    let mut statuses = Vec::new();
    for _ in 0..200 {
        statuses.push(stream.responses.message().await.unwrap().unwrap().status());
    }
    statuses.sort();
    statuses.dedup();
    assert_eq!(statuses, [Status::Ok, Status::Busy]);
    rig.wait_for_metric(MEMORY, |bytes| bytes == 0.0).await;
}

/// Sends `body` on a stream that it leaves open, and never reads.
async fn stall(rig: &Rig, body: Vec<u8>) -> impl Sized {
    Raw::connect(rig.address).await.open(post(STREAM), body, false).await
}

#[tokio::test]
async fn a_client_that_stalls_or_vanishes_pins_no_memory() {
    let rig = limited("client_seconds = 2").await;
    let item = Item { key: Bytes::from_static(&[0; 16]), ..data(vec![0; 1 << 20]) };
    let framed =
        framed(&Request { mode: Mode::Ecb.into(), ..Request::new(Operation::Sm4Encrypt, "", vec![item]) });
    let mut silent = TcpStream::connect(rig.address).await.unwrap();

    for (body, vanishes) in
        [(framed[..500_000].to_vec(), true), (framed[..500_000].to_vec(), false), (framed.repeat(3), false)]
    {
        let _held = Some(stall(&rig, body).await);
        rig.wait_for_metric(MEMORY, |bytes| bytes >= 500_000.0).await;
        let _held = _held.filter(|_| !vanishes);
        rig.wait_for_metric(MEMORY, |bytes| bytes == 0.0).await;
        rig.wait_for_metric(STREAMS, |streams| streams == 0.0).await;
    }
    assert!(rig.metrics().await.contains("smaccel_refusals_total{reason=\"slow_client\"} 1"));
    assert_eq!(silent.read(&mut [0]).await.unwrap(), 0);
    ask(&rig.client().await, Operation::Sm2Generate, "", data("")).await;
}

#[tokio::test]
async fn draining_answers_what_was_accepted() {
    let rig = limited("").await;
    let mut stream = Conversation::open(&rig.client().await, false).await.unwrap();
    (0..8).for_each(|id| stream.requests.send(generate(id, 4096)).unwrap());
    // The stream is read in order, so once this is refused the others have been taken.
    stream.requests.send(generate(8, 5000)).unwrap();
    let mut answers = 0;
    while let response = stream.responses.message().await.unwrap().unwrap()
        && response.id != 8
    {
        answers += response.answers.len();
    }

    rig.stop.send(()).unwrap();
    let ending = loop {
        match stream.responses.message().await {
            Ok(response) => answers += response.unwrap().answers.len(),
            Err(status) => break status.code(),
        }
    };
    assert_eq!((answers, ending), (8 * 4096, Code::Unavailable));
    rig.stopped.await.unwrap();
    assert!(TcpStream::connect(rig.address).await.is_err());
}

#[tokio::test]
async fn short_sm4_requests_skip_the_queue_and_get_the_same_answers() {
    let packet = |len| Item { key: vec![1; 16].into(), iv: vec![2; 16].into(), ..data(vec![3; len]) };
    // A mode, a packet's length, and whether they take the queue under the limit below.
    let cases = [
        (Mode::Gcm, 100, false),
        (Mode::Ctr, 5000, false),
        (Mode::Ctr, 20_000, true),
        (Mode::CbcPadded, 1, true),
    ];
    let mut answers = Vec::new();
    for limit in [16_384, 0] {
        let (rig, mut queued) = (limited(&format!("unqueued_bytes = {limit}")).await, 0);
        let client = rig.client().await;
        for (mode, len, is_queued) in cases {
            let items = vec![packet(len), data("no key"), packet(len + 1)];
            let request = Request { mode: mode.into(), ..Request::new(Operation::Sm4Encrypt, "", items) };
            let response = client.call(request).await.unwrap();
            let statuses: Vec<_> = response.answers.iter().map(|answer| answer.status()).collect();
            assert_eq!(statuses, [Status::Ok, Status::Invalid, Status::Ok]);
            answers.push(response.answers);
            queued += usize::from(is_queued || limit == 0);
            let batches = format!("smaccel_batches_total{{operation=\"sm4-encrypt\",key=\"\"}} {queued}");
            assert!(rig.metrics().await.contains(&batches), "{mode:?}, {len} bytes, a limit of {limit}");
        }
        rig.wait_for_metric("smaccel_backend_items_total{backend=\"cpu\"}", |items| items == 12.0).await;
    }
    assert_eq!(answers[..cases.len()], answers[cases.len()..]);
}

#[tokio::test]
async fn an_idle_stream_holds_nothing_and_one_without_room_goes_on() {
    let rig = limited("message_bytes = 1_000_000, items = 1, memory_bytes = 2_500_000").await;
    let item = Item { key: vec![0; 16].into(), ..data(vec![0; 960_000]) };
    let request =
        Request { id: 300, mode: Mode::Ecb.into(), ..Request::new(Operation::Sm4Encrypt, "", vec![item]) };
    let mut stream = Conversation::open(&rig.client().await, false).await.unwrap();
    assert_eq!(stream.say(request.clone()).await.status(), Status::Ok);
    rig.wait_for_metric(MEMORY, |bytes| bytes == 0.0).await;

    let stalled =
        [stall(&rig, framed(&request)[..9].into()).await, stall(&rig, framed(&request)[..9].into()).await];
    rig.wait_for_metric(MEMORY, |bytes| bytes > 1_900_000.0).await;
    let refused = stream.say(request.clone()).await;
    assert_eq!((refused.id, refused.status()), (300, Status::Busy));
    drop(stalled);
    rig.wait_for_metric(MEMORY, |bytes| bytes == 0.0).await;
    assert_eq!(stream.say(request).await.status(), Status::Ok);
}
