//! The classes of a grammar that has only a syntax, and the rules that build them.
//!
//! A production is `P ::= Items:ASTNode*`. A token is a `Token ::= <Text>`, of a class of its own if it has a name.

use std::collections::{BTreeMap, BTreeSet};

use ag_parser::{Kind, Role};

use super::definition::{Definition, Symbol};
use super::yields::Yields;
use crate::diagnostic::Diagnostic;
use crate::model::Classes;
use crate::source::Span;
use crate::syntax::concrete::{Alternative, Associativity, Atom, Descriptor, Expr, Form, Rule};
use crate::syntax::grammar::{self, Class, Component, Count, File, Marks, Name};

const TOKEN: &str = "Token";
const COMMENT: &str = "Comment";
const ROOT: &str = "Root";

/// The classes so far, each with its superclass if it is one of tokens.
struct Declared<'d> {
    prefix: String,
    classes: BTreeMap<String, (Span, Option<String>)>,
    errors: &'d mut Vec<Diagnostic>,
}

impl Declared<'_> {
    /// Declares a class, and returns its name with the prefix.
    fn add(&mut self, name: &str, span: Span, base: Option<String>) -> String {
        let name = format!("{}{name}", self.prefix);
        let (first, other) = self.classes.entry(name.clone()).or_insert((span, base.clone()));
        if *other != base {
            let error = Diagnostic::new(span, format!("the default tree has another class `{name}`"));
            self.errors.push(error.related(*first, "it comes of this").help("rename one of them"));
        }
        name
    }

    fn production(&mut self, descriptor: &mut Descriptor) {
        if let Some(Name { text, span }) = descriptor.class() {
            descriptor.name.text = self.add(text, *span, None);
        }
    }
}

impl Definition {
    pub(super) fn default_tree(&mut self, errors: &mut Vec<Diagnostic>) -> File {
        let mut declared =
            Declared { prefix: self.settings.node_prefix.clone(), classes: BTreeMap::new(), errors };
        self.token_classes(&mut declared);
        let mut types = Vec::new();
        for number in 0..self.rules.len() {
            let (mut alternatives, rule) = (self.rules[number].alternatives.clone(), &self.rules[number]);
            let least = if self.settings.smart_node_creation && !self.is_root(number) { 2 } else { 0 };
            let own =
                Descriptor { counts: least..=u32::MAX, ..Descriptor::new(&rule.name.text, rule.name.span) };
            let usual = rule.descriptor.clone().or((!self.settings.node_default_void).then_some(own));
            types.extend(
                usual.as_ref().filter(|it| it.is_type()).map(|it| (number, it.name.text == "interface")),
            );
            for Alternative { body, descriptor, .. } in &mut alternatives {
                self.shape(body, &mut declared);
                *descriptor = descriptor.take().or_else(|| usual.clone().filter(|it| !it.is_type()));
                descriptor.iter_mut().for_each(|descriptor| declared.production(descriptor));
            }
            self.rules[number].alternatives = alternatives;
        }
        for position in 0..self.starts.len() {
            self.add_root(position, &mut declared);
        }
        self.rules.iter_mut().for_each(|rule| rule.descriptor = None);
        let mut file = File::default();
        for (text, (span, base)) in declared.classes {
            let name = |text: &str| Name { text: text.into(), span };
            let own = |text, form| vec![Component { name: name(text), form, marks: Marks::default() }];
            let components = match base.as_deref() {
                None => own("Items", grammar::Form::Children(Count::List, name("ASTNode"))),
                Some("") => own("Text", grammar::Form::Token(None)),
                Some(_) => Vec::new(),
            };
            let base = base.filter(|base| !base.is_empty()).map(|base| name(&base));
            file.classes.push(Class { base, ..Class::concrete(name(&text), components) });
        }
        if !types.is_empty() {
            self.add_types(&types, &mut file, errors);
        }
        file
    }

    /// Gives each kind of token the descriptor of the node that it is, if it is one.
    fn token_classes(&mut self, declared: &mut Declared<'_>) {
        let first = self.rules[0].name.span;
        let top = declared.add(TOKEN, first, Some(String::new()));
        for token in &mut self.vocabulary.kinds {
            let is_node = match token.role {
                Role::Token => self.settings.tokens_are_nodes,
                Role::Comment => self.settings.unparsed_tokens_are_nodes,
                Role::Skip => false,
            };
            let (span, group) = (token.span.unwrap_or(first), token.descriptor.take());
            let mut class = "void".to_owned();
            if is_node && group.as_ref().is_none_or(|it| it.class().is_some()) {
                let comment = (token.role == Role::Comment).then_some(COMMENT);
                let names = comment.into_iter().chain(group.as_ref().map(|it| &*it.name.text));
                let names = names.chain(token.is_named.then_some(&*token.name));
                class = names.fold(top.clone(), |base, name| declared.add(name, span, Some(base)));
            }
            token.descriptor = Some(Descriptor::new(class, span));
        }
    }

    /// Whether a rule is only ever a whole text.
    fn is_root(&self, rule: usize) -> bool {
        self.starts.iter().any(|&(_, start)| start == rule)
            && !(0..self.rules.len()).any(|user| self.uses(user, rule))
    }

    /// Puts a node round a start rule, unless that always builds one of its own round the whole text.
    fn add_root(&mut self, position: usize, declared: &mut Declared<'_>) {
        let (Name { span, .. }, rule) = self.starts[position];
        let is_built = |it: &Descriptor| it.class().is_some() && it.counts == Descriptor::ALWAYS;
        let mut descriptors = self.rules[rule].alternatives.iter().map(|it| it.descriptor.as_ref());
        if self.is_root(rule) && descriptors.all(|it| it.is_some_and(is_built)) {
            return;
        }
        let name = self.rules[rule].name.clone();
        let body = Expr { span, form: Form::Atom(Atom::Name(name.text.clone())) };
        let descriptor = Some(Descriptor::new(declared.add(ROOT, span, None), span));
        let (alternatives, levels) =
            (vec![Alternative { body, descriptor, level: 0 }], vec![Associativity::Left]);
        self.starts[position].1 = self.rules.len();
        self.rules.push(Rule {
            name,
            label: None,
            descriptor: None,
            is_extension: false,
            alternatives,
            levels,
        });
    }

    fn token_class(&self, kind: Kind) -> &Descriptor {
        self.vocabulary[kind].descriptor.as_ref().expect("each token has been given one")
    }

    fn shape(&self, expr: &mut Expr, declared: &mut Declared<'_>) {
        match &mut expr.form {
            Form::Atom(atom) => {
                if let Symbol::Token(kind) = self.symbol(atom) {
                    expr.wrap(self.token_class(kind).clone());
                }
                return;
            }
            Form::Node(descriptor, body)
                if descriptor.class().is_none() && matches!(body.form, Form::Atom(_)) =>
            {
                return;
            }
            Form::Node(descriptor, _) => declared.production(descriptor),
            Form::Capture(Name { span, .. }, _) | Form::Convert(Name { span, .. }, _) => {
                declared.errors.push(
                    Diagnostic::new(*span, "the default tree has no components to fill")
                        .help("declare the classes in an `.ast` file of this grammar"),
                )
            }
            _ => {}
        }
        expr.parts_mut().iter_mut().for_each(|part| self.shape(part, declared));
    }

    /// Declares each of these rules as the sum of the classes that it can yield, apart from punctuation.
    fn add_types(
        &mut self,
        types: &[(usize, bool)],
        file: &mut File,
        errors: &mut Vec<Diagnostic>,
    ) -> Option<()> {
        let classes = Classes::new(std::slice::from_ref(file), &[], errors).filter(|_| errors.is_empty())?;
        self.apply_descriptors(&classes, errors);
        let yields = errors.is_empty().then(|| Yields::new(self, &classes, errors))??;
        let prefixed = |text: &str| format!("{}{text}", self.settings.node_prefix);
        let members = Vec::from_iter(types.iter().map(|&(rule, _)| {
            let names = yields.rule(rule).classes.iter().map(|&class| classes[class].name.clone());
            BTreeSet::from_iter(names.filter(|name| *name != prefixed(TOKEN)))
        }));
        for (&(rule, is_interface), own) in types.iter().zip(&members) {
            let Name { text, span } = &self.rules[rule].name;
            if own.is_empty() {
                errors.push(Diagnostic::new(
                    *span,
                    format!("`{text}` yields no node, so it cannot be their type"),
                ));
            }
            let is_part = |&(&(_, is_other), other): &(&(usize, bool), &BTreeSet<_>)| {
                other.len() < own.len() && other.is_subset(own) && (is_interface || !is_other)
            };
            let parts = types
                .iter()
                .zip(&members)
                .filter(is_part)
                .map(|(it, _)| prefixed(&self.rules[it.0].name.text));
            let name = |text| Name { text, span: *span };
            let all = own.iter().cloned().chain(parts).map(name).collect();
            let list = if is_interface { &mut file.interfaces } else { &mut file.classes };
            list.push(Class::sum(name(prefixed(text)), all));
        }
        Some(())
    }
}
