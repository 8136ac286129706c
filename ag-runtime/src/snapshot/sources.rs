//! The sources of a snapshot's spans. Each is written whole with the first span in it, and later ones have its number.
#![allow(unsafe_code)]

use ag_parser::{Comment, Stretch};
use rustc_hash::FxHashMap;

use crate::text::source::Source;
use crate::text::span::Span;
use crate::token::{Datum, Token};
use crate::tree::Core;
use crate::tree::handle::New;
use crate::tree::node::{Grammar, Raw};

/// The name, the text and its bytes that are not UTF-8; and the comments, each with its kind and four offsets.
type Written = ((String, (String, Vec<(usize, u8)>)), Vec<(u16, Vec<u32>)>);

/// By address, since sources that are equal may have other comments.
#[derive(Default)]
pub(super) struct Numbers(FxHashMap<usize, usize>);

impl Numbers {
    /// What is written for the span of `node`, if it has one.
    pub fn encode(&mut self, node: &Raw) -> Option<Datum> {
        // SAFETY: the node is borrowed, so nothing changes its span.
        let span = unsafe { &*span_field(node)? };
        let (source, count) = (span.source(), self.0.len());
        let number =
            span.is_known().then(|| *self.0.entry(std::ptr::from_ref(&*source.0).addr()).or_insert(count));
        let whole = (number == Some(count)).then(|| {
            let text = (source.text().to_owned(), source.replaced(0..source.text().len()).to_vec());
            let comment = |it: &Comment| (it.kind, vec![it.follows, it.at.start, it.at.end, it.precedes]);
            ((source.name().to_owned(), text), source.comments().iter().map(comment).collect())
        });
        Some(<(Span, (Option<usize>, Option<Written>))>::encode(&(span.clone(), (number, whole))))
    }
}

#[derive(Default)]
pub(super) struct Sources(Vec<Source>);

impl Sources {
    /// The spans must come in the order written. It is `None` if the datum is damaged.
    pub fn decode(&mut self, datum: Datum) -> Option<Span> {
        let (span, (number, whole)): (Span, (Option<usize>, Option<Written>)) = Token::decode(datum)?;
        if let Some(((name, (text, replaced)), comments)) = whole {
            let mut bytes = text.into_bytes();
            replaced.into_iter().try_for_each(|(at, byte)| bytes.get_mut(at).map(|it| *it = byte))?;
            let source = Source::new(name, bytes);
            let comments = comments.into_iter().map(|(kind, offsets)| {
                let [follows, start, end, precedes] = offsets.try_into().ok()?;
                let at = Stretch { start, end };
                source.text().get(at.range()).map(|_| Comment { kind, at, follows, precedes })
            });
            self.0.push(source.with_comments(comments.collect::<Option<_>>()?));
        }
        let Some(number) = number else { return Some(span) };
        self.0
            .get(number)
            .filter(|source| source.text().get(span.range()).is_some())
            .map(|it| it.span(span.range()))
    }
}

/// Where `node` has its span, if its grammar has spans.
fn span_field(node: &Raw) -> Option<*mut Span> {
    node.core().schema.span_at.map(|offset| std::ptr::with_exposed_provenance_mut(node.address() + offset))
}

pub(super) fn set_span<G: Grammar>(node: New<G>, core: &Core, span: Span) {
    if let Some(field) = node.resolve(core).ok().and_then(span_field) {
        // SAFETY: nothing borrows a node that is not attached.
        unsafe { *field = span };
    }
}
