//! The tables of random grammars, against a naive interpreter of the grammars themselves.

mod naive;

use ag_core::diagnostic::Diagnostic;
use ag_core::model::Classes;
use ag_core::parser::{Definition, Parser};
use ag_core::source::Sources;
use ag_core::syntax::grammar;
use ag_parser::{Machine, Program, Remedy, Sink, Step, Tokens};
use fastrand::Rng;

use self::naive::Grammar;

/// `AG_SEEDS=100000` makes a long run.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("AG_SEEDS").map_or(1500, |count| count.parse().unwrap())
}

struct Made {
    parser: Parser,
    classes: Classes,
}

/// The parser, or the errors.
fn make(syntax: &str) -> Result<Made, Vec<Diagnostic>> {
    let (mut sources, mut errors) = (Sources::default(), Vec::new());
    let file = sources.add("lang.syntax", syntax.as_bytes());
    let mut files = vec![grammar::parse(&sources, file, &mut errors)];
    let made = Definition::new(&mut files, &mut errors).and_then(|definition| {
        let classes = Classes::new(&files, &[], &mut errors)?;
        Some(Made { parser: Parser::new(definition, &classes, &mut errors)?, classes })
    });
    made.ok_or(errors)
}

/// Writes each node as its class and its children in parentheses.
struct Printer<'p> {
    made: &'p Made,
    texts: Vec<&'p str>,
    values: Vec<String>,
    marks: Vec<usize>,
}

impl Sink for Printer<'_> {
    fn take(&mut self, step: Step, position: u32) {
        match step {
            Step::Open => self.marks.push(self.values.len()),
            Step::Reopen => self.marks.push(self.values.len() - 1),
            Step::Leave => _ = self.marks.pop().unwrap(),
            Step::Leaf(_) => self.values.push(self.texts[position as usize - 1].into()),
            Step::Close(action) | Step::Wrap(action) => {
                let (mark, action) =
                    (self.marks.pop().unwrap(), &self.made.parser.actions[usize::from(action)]);
                if action.counts.contains(&((self.values.len() - mark) as u32)) {
                    let children = self.values.split_off(mark).join(" ");
                    self.values.push(format!("{}({children})", self.made.classes[action.class].name));
                }
                self.marks.extend(matches!(step, Step::Wrap(_)).then_some(mark));
            }
            other => panic!("the default tree needs no {other:?}"),
        }
    }
}

impl Made {
    fn with_program<R>(&self, work: impl FnOnce(&Program<'_>, u16) -> R) -> R {
        let (code, kinds) = (&self.parser.code, self.parser.kinds.len());
        let expected = Vec::from_iter(code.expected.iter().map(Vec::as_slice));
        work(&Program { ops: &code.ops, targets: &code.targets, kinds, expected: &expected }, code.entries[0])
    }

    fn split(&self, text: &str) -> Tokens {
        let mut tokens = self.parser.automaton.lexicon().split(text, 0, |_, _, _| None);
        tokens.finish(0);
        tokens
    }

    fn parse(&self, text: &str, tokens: &Tokens) -> Option<String> {
        let texts = tokens.stretches.iter().map(|it| &text[it.range()]).collect();
        let mut machine =
            Machine::new(&tokens.kinds, Printer { made: self, texts, values: vec![], marks: vec![] });
        self.with_program(|program, entry| machine.interpret(program, entry))
            .then(|| machine.sink.values.join(" "))
    }
}

#[test]
fn prediction_and_memoisation_change_no_parse() {
    let (mut sound, mut accepted, mut refused, mut long) = (0, 0, 0, 0);
    for seed in seeds() {
        let random = &mut Rng::with_seed(seed);
        let grammar = Grammar::random(random);
        let Ok(made) = make(&grammar.to_string()) else { continue };
        sound += 1;
        for text in (0..30).map(|_| grammar.sample(random)) {
            let tree = made.parse(&text, &made.split(&text));
            assert_eq!(tree, grammar.parse(&text).0, "`{text}` by seed {seed}:\n{grammar}");
            *if tree.is_some() { &mut accepted } else { &mut refused } += 1;
            long += usize::from(tree.is_some() && text.len() > 40);
        }
    }
    assert!(
        sound > 200 && accepted > 2000 && refused > 2000 && long > 100,
        "{sound} {accepted} {refused} {long}"
    );
}

#[test]
fn an_alternative_that_is_called_dead_is_never_taken() {
    let mut dead = 0;
    for seed in seeds() {
        let random = &mut Rng::with_seed(seed);
        let grammar = Grammar::random(random);
        let syntax = grammar.to_string();
        let Err(errors) = make(&syntax) else { continue };
        if errors.iter().any(|error| !error.message.contains("never be taken")) {
            continue;
        }
        // Each alternative of a rule is on a line of its own.
        let whole = errors.iter().filter(|it| syntax[..it.span.start].ends_with("\n| "));
        let lines = Vec::from_iter(whole.map(|it| syntax[..it.span.start].lines().count()));
        dead += lines.len();
        for text in (0..30).map(|_| grammar.sample(random)) {
            let taken = grammar.parse(&text).1;
            assert!(!lines.iter().any(|line| taken.contains(line)), "`{text}` by seed {seed}:\n{grammar}");
        }
    }
    assert!(dead > 50, "{dead}");
}

#[test]
fn repaired_tokens_parse_and_the_first_error_stays_where_it_was() {
    let (mut repaired, mut failed) = (0, 0);
    for seed in seeds() {
        let random = &mut Rng::with_seed(seed);
        let grammar = Grammar::random(random);
        let Ok(made) = make(&grammar.to_string()) else { continue };
        for text in (0..4).map(|_| grammar.sample(random)) {
            let mut tokens = made.split(&text);
            let Some(first) =
                made.with_program(|program, entry| ag_parser::first_fault(program, entry, &tokens))
            else {
                continue;
            };
            let (faults, remedy) =
                made.with_program(|program, entry| ag_parser::repair(program, entry, &mut tokens));
            assert!(faults.iter().any(|fault| fault.at == first.at), "`{text}` by seed {seed}");
            assert!(
                remedy == Remedy::None || made.parse(&text, &tokens).is_some(),
                "`{text}` by seed {seed}"
            );
            assert!(
                tokens.stretches.windows(2).all(|it| it[0].end <= it[1].start),
                "`{text}` by seed {seed}"
            );
            *if remedy == Remedy::None { &mut failed } else { &mut repaired } += 1;
        }
    }
    // Some random grammars accept no text at all.
    assert!(repaired > 2 * failed && repaired > 300, "{repaired} {failed}");
}

#[test]
fn the_longest_match_is_that_of_trying_each_token_at_each_place() {
    const TOKENS: [&str; 9] = ["a", "ab", "abc", "a+b", "(ab)+c", "b[ab]*c", "c(a|b)*é", "é+", "[a-c]"];
    for seed in seeds().take(60) {
        let random = &mut Rng::with_seed(seed);
        let chosen = Vec::from_iter(TOKENS.into_iter().filter(|_| random.bool()));
        let declared =
            String::from_iter(chosen.iter().zip(0..).map(|(regex, at)| format!("token T{at} = /{regex}/;")));
        let Ok(made) = make(&format!("{declared} all ::= ();")) else { continue };
        let whole = Vec::from_iter(chosen.iter().map(|it| regex::Regex::new(&format!("^({it})$")).unwrap()));
        let text =
            String::from_iter((0..12).map(|_| {
                ["a", "b", "c", "é", "ab"][random.usize(..5)].repeat([1, 1, 2, 40][random.usize(..4)])
            }));
        let tokens = made.split(&text);
        for (&kind, at) in tokens.kinds.iter().zip(&tokens.stretches).filter(|it| *it.0 != ag_parser::END) {
            let rest = &text[at.range().start..];
            let matches = |end| {
                Some((
                    whole.iter().position(|it| rest.get(..end).is_some_and(|part| it.is_match(part)))? + 3,
                    end,
                ))
            };
            let expected = (1..=rest.len()).rev().find_map(matches);
            assert_eq!(
                (kind != ag_parser::INVALID).then_some((kind.into(), at.range().len())),
                expected,
                "{text} {chosen:?}"
            );
        }
        assert!(tokens.stretches.windows(2).all(|it| it[0].end == it[1].start));
    }
}
