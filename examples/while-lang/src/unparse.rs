//! A tree as one line that shows all of its structure, and none of its labels.

use crate::ast::*;
use crate::text::Text;

ag_runtime::aspect! {
    aspect unparse;

    /// The program, with braces round each sequence and parentheses round each binary operation.
    uncached syn Program.unparse() -> Text = self.s().unparse();

    /// This statement on one line.
    uncached syn S.unparse() -> Text;
    eq AssignS.unparse() = Text::from(self.var().as_str()) + " := " + self.a_expr().unparse();
    eq SkipS.unparse() = "skip".into();
    eq IfS.unparse() =
        "if " + self.labeled_b_expr().unparse()
            + " then " + self.s1().unparse()
            + " else " + self.s2().unparse();
    eq WhileS.unparse() = "while " + self.labeled_b_expr().unparse() + " do " + self.s().unparse();
    eq CompoundS.unparse() {
        let parts = self.s_list().iter().map(|s| s.unparse());
        "{" + parts.reduce(|all, part| all + "; " + part).unwrap_or_default() + "}"
    }

    /// This expression, fully parenthesised.
    uncached syn Expr.unparse() -> Text;
    eq VarRefExpr.unparse() = self.contents().as_str().into();
    eq NumLitExpr.unparse() = self.contents().into();
    eq BoolLitExpr.unparse() = self.contents().into();
    eq NotExpr.unparse() = "not " + self.b_expr().unparse();
    eq ABinaryExpr.unparse() = binary(self.left(), self.op(), self.right());
    eq LogicExpr.unparse() = binary(self.left(), self.op(), self.right());
    eq RelExpr.unparse() = binary(self.left(), self.op(), self.right());
    eq LabeledBExpr.unparse() = self.b_expr().unparse();
}

fn binary(left: &Expr, op: &Op, right: &Expr) -> Text {
    "(" + left.unparse() + " " + op.contents() + " " + right.unparse() + ")"
}
