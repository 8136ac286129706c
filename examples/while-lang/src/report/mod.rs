//! Writes the flow graph and the results of the analyses, as tables, JSON or a picture.

mod facts;
pub mod json;
pub mod svg;
pub mod tables;
