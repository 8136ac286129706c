//! The workloads that edit an evaluated tree and ask again.

use ag_runtime::Id;

use super::ast::*;
use super::program::Built;
use super::workload::Workload;
use crate::timing::Fallible;

const STEPS: usize = 100;

/// What is edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edits {
    /// The value of an assignment, in one procedure after another. The errors are counted after each.
    Values,
    /// The type of the first global, and then `check`.
    Global,
    /// A new first procedure, and then `check`.
    Insert,
    /// A new call of the first procedure in the middle one, and then `calls`.
    Cycle,
}

impl Edits {
    /// Each workload with its name.
    pub const ALL: [(&str, Self); 4] = [
        ("edit", Self::Values),
        ("edit-global", Self::Global),
        ("edit-insert", Self::Insert),
        ("edit-cycle", Self::Cycle),
    ];

    /// Evaluates what is asked after the edits, and returns its checksum.
    pub fn warm(self, built: &Built) -> Fallible<i64> {
        Ok(if self == Self::Cycle { Workload::Calls } else { Workload::Check }.on_demand(built)?)
    }

    /// Edits and asks.
    pub fn run(self, built: &mut Built) -> Fallible<i64> {
        let Built { tree, root } = built;
        let (program, b) = (&tree[*root], tree.build());
        let count = program.procs().len();
        match self {
            Self::Values => return (0..STEPS).map(|step| change_value(built, step)).sum(),
            Self::Global => {
                let global = program.globals().first().ok_or("the program has no global")?;
                let (id, is_bool) = (Id::of(global), global.is_bool());
                Decl::set_is_bool(tree, id, !is_bool);
            }
            Self::Insert => {
                let proc = b.proc(count as i32, b.block([], [b.assign(b.use_(999), b.num(1))]));
                Program::procs_mut(tree, *root).insert(0, proc);
            }
            Self::Cycle => {
                let middle = program.procs().get(count / 2).ok_or("the program has no procedure")?;
                let (body, call) = (Id::of(middle.body()), b.call(0));
                Block::stmts_mut(tree, body).push(call);
            }
        }
        self.warm(built)
    }
}

fn change_value(Built { tree, root }: &mut Built, step: usize) -> Fallible<i64> {
    let procs = tree[*root].procs();
    let first = procs.get(step * 7919 % procs.len().max(1)).and_then(|proc| proc.body().stmts().first());
    let assign =
        Id::of(first.and_then(|it| it.cast::<Assign>()).ok_or("a procedure begins with no assignment")?);
    let value = tree.build().use_(if step.is_multiple_of(3) { 999 } else { step as i32 % 8 });
    Assign::set_value(tree, assign, value);
    Ok(tree.eval(*root, |program| program.errors().len())? as i64)
}
