//! Inherited attributes: climb to the child that an equation names, and dispatch on its place.

use std::collections::BTreeMap;

use ag_core::analysis::Role;
use ag_core::model::Definition;
use ag_core::plan::Edge;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::attributes::label_name;
use super::{Emitter, exhaustive, number, pattern};

impl Emitter<'_, '_> {
    /// For each family, a function for its unmarked declarations and one for the others, if it has such.
    pub(super) fn inheritances(&self) -> Vec<TokenStream> {
        let mut items = Vec::new();
        for (id, family) in self.model.families.iter().enumerate() {
            let with_role = |role| {
                family.attributes.iter().copied().find(|&it| self.plan.schedule.units[it].role == role)
            };
            items.extend(with_role(Role::Forwarder).map(|attribute| {
                self.dispatch(&forward_name(id), id, attribute, &quote!(Out), |edge| {
                    let unit =
                        self.plan.equation_units[edge.equation].expect("a forwarder's equations are units");
                    let node =
                        if self.has_index(edge.equation) { quote!(__child) } else { quote!(__edge.host) };
                    self.read_in(unit, &quote!(__rt::down(#node)), &quote!(__edge.owner))
                })
            }));
            items.extend(with_role(Role::Attribute).map(|attribute| {
                self.dispatch(&inherit_name(id), id, attribute, &quote!(Yield), |edge| {
                    self.run_for_child(edge)
                })
            }));
        }
        items
    }

    /// Reads an unmarked inherited attribute on `self`.
    pub(super) fn forward(&self, family: usize, attribute: usize) -> TokenStream {
        self.climb(&forward_name(family), family, attribute, &quote!(self))
    }

    /// Computes an inherited attribute for `__node`.
    pub(super) fn inherit(&self, family: usize, attribute: usize) -> TokenStream {
        self.climb(&inherit_name(family), family, attribute, &quote!(__node))
    }

    /// Each declaration has its own copy of the loop, as their climbs differ in length.
    fn climb(&self, dispatch: &Ident, family: usize, attribute: usize, node: &TokenStream) -> TokenStream {
        let route =
            self.route(self.model.families[family].attributes[0], &self.plan.inheritances[family].route);
        let label = label_name(attribute);
        quote!(#dispatch(__rt::climb(__rt::raw(#node), #route), __args, __rt::raw(#node), &#label))
    }

    /// Computes the unit of an equation for `__node`: the child if it takes an index, else the parent.
    pub(super) fn edge(&self, equation: usize) -> TokenStream {
        let attribute = &self.model.attributes[self.model.equations[equation].attribute];
        let Definition::Inherited { family } = attribute.definition else {
            unreachable!("the equation is inherited")
        };
        if !self.has_index(equation) {
            let run = self.written(self.model.equations[equation].written, "Equation");
            return quote!(#run::run(__node, 0, __args));
        }
        let edge = self.plan.inheritances[family].edges.iter().find(|edge| edge.equation == equation);
        let value = edge.map_or_else(|| quote!(::core::unreachable!()), |edge| self.run_for_child(edge));
        quote!(let __child = __rt::raw(__node); #value)
    }

    fn dispatch(
        &self,
        name: &Ident,
        family: usize,
        attribute: usize,
        result: &TokenStream,
        value: impl Fn(&Edge) -> TokenStream,
    ) -> TokenStream {
        let (inheritance, signature) = (&self.plan.inheritances[family], self.signature(attribute));
        let patterns = inheritance.edges.iter().map(|edge| pattern(&edge.places));
        let values = inheritance.edges.iter().map(value);
        quote! {
            #[inline]
            fn #name<'t: 'a, 'a>(
                __edge: __rt::Edge<'t>,
                __args: __rt::Args<'t, 'a, #signature>,
                __node: &__rt::Raw,
                __label: &__rt::Label,
            ) -> __rt::#result<'t, #signature> {
                let __child = __edge.child;
                match __child.place() { #(#patterns => #values,)* _ => __rt::no_equation(__node, __label) }
            }
        }
    }

    fn run_for_child(&self, edge: &Edge) -> TokenStream {
        let equation = &self.model.equations[edge.equation];
        let index = match equation.component {
            _ if !self.has_index(edge.equation) => quote!(0),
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
        let run = self.written(equation.written, "Equation");
        quote!(#run::run(__rt::host(__child), #index, __args))
    }

    fn has_index(&self, equation: usize) -> bool {
        self.model.equations[equation].syntax.child.as_ref().is_some_and(|child| child.index.is_some())
    }
}

fn forward_name(family: usize) -> Ident {
    format_ident!("__forward{family}")
}

fn inherit_name(family: usize) -> Ident {
    format_ident!("__inherit{family}")
}
