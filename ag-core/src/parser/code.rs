//! Writes terms as instructions.

use std::collections::BTreeMap;

use ag_parser::{Address, END, Op, Program, Step};
use fixedbitset::FixedBitSet as Set;

use super::facts::Facts;
use super::terms::{Loop, Routine, Term, TermId, Terms};
use crate::diagnostic::Diagnostic;

const MOST_OPS: usize = 65_000;
const MOST_TARGETS: usize = 8 << 20;
/// A term may be written many times, and still be no instruction.
const MOST_VISITS: usize = 2_000_000;
/// A routine with at most so many tokens and calls is small.
const MOST_INLINED: usize = 8;
const MOST_INLINE_DEPTH: usize = 2;
pub(super) const TOO_LARGE: &str =
    "the parser would have more than 65,000 instructions, or too large a table";

/// See [`Program`].
#[derive(Default)]
pub struct Code {
    pub ops: Vec<Op>,
    pub targets: Vec<Address>,
    pub expected: Vec<Vec<u16>>,
    /// By start rule.
    pub entries: Vec<Address>,
}

/// Stands for an address in instructions and rows, until all are known.
type Label = u16;

struct Writer<'w> {
    terms: &'w Terms,
    facts: &'w Facts,
    code: Code,
    addresses: Vec<Address>,
    /// The routines that are called, and those of them that are still to be written.
    routines: BTreeMap<usize, Label>,
    waiting: Vec<usize>,
    visits: usize,
    /// How much deeper small routines may be written in place of their calls.
    inline_depth: usize,
}

impl Code {
    pub(super) fn new(terms: &Terms, facts: &Facts, errors: &mut Vec<Diagnostic>) -> Option<Self> {
        let code = [MOST_INLINE_DEPTH, 0].into_iter().find_map(|inline_depth| {
            let code = Self { ops: Program::PRELUDE.into(), ..Self::default() };
            let addresses = vec![Program::RETURN, Program::FAIL, Program::ACCEPT];
            let (routines, waiting, visits) = Default::default();
            let mut writer =
                Writer { terms, facts, code, addresses, routines, waiting, visits, inline_depth };
            writer.program()?;
            writer.code.link(&writer.addresses);
            Some(writer.code)
        });
        errors.extend(code.is_none().then(|| Diagnostic::new(terms.routines[0].name.span, TOO_LARGE)));
        code
    }

    /// Puts addresses in place of labels, and cuts jumps short.
    fn link(&mut self, addresses: &[Address]) {
        let written = self.ops.clone();
        let end = |mut label: Label| loop {
            let address = addresses[usize::from(label)];
            let Op::Jump(next) = written[usize::from(address)] else { return address };
            label = next;
        };
        self.targets.iter_mut().for_each(|target| *target = end(*target));
        for op in &mut self.ops {
            match op {
                Op::Jump(to)
                | Op::Again(to)
                | Op::Try(to)
                | Op::TryIfNested(to)
                | Op::Unless(to)
                | Op::Call(to, _) => *to = end(*to),
                _ => {}
            }
            if let Op::Jump(to) = *op
                && let last @ (Op::Switch(_) | Op::Return) = written[usize::from(to)]
            {
                *op = last;
            }
        }
    }
}

/// A method gives `None` if the code gets too large.
impl Writer<'_> {
    fn program(&mut self) -> Option<()> {
        for &entry in &self.terms.entries {
            self.code.entries.push(self.code.ops.len() as Address);
            self.call(entry)?;
            self.switch(&self.facts.set([END]), |kind| {
                if kind == END.into() { Program::ACCEPT } else { Program::FAIL }
            })?;
        }
        while let Some(routine) = self.waiting.pop() {
            self.place(self.routines[&routine]);
            self.term(self.terms.routines[routine].body)?;
            self.op(Op::Return)?;
        }
        Some(())
    }

    fn op(&mut self, op: Op) -> Option<()> {
        (self.code.ops.len() < MOST_OPS).then(|| self.code.ops.push(op))
    }

    fn label(&mut self) -> Option<Label> {
        self.addresses.push(Program::FAIL);
        Label::try_from(self.addresses.len() - 1).ok()
    }

    fn place(&mut self, label: Label) {
        self.addresses[usize::from(label)] = self.code.ops.len() as Address;
    }

    fn switch(&mut self, shown: &Set, target: impl FnMut(usize) -> Label) -> Option<()> {
        self.op(Op::Switch(self.code.expected.len() as u16))?;
        // Labels say more than single tokens do, and the end of the text is the last resort.
        let mut shown = Vec::from_iter(shown.ones());
        shown.sort_by_key(|&it| (it < self.terms.kinds, it == END.into()));
        self.code.expected.push(shown.into_iter().map(|it| it as u16).collect());
        self.code.targets.extend((0..self.terms.kinds).map(target));
        (self.code.targets.len() <= MOST_TARGETS).then_some(())
    }

    /// Goes on before the tokens in `wanted`, and else to `otherwise`.
    fn test(&mut self, wanted: &Set, shown: &Set, otherwise: Label) -> Option<()> {
        let next = self.label()?;
        self.switch(shown, |kind| if wanted.contains(kind) { next } else { otherwise })?;
        self.place(next);
        Some(())
    }

    fn call(&mut self, routine: usize) -> Option<()> {
        if !self.routines.contains_key(&routine) {
            let label = self.label()?;
            self.routines.insert(routine, label);
            self.waiting.push(routine);
        }
        self.op(Op::Call(self.routines[&routine], self.terms.routines[routine].label.unwrap_or(0) as u16))
    }

    fn term(&mut self, term: TermId) -> Option<()> {
        self.visits = Some(self.visits + 1).filter(|&visits| visits < MOST_VISITS)?;
        let outlook = &self.facts.outlooks[term];
        match &self.terms[term] {
            Term::Token(kinds, _) if let [kind] = kinds[..] => self.op(Op::Take(kind)),
            Term::Token(..) => {
                self.test(&outlook.first, &outlook.shown, Program::FAIL).and_then(|()| self.op(Op::Advance))
            }
            Term::End | Term::Not(_) if outlook.sure == outlook.empty => {
                self.test(&outlook.sure, &outlook.shown, Program::FAIL)
            }
            Term::End => unreachable!("the next token decides it"),
            Term::Not(body) => {
                let end = self.label()?;
                self.test(&outlook.empty, &outlook.shown, Program::FAIL)?;
                self.op(Op::Unless(end))?;
                self.term(*body)?;
                self.op(Op::Refuse).map(|()| self.place(end))
            }
            Term::Step(step) => self.op(Op::Emit(*step)),
            Term::Call(routine) if self.inline_depth > 0 && self.is_small(&self.terms.routines[*routine]) => {
                let body = self.terms.routines[*routine].body;
                self.inline_depth -= 1;
                if self.terms.parts(body).len() > 1 {
                    self.choice(body, &outlook.shown)
                } else {
                    self.term(body)
                }?;
                self.inline_depth += 1;
                Some(())
            }
            Term::Call(routine) => self.call(*routine),
            Term::Sequence(parts) => parts.iter().try_for_each(|&part| self.term(part)),
            Term::Choice(parts) if let [only] = parts[..] => self.term(only),
            Term::Choice(_) | Term::Optional(_) => self.choice(term, &outlook.shown),
            Term::Loop(repeated) => self.repeat(term, *repeated),
        }
    }

    /// A routine with a label is written in place only if the switch that it begins with can name that.
    fn is_small(&self, routine: &Routine) -> bool {
        let (mut waiting, mut size) = (vec![routine.body], 0);
        while let Some(term) = waiting.pop().filter(|_| size <= MOST_INLINED) {
            size += match self.terms[term] {
                Term::Token(..) | Term::Call(_) | Term::End => 1,
                Term::Loop(_) => MOST_INLINED + 1,
                _ => 0,
            };
            waiting.extend(self.terms.parts(term));
        }
        let Term::Choice(parts) = &self.terms[routine.body] else { return false };
        let is_named = parts.len() > 1 && self.facts.outlooks[routine.body].empty.is_clear();
        size <= MOST_INLINED && (routine.label.is_none() || is_named)
    }

    fn choice(&mut self, term: TermId, shown: &Set) -> Option<()> {
        let end = self.label()?;
        let otherwise = if let Term::Choice(_) = self.terms[term] { Program::FAIL } else { end };
        self.alternatives(term, shown, Op::Jump(end), otherwise).map(|()| self.place(end))
    }

    fn repeat(&mut self, term: TermId, Loop { reopens, .. }: Loop) -> Option<()> {
        let (head, done, end, outlook) =
            (self.label()?, self.label()?, self.label()?, &self.facts.outlooks[term]);
        let is_routine = self.facts.is_guarded[term];
        if reopens || is_routine {
            self.test(&outlook.first, &outlook.shown, end)?;
        }
        if reopens {
            self.op(Op::Resume)?;
        }
        if is_routine {
            self.op(Op::Call(head, 0))?;
            self.op(Op::Jump(done))?;
        }
        self.place(head);
        let (again, otherwise) =
            if is_routine { (Op::Again(head), Program::RETURN) } else { (Op::Jump(head), done) };
        self.alternatives(term, &outlook.shown, again, otherwise)?;
        self.place(done);
        if reopens {
            self.op(Op::Emit(Step::Leave))?;
        }
        self.place(end);
        Some(())
    }

    /// Takes the first part of `term` that matches, and then does `after`.
    fn alternatives(&mut self, term: TermId, shown: &Set, after: Op, otherwise: Label) -> Option<()> {
        let (parts, guards, facts) =
            (self.terms.parts(term), self.facts.guards(self.terms, term), self.facts);
        let viable = Vec::from_iter(parts.iter().map(|&part| facts.outlooks[part].viable()));
        // For each, where it is entered with a guard, and with one at most if another is open.
        let doors = parts.iter().map(|_| Some([self.label()?, self.label()?])).collect::<Option<Vec<_>>>()?;
        let choose = |writer: &mut Self, from: usize| {
            writer.switch(shown, |kind| {
                let chosen = (from..parts.len()).find(|&at| viable[at].contains(kind));
                chosen.map_or(otherwise, |at| doors[at][usize::from(!guards[at].always.contains(kind))])
            })
        };
        choose(self, 0)?;
        for (at, (&part, [guarded, plain])) in parts.iter().zip(doors.iter().copied()).enumerate() {
            if !guards[at].is_ever_needed {
                self.place(plain);
                self.term(part)?;
                self.op(after)?;
                continue;
            }
            let (body, next) = (self.label()?, self.label()?);
            self.place(plain);
            self.op(Op::TryIfNested(next))?;
            self.op(Op::Jump(body))?;
            self.place(guarded);
            self.op(Op::Try(next))?;
            self.place(body);
            self.term(part)?;
            self.op(Op::Commit)?;
            self.op(after)?;
            self.place(next);
            choose(self, at + 1)?;
        }
        Some(())
    }
}
