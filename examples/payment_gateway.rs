//! A payment gateway on SM2: terminals send signed orders with encrypted card numbers, and get signed receipts.
//!
//! `cargo run --release --example payment_gateway [PAYMENTS]`, with `--features cuda` for a GPU.

mod common;

use std::collections::HashMap;
use std::process::ExitCode;

use common::{Result, all, confirm, stage};
use smaccel::sm2::{Ciphertext, Layout, PreparedPublicKey, PrivateKey, PublicKey, Signature};
use smaccel::{Engine, Error, Input, ops};

const TERMINALS: usize = 1000;

/// The terminals that the gateway knows, by their encoded keys.
type Register = HashMap<[u8; 65], PreparedPublicKey>;

/// A request as it crosses the network, in the DER that OpenSSL and Java write.
struct Request {
    terminal_key: [u8; 65],
    /// The amount, a newline, and the encrypted card number.
    order: Vec<u8>,
    signature: Vec<u8>,
}

/// A request that parsed, from a known terminal.
struct Payment<'a> {
    terminal: &'a PreparedPublicKey,
    order: &'a [u8],
    signature: Signature,
}

impl Input<ops::Sm2VerifyPrepared> for Payment<'_> {
    fn item(&self) -> (&PreparedPublicKey, &[u8], &Signature) {
        (self.terminal, self.order, &self.signature)
    }
}

impl<'a> Payment<'a> {
    fn parse(request: &'a Request, register: &'a Register) -> Option<Self> {
        let (terminal, signature) =
            (register.get(&request.terminal_key)?, Signature::from_der(&request.signature).ok()?);
        Some(Self { terminal, order: &request.order, signature })
    }

    fn encrypted_card(&self) -> std::result::Result<Ciphertext, Error> {
        Ciphertext::from_bytes(
            self.order.splitn(2, |&byte| byte == b'\n').last().unwrap_or_default(),
            Layout::Der,
        )
    }
}

fn main() -> ExitCode {
    common::run("payments", |engine, count| {
        let gateway = PrivateKey::generate().with_identity(b"gateway.example")?;
        let cards: Vec<String> = (0..count).map(|number| format!("6200{number:012}")).collect();
        let terminals = all(stage(engine, "make terminal keys", || {
            engine.run(&ops::Sm2Generate::new(), &[(); TERMINALS])
        }))?;
        let mut requests = make_requests(engine, &terminals, gateway.public_key(), &cards)?;

        // The same terminals pay all day, so the gateway prepares each key once.
        let register: Register = terminals
            .iter()
            .map(|terminal| (terminal.public_key().to_bytes(), PreparedPublicKey::new(terminal.public_key())))
            .collect();

        // On the way, some amounts are changed and some signatures are cut short.
        requests.iter_mut().skip(1).step_by(1000).for_each(|request| request.order[0] = b'0');
        requests.iter_mut().skip(2).step_by(1000).for_each(|request| request.signature.truncate(40));
        let untouched = cards.iter().enumerate().filter(|(number, _)| !matches!(number % 1000, 1 | 2));

        let charged = serve(engine, &gateway, &register, &requests)?;
        confirm(
            charged.iter().eq(untouched.map(|(_, card)| card.as_bytes())),
            "every sound payment was charged, and no other",
        )
    })
}

/// The terminals' side.
fn make_requests(
    engine: &Engine,
    terminals: &[PrivateKey],
    gateway: &PublicKey,
    cards: &[String],
) -> Result<Vec<Request>> {
    let to_encrypt: Vec<_> = cards.iter().map(|card| (gateway, card)).collect();
    let encrypted =
        all(stage(engine, "encrypt card numbers", || engine.run(&ops::Sm2Encrypt::new(), &to_encrypt)))?;

    let order = |card: &Ciphertext| [&b"42.00 CNY\n"[..], &card.to_bytes(Layout::Der)].concat();
    let orders: Vec<_> = terminals.iter().cycle().zip(encrypted.iter().map(order)).collect();
    let signatures = all(stage(engine, "sign orders", || engine.run(&ops::Sm2Sign::new(), &orders)))?;
    let request = |((terminal, order), signature): ((&PrivateKey, _), Signature)| Request {
        terminal_key: terminal.public_key().to_bytes(),
        order,
        signature: signature.to_der(),
    };
    Ok(orders.into_iter().zip(signatures).map(request).collect())
}

/// The gateway's side. Returns the cards that it charged.
fn serve(
    engine: &Engine,
    gateway: &PrivateKey,
    register: &Register,
    requests: &[Request],
) -> Result<Vec<Vec<u8>>> {
    let payments: Vec<Payment<'_>> =
        requests.iter().filter_map(|request| Payment::parse(request, register)).collect();
    let verdicts = stage(engine, "verify orders", || engine.run(&ops::Sm2VerifyPrepared::new(), &payments));
    let accepted: Vec<&Payment<'_>> = payments
        .iter()
        .zip(verdicts)
        .filter_map(|(payment, verdict)| verdict.ok().map(|()| payment))
        .collect();
    println!(
        "  refused {} malformed and {} forged",
        requests.len() - payments.len(),
        payments.len() - accepted.len()
    );

    let to_decrypt = all(accepted.iter().map(|payment| Ok((gateway, payment.encrypted_card()?))).collect())?;
    let cards =
        all(stage(engine, "decrypt card numbers", || engine.run(&ops::Sm2Decrypt::new(), &to_decrypt)))?;

    let receipts: Vec<_> = accepted.iter().map(|payment| (gateway, payment.order)).collect();
    let signatures = all(stage(engine, "sign receipts", || engine.run(&ops::Sm2Sign::new(), &receipts)))?;
    gateway.public_key().verify(receipts[0].1, &signatures[0])?;
    Ok(cards)
}
