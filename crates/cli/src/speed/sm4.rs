//! The SM4 rows of single calls: one stream under one key, in place, on one core. Each item is one call of `--size` bytes.

use anyhow::Result;
use smaccel::Error;
use smaccel::sm4::{CbcDecryptor, CbcEncryptor, Ctr, Ecb, Gcm, Mode, Sm4, Xts, XtsStandard};

use super::Workload;
use super::packets::{Cipher, aligned};
use super::timer::Timer;

const KEY: &[u8] = b"0123456789abcdef";
const IV: &[u8] = b"fedcba9876543210";

pub const WORKLOADS: &[Workload] = &[
    ("sm4-ecb", |timer| {
        let ecb = Ecb::new(&Sm4::from_bytes(KEY)?);
        stream(timer, |data| ecb.encrypt(data), |data, ()| ecb.decrypt(data))
    }),
    ("sm4-ctr", |timer| {
        let key = Sm4::from_bytes(KEY)?;
        // Undone in odd pieces, which takes another path.
        let undo = |data: &mut [u8], ()| {
            Ctr::new(&key, IV).and_then(|mut ctr| data.chunks_mut(13).try_for_each(|piece| ctr.apply(piece)))
        };
        stream(timer, |data| Ctr::new(&key, IV)?.apply(data), undo)
    }),
    ("sm4-cbc-encrypt", |timer| {
        let key = Sm4::from_bytes(KEY)?;
        stream(
            timer,
            |data| CbcEncryptor::new(&key, IV)?.encrypt(data),
            |data, ()| CbcDecryptor::new(&key, IV)?.decrypt(data),
        )
    }),
    ("sm4-cbc-decrypt", |timer| {
        let key = Sm4::from_bytes(KEY)?;
        stream(
            timer,
            |data| CbcDecryptor::new(&key, IV)?.decrypt(data),
            |data, ()| CbcEncryptor::new(&key, IV)?.encrypt(data),
        )
    }),
    ("sm4-gcm", |timer| {
        let gcm = Gcm::from_bytes(KEY)?;
        let seal = |data: &mut [u8]| {
            let mut tag = [0; 16];
            gcm.seal_detached(&IV[..12], b"", data, &mut tag).map(|()| tag)
        };
        stream(timer, seal, |data, tag| gcm.open_detached(&IV[..12], b"", data, &tag))
    }),
    // Not in place, as each call needs the ciphertext again.
    ("sm4-gcm-decrypt", |timer| {
        let (gcm, message) =
            (Gcm::from_bytes(KEY)?, timer.messages().iter().next().unwrap_or_default().to_vec());
        let (sealed, calls) = (gcm.seal(&IV[..12], b"", &message)?, vec![(); timer.round_items() - 1]);
        let open = |(): &()| gcm.open(&IV[..12], b"", &sealed);
        timer.rounds(|timer, _| {
            timer.time_calls(&calls, |call| open(call).map(|opened| drop(std::hint::black_box(opened))))?;
            let last = timer.time_calls(&[()], open)?;
            timer.check(last, |_, opened| Ok(opened == message))
        })
    }),
    ("sm4-xts", |timer| {
        let xts = Xts::from_bytes(&[KEY, IV].concat(), XtsStandard::Ieee)?;
        stream(timer, |data| xts.encrypt(IV, data), |data, ()| xts.decrypt(IV, data))
    }),
];

/// What a row does in a batch, if it is one of SM4's.
pub fn cipher(name: &str) -> Option<Cipher> {
    let mode = match name.strip_prefix("sm4-")? {
        "ecb" => Mode::Ecb,
        "ctr" => Mode::Ctr,
        "gcm" | "gcm-decrypt" => Mode::Gcm,
        "xts" => Mode::Xts(XtsStandard::Ieee),
        _ => Mode::Cbc,
    };
    Some(Cipher { mode, decrypts: name.ends_with("decrypt") })
}

pub fn isa() -> Result<&'static str> {
    Ok(Sm4::from_bytes(KEY)?.isa())
}

/// Times `apply` on one buffer again and again. `undo` must restore what the round's last call changed.
fn stream<T>(
    timer: &mut Timer<'_>,
    apply: impl Fn(&mut [u8]) -> Result<T, Error>,
    undo: impl Fn(&mut [u8], T) -> Result<(), Error>,
) -> Result<()> {
    let mut room = Vec::new();
    let buffer =
        std::cell::RefCell::new(aligned(timer.messages().iter().next().unwrap_or_default(), &mut room));
    let calls = vec![(); timer.round_items() - 1];
    let call = |(): &()| apply(&mut buffer.borrow_mut());
    timer.rounds(|timer, _| {
        timer.time_calls(&calls, call)?;
        let before = buffer.borrow().to_vec();
        let last = timer.time_calls(&[()], call)?;
        timer.check(last, |_, last| {
            let mut after = buffer.borrow().to_vec();
            undo(&mut after, last).map(|()| after == before)
        })
    })
}
