//! What the scheduler derives: the order, the cycles, and how each attribute is cached.

use ag_core::analysis::{Role, Schedule};
use ag_core::model::{Aspect, Classes, Model};
use ag_core::source::Sources;
use ag_core::syntax::{aspect, grammar};
use expect_test::{Expect, expect};

const GRAMMAR: &str = "
    Program ::= Block;
    abstract Stmt;
    Block : Stmt ::= Decl* Stmt*;
    Print : Stmt ::= Expr;
    Decl ::= <Name:int>;
    abstract Expr;
    Use : Expr ::= <Name:int>;
    Add : Expr ::= Left:Expr Right:Expr;";

/// Expects a line for each component, in order. `*` marks room for a fixed point.
fn check(aspects: &str, expected: Expect) {
    let mut sources = Sources::default();
    let (grammar, file) = (sources.add("", GRAMMAR.as_bytes()), sources.add("", aspects.as_bytes()));
    let (block, mut errors) = (aspect::parse(aspects.parse().unwrap()), Vec::new());
    let aspects = [Aspect { file, block: &block, items: block.items.iter().collect() }];
    let classes =
        Classes::new(&[grammar::parse(&sources, grammar, &mut errors)], &aspects, &mut errors).unwrap();
    let model = Model::new(classes, &aspects, &mut errors);
    assert!(block.errors.is_empty() && errors.is_empty(), "{:?} {errors:?}", block.errors);
    let schedule = Schedule::new(&model);
    let describe = |&id: &usize| {
        let (unit, policy) = (&schedule.units[id], schedule.policies[id]);
        let name = unit.attribute.map_or("rewrites", |id| &model.attributes[id].name);
        let owner = match unit.role {
            Role::Equation(equation) => format!("eq {}", model.equations[equation].written.item.class),
            Role::Survey => "survey".into(),
            Role::Contributors | Role::Values => "part".into(),
            Role::Attribute | Role::Forwarder | Role::Rewrites(_) => model.classes[unit.host].name.clone(),
        };
        format!("{owner}.{name}: {policy:?}{}", if schedule.is_iterated[id] { "*" } else { "" })
    };
    let line = |component: &Vec<usize>| {
        let mut members: Vec<String> = component.iter().map(describe).collect();
        members.sort();
        members.join(", ") + "\n"
    };
    expected.assert_eq(&schedule.components.iter().map(line).collect::<String>());
}

#[test]
fn readers_come_after_what_they_read() {
    check(
        "lazy syn Use.c() -> i32 = self.b(); lazy syn Use.a() -> i32 = 1; lazy syn Use.b() -> i32 = self.a();",
        expect![[r#"
            Use.a: Inline
            Use.b: Inline
            Use.c: Inline
        "#]],
    );
}

#[test]
fn marks_are_obeyed() {
    check(
        "lazy syn Use.a() -> i32 = 1; uncached syn Use.b() -> i32 = work(self.a()); lazy syn Use.c(n: i32) -> i32 = self.b();",
        expect![[r#"
            Use.a: Inline
            Use.b: Direct
            Use.c: Table
        "#]],
    );
}

#[test]
fn a_trivial_attribute_has_no_cache() {
    check(
        "syn Use.is_zero() -> bool = self.name() == 0;",
        expect![[r#"
        Use.is_zero: Direct
    "#]],
    );
}

#[test]
fn work_that_cannot_be_seen_is_cached() {
    check(
        "syn Use.a() -> i32 = helper(self);
         syn Use.b() -> i32 = hidden!(self.a());
         syn Use.c() -> Option<i32> = Some(self.b()).map(helper);
         syn Use.d() -> i32 = (0..self.c().unwrap()).sum();
         syn Use.e() -> i32 = self.d().helper();",
        expect![[r#"
            Use.a: Inline
            Use.b: Inline
            Use.c: Inline
            Use.d: Inline
            Use.e: Inline
        "#]],
    );
}

#[test]
fn a_borrowed_value_is_cached() {
    check(
        "syn Use.text() -> &str = String::new(); syn Use.me() -> &Use = { self.text(); self };",
        expect![[r#"
            Use.text: Inline
            Use.me: Direct
        "#]],
    );
}

#[test]
fn a_recursion_that_reads_each_child_once_is_metered() {
    check(
        "syn ASTNode.size() -> u32 = 1;
         eq Add.size() = self.left().size() + self.right().size();
         eq Block.size() { let mut sum = 0; for stmt in self.stmt() { sum += stmt.size(); } sum }
         eq Print.size() = overridden() + self.expr().size();",
        expect![[r#"
            ASTNode.size: Metered
        "#]],
    );
}

#[test]
fn a_recursion_that_reads_a_child_twice_is_cached() {
    check(
        "syn Expr.size() -> u32 = 1; eq Add.size() = self.left().size() + self.left().size();",
        expect![[r#"
            Expr.size: Inline
        "#]],
    );
}

#[test]
fn a_recursion_with_a_second_reader_is_cached() {
    check(
        "syn Expr.size() -> u32 = 1;
         eq Add.size() = self.left().size() + self.right().size();
         syn Expr.is_big() -> bool = self.size() > 9;",
        expect![[r#"
            Expr.size: Inline
            Expr.is_big: Direct
        "#]],
    );
}

#[test]
fn a_chain_of_doublings_is_cut_by_caches() {
    let doublings = (1..7).map(|n| format!("syn Use.a{n}() -> u64 = self.a{0}() + self.a{0}();", n - 1));
    check(
        &(doublings.collect::<String>() + "syn Use.a0() -> u64 = 1;"),
        expect![[r#"
        Use.a0: Direct
        Use.a1: Direct
        Use.a2: Direct
        Use.a3: Direct
        Use.a4: Inline
        Use.a5: Direct
        Use.a6: Direct
    "#]],
    );
}

#[test]
fn a_look_up_keeps_its_latest_results() {
    check(
        "syn Use.decl() -> Option<&Decl> = self.lookup(self.name());
         inh Use.lookup(name: i32) -> Option<&Decl>;
         inh Block.lookup(name: i32) -> Option<&Decl>;
         eq Program.*.lookup(name) = None;
         eq Block.stmt().lookup(name) = self.decl().iter().find(|it| it.name() == name).or_else(|| self.lookup(name));",
        expect![[r#"
            eq Program.lookup: Direct
            Block.lookup: Direct, eq Block.lookup: Recent
            Use.lookup: Direct
            Use.decl: Inline
        "#]],
    );
}

#[test]
fn only_the_cycle_of_a_circular_attribute_pays_for_fixed_points() {
    check(
        "lazy syn Use.input() -> u32 = 1;
         syn Use.a() -> u32 circular [0] = self.b();
         lazy syn Use.b() -> u32 = self.a().max(self.input());
         lazy syn Use.output() -> u32 = self.a();",
        expect![[r#"
            Use.input: Inline
            Use.a: Inline*, Use.b: Inline*
            Use.output: Inline
        "#]],
    );
}

#[test]
fn an_iterators_method_is_not_taken_for_the_attribute_of_that_name() {
    check(
        "syn Expr.min() -> u32 = 1;
         eq Add.min() = self.left().min().min(self.right().min());
         syn Print.least() -> Option<u32> = table(self.expr().min()).iter().copied().min();",
        expect![[r#"
            Expr.min: Metered
            Print.least: Inline
        "#]],
    );
}

#[test]
fn only_a_collection_with_targets_is_surveyed() {
    check(
        "coll Program.names() -> &[i32];
         Use contributes self.name() to Program.names();
         coll Decl.uses() -> &[&Use];
         Use contributes self when root(self).names().is_empty() to Decl.uses() for find(self);",
        expect![[r#"
            Program.names: Inline
            survey.uses: Table
            Decl.uses: Inline
        "#]],
    );
}
