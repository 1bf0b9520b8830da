//! Changes to a running server.

use smaccel_server::proto::{Operation, Request, Status};
use smaccel_server::tonic::Code;

use crate::rig::{Conversation, Rig, ask, data};

const OLD: &str = "the-old-token-of-the-app";
const NEW: &str = "the-new-token-of-the-app";

const CONFIG: &str = "keys.signer = { kind = 'sm2', file = 'key' }
    clients.app = { token_file = 'tokens', grants = [{ key = 'signer', operations = ['public-key', 'sm2-sign'] }] }
    clients.monitor.anonymous = true";

async fn started() -> Rig {
    Rig::new(CONFIG, &[("key", &[0x17; 32]), ("tokens", OLD.as_bytes())]).await
}

fn request(operation: Operation) -> Request {
    Request::new(operation, "signer", vec![data("")])
}

#[tokio::test]
async fn a_token_rotates_and_its_streams_end_when_it_is_withdrawn() {
    let rig = started().await;
    let note = "a note about these tokens";
    rig.reload(&[(
        "tokens",
        format!("\u{FEFF}# the app's tokens\r\n{OLD}\r\n\r\n {NEW} \r\n{note}").as_bytes(),
    )])
    .await
    .unwrap();
    let (old, new) = (rig.client_with(OLD).await, rig.client_with(NEW).await);
    let (mut ending, mut lasting) =
        (Conversation::open(&old, false).await.unwrap(), Conversation::open(&new, false).await.unwrap());
    assert_eq!(ending.say(request(Operation::Sm2Sign)).await.status(), Status::Ok);
    for words in [note, "# the app's tokens"] {
        assert_eq!(
            rig.client_with(words).await.call(request(Operation::Sm2Sign)).await.unwrap_err().code(),
            Code::Unauthenticated
        );
    }

    rig.reload(&[("tokens", NEW.as_bytes())]).await.unwrap();
    assert_eq!(ending.responses.message().await.unwrap_err().code(), Code::Unauthenticated);
    assert_eq!(old.call(request(Operation::Sm2Sign)).await.unwrap_err().code(), Code::Unauthenticated);
    assert_eq!(lasting.say(request(Operation::Sm2Sign)).await.status(), Status::Ok);
}

#[tokio::test]
async fn an_open_stream_follows_new_keys_and_grants_but_not_a_bad_file() {
    let rig = started().await;
    let mut stream = Conversation::open(&rig.client_with(OLD).await, false).await.unwrap();
    let first = stream.say(request(Operation::PublicKey)).await;
    assert_eq!(stream.say(request(Operation::Sm2Sign)).await.status(), Status::Ok);

    let error = rig.reload(&[("key", &[0x18; 32]), ("tokens", b"short")]).await.unwrap_err();
    assert!(error.to_string().contains("client \"app\""), "{error}");
    assert_eq!(stream.say(request(Operation::PublicKey)).await, first);

    rig.reload(&[("tokens", OLD.as_bytes()), ("config", CONFIG.replace(", 'sm2-sign'", "").as_bytes())])
        .await
        .unwrap();
    assert_ne!(stream.say(request(Operation::PublicKey)).await, first);
    assert_eq!(stream.say(request(Operation::Sm2Sign)).await.status(), Status::Denied);
    let metrics = rig.metrics().await;
    for line in [
        r#"reloads_total{status="ok"} 1"#,
        r#"reloads_total{status="failed"} 1"#,
        r#"batch_items_total{operation="sm2-sign",key="signer"} 1"#,
        r#"requests_total{operation="public-key",key="signer",status="ok"} 3"#,
    ] {
        assert!(metrics.contains(line), "{line}\n{metrics}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_call_fails_during_reloads() {
    let rig = started().await;
    let (client, mut calls) = (rig.client_with(OLD).await, 0);
    let mut stream = Conversation::open(&client, false).await.unwrap();
    let mut reloads = std::pin::pin!(async {
        for _ in 0..100 {
            rig.reload(&[]).await.unwrap();
        }
    });
    loop {
        let both = async {
            tokio::join!(
                ask(&client, Operation::Sm2Sign, "signer", data("")),
                stream.say(request(Operation::Sm2Sign))
            )
        };
        tokio::select! {
            () = &mut reloads => break,
            (_, response) = both => assert_eq!(response.answers[0].status(), Status::Ok),
        }
        calls += 1;
    }
    assert!(calls > 0);
}
