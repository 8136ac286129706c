//! The flow graph as a picture, with the facts of each block on it.

mod card;
mod edges;
mod layout;

use std::fmt::Display;
use std::io::{self, Write};

pub use self::card::Card;
use self::edges::Route;
use self::layout::{GAP, MARGIN};
use super::facts::{ANALYSES, Analysis};
use crate::ast::{IfS, Label, Program, WhileS};

const STYLE: &str = include_str!("style.css");
/// The legend has two columns and two rows of this size.
const LEGEND_CELL: (usize, usize) = (210, 18);
/// The radius of the marks where the program starts and ends.
const DOT: usize = 8;

/// Writes an SVG document that needs no other file.
pub fn write(program: &Program, out: &mut impl Write) -> io::Result<()> {
    let s = program.s();
    let (end, legend_top) = (s.bottom() + GAP, s.bottom() + 2 * GAP + DOT);
    let width = s.width().max(2 * LEGEND_CELL.0) + 2 * MARGIN + DOT;
    let height = legend_top + LEGEND_CELL.1 + MARGIN;
    writeln!(
        out,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"
  viewBox="0 0 {width} {height}">
<title>Flow graph</title>
<style>
{STYLE}</style>
<marker id="arrow" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="6" markerHeight="6" orient="auto">
<path class="ink" d="M0 0L10 5L0 10z"/>
</marker>
<rect width="{width}" height="{height}" fill="#f8fafc"/>"##
    )?;

    terminals(out, program, end)?;
    for &(from, to) in program.flow() {
        edge(out, from.number(), to.number(), &Route::between(from, to))?;
    }
    for label in program.blocks() {
        block(out, label)?;
    }
    legend(out, legend_top)?;
    writeln!(out, "</svg>")
}

/// The marks for the start and, at the height `end`, for the end, with their edges.
fn terminals(out: &mut impl Write, program: &Program, end: usize) -> io::Result<()> {
    let (x, top, start) = (program.s().middle(), program.s().top(), MARGIN + DOT);
    writeln!(out, r#"<circle class="ink" cx="{x}" cy="{start}" r="{}"/>"#, DOT - 2)?;
    edge(
        out,
        "start",
        program.init().number(),
        &Route { path: format!("M{x} {start}V{top}"), outcome: None },
    )?;
    for label in program.finals() {
        edge(out, label.number(), "end", &Route::down_to(label, x, end))?;
    }
    writeln!(out, r#"<circle class="ring" cx="{x}" cy="{}" r="{DOT}"/>"#, end + DOT)?;
    writeln!(out, r#"<circle class="ink" cx="{x}" cy="{}" r="{}"/>"#, end + DOT, DOT / 2)
}

fn edge(out: &mut impl Write, from: impl Display, to: impl Display, route: &Route) -> io::Result<()> {
    write!(out, r#"<path id="edge-{from}-{to}" class="edge" d="{}"/>"#, route.path)?;
    if let Some((outcome, x, y)) = route.outcome {
        write!(out, r#"<text class="note" x="{x}" y="{y}">{}</text>"#, if outcome { "yes" } else { "no" })?;
    }
    writeln!(out)
}

fn block(out: &mut impl Write, label: &Label) -> io::Result<()> {
    let (s, number, width) = (label.statement(), label.number(), label.program().card_width());
    let class = if s.is::<IfS>() || s.is::<WhileS>() { "test" } else { "action" };
    let (x, y) = (s.middle() - width / 2, s.top());
    write!(out, r#"<g id="block-{number}" class="{class}" transform="translate({x} {y})">"#)?;
    label.card().draw(out, number, width)?;
    writeln!(out, "</g>")
}

fn legend(out: &mut impl Write, top: usize) -> io::Result<()> {
    for (index, Analysis { key, title, .. }) in ANALYSES.iter().enumerate() {
        let (x, y) = (MARGIN + index % 2 * LEGEND_CELL.0, top + index / 2 * LEGEND_CELL.1);
        let name = key.to_uppercase();
        writeln!(
            out,
            r#"<text class="{key}" x="{x}" y="{y}"><tspan class="key">{name}</tspan> {title}</text>"#
        )?;
    }
    Ok(())
}
