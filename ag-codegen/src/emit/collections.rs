//! Collections: the step that a walk takes at each kind of node, and what a target does with the survey.

use ag_core::model::Definition;
use ag_core::plan::Gathering;
use proc_macro2::TokenStream;
use quote::quote;

use super::{Emitter, bits, exhaustive, number, pattern};
use crate::symbols::Symbol;

impl Emitter<'_, '_> {
    /// Computes a collection for `__node`.
    pub(super) fn collection(&self, attribute: usize) -> TokenStream {
        let (gathering, declared) = (self.gathering(attribute), &self.model.attributes[attribute]);
        let Definition::Collection { contributions, .. } = &declared.definition else {
            unreachable!("it has a gathering")
        };
        let add = |contribution: usize| {
            let contribution = self.symbol(self.model.contributions[contribution].written, Symbol::Body);
            quote!(#contribution(__rt::down(__at), &mut __value))
        };
        let fill = match gathering.survey {
            None => self.walk(gathering, add),
            Some(survey) => {
                let (root, survey) =
                    (self.root(attribute), Self::read(&self.inner_unit(survey), &quote!(__root), None));
                let arms = contributions
                    .iter()
                    .filter(|&&it| self.model.contributions[it].nta.is_none())
                    .map(|&contribution| {
                        let number = number(contribution);
                        (quote!(#number), add(contribution))
                    });
                let add = exhaustive(&quote!(__contribution), arms.collect());
                quote! {
                    let __root = #root;
                    let __survey: &__rt::Survey<'_> = #survey;
                    for (__at, __contribution) in __survey.of(__node) { #add }
                }
            }
        };
        let start = self.symbol(declared.written, Symbol::Body);
        quote!(let mut __value = #start(__rt::down(__node), ()); #fill __value)
    }

    /// Computes the survey of a collection for the root `__node`.
    pub(super) fn survey(&self, attribute: usize) -> TokenStream {
        let walk = self.walk(self.gathering(attribute), |id| {
            let (contribution, number) = (&self.model.contributions[id], number(id));
            let targets = self.symbol(contribution.written, Symbol::Targets);
            match contribution.syntax.target {
                Some(_) => quote!(#targets(__rt::down(__at), __survey.targets(__at, #number))),
                None => quote!(__survey.record(__at, #number, __node)),
            }
        });
        quote!(let mut __survey = <__rt::Survey as ::core::default::Default>::default(); #walk __survey)
    }

    fn gathering(&self, attribute: usize) -> &Gathering {
        self.plan.gatherings[attribute].as_ref().expect("the attribute is a collection")
    }

    /// The node from which the collection of `__node` is surveyed.
    fn root(&self, attribute: usize) -> TokenStream {
        let (gathering, unit) = (self.gathering(attribute), self.declared_unit(attribute));
        let route = self.route(attribute, &gathering.route);
        if let Definition::Collection { root: Some(root), .. } = self.model.attributes[attribute].definition {
            let root = self.class(root);
            return quote!(__rt::root_above::<#root>(__node, #route, &#unit.label));
        }
        let (numbers, names): (Vec<u16>, Vec<&str>) = gathering
            .tops
            .iter()
            .map(|&class| (self.classes.number(class), &*self.classes[class].name))
            .unzip();
        let (numbers, names) =
            (if numbers.is_empty() { quote!(_) } else { pattern(&numbers) }, names.join(" or "));
        quote!(__rt::topmost(__node, #route, &#unit.label, (|__class| ::core::matches!(__class, #numbers), #names)))
    }

    /// Walks from `__node`, and runs `make` on `__at` for each contribution whose condition holds there.
    fn walk(&self, gathering: &Gathering, make: impl Fn(usize) -> TokenStream) -> TokenStream {
        let arms = gathering.visits.iter().map(|visit| {
            let when = |id: usize, made: TokenStream| {
                let contribution = &self.model.contributions[id];
                let holds =
                    self.holds(contribution.written, contribution.syntax.condition.is_some(), &quote!(__at));
                quote!(if #holds { #made; })
            };
            let ntas = visit.ntas.iter().map(|&id| {
                let add = self.symbol(self.model.contributions[id].written, Symbol::Body);
                when(id, quote!(#add(__rt::down(__at), __ntas)))
            });
            // One branch on the class then serves both the walk and the contributions.
            let mut enter = match self.layout_of(&visit.numbers) {
                Some(layout) => quote!(__walk.enter_as(__at, __ENTERED, #layout);),
                None => quote!(__walk.enter::<ASTNode>(__at, __ENTERED);),
            };
            if !visit.ntas.is_empty() {
                enter = quote!(if !__walk.is_back(__at) { #enter return __walk.turn_to_ntas(__at, &mut |__ntas| { #(#ntas)* }); });
            }
            let contributions = visit.contributions.iter().map(|&id| when(id, make(id)));
            let numbers = pattern(&visit.numbers);
            quote!(#numbers => { #enter #(#contributions)* })
        });
        let entered = bits(gathering.entered.iter().map(|class| class.0), self.classes.ids().count());
        quote!(const __ENTERED: __rt::Bits = #entered; __rt::walk::<ASTNode>(__node, &mut |__at, __walk| match __at.class() { #(#arms)* _ => __walk.enter::<ASTNode>(__at, __ENTERED) });)
    }
}
