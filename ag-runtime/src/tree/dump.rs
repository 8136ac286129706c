//! Nodes as text: where one is, what it holds, and its whole subtree.

use std::fmt::{self, Write};

use super::derived::Seat;
use super::holder::Holder;
use super::navigate::Node;
use super::node::{Grammar, Raw};
use crate::error::TreeError;
use crate::eval::rewrite::final_form;
use crate::token::Datum;

const MOST_STEPS: usize = 8;
/// Beyond this depth a line gives its depth as a number, so that a dump stays linear in the tree.
const MOST_INDENT: usize = 40;

impl<G: Grammar> Node<G> {
    /// The class and the last steps of the path from the root, as errors give them: `Num at Root.body.left`.
    pub fn location(&self) -> String {
        self.0.note_path(MOST_STEPS);
        Location(&self.0).to_string()
    }

    /// The subtree, indented, with a line for each node and its tokens. `{:#?}` prints the same.
    ///
    /// ```text
    /// Add
    ///   left: Num { value: 1 }
    ///   right: Use { name: "x" }
    /// ```
    pub fn dump(&self) -> String {
        format!("{:#?}", &self.0)
    }
}

/// The class, the tokens, and the last steps of the path from the root.
impl fmt::Debug for Raw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !f.alternate() {
            self.note_path(MOST_STEPS);
            return write!(f, "{}{}{}", self.info().name, Tokens(self), Path(self));
        }
        let mut waiting = vec![(self, 0)];
        while let Some((node, depth)) = waiting.pop() {
            write!(f, "{:1$}", "", 2 * depth.min(MOST_INDENT))?;
            if depth > MOST_INDENT {
                write!(f, "({depth}) ")?;
            }
            if depth > 0 {
                write!(f, "{}: ", Step(node))?;
            }
            writeln!(f, "{}{}", node.info().name, Tokens(node))?;
            waiting.extend(
                Holder::all(node)
                    .flat_map(Holder::children)
                    .rev()
                    .map(|child| (final_form(child), depth + 1)),
            );
        }
        Ok(())
    }
}

/// A node's class and place. It runs no user code.
pub(crate) struct Location<'t>(pub &'t Raw);

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.0.info().name, Path(self.0))
    }
}

/// ` at Root.child.list[1]`, or nothing for a root.
struct Path<'t>(&'t Raw);

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line: Vec<&Raw> = self.0.lineage().take(MOST_STEPS + 1).collect();
        let Some((top, steps)) = line.split_last().filter(|(_, steps)| !steps.is_empty()) else {
            return Ok(());
        };
        write!(f, " at {}{}", if top.parent().is_some() { "..." } else { "" }, top.info().name)?;
        steps.iter().rev().try_for_each(|node| write!(f, ".{}", Step(node)))
    }
}

/// The component that holds a node, and its index there.
struct Step<'t>(&'t Raw);

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Seat { name, index, .. }) = Seat::of(self.0) else { return Ok(()) };
        f.write_str(name)?;
        index.map_or(Ok(()), |index| write!(f, "[{index}]"))
    }
}

/// ` { name: value }`, or nothing. A reference shows where its target is.
struct Tokens<'t>(&'t Raw);

impl fmt::Display for Tokens<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tokens = self.0.info().tokens;
        self.0.note_content();
        for (position, token) in tokens.iter().enumerate() {
            write!(f, "{} {}: ", if position == 0 { " {" } else { "," }, token.field.name)?;
            match (token.holds_nodes.then(|| self.0.datum(token)).flatten(), token.ops.debug) {
                (Some(datum), _) => references(&datum, self.0, f)?,
                // SAFETY: the operation is that of the token's type.
                (None, Some(debug)) => unsafe { debug(self.0.token(token), f)? },
                (None, None) => f.write_str("..")?,
            }
        }
        f.write_str(if tokens.is_empty() { "" } else { " }" })
    }
}

fn references(datum: &Datum, node: &Raw, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match datum {
        Datum::None => f.write_str("None"),
        Datum::Bool(value) => write!(f, "{value}"),
        Datum::Int(value) => write!(f, "{value}"),
        Datum::Text(text) => write!(f, "{text:?}"),
        Datum::Node(id) => match node.target(*id, MOST_STEPS) {
            Ok(target) => write!(f, "-> {}", Location(target)),
            Err(TreeError::Outside { .. }) => f.write_str("-> outside"),
            Err(_) => f.write_str("-> nothing"),
        },
        Datum::List(parts) | Datum::Set(parts) => {
            f.write_char('[')?;
            for (position, part) in parts.iter().enumerate() {
                f.write_str(if position == 0 { "" } else { ", " })?;
                references(part, node, f)?;
            }
            f.write_char(']')
        }
    }
}
