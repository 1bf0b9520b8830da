//! HTTP and gRPC, as their specifications have them.

use smaccel_server::proto::{Item, Operation, Request, Status};
use smaccel_server::tonic::Code;

use crate::raw::{CALL, CHECK, Raw, framed, post};
use crate::rig::{Rig, ask, data, from, http1};

fn sign() -> Vec<u8> {
    framed(&Request::new(Operation::Sm2Sign, "sm2", vec![data("pay 42")]))
}

#[tokio::test]
async fn only_grpc_reaches_a_key() {
    let rig = Rig::dev().await;
    for (line, status) in [
        ("POST /smaccel.v1.Crypto/Call", 505),
        ("GET /", 404),
        ("GET /a/b", 404),
        ("POST /metrics", 405),
        ("GET /healthz", 200),
    ] {
        let request = format!(
            "{line} HTTP/1.1\r\nhost: a\r\ncontent-type: application/grpc\r\nconnection: close\r\n\r\n"
        );
        let response = http1(rig.address, &request).await;
        assert!(response.starts_with(&format!("HTTP/1.1 {status}")), "{line}: {response}");
    }
    let raw = Raw::connect(rig.address).await;
    let typed = |path: &str, name| {
        http::Request::post(format!("http://localhost{path}")).header("content-type", name)
    };
    for (head, status) in [
        (typed(CALL, "text/plain"), 415),
        (typed(CALL, "application/grpc-web"), 415),
        (typed(CHECK, "text/plain"), 415),
        (typed("/other", "text/plain"), 404),
        (post(CALL).method("PUT"), 405),
        (typed(CALL, "application/grpc+proto"), 200),
    ] {
        assert_eq!(raw.open(head, sign(), true).await.0.await.unwrap().status(), status);
    }
    assert_eq!(raw.call(post("/other.Service/Call"), sign()).await.1.code(), Code::Unimplemented);
    assert!(rig.metrics().await.contains("smaccel_refusals_total{reason=\"protocol\"} 10"));
}

#[tokio::test]
async fn compression_is_unimplemented_and_broken_framing_is_named() {
    let rig = Rig::dev().await;
    let (raw, compressed) = (Raw::connect(rig.address).await, [&[1], &sign()[1..]].concat());
    for head in [post(CALL).header("grpc-encoding", "gzip"), post(CALL)] {
        let (_, status) = raw.call(head, compressed.clone()).await;
        assert_eq!(status.code(), Code::Unimplemented);
        assert_eq!(status.metadata().get("grpc-accept-encoding").unwrap(), "identity");
    }
    assert_eq!(raw.call(post(CALL).header("grpc-encoding", "identity"), sign()).await.1.code(), Code::Ok);
    for len in [3, 9] {
        assert_eq!(raw.call(post(CALL), sign()[..len].into()).await.1.code(), Code::Internal);
    }
}

#[tokio::test]
async fn health_fails_before_the_listener_closes() {
    let rig = Rig::new("clients.a.anonymous = true\nlimits.notice_seconds = 60", &[]).await;
    rig.stop.send(()).unwrap();
    while !http1(rig.address, "GET /healthz HTTP/1.0\r\n\r\n").await.starts_with("HTTP/1.0 503") {}
    let (response, _) = Raw::connect(rig.address).await.call(post(CHECK), framed(&())).await;
    // Field 1 is 2, NOT_SERVING.
    assert_eq!(response[5..], [8, 2]);
}

#[tokio::test]
async fn the_largest_ciphertext_can_be_decrypted() {
    let config = "limits = { message_bytes = 4000, items = 8 }
        keys.sm2 = { kind = 'sm2', file = 'secret' }
        keys.sm9 = { kind = 'sm9-encrypt', file = 'secret', identity = 'me', cipher = 'sm4-cbc' }
        keys.sm4 = { kind = 'sm4-gcm', file = 'short' }
        clients.a.anonymous = true
        clients.a.grants = [{ key = 'sm2', operations = ['sm2-encrypt', 'sm2-decrypt'] }, \
            { key = 'sm9', operations = ['sm9-encrypt', 'sm9-decrypt'] }, \
            { key = 'sm4', operations = ['sm4-encrypt', 'sm4-decrypt'] }]";
    let rig = Rig::new(config, &[("secret", &[0x17; 32]), ("short", &[0x17; 16])]).await;
    let client = rig.client().await;
    for (key, encrypt, decrypt) in [
        ("sm2", Operation::Sm2Encrypt, Operation::Sm2Decrypt),
        ("sm9", Operation::Sm9Encrypt, Operation::Sm9Decrypt),
        ("sm4", Operation::Sm4Encrypt, Operation::Sm4Decrypt),
    ] {
        let item = |len| if key == "sm9" { from("me", data(vec![7; len])) } else { data(vec![7; len]) };
        let request = |len| Request::new(encrypt, key, vec![item(len)]);
        let longest = (0..4000).rfind(|len| prost::Message::encoded_len(&request(*len)) <= 4000).unwrap();
        assert_eq!(client.call(request(longest + 1)).await.unwrap_err().code(), Code::ResourceExhausted);
        let sealed = ask(&client, encrypt, key, item(longest)).await;
        let opened = ask(&client, decrypt, key, Item { iv: sealed.iv, ..data(sealed.data) }).await;
        assert_eq!((opened.status(), opened.data.len()), (Status::Ok, longest));
    }
}
