//! The results as plain text: a table for the flow graph, and one for each analysis.

use std::fmt::Display;
use std::io::{self, Write};

use super::facts::ANALYSES;
use crate::ast::{Label, Program};

/// A longer cell sticks out of its column, so that one huge cell does not pad every row.
const WIDEST_COLUMN: usize = 60;

/// Writes the five tables.
pub fn write(program: &Program, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "Flow (init {}, final {})", program.init().number(), numbers(program.finals()))?;
    table(out, program, ["From", "To"], |label| [label.predecessors(), label.successors()].map(numbers))?;
    for analysis in &ANALYSES {
        writeln!(out, "\n{}", analysis.title)?;
        table(out, program, ["Entry", "Exit"], |label| (analysis.facts)(label).map(|facts| set(&facts)))?;
    }
    Ok(())
}

/// A row for each block, with its number, its text and two `cells`.
fn table(
    out: &mut impl Write,
    program: &Program,
    [left, right]: [&str; 2],
    cells: impl Fn(&Label) -> [String; 2],
) -> io::Result<()> {
    let mut rows = vec![["Label", "Block", left, right].map(String::from)];
    rows.extend(program.blocks().iter().map(|label| {
        let [left, right] = cells(label);
        [label.number().to_string(), label.caption().to_owned(), left, right]
    }));
    let [first, second, third] = [0, 1, 2].map(|column| {
        rows.iter().map(|row| row[column].len()).filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or(0)
    });
    rows.iter().try_for_each(|[number, block, left, right]| {
        writeln!(out, "  {number:>first$}  {block:second$}  {left:third$}  {right}")
    })
}

fn numbers(labels: &[&Label]) -> String {
    let mut numbers: Vec<usize> = labels.iter().map(|label| label.number()).collect();
    numbers.sort_unstable();
    set(&numbers)
}

fn set(elements: &[impl Display]) -> String {
    format!("{{{}}}", elements.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}
