//! `smaccel load`.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde_json::json;
use smaccel_server::Client;
use smaccel_server::proto::{Request, Response, Status};
use tokio::sync::mpsc::unbounded_channel;
use tokio::task::JoinSet;
use tokio::time::{interval, timeout};

use super::workloads::{self, Shape, Workload};
use crate::input::{Input, SMALL_LIMIT};
use crate::options::{count_up_to, parse_seconds};
use crate::output::say;

/// A server that says nothing for this long is taken to be stuck.
const PATIENCE: Duration = Duration::from_secs(60);

/// A stream keeps this many responses for the checks that are too slow to make on every one.
const SAMPLES_PER_STREAM: usize = 4;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    shape: Shape,

    /// The server
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:50051")]
    address: String,

    /// Connections, with a stream each
    #[arg(long, value_name = "N", default_value = "4", value_parser = count_up_to(4096))]
    connections: usize,

    /// The most requests that a stream has in flight
    #[arg(long, value_name = "N", default_value = "8", value_parser = count_up_to(4096))]
    depth: usize,

    /// Offer this many items a second [default: as many as are answered]
    #[arg(long, value_name = "N", value_parser = count_up_to(1 << 32))]
    rate: Option<usize>,

    /// How long to measure, after warming up for a fifth as long
    #[arg(long, value_name = "S", default_value = "5", value_parser = parse_seconds)]
    seconds: Duration,

    /// The bearer token is this file's first line
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,

    /// Use TLS, and trust this authority
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,

    /// The client's certificate
    #[arg(long, value_name = "FILE", requires_all = ["ca", "certificate_key"])]
    certificate: Option<PathBuf>,

    /// That certificate's key
    #[arg(long, value_name = "FILE", requires = "certificate")]
    certificate_key: Option<PathBuf>,

    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

impl Options {
    async fn connect(&self) -> Result<Client> {
        let (mut builder, read) = (Client::builder(), |path| Input::at(path).read(SMALL_LIMIT));
        if let Some(path) = &self.token_file {
            let text = String::from_utf8(read(path)?).context("the token is not text")?;
            builder =
                builder.token(text.trim_start_matches('\u{FEFF}').lines().next().unwrap_or_default().trim());
        }
        if let Some(path) = &self.ca {
            builder = builder.trust(&read(path)?);
        }
        if let (Some(certificate), Some(key)) = (&self.certificate, &self.certificate_key) {
            builder = builder.identity(&read(certificate)?, &read(key)?);
        }
        builder.connect(&self.address).await.with_context(|| format!("connecting to {:?}", self.address))
    }
}

#[derive(Default)]
struct Tally {
    answered: usize,
    refused: usize,
    /// How many answered requests took each time, to two digits.
    microseconds: BTreeMap<u64, usize>,
    samples: Vec<(usize, Response)>,
}

impl Tally {
    fn count(&mut self, latency: Duration) {
        let exact = latency.as_micros() as u64;
        let step = 10u64.pow(exact.max(10).ilog10() - 1);
        *self.microseconds.entry(exact / step * step).or_default() += 1;
        self.answered += 1;
    }

    fn add(&mut self, other: Self) {
        (self.answered, self.refused) = (self.answered + other.answered, self.refused + other.refused);
        other
            .microseconds
            .into_iter()
            .for_each(|(time, count)| *self.microseconds.entry(time).or_default() += count);
        self.samples.extend(other.samples);
    }

    fn milliseconds_at(&self, percent: usize) -> f64 {
        let mut counted = 0;
        let reached = self.microseconds.iter().find(|(_, count)| {
            counted += **count;
            100 * counted >= percent * self.answered
        });
        reached.map_or(0.0, |(time, _)| *time as f64 / 1e3)
    }
}

/// Runs one stream. It counts the responses that arrive in the measured time, and checks all.
async fn drive(
    options: Arc<Options>,
    workload: Arc<Workload>,
    client: Client,
    stream: usize,
    start: Instant,
) -> Result<Tally> {
    let (sender, mut outgoing) = unbounded_channel::<Request>();
    let mut responses =
        client.stream(futures_util::stream::poll_fn(move |context| outgoing.poll_recv(context))).await?;
    let measured_from = options.seconds / 5;
    let end = measured_from.saturating_add(options.seconds);
    let mut pace = options.rate.map(|rate| {
        let period =
            Duration::from_secs_f64((options.shape.items * options.connections) as f64 / rate as f64);
        interval(period.max(Duration::from_nanos(1)))
    });
    let (mut tally, mut in_flight, mut next_id) = (Tally::default(), HashMap::new(), stream as u64);
    while start.elapsed() < end || !in_flight.is_empty() {
        let is_due = async {
            if let Some(pace) = &mut pace {
                _ = timeout(end.saturating_sub(start.elapsed()), pace.tick()).await;
            }
        };
        let response = tokio::select! {
            biased;
            () = is_due, if in_flight.len() < options.depth && start.elapsed() < end => {
                in_flight.insert(next_id, Instant::now());
                let request = &workload.requests[next_id as usize % workload.requests.len()];
                sender.send(Request { id: next_id, ..request.clone() }).context("the stream has closed")?;
                next_id += options.connections as u64;
                continue;
            }
            response = timeout(PATIENCE, responses.message()), if !in_flight.is_empty() => response,
            else => break,
        };
        let response =
            response.context("the server stopped answering")??.context("the server ended the stream")?;
        let sent = in_flight.remove(&response.id).context("a response has an unknown id")?;
        let (index, counts) =
            (response.id as usize % workload.requests.len(), (measured_from..end).contains(&start.elapsed()));
        match response.status() {
            Status::Ok => workload.check(index, &response)?,
            Status::Busy => {
                tally.refused += usize::from(counts);
                continue;
            }
            _ => bail!("the server refused a request: {:?}", response.error),
        }
        if counts {
            tally.count(sent.elapsed());
            if tally.answered.is_power_of_two() {
                tally.samples.truncate(SAMPLES_PER_STREAM - 1);
                tally.samples.insert(0, (index, response));
            }
        }
    }
    Ok(tally)
}

pub fn run(options: Options) -> Result<()> {
    let options = Arc::new(options);
    let tally = super::runtime()?.block_on(async {
        let client = options.connect().await?;
        let workload =
            Arc::new(workloads::prepare(&options.shape, &client).await.context("preparing the requests")?);
        let mut clients = vec![client.clone()];
        while clients.len() < options.connections {
            clients.push(options.connect().await?);
        }
        let (mut streams, mut tally, start) = (JoinSet::new(), Tally::default(), Instant::now());
        for (stream, client) in clients.into_iter().enumerate() {
            streams.spawn(drive(Arc::clone(&options), Arc::clone(&workload), client, stream, start));
        }
        while let Some(finished) = streams.join_next().await {
            tally.add(finished??);
        }
        for (index, response) in &tally.samples {
            workload.check_closely(*index, response, &client).await?;
        }
        anyhow::Ok(tally)
    })?;
    ensure!(tally.answered > 0, "no request was answered in the measured time");
    say(&report(&options, &tally))
}

fn report(options: &Options, tally: &Tally) -> String {
    let (Shape { items, size, .. }, name, has_tls) =
        (&options.shape, options.shape.name(), options.ca.is_some());
    let [rate, refused] =
        [tally.answered, tally.refused].map(|count| (count * items) as f64 / options.seconds.as_secs_f64());
    let (gigabits, p50, p99) =
        (rate * *size as f64 * 8e-9, tally.milliseconds_at(50), tally.milliseconds_at(99));
    if options.json {
        return json!({
            "op": name, "size": size, "items": items, "tls": has_tls, "items_per_sec": rate, "gbit_per_sec": gigabits,
            "refused_per_sec": refused, "p50_ms": p50, "p99_ms": p99,
        })
        .to_string();
    }
    let transport = if has_tls { "TLS" } else { "no TLS" };
    format!(
        "{name}, {size} bytes, {transport}: {rate:.0} items/s, {gigabits:.2} Gbit/s, p50 {p50} ms, p99 {p99} ms, {refused:.0} refused/s"
    )
}
