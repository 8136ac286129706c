//! The Rust types of a component: as stored, as read, and as given to a constructor or a setter.

use ag_core::model::{ClassId, ComponentId, Content, TokenType};
use ag_core::syntax::grammar::Count;
use proc_macro2::TokenStream;
use quote::quote;

use super::{Emitter, ident};

impl Emitter<'_, '_> {
    /// The type of the record's field.
    pub(super) fn storage(&self, component: ComponentId) -> TokenStream {
        match &self.classes[component].content {
            Content::Children(count, child) => {
                let (storage, child) = (
                    ident(if *count == Count::List { "Children" } else { kind(*count) }),
                    self.class(*child),
                );
                quote!(__rt::#storage<#child>)
            }
            Content::Token(ty) => {
                let stored = self.stored(ty);
                quote!(__rt::Token<#stored>)
            }
        }
    }

    /// What a token is kept as.
    pub(super) fn stored(&self, ty: &TokenType) -> TokenStream {
        match ty {
            TokenType::Text => quote!(__rt::SmolStr),
            &TokenType::Reference(class) => {
                let class = self.class(class);
                quote!(__rt::Reference<#class>)
            }
            _ => self.owned(ty),
        }
    }

    pub(super) fn owned(&self, ty: &TokenType) -> TokenStream {
        ty.rust(&|class| format!("::ag_runtime::Id<{}>", self.class(class)))
            .parse()
            .expect("a type is made of names")
    }

    /// What the accessor returns, and that value as the untyped `node` stores it.
    pub(super) fn view(&self, component: ComponentId, node: &TokenStream) -> (TokenStream, TokenStream) {
        let (storage, offset) = (self.storage(component), self.component_offset(component));
        let note = self.note_component(component, node);
        let read = quote!(__rt::trusted!({ #note <#storage as __rt::Component>::read(#node, #offset) }));
        match &self.classes[component].content {
            &Content::Children(count, child) => (self.nodes(count, child, &quote!('_)), read),
            Content::Token(TokenType::Text) => (quote!(&::core::primitive::str), quote!((#read).as_str())),
            Content::Token(ty @ (TokenType::Symbol | TokenType::Primitive(_))) => {
                (self.owned(ty), quote!(*#read))
            }
            &Content::Token(TokenType::Reference(class)) => {
                let class = self.class(class);
                (
                    quote!(::core::option::Option<&#class>),
                    quote!(::ag_runtime::Node::wrap(__rt::down::<ASTNode>(#node)).follow((#read).0?)),
                )
            }
            Content::Token(TokenType::List(element)) => {
                let element = self.owned(element);
                (quote!(&[#element]), read)
            }
            Content::Token(ty) => {
                let owned = self.owned(ty);
                (quote!(&#owned), read)
            }
        }
    }

    /// What readers get for children of a class.
    pub(super) fn nodes(&self, count: Count, class: ClassId, lifetime: &TokenStream) -> TokenStream {
        match (count, self.class(class)) {
            (Count::One, class) => quote!(&#lifetime #class),
            (Count::Optional, class) => quote!(::core::option::Option<&#lifetime #class>),
            (Count::List, class) => quote!(::ag_runtime::List<#lifetime, #class>),
        }
    }

    /// What a constructor or a setter takes, and for a token what is stored for `value`.
    pub(super) fn input(&self, component: ComponentId, value: &TokenStream) -> (TokenStream, TokenStream) {
        match &self.classes[component].content {
            Content::Children(count, child) => {
                let child = self.class(*child);
                let input = match (count, quote!(::ag_runtime::New<#child>)) {
                    (Count::One, new) => new,
                    (Count::Optional, new) => quote!(::core::option::Option<#new>),
                    (Count::List, new) => quote!(impl ::core::iter::IntoIterator<Item = #new>),
                };
                (input, value.clone())
            }
            Content::Token(TokenType::Text) => (
                quote!(impl ::core::convert::AsRef<::core::primitive::str>),
                quote!(__rt::SmolStr::new(#value)),
            ),
            Content::Token(TokenType::Symbol) => {
                (quote!(impl ::core::convert::Into<::ag_runtime::Symbol>), quote!(#value.into()))
            }
            Content::Token(ty @ TokenType::Reference(_)) => {
                let id = self.owned(ty);
                (
                    quote!(impl ::core::convert::Into<::core::option::Option<#id>>),
                    quote!(__rt::Reference(#value.into())),
                )
            }
            Content::Token(ty) => (self.owned(ty), value.clone()),
        }
    }
}

/// The runtime's word for a component that holds this many children.
pub(super) fn kind(count: Count) -> &'static str {
    match count {
        Count::One => "Child",
        Count::Optional => "Optional",
        Count::List => "List",
    }
}
