//! Stands in for the Java that comes with a grammar: its types, its functions and the equations of its NTAs.

use std::collections::BTreeMap;

use ag_core::model::{Classes, Content, TokenType};
use ag_core::names;

use crate::grammar::Grammar;

/// The text of a module `ast` that declares `grammar` and all that it needs.
pub fn module(grammar: &Grammar) -> String {
    let paths: Vec<_> = grammar.paths.iter().map(|path| format!("{path:?}")).collect();
    let (paths, items, equations) =
        (paths.join(", "), Needs::of(grammar).text(), equations(&grammar.classes));
    format!(
        "pub mod ast {{\nag_runtime::grammar!({paths});\n{items}\
         ag_runtime::aspect! {{\naspect placeholders;\n{equations}}}\n}}\n"
    )
}

/// The paths that a grammar names, each with its number of parameters.
#[derive(Default)]
struct Needs {
    types: BTreeMap<String, usize>,
    functions: BTreeMap<String, usize>,
}

impl Needs {
    fn of(Grammar { files, classes, .. }: &Grammar) -> Self {
        let mut needs = Self::default();
        for component in classes.components() {
            if let Content::Token(ty) = &component.content {
                needs.add_type(ty);
            }
        }
        for attribute in files.iter().flat_map(|file| &file.implemented) {
            let params = attribute.params.as_deref().unwrap_or_default();
            for ty in params.iter().map(|(_, ty)| ty).chain([&attribute.result]) {
                needs.add_type(&TokenType::new(ty, &|name| classes.find(&names::type_name(name))));
            }
            needs.functions.insert(attribute.function.clone(), 1 + params.len());
            needs.functions.extend(attribute.start.clone().map(|start| (start, 0)));
        }
        for owner in needs.functions.keys().filter_map(|path| split(path).0) {
            if classes.find(owner).is_none() {
                needs.types.entry(owner.to_owned()).or_default();
            }
        }
        needs
    }

    fn add_type(&mut self, ty: &TokenType) {
        if let TokenType::Named(path, arguments) = ty {
            let arity = self.types.entry(path.clone()).or_default();
            *arity = arguments.len().max(*arity);
        }
        ty.parts().iter().for_each(|part| self.add_type(part));
    }

    fn text(&self) -> String {
        let (mut items, mut modules) = (Vec::new(), BTreeMap::<&str, String>::new());
        for (path, &arity) in &self.types {
            match split(path) {
                (Some(module), name) => *modules.entry(module).or_default() += &type_item(name, arity),
                (None, name) => items.push(type_item(name, arity)),
            }
        }
        items.extend(modules.iter().map(|(module, types)| format!("pub mod {module} {{ {types} }}")));
        items.extend(self.functions.iter().map(|(path, &arity)| match split(path) {
            (Some(owner), name) => format!("impl {owner} {{ {} }}", function(name, arity)),
            (None, name) => function(name, arity),
        }));
        // The names are the grammar's, whatever Rust thinks of them.
        items.iter().map(|item| format!("#[allow(nonstandard_style, clippy::all)] {item}\n")).collect()
    }
}

fn split(path: &str) -> (Option<&str>, &str) {
    path.split_once("::").map_or((None, path), |(outer, name)| (Some(outer), name))
}

/// A generic type is a tuple, so that it can hold nodes. Java may leave its arguments out.
fn type_item(name: &str, arity: usize) -> String {
    match arity {
        0 => format!("#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)] pub struct {name} {{}}"),
        _ => {
            format!("pub type {name}<{}> = ({});", list("T# = ()", arity), list("T#", arity))
        }
    }
}

fn function(name: &str, arity: usize) -> String {
    format!("pub fn {name}<{}R>({}) -> R {{ unimplemented!() }}", list("T#", arity), list("_: T#", arity))
}

/// `pattern` with each number below `count` for its `#`.
fn list(pattern: &str, count: usize) -> String {
    (0..count).map(|at| pattern.replace('#', &at.to_string()) + ", ").collect()
}

/// One for each NTA, on the topmost class that computes it.
fn equations(classes: &Classes) -> String {
    let mut text = String::new();
    for class in classes.ids() {
        for nta in &classes[class].computed {
            if !classes.bases(class).skip(1).any(|base| classes[base].computed.contains(nta)) {
                text += &format!("eq {}.{}() = unimplemented!();\n", classes[class].rust, classes[*nta].rust);
            }
        }
    }
    text
}
