//! The names of the items on a class through which the macro and the woven code reach each other.

use ag_core::names::key;
use ag_core::syntax::aspect::Item;
use proc_macro2::{Ident, Span};

#[derive(Clone, Copy)]
pub(crate) enum Symbol {
    /// Woven: what the accessor of a declaration reads.
    Unit,
    /// Woven: what `overridden()` and `refined()` run.
    Overridden,
    Refined,
    /// The body of an equation or a rule, the value of a contribution, or a start value.
    Body,
    Condition,
    Targets,
}

impl Symbol {
    /// It has only a hash, so that an editor does not offer it for the attribute's name. The class is part of that,
    /// so nothing compiles if its name stands for another class.
    pub fn of(self, item: &Item) -> Ident {
        let prefix = match self {
            Self::Unit => "WOVEN",
            Self::Overridden => "overridden",
            Self::Refined => "refined",
            Self::Body => "body",
            Self::Condition => "when",
            Self::Targets => "for",
        };
        Ident::new(&format!("__{prefix}_{}", item.key ^ key(&item.class.to_string())), Span::call_site())
    }
}

/// `(a, (b, ()))`, the form of a list of arguments or of their types.
pub(crate) fn nested<T: quote::ToTokens>(
    parts: impl DoubleEndedIterator<Item = T>,
) -> proc_macro2::TokenStream {
    parts.rfold(quote::quote!(()), |rest, first| quote::quote!((#first, #rest)))
}
