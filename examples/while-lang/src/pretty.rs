//! A program as one would write it: a block to a line, indented, with few parentheses.

use crate::ast::*;
use crate::text::Text;

/// Indenting further would make the text of a deep nest quadratic in its size.
const DEEPEST_INDENT: usize = 20;

ag_runtime::aspect! {
    aspect pretty;

    /// The indentation of the line on which this statement starts.
    inh S.nesting_level() -> usize;
    eq Program.s().nesting_level() = 0;
    eq CompoundS.s_list().nesting_level() = self.nesting_level() + usize::from(self.has_braces());
    eq IfS.s1().nesting_level() = self.nesting_level() + usize::from(!self.s1().is::<CompoundS>());
    eq IfS.s2().nesting_level() = self.nesting_level() + usize::from(!follows_else(self.s2()));
    eq WhileS.s().nesting_level() = self.nesting_level() + usize::from(!self.s().is::<CompoundS>());

    /// Whether this sequence needs braces, as all do but a program of several statements.
    syn CompoundS.has_braces() -> bool =
        self.s_list().len() < 2 || !self.parent().is_some_and(|parent| parent.is::<Program>());

    /// The text of the program, which parses to the same tree.
    uncached syn Program.pretty() -> Text = self.s().pretty() + "\n";

    /// This statement, from its first token to its last.
    uncached syn S.pretty() -> Text;
    eq AssignS.pretty() = self.label_ast().pretty();
    eq SkipS.pretty() = self.label_ast().pretty();
    eq WhileS.pretty() = "while " + self.labeled_b_expr().pretty() + " do" + body(self, self.s());
    eq IfS.pretty() {
        let gap = if self.s1().is::<CompoundS>() { " ".into() } else { line_of(self) };
        let then = "if " + self.labeled_b_expr().pretty() + " then" + body(self, self.s1());
        then + gap + "else" + body(self, self.s2())
    }
    eq CompoundS.pretty() {
        let Some(first) = self.s_list().first() else { return "{}".into() };
        let others = self.s_list().iter().skip(1);
        let all = others.fold(first.pretty(), |all, s| all + ";" + line_of(s) + s.pretty());
        if self.has_braces() { "{" + line_of(first) + all + line_of(self) + "}" } else { all }
    }

    /// The block that has this label, without the label.
    inh Label.caption() -> &str;
    eq AssignS.label_ast().caption() =
        (Text::from(self.var().as_str()) + " := " + self.a_expr().pretty()).into();
    eq SkipS.label_ast().caption() = "skip".into();
    eq LabeledBExpr.label_ast().caption() = self.b_expr().pretty().into();

    /// The block that has this label, with the label if it was written.
    uncached syn Label.pretty() -> Text = self.caption().into();
    eq NumLabel.pretty() = "[" + overridden() + "]^" + self.num();

    /// This expression. Each operand is parenthesised if it binds too loosely for its place.
    uncached syn Expr.pretty() -> Text = self.unparse();
    eq NotExpr.pretty() = "not " + operand(self.b_expr(), self.precedence());
    eq ABinaryExpr.pretty() = binary(self.left(), self.op(), self.right());
    eq LogicExpr.pretty() = binary(self.left(), self.op(), self.right());
    eq RelExpr.pretty() = binary(self.left(), self.op(), self.right());
    eq LabeledBExpr.pretty() = self.label_ast().pretty();

    /// How tightly this expression binds. `not` counts as tight, so that we print `not (a < b)`.
    syn Expr.precedence() -> u8 = u8::MAX;
    eq ABinaryExpr.precedence() = self.op().precedence();
    eq LogicExpr.precedence() = self.op().precedence();
    eq RelExpr.precedence() = self.op().precedence();

    /// How tightly this operator binds.
    syn Op.precedence() -> u8;
    eq Op_b.precedence() = if self.contents() == "or" { 1 } else { 2 };
    eq Op_r.precedence() = 3;
    eq Op_a.precedence() = if matches!(self.contents(), "+" | "-") { 4 } else { 5 };
}

/// Whether `s` stays on the line of its `else`.
fn follows_else(s: &S) -> bool {
    s.is::<CompoundS>() || s.is::<IfS>()
}

/// A line break, and the indentation of `s`.
fn line_of(s: &S) -> Text {
    (0..s.nesting_level().min(DEEPEST_INDENT)).fold("\n".into(), |line, _| line + "  ")
}

/// A branch or loop body of `owner`, on a new line if it is indented.
fn body(owner: &S, s: &S) -> Text {
    if s.nesting_level() > owner.nesting_level() { line_of(s) + s.pretty() } else { " " + s.pretty() }
}

fn binary(left: &Expr, op: &Op, right: &Expr) -> Text {
    operand(left, op.precedence()) + " " + op.contents() + " " + operand(right, op.precedence() + 1)
}

fn operand(expr: &Expr, least_precedence: u8) -> Text {
    if expr.precedence() < least_precedence { "(" + expr.pretty() + ")" } else { expr.pretty() }
}
