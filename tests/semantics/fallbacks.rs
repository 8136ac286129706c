//! `on_cycle`: each such member of a cycle has its fallback, and nothing else does.

use crate::ast::*;
use crate::net::{check_every_entry, net, ring};
use crate::probe::{Tracked, alive, arm, count, ran, runs};

/// Has no equality.
pub struct Opaque(Tracked);

ag_runtime::aspect! {
    aspect fallbacks;

    syn Cell.rank() -> u32 on_cycle [ran("fallback", 100 * self.value())] =
        ran("rank", self.successors().iter().map(|it| it.rank() + 1).sum());

    syn Net.guarded() -> u32 on_cycle [7] = self.unguarded() + self.fleeting();
    lazy syn Net.unguarded() -> u32 = self.guarded() + 1;
    uncached syn Net.fleeting() -> u32 = self.unguarded() + 1;

    inh Cell.lent() -> u32 on_cycle [self.value() + 10];
    eq Net.cells(i).lent() = if i == 2 { self.cell(0).lent() + 100 } else { self.cell(1 - i).lent() };

    syn Net.orbit(n: u32) -> u32 on_cycle [10 * n] = 1 + self.orbit(if n == 1 { 2 } else { n - 1 });

    syn Cell.opaque() -> &Opaque on_cycle [Opaque(Tracked::new(self.value()))] =
        Opaque(Tracked::new(self.next().opaque().0.value + 10));

    syn nta Cell.shadow() -> &Net on_cycle [self.build().net([])] {
        let (b, length) = (self.build(), self.next().shadow().cells().len());
        b.net((0..=length).map(|_| b.cell(0, Vec::new())))
    }
    syn Cell.shadow_length() -> usize = self.shadow().cells().len();

    syn Net.rising() -> u32 circular [0] = (self.rising() + self.stride()).min(9);
    syn Net.stride() -> u32 on_cycle [2] = self.rising();
    syn Net.beside() -> u32 on_cycle [0] = self.rising();
}

/// Checks an attribute of the cells with these links, with each asked first on a fresh tree.
#[track_caller]
fn check<const N: usize>(links: [&[usize]; N], read: fn(&Cell) -> u32, expected: [u32; N]) {
    for first in 0..N {
        let (tree, root) = net((0..).zip(links.map(<[usize]>::to_vec)));
        assert_eq!(read(tree[root].cell(first)), expected[first], "cell {first}, asked first");
        assert_eq!(Vec::from_iter(tree[root].cells().iter().map(read)), expected, "after cell {first}");
    }
}

#[test]
fn without_a_cycle_no_fallback_is_computed() {
    check([&[1, 2], &[2], &[]], Cell::rank, [3, 1, 0]);
    assert_eq!(count(&runs(), "fallback"), 0);
}

#[test]
fn every_member_has_its_fallback_and_what_leads_to_or_from_the_cycle_its_value() {
    check([&[1], &[2], &[3], &[1, 4], &[]], Cell::rank, [101, 100, 200, 300, 0]);
    check([&[1], &[1]], Cell::rank, [101, 100]);
}

#[test]
fn a_member_that_joins_by_way_of_a_finished_one_has_its_fallback() {
    check([&[1, 2], &[0], &[1]], Cell::rank, [0, 100, 200]);
}

#[test]
fn what_lies_between_two_cycles_has_its_value() {
    check([&[1], &[0, 2], &[3], &[4], &[3]], Cell::rank, [0, 100, 301, 300, 400]);
}

#[test]
fn the_other_members_are_computed_from_the_fallback() {
    check_every_entry([Net::guarded, Net::unguarded, Net::fleeting], [7, 8, 9]);
}

#[test]
fn an_inherited_attribute_falls_back_on_the_node_that_is_asked() {
    check([&[], &[], &[]], Cell::lent, [10, 11, 110]);
}

#[test]
fn only_the_arguments_on_the_cycle_fall_back() {
    check_every_entry([|it| it.orbit(1), |it| it.orbit(2), |it| it.orbit(4)], [10, 20, 22]);
}

#[test]
fn the_type_needs_no_equality() {
    check([&[1], &[2], &[1]], |it| it.opaque().0.value, [11, 1, 2]);
    assert_eq!(alive(), 0);
}

#[test]
fn an_nta_may_have_a_fallback() {
    check([&[1], &[2], &[1]], |it| it.shadow_length() as u32, [1, 0, 0]);
}

#[test]
fn a_circular_attribute_is_iterated_with_the_fallback_and_a_mere_reader_keeps_its_value() {
    check_every_entry([Net::rising, Net::stride, Net::beside], [9, 2, 9]);
}

#[test]
fn a_panic_in_an_equation_or_a_fallback_leaves_no_trace() {
    for fault in ["rank", "fallback"] {
        let (tree, root) = ring(3);
        arm(fault);
        assert!(tree.eval(root, |it| it.cell(0).rank()).is_err());
        assert_eq!([2, 1, 0].map(|at| tree[root].cell(at).rank()), [200, 100, 0]);
    }
}

#[test]
fn eval_all_and_reflection_find_the_same_fallbacks() {
    let (tree, root) = ring(3);
    tree.eval_all(root, [attr::rank]).unwrap();
    runs();
    assert_eq!(tree[root].cell(1).attribute("rank").unwrap().unwrap().text.unwrap(), "100");
    assert!(runs().is_empty());
}

#[test]
fn a_cycle_may_be_very_long() {
    let (tree, root) = ring(100_000);
    assert!(tree[root].cells().iter().all(|it| it.opaque().0.value == it.value()));
}
