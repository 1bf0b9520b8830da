//! The curve of GM/T 0044.5: its tower of fields, the groups G1, G2 and GT, and the pairing.

#[cfg(any(target_arch = "x86_64", feature = "test-hooks"))]
mod cross_lane;
pub mod cyclotomic;
pub mod element;
pub mod fq;
pub mod fq12;
pub mod fq2;
pub mod fq6;
pub mod g1;
pub mod g2;
pub mod gt;
pub mod lattice;
pub mod line;
pub mod miller_powers;
pub mod pairing;
pub mod point;
pub mod scalar;
pub mod stored_lines;
pub mod variable_base;
