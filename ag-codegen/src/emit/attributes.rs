//! The constant for each unit, and what joins the macro's items to each other.

use ag_core::analysis::{Policy, Role};
use ag_core::model::{Definition, Source, Written};
use ag_core::plan::Field;
use ag_core::syntax::aspect::OnCycle;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::signatures::Signature;
use super::{Emitter, Items, number, option};
use crate::symbols::Symbol;

impl Emitter<'_, '_> {
    pub(super) fn attributes(&self, items: &mut Items) {
        let model = self.model;
        let units = &self.plan.schedule.units;
        (0..units.len())
            .filter(|&id| !self.plan.schedule.runs_in_place(id))
            .for_each(|id| self.unit(id, items));
        for &(written, id) in &model.redeclared {
            let (name, unit) = (Symbol::Unit.of(written.item), self.declared_unit(id));
            items.on(written.class, quote!(pub(crate) const #name: __rt::Declared = __rt::Declared(#unit);));
        }
        self.other_equations(items);
        let inline = std::mem::take(&mut items.inline_units);
        items.push(quote! {
            #[cfg(not(debug_assertions))]
            #[inline]
            fn __specialise(__misses: &mut __rt::Misses) { __rt::specialise_all!(__misses: #(#inline),*); }
        });
    }

    /// What `overridden()` and `refined()` call.
    fn other_equations(&self, items: &mut Items) {
        for equation in &self.model.equations {
            let index = equation.syntax.takes_index().then(|| quote!(__index: ::core::primitive::usize));
            for (symbol, other, index) in
                [(Symbol::Overridden, equation.overrides, None), (Symbol::Refined, equation.refines, index)]
            {
                let Some(other) = other else { continue };
                let (name, signature) =
                    (symbol.of(equation.written.item), self.signature(equation.attribute));
                let (args, yielded) = (signature.args(&quote!('a)), signature.yielded());
                let call = self.run(other, &quote!(__rt::up(self)), &quote!(__index));
                let method = quote! {
                    #[inline]
                    pub(crate) fn #name<'t: 'a, 'a>(&'t self, __args: #args, #index) -> #yielded<'t> { #call }
                };
                items.on(equation.written.class, method);
            }
        }
    }

    /// Runs an equation on `node`, with `__args`.
    pub(super) fn run(&self, equation: usize, node: &TokenStream, index: &TokenStream) -> TokenStream {
        let equation = &self.model.equations[equation];
        let (body, index) =
            (self.symbol(equation.written, Symbol::Body), equation.syntax.takes_index().then_some(index));
        quote!(#body(#node, __args, #index))
    }

    /// Reads a unit on the untyped `node`, with `__args`, which have been checked.
    pub(super) fn read(unit: &TokenStream, node: &TokenStream, owner: Option<TokenStream>) -> TokenStream {
        let owner = option(owner);
        quote!(__rt::trusted!({ #unit.pass(#node, __args, #owner) }))
    }

    /// The constant that the accessor of an attribute reads.
    pub(super) fn declared_unit(&self, attribute: usize) -> TokenStream {
        let constant = self.symbol(self.model.attributes[attribute].written, Symbol::Unit);
        quote!(#constant.0)
    }

    /// The constant of a unit that has no accessor, or is not all that its accessor reads.
    pub(super) fn inner_unit(&self, unit: usize) -> TokenStream {
        let (host, name) = (self.class(self.plan.schedule.units[unit].host), inner_name(unit));
        quote!(#host::#name)
    }

    fn unit(&self, id: usize, items: &mut Items) {
        let unit = &self.plan.schedule.units[id];
        let declared = self.model.attributes.get(id);
        let detour = declared.and_then(|_| self.detour(id, items));
        let is_inner = declared.is_none() || detour.is_some();
        let this = if is_inner { self.inner_unit(id) } else { self.declared_unit(id) };
        let mut value = self.value(id, &this, items);
        items.inline_units.extend(self.plan.slots[id].map(|_| this.clone()));
        if self.classes.has_regions && self.plan.numbers[id] < self.plan.cached {
            value.extend(self.tracking(id));
            items.tracked_units.insert(self.plan.numbers[id], this);
        }
        if is_inner {
            let name = inner_name(id);
            items.on(unit.host, quote!(const #name: &__rt::Unit = &#value;));
            let types = self.passed_types(id);
            value = quote!(Self::#name.through::<#types>(#detour as _));
        }
        if let Some(attribute) = declared {
            let name = Symbol::Unit.of(attribute.written.item);
            items.on(unit.host, quote!(pub(crate) const #name: __rt::Declared = __rt::Declared(&#value);));
        }
    }

    /// The unit that is called `this`.
    fn value(&self, id: usize, this: &TokenStream, items: &mut Items) -> TokenStream {
        let (unit, attribute) = (&self.plan.schedule.units[id], self.model.attributes.get(id));
        let (types, label) = (self.unit_types(id), self.label(id));
        let (number, compute) = (number(self.plan.numbers[id]), self.compute(id, items));
        let mut value = self.cached(id, &quote!(#types, #number, #label, #compute as _), this);
        if unit.attribute.is_none() {
            value.extend(quote!(.rewriting(__rt::Rewrites::<ASTNode>::start as _)));
        }
        if let Some(attribute) = attribute {
            let start = || self.symbol(attribute.written, Symbol::Body);
            value.extend(match attribute.syntax.cycle {
                OnCycle::Nothing => None,
                OnCycle::Iterates => Some(start()).map(|start| quote!(.circular(#start as _))),
                OnCycle::FallsBack => Some(start()).map(|start| quote!(.on_cycle(#start as _))),
            });
            let nta =
                attribute.component.and_then(|it| self.plan.ntas.binary_search(&it).ok()).map(super::number);
            value.extend(nta.map(|nta| quote!(.nta(#nta))));
        }
        value
    }

    /// What the readers of a unit pass and get.
    fn passed_types(&self, id: usize) -> Option<TokenStream> {
        Some(self.signature(self.plan.schedule.units[id].attribute?).passed())
    }

    pub(super) fn unit_types(&self, id: usize) -> TokenStream {
        let unit = &self.plan.schedule.units[id];
        match unit.attribute {
            None => quote!(__rt::Rewrites::<ASTNode>::TYPES),
            Some(_) if unit.role == Role::Survey => quote!(__rt::Survey::TYPES),
            Some(_) if unit.role == Role::Contributors => quote!(<__rt::CollectionParts>::TYPES),
            Some(attribute) if unit.role == Role::Values => {
                let result = self.delivered(attribute);
                quote!(__rt::CollectionParts::<#result>::TYPES)
            }
            Some(attribute) => self.signature(attribute).types().into_token_stream(),
        }
    }

    /// The function that computes a unit.
    fn compute(&self, id: usize, items: &mut Items) -> TokenStream {
        let (unit, name) = (&self.plan.schedule.units[id], format_ident!("__compute{id}"));
        let Some(attribute) = unit.attribute else { return self.rewrites(id, &name, items) };
        let value = match (unit.role, &self.model.attributes[attribute].definition) {
            (Role::Forwarder, &Definition::Inherited { family }) => {
                return super::inherited::forward_name(family);
            }
            (Role::Survey, _) => {
                let survey = self.survey(attribute);
                items.push(quote!(fn #name(__node: &__rt::Raw, (): ()) -> __rt::Survey<'_> { #survey }));
                return quote!(#name);
            }
            (Role::Contributors | Role::Values, _) => {
                items.push(self.part(&name, attribute, unit.role));
                return quote!(#name);
            }
            (Role::Equation(equation), _) if !self.model.equations[equation].syntax.takes_index() => {
                return self.symbol(self.model.equations[equation].written, Symbol::Body);
            }
            (Role::Equation(equation), _) => self.edge(equation),
            (_, Definition::Synthesized(cases)) => match self.equations_of(cases)[..] {
                [(_, only)] => return self.symbol(self.model.equations[only].written, Symbol::Body),
                _ => self.synthesized(cases),
            },
            (_, &Definition::Inherited { family }) => self.inherit(family, id),
            (_, Definition::Collection { .. }) => self.collection(id),
        };
        // These recurse deeply, and each frame saved is a return that the processor need not guess.
        let is_hot = unit.is_circular || self.plan.schedule.policies[id] == Policy::Metered;
        let inline = if is_hot { crate::inline_when_optimising() } else { quote!(#[inline]) };
        let head = self.head(&name, attribute, Signature::yielded);
        items.push(quote!(#inline #head { #value }));
        quote!(#name)
    }

    /// The head of a function that takes `__node` and `__args`.
    pub(super) fn head(&self, name: &Ident, attribute: usize, result: fn(Signature) -> Ident) -> TokenStream {
        let signature = self.signature(attribute);
        let (args, result) = (signature.args(&quote!('t)), result(signature));
        quote!(fn #name<'t>(__node: &'t __rt::Raw, __args: #args) -> #result<'t>)
    }

    /// Makes the unit `this` from what every kind needs, and what its way of caching does.
    fn cached(&self, id: usize, common: &TokenStream, this: &TokenStream) -> TokenStream {
        let unit = &self.plan.schedule.units[id];
        let metered = |make: TokenStream| {
            let types = self.passed_types(id);
            quote!(__rt::specialised!(#this, #make<#types>(#common)))
        };
        if unit.role == Role::Forwarder
            && let Definition::Inherited { family } = self.model.attributes[id].definition
        {
            let route = super::inherited::route_name(family);
            return quote!(__rt::Unit::forwarder(#common, #route));
        }
        match (self.plan.schedule.policies[id], self.plan.slots[id]) {
            (_, Some(slot)) => {
                let (state, shift) =
                    (self.offset(slot.state_in, Field::States(slot.byte)), number(slot.shift));
                let member =
                    if slot.has_member { self.offset(unit.host, Field::Member(id)) } else { quote!(0) };
                let value = self.offset(unit.host, Field::Value(id));
                quote!(__rt::specialised!(#this, inline(#common, (#state, #shift, #value, #member))))
            }
            (Policy::Direct, _) => quote!(__rt::Unit::direct(#common)),
            (Policy::Metered, _) => metered(quote!(metered)),
            (Policy::Recent, _) => metered(quote!(recent)),
            (Policy::Inline | Policy::Table, _) => quote!(__rt::Unit::table(#common)),
        }
    }

    /// See the runtime's `Label`.
    fn label(&self, id: usize) -> String {
        let (unit, mut equations) = (&self.plan.schedule.units[id], Vec::new());
        let attribute = unit.attribute.map(|attribute| &self.model.attributes[attribute]);
        let name = attribute.map_or("", |attribute| &attribute.name);
        let (name, written) = match (unit.role, attribute) {
            (Role::Equation(equation), _) => {
                let equation = &self.model.equations[equation];
                let child =
                    equation.component.map_or("*".into(), |it| format!("{}()", self.classes[it].rust));
                (format!("{}.{child}.{name}", equation.written.item.class), equation.written)
            }
            (Role::Rewrites(rewriter), _) => {
                let rules = self.model.rewriters[rewriter]
                    .cases
                    .iter()
                    .filter_map(|(classes, rules)| Some((classes, *rules.first()?)));
                equations.extend(rules.map(|(classes, rule)| (classes, self.model.rules[rule].written)));
                (format!("rewrites of {}", self.classes[unit.host].rust), equations[0].1)
            }
            (role, attribute) => {
                let attribute = attribute.expect("only rewrites have no attribute");
                if let Definition::Synthesized(cases) = &attribute.definition {
                    equations.extend(cases.iter().filter_map(|case| {
                        let Source::Equation(equation) = case.source else { return None };
                        Some((&case.classes, self.model.equations[equation].written))
                    }));
                }
                let survey = if role == Role::Survey { "survey for " } else { "" };
                (format!("{survey}{}.{name}", attribute.written.item.class), attribute.written)
            }
        };
        let declared = self.location(written);
        let mut label = format!("{name}\0{declared}");
        for (classes, location) in equations
            .into_iter()
            .map(|(classes, it)| (classes, self.location(it)))
            .filter(|it| it.1 != declared)
        {
            for run in super::runs(&self.numbers(classes)) {
                label += &format!("\0{} {} {location}", run.start(), run.end());
            }
        }
        label
    }

    pub(super) fn location(&self, written: Written<'_>) -> String {
        format!("{}:{}", self.sources[written.file].path, written.item.name.span().start().line)
    }
}

fn inner_name(unit: usize) -> Ident {
    format_ident!("__UNIT{unit}")
}
