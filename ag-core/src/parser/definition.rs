//! Joins the `.syntax` files of a grammar, and resolves their names.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ag_parser::{Kind, Role};

use super::automaton::Automaton;
use super::vocabulary::Vocabulary;
use crate::diagnostic::Diagnostic;
use crate::model::Classes;
use crate::syntax::concrete::{Atom, Descriptor, Expr, Form, Rule, Syntax};
use crate::syntax::grammar::{File, Name};

const MOST_RULES: usize = 10_000;
/// Later uses of unknown names are not looked at, as each costs a search for a suggestion.
const MOST_UNKNOWN: usize = 100;

pub struct Definition {
    pub(super) rules: Vec<Rule>,
    by_name: BTreeMap<String, usize>,
    pub(super) starts: Vec<(Name, usize)>,
    pub(super) vocabulary: Vocabulary,
    pub(super) automaton: Automaton,
    pub(super) filter: Option<Name>,
    pub(super) settings: Settings,
}

#[derive(Clone, Copy)]
pub(super) enum Symbol {
    Rule(usize),
    Token(Kind),
}

pub(super) struct Settings {
    pub default_tree: bool,
    pub ignore_case: bool,
    pub smart_node_creation: bool,
    pub node_default_void: bool,
    pub tokens_are_nodes: bool,
    pub unparsed_tokens_are_nodes: bool,
    pub node_prefix: String,
}

impl Definition {
    /// Takes the syntax out of `files`, and adds the classes of the default tree if that is wanted. It is `None` if
    /// there is no syntax, or after noting errors.
    pub fn new(files: &mut Vec<File>, errors: &mut Vec<Diagnostic>) -> Option<Self> {
        let (before, all) =
            (errors.len(), Vec::from_iter(files.iter_mut().filter_map(|it| it.syntax.take())));
        let (mut syntax, mut with_rules) = (Syntax::default(), 0);
        for file in all {
            with_rules += usize::from(file.rules.iter().any(|rule| !rule.is_extension));
            syntax.tokens.extend(file.tokens);
            syntax.rules.extend(file.rules);
            syntax.starts.extend(file.starts);
            syntax.contextual.extend(file.contextual);
            syntax.filters.extend(file.filters);
            syntax.settings.extend(file.settings);
        }
        if let Some(rule) = syntax.rules.get(MOST_RULES) {
            errors.push(Diagnostic::new(rule.name.span, format!("a syntax has at most {MOST_RULES} rules")));
            return None;
        }
        let settings = Settings::new(&syntax.settings, files.iter().all(|it| it.classes.is_empty()), errors);
        let mut vocabulary = Vocabulary::new(&syntax, errors);
        let (rules, by_name) = join(syntax.rules, &vocabulary, errors);
        let Some(first) = rules.first().map(|rule| rule.name.clone()) else {
            errors.extend(
                syntax.tokens.first().map(|it| Diagnostic::new(it.span, "there are tokens, but no rule")),
            );
            return None;
        };
        if syntax.starts.is_empty() && with_rules > 1 {
            let error = Diagnostic::new(first.span, "several files have rules, and none says where to start");
            errors.push(error.help(format!("add `start {};`", first.text)));
        }
        if let [first, second, ..] = &syntax.filters[..] {
            errors
                .push(Diagnostic::new(second.span, "there are two filters").related(first.span, "the first"));
        }
        let automaton = Automaton::new(&vocabulary.kinds, settings.ignore_case, errors);
        automaton.find_keywords(&mut vocabulary, &syntax.contextual, errors);
        let filter = syntax.filters.pop();
        let mut this = Self { rules, by_name, starts: Vec::new(), vocabulary, automaton, filter, settings };
        this.check_uses(errors);
        for name in if syntax.starts.is_empty() { vec![first] } else { syntax.starts } {
            match this.by_name.get(&name.text) {
                Some(&rule) if this.starts.iter().all(|it| it.1 != rule) => this.starts.push((name, rule)),
                Some(_) => {}
                None => errors.push(unknown_rule(&name, &this.by_name)),
            }
        }
        if errors.len() == before && this.settings.default_tree {
            let mut own = Vec::new();
            files.push(this.default_tree(&mut own));
            errors.append(&mut own);
        }
        (errors.len() == before).then_some(this)
    }

    fn find(&self, atom: &Atom) -> Option<Symbol> {
        let rule = if let Atom::Name(name) = atom { self.by_name.get(name) } else { None };
        rule.map(|&rule| Symbol::Rule(rule)).or_else(|| self.vocabulary.find(atom).map(Symbol::Token))
    }

    pub(super) fn symbol(&self, atom: &Atom) -> Symbol {
        self.find(atom).expect("names have been checked")
    }

    pub(super) fn bodies(&self, rule: usize) -> impl Iterator<Item = &Expr> {
        self.rules[rule].alternatives.iter().map(|alternative| &alternative.body)
    }

    /// Whether `user` mentions `rule`.
    pub(super) fn uses(&self, user: usize, rule: usize) -> bool {
        let mut is_found = false;
        for body in self.bodies(user) {
            body.walk(&mut |expr| {
                is_found |= matches!(&expr.form, Form::Atom(Atom::Name(name)) if self.by_name.get(name) == Some(&rule));
                true
            });
        }
        is_found
    }

    /// A routine that is no rule is not.
    pub(super) fn is_recursive(&self, routine: usize) -> bool {
        routine < self.rules.len() && self.uses(routine, routine)
    }

    fn check_uses(&self, errors: &mut Vec<Diagnostic>) {
        let most = errors.len() + MOST_UNKNOWN;
        let mut check = |expr: &Expr| {
            let Form::Atom(atom) = &expr.form else { return true };
            let error = match (self.find(atom), atom) {
                (None, Atom::Name(name)) if errors.len() < most => {
                    let known = self.by_name.keys().map(String::as_str).chain(self.vocabulary.names());
                    Diagnostic::new(expr.span, format!("there is no rule or token `{name}`"))
                        .help(format!("a keyword is written in quotes, as \"{name}\""))
                        .suggest(name, known)
                }
                (Some(Symbol::Token(kind)), _) => match &self.vocabulary[kind] {
                    token if token.role != Role::Token => {
                        Diagnostic::new(expr.span, "this is skipped, so no rule can match it")
                            .related(token.span, "declared here")
                    }
                    token if token.pattern.is_none() && token.span.is_some() && self.filter.is_none() => {
                        Diagnostic::new(
                            expr.span,
                            "this token has no pattern, and there is no `filter` to make it",
                        )
                    }
                    _ => return true,
                },
                _ => return true,
            };
            errors.push(error);
            true
        };
        (0..self.rules.len()).flat_map(|rule| self.bodies(rule)).for_each(|body| body.walk(&mut check));
    }

    /// Makes each alternative the body of the node that it builds: its own, its rule's, or that of the class which its
    /// rule is named as.
    pub(super) fn apply_descriptors(&mut self, classes: &Classes, errors: &mut Vec<Diagnostic>) {
        for rule in &mut self.rules {
            let is_class = !self.settings.default_tree
                && classes.named(&rule.name.text).is_some_and(|class| classes[class].number.is_some());
            let implied = is_class.then(|| Descriptor::new(&rule.name.text, rule.name.span));
            let usual = rule.descriptor.take().or(implied);
            for alternative in &mut rule.alternatives {
                let descriptor = alternative.descriptor.take().or_else(|| usual.clone());
                descriptor
                    .into_iter()
                    .filter(|it| it.name.text != "void")
                    .for_each(|it| alternative.body.wrap(it));
            }
        }
        let mut check = |expr: &Expr| {
            let Form::Node(descriptor, _) = &expr.form else { return true };
            let Name { text, span } = &descriptor.name;
            errors.extend(match descriptor.class().map(|name| classes.named(&name.text)) {
                None if descriptor.is_type() => Some(
                    Diagnostic::new(*span, format!("`#{text}` is only for a rule of the default tree"))
                        .help("with an abstract grammar, a rule that builds no node needs no mark"),
                ),
                Some(None) => Some(classes.unknown(*span, text)),
                Some(Some(class)) if classes[class].number.is_none() => Some(
                    Diagnostic::new(*span, format!("`{text}` is abstract, so no rule can build one"))
                        .related(classes[class].span, "declared here"),
                ),
                _ => None,
            });
            true
        };
        (0..self.rules.len()).flat_map(|rule| self.bodies(rule)).for_each(|body| body.walk(&mut check));
    }
}

fn unknown_rule(Name { text, span }: &Name, known: &BTreeMap<String, usize>) -> Diagnostic {
    Diagnostic::new(*span, format!("there is no rule `{text}`"))
        .suggest(text, known.keys().map(String::as_str))
}

/// The rules with their extensions, and their numbers by name.
fn join(
    written: Vec<Rule>,
    vocabulary: &Vocabulary,
    errors: &mut Vec<Diagnostic>,
) -> (Vec<Rule>, BTreeMap<String, usize>) {
    let (extensions, mut rules): (Vec<Rule>, Vec<Rule>) = written.into_iter().partition(|it| it.is_extension);
    let mut by_name = BTreeMap::<String, usize>::new();
    for (number, Rule { name, .. }) in rules.iter().enumerate() {
        if let Some(kind) = vocabulary.find(&Atom::Name(name.text.clone())) {
            let error = Diagnostic::new(name.span, format!("`{}` is the name of a token", name.text));
            errors.push(error.related(vocabulary[kind].span, "declared here"));
        }
        match by_name.entry(name.text.clone()) {
            Entry::Vacant(entry) => _ = entry.insert(number),
            Entry::Occupied(first) => errors.push(
                Diagnostic::new(name.span, format!("the rule `{}` is declared twice", name.text))
                    .related(rules[*first.get()].name.span, "first declared here")
                    .help("`|=` adds alternatives to a rule"),
            ),
        }
    }
    // Added alternatives are tried first, so that they can be special cases of the others.
    for mut extension in extensions.into_iter().rev() {
        let Some(&number) = by_name.get(&extension.name.text) else {
            errors.push(unknown_rule(&extension.name, &by_name));
            continue;
        };
        if extension.levels.len() > 1 || extension.label.is_some() {
            errors
                .push(Diagnostic::new(extension.name.span, "`|=` adds no label and no level of precedence"));
        }
        for alternative in &mut extension.alternatives {
            alternative.descriptor = alternative.descriptor.take().or_else(|| extension.descriptor.clone());
        }
        rules[number].alternatives.splice(..0, extension.alternatives);
    }
    (rules, by_name)
}

impl Settings {
    fn new(written: &[(Name, Name)], has_no_classes: bool, errors: &mut Vec<Diagnostic>) -> Self {
        let mut this = Self {
            default_tree: has_no_classes,
            ignore_case: false,
            smart_node_creation: true,
            node_default_void: false,
            tokens_are_nodes: true,
            unparsed_tokens_are_nodes: false,
            node_prefix: String::new(),
        };
        let mut flags = [
            ("default_tree", &mut this.default_tree),
            ("ignore_case", &mut this.ignore_case),
            ("smart_node_creation", &mut this.smart_node_creation),
            ("node_default_void", &mut this.node_default_void),
            ("tokens_are_nodes", &mut this.tokens_are_nodes),
            ("unparsed_tokens_are_nodes", &mut this.unparsed_tokens_are_nodes),
        ];
        let (mut seen, mut for_default_tree) = (BTreeMap::new(), None);
        for (name, value) in written {
            let key = name.text.to_lowercase();
            for_default_tree = for_default_tree.or(key.contains("node").then_some(name));
            errors.extend(match (flags.iter_mut().find(|(known, _)| *known == key), value.text.parse()) {
                (Some((_, flag)), Ok(is_set)) => {
                    **flag = is_set;
                    None
                }
                (Some(_), Err(_)) => Some(Diagnostic::new(value.span, "expected `true` or `false`")),
                (None, _) if key == "node_prefix" => {
                    this.node_prefix.clone_from(&value.text);
                    None
                }
                (None, _) => Some(
                    Diagnostic::new(name.span, format!("there is no setting `{}`", name.text))
                        .suggest(&key, flags.iter().map(|it| it.0).chain(["node_prefix"])),
                ),
            });
            errors.extend(seen.insert(key, name.span).map(|first| {
                Diagnostic::new(name.span, format!("`{}` is set twice", name.text))
                    .related(first, "first set here")
            }));
        }
        errors.extend(for_default_tree.filter(|_| !this.default_tree).map(|Name { text, span }| {
            Diagnostic::new(
                *span,
                format!("`{text}` shapes the default tree, but the rules build declared classes"),
            )
            .help("`set default_tree = true;` gives the default tree beside those classes")
        }));
        this
    }
}
