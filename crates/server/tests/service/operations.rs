use std::collections::HashSet;

use smaccel::interop::Profile;
use smaccel::sm2::exchange::Confirmation;
use smaccel::sm4::{Ctr, Gcm, Sm4};
use smaccel::{sm2, sm9};
use smaccel_server::proto::Operation::*;
use smaccel_server::proto::{Bytes, Item, Mode, Request, Status};
use smaccel_server::tonic::Code;

use crate::rig::{Conversation, Rig, ask, data, from, statuses};

fn bytes(bytes: impl AsRef<[u8]>) -> Bytes {
    bytes.as_ref().to_vec().into()
}

#[tokio::test]
async fn sm2_agrees_with_the_library_in_every_profile() {
    let rig = Rig::dev().await;
    let client = rig.client().await;
    let servers = sm2::PublicKey::from_bytes(&ask(&client, PublicKey, "sm2", data("")).await.data).unwrap();
    let made = ask(&client, Sm2Generate, "", data("")).await;
    let own = sm2::PrivateKey::from_bytes(&made.key).unwrap();

    for &profile in Profile::ALL {
        let request = |operation, key, items| Request {
            profile: profile.to_string(),
            ..Request::new(operation, key, items)
        };
        let answer = async |operation, key, item| {
            client.call(request(operation, key, vec![item])).await.unwrap().answers.remove(0).data
        };
        let signature = profile.read_sm2_signature(&answer(Sm2Sign, "sm2", data("m")).await).unwrap();
        servers.with_identity(profile.sm2_identity()).unwrap().verify(b"m", &signature).unwrap();

        let signature = bytes(
            profile
                .write_sm2_signature(&own.clone().with_identity(profile.sm2_identity()).unwrap().sign(b"m")),
        );
        let item =
            |message| Item { signature: signature.clone(), public_key: made.data.clone(), ..data(message) };
        let items = vec![item("x"), data("m"), item("m"), from("other", item("m"))];
        let expected = [Status::FailedCheck, Status::Invalid, Status::Ok, Status::FailedCheck];
        assert_eq!(statuses(&client, request(Sm2Verify, "", items)).await, expected);

        let sent = answer(Sm2Encrypt, "", Item { public_key: made.data.clone(), ..data("m") }).await;
        assert_eq!(own.decrypt(&profile.read_sm2_ciphertext(&sent).unwrap()).unwrap(), b"m");
        assert_eq!(
            answer(Sm2Decrypt, "sm2", data(profile.write_sm2_ciphertext(&servers.encrypt(b"m").unwrap())))
                .await,
            "m"
        );
    }
}

#[tokio::test]
async fn a_malformed_item_is_told_its_parsers_error() {
    use smaccel::Error::{MalformedDer, NotOnCurve, WrongLength};

    let rig = Rig::dev().await;
    let client = rig.client().await;
    let point = bytes(sm2::PrivateKey::generate().public_key().to_bytes());
    for (operation, key, item, error) in [
        (Sm2Verify, "", Item { public_key: bytes([4; 65]), ..data("m") }, NotOnCurve),
        (Sm2Verify, "", Item { public_key: point, ..data("m") }, MalformedDer),
        (Sm2Verify, "sm2", data("m"), MalformedDer),
        (Sm2Decrypt, "sm2", data("m"), WrongLength),
        (Sm9Verify, "sm9-sign", from("alice", data("m")), MalformedDer),
        (Sm9Decrypt, "sm9-encrypt", data("m"), MalformedDer),
    ] {
        let answer = client.call(Request::new(operation, key, vec![item])).await.unwrap().answers.remove(0);
        assert_eq!((answer.status(), answer.version, answer.error), (Status::Invalid, 0, error.to_string()));
    }
}

#[tokio::test]
async fn sm9_agrees_with_the_library() {
    let rig = Rig::dev().await;
    let client = rig.client().await;
    let master =
        sm9::sign::MasterPublicKey::from_bytes(&ask(&client, PublicKey, "sm9-sign", data("")).await.data)
            .unwrap();
    let signed = ask(&client, Sm9Sign, "sm9-sign", data("m")).await.data;
    master.verify(b"server", b"m", &sm9::sign::Signature::from_der(&signed).unwrap()).unwrap();
    let issued = ask(&client, Sm9Extract, "sm9-sign", from("alice", data(""))).await.key;
    let item = Item {
        signature: sm9::UserKey::from_bytes(&issued, &master).unwrap().sign(b"m").to_der().into(),
        ..data("m")
    };
    let items = vec![from("alice", item.clone()), from("bob", item.clone()), item];
    assert_eq!(
        statuses(&client, Request::new(Sm9Verify, "sm9-sign", items)).await,
        [Status::Ok, Status::FailedCheck, Status::Invalid]
    );

    let key = "sm9-encrypt";
    let master =
        sm9::encrypt::MasterPublicKey::from_bytes(&ask(&client, PublicKey, key, data("")).await.data)
            .unwrap();
    let alice =
        sm9::UserKey::from_bytes(&ask(&client, Sm9Extract, key, from("alice", data(""))).await.key, &master)
            .unwrap();
    let sent = ask(&client, Sm9Encrypt, key, from("alice", data("m"))).await.data;
    assert_eq!(alice.decrypt(b"alice", &sm9::encrypt::Ciphertext::from_der(&sent).unwrap()).unwrap(), b"m");
    assert_eq!(
        ask(&client, Sm9Decrypt, key, data(master.encrypt(b"server", b"m").unwrap().to_der())).await.data,
        "m"
    );

    let sent = ask(&client, Sm9Encapsulate, key, Item { key_len: 16, ..from("alice", data("")) }).await;
    let encapsulation = sm9::encrypt::Encapsulation::from_bytes(&sent.data).unwrap();
    assert_eq!(sent.key, alice.decapsulate(b"alice", &encapsulation, 16).unwrap().as_bytes());
    let (shared, encapsulation) = master.encapsulate(b"server", 16).unwrap();
    let item = |key_len| Item { key_len, ..data(encapsulation.to_bytes()) };
    assert_eq!(ask(&client, Sm9Decapsulate, key, item(16)).await.key, shared.as_bytes());
    assert_eq!(
        statuses(&client, Request::new(Sm9Decapsulate, key, vec![item(0), item(1025)])).await,
        [Status::Invalid; 2]
    );
}

#[tokio::test]
async fn a_named_sm4_key_is_no_oracle() {
    let rig = Rig::dev().await;
    let client = rig.client().await;
    let (message, padded) = ([7; 16], [[7; 16], [16; 16]].concat());
    for key in ["sm4-gcm", "sm4-ctr", "sm4-ctr-prepared", "sm4-cbc-padded"] {
        let mut ivs = HashSet::new();
        for _ in 0..50 {
            let sent = ask(&client, Sm4Encrypt, key, data(message)).await;
            assert!(ivs.insert(sent.iv.to_vec()) && sent.data[..16] != message);
            let received = ask(&client, Sm4Decrypt, key, Item { iv: sent.iv, ..data(sent.data) }).await.data;
            assert_eq!(received, if key == "sm4-cbc-padded" { &padded[..] } else { &message });
        }
        let items =
            vec![Item { iv: bytes(message), ..data(message) }, Item { key: bytes(message), ..data(message) }];
        assert_eq!(statuses(&client, Request::new(Sm4Encrypt, key, items)).await, [Status::Invalid; 2]);
        let in_ecb = Request { mode: Mode::Ecb.into(), ..Request::new(Sm4Decrypt, key, vec![data(message)]) };
        assert_eq!(client.call(in_ecb).await.unwrap_err().code(), Code::InvalidArgument);
    }
    let garbage = (0..64).map(|byte| Item { iv: bytes(message), ..data([byte; 16]) }).collect::<Vec<_>>();
    assert_eq!(
        statuses(&client, Request::new(Sm4Decrypt, "sm4-cbc-padded", garbage.clone())).await,
        [Status::Ok; 64]
    );
    assert_eq!(
        statuses(&client, Request::new(Sm4Decrypt, "sm4-gcm", garbage)).await,
        [Status::FailedCheck; 64]
    );
}

#[tokio::test]
async fn a_stream_answers_by_id_and_outlives_a_refusal() {
    let rig = Rig::dev().await;
    let mut stream = Conversation::open(&rig.client().await, false).await.unwrap();
    let item = Item { key: bytes([1; 16]), iv: bytes([2; 16]), ..data("hello") };
    let request = |id, mode: Mode| Request {
        id,
        mode: mode.into(),
        ..Request::new(Sm4Encrypt, "", vec![data("no key"), item.clone()])
    };
    let mut by_ctr = *b"hello";
    Ctr::new(&Sm4::from_bytes(&item.key).unwrap(), &item.iv).unwrap().apply(&mut by_ctr).unwrap();
    let by_gcm = Gcm::from_bytes(&item.key).unwrap().seal(&item.iv, b"", b"hello").unwrap();

    let refused = stream.say(request(1, Mode::Unspecified)).await;
    assert_eq!((refused.id, refused.status()), (1, Status::Invalid));
    for (id, mode, expected) in [(2, Mode::Ctr, &by_ctr[..]), (3, Mode::Gcm, &by_gcm)] {
        let response = stream.say(request(id, mode)).await;
        assert_eq!(
            (response.id, response.answers[0].status(), &response.answers[1].data[..]),
            (id, Status::Invalid, expected)
        );
    }
    assert!(
        rig.metrics()
            .await
            .contains("smaccel_requests_total{operation=\"sm4-encrypt\",key=\"\",status=\"ok\"} 2\n")
    );
}

#[tokio::test]
async fn the_server_takes_either_role_in_either_exchange() {
    let rig = Rig::dev().await;
    let client = rig.client().await;
    let confirmation = |bytes: &[u8]| Confirmation::from_bytes(bytes).unwrap();
    let confirming = |own: &Confirmation, item| Item { confirmation: bytes(own.to_bytes()), ..item };
    let second = |items| Request { items, ..Request::default() };
    let open = async || Conversation::open(&client, true).await.unwrap();

    let master = sm9::exchange::MasterPublicKey::from_bytes(
        &ask(&client, PublicKey, "sm9-exchange", data("")).await.data,
    )
    .unwrap();
    let issued = ask(&client, Sm9Extract, "sm9-exchange", from("alice", data(""))).await.key;
    let (alice, sm9_point) =
        (sm9::UserKey::from_bytes(&issued, &master).unwrap(), sm9::exchange::EphemeralPoint::from_bytes);
    let servers = sm2::PublicKey::from_bytes(&ask(&client, PublicKey, "sm2", data("")).await.data).unwrap();
    let (bob, sm2_point) = (sm2::PrivateKey::generate(), sm2::exchange::EphemeralPoint::from_bytes);
    let as_alice = |item| Item { key_len: 16, ..from("alice", item) };
    let as_bob = |item| Item { key_len: 16, public_key: bytes(bob.public_key().to_bytes()), ..item };

    // Of three items, the second is unusable and the third has a wrong confirmation.
    let (mut call, initiator) = (open().await, master.initiate(b"server").unwrap());
    let item = as_alice(data(initiator.point().to_bytes()));
    let first = call
        .say(Request::new(Sm9Respond, "sm9-exchange", vec![item.clone(), data(""), item]))
        .await
        .answers
        .remove(0);
    assert!(first.key.is_empty());
    let finished = initiator.finish(&alice, b"alice", &sm9_point(&first.data).unwrap(), 16).unwrap();
    let (key, own) = finished.confirm(&confirmation(&first.confirmation)).unwrap();
    let last = call.say(second(vec![confirming(&own, data("")); 3])).await.answers;
    assert_eq!(last[0].key, key.as_bytes());
    assert_eq!(
        (last[1].status(), last[2].status(), last[2].key.len()),
        (Status::Invalid, Status::FailedCheck, 0)
    );
    assert_eq!(call.responses.message().await.unwrap(), None);

    let (mut call, initiator) = (open().await, sm2::exchange::Initiator::generate());
    let first = call
        .say(Request::new(Sm2Respond, "sm2", vec![as_bob(data(initiator.point().to_bytes()))]))
        .await
        .answers
        .remove(0);
    let key = initiator
        .finish(&bob, &servers, &sm2_point(&first.data).unwrap(), 16)
        .unwrap()
        .without_confirmation();
    assert_eq!(
        call.say(Request { without_confirmation: true, ..second(vec![data("")]) }).await.answers[0].key,
        key.as_bytes()
    );

    let mut call = open().await;
    let first =
        call.say(Request::new(Sm9Initiate, "sm9-exchange", vec![as_alice(data(""))])).await.answers.remove(0);
    let responder = alice.respond(b"alice", b"server", &sm9_point(&first.data).unwrap(), 16).unwrap();
    let last = call
        .say(second(vec![confirming(responder.confirmation(), data(responder.point().to_bytes()))]))
        .await
        .answers
        .remove(0);
    assert_eq!(last.key, responder.confirm(&confirmation(&last.confirmation)).unwrap().as_bytes());

    // Leaving the confirmation out does not waive it.
    let mut call = open().await;
    let first = call.say(Request::new(Sm2Initiate, "sm2", vec![as_bob(data("")); 2])).await.answers.remove(0);
    let responder = bob.respond(&servers, &sm2_point(&first.data).unwrap(), 16).unwrap();
    let item = data(responder.point().to_bytes());
    let last = call.say(second(vec![confirming(responder.confirmation(), item.clone()), item])).await.answers;
    assert_eq!(last[0].key, responder.confirm(&confirmation(&last[0].confirmation)).unwrap().as_bytes());
    assert_eq!(last[1].status(), Status::Invalid);

    assert_eq!(
        client.call(Request::new(Sm2Initiate, "sm2", vec![as_bob(data(""))])).await.unwrap_err().code(),
        Code::InvalidArgument
    );
}

#[tokio::test]
async fn associated_data_that_would_be_ignored_fails_its_item() {
    let rig = Rig::dev().await;
    let client = rig.client().await;
    let with_and_without = |item: Item| vec![Item { associated: "header".into(), ..item.clone() }, item];
    let (block, alice) = (data([7; 16]), Item { key_len: 16, ..from("alice", data("m")) });
    let signed = Item { signature: ask(&client, Sm2Sign, "sm2", data("m")).await.data, ..data("m") };
    let sent = data(ask(&client, Sm2Encrypt, "sm2", data("m")).await.data);
    for (operation, key, item) in [
        (PublicKey, "sm2", data("")),
        (Sm2Generate, "", data("")),
        (Sm2Sign, "sm2", data("m")),
        (Sm2Verify, "sm2", signed),
        (Sm2Encrypt, "sm2", data("m")),
        (Sm2Decrypt, "sm2", sent.clone()),
        (Sm2Rewrap, "sm2", sent),
        (Sm4Encrypt, "sm4-ctr", block.clone()),
        (Sm4Encrypt, "sm4-ctr-prepared", block.clone()),
        (Sm4Encrypt, "sm4-cbc-padded", block.clone()),
        (Sm4Decrypt, "sm4-ecb", block.clone()),
        (Sm4Rewrap, "sm4-ecb", block),
        (Sm9Extract, "sm9-sign", alice.clone()),
        (Sm9Sign, "sm9-sign", data("m")),
        (Sm9Encapsulate, "sm9-encrypt", alice.clone()),
        (Sm9Encrypt, "sm9-encrypt", alice.clone()),
    ] {
        let seen = statuses(&client, Request::new(operation, key, with_and_without(item))).await;
        assert_eq!(seen, [Status::Invalid, Status::Ok], "{operation:?} under {key}");
    }

    let mut call = Conversation::open(&client, true).await.unwrap();
    let first = [with_and_without(alice.clone()), vec![alice]].concat();
    let first = call.say(Request::new(Sm9Initiate, "sm9-exchange", first)).await.answers;
    assert_eq!(first[0].status(), Status::Invalid);
    let items = [vec![data(&first[1].data)], with_and_without(data(&first[1].data))].concat();
    let last = call.say(Request { items, without_confirmation: true, ..Request::default() }).await.answers;
    let ends: Vec<_> = last.iter().map(|answer| (answer.status(), answer.key.len())).collect();
    assert_eq!(ends, [(Status::Invalid, 0), (Status::Invalid, 0), (Status::Ok, 16)]);
}

#[tokio::test]
async fn only_a_named_key_has_a_version() {
    let rig = Rig::dev().await;
    let client = rig.client().await;
    assert_eq!(ask(&client, Sm2Generate, "", data("")).await.version, 0);
    let request = Request::new(Sm2Generate, "", vec![Item { version: 1, ..data("") }]);
    assert_eq!(statuses(&client, request).await, [Status::Invalid]);
}

#[tokio::test]
async fn key_stream_is_prepared_only_once_it_is_asked_for() {
    const ITEMS: &str = "smaccel_backend_items_total{backend=\"cpu\"}";
    let rig = Rig::dev().await;
    tokio::time::sleep(std::time::Duration::from_millis(300)).await;
    rig.wait_for_metric(ITEMS, |items| items == 0.0).await;
    ask(&rig.client().await, Sm4Encrypt, "sm4-ctr-prepared", data("m")).await;
    rig.wait_for_metric(ITEMS, |items| items > 1.0).await;
}
