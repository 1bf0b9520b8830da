//! The service's three calls, each as a stream of responses.

use std::sync::Arc;
use std::time::Instant;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use smaccel::interop::Profile;
use tokio_util::sync::CancellationToken;

use crate::access::Caller;
use crate::codec::{Received, Requests};
use crate::operations::{Endpoint, Handler, Running, Turn, Work};
use crate::proto::{Answer, Request, Response, Status};
use crate::refusal::Refusal;

/// A stream has this many requests in hand. Flow control holds back the rest.
const STREAM_DEPTH: usize = 64;

pub type Responses = BoxStream<'static, Result<Response, tonic::Status>>;

fn granted(caller: &Caller, request: Request) -> Result<(&Endpoint, Work<'_>), Refusal> {
    let grant = caller.grant(request.operation(), &request.key).inspect_err(|_| {
        tracing::info!(client = caller.name, operation = request.operation().name(), "denied");
    })?;
    let profile = if request.profile.is_empty() { Profile::Standard } else { request.profile.parse()? };
    let mode = request.mode.try_into().map_err(|_| Refusal::invalid("the mode is unknown"))?;
    Ok((
        &grant.endpoint,
        Work {
            profile,
            mode,
            items: request.items,
            prefixes: &grant.prefixes,
            turn: Turn { client: 0, deadline: None },
        },
    ))
}

/// Runs a step, and counts it.
async fn observed<T>(
    caller: &Caller,
    endpoint: &Endpoint,
    items: usize,
    start: impl FnOnce() -> Result<Running<T>, Refusal>,
) -> Result<T, Refusal> {
    let began = Instant::now();
    let outcome = async { start()?.await }.await;
    let (status, elapsed) =
        (outcome.as_ref().map_or_else(|refusal| refusal.status, |_| Status::Ok), began.elapsed());
    endpoint.metrics.record(status, elapsed);
    let (client, key) = (&caller.name, &endpoint.key);
    tracing::debug!(client, operation = endpoint.operation.name(), key, items, ?status, ?elapsed, "request");
    outcome
}

fn response(id: u64, answers: Vec<Answer>) -> Response {
    Response { id, status: Status::Ok.into(), answers, ..Response::default() }
}

async fn answer(
    caller: &Caller,
    Received { id, request, charge: _held }: Received,
) -> Result<Response, Refusal> {
    let (endpoint, work) = granted(caller, request?)?;
    let Handler::Call(start) = &endpoint.handler else {
        return Err(Refusal::invalid("a key exchange takes the Exchange call"));
    };
    observed(caller, endpoint, work.items.len(), || start(work)).await.map(|answers| response(id, answers))
}

pub async fn call(caller: &Caller, mut requests: Requests) -> Result<Responses, tonic::Status> {
    let response = answer(caller, requests.required().await?).await?;
    Ok(stream::iter([Ok(response)]).boxed())
}

/// It ends with its error, if any, only once every request that it took has its response.
pub fn stream(caller: Arc<Caller>, requests: Requests, draining: CancellationToken) -> Responses {
    let (ended, ending) = tokio::sync::oneshot::channel();
    let received = stream::unfold((requests, draining, ended), async |(mut requests, draining, ended)| {
        let next = draining.run_until_cancelled(requests.next()).await;
        match next.unwrap_or_else(|| Err(tonic::Status::unavailable("the server is stopping"))) {
            Ok(received) => Some((received?, (requests, draining, ended))),
            Err(status) => ended.send(status).ok().and(None),
        }
    });
    let responses = received.map(move |received| {
        let (caller, id) = (Arc::clone(&caller), received.id);
        async move { Ok(answer(&caller, received).await.unwrap_or_else(|refusal| refusal.into_response(id))) }
    });
    let error = stream::once(ending).filter_map(async |status| status.ok().map(Err));
    responses.buffer_unordered(STREAM_DEPTH).chain(error).boxed()
}

pub fn exchange(caller: Arc<Caller>, mut requests: Requests) -> Responses {
    let steps = async move {
        let Received { id, request, charge } = requests.required().await?;
        let (operation, key) =
            request.as_ref().map(|request| (request.operation(), request.key.clone())).unwrap_or_default();
        let (endpoint, work) = granted(&caller, request?)?;
        let Handler::Exchange(start) = &endpoint.handler else {
            return Err(tonic::Status::invalid_argument("the Exchange call takes only key exchanges"));
        };
        let (answers, finish) = observed(&caller, endpoint, work.items.len(), || start(work)).await?;
        let second = async move {
            let (_held, second) = (charge, requests.required().await?);
            let (request, endpoint) = (second.request?, &caller.grant(operation, &key)?.endpoint);
            let finished = observed(&caller, endpoint, request.items.len(), || {
                finish(request.items, request.without_confirmation)
            });
            Ok(response(second.id, finished.await?))
        };
        Ok(stream::iter([Ok(response(id, answers))]).chain(stream::once(second)))
    };
    stream::once(steps).try_flatten().boxed()
}
