//! Where each card goes. Sizes are synthesized, and positions inherited.
//!
//! Each statement has a rectangle to itself, with its first card at the top, in the middle. Nothing in the
//! rectangle is below one of its final blocks, so an edge that leaves can always run straight down.

use super::card::Card;
use crate::ast::*;

/// Between a card and the next, in pixels.
pub(super) const GAP: usize = 44;
/// On each side of a loop and below it, for the edges that go round its body.
pub(super) const LANE: usize = 24;
/// Round the program.
pub(super) const MARGIN: usize = 24;

ag_runtime::aspect! {
    aspect layout;

    /// What the picture says about this block.
    syn Label.card() -> &Card = Card::of(self);

    /// The width of every card in the picture.
    syn Program.card_width() -> usize =
        self.blocks().iter().map(|label| label.card().width()).max().unwrap_or(0);

    /// The width of this statement in the picture.
    syn S.width() -> usize = self.init().program().card_width();
    eq CompoundS.width() = self.s_list().iter().map(|s| s.width()).max().unwrap_or(0);
    eq IfS.width() = self.s1().width() + GAP + self.s2().width();
    eq WhileS.width() = LANE + self.s().width() + LANE;

    /// The height of this statement in the picture.
    syn S.height() -> usize = self.init().card().height();
    eq CompoundS.height() = self.s_list().iter().map(|s| s.height() + GAP).sum::<usize>() - GAP;
    eq IfS.height() = overridden() + GAP + self.s1().height().max(self.s2().height());
    eq WhileS.height() = overridden() + GAP + self.s().height() + LANE;

    /// The x coordinate of the middle of this statement.
    inh S.middle() -> usize;
    eq Program.s().middle() = MARGIN + self.s().width() / 2;
    eq CompoundS.s_list().middle() = self.middle();
    eq IfS.s1().middle() = self.middle() - (GAP + self.s2().width()) / 2;
    eq IfS.s2().middle() = self.middle() + (GAP + self.s1().width()) / 2;
    eq WhileS.s().middle() = self.middle();

    /// The y coordinate of the top of this statement.
    inh S.top() -> usize;
    eq Program.s().top() = MARGIN + GAP;
    eq CompoundS.s_list(i).top() = if i == 0 { self.top() } else { self.s_list()[i - 1].bottom() + GAP };
    eq IfS.*.top() = self.top() + self.init().card().height() + GAP;
    eq WhileS.s().top() = self.top() + self.init().card().height() + GAP;

    /// The y coordinate of the bottom of this statement.
    syn S.bottom() -> usize = self.top() + self.height();

    /// The statement that this block is, or is the test of.
    inh Label.statement() -> &S;
    eq S.*.statement() = self;
}
