//! Takes a text to a subtree, by the tables of a `.syntax` file.

mod build;
mod filter;
mod messages;
pub(crate) mod pieces;

use ag_parser::{Address, Kind, Lexicon, Machine, Program, Remedy, Stretch, Tokens};

pub use self::build::{Action, Building};
pub use self::filter::Lexeme;
use self::pieces::Parts;
use crate::text::Spanned;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Source;
use crate::text::span::Span;
use crate::tree::handle::New;
use crate::tree::node::Class;

pub struct Syntax {
    pub lexicon: Lexicon<'static>,
    pub program: Program<'static>,
    pub kinds: &'static [KindInfo],
    /// What messages call the rules that have a label. Their numbers follow the kinds.
    pub labels: &'static [&'static str],
    pub actions: &'static [Action],
    pub hook: fn(Kind, &str, &str) -> Option<usize>,
    pub filter: Option<filter::Filter>,
    pub has_default_tree: bool,
}

pub struct KindInfo {
    pub name: &'static str,
    /// What messages call it.
    pub shown: &'static str,
    pub literal: Option<&'static str>,
    pub is_keyword: bool,
    /// For a comment that is a node, the action that builds it.
    pub action: Option<u16>,
}

/// A grammar with a syntax.
pub trait Parsed: Spanned {
    const SYNTAX: &'static Syntax;

    /// Does what interpreting the program would.
    fn run(machine: &mut Machine<'_, Building<'_, '_, Self>>, entry: Address) -> bool;
    fn construct(b: Self::Builder<'_>, action: u16, parts: Parts<'_, '_, Self>) -> New<Self>;
}

/// The subtree of `source`, or its first error.
pub fn strictly<T: Class<Grammar: Parsed>>(
    b: <T::Grammar as crate::Grammar>::Builder<'_>,
    entry: Address,
    source: Source,
) -> Result<New<T>, Diagnostic> {
    let syntax = T::Grammar::SYNTAX;
    let (source, tokens) = syntax.split(&source)?;
    let Some((node, errors)) = build::build::<T::Grammar>(b, entry, &source, &tokens) else {
        let fault = ag_parser::first_fault(&syntax.program, entry, &tokens).expect("the parse has failed");
        return Err(syntax.describe(&fault, &source, &tokens));
    };
    let Some(first) = errors.into_iter().min_by_key(|error| error.span.range().start) else {
        return Ok(narrow(node));
    };
    build::discard(b, node);
    Err(first)
}

/// The subtree of `source` as it was repaired, and its errors in order.
pub fn recovering<T: Class<Grammar: Parsed>>(
    b: <T::Grammar as crate::Grammar>::Builder<'_>,
    entry: Address,
    source: Source,
) -> (Option<New<T>>, Vec<Diagnostic>) {
    let syntax = T::Grammar::SYNTAX;
    let (source, mut tokens) = match syntax.split(&source) {
        Ok(split) => split,
        Err(error) => return (None, vec![error]),
    };
    let mut errors = Vec::new();
    let built = build::build::<T::Grammar>(b, entry, &source, &tokens).or_else(|| {
        let (faults, remedy) = ag_parser::repair(&syntax.program, entry, &mut tokens);
        errors.extend(faults.iter().map(|fault| syntax.describe(fault, &source, &tokens)));
        if let Remedy::CutAt(at) = remedy {
            errors.push(error(&source, at, "there are too many errors, so the rest is not read".into()));
        }
        build::build::<T::Grammar>(b, entry, &source, &tokens)
    });
    let (node, unconverted) = built.unzip();
    errors.extend(unconverted.into_iter().flatten());
    errors.sort_by_key(|error| error.span.range().start);
    (node.map(narrow), errors)
}

fn narrow<T: Class>(node: New<T::Grammar>) -> New<T> {
    node.cast().unwrap_or_else(|_| unreachable!("the start rule yields this class"))
}

fn error(source: &Source, at: Stretch, message: String) -> Diagnostic {
    Diagnostic { span: Span::new(source.clone(), at), message }
}

impl Syntax {
    /// The source with its comments, and its tokens.
    fn split(&self, source: &Source) -> Result<(Source, Tokens), Diagnostic> {
        let (text, origin) = (source.text(), source.origin());
        if text.len() > Source::MOST_BYTES {
            // A span would index all the lines.
            return Err(Diagnostic::new(
                &Span::default(),
                format!("{}: the text is larger than 1 GiB", source.name()),
            ));
        }
        if let [0xff, 0xfe] | [0xfe, 0xff] = *source.bytes(0..2) {
            return Err(error(source, Stretch::default(), "the text is in UTF-16; save it as UTF-8".into()));
        }
        let mut tokens = self.lexicon.split(text, origin, self.hook);
        self.filter.inspect(|&filter| self.apply(filter, text, &mut tokens));
        tokens.finish(origin);
        Ok((source.with_comments(std::mem::take(&mut tokens.comments)), tokens))
    }
}
