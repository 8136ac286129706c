//! Prints what a subcommand has to say, and gives the exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use ag_core::diagnostic::{Diagnostic, render_message};
use ag_core::source::Sources;

use crate::json;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// Errors on stderr, as rustc prints them, and the summary on stdout
    #[default]
    Human,
    /// One object a line on stdout, in the shape of rustc's diagnostics
    Json,
}

pub enum Message<'r> {
    Located(&'r Diagnostic, &'r Sources),
    /// An error that has no place.
    Error(String),
    /// The last line of a success.
    Summary(String),
}

impl Format {
    /// Prints `messages`. The status tells whether any is an error, even if the reader has gone.
    pub fn finish(self, messages: &[Message<'_>]) -> ExitCode {
        match messages.iter().try_for_each(|message| self.print(message)) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                _ = Self::Human.print(&Message::Error(format!("cannot write the output: {error}")));
                ExitCode::FAILURE
            }
            _ if messages.iter().all(|message| matches!(message, Message::Summary(_))) => ExitCode::SUCCESS,
            _ => ExitCode::FAILURE,
        }
    }

    fn print(self, message: &Message<'_>) -> io::Result<()> {
        match (self, message) {
            (Self::Json, _) => writeln!(io::stdout(), "{}", json::message(message)),
            (Self::Human, Message::Located(error, sources)) => {
                writeln!(anstream::stderr(), "{}\n", error.render_in_colour(sources))
            }
            (Self::Human, Message::Error(text)) => writeln!(anstream::stderr(), "{}", render_message(text)),
            (Self::Human, Message::Summary(text)) => writeln!(io::stdout(), "{text}"),
        }
    }
}
