//! Writes a plan down as Rust: types, tables and calls. It decides nothing and cannot fail.
//!
//! Only the names of classes, and `Builder`, `Visitor`, `case`, `attr` and `parse`, are public. A class may shadow any name of
//! the prelude, so other names are written in full or begin with two underscores.

mod attributes;
mod builder;
mod classes;
mod collections;
mod inherited;
mod instructions;
mod members;
mod parser;
mod regions;
mod schedule;
mod schema;
mod signatures;
mod synthesized;
mod types;
mod visitor;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::RangeInclusive;

use ag_core::model::{ClassId, Classes, ComponentId, Content, Model, Written};
use ag_core::names;
use ag_core::parser::Parser;
use ag_core::plan::{Field, Plan, Route};
use ag_core::source::{Sources, Span as Place};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

use self::signatures::Signatures;
use crate::Rt;
use crate::symbols::Symbol;

/// Types that a token can have without an import.
const PRELUDE: &[&str] = &["Box", "Option", "Result", "String", "Vec", "str"];

/// The woven code of one grammar, an item a line. `implemented` has the aspects that stand for the attributes
/// which grammar files declare.
pub(crate) fn emit(
    plan: &Plan<'_>,
    parser: Option<&Parser>,
    sources: &Sources,
    implemented: &[String],
) -> String {
    let classes = &plan.model.classes;
    let mut imports = BTreeMap::new();
    for component in classes.components().iter().rev() {
        if let Content::Token(ty) = &component.content {
            imports.extend(ty.imports().into_iter().map(|name| (name, component.span)));
        }
    }
    let emitter = Emitter {
        plan,
        model: &plan.model,
        classes,
        sources,
        imports,
        signatures: Signatures::new(&plan.model),
    };
    let mut outer = Items::default();
    classes.ids().for_each(|class| outer.push(emitter.class_type(class)));
    if classes.has_element {
        outer.push(quote!(
            #[doc = "Any node."]
            #[allow(dead_code)]
            pub type Element = ASTNode;
        ));
    }
    outer.push(quote!(
        #[allow(unused_imports)]
        pub use self::__woven::*;
    ));
    outer.push(quote!(#[allow(nonstandard_style, unused, missing_debug_implementations, rust_2018_idioms, clippy::all, clippy::pedantic, clippy::nursery)]));
    let aspects: String =
        implemented.iter().map(|aspect| format!("::ag_runtime::aspect! {{ {aspect} }}\n")).collect();
    format!("{}mod __woven {{\n{}}}\n{aspects}", outer.text, emitter.woven(parser))
}

/// Code as it is being written.
#[derive(Default)]
struct Items {
    text: String,
    /// The inside of the one `impl` of each class.
    members: BTreeMap<ClassId, String>,
    /// The constants of the units that are cached in their nodes.
    inline_units: Vec<TokenStream>,
    /// In a grammar with regions, those of all that may have a cache, by number.
    tracked_units: BTreeMap<usize, TokenStream>,
}

impl Items {
    fn push(&mut self, item: TokenStream) {
        _ = writeln!(self.text, "{item}");
    }

    fn on(&mut self, class: ClassId, member: TokenStream) {
        _ = writeln!(self.members.entry(class).or_default(), "{member}");
    }

    /// Begins the next line with a comment, which rustc shows with an error in that line.
    fn comment(&mut self, text: &str) {
        _ = write!(self.text, "/* {} */ ", text.replace('*', "\u{2217}").escape_debug());
    }
}

struct Emitter<'p, 's> {
    plan: &'p Plan<'s>,
    model: &'p Model<'s>,
    classes: &'p Classes,
    sources: &'p Sources,
    /// The names in the types of tokens that are the user's to supply, each with its first place.
    imports: BTreeMap<&'p str, Place>,
    signatures: Signatures<'s>,
}

impl Emitter<'_, '_> {
    fn woven(&self, parser: Option<&Parser>) -> String {
        let mut items = Items::default();
        items.push(quote!(use super::*; use #Rt as __rt;));
        // A missing type is then one error, whose line says what to do.
        for (name, place) in
            self.imports.iter().filter(|(name, _)| !PRELUDE.contains(name) && !name.contains("::"))
        {
            let path = self.sources[place.file].path.escape_debug();
            _ = writeln!(
                items.text,
                "use super::{name}; // a token in {path} has this type: import or define it beside `grammar!`"
            );
        }
        self.classes(&mut items);
        self.classes.ids().for_each(|class| self.members(class, &mut items));
        self.builder(&mut items);
        items.push(self.visitor());
        self.signatures(&mut items);
        self.attributes(&mut items);
        self.schema(&mut items);
        self.inheritances(&mut items);
        self.schedule(&mut items);
        parser.inspect(|parser| self.parser(parser, &mut items));
        for (&class, members) in &items.members {
            _ = writeln!(items.text, "impl {} {{\n{members}}}", self.class(class));
        }
        items.text
    }

    fn class(&self, class: ClassId) -> Ident {
        ident(&self.classes[class].rust)
    }

    fn record(&self, class: ClassId) -> Ident {
        format_ident!("__RECORD{}", class.0)
    }

    /// Where a field that `class` adds is in the record.
    fn offset(&self, class: ClassId, field: Field) -> TokenStream {
        let position = self.plan.records[class.0].fields.iter().position(|&other| other == field);
        let (record, position) = (self.record(class), number(position.expect("the class has the field")));
        quote!(#record.at[#position])
    }

    fn component_offset(&self, component: ComponentId) -> TokenStream {
        self.offset(self.classes[component].owner, Field::Component(component))
    }

    /// The function that gives that offset to generic code, where rustc would evaluate the constant all over again.
    fn offset_function(component: ComponentId) -> Ident {
        format_ident!("__offset{}", component.0)
    }

    fn numbers(&self, classes: &[ClassId]) -> Vec<u16> {
        classes.iter().map(|&class| self.classes.number(class)).collect()
    }

    /// `name`, with underscores after it if a class or the type of a token has that name.
    fn free_name(&self, name: &str) -> Ident {
        let is_taken = |name: &str| self.classes.find(name).is_some() || self.imports.contains_key(name);
        ident(&names::first_free(name.to_owned(), is_taken))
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

    /// What is on the class of an item under this symbol.
    fn symbol(&self, written: Written<'_>, symbol: Symbol) -> TokenStream {
        let (class, name) = (self.class(written.class), symbol.of(written.item));
        quote!(#class::#name)
    }

    /// Whether the condition of a contribution or a rule holds on the untyped `node`.
    fn holds(&self, written: Written<'_>, has_condition: bool, node: &TokenStream) -> TokenStream {
        let condition = self.symbol(written, Symbol::Condition);
        if has_condition { quote!(#condition(__rt::down(#node))) } else { quote!(true) }
    }

    fn route(&self, id: usize, Route { stops, pauses }: &Route) -> TokenStream {
        let places = |places: &[u16]| bits(places.iter().map(|&place| place.into()), self.classes.places);
        let (id, stops, pauses) = (number(id), places(stops), places(pauses));
        let has_regions = self.classes.has_regions;
        quote!(&__rt::Route { id: #id, stops: #stops, pauses: #pauses, has_regions: #has_regions })
    }
}

/// The set of `members`, which are below `count`.
fn bits(members: impl Iterator<Item = usize>, count: usize) -> TokenStream {
    let mut words = vec![0_u64; count.div_ceil(64)];
    members.for_each(|member| words[member / 64] |= 1 << (member % 64));
    let words = words.into_iter().map(Literal::u64_unsuffixed);
    quote!(__rt::Bits(&[#(#words),*]))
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
fn runs(numbers: &[u16]) -> impl Iterator<Item = RangeInclusive<u16>> {
    numbers.chunk_by(|&one, &next| one + 1 == next).map(|run| run[0]..=run[run.len() - 1])
}

/// A pattern that matches these ascending numbers. No class has the number 0.
fn pattern(numbers: &[u16]) -> TokenStream {
    let runs = runs(if numbers.is_empty() { &[0] } else { numbers }).map(|run| {
        let (first, last) = (number(*run.start()), number(*run.end()));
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
