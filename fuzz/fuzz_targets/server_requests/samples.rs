//! A call that succeeds, for each operation.

use smaccel::sm2;
use smaccel::sm4::{Ecb, Gcm, Sm4};
use smaccel::sm9::group::G1;
use smaccel::sm9::{encrypt, sign};
use smaccel_fuzz::server_folder::secret;
use smaccel_server::proto::{Bytes, Item, Mode, Operation, Request, Status};

use crate::RIG;
use crate::call::{Call, Method};

const MESSAGE: &[u8] = b"sixteen bytes...";
const SERVER: &[u8] = b"server";

pub fn calls() -> Vec<Vec<u8>> {
    let requests = [sm2_requests(), sm4_requests(), sm9_requests()].concat();
    let calls = requests.chunks(1).map(|request| Call::write(Method::Call, request));
    let streams = requests.chunks(2).map(|requests| Call::write(Method::Stream, requests));
    let exchanges = exchanges().map(|steps| Call::write(Method::Exchange, &steps));
    calls.chain(streams).chain(exchanges).inspect(|input| check_succeeds(input)).collect()
}

/// Samples that had gone stale would leave the operations unreached, and nothing would say so.
fn check_succeeds(input: &[u8]) {
    let call = Call::read(input).unwrap();
    let ((responses, code), (requests, _)) = (RIG.send(&call), call.requests());
    let answers = responses.iter().flat_map(|response| &response.answers);
    let succeeded = answers.filter(|answer| answer.status() == Status::Ok).count();
    assert_eq!(succeeded, requests.len(), "{requests:?} got {responses:?} and {code:?}");
}

fn bytes(value: impl AsRef<[u8]>) -> Bytes {
    Bytes::copy_from_slice(value.as_ref())
}

fn data(value: impl AsRef<[u8]>) -> Item {
    Item { data: bytes(value), ..Item::default() }
}

fn request(operation: Operation, key: &str, item: Item) -> Request {
    Request { id: operation as u64, ..Request::new(operation, key, vec![item]) }
}

fn sm2_key() -> sm2::PrivateKey {
    sm2::PrivateKey::from_bytes(&secret("sm2")).unwrap()
}

fn sm2_requests() -> Vec<Request> {
    let key = sm2_key();
    let public_key = bytes(key.public_key().to_bytes());
    let signed = Item { signature: key.sign(MESSAGE).to_der().into(), ..data(MESSAGE) };
    let ciphertext = key.public_key().encrypt(MESSAGE).unwrap().to_bytes(sm2::Layout::C1C3C2);
    vec![
        request(Operation::PublicKey, "sm2", Item::default()),
        request(Operation::Sm2Generate, "", Item::default()),
        request(Operation::Sm2Sign, "sm2", data(MESSAGE)),
        request(Operation::Sm2Verify, "sm2", signed.clone()),
        request(Operation::Sm2Verify, "", Item { public_key: public_key.clone(), ..signed }),
        request(Operation::Sm2Encrypt, "sm2", data(MESSAGE)),
        request(Operation::Sm2Encrypt, "", Item { public_key, ..data(MESSAGE) }),
        request(Operation::Sm2Decrypt, "sm2", data(ciphertext)),
    ]
}

fn sm4_requests() -> Vec<Request> {
    let (key, iv) = (bytes(secret("sm4-gcm")), bytes([7; 16]));
    let with_iv = |item| Item { iv: iv.clone(), ..item };
    let sealed = with_iv(data(Gcm::from_bytes(&key).unwrap().seal(&iv, b"", MESSAGE).unwrap()));
    let padded = data(Ecb::new(&Sm4::from_bytes(&key).unwrap()).encrypt_padded(MESSAGE));
    let own_key = |operation, mode: Mode, item| Request {
        mode: mode.into(),
        ..request(operation, "", Item { key: key.clone(), ..item })
    };
    let names = ["sm4-gcm", "sm4-ctr", "sm4-ctr-prepared", "sm4-cbc-padded", "sm4-ecb"];
    let mut requests = vec![
        request(Operation::Sm4Decrypt, "sm4-gcm", sealed.clone()),
        request(Operation::Sm4Decrypt, "sm4-ctr", with_iv(data(MESSAGE))),
        request(Operation::Sm4Decrypt, "sm4-cbc-padded", with_iv(data(MESSAGE))),
        request(Operation::Sm4Decrypt, "sm4-ecb", data(MESSAGE)),
        own_key(Operation::Sm4Encrypt, Mode::CbcPadded, with_iv(data(MESSAGE))),
        own_key(Operation::Sm4Decrypt, Mode::Gcm, sealed),
        own_key(Operation::Sm4Decrypt, Mode::EcbPadded, padded),
    ];
    requests.extend(names.map(|name| request(Operation::Sm4Encrypt, name, data(MESSAGE))));
    requests
}

fn sm9_requests() -> Vec<Request> {
    let signer = sign::MasterKey::from_bytes(&secret("sm9-sign")).unwrap().extract(SERVER).unwrap();
    let master = encrypt::MasterKey::from_bytes(&secret("sm9-encrypt")).unwrap();
    let ciphertext = master.public_key().encrypt(SERVER, MESSAGE).unwrap().to_der();
    let item = Item { identity: Some(bytes(SERVER)), key_len: 16, ..data(MESSAGE) };
    let alice = Item { identity: Some(bytes("alice")), ..Item::default() };
    let signed = Item { signature: signer.sign(MESSAGE).to_der().into(), ..item.clone() };
    vec![
        request(Operation::Sm9Extract, "sm9-sign", alice.clone()),
        request(Operation::Sm9Extract, "sm9-encrypt", alice),
        request(Operation::Sm9Sign, "sm9-sign", data(MESSAGE)),
        request(Operation::Sm9Verify, "sm9-sign", signed),
        request(Operation::Sm9Encapsulate, "sm9-encrypt", item.clone()),
        request(
            Operation::Sm9Decapsulate,
            "sm9-encrypt",
            Item { key_len: 16, ..data(G1::GENERATOR.to_bytes()) },
        ),
        request(Operation::Sm9Encrypt, "sm9-encrypt", item),
        request(Operation::Sm9Decrypt, "sm9-encrypt", data(ciphertext)),
    ]
}

/// Without confirmations, which would depend on the server's first response.
fn exchanges() -> [[Request; 2]; 4] {
    let point = sm2_key().public_key().to_bytes();
    let sm2_peer = Item { public_key: bytes(point), key_len: 16, ..data(point) };
    let sm9_peer = Item { identity: Some(bytes("alice")), key_len: 16, ..data(G1::GENERATOR.to_bytes()) };
    let firsts = [
        request(Operation::Sm2Initiate, "sm2", sm2_peer.clone()),
        request(Operation::Sm2Respond, "sm2", sm2_peer),
        request(Operation::Sm9Initiate, "sm9-exchange", sm9_peer.clone()),
        request(Operation::Sm9Respond, "sm9-exchange", sm9_peer),
    ];
    firsts.map(|first| {
        let items = vec![data(&first.items[0].data)];
        [first, Request { items, without_confirmation: true, ..Request::default() }]
    })
}
