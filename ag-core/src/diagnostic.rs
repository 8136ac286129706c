//! Errors in a specification, as data, and the one place that renders them.

use std::iter;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use crate::source::{FileId, Position, Source, Sources, Span};

/// Places are quoted together only within so many bytes, and one in longer lines is only named. So the cost of
/// a diagnostic does not grow with its file.
const MOST_QUOTED: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    /// Other places that matter, each with the reason.
    pub related: Vec<(Span, String)>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), related: Vec::new(), help: None }
    }

    /// One diagnostic for each message in an error about tokens of `file`.
    pub fn from_syn(file: FileId, error: syn::Error) -> impl Iterator<Item = Self> {
        error.into_iter().map(move |error| Self::new(file.token(error.span()), error.to_string()))
    }

    #[must_use]
    pub fn related(mut self, span: impl Into<Option<Span>>, reason: impl Into<String>) -> Self {
        self.related.extend(span.into().map(|span| (span, reason.into())));
        self
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// The diagnostic as rustc would print it, without colour.
    pub fn render(&self, sources: &Sources) -> String {
        self.render_with(&Renderer::plain(), sources)
    }

    /// The diagnostic as rustc would print it on a terminal.
    pub fn render_in_colour(&self, sources: &Sources) -> String {
        self.render_with(&Renderer::styled(), sources)
    }

    /// The primary place, which has no label, and then the related ones.
    pub fn places(&self) -> impl Iterator<Item = (Span, Option<&str>)> {
        iter::once((self.span, None))
            .chain(self.related.iter().map(|(span, reason)| (*span, Some(&**reason))))
    }

    fn render_with(&self, renderer: &Renderer, sources: &Sources) -> String {
        let mut excerpts: Vec<Excerpt<'_>> = Vec::new();
        for place @ (span, _) in self.places() {
            let lines = span.file.span(sources[span.file].lines_around(span.start..span.end));
            match excerpts.iter_mut().find_map(|excerpt| Some((excerpt.widened(lines)?, excerpt))) {
                Some((lines, excerpt)) => {
                    excerpt.lines = lines;
                    excerpt.places.push(place);
                }
                None => excerpts.push(Excerpt { lines, places: vec![place] }),
            }
        }
        let excerpts = excerpts.iter().flat_map(|excerpt| excerpt.elements(&sources[excerpt.lines.file]));
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        renderer.render(&[Level::ERROR.primary_title(&self.message).elements(excerpts).elements(help)])
    }
}

/// An error that has no place, as rustc would print it on a terminal.
pub fn render_message(message: &str) -> String {
    Renderer::styled().render(&[Group::with_title(Level::ERROR.primary_title(message))])
}

/// The lines of `source` that `span` touches, unless they are too long to show. Each ends with LF or CRLF.
pub fn quote(source: &Source, span: Span) -> Option<String> {
    let end = span.end.saturating_sub(1).max(span.start);
    let lines =
        Some(&source.text[source.lines_around(span.start..end)]).filter(|it| it.len() <= MOST_QUOTED)?;
    Some(lines.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n"))
}

/// Whole lines of a file, and the places that are marked in them.
struct Excerpt<'d> {
    lines: Span,
    places: Vec<(Span, Option<&'d str>)>,
}

impl<'d> Excerpt<'d> {
    /// Its lines together with `more`, if those are near.
    fn widened(&self, more: Span) -> Option<Span> {
        let bytes = self.lines.start.min(more.start)..self.lines.end.max(more.end);
        (self.lines.file == more.file && bytes.len() <= MOST_QUOTED).then(|| more.file.span(bytes))
    }

    fn elements(&self, source: &'d Source) -> Vec<Element<'d>> {
        let Some(text) = quote(source, self.lines) else {
            let (span, label) = self.places[0];
            let Position { line, column } = source.position(span.start);
            return vec![match label {
                None => Origin::path(&source.path).line(line).char_column(column).into(),
                Some(label) => {
                    Level::NOTE.message(format!("{}:{line}:{column}: {label}", source.path)).into()
                }
            }];
        };
        let annotations = self.places.iter().map(|&(span, label)| {
            let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
            kind.span(span.start - self.lines.start..span.end - self.lines.start).label(label)
        });
        let first = source.position(self.lines.start).line;
        vec![Snippet::source(text).path(&source.path).line_start(first).annotations(annotations).into()]
    }
}
