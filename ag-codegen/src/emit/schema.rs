//! The tables through which the runtime sees the grammar.

use ag_core::model::{ClassId, Classes, ComponentId, Content, TokenType};
use ag_core::syntax::aspect::Caching;
use proc_macro2::TokenStream;
use quote::quote;

use super::classes::field;
use super::types::kind;
use super::{Emitter, exhaustive, ident, number, option, pattern, ranges};

impl Emitter<'_, '_> {
    pub(super) fn schema(&self) -> Vec<TokenStream> {
        let types = self.classes.ids().map(|class| self.type_info(class));
        let classes = self.classes.concrete(Classes::TOP).map(|class| self.class_info(class));
        let (cached, builder) = (number(self.plan.cached), self.free_name("Builder"));
        let tokens = self.classes.components().iter().filter_map(|component| match &component.content {
            Content::Token(ty) => Some(self.stored(ty)),
            Content::Children(..) => None,
        });
        let cacheable =
            self.model.attributes.iter().enumerate().filter(|(_, it)| it.syntax.caching != Caching::Uncached);
        let values = cacheable.map(|(id, _)| self.signature(id));
        let sizes = (0..self.model.attributes.len()).map(|attribute| {
            let signature = self.signature(attribute);
            quote!(::core::mem::size_of::<__rt::Yield<'static, #signature>>())
        });
        let layouts = self.plan.alike.iter().map(|run| {
            let numbers: Vec<u16> = run.iter().map(|&class| self.classes.number(class)).collect();
            let first = number(numbers[0] - 1);
            (pattern(&numbers), quote!(work(&__SCHEMA.classes[#first])))
        });
        let inline = crate::inline_when_optimising();
        let with_layout = exhaustive(&quote!(class), layouts.collect());
        let attributes = (0..self.model.attributes.len()).map(|attribute| self.attribute_info(attribute));
        vec![
            quote!(#[doc(hidden)] pub struct __Contents(#(#tokens,)* #(__rt::Kept<#values>,)*);),
            quote!(static __SCHEMA: __rt::Schema = __rt::Schema { types: &[#(#types),*], classes: &[#(#classes),*], cached: #cached, largest_value: __rt::largest(&[#(#sizes),*]) };),
            quote! {
                __rt::trusted!(ASTNode: ::ag_runtime::Grammar {
                    type Builder<'t> = #builder<'t>;
                    type Contents = __Contents;
                    const SCHEMA: &'static __rt::Schema = &__SCHEMA;
                    const STEPS: &'static [__rt::Step] = __STEPS;
                    const ATTRIBUTES: &'static [__rt::AttributeInfo] = &[#(#attributes),*];
                    #[inline]
                    fn builder(site: __rt::Site<'_, Self>) -> #builder<'_> { #builder { site } }
                    #[inline]
                    fn site<'t>(builder: Self::Builder<'t>) -> __rt::Site<'t, Self> { builder.site }
                    #inline
                    fn with_layout<__R>(
                        class: ::core::primitive::u16,
                        work: impl ::core::ops::FnOnce(&'static __rt::ClassInfo) -> __R,
                    ) -> __R { #with_layout }
                });
            },
        ]
    }

    fn type_info(&self, class: ClassId) -> TokenStream {
        let (info, members) = (&self.classes[class], ranges(&self.classes.numbers(class)));
        let (name, own) = (&info.name, option(info.number.map(|it| pattern(&[it]))));
        let supertypes = info.supertypes[1..].iter().map(|above| number(above.0));
        quote!(__rt::TypeInfo { name: #name, number: #own, members: &[#(#members),*], supertypes: &[#(#supertypes),*] })
    }

    fn class_info(&self, class: ClassId) -> TokenStream {
        let (name, record, layout) =
            (&self.classes[class].name, self.record(class), &self.plan.records[class.0]);
        let offset = |holder: ClassId, field: &str| {
            let (holder, field) = (self.record(holder), ident(field));
            quote!(::core::mem::offset_of!(#holder, #field))
        };
        let index_at = option(layout.index_in.map(|holder| offset(holder, "index")));
        let counts_at = option(layout.counts_in.map(|holder| offset(holder, "counts")));
        let states =
            self.classes.bases(class).filter(|base| self.plan.records[base.0].state_bytes > 0).map(|base| {
                let (start, bytes) = (offset(base, "states"), number(self.plan.records[base.0].state_bytes));
                quote!(#start..#start + #bytes)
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
                Content::Token(ty) => tokens.push(self.token_info(&field, ty)),
            }
        }
        let is_below_count = layout.is_below_count;
        quote! {
            __rt::ClassInfo {
                name: #name,
                size: ::core::mem::size_of::<#record>(),
                align: ::core::mem::align_of::<#record>(),
                drop: __rt::drop_glue::<#record>(),
                index_at: #index_at,
                counts_at: #counts_at,
                is_below_count: #is_below_count,
                states: &[#(#states),*],
                children: &[#(#children),*],
                tokens: &[#(#tokens),*],
            }
        }
    }

    fn field_info(&self, id: ComponentId, position: usize) -> TokenStream {
        let component = &self.classes[id];
        let (name, owner, field, position) =
            (&component.rust, self.record(component.owner), field(id), number(position));
        let (is_compared, is_source) =
            (!component.marks.is_ignored && !component.marks.is_field, component.marks.is_source);
        quote! {
            __rt::FieldInfo {
                name: #name, offset: ::core::mem::offset_of!(#owner, #field), position: #position,
                is_compared: #is_compared, is_source: #is_source,
            }
        }
    }

    fn token_info(&self, field: &TokenStream, ty: &TokenType) -> TokenStream {
        let (stored, holds_nodes, text) = (self.stored(ty), ty.holds_nodes(), ty.describe(self.classes));
        let compared = match ty {
            TokenType::Primitive("f32") => quote!(::core::primitive::u32),
            TokenType::Primitive("f64") => quote!(::core::primitive::u64),
            _ => stored.clone(),
        };
        quote!(__rt::TokenInfo { field: #field, ty: #text, holds_nodes: #holds_nodes, ops: __rt::token_ops!(#stored, #compared) })
    }

    fn attribute_info(&self, id: usize) -> TokenStream {
        let attribute = &self.model.attributes[id];
        let (name, host, params) =
            (&attribute.name, number(attribute.written.class.0), number(attribute.syntax.params.len()));
        let (kind, is_circular) =
            (ident(&format!("{:?}", attribute.syntax.kind)), attribute.syntax.is_circular);
        let (class, key) = (self.class(attribute.written.class), attribute.written.item.key);
        let read =
            ident(if attribute.syntax.caching == Caching::Uncached { "show" } else { "show_and_link" });
        let read = option(attribute.syntax.params.is_empty().then(|| quote!(__rt::#read::<#class, #key>)));
        quote! {
            __rt::AttributeInfo {
                name: #name, host: #host, kind: ::ag_runtime::reflect::AttributeKind::#kind, is_circular: #is_circular,
                params: #params, read: #read,
            }
        }
    }
}
