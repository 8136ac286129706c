//! Collections: the step that a walk takes at each kind of node, and what a target does with the survey.

use ag_core::model::Definition;
use ag_core::plan::Gathering;
use ag_core::syntax::aspect::Caching;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::{Emitter, bits, exhaustive, number, pattern};
use crate::expand::types::{Passing, passing};
use crate::symbols::Symbol;

impl Emitter<'_, '_> {
    /// Computes a collection for `__node`.
    pub(super) fn collection(&self, attribute: usize) -> TokenStream {
        let (gathering, declared) = (self.gathering(attribute), &self.model.attributes[attribute]);
        let Definition::Collection { contributions, .. } = &declared.definition else {
            unreachable!("it has a gathering")
        };
        let add = |contribution: usize, collection: TokenStream| {
            let contribution = self.symbol(self.model.contributions[contribution].written, Symbol::Body);
            quote!(#contribution(__rt::down(__at), #collection))
        };
        let values = contributions.iter().filter(|&&it| self.model.contributions[it].nta.is_none());
        let arms = values.map(|&it| (number(it).into_token_stream(), add(it, quote!(&mut __value))));
        let add_one = exhaustive(&quote!(__contribution), arms.collect());
        let start = self.symbol(declared.written, Symbol::Body);
        let start = quote!(#start(__rt::down(__node), ()));
        let is_list = declared.syntax.caching != Caching::Uncached
            && matches!(passing(&declared.syntax.result), Passing::Slice(..));
        let fill = match gathering.survey {
            // Threads can each fill a part of a list. Other collections are filled from a list of contributors.
            None if is_list => {
                let step = self.walk(gathering, |contribution| add(contribution, quote!(__found)));
                return quote!(__rt::gather(__node, #start, #step));
            }
            None => {
                let records = self.records(attribute);
                quote!(for __rt::Contributor { node: __at, contribution: __contribution, .. } in #records { #add_one })
            }
            Some(survey) => {
                let (root, survey) =
                    (self.root(attribute), Self::read(&self.inner_unit(survey), &quote!(__root), None));
                quote! {
                    let __root = #root;
                    let __survey: &__rt::Survey<'_> = #survey;
                    for (__at, __contribution) in __survey.of(__node) { #add_one }
                }
            }
        };
        quote!(let mut __value = #start; #fill __value)
    }

    /// Computes the survey of a collection for the root `__node`.
    pub(super) fn survey(&self, attribute: usize) -> TokenStream {
        let records = self.records(attribute);
        quote!(__rt::Survey::new(#records))
    }

    /// Lists the contributions below `__node`.
    fn records(&self, attribute: usize) -> TokenStream {
        let step = self.walk(self.gathering(attribute), |id| {
            let (contribution, number) = (&self.model.contributions[id], number(id));
            let targets = self.symbol(contribution.written, Symbol::Targets);
            match contribution.syntax.target {
                Some(_) => quote!(#targets(__rt::down(__at), __rt::Targets::new(__found, __at, #number))),
                None => quote!(__found.push(__rt::Contributor::new(__at, #number, __walk.root))),
            }
        });
        quote!(__rt::gather(__node, ::std::vec::Vec::<__rt::Contributor<'_>>::new(), #step))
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

    /// A closure that goes on with a walk, and runs `make` on `__at` for each contribution whose condition holds there.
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
        quote!(|__walk, __found| { const __ENTERED: __rt::Bits = #entered; __walk.run::<ASTNode>(&mut |__at, __walk| match __at.class() { #(#arms)* _ => __walk.enter::<ASTNode>(__at, __ENTERED) }) })
    }
}
