//! The piece of a line that a report may show.

use super::{Files, Place, printable};
use crate::source::Span;
use std::ops::Range;

/// In bytes: the most that is shown of one label, and of the text on each side of it.
const MAX_LABELLED: usize = 160;
const MAX_CONTEXT: usize = 60;

pub struct Excerpt {
    pub text: String,
    pub marks: Vec<Mark>,
}

pub struct Mark {
    /// Within the excerpt's text.
    pub range: Range<usize>,
    pub place: Place,
    pub label: String,
    pub is_primary: bool,
}

impl Files<'_> {
    /// One excerpt for each line that has a label, in the order of the labels. The first label is the primary one.
    pub fn excerpts<'l>(&self, labels: impl Iterator<Item = (Span, &'l str)>) -> Vec<Excerpt> {
        let mut lines: indexmap::IndexMap<Span, Vec<(Span, &str, bool)>> = indexmap::IndexMap::new();
        for (index, (at, label)) in labels.enumerate() {
            lines.entry(self.sources.line_of(at)).or_default().push((at, label, index == 0));
        }
        lines.into_iter().map(|(line, labels)| self.excerpt(line, labels)).collect()
    }

    fn excerpt(&self, line: Span, mut labels: Vec<(Span, &str, bool)>) -> Excerpt {
        let (source, is_guarded) = (self.sources.text(line.file), self.is_guarded(line.file));
        let (mut excerpt, mut cursor) = (Excerpt { text: String::new(), marks: Vec::new() }, line.start as usize);
        labels.sort_by_key(|(at, ..)| *at);
        for (at, label, is_primary) in labels {
            let start = source.floor_char_boundary((at.start.min(line.end) as usize).max(cursor));
            let end = source.floor_char_boundary((at.end.min(line.end) as usize).min(start + MAX_LABELLED).max(start));
            let before = &source[cursor..start];
            excerpt.text +=
                &context(if excerpt.marks.is_empty() { before.trim_start() } else { before }, is_guarded, true);
            let shown_from = excerpt.text.len();
            excerpt.text += &printable(&source[start..end]);
            // A label inside another shares its text.
            let range = excerpt
                .marks
                .last()
                .filter(|_| (at.start as usize) < cursor && start == end)
                .map_or(shown_from..excerpt.text.len(), |outer| outer.range.clone());
            excerpt.marks.push(Mark { range, place: self.place(at), label: printable(label).into_owned(), is_primary });
            cursor = end;
        }
        excerpt.text += &context(source[cursor..(line.end as usize).max(cursor)].trim_end(), is_guarded, false);
        excerpt
    }
}

/// What is shown of the text beside a label.
fn context(text: &str, is_guarded: bool, leads_to_label: bool) -> String {
    let is_punctuation = text.len() < 8 && text.chars().all(|c| " ,;:-\"'()[]{}\\=>".contains(c));
    match (is_guarded && !is_punctuation, leads_to_label) {
        (true, true) => "… ".to_string(),
        (true, false) => " …".to_string(),
        _ if text.len() <= MAX_CONTEXT => printable(text).into_owned(),
        (_, true) => format!("…{}", printable(&text[text.ceil_char_boundary(text.len() - MAX_CONTEXT)..])),
        (_, false) => format!("{}…", printable(&text[..text.floor_char_boundary(MAX_CONTEXT)])),
    }
}
