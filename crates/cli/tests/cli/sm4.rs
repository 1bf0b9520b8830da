use crate::folder::Folder;

const KEY: &str = "0123456789abcdeffedcba9876543210";

#[test]
fn the_standards_examples_come_out() {
    let folder = Folder::new();
    folder.write("block", hex::decode(KEY).unwrap());
    for key in [format!("\u{FEFF}{}\r\n", KEY.to_uppercase()).into_bytes(), folder.read("block")] {
        folder.write("key", key);
        let encrypted = folder.ok("sm4 encrypt --key key --mode ecb --no-padding block");
        assert_eq!(hex::encode(encrypted), "681edf34d206965e86b3e94f536e4246");
    }
    let digest = "66c7f0f462eeedd9d1f2d46bdc10e4e24167c4875cf2f7a2297da02b8f4ba8e0";
    assert_eq!(folder.piped("sm3", b"abc").stdout, format!("{digest}  -\n").as_bytes());
}

#[test]
fn every_mode_round_trips_across_the_edges_of_its_pieces() {
    let folder = Folder::new();
    folder.ok("sm4 keygen --out key");
    for len in [0, 17, (1 << 18) - 16, (1 << 18) - 1, 1 << 18, 600_001] {
        let message: Vec<u8> = (0..len).map(|i| (i % 251) as u8).collect();
        folder.write("m", &message);
        for (mode, added) in [
            ("gcm", 28),
            ("ctr", 16),
            ("ofb", 16),
            ("cfb", 16),
            ("cbc", 32 - len % 16),
            ("ecb", 16 - len % 16),
        ] {
            let ciphertext = folder.ok(&format!("sm4 encrypt --key key --mode {mode} m"));
            assert_eq!(ciphertext.len(), len + added);
            let piped = folder.piped(&format!("sm4 decrypt --key key --mode {mode}"), &ciphertext);
            assert!(piped.status.success() && piped.stdout == message, "{mode} on {len} bytes");
        }
    }
}

#[test]
fn a_failed_decryption_leaves_no_output() {
    let folder = Folder::new();
    folder.write("key", KEY);
    folder.write("m", vec![0; 1 << 20]);
    for (mode, cause) in [("gcm", "altered"), ("cbc", "padding")] {
        let mut ciphertext = folder.ok(&format!("sm4 encrypt --key key --mode {mode} m"));
        *ciphertext.iter_mut().nth_back(16).unwrap() ^= 0x80;
        folder.write("damaged", &ciphertext);
        assert!(folder.fails(1, &format!("sm4 decrypt --key key --mode {mode} damaged"), cause).is_empty());
        folder.fails(1, &format!("sm4 decrypt --key key --mode {mode} --out plain damaged"), cause);
    }
    folder.write("cut", vec![0; (1 << 20) + 5]);
    assert!(folder.fails(2, "sm4 decrypt --key key --mode cbc cut", "whole blocks").is_empty());
    folder.fails(2, "sm4 decrypt --key key", "too short");
    folder.fails(2, "sm4 encrypt --key key --mode cbc --iv 00 m", "16 bytes");
    folder.fails(2, "sm4 encrypt --key key --mode ctr --aad 00 m", "only GCM");
    folder.fails(2, "sm4 encrypt --key m m", "not an SM4 key");
}

#[test]
fn xts_takes_two_keys_and_one_sector() {
    let folder = Folder::new();
    folder.ok("sm4 keygen --mode xts --out keys");
    folder.write("key", KEY);
    folder.write("m", [5; 37]);
    folder.ok("sm4 encrypt --key keys --mode xts --out enc m");
    assert_eq!(folder.ok("sm4 decrypt --key keys --mode xts enc"), [5; 37]);
    assert_ne!(folder.ok("sm4 decrypt --key keys --mode xts --xts-standard ieee enc"), [5; 37]);
    folder.fails(2, "sm4 encrypt --key key --mode xts m", "two SM4 keys");
    folder.fails(2, "sm4 encrypt --key keys m", "not an SM4 key");
    folder.write("long", vec![0; (1 << 24) + 1]);
    folder.fails(2, "sm4 encrypt --key keys --mode xts long", "2^20 blocks");
    assert_eq!(folder.ok(&format!("sm4 decrypt --key keys --mode xts --iv {KEY} long")).len(), (1 << 24) + 1);
}

#[test]
fn zero_padding_fills_only_a_short_block() {
    let folder = Folder::new();
    folder.write("key", KEY);
    for len in [0usize, 1, 16, 17, 1 << 18] {
        folder.write("m", vec![1; len]);
        let ciphertext = folder.quiet("sm4 encrypt --key key --mode ecb --padding zero m");
        assert_eq!(ciphertext.len(), len.next_multiple_of(16));
        assert!(
            folder.piped("sm4 decrypt --key key --mode ecb --padding zero", &ciphertext).stdout
                == vec![1; len]
        );
    }
    folder.write("m", [1, 0]);
    folder.warns("sm4 encrypt --key key --mode cbc --padding zero m", "ends in a zero byte");
    folder.fails(2, "sm4 encrypt --key key --mode ctr --padding zero m", "only CBC and ECB");
}
