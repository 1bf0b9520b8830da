//! Marks the few values that come from secrets and may still decide a branch. `checks/timing` has valgrind report
//! every other.

/// `value`, which the protocol reveals anyway: a public key, a verdict, or that a nonce was discarded.
#[inline(always)]
pub fn declassify<T>(value: T) -> T {
    #[cfg(feature = "test-hooks")]
    let value = {
        let mut value = value;
        memcheck::mark_public(&mut value);
        value
    };
    value
}

/// Valgrind's client requests, with its undefined bytes standing for secrets. Outside valgrind they do nothing.
#[cfg(feature = "test-hooks")]
pub mod memcheck {
    const IS_RUNNING: usize = 0x1001;
    const COUNT_ERRORS: usize = 0x1201;
    const MAKE_UNDEFINED: usize = 0x4D43_0001;
    const MAKE_DEFINED: usize = 0x4D43_0002;
    const GET_UNDEFINED_BITS: usize = 0x4D43_0008;

    pub fn is_running() -> bool {
        request(IS_RUNNING, [0; 3]) != 0
    }

    pub fn mark_secret<T: ?Sized>(value: &mut T) {
        request(MAKE_UNDEFINED, [address_of(value), size_of_val(value), 0]);
    }

    #[inline(always)]
    pub fn mark_public<T: ?Sized>(value: &mut T) {
        request(MAKE_DEFINED, [address_of(value), size_of_val(value), 0]);
    }

    /// Whether any bit came from a secret.
    pub fn is_secret(bytes: &mut [u8]) -> bool {
        let mut bits = alloc::vec![0u8; bytes.len()];
        request(GET_UNDEFINED_BITS, [address_of(bytes), address_of(&mut bits[..]), bytes.len()]);
        bits.iter().any(|&bits| bits != 0)
    }

    /// The branches and addresses so far that secrets decided.
    pub fn leaks() -> usize {
        request(COUNT_ERRORS, [0; 3])
    }

    fn address_of<T: ?Sized>(value: &mut T) -> usize {
        core::ptr::from_mut(value).expose_provenance()
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn request(code: usize, [first, second, third]: [usize; 3]) -> usize {
        let (arguments, mut answer) = ([code, first, second, third, 0, 0], 0);
        // SAFETY: the rotations sum to whole turns, and the exchange changes nothing. Valgrind knows the sequence,
        // and writes only where the arguments point.
        unsafe {
            core::arch::asm!(
                "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
                in("rax") arguments.as_ptr(), inout("rdx") answer, options(nostack),
            );
        }
        answer
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn request(_: usize, _: [usize; 3]) -> usize {
        0
    }
}
