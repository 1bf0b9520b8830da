//! The standards' examples, which a device must reproduce before it gets a job. They hold no real secret.

use hex_literal::hex;
use smaccel_base::internals::Seed;
use smaccel_sm4::{Mode, Packet};

use super::CudaBackend;
use super::items::DeviceOperation;
use crate::backend::{Fault, Job};
use crate::cpu::CpuBackend;
use crate::operation::Results;
use crate::{Error, ops, sm2, sm9};

// GB/T 32918.5, annex A.
const SM2_PUBLIC_KEY: [u8; 64] = hex!(
    "09f9df311e5421a150dd7d161e4bc5c672179fad1833fc076bb08ff356f35020"
    "ccea490ce26775a52dc6ea718cc1aa600aed05fbf35e084a6632f6072da9ad13"
);
const SM2_SIGNATURE: [u8; 64] = hex!(
    "f5a03b0648d2c4630eeac513e1bb81a15944da3827d5b74143ac7eaceee720b3"
    "b1b6aa29df212fd8763182bc0d421ca1bb9038fd1f7f42d4840b69c485bbc1aa"
);

// GM/T 0044.5, annex A.
const SM9_MASTER_KEY: [u8; 32] = hex!("000130e78459d78545cb54c587e02cf480ce0b66340f319f348a1d5b1f2dc5f4");
const SM9_USER_KEY: [u8; 65] = hex!(
    "04a5702f05cf1315305e2d6eb64b0deb923db1a0bcf0caff90523ac8754aa69820"
    "78559a844411f9825c109f5ee3f52d720dd01785392a727bb1556952b2b013d3"
);
const SM9_SIGNATURE: [u8; 97] = hex!(
    "823c4b21e4bd2dfe1ed92c606653e996668563152fc33f55d7bfbb9bd9705adb"
    "0473bf96923ce58b6ad0e13e9643a406d8eb98417c50ef1b29cef9adb48b6d598c"
    "856712f1c2e0968ab7769f42a99586aed139d5b8b3e15891827cc2aced9baa05"
);

// GB/T 32907, example 1.
const SM4_KEY_AND_BLOCK: [u8; 16] = hex!("0123456789abcdeffedcba9876543210");
const SM4_CIPHERTEXT: [u8; 16] = hex!("681edf34d206965e86b3e94f536e4246");

// RFC 8998, appendix A.1, under the same key. Each byte of the message comes eight times.
const GCM_NONCE: [u8; 12] = hex!("00001234567800000000abcd");
const GCM_ASSOCIATED: [u8; 20] = hex!("feedfacedeadbeeffeedfacedeadbeefabaddad2");
const GCM_MESSAGE: [u8; 8] = hex!("aabbccddeeffeeaa");
const GCM_SEALED: [u8; 80] = hex!(
    "17f399f08c67d5ee19d0dc9969c4bb7d5fd46fd3756489069157b282bb200735"
    "d82710ca5c22f0ccfa7cbf93d496ac15a56834cbcf98c397b4024a2691233b8d"
    "83de3541e4c2b58177e065a9bf7b62ec"
);

const VALID_THEN_FORGED: [Result<(), Error>; 2] = [Ok(()), Err(Error::BadSignature)];

fn expect(step: &str, is_right: bool) -> Result<(), Fault> {
    is_right.then_some(()).ok_or_else(|| format!("{step} gave a wrong answer"))
}

fn unreadable(error: Error) -> Fault {
    format!("the CPU refused a standard's example: {error}")
}

impl CudaBackend {
    pub(super) fn check_known_answers(&self, cpu: &CpuBackend) -> Result<(), Fault> {
        self.check_sm2(cpu)
            .and_then(|()| self.check_sm9(cpu))
            .and_then(|()| self.check_sm4())
            .and_then(|()| self.check_gcm())
    }

    fn check_sm2(&self, cpu: &CpuBackend) -> Result<(), Fault> {
        let key = sm2::PublicKey::from_bytes(&SM2_PUBLIC_KEY).map_err(unreadable)?;
        let signature = sm2::Signature::from_bytes(&SM2_SIGNATURE).map_err(unreadable)?;
        let claims = ["message digest", "another"].map(|message| (&key, message.as_bytes(), &signature));
        expect("SM2 verification", self.answers(cpu, &ops::Sm2Verify::new(), &claims)? == VALID_THEN_FORGED)
    }

    fn check_sm9(&self, cpu: &CpuBackend) -> Result<(), Fault> {
        let master = sm9::sign::MasterKey::from_bytes(&SM9_MASTER_KEY).map_err(unreadable)?;
        let keys = self.answers(cpu, &ops::Sm9Extract::new(&master), &[b"Alice"])?;
        expect("SM9 key extraction", keys[0].as_ref().is_ok_and(|key| *key.to_bytes() == SM9_USER_KEY))?;

        let signature = sm9::sign::Signature::from_bytes(&SM9_SIGNATURE).map_err(unreadable)?;
        let claims =
            ["Alice", "Bob"].map(|signer| (signer.as_bytes(), &b"Chinese IBS standard"[..], &signature));
        let verdicts = self.answers(cpu, &ops::Sm9Verify::new(master.public_key()), &claims)?;
        expect("SM9 verification", verdicts == VALID_THEN_FORGED)
    }

    fn check_sm4(&self) -> Result<(), Fault> {
        let (ecb, mut block) = (ops::Sm4Packets::encrypt(Mode::Ecb), SM4_KEY_AND_BLOCK);
        let (mut packets, mut results) = ([Packet::in_place(&mut block).key(&SM4_KEY_AND_BLOCK)], [Ok(0)]);
        let kernel = ecb.kernel().expect("ECB has a kernel");
        self.run_segments(
            (&ecb.0, kernel),
            SM4_CIPHERTEXT.len(),
            &mut packets,
            &mut results,
            &mut Vec::new(),
        )?;
        expect("SM4", block == SM4_CIPHERTEXT)
    }

    fn check_gcm(&self) -> Result<(), Fault> {
        let run = |gcm: ops::Sm4Packets, buffers: &mut [[u8; 80]], len| {
            let packet = |buffer| {
                Packet::with_room(buffer, len)
                    .key(&SM4_KEY_AND_BLOCK)
                    .iv(&GCM_NONCE)
                    .associated(&GCM_ASSOCIATED)
            };
            let mut packets: Vec<_> = buffers.iter_mut().map(|buffer| &mut buffer[..]).map(packet).collect();
            let (mut results, kernel) = (vec![Ok(0); packets.len()], gcm.kernel().expect("GCM has a kernel"));
            self.run_gcm((&gcm.0, kernel), len, &mut packets, &mut results, &mut Vec::new())?;
            Ok::<_, Fault>(results)
        };
        let message: [u8; 80] = std::array::from_fn(|i| GCM_MESSAGE[i / 8 % 8]);
        let mut sealed = [message];
        run(ops::Sm4Packets::encrypt(Mode::Gcm), &mut sealed, 64)?;
        expect("SM4-GCM encryption", sealed == [GCM_SEALED])?;

        let mut forged = GCM_SEALED;
        forged[79] ^= 1;
        let mut opened = [GCM_SEALED, forged];
        let results = run(ops::Sm4Packets::decrypt(Mode::Gcm), &mut opened, 80)?;
        let has_right_bytes = opened[0][..64] == message[..64] && opened[1] == forged;
        expect("SM4-GCM decryption", has_right_bytes && results == [Ok(64), Err(Error::DecryptionFailed)])
    }

    fn answers<O: DeviceOperation>(
        &self,
        cpu: &CpuBackend,
        operation: &O,
        items: &[O::Item<'_>],
    ) -> Result<Results<O>, Fault> {
        let mut results = Vec::with_capacity(items.len());
        let job = Job { operation, item: &|index| items[index], seed: &Seed::default() };
        self.run_items(&job, cpu, 0, &mut results.spare_capacity_mut()[..items.len()])
            .map_err(|(fault, _)| fault)?;
        // SAFETY: without a fault, it has written each.
        unsafe { results.set_len(items.len()) };
        Ok(results)
    }
}
