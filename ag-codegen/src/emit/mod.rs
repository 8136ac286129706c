//! Writes a plan down as Rust: types, tables and calls. It decides nothing and cannot fail.
//!
//! Only the names of classes, and `Builder`, `Visitor`, `case` and `attr`, are public. A class may shadow any name of
//! the prelude, so other names are written in full or begin with two underscores.

mod attributes;
mod builder;
mod classes;
mod collections;
mod inherited;
mod members;
mod schedule;
mod schema;
mod types;
mod visitor;

use ag_core::model::{ClassId, Classes, Model, Written};
use ag_core::plan::{Plan, Route};
use ag_core::source::Sources;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

use crate::Rt;

/// The woven code of one grammar, an item a line. `implemented` has the aspects that stand for `.parseq` attributes.
pub(crate) fn emit(plan: &Plan<'_>, sources: &Sources, implemented: &[String]) -> String {
    let emitter = Emitter { plan, model: &plan.model, classes: &plan.model.classes, sources };
    let members = emitter.classes.ids().map(|class| emitter.members(class)).collect();
    let items = [
        emitter.classes(),
        members,
        emitter.builder(),
        vec![emitter.visitor()],
        emitter.schema(),
        emitter.attributes(),
        emitter.inheritances(),
        emitter.schedule(),
    ];
    let lines: Vec<String> = items.iter().flatten().map(ToString::to_string).collect();
    let types: String =
        emitter.classes.ids().map(|class| format!("{}\n", emitter.class_type(class))).collect();
    let element = emitter.classes.has_element.then(|| {
        quote!(
            #[doc = "Any node."]
            #[allow(dead_code)]
            pub type Element = ASTNode;
        )
    });
    let aspects: String =
        implemented.iter().map(|aspect| format!("::ag_runtime::aspect! {{ {aspect} }}\n")).collect();
    let exports = quote!(
        #element
        #[allow(unused_imports)]
        pub use self::__woven::*;
    );
    let allowed = quote!(#[allow(nonstandard_style, unused, missing_debug_implementations, rust_2018_idioms, clippy::all, clippy::pedantic, clippy::nursery)]);
    let imports = quote!(use super::*; use #Rt as __rt;);
    format!("{types}{exports}\n{allowed}\nmod __woven {{\n{imports}\n{}\n}}\n{aspects}", lines.join("\n"))
}

struct Emitter<'p, 's> {
    plan: &'p Plan<'s>,
    model: &'p Model<'s>,
    classes: &'p Classes,
    sources: &'p Sources,
}

impl Emitter<'_, '_> {
    fn class(&self, class: ClassId) -> Ident {
        ident(&self.classes[class].rust)
    }

    fn record(&self, class: ClassId) -> Ident {
        format_ident!("__Record{}", self.classes[class].rust)
    }

    /// `name`, with underscores after it if a class has that name.
    fn free_name(&self, name: &str) -> Ident {
        let mut names = std::iter::successors(Some(name.to_owned()), |name| Some(format!("{name}_")));
        ident(&names.find(|name| self.classes.find(name).is_none()).expect("the names do not end"))
    }

    /// A method that the user has not written, unless a component or an attribute of the class has its name.
    fn unless_taken(
        &self,
        class: ClassId,
        name: &str,
        method: impl FnOnce(Ident) -> TokenStream,
    ) -> Option<TokenStream> {
        (!self.plan.members[class.0].taken.contains(name)).then(|| method(ident(name)))
    }

    /// `<Class as Trait<KEY>>`, for what the macro wrote for an item.
    fn written(&self, written: Written<'_>, as_trait: &str) -> TokenStream {
        let (class, as_trait, key) = (self.class(written.class), ident(as_trait), written.item.key);
        quote!(<#class as __rt::#as_trait<#key>>)
    }

    fn signature(&self, attribute: usize) -> TokenStream {
        let declares = self.written(self.model.attributes[attribute].written, "Declares");
        quote!(#declares::Sig)
    }

    fn route(&self, id: usize, Route { stops, pauses }: &Route) -> TokenStream {
        let (id, stops, pauses) = (Literal::usize_unsuffixed(id), self.places(stops), self.places(pauses));
        quote!(&const { __rt::Route { id: #id, stops: #stops, pauses: #pauses } })
    }

    fn places(&self, places: &[u16]) -> TokenStream {
        let mut words = vec![0_u64; self.classes.places.div_ceil(64)];
        places.iter().for_each(|&place| words[usize::from(place / 64)] |= 1 << (place % 64));
        let words = words.into_iter().map(Literal::u64_unsuffixed);
        quote!(__rt::Places(&[#(#words),*]))
    }
}

fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

fn number(value: impl Into<usize>) -> Literal {
    Literal::usize_unsuffixed(value.into())
}

fn option(value: Option<TokenStream>) -> TokenStream {
    value.map_or_else(
        || quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}

/// The ranges that hold these ascending numbers.
fn ranges(numbers: &[u16]) -> Vec<TokenStream> {
    let range = |run: &[u16]| {
        let (start, end) = (number(run[0]), number(run[run.len() - 1] + 1));
        quote!(#start..#end)
    };
    numbers.chunk_by(|&one, &next| one + 1 == next).map(range).collect()
}

/// A pattern that matches these ascending numbers.
fn pattern(numbers: &[u16]) -> TokenStream {
    let runs = numbers.chunk_by(|&one, &next| one + 1 == next).map(|run| {
        let (first, last) = (number(run[0]), number(run[run.len() - 1]));
        if run.len() == 1 { quote!(#first) } else { quote!(#first..=#last) }
    });
    quote!(#(#runs)|*)
}

/// A `match` whose last arm takes whatever is left, which spares a test for what cannot be.
fn exhaustive(scrutinee: &TokenStream, mut arms: Vec<(TokenStream, TokenStream)>) -> TokenStream {
    let last = arms.pop().map_or_else(|| quote!(::core::unreachable!()), |(_, value)| value);
    let (patterns, values): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
    quote!(match #scrutinee { #(#patterns => #values,)* _ => #last })
}
