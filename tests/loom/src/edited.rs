//! A tree with a region, which threads evaluate again after an edit.

use self::ast::*;

pub mod ast {
    ag_runtime::grammar!("edited.ast");
}

ag_runtime::aspect! {
    aspect edited;

    lazy syn Whole.parity() -> u32 = self.number() % 2;
    inh Part.parity() -> u32;
    eq Whole.part().parity() = self.parity();

    lazy syn Part.plain() -> u32 = 10 + self.parity();
    lazy syn Part.reader() -> u32 = self.plain() + 10;
    syn Part.left() -> u32 on_cycle [5 + self.parity()] = self.right();
    syn Part.right() -> u32 on_cycle [7] = self.left();
}
