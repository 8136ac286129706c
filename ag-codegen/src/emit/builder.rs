//! The builder, with a constructor for each concrete class.

use ag_core::model::{ClassId, Classes, Content, TokenType};
use ag_core::names;
use ag_core::syntax::ast::Count;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::classes::{field, token_type};
use super::{Emitter, ident, number};

impl Emitter<'_, '_> {
    /// `Builder`, with underscores after it if a class has that name.
    pub(super) fn builder_name(&self) -> Ident {
        let mut names = std::iter::successors(Some("Builder".to_owned()), |name| Some(format!("{name}_")));
        ident(&names.find(|name| self.classes.find(name).is_none()).expect("the names do not end"))
    }

    pub(super) fn builder(&self) -> Vec<TokenStream> {
        let name = self.builder_name();
        let builder = quote! {
            /// Makes nodes in one tree. A constructor's result takes the type of any superclass that is expected.
            ///
            /// A constructor panics if it is given a child that was built in another tree.
            #[derive(::core::clone::Clone, ::core::marker::Copy)]
            pub struct #name<'t> { site: __rt::Site<'t, ASTNode> }
        };
        let constructors = self.classes.concrete(Classes::TOP).map(|class| {
            let constructor = self.constructor(class);
            quote!(impl #name<'_> { #constructor })
        });
        std::iter::once(builder).chain(constructors).collect()
    }

    fn constructor(&self, class: ClassId) -> TokenStream {
        let (name, record) = (self.class(class), self.record(class));
        let method = ident(&names::method(&self.classes[class].name));
        let (mut params, mut checks, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        for &id in &self.classes[class].components {
            let (component, param) = (&self.classes[id], ident(&self.classes[id].rust));
            let (ty, checked, place) = match &component.content {
                Content::Children(count, child) => {
                    let (child, place) = (self.class(*child), self.classes.place(class, id));
                    let new = quote!(::ag_runtime::New<#child>);
                    match count {
                        Count::One => (new, quote!(self.site.child(#param)), place),
                        Count::Optional => {
                            (quote!(::core::option::Option<#new>), quote!(self.site.optional(#param)), place)
                        }
                        Count::List => (
                            quote!(impl ::core::iter::IntoIterator<Item = #new>),
                            quote!(self.site.list(#param)),
                            place,
                        ),
                    }
                }
                Content::Token(TokenType::Text) => (
                    quote!(impl ::core::convert::AsRef<::core::primitive::str>),
                    quote!(__rt::SmolStr::new(#param)),
                    0,
                ),
                Content::Token(TokenType::Symbol) => {
                    (quote!(impl ::core::convert::Into<::ag_runtime::Symbol>), quote!(#param.into()), 0)
                }
                Content::Token(ty) => (token_type(ty), quote!(#param), 0),
            };
            let (owner, field, place) = (self.record(component.owner), field(id), number(place));
            params.push(quote!(#param: #ty));
            checks.push(quote!(let #param = #checked;));
            fields.push(quote!(#param => #owner.#field @ #place,));
        }
        let doc = format!("A new [`{name}`].");
        quote! {
            #[doc = #doc]
            #[inline]
            #[track_caller]
            pub fn #method<__As>(self, #(#params),*) -> ::ag_runtime::New<__As> where #name: ::ag_runtime::Is<__As> {
                #(#checks)*
                __rt::construct!(self.site, #name, #record, #(#fields)*).upcast()
            }
        }
    }
}
