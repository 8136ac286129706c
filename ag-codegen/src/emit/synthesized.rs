//! Synthesized attributes and rewrites: dispatch on the node's class.

use ag_core::analysis::{Leaf, Role};
use ag_core::model::{Case, Definition, Source};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::signatures::Signature;
use super::{Emitter, Items, exhaustive, pattern};
use crate::symbols::Symbol;

impl Emitter<'_, '_> {
    /// The cases that have an equation, each as a pattern.
    pub(super) fn equations_of(&self, cases: &[Case]) -> Vec<(TokenStream, usize)> {
        let with_equation = |case: &Case| match case.source {
            Source::Equation(equation) => Some((pattern(&self.numbers(&case.classes)), equation)),
            _ => None,
        };
        cases.iter().filter_map(with_equation).collect()
    }

    /// Computes an attribute for `__node`.
    pub(super) fn synthesized(&self, cases: &[Case]) -> TokenStream {
        let arms = self
            .equations_of(cases)
            .into_iter()
            .map(|(classes, equation)| (classes, self.run_on_node(equation)));
        exhaustive(&quote!(__node.class()), arms.collect())
    }

    fn run_on_node(&self, equation: usize) -> TokenStream {
        self.run(equation, &quote!(__rt::down(__node)), &quote!())
    }

    /// The function through which an attribute is read, if some classes do not go to its unit: those whose
    /// value is kept elsewhere, and leaves, which run in place to spare most nodes a call.
    pub(super) fn detour(&self, attribute: usize, items: &mut Items) -> Option<Ident> {
        let Definition::Synthesized(cases) = &self.model.attributes[attribute].definition else {
            return None;
        };
        let arm = |case: &Case| {
            let classes = || pattern(&self.numbers(&case.classes));
            Some(match case.source {
                Source::Equation(equation) => {
                    let leaf = self.plan.schedule.leaves.get(&(attribute, equation))?;
                    let (classes, guard) =
                        (classes(), (*leaf == Leaf::Reading).then(|| quote!(if __rt::is_calm())));
                    (quote!(#classes #guard), self.run_on_node(equation))
                }
                Source::Attribute(home) => {
                    (classes(), Self::read(&self.declared_unit(home), &quote!(__node), None))
                }
                Source::Stored(component) => (classes(), self.view(component, &quote!(__node)).1),
            })
        };
        let mut arms: Vec<_> = cases.iter().filter_map(arm).collect();
        if arms.is_empty() {
            return None;
        }
        arms.push((quote!(_), Self::read(&self.inner_unit(attribute), &quote!(__node), None)));
        let name = format_ident!("__read{attribute}");
        let (head, value) =
            (self.head(&name, attribute, Signature::out), exhaustive(&quote!(__node.class()), arms));
        items.push(quote!(#[inline] #head { #value }));
        Some(name)
    }

    /// The function that applies the first rule that holds.
    pub(super) fn rewrites(&self, unit: usize, name: &Ident, items: &mut Items) -> TokenStream {
        let Role::Rewrites(rewriter) = self.plan.schedule.units[unit].role else {
            unreachable!("the unit has no attribute")
        };
        let arms = self.model.rewriters[rewriter].cases.iter().map(|(classes, rules)| {
            let value = rules.iter().rfold(quote!(::core::option::Option::None), |otherwise, &rule| {
                let rule = &self.model.rules[rule];
                let (holds, body) = (self.holds(rule.written, rule.syntax.condition.is_some(), &quote!(__node)), self.symbol(rule.written, Symbol::Body));
                let result = self.class(rule.result);
 quote!(if #holds { ::core::option::Option::Some(::ag_runtime::New::<#result>::upcast(#body(__rt::down(__node)))) } else { #otherwise })
            });
            (pattern(&self.numbers(classes)), value)
        });
        let value = exhaustive(&quote!(__node.class()), arms.collect());
        items.push(quote!(#[inline] fn #name(__node: &__rt::Raw, (): ()) -> ::core::option::Option<::ag_runtime::New<ASTNode>> { #value }));
        quote!(#name)
    }
}
