//! No nonce repeats across items, chunks, backends, batches or threads. `fork.rs` covers a fork.

mod common;

use std::collections::HashSet;

use common::{backends, with_seed};
use smaccel::sm2::{Layout, PrivateKey};
use smaccel::sm9::{encrypt, exchange, sign};
use smaccel::{Engine, Error, ops};

const ITEMS: usize = 20;

fn shown<T, B: Into<Vec<u8>>>(results: Vec<Result<T, Error>>, bytes: impl Fn(T) -> B) -> Vec<Vec<u8>> {
    results.into_iter().map(|result| bytes(result.unwrap()).into()).collect()
}

/// Runs every operation that draws a nonce on items that are all alike, so that equal nonces give equal bytes.
fn drawer() -> impl Fn(&Engine) -> Vec<Vec<u8>> + Sync {
    let (key, signer) = (PrivateKey::generate(), sign::MasterKey::generate().extract(b"a").unwrap());
    let (sender, exchanger) =
        (encrypt::MasterKey::generate(), exchange::MasterKey::generate().extract(b"a").unwrap());
    let sm2_point = *smaccel::sm2::exchange::Initiator::generate().point();
    let sm9_point = *exchanger.master_public_key().initiate(b"a").unwrap().point();
    move |engine| {
        let (public, sender, exchanges) =
            (key.public_key(), sender.public_key(), exchanger.master_public_key());
        let sm9_sign = ops::Sm9Sign::new(signer.master_public_key());
        let sm9_hellos = [(&exchanger, "a", "a", sm9_point, 16); ITEMS];
        [
            shown(engine.run(&ops::Sm2Generate::new(), &[(); ITEMS]), |key| key.public_key().to_bytes()),
            shown(engine.run(&ops::Sm2Sign::new(), &[(&key, "m"); ITEMS]), |signature| signature.to_bytes()),
            shown(engine.run(&ops::Sm2Encrypt::new(), &[(public, "m"); ITEMS]), |sent| {
                sent.to_bytes(Layout::C1C3C2)[..65].to_vec()
            }),
            shown(engine.run(&ops::Sm2Initiate::new(), &[(); ITEMS]), |side| side.point().to_bytes()),
            shown(engine.run(&ops::Sm2Respond::new(), &[(&key, public, sm2_point, 16); ITEMS]), |side| {
                side.point().to_bytes()
            }),
            shown(engine.run(&sm9_sign, &[(&signer, "m"); ITEMS]), |signature| signature.to_bytes()),
            shown(engine.run(&ops::Sm9Encapsulate::new(sender), &[("a", 16); ITEMS]), |sent| {
                sent.1.to_bytes()
            }),
            shown(engine.run(&ops::Sm9Encrypt::new(sender), &[("a", "m"); ITEMS]), |sent| sent.to_bytes()),
            shown(engine.run(&ops::Sm9Initiate::new(exchanges), &["a"; ITEMS]), |side| {
                side.point().to_bytes()
            }),
            shown(engine.run(&ops::Sm9Respond::new(exchanges), &sm9_hellos), |side| side.point().to_bytes()),
            vec![key.sign(b"m").to_bytes().into(), signer.sign(b"m").to_bytes().into()],
        ]
        .concat()
    }
}

fn repeats(values: &[Vec<u8>]) -> usize {
    values.len() - values.iter().collect::<HashSet<_>>().len()
}

#[test]
fn none_repeats_unless_a_seed_does() {
    let (draw, backends) = (&drawer(), backends(|builder| builder.threads(2).chunk_items(7)));
    let values: Vec<_> = std::thread::scope(|scope| {
        let twice_each = backends.iter().chain(&backends);
        let threads: Vec<_> =
            twice_each.map(|on| scope.spawn(|| [draw(&on.engine), draw(&on.engine)].concat())).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!((values.len(), repeats(&values)), (4 * backends.len() * (10 * ITEMS + 2), 0));

    let seeded = [(); 2].map(|()| with_seed([1; 32], || draw(&backends[0].engine)));
    assert!(repeats(&seeded.concat()) >= seeded[0].len());
}
