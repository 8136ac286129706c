//! A long run of edits in a grammar with regions. It has a process of its own, so that resident memory tells.
#![cfg(target_os = "linux")]
#![forbid(unsafe_code)]

use ag_runtime::Id;

use self::ast::*;
use self::language::{Planted, runs};

mod ast {
    use super::language::Seconds;

    ag_runtime::grammar!("regions/grammars/procs.ast");
}

#[allow(dead_code)]
#[path = "regions/procs/language.rs"]
mod language;

const EDITS: usize = if cfg!(debug_assertions) { 20_000 } else { 1_000_000 };

ag_runtime::aspect! {
    aspect memory;

    syn nta Proc.constant() -> &Decl = self.build().decl("a name that is too long to be kept in the node", self.sum(), true, true);
    rewrite Macro when self.lookup(self.name()).is_some() to Use = self.build().use_(self.name());
    syn Proc.most() -> i32 circular [0] = self.callees().iter().map(|it| it.most()).fold(self.constant().value(), i32::max);
    lazy syn Program.is_named(stmt: &Stmt) -> bool = self.by_name().contains_key(stmt.name());

    lazy syn Program.spelt(name: &str, level: u32) -> &String =
        if level == 0 { name.into() } else { self.spelt(name, level - 1).clone() };
    syn Program.width(name: &str) -> usize on_cycle [0] = self.spelt(name, 8).len() + self.spelt(name, 9).len();

    coll Program.report() -> &[String];
    Stmt contributes self.name().to_owned() when self.value() < 0 && self.program().width(self.name()) > 0 && !self.program().is_named(self) to Program.report();
}

fn resident() -> usize {
    let usage = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = usage.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    1024 * line.trim_end_matches("kB").trim().parse::<usize>().unwrap()
}

#[test]
fn memory_stays_flat_and_a_region_that_is_left_alone_never_runs_again() {
    let mut it = Planted::new("x=1 y=2 z=3; still z; a >b !x; b >a !y; c x; d y");
    let still = Id::of(it.tree[it.proc("still")].constant());
    let (_, mut peaks) = (runs(), [0; 5]);
    for turn in 0..EDITS {
        match turn % 4 {
            0 => it.set(turn % 8 / 4, turn as i32),
            // Each name is new, and so is an argument that is never asked for again.
            1 => it.write("c", &format!("x n{turn} !y x y x y x y")),
            2 => it.write("a", if turn % 3 == 0 { "!x" } else { ">b !x >c" }),
            _ => {
                it.remove("d");
                it.insert(1 + turn % 3, "d >a !x / inner y");
            }
        }
        let program = &it.tree[it.root];
        assert!(program.procs().iter().all(|it| it.most() >= -1000) && program.report().len() <= 1);
        assert!(Id::of(program.procs().at(0).constant()) == still && !runs().contains("still"));
        if turn % 100 == 0 {
            peaks[turn * 5 / EDITS] = peaks[turn * 5 / EDITS].max(resident());
        }
    }
    assert!(peaks[4] <= peaks[2] + (512 << 10), "{peaks:?}");
}
