//! The requests that `smaccel load` sends, and how it checks their answers.

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use smaccel::sm4::{Ctr, Gcm, Sm4};
use smaccel::sm9::sign;
use smaccel::{Engine, ops, sm2};
use smaccel_server::Client;
use smaccel_server::proto::{Answer, Bytes, Item, Mode, Operation, Request, Response, Status};

use crate::options::count_up_to;
use crate::wrong_result;

/// The requests have this many different items, far more than the server's cache of identities, if they fit in
/// these bytes.
const DISTINCT_ITEMS: usize = 1 << 15;
const DISTINCT_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    /// Needs the grants public-key and extraction too, to make its signatures
    Sm9Verify,
    /// Needs public-key too
    Sm9Extract,
    /// Each item has a public key of its own
    Sm2Verify,
    /// Needs public-key too
    Sm2Sign,
    /// With --key, it needs sm4-decrypt too. Without, each packet has a key of its own
    Sm4Ctr,
    /// The same
    Sm4Gcm,
}

#[derive(Args)]
pub struct Shape {
    /// What to ask for
    #[arg(value_name = "OP", value_enum)]
    kind: Kind,

    /// The server's key [default: sm9-sign or sm2, as `serve --dev` has them]
    #[arg(long, value_name = "NAME")]
    key: Option<String>,

    /// Items a request
    #[arg(long, value_name = "N", default_value = "64", value_parser = count_up_to(1 << 16))]
    pub items: usize,

    /// Bytes a message or a packet
    #[arg(long, value_name = "BYTES", default_value = "32", value_parser = count_up_to(1 << 24))]
    pub size: usize,

    /// What the SM9 identities start with
    #[arg(long, value_name = "TEXT", default_value = "load-")]
    prefix: String,
}

impl Shape {
    pub fn name(&self) -> String {
        let kind = self.kind.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        self.key.as_ref().map_or(kind.clone(), |key| format!("{kind} under {key:?}"))
    }
}

/// What is known of an answer before it comes.
enum Expected {
    Refusal,
    Success,
    Data(Vec<u8>),
}

/// How a sample of answers that cannot be known before is checked.
enum Inspection {
    None,
    Sm2Signatures(sm2::PublicKey),
    Sm9Keys(sign::MasterPublicKey),
    RoundTrip,
}

pub struct Workload {
    pub requests: Vec<Request>,
    expected: Vec<Expected>,
    inspection: Inspection,
}

async fn ask(client: &Client, request: Request) -> Result<Vec<Answer>> {
    let answers = client.call(request).await?.answers;
    let failure = answers.iter().find(|answer| answer.status() != Status::Ok);
    ensure!(
        failure.is_none(),
        "the server refused an item: {:?}",
        failure.map_or("", |answer| &answer.error)
    );
    Ok(answers)
}

async fn public_key(client: &Client, key: &str) -> Result<Bytes> {
    let mut answers = ask(client, Request::new(Operation::PublicKey, key, vec![Item::default()])).await?;
    Ok(answers.pop().context("the server gave no public key")?.data)
}

pub async fn prepare(shape: &Shape, client: &Client) -> Result<Workload> {
    ensure!(shape.items * shape.size <= 1 << 28, "--items times --size must not exceed 256 MiB");
    let count = DISTINCT_ITEMS.min(DISTINCT_BYTES / shape.size).next_multiple_of(shape.items);
    let message = |number: usize| number.to_le_bytes().into_iter().cycle().take(shape.size).collect();
    let mut items: Vec<Item> =
        (0..count).map(|number| Item { data: message(number), ..Item::default() }).collect();
    let mut expected: Vec<Expected> = items.iter().map(|_| Expected::Success).collect();
    let (named, engine) = (shape.key.as_deref(), Engine::builder().cpu_only().build()?);
    let mode = if shape.kind == Kind::Sm4Gcm { Mode::Gcm } else { Mode::Ctr };

    let (operation, key, inspection) = match (shape.kind, named) {
        (Kind::Sm9Verify | Kind::Sm9Extract, _) => {
            let key = named.unwrap_or("sm9-sign");
            let master = sign::MasterPublicKey::from_bytes(&public_key(client, key).await?)?;
            (0..)
                .zip(&mut items)
                .for_each(|(number, item)| item.identity = Some(format!("{}{number}", shape.prefix).into()));
            if shape.kind == Kind::Sm9Extract {
                (Operation::Sm9Extract, key, Inspection::Sm9Keys(master))
            } else {
                for items in items.chunks_mut(shape.items) {
                    let issued =
                        ask(client, Request::new(Operation::Sm9Extract, key, items.to_vec())).await?;
                    sign_with_sm9(items, issued, &master, &engine)?;
                }
                (Operation::Sm9Verify, key, Inspection::None)
            }
        }
        (Kind::Sm2Verify, _) => {
            sign_with_sm2(&mut items, &engine)?;
            (Operation::Sm2Verify, "", Inspection::None)
        }
        (Kind::Sm2Sign, _) => {
            let key = named.unwrap_or("sm2");
            (
                Operation::Sm2Sign,
                key,
                Inspection::Sm2Signatures(sm2::PublicKey::from_bytes(&public_key(client, key).await?)?),
            )
        }
        (_, Some(key)) => (Operation::Sm4Encrypt, key, Inspection::RoundTrip),
        (_, None) => {
            expected = (0..)
                .zip(&mut items)
                .map(|(number, item)| give_key(number, item, mode))
                .collect::<Result<_>>()?;
            (Operation::Sm4Encrypt, "", Inspection::None)
        }
    };
    if matches!(operation, Operation::Sm9Verify | Operation::Sm2Verify) {
        // A server that said yes to everything would otherwise pass.
        for (item, expected) in items.iter_mut().zip(&mut expected).step_by(101) {
            (item.data, *expected) = (item.data.iter().map(|byte| !byte).collect(), Expected::Refusal);
        }
    }
    let request =
        |items: &[Item]| Request { mode: mode.into(), ..Request::new(operation, key, items.into()) };
    Ok(Workload { requests: items.chunks(shape.items).map(request).collect(), expected, inspection })
}

fn sign_with_sm9(
    items: &mut [Item],
    issued: Vec<Answer>,
    master: &sign::MasterPublicKey,
    engine: &Engine,
) -> Result<()> {
    let input = |(answer, item): (Answer, &Item)| {
        Ok((sign::UserKey::from_bytes(&answer.key, master)?, item.data.clone()))
    };
    let inputs = issued.into_iter().zip(&*items).map(input).collect::<Result<Vec<_>>>()?;
    for (item, signature) in items.iter_mut().zip(engine.run(&ops::Sm9Sign::new(master), &inputs)) {
        item.signature = signature?.to_der().into();
    }
    Ok(())
}

fn sign_with_sm2(items: &mut [Item], engine: &Engine) -> Result<()> {
    let keys = engine
        .run(&ops::Sm2Generate::new(), &vec![(); items.len()])
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?;
    let inputs: Vec<_> = keys.iter().zip(items.iter().map(|item| item.data.clone())).collect();
    for ((item, key), signature) in items.iter_mut().zip(&keys).zip(engine.run(&ops::Sm2Sign::new(), &inputs))
    {
        (item.public_key, item.signature) =
            (key.public_key().to_bytes().to_vec().into(), signature?.to_der().into());
    }
    Ok(())
}

fn give_key(number: u128, item: &mut Item, mode: Mode) -> Result<Expected> {
    let (key, iv) = (number.to_be_bytes(), number.to_le_bytes());
    (item.key, item.iv) =
        (key.to_vec().into(), iv[..if mode == Mode::Gcm { 12 } else { 16 }].to_vec().into());
    if mode == Mode::Gcm {
        return Ok(Expected::Data(Gcm::from_bytes(&key)?.seal(&item.iv, b"", &item.data)?));
    }
    let mut data = item.data.to_vec();
    Ctr::new(&Sm4::from_bytes(&key)?, &iv)?.apply(&mut data)?;
    Ok(Expected::Data(data))
}

impl Workload {
    pub fn check(&self, index: usize, response: &Response) -> Result<()> {
        let count = self.requests[index].items.len();
        let is_right = |(answer, expected): (&Answer, &Expected)| match expected {
            Expected::Refusal => answer.status() == Status::FailedCheck,
            Expected::Success => answer.status() == Status::Ok,
            Expected::Data(data) => answer.status() == Status::Ok && answer.data == data,
        };
        let are_right = response.answers.iter().zip(&self.expected[index * count..]).all(is_right);
        ensure!(
            response.answers.len() == count && are_right,
            wrong_result(format!("response {}", response.id))
        );
        Ok(())
    }

    pub async fn check_closely(&self, index: usize, response: &Response, client: &Client) -> Result<()> {
        let request = &self.requests[index];
        let mut pairs = request.items.iter().zip(&response.answers);
        let are_right = match &self.inspection {
            Inspection::None => true,
            Inspection::Sm2Signatures(key) => pairs.all(|(item, answer)| {
                sm2::Signature::from_der(&answer.data)
                    .and_then(|signature| key.verify(&item.data, &signature))
                    .is_ok()
            }),
            Inspection::Sm9Keys(master) => pairs.all(|(item, answer)| {
                let signature = sign::UserKey::from_bytes(&answer.key, master).map(|key| key.sign(b""));
                signature
                    .and_then(|signature| {
                        master.verify(item.identity.as_deref().unwrap_or_default(), b"", &signature)
                    })
                    .is_ok()
            }),
            Inspection::RoundTrip => {
                let back = |answer: &Answer| Item {
                    data: answer.data.clone(),
                    iv: answer.iv.clone(),
                    version: answer.version,
                    ..Item::default()
                };
                let decrypt = Request::new(
                    Operation::Sm4Decrypt,
                    &request.key,
                    response.answers.iter().map(back).collect(),
                );
                pairs.all(|(item, answer)| item.data != answer.data || item.data.len() < 8)
                    && client
                        .call(decrypt)
                        .await?
                        .answers
                        .iter()
                        .map(|answer| &answer.data)
                        .eq(request.items.iter().map(|item| &item.data))
            }
        };
        ensure!(are_right, wrong_result(format!("response {}", response.id)));
        Ok(())
    }
}
