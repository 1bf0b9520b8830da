//! The service's three calls, each as a stream of responses.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};

use crate::codec::{Received, Requests};
use crate::operations::Handler;
use crate::proto::{Answer, Request, Response, Status};
use crate::refusal::Refusal;
use crate::session::Session;
use crate::step;

/// A stream has this many requests in hand. Flow control holds back the rest.
const STREAM_DEPTH: usize = 64;

pub type Responses = BoxStream<'static, Result<Response, tonic::Status>>;

fn response(id: u64, answers: Vec<Answer>) -> Response {
    Response { id, status: Status::Ok.into(), answers, ..Response::default() }
}

async fn answer(session: &Session, Received { id, request }: Received) -> Result<Response, Refusal> {
    let (request, _held) = request?;
    let answers = step::run(session, request, |granted, request| match granted.handler() {
        Handler::Call(start) => start(granted.work(request)?),
        Handler::Exchange(_) => Err(Refusal::invalid("a key exchange takes the Exchange call")),
    });
    Ok(response(id, answers.await?))
}

pub async fn call(session: &Session, mut requests: Requests) -> Result<Responses, tonic::Status> {
    let response = answer(session, requests.required().await?).await?;
    Ok(stream::iter([Ok(response)]).boxed())
}

/// It ends with its error, if any, only once every request that it took has its response.
pub fn stream(session: Arc<Session>, requests: Requests) -> Responses {
    let ((ended, ending), draining) = (tokio::sync::oneshot::channel(), session.shared.draining.clone());
    let received = stream::unfold((requests, draining, ended), async |(mut requests, draining, ended)| {
        let next = draining.run_until_cancelled(requests.next()).await;
        match next.unwrap_or_else(|| Err(tonic::Status::unavailable("the server is stopping"))) {
            Ok(received) => Some((received?, (requests, draining, ended))),
            Err(status) => ended.send(status).ok().and(None),
        }
    });
    let responses = received.map(move |received| {
        let (session, id) = (Arc::clone(&session), received.id);
        async move { Ok(answer(&session, received).await.unwrap_or_else(|refusal| refusal.into_response(id))) }
    });
    let error = stream::once(ending).filter_map(async |status| status.ok().map(Err));
    responses.buffer_unordered(STREAM_DEPTH).chain(error).boxed()
}

pub fn exchange(session: Arc<Session>, mut requests: Requests) -> Responses {
    let steps = async move {
        let Received { id, request } = requests.required().await?;
        let (request, charge) = request?;
        let (operation, key) = (request.operation, request.key.clone());
        let first = step::run(&session, request, |granted, request| match granted.handler() {
            Handler::Exchange(start) => start(granted.work(request)?),
            Handler::Call(_) => Err(Refusal::invalid("the Exchange call takes only key exchanges")),
        });
        let (answers, finish) = first.await?;
        let second = async move {
            let Received { id, request } = requests.required().await?;
            let ((request, _held), _also_held) = (request?, charge);
            let finished = step::run(&session, Request { operation, key, ..request }, |_, request| {
                finish(request.items, request.without_confirmation)
            });
            Ok(response(id, finished.await?))
        };
        Ok::<_, tonic::Status>(stream::iter([Ok(response(id, answers))]).chain(stream::once(second)))
    };
    stream::once(steps).try_flatten().boxed()
}

/// The items, unless `ending` comes first. Then all that they hold is dropped, and its output is the last.
pub fn cut_short<T: Send + 'static>(
    items: BoxStream<'static, T>,
    ending: BoxFuture<'static, T>,
) -> BoxStream<'static, T> {
    let next = async |open: Option<(BoxStream<'static, T>, BoxFuture<'static, T>)>| {
        let (mut items, mut ending) = open?;
        tokio::select! {
            biased;
            last = &mut ending => Some((last, None)),
            item = items.next() => Some((item?, Some((items, ending)))),
        }
    };
    stream::unfold(Some((items, ending)), next).boxed()
}
