//! Everything that is shown. Text from users' files passes through [`printable`] or a format's own escaping.

pub mod check;
mod diff;
mod excerpt;
mod files;
pub mod html;
pub mod jobs;
pub mod map;
mod timeline;
mod value;

pub use diff::diff;
pub use files::{Files, Place};

use crate::model::App;
use crate::source::{Sources, UNKNOWN, UNSET};
use serde::Serialize;
use std::borrow::Cow;
use std::path::Path;

/// An app, with what is needed to name places in it.
pub struct Subject<'a> {
    pub app: &'a App,
    files: Files<'a>,
}

impl<'a> Subject<'a> {
    pub fn new(sources: &'a Sources, app: &'a App, working_directory: &'a Path) -> Subject<'a> {
        Subject { app, files: Files::new(sources, working_directory) }
    }

    /// The app's folder, from the working directory.
    fn folder(&self) -> String {
        Some(self.relative(&self.app.folder)).filter(|folder| !folder.is_empty()).unwrap_or_else(|| ".".into())
    }
}

impl<'a> std::ops::Deref for Subject<'a> {
    type Target = Files<'a>;

    fn deref(&self) -> &Files<'a> {
        &self.files
    }
}

/// The text without anything that a terminal would act on.
pub fn printable(text: &str) -> Cow<'_, str> {
    let stand_in = |c: char| match c {
        '\t' => Some(' '),
        UNKNOWN | UNSET => Some('?'),
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => Some(char::REPLACEMENT_CHARACTER),
        _ => c.is_control().then_some(char::REPLACEMENT_CHARACTER),
    };
    match text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        true => Cow::Borrowed(text),
        false => text.chars().map(|c| stand_in(c).unwrap_or(c)).collect(),
    }
}

pub fn count(number: usize, one: &str, several: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { several })
}

/// Columns that line up, with no rules between them.
pub fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = std::iter::once(header.map(String::from))
        .chain(rows.map(|row| row.map(|cell| printable(&cell).into_owned())))
        .collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(100));
    let line = |row: &[String; N]| {
        row.iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect::<String>()
            .trim_end()
            .to_string()
            + "\n"
    };
    rows.iter().map(line).collect()
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports have only string keys") + "\n"
}
