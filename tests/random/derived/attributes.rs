//! The specification that `naive` states again.

use std::collections::BTreeSet;

use ag_runtime::{List, New};

use super::ast::*;
use super::naive::{MODULUS, NAMES};
use crate::faults::step;

fn fused<T>(value: T) -> T {
    step();
    value
}

fn copies(term: &Term) -> impl Iterator<Item = New<Term>> {
    term.terms().iter().map(New::copy_of)
}

ag_runtime::aspect! {
    aspect script;

    rewrite Sum when fused(self.terms().iter().all(|it| it.is::<Lit>())) to Lit =
        fused(self.build().lit(self.terms().iter().map(Term::number).sum::<u32>() % MODULUS, []));
    rewrite Delay when self.number() > 0 to Delay = fused(self.build().delay(self.number() - 1, copies(self)));
    rewrite Delay when !self.terms().is_empty() to Term = fused(New::copy_of(self.terms().at(0)));
    rewrite Guarded when fused(self.lookup(self.number() / NAMES).is_some()) to Def =
        fused(self.build().def(self.number() % NAMES, copies(self)));
    rewrite Var when self.lookup(self.number()).is_some() to Use = fused(self.build().use_(self.number(), []));

    lazy inh Term.lookup(name: u32) -> Option<&Def>;
    eq Script.terms().lookup(name) = self.definition(name);
    eq Script.*.lookup(name) = None;
    syn Script.definition(name: u32) -> Option<&Def> = fused(self.children::<Def>().find(|it| it.number() == name));

    syn nta Twice.expansion() -> &Term = fused(self.build().sum(0, copies(self).chain(copies(self))));

    syn Term.value() -> u32 = fused(self.total());
    eq Lit.value() = self.number();
    eq Twice.value() = self.expansion().value();
    eq Def.value() = if self.depth() == 0 { self.guarded_total() } else { self.total() };
    eq Use.value() = self.lookup(self.number()).map_or(0, |it| it.value());
    syn Term.total() -> u32 = self.terms().iter().map(Term::value).sum::<u32>() % MODULUS;
    syn Def.guarded_total() -> u32 on_cycle [fused(MODULUS + self.number())] = fused(self.total());

    inh Term.depth() -> usize;
    eq Script.*.depth() = 0;
    eq Term.*.depth() = self.depth() + 1;

    coll Script.uses() -> &[(u32, usize)];
    Use contributes fused((self.number(), self.depth())) to Script.uses();
    Twice contributes nta expansion() when fused(self.number() > 0) to Script.uses();

    /// The names that the definition of `name` needs, directly or not.
    syn nta Script.needs(name: u32) -> List<Lit> circular [fused(Vec::new())] {
        let direct = self.definition(name).into_iter().flat_map(|it| it.descendants::<Use>().map(|it| it.number()));
        let with_needs = |name| self.needs(name).iter().map(|it| it.number()).chain([name]);
        let all: BTreeSet<u32> = direct.flat_map(with_needs).collect();
        fused(all.into_iter().map(|name| self.build().lit(name, [])).collect())
    }
}
