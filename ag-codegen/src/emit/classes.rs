//! The class types, their records, their place in the hierarchy, and `case()`.

use ag_core::model::{ClassId, ComponentId};
use ag_core::plan::Field;
use proc_macro2::TokenStream;
use quote::quote;

use super::{Emitter, Items, number, pattern};
use crate::Rt;

impl Emitter<'_, '_> {
    pub(super) fn classes(&self, items: &mut Items) {
        for class in self.classes.ids() {
            self.hierarchy(class, items);
            items.push(self.record_layout(class));
        }
        for component in
            (0..self.classes.components().len()).map(ComponentId).filter(|&it| self.classes[it].is_stored)
        {
            let (name, offset) = (Self::offset_function(component), self.component_offset(component));
            items.push(quote!(#[inline] fn #name() -> ::core::primitive::usize { #offset }));
        }
        self.cases(items);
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
            None if info.is_interface => format!("An interface, which is a kind of {}.", above.join(", ")),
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

    fn hierarchy(&self, class: ClassId, items: &mut Items) {
        let (info, name) = (&self.classes[class], self.class(class));
        let (text, above) = (&info.name, info.supertypes.iter().map(|&above| self.class(above)));
        let (sort, numbers) =
            (self.class(self.plan.members[class.0].sort), pattern(&self.classes.numbers(class)));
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
        items.on(class, quote!(#of));
        items.push(quote! {
            __rt::class!(#name, #text, ASTNode, #sort, #numbers, [#(#above)*]);
            impl ::core::ops::Deref for #name {
                type Target = #target;
                #[inline]
                fn deref(&self) -> &Self::Target { #upcast }
            }
        });
    }

    fn record_layout(&self, class: ClassId) -> TokenStream {
        let (record, name) = (&self.plan.records[class.0], self.record(class));
        let base = self.classes[class].base.map(|base| self.record(base));
        let base = base.map_or_else(|| quote!(__rt::HEADER), |base| quote!(#base.used));
        let count = number(record.fields.len());
        let of = |ty: TokenStream| quote!(__rt::Room::of::<#ty>());
        let fields = record.fields.iter().map(|&field| match field {
            Field::Region | Field::Index | Field::Member(_) | Field::Reads(_) => {
                of(quote!(::core::primitive::u32))
            }
            Field::Counts => of(quote!([::core::primitive::u32; 2])),
            Field::Component(component) => {
                let (room, apart) =
                    (of(self.storage(component)), self.classes.has_regions.then(|| quote!(.apart())));
                quote!(#room #apart)
            }
            Field::States(_) => of(quote!(::core::primitive::u8)),
            Field::Value(unit) => {
                let types = self.unit_types(unit);
                quote!(#types.room)
            }
        });
        quote!(const #name: __rt::Record<#count> = __rt::record(#base, [#(#fields),*]);)
    }

    fn cases(&self, items: &mut Items) {
        let has_subclasses = |&class: &ClassId| self.classes.concrete(class).any(|other| other != class);
        let (module, mut enums) = (self.free_name("case"), Vec::new());
        for class in self.classes.ids().filter(has_subclasses) {
            let name = self.class(class);
            let (variants, numbers): (Vec<_>, Vec<_>) = self
                .classes
                .concrete(class)
                .map(|it| (self.class(it), number(self.classes.number(it))))
                .unzip();
            let doc = format!("A [`{name}`](super::{name}) by its concrete class.");
            enums.push(quote! {
                #[doc = #doc]
                #[allow(missing_docs)]
                #[repr(u16)]
                pub enum #name<'t> { #(#variants(&'t super::#variants) = #numbers,)* }
                impl ::core::marker::Copy for #name<'_> {}
                impl ::core::clone::Clone for #name<'_> { #[inline] fn clone(&self) -> Self { *self } }
            });
            let method = self.unless_taken(class, "case", |method| {
                quote! {
                    /// This node by its concrete class, for an exhaustive `match`.
                    #[inline]
                    pub fn #method(&self) -> #module::#name<'_> { __rt::trusted!({ __rt::case(__rt::raw(self)) }) }
                }
            });
            items.on(class, quote!(#method));
        }
        items.push(quote! {
            /// What `case()` returns, for each class that has subclasses.
            pub mod #module { #(#enums)* }
        });
    }
}
