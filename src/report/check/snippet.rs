//! A finding as a miette diagnostic. Its source is the excerpts alone, so miette can show nothing else of a file.

use crate::report::excerpt::Excerpt;
use crate::report::printable;
use crate::rules::{Finding, Severity};
use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceSpan, SpanContents};
use std::fmt::{self, Display};

pub struct Snippet<'a> {
    finding: &'a Finding,
    /// Each with the offset at which it starts.
    excerpts: Vec<(usize, Excerpt)>,
}

impl<'a> Snippet<'a> {
    pub fn new(finding: &'a Finding, excerpts: Vec<Excerpt>) -> Snippet<'a> {
        let mut next = 0;
        let place = |mut excerpt: Excerpt| {
            // A label needs a character to point at.
            excerpt.text +=
                if excerpt.marks.iter().any(|mark| mark.range.start == excerpt.text.len()) { " \n" } else { "\n" };
            next += excerpt.text.len() + 1;
            (next - excerpt.text.len(), excerpt)
        };
        Snippet { finding, excerpts: excerpts.into_iter().map(place).collect() }
    }
}

impl Display for Snippet<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&printable(&self.finding.message()))
    }
}

impl fmt::Debug for Snippet<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Snippet<'_> {}

impl miette::Diagnostic for Snippet<'_> {
    fn code<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(format!("{}[{}]", self.finding.severity.name(), self.finding.rule.id)))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.finding.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
            Severity::Advice => miette::Severity::Advice,
        })
    }

    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(printable(&self.finding.help()).into_owned()))
    }

    fn source_code(&self) -> Option<&dyn miette::SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let marks =
            self.excerpts.iter().flat_map(|(start, excerpt)| excerpt.marks.iter().map(move |mark| (start, mark)));
        Some(Box::new(marks.map(|(start, mark)| {
            let (label, span) = (
                Some(mark.label.clone()).filter(|label| !label.is_empty()),
                (start + mark.range.start, mark.range.len()),
            );
            if mark.is_primary {
                LabeledSpan::new_primary_with_span(label, span)
            } else {
                LabeledSpan::new_with_span(label, span)
            }
        })))
    }
}

impl miette::SourceCode for Snippet<'_> {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        // Refusing a span that crosses excerpts keeps miette from joining them.
        let holds = |(start, excerpt): &&(usize, Excerpt)| {
            *start <= span.offset() && span.offset() + span.len() <= start + excerpt.text.len()
        };
        let (start, excerpt) = self.excerpts.iter().find(holds).ok_or(MietteError::OutOfBounds)?;
        let place = &excerpt
            .marks
            .iter()
            .find(|mark| start + mark.range.start == span.offset())
            .unwrap_or(&excerpt.marks[0])
            .place;
        let whole = (*start, excerpt.text.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(
            printable(&place.file).into_owned(),
            excerpt.text.as_bytes(),
            whole,
            place.line - 1,
            place.column - 1,
            1,
        )))
    }
}
