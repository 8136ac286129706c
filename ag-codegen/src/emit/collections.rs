//! Collections: the step that a walk takes at each kind of node, and what a target does with the survey.

use ag_core::analysis::{Role, Unit};
use ag_core::model::Definition;
use ag_core::plan::{Gathering, Helpers};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::{Emitter, bits, exhaustive, number, option, pattern};
use crate::expand::types::{Passing, passing};
use crate::symbols::Symbol;

impl Emitter<'_, '_> {
    /// Computes a collection for `__node`.
    pub(super) fn collection(&self, attribute: usize) -> TokenStream {
        let (gathering, declared) = (self.gathering(attribute), &self.model.attributes[attribute]);
        let Definition::Collection { contributions, .. } = &declared.definition else {
            unreachable!("it has a gathering")
        };
        let values = contributions.iter().filter(|&&it| self.model.contributions[it].nta.is_none());
        let arms = values.map(|&it| (number(it).into_token_stream(), self.add(it, &quote!(&mut __value))));
        let add_one = exhaustive(&quote!(__contribution), arms.collect());
        let start = self.symbol(declared.written, Symbol::Body);
        let start = quote!(#start(__rt::down(__node), ()));
        let add_all = |records: TokenStream| quote!(for __record in #records { let (__at, __contribution) = __record.parts(); #add_one });
        let fill = match gathering.helpers {
            Helpers { values: Some(values), .. } => {
                let (merge, records) = (self.merge(attribute), add_all(self.records(attribute)));
                let values =
                    self.gather_parts(values, &quote!(__rt::Stretch::Whole(0)), Some(quote!(__value)));
                quote!(if #merge.is_some() { return #values; } #records)
            }
            Helpers { survey: Some(_), contributors: Some(contributors), .. } => {
                let unit = self.inner_unit(contributors);
                add_all(quote!(
                    __rt::trusted!({ __rt::Stretch::Share.read::< ::std::vec::Vec<__rt::Contributor<'_>>>(__node, #unit) })
                ))
            }
            Helpers { survey: Some(_), .. } => add_all(self.share(attribute)),
            // Threads can each fill a part of a list. Other collections are filled from a list of contributors.
            _ if matches!(passing(&declared.syntax.result), Passing::Slice(..)) => {
                let step = self.value_step(attribute);
                return quote!(__rt::gather(__node, #start, #step));
            }
            _ => add_all(self.records(attribute)),
        };
        quote!(let mut __value = #start; #fill __value)
    }

    /// The contributions to `__node` that the survey of its root has.
    fn share(&self, attribute: usize) -> TokenStream {
        let survey = self.inner_unit(self.gathering(attribute).helpers.survey.expect("it has targets"));
        let (root, survey) = (self.root(attribute), Self::read(&survey, &quote!(__root), None));
        quote!(({ let (__root, __args) = (#root, ()); let __survey: &__rt::Survey<'_> = #survey; __survey.of(__node) }))
    }

    /// Computes the survey of a collection for the root `__node`.
    pub(super) fn survey(&self, attribute: usize) -> TokenStream {
        let records = self.records(attribute);
        quote!(__rt::Survey::new(__node, #records))
    }

    /// Lists the contributions below `__node`.
    fn records(&self, attribute: usize) -> TokenStream {
        if let Some(contributors) = self.gathering(attribute).helpers.contributors {
            return self.gather_parts(contributors, &quote!(__rt::Stretch::Whole(0)), None);
        }
        let step = self.contributor_step(attribute);
        quote!(__rt::gather(__node, <::std::vec::Vec<__rt::Contributor<'_>>>::new(), #step))
    }

    /// The function `name` for the unit with this role, which has the parts of a collection, and the step of its walk.
    pub(super) fn part(&self, name: &Ident, attribute: usize, role: Role) -> TokenStream {
        let (helpers, yielded) = (self.gathering(attribute).helpers, self.signature(attribute).yielded());
        let (unit, result, step) = match role {
            Role::Values => (helpers.values, quote!(#yielded<'t>), self.value_step(attribute)),
            _ => (
                helpers.contributors,
                quote!(::std::vec::Vec<__rt::Contributor<'t>>),
                self.contributor_step(attribute),
            ),
        };
        let unit = unit.expect("the collection has it");
        let share = helpers.survey.map(|_| self.share(attribute)).map(|share| {
            quote!(if __stretch == __rt::Stretch::Share { return ::core::iter::Iterator::collect(#share); })
        });
        let (step_name, gather) = (step_name(unit), self.gather_parts(unit, &quote!(__stretch), None));
        quote! {
            fn #step_name<'t>() -> fn(&mut __rt::Walk<'t>, &mut #result) { #step }
            fn #name<'t>(__node: &'t __rt::Raw, (__stretch, ()): (__rt::Stretch, ())) -> #result { #share #gather }
        }
    }

    /// Walks a stretch of `__node`, and takes what other regions give from the unit `parts`.
    fn gather_parts(&self, parts: usize, stretch: &TokenStream, start: Option<TokenStream>) -> TokenStream {
        let merge = match self.plan.schedule.units[parts] {
            Unit { role: Role::Values, attribute: Some(attribute), .. } => self.merge(attribute),
            _ => quote!(__rt::Merge::<::std::vec::Vec<__rt::Contributor<'_>>>::MERGE),
        };
        let (start, step, unit) = (option(start), step_name(parts), self.inner_unit(parts));
        quote!(__rt::trusted!({ #stretch.gather(__node, #start, #step(), (#merge, #unit)) }))
    }

    fn merge(&self, attribute: usize) -> TokenStream {
        let yielded = self.signature(attribute).yielded();
        quote!(({ use __rt::Unmergeable as _; __rt::Merge::<#yielded<'t>>::MERGE }))
    }

    fn add(&self, contribution: usize, collection: &TokenStream) -> TokenStream {
        let contribution = self.symbol(self.model.contributions[contribution].written, Symbol::Body);
        quote!(#contribution(__rt::down(__at), #collection))
    }

    fn value_step(&self, attribute: usize) -> TokenStream {
        self.walk(self.gathering(attribute), |contribution| self.add(contribution, &quote!(__found)))
    }

    fn contributor_step(&self, attribute: usize) -> TokenStream {
        self.walk(self.gathering(attribute), |id| {
            let (contribution, number) = (&self.model.contributions[id], number(id));
            let targets = self.symbol(contribution.written, Symbol::Targets);
            match contribution.syntax.target {
                Some(_) => quote!(#targets(__rt::down(__at), __rt::Targets::new(__found, __at, #number))),
                None => quote!(__found.push(__rt::Contributor::to_root(__at, #number))),
            }
        })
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

fn step_name(parts: usize) -> Ident {
    format_ident!("__step{parts}")
}
