//! Says the interfaces of all aspects as sum types, whose alternatives are the classes that implement them.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::Ident;
use syn::ext::IdentExt;

use super::Aspect;
use crate::diagnostic::Diagnostic;
use crate::source::FileId;
use crate::syntax::aspect::ItemKind;
use crate::syntax::grammar::{Class, Name};

/// Adds them to `sums`. `spelt` gives the name in the grammar for that in Rust. An item with an error makes its names `doubtful`.
pub(super) fn as_sums(
    mut sums: Vec<Class>,
    aspects: &[Aspect<'_>],
    spelt: &BTreeMap<String, String>,
    doubtful: &mut BTreeSet<String>,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Class> {
    let name = |file: FileId, name: &Ident| {
        let rust = name.unraw().to_string();
        Name { text: spelt.get(&rust).cloned().unwrap_or(rust), span: file.token(name.span()) }
    };
    let items = || aspects.iter().flat_map(|aspect| aspect.items.iter().map(|&item| (aspect.file, item)));
    let declared = items().filter(|(_, item)| matches!(item.kind, ItemKind::Interface(_)));
    sums.extend(declared.map(|(file, item)| Class::sum(name(file, &item.class), Vec::new())));
    let positions: BTreeMap<String, usize> =
        sums.iter().enumerate().rev().map(|(at, sum)| (sum.name.text.clone(), at)).collect();
    let mut faulty = Vec::new();
    for (file, item) in items() {
        let (ItemKind::Interface(interfaces) | ItemKind::Implements(interfaces)) = &item.kind else {
            continue;
        };
        for Name { text, span } in interfaces.iter().map(|interface| name(file, interface)) {
            if let Some(&position) = positions.get(&text) {
                sums[position].alternatives.push(name(file, &item.class));
                continue;
            }
            let error = Diagnostic::new(span, format!("there is no interface `{text}`"));
            errors.extend(if spelt.contains_key(&text) {
                Some(error.help("that is a class; a superclass is given in the grammar"))
            } else {
                let error = error.help(format!("declare it with `interface {text};`"));
                (!doubtful.contains(&text))
                    .then(|| error.suggest(&text, positions.keys().map(String::as_str)))
            });
            faulty.push(item.class.unraw().to_string());
            faulty.extend((!spelt.contains_key(&text)).then_some(text));
        }
    }
    doubtful.extend(faulty);
    sums
}
