//! Every operation of the engine has a route, or says why not.

use smaccel::internals::{Descriptor, assert_all_covered};
use smaccel_server::proto::{Operation, Request};
use smaccel_server::tonic::Code;

use crate::rig::{Rig, data};

const ARITHMETIC: &str = "bare group arithmetic uses no key, so there is nothing for a server to hold";

const EXCUSES: &[(&str, &str)] = &[
    (
        "sm2-verify-returning",
        "the route of sm2-verify gives the same verdicts, and a table cannot cross the network",
    ),
    ("sm9-pairing", ARITHMETIC),
    ("sm9-g1-mul", ARITHMETIC),
    ("sm9-g2-mul", ARITHMETIC),
    ("sm9-gt-mul", ARITHMETIC),
    ("sm9-g1-mul-fixed", ARITHMETIC),
    ("sm9-g2-mul-fixed", ARITHMETIC),
    ("sm9-gt-mul-fixed", ARITHMETIC),
];

/// The keys of `Config::dev`, and none.
const KEYS: [&str; 6] = ["", "sm2", "sm9-sign", "sm9-encrypt", "sm9-exchange", "sm4-gcm"];

/// A route has its operation's name, unless it serves several.
fn route(operation: &Descriptor) -> Option<Operation> {
    let name = match operation.name {
        "sm2-finish" => "sm2-initiate",
        "sm9-finish" => "sm9-initiate",
        "sm9-g1-extract" | "sm9-g2-extract" => "sm9-extract",
        "sm4-ecb-encrypt" | "sm4-cbc-encrypt" | "sm4-ctr" | "sm4-gcm" | "sm4-xts" => "sm4-encrypt",
        "sm4-ecb-decrypt" | "sm4-cbc-decrypt" | "sm4-gcm-decrypt" => "sm4-decrypt",
        name => name.strip_suffix("-wire").unwrap_or(name),
    };
    Operation::from_str_name(&format!("OPERATION_{}", name.to_uppercase().replace('-', "_")))
}

/// A server starts only if it can serve all that it grants, so a route that is not denied has a handler.
#[tokio::test]
async fn every_operation_has_a_route_that_the_development_server_grants() {
    let rig = Rig::dev().await;
    let (client, mut granted) = (rig.client().await, Vec::new());
    for route in smaccel::internals::operations().filter_map(|operation| route(&operation)) {
        for key in KEYS {
            let outcome = client.call(Request::new(route, key, vec![data("")])).await;
            if !outcome.is_err_and(|status| status.code() == Code::PermissionDenied) {
                granted.push(route);
            }
        }
    }
    let ungranted = client.call(Request::new(Operation::Sm2Sign, "sm4-gcm", vec![data("")])).await;
    assert_eq!(ungranted.unwrap_err().code(), Code::PermissionDenied);
    let is_served = |operation: &Descriptor| route(operation).is_some_and(|route| granted.contains(&route));
    assert_all_covered("a server route", is_served, EXCUSES);
}
