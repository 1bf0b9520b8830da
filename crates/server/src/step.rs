//! One request's way: its grant, its rate, its work, its metrics and its audit lines.

use std::time::Instant;

use smaccel::interop::Profile;

use crate::access::{Caller, Grant};
use crate::audit::Subject;
use crate::operations::{Finish, Handler, Running, Turn, Work};
use crate::proto::{Answer, Operation, Request, Status};
use crate::refusal::Refusal;
use crate::session::Session;

/// What a step gives: answers, and for an exchange's first, its second half.
pub trait Answered {
    fn answers(&self) -> &[Answer];
}

impl Answered for Vec<Answer> {
    fn answers(&self) -> &[Answer] {
        self
    }
}

impl Answered for (Vec<Answer>, Finish) {
    fn answers(&self) -> &[Answer] {
        &self.0
    }
}

/// Runs a request under the configuration that is in force as it starts.
pub async fn run<T: Answered>(
    session: &Session,
    request: Request,
    start: impl FnOnce(Granted<'_>, Request) -> Result<Running<T>, Refusal>,
) -> Result<T, Refusal> {
    let (began, shared, client) = (Instant::now(), &session.shared, &session.account.name);
    let (operation, items) = (request.operation(), request.items.len());
    let (setup, caller) = session.standing()?;
    let grant = caller.grant(operation, &request.key);
    let is_denied = grant.as_ref().is_err_and(|refusal| refusal.status == Status::Denied);
    let is_recorded = setup.audit.as_ref().is_some_and(|policy| is_denied || policy.covers(operation));
    let subject = is_recorded.then(|| Subject::new(operation, &request.key, &request.items));

    let mut outcome = match &grant {
        Ok(grant) => async { start(Granted { session, caller: &caller, grant }, request)?.await }.await,
        Err(refusal) => Err(refusal.clone()),
    };
    // A busy server has decided nothing, and its refusals could fill the disk.
    if let Some(subject) =
        subject.filter(|_| !outcome.as_ref().is_err_and(|refusal| refusal.status == Status::Busy))
    {
        let answers = outcome.as_ref().map(T::answers);
        let recorded = shared.trail.record(&session.account, &subject, answers, setup.limits.client_time());
        if !recorded.await {
            shared.metrics.count_refusal("audit");
            outcome =
                outcome.and(Err(Refusal::new(Status::Unavailable, "the audit trail cannot be written")));
        }
    }

    let elapsed = began.elapsed();
    let status = match (grant, &outcome) {
        (Ok(grant), outcome) => {
            let status = grant.endpoint.metrics.record(outcome.as_ref().map(T::answers), elapsed);
            tracing::debug!(
                client,
                operation = operation.name(),
                key = grant.endpoint.key,
                items,
                ?status,
                ?elapsed,
                "request"
            );
            status
        }
        (Err(refusal), _) => {
            shared.metrics.count_refusal(if is_denied { "denied" } else { "invalid" });
            refusal.status
        }
    };
    if status == Status::Denied {
        note_denial(session, operation);
    }
    outcome
}

fn note_denial(session: &Session, operation: Operation) {
    let (shared, client) = (&session.shared, &session.account.name);
    shared.metrics.count_denial(client, operation);
    if let Some(left_out) = shared.refusal_lines.take_line() {
        tracing::info!(client, operation = operation.name(), left_out, "denied");
    }
}

#[derive(Clone, Copy)]
pub struct Granted<'a> {
    session: &'a Session,
    caller: &'a Caller,
    grant: &'a Grant,
}

impl<'a> Granted<'a> {
    pub fn handler(self) -> &'a Handler {
        &self.grant.endpoint.handler
    }

    /// New work, which counts against the client's rate. An exchange's second half is not new.
    pub fn work(self, request: Request) -> Result<Work<'a>, Refusal> {
        let Self { session, caller, grant } = self;
        if let Some(rate) = caller.items_per_second
            && session.account.items.take(request.items.len().max(1), rate.get()).is_none()
        {
            session.shared.metrics.count_refusal("items_per_second");
            return Err(Refusal::new(Status::Busy, format!("this client may send {rate} items a second")));
        }
        let profile = if request.profile.is_empty() { Profile::Standard } else { request.profile.parse()? };
        let mode = request.mode.try_into().map_err(|_| Refusal::invalid("the mode is unknown"))?;
        let turn = Turn { client: session.account.number, deadline: session.deadline };
        Ok(Work { profile, mode, items: request.items, prefixes: &grant.prefixes, turn })
    }
}
