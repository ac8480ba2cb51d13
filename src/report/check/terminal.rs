//! The `pretty` and `concise` formats.

use super::snippet::Snippet;
use super::{Item, Report};
use crate::report::{count, printable};
use miette::{GraphicalReportHandler, GraphicalTheme};

/// How many findings of one rule get their snippets.
const IN_FULL: usize = 3;
const STALE_SHOWN: usize = 5;

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub color: bool,
    /// `None` leaves lines whole, for pipes and logs.
    pub width: Option<usize>,
}

impl Report<'_> {
    pub fn pretty(&self, style: Style) -> String {
        let theme = if style.color { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let handler = GraphicalReportHandler::new_themed(theme)
            .with_links(false)
            .with_context_lines(0)
            .without_syntax_highlighting();
        let handler = handler
            .with_wrap_lines(style.width.is_some())
            .with_width(style.width.unwrap_or(200))
            .with_break_words(false);
        let mut text = String::new();
        for group in self.shown().chunk_by(Item::same_rule) {
            let (first, rest) = group.split_at(group.len().min(IN_FULL));
            for item in first {
                handler
                    .render_report(&mut text, &Snippet::new(item.finding, self.excerpts(item)))
                    .expect("every label lies in its excerpt");
                text += "\n";
            }
            if let Some(next) = rest.first() {
                text +=
                    &format!("{} more of {}[{}]:\n", rest.len(), next.finding.severity.name(), next.finding.rule.id);
                text.extend(
                    rest.iter().map(|item| format!("  {}  {}\n", self.place(item), printable(&item.finding.label))),
                );
                text += "\n";
            }
        }
        text + &self.ending()
    }

    pub fn concise(&self) -> String {
        let line = |item: &Item| {
            format!(
                "{}: {}[{}]: {}\n",
                self.place(item),
                item.finding.severity.name(),
                item.finding.rule.id,
                printable(&item.finding.message())
            )
        };
        self.shown().iter().map(line).collect::<String>() + &self.ending()
    }

    /// Counted advice, what was checked and assumed, and the totals.
    pub(super) fn ending(&self) -> String {
        let counted = &self.items[self.shown().len()..];
        let mut lines: Vec<String> = counted
            .chunk_by(Item::same_rule)
            .map(|group| {
                format!("advice[{}] × {}: {}", group[0].finding.rule.id, group.len(), group[0].finding.rule.summary())
            })
            .collect();
        lines.extend((!lines.is_empty()).then(String::new));
        lines.extend(self.scope());
        lines.extend(self.assumptions.iter().map(|assumption| format!("Assumed: {assumption}")));
        lines.extend(
            (self.baselined > 0)
                .then(|| format!("The baseline hides {}.", count(self.baselined, "finding", "findings"))),
        );
        if !self.stale.is_empty() {
            lines.push(format!(
                "{} fixed; run queuelint baseline to drop:",
                count(self.stale.len(), "baseline entry is", "baseline entries are")
            ));
            lines.extend(
                self.stale
                    .iter()
                    .take(STALE_SHOWN)
                    .map(|key| format!("  {} in {} {}", key.rule, key.file, crate::php::short_name(&key.job))),
            );
            lines.extend(
                (self.stale.len() > STALE_SHOWN).then(|| format!("  and {} more", self.stale.len() - STALE_SHOWN)),
            );
        }
        let fixable = self.items.iter().filter(|item| self.offers_fix && self.is_fixable(item)).count();
        let hints = [
            (fixable > 0).then(|| format!(" --diff shows fixes for up to {fixable}.")),
            (!counted.is_empty()).then(|| " --advice shows the advice.".to_string()),
        ];
        lines.push(self.totals() + &hints.into_iter().flatten().collect::<String>());
        lines.iter().map(|line| printable(line.trim_end()).into_owned() + "\n").collect()
    }
}
