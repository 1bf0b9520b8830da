// The base field of SM9_P256.
#pragma once

#include "../constants.cuh"
#include "../field/inverse.cuh"

using Fq = Residue<Q>;

OUTLINE WideResidue mul_wide(Fq a, Fq b) { return Fq::wide_product(a, b); }
OUTLINE Fq reduce(WideResidue wide) { return Fq::from_wide(wide); }

// γ^power, where the Frobenius map sends w to γw.
INLINE Fq gamma_power(int power) { return {GAMMA[power]}; }
