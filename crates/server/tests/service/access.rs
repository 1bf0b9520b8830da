use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use smaccel::interop::{KeyFile, Profile};
use smaccel::sm9::sign::MasterKey;
use smaccel_server::proto::Operation::*;
use smaccel_server::proto::{Request, Status};
use smaccel_server::tonic::Code;
use smaccel_server::{Client, ClientBuilder};

use crate::rig::{Conversation, Rig, ask, bind, data, from, statuses};

const TOKEN: &str = "a token of sufficient length";

const FLEET: &str = r#"
keys.fleet = { kind = "sm9-sign", file = "master", identity = "meter-cloud" }
clients.enrolment = { token_file = "token", grants = [{ key = "fleet", extract_prefix = "meter-" }] }
"#;

const TLS: &str = r#"
tls = { certificate = "server.crt", key = "server.key", client_ca = "ca.crt" }
clients.reader = { certificate_name = "reader.corp.test", grants = [{ key = "fleet", operations = ["public-key"] }] }
"#;

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new() -> Self {
        let mut parameters = CertificateParams::default();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap())
    }

    fn issue(&self, name: &str) -> [Vec<u8>; 2] {
        self.issue_numbered(name, 1)
    }

    fn issue_numbered(&self, name: &str, serial: u64) -> [Vec<u8>; 2] {
        let (key, mut parameters) =
            (KeyPair::generate().unwrap(), CertificateParams::new([name.to_owned()]).unwrap());
        parameters.serial_number = Some(serial.into());
        [parameters.signed_by(&key, &self.0).unwrap().pem().into(), key.serialize_pem().into()]
    }

    fn revoke(&self, serial: u64) -> rcgen::CertificateRevocationList {
        let this_update = rcgen::date_time_ymd(2020, 1, 1);
        let revoked = rcgen::RevokedCertParams {
            serial_number: serial.into(),
            revocation_time: this_update,
            reason_code: None,
            invalidity_date: None,
        };
        let list = rcgen::CertificateRevocationListParams {
            this_update,
            next_update: rcgen::date_time_ymd(2120, 1, 1),
            crl_number: serial.into(),
            issuing_distribution_point: None,
            revoked_certs: vec![revoked],
            key_identifier_method: rcgen::KeyIdMethod::Sha256,
        };
        list.signed_by(&self.0).unwrap()
    }
}

#[tokio::test]
async fn clients_get_only_what_they_are_granted() {
    let (master, authority) = (MasterKey::generate(), Authority::new());
    let ([certificate, key], ca) = (authority.issue("127.0.0.1"), authority.0.pem());
    let (pem, token) = (KeyFile::new(&master, Profile::Standard).to_text(), format!("\u{FEFF}{TOKEN}\r\n"));
    let files = [
        ("master", pem.as_bytes()),
        ("token", token.as_bytes()),
        ("server.crt", &certificate),
        ("server.key", &key),
        ("ca.crt", ca.as_bytes()),
    ];
    let rig = Rig::new(&format!("{FLEET}{TLS}").replace('\n', "\r\n"), &files).await;
    let (address, trusting) = (format!("https://{}", rig.address), || Client::builder().trust(ca.as_bytes()));
    let certified = |[certificate, key]: [Vec<u8>; 2]| trusting().identity(&certificate, &key);
    let outcome = async |builder: ClientBuilder, operation, key| {
        let client = builder.connect(&address).await?;
        client.call(Request::new(operation, key, vec![from("meter-1", data(""))])).await
    };

    let enrolment = trusting().token(TOKEN).connect(&address).await.unwrap();
    assert_eq!(
        ask(&enrolment, Sm9Extract, "fleet", from("meter-1", data(""))).await.key,
        *master.extract(b"meter-1").unwrap().to_bytes()
    );
    let outside = ["valve-1", "meter", "meter-cloud"].map(|identity| from(identity, data(""))).into();
    assert_eq!(statuses(&enrolment, Request::new(Sm9Extract, "fleet", outside)).await, [Status::Denied; 3]);

    let reader = || certified(authority.issue("reader.corp.test"));
    assert_eq!(
        outcome(reader(), PublicKey, "fleet").await.unwrap().answers[0].data,
        master.public_key().to_bytes()
    );
    for (builder, operation, key, code) in [
        (reader(), Sm9Extract, "fleet", Code::PermissionDenied),
        (reader(), PublicKey, "absent", Code::PermissionDenied),
        (trusting().token(TOKEN), Sm9Sign, "fleet", Code::PermissionDenied),
        (trusting().token(TOKEN), Sm2Generate, "", Code::PermissionDenied),
        (trusting(), PublicKey, "fleet", Code::Unauthenticated),
        (reader().token(&TOKEN[1..]), PublicKey, "fleet", Code::Unauthenticated),
        (certified(authority.issue("*.corp.test")), PublicKey, "fleet", Code::Unauthenticated),
        (certified(authority.issue("stranger.test")), PublicKey, "fleet", Code::Unauthenticated),
    ] {
        assert_eq!(outcome(builder, operation, key).await.unwrap_err().code(), code);
    }
    assert!(
        outcome(certified(Authority::new().issue("reader.corp.test")), PublicKey, "fleet").await.is_err()
    );
}

#[tokio::test]
async fn a_revoked_certificate_loses_its_streams_and_its_handshakes() {
    let (authority, config) =
        (Authority::new(), format!("{FLEET}{TLS}").replace("\"ca.crt\"", "\"ca.crt\", client_crl = \"crl\""));
    let ([certificate, key], ca, unrelated) =
        (authority.issue("127.0.0.1"), authority.0.pem(), authority.revoke(9).pem().unwrap());
    let files = [
        ("master", &[0x17; 32][..]),
        ("token", TOKEN.as_bytes()),
        ("server.crt", &certificate),
        ("server.key", &key),
        ("ca.crt", ca.as_bytes()),
        ("crl", unrelated.as_bytes()),
    ];
    let (rig, request) = (Rig::new(&config, &files).await, Request::new(PublicKey, "fleet", vec![data("")]));
    let open = async |serial| {
        let [certificate, key] = authority.issue_numbered("Reader.Corp.Test", serial);
        let builder = Client::builder().trust(ca.as_bytes()).identity(&certificate, &key);
        Conversation::open(&builder.connect(&format!("https://{}", rig.address)).await?, false).await
    };
    let (mut stolen, mut kept) = (open(2).await.unwrap(), open(3).await.unwrap());

    assert!(rig.reload(&[("crl", b"not a list")]).await.unwrap_err().to_string().contains("no CRL"));
    assert_eq!(stolen.say(request.clone()).await.status(), Status::Ok);
    rig.reload(&[("crl", authority.revoke(2).der())]).await.unwrap();
    assert_eq!(stolen.responses.message().await.unwrap_err().code(), Code::Unauthenticated);
    assert_eq!(kept.say(request).await.status(), Status::Ok);
    assert!(open(2).await.is_err() && open(4).await.is_ok());

    let [certificate, key] = Authority::new().issue("127.0.0.1");
    rig.reload(&[("server.crt", &certificate), ("server.key", &key)]).await.unwrap();
    assert!(open(4).await.is_err());
}

#[tokio::test]
async fn metrics_need_a_credential() {
    let pem = KeyFile::new(&MasterKey::generate(), Profile::Standard).to_text();
    let rig = Rig::new(FLEET, &[("master", pem.as_bytes()), ("token", TOKEN.as_bytes())]).await;
    assert!(rig.metrics().await.starts_with("HTTP/1.0 401"));
}

#[tokio::test]
async fn an_unsafe_or_mistaken_configuration_does_not_start() {
    let pem = KeyFile::new(&MasterKey::generate(), Profile::Standard).to_text();
    let files =
        [("master", pem.as_bytes()), ("token", TOKEN.as_bytes()), ("short", b"abc"), ("sm4", &[b'a'; 32])];
    // No interface has this address, so nothing could listen on it even if the check were missing.
    let beyond_loopback = bind(FLEET, &files, "192.0.2.1:0").await.unwrap_err();
    assert!(beyond_loopback.to_string().contains("needs TLS"), "{beyond_loopback}");

    let granting = |grant: &str| format!("clients.other = {{ anonymous = true, grants = [{grant}] }}");
    for (more, cause) in [
        (granting(r#"{ key = "fleet", operations = ["sm9-extract"] }"#), "granted by extract_prefix"),
        (granting(r#"{ key = "fleet", operations = ["sm9-decrypt"] }"#), "cannot do sm9-decrypt"),
        (granting(r#"{ key = "flet", operations = ["sm9-sign"] }"#), "no key \"flet\""),
        (granting(r#"{ key = "flet" }"#), "no key \"flet\""),
        (granting(r#"{ operations = ["sm9-verfy"] }"#), "not an operation"),
        (r#"clients.other = { token_file = "short" }"#.into(), "at least 16"),
        (r#"clients.other = { token_file = "token" }"#.into(), "same credential"),
        ("clients.other = {}".into(), "exactly one of"),
        (format!("clients.other = {{ token = {TOKEN:?} }}"), "line 4: unknown field `token`"),
        (r#"keys.other = { kind = "sm2" }"#.into(), "needs a file"),
        (r#"keys.other = { kind = "sm2", file = "master" }"#.into(), "another algorithm"),
        (
            "keys.a = { kind = 'sm4-gcm', file = 'sm4' }\nkeys.b = { kind = 'sm4-ecb', file = 'sm4' }".into(),
            "another name",
        ),
        ("limits.items = 0".into(), "from 1"),
    ] {
        let error = bind(&format!("{FLEET}{more}"), &files, "127.0.0.1:0").await.unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains(TOKEN), "{more}: {error}");
    }
}
