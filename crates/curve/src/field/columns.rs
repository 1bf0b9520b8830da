//! Field elements stored for constant-time lookups, in whatever layout each field reads fastest.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::panic::{RefUnwindSafe, UnwindSafe};

use bytemuck::Pod;
use once_cell::race::OnceBox;

use super::{Modulus, Residue};
use crate::wiped::Wiped;

/// The elements that one lookup chooses among: four AVX-512 registers a limb, or one for each thread of a warp.
pub const COLUMN_LEN: usize = 32;

/// A column as the one-lane fields and the kernels read it.
pub type PlainColumn<M> = [Residue<M>; COLUMN_LEN];

/// Plain columns, and a copy in each other layout that a field has asked for. All are wiped on drop.
pub struct Columns<M: Modulus> {
    plain: Wiped<PlainColumn<M>>,
    copies: OnceBox<Layout>,
}

/// A link in a list that only grows, so that readers need no lock.
struct Layout {
    /// Keys hold tables, and must keep these auto traits.
    columns: Box<dyn Any + Send + Sync + UnwindSafe + RefUnwindSafe>,
    next: OnceBox<Layout>,
}

impl<M: Modulus> Columns<M> {
    pub fn new(plain: Vec<PlainColumn<M>>) -> Self {
        Self { plain: Wiped(plain), copies: OnceBox::new() }
    }

    pub fn plain(&self) -> &[PlainColumn<M>] {
        &self.plain
    }

    /// The columns in the layout `C`. The first call for each `C` makes them with `convert`.
    pub fn converted<C>(&self, convert: impl Fn(&PlainColumn<M>) -> C) -> &[C]
    where
        C: Pod + Send + Sync + UnwindSafe + RefUnwindSafe,
    {
        let mut link = &self.copies;
        loop {
            let layout = link.get_or_init(|| {
                let columns = Box::new(Wiped(self.plain.iter().map(&convert).collect()));
                Box::new(Layout { columns, next: OnceBox::new() })
            });
            match <dyn Any>::downcast_ref::<Wiped<C>>(&*layout.columns) {
                Some(columns) => return columns,
                None => link = &layout.next,
            }
        }
    }
}
