//! The tables of a syntax, the constructor calls of its actions, and a function for each start rule.

use std::fmt::Debug;

use ag_core::model::{Content, TokenType};
use ag_core::names;
use ag_core::parser::{Action, Conversion, Input, Parser};
use ag_core::source::Span;
use ag_core::syntax::concrete::Atom;
use ag_core::syntax::grammar::{Count, Name};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::{Emitter, Items, ident, number, option};

impl Emitter<'_, '_> {
    pub(super) fn parser(&self, parser: &Parser, items: &mut Items) {
        items.push(self.syntax(parser));
        self.conversions(parser, items);
        let builder = self.free_name("Builder");
        for (number, action) in parser.actions.iter().enumerate() {
            let (name, constructor) =
                (action_function(number), ident(&self.classes[action.class].constructor));
            let inputs = action.inputs.iter().map(|input| self.argument(parser, input));
            items.push(quote! {
                #[inline]
                fn #name(__b: #builder<'_>, __parts: __rt::NodeParts<'_, '_, ASTNode>) -> ::ag_runtime::New<ASTNode> {
                    __b.#constructor(#(#inputs),*)
                }
            });
        }
        let (numbers, functions): (Vec<_>, Vec<_>) =
            (0..parser.actions.len()).map(|it| (number(it), action_function(it))).unzip();
        let run = super::instructions::run(&parser.code, parser.kinds.len());
        items.push(quote! {
            impl __rt::Parsed for ASTNode {
                const SYNTAX: &'static __rt::Syntax = &__SYNTAX;
                fn run(m: &mut __rt::Machine<'_, __rt::Building<'_, '_, Self>>, mut next: ::core::primitive::u16) -> ::core::primitive::bool {
                    #run
                }
                #[cfg_attr(not(debug_assertions), inline(always))]
                fn construct(b: #builder<'_>, action: ::core::primitive::u16, parts: __rt::NodeParts<'_, '_, Self>) -> ::ag_runtime::New<Self> {
                    match action { #(#numbers => #functions(b, parts),)* _ => ::core::unreachable!() }
                }
            }
        });
        items.push(self.entries(parser));
    }

    fn entries(&self, parser: &Parser) -> TokenStream {
        let (module, builder) = (self.free_name("parse"), self.free_name("Builder"));
        let (mut strict, mut recovering, mut taken) = (Vec::new(), Vec::new(), Vec::new());
        for ((rule, class), &address) in parser.entries.iter().zip(&parser.code.entries) {
            taken
                .push(names::first_free(names::method(&rule.text), |name| taken.iter().any(|it| it == name)));
            let (name, class) = (ident(&taken[taken.len() - 1]), self.class(*class));
            let source = quote!(source: impl ::core::convert::Into<::ag_runtime::Source>);
            let doc = format!("Parses all of `source` by the rule `{}`. The error is the first.", rule.text);
            strict.push(quote! {
                #[doc = #doc]
                pub fn #name(b: super::#builder<'_>, #source)
                    -> ::core::result::Result<::ag_runtime::New<super::#class>, ::ag_runtime::Diagnostic>
                {
                    super::__rt::parse_strictly(b, #address, source.into())
                }
            });
            let doc =
                format!("Parses all of `source` by the rule `{}`, and repairs what does not fit.", rule.text);
            recovering.push(quote! {
                #[doc = #doc]
                pub fn #name(b: super::super::#builder<'_>, #source)
                    -> (::core::option::Option<::ag_runtime::New<super::super::#class>>, ::std::vec::Vec<::ag_runtime::Diagnostic>)
                {
                    super::super::__rt::parse_recovering(b, #address, source.into())
                }
            });
        }
        quote! {
            /// A function for each start rule.
            pub mod #module {
                #(#strict)*
                /// The same, which go on after an error, and return a tree with all the errors.
                pub mod recovering { #(#recovering)* }
            }
        }
    }

    fn syntax(&self, parser: &Parser) -> TokenStream {
        let (lexicon, code) = (parser.automaton.lexicon(), &parser.code);
        let (columns, width, count) =
            (Literal::byte_string(lexicon.columns), number(lexicon.width), number(parser.kinds.len()));
        let (moves, targets) = (table(lexicon.moves), table(&code.targets));
        let (roles, ops, expected) =
            (table(lexicon.roles), table(&code.ops), code.expected.iter().map(|it| table(it)));
        let kinds = (0..).zip(&parser.kinds).map(|(kind, token)| {
            let (name, shown, is_keyword) = (&token.name, &token.shown, token.is_keyword);
            let literal = option(if let Some(Atom::Literal(text)) = &token.pattern { Some(quote!(#text)) } else { None });
            let action = parser.comments.iter().find(|it| it.0 == kind).map(|&(_, action)| debug(action));
            let action = option(action);
            quote!(__rt::KindInfo { name: #name, shown: #shown, literal: #literal, is_keyword: #is_keyword, action: #action })
        });
        let actions = parser.actions.iter().map(|Action { counts, inputs, .. }| {
            let conversion = inputs.iter().find_map(|input| input.conversions.first()).unwrap_or(&0);
            let counts = debug(counts);
            quote!(__rt::Action { counts: #counts, conversion: #conversion })
        });
        let hooks = parser.kinds.iter().enumerate().filter_map(|(kind, token)| {
            let (kind, hook) = (number(kind), path(token.hook.as_ref()?));
            Some(quote!(#kind => #hook(__opening, __rest),))
        });
        let (labels, filter, has_default_tree) =
            (&parser.labels, option(parser.filter.as_ref().map(path)), parser.has_default_tree);
        quote! {
            static __SYNTAX: __rt::Syntax = __rt::Syntax {
                lexicon: __rt::Lexicon {
                    columns: #columns, width: #width, moves: #moves,
                    roles: { use __rt::Role::*; #roles },
                },
                program: __rt::Program {
                    ops: { use __rt::{Op::*, Step::*}; #ops },
                    targets: #targets, kinds: #count, expected: &[#(#expected),*],
                },
                kinds: &[#(#kinds),*],
                labels: &[#(#labels),*],
                actions: &[#(#actions),*],
                hook: |__kind, __opening, __rest| match __kind { #(#hooks)* _ => ::core::option::Option::None },
                filter: #filter,
                has_default_tree: #has_default_tree,
            };
        }
    }

    fn argument(&self, parser: &Parser, input: &Input) -> TokenStream {
        let place = debug(input.place);
        let ty = match &self.classes[input.component].content {
            Content::Children(count, class) => {
                let class = self.class(*class);
                let nodes = quote!(__parts.nodes::<#class>(__rt::Place::#place));
                return match count {
                    Count::One => quote!(__rt::only(#nodes)),
                    Count::Optional => quote!(#nodes.next()),
                    Count::List => nodes,
                };
            }
            Content::Token(TokenType::Reference(_)) => return option(None),
            Content::Token(_) if input.conversions.is_empty() => {
                return quote!(::core::default::Default::default());
            }

            Content::Token(ty) => ty,
        };
        let element = ty.element().unwrap_or(ty);
        let arms = input
            .conversions
            .iter()
            .map(|&it| (debug(it), self.converted(element, it.into(), &parser.conversions[usize::from(it)])));
        let value = super::exhaustive(&quote!(__piece.conversion()), arms.collect());
        let value = match element {
            TokenType::Symbol => quote!(::ag_runtime::Symbol::new(&#value)),
            TokenType::Text if element != ty => quote!((#value).into_owned()),
            _ => value,
        };
        let values = quote!(__parts.at(__rt::Place::#place).map(|__piece| #value));
        match ty {
            TokenType::Optional(_) => quote!(#values.next()),
            _ if ty.is_bytes() || *ty == TokenType::Primitive("bool") => {
                quote!(#values.next().unwrap_or_default())
            }
            _ if element != ty => quote!(#values.collect()),
            _ => quote!(__rt::only(#values)),
        }
    }

    /// What `__piece` is as a value of `ty`; for a string or a symbol, a `Cow<str>`.
    fn converted(&self, ty: &TokenType, number: usize, conversion: &Conversion) -> TokenStream {
        let is_text = matches!(ty, TokenType::Text | TokenType::Symbol);
        let owned =
            if is_text { quote!(::std::borrow::Cow<'_, ::core::primitive::str>) } else { self.owned(ty) };
        match conversion {
            Conversion::None if is_text => quote!(__parts.texts.text(__piece)),
            Conversion::None if ty.is_bytes() => quote!(__parts.texts.bytes(__piece)),
            Conversion::None => {
                let name = ty.describe(self.classes);
                quote!(__parts.texts.parse::<#owned>(__piece, #name))
            }
            Conversion::Truth(value) => quote!(#value),
            Conversion::Function(Name { span, .. }) | Conversion::Constant(Name { span, .. }) => {
                let (name, into) = (
                    self.conversion_macro(number, *span),
                    is_text.then(|| quote!(::core::convert::From::from)).into_iter(),
                );
                quote!(#name!(__parts.texts, __piece, #owned #(, #into)*))
            }
        }
    }

    /// Puts the user's Rust in macros, as rustc names the macro that an error is in.
    fn conversions(&self, parser: &Parser, items: &mut Items) {
        for (number, conversion) in parser.conversions.iter().enumerate() {
            let (place, body) = match conversion {
                Conversion::None | Conversion::Truth(_) => continue,
                Conversion::Function(name) => {
                    let function = path(name);
                    (name.span, quote!($texts.convert::<$ty, _>($piece, |it| #function(it) $(.map($into))?)))
                }
                Conversion::Constant(Name { text, span }) => {
                    let code: TokenStream = text.parse().expect("the reader has lexed it");
                    (*span, quote!({ let it: $ty = $($into)?(#code); it }))
                }
            };
            let name = self.conversion_macro(number, place);
            items.push(quote!(macro_rules! #name { ($texts:expr, $piece:expr, $ty:ty $(, $into:path)?) => { #body } }));
        }
    }

    fn conversion_macro(&self, number: usize, place: Span) -> Ident {
        let source = &self.sources[place.file];
        let file = source.path.rsplit(['/', '\\']).next().unwrap_or_default();
        let file = file.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        format_ident!("__conversion{number}_in_{file}_line_{}", source.position(place.start).line)
    }
}

fn action_function(action: usize) -> Ident {
    format_ident!("__action{action}")
}

/// A path that is written for the module of the `grammar!`, as seen from the woven module within that.
fn path(Name { text, .. }: &Name) -> TokenStream {
    let outer = if text.starts_with("self::") || text.starts_with("super::") { "super::" } else { "" };
    format!("{outer}{}", text.trim_start_matches("self::")).parse().expect("it is made of names")
}

/// Plain data, whose `Debug` form is Rust.
pub(super) fn debug(value: impl Debug) -> TokenStream {
    format!("{value:?}").parse().expect("it is made of names, numbers and brackets")
}

fn table<T: Debug>(rows: &[T]) -> TokenStream {
    let rows = debug(rows);
    quote!(&#rows)
}
