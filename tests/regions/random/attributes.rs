//! An attribute of every kind, and one for each way of reading a node.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hasher};
use std::panic::{self, AssertUnwindSafe};

use ag_runtime::{Id, List, New};

use super::ast::*;

pub const NAMES: u32 = 5;

/// A collection that cannot be merged, and that depends on the order.
#[derive(Debug, Default, PartialEq)]
pub struct Digest(u64);

impl Extend<u32> for Digest {
    fn extend<I: IntoIterator<Item = u32>>(&mut self, values: I) {
        self.0 = values.into_iter().fold(self.0, |all, it| all.wrapping_mul(31) + u64::from(it) + 1);
    }
}

fn copies(term: &Term) -> impl Iterator<Item = New<Term>> {
    term.terms().iter().map(New::copy_of)
}

fn callees(term: &Term) -> impl Iterator<Item = &Def> {
    term.descendants::<Use>().filter_map(|it| it.decl())
}

ag_runtime::aspect! {
    aspect terms;

    inh Term.lookup(name: u32) -> Option<&Def>;
    eq Script.terms().lookup(name) = self.by_name().get(&name).copied();
    eq Script.*.lookup(name) = None;
    eq Block.terms().lookup(name) =
        self.children::<Def>().find(|it| it.number() == name).or_else(|| self.lookup(name));
    syn Script.by_name() -> &BTreeMap<u32, &Def> = self.children::<Def>().rev().map(|it| (it.number(), it)).collect();
    lazy syn Term.decl() -> Option<&Def> = self.lookup(self.number());

    rewrite Guarded when self.lookup((self.number() + 1) % NAMES).is_some() to Def =
        self.build().def(self.number(), 0_u32, None, None, copies(self));
    rewrite Var when self.lookup(self.number()).is_some() to Use = self.build().use_(self.number(), 0_u32, None, None, []);

    syn nta Twice.expansion() -> &Term =
        self.build().sum(self.decl().map_or(0, |it| it.terms().len() as u32), 0_u32, None, None, copies(self));
    syn nta Script.needs(name: u32) -> List<Lit> circular [Vec::new()] {
        let direct = self.by_name().get(&name).into_iter().flat_map(|it| callees(it)).map(|it| it.number());
        let all: BTreeSet<u32> = direct.flat_map(|it| self.needs(it).iter().map(|it| it.number()).chain([it])).collect();
        all.into_iter().map(|name| self.build().lit(name, 0_u32, None, None, [])).collect()
    }

    inh Term.script() -> &Script;
    eq Script.*.script() = self;
    inh Term.depth() -> usize;
    eq Script.*.depth() = 0;
    eq Term.*.depth() = self.depth() + 1;
    inh Term.rank() -> usize;
    eq Script.terms(i).rank() = i;
    eq Term.terms(i).rank() = 3 * self.rank() + i;
    eq Script.*.rank() = 0;

    syn Term.size() -> usize = 1 + self.terms().iter().map(|it| it.size()).sum::<usize>() + self.extra().map_or(0, |it| it.size());
    lazy syn Term.lines() -> u32 = self.line() + self.terms().iter().map(Term::lines).sum::<u32>();

    lazy syn Term.value() -> u32 = self.terms().iter().map(Term::value).fold(self.number(), |all, it| (all + it) % 97);
    eq Twice.value() = self.expansion().value();
    eq Use.value() = self.decl().map_or(0, |it| it.guarded());
    eq Def.value() = self.guarded();
    syn Def.guarded() -> u32 on_cycle [100 + self.number()] = self.terms().iter().map(Term::value).sum::<u32>() % 97;

    syn Term.reach() -> &BTreeSet<&Def> circular [BTreeSet::new()] =
        callees(self).flat_map(|it| it.reach().iter().copied().chain([it])).collect();
    syn Term.mask(shift: u32) -> u32 circular [self.extra().map_or(0, |_| 1 << 20)] {
        let own = self.extra().map_or(0, |_| 1 << 20) | 1 << (self.number() + shift);
        self.next().iter().fold(own, |all, it| all | it.half_mask(shift))
    }
    lazy syn Term.half_mask(shift: u32) -> u32 = self.mask(shift) & !2;
    syn Term.next() -> &[&Term] = self.terms().iter().chain(self.peer()).chain(self.decl().map(Term::of)).collect();

    lazy syn Term.around() -> (Option<usize>, Option<usize>, Option<u32>, bool) {
        let sibling = self.next_sibling().and_then(|it| it.cast::<Term>());
        (self.index_in_list(), self.index_in_parent(), sibling.map(Term::number), self.first_ancestor::<Block>().is_some())
    }
    lazy syn Term.afar() -> &String = self.peer().map_or_else(String::new, |it| format!("{} {:?}", it.location(), it.around()));
    lazy syn Term.text() -> &String = self.decl().map_or_else(String::new, |it| it.dump());
    lazy syn Term.likeness() -> (u64, bool) {
        let (mut hasher, other) = (DefaultHasher::new(), self.peer().unwrap_or(self));
        other.structural_hash(&mut hasher);
        (hasher.finish(), self.structural_eq(other))
    }
    lazy syn Term.borrowed() -> List<'_, Term> = self.peer().unwrap_or(self).terms();
    lazy syn Term.lent() -> u32 = self.decl().map_or(0, |it| it.borrowed().iter().map(Term::number).sum());
    lazy syn Term.is_before(other: &Term) -> (bool, u32) = (self < other, other.number());
    lazy syn Term.follows() -> Option<(bool, u32)> = self.peer().map(|it| it.is_before(self));
    lazy syn Term.handle() -> Option<Id<Def>> = self.decl().map(Id::of);
    lazy syn Term.handled() -> Option<u32> = self.handle().and_then(|id| self.follow(id)).map(|it| it.lines());

    lazy syn Term.risky() -> u32 = self.decl().map_or_else(|| panic::resume_unwind(Box::new(())), |it| it.value());
    lazy syn Term.careful() -> Option<u32> =
        panic::catch_unwind(AssertUnwindSafe(|| self.peer().unwrap_or(self).risky())).ok();

    coll Script.report() -> &[(u32, usize, u32)];
    Term contributes (self.value(), self.depth(), self.line()) when self.decl().is_none() to Script.report();
    Twice contributes nta expansion() when self.number() > 0 to Script.report();

    coll Script.used() -> &BTreeSet<&Def>;
    Use contributes each self.decl() to Script.used();

    coll Block.digest() -> &Digest root Block;
    Term contributes self.mask(0) when self.number() != 1 to Block.digest();

    coll Def.users() -> &[&Term];
    Use contributes self to Def.users() for self.decl();
    Lit contributes self to Def.users() for self.peer().and_then(|it| it.cast::<Def>());

    coll Script.live() -> &BTreeSet<u32> circular [BTreeSet::new()];
    Use contributes self.number()
        when self.first_ancestor::<Def>().is_none_or(|it| self.script().live().contains(&it.number()))
        to Script.live();
}

pub const QUERIES: usize = 24;

/// The value of one of the attributes, as text that names nodes by their places.
pub fn query(term: &Term, which: usize) -> String {
    fn places<'t, T: ag_runtime::Is<ASTNode> + 't>(nodes: impl IntoIterator<Item = &'t T>) -> String {
        nodes.into_iter().map(|it| ASTNode::of(it).location() + ";").collect()
    }

    let script = term.script();
    match which {
        0 => places(term.decl()),
        1 => format!("{} {}", term.depth(), term.rank()),
        2 => term.size().to_string(),
        3 => term.lines().to_string(),
        4 | 5 => term.value().to_string(),
        6 => places(term.reach().iter().copied()),
        7 => term.mask(term.number() % 2).to_string(),
        8 => format!("{:?}", term.around()),
        9 => term.afar().clone(),
        10 => term.text().clone(),
        11 => format!("{:?}", term.likeness()),
        12 => term.lent().to_string(),
        13 => format!("{:?}", term.follows()),
        14 => format!("{:?}", term.handled()),
        15 => format!("{:?}", term.careful()),
        16 | 17 => format!("{:?}", script.report()),
        18 => places(script.used().iter().copied()),
        19 => format!("{:?}", term.first_ancestor::<Block>().map(Block::digest)),
        20 => places(term.decl().into_iter().flat_map(Def::users).copied()),
        21 => format!("{:?}", script.live()),
        22 => format!(
            "{:?}",
            Vec::from_iter(script.needs(term.number()).iter().map(|it| (it.number(), it.depth())))
        ),
        _ => script.terms().iter().map(|it| format!("{} {:?}", it.size(), it.careful())).collect(),
    }
}
