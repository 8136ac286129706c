//! PicoJava with the extension in `loops`. The tests of the base run here too.
#![forbid(unsafe_code)]

mod ast {
    ag_runtime::grammar!("base/picojava.ast", "loops/loops.ast");
}
mod base;
mod loops;

use crate::loops::parser::SYNTAX;
