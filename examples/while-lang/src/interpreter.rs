//! Runs a program, at any depth of nesting.

use std::collections::BTreeMap;

use ag_runtime::{Span, Symbol};

use crate::ast::*;
use crate::stack::nested;

/// Why a run has no final state.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// A divisor was zero.
    #[error("division by zero")]
    DivisionByZero {
        /// Where the `/` is.
        span: Span,
    },
    /// The program needs more steps than it was given, or never ends.
    #[error("the program has not ended within the step limit of {limit}")]
    OutOfSteps {
        /// How many it was given.
        limit: u64,
    },
}

/// The final value of each variable that is in `program` or in `initial`. Each block that runs is a step.
pub fn run(
    program: &Program,
    initial: &[(Symbol, i64)],
    limit: u64,
) -> Result<BTreeMap<Symbol, i64>, Failure> {
    let mut state: BTreeMap<Symbol, i64> = initial.iter().copied().collect();
    let values = program.variables().iter().map(|name| state.get(name).copied().unwrap_or(0)).collect();
    let mut machine = Machine { values, steps: 0, limit };
    machine.execute(program.s())?;
    state.extend(program.variables().iter().copied().zip(machine.values));
    Ok(state)
}

struct Machine {
    /// By slot.
    values: Vec<i64>,
    steps: u64,
    limit: u64,
}

impl Machine {
    fn execute(&mut self, statement: &S) -> Result<(), Failure> {
        let mut pending = vec![statement];
        while let Some(next) = pending.pop() {
            if !next.is::<CompoundS>() {
                self.step()?;
            }
            match next.case() {
                case::S::CompoundS(it) => pending.extend(it.s_list().iter().rev()),
                case::S::AssignS(it) => self.values[it.slot()] = self.number(it.a_expr())?,
                case::S::SkipS(_) => {}
                case::S::IfS(it) => {
                    pending.push(if self.truth(it.labeled_b_expr())? { it.s1() } else { it.s2() })
                }
                case::S::WhileS(it) => {
                    if self.truth(it.labeled_b_expr())? {
                        pending.extend([next, it.s()]);
                    }
                }
            }
        }
        Ok(())
    }

    fn step(&mut self) -> Result<(), Failure> {
        if self.steps == self.limit {
            return Err(Failure::OutOfSteps { limit: self.limit });
        }
        self.steps += 1;
        Ok(())
    }

    fn number(&self, expr: &AExpr) -> Result<i64, Failure> {
        match expr.case() {
            case::AExpr::VarRefExpr(it) => Ok(self.values[it.slot()]),
            case::AExpr::NumLitExpr(it) => Ok(it.value()),
            case::AExpr::ABinaryExpr(it) => nested(|| {
                let result = it.op().apply(self.number(it.left())?, self.number(it.right())?);
                result.ok_or_else(|| Failure::DivisionByZero { span: it.op().span().clone() })
            }),
        }
    }

    fn truth(&self, expr: &BExpr) -> Result<bool, Failure> {
        nested(|| match expr.case() {
            case::BExpr::BoolLitExpr(it) => Ok(it.value()),
            case::BExpr::NotExpr(it) => Ok(!self.truth(it.b_expr())?),
            case::BExpr::LabeledBExpr(it) => self.truth(it.b_expr()),
            case::BExpr::RelExpr(it) => Ok(it.op().holds(self.number(it.left())?, self.number(it.right())?)),
            case::BExpr::LogicExpr(it) => {
                let left = self.truth(it.left())?;
                if left == it.op().decided_by() { Ok(left) } else { self.truth(it.right()) }
            }
        })
    }
}
