//! The class types, their records, their place in the hierarchy, and `case()`.

use ag_core::model::{ClassId, ComponentId};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::{Emitter, exhaustive, number, pattern};
use crate::Rt;

impl Emitter<'_, '_> {
    pub(super) fn classes(&self) -> Vec<TokenStream> {
        let per_class = self.classes.ids().flat_map(|class| [self.hierarchy(class), self.record_type(class)]);
        per_class.chain(self.cases()).collect()
    }

    /// The type itself. It stands where `grammar!` does, which is then what rustc calls it.
    pub(super) fn class_type(&self, class: ClassId) -> TokenStream {
        let (info, name) = (&self.classes[class], self.class(class));
        let above: Vec<String> =
            info.supertypes[1..].iter().map(|&it| format!("[`{}`]", self.class(it))).collect();
        let doc = match info.number {
            _ if above.is_empty() => {
                "The superclass of all classes, which also stands for the grammar.".to_owned()
            }
            None => format!("An abstract class of nodes, which is a kind of {}.", above.join(", ")),
            Some(_) => format!("A class of nodes, which is a kind of {}.", above.join(", ")),
        };
        quote! {
            #[doc = #doc]
            #[allow(nonstandard_style, dead_code, clippy::all, clippy::pedantic)]
            #[repr(transparent)]
            pub struct #name { __node: #Rt::Raw }
        }
    }

    fn hierarchy(&self, class: ClassId) -> TokenStream {
        let (info, name) = (&self.classes[class], self.class(class));
        let (text, above) = (&info.name, info.supertypes.iter().map(|&above| self.class(above)));
        let (sort, numbers) = (self.class(self.plan.members[class.0].sort), self.classes.numbers(class));
        // No class has the number 0.
        let numbers = pattern(if numbers.is_empty() { &[0] } else { &numbers });
        let (target, upcast) = match info.base.map(|base| self.class(base)) {
            Some(base) => (quote!(#base), quote!(__rt::up(self))),
            None => (quote!(::ag_runtime::Node<Self>), quote!(::ag_runtime::Node::wrap(self))),
        };
        let of = self.unless_taken(class, "of", |of| {
            quote! {
                /// A node of a subtype as one of this class.
                #[inline]
                pub fn #of(node: &impl ::ag_runtime::Is<Self>) -> &Self { __rt::up(node) }
            }
        });
        quote! {
            __rt::class!(#name, #text, ASTNode, #sort, #numbers, [#(#above)*]);
            impl ::core::ops::Deref for #name {
                type Target = #target;
                #[inline]
                fn deref(&self) -> &Self::Target { #upcast }
            }
            impl #name { #of }
        }
    }

    fn record_type(&self, class: ClassId) -> TokenStream {
        let (record, name) = (&self.plan.records[class.0], self.record(class));
        let base = self.classes[class].base.map(|base| self.record(base));
        let base = base.map_or_else(|| quote!(__rt::Header), |base| quote!(#base));
        let index = (record.index_in == Some(class)).then(|| quote!(index: ::core::primitive::u32,));
        let counts = (record.counts_in == Some(class)).then(|| quote!(counts: [::core::primitive::u32; 2],));
        let components = record.components.iter().map(|&component| {
            let (field, storage) = (field(component), self.storage(component));
            quote!(#field: #storage,)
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
            struct #name { base: #base, #index #counts #(#components)* #states #(#members: ::core::primitive::u32,)* #(#values)* }
        }
    }

    fn cases(&self) -> Vec<TokenStream> {
        let has_subclasses = |&class: &ClassId| self.classes.concrete(class).any(|other| other != class);
        let (enums, mut items): (Vec<_>, Vec<_>) = (self.classes.ids().filter(has_subclasses))
            .map(|class| {
                let name = self.class(class);
                let variants: Vec<Ident> = self.classes.concrete(class).map(|it| self.class(it)).collect();
                let arms = self.classes.numbers(class).into_iter().zip(&variants).map(|(number, variant)| {
                    (pattern(&[number]), quote!(case::#name::#variant(__rt::down(__rt::raw(self)))))
                });
                let dispatch = exhaustive(&quote!(__rt::raw(self).class()), arms.collect());
                let doc = format!("A [`{name}`](super::{name}) by its concrete class.");
                let cases = quote! {
                    #[doc = #doc]
                    #[derive(::core::clone::Clone, ::core::marker::Copy)]
                    #[allow(missing_docs)]
                    pub enum #name<'t> { #(#variants(&'t super::#variants),)* }
                };
                let method = self.unless_taken(class, "case", |method| {
                    quote! {
                        /// This node by its concrete class, for an exhaustive `match`.
                        #[inline]
                        pub fn #method(&self) -> case::#name<'_> { #dispatch }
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
