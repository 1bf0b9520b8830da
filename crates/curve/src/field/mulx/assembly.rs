//! Carry chains over four limbs, which compilers schedule badly.

use core::arch::asm;

use crate::field::Modulus;

/// Adds `rdx` times the four limbs at `$from` to five registers. ADCX carries the products' low halves, and ADOX their
/// high ones. Both flags must be clear, and `$top` zero by its turn.
#[rustfmt::skip]
macro_rules! row {
    ($from:literal => $a:literal $b:literal $c:literal $d:literal $top:literal) => {
        concat!(
            "mulx {high}, {low}, [", $from, "]\n adcx ", $a, ", {low}\n adox ", $b, ", {high}\n",
            "mulx {high}, {low}, [", $from, " + 8]\n adcx ", $b, ", {low}\n adox ", $c, ", {high}\n",
            "mulx {high}, {low}, [", $from, " + 16]\n adcx ", $c, ", {low}\n adox ", $d, ", {high}\n",
            "mulx {high}, {low}, [", $from, " + 24]\n adcx ", $d, ", {low}\n adox ", $top, ", {high}\n",
            "adc ", $top, ", 0",
        )
    };
}

/// # Safety
/// The CPU must have BMI2 and ADX.
#[inline(always)]
pub unsafe fn mul(a: &[u64; 4], b: &[u64; 4]) -> [u64; 8] {
    let mut t = [0; 8];
    // SAFETY: it reads only `a` and `b`.
    unsafe {
        asm!(
            "mov rdx, [{b}]",
            "mulx {t1}, {t0}, [{a}]",
            "mulx {t2}, {low}, [{a} + 8]", "add {t1}, {low}",
            "mulx {t3}, {low}, [{a} + 16]", "adc {t2}, {low}",
            "mulx {t4}, {low}, [{a} + 24]", "adc {t3}, {low}", "adc {t4}, 0",
            "mov rdx, [{b} + 8]", "xor {t5:e}, {t5:e}", row!("{a}" => "{t1}" "{t2}" "{t3}" "{t4}" "{t5}"),
            "mov rdx, [{b} + 16]", "xor {t6:e}, {t6:e}", row!("{a}" => "{t2}" "{t3}" "{t4}" "{t5}" "{t6}"),
            "mov rdx, [{b} + 24]", "xor {t7:e}, {t7:e}", row!("{a}" => "{t3}" "{t4}" "{t5}" "{t6}" "{t7}"),
            a = in(reg) a, b = in(reg) b,
            t0 = out(reg) t[0], t1 = out(reg) t[1], t2 = out(reg) t[2], t3 = out(reg) t[3],
            t4 = out(reg) t[4], t5 = out(reg) t[5], t6 = out(reg) t[6], t7 = out(reg) t[7],
            low = out(reg) _, high = out(reg) _, out("rdx") _,
            options(pure, readonly, nostack),
        );
    }
    t
}

/// # Safety
/// The CPU must have BMI2 and ADX.
#[inline(always)]
pub unsafe fn square(a: &[u64; 4]) -> [u64; 8] {
    let mut t = [0; 8];
    // SAFETY: it reads only `a`.
    unsafe {
        asm!(
            // The six cross products.
            "mov rdx, [{a}]",
            "mulx {t2}, {t1}, [{a} + 8]",
            "mulx {t3}, {low}, [{a} + 16]", "add {t2}, {low}",
            "mulx {t4}, {low}, [{a} + 24]", "adc {t3}, {low}",
            "mov rdx, [{a} + 24]",
            "mulx {t5}, {low}, [{a} + 8]", "adc {t4}, {low}",
            "mulx {t6}, {low}, [{a} + 16]", "adc {t5}, {low}", "adc {t6}, 0",
            "mov rdx, [{a} + 8]",
            "mulx {high}, {low}, [{a} + 16]",
            "add {t3}, {low}", "adc {t4}, {high}", "adc {t5}, 0", "adc {t6}, 0",
            // Twice them.
            "xor {t7:e}, {t7:e}",
            "add {t1}, {t1}", "adc {t2}, {t2}", "adc {t3}, {t3}", "adc {t4}, {t4}",
            "adc {t5}, {t5}", "adc {t6}, {t6}", "adc {t7}, 0",
            // The diagonal.
            "mov rdx, [{a}]", "mulx {high}, {t0}, rdx", "add {t1}, {high}",
            "mov rdx, [{a} + 8]", "mulx {high}, {low}, rdx", "adc {t2}, {low}", "adc {t3}, {high}",
            "mov rdx, [{a} + 16]", "mulx {high}, {low}, rdx", "adc {t4}, {low}", "adc {t5}, {high}",
            "mov rdx, [{a} + 24]", "mulx {high}, {low}, rdx", "adc {t6}, {low}", "adc {t7}, {high}",
            a = in(reg) a,
            t0 = out(reg) t[0], t1 = out(reg) t[1], t2 = out(reg) t[2], t3 = out(reg) t[3],
            t4 = out(reg) t[4], t5 = out(reg) t[5], t6 = out(reg) t[6], t7 = out(reg) t[7],
            low = out(reg) _, high = out(reg) _, out("rdx") _,
            options(pure, readonly, nostack),
        );
    }
    t
}

/// P, and then −1/P modulo 2^64.
#[inline(always)]
fn constants<M: Modulus>() -> &'static [u64; 5] {
    &const { [M::P[0], M::P[1], M::P[2], M::P[3], M::NEG_INVERSE] }
}

/// Clears limb `$a` with a multiple of P, and reuses its register for the top limb.
macro_rules! dense_round {
    ($a:literal $b:literal $c:literal $d:literal) => {
        concat!("mov rdx, ", $a, "\n imul rdx, [{p} + 32]\n xor {low:e}, {low:e}\n", row!("{p}" => $a $b $c $d $a))
    };
}

/// The same for SM2's prime. The multiple is `$a` itself, and (P + 1)/2^64 = 2^192 − 2^160 − (2^32 − 1).
#[rustfmt::skip]
macro_rules! sparse_round {
    ($a:literal $b:literal $c:literal $d:literal) => {
        concat!(
            "mulx {high}, {low}, ", $a, "\n sub ", $b, ", {low}\n sbb ", $c, ", {high}\n",
            "shlx {low}, ", $a, ", {half}\n shrx {high}, ", $a, ", {half}\n",
            "sbb ", $d, ", {low}\n sbb ", $a, ", {high}",
        )
    };
}

/// Montgomery's step: a value congruent to `t / 2^256`, and at most P.
///
/// # Safety
/// The CPU must have BMI2 and ADX.
#[inline(always)]
pub unsafe fn divide_by_radix<M: Modulus>(mut t: [u64; 4]) -> [u64; 4] {
    // SAFETY: it reads only the constants.
    unsafe {
        if M::IS_SPARSE {
            asm!(
                sparse_round!("{t0}" "{t1}" "{t2}" "{t3}"), sparse_round!("{t1}" "{t2}" "{t3}" "{t0}"),
                sparse_round!("{t2}" "{t3}" "{t0}" "{t1}"), sparse_round!("{t3}" "{t0}" "{t1}" "{t2}"),
                t0 = inout(reg) t[0], t1 = inout(reg) t[1], t2 = inout(reg) t[2], t3 = inout(reg) t[3],
                in("rdx") u64::from(u32::MAX), half = in(reg) 32u64, low = out(reg) _, high = out(reg) _,
                options(pure, nomem, nostack),
            );
        } else {
            asm!(
                dense_round!("{t0}" "{t1}" "{t2}" "{t3}"), dense_round!("{t1}" "{t2}" "{t3}" "{t0}"),
                dense_round!("{t2}" "{t3}" "{t0}" "{t1}"), dense_round!("{t3}" "{t0}" "{t1}" "{t2}"),
                p = in(reg) constants::<M>(),
                t0 = inout(reg) t[0], t1 = inout(reg) t[1], t2 = inout(reg) t[2], t3 = inout(reg) t[3],
                low = out(reg) _, high = out(reg) _, out("rdx") _,
                options(pure, readonly, nostack),
            );
        }
    }
    t
}

/// `t − quotient · P`, which must not be negative.
///
/// # Safety
/// The CPU must have BMI2 and ADX.
#[inline(always)]
pub unsafe fn sub_multiple<M: Modulus>(mut t: [u64; 5], quotient: u64) -> [u64; 5] {
    // SAFETY: it reads only the constants.
    unsafe {
        asm!(
            "mulx {high}, {low}, [{p}]", "sub {t0}, {low}", "sbb {t1}, {high}",
            "mulx {high}, {low}, [{p} + 16]", "sbb {t2}, {low}", "sbb {t3}, {high}", "sbb {t4}, 0",
            "mulx {high}, {low}, [{p} + 8]", "sub {t1}, {low}", "sbb {t2}, {high}",
            "mulx {high}, {low}, [{p} + 24]", "sbb {t3}, {low}", "sbb {t4}, {high}",
            p = in(reg) constants::<M>(), in("rdx") quotient,
            t0 = inout(reg) t[0], t1 = inout(reg) t[1], t2 = inout(reg) t[2], t3 = inout(reg) t[3],
            t4 = inout(reg) t[4], low = out(reg) _, high = out(reg) _,
            options(pure, readonly, nostack),
        );
    }
    t
}

/// Reduces a value below 2P.
#[inline(always)]
pub fn from_below_double<M: Modulus>(value: [u64; 5]) -> [u64; 4] {
    let [a, b, c, d, top] = value;
    let mut t = [a, b, c, d];
    // SAFETY: it reads only the constants.
    unsafe {
        asm!(
            "mov {u0}, {t0}", "mov {u1}, {t1}", "mov {u2}, {t2}", "mov {u3}, {t3}",
            "sub {u0}, [{p}]", "sbb {u1}, [{p} + 8]", "sbb {u2}, [{p} + 16]", "sbb {u3}, [{p} + 24]",
            "sbb {top}, 0",
            "cmovnc {t0}, {u0}", "cmovnc {t1}, {u1}", "cmovnc {t2}, {u2}", "cmovnc {t3}, {u3}",
            p = in(reg) constants::<M>(), top = inout(reg) top => _,
            t0 = inout(reg) t[0], t1 = inout(reg) t[1], t2 = inout(reg) t[2], t3 = inout(reg) t[3],
            u0 = out(reg) _, u1 = out(reg) _, u2 = out(reg) _, u3 = out(reg) _,
            options(pure, readonly, nostack),
        );
    }
    t
}

/// `t − other` modulo P.
#[inline(always)]
pub fn sub<M: Modulus>(mut t: [u64; 4], other: [u64; 4]) -> [u64; 4] {
    // SAFETY: it reads only the constants.
    unsafe {
        asm!(
            "sub {t0}, {u0}", "sbb {t1}, {u1}", "sbb {t2}, {u2}", "sbb {t3}, {u3}",
            "sbb {u0}, {u0}", "mov {u1}, {u0}", "mov {u2}, {u0}", "mov {u3}, {u0}",
            "and {u0}, [{p}]", "and {u1}, [{p} + 8]", "and {u2}, [{p} + 16]", "and {u3}, [{p} + 24]",
            "add {t0}, {u0}", "adc {t1}, {u1}", "adc {t2}, {u2}", "adc {t3}, {u3}",
            p = in(reg) constants::<M>(),
            t0 = inout(reg) t[0], t1 = inout(reg) t[1], t2 = inout(reg) t[2], t3 = inout(reg) t[3],
            u0 = inout(reg) other[0] => _, u1 = inout(reg) other[1] => _,
            u2 = inout(reg) other[2] => _, u3 = inout(reg) other[3] => _,
            options(pure, readonly, nostack),
        );
    }
    t
}
