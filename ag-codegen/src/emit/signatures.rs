//! Names the types that the macro writes, and gives them to the classes whose equations need them.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr;

use ag_core::model::{ClassId, Content, Model, Written};
use ag_core::plan::signatures::{self, Origin};
use ag_core::syntax::aspect::{Caching, Item};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::{Emitter, Items};

/// The distinct signatures of all blocks.
pub(super) struct Signatures<'s> {
    all: Vec<Origin<'s>>,
    /// For each item whose block gives its types, the position of those.
    by_item: BTreeMap<*const Item, usize>,
    fingerprints: BTreeSet<(ClassId, u64)>,
}

impl<'s> Signatures<'s> {
    pub fn new(model: &Model<'s>) -> Self {
        let repeats: BTreeSet<_> = model.repeated.iter().map(|it| ptr::from_ref(it.item)).collect();
        let (mut all, mut by_item, mut fingerprints) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
        for items in model.items.chunk_by(|one, next| ptr::eq(one.block, next.block)) {
            let compiled: BTreeMap<_, _> =
                items.iter().map(|it| (ptr::from_ref(it.item), it.class)).collect();
            let (block, class_of) = (items[0].block, |item| compiled.get(&ptr::from_ref(item)).copied());
            let origins = signatures::origins(block, |item| repeats.contains(&ptr::from_ref(item)));
            let hashes = signatures::fingerprints(block, &origins).into_iter();
            fingerprints.extend(hashes.filter_map(|(item, hash)| Some((class_of(item)?, hash))));
            for (item, origin) in block.items.iter().zip(origins) {
                let Some(origin) = class_of(item).and(origin) else { continue };
                let position = *by_item.entry(ptr::from_ref(origin.first)).or_insert_with(|| {
                    all.push(origin);
                    all.len() - 1
                });
                by_item.insert(ptr::from_ref(item), position);
            }
        }
        Self { all, by_item, fingerprints }
    }

    fn of(&self, declaration: Written<'_>) -> Signature {
        let position = self.by_item[&ptr::from_ref(declaration.item)];
        Signature { position, has_params: !self.all[position].syntax.params.is_empty() }
    }
}

/// The aliases for one signature. With them rustc meets each key once.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    position: usize,
    pub has_params: bool,
}

impl Signature {
    /// Nodes live for `'t`, and other borrows for `call`.
    pub fn args(self, call: &TokenStream) -> TokenStream {
        let name = self.name("Args");
        if self.has_params { quote!(#name<'t, #call>) } else { quote!(()) }
    }

    pub fn yielded(self) -> Ident {
        self.name("Yield")
    }

    pub fn out(self) -> Ident {
        self.name("Out")
    }

    pub fn types(self) -> Ident {
        self.name("TYPES")
    }

    /// What readers pass and get, with the lifetimes left to be inferred.
    pub fn passed(self) -> TokenStream {
        let (args, out) = (self.name("Args"), self.out());
        if self.has_params { quote!(#args, #out) } else { quote!((), #out) }
    }

    fn name(self, part: &str) -> Ident {
        format_ident!("__{part}{}", self.position)
    }
}

impl Emitter<'_, '_> {
    pub(super) fn signature(&self, attribute: usize) -> Signature {
        self.signatures.of(self.model.attributes[attribute].written)
    }

    /// The `Types` of each signature.
    pub(super) fn all_types(&self) -> impl Iterator<Item = Ident> {
        (0..self.signatures.all.len()).map(|position| Signature { position, has_params: false }.types())
    }

    /// For each signature that has caches, a type that is `Send` if they are.
    pub(super) fn all_kept(&self) -> impl Iterator<Item = TokenStream> {
        let cached = self.signatures.all.iter().filter(|origin| origin.syntax.caching != Caching::Uncached);
        cached.map(|Origin { first: Item { class, key, .. }, .. }| quote!(__rt::Kept<#class, #key>))
    }

    /// The runtime's type for the result of an attribute.
    pub(super) fn delivered(&self, attribute: usize) -> TokenStream {
        let Item { class, key, .. } = self.signatures.all[self.signature(attribute).position].first;
        quote!(__rt::Delivered<#class, #key>)
    }

    pub(super) fn signatures(&self, items: &mut Items) {
        for (position, &Origin { first: Item { class, key, .. }, syntax }) in
            self.signatures.all.iter().enumerate()
        {
            let signature = Signature { position, has_params: !syntax.params.is_empty() };
            let (args, yielded, out, types) =
                (signature.name("Args"), signature.yielded(), signature.out(), signature.types());
            let args =
                signature.has_params.then(|| quote!(type #args<'t, 'a> = __rt::Args<'t, 'a, #class, #key>;));
            items.push(quote! {
                #args
                type #yielded<'t> = __rt::Yield<'t, #class, #key>;
                type #out<'t> = __rt::Out<'t, #class, #key>;
                const #types: __rt::Types = <#class as __rt::Declares<#key>>::TYPES;
            });
        }
        for &(class, hash) in &self.signatures.fingerprints {
            let class = self.class(class);
            items.push(quote!(impl __rt::Woven<#hash> for #class {}));
        }
        self.heads(items);
        self.comparisons(items);
        self.nta_types(items);
    }

    /// Gives a signature to each class that has an equation or takes contributions, unless the macro does.
    fn heads(&self, items: &mut Items) {
        let model = self.model;
        let equations = model
            .equations
            .iter()
            .filter(|it| !self.signatures.by_item.contains_key(&ptr::from_ref(it.written.item)));
        let needs = equations
            .map(|it| (it.written.class, it.attribute))
            .chain(model.contributions.iter().map(|it| (it.host, it.attribute)));
        let mut heads: BTreeMap<(ClassId, u64), usize> =
            needs.map(|(class, id)| ((class, model.attributes[id].written.item.key), id)).collect();
        for Origin { first, .. } in &self.signatures.all {
            self.classes.find(&first.class.to_string()).and_then(|class| heads.remove(&(class, first.key)));
        }
        for ((class, key), attribute) in heads {
            let (class, signature) = (self.class(class), self.signature(attribute));
            let (args, yielded, bound) = (
                signature.args(&quote!('a)),
                signature.yielded(),
                signature.has_params.then(|| quote!(: 'a)),
            );
            items.push(quote!(impl<'t #bound, 'a> __rt::Typed<'t, 'a, #key> for #class { type Args = #args; type Yield = #yielded<'t>; }));
        }
    }

    /// Has rustc confirm that the type of each NTA is what its words were taken for.
    fn nta_types(&self, items: &mut Items) {
        let mut confirmed = BTreeSet::new();
        for (id, attribute) in self.model.attributes.iter().enumerate() {
            let (signature, content) =
                (self.signature(id), attribute.component.map(|it| &self.classes[it].content));
            let Some(&Content::Children(count, class)) = content else { continue };
            if confirmed.insert(signature.position) {
                let (name, out, nodes) =
                    (signature.name("nta"), signature.out(), self.nodes(count, class, &quote!('t)));
                items.comment(&format!(
                    "The names in the type of the NTA at {} must have their usual meaning.",
                    self.location(attribute.written)
                ));
                items.push(quote!(fn #name<'t>(it: *mut #out<'t>) -> *mut #nodes { it }));
            }
        }
    }

    /// Has rustc confirm that declarations which share equations have the same types.
    fn comparisons(&self, items: &mut Items) {
        let mut compared = BTreeSet::new();
        for pair in &self.model.alike {
            let signatures = pair.map(|it| self.signatures.of(it));
            if signatures[0].position == signatures[1].position
                || !compared.insert(signatures.map(|it| it.position))
            {
                continue;
            }
            let [one, other] = signatures.map(|signature| {
                let (args, yielded, out) =
                    (signature.args(&quote!('a)), signature.yielded(), signature.out());
                quote!(*mut (#args, #yielded<'t>, #out<'t>))
            });
            let (name, [first, second]) =
                (format_ident!("__alike{}", compared.len()), pair.map(|it| self.location(it)));
            items.comment(&format!("The declarations at {first} and {second} must have the same types."));
            items.push(quote!(fn #name<'t: 'a, 'a>(it: #one) -> #other { it }));
        }
    }
}
