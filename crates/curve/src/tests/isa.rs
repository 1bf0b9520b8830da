use smaccel_hash::internals::Backend as Sm3Backend;

use super::isas;
use crate::isa::{Isa, Role};

#[test]
fn the_portable_choice_is_portable_throughout() {
    let listed = isas().into_iter().find(|isa| isa.name() == "portable");
    assert_eq!(listed, Some(Isa::PORTABLE));
    assert_eq!(Isa::PORTABLE.sm3(), Sm3Backend::PORTABLE);
}

#[test]
fn programs_get_the_best_sm3_and_no_field_that_is_only_for_tests() {
    let role = |isa: Isa| Isa::all().find(|row| row.0 == isa.name()).unwrap().1;
    assert_eq!((role(Isa::best()), Isa::best().sm3()), (Role::General, Sm3Backend::best()));
    assert_eq!(Isa::for_batches(|[general, _]| general), Isa::best());
    assert!(matches!(role(Isa::for_batches(|[_, lanes]| lanes)), Role::General | Role::Batches));
}
