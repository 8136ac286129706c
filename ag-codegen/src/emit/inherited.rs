//! Inherited attributes: climb to the child that an equation names, and dispatch on its place.

use std::collections::BTreeMap;

use ag_core::analysis::Role;
use ag_core::model::Definition;
use ag_core::plan::Edge;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::signatures::Signature;
use super::{Emitter, Items, exhaustive, number, pattern};

impl Emitter<'_, '_> {
    /// For each family its route, a function for its unmarked declarations and one for the others, if it has such.
    pub(super) fn inheritances(&self, items: &mut Items) {
        for (id, family) in self.model.families.iter().enumerate() {
            let with_role = |role| {
                family.attributes.iter().copied().find(|&it| self.plan.schedule.units[it].role == role)
            };
            let (name, route) =
                (route_name(id), self.route(family.attributes[0], &self.plan.inheritances[id].route));
            items.push(quote!(const #name: &__rt::Route = #route;));
            if let Some(attribute) = with_role(Role::Forwarder) {
                items.push(self.dispatch(&forward_name(id), id, attribute, Signature::out, |edge| {
                    let unit =
                        self.plan.equation_units[edge.equation].expect("a forwarder's equations are units");
                    if self.plan.schedule.runs_in_place(unit) {
                        return self.run_for_child(edge);
                    }
                    let node = if self.model.equations[edge.equation].has_index {
                        quote!(__child)
                    } else {
                        quote!(__edge.host)
                    };
                    Self::read(&self.inner_unit(unit), &node, Some(quote!(__edge.owner)))
                }));
            }
            if let Some(attribute) = with_role(Role::Attribute) {
                items.push(self.dispatch(&inherit_name(id), id, attribute, Signature::yielded, |edge| {
                    self.run_for_child(edge)
                }));
            }
        }
    }

    /// Computes an inherited attribute for `__node`.
    pub(super) fn inherit(&self, family: usize, attribute: usize) -> TokenStream {
        let (dispatch, route, unit) =
            (inherit_name(family), route_name(family), self.declared_unit(attribute));
        quote!(#dispatch(__rt::climb(__node, #route), __args, __node, &#unit.label))
    }

    /// Computes the unit of an equation for `__node`: the child if it takes an index, else the parent.
    pub(super) fn edge(&self, equation: usize) -> TokenStream {
        let attribute = &self.model.attributes[self.model.equations[equation].attribute];
        let Definition::Inherited { family } = attribute.definition else {
            unreachable!("the equation is inherited")
        };
        if !self.model.equations[equation].has_index {
            return self.run(equation, &quote!(__rt::down(__node)), &quote!(0));
        }
        let edge = self.plan.inheritances[family].edges.iter().find(|edge| edge.equation == equation);
        let value = edge.map_or_else(|| quote!(::core::unreachable!()), |edge| self.run_for_child(edge));
        quote!(let __child = __node; #value)
    }

    fn dispatch(
        &self,
        name: &TokenStream,
        family: usize,
        attribute: usize,
        result: fn(Signature) -> Ident,
        value: impl Fn(&Edge) -> TokenStream,
    ) -> TokenStream {
        let (inheritance, signature) = (&self.plan.inheritances[family], self.signature(attribute));
        let (args, result) = (signature.args(&quote!('t)), result(signature));
        let patterns = inheritance.edges.iter().map(|edge| pattern(&edge.places));
        let values = inheritance.edges.iter().map(value);
        let inline =
            if inheritance.edges.len() <= 2 { crate::inline_when_optimising() } else { quote!(#[inline]) };
        quote! {
            #inline
            fn #name<'t>(
                __edge: __rt::Edge<'t>,
                __args: #args,
                __node: &__rt::Raw,
                __label: &__rt::Label,
            ) -> #result<'t> {
                let __child = __edge.child;
                match __child.place() { #(#patterns => #values,)* _ => __rt::no_equation(__node, __label) }
            }
        }
    }

    fn run_for_child(&self, edge: &Edge) -> TokenStream {
        let equation = &self.model.equations[edge.equation];
        let index = match equation.component {
            _ if !equation.has_index => quote!(0),
            Some(_) => quote!(__rt::index::<ASTNode>(__child)),
            None => {
                let mut places = BTreeMap::<usize, Vec<u16>>::new();
                edge.positions
                    .iter()
                    .zip(&edge.places)
                    .for_each(|(&at, &place)| places.entry(at).or_default().push(place));
                let arms = places.into_iter().map(|(position, places)| {
                    let position = number(position);
                    (pattern(&places), quote!(#position))
                });
                exhaustive(&quote!(__child.place()), arms.collect())
            }
        };
        self.run(edge.equation, &quote!(__rt::host(__child)), &index)
    }
}

pub(super) fn forward_name(family: usize) -> TokenStream {
    format_ident!("__forward{family}").into_token_stream()
}

pub(super) fn route_name(family: usize) -> TokenStream {
    format_ident!("__ROUTE{family}").into_token_stream()
}

fn inherit_name(family: usize) -> TokenStream {
    format_ident!("__inherit{family}").into_token_stream()
}
