use super::printable;
use crate::source::{FileId, Sources, Span, path};
use serde::Serialize;
use std::fmt;
use std::path::Path;

/// Names a repository's files as seen from the working directory.
pub struct Files<'a> {
    pub sources: &'a Sources,
    working_directory: &'a Path,
    is_at_root: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.file.starts_with('<') {
            return f.write_str(&printable(&self.file));
        }
        write!(f, "{}:{}:{}", printable(&self.file), self.line, self.column)
    }
}

impl<'a> Files<'a> {
    pub fn new(sources: &'a Sources, working_directory: &'a Path) -> Files<'a> {
        Files { sources, working_directory, is_at_root: sources.root() == working_directory }
    }

    /// `inside` is relative to the repository.
    pub fn relative(&self, inside: &str) -> String {
        if self.is_at_root {
            inside.to_string()
        } else {
            path::join("", &path::relative(self.working_directory, &self.sources.root().join(inside)))
        }
    }

    pub fn name(&self, file: FileId) -> String {
        if self.is_on_disk(file) { self.relative(self.sources.path(file)) } else { self.sources.path(file).to_string() }
    }

    /// Text from the command line is not.
    pub fn is_on_disk(&self, file: FileId) -> bool {
        !self.sources.is_in_memory(file)
    }

    pub fn place(&self, at: Span) -> Place {
        let position = self.sources.position(at);
        Place { file: self.name(at.file), line: position.line, column: position.column }
    }

    /// Whether the file may hold secrets beside the settings in question. Only the app's own classes are trusted not to.
    pub fn is_guarded(&self, file: FileId) -> bool {
        !path::is_class_file(self.sources.path(file))
    }
}
