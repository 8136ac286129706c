//! A type for each unit, and the impls that join what the macro wrote to it.

use ag_core::analysis::{Leaf, Policy, Role};
use ag_core::model::{Definition, Written};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::classes::{member_field, value_field};
use super::{Emitter, exhaustive, ident, number, option, pattern, ranges};

impl Emitter<'_, '_> {
    pub(super) fn attributes(&self) -> Vec<TokenStream> {
        let (model, units) = (self.model, &self.plan.schedule.units);
        let mut items = Vec::new();
        for (id, unit) in units.iter().enumerate() {
            items.push(self.label(id));
            items.extend((unit.role != Role::Forwarder).then(|| self.unit(id)));
        }
        items.extend(model.attributes.iter().enumerate().map(|(id, attribute)| {
            let value = match attribute.definition {
                Definition::Inherited { family } if units[id].role == Role::Forwarder => {
                    self.forward(family, id)
                }
                Definition::Synthesized(ref equations) => self.read_or_leaf(id, equations),
                _ => self.read(id, &quote!(self)),
            };
            self.reader(attribute.written, id, &value)
        }));
        items.extend(model.redeclared.iter().map(|&(written, id)| {
            let base = self.written(model.attributes[id].written, "Read");
            self.reader(written, id, &quote!(#base::read(__rt::up(self), __args)))
        }));
        let equations = model.equations.iter().map(|it| (it.written, it.attribute));
        let contributions = model.contributions.iter().map(|it| (it.written, it.attribute));
        items.extend(equations.chain(contributions).map(|(written, attribute)| {
            let (class, key, signature) =
                (self.class(written.class), written.item.key, self.signature(attribute));
            quote!(impl __rt::Head<#key> for #class { type Sig = #signature; })
        }));
        items.extend(model.equations.iter().filter_map(|equation| {
            let (class, key) = (self.class(equation.written.class), equation.written.item.key);
            let overridden = self.written(model.equations[equation.overrides?].written, "Equation");
            let head = head("overridden", &quote!(&'t self), "Yield");
            Some(
                quote!(impl __rt::Overrides<#key> for #class { #[inline] #head { #overridden::run(__rt::up(self), 0, __args) } }),
            )
        }));
        items
    }

    /// Reads a unit on `node`, with `__args`.
    pub(super) fn read(&self, unit: usize, node: &TokenStream) -> TokenStream {
        self.read_in(unit, node, &quote!(__rt::owner(__rt::raw(#node))))
    }

    /// The same, where the node's tree is at hand as `owner`.
    pub(super) fn read_in(&self, unit: usize, node: &TokenStream, owner: &TokenStream) -> TokenStream {
        let owner = (self.plan.schedule.policies[unit] == Policy::Recent).then_some(owner);
        let function = ident(match self.plan.schedule.policies[unit] {
            Policy::Direct => "direct",
            Policy::Metered => "metered",
            Policy::Recent => "recent",
            Policy::Inline => "inline",
            Policy::Table => "table",
        });
        let unit = unit_name(unit);
        quote!(__rt::#function::<#unit>(#node, __args, #owner))
    }

    fn reader(&self, written: Written<'_>, attribute: usize, value: &TokenStream) -> TokenStream {
        let (class, key, label) = (self.class(written.class), written.item.key, label_name(attribute));
        let head = head("read", &quote!(&'t self), "Out");
        quote! {
            impl __rt::Read<#key> for #class {
                const LABEL: &'static __rt::Label = &#label;
                #[inline] #head { #value }
            }
        }
    }

    fn label(&self, id: usize) -> TokenStream {
        let unit = &self.plan.schedule.units[id];
        let attribute = &self.model.attributes[unit.attribute];
        let (written, child) = match unit.role {
            Role::Equation(equation) => {
                let equation = &self.model.equations[equation];
                let child = equation.component.map(|it| format!("{}().", self.classes[it].rust));
                (equation.written, child.unwrap_or_else(|| "*.".into()))
            }
            _ => (attribute.written, String::new()),
        };
        let survey = if unit.role == Role::Survey { "survey for " } else { "" };
        let equations =
            if let Definition::Synthesized(equations) = &attribute.definition { &equations[..] } else { &[] };
        let equations = equations.iter().flat_map(|&equation| {
            let location = self.location(self.model.equations[equation].written);
            ranges(&self.served(equation)).into_iter().map(move |classes| quote!((#classes, #location)))
        });
        let (label, name, declared) = (
            label_name(id),
            format!("{survey}{}.{child}{}", written.item.class, attribute.name),
            self.location(written),
        );
        quote!(static #label: __rt::Label = __rt::Label { name: #name, declared: #declared, equations: &[#(#equations),*] };)
    }

    /// The numbers of the classes that a synthesized equation serves.
    fn served(&self, equation: usize) -> Vec<u16> {
        self.model.equations[equation].serves.iter().map(|served| self.classes.number(served.class)).collect()
    }

    fn location(&self, written: Written<'_>) -> String {
        format!("{}:{}", self.sources[written.file].path, written.item.name.span().start().line)
    }

    fn unit(&self, id: usize) -> TokenStream {
        let (unit, policy) = (&self.plan.schedule.units[id], self.plan.schedule.policies[id]);
        let (name, label, host) = (unit_name(id), label_name(id), self.class(unit.host));
        let attribute = &self.model.attributes[unit.attribute];
        let signature = if unit.role == Role::Survey {
            quote!(__rt::Surveyed<ASTNode>)
        } else {
            self.signature(unit.attribute)
        };
        let value = match (unit.role, &attribute.definition) {
            (Role::Equation(equation), _) => self.edge(equation),
            (Role::Survey, _) => self.survey(unit.attribute),
            (_, Definition::Synthesized(equations)) => self.synthesized(equations),
            (_, Definition::Inherited { family }) => self.inherit(*family, id),
            (_, Definition::Collection { .. }) => self.collection(id),
        };
        let receiver = quote!(__node: &'t #host);
        let circular = unit.is_circular.then(|| {
            let (head, start) = (head("start", &receiver, "Yield"), self.written(attribute.written, "Equation"));
            quote! {
                const CIRCULAR: ::core::primitive::bool = true;
                #[inline] #head { #start::run(__node, 0, __args) }
                #[inline]
                fn equal<'t>(old: &__rt::Yield<'t, Self::Sig>, new: &__rt::Yield<'t, Self::Sig>) -> ::core::primitive::bool {
                    <Self::Sig as __rt::Circular>::equal(old, new)
                }
            }
        });
        // These recurse deeply, and each frame saved is a return that the processor need not guess.
        let inline = if unit.is_circular || policy == Policy::Metered {
            crate::inline_when_optimising()
        } else {
            quote!(#[inline])
        };
        let cached = (policy != Policy::Direct).then(|| quote!(__rt::trusted!(#name: __rt::Cached {});));
        let (number, compute, slot) =
            (number(self.plan.numbers[id]), head("compute", &receiver, "Yield"), self.slot(id));
        quote! {
            struct #name;
            impl __rt::Attribute for #name {
                type Host = #host;
                type Sig = #signature;
                const ID: ::core::primitive::usize = #number;
                const LABEL: &'static __rt::Label = &#label;
                #inline #compute { #value }
                #circular
            }
            #cached #slot
        }
    }

    fn slot(&self, unit: usize) -> Option<TokenStream> {
        let slot = self.plan.slots[unit]?;
        let (name, record, states) =
            (unit_name(unit), self.record(self.plan.schedule.units[unit].host), self.record(slot.state_in));
        let (byte, shift, value, member) =
            (number(slot.byte), slot.shift, value_field(unit), member_field(unit));
        let member = option(slot.has_member.then(|| quote!(::core::mem::offset_of!(#record, #member))));
        Some(quote! {
            __rt::trusted!(#name: __rt::Inline {
                const STATE_AT: ::core::primitive::usize = ::core::mem::offset_of!(#states, states) + #byte;
                const SHIFT: ::core::primitive::u8 = #shift;
                const VALUE_AT: ::core::primitive::usize = ::core::mem::offset_of!(#record, #value);
                const MEMBER_AT: ::core::option::Option<::core::primitive::usize> = #member;
            });
        })
    }

    fn synthesized(&self, equations: &[usize]) -> TokenStream {
        let node = quote!(__node);
        let arms = self.arms(equations, &node).map(|(_, numbers, value)| (numbers, value));
        exhaustive(&quote!(__rt::raw(__node).class()), arms.collect())
    }

    /// Reads a synthesized attribute on `self`. A leaf runs in place, which spares most nodes a call.
    fn read_or_leaf(&self, unit: usize, equations: &[usize]) -> TokenStream {
        let node = quote!(self);
        let leaves = self.arms(equations, &node).filter_map(|(equation, numbers, value)| {
            match self.plan.schedule.leaves[equation] {
                Leaf::No => None,
                Leaf::Reading => Some((quote!(#numbers if __rt::is_calm()), value)),
                Leaf::Plain => Some((numbers, value)),
            }
        });
        let (leaves, read): (Vec<_>, _) = (leaves.collect(), self.read(unit, &quote!(self)));
        if leaves.is_empty() {
            return read;
        }
        exhaustive(&quote!(__rt::raw(self).class()), leaves.into_iter().chain([(quote!(_), read)]).collect())
    }

    /// Each equation, with the classes that have no more specific one and its call. The most general is last.
    fn arms(
        &self,
        equations: &[usize],
        node: &TokenStream,
    ) -> impl Iterator<Item = (usize, TokenStream, TokenStream)> {
        equations
            .iter()
            .rev()
            .map(|&id| (id, self.served(id)))
            .filter(|(_, numbers)| !numbers.is_empty())
            .map(move |(id, numbers)| {
                let equation = self.written(self.model.equations[id].written, "Equation");
                (id, pattern(&numbers), quote!(#equation::run(__rt::down(__rt::raw(#node)), 0, __args)))
            })
    }
}

/// The head of a trait method that takes a node and `__args`.
fn head(name: &str, receiver: &TokenStream, result: &str) -> TokenStream {
    let (name, result) = (ident(name), ident(result));
    quote!(fn #name<'t: 'a, 'a>(#receiver, __args: __rt::Args<'t, 'a, Self::Sig>) -> __rt::#result<'t, Self::Sig>)
}

fn unit_name(unit: usize) -> Ident {
    format_ident!("__Unit{unit}")
}

pub(super) fn label_name(unit: usize) -> Ident {
    format_ident!("__LABEL{unit}")
}
