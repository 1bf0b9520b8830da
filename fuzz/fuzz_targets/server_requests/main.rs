//! The bodies of gRPC calls, sent to a server that this process starts on loopback.

#![no_main]

mod call;
mod mutate;
mod rig;
mod samples;

use std::sync::LazyLock;

use call::{Call, Method};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use rig::{MAX_ITEMS, Rig};
use smaccel_fuzz::seeds;
use smaccel_server::proto::{Answer, Request, Response, Status};
use smaccel_server::tonic::Code;

static RIG: LazyLock<Rig> = LazyLock::new(Rig::start);

fuzz_target!(init: seeds::plant(samples::calls), |input: &[u8]| {
    if let Some(call) = Call::read(input) {
        check(&call);
    }
});

fuzz_mutator!(|input: &mut [u8], len: usize, max_len: usize, seed: u32| {
    mutate::call(input, len, max_len, seed)
});

fn check(call: &Call<'_>) {
    let ((requests, is_well_framed), (responses, code)) = (call.requests(), RIG.send(call));
    let has_too_many_items = requests.iter().flatten().any(|request| request.items.len() > MAX_ITEMS);
    match code {
        Code::Ok => {}
        Code::InvalidArgument | Code::PermissionDenied => assert_ne!(call.method, Method::Stream),
        // Nothing else runs, so a server that is out of room has leaked some.
        Code::ResourceExhausted => assert!(!is_well_framed || has_too_many_items || requests.contains(&None)),
        // gRPC's codes for broken framing, and for compression.
        Code::Internal | Code::Unimplemented => assert!(!is_well_framed),
        _ => panic!("the call ended with {code:?}"),
    }
    match call.method {
        _ if call.may_be_too_long() => {}
        Method::Call => check_in_order(&requests, &responses, code, 1),
        Method::Exchange => check_in_order(&requests, &responses, code, 2),
        Method::Stream => {
            assert!(code == Code::Ok || !is_well_framed);
            check_in_any_order(requests, &responses);
        }
    }
    responses.iter().flat_map(|response| &response.answers).for_each(check_answer);
}

fn is_answered_by(request: &Request, response: &Response) -> bool {
    (request.id, Status::Ok, request.items.len()) == (response.id, response.status(), response.answers.len())
}

fn check_in_order(requests: &[Option<Request>], responses: &[Response], code: Code, steps: usize) {
    assert!(responses.len() <= steps);
    assert_eq!(responses.len() == steps, code == Code::Ok);
    for (index, response) in responses.iter().enumerate() {
        assert!(is_answered_by(requests[index].as_ref().unwrap(), response), "{response:?}");
    }
}

fn check_in_any_order(requests: Vec<Option<Request>>, responses: &[Response]) {
    assert_eq!(responses.len(), requests.len());
    let mut waiting: Vec<Request> = requests.into_iter().flatten().collect();
    let (answered, refused): (Vec<_>, Vec<_>) =
        responses.iter().partition(|response| response.status() == Status::Ok);
    for response in answered {
        waiting.swap_remove(waiting.iter().position(|request| is_answered_by(request, response)).unwrap());
    }
    for response in refused {
        assert!(
            matches!(response.status(), Status::Invalid | Status::Denied | Status::TooLarge),
            "{response:?}"
        );
        assert!(response.answers.is_empty() && !response.error.is_empty(), "{response:?}");
        if let Some(index) = waiting.iter().position(|request| request.id == response.id) {
            waiting.swap_remove(index);
        }
    }
    assert_eq!(waiting, []);
}

/// A failure has its reason, and nothing else.
fn check_answer(answer: &Answer) {
    match answer.status() {
        Status::Ok => assert_eq!(answer.error, ""),
        Status::FailedCheck | Status::Invalid | Status::Denied => {
            assert_ne!(answer.error, "");
            assert_eq!(
                *answer,
                Answer { status: answer.status, error: answer.error.clone(), ..Answer::default() }
            );
        }
        _ => panic!("{answer:?}"),
    }
}
