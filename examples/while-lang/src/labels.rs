//! Numbers the blocks in the order of the text, and checks the labels that are written there.

use ag_runtime::Diagnostic;

use crate::ast::*;

/// How many digits of a label are quoted.
const MOST_DIGITS: usize = 30;

ag_runtime::aspect! {
    aspect labels;

    /// How many blocks this statement contains.
    syn S.block_count() -> usize = 1;
    eq CompoundS.block_count() = self.s_list().iter().map(|s| s.block_count()).sum();
    eq IfS.block_count() = 1 + self.s1().block_count() + self.s2().block_count();
    eq WhileS.block_count() = 1 + self.s().block_count();

    /// The number of the first block in this statement.
    inh S.number() -> usize;
    /// The number of this label, counted from 1.
    inh Label.number() -> usize;
    eq Program.s().number() = 1;
    eq CompoundS.s_list(i).number() =
        if i == 0 { self.number() } else { number_after(self.s_list().at(i - 1)) };
    eq IfS.s1().number() = self.number() + 1;
    eq IfS.s2().number() = number_after(self.s1());
    eq WhileS.s().number() = self.number() + 1;

    /// What is wrong with the program, in the order of the text.
    coll Program.errors() -> &[Diagnostic];
    NumLabel contributes misnumbered(self)
        when self.num().parse() != Ok(self.number())
        to Program.errors();
}

fn number_after(s: &S) -> usize {
    s.number() + s.block_count()
}

fn misnumbered(label: &NumLabel) -> Diagnostic {
    let (written, dots) = (label.num(), if label.num().len() > MOST_DIGITS { "..." } else { "" });
    let place = format!("this is block {} in the order of the text", label.number());
    Diagnostic::new(label.span(), format!("{place}, but its label says {written:.MOST_DIGITS$}{dots}"))
}
