//! SM3's compression function, over one word or a vector of them.

pub const INITIAL_STATE: [u32; 8] =
    [0x7380_166F, 0x4914_B2B9, 0x1724_42D7, 0xDA8A_0600, 0xA96F_30BC, 0x1631_38AA, 0xE38D_EE4D, 0xB0FB_0E4E];

/// T_j, already rotated by j.
pub const ROUND_CONSTANTS: [u32; 64] = {
    let mut constants = [0; 64];
    let mut round = 0;
    while round < 64 {
        constants[round] = u32::rotate_left(if round < 16 { 0x79CC_4519 } else { 0x7A87_9D8A }, round as u32);
        round += 1;
    }
    constants
};

pub trait Word: Copy {
    fn splat(word: u32) -> Self;
    fn add(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn rotate(self, bits: u32) -> Self;
}

impl Word for u32 {
    #[inline(always)]
    fn splat(word: u32) -> Self {
        word
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self & other
    }

    #[inline(always)]
    fn rotate(self, bits: u32) -> Self {
        self.rotate_left(bits)
    }
}

#[inline(always)]
pub fn compress<W: Word>(state: &mut [W; 8], block: &[W; 16]) {
    let mut w = [block[0]; 68];
    w[..16].copy_from_slice(block);
    let mut working = *state;
    for j in (0..16).step_by(4) {
        four_rounds::<W, true>(&mut working, &mut w, j);
    }
    for j in (16..64).step_by(4) {
        four_rounds::<W, false>(&mut working, &mut w, j);
    }
    for (word, new) in state.iter_mut().zip(working) {
        *word = word.xor(new);
    }
}

/// After four rounds the words are back in their own registers.
#[inline(always)]
fn four_rounds<W: Word, const EARLY: bool>(working: &mut [W; 8], w: &mut [W; 68], first: usize) {
    for offset in 0..4 {
        let j = first + offset;
        if j >= 12 {
            let x = w[j - 12].xor(w[j - 5]).xor(w[j + 1].rotate(15));
            w[j + 4] = x.xor(x.rotate(15)).xor(x.rotate(23)).xor(w[j - 9].rotate(7)).xor(w[j - 2]);
        }
        let [a, b, c, d, e, f, g, h] = *working;
        let (ff, gg) = match EARLY {
            true => (a.xor(b).xor(c), e.xor(f).xor(g)),
            false => (a.and(b.xor(c)).xor(b.and(c)), e.and(f.xor(g)).xor(g)),
        };
        let ss1 = a.rotate(12).add(W::splat(ROUND_CONSTANTS[j])).add(e).rotate(7);
        let tt1 = d.add(w[j].xor(w[j + 4])).add(ff).add(ss1.xor(a.rotate(12)));
        let tt2 = h.add(w[j]).add(gg).add(ss1);
        *working = [tt1, a, b.rotate(9), c, tt2.xor(tt2.rotate(9)).xor(tt2.rotate(17)), e, f.rotate(19), g];
    }
}

/// A hash state, and the next block for it.
pub type Pending<'a> = (&'a mut [u32; 8], &'a [u8; 64]);

pub fn words(block: &[u8; 64]) -> [u32; 16] {
    bytemuck::must_cast::<_, [[u8; 4]; 16]>(*block).map(u32::from_be_bytes)
}
