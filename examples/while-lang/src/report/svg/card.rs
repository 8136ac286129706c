//! The box that shows one block: its text above a table of its facts.

use std::io::{self, Write};

use crate::ast::Label;
use crate::report::facts::{ANALYSES, Fact};

/// Bounds on the characters in a line of a cell.
const NARROWEST_CELL: usize = 10;
const WIDEST_CELL: usize = 32;
/// In pixels, as are the rest. It is a little more than the advance of a monospace font of size 12.
const CHARACTER: usize = 8;
const LINE: usize = 17;
const PADDING: usize = 10;
/// Characters kept free beside a caption, for its number.
const NUMBER: usize = 12;
/// The column with the names of the analyses.
const KEYS: usize = 38;

/// The text of a box, broken into lines.
pub struct Card {
    caption: Vec<String>,
    /// For each analysis, the entry and the exit.
    rows: [[Vec<String>; 2]; 4],
}

impl Card {
    pub(super) fn of(label: &Label) -> Self {
        let caption = format!("[{}]", label.caption());
        Self {
            caption: wrap(caption.split(' '), 2 * WIDEST_CELL - NUMBER),
            rows: ANALYSES.each_ref().map(|analysis| (analysis.facts)(label).map(|facts| cell(&facts))),
        }
    }

    /// The least width that fits the text.
    pub(super) fn width(&self) -> usize {
        let cells = self.rows.iter().flatten().flatten().map(String::len);
        let caption = self.caption.iter().map(|line| (line.len() + NUMBER).div_ceil(2));
        KEYS + 2 * (cells.chain(caption).fold(NARROWEST_CELL, usize::max) * CHARACTER + PADDING)
    }

    pub(super) fn head_height(&self) -> usize {
        self.caption.len() * LINE + PADDING
    }

    pub(super) fn height(&self) -> usize {
        self.head_height() + (1 + self.rows.iter().map(line_count).sum::<usize>()) * LINE + PADDING
    }

    /// Draws the card of block `number` with its top left corner at the origin.
    pub(super) fn draw(&self, out: &mut impl Write, number: usize, width: usize) -> io::Result<()> {
        let (head, height) = (self.head_height(), self.height());
        write!(out, r#"<rect class="card" width="{width}" height="{height}" rx="7"/>"#)?;
        write!(out, r#"<path class="head" d="M1 {head}V7q0-6 6-6H{}q6 0 6 6V{head}z"/>"#, width - 7)?;
        for (index, line) in self.caption.iter().enumerate() {
            write!(
                out,
                r#"<text class="code" x="{}" y="{}">{}"#,
                width / 2,
                (index + 1) * LINE + 1,
                escape(line)
            )?;
            if index + 1 == self.caption.len() {
                write!(out, r#"<tspan class="number" dy="-5">{number}</tspan>"#)?;
            }
            write!(out, "</text>")?;
        }

        let columns = [KEYS, KEYS + (width - KEYS) / 2];
        let mut y = head + LINE;
        for (x, heading) in columns.into_iter().zip(["entry", "exit"]) {
            write!(out, r#"<text class="note" x="{x}" y="{y}">{heading}</text>"#)?;
        }
        for (analysis, row) in ANALYSES.iter().zip(&self.rows) {
            let (key, name) = (analysis.key, analysis.key.to_uppercase());
            write!(
                out,
                r#"<g class="{key}"><text class="key" x="{PADDING}" y="{}">{name}</text>"#,
                y + LINE
            )?;
            for (x, lines) in columns.into_iter().zip(row) {
                for (index, line) in lines.iter().enumerate() {
                    write!(out, r#"<text x="{x}" y="{}">{}</text>"#, y + (index + 1) * LINE, escape(line))?;
                }
            }
            write!(out, "</g>")?;
            y += line_count(row) * LINE;
        }
        Ok(())
    }
}

fn line_count([entry, exit]: &[Vec<String>; 2]) -> usize {
    entry.len().max(exit.len())
}

fn cell(facts: &[Fact]) -> Vec<String> {
    let Some((last, others)) = facts.split_last() else { return vec!["∅".to_owned()] };
    wrap(others.iter().map(|fact| format!("{fact},")).chain([last.to_string()]), WIDEST_CELL)
}

/// Fills lines of at most `width` characters with `words`, and breaks only those that are longer than a line.
fn wrap(words: impl Iterator<Item: AsRef<str>>, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        let word = word.as_ref();
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= width => line.extend([" ", word]),
            _ => lines.extend(Vec::from_iter(word.chars()).chunks(width).map(String::from_iter)),
        }
    }
    lines
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
