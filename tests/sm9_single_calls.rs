//! Encodings, nonces and secrets, through the single calls.

mod common;

use std::collections::HashSet;
use std::convert::Infallible;
use std::io::Write;

use common::with_seed;
use smaccel::Error;
use smaccel::sm9::group::{G1, G2, GroupElement, Gt, Scalar, pairing};
use smaccel::sm9::{MasterKey, Scheme, UserKey, encrypt, exchange, sign};
use smaccel_base::internals::chacha20_block;
use smaccel_curve::internals::{self as curve, Ring};
use smaccel_sm9::internals::{signature_parts, user_point};

type Parser<'a> = &'a dyn Fn(&[u8]) -> Result<(), Error>;

#[test]
fn every_truncation_and_extension_of_every_encoding_is_an_error() {
    let (signing, encryption) = (sign::MasterKey::generate(), encrypt::MasterKey::generate());
    let (signer, reader) = (signing.extract(b"id").unwrap(), encryption.extract(b"id").unwrap());
    let encodings: [(Vec<u8>, Parser<'_>); 10] = [
        (signing.to_bytes().to_vec(), &|bytes| sign::MasterKey::from_bytes(bytes).map(drop)),
        (signing.public_key().to_bytes(), &|bytes| sign::MasterPublicKey::from_bytes(bytes).map(drop)),
        (encryption.public_key().to_bytes(), &|bytes| encrypt::MasterPublicKey::from_bytes(bytes).map(drop)),
        (signer.to_bytes().to_vec(), &|bytes| {
            sign::UserKey::from_bytes(bytes, signing.public_key()).map(drop)
        }),
        (reader.to_bytes().to_vec(), &|bytes| {
            encrypt::UserKey::from_bytes(bytes, encryption.public_key()).map(drop)
        }),
        (signer.sign(b"").to_bytes().into(), &|bytes| sign::Signature::from_bytes(bytes).map(drop)),
        (G1::GENERATOR.to_bytes().into(), &|bytes| encrypt::Encapsulation::from_bytes(bytes).map(drop)),
        (G1::GENERATOR.to_bytes().into(), &|bytes| exchange::EphemeralPoint::from_bytes(bytes).map(drop)),
        (vec![5; 32], &|bytes| exchange::Confirmation::from_bytes(bytes).map(drop)),
        (pairing(&G1::GENERATOR, &G2::GENERATOR).to_bytes().into(), &|bytes| Gt::from_bytes(bytes).map(drop)),
    ];
    for (bytes, parse) in encodings {
        assert_eq!(parse(&bytes), Ok(()));
        assert!((0..bytes.len()).all(|len| parse(&bytes[..len]).is_err()));
        assert_eq!(parse(&[&bytes[..], &[0]].concat()), Err(Error::WrongLength));
    }
    let ciphertext = encryption.public_key().encrypt(b"id", b"x").unwrap().to_bytes();
    assert!(
        (0..97).all(|len| encrypt::Ciphertext::from_bytes(&ciphertext[..len]) == Err(Error::WrongLength))
    );
}

#[test]
fn each_defect_of_a_point_has_its_own_error() {
    let changed = |change: fn(&mut [u8; 65])| {
        let mut bytes = G1::GENERATOR.to_bytes();
        change(&mut bytes);
        G1::from_bytes(&bytes).unwrap_err()
    };
    assert_eq!(changed(|bytes| bytes[0] = 6), Error::UnknownPointForm);
    assert_eq!(changed(|bytes| bytes[1] = 0xFF), Error::OutOfRange);
    assert_eq!(changed(|bytes| bytes[1..].fill(0)), Error::Infinity);
    assert_eq!(changed(|bytes| bytes[64] ^= 1), Error::NotOnCurve);
    assert_eq!(G1::from_bytes(&[0]), Err(Error::Infinity));
}

#[test]
fn a_stream_signs_as_the_whole_message_does() {
    let master = sign::MasterKey::generate();
    let (key, message) = (master.extract(b"id").unwrap(), [0xC3; 1000]);
    let stream = || {
        let mut stream = sign::MessageStream::new();
        message.chunks(37).for_each(|piece| stream.write_all(piece).unwrap());
        stream
    };
    let signature = with_seed([1; 32], || key.sign(&message));
    assert_eq!(with_seed([1; 32], || key.sign_stream(stream())), signature);
    assert_eq!(master.public_key().verify_stream(b"id", stream(), &signature), Ok(()));
    assert_eq!(
        master.public_key().verify_stream(b"id", Default::default(), &signature),
        Err(Error::BadSignature)
    );
}

/// A generator stuck on one value, as in a restored snapshot.
struct Stuck;

impl rand_core::TryRng for Stuck {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(0)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(0)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill(0);
        Ok(())
    }
}

impl rand_core::TryCryptoRng for Stuck {}

#[test]
fn repeated_randomness_repeats_no_signing_nonce() {
    // With the key [k]P1, a signature gives [r]P1 = [1/k]S + [h]P1.
    let masters = [(); 2].map(|()| sign::MasterKey::generate());
    let commitment = |master: usize, k: u8, message: &[u8]| {
        let k = curve::Scalar::ONE.times(k);
        let scalar = |value: curve::Scalar| Scalar::from_bytes(&value.to_bytes()).unwrap();
        let key = sign::UserKey::from_bytes(
            &G1::GENERATOR.mul(&scalar(k)).to_bytes(),
            masters[master].public_key(),
        )
        .unwrap();
        let signature = key.sign_with_rng(&mut Stuck, message);
        let ((h, s), isa) = (signature_parts(&signature), curve::Isa::best());
        let sum = user_point(&key).accumulate_each(isa, Some(&[(*s).into()]), &[*h]);
        curve::G1Sum::to_affine_each(&curve::G1Sum::multiple_each(
            isa,
            &curve::G1Sum::to_affine_each(&sum),
            &[k.invert()],
        ))[0]
            .to_coordinates()
    };
    assert_eq!(commitment(0, 1, b"a"), commitment(0, 1, b"a"));
    let commitments =
        [commitment(0, 1, b"a"), commitment(0, 1, b"b"), commitment(0, 2, b"a"), commitment(1, 1, b"a")];
    assert_eq!(HashSet::from(commitments).len(), 4);
}

#[test]
fn the_calls_that_take_a_generator_work_together() {
    let master = encrypt::MasterKey::generate_with_rng(&mut Stuck);
    let (public, key) = (master.public_key(), master.extract(b"id").unwrap());
    assert_eq!(
        key.decrypt(b"id", &public.encrypt_with_rng(&mut Stuck, b"id", b"hi").unwrap()).unwrap(),
        b"hi"
    );
    let (shared, c) = public.encapsulate_with_rng(&mut Stuck, b"id", 40).unwrap();
    assert_eq!(key.decapsulate(b"id", &c, 40), Ok(shared));

    let master = exchange::MasterKey::generate_with_rng(&mut Stuck);
    let [a, b] = [b"a", b"b"].map(|identity| master.extract(identity).unwrap());
    let initiator = master.public_key().initiate_with_rng(&mut Stuck, b"b").unwrap();
    let responder = b.respond_with_rng(&mut Stuck, b"b", b"a", initiator.point(), 16).unwrap();
    let finished = initiator.finish(&a, b"a", responder.point(), 16).unwrap();
    assert_eq!(finished.without_confirmation(), responder.without_confirmation());
}

#[test]
fn nonces_fill_their_range() {
    let top_bytes: HashSet<u8> = (0..4000).map(|_| Scalar::generate().to_bytes()[0]).collect();
    assert!(top_bytes.len() > 175 && top_bytes.iter().all(|&byte| byte <= 0xB6), "{top_bytes:?}");
}

#[test]
fn streams_are_chacha20() {
    // The first two blocks for the zero key and nonce, from RFC 8439, appendix A.1.
    assert_eq!(hex::encode(&chacha20_block(&[0; 32], 0, 0)[..8]), "76b8e0ada0f13d90");
    assert_eq!(hex::encode(&chacha20_block(&[0; 32], 0, 1)[..8]), "9f07e7be5551387a");
}

#[test]
fn sixty_four_threads_share_one_key_and_no_nonce() {
    let master = sign::MasterKey::generate();
    let key = master.extract(b"id").unwrap();
    let signatures: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..64).map(|_| scope.spawn(|| [key.sign(b"same"), key.sign(b"same")])).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert!(signatures.iter().all(|signature| master.public_key().verify(b"id", b"same", signature).is_ok()));
    assert_eq!(signatures.iter().map(sign::Signature::to_bytes).collect::<HashSet<_>>().len(), 128);
}

#[test]
fn debug_shows_no_secret() {
    let master = exchange::MasterKey::generate();
    let (key, initiator) = (master.extract(b"id").unwrap(), master.public_key().initiate(b"id").unwrap());
    let (public, point) = (master.public_key(), *initiator.point());
    let responder = key.respond(b"id", b"id", &point, 16).unwrap();
    assert_eq!(format!("{master:?}"), format!("MasterKey {{ public: {public:?}, .. }}"));
    assert_eq!(format!("{key:?}"), format!("UserKey {{ master: {public:?}, .. }}"));
    assert_eq!(format!("{initiator:?}"), format!("Initiator {{ point: {point:?}, .. }}"));
    assert_eq!(format!("{responder:?}"), format!("Responder {{ point: {:?}, .. }}", responder.point()));
    assert_eq!(format!("{:?}", responder.without_confirmation()), "SharedKey { len: 16, .. }");
    assert_eq!(format!("{:?}", Scalar::generate()), "Scalar { .. }");
}

#[test]
fn a_user_key_passes_its_check_only_with_its_own_identity_hid_and_master() {
    fn check<S: Scheme>() {
        let master = MasterKey::<S>::generate().with_hid(7);
        let (public, key) = (master.public_key(), master.extract(b"meter-1").unwrap());
        let under = |public| UserKey::from_bytes(&key.to_bytes(), &public).unwrap().check(b"meter-1");
        assert_eq!(under(public.clone()), Ok(()));
        assert_eq!(under(public.clone().with_hid(S::DEFAULT_HID)), Err(Error::WrongIdentity));
        assert_eq!(under(MasterKey::generate().with_hid(7).public_key().clone()), Err(Error::WrongIdentity));
        for other in ["meter-2", "meter-1\n", ""] {
            assert_eq!(key.check(other.as_bytes()), Err(Error::WrongIdentity));
        }
    }
    check::<smaccel::sm9::Signing>();
    check::<smaccel::sm9::Encryption>();
    check::<smaccel::sm9::Exchange>();
}
