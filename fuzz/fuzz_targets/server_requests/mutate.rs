//! Changes one field of one request. A change to raw bytes seldom keeps three nested lengths right.

use libfuzzer_sys::fuzzer_mutate;
use smaccel::interop::Profile;
use smaccel_server::proto::{Bytes, Item, Request};

use crate::call::Call;

/// The digits of the fuzzer's seed.
struct Choices(u32);

impl Choices {
    fn below(&mut self, count: usize) -> usize {
        let choice = self.0 as usize % count;
        self.0 /= count as u32;
        choice
    }
}

pub fn call(input: &mut [u8], len: usize, max_len: usize, seed: u32) -> usize {
    let mut choices = Choices(seed);
    let changed = if choices.below(3) == 0 { None } else { with_changed_field(&input[..len], &mut choices) };
    match changed.filter(|changed| changed.len() <= max_len) {
        Some(changed) => {
            input[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => fuzzer_mutate(input, len, max_len),
    }
}

fn with_changed_field(input: &[u8], choices: &mut Choices) -> Option<Vec<u8>> {
    let call = Call::read(input)?;
    let mut requests: Vec<Request> = call.requests().0.into_iter().flatten().collect();
    let index = choices.below(requests.len().max(1));
    let request = requests.get_mut(index)?;
    let item = choices.below(request.items.len().max(1));
    match choices.below(12) {
        0 => request.operation = choices.below(40) as i32,
        1 => request.mode = choices.below(8) as i32,
        2 => request.profile = Profile::ALL[choices.below(Profile::ALL.len())].to_string(),
        3 => request.without_confirmation ^= true,
        4 => request.items.push(request.items.get(item).cloned().unwrap_or_default()),
        5 => _ = request.items.pop(),
        _ => change_item(request.items.get_mut(item)?, choices),
    }
    Some(Call::write(call.method, &requests))
}

fn change_item(item: &mut Item, choices: &mut Choices) {
    let field = match choices.below(10) {
        0 => return item.key_len = [0, 1, 16, 1024, 1025, u32::MAX][choices.below(6)],
        8 => return item.version = choices.below(3) as u32,
        1 => item.identity.get_or_insert_default(),
        2 => &mut item.signature,
        3 => &mut item.public_key,
        4 => &mut item.key,
        5 => &mut item.iv,
        6 => &mut item.associated,
        7 => &mut item.confirmation,
        _ => &mut item.data,
    };
    let mut bytes = [&field[..], &[0; 64]].concat();
    let max_len = bytes.len();
    let len = if choices.below(8) == 0 { 0 } else { fuzzer_mutate(&mut bytes, field.len(), max_len) };
    *field = Bytes::copy_from_slice(&bytes[..len]);
}
