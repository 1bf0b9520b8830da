//! GCM on a GPU, in each kind of memory, against the single calls.

mod common;

use common::{gpus, noise, on_gpu};
use smaccel::ops::Sm4Packets;
use smaccel::sm4::{Gcm, Mode, Packet};
use smaccel::{DevicePacket, Engine, Error};

const UNTOUCHED: u8 = 0xEE;

struct Case {
    key: Vec<u8>,
    nonce: Vec<u8>,
    associated: Vec<u8>,
    input: Vec<u8>,
    expected: Result<Vec<u8>, Error>,
}

struct Batch {
    operation: Sm4Packets,
    cases: Vec<Case>,
}

/// A batch to seal, and one to open in which every fifth packet is forged.
fn batches(lens: impl Iterator<Item = usize>, tag_len: usize) -> [Batch; 2] {
    let mut batches = [Sm4Packets::encrypt, Sm4Packets::decrypt]
        .map(|new| Batch { operation: new(Mode::Gcm).with_tag_len(tag_len).unwrap(), cases: Vec::new() });
    for (i, len) in lens.enumerate() {
        let [key, nonce, associated, message] =
            [(1, 16), (2, [12, 12, 1, 12, 16, 45][i % 6]), (3, [0, 13, 16, 0, 0, 5, 700][i % 7]), (4, len)]
                .map(|(part, len)| noise(4 * i as u64 + part, len));
        let mut sealed = Gcm::from_bytes(&key).unwrap().seal(&nonce, &associated, &message).unwrap();
        sealed.truncate(len + tag_len);
        let case = |input, expected| Case {
            key: key.clone(),
            nonce: nonce.clone(),
            associated: associated.clone(),
            input,
            expected,
        };
        batches[0].cases.push(case(message.clone(), Ok(sealed.clone())));
        let is_forged = i % 5 == 3;
        sealed[if i % 2 == 0 { len + tag_len - 1 } else { i % (len + 1) }] ^= u8::from(is_forged);
        batches[1]
            .cases
            .push(case(sealed, if is_forged { Err(Error::DecryptionFailed) } else { Ok(message) }));
    }
    batches
}

impl Batch {
    /// The room that each packet has in the input and in the output, given the lengths of both.
    fn rooms(&self, room: impl Fn([usize; 2]) -> [usize; 2]) -> [Vec<usize>; 2] {
        let lens =
            self.cases.iter().map(|case| [case.input.len(), self.operation.output_len(case.input.len())]);
        lens.map(room).map(|[input, output]| (input, output)).unzip().into()
    }

    fn laid_out(&self, rooms: &[usize]) -> Vec<u8> {
        let padded = |(case, &room): (&Case, _)| {
            [case.input.clone(), vec![UNTOUCHED; room - case.input.len()]].concat()
        };
        self.cases.iter().zip(rooms).map(padded).collect::<Vec<_>>().concat()
    }

    /// Only the results of packets that passed may differ from `before`.
    fn assert_written(&self, rooms: &[usize], mut before: Vec<u8>, after: &[u8]) {
        for (case, room) in self.cases.iter().zip(cut(&mut before, rooms)) {
            case.expected.iter().for_each(|result| room[..result.len()].copy_from_slice(result));
        }
        assert!(before == after, "{:?}", self.operation);
    }

    fn run<'a>(&'a self, engine: &Engine, packets: impl Iterator<Item = Packet<'a>>) {
        let packets = packets.zip(&self.cases);
        let packets =
            packets.map(|(packet, case)| packet.key(&case.key).iv(&case.nonce).associated(&case.associated));
        let lens = engine.run_packets(&self.operation, &mut packets.collect::<Vec<_>>());
        assert!(
            lens.into_iter().eq(self.cases.iter().map(|case| case.expected.clone().map(|bytes| bytes.len())))
        );
    }

    fn check_pinned(&self, engine: &Engine, room: fn([usize; 2]) -> [usize; 2]) {
        let rooms = self.rooms(room);
        let [mut input, mut output] =
            rooms.each_ref().map(|rooms| engine.pinned_buffer(rooms.iter().sum()).unwrap());
        input.copy_from_slice(&self.laid_out(&rooms[0]));
        let before = noise(9, output.len());
        output.copy_from_slice(&before);
        let pairs = cut(&mut input, &rooms[0]).zip(cut(&mut output, &rooms[1])).zip(&self.cases);
        self.run(
            engine,
            pairs.map(|((input, output), case)| Packet::new(&input[..case.input.len()], output)),
        );
        self.assert_written(&rooms[1], before, &output);
    }

    fn check_in_place(&self, engine: &Engine) {
        let [rooms, _] = self.rooms(shared_room);
        let (before, mut pinned) = (self.laid_out(&rooms), engine.pinned_buffer(rooms.iter().sum()).unwrap());
        for data in [&mut pinned[..], &mut before.clone()] {
            data.copy_from_slice(&before);
            self.run(
                engine,
                cut(data, &rooms)
                    .zip(&self.cases)
                    .map(|(room, case)| Packet::with_room(room, case.input.len())),
            );
            self.assert_written(&rooms, before.clone(), data);
        }
    }

    fn check_resident(&self, engine: &Engine) {
        let ([rooms, _], gpu) = (self.rooms(shared_room), engine.gpus().remove(0));
        let inputs = self.laid_out(&rooms);
        let starts = rooms.iter().scan(0, |next, room| Some(std::mem::replace(next, *next + room)));
        let packets = starts.zip(&self.cases).map(|(start, case)| {
            DevicePacket::new(start..start + case.input.len())
                .key(&case.key)
                .iv(&case.nonce)
                .associated(&case.associated)
        });
        let packets: Vec<_> = packets.collect();
        let verdicts = Ok(self.cases.iter().map(|case| case.expected.clone().map(drop)).collect());

        let [mut input, mut output] = [(); 2].map(|()| gpu.buffer(inputs.len()).unwrap());
        input.upload(&inputs).unwrap();
        assert!(gpu.run(&self.operation, &packets, &input, &mut output) == verdicts);
        assert!(gpu.run_in_place(&self.operation, &packets, &mut input) == verdicts);
        let mut after = vec![0; inputs.len()];
        for (buffer, before) in [(output, after.clone()), (input, inputs)] {
            buffer.download(&mut after).unwrap();
            self.assert_written(&rooms, before, &after);
        }
    }

    fn check_everywhere(&self, engine: &Engine) {
        self.check_pinned(engine, |end_to_end| end_to_end);
        self.check_pinned(engine, shared_room);
        self.check_pinned(engine, |[input, output]| [2 * input + 100, output + 1]);
        self.check_in_place(engine);
        self.check_resident(engine);
    }
}

fn shared_room([input, output]: [usize; 2]) -> [usize; 2] {
    [input.max(output).next_multiple_of(32); 2]
}

fn cut<'a>(mut bytes: &'a mut [u8], rooms: &[usize]) -> impl Iterator<Item = &'a mut [u8]> {
    rooms.iter().map(move |&room| bytes.split_off_mut(..room).unwrap())
}

fn assert_cpu_ran(engine: &Engine, packets: u64) {
    assert_eq!((engine.backends()[0].items, engine.backends()[1].fault.clone()), (packets, None));
}

#[test]
fn every_length_agrees_and_forgeries_change_nothing() {
    for engine in gpus(|builder| builder.chunk_items(300)) {
        for tag_len in [12, 15, 16] {
            batches((0..70).chain([511, 512, 513, 1440]), tag_len)
                .iter()
                .for_each(|batch| batch.check_everywhere(&engine));
        }
        assert_cpu_ran(&engine, 0);
    }
}

/// The more packets a launch has, the fewer threads share each.
#[test]
fn teams_of_every_size_agree() {
    for engine in gpus(|builder| builder.chunk_items(5000)) {
        for count in [1100, 2100, 4100] {
            batches((0..count).map(|i| i % 300), 16).iter().for_each(|batch| batch.check_resident(&engine));
        }
    }
}

#[test]
fn long_packets_are_left_to_the_cpu_unless_they_are_resident() {
    for engine in gpus(|builder| builder) {
        for batch in batches([100, 70_000, 100, 70_001, 100].into_iter(), 16) {
            batch.check_pinned(&engine, |end_to_end| end_to_end);
            batch.check_resident(&engine);
        }
        assert_cpu_ran(&engine, 4);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn full_size_gcm_batches_agree() {
    let Some(engine) = common::real_gpu(on_gpu()) else { return };
    batches((0..40_000).map(|i| if i < 30_000 { 1440 } else { i % 3000 }), 16)
        .iter()
        .for_each(|batch| batch.check_everywhere(&engine));
    assert_cpu_ran(&engine, 0);
}

#[test]
fn bad_resident_packets_are_refused_alone() {
    for engine in gpus(|builder| builder) {
        let gpu = engine.gpus().remove(0);
        let mut buffer = gpu.buffer(64).unwrap();
        let [seal, open, ctr] =
            [Sm4Packets::encrypt(Mode::Gcm), Sm4Packets::decrypt(Mode::Gcm), Sm4Packets::encrypt(Mode::Ctr)]
                .map(|operation| operation.with_key(&[5; 16]).unwrap());
        let at = |start, end| DevicePacket::new(start..end).iv(&[1; 16]);
        for (operation, packet, error) in [
            (&seal, at(32, 49), Error::DataLength),
            (&seal, at(8, 16), Error::DataLength),
            (&seal, at(32, 16), Error::DataLength),
            (&seal, at(usize::MAX - 15, usize::MAX), Error::DataLength),
            (&seal, at(0, 16).iv(&[]), Error::IvLength),
            (&seal, at(0, 16).key(&[0; 15]), Error::CipherKeyLength),
            (&open, at(0, 15), Error::DataLength),
            (&open, at(48, 65), Error::DataLength),
            (&open, at(0, 64), Error::DecryptionFailed),
            (&ctr, at(0, 16).associated(b"unused"), Error::UnusedInput),
        ] {
            assert_eq!(gpu.run_in_place(operation, &[packet], &mut buffer), Ok(vec![Err(error)]));
        }
        let mut after = [1; 64];
        buffer.download(&mut after).unwrap();
        assert_eq!(after, [0; 64]);
        assert_eq!(
            gpu.run_in_place(&seal, &[at(8, 9), at(32, 48)], &mut buffer),
            Ok(vec![Err(Error::DataLength), Ok(())])
        );
    }
}
