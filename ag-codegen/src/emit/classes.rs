//! The class types, their records and accessors, `case()`, and the schema.

use ag_core::model::{ClassId, Classes, ComponentId, Content, TokenType};
use ag_core::syntax::aspect::Caching;
use ag_core::syntax::ast::Count;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::{Emitter, exhaustive, ident, number};
use crate::Rt;

impl Emitter<'_, '_> {
    pub(super) fn classes(&self) -> Vec<TokenStream> {
        let mut items = Vec::new();
        for class in self.classes.ids() {
            items.extend([self.hierarchy(class), self.record_type(class), self.accessors(class)]);
        }
        items.extend(self.cases());
        items.push(self.grammar());
        items
    }

    /// The type itself. It stands where `grammar!` does, which is then what rustc calls it.
    pub(super) fn class_type(&self, class: ClassId) -> TokenStream {
        let (info, name) = (&self.classes[class], self.class(class));
        let doc = match info.base.map(|base| self.class(base)) {
            Some(base) if info.is_abstract => {
                format!("An abstract class of nodes, which is a kind of [`{base}`].")
            }
            Some(base) => format!("A class of nodes, which is a kind of [`{base}`]."),
            None => "The superclass of all classes, which also stands for the grammar.".to_owned(),
        };
        quote! {
            #[doc = #doc]
            #[allow(nonstandard_style, dead_code, clippy::all, clippy::pedantic)]
            #[repr(transparent)]
            pub struct #name { __node: #Rt::Raw }
        }
    }

    fn hierarchy(&self, class: ClassId) -> TokenStream {
        let (info, name, numbers) = (&self.classes[class], self.class(class), self.numbers(class));
        let (text, above) = (&info.name, self.classes.ancestors(class).map(|above| self.class(above)));
        let (target, upcast) = match info.base.map(|base| self.class(base)) {
            Some(base) => (quote!(#base), quote!(__rt::up(self))),
            None => (quote!(::ag_runtime::Node<Self>), quote!(::ag_runtime::Node::wrap(self))),
        };
        quote! {
            __rt::class!(#name, #text, ASTNode, #numbers, [#(#above)*]);
            impl ::core::ops::Deref for #name {
                type Target = #target;
                #[inline(always)]
                fn deref(&self) -> &Self::Target { #upcast }
            }
        }
    }

    fn record_type(&self, class: ClassId) -> TokenStream {
        let (record, name) = (&self.plan.records[class.0], self.record(class));
        let base = self.classes[class].base.map(|base| self.record(base));
        let base = base.map_or_else(|| quote!(__rt::Header), |base| quote!(#base));
        let index = (record.index_in == Some(class)).then(|| quote!(index: ::core::primitive::u32,));
        let components = record.components.iter().map(|&component| {
            let field = field(component);
            match &self.classes[component].content {
                Content::Children(count, child) => {
                    let storage = ident(if *count == Count::List { "Children" } else { kind(*count) });
                    let child = self.class(*child);
                    quote!(#field: __rt::#storage<#child>,)
                }
                Content::Token(TokenType::Text) => quote!(#field: __rt::Token<__rt::SmolStr>,),
                Content::Token(ty) => {
                    let ty = token_type(ty);
                    quote!(#field: __rt::Token<#ty>,)
                }
            }
        });
        let state_bytes = number(record.state_bytes);
        let states = (record.state_bytes > 0).then(|| quote!(states: [::core::primitive::u8; #state_bytes],));
        let members = record
            .slots
            .iter()
            .filter(|&&unit| self.plan.schedule.is_iterated[unit])
            .map(|&unit| member_field(unit));
        let values = record.slots.iter().map(|&unit| {
            let (field, signature) =
                (value_field(unit), self.signature(self.plan.schedule.units[unit].attribute));
            quote!(#field: __rt::Slot<#signature>,)
        });
        quote! {
            #[repr(C)]
            struct #name { base: #base, #index #(#components)* #states #(#members: ::core::primitive::u32,)* #(#values)* }
        }
    }

    fn accessors(&self, class: ClassId) -> TokenStream {
        let (name, record) = (self.class(class), self.record(class));
        let accessors = self.plan.records[class.0].components.iter().map(|&component| {
            let (method, field) = (ident(&self.classes[component].rust), field(component));
            let read = quote!(__rt::component!(self, #record, #field));
            let (doc, result, value) = match &self.classes[component].content {
                Content::Children(count, child) => match (count, self.class(*child)) {
                    (Count::One, child) => ("A child.", quote!(&#child), read),
                    (Count::Optional, child) => {
                        ("An optional child.", quote!(::core::option::Option<&#child>), read)
                    }
                    (Count::List, child) => {
                        ("A list of children.", quote!(::ag_runtime::List<'_, #child>), read)
                    }
                },
                Content::Token(ty) => {
                    let (result, value) = token_view(ty, &read);
                    ("A token.", result, value)
                }
            };
            quote!(#[doc = #doc] #[inline(always)] pub fn #method(&self) -> #result { #value })
        });
        let of = self.is_free(class, "of").then(|| {
            quote! {
                /// A node of a subclass as one of this class.
                #[inline(always)]
                pub fn of(node: &impl ::ag_runtime::Is<Self>) -> &Self { __rt::up(node) }
            }
        });
        quote!(impl #name { #of #(#accessors)* })
    }

    /// Whether the user has no component or attribute of this name on the class, which would go first.
    fn is_free(&self, class: ClassId, name: &str) -> bool {
        self.classes.component(class, name).is_none()
            && !self
                .model
                .attributes
                .iter()
                .any(|it| it.name == name && self.classes.is_a(class, it.written.class))
    }

    fn cases(&self) -> Vec<TokenStream> {
        let has_subclasses = |&class: &ClassId| self.classes.concrete(class).any(|other| other != class);
        let (enums, mut items): (Vec<_>, Vec<_>) = (self.classes.ids().filter(has_subclasses))
            .map(|class| {
                let name = self.class(class);
                let variants: Vec<Ident> = self.classes.concrete(class).map(|it| self.class(it)).collect();
                let arms = self.classes.concrete(class).zip(&variants).map(|(concrete, variant)| {
                    let number = number(self.classes[concrete].numbers.start);
                    (quote!(#number), quote!(case::#name::#variant(__rt::down(__rt::raw(self)))))
                });
                let dispatch = exhaustive(&quote!(__rt::raw(self).class()), arms.collect());
                let doc = format!("A [`{name}`](super::{name}) by its concrete class.");
                let cases = quote! {
                    #[doc = #doc]
                    #[derive(::core::clone::Clone, ::core::marker::Copy)]
                    #[allow(missing_docs)]
                    pub enum #name<'t> { #(#variants(&'t super::#variants),)* }
                };
                let method = self.is_free(class, "case").then(|| {
                    quote! {
                        /// This node by its concrete class, for an exhaustive `match`.
                        #[inline]
                        pub fn case(&self) -> case::#name<'_> { #dispatch }
                    }
                });
                (cases, quote!(impl #name { #method }))
            })
            .unzip();
        items.push(quote! {
            /// What `case()` returns, for each class that has subclasses.
            pub mod case { #(#enums)* }
        });
        items
    }

    fn grammar(&self) -> TokenStream {
        let infos = self.classes.concrete(Classes::TOP).map(|class| self.class_info(class));
        let (cached, builder) = (number(self.plan.cached), self.builder_name());
        let tokens = self.classes.components().iter().filter_map(|component| match &component.content {
            Content::Token(ty) => Some(token_type(ty)),
            Content::Children(..) => None,
        });
        let cacheable =
            self.model.attributes.iter().enumerate().filter(|(_, it)| it.syntax.caching != Caching::Uncached);
        let values = cacheable.map(|(id, _)| self.signature(id));
        quote! {
            #[doc(hidden)]
            pub struct __Contents(#(#tokens,)* #(__rt::Kept<#values>,)*);
            static __SCHEMA: __rt::Schema = __rt::Schema { classes: &[#(#infos),*], cached: #cached };
            __rt::trusted!(ASTNode: ::ag_runtime::Grammar {
                type Builder<'t> = #builder<'t>;
                type Contents = __Contents;
                const SCHEMA: &'static __rt::Schema = &__SCHEMA;
                const STEPS: &'static [__rt::Step] = __STEPS;
                #[inline(always)]
                fn builder(site: __rt::Site<'_, Self>) -> #builder<'_> { #builder { site } }
            });
        }
    }

    fn class_info(&self, class: ClassId) -> TokenStream {
        let (name, record) = (&self.classes[class].name, self.record(class));
        let index_at = super::attributes::option(self.plan.records[class.0].index_in.map(|holder| {
            let holder = self.record(holder);
            quote!(::core::mem::offset_of!(#holder, index))
        }));
        let children = self.classes.children(class).map(|(component, count, child)| {
 let classes = self.numbers(child);
            let (name, owner) = (&self.classes[component].rust, self.record(self.classes[component].owner));
            let (field, place) = (field(component), number(self.classes.place(class, component)));
            let kind = ident(kind(count));
            let offset = quote!(::core::mem::offset_of!(#owner, #field));
            quote!(__rt::ComponentInfo { name: #name, kind: __rt::Kind::#kind, offset: #offset, classes: #classes, place: #place })
        });
        quote! {
            __rt::ClassInfo {
                name: #name,
                size: ::core::mem::size_of::<#record>(),
                drop: __rt::drop_glue::<#record>(),
                index_at: #index_at,
                children: &[#(#children),*],
            }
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

pub(super) fn field(component: ComponentId) -> Ident {
    format_ident!("component{}", component.0)
}

pub(super) fn value_field(unit: usize) -> Ident {
    format_ident!("value{unit}")
}

pub(super) fn member_field(unit: usize) -> Ident {
    format_ident!("member{unit}")
}

/// What a token's accessor returns, and that value from a reference to the token.
fn token_view(ty: &TokenType, read: &TokenStream) -> (TokenStream, TokenStream) {
    let owned = token_type(ty);
    match ty {
        TokenType::Text => (quote!(&::core::primitive::str), quote!(#read.as_str())),
        TokenType::Symbol | TokenType::Primitive(_) => (owned, quote!(*#read)),
        TokenType::List(element) => {
            let element = token_type(element);
            (quote!(&[#element]), read.clone())
        }
        _ => (quote!(&#owned), read.clone()),
    }
}

pub(super) fn token_type(ty: &TokenType) -> TokenStream {
    let applied = |name: TokenStream, arguments: &[TokenType]| {
        let arguments = arguments.iter().map(token_type);
        quote!(#name<#(#arguments),*>)
    };
    let one = std::slice::from_ref::<TokenType>;
    match ty {
        TokenType::Text => quote!(::std::string::String),
        TokenType::Symbol => quote!(::ag_runtime::Symbol),
        TokenType::Primitive(name) => {
            let name = ident(name);
            quote!(::core::primitive::#name)
        }
        TokenType::List(element) => applied(quote!(::std::vec::Vec), one(element)),
        TokenType::Set(element) => applied(quote!(::std::collections::HashSet), one(element)),
        TokenType::SortedSet(element) => applied(quote!(::std::collections::BTreeSet), one(element)),
        TokenType::Map(parts) => applied(quote!(::std::collections::HashMap), &**parts),
        TokenType::SortedMap(parts) => applied(quote!(::std::collections::BTreeMap), &**parts),
        TokenType::Optional(inner) => applied(quote!(::core::option::Option), one(inner)),
        TokenType::Reference(_) => unreachable!("the model refuses tokens that refer to nodes"),
        TokenType::Named(name, arguments) => {
            let name = ident(name);
            applied(quote!(#name), arguments)
        }
    }
}
