//! What `eval_all` knows of each attribute, and the enum `attr` that names them.

use std::collections::BTreeMap;

use ag_core::analysis::Policy;
use ag_core::syntax::aspect::AttributeKind;
use quote::quote;

use super::{Emitter, Items};

impl Emitter<'_, '_> {
    pub(super) fn schedule(&self, items: &mut Items) {
        let named = self.model.attributes.iter().filter(|it| it.syntax.params.is_empty());
        let named: BTreeMap<&str, _> = named.map(|it| (it.name.as_str(), &it.written.item.name)).collect();
        let (texts, variants): (Vec<&str>, Vec<&proc_macro2::Ident>) = named.into_iter().unzip();
        let steps: String = (0..self.model.attributes.len()).map(|id| self.step(id, &texts)).collect();
        let attr = self.free_name("attr");
        items.push(quote!(static __STEPS: __rt::Steps = __rt::Steps::new(#steps);));
        items.push(quote! {
            /// For `Tree::eval_all`, each name of attributes without parameters, on every class that has one.
            #[allow(missing_docs)]
            #[derive(::core::clone::Clone, ::core::marker::Copy)]
            pub enum #attr { #(#variants),* }
        });
    }

    /// See the runtime's `Steps`.
    fn step(&self, id: usize, names: &[&str]) -> String {
        let (schedule, attribute, (turn, reads)) =
            (&self.plan.schedule, &self.model.attributes[id], &self.plan.steps[id]);
        let (is_nta, is_inline) = (attribute.syntax.nta.is_some(), schedule.policies[id] == Policy::Inline);
        let kind = match attribute.syntax.kind {
            _ if is_nta => 3,
            AttributeKind::Synthesized => 0,
            AttributeKind::Inherited => 1,
            AttributeKind::Collection => 2,
        };
        let mut facts = vec![
            kind,
            attribute.written.class.0,
            *turn,
            usize::from(is_inline && !attribute.is_lent && !is_nta),
        ];
        facts.extend(
            names.binary_search(&&*attribute.name).ok().filter(|_| attribute.syntax.params.is_empty()),
        );
        let mut implied: Vec<usize> =
            schedule.implied[id].iter().filter(|_| !is_inline).map(|&place| place.into()).collect();
        implied.sort_unstable();
        let list = |numbers: &[usize]| numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(" ");
        format!("{};{};{}\n", list(&facts), list(reads), list(&implied))
    }
}
