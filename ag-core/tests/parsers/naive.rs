//! Random grammars over four letters, and what ordered choice means for them.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use fastrand::Rng;

enum Expr {
    Letter(char),
    Rule(usize),
    Sequence(Vec<Expr>),
    Choice(Vec<Expr>),
    Repeat(Box<Expr>, usize, usize),
    Separated(Box<Expr>, char),
    Ahead(bool, Box<Expr>),
}

/// For each rule its alternatives, and whether each begins with the rule itself.
pub struct Grammar(Vec<Vec<(bool, Expr)>>);

fn letter(random: &mut Rng) -> char {
    random.char('a'..='d')
}

impl Expr {
    fn random(random: &mut Rng, rules: usize, depth: usize) -> Self {
        let part = |random: &mut Rng| Self::random(random, rules, depth + 1);
        // It takes a token first, so that most grammars are sound.
        let solid = |random: &mut Rng| Self::Sequence(vec![Self::Letter(letter(random)), part(random)]);
        match random.usize(if depth == 0 {
            5..10
        } else if depth < 3 {
            0..16
        } else {
            0..5
        }) {
            0..3 => Self::Letter(letter(random)),
            3..5 => Self::Rule(random.usize(..rules)),
            5..8 => solid(random),
            8..10 => Self::Sequence((0..random.usize(1..4)).map(|_| part(random)).collect()),
            10 => Self::Choice(vec![solid(random), part(random)]),
            11..14 => {
                let (least, most) =
                    [(0, 1), (0, 1), (0, usize::MAX), (1, usize::MAX), (1, 3)][random.usize(..5)];
                Self::Repeat(Box::new(solid(random)), least, most)
            }
            14 => Self::Separated(Box::new(part(random)), letter(random)),
            _ => Self::Ahead(random.bool(), Box::new(part(random))),
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: &[Self], sign| Vec::from_iter(parts.iter().map(Self::to_string)).join(sign);
        match self {
            Self::Letter(letter) => write!(f, "'{letter}'"),
            Self::Rule(rule) => write!(f, "R{rule}"),
            Self::Sequence(parts) => write!(f, "({})", joined(parts, " ")),
            Self::Choice(parts) => write!(f, "({})", joined(parts, " | ")),
            Self::Repeat(body, least, usize::MAX) => write!(f, "({body}{{{least},}})"),
            Self::Repeat(body, least, most) => write!(f, "({body}{{{least},{most}}})"),
            Self::Separated(body, separator) => write!(f, "({body} ++ '{separator}')"),
            Self::Ahead(is_wanted, body) => write!(f, "({}{body})", if *is_wanted { '&' } else { '!' }),
        }
    }
}

impl fmt::Display for Grammar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Text ::= R0;")?;
        for (rule, alternatives) in self.0.iter().enumerate() {
            writeln!(f, "R{rule} ::=")?;
            for (is_operator, body) in alternatives {
                // The lookahead always holds. It keeps a rule that begins the body from being an operand.
                writeln!(
                    f,
                    "| {} {body}",
                    if *is_operator { format!("R{rule}") } else { "!MISSING".into() }
                )?;
            }
            writeln!(f, ";")?;
        }
        Ok(())
    }
}

type Outcome = Option<(usize, Vec<String>)>;

struct Run<'r> {
    grammar: &'r Grammar,
    text: &'r [u8],
    known: HashMap<(usize, usize), Outcome>,
    /// The lines of the alternatives that have matched.
    taken: BTreeSet<usize>,
}

impl Grammar {
    pub fn random(random: &mut Rng) -> Self {
        let rules = random.usize(1..4);
        let mut alternative = |position: usize| match position > 0 && random.usize(..5) == 0 {
            // Without the last letter, a rule at the end would be an operand.
            true => {
                (true, Expr::Sequence(vec![Expr::random(random, rules, 1), Expr::Letter(letter(random))]))
            }
            false => (false, Expr::random(random, rules, usize::from(position == 2))),
        };
        Self((0..rules).map(|_| (0..3).map(&mut alternative).collect()).collect())
    }

    /// A text that the grammar would have if choice were not ordered, or that with a small fault.
    pub fn sample(&self, random: &mut Rng) -> String {
        let (mut text, mut waiting) = (String::new(), vec![(&Expr::Rule(0), 0)]);
        for _ in 0..random.usize(20..200) {
            let Some((expr, depth)) = waiting.pop() else { break };
            match expr {
                Expr::Letter(letter) => text.push(*letter),
                Expr::Rule(rule) => {
                    let (is_operator, body) = &self.0[*rule][if depth > 5 { 2 } else { random.usize(..3) }];
                    waiting.push((body, depth + 1));
                    waiting.extend(is_operator.then_some((expr, depth)));
                }
                Expr::Sequence(parts) => waiting.extend(parts.iter().rev().map(|part| (part, depth))),
                Expr::Choice(parts) => waiting.push((&parts[random.usize(..parts.len())], depth)),
                Expr::Repeat(body, least, most) => {
                    waiting.extend(vec![(&**body, depth); random.usize(*least..=25.min(*most))])
                }
                Expr::Separated(body, _) => waiting.push((body, depth)),
                Expr::Ahead(..) => {}
            }
        }
        if random.usize(..4) == 0 {
            text.insert(random.usize(..=text.len()), letter(random));
        }
        text
    }

    /// The tree, and the lines of the alternatives that have matched anywhere.
    pub fn parse(&self, text: &str) -> (Option<String>, BTreeSet<usize>) {
        let mut run =
            Run { grammar: self, text: text.as_bytes(), known: HashMap::new(), taken: BTreeSet::new() };
        let whole = run.rule(0, 0).filter(|(end, _)| *end == text.len());
        (whole.map(|(_, values)| format!("Text({})", values.join(" "))), run.taken)
    }
}

impl Run<'_> {
    fn rule(&mut self, rule: usize, at: usize) -> Outcome {
        if let Some(known) = self.known.get(&(rule, at)) {
            return known.clone();
        }
        let step = |run: &mut Self, is_operator: bool, (at, before): (usize, Vec<String>)| {
            let mut alternatives =
                run.grammar.0[rule].iter().enumerate().filter(|(_, it)| it.0 == is_operator);
            let (position, (end, values)) =
                alternatives.find_map(|(position, it)| Some((position, run.expr(&it.1, at)?)))?;
            run.taken.insert(3 + 5 * rule + position);
            let values = [before, values].concat();
            Some((
                end,
                if values.len() > 1 { vec![format!("R{rule}({})", values.join(" "))] } else { values },
            ))
        };
        let first = step(self, false, (at, Vec::new()));
        let outcome = std::iter::successors(first, |last| step(self, true, last.clone())).last();
        self.known.insert((rule, at), outcome.clone());
        outcome
    }

    fn expr(&mut self, expr: &Expr, at: usize) -> Outcome {
        let then = |run: &mut Self, (at, before): &(usize, Vec<String>), part: &Expr| {
            run.expr(part, *at).map(|(end, values)| (end, [before.clone(), values].concat()))
        };
        match expr {
            Expr::Letter(letter) => {
                (self.text.get(at) == Some(&(*letter as u8))).then(|| (at + 1, vec![letter.to_string()]))
            }
            Expr::Rule(rule) => self.rule(*rule, at),
            Expr::Sequence(parts) => {
                parts.iter().try_fold((at, Vec::new()), |all, part| then(self, &all, part))
            }
            Expr::Choice(parts) => parts.iter().find_map(|part| self.expr(part, at)),
            Expr::Repeat(body, least, most) => {
                let rounds = std::iter::successors(Some((at, Vec::new())), |all| then(self, all, body));
                rounds.take(most.saturating_add(1)).skip(*least).last()
            }
            Expr::Separated(body, separator) => {
                let first = self.expr(body, at);
                let again = |all: &_| {
                    then(self, all, &Expr::Letter(*separator)).and_then(|all| then(self, &all, body))
                };
                std::iter::successors(first, again).last()
            }
            Expr::Ahead(is_wanted, body) => {
                (self.expr(body, at).is_some() == *is_wanted).then(|| (at, Vec::new()))
            }
        }
    }
}
