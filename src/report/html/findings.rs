use super::escape;
use crate::php::short_name;
use crate::report::check::{Item, Report};
use crate::report::excerpt::Excerpt;
use crate::rules::Severity;

/// How many findings of one rule get their evidence; the rest are rows.
const IN_FULL: usize = 3;

pub fn section(report: &Report) -> String {
    let groups: Vec<&[Item]> = report.items.chunk_by(Item::same_rule).collect();
    if groups.is_empty() {
        return "<p class=\"muted\">None.</p>\n".to_string();
    }
    let overview = groups.iter().enumerate().map(|(index, group)| {
        let finding = group[0].finding;
        format!(
            "<tr><td>{}</td><td><a href=\"#group-{index}\">{}</a></td><td class=\"number\">{}</td></tr>\n",
            badge(finding.severity),
            escape(&finding.rule.summary().replace('`', "")),
            group.len()
        )
    });
    let details = groups.iter().enumerate().map(|(index, items)| group(report, index, items));
    format!("<table class=\"overview\">{}</table>\n{}", overview.collect::<String>(), details.collect::<String>())
}

pub(super) fn badge(severity: Severity) -> String {
    format!("<span class=\"badge {0}\">{0}</span>", severity.name())
}

fn group(report: &Report, index: usize, items: &[Item]) -> String {
    let (rule, severity) = (items[0].finding.rule, items[0].finding.severity);
    let (first, rest) = items.split_at(items.len().min(if severity == Severity::Advice { 1 } else { IN_FULL }));
    let rows: String = rest
        .iter()
        .map(|item| {
            format!(
                "<tr><td><code>{}</code></td><td>{}</td></tr>\n",
                escape(&report.place(item).to_string()),
                escape(&item.finding.label)
            )
        })
        .collect();
    let more = if rest.is_empty() {
        String::new()
    } else {
        format!(
            "<details class=\"more\"><summary>{} more like this</summary><table>{rows}</table></details>",
            rest.len()
        )
    };
    format!(
        "<details class=\"group\" id=\"group-{index}\"{}><summary>{} {} <code>{}</code></summary>\n{}{more}</details>\n",
        if severity == Severity::Advice { "" } else { " open" },
        badge(severity),
        escape(&rule.summary().replace('`', "")),
        rule.id,
        first.iter().map(|item| card(report, item)).collect::<String>()
    )
}

fn card(report: &Report, item: &Item) -> String {
    let finding = item.finding;
    let jobs: Vec<&str> = finding.jobs.keys().map(|class| short_name(class)).collect();
    let jobs = if jobs.len() > 3 {
        format!("<dt>Jobs</dt><dd class=\"muted\">{}</dd>", escape(&jobs.join(", ")))
    } else {
        String::new()
    };
    format!(
        "<dl class=\"card {}\"><dt>Consequence</dt><dd class=\"message\">{}</dd><dt>Evidence</dt><dd>{}</dd><dt>Remedy</dt><dd>{}</dd>{jobs}</dl>\n",
        finding.severity.name(),
        escape(&sentence(&finding.message())),
        report.excerpts(item).iter().map(evidence).collect::<String>(),
        escape(&finding.help())
    )
}

/// A message that starts with a name keeps its spelling.
fn sentence(message: &str) -> String {
    let starts_plainly =
        ["a ", "the ", "no ", "nothing ", "this ", "only "].iter().any(|word| message.starts_with(word));
    if starts_plainly { format!("{}{}.", message[..1].to_uppercase(), &message[1..]) } else { format!("{message}.") }
}

fn evidence(excerpt: &Excerpt) -> String {
    let (mut code, mut cursor) = (String::new(), 0);
    for mark in &excerpt.marks {
        if let Some(before) = excerpt.text.get(cursor..mark.range.start) {
            code += &format!("{}<mark>{}</mark>", escape(before), escape(&excerpt.text[mark.range.clone()]));
            cursor = mark.range.end;
        }
    }
    let (place, labels) =
        (&excerpt.marks[0].place, excerpt.marks.iter().map(|mark| mark.label.as_str()).collect::<Vec<_>>().join("; "));
    format!(
        "<div class=\"evidence\"><span class=\"place\">{}:{}</span><code>{code}{}</code><i>{}</i></div>",
        escape(&place.file),
        place.line,
        escape(&excerpt.text[cursor..]),
        escape(&labels)
    )
}
