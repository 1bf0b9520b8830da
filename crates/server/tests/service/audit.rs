//! The audit trail, and the metrics of denials.

use serde_json::{Value, json};
use smaccel_server::proto::{Item, Operation, Request, Status};
use smaccel_server::tonic::Code;

use crate::rig::{Rig, ask, bind, data, from, statuses};

const CONFIG: &str = "keys.fleet = { kind = 'sm9-sign', file = 'master' }
    clients.factory.anonymous = true
    clients.factory.grants = [{ key = 'fleet', extract_prefix = 'meter-', operations = ['public-key'] }, { operations = ['sm2-generate'] }]
    audit.operations = ['sm2-generate']";

async fn audited(file: &str, earlier: &[u8]) -> Rig {
    Rig::new(
        &format!("{CONFIG}\naudit.file = '{file}'"),
        &[("master", &[0x17; 32]), ("audit.jsonl", earlier)],
    )
    .await
}

/// Without their times.
fn lines(rig: &Rig, name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(rig.folder.path().join(name)).unwrap();
    assert!(!text.contains(['\u{1B}', '\u{85}', '\u{2028}']));
    let line = |line| {
        let mut line: Value = serde_json::from_str(line).unwrap();
        humantime::parse_rfc3339(line.as_object_mut().unwrap().remove("time").unwrap().as_str().unwrap())
            .unwrap();
        line
    };
    text.lines().filter(|line| *line != "{torn").map(line).collect()
}

#[tokio::test]
async fn extractions_and_denials_are_recorded_as_they_are_answered() {
    let rig = audited("audit.jsonl", b"{torn").await;
    let (client, odd) = (rig.client().await, "meter-电表\"\n\u{1B}\u{85}\u{2028}");
    let binary = Item { identity: Some(b"meter-\xFF"[..].into()), ..data("") };
    let items = vec![from("meter-1", data("")), from("valve-1", data("")), from(odd, data("")), binary];
    let answered = statuses(&client, Request::new(Operation::Sm9Extract, "fleet", items)).await;
    assert_eq!(answered, [Status::Ok, Status::Denied, Status::Ok, Status::Ok]);
    assert_eq!(
        lines(&rig, "audit.jsonl"),
        [
            json!({"event": "sm9-extract", "outcome": "granted", "client": "factory", "key": "fleet", "version": 1,
                "items": 3, "identities": ["meter-1", odd, {"hex": "6d657465722dff"}]}),
            json!({"event": "sm9-extract", "outcome": "denied", "client": "factory", "key": "fleet", "items": 1,
                "identities": ["valve-1"], "reason": "this client has no grant for this identity's prefix"}),
        ]
    );

    client
        .call(Request::new(Operation::Sm9Extract, "other", vec![from("meter-2", data(""))]))
        .await
        .unwrap_err();
    client.call(Request::new(Operation::Sm9Sign, "fleet", vec![])).await.unwrap_err();
    ask(&client, Operation::PublicKey, "fleet", data("")).await;
    ask(&client, Operation::Sm2Generate, "", data("")).await;
    rig.client_with("a-token-that-nobody-has").await.call(Request::default()).await.unwrap_err();
    let later = lines(&rig, "audit.jsonl").split_off(2);
    let events: Vec<_> =
        later.iter().map(|line| format!("{} {}", line["event"], line["outcome"]).replace('"', "")).collect();
    assert_eq!(
        events,
        ["sm9-extract denied", "sm9-sign denied", "sm2-generate granted", "authentication denied"]
    );
    assert_eq!(later[0]["identities"], json!(["meter-2"]));

    let metrics = rig.metrics().await;
    for line in [
        r#"requests_total{operation="sm9-extract",key="fleet",status="ok"} 0"#,
        r#"requests_total{operation="sm9-extract",key="fleet",status="denied"} 1"#,
        r#"failed_items_total{operation="sm9-extract",key="fleet",status="denied"} 1"#,
        r#"denials_total{client="factory",operation="sm9-extract"} 2"#,
        r#"refusals_total{reason="denied"} 2"#,
        r#"refusals_total{reason="unauthenticated"} 1"#,
    ] {
        assert!(metrics.contains(line), "{line}\n{metrics}");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn no_key_leaves_without_its_line() {
    let rig = audited("/dev/full", b"").await;
    let (client, request) =
        (rig.client().await, Request::new(Operation::Sm9Extract, "fleet", vec![from("meter-1", data(""))]));
    assert_eq!(client.call(request.clone()).await.unwrap_err().code(), Code::Unavailable);
    ask(&client, Operation::PublicKey, "fleet", data("")).await;

    rig.reload(&[("config", format!("{CONFIG}\naudit.file = 'audit.jsonl'").as_bytes())]).await.unwrap();
    assert_eq!(statuses(&client, request).await, [Status::Ok]);
    let refused =
        bind(&format!("{CONFIG}\naudit.file = 'absent/audit'"), &[("master", &[0x17; 32])], "127.0.0.1:0")
            .await;
    assert!(refused.unwrap_err().to_string().contains("audit: opening"));
}

#[tokio::test]
async fn every_reload_reopens_the_file_and_is_recorded() {
    let rig = audited("audit.jsonl", b"").await;
    let path = |name| rig.folder.path().join(name);
    for (master, outcome) in [(&[0x17; 32][..], "done"), (b"abc", "failed")] {
        std::fs::rename(path("audit.jsonl"), path("rotated")).unwrap();
        assert_eq!(rig.reload(&[("master", master)]).await.is_ok(), outcome == "done");
        ask(&rig.client().await, Operation::Sm9Extract, "fleet", from("meter-1", data(""))).await;
        let lines = lines(&rig, "audit.jsonl");
        assert_eq!(
            (&lines[0]["event"], &lines[0]["outcome"], lines.len()),
            (&json!("reload"), &json!(outcome), 2)
        );
    }
}

#[tokio::test]
async fn strangers_cannot_fill_the_file() {
    let rig = audited("audit.jsonl", b"").await;
    let (client, began) = (rig.client_with("a-token-that-nobody-has").await, std::time::Instant::now());
    futures_util::future::join_all((0..400).map(|_| client.call(Request::default()))).await;
    let most = 20.0 + 20.0 * began.elapsed().as_secs_f64();
    assert!((20.0..=most).contains(&(lines(&rig, "audit.jsonl").len() as f64)));
    assert!(rig.metrics().await.contains(r#"refusals_total{reason="unauthenticated"} 400"#));
}
