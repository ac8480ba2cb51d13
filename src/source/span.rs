use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub(super) u32);

impl FileId {
    /// Stands for what the framework or a platform supplies when no file says otherwise.
    pub const BUILTIN: FileId = FileId(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A byte range of a file's decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const BUILTIN: Span = Span { file: FileId::BUILTIN, start: 0, end: 0 };

    pub fn new(file: FileId, range: Range<usize>) -> Span {
        Span { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn start_of(file: FileId) -> Span {
        Span::new(file, 0..0)
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The span, unless it stands for a built-in default.
    pub fn written(self) -> Option<Span> {
        (self.file != FileId::BUILTIN).then_some(self)
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    /// From here to the end of `last`, if that follows in the same file.
    pub fn to(self, last: Span) -> Span {
        if last.file == self.file && last.end >= self.end { Span { end: last.end, ..self } } else { self }
    }

    /// Like `to`, if no more than a separator lies between. A value may come from anywhere, by alias or variable.
    pub fn through(self, value: Span) -> Span {
        if (self.end..self.end + 5).contains(&value.start) { self.to(value) } else { self }
    }

    /// The empty span at the start: a position that shows no text.
    pub fn point(self) -> Span {
        Span { end: self.start, ..self }
    }
}

/// Why a file that bears on queues could not be understood. `reason` never quotes the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub at: Span,
    pub reason: String,
}

impl Problem {
    pub fn new(at: Span, reason: impl ToString) -> Problem {
        Problem { at: at.point(), reason: reason.to_string() }
    }
}
