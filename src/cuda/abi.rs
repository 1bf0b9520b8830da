//! Generated from kernels/abi.h by .ci/bindgen. Do not edit.
#![allow(non_camel_case_types)]

pub const WARP_THREADS: _bindgen_ty_1 = 32;
pub const BLOCK_THREADS: _bindgen_ty_1 = 256;
pub type _bindgen_ty_1 = ::core::ffi::c_uint;
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct AbiField {
    pub limbs: [u32; 8usize],
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of AbiField"][::core::mem::size_of::<AbiField>() - 32usize];
    ["Alignment of AbiField"][::core::mem::align_of::<AbiField>() - 16usize];
    ["Offset of field: AbiField::limbs"][::core::mem::offset_of!(AbiField, limbs) - 0usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct AbiG1 {
    pub coordinates: [AbiField; 2usize],
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of AbiG1"][::core::mem::size_of::<AbiG1>() - 64usize];
    ["Alignment of AbiG1"][::core::mem::align_of::<AbiG1>() - 16usize];
    ["Offset of field: AbiG1::coordinates"][::core::mem::offset_of!(AbiG1, coordinates) - 0usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct AbiG2 {
    pub coordinates: [AbiField; 4usize],
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of AbiG2"][::core::mem::size_of::<AbiG2>() - 128usize];
    ["Alignment of AbiG2"][::core::mem::align_of::<AbiG2>() - 16usize];
    ["Offset of field: AbiG2::coordinates"][::core::mem::offset_of!(AbiG2, coordinates) - 0usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct AbiGt {
    pub coordinates: [AbiField; 12usize],
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of AbiGt"][::core::mem::size_of::<AbiGt>() - 384usize];
    ["Alignment of AbiGt"][::core::mem::align_of::<AbiGt>() - 16usize];
    ["Offset of field: AbiGt::coordinates"][::core::mem::offset_of!(AbiGt, coordinates) - 0usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct AbiDigest {
    pub bytes: [u8; 32usize],
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of AbiDigest"][::core::mem::size_of::<AbiDigest>() - 32usize];
    ["Alignment of AbiDigest"][::core::mem::align_of::<AbiDigest>() - 16usize];
    ["Offset of field: AbiDigest::bytes"][::core::mem::offset_of!(AbiDigest, bytes) - 0usize];
};
#[repr(C)]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Span {
    pub offset: u32,
    pub length: u32,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Span"][::core::mem::size_of::<Span>() - 8usize];
    ["Alignment of Span"][::core::mem::align_of::<Span>() - 4usize];
    ["Offset of field: Span::offset"][::core::mem::offset_of!(Span, offset) - 0usize];
    ["Offset of field: Span::length"][::core::mem::offset_of!(Span, length) - 4usize];
};
#[repr(C)]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Spans {
    pub inputs: [Span; 2usize],
    pub output: Span,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Spans"][::core::mem::size_of::<Spans>() - 24usize];
    ["Alignment of Spans"][::core::mem::align_of::<Spans>() - 4usize];
    ["Offset of field: Spans::inputs"][::core::mem::offset_of!(Spans, inputs) - 0usize];
    ["Offset of field: Spans::output"][::core::mem::offset_of!(Spans, output) - 16usize];
};
pub const TABLE_BASE: _bindgen_ty_2 = 0;
pub const TABLE_BASE_LINES: _bindgen_ty_2 = 1;
pub const TABLE_PUBLIC: _bindgen_ty_2 = 2;
pub const TABLE_G: _bindgen_ty_2 = 3;
pub const TABLE_KEY: _bindgen_ty_2 = 4;
pub const TABLE_NONCES: _bindgen_ty_2 = 5;
pub const TABLE_COUNT: _bindgen_ty_2 = 6;
pub type _bindgen_ty_2 = ::core::ffi::c_uint;
pub const MODE_STREAM_CIPHER: _bindgen_ty_3 = 1;
pub const MODE_RESPONDER: _bindgen_ty_3 = 2;
pub const MODE_DIGESTS: _bindgen_ty_3 = 4;
pub const MODE_DETERMINISTIC: _bindgen_ty_3 = 8;
pub type _bindgen_ty_3 = ::core::ffi::c_uint;
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Header {
    pub seed: AbiDigest,
    pub master_fingerprint: AbiDigest,
    pub master_secret: AbiField,
    pub first_item: u64,
    pub hid: u32,
    pub mode: u32,
    pub fixed_nonces: u32,
    pub spans: u32,
    pub records: u32,
    pub tables: [u32; 6usize],
    pub record_step: u32,
    pub unused: [u32; 2usize],
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Header"][::core::mem::size_of::<Header>() - 160usize];
    ["Alignment of Header"][::core::mem::align_of::<Header>() - 16usize];
    ["Offset of field: Header::seed"][::core::mem::offset_of!(Header, seed) - 0usize];
    ["Offset of field: Header::master_fingerprint"]
        [::core::mem::offset_of!(Header, master_fingerprint) - 32usize];
    ["Offset of field: Header::master_secret"][::core::mem::offset_of!(Header, master_secret) - 64usize];
    ["Offset of field: Header::first_item"][::core::mem::offset_of!(Header, first_item) - 96usize];
    ["Offset of field: Header::hid"][::core::mem::offset_of!(Header, hid) - 104usize];
    ["Offset of field: Header::mode"][::core::mem::offset_of!(Header, mode) - 108usize];
    ["Offset of field: Header::fixed_nonces"][::core::mem::offset_of!(Header, fixed_nonces) - 112usize];
    ["Offset of field: Header::spans"][::core::mem::offset_of!(Header, spans) - 116usize];
    ["Offset of field: Header::records"][::core::mem::offset_of!(Header, records) - 120usize];
    ["Offset of field: Header::tables"][::core::mem::offset_of!(Header, tables) - 124usize];
    ["Offset of field: Header::record_step"][::core::mem::offset_of!(Header, record_step) - 148usize];
    ["Offset of field: Header::unused"][::core::mem::offset_of!(Header, unused) - 152usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct AbiSignature {
    pub h: AbiField,
    pub s: AbiG1,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of AbiSignature"][::core::mem::size_of::<AbiSignature>() - 96usize];
    ["Alignment of AbiSignature"][::core::mem::align_of::<AbiSignature>() - 16usize];
    ["Offset of field: AbiSignature::h"][::core::mem::offset_of!(AbiSignature, h) - 0usize];
    ["Offset of field: AbiSignature::s"][::core::mem::offset_of!(AbiSignature, s) - 32usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Encapsulated {
    pub point: AbiG1,
    pub tag: AbiDigest,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Encapsulated"][::core::mem::size_of::<Encapsulated>() - 96usize];
    ["Alignment of Encapsulated"][::core::mem::align_of::<Encapsulated>() - 16usize];
    ["Offset of field: Encapsulated::point"][::core::mem::offset_of!(Encapsulated, point) - 0usize];
    ["Offset of field: Encapsulated::tag"][::core::mem::offset_of!(Encapsulated, tag) - 64usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct DecapsulateInput {
    pub key: AbiG2,
    pub received: Encapsulated,
    pub is_stream_cipher: u32,
    pub unused: [u32; 3usize],
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of DecapsulateInput"][::core::mem::size_of::<DecapsulateInput>() - 240usize];
    ["Alignment of DecapsulateInput"][::core::mem::align_of::<DecapsulateInput>() - 16usize];
    ["Offset of field: DecapsulateInput::key"][::core::mem::offset_of!(DecapsulateInput, key) - 0usize];
    ["Offset of field: DecapsulateInput::received"]
        [::core::mem::offset_of!(DecapsulateInput, received) - 128usize];
    ["Offset of field: DecapsulateInput::is_stream_cipher"]
        [::core::mem::offset_of!(DecapsulateInput, is_stream_cipher) - 224usize];
    ["Offset of field: DecapsulateInput::unused"]
        [::core::mem::offset_of!(DecapsulateInput, unused) - 228usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Ephemeral {
    pub nonce: AbiField,
    pub point: AbiG1,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Ephemeral"][::core::mem::size_of::<Ephemeral>() - 96usize];
    ["Alignment of Ephemeral"][::core::mem::align_of::<Ephemeral>() - 16usize];
    ["Offset of field: Ephemeral::nonce"][::core::mem::offset_of!(Ephemeral, nonce) - 0usize];
    ["Offset of field: Ephemeral::point"][::core::mem::offset_of!(Ephemeral, point) - 32usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct ExchangeInput {
    pub key: AbiG2,
    pub peer_point: AbiG1,
    pub own: Ephemeral,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of ExchangeInput"][::core::mem::size_of::<ExchangeInput>() - 288usize];
    ["Alignment of ExchangeInput"][::core::mem::align_of::<ExchangeInput>() - 16usize];
    ["Offset of field: ExchangeInput::key"][::core::mem::offset_of!(ExchangeInput, key) - 0usize];
    ["Offset of field: ExchangeInput::peer_point"]
        [::core::mem::offset_of!(ExchangeInput, peer_point) - 128usize];
    ["Offset of field: ExchangeInput::own"][::core::mem::offset_of!(ExchangeInput, own) - 192usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct ExchangeOutput {
    pub point: AbiG1,
    pub own_confirmation: AbiDigest,
    pub peer_confirmation: AbiDigest,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of ExchangeOutput"][::core::mem::size_of::<ExchangeOutput>() - 128usize];
    ["Alignment of ExchangeOutput"][::core::mem::align_of::<ExchangeOutput>() - 16usize];
    ["Offset of field: ExchangeOutput::point"][::core::mem::offset_of!(ExchangeOutput, point) - 0usize];
    ["Offset of field: ExchangeOutput::own_confirmation"]
        [::core::mem::offset_of!(ExchangeOutput, own_confirmation) - 64usize];
    ["Offset of field: ExchangeOutput::peer_confirmation"]
        [::core::mem::offset_of!(ExchangeOutput, peer_confirmation) - 96usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct PairingInput {
    pub p: AbiG1,
    pub q: AbiG2,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of PairingInput"][::core::mem::size_of::<PairingInput>() - 192usize];
    ["Alignment of PairingInput"][::core::mem::align_of::<PairingInput>() - 16usize];
    ["Offset of field: PairingInput::p"][::core::mem::offset_of!(PairingInput, p) - 0usize];
    ["Offset of field: PairingInput::q"][::core::mem::offset_of!(PairingInput, q) - 64usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Sm2PublicKey {
    pub point: AbiG1,
    pub z: AbiDigest,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Sm2PublicKey"][::core::mem::size_of::<Sm2PublicKey>() - 96usize];
    ["Alignment of Sm2PublicKey"][::core::mem::align_of::<Sm2PublicKey>() - 16usize];
    ["Offset of field: Sm2PublicKey::point"][::core::mem::offset_of!(Sm2PublicKey, point) - 0usize];
    ["Offset of field: Sm2PublicKey::z"][::core::mem::offset_of!(Sm2PublicKey, z) - 64usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Sm2PrivateKey {
    pub d: AbiField,
    pub signing_factor: AbiField,
    pub public_key: Sm2PublicKey,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Sm2PrivateKey"][::core::mem::size_of::<Sm2PrivateKey>() - 160usize];
    ["Alignment of Sm2PrivateKey"][::core::mem::align_of::<Sm2PrivateKey>() - 16usize];
    ["Offset of field: Sm2PrivateKey::d"][::core::mem::offset_of!(Sm2PrivateKey, d) - 0usize];
    ["Offset of field: Sm2PrivateKey::signing_factor"]
        [::core::mem::offset_of!(Sm2PrivateKey, signing_factor) - 32usize];
    ["Offset of field: Sm2PrivateKey::public_key"]
        [::core::mem::offset_of!(Sm2PrivateKey, public_key) - 64usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Sm2Signature {
    pub r: AbiField,
    pub s: AbiField,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Sm2Signature"][::core::mem::size_of::<Sm2Signature>() - 64usize];
    ["Alignment of Sm2Signature"][::core::mem::align_of::<Sm2Signature>() - 16usize];
    ["Offset of field: Sm2Signature::r"][::core::mem::offset_of!(Sm2Signature, r) - 0usize];
    ["Offset of field: Sm2Signature::s"][::core::mem::offset_of!(Sm2Signature, s) - 32usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Sm2VerifyInput {
    pub key: Sm2PublicKey,
    pub signature: Sm2Signature,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Sm2VerifyInput"][::core::mem::size_of::<Sm2VerifyInput>() - 160usize];
    ["Alignment of Sm2VerifyInput"][::core::mem::align_of::<Sm2VerifyInput>() - 16usize];
    ["Offset of field: Sm2VerifyInput::key"][::core::mem::offset_of!(Sm2VerifyInput, key) - 0usize];
    ["Offset of field: Sm2VerifyInput::signature"]
        [::core::mem::offset_of!(Sm2VerifyInput, signature) - 96usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Sm2WireInput {
    pub key: [AbiDigest; 2usize],
    pub signature: [AbiDigest; 2usize],
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Sm2WireInput"][::core::mem::size_of::<Sm2WireInput>() - 128usize];
    ["Alignment of Sm2WireInput"][::core::mem::align_of::<Sm2WireInput>() - 16usize];
    ["Offset of field: Sm2WireInput::key"][::core::mem::offset_of!(Sm2WireInput, key) - 0usize];
    ["Offset of field: Sm2WireInput::signature"][::core::mem::offset_of!(Sm2WireInput, signature) - 64usize];
};
pub const WIRE_FORGED: _bindgen_ty_4 = 0;
pub const WIRE_VALID: _bindgen_ty_4 = 1;
pub const WIRE_MALFORMED: _bindgen_ty_4 = 2;
pub type _bindgen_ty_4 = ::core::ffi::c_uint;
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Sm2DecryptInput {
    pub d: AbiField,
    pub c1: AbiG1,
    pub c3: [AbiDigest; 2usize],
    pub c2_offsets: [u32; 2usize],
    pub layouts: u32,
    pub unused: u32,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Sm2DecryptInput"][::core::mem::size_of::<Sm2DecryptInput>() - 176usize];
    ["Alignment of Sm2DecryptInput"][::core::mem::align_of::<Sm2DecryptInput>() - 16usize];
    ["Offset of field: Sm2DecryptInput::d"][::core::mem::offset_of!(Sm2DecryptInput, d) - 0usize];
    ["Offset of field: Sm2DecryptInput::c1"][::core::mem::offset_of!(Sm2DecryptInput, c1) - 32usize];
    ["Offset of field: Sm2DecryptInput::c3"][::core::mem::offset_of!(Sm2DecryptInput, c3) - 96usize];
    ["Offset of field: Sm2DecryptInput::c2_offsets"]
        [::core::mem::offset_of!(Sm2DecryptInput, c2_offsets) - 160usize];
    ["Offset of field: Sm2DecryptInput::layouts"]
        [::core::mem::offset_of!(Sm2DecryptInput, layouts) - 168usize];
    ["Offset of field: Sm2DecryptInput::unused"][::core::mem::offset_of!(Sm2DecryptInput, unused) - 172usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Sm2ExchangeInput {
    pub key: Sm2PrivateKey,
    pub peer_key: Sm2PublicKey,
    pub peer_point: AbiG1,
    pub own: Ephemeral,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Sm2ExchangeInput"][::core::mem::size_of::<Sm2ExchangeInput>() - 416usize];
    ["Alignment of Sm2ExchangeInput"][::core::mem::align_of::<Sm2ExchangeInput>() - 16usize];
    ["Offset of field: Sm2ExchangeInput::key"][::core::mem::offset_of!(Sm2ExchangeInput, key) - 0usize];
    ["Offset of field: Sm2ExchangeInput::peer_key"]
        [::core::mem::offset_of!(Sm2ExchangeInput, peer_key) - 160usize];
    ["Offset of field: Sm2ExchangeInput::peer_point"]
        [::core::mem::offset_of!(Sm2ExchangeInput, peer_point) - 256usize];
    ["Offset of field: Sm2ExchangeInput::own"][::core::mem::offset_of!(Sm2ExchangeInput, own) - 320usize];
};
pub const SM4_BLOCK_THREADS: _bindgen_ty_5 = 512;
pub const SM4_SHARED_BYTES: _bindgen_ty_5 = 65536;
pub type _bindgen_ty_5 = ::core::ffi::c_uint;
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct AbiBlock {
    pub words: [u32; 4usize],
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of AbiBlock"][::core::mem::size_of::<AbiBlock>() - 16usize];
    ["Alignment of AbiBlock"][::core::mem::align_of::<AbiBlock>() - 16usize];
    ["Offset of field: AbiBlock::words"][::core::mem::offset_of!(AbiBlock, words) - 0usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Sm4Header {
    pub source: u64,
    pub target: u64,
    pub segments: u32,
    pub threads: u32,
    pub unused: [u32; 2usize],
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Sm4Header"][::core::mem::size_of::<Sm4Header>() - 32usize];
    ["Alignment of Sm4Header"][::core::mem::align_of::<Sm4Header>() - 16usize];
    ["Offset of field: Sm4Header::source"][::core::mem::offset_of!(Sm4Header, source) - 0usize];
    ["Offset of field: Sm4Header::target"][::core::mem::offset_of!(Sm4Header, target) - 8usize];
    ["Offset of field: Sm4Header::segments"][::core::mem::offset_of!(Sm4Header, segments) - 16usize];
    ["Offset of field: Sm4Header::threads"][::core::mem::offset_of!(Sm4Header, threads) - 20usize];
    ["Offset of field: Sm4Header::unused"][::core::mem::offset_of!(Sm4Header, unused) - 24usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct Sm4Segment {
    pub key: AbiBlock,
    pub state: AbiBlock,
    pub offset: u64,
    pub length: u64,
    pub first_thread: u32,
    pub threads: u32,
    pub unused: [u32; 2usize],
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Sm4Segment"][::core::mem::size_of::<Sm4Segment>() - 64usize];
    ["Alignment of Sm4Segment"][::core::mem::align_of::<Sm4Segment>() - 16usize];
    ["Offset of field: Sm4Segment::key"][::core::mem::offset_of!(Sm4Segment, key) - 0usize];
    ["Offset of field: Sm4Segment::state"][::core::mem::offset_of!(Sm4Segment, state) - 16usize];
    ["Offset of field: Sm4Segment::offset"][::core::mem::offset_of!(Sm4Segment, offset) - 32usize];
    ["Offset of field: Sm4Segment::length"][::core::mem::offset_of!(Sm4Segment, length) - 40usize];
    ["Offset of field: Sm4Segment::first_thread"]
        [::core::mem::offset_of!(Sm4Segment, first_thread) - 48usize];
    ["Offset of field: Sm4Segment::threads"][::core::mem::offset_of!(Sm4Segment, threads) - 52usize];
    ["Offset of field: Sm4Segment::unused"][::core::mem::offset_of!(Sm4Segment, unused) - 56usize];
};
pub const GCM_PASSED: _bindgen_ty_6 = 1346458451;
pub const GCM_USUAL_NONCE_BYTES: _bindgen_ty_6 = 12;
pub type _bindgen_ty_6 = ::core::ffi::c_uint;
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct GcmHeader {
    pub packets: u32,
    pub team: u16,
    pub tag_length: u16,
    pub mirror: u64,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of GcmHeader"][::core::mem::size_of::<GcmHeader>() - 16usize];
    ["Alignment of GcmHeader"][::core::mem::align_of::<GcmHeader>() - 16usize];
    ["Offset of field: GcmHeader::packets"][::core::mem::offset_of!(GcmHeader, packets) - 0usize];
    ["Offset of field: GcmHeader::team"][::core::mem::offset_of!(GcmHeader, team) - 4usize];
    ["Offset of field: GcmHeader::tag_length"][::core::mem::offset_of!(GcmHeader, tag_length) - 6usize];
    ["Offset of field: GcmHeader::mirror"][::core::mem::offset_of!(GcmHeader, mirror) - 8usize];
};
#[repr(C)]
#[repr(align(16))]
#[derive(Copy, Clone, bytemuck :: Pod, bytemuck :: Zeroable)]
pub struct GcmPacket {
    pub key: AbiBlock,
    pub usual_nonce: [u32; 3usize],
    pub nonce_length: u32,
    pub source: u64,
    pub target: u64,
    pub length: u64,
    pub strings: u32,
    pub associated_length: u32,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of GcmPacket"][::core::mem::size_of::<GcmPacket>() - 64usize];
    ["Alignment of GcmPacket"][::core::mem::align_of::<GcmPacket>() - 16usize];
    ["Offset of field: GcmPacket::key"][::core::mem::offset_of!(GcmPacket, key) - 0usize];
    ["Offset of field: GcmPacket::usual_nonce"][::core::mem::offset_of!(GcmPacket, usual_nonce) - 16usize];
    ["Offset of field: GcmPacket::nonce_length"][::core::mem::offset_of!(GcmPacket, nonce_length) - 28usize];
    ["Offset of field: GcmPacket::source"][::core::mem::offset_of!(GcmPacket, source) - 32usize];
    ["Offset of field: GcmPacket::target"][::core::mem::offset_of!(GcmPacket, target) - 40usize];
    ["Offset of field: GcmPacket::length"][::core::mem::offset_of!(GcmPacket, length) - 48usize];
    ["Offset of field: GcmPacket::strings"][::core::mem::offset_of!(GcmPacket, strings) - 56usize];
    ["Offset of field: GcmPacket::associated_length"]
        [::core::mem::offset_of!(GcmPacket, associated_length) - 60usize];
};
