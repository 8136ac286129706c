//! Messages in the shape of rustc's diagnostics: <https://doc.rust-lang.org/rustc/json.html>.

use ag_core::diagnostic::quote;
use ag_core::source::{Source, Span};
use serde_json::{Value, json};

use crate::output::Message;

pub fn message(message: &Message<'_>) -> Value {
    let (mut object, rendered) = match message {
        Message::Located(error, sources) => {
            let mut object = diagnostic("error", &error.message);
            object["spans"] = error.places().map(|(at, label)| span(&sources[at.file], at, label)).collect();
            object["children"] = error.help.iter().map(|help| diagnostic("help", help)).collect();
            (object, error.render(sources) + "\n\n")
        }
        Message::Error(text) => (diagnostic("error", text), format!("error: {text}\n")),
        Message::Summary(text) => (diagnostic("note", text), format!("{text}\n")),
    };
    object["$message_type"] = "diagnostic".into();
    object["rendered"] = rendered.into();
    object
}

fn diagnostic(level: &str, message: &str) -> Value {
    json!({ "message": message, "code": null, "level": level, "spans": [], "children": [], "rendered": null })
}

fn span(source: &Source, span: Span, label: Option<&str>) -> Value {
    let (start, end) = (source.position(span.start), source.position(span.end));
    let quoted = quote(source, span).unwrap_or_default();
    let lines = quoted.lines().zip(start.line..).map(|(text, line)| {
        json!({
            "text": text,
            "highlight_start": if line == start.line { start.column } else { 1 },
            "highlight_end": if line == end.line { end.column } else { text.chars().count() + 1 },
        })
    });
    json!({
        "file_name": source.path,
        "byte_start": source.saved_offset(span.start),
        "byte_end": source.saved_offset(span.end),
        "line_start": start.line,
        "line_end": end.line,
        "column_start": start.column,
        "column_end": end.column,
        "is_primary": label.is_none(),
        "text": lines.collect::<Value>(),
        "label": label,
        "suggested_replacement": null,
        "suggestion_applicability": null,
        "expansion": null,
    })
}
