//! The visitor trait, with a method for each class.

use std::collections::BTreeSet;

use ag_core::model::Classes;
use ag_core::names;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{Emitter, exhaustive, ident, pattern};

impl Emitter<'_, '_> {
    pub(super) fn visitor(&self) -> TokenStream {
        let mut taken = BTreeSet::new();
        let methods: Vec<Ident> = (self.classes.ids())
            .map(|class| {
                let mut name =
                    format!("visit_{}", names::method(&self.classes[class].name).trim_end_matches('_'));
                while !taken.insert(name.clone()) {
                    name.push('_');
                }
                ident(&name)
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
        let arms = self.classes.concrete(Classes::TOP).map(|class| {
            let mut calls = self.classes[class].supertypes.iter().map(|above| {
                let method = &methods[above.0];
                quote!(self.#method(__rt::down(node)))
            });
            let own = calls.next();
            (pattern(&[self.classes.number(class)]), quote!(#own #(.or(|| #calls))*))
        });
        let (name, dispatch) = (self.free_name("Visitor"), exhaustive(&quote!(node.class()), arms.collect()));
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
