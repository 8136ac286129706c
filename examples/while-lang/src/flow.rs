//! The flow graph: the book's `init`, `final`, `blocks` and `flow`. A block is known by its label.

use crate::ast::*;

ag_runtime::aspect! {
    aspect flow;

    /// Where this statement starts.
    syn S.init() -> &Label;
    eq AssignS.init() = self.label_ast();
    eq SkipS.init() = self.label_ast();
    eq CompoundS.init() = self.s_list().at(0).init();
    eq IfS.init() = self.labeled_b_expr().label_ast();
    eq WhileS.init() = self.labeled_b_expr().label_ast();

    /// Where this statement can end, in no particular order.
    ///
    /// Each list is read once, and to keep them all would take quadratic space in a nest of `if`s.
    uncached syn S.finals() -> Vec<&Label> = vec![self.init()];
    eq CompoundS.finals() = self.s_list().last().expect("a sequence has a statement").finals();
    eq IfS.finals() = join(self.s1().finals(), self.s2().finals());

    /// The statement on the other side of the `;` that follows this one.
    inh S.sequel() -> Option<&S>;
    eq CompoundS.s_list(i).sequel() = self.s_list().get(i + 1);
    eq Program.*.sequel() = None;
    eq IfS.*.sequel() = None;
    eq WhileS.*.sequel() = None;

    /// The blocks that can run right after this one.
    coll Label.successors() -> &[&Label];
    S contributes each self.sequel().map(|next| next.init())
        when self.sequel().is_some()
        to Label.successors() for each self.finals();
    IfS contributes each [self.s1().init(), self.s2().init()] to Label.successors() for self.init();
    WhileS contributes self.s().init() to Label.successors() for self.init();
    WhileS contributes self.init() to Label.successors() for each self.s().finals();

    /// The blocks that can run right before this one.
    coll Label.predecessors() -> &[&Label];
    Label contributes self to Label.predecessors() for each self.successors();

    /// Every block, in the order of their numbers.
    coll Program.blocks() -> &[&Label];
    Label contributes self to Program.blocks();

    /// Every edge, sorted by the numbers of its ends.
    syn Program.flow() -> &[(&Label, &Label)] {
        let mut edges = Vec::new();
        for &from in self.blocks() {
            edges.extend(from.successors().iter().map(|&to| (from, to)));
        }
        edges.sort_by_key(|(from, to)| (from.number(), to.number()));
        edges
    }

    /// Where the program starts.
    syn Program.init() -> &Label = self.s().init();

    /// Where the program can end, in the order of their numbers.
    syn Program.finals() -> &[&Label] {
        let mut finals = self.s().finals();
        finals.sort_by_key(|label| label.number());
        finals
    }

    /// The program that this label is in.
    inh Label.program() -> &Program;
    eq Program.*.program() = self;

    /// Whether the program starts here.
    syn Label.is_init() -> bool = self == self.program().init();

    /// Whether the program can end here.
    syn Label.is_final() -> bool =
        self.program().finals().binary_search_by_key(&self.number(), |label| label.number()).is_ok();
}

/// Moves the shorter list into the longer, so that no label is moved often.
fn join<T>(one: Vec<T>, other: Vec<T>) -> Vec<T> {
    let (mut longer, shorter) = if one.len() >= other.len() { (one, other) } else { (other, one) };
    longer.extend(shorter);
    longer
}
