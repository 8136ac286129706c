//! Structural equality and hashing, which skip the components marked `@ignoreForEquality`.

use std::hash::Hasher;

use super::holder::Holder;
use super::navigate::Node;
use super::node::{FAR, Grammar, Raw};
use super::traverse::Preorder;
use crate::error::TreeError;
use crate::eval::rewrite::final_form_in;
use crate::schema::{ClassInfo, Kind};

impl<G: Grammar> Node<G> {
    /// Whether both subtrees have the same classes, shape and tokens. They may be in different trees.
    ///
    /// References are equal if they have the same target, and floats if they have the same bits.
    ///
    /// # Panics
    ///
    /// If it comes to a token whose type is not `PartialEq`.
    pub fn structural_eq(&self, other: &Self) -> bool {
        let (mut waiting, mut next) = (Vec::new(), Some((&self.0, &other.0)));
        while let Some((mut one, mut other)) = next.take().or_else(|| waiting.pop()) {
            if G::HAS_REWRITES && !std::ptr::eq(one, &self.0) {
                (one, other) = (final_form_in::<G>(one), final_form_in::<G>(other));
            }
            if G::HAS_REGIONS {
                [one, other].into_iter().for_each(Raw::note_content);
            }
            one.prefetch(FAR);
            other.prefetch(FAR);
            let is_alike = one.class() == other.class()
                && G::with_layout(
                    one.class(),
                    #[cfg_attr(not(debug_assertions), inline(always))]
                    |info| {
                        same_tokens(one, other, info)
                            && pair_children(one, other, info, &mut next, &mut waiting)
                    },
                );
            if !is_alike {
                return false;
            }
        }
        true
    }

    /// Feeds the subtree to `hasher`, so that structurally equal ones hash alike.
    ///
    /// References, and tokens that are not `Hash`, are left out.
    pub fn structural_hash(&self, hasher: &mut impl Hasher) {
        let mut walk = Preorder::new(&self.0);
        while let Some(node) = walk.next_entering(|component| component.field.is_compared) {
            node.note_content();
            hasher.write_u16(node.class());
            for token in
                node.info().tokens.iter().filter(|token| token.field.is_compared && !token.holds_nodes)
            {
                // SAFETY: the operation is that of the token's type.
                token.ops.hash.inspect(|hash| unsafe { hash(node.token(token), hasher) });
            }
            let varying = Holder::all(node)
                .filter(|it| it.component.field.is_compared && it.component.kind != Kind::Child);
            varying.for_each(|holder| hasher.write_usize(holder.links().len()));
            walk.rewrite_next_in::<G>();
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn same_tokens(one: &Raw, other: &Raw, info: &ClassInfo) -> bool {
    for token in info.tokens {
        if token.field.is_compared {
            let Some(eq) = token.ops.eq else {
                TreeError::unsupported(one.info(), token, "PartialEq").raise()
            };
            // SAFETY: both nodes have this token, and the operation is that of its type.
            if !unsafe { eq(one.token(token), other.token(token)) } {
                return false;
            }
        }
    }
    true
}

type Pair<'t> = (&'t Raw, &'t Raw);

/// Returns whether the components have as many children in both nodes.
#[cfg_attr(not(debug_assertions), inline(always))]
fn pair_children<'t>(
    one: &'t Raw,
    other: &'t Raw,
    info: &'static ClassInfo,
    next: &mut Option<Pair<'t>>,
    waiting: &mut Vec<Pair<'t>>,
) -> bool {
    for component in info.children.iter().rev() {
        if !component.field.is_compared {
            continue;
        }
        let (ones, others) =
            (Holder { host: one, component }.children(), Holder { host: other, component }.children());
        if ones.len() != others.len() {
            return false;
        }
        if let Some(later) = next.take() {
            waiting.push(later);
        }
        let mut pairs = ones.zip(others);
        if component.kind == Kind::Child { *next = pairs.next() } else { waiting.extend(pairs.rev()) }
    }
    true
}
