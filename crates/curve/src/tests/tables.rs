use crate::field::{COLUMN_LEN, Columns};
use crate::multiply::precomputed::{Budget, Precomputed};
use crate::sm9::fq::{Fq, Q};

#[test]
fn a_table_waits_for_repeated_use() {
    static BUDGET: Budget = Budget::of_tables(1);
    let table = Precomputed::new(&BUDGET);
    let first_use_with_table = (1..100).find(|_| table.after_uses(1, || 7).is_some());
    assert_eq!(first_use_with_table, Some(16));
    assert_eq!(table.after_uses(1, || 8), Some(&7));
}

#[test]
fn the_budget_bounds_live_tables() {
    static BUDGET: Budget = Budget::of_tables(1);
    let (first, second) = (Precomputed::new(&BUDGET), Precomputed::new(&BUDGET));
    assert_eq!(first.after_uses(u32::MAX, || 1), Some(&1));
    assert_eq!(second.after_uses(u32::MAX, || 2), None);
    drop(first);
    assert_eq!(second.after_uses(u32::MAX, || 2), Some(&2));
}

#[test]
fn columns_keep_one_copy_of_each_layout() {
    let columns = Columns::<Q>::new(vec![[Fq::ZERO; COLUMN_LEN], [Fq::ONE; COLUMN_LEN]]);
    assert_eq!(columns.converted(|column| u8::from(column[0].is_zero())), [1, 0]);
    assert_eq!(columns.converted(|column| column[0].to_integer()[0]), [0, 1]);
    assert_eq!(columns.converted::<u8>(|_| unreachable!()), [1, 0]);
    assert_eq!(columns.converted::<u64>(|_| unreachable!()), [0, 1]);
}
