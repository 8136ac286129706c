//! The builder, with a constructor for each concrete class.

use ag_core::model::{ClassId, Classes, Content};
use ag_core::syntax::grammar::Count;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::types::kind;
use super::{Emitter, Items, ident, number};

impl Emitter<'_, '_> {
    pub(super) fn builder(&self, items: &mut Items) {
        let name = self.free_name("Builder");
        items.push(quote! {
            /// Makes nodes in one tree. A constructor's result takes the type of any superclass that is expected.
            ///
            /// A constructor panics if it is given a child that was built in another tree.
            #[derive(::core::clone::Clone, ::core::marker::Copy)]
            pub struct #name<'t> { site: __rt::Site<'t, ASTNode> }
        });
        for class in self.classes.concrete(Classes::TOP) {
            let constructor = self.constructor(class);
            let (layout, record) = (layout_function(class), self.record(class));
            items.push(quote!(#[inline] fn #layout() -> __rt::Layout { #record.layout } impl #name<'_> { #constructor }));
        }
    }

    fn constructor(&self, class: ClassId) -> TokenStream {
        let (name, layout, own) =
            (self.class(class), layout_function(class), number(self.classes.number(class)));
        let method = ident(&self.classes[class].constructor);
        let (mut params, mut checks, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        for &id in &self.classes[class].components {
            let (component, param) = (&self.classes[id], ident(&self.classes[id].rust));
            let (input, mut value) = self.input(id, &quote!(#param));
            if !component.marks.is_field {
                params.push(quote!(#param: #input));
            } else if matches!(component.content, Content::Children(Count::List, _)) {
                value = quote!([]);
            } else {
                value = quote!(::core::default::Default::default());
            }
            let mut place = 0;
            if let Content::Children(count, _) = component.content {
                let check = ident(&kind(count).to_lowercase());
                (value, place) = (quote!(self.site.#check(#value)), self.classes.place(class, id));
            }
            let (storage, offset, place) = (self.storage(id), Self::offset_function(id), number(place));
            checks.push(quote!(let #param = #value;));
            fields.push(quote!(<#storage as __rt::Component>::write(#param, __host, #offset(), #place);));
        }
        let doc = format!("A new [`{name}`].");
        quote! {
            #[doc = #doc]
            #[inline]
            #[track_caller]
            pub fn #method<__As>(self, #(#params),*) -> ::ag_runtime::New<__As> where #name: ::ag_runtime::Is<__As> {
                #(#checks)*
                __rt::trusted!({
                    let (__host, __new) = self.site.construct(#own, #layout());
                    #(#fields)*
                    __new
                })
            }
        }
    }
}

/// See `offset_function`.
fn layout_function(class: ClassId) -> Ident {
    format_ident!("__layout{}", class.0)
}
