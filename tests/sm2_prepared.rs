//! Prepared SM2 keys give the verdicts of plain ones, whatever a signer or a forger chooses.

mod common;

use common::{assert_ran_on_its_own_backend, gpus, noise, on_every_backend};
use num_bigint::BigInt;
use smaccel::sm2::{MessageStream, PreparedPublicKey, PrivateKey, PublicKey, Signature};
use smaccel::{Engine, Error, ops};
use smaccel_curve::internals::constants::{COMB_COLUMNS, COMB_TEETH, COMBS};
use smaccel_curve::internals::{Modulus, sm2};

type Claim = (PreparedPublicKey, [u8; 32], Signature);
type Verdict = Result<(), Error>;

const REFUSED: Verdict = Err(Error::BadSignature);

fn modulo_order(integer: &BigInt) -> BigInt {
    let order = sm2::N::P.iter().rev().fold(BigInt::ZERO, |high, &limb| (high << 64) + limb);
    (integer % &order + &order) % order
}

fn bytes(integer: &BigInt) -> [u8; 32] {
    (modulo_order(integer) + (BigInt::from(1) << 256u32)).to_bytes_be().1[1..].try_into().unwrap()
}

fn integer(bytes: &[u8]) -> BigInt {
    BigInt::from_bytes_be(num_bigint::Sign::Plus, bytes)
}

fn multiple_of_generator(k: &BigInt) -> PublicKey {
    *PrivateKey::from_bytes(&bytes(k)).unwrap().public_key()
}

/// A claim for which verification computes `[s]G + [t][d]G`, with the digest that is right if that has the x of `[k]G`.
fn claim(d: &BigInt, s: &BigInt, t: &BigInt, k: &BigInt) -> Claim {
    let (r, x) = (t - s, integer(&multiple_of_generator(k).to_bytes()[1..33]));
    let signature = Signature::from_bytes([bytes(&r), bytes(s)].as_flattened()).unwrap();
    (multiple_of_generator(d).into(), bytes(&(r - x)), signature)
}

/// Checks the claims, each beside a forgery: singly, in one batch, and in the pairs that share lanes.
fn assert_verdicts(claims: impl IntoIterator<Item = (Claim, Verdict)>) {
    let with_forgery = |(claim, verdict): (Claim, Verdict)| {
        [((claim.0.clone(), [7; 32], claim.2), REFUSED), (claim, verdict)]
    };
    let (claims, expected): (Vec<_>, Vec<_>) = claims.into_iter().flat_map(with_forgery).unzip();
    for ((key, digest, signature), expected) in claims.iter().zip(&expected) {
        assert_eq!(key.public_key().verify_digest(digest, signature), *expected, "{signature:?}");
        assert_eq!(key.verify_digest(digest, signature), *expected, "{signature:?}");
    }
    let operation = ops::Sm2VerifyPrepared::new().over_digests();
    on_every_backend(|engine| {
        assert_eq!(engine.run(&operation, &claims), expected);
        for (claims, expected) in claims.chunks(2).zip(expected.chunks(2)).take(8) {
            assert_eq!(engine.run(&operation, claims), expected);
        }
    });
}

fn valid_for(t: &BigInt) -> (Claim, Verdict) {
    let (d, s) = (integer(&noise(1, 32)), integer(&noise(2, 32)));
    (claim(&d, &s, t, &(&s + t * &d)), Ok(()))
}

/// A comb's entry in the lowest column, as a multiple of the key, if the bits of `signs` are its positive teeth.
fn entry(comb: usize, signs: usize) -> BigInt {
    let tooth = |j: usize| BigInt::from([-1, 1][signs >> j & 1]) << ((comb * COMB_TEETH + j) * COMB_COLUMNS);
    (0..COMB_TEETH).map(tooth).sum()
}

/// The signs of that entry for the odd scalar `t`.
fn signs_of(t: &BigInt, comb: usize) -> usize {
    (0..COMB_TEETH)
        .map(|j| usize::from(t.bit(((comb * COMB_TEETH + j) * COMB_COLUMNS + 1) as u64)) << j)
        .sum()
}

/// Before the last two additions, the sum is too small to wrap around the order.
#[test]
fn scalars_whose_sum_meets_a_table_entry_are_right() {
    const { assert!(COMBS == 2) };
    let mut meeting = Vec::new();
    for (low, high) in (0..1 << COMB_TEETH).flat_map(|low| (0..1 << COMB_TEETH).map(move |high| (low, high)))
    {
        let (next_to_last, last) = (entry(0, low), entry(1, high));
        // The sum equals the last entry; it equals the one before; it is the opposite of that one.
        let candidates = [2 * &last, 2 * next_to_last + &last, last].map(|t| modulo_order(&t));
        meeting.extend(
            candidates.into_iter().filter(|t| t.bit(0) && (signs_of(t, 0), signs_of(t, 1)) == (low, high)),
        );
    }
    assert!(!meeting.is_empty());
    assert_verdicts(meeting.iter().flat_map(|t| [valid_for(t), valid_for(&-t)]));
}

#[test]
fn small_scalars_and_single_teeth_are_right() {
    let teeth = (1..COMBS * COMB_TEETH).map(|row| BigInt::from(1) << (row * COMB_COLUMNS));
    let scalars = teeth.flat_map(|t| [&t - 1, &t + 1, t]).chain([1, 2, 3].map(BigInt::from));
    assert_verdicts(scalars.flat_map(|t| [valid_for(&t), valid_for(&-t)]));
}

#[test]
fn multiples_of_the_key_and_the_generator_may_be_equal_opposite_or_infinite() {
    let (t, zero) = (integer(&noise(3, 32)), BigInt::ZERO);
    assert_verdicts([BigInt::from(2), BigInt::from(-2), integer(&noise(4, 32))].iter().flat_map(|d| {
        let s = &t * d;
        let twice = 2 * &s;
        [
            (claim(d, &s, &t, &twice), Ok(())),
            (claim(d, &-&s, &t, &twice), REFUSED),
            // An infinite sum has no x, not even 0.
            (
                {
                    let (key, _, signature) = claim(d, &-&s, &t, &twice);
                    (key, bytes(&(&t + &s)), signature)
                },
                REFUSED,
            ),
            (claim(d, &s, &zero, &s), REFUSED),
        ]
    }));
}

#[test]
fn a_prepared_key_keeps_its_identity_in_calls_and_queues() {
    let signer = PrivateKey::generate().with_identity(b"till-4").unwrap();
    let (key, signature) = (PreparedPublicKey::new(signer.public_key()), signer.sign(b"pay 42"));
    let unnamed = PreparedPublicKey::new(&PublicKey::from_bytes(&signer.public_key().to_bytes()).unwrap());
    assert!(key.public_key() == signer.public_key() && key != unnamed);
    assert_eq!([&key, &unnamed].map(|key| key.verify(b"pay 42", &signature)), [Ok(()), REFUSED]);

    let mut stream = MessageStream::new(key.public_key());
    stream.update(b"pay 42");
    assert_eq!(key.verify_stream(stream, &signature), Ok(()));

    let claims = vec![(key, "pay 42", signature), (unnamed, "pay 42", signature)];
    let queue = Engine::new().queue(ops::Sm2VerifyPrepared::new());
    assert_eq!(queue.submit_many(claims).wait(), Ok(vec![Ok(()), REFUSED]));
}

#[test]
fn digests_of_the_wrong_length_fail_alone() {
    let signer = PrivateKey::generate();
    let key = PreparedPublicKey::new(signer.public_key());
    let claims = [31, 32, 33].map(|len| (&key, vec![5; len], signer.sign_digest(&[5; 32])));
    on_every_backend(|engine| {
        assert_eq!(
            engine.run(&ops::Sm2VerifyPrepared::new().over_digests(), &claims),
            [Err(Error::WrongLength), Ok(()), Err(Error::WrongLength)]
        );
    });
}

/// The staging buffers are as large as the largest chunk has been.
#[test]
fn a_table_travels_once_a_chunk_and_too_many_stay_behind() {
    const MOST_TABLES: usize = 8192;
    const ITEMS: usize = MOST_TABLES + 1;
    let signers = [(); 3].map(|()| PrivateKey::generate());
    let signatures = signers.each_ref().map(|signer| signer.sign(b"pay 42"));
    let keys: Vec<_> = (0..ITEMS).map(|i| PreparedPublicKey::new(signers[i % 3].public_key())).collect();
    let expected: Vec<_> = (0..ITEMS).map(|i| if i % 7 == 0 { REFUSED } else { Ok(()) }).collect();
    let staged_bytes = |distinct: usize| {
        let claim = |i: usize| {
            (&keys[i % distinct], "pay 42", signatures[(i % distinct + usize::from(i.is_multiple_of(7))) % 3])
        };
        let claims: Vec<_> = (0..ITEMS).map(claim).collect();
        let staged = |engine: Engine| {
            assert!(engine.run(&ops::Sm2VerifyPrepared::new(), &claims) == expected);
            assert_ran_on_its_own_backend(&engine);
            smaccel::test_hooks::take_pooled_bytes(&engine).unwrap().len()
        };
        gpus(|builder| builder.chunk_items(2 * ITEMS)).into_iter().map(staged).collect::<Vec<_>>()
    };
    let [shared, most, too_many] = [100, MOST_TABLES, ITEMS].map(staged_bytes);
    let all_tables = MOST_TABLES * size_of::<sm2::KeyTable>();
    for ((shared, most), too_many) in shared.into_iter().zip(most).zip(too_many) {
        assert!(
            too_many <= shared && shared < all_tables / 2 && most > all_tables,
            "{shared} {most} {too_many}"
        );
    }
}
