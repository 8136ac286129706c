//! ```text
//! item = .. | "for" NAME "below" expr block
//! expr = .. | NUMBER
//! ```

use ag_runtime::New;

use crate::ast::*;
use crate::base::parser::{Parser, Syntax};

pub const SYNTAX: Syntax = Syntax { stmt: for_loop, expr: number };

fn for_loop(parser: &mut Parser<'_>) -> Option<New<Stmt>> {
    parser.eat("for").then(|| {
        let name = parser.word();
        parser.expect("below");
        parser.b.for_(name, parser.expr(), parser.block())
    })
}

fn number(parser: &mut Parser<'_>) -> Option<New<Expr>> {
    let value = parser.words[0].parse().ok()?;
    parser.word();
    Some(parser.b.number(value))
}
