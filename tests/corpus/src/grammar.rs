//! Reads grammar files into the model that the generator uses.

use std::fs;
use std::path::PathBuf;

use ag_core::model::Classes;
use ag_core::source::Sources;
use ag_core::syntax::grammar::{self, File};

use crate::Result;

pub struct Grammar {
    /// They are absolute.
    pub paths: Vec<PathBuf>,
    pub files: Vec<File>,
    pub classes: Classes,
}

impl Grammar {
    /// The error is all the diagnostics, rendered.
    pub fn read(mut paths: Vec<PathBuf>) -> Result<Self> {
        let (mut sources, mut files, mut errors) = (Sources::default(), Vec::new(), Vec::new());
        for path in &mut paths {
            let bytes = fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
            let file = sources.add(path.to_string_lossy(), &bytes);
            files.push(grammar::parse(&sources, file, &mut errors));
            *path = path.canonicalize()?;
        }
        match Classes::new(&files, &[], &mut errors) {
            Some(classes) if errors.is_empty() => Ok(Self { paths, files, classes }),
            _ => Err(errors.iter().map(|it| it.render(&sources)).collect::<Vec<_>>().join("\n\n").into()),
        }
    }
}
