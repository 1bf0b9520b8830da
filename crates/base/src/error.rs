use core::fmt;

use crate::SharedKey;

/// Why one value, or one item of a batch, was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Error {
    /// An encoding is too short or too long.
    WrongLength,
    /// A point's first byte names no form that its group has.
    UnknownPointForm,
    /// A coordinate is not below the prime, or a scalar is zero or not below the group order.
    OutOfRange,
    /// A point is the point at infinity, or an element of GT is one.
    Infinity,
    /// A point does not satisfy the curve's equation.
    NotOnCurve,
    /// An element is outside the subgroup of prime order.
    NotInSubgroup,
    /// A signature does not match the message, the signer and the key.
    BadSignature,
    /// A ciphertext was altered, or is for another identity or key.
    DecryptionFailed,
    /// The peer in a key exchange derived another key.
    BadConfirmation,
    /// The standard cannot encrypt an empty message.
    EmptyMessage,
    /// A message to encrypt is longer than 1 GiB.
    MessageTooLong,
    /// A key of no bytes, or of more than [`SharedKey::MAX_LEN`], was asked for.
    SharedKeyLength,
    /// This master key has no user key for this identity (the standard's t1 = 0).
    UnusableIdentity,
    /// An item's user key was not issued under its batch's master key.
    WrongMasterKey,
    /// An SM2 signer identity has more than 8,191 bytes.
    IdentityTooLong,
    /// The bytes are not the DER structure that was named.
    MalformedDer,
    /// DER was named, and the bytes have a raw layout.
    ExpectedDer,
    /// A raw layout was named, and the bytes are DER.
    UnexpectedDer,
    /// An SM2 ciphertext is C1C2C3 and was read as C1C3C2, or the reverse.
    SwappedLayout,
    /// An SM9 ciphertext's DER names another cipher than the reader did.
    WrongCipher,
    /// Text is not the hexadecimal, the Base64 or the PEM that it should be.
    MalformedText,
    /// A file holds no key in a known form.
    NoKey,
    /// A file holds more than one key or value, or reads in two ways.
    AmbiguousFile,
    /// A key file is larger than 1 MiB.
    FileTooLarge,
    /// A file holds a key for another algorithm, curve, scheme or role.
    WrongKeyType,
    /// The public key in a file is not that of the private key beside it.
    KeyMismatch,
    /// An SM9 user key is stored without the master public key that it was issued under.
    MasterPublicKeyNeeded,
    /// A key file is encrypted.
    PasswordNeeded,
    /// A password does not open a key file.
    WrongPassword,
    /// A key file is encrypted by a scheme that is not supported.
    UnsupportedEncryption,
    /// A key file asks for more than ten million PBKDF2 iterations.
    TooManyIterations,
    /// A name is not that of a profile.
    UnknownProfile,
    /// An SM4 key does not have 16 bytes, or an XTS key 32.
    CipherKeyLength,
    /// An IV or a tweak does not have 16 bytes, or a GCM nonce is empty.
    IvLength,
    /// Data is not whole blocks, or is too short or too long for its mode, or differs in length from its output.
    DataLength,
    /// A GCM tag does not have the length that the key was set to, or that length is not from 12 to 16.
    TagLength,
    /// The decrypted data does not end in PKCS#7 padding.
    BadPadding,
    /// A packet has an IV or associated data that its mode would ignore.
    UnusedInput,
    /// A buffer could not be allocated, or its size is outside the stated limits.
    BufferSize,
    /// A queue has no room now.
    QueueFull,
    /// A request is larger than its queue's whole capacity, or than its client's share of that.
    RequestTooLarge,
    /// A queue was closed before it accepted a request.
    QueueClosed,
    /// A request's deadline passed before its last slice started.
    DeadlinePassed,
    /// A queue could not start a thread, or code that its batch called panicked.
    BatchAborted,
    /// An engine was built before `fork`, and used in the child.
    Forked,
    /// The operating system gave no random bytes.
    NoRandomness,
    /// A ciphertext holds a message of another length than the reader expected.
    UnexpectedLength,
    /// An SM9 user key was not issued to this identity, with this `hid`, under this master key.
    WrongIdentity,
    /// An XTS sector to encrypt has more than 2^20 blocks.
    SectorTooLong,
    /// A bare private key has fewer than 56 hexadecimal digits.
    ShortKey,
    /// A key's bytes are the start of a longer DER file.
    TruncatedDer,
    /// An SM4 key file reaches a key's length only with its line ending or its byte-order mark.
    ShortTextKey,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::WrongLength => "the encoding has the wrong length",
            Self::UnknownPointForm => "the point's first byte names no supported form",
            Self::OutOfRange => "a coordinate or scalar is out of range",
            Self::Infinity => "the value is the point at infinity, or the identity of its group",
            Self::NotOnCurve => "the point is not on the curve",
            Self::NotInSubgroup => "the value is outside the subgroup of prime order",
            Self::BadSignature => "the signature does not match the message, the signer and the key",
            Self::DecryptionFailed => "the ciphertext was altered, or is for another identity or key",
            Self::BadConfirmation => "the peer's confirmation does not match the derived key",
            Self::EmptyMessage => "an empty message cannot be encrypted",
            Self::MessageTooLong => "SM2 and SM9 encrypt at most 1 GiB",
            Self::SharedKeyLength => return write!(formatter, "a key must have 1 to {} bytes", SharedKey::MAX_LEN),
            Self::UnusableIdentity => "this master key has no user key for this identity",
            Self::WrongMasterKey => "the user key was not issued under this batch's master key",
            Self::IdentityTooLong => "an SM2 signer identity has at most 8191 bytes",
            Self::MalformedDer => "the bytes are not the expected DER structure",
            Self::ExpectedDer => "DER was named, but the bytes have a raw layout",
            Self::UnexpectedDer => "a raw layout was named, but the bytes are DER",
            Self::SwappedLayout => {
                "the ciphertext has C2 and C3 in the other order: C1C2C3 for C1C3C2, or the reverse"
            }
            Self::WrongCipher => "the ciphertext was made with another cipher than the one that was named",
            Self::MalformedText => "the hexadecimal, Base64 or PEM text is damaged or cut short",
            Self::NoKey => "found no key in PEM, DER, hexadecimal or raw form (text must be UTF-8, not UTF-16)",
            Self::AmbiguousFile => "the file holds more than one key or value, or reads in two ways",
            Self::FileTooLarge => "a key file has at most 1 MiB",
            Self::WrongKeyType => "the key is for another algorithm, curve, scheme or role",
            Self::KeyMismatch => "the file's public key does not belong to its private key",
            Self::MasterPublicKeyNeeded => "the user key is stored without its master public key",
            Self::PasswordNeeded => "the key is encrypted, and needs its password",
            Self::WrongPassword => "the password is wrong, or the key file is damaged",
            Self::UnsupportedEncryption => {
                "the key's encryption is not PKCS#8 with PBKDF2 over SM3, SHA-1 or SHA-2, and SM4 or AES in CBC"
            }
            Self::TooManyIterations => "the key file asks for more than 10000000 PBKDF2 iterations",
            Self::UnknownProfile => "no profile has this name",
            Self::CipherKeyLength => "an SM4 key has 16 bytes, and an XTS key 32",
            Self::IvLength => "an IV or a tweak has 16 bytes, and a GCM nonce at least one",
            Self::DataLength => "the data is not whole blocks, is too short or long for its mode, or differs in length from its output",
            Self::TagLength => "a GCM tag has the length that its key was set to, from 12 to 16 bytes",
            Self::BadPadding => "the padding is wrong: the key, the IV or the ciphertext is not the sender's",
            Self::UnusedInput => "ECB takes no IV, and only GCM takes associated data",
            Self::BufferSize => "the buffer's size is outside its limits, or more than the memory that is free",
            Self::QueueFull => "the queue is full",
            Self::RequestTooLarge => "the request is larger than its queue's capacity, or its client's share",
            Self::QueueClosed => "the queue is closed",
            Self::DeadlinePassed => "the deadline passed while the request was queued",
            Self::BatchAborted => "the batch could not start, or panicked",
            Self::Forked => "the engine was built before a fork; build a new one in this process",
            Self::NoRandomness => "the operating system gave no random bytes",
            Self::UnexpectedLength => "the ciphertext holds a message of another length than the expected one",
            Self::WrongIdentity => "the key was not issued to this identity under this master key",
            Self::SectorTooLong => "XTS encrypts at most 2^20 blocks (16 MiB) under one tweak",
            Self::ShortKey => {
                "the key is too short: it has 64 hexadecimal digits, or at least 56 if it lost leading zeros"
            }
            Self::TruncatedDer => "the bytes are the start of a DER file that was cut short",
            Self::ShortTextKey => {
                "the key is too short: its newline or byte-order mark is not one of its 16 characters"
            }
        })
    }
}

impl core::error::Error for Error {}
