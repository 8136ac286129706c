//! Numbers the kinds of token: the predefined ones, those that are declared, and those that rules spell out.

use std::collections::BTreeMap;
use std::ops::Index;

use ag_parser::{END, Kind, MISSING, Role};

use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::concrete::{Atom, Descriptor, Form, Syntax};
use crate::syntax::grammar::Name;

const MOST_KINDS: usize = 4000;

pub struct TokenKind {
    /// Its own name, or else its text or its regular expression.
    pub name: String,
    /// What messages call it.
    pub shown: String,
    pub role: Role,
    pub pattern: Option<Atom>,
    pub hook: Option<Name>,
    /// A literal that another token would match too.
    pub is_keyword: bool,
    /// The predefined ones have none.
    pub(super) span: Option<Span>,
    pub(super) is_named: bool,
    pub(super) descriptor: Option<Descriptor>,
    pub(super) conversion: Option<Name>,
    /// The contextual keywords that it takes too.
    pub(super) also: Vec<Kind>,
}

pub(super) struct Vocabulary {
    pub kinds: Vec<TokenKind>,
    by_atom: BTreeMap<Atom, Kind>,
}

impl TokenKind {
    fn new(name: &str, shown: String) -> Self {
        let (pattern, hook, span, descriptor, conversion, also) = Default::default();
        let (name, role, is_keyword, is_named) = (name.into(), Role::Token, false, false);
        Self { name, shown, role, pattern, hook, is_keyword, span, is_named, descriptor, conversion, also }
    }

    fn unnamed(atom: &Atom, span: Span) -> Self {
        let (Atom::Literal(text) | Atom::Regex(text) | Atom::Name(text)) = atom;
        let shown = match atom {
            Atom::Regex(_) => format!("/{text}/"),
            _ if text.contains(char::is_control) => format!("`{}`", text.escape_debug()),
            Atom::Literal(_) => format!("`{text}`"),
            Atom::Name(_) => text.clone(),
        };
        Self { pattern: Some(atom.clone()), span: Some(span), ..Self::new(text, shown) }
    }
}

impl Vocabulary {
    pub fn new(syntax: &Syntax, errors: &mut Vec<Diagnostic>) -> Self {
        let kinds = ["EOF", "MISSING", ""].map(|name| TokenKind::new(name, "the end of the text".into()));
        let by_atom =
            [("EOF", END), ("MISSING", MISSING)].map(|(name, kind)| (Atom::Name(name.into()), kind));
        let mut this = Self { kinds: kinds.into(), by_atom: by_atom.into() };
        for token in &syntax.tokens {
            let name = token.name.as_ref().map(|name| Atom::Name(name.text.clone()));
            let literal = token.pattern.as_ref().filter(|it| matches!(it, Atom::Literal(_)));
            let spelt = |atom: Option<&Atom>| atom.map(|atom| TokenKind::unnamed(atom, token.span));
            let mut kind = spelt(name.as_ref().or(token.pattern.as_ref())).expect("it has one of the two");
            kind.shown = token.label.clone().or(spelt(literal).map(|it| it.shown)).unwrap_or(kind.shown);
            (kind.role, kind.pattern, kind.is_named) = (token.role, token.pattern.clone(), name.is_some());
            (kind.hook, kind.conversion) = (token.hook.clone(), token.conversion.clone());
            kind.descriptor.clone_from(&token.descriptor);
            this.add(kind, name.iter().chain(&token.pattern), errors);
        }
        for alternative in syntax.rules.iter().flat_map(|rule| &rule.alternatives) {
            alternative.body.walk(&mut |expr| {
                if let Form::Atom(atom @ (Atom::Literal(_) | Atom::Regex(_))) = &expr.form
                    && this.find(atom).is_none()
                {
                    this.add(TokenKind::unnamed(atom, expr.span), [atom].into_iter(), errors);
                }
                true
            });
        }
        // A filter tells the kinds apart by their names.
        for token in this.kinds.iter_mut().filter(|token| token.pattern.is_some() && !token.is_named) {
            if this.by_atom.contains_key(&Atom::Name(token.name.clone())) {
                token.name = format!("\"{}\"", token.name);
            }
        }
        this
    }

    fn add<'a>(
        &mut self,
        kind: TokenKind,
        keys: impl Iterator<Item = &'a Atom>,
        errors: &mut Vec<Diagnostic>,
    ) {
        let span = kind.span.expect("it is written somewhere");
        if self.kinds.len() == MOST_KINDS {
            errors.push(Diagnostic::new(span, format!("a syntax has at most {MOST_KINDS} kinds of token")));
        }
        let number = self.kinds.len().min(MOST_KINDS) as Kind;
        for key in keys {
            let first = *self.by_atom.entry(key.clone()).or_insert(number);
            if let (Atom::Name(name), true) = (key, first != number) {
                let is_own = self[first].span.is_some();
                let message =
                    format!("the token `{name}` is {}", if is_own { "declared twice" } else { "predefined" });
                errors.push(Diagnostic::new(span, message).related(self[first].span, "first declared here"));
            }
        }
        self.kinds.extend((self.kinds.len() <= MOST_KINDS).then_some(kind));
    }

    pub fn find(&self, atom: &Atom) -> Option<Kind> {
        self.by_atom.get(atom).copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_atom.keys().filter_map(|atom| if let Atom::Name(name) = atom { Some(&**name) } else { None })
    }

    /// Whether this way to write a token yields its text. A literal is punctuation.
    pub fn is_kept(&self, atom: &Atom, kind: Kind) -> bool {
        let is_void = self[kind].descriptor.as_ref().is_some_and(|it| it.class().is_none());
        !matches!(atom, Atom::Literal(_)) && !matches!(kind, END | MISSING) && !is_void
    }
}

impl Index<Kind> for Vocabulary {
    type Output = TokenKind;

    fn index(&self, kind: Kind) -> &TokenKind {
        &self.kinds[usize::from(kind)]
    }
}
