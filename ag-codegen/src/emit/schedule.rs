//! The steps that `eval_all` takes, and the module `attr` that names them.

use std::collections::BTreeMap;

use ag_core::analysis::{Policy, Role};
use proc_macro2::TokenStream;
use quote::quote;

use super::{Emitter, number, option};

impl Emitter<'_, '_> {
    pub(super) fn schedule(&self) -> Vec<TokenStream> {
        let steps = self.plan.order.iter().map(|&unit| self.step(unit));
        let mut by_name = BTreeMap::<_, (_, Vec<_>)>::new();
        for (id, attribute) in
            self.model.attributes.iter().enumerate().filter(|(_, it)| it.syntax.params.is_empty())
        {
            let (_, steps) =
                by_name.entry(&attribute.name).or_insert((&attribute.written.item.name, Vec::new()));
            steps.push(number(self.plan.positions[id]));
        }
        let constants = by_name.into_iter().map(|(text, (name, steps))| {
            let doc = format!("The attribute `{text}`, on every class that has it.");
            quote!(#[doc = #doc] pub const #name: ::ag_runtime::Attr<super::ASTNode> = super::__rt::attr(#text, &[#(#steps),*]);)
        });
        vec![
            quote!(const __STEPS: &[__rt::Step] = &[#(#steps),*];),
            quote! {
                /// The attributes without parameters, for `Tree::eval_all`.
                pub mod attr { #(#constants)* }
            },
        ]
    }

    fn step(&self, id: usize) -> TokenStream {
        let (schedule, unit) = (&self.plan.schedule, &self.plan.schedule.units[id]);
        let attribute = &self.model.attributes[unit.attribute];
        let reads = unit.reads.iter().map(|&read| number(self.plan.positions[read]));
        let (host, class, key) = (number(unit.host.0), self.class(unit.host), attribute.written.item.key);
        let is_readable = matches!(unit.role, Role::Attribute | Role::Forwarder) && !unit.has_params;
        let force = option(is_readable.then(|| quote!(__rt::force::<#class, #key>)));
        let is_early = is_readable && schedule.policies[id] == Policy::Inline && !attribute.is_lent;
        let is_implied = schedule.policies[id] != Policy::Inline && !schedule.implied[id].is_empty();
        let implied = option(is_implied.then(|| self.places(&schedule.implied[id])));
        quote!(__rt::Step { reads: &[#(#reads),*], host: #host, force: #force, is_early: #is_early, implied: #implied })
    }
}
