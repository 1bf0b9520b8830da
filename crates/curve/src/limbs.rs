//! Little-endian integers of 64-bit limbs. Constant time, and usable in constants.

/// Hides a mask's origin from the optimiser, which might otherwise turn a masked select into a branch.
#[inline(always)]
pub fn opaque(mask: u64) -> u64 {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    {
        let mut mask = mask;
        // SAFETY: the block holds no instruction.
        unsafe {
            core::arch::asm!("/* {0} */", inout(reg) mask, options(pure, nomem, nostack, preserves_flags))
        };
        mask
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    core::hint::black_box(mask)
}

/// All ones if `bit` is set.
#[inline(always)]
pub fn mask(bit: bool) -> u64 {
    opaque(u64::from(bit).wrapping_neg())
}

/// `b` where `mask` is all ones, `a` where it is zero.
#[inline(always)]
pub const fn select<const N: usize>(a: &[u64; N], b: &[u64; N], mask: u64) -> [u64; N] {
    let mut out = [0; N];
    let mut i = 0;
    while i < N {
        out[i] = a[i] ^ ((a[i] ^ b[i]) & mask);
        i += 1;
    }
    out
}

#[inline(always)]
pub const fn add<const N: usize>(a: &[u64; N], b: &[u64; N]) -> ([u64; N], bool) {
    let (mut out, mut carry) = ([0; N], false);
    let mut i = 0;
    while i < N {
        let (partial, first) = a[i].overflowing_add(b[i]);
        let (sum, second) = partial.overflowing_add(carry as u64);
        (out[i], carry) = (sum, first | second);
        i += 1;
    }
    (out, carry)
}

#[inline(always)]
pub const fn sub<const N: usize>(a: &[u64; N], b: &[u64; N]) -> ([u64; N], bool) {
    let (mut out, mut borrow) = ([0; N], false);
    let mut i = 0;
    while i < N {
        let (partial, first) = a[i].overflowing_sub(b[i]);
        let (difference, second) = partial.overflowing_sub(borrow as u64);
        (out[i], borrow) = (difference, first | second);
        i += 1;
    }
    (out, borrow)
}

/// The low `N` limbs of `a · b`.
#[inline(always)]
pub const fn mul<const A: usize, const B: usize, const N: usize>(a: &[u64; A], b: &[u64; B]) -> [u64; N] {
    let mut out = [0; N];
    let mut i = 0;
    while i < B {
        let mut carry = 0;
        let mut j = 0;
        while j < A && i + j < N {
            let sum = a[j] as u128 * b[i] as u128 + out[i + j] as u128 + carry as u128;
            (out[i + j], carry) = (sum as u64, (sum >> 64) as u64);
            j += 1;
        }
        if i + A < N {
            out[i + A] = carry;
        }
        i += 1;
    }
    out
}

/// Ten products in place of sixteen.
#[inline(always)]
pub fn square(a: &[u64; 4]) -> [u64; 8] {
    let (mut cross, mut diagonal) = ([0; 8], [0; 8]);
    for i in 0..4 {
        let mut carry = 0;
        for j in i + 1..4 {
            (cross[i + j], carry) = a[i].carrying_mul_add(a[j], cross[i + j], carry);
        }
        cross[i + 4] = carry;
        (diagonal[2 * i], diagonal[2 * i + 1]) = a[i].carrying_mul(a[i], 0);
    }
    add(&add(&cross, &cross).0, &diagonal).0
}

/// The 64 bits from bit `start` on, with zeros past the end.
#[inline(always)]
pub const fn bits(a: &[u64], start: usize) -> u64 {
    let (limb, shift) = (start / 64, start % 64);
    let low = if limb < a.len() { a[limb] } else { 0 };
    let high = if limb + 1 < a.len() { a[limb + 1] } else { 0 };
    (((high as u128) << 64 | low as u128) >> shift) as u64
}

/// `a >> shift`, cut or zero-extended to `N` limbs of `width` bits.
#[inline(always)]
pub const fn split<const N: usize>(a: &[u64], shift: usize, width: usize) -> [u64; N] {
    let mut out = [0; N];
    let mut i = 0;
    while i < N {
        out[i] = bits(a, shift + i * width) & (u64::MAX >> (64 - width));
        i += 1;
    }
    out
}

#[inline(always)]
pub const fn resize<const N: usize>(a: &[u64]) -> [u64; N] {
    split(a, 0, 64)
}

/// The inverse of [`split`]: joins limbs of `width` bits. The last may be wider.
#[inline(always)]
pub const fn join(a: &[u64; 5], width: usize) -> [u64; 5] {
    let mut out = [0; 5];
    let mut i = 0;
    while i < 5 {
        let (limb, shifted) = (i * width / 64, (a[i] as u128) << (i * width % 64));
        out[limb] |= shifted as u64;
        out[limb + 1] |= (shifted >> 64) as u64;
        i += 1;
    }
    out
}

/// Reads `8 · N` big-endian bytes.
pub fn from_be_bytes<const N: usize>(bytes: &[u8]) -> [u64; N] {
    let words = bytes.as_chunks::<8>().0;
    core::array::from_fn(|i| u64::from_be_bytes(words[N - 1 - i]))
}

/// Parses a constant of 64 hexadecimal digits.
pub const fn from_hex(text: &str) -> [u64; 4] {
    assert!(text.len() == 64);
    let mut out = [0; 4];
    let mut i = 0;
    while i < 4 {
        let Ok(limb) = u64::from_str_radix(text.split_at(16 * i).1.split_at(16).0, 16) else {
            panic!("not hexadecimal")
        };
        out[3 - i] = limb;
        i += 1;
    }
    out
}
