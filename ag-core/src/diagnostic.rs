//! Errors in a specification, as data, and the one place that renders them.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::source::{FileId, Sources, Span};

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
        let primary = (self.span, AnnotationKind::Primary.span(self.span.start..self.span.end));
        let related = self.related.iter().map(|(span, reason)| {
            (*span, AnnotationKind::Context.span(span.start..span.end).label(reason.as_str()))
        });
        let mut by_file: Vec<(FileId, Vec<_>)> = Vec::new();
        for (span, annotation) in std::iter::once(primary).chain(related) {
            match by_file.iter_mut().find(|(file, _)| *file == span.file) {
                Some((_, annotations)) => annotations.push(annotation),
                None => by_file.push((span.file, vec![annotation])),
            }
        }
        let snippets = by_file.into_iter().map(|(file, annotations)| {
            Snippet::source(&sources[file].text).path(&sources[file].path).annotations(annotations)
        });
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        Renderer::plain()
            .render(&[Level::ERROR.primary_title(&self.message).elements(snippets).elements(help)])
    }
}
