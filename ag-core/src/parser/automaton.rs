//! Makes the lexer's automaton: the minimal product of a DFA for each token.
//!
//! The longest match wins; of those a literal, and then the token that is declared first. A token by itself matches as
//! much as it can, unless it has a lazy repetition: then it matches what the `regex` crate would.

use std::collections::{BTreeMap, HashMap};

use ag_parser::{INVALID, Kind, Lexicon, Move, Role};
use petgraph::graph::DiGraph;
use regex_automata::dfa::{Automaton as _, StartKind, dense};
use regex_automata::nfa::thompson;
use regex_automata::util::primitives::StateID;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::{Hir, HirKind};

use super::vocabulary::{TokenKind, Vocabulary};
use crate::diagnostic::Diagnostic;
use crate::syntax::concrete::Atom;
use crate::syntax::grammar::Name;

const MOST_STATES: usize = 20_000;
const MOST_BYTES: usize = 4 << 20;
const _: () = assert!(MOST_STATES * 258 <= Move::MOST);

const DEAD: u16 = 0;
const START: u16 = 1;

/// See [`Lexicon`].
#[derive(Default)]
pub struct Automaton {
    columns: Vec<u8>,
    width: usize,
    moves: Vec<u32>,
    roles: Vec<(Role, bool)>,
    /// A row for each state, and the kind that each accepts.
    next: Vec<u16>,
    accepts: Vec<Kind>,
    /// By kind, the next best token that matches a text which it wins.
    rivals: Vec<Option<Kind>>,
}

struct Part {
    kind: Kind,
    dfa: dense::DFA<Vec<u32>>,
}

/// The parts that can still match, by position, each with its state.
type State = Vec<(usize, StateID)>;

impl Automaton {
    /// After an error it is empty.
    pub(super) fn new(kinds: &[TokenKind], ignores_case: bool, errors: &mut Vec<Diagnostic>) -> Self {
        let (before, mut parts) = (errors.len(), Vec::new());
        for (kind, token) in (0..).zip(kinds) {
            let (Some(pattern), Some(span)) = (&token.pattern, token.span) else { continue };
            match dfa(pattern, ignores_case) {
                Ok(dfa) => parts.push(Part { kind, dfa }),
                Err(message) => errors.push(Diagnostic::new(span, message)),
            }
        }
        parts.sort_by_key(|part| matches!(kinds[usize::from(part.kind)].pattern, Some(Atom::Regex(_))));
        let roles = kinds.iter().map(|token| (token.role, token.hook.is_some())).collect();
        let mut this = Self { roles, rivals: vec![None; kinds.len()], ..Self::default() };
        let Some(winners) = (errors.len() == before).then(|| this.multiply(&parts)).flatten() else {
            let last = kinds.last().and_then(|token| token.span).filter(|_| errors.len() == before);
            errors.extend(
                last.map(|it| Diagnostic::new(it, format!("the tokens need more than {MOST_STATES} states"))),
            );
            return Self::default();
        };
        for Part { kind, .. } in parts.iter().filter(|part| !this.accepts.contains(&part.kind)) {
            let span = |kind: Kind| kinds[usize::from(kind)].span;
            let error = span(*kind).map(|span| Diagnostic::new(span, "this token can never be matched"));
            let winner = winners.get(kind).and_then(|&winner| span(winner));
            errors.extend(
                error.map(|error| error.related(winner, "this one matches the same text, and goes first")),
            );
        }
        this.minimise();
        this.moves = this.moves(&this.headings(kinds));
        this
    }

    pub fn lexicon(&self) -> Lexicon<'_> {
        let Self { width, moves, roles, .. } = self;
        let columns = self.columns[..].try_into().expect("each byte has one");
        Lexicon { columns, width: *width, moves, roles }
    }

    /// Fills the tables, and returns for each kind one that wins over it somewhere. It is `None` if they get too large.
    fn multiply(&mut self, parts: &[Part]) -> Option<BTreeMap<Kind, Kind>> {
        let mut numbers = HashMap::<Vec<u8>, u8>::new();
        let mut examples = Vec::new();
        for byte in 0..=u8::MAX {
            let key = parts.iter().map(|part| part.dfa.byte_classes().get(byte)).collect();
            self.columns.push(*numbers.entry(key).or_insert_with(|| {
                examples.push(byte);
                (examples.len() - 1) as u8
            }));
        }
        self.width = examples.len();
        let anchored = start::Config::new().anchored(Anchored::Yes);
        let first = |part: &Part| part.dfa.start_state(&anchored).expect("the DFA has that start");
        let mut states: Vec<State> = vec![Vec::new(), parts.iter().map(first).enumerate().collect()];
        let (mut known, mut winners) = (HashMap::from([(Vec::new(), DEAD)]), BTreeMap::new());
        while let Some(state) = states.get(self.accepts.len()).cloned() {
            let matching = state.iter().filter(|&&(part, id)| accepts(&parts[part].dfa, id));
            let matching = Vec::from_iter(matching.map(|&(part, _)| parts[part].kind));
            self.accepts.push(matching.first().copied().unwrap_or(INVALID));
            if let [winner, losers @ ..] = &matching[..] {
                winners.extend(losers.iter().map(|&loser| (loser, *winner)));
                self.rivals[usize::from(*winner)] = losers.first().copied();
            }
            for &byte in &examples {
                let moved = state.iter().map(|&(part, id)| (part, parts[part].dfa.next_state(id, byte)));
                let next: State = moved.filter(|&(part, id)| !parts[part].dfa.is_dead_state(id)).collect();
                self.next.push(*known.entry(next).or_insert_with_key(|next| {
                    states.push(next.clone());
                    (states.len() - 1) as u16
                }));
            }
            if states.len() > MOST_STATES {
                return None;
            }
        }
        Some(winners)
    }

    /// Moore's algorithm. It also drops the states that only report a match a byte late, as the library's DFAs do.
    fn minimise(&mut self) {
        let (mut blocks, mut count) = (self.accepts.clone(), 0);
        loop {
            let mut numbers = HashMap::<Vec<u16>, u16>::new();
            let refined = self.next.chunks(self.width).enumerate().map(|(state, row)| {
                let own = [blocks[state], u16::from(state == START.into())];
                let key = own.into_iter().chain(row.iter().map(|&to| blocks[usize::from(to)])).collect();
                let fresh = numbers.len() as u16;
                *numbers.entry(key).or_insert(fresh)
            });
            blocks = refined.collect();
            if std::mem::replace(&mut count, numbers.len()) == numbers.len() {
                break;
            }
        }
        let (mut next, mut accepts) = (Vec::new(), Vec::new());
        for (state, row) in self.next.chunks(self.width).enumerate() {
            if usize::from(blocks[state]) == accepts.len() {
                next.extend(row.iter().map(|&to| blocks[usize::from(to)]));
                accepts.push(self.accepts[state]);
            }
        }
        (self.next, self.accepts) = (next, accepts);
    }

    fn moves(&self, headings: &[Kind]) -> Vec<u32> {
        let row = |state: u16| u32::from(state - START) * (self.width as u32 + 2);
        let (mut moves, first) = (Vec::new(), &self.next[usize::from(START) * self.width..][..self.width]);
        for (state, own) in self.next.chunks(self.width).enumerate().skip(START.into()) {
            let accepted = self.accepts[state];
            let role = (accepted != INVALID).then(|| self.roles[usize::from(accepted)]);
            let steps = own.iter().zip(first).map(|(&own, &first)| match role {
                _ if own != DEAD => Move::Within(row(own)),
                Some((Role::Token, false)) if first != DEAD => Move::Keep(row(first)),
                Some((Role::Skip, false)) if first != DEAD => Move::Skip(row(first)),
                _ => Move::Stop,
            });
            moves.extend(steps.map(Move::encode).chain([accepted, headings[state]].map(u32::from)));
        }
        moves
    }

    /// By state, the one regular expression that it can still lead to.
    fn headings(&self, kinds: &[TokenKind]) -> Vec<Kind> {
        let rows = self.next.chunks(self.width).zip(0..);
        let edges = rows.flat_map(|(row, from)| row.iter().map(move |&to| (from, u32::from(to))));
        let graph = DiGraph::<(), ()>::from_edges(edges.filter(|&(_, to)| to != DEAD.into()));
        // By state: nothing yet, one kind, or `INVALID` for several. Components come after those that they lead to.
        let mut found: Vec<Option<Kind>> = vec![None; self.accepts.len()];
        for component in petgraph::algo::kosaraju_scc(&graph) {
            let own = component.iter().map(|it| self.accepts[it.index()]).filter(|&kind| kind != INVALID);
            let later =
                component.iter().flat_map(|&it| graph.neighbors(it)).filter_map(|it| found[it.index()]);
            let all = own.chain(later).reduce(|one, other| if one == other { one } else { INVALID });
            component.iter().for_each(|it| found[it.index()] = all);
        }
        let is_regex = |kind: &Kind| matches!(kinds[usize::from(*kind)].pattern, Some(Atom::Regex(_)));
        found.into_iter().map(|kind| kind.filter(is_regex).unwrap_or(INVALID)).collect()
    }

    /// Marks the keywords, and lets the tokens that `contextual` ones are taken from take them too.
    pub(super) fn find_keywords(
        &self,
        vocabulary: &mut Vocabulary,
        contextual: &[Name],
        errors: &mut Vec<Diagnostic>,
    ) {
        for (token, rival) in vocabulary.kinds.iter_mut().zip(&self.rivals) {
            token.is_keyword = rival.is_some() && matches!(token.pattern, Some(Atom::Literal(_)));
        }
        for Name { text, span } in contextual.iter().filter(|_| !self.rivals.is_empty()) {
            let kind = vocabulary.find(&Atom::Literal(text.clone()));
            match kind.map(|kind| (kind, self.rivals[usize::from(kind)])) {
                Some((kind, Some(rival))) => {
                    vocabulary.kinds[usize::from(kind)].is_keyword = false;
                    vocabulary.kinds[usize::from(rival)].also.push(kind);
                }
                Some(_) => {
                    errors.push(Diagnostic::new(*span, "this is no keyword, as no other token matches it"))
                }
                None => errors.push(Diagnostic::new(*span, "no rule has this keyword")),
            }
        }
    }
}

fn accepts(dfa: &dense::DFA<Vec<u32>>, state: StateID) -> bool {
    dfa.is_match_state(dfa.next_eoi_state(state))
}

fn dfa(pattern: &Atom, ignores_case: bool) -> Result<dense::DFA<Vec<u32>>, String> {
    let text = match pattern {
        Atom::Regex(text) if text.contains(char::REPLACEMENT_CHARACTER) => {
            return Err("this regular expression has a byte that is not UTF-8".into());
        }
        Atom::Regex(text) => text.clone(),
        Atom::Literal(text) | Atom::Name(text) => regex_syntax::escape(text),
    };
    let mut parser = regex_syntax::ParserBuilder::new().crlf(true).case_insensitive(ignores_case).build();
    let hir = parser.parse(&text).map_err(|error| {
        let cause = match &error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            other => other.to_string(),
        };
        format!("this regular expression is faulty: {cause}")
    })?;
    if !hir.properties().look_set().is_empty() {
        return Err("a token cannot look around itself, as `^`, `$` and `\\b` do".into());
    }
    if hir.properties().minimum_len() == Some(0) {
        return Err("this token matches the empty text".into());
    }
    let small = thompson::Config::new()
        .which_captures(thompson::WhichCaptures::None)
        .nfa_size_limit(Some(MOST_BYTES));
    let config = dense::Config::new()
        .match_kind(if is_lazy(&hir) { MatchKind::LeftmostFirst } else { MatchKind::All })
        .start_kind(StartKind::Anchored)
        .accelerate(false)
        .dfa_size_limit(Some(MOST_BYTES))
        .determinize_size_limit(Some(MOST_BYTES));
    let nfa = thompson::Compiler::new().configure(small).build_from_hir(&hir).ok();
    nfa.and_then(|nfa| dense::Builder::new().configure(config).build_from_nfa(&nfa).ok())
        .ok_or_else(|| "this token needs too large an automaton".into())
}

fn is_lazy(hir: &Hir) -> bool {
    matches!(hir.kind(), HirKind::Repetition(it) if !it.greedy) || hir.kind().subs().iter().any(is_lazy)
}
