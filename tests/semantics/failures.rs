//! What is left after a panic in the user's code: the finished values, and nothing else.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};

use ag_runtime::EvalError;

use crate::ast::*;
use crate::net::ring;
use crate::probe::{Tracked, alive, arm, count, location, panic_of, ran, runs};

const SOURCE: (&str, &str) = (file!(), include_str!("failures.rs"));

ag_runtime::aspect! {
    aspect failures;

    lazy syn Net.whole() -> u32 = self.finished().value + self.fragile() + self.fragile_at(1) + self.fragile_uncached();
    lazy syn Net.finished() -> &Tracked = Tracked::new(ran("finished", 1));
    lazy syn Net.fragile() -> u32 = ran("fragile", 1);
    lazy syn Net.fragile_at(n: u32) -> u32 = ran("fragile_at", n);
    uncached syn Net.fragile_uncached() -> u32 = ran("fragile_uncached", 1);

    syn Net.e() -> &Tracked circular [Tracked::new(ran("start", 0))] =
        Tracked::new((self.f().value + self.finished().value).min(5));
    syn Net.f() -> &Tracked circular [Tracked::new(ran("start", 0))] = Tracked::new(self.g().value);
    lazy syn Net.g() -> &Tracked = Tracked::new(ran(format!("f = {}", self.e().value), self.e().value));

    coll Cell.gifts() -> &[Tracked];
    Cell contributes Tracked::new(ran(format!("value {}", self.value()), self.value()))
        when ran(format!("when {}", self.value()), self.net().finished().value == 1)
        to Cell.gifts() for ran(format!("for {}", self.value()), self.net().cell(0));

    lazy syn Net.keyed(key: &Tracked) -> &Tracked = Tracked::new(ran("keyed", key.value));
    syn Net.memoised(key: &Tracked, n: u32) -> u32 =
        if n == 0 { key.value } else { self.memoised(key, n - 1).max(self.memoised(key, 0)) };

    syn Cell.faulty() -> u32 {
        assert!(self.value() > 0, "no value");
        self.value()
    }
    uncached syn Net.thrown() -> u32 = panic::panic_any(7);
}

/// The message of the panic that `result` reports, and the attribute that it was in.
#[track_caller]
fn panicked<R>(result: Result<R, EvalError>) -> (String, Option<&'static str>) {
    match result.err() {
        Some(EvalError::Panicked { within, message }) => (message, within.map(|at| at.attribute)),
        other => panic!("expected a panic, not {other:?}"),
    }
}

#[test]
fn an_equation_that_panicked_runs_again_and_finished_ones_do_not() {
    for (name, within) in
        [("fragile", "Net.fragile"), ("fragile_at", "Net.fragile_at"), ("fragile_uncached", "Net.whole")]
    {
        let (tree, root) = ring(1);
        arm(name);
        assert_eq!(panicked(tree.eval(root, Net::whole)), (name.into(), Some(within)));
        assert_eq!(tree.eval(root, Net::whole), Ok(4));
        let runs = runs();
        assert_eq!((count(&runs, name), runs.len()), (2, 5));
    }
}

#[test]
fn a_panic_reaches_a_reader_that_does_not_use_eval() {
    let (tree, root) = ring(1);
    arm("fragile");
    assert_eq!(panic_of(|| tree[root].whole()), "fragile");
    assert_eq!(tree[root].whole(), 4);
}

#[test]
fn no_approximation_survives_a_panic_in_an_equation_a_start_value_or_an_equality() {
    let reads = [Net::e, Net::f, Net::g];
    for fault in ["f = 1", "f = 2", "f = 5", "start", "eq", "drop"] {
        for (first, second) in (0..9).map(|pair| (reads[pair / 3], reads[pair % 3])) {
            let ((tree, root), (other, other_root)) = (ring(1), ring(1));
            tree[root].finished();
            arm(fault);
            assert_eq!(panicked(tree.eval(root, first)).0, fault);
            assert_eq!(alive(), 1, "only the finished value is left after {fault}");
            runs();
            assert_eq!((second(&tree[root]).value, count(&runs(), "finished")), (5, 0));
            assert_eq!(second(&other[other_root]).value, 5);
        }
    }
    assert_eq!(alive(), 0);
}

#[test]
fn no_partial_collection_survives_a_panic_in_a_contribution() {
    let survey = "survey for Cell.gifts";
    for (fault, within) in [("when 1", survey), ("for 1", survey), ("value 1", "Cell.gifts")] {
        let (tree, root) = ring(3);
        arm(fault);
        assert_eq!(panicked(tree.eval(root, |net| net.cell(0).gifts())), (fault.into(), Some(within)));
        assert_eq!(alive(), 1);
        assert_eq!(Vec::from_iter(tree[root].cell(0).gifts().iter().map(|gift| gift.value)), [0, 1, 2]);
        assert_eq!(count(&runs(), "finished"), 1);
    }
    assert_eq!(alive(), 0);
}

#[test]
fn a_panic_in_an_arguments_hash_equality_or_clone_leaves_its_cache_intact() {
    for (fault, key) in [("hash", 1), ("eq", 1), ("clone", 2)] {
        let (tree, root) = ring(1);
        let reads: [&dyn Fn(u32) -> u32; 2] = [&|key| tree[root].keyed(&Tracked::new(key)).value, &|key| {
            tree[root].memoised(&Tracked::new(key), 0)
        }];
        for read in reads {
            assert_eq!(read(1), 1);
            arm(fault);
            assert_eq!(panic_of(|| read(key)), fault);
            assert_eq!([1, 2, 1].map(read), [1, 2, 1]);
        }
        assert_eq!(runs(), ["keyed"; 2]);
    }
    assert_eq!(alive(), 0);
}

#[test]
fn a_panic_is_located_in_the_aspect() {
    let (thread, seen) = (std::thread::current().id(), Arc::new(Mutex::new(None)));
    let (others, noted) = (panic::take_hook(), Arc::clone(&seen));
    panic::set_hook(Box::new(move |info| {
        if std::thread::current().id() == thread {
            *noted.lock().unwrap() = info.location().map(|at| format!("{}:{}", at.file(), at.line()));
        }
        others(info);
    }));
    let (tree, root) = ring(1);
    let error = tree.eval(root, |net| net.cell(0).faulty()).unwrap_err();
    let panicked_at = seen.lock().unwrap().take();
    assert_eq!(panicked_at, Some(location(SOURCE, "assert!(self.value() > 0")));
    let equation = location(SOURCE, "syn Cell.faulty");
    let expected =
        format!("panicked while evaluating `Cell.faulty` on Cell at Net.cells[0] ({equation}): no value");
    assert_eq!(error.to_string(), expected);
}

#[test]
fn a_panic_is_not_blamed_on_the_equation_of_an_earlier_one() {
    let (tree, root) = ring(1);
    panic_of(|| tree[root].cell(0).faulty());
    assert_eq!(panicked(tree.eval(root, Net::thrown)), ("a value that is not text".into(), None));
}

ag_runtime::aspect! {
    aspect retries;

    syn Net.observed() -> u32 circular [0] {
        let round = self.observed();
        if round == 1 {
            retry(|| self.attempt());
        } else if round == 0 {
            self.observer();
        }
        1
    }
    syn Net.attempt() -> u32 circular [0] = ran("attempt", self.observer()).max(1);
    lazy syn Net.observer() -> u32 = self.origin();
    lazy syn Net.origin() -> u32 = if self.observed() == 0 { 0 } else { self.attempt() };

    syn Net.counting() -> u32 circular [0] {
        let round = self.counting();
        if round == 1 {
            retry(|| self.detour());
        } else if round == 0 {
            self.signpost();
        }
        (round + 1).min(4)
    }
    syn Net.detour() -> u32 circular [0] = ran("detour", self.roundabout());
    syn Net.roundabout() -> u32 circular [0] = self.signpost().max(1);
    lazy syn Net.signpost() -> u32 = if self.counting() == 0 { 0 } else { self.roundabout() };
}

fn retry(read: impl Fn() -> u32) -> u32 {
    panic::catch_unwind(AssertUnwindSafe(&read)).unwrap_or_else(|_| read())
}

#[test]
fn nothing_rests_on_an_approximation_that_a_caught_panic_discarded() {
    let (tree, root) = ring(1);
    arm("attempt");
    assert_eq!(tree[root].observed(), 1);
    assert_eq!([tree[root].observer(), tree[root].origin(), tree[root].attempt()], [1; 3]);
}

#[test]
fn an_equation_that_catches_a_panic_is_still_iterated() {
    let (tree, root) = ring(1);
    arm("detour");
    assert_eq!(tree[root].counting(), 4);
}
