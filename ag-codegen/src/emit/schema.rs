//! The tables through which the runtime sees the grammar.

use std::collections::BTreeMap;

use ag_core::model::{ClassId, Classes, ComponentId, Content, TokenType};
use ag_core::plan::Field;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::types::kind;
use super::{Emitter, Items, exhaustive, ident, number, option, pattern, runs};
use crate::symbols::Symbol;

impl Emitter<'_, '_> {
    pub(super) fn schema(&self, items: &mut Items) {
        let tokens = self.token_types(items);
        // rustc checks many small constants much faster than one large one.
        let mut constant = |name: &str, ty: TokenStream, class: ClassId, value: TokenStream| {
            let name = format_ident!("__{name}{}", class.0);
            items.push(quote!(const #name: __rt::#ty = #value;));
            name
        };
        let types: Vec<_> = self
            .classes
            .ids()
            .map(|class| constant("TYPE", quote!(TypeInfo), class, self.type_info(class)))
            .collect();
        let classes = self.classes.concrete(Classes::TOP);
        let classes: Vec<_> = classes
            .map(|class| constant("CLASS", quote!(ClassInfo), class, self.class_info(class, &tokens)))
            .collect();
        let (ntas, places, cached) = (
            self.plan.ntas.iter().map(|&it| self.nta_info(it)),
            number(self.classes.places),
            number(self.plan.cached),
        );

        let (has_regions, units) =
            (self.classes.has_regions, std::mem::take(&mut items.tracked_units).into_values());
        let enrol = option(has_regions.then(|| quote!(__rt::Raw::enrol_in::<ASTNode>)));
        let span_offset = self.classes.span.map(|span| self.component_offset(span));
        let span_at = option(span_offset.clone());
        let stored: Vec<_> = tokens.values().map(|(_, stored)| stored).collect();
        let (sizes, values) = (self.all_types(), self.all_kept());
        items.push(quote!(#[doc(hidden)] pub struct __Contents(#(#stored,)* #(#values,)*);));
        items.push(quote! {
            static __SCHEMA: __rt::Schema = __rt::Schema {
                types: &[#(#types),*],
                classes: &[#(#classes),*],
                ntas: &[#(#ntas),*],
                places: #places,
                has_drops: ::core::mem::needs_drop::<(#(#stored,)*)>(),
                cached: #cached,
                span_at: #span_at,
                has_regions: #has_regions,
                enrol: #enrol,
                units: &[#(__rt::Declared(#units)),*],
                largest_value: __rt::largest(&[#(#sizes.yielded),*]),
            };
        });
        items.push(self.grammar());
        if let Some(offset) = span_offset {
            items.push(quote!(__rt::trusted!(ASTNode: ::ag_runtime::Spanned { const SPAN_AT: ::core::primitive::usize = #offset; });));
        }
    }

    /// The constant for the layout of the classes with these ascending numbers, if they are in one run.
    pub(super) fn layout_of(&self, numbers: &[u16]) -> Option<TokenStream> {
        let run_of =
            |number: &u16| self.plan.alike.partition_point(|run| self.classes.number(run[0]) <= *number);
        (numbers.first().map(run_of) == numbers.last().map(run_of)).then(|| layout(numbers[0]))
    }

    fn grammar(&self) -> TokenStream {
        let layouts = self.plan.alike.iter().map(|run| {
            let numbers = self.numbers(run);
            let layout = layout(numbers[0]);
            (pattern(&numbers), quote!(work(#layout)))
        });
        let with_layout = exhaustive(&quote!(class), layouts.collect());
        let attributes = self.model.attributes.iter().map(|it| self.symbol(it.written, Symbol::Unit));
        let (builder, has_rewrites) = (self.free_name("Builder"), !self.model.rewriters.is_empty());
        let (attr, has_regions) = (self.free_name("attr"), self.classes.has_regions);
        quote! {
            __rt::trusted!(ASTNode: ::ag_runtime::Grammar {
                type Builder<'t> = #builder<'t>;
                type Attr = #attr;
                type Contents = __Contents;
                const SCHEMA: &'static __rt::Schema = &__SCHEMA;
                const HAS_REWRITES: ::core::primitive::bool = #has_rewrites;
                const HAS_REGIONS: ::core::primitive::bool = #has_regions;
                const ATTRIBUTES: &'static [__rt::Declared] = &[#(#attributes),*];
                const STEPS: &'static __rt::Steps = &__STEPS;
                fn attr_number(__attr: #attr) -> ::core::primitive::usize { __attr as ::core::primitive::usize }
                #[inline]
                fn builder(site: __rt::Site<'_, Self>) -> #builder<'_> { #builder { site } }
                #[inline]
                fn site<'t>(builder: Self::Builder<'t>) -> __rt::Site<'t, Self> { builder.site }
                #[cfg(not(debug_assertions))]
                #[inline]
                fn specialise(__misses: &mut __rt::Misses) { __specialise(__misses); }
                #[cfg(not(debug_assertions))]
                #[inline(always)]
                fn with_layout<__R>(
                    class: ::core::primitive::u16,
                    work: impl ::core::ops::FnOnce(&'static __rt::ClassInfo) -> __R,
                ) -> __R { #with_layout }
            });
        }
    }

    /// For the text of each type that is stored, the constant of its operations, and the type.
    fn token_types(&self, items: &mut Items) -> BTreeMap<String, (TokenStream, TokenStream)> {
        let mut types = BTreeMap::new();
        for component in self.classes.components().iter().filter(|component| component.is_stored) {
            let Content::Token(ty) = &component.content else { continue };
            let (stored, name) = (self.stored(ty), format_ident!("__TOKEN{}", types.len()));
            types.entry(stored.to_string()).or_insert_with(|| {
                let compared = match ty {
                    TokenType::Primitive("f32") => quote!(::core::primitive::u32),
                    TokenType::Primitive("f64") => quote!(::core::primitive::u64),
                    _ => stored.clone(),
                };
                items.push(quote!(const #name: __rt::TokenOps = __rt::token_ops!(#stored, #compared);));
                (quote!(#name), stored)
            });
        }
        types
    }

    fn type_info(&self, class: ClassId) -> TokenStream {
        let (info, numbers) = (&self.classes[class], self.classes.numbers(class));
        let members = runs(&numbers).map(|run| range(*run.start(), usize::from(*run.end()) + 1));
        let (name, own, is_interface) =
            (&info.name, option(info.number.map(|it| pattern(&[it]))), info.is_interface);
        let supertypes = info.supertypes[1..].iter().map(|above| number(above.0));
        quote!(__rt::TypeInfo { name: #name, number: #own, members: &[#(#members),*], supertypes: &[#(#supertypes),*], is_interface: #is_interface })
    }

    fn class_info(
        &self,
        class: ClassId,
        token_types: &BTreeMap<String, (TokenStream, TokenStream)>,
    ) -> TokenStream {
        let (name, record, layout) =
            (&self.classes[class].name, self.record(class), &self.plan.records[class.0]);
        let index_at = option(layout.index_in.map(|holder| self.offset(holder, Field::Index)));
        let counts_at = option(layout.counts_in.map(|holder| self.offset(holder, Field::Counts)));
        let caches = Vec::from_iter(self.classes.bases(class)).into_iter().rev().filter_map(|base| {
            let first = self.plan.records[base.0].fields.iter().find(|field| field.is_cache())?;
            let (start, record) = (self.offset(base, *first), self.record(base));
            Some(quote!(#start..#record.used.0))
        });
        let (mut children, mut tokens) = (Vec::new(), Vec::new());
        for (position, &component) in self.classes[class].components.iter().enumerate() {
            let field = self.field_info(component, position);
            match &self.classes[component].content {
                &Content::Children(count, child) => {
                    let (kind, ty, place) =
                        (ident(kind(count)), number(child.0), number(self.classes.place(class, component)));
                    children.push(quote!(__rt::ComponentInfo { field: #field, kind: __rt::Kind::#kind, ty: #ty, place: #place }));
                }
                Content::Token(ty) => {
                    let ((ops, _), text) =
                        (&token_types[&self.stored(ty).to_string()], ty.describe(self.classes));
                    let holds_nodes = ty.holds_nodes();
                    tokens.push(quote!(__rt::TokenInfo { field: #field, ty: #text, holds_nodes: #holds_nodes, ops: #ops }));
                }
            }
        }
        let (is_below_count, rewrites) =
            (layout.is_below_count, option(self.plan.rewrites[class.0].map(|unit| self.inner_unit(unit))));
        let is_region = self.classes[class].supertypes.iter().any(|&it| self.classes[it].is_region);
        quote! {
            __rt::ClassInfo {
                name: #name,
                layout: #record.layout,
                rewrites: #rewrites,
                index_at: #index_at,
                counts_at: #counts_at,
                is_below_count: #is_below_count,
                is_region: #is_region,
                caches: &[#(#caches),*],
                children: &[#(#children),*],
                tokens: &[#(#tokens),*],
            }
        }
    }

    fn field_info(&self, id: ComponentId, position: usize) -> TokenStream {
        let (component, offset, position) = (&self.classes[id], self.component_offset(id), number(position));
        let (name, is_source) = (&component.rust, component.marks.is_source);
        let is_compared = component.marks.is_compared();
        quote!(__rt::FieldInfo { name: #name, offset: #offset, position: #position, is_compared: #is_compared, is_source: #is_source })
    }

    fn nta_info(&self, id: ComponentId) -> TokenStream {
        let (component, first) = (&self.classes[id], self.classes.place(Classes::TOP, id));
        let Content::Children(count, _) = component.content else {
            unreachable!("the plan lists only those")
        };
        let (name, kind, host) = (&component.rust, ident(kind(count)), number(component.owner.0));
        let places = range(first, usize::from(first) + self.classes.concrete(component.owner).count());
        quote!(__rt::NtaInfo { name: #name, kind: __rt::Kind::#kind, host: #host, places: #places })
    }
}

fn layout(class: u16) -> TokenStream {
    let position = number(class - 1);
    quote!(&__SCHEMA.classes[#position])
}

fn range(start: u16, end: usize) -> TokenStream {
    let (start, end) = (number(start), number(end));
    quote!(#start..#end)
}
