//! The methods of a class: accessors, setters, counts, and what it has from types that `Deref` does not reach.

use std::collections::BTreeSet;

use ag_core::model::{ClassId, Classes, ComponentId, Content, TokenType};
use ag_core::names;
use ag_core::syntax::grammar::Count;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::{Emitter, Items, exhaustive, ident, pattern};

/// One of the associated functions that change a component.
struct Setter {
    name: String,
    doc: &'static str,
    value: Option<TokenStream>,
    result: TokenStream,
    /// It may use `tree`, `id` and `value`.
    body: TokenStream,
}

impl Emitter<'_, '_> {
    pub(super) fn members(&self, class: ClassId, items: &mut Items) {
        let (members, mut names) = (&self.plan.members[class.0], BTreeSet::new());
        let accessors = members.accessors.iter().map(|&component| self.accessor(component));
        // Every class has the span, and one setter serves all.
        let settable = self.classes[class]
            .components
            .iter()
            .filter(|&&it| Some(it) != self.classes.span || class == Classes::TOP);
        let setters = settable.flat_map(|&component| self.setters(component));
        let setters = setters.filter(|setter| names.insert(setter.name.clone()));
        let setters = setters.filter_map(|setter| self.setter(class, &setter, &setter.body));
        let shared = members.shared.iter().map(|components| self.shared(class, components));
        let forwarded = members.forwarded.iter().map(|&attribute| self.forwarded(attribute));
        let counts = self.classes[class]
            .supertypes
            .iter()
            .any(|&it| self.classes[it].is_counted)
            .then(|| self.counts(class));
        accessors
            .chain(setters)
            .chain(shared)
            .chain(forwarded)
            .chain(counts)
            .for_each(|member| items.on(class, member));
        self.elements(class).into_iter().for_each(|elements| items.push(elements));
    }

    /// The concrete classes in which a component is an NTA.
    fn computing(&self, id: ComponentId) -> Vec<ClassId> {
        self.classes
            .concrete(self.classes[id].owner)
            .filter(|&class| self.classes[class].computed.contains(&id))
            .collect()
    }

    fn accessor(&self, id: ComponentId) -> TokenStream {
        let (component, node) = (&self.classes[id], quote!(__rt::raw(self)));
        let (method, (result, mut value)) = (ident(&component.rust), self.view(id, &node));
        let ntas = self.computing(id).into_iter().map(|class| {
            let (classes, class) = (pattern(&self.numbers(&[class])), self.nta_host(class, id));
            (classes, quote!(#class::#method(__rt::down(#node))))
        });
        let ntas: Vec<_> = ntas.collect();
        if !ntas.is_empty() {
            value =
                exhaustive(&quote!(#node.class()), ntas.into_iter().chain([(quote!(_), value)]).collect());
        }
        let doc = match &component.content {
            Content::Children(Count::One, _) => "A child.",
            Content::Children(Count::Optional, _) => "An optional child.",
            Content::Children(Count::List, _) => "A list of children.",
            Content::Token(TokenType::Reference(_)) => {
                "A reference, unless it is not set or its target is not in the tree."
            }
            Content::Token(TokenType::Span) => "Where the node is in its source.",
            Content::Token(_) => "A token.",
        };
        quote!(#[doc = #doc] #[inline] pub fn #method(&self) -> #result { #value })
    }

    /// The class at or above `class` that declares a component as an attribute.
    fn nta_host(&self, class: ClassId, id: ComponentId) -> Ident {
        self.class(
            self.classes
                .bases(class)
                .filter(|&base| self.classes[base].computed.contains(&id))
                .last()
                .unwrap_or(class),
        )
    }

    fn setters(&self, id: ComponentId) -> Vec<Setter> {
        let component = &self.classes[id];
        let (owner, storage, offset) =
            (self.class(component.owner), self.storage(id), Self::offset_function(id));
        let (computing, is_source) = (self.numbers(&self.computing(id)), component.marks.is_source);
        let refusal = (!computing.is_empty()).then(|| {
            let (classes, name) = (pattern(&computing), format!("`{}`", component.rust));
            quote!(if let #classes = __rt::class_of(id.erase()) { __rt::refuse_nta(#name) })
        });
        let field = quote!((__rt::trusted!({ #refusal __rt::Field::<#owner, #storage>::new(#offset()) })));
        let target = quote!(tree, id.erase());
        let keyword =
            component.rust.strip_suffix('_').filter(|stem| names::identifier(stem) == component.rust);
        let stem = keyword.unwrap_or(&component.rust);
        let (input, stored) = self.input(id, &quote!(value));
        let set = |doc, body| Setter {
            name: format!("set_{stem}"),
            doc,
            value: Some(input.clone()),
            result: quote!(()),
            body,
        };
        let lend = |doc, result, body| Setter { name: format!("{stem}_mut"), doc, value: None, result, body };
        match &component.content {
            &Content::Children(Count::List, element) => {
                let element = self.class(element);
                vec![lend(
                    "Edits the list.",
                    quote!(::ag_runtime::ListMut<'_, #element>),
                    quote!(#field.list(#target)),
                )]
            }
            Content::Children(..) => {
                vec![set("Replaces the child, and deletes the old one.", quote!(#field.set(#target, value)))]
            }
            Content::Token(ty) => {
                let (token, owned) = (quote!(#field.token(#target, #is_source)), self.stored(ty));
                let set = set("Replaces the token.", quote!(#field.set(#target, #is_source, #stored)));
                match ty {
                    TokenType::Text
                    | TokenType::Symbol
                    | TokenType::Span
                    | TokenType::Primitive(_)
                    | TokenType::Reference(_) => vec![set],
                    _ => vec![
                        set,
                        lend(
                            "Lends the token out for change, which counts as one edit.",
                            quote!(&mut #owned),
                            token,
                        ),
                    ],
                }
            }
        }
    }

    fn setter(
        &self,
        class: ClassId,
        Setter { name, doc, value, result, .. }: &Setter,
        body: &TokenStream,
    ) -> Option<TokenStream> {
        let value = value.iter();
        self.unless_taken(class, name, |name| {
            quote! {
                #[doc = #doc]
                #[inline]
                #[track_caller]
                pub fn #name(tree: &mut ::ag_runtime::Tree<ASTNode>, id: ::ag_runtime::Id<impl ::ag_runtime::Is<Self>> #(, value: #value)*) -> #result {
                    #body
                }
            }
        })
    }

    /// The accessor and the setters of a component that each member of a sum type has for itself.
    fn shared(&self, class: ClassId, components: &[ComponentId]) -> TokenStream {
        let dispatch = |scrutinee: TokenStream, call: &dyn Fn(Ident) -> TokenStream| {
            let arms = self
                .classes
                .concrete(class)
                .map(|member| (pattern(&[self.classes.number(member)]), call(self.class(member))));
            exhaustive(&scrutinee, arms.collect())
        };
        let (result, _) = self.view(components[0], &quote!());
        let method = ident(&self.classes[components[0]].rust);
        let read = |member| quote!(__rt::down::<#member>(__rt::raw(self)).#method());
        let value = dispatch(quote!(__rt::raw(self).class()), &read);
        let accessor = quote! {
            #[doc = "A component of every alternative."]
            #[inline]
            pub fn #method(&self) -> #result { #value }
        };
        let is_free = |setter: &Setter| {
            self.classes.concrete(class).all(|it| !self.plan.members[it.0].taken.contains(&setter.name))
        };
        let setters = self.setters(components[0]).into_iter().filter(is_free).filter_map(|setter| {
            let (name, value) = (ident(&setter.name), setter.value.as_ref().map(|_| quote!(value)));
            let call = |member| quote!(#member::#name(tree, __rt::narrow::<#member>(id.erase()), #value));
            self.setter(class, &setter, &dispatch(quote!(__rt::class_of(id.erase())), &call))
        });
        quote!(#accessor #(#setters)*)
    }

    fn forwarded(&self, id: usize) -> TokenStream {
        let (attribute, signature) = (&self.model.attributes[id], self.signature(id));
        let (name, class) = (&attribute.written.item.name, self.class(attribute.written.class));
        let params: Vec<Ident> =
            (0..attribute.syntax.params.len()).map(|position| format_ident!("__{position}")).collect();
        let lists = std::iter::successors(Some(signature.args(&quote!('a))), |list| {
            Some(quote!(<#list as __rt::Pair>::Rest))
        });
        let (lists, out) = (lists.take(params.len()), signature.out());
        let doc = format!("See [`{class}::{name}`].");
        quote! {
            #[doc = #doc]
            #[inline]
            pub fn #name<'t: 'a, 'a>(&'t self #(, #params: <#lists as __rt::Pair>::First)*) -> #out<'t> {
                #class::#name(__rt::up::<Self, #class>(self) #(, #params)*)
            }
        }
    }

    fn counts(&self, class: ClassId) -> TokenStream {
        let methods = [
            (
                "modification_count",
                "How many edits there have been at or below this node. It wraps.",
                quote!(semantic.wrapping_add(source)),
            ),
            (
                "semantic_modification_count",
                "Those of them that were not to source information.",
                quote!(semantic),
            ),
            ("source_modification_count", "Those of them that were to source information.", quote!(source)),
        ];
        let methods = methods.into_iter().filter_map(|(name, doc, value)| {
            self.unless_taken(class, name, |name| {
                quote! {
                    #[doc = #doc]
                    pub fn #name(&self) -> ::core::primitive::u32 { let [semantic, source] = __rt::counts(__rt::raw(self)); #value }
                }
            })
        });
        methods.collect()
    }

    /// A named list, which is a node with just the list `items`, can be iterated over.
    fn elements(&self, class: ClassId) -> Option<TokenStream> {
        let [(list, Count::List, element)] = self.classes.children(class).collect::<Vec<_>>()[..] else {
            return None;
        };
        let (name, element, list) = (self.class(class), self.class(element), ident(&self.classes[list].rust));
        (list == "items").then(|| {
            quote! {
                impl<'t> ::core::iter::IntoIterator for &'t #name {
                    type Item = &'t #element;
                    type IntoIter = ::ag_runtime::ListIter<'t, #element>;
                    fn into_iter(self) -> Self::IntoIter { self.#list().iter() }
                }
            }
        })
    }
}
