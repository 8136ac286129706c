//! The results as JSON, written a label at a time.

use std::io::{self, Write};

use super::facts::{ANALYSES, Fact};
use crate::ast::Program;

/// Writes one object, with a line for each label.
pub fn write(program: &Program, out: &mut impl Write) -> io::Result<()> {
    write!(out, "{{\n  \"init\": {},\n  \"final\": [", program.init().number())?;
    separated(out, ", ", program.finals(), |out, label| write!(out, "{}", label.number()))?;
    write!(out, "],\n  \"flow\": [")?;
    separated(out, ", ", program.flow(), |out, (from, to)| {
        write!(out, "[{}, {}]", from.number(), to.number())
    })?;
    write!(out, "],\n  \"labels\": {{\n")?;
    separated(out, ",\n", program.blocks(), |out, label| {
        write!(out, "    \"{}\": {{", label.number())?;
        separated(out, ", ", &ANALYSES, |out, analysis| {
            let [entry, exit] = (analysis.facts)(label);
            write!(out, "\"{}\": {{\"entry\": [", analysis.key)?;
            separated(out, ", ", &entry, fact)?;
            write!(out, "], \"exit\": [")?;
            separated(out, ", ", &exit, fact)?;
            write!(out, "]}}")
        })?;
        write!(out, "}}")
    })?;
    write!(out, "\n  }}\n}}\n")
}

fn fact(out: &mut impl Write, fact: &Fact) -> io::Result<()> {
    Ok(match fact {
        Fact::Text(text) => serde_json::to_writer(out, text.as_str()),
        Fact::Definition((variable, label)) => serde_json::to_writer(out, &(variable.as_str(), label)),
    }?)
}

fn separated<W: Write, T>(
    out: &mut W,
    separator: &str,
    items: &[T],
    write_item: impl Fn(&mut W, &T) -> io::Result<()>,
) -> io::Result<()> {
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.write_all(separator.as_bytes())?;
        }
        write_item(out, item)?;
    }
    Ok(())
}
