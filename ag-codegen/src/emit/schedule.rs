//! What `eval_all` knows of each attribute, and the module `attr` that names them.

use std::collections::BTreeMap;

use ag_core::analysis::Policy;
use proc_macro2::TokenStream;
use quote::quote;

use super::{Emitter, ident, number, option};

impl Emitter<'_, '_> {
    pub(super) fn attribute_names(&self) -> TokenStream {
        let mut by_name = BTreeMap::<_, (_, Vec<_>)>::new();
        for (id, attribute) in
            self.model.attributes.iter().enumerate().filter(|(_, it)| it.syntax.params.is_empty())
        {
            by_name
                .entry(&attribute.name)
                .or_insert((&attribute.written.item.name, Vec::new()))
                .1
                .push(number(id));
        }
        let constants = by_name.into_iter().map(|(text, (name, attributes))| {
            let doc = format!("The attribute `{text}`, on every class that has it.");
            quote!(#[doc = #doc] pub const #name: __Attr = __Attr::new(#text, &[#(#attributes),*]);)
        });
        let module = self.free_name("attr");
        quote! {
            /// The attributes without parameters, for `Tree::eval_all`.
            pub mod #module {
                type __Attr = ::ag_runtime::Attr<super::ASTNode>;
                #(#constants)*
            }
        }
    }

    pub(super) fn step(&self, id: usize) -> TokenStream {
        let (schedule, attribute, (turn, reads)) =
            (&self.plan.schedule, &self.model.attributes[id], &self.plan.steps[id]);
        let (host, turn, reads) =
            (number(attribute.written.class.0), number(*turn), reads.iter().copied().map(number));
        let is_nta = attribute.syntax.nta.is_some();
        let kind = ident(&if is_nta { "Nonterminal".into() } else { format!("{:?}", attribute.syntax.kind) });
        let is_early = schedule.policies[id] == Policy::Inline && !attribute.is_lent && !is_nta;
        let is_implied = schedule.policies[id] != Policy::Inline && !schedule.implied[id].is_empty();
        let implied = option(is_implied.then(|| self.places(&schedule.implied[id])));
        quote!(__rt::Step { kind: __rt::AttributeKind::#kind, host: #host, turn: #turn, reads: &[#(#reads),*], is_early: #is_early, implied: #implied })
    }
}
