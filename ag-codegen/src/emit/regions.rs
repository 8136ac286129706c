//! What a grammar with regions adds to accessors and units.

use ag_core::analysis::{Policy, Role};
use ag_core::model::{ComponentId, Content};
use ag_core::plan::Field;
use ag_core::syntax::aspect::Caching;
use proc_macro2::TokenStream;
use quote::quote;

use super::{Emitter, option};

impl Emitter<'_, '_> {
    /// The statement that records a read of a component of the untyped `node`.
    pub(super) fn note_component(&self, id: ComponentId, node: &TokenStream) -> Option<TokenStream> {
        let (component, offset) = (&self.classes[id], self.component_offset(id));
        let is_incidental = matches!(component.content, Content::Token(_))
            && (component.marks.is_source || !component.marks.is_compared());
        self.classes.has_regions.then(|| quote!(__rt::note_component(#node, #offset, #is_incidental);))
    }

    /// The call that makes a unit with a cache record its reads.
    pub(super) fn tracking(&self, id: usize) -> TokenStream {
        let unit = &self.plan.schedule.units[id];
        let word = self.plan.slots[id].map_or(quote!(0), |_| self.offset(unit.host, Field::Reads(id)));
        let types = self.unit_types(id);
        let same = match (unit.role, unit.attribute) {
            (Role::Contributors, _) => quote!(<__rt::CollectionParts>::SAME),
            (Role::Survey, _) | (_, None) => option(None),
            (_, Some(attribute)) => {
                let yielded = self.signature(attribute).yielded();
                quote!({ use __rt::Lacks as _; __rt::Interchangeable::<#yielded<'static>>::EQ })
            }
        };
        let tracking = quote!(&#types.tracking().with(#word, #same));
        match (unit.role, self.plan.schedule.policies[id]) {
            _ if unit.caching == Caching::Uncached => quote!(),
            (Role::Contributors | Role::Values, _) => quote!(.tracked(#tracking.of_parts())),
            (_, Policy::Recent) => quote!(.tracked_memo(#types, #tracking)),
            _ => quote!(.tracked(#tracking)),
        }
    }
}
