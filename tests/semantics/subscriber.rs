//! Collects what `tracing` is told.

use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex, OnceLock};

use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Metadata, Subscriber};

/// Keeps a line for each event and span up to its level.
struct Lines(Arc<Mutex<Vec<String>>>, LevelFilter);

impl Subscriber for Lines {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.1)
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.0.lock().unwrap().push(format!("span {}", span.metadata().name()));
        Id::from_u64(1)
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = event.metadata().level().to_string();
        event.record(&mut |field: &Field, value: &dyn Debug| write!(line, " {field}={value:?}").unwrap());
        self.0.lock().unwrap().push(line);
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

pub fn lines<R>(work: impl FnOnce() -> R) -> Vec<String> {
    // While there is just one subscriber, the first thread to reach an event decides for all whether it is on.
    // So the first one lets no event be reached, and stays.
    static FIRST: OnceLock<Dispatch> = OnceLock::new();
    FIRST.get_or_init(|| Dispatch::new(Lines(Arc::default(), LevelFilter::OFF)));
    let lines = Arc::default();
    tracing::subscriber::with_default(Lines(Arc::clone(&lines), LevelFilter::TRACE), work);
    std::mem::take(&mut lines.lock().unwrap())
}
