//! The path of each edge. It has a few straight pieces, and crosses no card.

use super::layout::{GAP, LANE};
use crate::ast::*;

/// An edge in the picture.
pub(super) struct Route {
    /// SVG path data.
    pub path: String,
    /// If it leaves a test: on which outcome, and where to say so.
    pub outcome: Option<(bool, usize, usize)>,
}

impl Route {
    /// The edge between two blocks.
    pub fn between(from: &Label, to: &Label) -> Self {
        let (source, target) = (from.statement(), to.statement());
        let (x, y) = (target.middle(), target.top());
        if to.number() <= from.number() {
            let (lane, side) = (x - target.width() / 2, x - to.program().card_width() / 2);
            return Self::leaving(from, &format!("V{}H{lane}V{}H{side}", target.bottom(), head_level(to)));
        }
        let is_true_branch = to.number() == from.number() + 1;
        if source.is::<IfS>() || source.is::<WhileS>() && is_true_branch {
            let path = format!("M{} {}{}", source.middle(), foot(from), descent(x, y));
            return Self { path, outcome: Some((is_true_branch, x + 7, y - 10)) };
        }
        Self::down_to(from, x, y)
    }

    /// The edge from the end of the statement of `from` to a point below it.
    pub fn down_to(from: &Label, x: usize, y: usize) -> Self {
        Self::leaving(from, &descent(x, y))
    }

    /// A loop is left by the lane on its right, and any other block from its foot.
    fn leaving(from: &Label, rest: &str) -> Self {
        let (source, x) = (from.statement(), from.statement().middle());
        if !source.is::<WhileS>() {
            return Self { path: format!("M{x} {}{rest}", foot(from)), outcome: None };
        }
        let (side, y) = (x + from.program().card_width() / 2, head_level(from));
        let path = format!("M{side} {y}H{}{rest}", x + source.width() / 2);
        Self { path, outcome: Some((false, side + LANE / 4, y - 6)) }
    }
}

/// Down, across in the gap above the point, and down onto it.
fn descent(x: usize, y: usize) -> String {
    format!("V{}H{x}V{y}", y - GAP * 3 / 5)
}

fn head_level(label: &Label) -> usize {
    label.statement().top() + label.card().head_height() / 2
}

fn foot(label: &Label) -> usize {
    label.statement().top() + label.card().height()
}
