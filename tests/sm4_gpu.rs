//! SM4's pipeline: pinned buffers, resident data, and the scheduler's choices.

mod common;

use common::{gpus, noise, on_gpu, on_host_kernels};
use smaccel::ops::Sm4Packets;
use smaccel::sm4::{Mode, Packet, XtsStandard};
use smaccel::{DevicePacket, Engine, Error, GpuError};

const KEY: [u8; 16] = [5; 16];

/// It carries through all 128 bits at the 40th block.
const IV: [u8; 16] = (u128::MAX - 39).to_be_bytes();

fn operations() -> impl Iterator<Item = (Sm4Packets, &'static [u8])> {
    let both = |(mode, iv)| {
        [Sm4Packets::encrypt, Sm4Packets::decrypt].map(|new| (new(mode).with_key(&KEY).unwrap(), iv))
    };
    [(Mode::Ecb, &[][..]), (Mode::Cbc, &IV), (Mode::Ctr, &IV)].into_iter().flat_map(both)
}

fn run_in_place(engine: &Engine, (operation, iv): &(Sm4Packets, &[u8]), data: &mut [u8], packet_len: usize) {
    let mut packets: Vec<_> = data.chunks_mut(packet_len).map(|data| Packet::in_place(data).iv(iv)).collect();
    assert!(engine.run_packets(operation, &mut packets).iter().all(Result::is_ok));
}

fn run_apart(
    engine: &Engine,
    (operation, iv): &(Sm4Packets, &[u8]),
    input: &[u8],
    output: &mut [u8],
    packet_len: usize,
) {
    let pairs = input.chunks(packet_len).zip(output.chunks_mut(packet_len));
    let mut packets: Vec<_> = pairs.map(|(input, output)| Packet::new(input, output).iv(iv)).collect();
    assert!(engine.run_packets(operation, &mut packets).iter().all(Result::is_ok));
}

fn on_cpu(operation: &(Sm4Packets, &[u8]), input: &[u8], packet_len: usize) -> Vec<u8> {
    let mut data = input.to_vec();
    run_in_place(&Engine::builder().cpu_only().build().unwrap(), operation, &mut data, packet_len);
    data
}

fn items_run(engine: &Engine) -> Vec<u64> {
    engine.backends().iter().map(|backend| backend.items).collect()
}

fn through_pinned_buffers(engine: &Engine, len: usize, packet_len: usize) {
    let message = noise(0, len);
    let [mut input, mut output] = [(); 2].map(|()| engine.pinned_buffer(len).unwrap());
    assert!(input.is_pinned() && input.iter().all(|&byte| byte == 0));
    for operation in operations() {
        let expected = on_cpu(&operation, &message, packet_len);
        input.copy_from_slice(&message);
        run_apart(engine, &operation, &input, &mut output, packet_len);
        assert!(*output == expected && *input == message, "{operation:?}");
        run_in_place(engine, &operation, &mut input, packet_len);
        assert!(*input == expected, "{operation:?}");
    }
    assert_eq!(items_run(engine)[0], 0);
}

#[test]
fn pinned_buffers_give_the_same_bytes() {
    for engine in gpus(|builder| builder.chunk_items(20_000)) {
        through_pinned_buffers(&engine, 700_000, 4096);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn full_size_chunks_give_the_same_bytes() {
    let Some(engine) = common::real_gpu(on_gpu()) else { return };
    through_pinned_buffers(&engine, 100 << 20, 1440);

    let (message, gpu) = (noise(1, (100 << 20) + 5), engine.gpus().remove(0));
    let ctr = operations().last().unwrap();
    let (expected, mut streamed) = (on_cpu(&ctr, &message, usize::MAX), message.clone());
    run_in_place(&engine, &ctr, &mut streamed, usize::MAX);
    assert!(streamed == expected);

    let mut resident = gpu.buffer(message.len()).unwrap();
    resident.upload(&message).unwrap();
    gpu.run_in_place(&ctr.0, &[DevicePacket::new(0..message.len()).iv(&IV)], &mut resident).unwrap();
    resident.download(&mut streamed).unwrap();
    assert!(streamed == expected && items_run(&engine)[0] == 0);
}

#[test]
fn gaps_between_pinned_packets_are_not_written() {
    for engine in gpus(|builder| builder) {
        let [input, mut output] = [(); 2].map(|()| engine.pinned_buffer(10 * 32).unwrap());
        for len in [16, 25] {
            output.fill(0xEE);
            let pairs = input.chunks(32).zip(output.chunks_mut(32));
            let mut packets: Vec<_> =
                pairs.map(|(input, output)| Packet::new(&input[..len], output).iv(&IV)).collect();
            let ctr = operations().last().unwrap();
            engine.run_packets(&ctr.0, &mut packets);
            let expected = [on_cpu(&ctr, &[0; 32][..len], 32), vec![0xEE; 32 - len]].concat();
            assert_eq!(*output, expected.repeat(10));
        }
    }
}

#[test]
fn resident_data_gives_the_same_bytes() {
    let message = noise(3, 50 * 4112);
    for engine in gpus(|builder| builder.chunk_items(20)) {
        let gpu = engine.gpus().remove(0);
        let [mut input, mut output] = [(); 2].map(|()| gpu.buffer(message.len()).unwrap());
        for (operation, len) in
            operations().flat_map(|operation| [(operation.clone(), 4112), (operation, message.len())])
        {
            let starts = (0..message.len()).step_by(len);
            let packets: Vec<_> =
                starts.map(|start| DevicePacket::new(start..start + len).iv(operation.1)).collect();
            input.upload(&message).unwrap();
            assert_eq!(gpu.run(&operation.0, &packets, &input, &mut output), Ok(vec![Ok(()); packets.len()]));
            // SAFETY: `input` outlives it, and is not used meanwhile.
            let mut lent = unsafe { gpu.borrow_buffer(input.address(), input.len()) }.unwrap();
            gpu.run_in_place(&operation.0, &packets, &mut lent).unwrap();
            drop(lent);
            for buffer in [&input, &output] {
                let mut result = vec![0; message.len()];
                buffer.download(&mut result).unwrap();
                assert!(result == on_cpu(&operation, &message, len), "{operation:?}");
            }
        }
    }
}

#[test]
fn bad_resident_calls_are_refused() {
    for engine in gpus(|builder| builder) {
        let gpu = engine.gpus().remove(0);
        let (mut buffer, ecb) = (gpu.buffer(64).unwrap(), operations().next().unwrap());
        let ranges = [(0, 16), (8, 24), (16, 20), (48, 80), (32, 16), (64, 64)];
        let packets = ranges.map(|(start, end)| DevicePacket::new(start..end));
        let wrong = Err(Error::DataLength);
        assert_eq!(
            gpu.run_in_place(&ecb.0, &packets, &mut buffer).unwrap(),
            [Ok(()), wrong, wrong, wrong, wrong, Ok(())]
        );
        let short_key = [DevicePacket::new(16..32).key(&[0; 8])];
        assert_eq!(gpu.run_in_place(&ecb.0, &short_key, &mut buffer).unwrap(), [Err(Error::CipherKeyLength)]);
        let mut result = [1; 64];
        buffer.download(&mut result).unwrap();
        assert_eq!(result[..], [on_cpu(&ecb, &[0; 16], 16), vec![0; 48]].concat());

        for mode in [Mode::Xts(XtsStandard::Gb), Mode::CbcPadded] {
            assert_eq!(
                gpu.run_in_place(&Sm4Packets::encrypt(mode), &[], &mut buffer),
                Err(GpuError::UnsupportedMode)
            );
        }
        assert_eq!(buffer.upload(&[0; 65]), Err(GpuError::WrongBuffer));
        assert!(matches!(gpu.buffer(usize::MAX / 4), Err(GpuError::Failed(_))));
        assert_eq!(engine.pinned_buffer(usize::MAX).err(), Some(Error::BufferSize));
    }
}

#[test]
fn a_policy_keeps_packets_off_the_gpu() {
    let (engine, ecb) =
        (on_host_kernels().keep_secrets_off_gpus().build().unwrap(), operations().next().unwrap());
    run_in_place(&engine, &ecb, &mut [0; 64], 16);
    assert_eq!(items_run(&engine), [4, 0]);
    let gpu = engine.gpus().remove(0);
    assert_eq!(gpu.run_in_place(&ecb.0, &[], &mut gpu.buffer(16).unwrap()), Err(GpuError::SecretsKeptOff));
}

#[test]
fn without_a_gpu_a_pinned_buffer_is_ordinary_memory() {
    let engine = Engine::builder().cpu_only().build().unwrap();
    let buffer = engine.pinned_buffer(5).unwrap();
    assert_eq!((buffer.is_pinned(), &*buffer, engine.gpus().len()), (false, &[0; 5][..], 0));
}
