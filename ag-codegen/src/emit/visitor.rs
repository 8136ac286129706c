//! The visitor trait, with a method for each class.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ag_core::names;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{Emitter, ident, pattern};

impl Emitter<'_, '_> {
    pub(super) fn visitor(&self) -> TokenStream {
        let mut taken = BTreeSet::new();
        let methods: Vec<Ident> = (self.classes.ids())
            .map(|class| {
                let name =
                    format!("visit_{}", names::method(&self.classes[class].name).trim_end_matches('_'));
                ident(&names::first_free(name, |name| !taken.insert(name.to_owned())))
            })
            .collect();
        let defaults = self.classes.ids().zip(&methods).map(|(class, method)| {
            let class = self.class(class);
            let doc = format!("Called for each [`{class}`] that no method for a more specific class handles.");
            quote! {
                #[doc = #doc]
                #[inline]
                fn #method(&mut self, node: &'t #class) -> ::ag_runtime::Visit { ::ag_runtime::Visit::Fallback }
            }
        });
        // One `match` for the classes without subclasses, and then a test for each other type, the most specific first.
        let (leaves, mut others): (Vec<_>, Vec<_>) =
            self.classes.ids().partition(|&class| self.classes.concrete(class).eq([class]));
        others
            .sort_by_key(|&class| (Reverse(self.classes[class].supertypes.len()), &self.classes[class].name));
        let arm = |class: ag_core::model::ClassId| (pattern(&self.classes.numbers(class)), &methods[class.0]);
        let (leaves, leaf_methods): (Vec<_>, Vec<_>) = leaves.into_iter().map(arm).unzip();
        let (others, other_methods): (Vec<_>, Vec<_>) = others.into_iter().map(arm).unzip();
        let dispatch = quote!({
            let (class, fallback) = (node.class(), ::ag_runtime::Visit::Fallback);
            let mut next = match class { #(#leaves => self.#leaf_methods(__rt::down(node)),)* _ => fallback };
            #(if let (::ag_runtime::Visit::Fallback, #others) = (next, class) { next = self.#other_methods(__rt::down(node)); })*
            next
        });
        let name = self.free_name("Visitor");
        quote! {
            /// Visits nodes by class. Implement the methods of the classes that matter, and call `walk`.
            pub trait #name<'t> {
                #(#defaults)*
                /// Visits `root` and the nodes below it in preorder, with no stack per level. Returns `false` if
                /// a method stopped the walk.
                fn walk(&mut self, root: &'t ASTNode) -> ::core::primitive::bool {
                    __rt::visit::<ASTNode>(__rt::raw(root), |node| #dispatch)
                }
            }
        }
    }
}
