//! Stands in for the Java that comes with a grammar: its types, its functions and the equations of its NTAs.

use std::collections::BTreeMap;

use ag_core::model::{Classes, Content, TokenType};
use ag_core::names;

use crate::grammar::Grammar;

/// The text of a module `ast` that declares `grammar` and all that it needs.
pub fn module(grammar: &Grammar) -> String {
    let paths: Vec<_> = grammar.paths.iter().map(|path| format!("{path:?}")).collect();
    let items: String = items(grammar).iter().map(|(path, item)| place(path, item)).collect();
    let (paths, equations) = (paths.join(", "), equations(&grammar.classes));
    format!(
        "pub mod ast {{\nag_runtime::grammar!({paths});\n{items}\
         ag_runtime::aspect! {{\naspect placeholders;\n{equations}}}\n}}\n"
    )
}

fn place(path: &str, item: &str) -> String {
    let item = if path.is_empty() { item.to_owned() } else { format!("pub mod {path} {{\n{item}}}\n") };
    format!("#[allow(nonstandard_style, clippy::all)] {item}")
}

/// The text of the types and functions, by the module that they are in.
fn items(grammar: &Grammar) -> Vec<(String, String)> {
    let (classes, mut items) = (&grammar.classes, BTreeMap::new());
    for component in classes.components() {
        if let Content::Token(ty) = &component.content {
            add_types(ty, &mut items);
        }
    }
    for attribute in grammar.files.iter().flat_map(|file| &file.implemented) {
        let params = attribute.params.as_deref().unwrap_or_default();
        for ty in params.iter().map(|(_, ty)| ty).chain([&attribute.result]) {
            add_types(&TokenType::new(ty, &|name| classes.find(&names::identifier(name))), &mut items);
        }
        add_function(&attribute.function, 1 + params.len(), &mut items);
        attribute.start.iter().for_each(|start| add_function(start, 0, &mut items));
    }
    let mut modules = BTreeMap::<&str, String>::new();
    let mut placed = Vec::new();
    for (path, item) in &items {
        match path.split_once("::") {
            Some((module, _)) => *modules.entry(module).or_default() += item,
            None => placed.push((String::new(), item.clone())),
        }
    }
    placed.extend(modules.into_iter().map(|(module, text)| (module.to_owned(), text)));
    placed
}

fn add_types(ty: &TokenType, items: &mut BTreeMap<String, String>) {
    if let TokenType::Named(path, arguments) = ty
        && path != "void"
    {
        let (name, params) = (last_name(path), type_params(arguments.len()));
        let derive = "#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]";
        items.insert(
            path.clone(),
            format!("{derive} pub struct {name}<{params}> {{ pub parts: ({params}) }}\n"),
        );
    }
    ty.parts().iter().for_each(|part| add_types(part, items));
}

fn add_function(path: &str, arity: usize, items: &mut BTreeMap<String, String>) {
    let (name, types) = (last_name(path), type_params(arity));
    let params: String = (0..arity).map(|at| format!("_: T{at}, ")).collect();
    items.insert(path.to_owned(), format!("pub fn {name}<{types}R>({params}) -> R {{ unimplemented!() }}\n"));
}

fn last_name(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

fn type_params(count: usize) -> String {
    (0..count).map(|at| format!("T{at}, ")).collect()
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
